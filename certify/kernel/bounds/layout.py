"""Nodes laid out for evaluation, so that one piece of code can bound them on one box or on an array of boxes.

A *table* has a row for each node. A row is one number, or an array with a column for each box.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from certify.kernel.expressions.arithmetic import Arithmetic, Number
from certify.kernel.expressions.graph import Node, ordered
from certify.kernel.expressions.numbers import ZERO
from certify.kernel.expressions.operators import SUM, Operator

from .quotient import as_quotient

Table = Any
Rows = Any  # an index into a table


class Link(Protocol):
    """A matrix from the rows of a table to the nodes of a layer."""

    def gather(self, table: Table) -> Number:
        """The matrix times `table`."""

    def spread(self, table: Table, values: Number) -> None:
        """Adds the transposed matrix times `values` to `table`."""


class Sums(NamedTuple):
    """Sums whose terms come earlier. `weights` is `positive` plus `negative`."""

    rows: Rows
    constant: Number
    weights: Link
    positive: Link
    negative: Link


class Operations(NamedTuple):
    """Nodes with one operator whose arguments come earlier."""

    rows: Rows
    operator: Operator
    arguments: Sequence[Link]


class Layout(ABC):
    """The first rows are the coordinates, which may be any nodes. `inputs` and `outputs` index them and the roots."""

    A: Arithmetic
    use_forms: bool  # whether ranges also follow how each node moves with the coordinates, which sees cancellation
    layers: Sequence[Sums | Operations]
    inputs: Sequence[Rows]
    outputs: Sequence[Rows]

    @abstractmethod
    def zeros(self, like: Table) -> Table:
        """A table for as many boxes as `like`."""

    @abstractmethod
    def unit_tables(self, like: Table) -> list[Table]:
        """For each coordinate, the table that has its row of `like` and is 0 elsewhere. Arrays stack these."""

    @abstractmethod
    def total(self, values: Number) -> Number:
        """The sum over the rows of a layer, or over stacked tables."""

    @abstractmethod
    def every(self, conditions: Any) -> Any:
        """Whether all rows of a layer meet a condition."""


class Single(Layout):
    """The layout for one box: each node is a layer, and a table is a list."""

    def __init__(
        self, A: Arithmetic, roots: Sequence[Node], coordinates: Sequence[Node], use_forms: bool = False
    ) -> None:
        self.A, self.zero, self.use_forms, self._coordinates = A, A.number(ZERO), use_forms, set(coordinates)
        inner = ordered(roots, stop=coordinates)
        self.row = {node: row for row, node in enumerate([*coordinates, *inner])}
        self.layers = [self._layer(node) for node in inner]
        self.inputs = range(len(coordinates))
        self.outputs = list({self.row[root] for root in roots})

    def _layer(self, node: Node) -> Sums | Operations:
        A, row = self.A, self.row
        if node.op is not SUM:
            operator, arguments = as_quotient(node, self._coordinates) if self.use_forms else (node.op, node.args)
            return Operations(row[node], operator, [_Argument(row[argument]) for argument in arguments])
        positive: list[tuple[int, Number]] = []
        negative: list[tuple[int, Number]] = []
        for weight, term in node.terms():
            (positive if weight > 0 else negative).append((row[term], A.number(weight)))
        links = (_Terms(self, terms) for terms in (positive + negative, positive, negative))
        return Sums(row[node], A.number(node.data[0]), *links)

    def table(self, values: Sequence[Number]) -> Table:
        """`values` for the coordinates, and 0 elsewhere."""
        return [*values, *[self.zero] * (len(self.row) - len(values))]

    def zeros(self, like: Table) -> Table:
        return self.table([])

    def unit_tables(self, like: Table) -> list[Table]:
        return [self.table([*[self.zero] * row, like[row]]) for row in self.inputs]

    def total(self, values: Number) -> Number:
        return self.A.settle(values) if self.A.settle else values

    def every(self, conditions: bool) -> bool:
        return conditions


class _Argument(NamedTuple):
    row: int

    def gather(self, table: Table) -> Number:
        return table[self.row]

    def spread(self, table: Table, values: Number) -> None:
        table[self.row] += values


class _Terms:
    __slots__ = ("settle", "terms", "zero")

    def __init__(self, layout: Single, terms: list[tuple[int, Number]]) -> None:
        self.terms, self.zero, self.settle = terms, layout.zero, layout.A.settle

    def gather(self, table: Table) -> Number:
        total, settle = self.zero, self.settle
        for row, weight in self.terms:
            total += weight * table[row]
            if settle:
                total = settle(total)
        return total

    def spread(self, table: Table, values: Number) -> None:
        settle = self.settle
        for row, weight in self.terms:
            total = table[row] + weight * values
            table[row] = settle(total) if settle else total
