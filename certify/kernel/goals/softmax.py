"""The rule `softmax`: a softmax in the form whose plain range is exact."""

from certify.kernel.expressions.graph import Node, ordered
from certify.kernel.expressions.operators import EXP, MUL, RECIPROCAL, SUM

from .checker import Checker
from .goal import Goal

MAX_FACTORS = 32


def softmax(checker: Checker, goal: Goal) -> list[Goal]:
    """Each exp(a)/z becomes 1/(z*exp(-a)), multiplied out. That is defined and equal wherever the original is."""
    graph = goal.space.graph
    roots = [goal.node, *(given.node for given in goal.given)]
    new: dict[Node, Node] = {}
    for node in ordered(roots):
        args = [new[argument] for argument in node.args]
        new[node] = node if tuple(args) == node.args else graph.rebuild(node, args)
        if (found := as_share(new[node])) is not None:
            numerator, total, others = found
            terms = [(weight, _over(term, numerator)) for weight, term in [(total.data[0], graph.one), *total.terms()]]
            new[node] = graph.product([graph.sum(terms) ** -1, *others])
    given = tuple(given._replace(node=new[given.node]) for given in goal.given)
    return [Goal(goal.space, new[goal.node], goal.strict, goal.box, given)]


def as_share(node: Node) -> tuple[Node, Node, list[Node]] | None:
    """A product as exp(a), a sum z that has it as a factor of a term, and other factors: exp(a)/z times those."""
    factors = _factors(node)
    exponentials = [factor for factor in factors if factor.op is EXP]
    for inverse in factors if exponentials else ():
        if inverse.op is RECIPROCAL and inverse.args[0].op is SUM:
            in_terms = {factor for term in inverse.args[0].args for factor in _factors(term)}
            if numerator := next((factor for factor in exponentials if factor in in_terms), None):
                factors.remove(numerator)
                factors.remove(inverse)
                return numerator, inverse.args[0], factors
    return None


def _over(term: Node, numerator: Node) -> Node:
    """term/numerator, where the numerator is an exponential that is merged with the first one in `term`."""
    graph, factors = term.graph, _factors(term)
    if numerator in factors:
        factors.remove(numerator)
        return graph.product(factors)
    exponent = -numerator.args[0]
    if own := next((factor for factor in factors if factor.op is EXP), None):
        factors.remove(own)
        exponent += own.args[0]
    return graph.product([*factors, graph.apply(EXP, exponent)])


def _factors(node: Node) -> list[Node]:
    factors: list[Node] = []
    pending = [node]
    while pending:
        part = pending.pop()
        if part.op is MUL and len(factors) + len(pending) < MAX_FACTORS:
            pending += part.args
        else:
            factors.append(part)
    return factors
