"""Exact steps that take out what vanishes, so that a margin of zero leaves factors with room to spare."""

from flint import fmpq

from certify.kernel.expressions.algebra import Polynomial
from certify.kernel.expressions.graph import Node, ordered
from certify.kernel.expressions.numbers import ONE
from certify.kernel.expressions.operators import RECIPROCAL, SUM, VARIABLE
from certify.kernel.goals.goal import Given, Goal
from certify.kernel.goals.rules import Step
from certify.prover.text import write

from .polynomials import Combination, Expansion, Factor, Sample, like_goal, sign_of

MAX_TERMS = 3000


def factor(goal: Goal, sample: Sample) -> Step | None:
    """The goal as one product."""
    expansion = Expansion(goal)
    numerator, inverses = expansion.clear(expansion.target)
    combination = Combination()
    if numerator.is_zero():
        return combination.step()
    if len(numerator) > MAX_TERMS:
        return None
    rooted = _in_roots(expansion, numerator)
    options = [form.factor() for form in ([numerator] if rooted is numerator else [numerator, rooted])]
    weight, parts = max(options, key=lambda option: sum(power for _, power in option[1]))
    factors: list[Factor] = []
    for part, power in parts:
        scale, signed = _signed(expansion, part, int(power), sample)
        weight *= scale
        factors += signed
    for k, power in inverses.items():
        below = expansion.atoms[k].args[0]
        sign = sign_of(below, sample)
        weight *= sign**power
        factors += [("positive", write(goal.space, (sign * below) ** -1))] * power
    if weight < 0 or (len(factors) == 1 and factors[0][0] != "given" and not _is_bare(expansion, parts)):
        return None
    combination.add(weight, factors)
    return combination.step()


def has_one_denominator(node: Node) -> bool:
    """Clearing a single plain denominator often leaves something linear; clearing more only makes the goal longer."""
    parts = ordered([node], node.variables)
    inverses = [part for part in parts if part.op is RECIPROCAL]
    return len(inverses) == 1 and inverses[0].args[0].op is SUM


def _is_bare(expansion: Expansion, parts: list[tuple[Polynomial, int]]) -> bool:
    """Whether a single factor is progress: a square, or a root or reciprocal freed of its scale."""
    if parts and parts[0][1] == 2:
        return True
    return len(expansion.target) == 1 and expansion.goal.node.op is SUM and bool(expansion.relations)


def _signed(expansion: Expansion, part: Polynomial, power: int, sample: Sample) -> tuple[fmpq, list[Factor]]:
    """part**power as a number times factors that should be positive."""
    goal = expansion.goal
    if power % 2 == 0 and not goal.strict:
        return ONE, [("square", expansion.text(part))] * (power // 2)
    for number, (given, hypothesis) in enumerate(zip(goal.given, expansion.hypotheses, strict=True), 1):
        if not hypothesis.is_zero() and (given.relation == ">" or (given.relation == ">=" and not goal.strict)):
            ratio = part.leading_coefficient() / hypothesis.leading_coefficient()
            if part == ratio * hypothesis:
                return ratio**power, [("given", number)] * power
    sign = sign_of(expansion.node(part), sample)
    return sign**power, [like_goal(goal, expansion.text(sign * part))] * power


def _in_roots(expansion: Expansion, polynomial: Polynomial) -> Polynomial:
    """Writes a variable through a root of it, so that x - 2*sqrt(x) + 1 is seen to be a square."""
    generators = list(expansion.ring.gens())
    for k, radicand in expansion.relations.items():
        used = expansion.used(radicand)
        if expansion.atoms[k].op is RECIPROCAL or radicand.total_degree() != 1 or k not in expansion.used(polynomial):
            continue
        if expansion.atoms[used[0]].op is VARIABLE and polynomial.degrees()[used[0]] <= 8:
            slope = radicand.derivative(used[0]).leading_coefficient()
            solved = generators[used[0]] + (generators[k] ** expansion.degree - radicand) / slope
            polynomial = polynomial.compose(*generators[: used[0]], solved, *generators[used[0] + 1 :])
    return polynomial


def divide(goal: Goal) -> Step | None:
    """The goal as its remainder on division by an equation among the hypotheses."""
    expansion = Expansion(goal)
    for number, (given, equation) in enumerate(zip(goal.given, expansion.hypotheses, strict=True), 1):
        if given.relation == "=" and not equation.is_constant():
            quotient, remainder = divmod(expansion.target, equation)
            if not quotient.is_zero():
                combination = Combination()
                combination.add(ONE, [like_goal(goal, expansion.text(remainder))])
                combination.add(ONE, [("given", number), ("any", expansion.text(quotient))])
                return combination.step()
    return None


def peel(goal: Goal, slack: Node, number: int | None) -> Step | None:
    """The goal as its value where `slack` is 0, plus a multiple of `slack`. That is hypothesis `number`, or a bound."""
    expansion = Expansion(goal._replace(given=(Given(slack),)))
    if expansion.hypotheses[0].is_constant():
        return None
    quotient, remainder = divmod(expansion.target, expansion.hypotheses[0])
    if quotient.is_zero() or remainder.is_zero():
        return None
    combination = Combination()
    combination.add(ONE, [like_goal(goal, expansion.text(remainder))])
    wall: Factor = ("given", number) if number else ("nonnegative", write(goal.space, slack))
    combination.add(ONE, [wall, ("nonnegative", expansion.text(quotient))])
    return combination.step()


def subtract(goal: Goal, number: int, multiplier: fmpq) -> Step | None:
    """The goal as a multiple of a hypothesis plus the expanded rest, for a goal that is nearly that multiple."""
    expansion = Expansion(goal)
    rest = expansion.target - multiplier * expansion.hypotheses[number - 1]
    if len(rest) > MAX_TERMS:
        return None
    combination = Combination()
    combination.add(ONE, [like_goal(goal, expansion.text(rest))])
    combination.add(multiplier, [("given", number)])
    return combination.step()


def expand(goal: Goal) -> Step | None:
    """The goal multiplied out, if enough cancels to make it shorter."""
    expansion = Expansion(goal)
    if len(expansion.target) > MAX_TERMS:
        return None
    expanded = expansion.node(expansion.target)
    shorter = len(ordered([expanded])) < len(ordered(goal.pinned(goal.node)))
    return ["rewrite", write(goal.space, expanded)] if shorter else None
