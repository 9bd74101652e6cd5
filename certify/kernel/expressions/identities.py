"""Identities that give a node a form whose bounds lose less.

Each takes a node to one that is defined and equal wherever the first is defined. Where it does not fit, that is itself.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product

from flint import fmpq

from . import operators as op
from .graph import Node, ordered
from .numbers import ONE, bounded

MAX_FACTORS = 32


def rewritten(roots: Sequence[Node], identity: Callable[[Node], Node], check_time: Callable[[], None]) -> list[Node]:
    """`roots` with `identity` applied to each node, from the innermost outwards."""
    new: dict[Node, Node] = {}
    for node in ordered(roots):
        check_time()
        args = [new[argument] for argument in node.args]
        new[node] = identity(node if tuple(args) == node.args else node.graph.rebuild(node, args))
    return [new[root] for root in roots]


def factors_of(node: Node) -> list[Node]:
    """Each as often as it occurs. A product of too many is its own only factor."""
    factors: list[Node] = []
    pending = [node]
    while pending:
        part = pending.pop()
        if part.op is op.MUL:
            pending += part.args
        else:
            factors.append(part)
        if len(factors) + len(pending) > MAX_FACTORS:
            return [node]
    return factors


def _softmax(node: Node) -> Node:
    """exp(a)/z is 1/(z*exp(-a)), multiplied out."""
    if (share := as_share(node)) is None:
        return node
    graph, (numerator, inverse) = node.graph, share
    terms = [(inverse.args[0].data[0], graph.one), *inverse.args[0].terms()]
    total = graph.sum([(weight, _over(term, numerator)) for weight, term in terms])
    return _with_factors(node, {numerator: graph.one, inverse: total**-1})


def as_share(node: Node) -> tuple[Node, Node] | None:
    """The factors exp(a) and 1/z of a product, if just one such pair has exp(a) as a factor of a term of z."""
    factors = factors_of(node)
    pairs = [
        (numerator, inverse)
        for numerator in factors
        for inverse in (factors if numerator.op is op.EXP else ())
        if inverse.op is op.RECIPROCAL and inverse.args[0].op is op.SUM
        if any(numerator in factors_of(term) for term in inverse.args[0].args)
    ]
    return pairs[0] if len(pairs) == 1 else None


def _over(term: Node, numerator: Node) -> Node:
    graph, exponent = term.graph, numerator.args[0]
    own = [factor for factor in factors_of(term) if factor.op is op.EXP]
    if len(own) != 1:
        return term * graph.apply(op.EXP, -exponent)
    merged = graph.one if own[0] is numerator else graph.apply(op.EXP, own[0].args[0] - exponent)
    return _with_factors(term, {own[0]: merged})


def _with_factors(node: Node, replaced: dict[Node, Node]) -> Node:
    if node.op is op.MUL and node not in replaced:
        return node.graph.product([_with_factors(factor, replaced) for factor in node.args])
    return replaced.get(node, node)


def _join_factors(join: Callable[[Node, Node], Node | None], node: Node) -> Node:
    """`join` gives the product of two factors, and must fit just one pair with a factor from each side of `node`.

    The sides are in no order, so a pair that fits both ways round gives the mean of the two forms.
    """
    if node.op is not op.MUL:
        return node
    left, right = node.args
    pairs = product(factors_of(left), factors_of(right))
    found = [(a, b, forms) for a, b in pairs if (forms := [form for form in (join(a, b), join(b, a)) if form])]
    if len(found) != 1:
        return node
    ((a, b, forms),) = found
    joined = node.graph.sum([(ONE / len(forms), form) for form in forms])
    return _without(left, a) * _without(right, b) * joined


def _without(node: Node, factor: Node) -> Node:
    """`factor` is one of `factors_of(node)`."""
    if node is factor:
        return node.graph.one
    left, right = node.args
    return _without(left, factor) * right if factor in factors_of(left) else left * _without(right, factor)


def _fractions(a: Node, b: Node) -> Node | None:
    """(p*z + r)/z**k is p/z**(k - 1) + r/z**k, and p*(w - v)/(v*w) is p/v - p/w."""
    z, exponent = _as_power(b)
    if exponent >= 0 or not a.variables & z.variables:
        return None
    if (p := _common_ratio(a, z)) is not None:
        return p * z ** (exponent + 1) + (a - p * z) * b
    if z.op is op.MUL and exponent == -1:
        v, w = z.args
        if (p := _common_ratio(a, w - v)) is not None and (a - p * (w - v)).rational == 0:
            return p * (v**-1 - w**-1)
    return None


def _squares(a: Node, b: Node) -> Node | None:
    """a*(p*a + q) is p*(a + q/(2*p))**2 - q**2/(4*p)."""
    if a.variables != b.variables or (a.op is op.SUM and b.op is not op.SUM):  # one form is cheaper than two
        return None
    if (p := _common_ratio(b, a)) is None or (q := (b - p * a).rational) is None:
        return None
    return p * (a + q / (2 * p)) ** 2 - q * q / (4 * p)


def _exponentials(a: Node, b: Node) -> Node | None:
    """exp(u)*exp(v) is exp(u + v)."""
    return a.graph.apply(op.EXP, a.args[0] + b.args[0]) if a.op is op.EXP and b.op is op.EXP else None


def _common_ratio(node: Node, other: Node) -> fmpq | None:
    """The p for which `node` has p times the weight that `other` has, for more than half of the terms of `other`."""
    weights, others = _weights(node), _weights(other)
    ratios = Counter(weights[term] / weight for term, weight in others.items() if term in weights)
    return next((ratio for ratio, count in ratios.items() if 2 * count > len(others)), None)


def _weights(node: Node) -> dict[Node, fmpq]:
    return {term: weight for weight, term in node.terms()} if node.op is op.SUM else {node: ONE}


def _reciprocals(node: Node) -> Node:
    """1/(u*v**k) is (1/u)*(1/v)**k. For k > 1 and v > 0, both 1/v and its power are convex, so their bounds agree."""
    if node.op is not op.RECIPROCAL:
        return node
    inverses = {}
    for factor in factors_of(node.args[0]):
        base, exponent = _as_power(factor)
        inverses[factor] = (base**-1) ** exponent if exponent > 1 else factor**-1
    return _with_factors(node.args[0], inverses)


def _logarithms(node: Node) -> Node:
    """log(c*u*v**k) is log|c| + log|u| + k*log|v|. The product is positive, so no factor is 0."""
    if node.op is not op.LOG:
        return node
    graph = node.graph
    scale, rest = graph.scaled_product(node.args)
    powers = list(map(_as_power, factors_of(rest)))
    if powers == [(rest, ONE)]:
        return node
    if scale != 1:
        powers.append((graph.constant(scale), ONE))
    return graph.sum([(exponent, graph.apply(op.LOG, graph.apply(op.ABS, base))) for base, exponent in powers])


def _as_power(node: Node) -> tuple[Node, fmpq]:
    """A base and an exponent. Only whole powers of a power are multiplied out, since sqrt(x**2) is not x."""
    exponent = ONE
    while node.op is op.RECIPROCAL or isinstance(node.op, op.NaturalPower):
        exponent = bounded(exponent * (node.op.exponent if isinstance(node.op, op.NaturalPower) else -1))
        (node,) = node.args
    return (node.args[0], exponent * node.op.exponent) if isinstance(node.op, op.Root) else (node, exponent)


IDENTITIES: dict[str, Callable[[Node], Node]] = {
    "softmax": _softmax,
    "fractions": partial(_join_factors, _fractions),
    "reciprocals": _reciprocals,
    "logarithms": _logarithms,
    "exponentials": partial(_join_factors, _exponentials),
    "squares": partial(_join_factors, _squares),
}
