"""A quotient whose two parts move together, as a share or a weighted mean does, is far flatter than either."""

from collections.abc import Container, Sequence

from certify.kernel.expressions.arithmetic import Arithmetic, Number, Range
from certify.kernel.expressions.graph import Graph, Node
from certify.kernel.expressions.operators import MUL, RECIPROCAL, Operator, Relaxation


class Quotient(Operator):
    """The product of n and r = 1/z, with the arguments n, r and z. For any number q it is q + (n - q*z)*r.

    Its relaxations are given two more ranges: that of q, which is one number, and that of the rest n - q*z.
    """

    def enclose(self, A: Arithmetic, *ranges: Range) -> Range:
        return MUL.enclose(A, *ranges[:2])

    def relax(self, A: Arithmetic, own: Range, *ranges: Range) -> Relaxation:
        _, inverse, _, (q, _), rest = ranges
        return _shifted(q, MUL.relax(A, own, rest, inverse))

    def tilt(
        self, A: Arithmetic, own: Range, plain: Relaxation, side: Number, near: Sequence[Number], *ranges: Range
    ) -> Relaxation:
        _, inverse, _, (q, _), rest = ranges
        product = MUL.relax(A, own, rest, inverse)
        return _shifted(q, MUL.tilt(A, own, product, side, [near[0] - q * near[2], near[1]], rest, inverse))

    def partials(self, G: Graph, node: Node) -> Sequence[Node]:
        """z acts through r."""
        return node.args[1], node.args[0]


def _shifted(q: Number, product: Relaxation) -> Relaxation:
    (by_rest, by_inverse), centre, radius = product
    return (by_rest, by_inverse, -q * by_rest), q + centre, radius


QUOTIENT = Quotient("quotient")


def as_quotient(node: Node, coordinates: Container[Node]) -> tuple[Operator, Sequence[Node]]:
    """The operator and the arguments of `node`; those of a quotient if its numerator shares a variable with z."""
    if node.op is MUL:
        inverses = [part for part in node.args if part.op is RECIPROCAL and part not in coordinates]
        if len(inverses) == 1 and node.args[0].variables & node.args[1].variables:
            (numerator,) = (part for part in node.args if part is not inverses[0])
            return QUOTIENT, (numerator, inverses[0], inverses[0].args[0])
    return node.op, node.args
