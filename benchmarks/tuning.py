"""Numerical search for the extremes that make a generated problem tight. It shares no code with certify's search."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from certify.kernel.expressions.syntax import Term

from .terms import Arithmetic

Array = NDArray[Any]
_FUNCTIONS = {name: getattr(np, name) for name in ("exp", "log", "sqrt", "sin", "cos", "tanh")}
FLOATS = Arithmetic(float, _FUNCTIONS | {"pow": np.power, "Max": np.maximum})
_STEP = 1e-30


def maximum(f: Callable[[Array], Array], size: int, low: float, high: float, polish: bool = True) -> float:
    """Estimates the maximum of f on a cube. f maps one row per coordinate, possibly complex, to a row of values."""
    rng = np.random.default_rng(0)
    kept = min(2**size, 200 if size <= 16 else 8)
    unit = rng.random((size, 30 * kept))
    # Extremes often lie on edges, so later samples have more and more of their coordinates there.
    points = low + (high - low) * np.where(rng.random(unit.shape) < np.linspace(0, 1, 30 * kept), unit.round(), unit)
    values = f(points)
    order = np.argsort(-values)[: 3 * kept : 3]
    points, values = points[:, order], values[order]
    # A coarse grid can rank two nearly equal peaks wrongly, so it is as fine as the batch allows.
    grid = np.linspace(low, high, 8 * max(256 // kept, 1) + 1 if polish and size <= 16 else 9)
    for _ in range(5):
        before = values
        for axis in range(size):
            trials = np.repeat(points, len(grid), axis=1)
            trials[axis] = np.tile(grid, kept)
            tried = f(trials).reshape(kept, len(grid))
            points[axis] = np.where(tried.max(axis=1) > values, grid[tried.argmax(axis=1)], points[axis])
            values = np.maximum(values, tried.max(axis=1))
        if (values - before).max() < 1e-9:
            break

    def descent(x: Array) -> tuple[float, Array]:
        # A complex step gives the gradient to full precision, which margins of 1e-12 need.
        stepped = -f(x[:, None] + 1j * _STEP * np.eye(size))
        return stepped[0].real, stepped.imag / _STEP

    best = float(values.max())
    for start in np.unique(-values.round(9), return_index=True)[1][: 6 * polish]:
        options = {"ftol": 0, "gtol": 1e-9, "maxfun": 60}
        best = max(
            best, -minimize(descent, points[:, start], jac=True, bounds=[(low, high)] * size, options=options).fun
        )
    return float(best)


def face_maximum(
    term: Term, definitions: Mapping[str, Term], fixed: Mapping[str, float], low: float, high: float, polish: bool
) -> float:
    """The maximum of `term` while the variables that are not fixed range over [low, high]."""
    names = term.names().union(*(inner.names() for inner in definitions.values()))
    free = sorted(names - definitions.keys() - fixed.keys())

    def f(points: Array) -> Any:
        return FLOATS.evaluate(term, FLOATS.extend({**fixed, **dict(zip(free, points, strict=True))}, definitions))

    return maximum(f, len(free), low, high, polish)
