"""The layout for many boxes at once: a table has a column for each box, and a layer of sums is a matrix product."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from flint import fmpq

from certify.kernel.expressions.arithmetic import Arithmetic, Number
from certify.kernel.expressions.graph import Node, ordered
from certify.kernel.expressions.numbers import ZERO
from certify.kernel.expressions.operators import SUM, Operator

from .layout import Layout, Operations, Rows, Sums, Table
from .quotient import as_quotient

MAX_SUMS_PER_LAYER = 64  # matrices are dense, so long layers of short sums would be mostly zeros
MAX_WEIGHT_BITS = 400


class ArrayArithmetic(Arithmetic, Protocol):
    def weighted(self, matrix: Any, values: Number) -> Number:
        """A matrix of floats, each the nearest to a true weight, times `values`."""

    def from_floats(self, values: Any, exact: bool) -> Number: ...


def nearest_float(value: fmpq) -> float:
    """NaN if the number is too large or too small for its error to be relative."""
    p, q = int(value.p), int(value.q)
    return p / q if abs(p.bit_length() - q.bit_length()) < MAX_WEIGHT_BITS else np.nan


def select(rows: Sequence[int]) -> Rows:
    """An index that also fits stacked tables. A run of rows is a slice, which copies nothing."""
    rows = list(rows)
    if rows and rows == list(range(rows[0], rows[0] + len(rows))):
        return ..., slice(rows[0], rows[0] + len(rows)), slice(None)
    return ..., np.array(rows, dtype=int), slice(None)


class Batch(Layout):
    A: ArrayArithmetic

    def __init__(self, A: ArrayArithmetic, roots: Sequence[Node], coordinates: Sequence[Node], use_forms: bool) -> None:
        self.A, self.count, self.use_forms = A, len(coordinates), use_forms
        self.row = {node: row for row, node in enumerate(coordinates)}
        inner = ordered(roots, stop=coordinates)
        self._parts = {node: as_quotient(node, self.row) if use_forms else (node.op, node.args) for node in inner}
        self.layers = [self._layer(nodes) for nodes in _in_layers(self._parts)]
        self.size = len(self.row)
        self.roots = list(dict.fromkeys(roots))
        self.inputs = [select(range(self.count))]
        self.outputs = [select([self.row[root] for root in self.roots])]

    def _layer(self, nodes: list[Node]) -> Sums | Operations:
        A, row = self.A, self.row
        rows = select(range(len(row), len(row) + len(nodes)))
        for node in nodes:
            row[node] = len(row)
        if nodes[0].op is not SUM:
            arguments = zip(*(self._parts[node][1] for node in nodes), strict=True)
            links = [_Arguments(A, [row[argument] for argument in column]) for column in arguments]
            return Operations(rows, self._parts[nodes[0]][0], links)
        sources = sorted({row[term] for node in nodes for term in node.args})
        column = {source: k for k, source in enumerate(sources)}
        matrix = np.zeros((len(nodes), len(sources)))
        for k, node in enumerate(nodes):
            matrix[k, [column[row[term]] for term in node.args]] = list(map(nearest_float, node.data[1]))
        constants = A.from_floats(np.array([[nearest_float(node.data[0])] for node in nodes]), exact=False)
        parts = matrix, np.maximum(matrix, 0), np.minimum(matrix, 0)
        return Sums(rows, constants, *(_Weights(A, part, np.array(sources, dtype=int)) for part in parts))

    def is_cut(self, nodes: Sequence[Node]) -> bool:
        """Whether one of `nodes` is taken as a coordinate, and so is not computed."""
        return any(self.row[node] < self.count for node in nodes)

    @cached_property
    def _under(self) -> Any:
        """For each node and each root, whether the root is computed from the node."""
        bits = dict.fromkeys(self.row, 0) | {root: 1 << k for k, root in enumerate(self.roots)}
        for node in reversed(list(self.row)[self.count :]):
            for argument in node.args:
                bits[argument] |= bits[node]
        length = len(self.roots) // 8 + 1
        packed = np.frombuffer(b"".join(own.to_bytes(length, "little") for own in bits.values()), dtype=np.uint8)
        return np.unpackbits(packed.reshape(-1, length), axis=1, count=len(self.roots), bitorder="little").astype(float)

    def used(self, weights: Any) -> Table | None:
        """Marks the nodes under the roots that have a weight in each column. `weights` is a table of floats."""
        return self._under @ (weights[self.outputs[0]] != 0) > 0 if len(self.roots) > 1 else None

    def table(self, values: Number) -> Table:
        """`values` for the coordinates, and 0 elsewhere."""
        table = self.zeros(values)
        table[self.inputs[0]] = values
        return table

    def zeros(self, like: Table) -> Table:
        return self.A.from_floats(np.zeros((self.size, like.shape[-1])), exact=True)

    def unit_tables(self, like: Table) -> list[Table]:
        stacked = self.A.from_floats(np.zeros((self.count, self.size, like.shape[-1])), exact=True)
        stacked[np.arange(self.count), np.arange(self.count)] = like[self.inputs[0]]
        return [stacked]

    def total(self, values: Number) -> Number:
        return values.sum(0)

    def every(self, conditions: Any) -> Any:
        return conditions.all(axis=0)


def _in_layers(parts: Mapping[Node, tuple[Operator, Sequence[Node]]]) -> list[list[Node]]:
    """Sums get odd depths and operations even ones, which lines up more nodes than their plain depths do."""
    depths: dict[Node, int] = {}
    groups: dict[tuple[int, str], list[Node]] = {}
    for node, (operator, _) in parts.items():
        depth = 1 + max((depths.get(argument, 0) for argument in node.args), default=0)
        if (depth % 2 == 1) != (node.op is SUM):
            depth += 1
        depths[node] = depth
        groups.setdefault((depth, operator.name), []).append(node)
    layers = []
    for _, group in sorted(groups.items()):
        length = MAX_SUMS_PER_LAYER if group[0].op is SUM else len(group)
        layers += [group[start : start + length] for start in range(0, len(group), length)]
    return layers


class _Weights:
    def __init__(self, A: ArrayArithmetic, matrix: Any, sources: Any) -> None:
        present = (matrix != 0).any(axis=0)
        self.A, self.matrix, self.index = A, matrix[:, present], select(sources[present].tolist())

    def gather(self, table: Table) -> Number:
        return self.A.weighted(self.matrix, table[self.index]) if self.matrix.size else self.A.number(ZERO)

    def spread(self, table: Table, values: Number) -> None:
        if self.matrix.size:
            table[self.index] += self.A.weighted(self.matrix.T, values)


class _Arguments:
    def __init__(self, A: ArrayArithmetic, rows: list[int]) -> None:
        self.A, self.index = A, select(rows)
        targets = sorted(set(rows))
        self._repeats = None
        if len(targets) < len(rows):
            self._repeats = _Weights(A, np.equal.outer(rows, targets).astype(float), np.array(targets))

    def gather(self, table: Table) -> Number:
        return table[self.index]

    def spread(self, table: Table, values: Number) -> None:
        if self._repeats:
            self._repeats.spread(table, values)
        else:
            table[self.index] += values
