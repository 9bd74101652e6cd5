"""Trapping polytopes, in a few dimensions."""

from collections.abc import Iterator
from itertools import combinations, product

import numpy as np

from certify.numerics.floats import Array
from certify.numerics.motion import Motion

from .candidate import Candidate
from .walls import Walls

MAX_SIZE = 4
MAX_ROUNDS, PATIENCE = 500, 60
SAMPLES = 24
FEW_WALLS, GROWTH = 6, 1.15
LEAST_PUSH, MOST_PUSH = 0.0002, 0.04  # in widths of the polytope


def directions(motion: Motion, frames: list[Array]) -> Iterator[Array]:
    """Sets of slanted normals, the simplest first. Each frame maps the unit ball to a likely shape."""
    axes = np.eye(motion.size)
    diagonals = np.array([a + sign * b for a, b in combinations(axes, 2) for sign in (1, -1)])
    yield diagonals
    fans = [np.vstack([axes, diagonals])]
    if motion.size == 2:
        angles = (np.arange(count) * np.pi / count for count in ((8, 24) if motion.is_flow else (8, 24, 72)))
        fans = [np.column_stack([np.cos(angle), np.sin(angle)]) for angle in angles]
    for fan, frame in product(fans, frames):
        yield np.unique(np.vstack([diagonals, _short(fan @ np.linalg.inv(frame), frame)]), axis=0)


def _short(normals: Array, frame: Array) -> Array:
    """The slanted ones of `normals`, to two decimals in units of the frame's extent along each axis."""
    units = 10.0 ** np.round(np.log10(np.linalg.norm(frame, axis=1)))
    normals = normals * units
    normals = np.round(normals / normals[np.arange(len(normals)), abs(normals).argmax(axis=1), None], 2)
    slanted: Array = normals[np.count_nonzero(normals, axis=1) > 1] * units.max() / units
    return slanted


