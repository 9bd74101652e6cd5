"""The rule `softmax`: a share of exponentials in the form whose plain range is exact."""

from certify.kernel.expressions.graph import Node, ordered
from certify.kernel.expressions.operators import EXP, MUL, RECIPROCAL, SUM

from .checker import Checker
from .goal import Goal

MAX_FACTORS = 32


def softmax(checker: Checker, goal: Goal) -> list[Goal]:
    """Each exp(a)/z becomes 1/(z*exp(-a)), multiplied out. That is defined and equal wherever the original is."""
    graph = goal.space.graph
    new: dict[Node, Node] = {}
    for node in ordered([goal.node, *(given.node for given in goal.given)]):
        checker.check_time()
        args = [new[argument] for argument in node.args]
        new[node] = node if tuple(args) == node.args else graph.rebuild(node, args)
        if (share := as_share(new[node])) is not None:
            numerator, inverse = share
            terms = [(inverse.args[0].data[0], graph.one), *inverse.args[0].terms()]
            total = graph.sum([(weight, _over(term, numerator)) for weight, term in terms])
            new[node] = _with_factors(new[node], {numerator: graph.one, inverse: total**-1})
    given = tuple(given._replace(node=new[given.node]) for given in goal.given)
    return [Goal(goal.space, new[goal.node], goal.strict, goal.box, given)]


def as_share(node: Node) -> tuple[Node, Node] | None:
    """The factors exp(a) and 1/z of a product, if just one such pair has exp(a) as a factor of a term of z."""
    factors = factors_of(node)
    pairs = [
        (numerator, inverse)
        for numerator in factors
        for inverse in (factors if numerator.op is EXP else ())
        if inverse.op is RECIPROCAL and inverse.args[0].op is SUM
        if any(numerator in factors_of(term) for term in inverse.args[0].args)
    ]
    return pairs[0] if len(pairs) == 1 else None


def _over(term: Node, numerator: Node) -> Node:
    graph, exponent = term.graph, numerator.args[0]
    own = [factor for factor in factors_of(term) if factor.op is EXP]
    if len(own) != 1:
        return term * graph.apply(EXP, -exponent)
    merged = graph.one if own[0] is numerator else graph.apply(EXP, own[0].args[0] - exponent)
    return _with_factors(term, {own[0]: merged})


def _with_factors(node: Node, replaced: dict[Node, Node]) -> Node:
    if node.op is MUL:
        return node.graph.product([_with_factors(factor, replaced) for factor in node.args])
    return replaced.get(node, node)


def factors_of(node: Node) -> list[Node]:
    """Each as often as it occurs. A product of too many is its own only factor."""
    factors: list[Node] = []
    pending = [node]
    while pending:
        part = pending.pop()
        if part.op is MUL:
            pending += part.args
        else:
            factors.append(part)
        if len(factors) + len(pending) > MAX_FACTORS:
            return [node]
    return factors
