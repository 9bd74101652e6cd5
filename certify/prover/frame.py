"""A goal's coordinates in floats, each scaled to [0, 1]."""

from functools import cached_property

import numpy as np

from certify.kernel.expressions.graph import Node, indices
from certify.kernel.goals.goal import Goal
from certify.numerics.boxes import corners
from certify.numerics.program import Array, FloatProgram
from certify.numerics.rationals import approximate, exact

from .outcomes import Point


class Frame:
    """Rows are the coordinates that the goal or its hypotheses use. `roots` are the goal and then the hypotheses."""

    def __init__(self, goal: Goal) -> None:
        self.goal = goal
        self.roots = [goal.node, *(given.node for given in goal.given)]
        self.constrained = goal.constrained
        self.variables = list(indices(goal.node.variables | self.constrained))
        ends = [goal.box[index] for index in self.variables]
        self.origin = np.array([approximate(low) for low, _ in ends]).reshape(-1, 1)
        self.width = np.array([approximate(high - low) for low, high in ends]).reshape(-1, 1)
        self.moving = [row for row, (low, high) in enumerate(ends) if low < high]
        self.equations = np.array([given.relation == "=" for given in goal.given], dtype=bool).reshape(-1, 1)

    @cached_property
    def program(self) -> FloatProgram:
        return FloatProgram(self.roots, self.variables)

    def partials(self, root: Node, rows: list[int]) -> list[Node]:
        gradient, zero = root.graph.gradient(root), root.graph.node(0)
        return [gradient.get(self.variables[row], zero) for row in rows]

    def place(self, unit: Array) -> Array:
        placed: Array = self.origin + self.width * unit
        return placed

    def coordinates(self, unit: Array) -> Array:
        """All of the goal's. Those that it does not use are at the middle of their ranges."""
        low, high = corners(self.goal.box)
        points = np.repeat((low + high) / 2, unit.shape[1], axis=1)
        points[self.variables] = self.place(unit)
        return np.asarray(points.clip(low, high))

    def to_point(self, unit: Array) -> Point:
        box = self.goal.box
        return {i: box[i][0] + (box[i][1] - box[i][0]) * exact(u) for i, u in zip(self.variables, unit, strict=True)}

    def from_point(self, point: Point) -> Array:
        ends = [(index, *self.goal.box[index]) for index in self.variables]
        return np.array([approximate((point[i] - a) / (b - a)) if a < b and i in point else 0.5 for i, a, b in ends])
