"""Sets of states in floats: membership, samples, the nearest point, and where the motion leaves."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from certify.kernel.claims.sets import RELATIONS, Shape
from certify.kernel.expressions.syntax import Inequality
from certify.kernel.goals.goal import Goal
from certify.kernel.theorems.phrases import named

from .boxes import corners, hull, in_box
from .floats import Array
from .motion import Motion
from .sample import at_all_scales

NEAR = 1e-10  # of the widths: a point this near to a wall is on it
CLEAR = 1e-6  # of the widths: how far inside a strict inequality a sample is
BLUR = 1e-9  # of a slack: how far outside the set a sample may be
PROJECTIONS = 14
MAX_NUMBERS = 5_000_000  # in the Jacobians of one batch of points
MAX_OPERATIONS, FEWEST_SAMPLES = 2_000_000_000, 16  # for one Newton step on all samples

# Says which of some points have a property.
Test = Callable[[Array], Array]


class Slacks(Protocol):
    def values(self, points: Array) -> Array: ...
    def jacobians(self, points: Array) -> Array: ...


@dataclass(frozen=True, eq=False)
class FloatSet:
    """The points whose variables are from `low` to `high`, and at which each slack has its relation to 0.

    A relation is ">=", ">" or "=". A slack within `rounding` of 0 counts as 0.
    """

    motion: Motion
    low: Array
    high: Array
    slacks: tuple[Slacks, ...] = ()
    relations: tuple[str, ...] = ()
    rounding: float = 1e-13

    @classmethod
    def of_shape(cls, motion: Motion, shape: Shape, cut: bool = True) -> "FloatSet":
        """Unless `cut`, the shape's own bounds replace those of T."""
        low, high, inequalities = motion.low.copy(), motion.high.copy(), list(shape.constraints)
        for name, ends in shape.bounds.items():
            row = motion.names.index(name)
            if name in motion.relative or any(node.variables for node in motion.nodes(ends)):
                inequalities += [Inequality(named(name), ">=", ends[0]), Inequality(named(name), "<=", ends[1])]
                low[row], high[row] = low[row] - motion.width[row], high[row] + motion.width[row]
            else:
                low[row], high[row] = motion.fixed(ends, motion.least)
        found = cls(motion, low, high)
        if inequalities:
            slacks = motion.of_terms(each.slack() for each in inequalities)
            found = found.meeting(slacks, [RELATIONS[each.relation] for each in inequalities])
        return found.within(motion.low, motion.high) if cut else found

    @classmethod
    def of_goal(cls, motion: Motion, goal: Goal) -> "FloatSet":
        """Where the goal's hypotheses hold."""
        low, high = (motion.from_coordinates(corner)[: motion.size] for corner in corners(goal.box))
        box, slacks = cls(motion, low, high, rounding=0), motion.of_coordinates([given.node for given in goal.given])
        return box.meeting(slacks, [given.relation for given in goal.given]) if goal.given else box

    @property
    def size(self) -> int:
        return self.motion.size

    @property
    def has_box(self) -> bool:
        return bool((self.low <= self.high).all())

    def within(self, low: Array, high: Array) -> "FloatSet":
        return replace(self, low=np.maximum(self.low, low), high=np.minimum(self.high, high))

    def meeting(self, slacks: Slacks, relations: Sequence[str]) -> "FloatSet":
        return replace(self, slacks=(*self.slacks, slacks), relations=(*self.relations, *relations))

    def __and__(self, other: "FloatSet") -> "FloatSet":
        box = self.within(other.low, other.high)
        return replace(box, slacks=self.slacks + other.slacks, relations=self.relations + other.relations)

    def contains(self, points: Array, blur: float = 0) -> Array:
        x, blur = points[: self.size], max(blur, self.rounding)
        inside = in_box(x, self.low - 1e-14 * abs(x), self.high + 1e-14 * abs(x))
        if self.slacks:
            slacks = self.slack_values(points)
            is_met = np.where(self._is(">"), slacks > blur, slacks >= -blur)
            inside &= np.where(self._is("="), abs(slacks) <= BLUR, is_met).all(axis=0)
        return inside

    def slack_values(self, points: Array) -> Array:
        return np.vstack([points[:0], *(part.values(points) for part in self.slacks)])

    def _is(self, relation: str) -> Array:
        return np.array([[own == relation] for own in self.relations])

    def _scale(self) -> Array:
        return np.asarray(np.maximum(self.high - self.low, 1e-3 * self.motion.width))

    # Random points.

    def draw(self, count: int) -> Array:
        """Points of the box, many of them on its faces."""
        random, width = self.motion.random, self.high - self.low
        x = at_all_scales(random, self.low, self.high, count)
        x[:, ::2] = self.low + width * random.uniform(-0.15, 1.15, x[:, ::2].shape).clip(0, 1)
        x[:, ::8] = self.low + width * random.uniform(-1, 2, x[:, ::8].shape).clip(0, 1)
        return self.motion.with_random_settings(x)

    def near(self, points: Array, count: int) -> Array:
        """Points at all distances from the given ones. They may be just outside the box."""
        moved, trials, random = points[:, np.arange(count) % points.shape[1]], self.draw(count), self.motion.random
        reach = (self.high - self.low) * 10 ** random.uniform(-3.5, -0.5, count)
        moved[: self.size] += reach * random.normal(size=reach.shape)
        moved[self.size :, ::3] = trials[self.size :, ::3]
        return moved

    def sample(self, count: int) -> Array:
        """Up to `count` points of the set, many of them on its boundary."""
        if not self.has_box:
            return self.draw(1)[:, :0]
        operations = len(self.relations) * self.size * min(len(self.relations), self.size)
        count = min(count, max(FEWEST_SAMPLES, MAX_OPERATIONS // (1 + operations)))
        points = self.project(self.draw(count))
        if self.slacks and points.size:
            around = self.within(*hull(points[: self.size]))
            more = self.project(np.hstack([around.draw(count // 2), self.near(points, count // 2)]))
            points = self.motion.random.permutation(np.hstack([points, more]), axis=1)
        return points[:, :count]

    # Newton's method.

    def project(self, points: Array, tight: Array | None = None, depth: float = 0) -> Array:
        """Those of the points that can be moved into the set, once they are there."""
        moved, arrived = self.pull(points, tight, depth)
        return moved[:, arrived]

    def pull(self, points: Array, tight: Array | None = None, depth: float = 0) -> tuple[Array, Array]:
        """The points, moved `depth` into the set, and which arrived. `tight` numbers for each a slack to make 0."""
        n, points = self.size, points.copy()
        points[:n] = points[:n].clip(self.low, self.high)
        if not self.slacks:
            return points, np.ones(points.shape[1], dtype=bool)
        equal = self._is("=") | (np.arange(len(self.relations))[:, None] == (-1 if tight is None else tight))
        equal = np.broadcast_to(equal, (len(equal), points.shape[1]))
        arrived = np.zeros(points.shape[1], dtype=bool)
        for batch in np.array_split(np.arange(len(arrived)), 1 + equal.size * n // MAX_NUMBERS):
            points[:, batch], arrived[batch] = self._newton(points[:, batch], equal[:, batch], depth)
        return points, arrived

    def _newton(self, points: Array, equal: Array, depth: float) -> tuple[Array, Array]:
        """`equal` says, by slack and point, which are to be 0."""
        n, arrived, pending = self.size, np.zeros(points.shape[1], dtype=bool), np.arange(points.shape[1])
        for _ in range(PROJECTIONS):
            here = points[:, pending]
            normals, gaps = self._gaps(here, equal[:, pending].T, depth)
            error = abs(gaps).max(axis=1, initial=0)
            arrived[pending[error <= NEAR]] = True
            going = (error > NEAR) & np.isfinite(error)
            if not len(pending := pending[going]):
                break
            points[:n, pending] = self._stepped(here[:n, going], normals[going], gaps[going])
        return points, arrived

    def _gaps(self, points: Array, equal: Array, depth: float) -> tuple[Array, Array]:
        """By point and slack: the unit normal, and the distance to go along it, in units of the box."""
        normals = np.concatenate([part.jacobians(points)[:, :, : self.size] for part in self.slacks], axis=1)
        normals = np.nan_to_num(normals * self._scale().T, nan=0, posinf=0, neginf=0)
        lengths = np.linalg.norm(normals, axis=2) + 1e-100
        gaps = CLEAR * self._is(">").T - self.slack_values(points).T / lengths
        return normals / lengths[:, :, None], np.where(equal, gaps, np.maximum(gaps + depth, 0))

    def _stepped(self, x: Array, normals: Array, gaps: Array) -> Array:
        """The least move that closes the gaps, without the coordinates that would leave the box."""
        pulls = np.einsum("pkn,pk->np", normals, gaps)
        free = ~(((x <= self.low) & (pulls < 0)) | ((x >= self.high) & (pulls > 0)) | (self.low == self.high))
        rows = normals * (gaps != 0)[:, :, None] * free.T[:, None, :]
        columns = rows.transpose(0, 2, 1)
        if len(self.relations) <= self.size:
            step = columns @ np.linalg.solve(rows @ columns + 1e-9 * np.eye(len(self.relations)), gaps[:, :, None])
        else:
            step = np.linalg.solve(columns @ rows + 1e-9 * np.eye(self.size), columns @ gaps[:, :, None])
        return np.asarray((x + step[:, :, 0].T.clip(-0.5, 0.5) * self._scale()).clip(self.low, self.high))

    # The motion at the boundary.

    def advanced(self, points: Array) -> Array:
        """After one step, or after a moment of the flow."""
        move = self.motion.moves.values(points)
        if self.motion.is_flow:
            move = CLEAR * move / (abs(move / self._scale()).max(axis=0) + 1e-300)
        return np.vstack([points[: self.size] + move, points[self.size :]])

    def rim(self, domain: "FloatSet", seeds: Array) -> Array:
        """Points of `domain`, near the seeds, from which the motion could leave this set.

        The domain lies in this set, and its first slacks are this set's.
        """
        n, count = self.size, seeds.shape[1]
        walls = self.motion.random.integers(-2 * n, len(self.relations), (count,))
        if not self.motion.is_flow:
            walls[::2] = len(domain.relations)  # a step can also leave from deep inside
        rows, columns = walls[walls < 0] % n, np.flatnonzero(walls < 0)
        seeds = seeds.copy()
        seeds[rows, columns] = np.where(walls[walls < 0] < -n, self.low[rows, 0], self.high[rows, 0])
        return domain.project(seeds, walls)

    def exits(self, domain: "FloatSet", seeds: Array) -> Array:
        """Those points of the rim from which the motion does leave."""
        rim = self.rim(domain, seeds)
        return rim[:, ~self.contains(self.advanced(rim))]


def in_any(sets: Sequence[FloatSet], points: Array, blur: float = 0) -> Array:
    inside = np.zeros(points.shape[1], dtype=bool)
    for each in sets:
        inside |= each.contains(points, blur)
    return inside
