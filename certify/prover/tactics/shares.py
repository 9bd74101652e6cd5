"""Short exact proofs on simplices, whose cost grows only with the size of the expressions."""

from collections.abc import Iterator
from contextlib import suppress

from certify.kernel.bounds.simplices import simplices_of
from certify.kernel.errors import InputError, Rejected
from certify.kernel.expressions.algebra import linear_form
from certify.kernel.expressions.arithmetic import LADDER, is_positive
from certify.kernel.expressions.fractions import Fractions, as_fractions
from certify.kernel.expressions.graph import Node, ordered
from certify.kernel.expressions.identities import factors_of
from certify.kernel.expressions.operators import RECIPROCAL, VARIABLE
from certify.kernel.goals import rules
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.goal import Goal
from certify.kernel.goals.rules import Step
from certify.kernel.goals.vertices import least_value
from certify.prover.text import write

from .quotients import node_of

WORK_PER_OPERAND, LEAST_WORK = 30, 2000
MAX_TERMS = 5000
MAX_FAILURES = 4  # more than successes, after which the goals of a claim are taken to be of another kind


def proofs_on_simplices(checker: Checker, goals: list[Goal]) -> Iterator[list[Step] | None]:
    """For each goal, a proof or None."""
    credit = MAX_FAILURES
    for goal in goals:
        proof = None
        if credit > 0 and (simplices := simplices_of(goal)):
            with suppress(Rejected, InputError, RecursionError, ZeroDivisionError):
                proof = _prove(checker, goal, list(simplices))
            credit += 1 if proof else -1
        yield proof


def _prove(checker: Checker, goal: Goal, walls: list[int]) -> list[Step] | None:
    if _holds_at_vertices(checker, goal):
        return [["vertices"]]
    number = max(walls, key=lambda number: _directness(goal, number))
    step = ["restate", write(goal.space, _along_wall(goal, number)), number]
    return [step, ["vertices"]] if _holds_at_vertices(checker, *rules.apply(checker, goal, step)) else None


def _holds_at_vertices(checker: Checker, goal: Goal) -> bool:
    allowance = LEAST_WORK + WORK_PER_OPERAND * goal.space.graph.size // 10

    def spend(work: int) -> None:
        nonlocal allowance
        checker.check_time()
        if (allowance := allowance - work) < 0:
            raise Rejected("too many vertices")

    LADDER[1].activate()
    return bool(is_positive(least_value(LADDER[1], goal, spend), goal.strict))


def _directness(goal: Goal, number: int) -> int:
    """How many terms of the goal are coordinates of the wall or have one as a factor."""
    own = goal.given[number - 1].node.variables
    factors = (factor for term in linear_form(goal.node)[1] for factor in factors_of(term))
    return sum(factor.op is VARIABLE and factor.variables & own != 0 for factor in factors)


def _along_wall(goal: Goal, number: int) -> Node:
    """The goal over one denominator, with the wall taken out: so the last share appears as the others do."""
    wall = goal.given[number - 1].node
    fractions = as_fractions([goal.node, wall], wall.variables)
    above, below = fractions.of[goal.node]
    quotient, remainder = divmod(fractions.fixing(above, rules.fixed_values(goal)), fractions.of[wall].above)
    if len(quotient) + len(remainder) > MAX_TERMS:
        raise Rejected("the goal is too long when it is multiplied out")
    result = wall * node_of(fractions, quotient) + node_of(fractions, remainder)
    for k, power in below.items():
        result *= _inverse(fractions, goal.node, k) ** power
    return result


def _inverse(fractions: Fractions, root: Node, k: int) -> Node:
    """One over a divisor, as `root` writes it if it does. That is known to be defined, and has a better range."""
    for node in ordered([root]):
        if node.op is RECIPROCAL and node in fractions.of:
            above, below = fractions.of[node]
            if above.is_constant() and below == {k: 1}:
                return (1 / above.leading_coefficient()) * node
    return node_of(fractions, fractions.divisors[k]) ** -1
