"""Trapping boxes, in any dimension."""

import numpy as np

from certify.numerics.floats import Array
from certify.numerics.motion import Motion

from .candidate import Candidate
from .walls import Walls

MAX_ROUNDS = 150
PUSHES = np.logspace(-4, 1, 36)  # the distances tried for a leaking wall, in widths of the box


class Boxes(Walls):
    """Each wall has probes that climb to its worst leak. A probe is a point of the unit cube and its settings."""

    halvings = 8

    def __init__(self, motion: Motion, digits: int, cut: bool) -> None:
        super().__init__(motion, np.empty((0, motion.size)), digits, cut)
        n = motion.size
        self._per_wall = max(4, min(64, 400 // n))
        self._wall = np.repeat(np.arange(2 * n), self._per_wall)
        self._outward = self.normals[self._wall].T
        shape = n + len(motion.settings), len(self._wall)
        # One step can also cross a wall from deep inside, so half of a step's probes roam the whole box.
        self._roams = (np.arange(shape[1]) % 2 == 1) & (not motion.is_flow)
        self._pinned = np.zeros(shape, dtype=bool)
        self._pinned[:n] = (self._outward != 0) & ~self._roams
        self._starts = np.clip(motion.random.uniform(-0.3, 1.3, shape), 0, 1)
        self._starts[self._pinned] = self._outward[self._pinned[:n]] > 0

    def candidate(self, offsets: Array) -> Candidate:
        return Candidate(-offsets[self.motion.size :], offsets[: self.motion.size])

    def groups(self) -> list[Array]:
        walls = np.arange(len(self.normals))
        parts = walls if self.motion.size <= 4 else walls // self.motion.size
        return [*super().groups(), *(parts == part for part in np.unique(parts))]

    def close(self, offsets: Array) -> Array | None:
        probes, thorough = self._starts, False
        for _ in range(MAX_ROUNDS):
            self.motion.check_time()
            offsets = self.tidy(offsets)
            probes, excess = self._climb(offsets, self._starts if thorough else probes, 10 if thorough else 1)
            if not (excess < np.inf).all():
                return None
            table = excess.reshape(-1, self._per_wall)
            speed = np.where(np.isfinite(table), abs(table), 0)[:, ::2].max(axis=1)
            leaking = self.leaks(table.max(axis=1), speed, offsets)
            if thorough and not leaking.any():
                return offsets
            if (leaking & (offsets >= self.limits)).any():
                return None
            thorough = not leaking.any()
            if leaking.any():
                worst = (table.argmax(axis=1) + self._per_wall * np.arange(len(table)))[leaking]
                offsets[leaking] += self._pushes(offsets, probes, worst, excess[worst])
        return None

    def _place(self, offsets: Array, probes: Array) -> tuple[Array, Array]:
        n = self.motion.size
        return (1 - probes[:n]) * -offsets[n:, None] + probes[:n] * offsets[:n, None], probes[n:]

    def _excess(self, offsets: Array, probes: Array) -> Array:
        """How far each probe moves past its wall; infinite where the box must not be."""
        points, shares = self._place(offsets, probes)
        excess = (self._outward * self.motion.velocity(points, shares)).sum(axis=0)
        excess += np.where(self._roams, (self._outward * points).sum(axis=0) - offsets[self._wall], 0)
        safe = self.motion.slack(points, shares) >= 0
        return np.where(safe, np.where(np.isfinite(excess), excess, np.inf), -np.inf if self.cut else np.inf)

    def _climb(self, offsets: Array, probes: Array, steps: int) -> tuple[Array, Array]:
        """The first step is as long as the box, since the worst point is so often a corner."""
        excess, stride = self._excess(offsets, probes), np.ones(probes.shape[1])
        for _ in range(steps):
            uphill = self.motion.gradient(*self._place(offsets, probes), self._outward)
            uphill[: self.motion.size] += self._outward * self._roams
            trial = np.where(self._pinned, probes, np.clip(probes + stride * np.sign(uphill), 0, 1))
            reached = self._excess(offsets, trial)
            better = reached > excess
            probes, excess = np.where(better, trial, probes), np.where(better, reached, excess)
            stride = np.where(better, stride, 0.4 * stride)
        return probes, excess

    def _pushes(self, offsets: Array, probes: Array, worst: Array, excess: Array) -> Array:
        """How far to move each leaking wall: until its worst point stops leaking, or the step from it is caught."""
        walls = self._wall[worst]
        extents = self.extents(offsets)[walls]
        distances = extents[:, None] * PUSHES
        points, shares, outward = (
            np.repeat(rows, len(PUSHES), axis=1)
            for rows in (*self._place(offsets, probes[:, worst]), self._outward[:, worst])
        )
        velocity = self.motion.velocity(points + outward * distances.ravel(), shares)
        stops = ~((outward * velocity).sum(axis=0) >= 0).reshape(distances.shape)
        sealed = extents * np.where(stops.any(axis=1), PUSHES[stops.argmax(axis=1)], PUSHES[-1])
        if self.motion.is_flow:
            return np.asarray(sealed)
        caught = np.maximum(excess, 0) + extents * PUSHES[0]
        # A probe that has roamed onto its wall says as much as one that is pinned there.
        on_wall = (
            abs((self._outward[:, worst] * points[:, :: len(PUSHES)]).sum(axis=0) - offsets[walls]) < distances[:, 0]
        )
        return np.asarray(np.where(on_wall, np.maximum(sealed, caught), caught))
