"""An expression as a polynomial in the variables, by multiplying it out exactly."""

from collections import defaultdict

from flint import fmpq

from certify.kernel.expressions.graph import Node, ordered
from certify.kernel.expressions.numbers import ONE
from certify.kernel.expressions.operators import MUL, SUM, VARIABLE, NaturalPower

MAX_PRODUCTS = 20_000
MAX_DEGREE = 8

Monomial = tuple[int, ...]  # the indices of the factors, in order
Polynomial = dict[Monomial, Node]  # no coefficient depends on the variables


def coefficients(root: Node, variables: int) -> dict[Monomial, fmpq] | None:
    """The nonzero coefficients of `root`, without its constant term, in the bit set `variables`.

    None unless they are rational and the variables meet only sums, products and whole powers.
    """
    expanded: dict[Node, Polynomial] = {}
    for node in ordered([root], variables):
        polynomial = _expand(node, [expanded.get(argument, {(): argument}) for argument in node.args])
        if polynomial is None:
            return None
        expanded[node] = polynomial
    found = {}
    for monomial, coefficient in expanded.get(root, {}).items():
        if monomial and coefficient.rational != 0:
            if coefficient.rational is None:
                return None
            found[monomial] = coefficient.rational
    return found


def _expand(node: Node, arguments: list[Polynomial]) -> Polynomial | None:
    graph = node.graph
    if node.op is VARIABLE:
        return {(node.data,): graph.one}
    if node.op is SUM:
        constant, weights = node.data
        terms: dict[Monomial, list[tuple[fmpq, Node]]] = defaultdict(list)
        if constant:
            terms[()].append((constant, graph.one))
        for weight, argument in zip(weights, arguments, strict=True):
            for monomial, coefficient in argument.items():
                terms[monomial].append((weight, coefficient))
        return {monomial: graph.sum(weighted) for monomial, weighted in terms.items()}
    if node.op is MUL:
        return _product(node, arguments)
    if isinstance(node.op, NaturalPower):
        return _product(node, [arguments[0] for _ in range(node.op.exponent)])
    return None


def _product(node: Node, factors: list[Polynomial]) -> Polynomial | None:
    product = factors[0]
    for factor in factors[1:]:
        if len(product) * len(factor) > MAX_PRODUCTS or max(map(len, product)) > MAX_DEGREE:
            return None
        terms = defaultdict(list)
        for left, a in product.items():
            for right, b in factor.items():
                terms[tuple(sorted(left + right))].append((ONE, a * b))
        product = {monomial: node.graph.sum(weighted) for monomial, weighted in terms.items()}
    return product
