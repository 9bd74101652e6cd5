"""Steps for the bounds and inequalities that hold a goal's lowest point in place."""

from typing import NamedTuple

import numpy as np
from flint import fmpq

from certify.kernel.expressions.graph import Node
from certify.kernel.goals.rules import Step
from certify.numerics.program import Array
from certify.numerics.rationals import exact, shortest_decimal
from certify.prover.descent import Descent
from certify.prover.study import Study

from .factoring import peel, subtract
from .premises import Proposals

TOUCHING = 1e-6
NEAR = fmpq(1, 10**10)
MAX_PEELED = 3
PEELING_WORK = 3000


class Wall(NamedTuple):
    """`number` is that of a hypothesis, or None for a bound. The goal's slope off the wall is `steepness`."""

    slack: Node
    number: int | None
    steepness: float
    multiplier: float = 0


@np.errstate(all="ignore")
def active_walls(descent: Descent, point: Array) -> list[Wall]:
    """The walls that `point` touches, the steepest first."""
    frame, goal = descent.frame, descent.frame.goal
    values, gradients = (array[..., 0] for array in descent.evaluate(point[:, None]))
    walls = []
    for row, slope in zip(frame.moving, gradients[0], strict=True):
        if min(point[row], 1 - point[row]) < TOUCHING:
            index = frame.variables[row]
            low, high = goal.box[index]
            sign, end = (-1, high) if point[row] > 0.5 else (1, low)
            slack = sign * (goal.space.graph.variable(index) - end)
            walls.append(Wall(slack, None, abs(slope)))
    for number, given in enumerate(goal.given, 1):
        length = float(np.linalg.norm(gradients[number]))
        if given.relation != "=" and abs(values[number]) < TOUCHING * length:
            slope = float(gradients[0] @ gradients[number]) / length
            if np.isfinite(slope):
                walls.append(Wall(given.node, number, abs(slope), slope / length))
    return sorted(walls, key=lambda wall: -wall.steepness)


def subtract_wall(study: Study) -> Step | None:
    """With a small rate the slack after a step is almost the slack before it, which only algebra sees."""
    walls = active_walls(study.descent, study.survey.lowest)
    if not walls or walls[0].number is None or not walls[0].multiplier > 0:
        return None
    multiplier = exact(walls[0].multiplier)
    return subtract(study.goal, walls[0].number, shortest_decimal(multiplier * (1 - NEAR), multiplier * (1 + NEAR)))


def peel_walls(study: Study) -> Proposals:
    for wall in active_walls(study.descent, study.survey.lowest)[:MAX_PEELED]:
        yield PEELING_WORK
        if (step := peel(study.goal, wall.slack, wall.number)) is not None:
            yield step
