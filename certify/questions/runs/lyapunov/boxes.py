"""Moves the walls of a box inward, each as far as it can go alone or all together, for any number of agents."""

from typing import Any

import numpy as np

from certify.kernel.expressions.numbers import write_number
from certify.numerics.boxes import corners, hull, in_box
from certify.numerics.decimals import between
from certify.numerics.floats import Array

from .descents import descent_hint
from .samples import ZoneSamples

SLICES = 32
MOMENTS = 9  # at which the walls of a shrinking box are sampled
PADS = 1e-4, 0.1, 0.5  # of the runs' own extent


class Walls:
    """`hints` are the descents of the walls, and `progress` the greatest share of a range that they cut off.

    A wall that is inside the zone's own box is assumed by the others. `is_held` says whether all such walls hold.
    """

    def __init__(self, zone: ZoneSamples, low: Array, high: Array) -> None:
        self.zone, self.motion, self.low, self.high = zone, zone.motion, low, high
        self.hints: list[dict[str, Any]] = []
        self.progress, self.is_held = 0.0, True
        motion, n = zone.motion, zone.motion.size
        self._probes = np.hstack([zone.marks[:, -8:], zone.points[:, -max(4, 160 // n) :]])
        self._probes[:n] = self._probes[:n].clip(low, high)
        samples = np.hstack([zone.points, zone.suspects])
        self._samples = samples[:, in_box(samples[:n], low, high)]
        self._moves = np.nan_to_num(motion.moves.values(self._samples))
        for row, slopes in enumerate(motion.jacobians(self._probes[:, -1:])[0]):
            if motion.names[row] in motion.system.index and low[row] < high[row]:
                self._push(row, 1, slopes, high[row, 0] < zone.set.high[row, 0])
                self._push(row, -1, -slopes, low[row, 0] > zone.set.low[row, 0])

    def _push(self, row: int, sign: int, slopes: Array, is_assumed: bool) -> None:
        """Adds the descent of the variable times `sign`."""
        ends = sign * self.high[row, 0], sign * self.low[row, 0]
        levels = np.linspace(max(ends), min(ends), SLICES + 1)
        growth = self._growth(row, sign, slopes, levels)
        depth = int(np.argmax(np.append(growth, 0) >= 0)) - 1
        if depth > 1 and growth[depth] > 0.5 * growth[depth - 1]:  # it all but stalls there
            depth -= 1
        while not self.motion.is_flow and depth >= 0 and (levels + growth)[depth:].max() >= levels[depth]:
            depth -= 1
        fall = -growth[: depth + 1].max(initial=-np.inf)
        if depth < 0 or not np.isfinite(fall):
            self.is_held &= not is_assumed
        elif depth > 0 or is_assumed:
            name, room = self.motion.names[row], 1e-5 * (levels[0] - levels[-1])
            top = between(levels[0] + room / 2, levels[0] + room)
            bottom = min(top, between(levels[depth], levels[depth] + 200 * room))
            function = name if sign > 0 else f"-{name}"
            self.hints.append(descent_hint(function, [top, bottom], [between(0.3 * fall, 0.4 * fall)]))
            shares = ((self.high - self.low) / self.motion.width)[:, 0]
            relevance = min(1, 30 * shares[row] / shares.max())  # a side that is already thin gains little
            self.progress = max(self.progress, relevance * depth / SLICES)

    def _growth(self, row: int, sign: int, slopes: Array, levels: Array) -> Array:
        """The greatest that is seen on the slice at each level."""
        worst_corners = self._probes[:, -4:].copy()
        worst_corners[: self.motion.size] = np.where(slopes[:, None] > 0, self.high, self.low)
        probes = np.hstack([worst_corners, self._probes])
        points = np.tile(probes, len(levels))
        points[row] = np.repeat(sign * levels, probes.shape[1])
        growth = np.nan_to_num(sign * self.zone.runs.own_moves[row].values(points)[0], nan=np.inf)
        growth = np.where(self.zone.set.contains(points), growth, -np.inf).reshape(len(levels), -1).max(axis=1)
        # Slices miss the corners that constraints make, so each sample also counts for the next slice inward.
        nearest = np.searchsorted(-levels, -sign * self._samples[row]).clip(max=SLICES)
        np.maximum.at(growth, nearest, sign * self._moves[row])
        return np.asarray(growth)


def around_runs(zone: ZoneSamples, ends: Array) -> Walls | None:
    """The walls of a box around the runs and their `ends`, first and last, if each of them holds."""
    motion, outer = zone.motion, zone.set
    least, most = hull(np.hstack([zone.runs.reached, ends])[: motion.size])
    can_move = [[name in motion.system.index] for name in motion.names]
    for pad in PADS:
        room = np.where(can_move, pad * np.maximum(most - least, 1e-3 * motion.width), np.inf)
        inner = outer.within(least - room, most + room)
        if (inner.low == outer.low).all() and (inner.high == outer.high).all():
            return None
        if (walls := Walls(zone, inner.low, inner.high)).is_held and walls.hints:
            return walls
    return None


def squeeze(zone: ZoneSamples, centre: Array, share: float) -> dict[str, Any] | None:
    """The stage in which the box shrinks to `share` of its size about `centre`, if runs seem to keep up."""
    motion, index, box = zone.motion, zone.motion.system.index, zone.zone.goal().box
    if not all(name in index for name in motion.names):
        return None
    outer, sides = np.hstack([zone.set.low, zone.set.high]), {}
    for name, (middle,), walls in zip(motion.names, centre, outer, strict=False):
        sides[name] = list(box[index[name]])
        for end, offset in enumerate(share * (walls - middle)):
            if abs(offset) > 1e-6 * share * np.ptp(walls):
                sides[name][end] = between(middle + offset, middle + 1.0001 * offset)
    travel, slopes = np.hstack(corners(sides.values())) - outer, motion.jacobians(centre)[0]
    if not travel.any():
        return None
    pace = min(_pace(zone, slopes, outer + gone * travel, travel) for gone in np.linspace(0, 1, MOMENTS))
    if not 0 < pace < np.inf:
        return None
    time = between(2 / pace, 2.2 / pace)
    return {
        "box": {name: list(map(write_number, ends)) for name, ends in sides.items()},
        "time": write_number(time) if motion.is_flow else str(time.ceil()),
    }


def _pace(zone: ZoneSamples, slopes: Array, box: Array, travel: Array) -> float:
    """The least share of its travel that a wall of `box` could go in a step or a unit of time, with runs inside.

    `box` and `travel` have a row for each variable, and a column for its low wall and its high one.
    """
    n = zone.motion.size
    probes = np.hstack([zone.points[:, -8:], zone.points[:, -2:]])
    places = np.nan_to_num((probes[:n] - zone.set.low) / (zone.set.high - zone.set.low))
    least = np.inf
    for row, side in np.argwhere(travel):
        block = places.copy()
        block[:, -2:] = ((slopes[row] > 0) == side)[:, None]  # the corner that is likely to be the worst
        block[row] = side
        points = np.vstack([box[:, :1] + np.diff(box) * block, probes[n:]])
        paces = zone.runs.own_moves[row].values(points)[0] / travel[row, side]
        least = np.nan_to_num(paces)[zone.set.contains(points)].min(initial=least)
    return float(least)
