"""Signs of polynomials on a box from 0, as sums of products of the distances to its walls.

This settles probabilities and their derivatives, which vanish on whole faces and so defeat partitioning.
"""

from contextlib import suppress
from math import comb

from flint import fmpq

from certify.kernel.errors import InputError, Rejected
from certify.kernel.expressions import operators as op
from certify.kernel.expressions.algebra import Polynomial
from certify.kernel.expressions.graph import Node
from certify.kernel.expressions.numbers import ONE
from certify.kernel.goals import rules
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.goal import Given, Goal
from certify.kernel.goals.rules import Step
from certify.prover.precise import closes_at_once
from certify.prover.text import write
from certify.prover.witnesses import value_at

from .factoring import factor
from .polynomials import Combination, Expansion, Factor

MAX_PRODUCTS, MAX_DEGREE, MAX_DEPTH = 4000, 12, 6


def prove_by_walls(checker: Checker, goal: Goal, depth: int = 0) -> list[Step] | None:
    """A proof that factors the goal, looks inside its powers and roots, and expands the polynomials that remain."""
    if closes_at_once(checker, goal):
        return [["enclose"]]
    checker.check_time()
    with suppress(Rejected, InputError):
        if not goal.strict and not rules.apply(checker, goal, ["corners"]):
            return [["corners"]]
    with suppress(Rejected, InputError):
        if depth < MAX_DEPTH and (step := _step(checker, goal)):
            proof = [step]
            for subgoal in rules.apply(checker, goal, step):
                if (found := prove_by_walls(checker, subgoal, depth + 1)) is None:
                    return None
                proof += found
            return proof
    return None


def _step(checker: Checker, goal: Goal) -> Step | None:
    node = goal.node
    if node.op in (op.RECIPROCAL, op.ABS) or isinstance(node.op, op.NaturalPower | op.Root):
        return ["argument", write(goal.space, node.args[0])]
    expansion = Expansion(goal)
    is_polynomial = all(expansion.atoms[k].op is op.VARIABLE for k in expansion.used(expansion.target))
    # A product of distances to the walls is strictly positive only by hypothesis.
    if is_polynomial and (goal.given or not goal.strict):
        return _expand(goal, expansion)
    return factor(goal, lambda part: value_at(checker, goal, part, {}))


def _expand(goal: Goal, expansion: Expansion) -> Step | None:
    def wall(node: Node) -> Factor:
        if Given(node, ">") in goal.given:
            return "given", goal.given.index(Given(node, ">")) + 1
        return "nonnegative", write(goal.space, node)

    variables = {k: expansion.atoms[k] for k in expansion.used(expansion.target)}
    if any(goal.box[x.data][0] != 0 for x in variables.values()) or max(expansion.target.degrees()) > MAX_DEGREE:
        return None
    limits = {k: goal.box[x.data][1] for k, x in variables.items()}
    walls = {k: (wall(x), wall(limits[k] - x)) for k, x in variables.items()}
    combination, pending = Combination(), [(expansion.target, list[Factor]())]
    while pending:
        polynomial, factors = pending.pop()
        if polynomial.is_zero():
            continue
        if polynomial.is_constant():
            if polynomial.leading_coefficient() < 0 or len(combination.terms) > MAX_PRODUCTS:
                return None
            combination.add(polynomial.leading_coefficient(), factors)
            continue
        options = {k: _coefficients(polynomial, k, limits[k]) for k in expansion.used(polynomial)}
        k, parts = min(options.items(), key=lambda option: sum(map(len, option[1])))
        for power, part in enumerate(parts):
            pending.append((part, factors + [walls[k][0]] * power + [walls[k][1]] * (len(parts) - 1 - power)))
    return combination.step()


def _coefficients(polynomial: Polynomial, k: int, limit: fmpq) -> list[Polynomial]:
    """The c[i], free of generator k = x, with polynomial = sum(c[i] * x**i * (limit - x)**(degree - i))."""
    degree, x = int(polynomial.degrees()[k]), polynomial.context().gen(k)
    plain = []
    for power in range(degree + 1):
        polynomial, digit = divmod(polynomial, x)
        plain.append(digit * (ONE / limit) ** (degree - power))
    return [sum((plain[j] * comb(degree - j, i - j) for j in range(i)), plain[i]) for i in range(degree + 1)]
