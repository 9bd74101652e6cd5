"""The bounds and inequalities that hold a goal's lowest point in place."""

from typing import NamedTuple

import numpy as np

from certify.kernel.expressions.graph import Node
from certify.numerics.program import Array
from certify.prover.descent import Descent

TOUCHING = 1e-6


class Wall(NamedTuple):
    """`number` is that of a hypothesis, or None for a bound. The goal's slope off the wall is `steepness`."""

    slack: Node
    number: int | None
    steepness: float
    multiplier: float = 0


def active_walls(descent: Descent, point: Array) -> list[Wall]:
    """The walls that `point` touches, the steepest first."""
    frame, goal = descent.frame, descent.frame.goal
    values, gradients = (array[..., 0] for array in descent.evaluate(point[:, None]))
    walls = []
    for row, slope in zip(frame.moving, gradients[0], strict=True):
        if min(point[row], 1 - point[row]) < TOUCHING:
            index, high = frame.variables[row], bool(point[row] > 0.5)
            slack = (1 - 2 * high) * (goal.space.graph.variable(index) - goal.box[index][high])
            walls.append(Wall(slack, None, abs(slope)))
    for number, given in enumerate(goal.given, 1):
        length = float(np.linalg.norm(gradients[number]))
        if given.relation != "=" and abs(values[number]) < TOUCHING * length:
            slope = float(gradients[0] @ gradients[number]) / length
            walls += [Wall(given.node, number, abs(slope), slope / length)] if np.isfinite(slope) else []
    return sorted(walls, key=lambda wall: -wall.steepness)
