"""Products, and powers with a rational exponent."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

from flint import fmpq

from certify.kernel.expressions.arithmetic import Arithmetic, Number, Range
from certify.kernel.expressions.numbers import HALF, ZERO

from .base import (
    Condition,
    Operator,
    Regularity,
    Relaxation,
    both_roots,
    hull,
    magnitude,
    position,
)
from .kinks import ABS

if TYPE_CHECKING:
    from certify.kernel.expressions.graph import Graph, Node


class Product(Operator):
    def value(self, A: Arithmetic, *arguments: Number) -> Number:
        return arguments[0] * arguments[1]

    def enclose(self, A: Arithmetic, *ranges: Range) -> Range:
        (a, b), (c, d) = ranges
        # Known signs say which corners are extreme. Arrays compare as arrays, and take the general way.
        if (c >= 0) is True:
            if a >= 0:
                return a * c, b * d
            if b <= 0:
                return a * d, b * c
        elif (d <= 0) is True:
            if a >= 0:
                return b * c, a * d
            if b <= 0:
                return b * d, a * c
        return hull(A, a * c, a * d, b * c, b * d)

    def relax(self, A: Arithmetic, own: Range, *ranges: Range) -> Relaxation:
        (a, b), (c, d) = ranges
        half = A.number(HALF)
        x, y = (a + b) * half, (c + d) * half
        return (y, x), -x * y, (b - x) * (d - y)

    def tilt(
        self, A: Arithmetic, own: Range, plain: Relaxation, side: Number, near: Sequence[Number], *ranges: Range
    ) -> Relaxation:
        """A mean of the two planes that touch the product along edges of the box. The gap is extreme at a corner."""
        (a, b), (c, d) = ranges
        (y, x), half = plain[0], A.number(HALF)
        first, second = position(A, near[0], a, b), position(A, near[1], c, d)
        by_first = A.nearby(y + (second + A.where(side > 0, first, -first)) * half * (d - y))
        by_second = A.nearby(x + (first + A.where(side > 0, second, -second)) * half * (b - x))
        # The gap is (x - by_second)*(y - by_first) - by_first*by_second.
        least, most = self.enclose(A, (a - by_second, b - by_second), (c - by_first, d - by_first))
        return (by_first, by_second), (least + most) * half - by_first * by_second, (most - least) * half

    def partials(self, G: Graph, node: Node) -> Sequence[Node]:
        return node.args[::-1]


class NaturalPower(Operator):
    def __init__(self, exponent: int) -> None:
        super().__init__(f"**{exponent}", f"({{}})**{exponent}", None if exponent % 2 else ZERO)
        self.exponent = exponent

    def value(self, A: Arithmetic, *arguments: Number) -> Number:
        result = base = arguments[0]
        for bit in bin(self.exponent)[3:]:
            result = result * result * base if bit == "1" else result * result
            result = A.settle(result) if A.settle else result
        return result

    def enclose(self, A: Arithmetic, *ranges: Range) -> Range:
        return super().enclose(A, ranges[0] if self.exponent % 2 else magnitude(A, ranges[0]))

    def at_ends(self, A: Arithmetic, own: Range, low: Number, high: Number) -> Range:
        return self.value(A, low), self.value(A, high)

    def relax(self, A: Arithmetic, own: Range, *ranges: Range) -> Relaxation:
        if self.exponent > 2:
            return super().relax(A, own, *ranges)
        ((low, high),) = ranges
        radius = (high - low) * (high - low) * A.number(fmpq(1, 8))
        return [low + high], -low * high - radius, radius

    def tangent_points(self, A: Arithmetic, slope: Number) -> Sequence[Number]:
        return both_roots(A, abs(slope) * A.number(fmpq(1, self.exponent)), fmpq(1, self.exponent - 1))

    def partials(self, G: Graph, node: Node) -> Sequence[Node]:
        return [self.exponent * node.args[0] ** (self.exponent - 1)]


class Root(Operator):
    """A power whose exponent is a positive rational and not an integer."""

    def __init__(self, exponent: fmpq) -> None:
        super().__init__(f"**{exponent}", "sqrt({})" if exponent == HALF else f"({{}})**({exponent})", ZERO)
        self.exponent = exponent

    def value(self, A: Arithmetic, *arguments: Number) -> Number:
        return A.power(arguments[0], A.number(self.exponent))

    def clip(self, A: Arithmetic, argument: Range) -> Range:
        return A.max(argument[0], A.number(ZERO)), argument[1]

    def tangent_points(self, A: Arithmetic, slope: Number) -> Sequence[Number]:
        return [A.power(slope * A.number(1 / self.exponent), A.number(1 / (self.exponent - 1)))]

    def partials(self, G: Graph, node: Node) -> Sequence[Node]:
        return [self.exponent * node.args[0] ** (self.exponent - 1)]

    def conditions(self, G: Graph, level: Regularity, *arguments: Node) -> Sequence[Condition]:
        return [(arguments[0], level >= (Regularity.LIPSCHITZ if self.exponent < 1 else Regularity.SMOOTH))]


class Reciprocal(Operator):
    def value(self, A: Arithmetic, *arguments: Number) -> Number:
        return A.reciprocal(arguments[0])

    def enclose(self, A: Arithmetic, *ranges: Range) -> Range:
        ((low, high),) = ranges
        zero = A.number(ZERO)
        least = A.reciprocal(A.where((low >= 0) | (high < 0), high, zero))
        most = A.reciprocal(A.where((low > 0) | (high <= 0), low, zero))
        return A.where(low >= 0, _or_zero(A, least), least), A.where(high <= 0, _or_zero(A, most), most)

    def at_ends(self, A: Arithmetic, own: Range, low: Number, high: Number) -> Range:
        """0 stands in only at an end that is unknown or may be 0. Then the other value or the chord's slope is NaN."""
        return own[1], own[0]

    def tangent_points(self, A: Arithmetic, slope: Number) -> Sequence[Number]:
        return both_roots(A, A.reciprocal(-slope))

    def partials(self, G: Graph, node: Node) -> Sequence[Node]:
        return [-(node**2)]

    def conditions(self, G: Graph, level: Regularity, *arguments: Node) -> Sequence[Condition]:
        return [(G.apply(ABS, *arguments), True)]


def _or_zero(A: Arithmetic, end: Number) -> Number:
    return A.where(A.is_finite(end), end, A.number(ZERO))


MUL = Product("product", "({})*({})")
RECIPROCAL = Reciprocal("reciprocal", "(1/({}))")

natural_power = cache(NaturalPower)
root = cache(Root)
