"""Narrows a box around its *solutions*: the points where some nodes are defined and have given signs.

A number is a ball, or an array with an entry for each box. Every range here holds at each solution in the box.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from flint import fmpq

from certify.kernel.expressions.arithmetic import Arithmetic, Number, Range
from certify.kernel.expressions.graph import Node, ordered
from certify.kernel.expressions.numbers import HALF, ZERO
from certify.kernel.expressions.operators import SUM, Operator

from .preimages import preimages
from .projection import Form, combination, projections

# Forms widen each side by these shares of its size and first width, so that no weight hangs on a width that is noise.
SHARE_OF_SIZE, SHARE_OF_WIDTH = fmpq(1, 2**34), fmpq(1, 2**24)
MAX_SHARED_ERRORS = 16  # in the form of an operation, so that the forms of a deep network stay short


class Term(NamedTuple):
    row: int
    is_added: bool
    weight: Number
    inverse: Number


class Row(NamedTuple):
    """A node. Only a sum has a `constant` and `terms`."""

    operator: Operator
    arguments: list[int]
    constant: Number
    terms: list[Term]


class Network:
    """The nodes under `signs`, which gives some nodes a relation to 0: `<=`, `=` or `>=`. Coordinates come first."""

    def __init__(self, A: Arithmetic, coordinates: Sequence[Node], signs: Sequence[tuple[Node, str]]) -> None:
        self.A, self.count = A, len(coordinates)
        inner = ordered([node for node, _ in signs], stop=coordinates)
        place = {node: row for row, node in enumerate([*coordinates, *inner])}
        self.signs = [(place[node], relation) for node, relation in signs]
        self.equations = [row for row, relation in self.signs if relation == "="]
        self.rows: dict[int, Row] = {}
        for node in inner:
            constant, terms = ZERO, []
            if node.op is SUM:
                constant = node.data[0]
                terms = [Term(place[x], w > 0, A.number(w), A.number(1 / w)) for w, x in node.terms()]
            self.rows[place[node]] = Row(node.op, [place[x] for x in node.args], A.number(constant), terms)


class Narrowing:
    """`ranges` starts with the sides of the box. Where `is_empty`, there is no solution, and they mean nothing."""

    def __init__(self, network: Network, sides: Sequence[Range]) -> None:
        self.network, self.A, self.sides = network, network.A, sides
        self.zero, self.half = self.A.number(ZERO), self.A.number(HALF)
        self.unknown = self.A.reciprocal(self.zero)
        self.ranges = [*sides, *[(self.unknown, self.unknown)] * len(network.rows)]
        self.is_empty: Any = False
        for row, relation in network.signs:
            low = self.unknown if relation == "<=" else self.zero
            self._tighten(row, low, self.unknown if relation == ">=" else self.zero)

    def run(self, stages: str) -> None:
        for stage in stages:
            if self.is_empty is not True:
                STAGES[stage](self)

    def _tighten(self, row: int, low: Number, high: Number) -> None:
        A, (least, most) = self.A, self.ranges[row]
        low, high = A.interval(low, high)
        low = A.where(A.is_finite(low), A.where(least > low, least, low), least)
        high = A.where(A.is_finite(high), A.where(most < high, most, high), most)
        self.ranges[row] = low, high
        self.is_empty = self.is_empty | (low > high)

    def propagate(self) -> None:
        """Ranges go forward from the coordinates, and come back from the nodes that have a sign."""
        images = {}
        for row, node in self.network.rows.items():
            images[row] = self.image(node)
            self._tighten(row, *images[row])
        for row, node in reversed(self.network.rows.items()):
            if self.is_empty is True:
                return
            own = self.ranges[row]
            # A range that is just the image of its arguments says nothing new about them.
            if own[0] is images[row][0] and own[1] is images[row][1]:
                continue
            if node.operator is SUM:
                self._share_out(own, node)
                continue
            for place, ends in preimages(self.A, node.operator, own, [self.ranges[k] for k in node.arguments]):
                self._tighten(node.arguments[place], *ends)

    def image(self, node: Row) -> Range:
        if node.operator is not SUM:
            return node.operator.enclose(self.A, *[self.ranges[k] for k in node.arguments])
        low = high = node.constant
        for least, most in self._term_ranges(node):
            low, high = low + least, high + most
        return low, high

    def _term_ranges(self, node: Row) -> list[Range]:
        ranges = []
        for row, is_added, weight, _ in node.terms:
            low, high = self.ranges[row]
            ranges.append((weight * low, weight * high) if is_added else (weight * high, weight * low))
        return ranges

    def _share_out(self, own: Range, node: Row) -> None:
        """A term is the sum less the earlier terms and the later ones. So it may be unbounded itself."""
        ranges, later = self._term_ranges(node), [(node.constant, node.constant)]
        for least, most in reversed(ranges[1:]):
            later.append((later[-1][0] + least, later[-1][1] + most))
        low, high = own
        for (row, is_added, _, inverse), (least, most) in zip(node.terms, ranges, strict=True):
            rest = later.pop()
            first, second = (low - rest[1]) * inverse, (high - rest[0]) * inverse
            self._tighten(row, *((first, second) if is_added else (second, first)))
            low, high = low - most, high - least

    def newton(self) -> None:
        """For each coordinate, a combination of the equations' affine forms that nearly isolates it bounds it."""
        A, count = self.A, self.network.count
        forms = self._forms()
        sides = [(form.centre, form.slopes[k]) for k, form in enumerate(forms[:count])]
        equations = [forms[row] for row in self.network.equations]
        for k, form in enumerate(projections(A, equations, count)):
            slope = form.slopes.pop(k, self.zero)
            rest = form.reach(self.zero)
            self.is_empty = self.is_empty | (abs(form.centre) > rest + abs(slope))
            scale = sides[k][1] * A.reciprocal(slope)
            middle, reach = sides[k][0] - form.centre * scale, rest * abs(scale)
            self._tighten(k, middle - reach, middle + reach)

    def _coordinate(self, k: int) -> Form:
        A, (low, high), (first, last) = self.A, self.ranges[k], self.sides[k]
        centre = (low + high) * self.half
        floor = abs(centre) * A.number(SHARE_OF_SIZE) + (last - first) * A.number(SHARE_OF_WIDTH)
        return Form(centre, {k: (high - low) * self.half + floor})

    def _forms(self) -> list[Form]:
        """A form for each row. Its symbols are the rows of the coordinates and operations under it."""
        A, forms = self.A, list(map(self._coordinate, range(self.network.count)))
        for row, node in self.network.rows.items():
            image, parts = self.image(node), [forms[k] for k in node.arguments]
            self._tighten(row, *image)
            if node.operator is SUM:
                form = combination(node.constant, [term.weight for term in node.terms], parts)
                reach = form.reach(self.zero)
                self._tighten(row, form.centre - reach, form.centre + reach)
            else:
                slopes, centre, radius = node.operator.relax(A, image, *[self.ranges[k] for k in node.arguments])
                form = combination(centre, slopes, parts)
                errors = [symbol for symbol in form.slopes if symbol >= self.network.count]
                if len(errors) > MAX_SHARED_ERRORS:
                    radius = sum((abs(form.slopes.pop(symbol)) for symbol in errors), radius)
                form.slopes[row] = radius
            forms.append(form)
        return forms


STAGES = {"p": Narrowing.propagate, "n": Narrowing.newton}
