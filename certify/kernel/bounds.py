"""Bounds on nodes over a box: the range of each node going forward, and an affine lower bound going backward."""

from collections.abc import Sequence
from typing import Any

from flint import fmpq

from .arithmetic import Arithmetic, Number, Range
from .goal import Box
from .graph import Node, ordered
from .numbers import ZERO
from .operators import SUM, VARIABLE, Operator


class Program:
    """The nodes under `roots` as a flat list, prepared for many boxes."""

    def __init__(self, roots: Sequence[Node]) -> None:
        self.nodes = ordered(roots)
        self.position = {node: place for place, node in enumerate(self.nodes)}
        self.roots = [self.position[root] for root in roots]
        self._steps: dict[Arithmetic, list[tuple[Operator, Any]]] = {}

    def steps(self, A: Arithmetic) -> list[tuple[Operator, Any]]:
        if A not in self._steps:
            self._steps[A] = [(node.op, self._operands(A, node)) for node in self.nodes]
        return self._steps[A]

    def _operands(self, A: Arithmetic, node: Node) -> Any:
        if node.op is SUM:
            terms = [(self.position[argument], A.number(weight), weight > 0) for weight, argument in node.terms()]
            return A.number(node.data[0]), terms
        return node.data if node.op is VARIABLE else [self.position[argument] for argument in node.args]

    def ranges(self, A: Arithmetic, box: Box) -> list[Range]:
        """For each node, a lower and an upper bound on its values at the points of `box` where it is defined."""
        ranges: list[Range] = []
        settle = A.settle
        for operator, operands in self.steps(A):
            if operator is SUM:
                low = high = operands[0]
                for place, weight, positive in operands[1]:
                    least, most = ranges[place]
                    if positive:
                        low, high = low + weight * least, high + weight * most
                    else:
                        low, high = low + weight * most, high + weight * least
                ends = low, high
            elif operator is VARIABLE:
                ends = A.number(box[operands][0]), A.number(box[operands][1])
            else:
                ends = operator.enclose(A, *[ranges[place] for place in operands])
            ranges.append(settle(ends) if settle else ends)
        return ranges

    def enclose(self, A: Arithmetic, box: Box) -> list[Range]:
        ranges = self.ranges(A, box)
        return [ranges[place] for place in self.roots]

    def lower_bound(self, A: Arithmetic, ranges: list[Range], weights: Sequence[fmpq]) -> Number:
        """A lower bound on sum(weight * root). That sum is always >= `bound` + sum(coefficient * node not yet visited)."""
        bound, steps, settle = A.number(ZERO), self.steps(A), A.settle
        coefficients = [bound] * len(steps)
        for place, weight in zip(self.roots, weights, strict=True):
            coefficients[place] += A.number(weight)
        for (operator, operands), own in zip(reversed(steps), reversed(ranges), strict=True):
            coefficient = coefficients.pop()
            if settle:
                coefficient, bound = settle((coefficient, bound))
            if operator is SUM:
                bound += coefficient * operands[0]
                for place, weight, _ in operands[1]:
                    coefficients[place] += coefficient * weight
            elif operator is VARIABLE:
                bound += A.min(coefficient * own[0], coefficient * own[1])
            else:
                slopes, centre, radius = operator.relax(A, own, *[ranges[place] for place in operands])
                bound += coefficient * centre - abs(coefficient) * radius
                for place, slope in zip(operands, slopes, strict=True):
                    coefficients[place] += coefficient * slope
        return bound


def is_positive(x: Number, strict: bool) -> bool:
    return bool(x > 0 if strict else x >= 0)
