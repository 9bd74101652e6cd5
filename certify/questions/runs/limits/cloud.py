"""Samples of the points that meet a goal's hypotheses. A point is a column with a row for each coordinate."""

from collections.abc import Callable, Sequence

import numpy as np
from flint import fmpq

from certify.kernel.claims.sets import Set
from certify.kernel.expressions.graph import Node
from certify.kernel.expressions.numbers import write_number
from certify.kernel.goals.goal import Goal
from certify.numerics.program import Array, FloatProgram
from certify.numerics.rationals import approximate, exact, shortest_decimal
from certify.prover.descent import Descent
from certify.prover.frame import Frame

Test = Callable[[Array], Array]

SIZE = 1500
ON_EQUATION = 1e-9


def evaluator(nodes: Sequence[Node], count: int) -> Callable[[Array], Array]:
    return FloatProgram(nodes, range(count)).values


def decimal(first: float, second: float) -> fmpq:
    """A short decimal between two floats."""
    return shortest_decimal(exact(min(first, second)), exact(max(first, second)))


def rounded(value: float, digits: int) -> str:
    return write_number(decimal(value * (1 - 10.0**-digits), value * (1 + 10.0**-digits)))


def in_any(cells: Set) -> Test:
    areas = [Area(cell.goal) for cell in cells]
    return lambda points: np.asarray(np.any([area.contains(points) for area in areas], axis=0))


class Area:
    """The points of a template for goals."""

    def __init__(self, goal: Goal) -> None:
        self.goal = goal
        ends = np.array([list(map(approximate, pair)) for pair in goal.box])
        self.low, self.high = ends[:, :1], ends[:, 1:]
        self._slacks = evaluator([given.node for given in goal.given], len(goal.box)) if goal.given else None
        self._relations = np.array([[given.relation] for given in goal.given])

    def contains(self, points: Array) -> Array:
        inside = np.asarray(((self.low <= points) & (points <= self.high)).all(axis=0))
        if self._slacks is not None:
            slacks, relations = self._slacks(points), self._relations
            met = np.where(relations == "=", abs(slacks) <= ON_EQUATION, slacks >= 0)
            inside &= (met & ((relations != ">") | (slacks > 0))).all(axis=0)
        return inside

    def sample(self, random: np.random.Generator, seeds: Array, size: int = SIZE) -> Array:
        """Spread over the area, with many on the faces of its box. `seeds` help where it is thin."""
        unit = np.clip(random.uniform(-0.05, 1.05, (len(self.low), size)), 0, 1)
        unit[:, ::10] = unit[:, ::10].round()
        points = np.hstack([seeds, np.clip(self.low + (self.high - self.low) * unit, self.low, self.high)])
        inside = self.contains(points)
        if inside.sum() < size / 100 and self.goal.given:
            points = np.hstack([points[:, inside], self._restored(points[:, -size // 4 :])])
            inside = self.contains(points)
        return self.refill(random, points[:, inside], self.contains, size)

    def refill(self, random: np.random.Generator, points: Array, test: Test, size: int = SIZE) -> Array:
        """Grows `points` to about `size`, by moves along their differences that keep to the area and pass `test`."""
        for _ in range(12):
            if not 0 < points.shape[1] < size:
                break
            own, first, second = (points[:, random.integers(points.shape[1], size=size)] for _ in range(3))
            leaps = np.clip(own + (first - second) * random.uniform(0.2, 1.2, size), self.low, self.high)
            trials = np.where(random.random(size) < 0.7, leaps, self.nudged(random, own))
            points = np.hstack([points, trials[:, self.contains(trials) & test(trials) & (trials != own).any(axis=0)]])
        return points

    def nudged(self, random: np.random.Generator, points: Array) -> Array:
        """Each point moved at random within the box, on a scale of its own."""
        scales = (self.high - self.low) * 10 ** random.uniform(-5, -0.5, points.shape[1])
        return np.asarray(np.clip(points + scales * random.normal(size=points.shape), self.low, self.high))

    def least(self, node: Node) -> tuple[float, Array]:
        """The least value that local descent finds, and where."""
        frame = Frame(self.goal.about(node, False))
        survey, point = Descent(frame).survey(steps=16), (self.low + self.high) / 2
        point[frame.variables] = frame.place(survey.lowest[:, None])
        return survey.least, np.clip(point, self.low, self.high)

    def _restored(self, points: Array) -> Array:
        frame = Frame(self.goal)
        unit = np.nan_to_num((points[frame.variables] - frame.origin) / frame.width)
        points = points.copy()
        points[frame.variables] = frame.place(Descent(frame).restore(unit, rounds=15)[0])
        return np.clip(points, self.low, self.high)
