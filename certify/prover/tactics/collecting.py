"""Takes a common factor out of the terms of a goal, so that what is left of them can cancel before it is multiplied.

The last share of a simplex moves as minus the sum of the others, and that sum is far flatter than its terms.
"""

from collections import Counter

from certify.kernel.expressions.graph import Node
from certify.kernel.expressions.operators import MUL, SUM
from certify.kernel.goals.goal import Goal
from certify.kernel.goals.rules import Step
from certify.prover.text import write

FEWEST_TERMS = 3


def collect(goal: Goal) -> Step | None:
    """Factors are taken out in turn, the commonest first."""
    root, graph = goal.node, goal.space.graph
    if root.op is not SUM:
        return None
    terms = [(weight, term) for weight, term in root.terms() if term.op is MUL]
    others = [(weight, term) for weight, term in root.terms() if term.op is not MUL]
    collected = []
    while counts := Counter(factor for _, term in terms for factor in term.args if factor.args):
        ((common, count),) = counts.most_common(1)
        if count < FEWEST_TERMS:
            break
        rest = graph.sum([(weight, _other(term, common)) for weight, term in terms if common in term.args])
        collected.append(graph.scaled_product([rest, common]))
        terms = [(weight, term) for weight, term in terms if common not in term.args]
    return ["rewrite", write(goal.space, graph.sum([*others, *terms, *collected], root.data[0]))] if collected else None


def _other(product: Node, factor: Node) -> Node:
    first, second = product.args
    return second if first is factor else first
