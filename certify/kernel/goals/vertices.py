"""The rule `vertices`: a range that knows that shares sum to 1."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from certify.kernel.bounds.simplices import Ranges, Simplex, simplices_of
from certify.kernel.expressions.arithmetic import Number, is_positive
from certify.kernel.expressions.graph import Graph, Node, bit_set, indices

from .checker import Checker
from .goal import Goal


def vertices(checker: Checker, goal: Goal) -> list[Goal]:
    checker.require(
        lambda A: is_positive(least_value(A, goal, lambda work: checker.check_time()), goal.strict),
        "the range at the vertices does not show the inequality",
    )
    return []


def least_value(A: Any, goal: Goal, spend: Callable[[int], None]) -> Number:
    root, simplices = on_simplices(goal)
    return _ranges(A, goal.space.graph, simplices).of(root, spend)[0]


def on_simplices(goal: Goal) -> tuple[Node, tuple[Simplex, ...]]:
    """The goal without the coordinates that cannot move, and simplices for the others. An interval is a simplex."""
    simplices = list(simplices_of(goal).values())
    covered = bit_set(k for simplex in simplices for k in simplex.coordinates)
    for k in indices(goal.node.variables & ~covered):
        low, high = goal.box[k]
        simplices.append(Simplex((k,), (low,), (high - low,)))
    graph = goal.space.graph
    fixed: dict[int, Node] = {}
    for coordinates, lows, steps, _ in simplices:
        fixed |= {k: graph.constant(low) for k, low, step in zip(coordinates, lows, steps, strict=True) if step == 0}
    (root,) = graph.substitute([goal.node], fixed)
    used = [simplex for simplex in simplices if root.variables & bit_set(simplex.coordinates)]
    # The order of a statement's entries must have no say in which factor of a term is chosen.
    return root, tuple(sorted(used, key=lambda simplex: min(map(goal.space.name_of, simplex.coordinates))))


@lru_cache(maxsize=8)
def _ranges(A: Any, graph: Graph, simplices: tuple[Simplex, ...]) -> Ranges:
    """The goals of one claim share most of their nodes."""
    return Ranges(A, simplices)
