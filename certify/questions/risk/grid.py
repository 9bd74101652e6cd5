"""Slopes to try in all directions, and a grid to try them on, for a system with a few variables."""

from collections.abc import Iterator, Sequence
from itertools import permutations, product

import numpy as np

from certify.kernel.claims.principles.subset import assuming
from certify.kernel.goals.goal import Goal
from certify.numerics.boxes import in_box
from certify.numerics.floats import Array
from certify.numerics.rationals import to_digits
from certify.numerics.sample import mostly_corners

from .mean import Fence, MeanStep, Spread
from .steps import Growth, NoisySteps, ends_of
from .weights import MAX_GROWTH, Samples, log_sum

SIDES = {2: 73, 3: 31, 4: 13}  # points on a side, by dimension
STRIDES = {2: 3, 3: 5, 4: 4}  # between those of the first program
SUBGRID = 4  # points on a side of a cell, for sets with constraints in the plane
MAX_RINGS, MAX_NEAR_EXPONENT, MAX_FAR_EXPONENT = 16, 250.0, 600.0
BOLDNESS = 0.7, 0.35  # shares of the exponent that a linear system would allow
MAX_TURNS = 12  # eights of directions that rotation may ask of a ring


def is_coupled(steps: NoisySteps) -> bool:
    """Whether one barrier on a grid may do better than those along rays."""
    if steps.runs.avoid or steps.region.given:
        return True
    return any(other in Growth(steps, [own]).inputs for own, other in permutations(steps.names, 2))


def grids(steps: NoisySteps, hazards: Sequence[Goal], anchor: Array) -> Iterator["Grid"]:
    """With a fence and without, and with slopes that suit the box or the way that runs spread."""
    among = list(steps.names)
    mean = MeanStep(steps, Growth(steps, among), anchor[None, among])
    spread = mean.spread()
    if spread is not None and (fence := mean.fence()):
        yield from (Grid(steps, hazards, anchor, spread, fence, boldness) for boldness in BOLDNESS)
    if len(among) == 2:
        yield Grid(steps, hazards, anchor)
    if spread is not None:
        yield from (Grid(steps, hazards, anchor, spread, None, boldness) for boldness in BOLDNESS)


