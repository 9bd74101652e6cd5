"""Cuts by polynomials that are fitted to samples, one hazard at a time."""

from collections.abc import Iterator
from itertools import islice
from math import comb

import numpy as np

from certify.invariants.barriers import MAX_FEATURES, REACH, Barrier
from certify.invariants.monomials import Polynomial
from certify.kernel.claims.sets import Shape
from certify.kernel.claims.statement import Bounds
from certify.kernel.expressions.syntax import parse, parse_inequality
from certify.numerics.boxes import hull
from certify.numerics.decimals import (
    round_outward,
    written,
)
from certify.numerics.floats import Array
from certify.numerics.orbits import trace
from certify.numerics.sets import FloatSet
from certify.prover.obligations import FalseObligation

from .progress import EXIT, Progress

MAX_PLANE_VARIABLES = 12
REACHES = 1, 0.2, 0.5, 0.1, 0.3, 0.05, 0.2, 0.1, 0.5, 0.05
OVERSHOOT = 1.25  # of a step that a plane must stop, since samples miss the last sliver of those that leave
NEAR_MISS = 120  # faults
MAX_CANDIDATES, MAX_STALLS = 6, 2


def fit_barriers(progress: Progress, degree: int) -> None:
    progress.search.activity.append(f"fitting a barrier of degree {degree}")
    for hazard in list(progress.hazards):
        rows = [progress.motion.names.index(name) for name in progress.subsystem(hazard)]
        if comb(len(rows) + degree, degree) <= MAX_FEATURES:
            for window in _windows(progress, hazard, rows):
                if hazard in progress.hazards:
                    Fit(progress, hazard, window, rows).persist(degree, 2)


def fit_planes(progress: Progress) -> None:
    """A plane in front of each bound of T past which runs might still leave, for as long as new ones are found."""
    before = None
    while progress.argument is not before:
        before = progress.argument
        _fit_each_plane(progress)


def _fit_each_plane(progress: Progress) -> None:
    system, names = progress.claim.system, progress.motion.names
    for wall, name in enumerate(2 * names if len(names) <= MAX_PLANE_VARIABLES else []):
        used = system.field[name].variables | system.state[name].variables
        rows = [row for row, other in enumerate(names) if used >> system.coordinate_of[other] & 1]
        if EXIT in progress.hazards:
            Fit(progress, EXIT, progress.region, rows, wall).persist(1, len(REACHES))


def _windows(progress: Progress, hazard: int, rows: list[int]) -> Iterator[FloatSet]:
    """Boxes around the runs that are much smaller than T, and T."""
    region, width, points = progress.region, progress.motion.width, progress.reached()[: progress.motion.size]
    low, high = hull(points)
    shares = (high - low) / width
    spread = np.maximum(shares, max(0.3 * shares[rows].max(), 1e-3)) * width
    is_free = [[k not in rows or name in progress.motion.relative] for k, name in enumerate(progress.motion.names)]
    for room in (0.7, 3) if hazard == EXIT else (1,):
        reach = room * spread
        ends = round_outward(low - reach, high + reach, reach, 2)
        window = region.within(np.where(is_free, -np.inf, ends[0]), np.where(is_free, np.inf, ends[1]))
        if np.mean(((window.high - window.low) / width)[rows]) < 0.5:
            yield window
    yield region


