"""Everything that is known about each nonlinear operator, written once for any arithmetic.

Ranges hold at the points where a node is defined; that it is defined is a separate obligation. The same code
runs on the search's arrays of floats, so it chooses between values with `where`.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from enum import IntEnum
from functools import cache
from typing import TYPE_CHECKING

from flint import fmpq

from .arithmetic import Arithmetic, Number, Range
from .numbers import HALF, ONE, ZERO

if TYPE_CHECKING:
    from .graph import Graph, Node

# The operator's value is sum(slope * argument) + centre, give or take radius.
Relaxation = tuple[Sequence[Number], Number, Number]
# A node that must be > 0 (True) or >= 0 (False).
Condition = tuple["Node", bool]

_BELOW_EXP_200 = fmpq(2) ** 256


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
        return _or_limit(A, self.value(A, low), self.floor), _or_limit(A, self.value(A, high), self.ceiling)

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
        turn = 4 * sag * A.reciprocal(high - low) * _position(A, near[0], low, high)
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
        return _relaxation(A, own, [slope], least, most)

    def clip(self, A: Arithmetic, argument: Range) -> Range:
        return argument

    def at_ends(self, A: Arithmetic, own: Range, low: Number, high: Number) -> Range:
        return own

    def tangent_points(self, A: Arithmetic, slope: Number) -> Sequence[Number]:
        """Includes every kink and every point where the derivative equals `slope`, or a NaN."""
        raise NotImplementedError

    def partials(self, G: Graph, node: Node) -> Sequence[Node]:
        raise NotImplementedError

    def conditions(self, G: Graph, level: Regularity, *arguments: Node) -> Sequence[Condition]:
        return ()


def _or_limit(A: Arithmetic, end: Number, limit: fmpq | None) -> Number:
    """An end that is NaN, because an argument is unbounded, gives way to a bound that holds for all arguments."""
    if limit is None or (known := A.is_finite(end)) is True:
        return end
    return A.where(known, end, A.number(limit))


def _relaxation(A: Arithmetic, own: Range, slopes: Sequence[Number], least: Number, most: Number) -> Relaxation:
    """Falls back on the plain range where the affine bounds could not be computed."""
    usable, half = A.is_finite(most - least), A.number(HALF)
    if usable is not True:
        least, most = A.where(usable, least, own[0]), A.where(usable, most, own[1])
        slopes = [A.where(usable, slope, A.number(ZERO)) for slope in slopes]
    return slopes, (least + most) * half, (most - least) * half


def _position(A: Arithmetic, x: Number, low: Number, high: Number) -> Number:
    """Where x is, from -1 at `low` to 1 at `high`; 0 if that cannot be told."""
    one = A.number(ONE)
    place = A.nearby((x + x - low - high) * A.reciprocal(high - low))
    return A.where(A.is_finite(place), A.max(A.min(place, one), -one), A.number(ZERO))


def _hull(A: Arithmetic, a: Number, b: Number, c: Number, d: Number) -> Range:
    return A.min(A.min(a, b), A.min(c, d)), A.max(A.max(a, b), A.max(c, d))


def _magnitude(A: Arithmetic, argument: Range) -> Range:
    low, high = argument
    return A.max(A.max(low, -high), A.number(ZERO)), A.max(-low, high)


def _both_roots(A: Arithmetic, x: Number, exponent: fmpq = HALF) -> Sequence[Number]:
    root = A.power(x, A.number(exponent))
    return root, -root


class Untilted(Operator):
    """An operator with one relaxation for every purpose."""

    def tilt(
        self, A: Arithmetic, own: Range, plain: Relaxation, side: Number, near: Sequence[Number], *ranges: Range
    ) -> Relaxation:
        return plain


class Increasing(Operator):
    def __init__(
        self,
        name: str,
        derivative: Callable[[Graph, Node, Node], Node],
        tangents: Callable[[Arithmetic, Number], Sequence[Number]],
        *limits: fmpq,
    ) -> None:
        super().__init__(name, "", *limits)
        self.derivative, self.tangents = derivative, tangents

    def tangent_points(self, A: Arithmetic, slope: Number) -> Sequence[Number]:
        return self.tangents(A, slope)

    def partials(self, G: Graph, node: Node) -> Sequence[Node]:
        return [self.derivative(G, node.args[0], node)]


class Exponential(Increasing):
    def enclose(self, A: Arithmetic, *ranges: Range) -> Range:
        """A low end that overflows is still known to be large."""
        ((low, high),) = ranges
        least, floor = self.value(A, low), A.where(low > 200, A.number(_BELOW_EXP_200), A.number(ZERO))
        return A.where(A.is_finite(least), least, floor), self.value(A, high)


class Logarithm(Increasing):
    def conditions(self, G: Graph, level: Regularity, *arguments: Node) -> Sequence[Condition]:
        return [(arguments[0], True)]


class Wave(Operator):
    """sin and cos."""

    def enclose(self, A: Arithmetic, *ranges: Range) -> Range:
        ((low, high),) = ranges
        half, one = A.number(HALF), A.number(ONE)
        # The value at the middle is the cosine of its distance from the nearest crest.
        middle = self.value(A, (low + high) * half)
        reach = A.call("cos", A.min((high - low) * half, A.pi()))
        at_low, at_high = self.value(A, low), self.value(A, high)
        return A.where(-middle < reach, A.min(at_low, at_high), -one), A.where(
            middle < reach, A.max(at_low, at_high), one
        )

    def relax(self, A: Arithmetic, own: Range, *ranges: Range) -> Relaxation:
        """The second derivative is minus the value, so `own` bounds the distance from the chord."""
        ((low, high),) = ranges
        at_low, at_high, width, zero = self.value(A, low), self.value(A, high), high - low, A.number(ZERO)
        slope = A.nearby((at_high - at_low) * A.reciprocal(width))
        first, last, bend = at_low - slope * low, at_high - slope * high, width * width * A.number(fmpq(1, 8))
        least, most = A.min(first, last) + bend * A.min(own[0], zero), A.max(first, last) + bend * A.max(own[1], zero)
        return _relaxation(A, own, [slope], A.where(width < 4, least, A.reciprocal(zero)), most)

    def at_ends(self, A: Arithmetic, own: Range, low: Number, high: Number) -> Range:
        return self.value(A, low), self.value(A, high)

    def with_slope(self, A: Arithmetic, own: Range, slope: Number, argument: Range, ends: Range) -> Relaxation:
        """The same bound on each quarter of the range."""
        (low, high), zero = argument, A.number(ZERO)
        step = (high - low) * A.number(fmpq(1, 4))
        first, last = ends[0] - slope * low, ends[1] - slope * high
        gaps = [self.value(A, x) - slope * x for x in (low + step, low + 2 * step, high - step)]
        least, most = _hull(A, first, *gaps)
        bend = step * step * A.number(fmpq(1, 8))
        least, most = A.min(least, last) + bend * A.min(own[0], zero), A.max(most, last) + bend * A.max(own[1], zero)
        return _relaxation(A, own, [slope], least, most)

    def partials(self, G: Graph, node: Node) -> Sequence[Node]:
        return [G.apply(COS, *node.args) if self is SIN else -G.apply(SIN, *node.args)]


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
        return super().enclose(A, ranges[0] if self.exponent % 2 else _magnitude(A, ranges[0]))

    def at_ends(self, A: Arithmetic, own: Range, low: Number, high: Number) -> Range:
        return self.value(A, low), self.value(A, high)

    def relax(self, A: Arithmetic, own: Range, *ranges: Range) -> Relaxation:
        if self.exponent > 2:
            return super().relax(A, own, *ranges)
        ((low, high),) = ranges
        radius = (high - low) * (high - low) * A.number(fmpq(1, 8))
        return [low + high], -low * high - radius, radius

    def tangent_points(self, A: Arithmetic, slope: Number) -> Sequence[Number]:
        return _both_roots(A, abs(slope) * A.number(fmpq(1, self.exponent)), fmpq(1, self.exponent - 1))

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
        return A.where(low >= 0, _or_limit(A, least, ZERO), least), A.where(high <= 0, _or_limit(A, most, ZERO), most)

    def at_ends(self, A: Arithmetic, own: Range, low: Number, high: Number) -> Range:
        return own[1], own[0]

    def tangent_points(self, A: Arithmetic, slope: Number) -> Sequence[Number]:
        return _both_roots(A, A.reciprocal(-slope))

    def partials(self, G: Graph, node: Node) -> Sequence[Node]:
        return [-(node**2)]

    def conditions(self, G: Graph, level: Regularity, *arguments: Node) -> Sequence[Condition]:
        return [(G.apply(ABS, *arguments), True)]


class Absolute(Operator):
    def value(self, A: Arithmetic, *arguments: Number) -> Number:
        return abs(arguments[0])

    def enclose(self, A: Arithmetic, *ranges: Range) -> Range:
        return _magnitude(A, ranges[0])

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
        return _relaxation(A, own, [A.number(ZERO)], *own)

    def partials(self, G: Graph, node: Node) -> Sequence[Node]:
        return [G.constant(ZERO)]

    def conditions(self, G: Graph, level: Regularity, *arguments: Node) -> Sequence[Condition]:
        return [(G.apply(ABS, *arguments), True)]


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
        return _hull(A, a * c, a * d, b * c, b * d)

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
        first, second = _position(A, near[0], a, b), _position(A, near[1], c, d)
        by_first = A.nearby(y + (second + A.where(side > 0, first, -first)) * half * (d - y))
        by_second = A.nearby(x + (first + A.where(side > 0, second, -second)) * half * (b - x))
        # The gap is (x - by_second)*(y - by_first) - by_first*by_second.
        least, most = self.enclose(A, (a - by_second, b - by_second), (c - by_first, d - by_first))
        return (by_first, by_second), (least + most) * half - by_first * by_second, (most - least) * half

    def partials(self, G: Graph, node: Node) -> Sequence[Node]:
        return node.args[::-1]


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
        return self._from_absolute(A, ABS.relax(A, _magnitude(A, difference), difference))

    def tilt(
        self, A: Arithmetic, own: Range, plain: Relaxation, side: Number, near: Sequence[Number], *ranges: Range
    ) -> Relaxation:
        (a, b), (c, d) = ranges
        (first, second), centre, radius = plain
        difference, doubled = (a - d, b - c), ([first - second], 2 * centre, 2 * radius)
        tilted = ABS.tilt(A, _magnitude(A, difference), doubled, side, [near[0] - near[1]], difference)
        return self._from_absolute(A, tilted)

    def _from_absolute(self, A: Arithmetic, relaxation: Relaxation) -> Relaxation:
        ((slope,), centre, radius), half = relaxation, A.number(HALF)
        return ((1 + slope) * half, (1 - slope) * half), centre * half, radius * half

    def partials(self, G: Graph, node: Node) -> Sequence[Node]:
        sign = G.apply(SIGN, node.args[0] - node.args[1])
        return HALF * (1 + sign), HALF * (1 - sign)

    def conditions(self, G: Graph, level: Regularity, *arguments: Node) -> Sequence[Condition]:
        return ABS.conditions(G, level, arguments[0] - arguments[1])


class RealPower(Untilted):
    """x**y where y is not a rational constant. It is monotone in each argument, so corners are extreme."""

    def value(self, A: Arithmetic, *arguments: Number) -> Number:
        return A.power(*arguments)

    def enclose(self, A: Arithmetic, *ranges: Range) -> Range:
        return _hull(A, *(A.power(x, y) for x in ranges[0] for y in ranges[1]))

    def relax(self, A: Arithmetic, own: Range, *ranges: Range) -> Relaxation:
        """The relaxations of exp(y*log(x)), composed."""
        base, exponent = ranges
        log = LOG.enclose(A, base)
        (log_slope,), log_centre, log_radius = LOG.relax(A, log, base)
        (by_log, by_exponent), inner_centre, inner_radius = MUL.relax(A, own, log, exponent)
        inner = MUL.enclose(A, log, exponent)
        (slope,), centre, radius = EXP.relax(A, EXP.enclose(A, inner), inner)
        centre = centre + slope * (inner_centre + by_log * log_centre)
        radius = radius + abs(slope) * (inner_radius + abs(by_log) * log_radius)
        return _relaxation(A, own, [slope * by_log * log_slope, slope * by_exponent], centre - radius, centre + radius)

    def partials(self, G: Graph, node: Node) -> Sequence[Node]:
        base, exponent = node.args
        return exponent * node * base**-1, node * G.apply(LOG, base)

    def conditions(self, G: Graph, level: Regularity, *arguments: Node) -> Sequence[Condition]:
        base, exponent = arguments
        if level is Regularity.DEFINED:
            return [(base, False), (G.apply(MAX, base, exponent), True)]
        return [(base, True)]


class Pi(Untilted):
    def value(self, A: Arithmetic, *arguments: Number) -> Number:
        return A.pi()

    def enclose(self, A: Arithmetic, *ranges: Range) -> Range:
        return A.pi(), A.pi()

    def relax(self, A: Arithmetic, own: Range, *ranges: Range) -> Relaxation:
        return (), own[0], A.number(ZERO)


def _tanh_tangents(A: Arithmetic, slope: Number) -> Sequence[Number]:
    point = A.call("atanh", A.power(1 - slope, A.number(HALF)))
    return point, -point


def _erf_tangents(A: Arithmetic, slope: Number) -> Sequence[Number]:
    half = A.number(HALF)
    return _both_roots(A, -A.call("log", slope * half * A.power(A.pi(), half)))


PI = Pi("pi", "pi")
EXP = Exponential("exp", lambda G, x, own: own, lambda A, slope: [A.call("log", slope)])
LOG = Logarithm("log", lambda G, x, own: x**-1, lambda A, slope: [A.reciprocal(slope)])
TANH = Increasing("tanh", lambda G, x, own: 1 - own**2, _tanh_tangents, -ONE, ONE)
ATAN = Increasing(
    "atan",
    lambda G, x, own: (1 + x**2) ** -1,
    lambda A, slope: _both_roots(A, A.reciprocal(slope) - 1),
    -2 * ONE,
    2 * ONE,
)
ERF = Increasing("erf", lambda G, x, own: 2 * G.apply(PI) ** -HALF * G.apply(EXP, -(x**2)), _erf_tangents, -ONE, ONE)
SIN, COS = Wave("sin"), Wave("cos")
RECIPROCAL = Reciprocal("reciprocal", "(1/({}))")
ABS = Absolute("Abs")
SIGN = Sign("sign", "(({0})/Abs({0}))")
MUL = Product("product", "({})*({})")
MAX = Maximum("Max", "Max({}, {})")
POWER = RealPower("power", "({})**({})")
SUM, VARIABLE = Operator("sum"), Operator("variable")

natural_power = cache(NaturalPower)
root = cache(Root)
