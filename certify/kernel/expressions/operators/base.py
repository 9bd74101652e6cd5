"""What every operator must say of itself: its range, its affine bounds, its derivatives and its domain.

Ranges hold at the points where a node is defined; that it is defined is a separate obligation. The same code
runs on arrays, so it chooses between values with `where`.
"""

from __future__ import annotations

from collections.abc import Sequence
from enum import IntEnum
from typing import TYPE_CHECKING

from flint import fmpq

from certify.kernel.expressions.arithmetic import Arithmetic, Number, Range
from certify.kernel.expressions.numbers import HALF, ONE, ZERO

if TYPE_CHECKING:
    from certify.kernel.expressions.graph import Graph, Node

# The operator's value is sum(slope * argument) + centre, give or take radius.
Relaxation = tuple[Sequence[Number], Number, Number]
# A node that must be > 0 (True) or >= 0 (False).
Condition = tuple["Node", bool]


class Regularity(IntEnum):
    """What is asked of an expression at a point. Each level includes those before it."""

    DEFINED = 0  # and so continuous on its domain
    LIPSCHITZ = 1  # on its domain, near the point
    SMOOTH = 2  # analytic on a neighbourhood of the point


class Operator:
    """The defaults describe a total, analytic, increasing function of one argument."""

    def __init__(self, name: str, template: str = "", floor: fmpq | None = None, ceiling: fmpq | None = None) -> None:
        self.name, self.floor, self.ceiling = name, floor, ceiling
        self.template = template or name + "({})"

    def value(self, A: Arithmetic, *arguments: Number) -> Number:
        return A.call(self.name, *arguments)

    def enclose(self, A: Arithmetic, *ranges: Range) -> Range:
        ((low, high),) = ranges
        return self._at_end(A, low, self.floor), self._at_end(A, high, self.ceiling)

    def _at_end(self, A: Arithmetic, end: Number, limit: fmpq | None) -> Number:
        """`limit` holds for all arguments. It never stands in at a known end, where `at_ends` needs the true value."""
        if limit is None or (is_bounded := A.is_finite(end)) is True:
            return self.value(A, end)
        return A.where(is_bounded, self.value(A, end), A.number(limit))

    def relax(self, A: Arithmetic, own: Range, *ranges: Range) -> Relaxation:
        """Affine bounds with the slope of the chord."""
        low, high = self.clip(A, ranges[0])
        at_low, at_high = self.at_ends(A, own, low, high)
        slope = A.nearby((at_high - at_low) * A.reciprocal(high - low))
        return self.with_slope(A, own, slope, (low, high), (at_low, at_high))

    def tilt(
        self, A: Arithmetic, own: Range, plain: Relaxation, side: Number, near: Sequence[Number], *ranges: Range
    ) -> Relaxation:
        """Affine bounds that are tight around the arguments `near`: from below where `side` > 0, else from above.

        Any slopes are sound. These are the tangent's if the function is a parabola that bends that way.
        """
        low, high = self.clip(A, ranges[0])
        ends = self.at_ends(A, own, low, high)
        (slope,), centre, radius = plain
        sag = ends[0] - slope * low - centre + A.where(side > 0, radius, -radius)
        turn = 4 * sag * A.reciprocal(high - low) * position(A, near[0], low, high)
        return self.with_slope(A, own, A.nearby(slope + turn), (low, high), ends)

    def with_slope(self, A: Arithmetic, own: Range, slope: Number, argument: Range, ends: Range) -> Relaxation:
        """The gap to a line is extreme at an end, a kink or a parallel tangent. `ends` are the values at the ends."""
        (low, high), (at_low, at_high) = argument, ends
        first, second = at_low - slope * low, at_high - slope * high
        least, most = A.min(first, second), A.max(first, second)
        for point in self.tangent_points(A, slope):
            if (point < low) is True or (point > high) is True:
                continue
            inside = A.min(A.max(point, low), high)
            gap = self.value(A, inside) - slope * inside
            least, most = A.min(least, gap), A.max(most, gap)
        return relaxation_or_range(A, own, [slope], least, most)

    def clip(self, A: Arithmetic, argument: Range) -> Range:
        return argument

    def at_ends(self, A: Arithmetic, own: Range, low: Number, high: Number) -> Range:
        """The values at the ends of the argument's range, if both of those are known. One may be NaN."""
        return own

    def tangent_points(self, A: Arithmetic, slope: Number) -> Sequence[Number]:
        """Includes every kink and every point where the derivative equals `slope`, or a NaN."""
        raise NotImplementedError

    def partials(self, G: Graph, node: Node) -> Sequence[Node]:
        raise NotImplementedError

    def conditions(self, G: Graph, level: Regularity, *arguments: Node) -> Sequence[Condition]:
        return ()


class Untilted(Operator):
    """An operator with one relaxation for every purpose."""

    def tilt(
        self, A: Arithmetic, own: Range, plain: Relaxation, side: Number, near: Sequence[Number], *ranges: Range
    ) -> Relaxation:
        return plain


def relaxation_or_range(A: Arithmetic, own: Range, slopes: Sequence[Number], least: Number, most: Number) -> Relaxation:
    """Falls back on the plain range where the affine bounds could not be computed."""
    usable, half = A.is_finite(most - least), A.number(HALF)
    if usable is not True:
        least, most = A.where(usable, least, own[0]), A.where(usable, most, own[1])
        slopes = [A.where(usable, slope, A.number(ZERO)) for slope in slopes]
    return slopes, (least + most) * half, (most - least) * half


def position(A: Arithmetic, x: Number, low: Number, high: Number) -> Number:
    """Where x is, from -1 at `low` to 1 at `high`; 0 if that cannot be told."""
    one = A.number(ONE)
    place = A.nearby((x + x - low - high) * A.reciprocal(high - low))
    return A.where(A.is_finite(place), A.max(A.min(place, one), -one), A.number(ZERO))


def hull(A: Arithmetic, a: Number, b: Number, c: Number, d: Number) -> Range:
    return A.min(A.min(a, b), A.min(c, d)), A.max(A.max(a, b), A.max(c, d))


def magnitude(A: Arithmetic, argument: Range) -> Range:
    low, high = argument
    return A.max(A.max(low, -high), A.number(ZERO)), A.max(-low, high)


def both_roots(A: Arithmetic, x: Number, exponent: fmpq = HALF) -> Sequence[Number]:
    root = A.power(x, A.number(exponent))
    return root, -root


SUM, VARIABLE = Operator("sum"), Operator("variable")
