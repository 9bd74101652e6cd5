"""Slopes to try along one direction, and points to try them on, for any number of variables."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from certify.kernel.expressions.graph import indices
from certify.kernel.goals.goal import Goal
from certify.numerics.floats import Array
from certify.numerics.sample import mostly_corners

from .steps import Growth, NoisySteps, Points, ends_of
from .weights import MAX_LEVEL, Samples

RAY_POINTS, FIRST_RAY_POINTS = 400, 40
MAX_RAY_EXPONENT = 1e5  # across the region
RANDOM_VARIANTS = 24
FEW_VARIABLES = 12  # with more, there are too many rays to search each for a worst point that is no corner
FEW_COORDINATES = 4  # for which a whole grid of variants is tried


def directions(steps: NoisySteps, hazard: Goal, anchor: Array) -> Iterator[dict[int, float]]:
    """Those in which the hazard may lie wholly beyond the anchor: across a side of its box, or of a constraint."""
    for index in steps.names:
        if hazard.box[index] != steps.region.box[index]:
            (low,), (high,) = ends_of(hazard, [index])
            if not low <= anchor[index] <= high:
                yield {index: float(np.sign(low - anchor[index]))}
    own = hazard._replace(given=tuple(given for given in hazard.given if given not in steps.region.given))
    if among := [index for index in indices(own.constrained) if index in steps.names]:
        nearest = steps.lowest(hazard, among, np.zeros(len(among)), anchor[among])
        width = (steps.high - steps.low)[among]
        shifted = nearest[:, None] + 1e-6 * width[:, None] * np.hstack([np.zeros((len(among), 1)), np.eye(len(among))])
        values = steps.slacks(own, dict(zip(among, shifted, strict=True)))[: len(own.given)]
        for normal in [*((values[:, 1:] - values[:, :1]) / width), (nearest - anchor[among]) / width**2]:
            normal = np.round(normal / abs(normal).max() * np.sign(normal @ (nearest - anchor[among])), 4)
            if np.isfinite(normal).all() and normal.any():
                yield {index: slope for index, slope in zip(among, normal, strict=True) if slope}


class Ray:
    """The system seen along one direction. At each position, every other coordinate is taken at its worst.

    `way` gives the `direction` in the coordinates `among`. Along it, T runs from `first` to `farthest`, the start ends
    at `start`, and the hazard, which may be given by that position alone, begins at `last`.
    """

    def __init__(self, steps: NoisySteps, anchor: Array, way: dict[int, float], hazard: Goal | float) -> None:
        self.steps, self.way, self.among, self.direction = steps, way, list(way), np.array(list(way.values()))
        self._centre, self.anchor = anchor, float(self.direction @ anchor[self.among])
        self.start = max(-self._least(cell.goal, -1) for cell in steps.runs.start)
        self.first = self._least(steps.region, 1)
        self.last = hazard if isinstance(hazard, float) else self._least(hazard, 1)
        self.width, self.farthest = self.last - self.first, -self._least(steps.region, -1)
        self.is_usable = self.first <= max(self.start, self.anchor) < self.last
        if self.is_usable:
            self._growth = Growth(steps, self.among)
            # The cells of a proof must follow the barrier across a slanted line, or several mixed strategies.
            self.is_costly = len(self.among) > 1 or (self._growth.outcomes > 2 and len(self._growth.inputs) > 2)
            back = np.linspace(1, 0, RAY_POINTS)  # the barrier is steepest near the hazard, so points crowd there
            self.positions = self.last - self.width * back * (0.03 + 0.97 * back)
            self._points, self.signature = self._worst(anchor)

    def within_basin(self) -> "Ray | None":
        """This ray with its hazard brought nearer, if that gains. A barrier is convex, so it can be no steeper
        anywhere than the pull at its end allows, and past a saddle there is no pull."""
        slopes, rows = np.geomspace(1, MAX_RAY_EXPONENT, 60) / self.width, np.flatnonzero(self.positions > self.start)
        pulls = np.where(self.growth(0, rows, slopes) < 0, slopes, 0).max(axis=1)
        if not len(rows) or pulls[-1] > 0.7 * pulls.max():
            return None
        lengths = np.diff(self.positions[rows], prepend=self.start)
        gains = [np.minimum.accumulate(pulls[end::-1]) @ lengths[end::-1] for end in range(len(rows))]
        if not max(gains) > 1.1 * gains[-1]:
            return None
        return Ray(self.steps, self._centre, self.way, float(self.positions[rows[np.argmax(gains)]]))

    def _least(self, goal: Goal, sign: int) -> float:
        slopes = sign * self.direction
        least = float(slopes @ self.steps.lowest(goal, self.among, slopes))
        if goal.given:  # the optimiser may have stopped short
            least -= 1e-5 * abs(slopes) @ (self.steps.high - self.steps.low)[self.among]
        return least

    def growth(self, step: int, rows: Array, slopes: Array) -> Array:
        points = {index: values[:, rows, None] for index, values in self._points.items()}
        worst: Array = self._growth(step, points, [share * slopes for share in self.direction]).max(axis=0)
        return worst

    def slopes(self, spacing: float, steepest: float) -> Array:
        """Slopes whose square roots are evenly spaced, as the widths of the terms ask, and then spread out."""
        roots = [0.7]
        while roots[-1] ** 2 < steepest * self.width:
            roots.append(roots[-1] + spacing * max(1, roots[-1] / 7))
        return np.array([float(f"{root**2 / self.width:.4g}") for root in roots])

    def steepest(self, step: int) -> float:
        """A slope past which terms are of no use: they fall nowhere, and are negligible at the start anyway."""
        slopes = np.geomspace(1, MAX_RAY_EXPONENT, 30) / self.width
        falls = (self.growth(step, np.arange(RAY_POINTS - 8, RAY_POINTS), slopes) < 0).any(axis=0)
        needed = max(2 * slopes[falls].max(initial=0), 2 * MAX_LEVEL / (self.last - self.start))
        return float(min(needed, slopes[-1]))

    def samples(self, slopes: Array) -> Samples:
        def growth(step: int, rows: Array, columns: Array) -> Array:
            own = self.growth(step, rows, slopes[columns])
            if self.steps.runs.is_clipped:
                own = np.logaddexp(own, -np.outer(self.positions[rows], slopes[columns]))
            return own

        first = np.linspace(0, RAY_POINTS - 1, FIRST_RAY_POINTS).astype(int)
        hazard, start, anchor = (np.outer([y], slopes) for y in (self.last, self.start, self.anchor))
        return Samples(np.outer(self.positions, slopes), first, hazard, start, anchor, growth)

    def _worst(self, anchor: Array) -> tuple[Points, bytes]:
        """For each position, the points at which gentle and steep terms grow most. Equal signatures share a search."""
        steps = self.steps
        used = list(dict.fromkeys([*self.among, *self._growth.inputs, *indices(steps.region.constrained)]))
        centres = self._slide(anchor[used, None])
        probes = np.array([1, 30, 1000])[:, None, None] / self.width
        slopes = [share * probes for share in self.direction]
        points = self._slide(self._variants(used, centres[:, 0], slopes))
        if steps.region.given:
            points = _pulled_in(steps, used, points, centres)
        points, growth = self._worst_of(used, points, slopes)
        if (
            len(steps.names) <= FEW_VARIABLES and not steps.region.given
        ):  # with sampled actions the worst point may be inside
            for row in [*range(len(self.among), len(used))] * 2:
                values = np.linspace(steps.low[used[row]], steps.high[used[row]], 33 if len(used) <= 3 else 5)
                moved = np.repeat(points, len(values), axis=1)
                moved[row] = np.resize(values, moved.shape[1])[:, None]
                points, growth = self._worst_of(used, np.hstack([points, moved]), slopes)
        signature = np.append(growth.ravel().round(9), [self.first, self.last, self.start, self.anchor]) + 0.0
        return dict(zip(used, points, strict=True)), signature.tobytes()

    def _worst_of(self, used: list[int], points: Array, slopes: Sequence[Array]) -> tuple[Array, Array]:
        """At each position, the variants at which some slope grows most, and that growth."""
        growth = self._growth(0, dict(zip(used, points, strict=True)), slopes)
        chosen = np.unique(np.where(np.isfinite(growth), growth, -np.inf).argmax(axis=1), axis=0)
        return points[:, chosen, np.arange(RAY_POINTS)], growth.max(axis=1)

    def _variants(self, used: list[int], centres: Array, slopes: Sequence[Array]) -> Array:
        """Corners and inner points of the box, and the corners that each coordinate's own effect points to."""
        low, high = self.steps.low[used, None], self.steps.high[used, None]
        if len(used) == 1:
            return np.asarray(low)
        variants = [mostly_corners(np.random.default_rng(0), len(used), RANDOM_VARIANTS)]
        if len(self.steps.names) <= FEW_VARIABLES and len(used) <= FEW_COORDINATES:
            variants.append(np.array(list(product(np.linspace(0, 1, 4), repeat=len(used)))).T)
        for centre in centres[:, [RAY_POINTS // 2, -1]].T:
            moved = np.stack([np.where(np.eye(len(used)), end, centre[:, None]) for end in (low, high)], axis=1)
            growth = self._growth(0, dict(zip(used, moved, strict=True)), slopes)
            variants.append((growth[:, 1] > growth[:, 0]).T)
        points: Array = low + (high - low) * np.unique(np.hstack(variants), axis=1)
        return points

    def _slide(self, variants: Array) -> Array:
        """Each variant, moved within the box to each position. The first coordinates are those of the direction."""
        count, steps = len(self.among), self.steps
        points = np.repeat(variants[:, :, None], RAY_POINTS, axis=2)
        low, high = steps.low[self.among], steps.high[self.among]
        back, front = (np.where(sign * self.direction > 0, high, low)[:, None, None] for sign in (-1, 1))
        here = np.tensordot(self.direction, points[:count], 1)
        end = np.where(self.positions > here, front, back)
        share = np.nan_to_num((self.positions - here) / (np.tensordot(self.direction, end, 1) - here))
        points[:count] += share.clip(0, 1) * (end - points[:count])
        return np.asarray(points)


def _pulled_in(steps: NoisySteps, used: list[int], points: Array, centres: Array) -> Array:
    """Points that break a constraint move towards their centre until they are only just outside."""
    inner, outer = np.zeros(points.shape[1:]), np.ones(points.shape[1:])
    for _ in range(10):
        trial = (inner + outer) / 2
        moved = dict(zip(used, centres + trial * (points - centres), strict=True))
        holds = steps.slacks(steps.region, moved).min(axis=0) >= 0
        inner, outer = np.where(holds, trial, inner), np.where(holds, outer, trial)
    pulled: Array = centres + np.where(inner > 0, outer, 1) * (points - centres)
    return pulled
