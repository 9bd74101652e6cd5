"""Short exact proofs on simplices, whose cost grows only with the size of the expressions."""

from collections.abc import Iterator
from contextlib import suppress

from certify.kernel.bounds.simplices import simplices_of
from certify.kernel.errors import InputError, Rejected
from certify.kernel.expressions.algebra import Abstraction, Algebra, Polynomial, linear_form
from certify.kernel.expressions.arithmetic import LADDER, is_positive
from certify.kernel.expressions.graph import Node
from certify.kernel.expressions.operators import MUL, VARIABLE
from certify.kernel.goals import rules
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.goal import Goal
from certify.kernel.goals.rules import Step
from certify.kernel.goals.vertices import least_value
from certify.prover.text import write

WORK_PER_OPERAND, LEAST_WORK = 30, 2000
ALGEBRA_BUDGET = 50_000_000
MAX_TERMS = 5000
MAX_FAILURES = 4  # more than successes, after which the goals of a claim are taken to be of another kind


def proofs_on_simplices(checker: Checker, goals: list[Goal]) -> Iterator[list[Step] | None]:
    """For each goal, a proof or None."""
    credit = MAX_FAILURES
    for goal in goals:
        proof = None
        if credit > 0 and (simplices := simplices_of(goal)):
            with suppress(Rejected, InputError, RecursionError):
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
    factors = (factor for term in linear_form(goal.node)[1] for factor in _factors(term))
    return sum(factor.op is VARIABLE and factor.variables & own != 0 for factor in factors)


def _factors(node: Node) -> list[Node]:
    return [part for argument in node.args for part in _factors(argument)] if node.op is MUL else [node]


def _along_wall(goal: Goal, number: int) -> Node:
    """The goal over one denominator, with the wall taken out: so the last share appears as the others do."""
    wall = goal.given[number - 1].node
    abstraction = Abstraction([*goal.pinned(goal.node, wall)], wall.variables)
    algebra = Algebra(abstraction.roots, ALGEBRA_BUDGET)
    target, divisor = (algebra.of[root] for root in abstraction.roots)
    numerator, inverses = algebra.clear(target)
    quotient, remainder = divmod(numerator, divisor) if not divisor.is_constant() else (0 * divisor, numerator)
    if len(quotient) + len(remainder) > MAX_TERMS:
        raise Rejected("the goal is too long when it is multiplied out")
    atoms, graph = abstraction.concrete(algebra.atoms), goal.space.graph

    def node(polynomial: Polynomial) -> Node:
        terms = []
        for exponents, weight in polynomial.terms():
            terms.append(graph.scaled_product([atoms[k] ** int(e) for k, e in enumerate(exponents) if e], weight))
        return graph.sum(terms)

    return graph.product([wall * node(quotient) + node(remainder), *(atoms[k] ** n for k, n in inverses.items())])
