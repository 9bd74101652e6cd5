"""The kernel's bounds in plain floats, on many boxes at once. Arrays have a row per node and a column per box."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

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


class Affine(NamedTuple):
    """A function lies within `error` of centre + sum(slopes * (x - middle of the box))."""

    centre: Array
    slopes: Array
    error: Array
    coefficients: Array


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
        self.uses = {place: node.variables for node, place in row.items()}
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
                np.add(_weighted(weights, table.take(args[0], axis=0)), constants, out=table[rows])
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

    def ranges(self, low: Array, high: Array) -> tuple[Array, Array]:
        """The range of every node."""
        least, most = np.empty((2, self.size, low.shape[1]))
        least[: self.count], most[: self.count] = low, high
        for operator, rows, args, weights, constants in self.layers:
            if operator is SUM:
                a, b = least[args[0]], most[args[0]]
                centre, radius = _weighted(weights, a + b) / 2 + constants, _weighted(abs(weights), b - a) / 2
                least[rows], most[rows] = centre - radius, centre + radius
            else:
                least[rows], most[rows] = operator.enclose(FLOATS, *((least[a], most[a]) for a in args))
        return least, most


def _source(layer: Layer, k: int, function: str) -> str:
    """Python for node `k` of a layer."""
    if layer.operator is SUM:
        terms = [f"{weight}*v{row}" for weight, row in zip(layer.weights[k], layer.args[0], strict=True) if weight]
        return " + ".join([*terms, str(layer.constants[k, 0])])
    arguments = [f"v{rows[k]}" for rows in layer.args]
    return "*".join(arguments) if layer.operator is MUL else f"{function}(A, {', '.join(arguments)})"


def _weighted(weights: Array, values: Array) -> Any:
    """A matrix product in which a NaN spoils only the sums that use it."""
    total = weights @ values
    if len(weights) > 1 and math.isnan(np.vdot(total, total)):
        bad = ~np.isfinite(values)
        total = np.where((weights != 0) @ bad, np.nan, weights @ np.where(bad, 0, values))
    return total


class Relaxed:
    """A program's operators replaced by affine bounds on a batch of boxes."""

    def __init__(self, program: FloatProgram, least: Array, most: Array) -> None:
        self.program, self.least, self.most = program, least, most
        self.sizes = np.maximum(-least, most)
        self.centres, self.radii = np.zeros((2, *least.shape))
        self.centres[: program.count] = (least[: program.count] + most[: program.count]) / 2
        self.slopes: list[Sequence[Array]] = []
        for operator, rows, args, _, constants in program.layers:
            slopes: Sequence[Array] = ()
            if operator is SUM:
                self.centres[rows] = constants
            else:
                arguments = ((least[a], most[a]) for a in args)
                slopes, self.centres[rows], self.radii[rows] = operator.relax(
                    FLOATS, (least[rows], most[rows]), *arguments
                )
            self.slopes.append(slopes)

    def affine(self, weights: Array) -> Affine:
        """Bounds on the sum of the roots with one row of `weights` each."""
        coefficients = np.zeros_like(self.least)
        _scatter(coefficients, self.program.roots, weights)
        for layer, slopes in zip(reversed(self.program.layers), reversed(self.slopes), strict=True):
            own = coefficients[layer.rows]
            if layer.operator is SUM:
                coefficients[layer.args[0]] += layer.weights.T @ own
            for rows, slope in zip(layer.args, slopes, strict=False):
                _scatter(coefficients, rows, own * slope)
        centre, error = (coefficients * self.centres).sum(axis=0), (abs(coefficients) * self.radii).sum(axis=0)
        return Affine(centre, coefficients[: self.program.count], error, coefficients)

    def rounding(self, affine: Affine) -> Any:
        """A generous estimate of what rounding may have added to `affine`."""
        return 2e-14 * np.fmax(abs(affine.coefficients) * self.sizes, 0).sum(axis=0)

    def blame(self, affine: Affine) -> Any:
        """The error of `affine`, shared out among the variables whose widths cause it."""
        widths, errors = self.most - self.least, abs(affine.coefficients) * self.radii
        per_width = np.zeros_like(widths)
        for layer, slopes in zip(reversed(self.program.layers), reversed(self.slopes), strict=True):
            own = per_width[layer.rows]
            if layer.operator is SUM:
                per_width[layer.args[0]] += abs(layer.weights.T) @ own
            for rows, slope in zip(layer.args, slopes, strict=False):
                fresh = errors[layer.rows] / (len(slopes) * widths[rows] + 1e-300)
                _scatter(per_width, rows, fresh + own * abs(slope))
        return (per_width * widths)[: self.program.count]


@lru_cache(maxsize=256)
def _incidence(rows: bytes) -> tuple[Array, Array]:
    targets, source = np.unique(np.frombuffer(rows, dtype=int), return_inverse=True)
    return targets, (np.arange(len(targets))[:, None] == source).astype(float)


def _scatter(table: Array, rows: Array, values: Array) -> None:
    """table[rows] += values, where rows may repeat. A small matrix product is several times faster than `add.at`."""
    if len(rows) == 1:
        table[rows[0]] += values[0]
    elif len(rows) > 400:
        np.add.at(table, rows, values)
    else:
        targets, incidence = _incidence(rows.tobytes())
        table[targets] += incidence @ values
