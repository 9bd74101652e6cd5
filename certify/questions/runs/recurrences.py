"""Finds runs from the start that rest or cycle, which can refute a goal or convergence."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from certify.kernel.expressions.numbers import write_number
from certify.numerics.decimals import between
from certify.numerics.equilibria import displacement_jacobians, rest_points
from certify.numerics.floats import Array
from certify.numerics.rationals import exact, simplest
from certify.numerics.sets import BLUR

from .long_run import LongRun
from .lyapunov.contraction import matrix_hint

PERIODS = 2, 3, 4
MAX_CYCLING = 6  # variables
MAX_REFUTATIONS = 4  # that are tried
REFUTATION_SHARE = 0.1  # of the time that is left, for each


class Recurring(NamedTuple):
    point: Array
    hint: dict[str, Any]


def equilibria_in_start(runs: LongRun, equilibria: Array) -> Iterator[Recurring]:
    return _in_start(runs, equilibria, 1)


def cycles_in_start(runs: LongRun) -> Iterator[Recurring]:
    motion = runs.motion
    if motion.is_flow or motion.size > MAX_CYCLING:
        return
    starts = np.hstack([np.nan_to_num(runs.orbits.ends[:, :8]), runs.starts[:, :40]])
    for period in PERIODS:
        points = rest_points(motion, starts, runs.starts[motion.size :, :1], period)
        moving = abs(motion.moves.values(points) / motion.width).max(axis=0) > 1e-6
        yield from _in_start(runs, points[:, moving], period)


def _in_start(runs: LongRun, points: Array, period: int) -> Iterator[Recurring]:
    n = runs.motion.size
    for number, cell in enumerate(runs.floats.start, 1):
        clipped = np.vstack([points[:n].clip(cell.low, cell.high), points[n:]])
        inside = cell.contains(clipped, BLUR) & (abs(clipped - points)[:n] <= 1e-7 * runs.motion.width).all(axis=0)
        for point in clipped.T[inside, :, None]:
            if (hint := _enclosure(runs, point, period)) is not None:
                yield Recurring(point, hint | {"period": period, "start": number})


def _enclosure(runs: LongRun, point: Array, period: int) -> dict[str, Any] | None:
    """A box in the kernel's coordinates, and the matrix that makes the motion point outward on it."""
    motion, labels, n = runs.motion, runs.claim.system.coordinates, runs.motion.size
    if (values := runs.exact_rest(point, period)) is not None:
        box = {label: [write_number(value)] * 2 for label, value in zip(labels, values, strict=True)}
        return {"box": box, "matrix": matrix_hint(sorted(motion.names), np.eye(n), 10)}
    slopes = motion.units(point) * displacement_jacobians(motion, point, period)[0]
    if not np.isfinite(slopes).all() or np.linalg.cond(slopes) > 1e8:
        return None
    reach = np.vstack([1e-9 * motion.width, 1e-15 * (motion.most - motion.least)])
    marks = np.hstack([motion.to_coordinates(point + times * reach) for times in (-1.1, -1, 1, 1.1)])
    box = {}
    for index, (outer_low, low, high, outer_high) in enumerate(marks):
        ends = [between(outer_low, low), between(high, outer_high)]
        if index in motion.coordinates[n:]:  # a setting needs one value
            ends = [simplest(exact(low), exact(high))] * 2
        box[labels[index]] = list(map(write_number, ends))
    inverse = np.linalg.inv(slopes)[np.argsort(motion.names)]
    return {"box": box, "matrix": matrix_hint(motion.names, inverse, 10)}