class Grid:
    """A unit row times `_frame` rises by about 1 to the nearest hazard."""

    def __init__(
        self,
        steps: NoisySteps,
        hazards: Sequence[Goal],
        anchor: Array,
        spread: Spread | None = None,
        fence: Fence | None = None,
        boldness: float = 1.0,
    ) -> None:
        self.steps, self.among, self.fence, self._hazards = steps, list(steps.names), fence, list(hazards)
        self._growth, self._anchor = Growth(steps, self.among), anchor[None, self.among]
        near, size = steps.region, len(self.among)
        if fence is not None:
            terms = zip(fence.slopes, map(steps.runs.graph.variable, self.among), strict=True)
            room = to_digits(fence.limit, 12) - steps.runs.graph.sum([(to_digits(a, 12), x) for a, x in terms])
            near, self._hazards = assuming(near, room), [*hazards, assuming(near, -room)]
        low, high = ends_of(steps.region, self.among)
        self._radius, self._cell = (high - low) / 2, (high - low) / (SIDES[size] - 1)
        cells = np.array(list(product(range(SIDES[size]), repeat=size)))
        self._grid = low + self._cell * cells
        is_safe = self._meets(near, self._grid, 1 if size == 2 else 0.3)
        self._safe = self._grid[is_safe]
        self._first = np.flatnonzero((cells[is_safe] % STRIDES[size] == 0).all(axis=1))
        self._hazard = self._outline(self._hazards, 1)
        self._start = self._outline([cell.goal for cell in steps.runs.start], -1)
        self._frame, self._step = np.diag(1 / self._radius), np.zeros((size, size))
        self._centre, self._deviations, self._boldness = self._anchor[0], 0.0, boldness
        if spread is not None and len(self._hazard):
            self._centre, self._step, covariance = spread
            values, vectors = np.linalg.eigh(covariance / np.outer(self._radius, self._radius))
            frame = vectors / np.sqrt(values.clip(1e-9 * values.max())) @ vectors.T / self._radius
            distances = np.linalg.norm((self._hazard - self._centre) @ frame.T, axis=1)
            self._deviations = max(distances.min(), 1e-3 * distances.max())
            self._frame = frame / self._deviations
            core = self._centre + 1.2 * (2 * cells / cells.max() - 1) @ np.linalg.inv(self._frame).T
            is_safe = in_box(core.T, low[:, None], high[:, None])  # runs may spread over few cells of the box
            is_safe[is_safe] = self._meets(near, core[is_safe], 0.1)
            firsts = np.flatnonzero(
                (cells[is_safe] % (2 * STRIDES[2] if size == 2 else STRIDES[size]) == 0).all(axis=1)
            )
            self._first, self._safe = (
                np.append(self._first, len(self._safe) + firsts),
                np.vstack([self._safe, core[is_safe]]),
            )
        settings = [index for index in self._growth.inputs if index not in self.among]
        variants = np.unique(mostly_corners(np.random.default_rng(0), len(settings), 16).round(), axis=1)
        least, most = ends_of(steps.region, settings)[:, :, None]
        self._settings = dict(zip(settings, (least + (most - least) * variants)[..., None, None], strict=True))

    def _outline(self, goals: Sequence[Goal], sign: int) -> Array:
        """Points around the sets. A barrier is convex, so of many points few matter: in each direction from the anchor
        the nearest, or with `sign` -1 the farthest."""
        if len(self.among) > 2:
            return self._one_per_direction(np.vstack([self._rim(goal) for goal in goals]), sign, 5)
        boxes = [self._rim(goal) for goal in goals if not goal.given]
        points = np.vstack([self._grid[:0], *(self._fine_rim(goal) for goal in goals if goal.given)])
        return np.vstack([*boxes, self._one_per_direction(points, sign, 90)])

    def _one_per_direction(self, points: Array, sign: int, fineness: int) -> Array:
        offsets = (points - self._anchor) / self._radius
        sizes = np.linalg.norm(offsets, axis=1, keepdims=True).clip(1e-300)
        order = np.argsort(sign * sizes[:, 0])
        _, firsts = np.unique(np.round(fineness * offsets / sizes)[order] + 0.0, axis=0, return_index=True)
        return np.asarray(points[order[firsts]])

    def lowest_level(self, slopes: Array, offsets: Array) -> float:
        """The least logarithm of this barrier on the hazards, which may lie between the points of the grid."""
        slopes, offsets = slopes[np.isfinite(offsets)], offsets[np.isfinite(offsets)]

        def level(point: Array) -> float:
            return float(log_sum(slopes @ point + offsets))

        guesses = [self._anchor[0].clip(*ends_of(goal, self.among)) for goal in self._hazards]
        pairs = zip(self._hazards, guesses, strict=True)
        return min(level(self.steps.minimise(goal, self.among, level, guess)) for goal, guess in pairs)

    def _fine_rim(self, goal: Goal) -> Array:
        """A steep barrier that holds on the grid can still fail on a constraint between its points."""
        shifts = np.array(list(product(range(-SUBGRID, SUBGRID + 1), repeat=2))) / SUBGRID
        points = (self._rim(goal)[:, None] + shifts * self._cell).reshape(-1, 2)
        points = points.clip(*ends_of(goal, self.among))
        return np.asarray(points[self._meets(goal, points, 2 / SUBGRID)])

    def _meets(self, goal: Goal, points: Array, reach: float) -> Array:
        """Whether each point is within `reach` cells of meeting the hypotheses; if negative, that far inside."""
        shifts = np.vstack([0 * self._cell, *product((-0.6, 0.6), repeat=len(self.among))]) * abs(reach) * self._cell
        slacks = self.steps.slacks(goal, dict(zip(self.among, (points + shifts[:, None]).T, strict=True)))
        meets: Array = (np.fmax.reduce(np.sign(reach) * slacks, axis=2) * np.sign(reach) >= 0).all(axis=0)
        return meets

    def _rim(self, goal: Goal) -> Array:
        """Points around the edge of the goal's set."""
        low, high = ends_of(goal, self.among)
        points = np.unique(self._grid.clip(low, high), axis=0)
        is_inner = ((points > low) & (points < high)).all(axis=1) & self._meets(goal, points, -1)
        rim: Array = points[self._meets(goal, points, 1) & ~is_inner]
        return rim

    def growth(self, step: int, rows: Array, slopes: Array) -> Array:
        points = dict(zip(self.among, self._safe[rows].T[:, None, :, None], strict=True)) | self._settings
        worst: Array = self._growth(step, points, list(slopes.T)).max(axis=0)
        return worst

    def slopes(self, step: int, least: float, coarseness: float, depth: float = np.inf) -> Array:
        """Rings of slopes, up to the exponent `least`, or that of the steepest term that falls somewhere."""
        roots = np.linspace(1, np.sqrt(MAX_NEAR_EXPONENT), 30)
        axes = np.vstack([self._frame, -self._frame])
        growth = self.growth(step, self._first, np.vstack([root**2 * axes for root in roots]))
        falls = ((growth < 0).mean(axis=0) > 0.03).reshape(len(roots), -1).any(axis=1)
        top = max(np.sqrt(least), roots[falls].max(initial=0))
        if self.is_fitted:
            top = min(top, np.sqrt(max(least, 1.4 * self._steepest(depth))))
        gap = coarseness * max(0.5 if len(self.among) == 2 else 0.9, top / MAX_RINGS)
        rings = [root**2 * self._directions(root / gap, coarseness) for root in np.arange(top, 0.6, -gap)]
        slopes = np.vectorize(lambda slope: float(f"{slope:.4g}"))(np.vstack(rings) @ self._frame)
        if not len(slopes := slopes[abs(slopes) @ self._radius < MAX_FAR_EXPONENT]):
            return np.asarray(slopes)
        usable: Array = slopes[self.growth(step, self._first, slopes).max(axis=0) < MAX_GROWTH]
        return usable

    @property
    def is_fitted(self) -> bool:
        """To the way that runs spread, and not to the box."""
        return self._deviations > 0

    def _steepest(self, depth: float) -> float:
        """The exponent that is worth aiming at. `depth` is the logarithm of a leak that is small enough, negated."""
        room = max(0.1, 1 - np.linalg.norm((self._start - self._centre) @ self._frame.T, axis=1).max(initial=0))
        return float(min(self._boldness * min(self._deviations**2, 3.2 * depth / room), MAX_NEAR_EXPONENT))

    def _directions(self, detail: float, coarseness: float) -> Array:
        """Unit rows. Where runs turn faster than they close in, a term falls only within a narrow angle."""
        size = len(self.among)
        values, vectors = np.linalg.eig((self._frame @ self._step @ np.linalg.inv(self._frame)).T)
        turns = np.minimum(0.6 * abs(values.imag) / (1 - abs(values)) / coarseness, MAX_TURNS)
        if size == 2:
            return _ring(max(0.4 * detail, *turns)).round(4)
        rows = [np.array(list(product((-1, 0, 1), repeat=size))), np.linalg.inv(self._frame)]
        for value, vector, own in zip(values, vectors.T, turns, strict=True):
            plane, _ = np.linalg.qr(np.column_stack([vector.real, vector.imag]))
            rows.append(_ring(max(own, 1.5)) @ plane.T if value.imag else vector.real[None])
        found = np.vstack([row for row in np.vstack(rows) if row.any()])
        found /= np.linalg.norm(found, axis=1, keepdims=True)
        return np.unique(np.vstack([found, -found]).round(4) + 0.0, axis=0)

    def samples(self, slopes: Array, depth: float) -> Samples:
        def growth(step: int, rows: Array, columns: Array) -> Array:
            return self.growth(step, rows, slopes[columns])

        safe, hazard, start, anchor = (x @ slopes.T for x in (self._safe, self._hazard, self._start, self._anchor))
        seed = None
        if self.is_fitted:  # the barrier that suits a normal law, made gentler for the prover and for curvature
            sizes = np.linalg.norm(slopes @ np.linalg.inv(self._frame), axis=1)
            steepest = self._steepest(depth)
            seed = np.where(sizes < 1.2 * steepest, -slopes @ self._centre - sizes**2 / (2 * steepest), -np.inf)
        return Samples(safe, self._first, hazard, start, anchor, growth, seed)


def _ring(eights: float) -> Array:
    angles = np.linspace(0, 2 * np.pi, 8 * int(np.ceil(eights)), endpoint=False)
    return np.column_stack([np.cos(angles), np.sin(angles)])
