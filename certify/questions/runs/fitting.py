"""Cuts by polynomials that are fitted to samples, one hazard at a time."""

from collections.abc import Iterator
from itertools import islice
from math import comb

import numpy as np

from certify.kernel.claims.sets import Shape
from certify.kernel.claims.statement import Bounds
from certify.kernel.expressions.syntax import parse, parse_inequality
from certify.numerics.floats import Array
from certify.questions.find.barriers import Barrier, Polynomial
from certify.questions.find.candidate import round_up, short_text
from certify.questions.find.orbits import trace
from certify.questions.find.zones import Zone

from .progress import EXIT, Progress

MAX_FEATURES = 220
MAX_CANDIDATES = 5


def fit_barriers(progress: Progress, degree: int) -> None:
    progress.search.activity.append(f"fitting a barrier of degree {degree}")
    for hazard in list(progress.hazards):
        rows = [progress.motion.names.index(name) for name in progress.subsystem(hazard)]
        if comb(len(rows) + degree, degree) <= MAX_FEATURES:
            for window in _windows(progress, hazard, rows):
                if hazard in progress.hazards:
                    Fit(progress, hazard, window, rows).attempt(degree)


def _windows(progress: Progress, hazard: int, rows: list[int]) -> Iterator[Zone]:
    """Boxes around the runs that are much smaller than T, and T."""
    region, width, points = progress.region, progress.motion.width, progress.reached()[: progress.motion.size]
    low, high = points.min(axis=1, keepdims=True), points.max(axis=1, keepdims=True)
    shares = (high - low) / width
    spread = np.maximum(shares, max(0.3 * shares[rows].max(), 1e-3)) * width
    is_free = [[k not in rows or name in progress.motion.relative] for k, name in enumerate(progress.motion.names)]
    for room in (0.7, 3) if hazard == EXIT else (1,):
        reach = room * spread
        ends = -round_up(reach - low, reach, 2), round_up(high + reach, reach, 2)
        window = region.within(np.where(is_free, -np.inf, ends[0]), np.where(is_free, np.inf, ends[1]))
        if np.mean(((window.high - window.low) / width)[rows]) < 0.5:
            yield window
    yield region


class Fit:
    """A barrier in the variables `rows` that keeps runs from the hazard, and from those walls of `window` not in T."""

    def __init__(self, progress: Progress, hazard: int, window: Zone, rows: list[int]) -> None:
        self.progress, self.hazard, self.window, self.rows = progress, hazard, window, rows
        self.domain = progress.domain.within(window.low, window.high)
        self.motion = progress.motion

    def attempt(self, degree: int) -> None:
        progress, trials = self.progress, self.progress.trials
        outside = self._dangers(self.domain.draw(1500))
        if self.motion.is_flow and outside.size:
            earlier = trace(self.domain, self._some(outside, 150), 60, self.window.contains, backward=True).visited
            outside = np.hstack([outside, self._some(earlier, 1000)])
        inside = np.hstack([trials.points[:, :500], self._some(progress.orbits.visited, 1000)])
        polynomial = Polynomial(self.domain, self.rows, degree)
        barrier = Barrier(self.domain, polynomial, (trials.in_start, self._dangers), (inside, outside), self._counts)
        for text in islice(barrier.candidates(), MAX_CANDIDATES):
            progress.argument.failures.clear()
            done = progress.confine(Shape(self._bounds(), [parse_inequality(f"{text} >= 0", "barrier")]))
            if done:
                return
            barrier.suspects = progress.witnesses()
            if progress.argument.failures and not barrier.suspects.size:
                return

    def _dangers(self, seeds: Array) -> Array:
        window, region = self.window, self.progress.region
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
                low = parse(short_text(window.low[row, 0]))
            if window.high[row, 0] < region.high[row, 0]:
                high = parse(short_text(window.high[row, 0]))
            bounds[name] = low, high
        return bounds

    def _some(self, points: Array, count: int) -> Array:
        return points[:, self.motion.random.permutation(points.shape[1])[:count]]
