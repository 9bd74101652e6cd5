"""The least value of a sum over a grid, found one variable at a time so that sparse sums stay cheap."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import chain
from math import prod
from operator import add
from typing import Any, NamedTuple

from flint import fmpq

from certify.kernel.errors import Rejected
from certify.kernel.expressions.arithmetic import Arithmetic, Number
from certify.kernel.expressions.graph import Node, ordered
from certify.kernel.expressions.numbers import ONE, ZERO
from certify.kernel.expressions.operators import SUM, VARIABLE
from certify.kernel.goals.goal import Box

MAX_ENTRIES = 4_000_000


class Table(NamedTuple):
    """Values at the grid points of `axes`, the first axis changing slowest."""

    axes: tuple[int, ...]
    values: Any


def summands(root: Node) -> tuple[fmpq, list[tuple[fmpq, Node]]]:
    """`root` as a constant and a weighted sum, opening the long sums that it holds directly."""
    constant, terms = ZERO, [(ONE, root)]
    for _ in range(2):
        constant += sum((weight * node.data[0] for weight, node in terms if node.op is SUM), ZERO)
        terms = [
            (w * v, inner) for w, node in terms for v, inner in (node.terms() if node.op is SUM else [(ONE, node)])
        ]
        if len(terms) > MAX_ENTRIES // 100:
            raise Rejected("the sum is past the size limit of a grid")
    return constant, terms


class Grid:
    """`cells` gives each coordinate that moves and its number of equal cells, in the order of elimination."""

    def __init__(
        self, A: Arithmetic, box: Box, cells: Sequence[tuple[int, int]], check_time: Callable[[], None]
    ) -> None:
        self.A, self.box, self.check_time = A, box, check_time
        self.cost = 10 if A.settle else 1  # exact numbers are larger
        self.axis = {index: axis for axis, (index, _) in enumerate(cells)}
        self.sizes = [count + 1 for _, count in cells]
        self.entries = 0

    def minimum(self, root: Node) -> Number:
        A = self.A
        constant, terms = summands(root)
        tables: dict[Node, Table] = {}
        for node in ordered(term for _, term in terms):
            tables[node] = self._tabulate(node, [tables[argument] for argument in node.args])
        # The last bucket holds the tables with no axes.
        buckets: list[list[Table]] = [[] for _ in self.sizes] + [[self._constant(A.number(constant))]]
        for weight, term in terms:
            buckets[min(tables[term].axes, default=-1)].append(self._scaled(weight, tables[term]))
        for size, bucket in zip(self.sizes, buckets, strict=False):
            if bucket:
                axes, values = self._total(bucket)
                step = len(values) // size
                least = values[:step]
                for start in range(step, len(values), step):
                    least = self.pointwise(A.min, least, values[start : start + step])
                buckets[min(axes[1:], default=-1)].append(Table(axes[1:], least))
        return self._total(buckets[-1]).values[0]

    def _tabulate(self, node: Node, arguments: list[Table]) -> Table:
        A = self.A
        if node.op is VARIABLE:
            low, high = self.box[node.data]
            if low == high:
                return self._constant(A.number(low))
            axis = self.axis[node.data]
            return Table((axis,), self.axis_values(low, high, self._count([axis]) - 1))
        if node.op is SUM:
            return self._total([self._constant(A.number(node.data[0])), *map(self._scaled, node.data[1], arguments)])
        if not arguments:
            return self._constant(node.op.value(A))
        return self._combine(partial(node.op.value, A), *arguments)

    def _scaled(self, weight: fmpq, table: Table) -> Table:
        factor = self.A.number(weight)
        return table if weight == 1 else self._combine(lambda value: factor * value, table)

    def _total(self, tables: list[Table]) -> Table:
        """Adds neighbours in pairs, as they share most axes, so that few of the additions are on large tables."""
        tables = sorted(tables, key=lambda table: table.axes)
        while len(tables) > 1:
            pairs = [self._combine(add, *tables[k : k + 2]) for k in range(0, len(tables) - 1, 2)]
            tables = pairs + tables[2 * len(pairs) :]
        return tables[0]

    def _combine(self, function: Callable[..., Number], *tables: Table) -> Table:
        axes = tuple(sorted({axis for table in tables for axis in table.axes}))
        self._count(axes)
        return Table(axes, self.joined(function, axes, *tables))

    def _constant(self, value: Number) -> Table:
        return Table((), self.only(value))

    # The next four methods are all that knows how a table stores its values.

    def only(self, value: Number) -> list[Number]:
        return [value]

    def axis_values(self, low: fmpq, high: fmpq, cells: int) -> list[Number]:
        return [self.A.number(low + (high - low) * fmpq(k, cells)) for k in range(cells + 1)]

    def joined(self, function: Callable[..., Number], axes: tuple[int, ...], *tables: Table) -> list[Number]:
        return self.pointwise(function, *(self._spread(table, axes) for table in tables))

    def pointwise(self, function: Callable[..., Number], *columns: list[Number]) -> list[Number]:
        values, settle = map(function, *columns), self.A.settle
        return list(map(settle, values) if settle else values)

    def _spread(self, table: Table, axes: tuple[int, ...]) -> list[Number]:
        """The values of `table`, repeated along those of `axes` that it lacks."""
        values: list[Number] = table.values
        block = 1
        if table.axes == axes:
            return values
        for axis in reversed(axes):
            size = self.sizes[axis]
            if axis not in table.axes:
                blocks = (values[at : at + block] * size for at in range(0, len(values), block))
                values = list(chain.from_iterable(blocks if block > 1 else zip(*[values] * size, strict=True)))
            block *= size
        return values

    def _count(self, axes: Iterable[int]) -> int:
        entries = prod(self.sizes[axis] for axis in axes)
        self.entries += entries * self.cost
        self.check_time()
        if self.entries > MAX_ENTRIES:
            raise Rejected(f"the grid needs more than {MAX_ENTRIES} table entries")
        return entries
