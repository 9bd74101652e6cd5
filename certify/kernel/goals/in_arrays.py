"""The costly tests, made on arrays of floats with rigorous error bounds. What these leave open goes on to Arb."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from math import isfinite, prod
from typing import Any, TypeVar

import numpy as np
from flint import fmpq

from certify.kernel.bounds.arrays import ARRAYS
from certify.kernel.bounds.batch import ArrayArithmetic, Batch, nearest_float
from certify.kernel.bounds.cautious import Cautious
from certify.kernel.bounds.grid import Grid, Table
from certify.kernel.bounds.rounded import Rounded, rounds_to_nearest
from certify.kernel.expressions.arithmetic import Number, Range
from certify.kernel.expressions.graph import Node

from .cells import FOCUS_PARTS, LATTICE, CellTest, Chart, Tables, passes
from .goal import Box
from .solving import failure_network, solves

BATCH_ENTRIES = 80_000  # a table should stay in the processor's cache
LAYER_ENTRIES = 30_000  # that cost as much as laying out and starting one more batch
MAX_UNSHARED_NODES = 1500  # in a layout, beyond one chart's own; its matrices are dense, so they grow as the square
SOLVE_BATCH, FEW_TO_SOLVE = 4000, 30  # cells; Arb is done with a few before arrays have started

T = TypeVar("T")
Work = tuple[Chart, Sequence[CellTest]]


class Atlas:
    """Charts that share one layout, as the faces of a box do. Arrays here have a column for each chart."""

    def __init__(self, A: ArrayArithmetic, charts: Sequence[Chart]) -> None:
        self.A, self.charts, self.use_forms = A, charts, charts[0].use_forms
        coordinates = list(dict.fromkeys(node for chart in charts for node in chart.coordinates))
        self.layout = layout = Batch(A, [root for chart in charts for root in chart.roots], coordinates, self.use_forms)
        if len({chart.use_forms for chart in charts}) > 1 or any(layout.is_cut(chart.inner) for chart in charts):
            raise ValueError("these charts cannot share a layout")
        self.rows = [[layout.row[node] for node in chart.coordinates] for chart in charts]
        self.root_rows = [[layout.row[root] for root in chart.roots] for chart in charts]
        self.goal_rows = np.array([rows[0] for rows in self.root_rows])
        shape = len(coordinates), len(charts)
        self.is_free = np.zeros(shape, dtype=bool)
        # A place k on the lattice is base + step*(k - origin). The origin is nearest to 0, so errors are relative.
        self.base, self.step, self.origin = np.zeros(shape), np.zeros(shape), np.zeros(shape, dtype=np.int64)
        for column, (chart, rows) in enumerate(zip(charts, self.rows, strict=True)):
            self.is_free[rows, column] = chart.is_free
            scales = zip(*(_scale(*side) for side in chart.sides), strict=True)
            self.base[rows, column], self.step[rows, column], self.origin[rows, column] = scales
        self._limits = np.full((2, layout.size, len(charts)), np.nan)
        for column, chart in enumerate(charts):
            for node, ends in chart.limits.items():
                self._limits[:, layout.row[node], column] = [
                    np.nan if end is None else nearest_float(end) for end in ends
                ]
        self._limited = [k for k, layer in enumerate(layout.layers) if not np.isnan(self._limits[layer.rows]).all()]
        self.batch_size = max(32, BATCH_ENTRIES // layout.size)

    def place(self, ends: Any, owners: Any) -> Number:
        """Places on the lattice as numbers. Each column of `ends` belongs to the chart that `owners` names."""
        A = self.A
        offsets = A.from_floats((ends - self.origin[:, owners]).astype(float), exact=True)
        base, step = (A.from_floats(array[:, owners], exact=False) for array in (self.base, self.step))
        return base + step * offsets

    def limits(self, owners: Any) -> dict[int, Range]:
        ends = {number: self._limits[self.layout.layers[number].rows][..., owners] for number in self._limited}
        A = self.A
        return {
            k: A.interval(A.from_floats(a, exact=False), A.from_floats(b, exact=False)) for k, (a, b) in ends.items()
        }

    def goal_weights(self, owners: Any) -> Any:
        weights = np.zeros((self.layout.size, len(owners)))
        weights[self.goal_rows[owners], np.arange(len(owners))] = 1
        return weights

    def focus(self, low: Number, high: Number, digits: Any) -> Number:
        return self.layout.table(low + (high - low) * self.A.from_floats(digits / FOCUS_PARTS, exact=False))


def _scale(low: fmpq, high: fmpq) -> tuple[float, float, int]:
    step = (high - low) / LATTICE
    origin = min(int((-low / step).floor()), LATTICE) if low < 0 and step else 0
    return nearest_float(low + step * origin), nearest_float(step), origin


def in_groups(charts: Sequence[Chart], cells: Sequence[int]) -> list[list[int]]:
    """Runs of charts for which one layout costs less than several, given about how many cells each has."""
    groups: list[list[int]] = []
    inner: set[Node] = set()
    coordinates: set[Node] = set()
    group_cells = 0
    for number, (chart, count) in enumerate(zip(charts, cells, strict=True)):
        own_inner, own_coordinates = set(chart.inner), set(chart.coordinates)
        fits = bool(groups) and chart.use_forms == charts[number - 1].use_forms
        if fits and inner.isdisjoint(own_coordinates) and coordinates.isdisjoint(own_inner):
            apart = group_cells * _cost(chart, inner, coordinates) + count * _cost(chart, own_inner, own_coordinates)
            inner, coordinates, group_cells = inner | own_inner, coordinates | own_coordinates, group_cells + count
            is_small = len(inner) - len(own_inner) <= MAX_UNSHARED_NODES
            if is_small and group_cells * _cost(chart, inner, coordinates) < apart + LAYER_ENTRIES:
                groups[-1].append(number)
                continue
        groups.append([number])
        inner, coordinates, group_cells = own_inner, own_coordinates, count
    return groups


def _cost(chart: Chart, inner: set[Node], coordinates: set[Node]) -> int:
    nodes = len(inner) + len(coordinates)
    return nodes + nodes * len(coordinates) // 12 if chart.use_forms else nodes


def unconfirmed(work: Sequence[Work], check_time: Callable[[], None]) -> Iterator[tuple[Chart, CellTest]]:
    """The tests that arrays do not confirm."""
    if not rounds_to_nearest():
        yield from ((chart, test) for chart, own in work for test in own)
        return
    for chart, own in work:
        for stages in sorted({test.stages for test in own if test.stages}):
            alike = [test for test in own if test.stages == stages]
            for start in range(0, len(alike), SOLVE_BATCH):
                check_time()
                yield from ((chart, test) for test in _unsolved(chart, alike[start : start + SOLVE_BATCH]))
    work = [(chart, others) for chart, own in work if (others := [test for test in own if not test.stages])]
    for group in in_groups([chart for chart, _ in work], [len(tests) for _, tests in work]):
        atlas = Atlas(ARRAYS, [work[number][0] for number in group])
        kinds: dict[tuple[bool, bool], list[tuple[int, CellTest]]] = {}
        for owner, number in enumerate(group):
            for test in work[number][1]:
                kinds.setdefault((test.narrowed is None, not test.focus), []).append((owner, test))
        for tests in kinds.values():
            for start in range(0, len(tests), atlas.batch_size):
                check_time()
                batch = tests[start : start + atlas.batch_size]
                with np.errstate(all="ignore"):
                    confirmed = passes(atlas.layout, _tables(atlas, batch), Cautious)
                yield from ((atlas.charts[owner], test) for owner, test in _left(batch, confirmed))


def _unsolved(chart: Chart, tests: list[CellTest]) -> list[CellTest]:
    """Tests with the same stages."""
    if len(tests) <= FEW_TO_SOLVE:
        return tests
    atlas, count, owners = Atlas(ARRAYS, [chart]), len(chart.sides), np.zeros(len(tests), dtype=int)
    ends = _columns([test.ends for test in tests], count)
    narrowed = _columns([test.narrowed or test.ends for test in tests], count)
    network = failure_network(ARRAYS, chart.goal, chart.coordinates)
    with np.errstate(all="ignore"):
        low, high = ARRAYS.interval(*(atlas.place(side, owners) for side in ends))
        least, most = (atlas.place(side, owners) for side in narrowed)
        sides, kept = [(low[k], high[k]) for k in range(count)], [(least[k], most[k]) for k in range(count)]
        is_empty, is_inside = solves(network, tests[0].stages, sides, kept, list(np.concatenate(ends == narrowed)))
    confirmed = is_empty | (is_inside & np.array([test.narrowed is not None for test in tests]))
    return _left(tests, confirmed)


def _left(tests: list[T], confirmed: Any) -> list[T]:
    """Each test needs an answer of its own."""
    return [test for test, is_confirmed in zip(tests, confirmed.tolist(), strict=True) if not is_confirmed]


def _tables(atlas: Atlas, batch: list[tuple[int, CellTest]]) -> Tables:
    """The tests are in the order of their owners. Either all are narrowed or none is, and so too for a focus."""
    layout, owners, tests = atlas.layout, np.array([owner for owner, _ in batch]), [test for _, test in batch]
    ends, narrowed = np.zeros((2, 2, layout.count, len(tests)), dtype=np.int64)
    digits = np.zeros((layout.count, len(tests)))
    for owner, start, count in zip(*np.unique(owners, return_index=True, return_counts=True), strict=True):
        rows, columns, own = atlas.rows[owner], slice(start, start + count), tests[start : start + count]
        ends[:, rows, columns] = _columns([test.ends for test in own], len(rows))
        if own[0].narrowed:
            narrowed[:, rows, columns] = _columns([test.narrowed for test in own], len(rows))
        if own[0].focus:
            text = "".join(test.focus for test in own).encode()
            digits[rows, columns] = np.frombuffer(text, dtype=np.uint8).reshape(count, -1).T - ord("0")
    entries = [
        (atlas.root_rows[owner][number], column, weight)
        for column, (owner, test) in enumerate(batch)
        for number, weight in test.weights
    ]
    rows, columns, values = np.array(entries, dtype=np.int64).T
    sums = np.zeros((layout.size, len(tests)), dtype=np.int64)
    np.add.at(sums, (rows, columns), values)
    cannot_wrap = np.bincount(columns, abs(values)) < 2**62  # many hypotheses may share one node
    weights, goal = np.where(cannot_wrap & (abs(sums) <= 2**53), sums, np.nan), atlas.goal_weights(owners)

    def sides(ends: Any) -> tuple[Rounded, Rounded]:
        return ARRAYS.interval(atlas.place(ends[0], owners), atlas.place(ends[1], owners))

    (low, high), stays = sides(ends), ends == narrowed
    return Tables(
        cell=(layout.table(low), layout.table(high)),
        narrowed=(atlas.place(narrowed[0], owners), atlas.place(narrowed[1], owners)) if tests[0].narrowed else None,
        stays=(stays[0], stays[1]),
        weights=Rounded(weights),
        focus=atlas.focus(low, high, digits) if tests[0].focus else None,
        goal=Rounded(goal),
        is_free=atlas.is_free[:, owners],
        limits=atlas.limits(owners),
        under_weights=layout.used(weights),
        under_goal=layout.used(goal),
    )


def _columns(lists: list[Any], count: int) -> Any:
    flat = np.fromiter(chain.from_iterable(lists), dtype=np.int64, count=2 * count * len(lists))
    return flat.reshape(len(lists), 2, count).transpose(1, 2, 0)


class ArrayGrid(Grid):
    """A grid whose tables are flat arrays."""

    A: ArrayArithmetic

    def axis_values(self, low: fmpq, high: fmpq, cells: int) -> Any:
        steps = self.A.from_floats(np.arange(cells + 1.0), exact=True)
        return self.A.number(low) + self.A.number((high - low) / cells) * steps

    def only(self, value: Number) -> Any:
        return value + self.A.from_floats(np.zeros(1), exact=True)

    def pointwise(self, function: Callable[..., Number], *columns: Any) -> Any:
        return function(*columns)

    def joined(self, function: Callable[..., Number], axes: tuple[int, ...], *tables: Table) -> Any:
        shapes = ([self.sizes[axis] if axis in table.axes else 1 for axis in axes] for table in tables)
        values = function(*(table.values.reshape(shape) for table, shape in zip(tables, shapes, strict=True)))
        return values.reshape(prod(self.sizes[axis] for axis in axes))


def grid_floor(root: Node, box: Box, cells: Sequence[tuple[int, int]], check_time: Callable[[], None]) -> fmpq | None:
    """A number that is at most the least value of `root` on a grid."""
    with np.errstate(all="ignore"):
        least = ArrayGrid(ARRAYS, box, cells, check_time).minimum(root)
        floor = float(least.value - least.error())
    return fmpq(*floor.as_integer_ratio()) if isfinite(floor) and rounds_to_nearest() else None
