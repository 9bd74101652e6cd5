"""Moves the walls of a box inward, each as far as it can go alone or all together, for any number of agents."""

from typing import Any

import numpy as np

from certify.kernel.expressions.numbers import write_number
from certify.numerics.program import Array
from certify.numerics.rationals import approximate

from .cloud import decimal
from .ladder import Climber

SLICES = 32
MOMENTS = 9  # at which the walls of a shrinking box are sampled
PADS = 1e-4, 0.1, 0.5  # of the runs' own extent

Hints = list[dict[str, Any]]


class Walls:
    """`progress` is the greatest share of a variable's range that `hints` cut off."""

    def __init__(self, climber: Climber, low: Array, high: Array) -> None:
        self.climber, self.landscape, self.low, self.high = climber, climber.landscape, low, high
        self.hints: Hints = []
        self.progress, self.is_held = 0.0, True
        landscape, area = self.landscape, climber.area
        others = np.hstack([climber.marks[:, -8:], climber.points[:, -max(4, 160 // len(landscape.rows)) :]])
        self._others = np.clip(others, low, high)
        inside = np.hstack([climber.points, climber.suspects])
        self._inside = inside[:, ((low <= inside) & (inside <= high)).all(axis=0)]
        self._moves = np.nan_to_num(landscape.move(self._inside))
        slopes = landscape.jacobians(np.clip(climber.points[:, -1:], low, high))[0]
        for name, row, own in zip(landscape.names, landscape.rows, slopes, strict=True):
            if name in landscape.claim.system.index and low[row] < high[row]:
                self._push(name, row, 1, own, high[row, 0] < area.high[row, 0])
                self._push(name, row, -1, -own, low[row, 0] > area.low[row, 0])

    def _push(self, name: str, row: int, sign: int, slopes: Array, is_new: bool) -> None:
        """Adds the descent of sign*name. A wall that `is_new` is assumed by the others, so it must hold."""
        landscape, rows = self.landscape, self.landscape.rows
        corners = self._others[:, -4:].copy()
        corners[rows] = np.where(slopes[:, None] > 0, self.high[rows], self.low[rows])
        ends = sign * self.high[row, 0], sign * self.low[row, 0]
        values = np.linspace(max(ends), min(ends), SLICES + 1)
        others = np.hstack([corners, self._others])
        points = np.tile(others, SLICES + 1)
        points[row] = np.repeat(sign * values, others.shape[1])
        growth = np.nan_to_num(sign * landscape.move(points)[row], nan=np.inf)
        growth = np.where(self.climber.area.contains(points), growth, -np.inf).reshape(SLICES + 1, -1).max(axis=1)
        # Slices miss the corners that constraints make, so each sample also counts for the next slice inward.
        nearest = np.searchsorted(-values, -sign * self._inside[row]).clip(max=SLICES)
        np.maximum.at(growth, nearest, sign * self._moves[row])
        depth = int(np.argmax(np.append(growth, 0) >= 0)) - 1
        if depth > 1 and growth[depth] > 0.5 * growth[depth - 1]:  # it all but stalls there
            depth -= 1
        while not landscape.is_flow and depth >= 0 and (values + growth)[depth:].max() >= values[depth]:
            depth -= 1
        fall = -growth[: depth + 1].max(initial=-np.inf)
        if depth < 0 or not np.isfinite(fall):
            self.is_held &= not is_new
        elif depth > 0 or is_new:
            room = 1e-5 * (values[0] - values[-1])
            top = decimal(values[0] + room / 2, values[0] + room)
            levels = [top, min(top, decimal(values[depth], values[depth] + 200 * room))]
            falls = [write_number(decimal(0.3 * fall, 0.4 * fall))]
            function = name if sign > 0 else f"-{name}"
            self.hints.append({"function": function, "levels": list(map(write_number, levels)), "falls": falls})
            shares = ((self.high - self.low) / landscape.width)[:, 0]
            relevance = min(1, 30 * shares[row] / shares[rows].max())  # a side that is already thin gains little
            self.progress = max(self.progress, relevance * depth / SLICES)


def around_runs(climber: Climber, ends: Array) -> Walls | None:
    """The walls of a box around the runs and their `ends`, first and last, if each of them holds."""
    landscape, area = climber.landscape, climber.area
    points, rows = np.hstack([landscape.reached, ends]), landscape.rows
    least, most = points.min(axis=1, keepdims=True), points.max(axis=1, keepdims=True)
    movable = [row for name, row in zip(landscape.names, rows, strict=True) if name in landscape.claim.system.index]
    for pad in PADS:
        low, high, room = area.low.copy(), area.high.copy(), pad * np.maximum(most - least, 1e-3 * landscape.width)
        low[movable], high[movable] = np.maximum(low, least - room)[movable], np.minimum(high, most + room)[movable]
        if (low == area.low).all() and (high == area.high).all():
            return None
        if (walls := Walls(climber, low, high)).is_held and walls.hints:
            return walls
    return None


def squeeze(climber: Climber, centre: Array, share: float) -> dict[str, Any] | None:
    """The stage in which the box shrinks to `share` of its size about `centre`, if runs seem to keep up."""
    landscape, area, system = climber.landscape, climber.area, climber.landscape.claim.system
    if not system.state.keys() <= system.index.keys():
        return None
    box, inner, outer = {}, np.hstack([area.low, area.high]), np.hstack([area.low, area.high])
    for name, row in zip(landscape.names, landscape.rows, strict=True):
        ends = []
        for own, wall in zip(area.goal.box[row], outer[row], strict=True):
            offset = share * (wall - centre[row, 0])
            is_still = abs(offset) <= 1e-6 * share * np.ptp(outer[row])
            ends.append(own if is_still else decimal(centre[row, 0] + offset, centre[row, 0] + 1.0001 * offset))
        box[name], inner[row] = list(map(write_number, ends)), list(map(approximate, ends))
    pace = min(
        _pace(climber, centre, outer + gone * (inner - outer), inner - outer) for gone in np.linspace(0, 1, MOMENTS)
    )
    if not 0 < pace < np.inf:
        return None
    time = decimal(2 / pace, 2.2 / pace)
    return {"box": box, "time": write_number(time) if landscape.is_flow else str(time.ceil())}


def _pace(climber: Climber, centre: Array, box: Array, travel: Array) -> float:
    """The least share of its travel that a wall of `box` could go in a step or a unit of time, with runs inside."""
    landscape, rows = climber.landscape, climber.landscape.rows
    places = np.nan_to_num((climber.points[:, -8:] - climber.area.low) / (climber.area.high - climber.area.low))
    walls = [(k, side) for k, row in enumerate(rows) for side in (0, 1) if travel[row, side]]
    slopes, blocks = landscape.jacobians(centre)[0], []
    for k, side in walls:
        block = np.hstack([places, places[:, :2]])
        block[rows, -2:] = np.where((slopes[k] > 0) == bool(side), 1, 0)[:, None]
        block[rows[k]] = side
        blocks.append(box[:, :1] + (box[:, 1:] - box[:, :1]) * block)
    if not blocks:
        return 0
    points = np.hstack(blocks)
    own, sides = (np.repeat(each, blocks[0].shape[1]) for each in np.transpose(walls))
    paces = landscape.move(points)[np.take(rows, own), np.arange(len(own))] / travel[np.take(rows, own), sides]
    return float(np.nan_to_num(paces)[climber.area.contains(points)].min(initial=np.inf))
