"""Abs and Max, and the sign that their derivatives use."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from certify.kernel.expressions.arithmetic import Arithmetic, Number, Range
from certify.kernel.expressions.numbers import HALF, ONE, ZERO

from .base import (
    Condition,
    Operator,
    Regularity,
    Relaxation,
    Untilted,
    magnitude,
    relaxation_or_range,
)

if TYPE_CHECKING:
    from certify.kernel.expressions.graph import Graph, Node


class Absolute(Operator):
    def value(self, A: Arithmetic, *arguments: Number) -> Number:
        return abs(arguments[0])

    def enclose(self, A: Arithmetic, *ranges: Range) -> Range:
        return magnitude(A, ranges[0])

    def at_ends(self, A: Arithmetic, own: Range, low: Number, high: Number) -> Range:
        return abs(low), abs(high)

    def tangent_points(self, A: Arithmetic, slope: Number) -> Sequence[Number]:
        return [A.number(ZERO)]

    def partials(self, G: Graph, node: Node) -> Sequence[Node]:
        return [G.apply(SIGN, *node.args)]

    def conditions(self, G: Graph, level: Regularity, *arguments: Node) -> Sequence[Condition]:
        return [(G.apply(ABS, *arguments), True)] if level is Regularity.SMOOTH else ()


class Sign(Untilted):
    """The derivative of Abs, undefined at 0. It cannot be written in a statement."""

    def value(self, A: Arithmetic, *arguments: Number) -> Number:
        return arguments[0] * A.reciprocal(abs(arguments[0]))

    def enclose(self, A: Arithmetic, *ranges: Range) -> Range:
        ((low, high),) = ranges
        one = A.number(ONE)
        return A.where((low >= 0) & (high > 0), one, -one), A.where((high <= 0) & (low < 0), -one, one)

    def relax(self, A: Arithmetic, own: Range, *ranges: Range) -> Relaxation:
        return relaxation_or_range(A, own, [A.number(ZERO)], *own)

    def partials(self, G: Graph, node: Node) -> Sequence[Node]:
        return [G.constant(ZERO)]

    def conditions(self, G: Graph, level: Regularity, *arguments: Node) -> Sequence[Condition]:
        return [(G.apply(ABS, *arguments), True)]


class Maximum(Operator):
    def value(self, A: Arithmetic, *arguments: Number) -> Number:
        return A.max(*arguments)

    def enclose(self, A: Arithmetic, *ranges: Range) -> Range:
        (a, b), (c, d) = ranges
        return A.max(a, c), A.max(b, d)

    def relax(self, A: Arithmetic, own: Range, *ranges: Range) -> Relaxation:
        """max(x, y) = (x + y + |x - y|)/2."""
        (a, b), (c, d) = ranges
        difference = a - d, b - c
        return self._from_absolute(A, ABS.relax(A, magnitude(A, difference), difference))

    def tilt(
        self, A: Arithmetic, own: Range, plain: Relaxation, side: Number, near: Sequence[Number], *ranges: Range
    ) -> Relaxation:
        (a, b), (c, d) = ranges
        (first, second), centre, radius = plain
        difference, doubled = (a - d, b - c), ([first - second], 2 * centre, 2 * radius)
        tilted = ABS.tilt(A, magnitude(A, difference), doubled, side, [near[0] - near[1]], difference)
        return self._from_absolute(A, tilted)

    def _from_absolute(self, A: Arithmetic, relaxation: Relaxation) -> Relaxation:
        ((slope,), centre, radius), half = relaxation, A.number(HALF)
        return ((1 + slope) * half, (1 - slope) * half), centre * half, radius * half

    def partials(self, G: Graph, node: Node) -> Sequence[Node]:
        sign = G.apply(SIGN, node.args[0] - node.args[1])
        return HALF * (1 + sign), HALF * (1 - sign)

    def conditions(self, G: Graph, level: Regularity, *arguments: Node) -> Sequence[Condition]:
        return ABS.conditions(G, level, arguments[0] - arguments[1])


ABS = Absolute("Abs")
SIGN = Sign("sign", "(({0})/Abs({0}))")
MAX = Maximum("Max", "Max({}, {})")
