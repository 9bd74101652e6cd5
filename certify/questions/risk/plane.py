"""Slopes to try in all directions, and points to try them on, for a system with two variables."""

from collections.abc import Sequence
from itertools import permutations, product

import numpy as np

from certify.kernel.goals.goal import Goal
from certify.numerics.floats import Array
from certify.numerics.sample import mostly_corners

from .steps import Growth, NoisySteps, ends_of
from .weights import MAX_GROWTH, Samples

GRID, FIRST_GRID = 73, 3  # points on a side, and the stride of the first program
SUBGRID, SECTORS = 4, 720  # for sets with constraints: points on a side of a cell, and directions from the anchor
MAX_RINGS, MAX_PLANE_EXPONENT = 16, 250.0


def is_coupled_pair(steps: NoisySteps) -> bool:
    """Whether a barrier in the plane may do better than those along rays."""
    if len(steps.names) != 2:
        return False
    if steps.runs.avoid or steps.region.given:
        return True
    return any(other in Growth(steps, [own]).inputs for own, other in permutations(steps.names))


class Plane:
    def __init__(self, steps: NoisySteps, hazards: Sequence[Goal], anchor: Array) -> None:
        self.steps, self.among = steps, list(steps.names)
        self._growth, self._anchor = Growth(steps, self.among), anchor[None, self.among]
        low, high = ends_of(steps.region, self.among)
        self._radius = (high - low) / 2
        cells = np.array(list(product(range(GRID), repeat=2)))
        self._grid = low + (high - low) * cells / (GRID - 1)
        is_safe = self._meets(steps.region, self._grid, 1)
        self._safe, self._first = self._grid[is_safe], np.flatnonzero((cells[is_safe] % FIRST_GRID == 0).all(axis=1))
        self._hazard = self._outline(hazards, 1)
        self._start = self._outline([cell.goal for cell in steps.runs.start], -1)
        settings = [index for index in self._growth.inputs if index not in self.among]
        variants = np.unique(mostly_corners(np.random.default_rng(0), len(settings), 16).round(), axis=1)
        least, most = ends_of(steps.region, settings)[:, :, None]
        self._settings = dict(zip(settings, (least + (most - least) * variants)[..., None, None], strict=True))

    def _outline(self, goals: Sequence[Goal], sign: int) -> Array:
        """Points around the sets. A barrier is convex, so of those on constraints few matter: in each direction from
        the anchor the nearest, or with `sign` -1 the farthest."""
        boxes = [self._rim(goal) for goal in goals if not goal.given]
        points = np.vstack([self._grid[:0], *(self._fine_rim(goal) for goal in goals if goal.given)])
        offsets = (points - self._anchor) / self._radius @ [1, 1j]
        order = np.argsort(sign * abs(offsets))
        _, firsts = np.unique(np.round(np.angle(offsets[order]) * SECTORS / (2 * np.pi)), return_index=True)
        return np.vstack([*boxes, points[order[firsts]]])

    def _fine_rim(self, goal: Goal) -> Array:
        """A steep barrier that holds on the grid can still fail on a constraint between its points."""
        shifts = np.array(list(product(range(-SUBGRID, SUBGRID + 1), repeat=2))) / SUBGRID
        points = (self._rim(goal)[:, None] + shifts * 2 * self._radius / (GRID - 1)).reshape(-1, 2)
        points = points.clip(*ends_of(goal, self.among))
        return np.asarray(points[self._meets(goal, points, 2 / SUBGRID)])

    def _meets(self, goal: Goal, points: Array, reach: float) -> Array:
        """Whether each point is within `reach` cells of meeting the hypotheses; if negative, that far inside."""
        shifts = np.array([[0, 0], [1, 1], [1, -1], [-1, 1], [-1, -1]]) * abs(reach) * self._radius * 1.2 / (GRID - 1)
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

    def slopes(self, step: int, least: float, coarseness: float) -> Array:
        """Rings of slopes, up to the exponent `least`, or that of the steepest term that falls somewhere."""
        roots = np.linspace(1, np.sqrt(MAX_PLANE_EXPONENT), 30)
        axes = np.vstack([np.eye(2), -np.eye(2)]) / self._radius
        growth = self.growth(step, self._first, np.vstack([root**2 * axes for root in roots]))
        falls = ((growth < 0).mean(axis=0) > 0.03).reshape(len(roots), -1).any(axis=1)
        top = max(np.sqrt(least), roots[falls].max(initial=0))
        gap = coarseness * max(0.5, top / MAX_RINGS)
        rings = []
        for root in np.arange(top, 0.6, -gap):
            angles = np.linspace(0, 2 * np.pi, 8 * int(np.ceil(0.4 * root / gap)), endpoint=False)
            rings.append(root**2 * np.column_stack([np.cos(angles), np.sin(angles)]).round(4))
        slopes = np.vectorize(lambda slope: float(f"{slope:.4g}"))(np.vstack(rings) / self._radius)
        usable: Array = slopes[self.growth(step, self._first, slopes).max(axis=0) < MAX_GROWTH]
        return usable

    def samples(self, slopes: Array) -> Samples:
        def growth(step: int, rows: Array, columns: Array) -> Array:
            return self.growth(step, rows, slopes[columns])

        safe, hazard, start, anchor = (x @ slopes.T for x in (self._safe, self._hazard, self._start, self._anchor))
        return Samples(safe, self._first, hazard, start, anchor, growth)
