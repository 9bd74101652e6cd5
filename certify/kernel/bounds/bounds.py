"""Bounds on nodes over a box: ranges going forward, and an affine lower bound and derivatives going backward.

Everything holds at the points of the box where the nodes concerned are defined.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from flint import fmpq

from certify.kernel.expressions.arithmetic import Arithmetic, Number, Range, is_positive
from certify.kernel.expressions.graph import Graph, Node
from certify.kernel.expressions.numbers import HALF, ZERO
from certify.kernel.expressions.operators import MUL, Operator, Regularity, Relaxation

from .layout import Layout, Link, Operations, Rows, Single, Sums, Table
from .quotient import QUOTIENT

SLIVER = fmpq(1, 2**16)


class Affine(NamedTuple):
    """A function is at least `least` plus the amount by which each coefficient*coordinate exceeds its least value."""

    least: Number
    coefficients: Table


class Forms(NamedTuple):
    """Each node is within `error` of `centre` + sum(slope*u), where each u in [-1, 1] places one coordinate."""

    centre: Table
    slopes: list[Table]
    error: Table


class Bounds:
    """`low` and `high` come with the sides of the box, and are filled with the range of every node.

    `limits` has ends for the nodes of some layers, by number, or NaN. All bounds then hold only within those.
    """

    def __init__(self, layout: Layout, low: Table, high: Table, limits: Mapping[int, Range] | None = None) -> None:
        self.layout, self.A, self.low, self.high = layout, layout.A, low, high
        # For each layer of operations: the ranges that went in, the range that came out, and its relaxation.
        self.arguments: dict[int, list[Range]] = {}
        self.images: dict[int, Range] = {}
        self.relaxations: dict[int, Relaxation] = {}
        self.forms = self.initial_forms() if layout.use_forms else None
        for number, layer in enumerate(layout.layers):
            if isinstance(layer, Sums):
                least = layer.constant + layer.positive.gather(low) + layer.negative.gather(high)
                most = layer.constant + layer.positive.gather(high) + layer.negative.gather(low)
            else:
                ranges = self.arguments[number] = [(link.gather(low), link.gather(high)) for link in layer.arguments]
                least, most = self.images[number] = layer.operator.enclose(self.A, *ranges)
            ends = self.A.interval(least, most)
            if self.forms:
                self.extend(self.forms, number)
                if isinstance(layer, Sums) or layer.operator in (MUL, QUOTIENT):
                    ends = self._intersect(ends, self._span_of(self.forms, layer.rows))
            if limits and number in limits:
                ends = self._limited(ends, limits[number])
            low[layer.rows], high[layer.rows] = ends

    def relaxation(self, number: int, layer: Operations) -> Relaxation:
        if number not in self.relaxations:
            self.relaxations[number] = layer.operator.relax(self.A, self.images[number], *self.arguments[number])
        return self.relaxations[number]

    def initial_forms(self) -> Forms:
        layout, half = self.layout, self.A.number(HALF)
        centre, radius = layout.zeros(self.low), layout.zeros(self.low)
        for rows in layout.inputs:
            centre[rows] = (self.high[rows] + self.low[rows]) * half
            radius[rows] = (self.high[rows] - self.low[rows]) * half
        return Forms(centre, layout.unit_tables(radius), layout.zeros(self.low))

    def extend(self, forms: Forms, number: int) -> None:
        layer, error = self.layout.layers[number], forms.error
        if isinstance(layer, Operations) and layer.operator is QUOTIENT:
            self.arguments[number] += self._flattened(forms, layer.arguments[0], layer.arguments[2])
        self._push(number, forms.centre, with_offset=True)
        for table in forms.slopes:
            self._push(number, table)
        if isinstance(layer, Sums):
            error[layer.rows] = layer.positive.gather(error) - layer.negative.gather(error)
        else:
            slopes, _, radius = self.relaxation(number, layer)
            for slope, link in zip(slopes, layer.arguments, strict=True):
                radius = radius + abs(slope) * link.gather(error)
            error[layer.rows] = radius

    def _push(self, number: int, table: Table, with_offset: bool = False) -> None:
        """Fills in the rows of a layer from those of its arguments, with each operation replaced by its relaxation."""
        layer = self.layout.layers[number]
        if isinstance(layer, Sums):
            terms, offset = [layer.weights.gather(table)], layer.constant
        else:
            slopes, offset, _ = self.relaxation(number, layer)
            terms = [slope * link.gather(table) for slope, link in zip(slopes, layer.arguments, strict=True)]
        if with_offset:
            terms.append(offset)
        if terms:
            table[layer.rows] = sum(terms[1:], terms[0])

    def _flattened(self, forms: Forms, numerator: Link, denominator: Link) -> list[Range]:
        """The quotient q of the centres, and the range of numerator - q*denominator."""
        A = self.A
        q = A.nearby(numerator.gather(forms.centre) * A.reciprocal(denominator.gather(forms.centre)))
        centre, *slopes = (numerator.gather(t) - q * denominator.gather(t) for t in (forms.centre, *forms.slopes))
        error = numerator.gather(forms.error) + abs(q) * denominator.gather(forms.error)
        return [(q, q), self._span(centre, slopes, error)]

    def _span(self, centre: Number, slopes: Sequence[Number], reach: Number) -> Range:
        for slope in slopes:
            reach = reach + self.layout.total(abs(slope))
        return self.A.interval(centre - reach, centre + reach)

    def _span_of(self, forms: Forms, rows: Rows) -> Range:
        return self._span(forms.centre[rows], [table[rows] for table in forms.slopes], forms.error[rows])

    def _intersect(self, ends: Range, other: Range) -> Range:
        A, (low, high), (least, most) = self.A, ends, other
        return A.where(A.is_finite(least), A.max(low, least), low), A.where(A.is_finite(most), A.min(high, most), high)

    def _limited(self, ends: Range, limit: Range) -> Range:
        """A sliver of the range is kept, since the slope of a chord over no width would be mere rounding."""
        A, (low, high) = self.A, ends
        sliver = (high - low) * A.number(SLIVER)
        floor = A.min(limit[0], high - sliver)
        ceiling = A.max(limit[1], A.where(A.is_finite(floor), A.max(low, floor), low) + sliver)
        return self._intersect(ends, A.interval(floor, ceiling))

    def plain(self, weights: Table) -> Number:
        """A lower bound on sum(weight*root) from the ranges of the roots."""
        A, bound = self.A, self.A.number(ZERO)
        for rows in self.layout.outputs:
            weight = weights[rows]
            end = A.where(weight > 0, self.low[rows], self.high[rows])
            bound = bound + self.layout.total(A.where((weight <= 0) & (weight >= 0), weight, weight * end))
        return bound

    def affine(self, weights: Table, used: Table | None = None, focus: Table | None = None) -> Affine:
        """A lower bound on sum(weight*root), which stays >= `bound` + sum(coefficient*unvisited node).

        `used` marks the nodes under the roots that have a weight, so that an unbounded node elsewhere does no harm.
        `focus` holds a point in its first rows. The relaxations are then tilted to be tight near it.
        """
        A, layout = self.A, self.layout
        bound, coefficients = A.number(ZERO), layout.zeros(weights)
        for rows in layout.outputs:
            coefficients[rows] = weights[rows]
        if focus is not None:
            for number in range(len(layout.layers)):
                self._push(number, focus, with_offset=True)
        for number, layer in reversed(list(enumerate(layout.layers))):
            own = coefficients[layer.rows]
            own = A.settle(own) if A.settle else own
            if isinstance(layer, Sums):
                bound = layout.total(own * layer.constant) + bound
                layer.weights.spread(coefficients, own)
                continue
            slopes, centre, radius = relaxation = self.relaxation(number, layer)
            if focus is not None:
                near = [link.gather(focus) for link in layer.arguments]
                ranges = self.arguments[number]
                slopes, centre, radius = layer.operator.tilt(A, self.images[number], relaxation, own, near, *ranges)
            bound = layout.total(self._if_used(used, layer.rows, own * centre - abs(own) * radius)) + bound
            bound = A.settle(bound) if A.settle else bound
            for slope, link in zip(slopes, layer.arguments, strict=True):
                link.spread(coefficients, self._if_used(used, layer.rows, own * slope))
        for rows in layout.inputs:
            bound = layout.total(least_product(A, coefficients[rows], self.low[rows], self.high[rows])) + bound
        return Affine(bound, coefficients)

    def derivatives(self, weights: Table, used: Table | None = None) -> tuple[Table, Table]:
        """The ranges of the derivatives of sum(weight*root) in the coordinates.

        A range is NaN unless each operation that depends on its coordinate is defined and Lipschitz on all of the box.
        """
        A, layout = self.A, self.layout
        low, high = layout.zeros(weights), layout.zeros(weights)
        for rows in layout.outputs:
            low[rows] = high[rows] = weights[rows]
        for number, layer in reversed(list(enumerate(layout.layers))):
            least, most = A.interval(low[layer.rows], high[layer.rows])
            if isinstance(layer, Sums):
                layer.positive.spread(low, least)
                layer.negative.spread(low, most)
                layer.positive.spread(high, most)
                layer.negative.spread(high, least)
            elif layer.arguments:
                own = self.low[layer.rows], self.high[layer.rows]
                partials = _partial_ranges(A, layer.operator, own, self.arguments[number][: len(layer.arguments)])
                for partial, link in zip(partials, layer.arguments, strict=False):
                    ends = MUL.enclose(A, (least, most), partial)
                    link.spread(low, self._if_used(used, layer.rows, ends[0]))
                    link.spread(high, self._if_used(used, layer.rows, ends[1]))
        return low, high

    def _if_used(self, used: Table | None, rows: Rows, values: Number) -> Number:
        return values if used is None else self.A.where(used[rows], values, self.A.number(ZERO))


def least_product(A: Arithmetic, coefficient: Number, low: Number, high: Number) -> Number:
    return A.min(coefficient * low, coefficient * high)


def _partial_ranges(A: Any, operator: Operator, own: Range, arguments: Sequence[Range]) -> list[Range]:
    """The ranges of an operator's partial derivatives; NaN unless its conditions for being Lipschitz hold."""
    layout, partials, conditions = _derivative_layout(A, operator, len(arguments))
    low, high = (layout.table([ends[side] for ends in (own, *arguments)]) for side in (0, 1))
    Bounds(layout, low, high)
    ranges = [(low[layout.row[partial]], high[layout.row[partial]]) for partial in partials]
    for node, strict in conditions:
        holds, nan = is_positive(low[layout.row[node]], strict), A.reciprocal(A.number(ZERO))
        ranges = [(A.where(holds, least, nan), A.where(holds, most, nan)) for least, most in ranges]
    return ranges


@cache
def _derivative_layout(A: Any, operator: Operator, arity: int) -> tuple[Single, Sequence[Node], Sequence[Any]]:
    graph = Graph()
    arguments = tuple(map(graph.variable, range(arity)))
    node = graph.intern(operator, arguments)
    partials, conditions = operator.partials(graph, node), operator.conditions(graph, Regularity.LIPSCHITZ, *arguments)
    roots = [*partials, *(condition for condition, _ in conditions)]
    return Single(A, roots, [node, *arguments]), partials, conditions