class Fit:
    """A barrier in the variables `rows` that keeps runs from the hazard, and from those walls of `window` not in T.

    With `wall`, which counts the low bounds and then the high ones, only exits past that bound matter.
    """

    def __init__(
        self, progress: Progress, hazard: int, window: FloatSet, rows: list[int], wall: int | None = None
    ) -> None:
        self.progress, self.hazard, self.window, self.rows, self.wall = progress, hazard, window, rows, wall
        self.domain = progress.domain.within(window.low, window.high)
        self.motion = progress.motion

    def persist(self, degree: int, tries: int) -> None:
        """A fit can settle in the wrong place, so one that nearly worked is made again."""
        for reach in REACHES[:tries]:
            if not self._try_once(degree, reach * REACH):
                return

    def _try_once(self, degree: int, reach: float) -> bool:
        """Makes the cut if it can. The answer is whether it failed, but only just."""
        progress, floats = self.progress, self.progress.floats
        outside = self._dangers(self.domain.draw(1500))
        if not outside.size:
            return False
        outside = np.hstack([outside, self._some(self._doomed(outside), 1000)])
        inside = np.hstack(
            [floats.start_points[:, :500], self._some(np.unique(progress.orbits.visited(), axis=1), 1000)]
        )
        polynomial = Polynomial(self.domain, self.rows, degree)
        sources = floats.onto_start, self._dangers
        barrier = Barrier(self.domain, polynomial, sources, (inside, outside), self._counts, reach)
        stalls = 0
        for text in islice(barrier.candidates(), MAX_CANDIDATES):
            progress.argument.failures.clear()
            before, shape = progress.argument, Shape(self._bounds(), [parse_inequality(f"{text} >= 0", "barrier")])
            progress.confine(shape, keep=self.wall is not None)
            if progress.argument is not before:
                return False
            barrier.suspects = progress.witnesses()
            stalls += not all(isinstance(failure, FalseObligation) for failure in progress.argument.failures)
            if stalls == MAX_STALLS:
                return False
        return barrier.fewest_faults < NEAR_MISS

    def _doomed(self, dangers: Array) -> Array:
        """Points from which runs come to the dangers, and which no invariant set can hold either."""
        window, floats = self.window, self.progress.floats
        if self.motion.is_flow:
            return trace(self.domain, self._some(dangers, 150), 60, window.contains, backward=True).visited()
        if self.hazard == EXIT:
            orbits = trace(window, self.domain.sample(1500), 12)
            return orbits.starts[:, orbits.stopped & self._is_past_wall(orbits.ends)]
        avoided = floats.avoid[self.hazard - 1]
        orbits = trace(window, self.domain.sample(1500), 12, lambda x: window.contains(x) & ~avoided.contains(x))
        return orbits.starts[:, avoided.contains(orbits.ends) & window.contains(orbits.ends)]

    def _is_past_wall(self, points: Array) -> Array:
        if self.wall is None:
            return np.ones(points.shape[1], dtype=bool)
        sides = np.vstack([self.window.low - points[: self.motion.size], points[: self.motion.size] - self.window.high])
        return np.asarray(sides[self.wall] > 0)

    def _dangers(self, seeds: Array) -> Array:
        window, region = self.window, self.progress.region
        if self.wall is not None:
            rim = region.rim(self.domain, seeds)
            return rim[:, self._is_past_wall(rim + OVERSHOOT * (region.advanced(rim) - rim))]
        found = self.progress.dangers(self.hazard, self.domain, seeds)
        if window is region:
            return found
        rim = window.rim(self.domain, seeds)
        later = window.advanced(rim)
        x = rim[: self.motion.size]
        is_on_new_wall = ((x == window.low) & (x > region.low)) | ((x == window.high) & (x < region.high))
        leaves = ~window.contains(later) & (region.contains(later) | (not self.progress.claim.until_exit))
        return np.hstack([found, rim[:, leaves | (is_on_new_wall.any(axis=0) & (self.hazard == EXIT))]])

    def _counts(self, points: Array) -> Array:
        """A step that ends the claim asks nothing of the barrier."""
        region = self.progress.region
        if self.progress.claim.until_exit and not self.motion.is_flow:
            return region.contains(region.advanced(points))
        return np.ones(points.shape[1], dtype=bool)

    def _bounds(self) -> dict[str, Bounds]:
        window, region, bounds = self.window, self.progress.region, {}
        for row, name in enumerate(self.motion.names):
            low, high = self.progress.claim.statement.region[name]
            if window.low[row, 0] > region.low[row, 0]:
                low = parse(written(window.low[row, 0]))
            if window.high[row, 0] < region.high[row, 0]:
                high = parse(written(window.high[row, 0]))
            bounds[name] = low, high
        return bounds

    def _some(self, points: Array, count: int) -> Array:
        return points[:, self.motion.random.permutation(points.shape[1])[:count]]
