"""The cells of a partition, and the one inequality by which a cell is closed or narrowed."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from operator import eq
from typing import Any, NamedTuple

from flint import fmpq

from certify.kernel.bounds.bounds import Bounds, least_product
from certify.kernel.bounds.columns import column
from certify.kernel.bounds.layout import Layout, Single, Table
from certify.kernel.bounds.narrowing import Network
from certify.kernel.errors import Rejected
from certify.kernel.expressions.arithmetic import Arithmetic, Exact, Number, Range
from certify.kernel.expressions.graph import Node, ordered
from certify.kernel.expressions.numbers import ONE, ZERO
from certify.kernel.expressions.operators import MUL, SUM, VARIABLE

from .goal import Box, Goal
from .limits import limits
from .solving import failure_network, solves

LATTICE = 2**52  # the ends of a cell are whole numbers of these parts of each side
FOCUS_PARTS = 9
MAX_KEPT_LAYOUTS = 200
MAX_BATCH, BATCH_ENTRIES = 128, 400_000  # cells, and cells times the rows of their tables


class Chart:
    """A goal as a function of `coordinates`, which range over `sides`. They are variables, or nodes taken as such."""

    def __init__(self, goal: Goal, coordinates: Sequence[Node], sides: Box, use_forms: bool) -> None:
        self.goal, self.coordinates, self.sides, self.use_forms = goal, coordinates, sides, use_forms
        self.roots = [goal.node, *(given.node for given in goal.given)]
        self.inner = ordered(self.roots, stop=coordinates)
        # Sets of coordinates: those that a node depends on, and those in which it is not plainly affine.
        reach = {node: 1 << k for k, node in enumerate(coordinates)}
        bent = dict.fromkeys(coordinates, 0)
        if len(reach) < len(coordinates):
            raise Rejected("a coordinate is repeated")
        for node in self.inner:
            if node.op is VARIABLE:
                raise Rejected(f"{goal.space.name_of(node.data)} is not among the coordinates")
            reach[node] = bent[node] = 0
            for argument in node.args:
                reach[node] |= reach[argument]
                bent[node] |= bent[argument]
            if node.op is MUL:
                bent[node] |= reach[node.args[0]] & reach[node.args[1]]
            elif node.op is not SUM:
                bent[node] = reach[node]
        constrained = 0
        for hypothesis in self.roots[1:]:
            constrained |= reach[hypothesis]
        self.limits = limits(self.inner, goal.given)
        self.is_free = [not constrained >> k & 1 for k in range(len(coordinates))]
        self.is_affine = [not (constrained | bent[goal.node]) >> k & 1 for k in range(len(coordinates))]

    def box(self, ends: Sequence[int]) -> Box:
        """The sides of a cell, whose `ends` are all the low ones and then all the high ones."""
        return tuple(
            (low + (high - low) * ends[k] / LATTICE, low + (high - low) * ends[len(self.sides) + k] / LATTICE)
            for k, (low, high) in enumerate(self.sides)
        )


class CellTest(NamedTuple):
    """If the goal fails in the cell `ends`, then it fails in `narrowed`. With no `narrowed`, it does not fail there.

    `weights` has pairs of a root's number and its weight, such that sum(weight*root) <= 0 where the goal fails.
    `focus` is empty, or has a digit for each coordinate. A test with `stages` has neither, and is made by `solves`.
    """

    ends: list[int]
    narrowed: list[int] | None
    weights: Sequence[tuple[int, int]]
    focus: str
    stages: str = ""


class Tables(NamedTuple):
    """Tests in a layout. `goal` has the weight 1 on the goal's node, and `is_free` has the chart's."""

    cell: tuple[Table, Table]
    narrowed: tuple[Table, Table] | None
    stays: tuple[Table, Table]  # whether each end is the same in both
    weights: Table
    focus: Table | None
    goal: Table
    is_free: Table
    limits: Mapping[int, Range]
    under_weights: Table | None = None
    under_goal: Table | None = None


def passes(layout: Layout, tables: Tables, kind: type[Bounds] = Bounds) -> Any:
    """Whether each test is confirmed. Each slab that narrowing cuts off is closed, or the goal falls away from it."""
    A, (low, high) = layout.A, tables.cell
    bounds = kind(layout, low, high, tables.limits)
    least, coefficients = bounds.affine(tables.weights, tables.under_weights, tables.focus)
    if tables.narrowed is None:
        return (least > 0) | (bounds.plain(tables.weights) > 0)
    slope_low, slope_high = bounds.derivatives(tables.goal, tables.under_goal)
    confirmed = True
    for rows in layout.inputs:
        coefficient, is_free = coefficients[rows], tables.is_free[rows]
        others = least - least_product(A, coefficient, low[rows], high[rows])
        below = others + least_product(A, coefficient, low[rows], tables.narrowed[0][rows]) > 0
        above = others + least_product(A, coefficient, tables.narrowed[1][rows], high[rows]) > 0
        below |= tables.stays[0][rows] | (is_free & (slope_high[rows] < 0))
        above |= tables.stays[1][rows] | (is_free & (slope_low[rows] > 0))
        confirmed &= layout.every(below & above)
    return confirmed


class Tester:
    """Makes the tests of one chart: one in any arithmetic, or several that are alike on columns."""

    def __init__(self, chart: Chart) -> None:
        self.chart = chart
        self._layouts: dict[object, tuple[Single, list[bool]]] = {}
        self._networks: dict[Arithmetic, Network] = {}

    def batches(self, tests: Sequence[CellTest]) -> Iterator[list[CellTest]]:
        """Tests that are alike, few enough that their tables are small."""
        chart, kinds = self.chart, defaultdict(list)
        for test in tests:
            kinds[test.stages, not test.narrowed, not test.focus, tuple(self._weights(test))].append(test)
        tables = len(chart.sides) if chart.use_forms or any(test.stages for test in tests) else 1
        size = max(1, min(MAX_BATCH, BATCH_ENTRIES // (tables * (len(chart.sides) + len(chart.inner)))))
        for alike in kinds.values():
            for start in range(0, len(alike), size):
                yield alike[start : start + size]

    def passes(self, tests: Sequence[CellTest], A: Arithmetic) -> Any:
        if tests[0].stages:
            # Rationals would grow without limit in a Newton step.
            return self._solves(tests, A.inexact if isinstance(A, Exact) else A)
        chart, count = self.chart, len(self.chart.sides)
        totals = [self._weights(test) for test in tests]
        layout, used = self._layout(A, tuple(totals[0]))
        weights, goal, focus, narrowed = layout.table([]), layout.table([]), None, None
        for root in totals[0]:
            weights[layout.row[root]] = column([fmpq(own[root]) for own in totals], A.number)
        goal[layout.row[chart.goal.node]] = A.number(ONE)
        if tests[0].focus:
            focus = layout.table(self._points(A, [_focus(test) for test in tests], FOCUS_PARTS))
        low, high = self._corners(A, [test.ends for test in tests])
        if tests[0].narrowed:
            narrowed = self._corners(A, [test.narrowed for test in tests])
        stays, nan = _stays(tests), A.reciprocal(A.number(ZERO))
        known = {
            layout.row[node] - count: (nan if low is None else A.number(low), nan if high is None else A.number(high))
            for node, (low, high) in chart.limits.items()
            if node in layout.row
        }
        cell = layout.table(low), layout.table(high)
        tables = Tables(
            cell, narrowed, (stays[:count], stays[count:]), weights, focus, goal, chart.is_free, known, used
        )
        return passes(layout, tables)

    def _solves(self, tests: Sequence[CellTest], A: Arithmetic) -> Any:
        if A not in self._networks:
            self._networks[A] = failure_network(A, self.chart.goal, self.chart.coordinates)
        sides = list(zip(*self._corners(A, [test.ends for test in tests]), strict=True))
        if not tests[0].narrowed:
            return solves(self._networks[A], tests[0].stages, sides, [], [])[0]
        kept = list(zip(*self._corners(A, [test.narrowed for test in tests]), strict=True))
        is_empty, is_inside = solves(self._networks[A], tests[0].stages, sides, kept, _stays(tests))
        return is_empty | is_inside

    def _weights(self, test: CellTest) -> dict[Node, int]:
        totals: Counter[Node] = Counter()
        for number, weight in test.weights:
            totals[self.chart.roots[number]] += weight
        return {root: weight for root, weight in totals.items() if weight}

    def _corners(self, A: Arithmetic, cells: Sequence[Any]) -> tuple[list[Number], list[Number]]:
        count = len(self.chart.sides)
        return self._points(A, [ends[:count] for ends in cells]), self._points(A, [ends[count:] for ends in cells])

    def _points(self, A: Arithmetic, points: Sequence[Sequence[int]], finer: int = 1) -> list[Number]:
        """The coordinates of points on the lattice, or on one that is `finer` times finer."""

        def number(low: fmpq, step: fmpq, place: int) -> Number:
            return A.number(low + step * place)

        sides = zip(self.chart.sides, zip(*points, strict=True), strict=True)
        return [column(places, partial(number, low, (high - low) / (LATTICE * finer))) for (low, high), places in sides]

    def _layout(self, A: Arithmetic, weighted: tuple[Node, ...]) -> tuple[Single, list[bool]]:
        """The layout of the goal and the weighted roots, and which of its nodes are under those roots."""
        if (A, weighted) not in self._layouts:
            if len(self._layouts) > MAX_KEPT_LAYOUTS:
                self._layouts.clear()
            layout = Single(A, [self.chart.goal.node, *weighted], self.chart.coordinates, self.chart.use_forms)
            under = set(ordered(weighted, stop=self.chart.coordinates))
            self._layouts[A, weighted] = layout, [node in under for node in layout.row]
        return self._layouts[A, weighted]


def _focus(test: CellTest) -> list[int]:
    """Its places on a lattice that is FOCUS_PARTS times finer."""
    sides = zip(test.focus, test.ends, test.ends[len(test.focus) :], strict=False)
    return [low * FOCUS_PARTS + (high - low) * int(digit) for digit, low, high in sides]


def _stays(tests: Sequence[CellTest]) -> list[Any]:
    """For each end, whether narrowing leaves it."""
    same = [list(map(eq, test.ends, test.narrowed or test.ends)) for test in tests]
    return [column(end, bool) for end in zip(*same, strict=True)]
