"""Slopes to try and points to try them on: along one direction for any system, or all over the plane."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from certify.kernel.expressions.graph import indices
from certify.kernel.goals.goal import Goal
from certify.numerics.program import Array
from certify.numerics.sample import mostly_corners

from .geometry import Geometry, Growth, Points, corners
from .mixture import MAX_GROWTH, MAX_LEVEL, Terrain

RAY_POINTS, FIRST_RAY_POINTS = 400, 40
MAX_RAY_EXPONENT = 1e5  # across the region
GRID, FIRST_GRID = 73, 3  # points on a side, and the stride of the first program
MAX_RINGS, MAX_PLANE_EXPONENT = 16, 250.0
RANDOM_VARIANTS = 24


class Ground(NamedTuple):
    """A terrain, and the slopes of its terms in the coordinates `among`, a row for each."""

    terrain: Terrain
    among: Sequence[int]
    slopes: Array


def directions(geometry: Geometry, hazard: Goal, anchor: Array) -> Iterator[dict[int, float]]:
    """Those in which the hazard may lie wholly beyond the anchor: across a side of its box, or of a constraint."""
    for index in geometry.names:
        if hazard.box[index] != geometry.region.box[index]:
            (low,), (high,) = corners(hazard, [index])
            if not low <= anchor[index] <= high:
                yield {index: float(np.sign(low - anchor[index]))}
    own = hazard._replace(given=tuple(given for given in hazard.given if given not in geometry.region.given))
    if among := [index for index in indices(own.constrained) if index in geometry.names]:
        nearest = geometry.lowest(hazard, among, np.zeros(len(among)), anchor[among])
        width = (geometry.high - geometry.low)[among]
        shifted = nearest[:, None] + 1e-6 * width[:, None] * np.hstack([np.zeros((len(among), 1)), np.eye(len(among))])
        values = geometry.slacks(own, dict(zip(among, shifted, strict=True)))[: len(own.given)]
        for normal in [*((values[:, 1:] - values[:, :1]) / width), (nearest - anchor[among]) / width**2]:
            normal = np.round(normal / abs(normal).max() * np.sign(normal @ (nearest - anchor[among])), 4)
            if np.isfinite(normal).all() and normal.any():
                yield {index: slope for index, slope in zip(among, normal, strict=True) if slope}


class Ray:
    """The system seen along one direction. At each position, every other coordinate is taken at its worst."""

    def __init__(self, geometry: Geometry, hazard: Goal, anchor: Array, direction: dict[int, float]) -> None:
        self.geometry, self.among, self.direction = geometry, list(direction), np.array(list(direction.values()))
        self.anchor = float(self.direction @ anchor[self.among])
        self.start = max(-self._least(cell.goal, -1) for cell in geometry.runs.start)
        self.first, self.last = self._least(geometry.region, 1), self._least(hazard, 1)
        self.width, self.farthest = self.last - self.first, -self._least(geometry.region, -1)
        self.is_usable = self.first <= max(self.start, self.anchor) < self.last
        if self.is_usable:
            self._growth = Growth(geometry, self.among)
            # The cells of a proof must follow the barrier across a slanted line, or several mixed strategies.
            self.is_costly = len(self.among) > 1 or (self._growth.outcomes > 2 and len(self._growth.inputs) > 2)
            back = np.linspace(1, 0, RAY_POINTS)  # the barrier is steepest near the hazard, so points crowd there
            self.positions = self.last - self.width * back * (0.03 + 0.97 * back)
            self._points, self.signature = self._worst(anchor)

    def _least(self, goal: Goal, sign: int) -> float:
        slopes = sign * self.direction
        least = float(slopes @ self.geometry.lowest(goal, self.among, slopes))
        return (
            least - 1e-5 * abs(slopes) @ (self.geometry.high - self.geometry.low)[self.among] if goal.given else least
        )

    def growth(self, step: int, rows: Array, slopes: Array) -> Array:
        points = {index: values[:, rows, None] for index, values in self._points.items()}
        worst: Array = self._growth(step, points, [share * slopes for share in self.direction]).max(axis=0)
        return worst

    def ladder(self, spacing: float, steepest: float) -> Array:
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

    def ground(self, slopes: Array) -> Ground:
        def growth(step: int, rows: Array, columns: Array) -> Array:
            own = self.growth(step, rows, slopes[columns])
            if self.geometry.runs.is_clipped:
                own = np.logaddexp(own, -np.outer(self.positions[rows], slopes[columns]))
            return own

        first = np.linspace(0, RAY_POINTS - 1, FIRST_RAY_POINTS).astype(int)
        hazard, start, anchor = (np.outer([y], slopes) for y in (self.last, self.start, self.anchor))
        terrain = Terrain(np.outer(self.positions, slopes), first, hazard, start, anchor, growth)
        return Ground(terrain, self.among, np.outer(slopes, self.direction))

    def _worst(self, anchor: Array) -> tuple[Points, bytes]:
        """For each position, the points at which gentle and steep terms grow most. Equal signatures share a search."""
        geometry = self.geometry
        used = list(dict.fromkeys([*self.among, *self._growth.inputs, *indices(geometry.region.constrained)]))
        centres = self._slide(anchor[used, None])
        probes = np.array([1, 30, 1000])[:, None, None] / self.width
        slopes = [share * probes for share in self.direction]
        points = self._slide(self._variants(used, centres[:, 0], slopes))
        if geometry.region.given:
            points = _pulled_in(geometry, used, points, centres)
        growth = self._growth(0, dict(zip(used, points, strict=True)), slopes)
        chosen = np.unique(np.where(np.isfinite(growth), growth, -np.inf).argmax(axis=1), axis=0)
        ends = np.array([self.first, self.last, self.start, self.anchor])
        signature = np.append(growth.max(axis=1).ravel().round(9), ends) + 0.0
        return dict(zip(used, points[:, chosen, np.arange(RAY_POINTS)], strict=True)), signature.tobytes()

    def _variants(self, used: list[int], centres: Array, slopes: Sequence[Array]) -> Array:
        """Corners and inner points of the box, and the corners that each coordinate's own effect points to."""
        low, high = self.geometry.low[used, None], self.geometry.high[used, None]
        if len(used) == 1:
            return np.asarray(low)
        variants = [mostly_corners(np.random.default_rng(0), len(used), RANDOM_VARIANTS)]
        for centre in centres[:, [RAY_POINTS // 2, -1]].T:
            moved = np.stack([np.where(np.eye(len(used)), end, centre[:, None]) for end in (low, high)], axis=1)
            growth = self._growth(0, dict(zip(used, moved, strict=True)), slopes)
            variants.append((growth[:, 1] > growth[:, 0]).T)
        points: Array = low + (high - low) * np.unique(np.hstack(variants), axis=1)
        return points

    def _slide(self, variants: Array) -> Array:
        """Each variant, moved within the box to each position. The first coordinates are those of the direction."""
        count, geometry = len(self.among), self.geometry
        points = np.repeat(variants[:, :, None], RAY_POINTS, axis=2)
        low, high = geometry.low[self.among], geometry.high[self.among]
        back, front = (np.where(sign * self.direction > 0, high, low)[:, None, None] for sign in (-1, 1))
        here = np.tensordot(self.direction, points[:count], 1)
        end = np.where(self.positions > here, front, back)
        share = np.nan_to_num((self.positions - here) / (np.tensordot(self.direction, end, 1) - here))
        points[:count] += share.clip(0, 1) * (end - points[:count])
        return np.asarray(points)


def _pulled_in(geometry: Geometry, used: list[int], points: Array, centres: Array) -> Array:
    """Points that break a constraint move towards their centre until they are only just outside."""
    inner, outer = np.zeros(points.shape[1:]), np.ones(points.shape[1:])
    for _ in range(10):
        trial = (inner + outer) / 2
        moved = dict(zip(used, centres + trial * (points - centres), strict=True))
        holds = geometry.slacks(geometry.region, moved).min(axis=0) >= 0
        inner, outer = np.where(holds, trial, inner), np.where(holds, outer, trial)
    pulled: Array = centres + np.where(inner > 0, outer, 1) * (points - centres)
    return pulled


class Plane:
    """Both variables of a system that has two, on a grid."""

    def __init__(self, geometry: Geometry, hazards: Sequence[Goal], anchor: Array) -> None:
        self.geometry, self.among = geometry, list(geometry.names)
        self._growth, self._anchor = Growth(geometry, self.among), anchor[None, self.among]
        low, high = corners(geometry.region, self.among)
        self._radius = (high - low) / 2
        cells = np.array(list(product(range(GRID), repeat=2)))
        self._grid = low + (high - low) * cells / (GRID - 1)
        is_safe = self._meets(geometry.region, self._grid, 1)
        self._safe, self._first = self._grid[is_safe], np.flatnonzero((cells[is_safe] % FIRST_GRID == 0).all(axis=1))
        self._hazard = np.vstack([self._rim(goal) for goal in hazards])
        self._start = np.vstack([self._rim(cell.goal) for cell in geometry.runs.start])
        settings = [index for index in self._growth.inputs if index not in self.among]
        variants = np.unique(mostly_corners(np.random.default_rng(0), len(settings), 16).round(), axis=1)
        ends = corners(geometry.region, settings)
        self._settings = dict(
            zip(settings, (ends[0] + (ends[1] - ends[0]) * variants.T).T[..., None, None], strict=True)
        )

    def _meets(self, goal: Goal, points: Array, reach: float) -> Array:
        """Whether each point is within `reach` cells of meeting the hypotheses; if negative, that far inside."""
        shifts = np.array([[0, 0], [1, 1], [1, -1], [-1, 1], [-1, -1]]) * self._radius * 1.2 / (GRID - 1)
        slacks = self.geometry.slacks(goal, dict(zip(self.among, (points + shifts[:, None]).T, strict=True)))
        meets: Array = (np.fmax.reduce(np.sign(reach) * slacks, axis=2) * np.sign(reach) >= 0).all(axis=0)
        return meets

    def _rim(self, goal: Goal) -> Array:
        """Points around the edge of the goal's set."""
        low, high = corners(goal, self.among)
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

    def ground(self, slopes: Array) -> Ground:
        def growth(step: int, rows: Array, columns: Array) -> Array:
            return self.growth(step, rows, slopes[columns])

        safe, hazard, start, anchor = (x @ slopes.T for x in (self._safe, self._hazard, self._start, self._anchor))
        return Ground(Terrain(safe, self._first, hazard, start, anchor, growth), self.among, slopes)
