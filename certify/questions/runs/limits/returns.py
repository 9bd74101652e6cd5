"""Finds runs from the start that rest or cycle, which can refute a goal or convergence."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from certify.kernel.expressions.numbers import write_number
from certify.numerics.program import Array
from certify.numerics.rationals import exact, simplest

from .cloud import Area, decimal, rounded
from .landscape import Landscape

PERIODS = 2, 3, 4
MAX_CYCLING = 6  # variables


def equilibria_in_start(landscape: Landscape) -> Iterator[tuple[Array, dict[str, Any]]]:
    """Each point, with the hint for its recurrence."""
    return _in_start(landscape, landscape.equilibria, 1)


def cycles_in_start(landscape: Landscape) -> Iterator[tuple[Array, dict[str, Any]]]:
    if landscape.is_flow or len(landscape.rows) > MAX_CYCLING:
        return
    for period in PERIODS:
        starts = np.hstack([np.nan_to_num(landscape.paths[-1, :, :8]), landscape.starts[:, :40]])
        points = landscape.rest_points(starts, landscape.starts[:, :1], period)
        moving = abs(landscape.move(points) / landscape.width).max(axis=0, initial=0) > 1e-6
        yield from _in_start(landscape, points[:, moving], period)


def _in_start(landscape: Landscape, points: Array, period: int) -> Iterator[tuple[Array, dict[str, Any]]]:
    for number, cell in enumerate(landscape.claim.start, 1):
        area = Area(cell.goal)
        clipped = np.clip(points, area.low, area.high)
        inside = area.contains(clipped) & (abs(clipped - points) <= 1e-7 * landscape.width).all(axis=0)
        for point in clipped.T[inside]:
            if (hint := _enclosure(landscape, point[:, None], period)) is not None:
                yield point[:, None], hint | {"period": period, "start": number}


def _enclosure(landscape: Landscape, point: Array, period: int) -> dict[str, Any] | None:
    coordinates, names = landscape.claim.system.coordinates, landscape.names
    if (values := landscape.exact_rest(point, period)) is not None:
        box = {name: [write_number(value)] * 2 for name, value in zip(coordinates, values, strict=True)}
        return {"box": box, "matrix": [{name: "1"} for name in names]}
    slopes = landscape.units(point) * landscape.drift_slopes(point, period)[0]
    if not np.isfinite(slopes).all() or np.linalg.cond(slopes) > 1e8:
        return None
    box = {}
    for row, (name, x, reach) in enumerate(zip(coordinates, point[:, 0], 1e-9 * landscape.width[:, 0], strict=True)):
        ends = decimal(x - 1.1 * reach, x - reach), decimal(x + reach, x + 1.1 * reach)
        if row in landscape.settings:
            ends = (simplest(exact(x - 1e-6 * reach), exact(x + 1e-6 * reach)),) * 2
        box[name] = list(map(write_number, ends))
    inverse = np.linalg.inv(slopes)
    return {
        "box": box,
        "matrix": [{n: rounded(c, 10) for n, c in zip(names, row, strict=True) if c} for row in inverse],
    }
