"""Algorithm 1 of Czechowski and Oliehoek (AAMAS 2023), in floats, for any callable. Its answer is not a proof."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from time import monotonic
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from certify.kernel.errors import InputError, quote

Vector = NDArray[np.float64]
Cell = list[tuple[float, float]]
Outcome = Literal["passed", "failed", "unfinished"]

DISCLAIMER = "This is not a proof: it used floating point, and it took the Lipschitz constant on trust."


@dataclass(frozen=True)
class Algorithm1Result:
    """Unless the box passed, `point` is where the test stopped, on the face where `coordinate` is at its `side`."""

    outcome: Outcome
    evaluations: int
    reason: str
    point: tuple[float, ...] | None = None
    coordinate: int | None = None
    side: Literal["left", "right"] | None = None

    def __bool__(self) -> bool:
        return self.outcome == "passed"

    def __repr__(self) -> str:
        return f"<Algorithm 1: {self.outcome}; not a proof>"

    def __str__(self) -> str:
        return f"Algorithm 1: {self.outcome} after {self.evaluations:,} evaluations: {self.reason}.\n{DISCLAIMER}"


def algorithm1(
    field: Callable[[Vector], ArrayLike],
    box: ArrayLike,
    lipschitz: float,
    *,
    budget: int = 1_000_000,
    timeout: float = 60.0,
) -> Algorithm1Result:
    """Tests whether `field` points strictly inward on every face of `box`, a list of (low, high) pairs.

    `lipschitz` bounds the Euclidean Lipschitz constant of `field` on the box. The test gives up after `budget`
    evaluations or `timeout` seconds.
    """
    bounds = _read_box(box)
    _check_arguments(field, lipschitz, budget, timeout)
    deadline, evaluations, constant = monotonic() + timeout, 0, float(lipschitz)
    # The paper checks the faces in parallel. They take turns here, so that a hard face cannot hide a failing one.
    faces = {}
    for j in range(len(bounds)):
        for delta, end in (-1, bounds[j][0]), (1, bounds[j][1]):
            faces[j, delta] = [[*bounds[:j], (end, end), *bounds[j + 1 :]]]
    while faces := {face: sets_to_check for face, sets_to_check in faces.items() if sets_to_check}:
        for (j, delta), sets_to_check in faces.items():
            cell = sets_to_check.pop()
            centre = tuple(low + (high - low) / 2 for low, high in cell)
            place: Any = centre, j, "left" if delta < 0 else "right"
            if evaluations >= budget or monotonic() > deadline:
                spent = "budget" if evaluations >= budget else "time"
                return Algorithm1Result("unfinished", evaluations, f"the {spent} ran out near {centre}", *place)
            outward = delta * _evaluate(field, centre, j)
            evaluations += 1
            if outward >= 0:
                reason = f"F[{j}] = {delta * outward!r} at {centre} does not point inward"
                return Algorithm1Result("failed", evaluations, reason, *place)
            widths = [high - low for low, high in cell]
            if outward + constant * math.hypot(*widths) / 2 >= 0:
                sets_to_check += _split(cell, centre, widths)
    return Algorithm1Result("passed", evaluations, "F seems to point inward on every face")


def _split(cell: Cell, centre: tuple[float, ...], widths: list[float]) -> list[Cell]:
    """Halves the longest side. If no double lies between its ends, the halves are the two ends."""
    k = widths.index(max(widths))
    (low, high), middle = cell[k], centre[k]
    halves = [(low, middle), (middle, high)] if low < middle < high else [(low, low), (high, high)]
    return [[*cell[:k], half, *cell[k + 1 :]] for half in halves]


def _evaluate(field: Callable[[Vector], ArrayLike], point: tuple[float, ...], j: int) -> float:
    value = np.asarray(field(np.array(point)))
    if value.size != len(point) or value.dtype.kind not in "fiuO":
        raise InputError(f"field: expected {len(point)} real numbers at {point}, not {quote(value)}")
    try:
        values = value.astype(float).ravel().tolist()
    except (TypeError, ValueError):
        values = [math.nan]
    # A NaN fails both of the algorithm's comparisons, which would pass the set.
    if not all(map(math.isfinite, values)):
        raise InputError(f"field: the value at {point} is not finite: {quote(value)}")
    return float(values[j])


def _read_box(box: ArrayLike) -> Cell:
    try:
        array = np.asarray(box, dtype=float)
    except (TypeError, ValueError):
        array = np.empty(0)
    if array.ndim != 2 or array.shape[1] != 2 or not len(array):
        raise InputError(f"box: expected one (low, high) pair for each coordinate, not {quote(box)}")
    bounds = [(low, high) for low, high in array.tolist()]
    for j, (low, high) in enumerate(bounds):
        if not 0 < high - low < math.inf:
            raise InputError(f"box[{j}]: the bounds must be finite, with low < high, not ({low}, {high})")
    return bounds


def _check_arguments(field: object, lipschitz: Any, budget: Any, timeout: Any) -> None:
    if not callable(field):
        raise InputError("field: expected a function from a point to F there; for a Problem, use certify.prove")
    if not isinstance(lipschitz, Real) or not 0 <= float(lipschitz) < math.inf:
        raise InputError(f"lipschitz: must be a finite number >= 0, not {quote(lipschitz)}")
    if not isinstance(budget, Real) or not float(budget) >= 1:
        raise InputError(f"budget: must be at least 1 evaluation, not {quote(budget)}")
    if not isinstance(timeout, Real) or not float(timeout) > 0:
        raise InputError(f"timeout: must be a positive number of seconds, not {quote(timeout)}")
