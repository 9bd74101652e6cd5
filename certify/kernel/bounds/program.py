"""Bounds on nodes over a box: the range of each node going forward, and an affine lower bound going backward."""

from collections.abc import Sequence
from typing import Any

from flint import fmpq

from certify.kernel.expressions.arithmetic import Arithmetic, Number, Range
from certify.kernel.expressions.graph import Node, ordered
from certify.kernel.expressions.numbers import ZERO
from certify.kernel.expressions.operators import SUM, VARIABLE, Operator, Relaxation
from certify.kernel.goals.goal import Box


class Program:
    """The nodes under `roots` as a flat list, prepared for many boxes.

    Neighbouring boxes of a partition differ in few coordinates, so what depends on none of those is reused.
    """

    def __init__(self, roots: Sequence[Node]) -> None:
        self.nodes = ordered(roots)
        self.position = {node: place for place, node in enumerate(self.nodes)}
        self.roots = [self.position[root] for root in roots]
        self.variables = [node.data for node in self.nodes if node.op is VARIABLE]
        self._steps: dict[Arithmetic, list[tuple[Operator, Any, int]]] = {}
        self._last: dict[Arithmetic, tuple[Box, list[Range]]] = {}
        self._relaxed: list[tuple[Range, Relaxation] | None] = [None] * len(self.nodes)

    def steps(self, A: Arithmetic) -> list[tuple[Operator, Any, int]]:
        if A not in self._steps:
            self._steps[A] = [(node.op, self._operands(A, node), node.variables) for node in self.nodes]
        return self._steps[A]

    def _operands(self, A: Arithmetic, node: Node) -> Any:
        if node.op is SUM:
            terms = [(self.position[argument], A.number(weight), weight > 0) for weight, argument in node.terms()]
            return A.number(node.data[0]), terms
        return node.data if node.op is VARIABLE else [self.position[argument] for argument in node.args]

    def ranges(self, A: Arithmetic, box: Box) -> list[Range]:
        """For each node, a lower and an upper bound on its values at the points of `box` where it is defined."""
        last_box, last = self._last.get(A, (box, []))
        changed = sum(1 << index for index in self.variables if box[index] is not last_box[index]) if last else 0
        ranges: list[Range] = []
        settle = A.settle
        for operator, operands, variables in self.steps(A):
            if last and not variables & changed:
                ranges.append(last[len(ranges)])
                continue
            if operator is SUM:
                low = high = operands[0]
                for place, weight, positive in operands[1]:
                    least, most = ranges[place]
                    if positive:
                        low, high = low + weight * least, high + weight * most
                    else:
                        low, high = low + weight * most, high + weight * least
                    if settle:
                        low, high = settle(low), settle(high)
                ends = low, high
            elif operator is VARIABLE:
                ends = A.number(box[operands][0]), A.number(box[operands][1])
            else:
                ends = operator.enclose(A, *map(ranges.__getitem__, operands))
            ranges.append((settle(ends[0]), settle(ends[1])) if settle else ends)
        self._last[A] = box, ranges
        return ranges

    def enclose(self, A: Arithmetic, box: Box) -> list[Range]:
        ranges = self.ranges(A, box)
        return [ranges[place] for place in self.roots]

    def lower_bound(self, A: Arithmetic, ranges: list[Range], weights: Sequence[fmpq]) -> Number:
        """A lower bound on sum(weight * root), which stays >= `bound` + sum(coefficient * unvisited node)."""
        bound, steps, settle = A.number(ZERO), self.steps(A), A.settle
        coefficients = [bound] * len(steps)
        for place, weight in zip(self.roots, weights, strict=True):
            coefficients[place] += A.number(weight)
        for own_place in reversed(range(len(steps))):
            (operator, operands, _), own, coefficient = steps[own_place], ranges[own_place], coefficients[own_place]
            if settle:
                coefficient, bound = settle(coefficient), settle(bound)
            if operator is SUM:
                bound += coefficient * operands[0]
                for place, weight, _ in operands[1]:
                    total = coefficients[place] + coefficient * weight
                    coefficients[place] = settle(total) if settle else total
            elif operator is VARIABLE:
                bound += A.min(coefficient * own[0], coefficient * own[1])
            else:
                # A range is a new object whenever the range of an argument is.
                known = self._relaxed[own_place]
                if known is None or known[0] is not own:
                    known = self._relaxed[own_place] = own, operator.relax(A, own, *map(ranges.__getitem__, operands))
                slopes, centre, radius = known[1]
                bound += coefficient * centre - abs(coefficient) * radius
                for k, place in enumerate(operands):
                    total = coefficients[place] + coefficient * slopes[k]
                    coefficients[place] = settle(total) if settle else total
        return bound


def is_positive(x: Number, strict: bool) -> bool:
    return bool(x > 0 if strict else x >= 0)
