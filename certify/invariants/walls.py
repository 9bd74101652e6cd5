"""Regions with flat walls in fixed directions, normals @ x <= offsets.

Two invariant regions of this kind intersect in a third, so there is a least one around any set. Pushing out each wall
that leaks finds it, or shows that there is none inside the problem's region.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np

from certify.numerics.decimals import (
    round_up,
)
from certify.numerics.floats import Array
from certify.numerics.motion import Motion

from .candidate import Candidate


class Walls(ABC):
    """The first normals are the axes and then their opposites. With `cut`, the problem's constraints may cut the
    region; otherwise it must keep clear of them."""

    halvings: int

    def __init__(self, motion: Motion, slanted: Array, digits: int, cut: bool) -> None:
        self.motion, self.digits, self.cut = motion, digits, cut
        self.normals = np.vstack([np.eye(motion.size), -np.eye(motion.size), slanted, -slanted])
        n, m = motion.size, len(slanted)
        self._opposite = np.r_[n : 2 * n, :n, 2 * n + m : 2 * n + 2 * m, 2 * n : 2 * n + m]
        self.limits = (np.maximum(self.normals, 0) @ motion.high + np.minimum(self.normals, 0) @ motion.low)[:, 0]

    @abstractmethod
    def close(self, offsets: Array) -> Array | None:
        """The offsets of a region that seems to trap and holds the given one, or None."""

    @abstractmethod
    def candidate(self, offsets: Array) -> Candidate: ...

    def groups(self) -> list[Array]:
        """Masks of walls to move out together, in turn."""
        return [np.ones(len(self.normals), dtype=bool)]

    def extents(self, offsets: Array) -> Array:
        extents: Array = offsets + offsets[self._opposite]
        return extents

    def tidy(self, offsets: Array) -> Array:
        tidied: Array = np.minimum(round_up(offsets, self.extents(offsets), self.digits), self.limits)
        return tidied

    def leaks(self, excess: Array, speed: Array, offsets: Array) -> Array:
        """A closed claim allows motion along the problem's own bounds. Any other wall needs a margin."""
        closed = (offsets >= self.limits) & (not self.motion.statement.claim.get("strict"))
        leaking: Array = excess > np.where(closed, 1e-11 * speed, -1e-9 * speed - 1e-300)
        return leaking

    def around(self, points: Array, room: float) -> Array | None:
        """The least trapping region that holds `points` with `room` to spare, as a fraction of the problem's box."""
        spare = room * np.linalg.norm(self.normals * self.motion.width.T, axis=1)
        return self.close((self.normals @ points).max(axis=1) + spare)

    def candidates(self, least: Array, largest: bool) -> Iterator[Candidate]:
        """The best first, and then others in case it is too tight to prove."""
        steps = [least]
        for group in self.groups() if largest else []:
            steps += self._widen(steps[-1], group)
        yield self.candidate(steps[-1])
        for offsets in (steps[len(steps) // 2], least) if largest else (least + self.extents(least) / 20,):
            if (closed := self.close(offsets)) is not None:
                yield self.candidate(closed)

    def _widen(self, offsets: Array, group: Array) -> Iterator[Array]:
        """Bisects on a logarithmic scale, since the problem's box may be far too wide."""
        radii = self.extents(offsets) / 2
        ratios = np.where(group, 1 + (self.limits - offsets) / radii, 1)
        good, bad, share = 0.0, 1.0, 1.0
        for _ in range(self.halvings + 1):
            if ratios.max() ** (bad - good) < 1.01:
                return
            if (wider := self.close(offsets + radii * (ratios**share - 1))) is None:
                bad = share
            else:
                good = share
                yield wider
            share = (good + bad) / 2
