"""The test `solve` of a partition: the points of a cell where the goal fails are narrowed down with no hint."""

from collections.abc import Sequence
from typing import Any

from certify.kernel.bounds.narrowing import Narrowing, Network
from certify.kernel.expressions.arithmetic import Arithmetic, Range
from certify.kernel.expressions.graph import Node

from .goal import Goal

MAX_STAGES = 8
MAX_NEWTON_SIZE = 100  # coordinates, and hypotheses that are equations


def failure_network(A: Arithmetic, goal: Goal, coordinates: Sequence[Node]) -> Network:
    """Its solutions include every point where the goal fails."""
    given = [(node, "=" if relation == "=" else ">=") for node, relation in goal.given]
    return Network(A, coordinates, [(goal.node, "<="), *given])


def allows_newton(goal: Goal, coordinates: Sequence[Node]) -> bool:
    return max(len(coordinates), sum(given.relation == "=" for given in goal.given)) <= MAX_NEWTON_SIZE


def solves(
    network: Network, stages: str, sides: Sequence[Range], narrowed: Sequence[Range], stays: Sequence[Any]
) -> tuple[Any, Any]:
    """Whether there is no solution, and whether all are in `narrowed`.

    `stays` marks the ends that are the cell's own: all the low ones, and then all the high ones.
    """
    narrowing = Narrowing(network, sides)
    narrowing.run(stages)
    is_inside = True
    for k, (low, high) in enumerate(narrowed):
        least, most = narrowing.ranges[k]
        is_inside = is_inside & (stays[k] | (least > low)) & (stays[len(sides) + k] | (most < high))
    return narrowing.is_empty, is_inside
