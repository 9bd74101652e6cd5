"""exp, log, sin and their like, pi, and powers with any exponent."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from flint import fmpq

from certify.kernel.expressions.arithmetic import Arithmetic, Number, Range
from certify.kernel.expressions.numbers import HALF, ONE, ZERO

from .algebraic import MUL
from .base import (
    Condition,
    Operator,
    Regularity,
    Relaxation,
    Untilted,
    both_roots,
    hull,
    relaxation_or_range,
)
from .kinks import MAX

if TYPE_CHECKING:
    from certify.kernel.expressions.graph import Graph, Node

MAX_WAVE_WIDTH = 4  # of an argument over which sin and cos have a chord
_BELOW_EXP_200 = fmpq(2) ** 256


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
        """A low end that overflows is still known to be large. No chord may start there, so the high end is NaN."""
        least, most = super().enclose(A, *ranges)
        if (is_known := A.is_finite(least)) is True:
            return least, most
        floor = A.where(ranges[0][0] > 200, A.number(_BELOW_EXP_200), A.number(ZERO))
        return A.where(is_known, least, floor), A.where(is_known, most, least)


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
        least = A.where(-middle < reach, A.min(at_low, at_high), -one)
        return least, A.where(middle < reach, A.max(at_low, at_high), one)

    def relax(self, A: Arithmetic, own: Range, *ranges: Range) -> Relaxation:
        """The second derivative is minus the value, so `own` bounds the distance from the chord."""
        ((low, high),) = ranges
        at_low, at_high, width, zero = self.value(A, low), self.value(A, high), high - low, A.number(ZERO)
        slope = A.nearby((at_high - at_low) * A.reciprocal(width))
        first, last, bend = at_low - slope * low, at_high - slope * high, width * width * A.number(fmpq(1, 8))
        least, most = A.min(first, last) + bend * A.min(own[0], zero), A.max(first, last) + bend * A.max(own[1], zero)
        return relaxation_or_range(A, own, [slope], A.where(width < MAX_WAVE_WIDTH, least, A.reciprocal(zero)), most)

    def at_ends(self, A: Arithmetic, own: Range, low: Number, high: Number) -> Range:
        return self.value(A, low), self.value(A, high)

    def with_slope(self, A: Arithmetic, own: Range, slope: Number, argument: Range, ends: Range) -> Relaxation:
        """The same bound on each quarter of the range."""
        (low, high), zero = argument, A.number(ZERO)
        step = (high - low) * A.number(fmpq(1, 4))
        first, last = ends[0] - slope * low, ends[1] - slope * high
        gaps = [self.value(A, x) - slope * x for x in (low + step, low + 2 * step, high - step)]
        least, most = hull(A, first, *gaps)
        bend = step * step * A.number(fmpq(1, 8))
        least, most = A.min(least, last) + bend * A.min(own[0], zero), A.max(most, last) + bend * A.max(own[1], zero)
        return relaxation_or_range(A, own, [slope], least, most)

    def partials(self, G: Graph, node: Node) -> Sequence[Node]:
        return [G.apply(COS, *node.args) if self is SIN else -G.apply(SIN, *node.args)]


class RealPower(Untilted):
    """x**y where y is not a rational constant. It is monotone in each argument, so corners are extreme."""

    def value(self, A: Arithmetic, *arguments: Number) -> Number:
        return A.power(*arguments)

    def enclose(self, A: Arithmetic, *ranges: Range) -> Range:
        return hull(A, *(A.power(x, y) for x in ranges[0] for y in ranges[1]))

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
        return relaxation_or_range(
            A, own, [slope * by_log * log_slope, slope * by_exponent], centre - radius, centre + radius
        )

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
    return both_roots(A, -A.call("log", slope * half * A.power(A.pi(), half)))


PI = Pi("pi", "pi")
EXP = Exponential("exp", lambda G, x, own: own, lambda A, slope: [A.call("log", slope)], ZERO)
LOG = Logarithm("log", lambda G, x, own: x**-1, lambda A, slope: [A.reciprocal(slope)])
TANH = Increasing("tanh", lambda G, x, own: 1 - own**2, _tanh_tangents, -ONE, ONE)
ATAN = Increasing(
    "atan",
    lambda G, x, own: (1 + x**2) ** -1,
    lambda A, slope: both_roots(A, A.reciprocal(slope) - 1),
    -2 * ONE,
    2 * ONE,
)
ERF = Increasing("erf", lambda G, x, own: 2 * G.apply(PI) ** -HALF * G.apply(EXP, -(x**2)), _erf_tangents, -ONE, ONE)
SIN, COS = Wave("sin"), Wave("cos")
POWER = RealPower("power", "({})**({})")
