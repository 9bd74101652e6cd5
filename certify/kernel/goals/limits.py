"""What hypotheses say outright about the range of a node, as 1 - x - y >= 0.01 does for log(1 - x - y)."""

from collections.abc import Iterator, Sequence

from flint import fmpq

from certify.kernel.expressions.graph import Node
from certify.kernel.expressions.numbers import ONE, ZERO
from certify.kernel.expressions.operators import SUM

from .goal import Given

Limit = tuple[fmpq | None, fmpq | None]


def limits(nodes: Sequence[Node], hypotheses: Sequence[Given]) -> dict[Node, Limit]:
    """For arguments of operations among `nodes`, of which a hypothesis among `nodes` is a multiple plus a constant."""
    computed, sums = set(nodes), dict[tuple[Node, ...], list[Node]]()
    arguments = (
        computed.intersection(a for node in nodes if node.op is not SUM for a in node.args) if hypotheses else ()
    )
    for argument in arguments:
        sums.setdefault(argument.args if argument.op is SUM else (argument,), []).append(argument)
    found: dict[Node, Limit] = {}
    for node, relation in (given for given in hypotheses if given.node in computed):
        for argument, scale, root in _multiples(node, sums):
            floor, ceiling = found.get(argument, (None, None))
            if scale > 0 or relation == "=":
                floor = root if floor is None else max(floor, root)
            if scale < 0 or relation == "=":
                ceiling = root if ceiling is None else min(ceiling, root)
            found[argument] = floor, ceiling
    return found


def _multiples(node: Node, sums: dict[tuple[Node, ...], list[Node]]) -> Iterator[tuple[Node, fmpq, fmpq]]:
    """Each argument, scale and root with node = scale*(argument - root)."""
    terms, constant, weights = _as_sum(node)
    for argument in sums.get(terms, ()) if terms else ():
        _, own_constant, own_weights = _as_sum(argument)
        scale = weights[0] / own_weights[0]
        if all(weight == scale * own for weight, own in zip(weights, own_weights, strict=True)):
            yield argument, scale, own_constant - constant / scale


def _as_sum(node: Node) -> tuple[tuple[Node, ...], fmpq, Sequence[fmpq]]:
    return (node.args, node.data[0], node.data[1]) if node.op is SUM else ((node,), ZERO, [ONE])
