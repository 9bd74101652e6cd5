"""Sets of states in floats. A point here has a row for each variable and then one for each setting."""

from collections.abc import Sequence
from copy import copy
from typing import Protocol

import numpy as np

from certify.kernel.claims.sets import Shape
from certify.kernel.expressions.syntax import Inequality
from certify.kernel.theorems.phrases import named
from certify.numerics.floats import Array
from certify.numerics.sample import at_all_scales

from .motion import Motion

NEAR = 1e-10  # of the widths: a point this near to a wall is on it
CLEAR = 1e-6  # of the widths: how far inside a strict inequality a sample is
PROJECTIONS = 14


class Slacks(Protocol):
    def values(self, points: Array) -> Array: ...
    def jacobians(self, points: Array) -> Array: ...


class Zone:
    """The points between `low` and `high` at which each slack is at least 0, or as its relation says.

    Unless `cut`, the shape's own bounds replace those of the region.
    """

    def __init__(self, motion: Motion, shape: Shape, cut: bool = True) -> None:
        self.motion, self.size, self.random = motion, motion.size, motion.random
        self.low, self.high = motion.low.copy(), motion.high.copy()
        inequalities, system = list(shape.constraints), motion.system
        for name, (low, high) in shape.bounds.items():
            row = motion.names.index(name)
            if name in motion.relative or any(node.variables for node in system.nodes([low, high])):
                inequalities += [Inequality(named(name), ">=", low), Inequality(named(name), "<=", high)]
                if not cut:
                    self.low[row], self.high[row] = (
                        self.low[row] - motion.width[row],
                        self.high[row] + motion.width[row],
                    )
            else:
                self.low[row], self.high[row] = system.fixed([low, high], system.least)
        if cut:
            self.low, self.high = np.maximum(self.low, motion.low), np.minimum(self.high, motion.high)
        self.relations = [inequality.relation for inequality in inequalities]
        slacks = system.nodes(inequality.slack() for inequality in inequalities)
        self.parts: list[Slacks] = [system.functions(slacks)] if slacks else []

    def within(self, low: Array, high: Array) -> "Zone":
        zone = copy(self)
        zone.low, zone.high = np.maximum(self.low, low), np.minimum(self.high, high)
        return zone

    def meeting(self, slacks: Slacks, relations: Sequence[str]) -> "Zone":
        zone = copy(self)
        zone.parts, zone.relations = [*self.parts, slacks], [*self.relations, *relations]
        return zone

    def __and__(self, other: "Zone") -> "Zone":
        zone = self.within(other.low, other.high)
        zone.parts, zone.relations = [*self.parts, *other.parts], [*self.relations, *other.relations]
        return zone

    def contains(self, points: Array, blur: float = 1e-13) -> Array:
        """A slack within `blur` of 0 counts as 0."""
        x, rounding = points[: self.size], 1e-14 * abs(points[: self.size])
        inside = np.asarray(((self.low - rounding <= x) & (x <= self.high + rounding)).all(axis=0))
        if self.parts:
            slacks = np.vstack([part.values(points) for part in self.parts])
            is_met = np.where(self._is("<", ">"), slacks > blur, slacks >= -blur)
            inside &= (is_met & ((slacks <= blur) | ~self._is("=="))).all(axis=0)
        return inside

    def _is(self, *relations: str) -> Array:
        return np.array([[relation in relations] for relation in self.relations])

    def draw(self, count: int) -> Array:
        """Points of the box, many of them on its faces."""
        system, width = self.motion.system, self.high - self.low
        points = at_all_scales(self.random, self.low, self.high, count)
        points[:, ::2] = self.low + width * self.random.uniform(-0.15, 1.15, points[:, ::2].shape).clip(0, 1)
        points[:, ::8] = self.low + width * self.random.uniform(-1, 2, points[:, ::8].shape).clip(0, 1)
        return np.vstack([points, system.least + (system.most - system.least) * self.motion.draw_settings(count)])

    def near(self, points: Array, count: int) -> Array:
        """Points of the box at all distances from the given ones."""
        moved, trials = points[:, np.arange(count) % points.shape[1]], self.draw(count)
        reach = (self.high - self.low) * 10 ** self.random.uniform(-3.5, -0.5, count)
        moved[: self.size] += reach * self.random.normal(size=reach.shape)
        moved[self.size :, ::3] = trials[self.size :, ::3]
        return moved

    def sample(self, count: int) -> Array:
        """Up to `count` points of the zone, many of them on its boundary."""
        if not (self.low <= self.high).all():
            return self.draw(1)[:, :0]
        points = self.project(self.draw(count))
        if self.parts and points.shape[1]:
            around = self.within(points[: self.size].min(axis=1)[:, None], points[: self.size].max(axis=1)[:, None])
            more = self.project(np.hstack([around.draw(count // 2), self.near(points, count // 2)]))
            points = self.random.permutation(np.hstack([points, more]), axis=1)
        return points[:, :count]

    def project(self, points: Array, tight: Array | None = None) -> Array:
        """Those of the points that Newton's method brings into the zone."""
        moved, arrived = self.pull(points, tight)
        return moved[:, arrived]

    def pull(self, points: Array, tight: Array | None = None) -> tuple[Array, Array]:
        """The points, moved into the zone, and which arrived. `tight` numbers a slack for each that is to be 0."""
        n, points = self.size, points.copy()
        points[:n] = points[:n].clip(self.low, self.high)
        arrived, pending = np.ones(points.shape[1], dtype=bool), np.arange(points.shape[1])
        if not self.parts:
            return points, arrived
        equal = self._is("==") | (np.arange(len(self.relations))[:, None] == (-1 if tight is None else tight))
        equal, arrived = np.broadcast_to(equal, (len(equal), len(pending))), ~arrived
        for _ in range(PROJECTIONS):
            here = points[:, pending]
            normals, gaps = self._gaps(here, equal[:, pending].T)
            error = abs(gaps).max(axis=1, initial=0)
            arrived[pending[error <= NEAR]] = True
            going = (error > NEAR) & np.isfinite(error)
            if not len(pending := pending[going]):
                break
            points[:n, pending] = self._stepped(here[:n, going], normals[going], gaps[going])
        return points, arrived

    def _gaps(self, points: Array, equal: Array) -> tuple[Array, Array]:
        """By point and slack: the unit normal, and the distance to go along it, in units of the box."""
        slacks = np.vstack([part.values(points) for part in self.parts]).T
        normals = np.concatenate([part.jacobians(points)[:, :, : self.size] for part in self.parts], axis=1)
        normals = np.nan_to_num(normals * self._scale().T, nan=0, posinf=0, neginf=0)
        lengths = np.linalg.norm(normals, axis=2) + 1e-100
        gaps = CLEAR * self._is("<", ">").T - slacks / lengths
        return normals / lengths[:, :, None], np.where(equal, gaps, np.maximum(gaps, 0))

    def _scale(self) -> Array:
        scale: Array = np.maximum(self.high - self.low, 1e-3 * self.motion.width)
        return scale

    def _stepped(self, x: Array, normals: Array, gaps: Array) -> Array:
        """The least move that closes the gaps, without the coordinates that would leave the box."""
        pulls = np.einsum("pkn,pk->np", normals, gaps)
        free = ~(((x <= self.low) & (pulls < 0)) | ((x >= self.high) & (pulls > 0)) | (self.low == self.high))
        rows = normals * (gaps != 0)[:, :, None] * free.T[:, None, :]
        columns = rows.transpose(0, 2, 1)
        if len(self.relations) <= self.size:
            step = columns @ np.linalg.solve(rows @ columns + 1e-9 * np.eye(len(self.relations)), gaps[:, :, None])
        else:
            step = np.linalg.solve(columns @ rows + 1e-9 * np.eye(self.size), columns @ gaps[:, :, None])
        moved: Array = (x + step[:, :, 0].T.clip(-0.5, 0.5) * self._scale()).clip(self.low, self.high)
        return moved

    def advanced(self, points: Array) -> Array:
        """After one step, or after a moment of the flow."""
        move = self.motion.moves.values(points)
        if self.motion.is_flow:
            move = CLEAR * move / (abs(move / self._scale()).max(axis=0) + 1e-300)
        return np.vstack([points[: self.size] + move, points[self.size :]])

    def rim(self, domain: "Zone", seeds: Array) -> Array:
        """Points of `domain`, near the seeds, from which the motion could leave this zone.

        The domain lies in the zone, and its first slacks are the zone's.
        """
        n, count = self.size, seeds.shape[1]
        walls = self.random.integers(-2 * n, len(self.relations), (count,))
        if not self.motion.is_flow:
            walls[::2] = len(domain.relations)  # a step can also leave from deep inside
        rows, columns = walls[walls < 0] % n, np.flatnonzero(walls < 0)
        seeds = seeds.copy()
        seeds[rows, columns] = np.where(walls[walls < 0] < -n, self.low[rows, 0], self.high[rows, 0])
        return domain.project(seeds, walls)

    def exits(self, domain: "Zone", seeds: Array) -> Array:
        """Those points of the rim from which the motion does leave."""
        rim = self.rim(domain, seeds)
        return rim[:, ~self.contains(self.advanced(rim))]
