"""The rules that look only at the vertices of simplices, or at the corners of the box."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from certify.kernel.bounds.simplices import Ranges, Simplex, simplices_of
from certify.kernel.errors import Rejected
from certify.kernel.expressions.arithmetic import Number, is_positive
from certify.kernel.expressions.fractions import as_fractions
from certify.kernel.expressions.graph import Graph, Node, bit_set, indices
from certify.kernel.expressions.numbers import ZERO
from certify.kernel.expressions.operators import VARIABLE, Root

from .checker import Checker
from .goal import Goal

MAX_CORNER_WORK = 500_000


def vertices(checker: Checker, goal: Goal) -> list[Goal]:
    """The test builds nodes, so every share makes it."""
    if not checker.holds(lambda A: is_positive(least_value(A, goal, lambda work: checker.check_time()), goal.strict)):
        raise Rejected("the range at the vertices does not show the inequality")
    return []


def corners(checker: Checker, goal: Goal) -> list[Goal]:
    """A polynomial that is affine in each coordinate is least at a corner. Roots may divide it."""
    fractions = as_fractions([goal.node])
    polynomial, divisors = fractions.of[goal.node]
    positive = [fractions.ring.gen(k) for k, atom in enumerate(fractions.atoms) if isinstance(atom.op, Root)]
    if any(fractions.divisors[k] not in positive for k in divisors):
        raise Rejected("the goal has a denominator that may be negative")
    faces, work = [polynomial], 0
    for k, degree in enumerate(polynomial.degrees()):
        if degree > 0:
            if degree > 1 or fractions.atoms[k].op is not VARIABLE:
                raise Rejected("the goal is not a polynomial that is affine in each coordinate")
            checker.check_time()
            if (work := work + sum(10 + len(face) for face in faces)) > MAX_CORNER_WORK:
                raise Rejected("the goal has too many different faces")
            halves = (face.subs({k: end}) for face in faces for end in goal.box[fractions.atoms[k].data])
            faces = list({face.str(): face for face in halves}.values())
    if not all(is_positive(sum(face.coeffs(), ZERO), goal.strict) for face in faces):
        raise Rejected("the goal fails at a corner")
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
