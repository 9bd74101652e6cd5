"""Steps for a goal with nested divisions, such as a value of a Markov chain, whose zeros only its factors show."""

from certify.kernel.expressions.algebra import Polynomial, linear_form
from certify.kernel.expressions.fractions import Fractions, as_fractions
from certify.kernel.expressions.graph import Node, ordered
from certify.kernel.expressions.identities import factors_of
from certify.kernel.expressions.numbers import ONE
from certify.kernel.expressions.operators import MUL, RECIPROCAL, SUM, VARIABLE
from certify.kernel.goals.goal import Goal
from certify.kernel.goals.rules import Step, fixed_values
from certify.prover.text import write

from .polynomials import Combination, Factor, Sample, like_goal, sign_of

BUDGET = 150_000_000
MAX_TERMS = 50_000
MAX_PRODUCTS = 3


def node_of(fractions: Fractions, polynomial: Polynomial) -> Node:
    graph, terms = next(iter(fractions.of)).graph, []
    for exponents, weight in polynomial.terms():
        terms.append(graph.scaled_product([fractions.atoms[k] ** int(e) for k, e in enumerate(exponents) if e], weight))
    return graph.sum(terms)


def has_nested_divisions(node: Node) -> bool:
    inverses = [part for part in ordered([node], node.variables) if part.op is RECIPROCAL]
    return any(part.op is RECIPROCAL for part in ordered([inverse.args[0] for inverse in inverses], node.variables))


def is_multiaffine(root: Node) -> bool:
    def is_plain(node: Node) -> bool:
        if node.op is MUL:
            return not node.args[0].variables & node.args[1].variables
        return node.op in (SUM, VARIABLE)

    return all(map(is_plain, ordered([root])))


def over_one_denominator(goal: Goal, sample: Sample) -> Step | None:
    """The goal times its denominator. Its affine part, such as the slack before a step, stays apart from the rest."""
    graph, (constant, weights) = goal.space.graph, linear_form(goal.node)
    affine = graph.sum([(weight, term) for term, weight in weights.items() if term.op is VARIABLE], constant)
    rest = graph.sum([(weight, term) for term, weight in weights.items() if term.op is not VARIABLE])
    fractions = as_fractions([rest], budget=BUDGET)
    numerator, powers = fractions.of[rest]
    if len(numerator) > MAX_TERMS:
        return None
    weight, factors = fractions.fixing(numerator, fixed_values(goal)).factor()
    above = weight * graph.product([node_of(fractions, factor) ** int(power) for factor, power in factors])
    below = graph.product([node_of(fractions, fractions.divisors[k]) ** power for k, power in powers.items()])
    if sign_of(below, sample) < 0:
        above, below = -above, -below
    (affine,) = goal.pinned(affine)
    return ["restate", write(goal.space, affine * below + above), 0, write(goal.space, below)]


def factor_by_factor(goal: Goal, sample: Sample) -> Step | None:
    """For a sum of a few products, each of which looks positive."""
    root, combination = goal.node, Combination()
    constant, terms = (root.data[0], list(root.terms())) if root.op is SUM else (0, [(ONE, root)])
    if constant != 0 or len(terms) > MAX_PRODUCTS or any(term.op is not MUL for _, term in terms):
        return None
    for weight, term in terms:
        factors: list[Factor] = []
        for factor in factors_of(term):
            sign = sign_of(factor, sample)
            weight *= sign
            factors.append(like_goal(goal, write(goal.space, sign * factor)))
        if weight < 0:
            return None
        combination.add(weight, factors)
    return combination.step()
