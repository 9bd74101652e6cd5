"""Finds a function that falls by a power of the distance from an equilibrium that is not hyperbolic, or at a kink."""

from itertools import product
from typing import Any, NamedTuple

import numpy as np

from certify.kernel.expressions.numbers import write_number
from certify.kernel.expressions.syntax import Term
from certify.numerics.decimals import between
from certify.numerics.floats import Array
from certify.numerics.sets import FloatSet
from certify.questions.runs.functions import Function, distances
from certify.questions.runs.long_run import LongRun

from .samples import spread

POWERS = 2, 4, 6, 8
REACHES = 1, 1 / 4, 1 / 16, 1 / 64  # as shares of the region's width


class Settled(NamedTuple):
    """The hint seems true in `box`."""

    box: FloatSet
    hint: dict[str, Any]


def settling(runs: LongRun, equilibrium: Array, hint: Term | None) -> Settled | None:
    if runs.exact_rest(equilibrium) is None:
        return None
    motion, x, own = runs.motion, equilibrium[: runs.motion.size], [] if hint is None else [str(hint)]
    functions = [Function(runs, text) for text in dict.fromkeys([*own, *distances(runs, equilibrium)])]
    probes = _probes(runs, equilibrium)
    for function, reach in product(functions, REACHES):
        if (fall := _least_fall(runs, function, equilibrium, probes, reach)) is not None:
            box = FloatSet(motion, x + reach * (motion.low - x), x + reach * (motion.high - x))
            point = dict(zip(motion.names, map(write_number, runs.centre(equilibrium)), strict=True))
            return Settled(box, {"function": function.text, **fall, "point": point})
    return None


def _probes(runs: LongRun, equilibrium: Array) -> Array:
    """Points of T, with some along the axes and the eigenvectors, where a function may fall slowest."""
    motion = runs.motion
    vectors = np.linalg.eig(np.nan_to_num(motion.jacobians(equilibrium)[0]))[1].real
    directions = np.hstack([vectors, np.eye(motion.size)])
    directions /= 4 * abs(directions / motion.width).max(axis=0)
    lines = np.repeat(equilibrium, 2 * directions.shape[1], axis=1)
    lines[: motion.size] += np.hstack([directions, -directions])
    return np.hstack([spread(runs.region), lines[:, runs.region.contains(lines)]])


def _least_fall(
    runs: LongRun, function: Function, equilibrium: Array, probes: Array, reach: float
) -> dict[str, Any] | None:
    """The least power of the distance that the fall seems to exceed, within `reach` of the equilibrium."""
    motion, n = runs.motion, runs.motion.size
    scales = reach, reach / 10, reach / 100
    samples = [np.vstack([equilibrium[:n] + scale * (probes - equilibrium)[:n], probes[n:]]) for scale in scales]
    for power in POWERS:
        ratios = []
        for points in samples:
            sizes = ((motion.values(points) - motion.values(equilibrium)) ** power).sum(axis=0)
            ratios.append((-function.growth(points) / sizes)[sizes > 0].min(initial=np.inf))
        if 0 < min(ratios) < np.inf and ratios[2] > 0.3 * ratios[1]:
            return {"weight": write_number(between(0.1 * min(ratios), 0.2 * min(ratios))), "power": power}
    return None