class Polytopes(Walls):
    """Walls are sampled at mixtures of their vertices, and move in small steps, since each also shortens others."""

    halvings = 4

    def __init__(self, motion: Motion, slanted: Array, cut: bool) -> None:
        super().__init__(motion, slanted, 3 if motion.is_flow else 4, cut)
        self._weights = motion.random.random((20 * SAMPLES, 61)) ** 3 + 1e-12
        self._shares = motion.draw_shares(997)
        self._inside = np.zeros(motion.size)

    def around(self, points: Array, room: float) -> Array | None:
        # The mean is moved off the problem's bounds, since the vertices are found from a point strictly inside.
        gap = room * self.motion.width[:, 0] / 8
        self._inside = np.clip(points.mean(axis=1), self.motion.low[:, 0] + gap, self.motion.high[:, 0] - gap)
        return super().around(points, room)

    def close(self, offsets: Array, most_rounds: int = MAX_ROUNDS) -> Array | None:
        pushes = np.full(len(offsets), LEAST_PUSH)
        for rounds in range(most_rounds):
            offsets = self.tidy(offsets)
            survey = self._survey(offsets, SAMPLES)
            if survey is not None and not survey[0].any():
                survey = self._survey(offsets, 8 * SAMPLES)
            if survey is None or (survey[0] & (offsets >= self.limits)).any():
                return None
            leaking, excess = survey
            if not leaking.any():
                return offsets
            # A wall must at least catch the steps that cross it. Pushes grow only while that is too slow.
            jumps = 0 if self.motion.is_flow else np.maximum(excess, 0)
            offsets = offsets + np.where(leaking, jumps + pushes * self.extents(offsets), 0)
            slow = leaking & (self.motion.is_flow or rounds >= PATIENCE)
            pushes = np.clip(pushes * np.where(slow, 1.3, 0.6), LEAST_PUSH, MOST_PUSH)
        return None

    def candidates(self, least: Array, largest: bool) -> Iterator[Candidate]:
        """Each wall makes every other slower to prove, so walls are dropped even if the region grows a little."""
        offsets = self._without_spare_walls(least)
        most = GROWTH * self.extents(least)[: self.motion.size]
        for wall in self._slanted(offsets):
            if len(self._slanted(offsets)) > FEW_WALLS:
                closed = self.close(self._without(offsets, wall), PATIENCE)
                if closed is not None and (self.extents(closed)[: self.motion.size] <= most).all():
                    offsets = closed
        return super().candidates(offsets, largest)

    def candidate(self, offsets: Array) -> Candidate:
        n, kept = self.motion.size, self._slanted(self._without_spare_walls(offsets))
        return Candidate(-offsets[n : 2 * n], offsets[:n], list(self.normals[kept]), list(offsets[kept]))

    def _slanted(self, offsets: Array) -> list[int]:
        """The slanted walls that cut the problem's box."""
        return [k for k in range(2 * self.motion.size, len(offsets)) if offsets[k] < self.limits[k]]

    def _without(self, offsets: Array, wall: int) -> Array:
        return np.where(np.arange(len(offsets)) == wall, self.limits, offsets)

    def _without_spare_walls(self, offsets: Array) -> Array:
        for wall in reversed(self._slanted(offsets)):
            survey = self._survey(self._without(offsets, wall), 4 * SAMPLES)
            if survey is not None and not survey[0].any():
                offsets = self._without(offsets, wall)
        return offsets

    def _vertices(self, offsets: Array) -> Array | None:
        from scipy.spatial import HalfspaceIntersection, QhullError

        radii = self.extents(offsets)[: self.motion.size]
        walls = np.column_stack([self.normals * radii, self.normals @ self._inside - offsets])
        try:
            unit = HalfspaceIntersection(walls, np.zeros(self.motion.size)).intersections
        except QhullError:
            return None
        vertices: Array = (self._inside + unit * radii).T
        return vertices

    def _survey(self, offsets: Array, count: int) -> tuple[Array, Array] | None:
        """Which walls leak, and by how much; None if the polytope reaches where it must not be."""
        motion = self.motion
        if (vertices := self._vertices(offsets)) is None:
            return None
        near = 1e-9 * self.extents(offsets)[:, None]
        points = self._samples(vertices, abs(self.normals @ vertices - offsets[:, None]) <= near, count)
        shares = self._shares[:, np.arange(points.shape[1]) % self._shares.shape[1]]
        safe = motion.slack(points, shares) >= 0
        points, shares = points[:, safe], shares[:, safe]
        outflow = self.normals @ motion.velocity(points, shares)
        if not (safe.any() if self.cut else safe.all()) or not np.isfinite(outflow).all():
            return None
        height = self.normals @ points - offsets[:, None]
        on_wall = abs(height) <= near
        off_wall = -np.inf if motion.is_flow else height + 2e-3 * abs(outflow)
        excess = (outflow + np.where(on_wall, 0, off_wall)).max(axis=1)
        speed = (abs(outflow) * on_wall).max(axis=1)
        # The margin allows for what lies between the samples.
        scale = speed if motion.is_flow else np.minimum(speed, self.extents(offsets) / 10)
        margin = np.where(offsets < self.limits, 2e-3 * scale, 0)
        return self.leaks(excess + margin, speed, offsets), excess

    def _samples(self, vertices: Array, touching: Array, count: int) -> Array:
        """The vertices and up to `count` points of each wall; for a step, as many inside. `touching` is by wall."""
        motion = self.motion
        # Many walls are short walls, which need fewer samples each.
        count = min(count, max(4, count * 12 // touching.any(axis=1).sum()))
        weights = self._weights[:count, np.arange(vertices.shape[1]) % 61] * touching[touching.any(axis=1), None]
        weights = weights.reshape(-1, vertices.shape[1])
        points = np.hstack([np.tile(vertices, 8 if motion.settings else 1), vertices @ weights.T / weights.sum(1)])
        if not motion.is_flow:
            depths = np.resize(self._weights[:, 0], points.shape[1])
            points = np.hstack([points, points + (self._inside[:, None] - points) * depths])
        return np.asarray(np.clip(points, motion.low, motion.high))
