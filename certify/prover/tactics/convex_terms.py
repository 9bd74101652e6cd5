"""A sum of convex terms, such as minus a welfare, lies above the sum of their tangents at its lowest point.

Cuts need exponentially many cells around a minimum inside the box. Here each term is a small goal of its own.
"""

from collections import defaultdict

import numpy as np
from flint import fmpq

from certify.kernel.expressions.graph import Node, indices
from certify.kernel.expressions.numbers import ONE
from certify.kernel.expressions.operators import MUL, SUM, VARIABLE, natural_power
from certify.kernel.goals.rules import Step
from certify.numerics.decimals import between, roughly
from certify.numerics.program import Array, FloatProgram
from certify.prover.study import Study, quietly
from certify.prover.text import write

from .polynomials import Combination

FEWEST_INSIDE = 4  # coordinates of the lowest point
DIGITS = 9


def is_lowest_inside(study: Study) -> bool:
    lowest = study.survey.lowest[study.frame.moving]
    is_sum = study.depth == 0 and study.goal.node.op is SUM and 0 < study.survey.least < np.inf
    return is_sum and ((lowest > 0) & (lowest < 1)).sum() >= FEWEST_INSIDE


@quietly
def above_tangents(study: Study) -> Step | None:
    """The margin is shared out among the groups of terms and what is left, which is at most quadratic."""
    goal, graph = study.goal, study.goal.space.graph
    groups = _groups(goal.node)
    if len(groups) < 2:
        return None
    survey = study.descent.survey(study.survey.lowest, 60)
    point, share = study.frame.coordinates(survey.lowest[:, None]), survey.least / (2 * len(groups))
    parts = [group - _tangent(group, point) for group in groups]
    values = _at(parts, point)
    if not (share > 0 and np.isfinite(values).all()):
        return None
    parts = [part - between(value - share, value - 0.9 * share) for part, value in zip(parts, values, strict=True)]
    combination = Combination()
    for part in [*parts, goal.node - graph.sum((ONE, part) for part in parts)]:
        combination.add(ONE, [("positive", write(goal.space, part))])
    return combination.step()


def _groups(root: Node) -> list[Node]:
    """The sums of the curved terms that have the same variables. Squares stay behind if products there need them."""
    has_products = any(term.op is MUL and _is_quadratic(term) for term in root.args)
    groups: defaultdict[int, list[tuple[fmpq, Node]]] = defaultdict(list)
    for weight, term in root.terms():
        if not _is_affine(term) and not (has_products and _is_quadratic(term)):
            groups[term.variables].append((weight, term))
    return list(map(root.graph.sum, groups.values()))


def _is_affine(node: Node) -> bool:
    return node.op is VARIABLE or not node.variables or (node.op is SUM and all(map(_is_affine, node.args)))


def _is_quadratic(node: Node) -> bool:
    return node.op in (MUL, natural_power(2)) and all(map(_is_affine, node.args))


def _tangent(group: Node, point: Array) -> Node:
    """Without its constant. That of a function of one sum is an exact multiple of it, so that it can be lifted."""
    graph, inner = group.graph, group
    while len(inner.args) == 1:
        (inner,) = inner.args
    lines = [inner] if _is_affine(inner) else list(map(graph.variable, indices(group.variables)))
    firsts = [next(indices(line.variables)) for line in lines]
    slopes = _at([graph.gradient(group)[i] for i in firsts], point)
    slopes /= _at([graph.gradient(line)[i] for line, i in zip(lines, firsts, strict=True)], point)
    return graph.sum(
        zip((roughly(slope, DIGITS) for slope in np.where(np.isfinite(slopes), slopes, 0)), lines, strict=True)
    )


def _at(nodes: list[Node], point: Array) -> Array:
    return FloatProgram(nodes, range(len(point))).values(point)[:, 0]
