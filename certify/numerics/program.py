"""Nodes in plain floats, at many points at once. Arrays have a row per node and a column per point."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from certify.kernel.bounds.rounded import sparse_product
from certify.kernel.expressions.graph import Node, ordered
from certify.kernel.expressions.operators import LOG, MUL, POWER, SUM, VARIABLE, Operator, Root

from .floats import FLOATS as FLOATS
from .floats import HUGE, SCALARS, TINY, WIDE, Wide
from .floats import Array as Array
from .rationals import approximate

# Straight-line Python beats NumPy on a few points of a small program, once enough calls have paid for compiling it.
CALLS_BEFORE_COMPILING = 100
MAX_SCALAR_OPERATIONS, SCALAR_OPERATIONS_PER_LAYER = 1000, 20
MAX_WIDE_NUMBERS = 2_000_000  # in one array


class Layer(NamedTuple):
    """Nodes with one operator whose arguments all come earlier.

    For sums, `weights` and `constants` act on the rows `args[0]`. Otherwise `args` has the rows of each argument.
    """

    operator: Operator
    rows: slice
    args: list[Array]
    weights: Array
    constants: Array


class FloatProgram:
    """Evaluates `roots`, given one row for each of `variables`."""

    MAX_SUMS_PER_LAYER = 256

    def __init__(self, roots: Sequence[Node], variables: Sequence[int]) -> None:
        self.count = len(variables)
        row_of_variable = {index: row for row, index in enumerate(variables)}
        row: dict[Node, int] = {}
        depth: dict[Node, int] = {}
        groups: dict[tuple[int, str], list[Node]] = {}
        for node in ordered(roots):
            depth[node] = 1 + max((depth[argument] for argument in node.args), default=-1)
            if node.op is VARIABLE:
                row[node] = row_of_variable[node.data]
            else:
                groups.setdefault((depth[node], node.op.name), []).append(node)
        self.layers: list[Layer] = []
        self.size = self.count
        for key in sorted(groups):
            group = groups[key]
            step = self.MAX_SUMS_PER_LAYER if group[0].op is SUM else len(group)
            for start in range(0, len(group), step):
                self._add_layer(group[start : start + step], row)
        self.roots = np.array([row[root] for root in roots], dtype=int)
        self._operations = self.size + sum(len(node.args) for node in row if node.op is SUM)
        self._few = 0
        if self._operations <= MAX_SCALAR_OPERATIONS:
            self._few = SCALAR_OPERATIONS_PER_LAYER * (len(self.layers) + 2) // (self._operations + 10)
        self._small_calls = 0

    def _add_layer(self, nodes: list[Node], row: dict[Node, int]) -> None:
        rows = slice(self.size, self.size + len(nodes))
        weights = constants = np.empty((0, 0))
        if nodes[0].op is SUM:
            column = {a: k for k, a in enumerate(dict.fromkeys(a for node in nodes for a in node.args))}
            weights = np.zeros((len(nodes), len(column)))
            for k, node in enumerate(nodes):
                weights[k, [column[a] for a in node.args]] = list(map(approximate, node.data[1]))
            constants = np.array([[approximate(node.data[0])] for node in nodes])
            args = [np.array([row[a] for a in column], dtype=int)]
        else:
            args = [np.array([row[node.args[k]] for node in nodes]) for k in range(len(nodes[0].args))]
        self.layers.append(Layer(nodes[0].op, rows, args, weights, constants))
        row.update(zip(nodes, range(rows.start, rows.stop), strict=True))
        self.size = rows.stop

    def values(self, points: Array) -> Array:
        """The roots at `points`. Outside an operator's domain the value is NaN, or that at the domain's edge.

        A root that fits in a float is found even if a node under it does not, as in a softmax of large payoffs.
        """
        if 0 < points.shape[1] <= self._few:
            self._small_calls += 1
            if self._small_calls > CALLS_BEFORE_COMPILING:
                try:
                    return np.array([self._at_point(*point) for point in points.T.tolist()]).T
                except (ArithmeticError, ValueError):
                    pass
        faults: list[str] = []
        with np.errstate(all="ignore", over="call", under="call", call=lambda fault, _: faults.append(fault)):
            table = self._table(points)
        roots: Array = table.take(self.roots, axis=0)
        if faults:
            with np.errstate(all="ignore"):
                self._repair(roots, table)
        return roots

    def _table(self, points: Array) -> Array:
        table = np.empty((self.size, points.shape[1]))
        table[: self.count] = points
        for operator, rows, args, weights, constants in self.layers:
            if operator is SUM:
                np.add(sparse_product(weights, table.take(args[0], axis=0)), constants, out=table[rows])
            else:
                table[rows] = operator.value(FLOATS, *[table.take(a, axis=0) for a in args])
        return table

    def _repair(self, roots: Array, table: Array) -> None:
        """Evaluates again, with wide exponents, each point that an overflow or an underflow may have spoilt."""
        spoilt = ~(abs(table).max(axis=0, initial=0) < HUGE)
        for operator, _, args, _, _ in self.layers:
            if operator in (LOG, POWER) or isinstance(operator, Root):
                spoilt |= (abs(table[args[0]]) < TINY).any(axis=0)
        columns = np.flatnonzero(spoilt & np.isfinite(table[: self.count]).all(axis=0))
        batch = 1 + MAX_WIDE_NUMBERS // self._operations
        for start in range(0, len(columns), batch):
            some = columns[start : start + batch]
            roots[:, some] = self._wide_values(table[: self.count, some])

    def _wide_values(self, points: Array) -> Any:
        # The extra row stays 1, for the constants of sums.
        table = Wide.of(np.vstack([points, np.ones((self.size + 1 - self.count, points.shape[1]))]))
        for operator, rows, args, weights, constants in self.layers:
            if operator is SUM:
                sums, terms = np.nonzero(np.hstack([np.ones_like(constants), weights]))
                factors = Wide.of(np.hstack([constants, weights])[sums, terms, None])
                products = factors * table[np.append(self.size, args[0])[terms]]
                table[rows] = products.sums(np.flatnonzero(terms == 0))
            else:
                table[rows] = operator.value(WIDE, *[table[a] for a in args])
        return table[self.roots].floats()

    @cached_property
    def _at_point(self) -> Callable[..., list[float]]:
        """The program as a Python function of one point. Its source holds only row numbers and floats."""
        names = [f"v{row}" for row in range(self.size)]
        scope = {"A": SCALARS, "hypot": math.hypot, "inf": math.inf}
        lines = [f"def at_point({', '.join(names[: self.count])}):"]
        for number, layer in enumerate(self.layers):
            scope[f"f{number}"] = layer.operator.value
            for k, name in enumerate(names[layer.rows]):
                lines.append(f"    {name} = {_source(layer, k, f'f{number}')}")
        lines.append(f"    if not hypot({', '.join(names)}) < {HUGE}: raise OverflowError")
        lines.append(f"    return [{', '.join(names[row] for row in self.roots)}]")
        exec("\n".join(lines), scope)
        function: Callable[..., list[float]] = scope["at_point"]
        return function


def _source(layer: Layer, k: int, function: str) -> str:
    """Python for node `k` of a layer."""
    if layer.operator is SUM:
        terms = [f"{weight}*v{row}" for weight, row in zip(layer.weights[k], layer.args[0], strict=True) if weight]
        return " + ".join([*terms, str(layer.constants[k, 0])])
    arguments = [f"v{rows[k]}" for rows in layer.args]
    return "*".join(arguments) if layer.operator is MUL else f"{function}(A, {', '.join(arguments)})"
