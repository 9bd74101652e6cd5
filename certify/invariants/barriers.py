"""A polynomial B whose set {B >= 0} seems invariant, holds some points and misses others, fitted to samples."""

from collections.abc import Callable, Iterator

import numpy as np

from certify.numerics.floats import Array
from certify.numerics.sets import FloatSet

from .monomials import Polynomial

MAX_FEATURES = 220
ROUNDS, PATIENCE = 40, 8
FRESH, MAX_SAMPLES = 500, 1500
RIDGE = 1e-7
REACH = 0.2  # of the frame, over the degree: how far from the level set a sample still says something about it

# From seeds anywhere in the box, points of some set.
Source = Callable[[Array], Array]


class Barrier:
    """`domain` holds the points that matter, and the motion matters from those that `counts` marks.

    `points` are to be held and to be missed, and `sources` give more of each.
    A point x that moves to y asks that B(y) > 0 or B(x) < 0, with a short move drawn out to `reach`. Whichever is
    nearer to true is required, which makes each round a convex problem.
    """

    def __init__(
        self,
        domain: FloatSet,
        polynomial: Polynomial,
        sources: tuple[Source, Source],
        points: tuple[Array, Array],
        counts: Callable[[Array], Array] | None = None,
        reach: float = REACH,
    ) -> None:
        self.domain, self.polynomial, self.sources = domain, polynomial, sources
        self.counts, self.points = counts, [np.unique(each, axis=1) for each in points]
        self._given = [each.shape[1] for each in self.points]  # these are never dropped
        self.fewest_faults = FRESH
        self.reach = reach / polynomial.degree
        self.movers = self.suspects = points[0][:, :0]

    def candidates(self) -> Iterator[str]:
        """Texts of B. Before asking for the next, put where the last one failed in `suspects`."""
        best, since = np.inf, 0
        for _ in range(ROUNDS):
            self._fit()
            faults = self._probe()
            if not faults and not (faults := self._probe() + self._probe()):
                yield self.polynomial.text()
                self._probe()
            self.fewest_faults = min(self.fewest_faults, faults)
            best, since = (faults, 0) if 0 < faults < 0.8 * best else (best, since + 1)
            if since > PATIENCE:
                return

    def _moves(self, points: Array) -> tuple[Array, Array, Array]:
        """The features, their slopes along the motion, and the length of a step."""
        polynomial, motion = self.polynomial, self.domain.motion
        move = np.nan_to_num(motion.moves.values(points))
        length = np.linalg.norm(move[polynomial.rows] / polynomial.radius, axis=0)
        stride = np.full_like(length, 1e-6) if motion.is_flow else np.maximum(length, 1e-6)
        here = polynomial.features(points)
        there = polynomial.features(points[: motion.size] + move * stride / (length + 1e-300))
        return here, (there - here) / stride, np.zeros_like(length) if motion.is_flow else length

    def _motion_rows(self, points: Array) -> Array:
        here, slopes, length = self._moves(points)
        reach, weights = np.maximum(length, self.reach), self.polynomial.weights
        stays, is_out = here + reach * slopes, (reach - length) * slopes - here
        share = (0.5 + weights @ (stays - is_out) / 4).clip(0, 1)
        return np.asarray(share * stays + (1 - share) * is_out)

    def _fit(self) -> None:
        polynomial = self.polynomial
        inside, outside = (polynomial.features(points) for points in self.points)
        for _ in range(2):
            rows = np.hstack([inside, -outside, self._motion_rows(self.movers)]).T
            polynomial.weights = least_shortfall(rows, np.ones(len(rows)), polynomial.weights)

    def _probe(self) -> int:
        """Adds samples where B is worst, and counts those at which it fails."""
        polynomial, faults = self.polynomial, 0
        for k, (source, sign) in enumerate(zip(self.sources, (1, -1), strict=True)):
            given, added = np.hsplit(self.points[k], [self._given[k]])
            added = _worst_first(added, sign * polynomial.values(added)[0])
            worst = _worst_first(self.points[k], sign * polynomial.values(self.points[k])[0])
            fresh = np.unique(source(self._seeds(worst, FRESH // 2)), axis=1)
            self.points[k] = np.hstack([given, added[:, : MAX_SAMPLES // 3], fresh])
            faults += int((sign * polynomial.values(self.points[k]) < 0.2).sum())
        old = _worst_first(self.movers, polynomial.weights @ self._motion_rows(self.movers))
        fresh = self._fresh_movers(self._seeds(old, FRESH))
        self.movers = np.hstack([old[:, :MAX_SAMPLES], fresh])
        here, slopes, length = self._moves(fresh)
        here, slopes = polynomial.weights @ here, polynomial.weights @ slopes
        if self.domain.motion.is_flow:
            return faults + int((self.reach * slopes < 0.1).sum())
        return faults + int((np.maximum(here, 0) + length * slopes <= 0.1 * np.minimum(length / self.reach, 1)).sum())

    def _seeds(self, worst: Array, count: int) -> Array:
        known = np.hstack([self.suspects, worst[:, :12]])
        near = self.domain.near(known, count // 2) if known.size else known
        return np.hstack([self.suspects, near, self.domain.draw(count // 2)])

    def _fresh_movers(self, seeds: Array) -> Array:
        """On the level set, and for steps also inside it."""
        tight = np.full(seeds.shape[1], len(self.domain.relations))
        if not self.domain.motion.is_flow:
            tight[::2] = -1
        points = self.domain.meeting(self.polynomial, [">="]).project(seeds, tight)
        return points if self.counts is None else points[:, self.counts(points)]


def _worst_first(points: Array, margins: Array) -> Array:
    return points[:, margins.argsort()]


def least_shortfall(rows: Array, wanted: Array, weights: Array) -> Array:
    """Newton's method on the sum of squares of max(wanted - rows @ weights, 0), plus a little of |weights|**2."""

    def cost(trial: Array) -> float:
        return float((np.maximum(wanted - rows @ trial, 0) ** 2).sum() + RIDGE * trial @ trial)

    for _ in range(25):
        short = rows @ weights < wanted
        active = rows[short]
        step = np.linalg.solve(active.T @ active + RIDGE * np.eye(len(weights)), active.T @ wanted[short]) - weights
        before = cost(weights)
        trials = (weights + step / 3**k for k in range(12))
        weights = next((trial for trial in trials if cost(trial) < before), weights)
        if cost(weights) > 0.995 * before:
            break
    return weights
