"""The kernel's narrowing on a batch of cells: which stages pay, what is left of each cell, and where to cut it."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from certify.kernel.bounds.arrays import ARRAYS, LARGEST
from certify.kernel.bounds.narrowing import Narrowing, Network, Row
from certify.kernel.expressions.arithmetic import LADDER
from certify.kernel.expressions.operators import MUL, SUM
from certify.kernel.goals.cells import LATTICE, Chart
from certify.kernel.goals.goal import Box
from certify.kernel.goals.solving import allows_newton, failure_network
from certify.numerics.floats import FLOATS, Array, Floats
from certify.numerics.rationals import approximate

STAGES, PROPAGATION = "ppnpn", "pp"
HALVINGS_WITHOUT_CUT = 3  # a cell whose volume has just been halved this often is narrowed again before it is cut
MANY_COORDINATES = 20  # with more, a Newton step is so costly that it waits until propagation stalls
PRICES = {"p": 0.2, "n": 0.5}  # the halvings of a cell's volume that make a stage worth its replay
FEW_CELLS = 6  # Arb is done with these before arrays have started
MAX_DOUBTFUL = 32  # cells of a batch that go to Arb because floats overflow on them or disagree
TINY = 1e-6  # a share of the size of a number; on a cell this small, plain floats are mostly noise


class Lattice:
    """A place k is base + step*(k - origin). The origin is nearest to 0, so that errors are relative."""

    def __init__(self, chart: Chart) -> None:
        self.sides = [(low, (high - low) / LATTICE) for low, high in chart.sides]
        origins = [min(int((-low / step).floor()), LATTICE) if low < 0 and step else 0 for low, step in self.sides]
        self.origin = np.array(origins)[:, None]
        self.base = np.array(
            [[approximate(low + step * k)] for (low, step), k in zip(self.sides, origins, strict=True)]
        )
        self.step = np.array([[approximate(step)] for _, step in self.sides])
        self.within = cache(self._within)

    def points(self, places: Array) -> Array:
        points: Array = self.base + self.step * (places - self.origin)
        return points

    def _within(self, box: Box) -> Array:
        """The first and the last place of each side that is in `box`."""
        places = []
        for (low, step), (first, last) in zip(self.sides, box, strict=True):
            ends = (((first - low) / step).ceil(), ((last - low) / step).floor()) if step else (0, LATTICE)
            places.append([min(max(int(end), -1), LATTICE + 1) for end in ends])
        return np.array(places).T[:, :, None]


class Padded(Floats):
    """Floats whose ranges are widened by a share `pad` of each end, and count as unbounded where arrays' do."""

    def __init__(self, pad: float) -> None:
        self.pad = pad

    def interval(self, low: Array, high: Array) -> tuple[Array, Array]:
        low, high = np.minimum(low, LARGEST / 4), np.maximum(high, -LARGEST / 4)
        return self.nearby(low - (self.pad * abs(low) + 1e-50)), self.nearby(high + (self.pad * abs(high) + 1e-50))

    def nearby(self, x: Array) -> Array:
        return np.where(abs(x) < LARGEST / 2, x, np.nan)


class Narrowed(NamedTuple):
    """For each cell: no move or one, what is left, how often that halves its volume, and the use of a cut."""

    moves: list[list[Any]]
    is_empty: Array
    ends: Array
    halvings: Array
    scores: Array


class Trace(NamedTuple):
    """Cells come last. `sides` and `is_empty` start with the stage, and `ranges` has the two ends of every node."""

    sides: Array
    is_empty: Array
    ranges: Array


class Contractor:
    """If it is `careful`, the kernel's own arrays must agree with the floats, so that the replay confirms each move."""

    def __init__(self, chart: Chart, lattice: Lattice, careful: bool) -> None:
        self.chart, self.lattice, self.careful = chart, lattice, careful
        self.stages = STAGES if allows_newton(chart.goal, chart.coordinates) else STAGES.replace("n", "")
        self.floats = failure_network(FLOATS, chart.goal, chart.coordinates)
        arithmetics = Padded(3e-13), Padded(2e-15), ARRAYS
        self.loose, self.tight, self.rigorous = (failure_network(A, chart.goal, chart.coordinates) for A in arithmetics)
        LADDER[0].activate()
        self.balls = failure_network(LADDER[0], chart.goal, chart.coordinates)

    def narrow(self, ends: Array) -> Narrowed:
        if ends.shape[1] > MANY_COORDINATES:
            found = self._narrow(ends, PROPAGATION)
            if (found.halvings > HALVINGS_WITHOUT_CUT).all():
                return found
        return self._narrow(ends, self.stages)

    def _narrow(self, ends: Array, stages: str) -> Narrowed:
        trace, each = self._trace(ends, stages), np.arange(ends.shape[-1])
        shifts, cuts = self._cuts(ends, trace.sides)
        widths = ends[1] - ends[0] + 1
        left = widths - (cuts << shifts[:, None]).sum(axis=1)
        halvings = np.where(trace.is_empty, 1e6, np.log2(widths / left).sum(axis=1))
        worth = halvings - np.cumsum([PRICES[stage] for stage in stages])[:, None]
        best = worth.argmax(axis=0)
        is_empty, pays = trace.is_empty[best, each], worth[best, each] > 0
        shifts, cuts = shifts[best, :, each].T, np.where(pays & ~is_empty, cuts[best, :, :, each].transpose(1, 2, 0), 0)
        rows = np.broadcast_to(np.arange(1, len(shifts) + 1)[:, None], shifts.shape)
        moves: list[list[Any]] = []
        for last, empty, sides in zip(best.tolist(), is_empty, np.stack([rows, shifts, *cuts]).T.tolist(), strict=True):
            kept = [number for side in sides if side[2] or side[3] for number in side]
            move = {"solve": stages[: last + 1]}
            moves.append([move] if empty else [{**move, "to": kept}] if kept else [])
        narrowed = np.stack([ends[0] + (cuts[0] << shifts), ends[1] - (cuts[1] << shifts)])
        return Narrowed(moves, is_empty, narrowed, np.where(pays, halvings[best, each], 0), self._scores(trace.ranges))

    def looks_empty(self, ends: Array) -> Array:
        """A quick look, by propagation alone."""
        return np.asarray(self._on_arrays(self.loose, ends, PROPAGATION).is_empty[-1])

    def _room(self, ends: Array, sides: Array) -> Array:
        """How many places a narrowed side is widened by, for another arithmetic. An end near 0 keeps its size."""
        step, least, most = self.lattice.step, sides[:, 0], sides[:, 1]
        room = np.minimum((most - least) / 100, np.minimum(abs(least), abs(most)) / 20 + 1e-3)
        room = np.nan_to_num((room + 1e-12 * np.maximum(abs(least), abs(most))) / step, posinf=0)
        return np.asarray(np.clip(room, 4 + 1e-7 * np.minimum(ends[1] - ends[0], 1 / step), LATTICE))

    def _cuts(self, ends: Array, sides: Array) -> tuple[Array, Array]:
        """What each stage takes off each end, in units of 2**shift places."""
        room, (low, high) = self._room(ends, sides), self.lattice.points(ends)
        taken = np.stack([sides[:, 0] - low, high - sides[:, 1]], axis=1) / self.lattice.step
        shifts, taken = np.log2(room).astype(np.int64), np.nan_to_num(taken, posinf=0) - room[:, None]
        return shifts, np.clip(taken, 0, LATTICE).astype(np.int64) >> shifts[:, None]

    def _trace(self, ends: Array, stages: str) -> Trace:
        """Floats are believed where it makes no difference how they round. Some of the other cells go to Arb."""
        if ends.shape[-1] <= FEW_CELLS:
            return self._on_balls(ends, stages)
        low, high = self.lattice.points(ends)
        is_delicate = self.careful or (high - low < TINY * (abs(low) + 1)).all(axis=0).any()
        trace = self._on_arrays(self.loose, ends, stages)
        second = self._on_arrays(self.rigorous if is_delicate else self.tight, ends, stages)
        differs = self._differ(ends, trace, second)
        is_unbounded = ~np.isfinite(trace.ranges).all(axis=(0, 1)) & ~trace.is_empty[-1]
        is_doubtful = (differs.any(axis=0) & ~(trace.is_empty & ~differs).any(axis=0)) | is_unbounded
        trace.is_empty[differs], trace.sides.transpose(0, 3, 1, 2)[differs] = False, np.nan
        if len(columns := np.flatnonzero(is_doubtful)[:MAX_DOUBTFUL]):
            for whole, part in zip(trace, self._on_balls(ends[..., columns], stages), strict=True):
                whole[..., columns] = part
        return trace

    def _differ(self, ends: Array, first: Trace, second: Trace) -> Array:
        """For each stage and cell."""
        gaps = abs(first.sides - second.sides).max(axis=1)
        is_close = (gaps <= self._room(ends, first.sides) * self.lattice.step / 2).all(axis=1)
        return np.asarray((first.is_empty != second.is_empty) | ~(first.is_empty | is_close))

    def _on_arrays(self, network: Network, ends: Array, stages: str) -> Trace:
        A: Any = network.A
        low, high = self.lattice.points(ends)
        pad = 2e-15 * (np.maximum(-low, high) + abs(self.lattice.base))
        sides = [(A.from_floats(a, True), A.from_floats(b, True)) for a, b in zip(low - pad, high + pad, strict=True)]

        def floats(ranges: list[Any]) -> Array:
            table = np.empty((2, len(ranges), ends.shape[-1]))
            for row, pair in enumerate(ranges):
                table[0, row], table[1, row] = (end.value if A is ARRAYS else end for end in pair)
            return table

        return self._traced(Narrowing(network, sides), stages, floats)

    def _on_balls(self, ends: Array, stages: str) -> Trace:
        A, traces = self.balls.A, []
        A.activate()
        for cell in ends.reshape(-1, ends.shape[-1]).T.tolist():
            sides = [(A.number(low), A.number(high)) for low, high in self.chart.box(cell)]
            traces.append(self._traced(Narrowing(self.balls, sides), stages, _floats_of_balls))
        return Trace(*(np.concatenate(parts, axis=-1) for parts in zip(*traces, strict=True)))

    def _traced(self, narrowing: Narrowing, stages: str, floats: Callable[[list[Any]], Array]) -> Trace:
        sides, is_empty = [], []
        for stage in stages:
            if not np.all(narrowing.is_empty):
                narrowing.run(stage)
            sides.append(floats(narrowing.ranges[: narrowing.network.count]))
            is_empty.append(np.broadcast_to(narrowing.is_empty, sides[-1].shape[-1]))
        return Trace(np.array(sides), np.array(is_empty), floats(narrowing.ranges))

    def _scores(self, ranges: Array) -> Array:
        """Where a node is unbounded, the longest side is cut."""
        widths = ranges[1] - ranges[0]
        relative = np.nan_to_num(widths[: self.floats.count] / self.lattice.step)
        blame = np.where(np.isfinite(widths).all(axis=0), np.nan_to_num(_blame(self.floats, ranges)), 0)
        return np.asarray(blame / (blame.max(axis=0) + 1e-300) + 0.01 * relative / (relative.max(axis=0) + 1e-300))


def _blame(network: Network, ranges: Array) -> Array:
    """The share of each equation's range that is not affine, put down to the sides whose widths cause it."""
    widths = ranges[1] - ranges[0]
    state = Narrowing(network, list(zip(*ranges[:, : network.count], strict=True)))
    state.ranges = list(zip(*ranges, strict=True))
    # Per unit of a node's width: how much the equations move, and how much error they get.
    weight, blame = np.zeros_like(widths), np.zeros_like(widths)
    for row, _ in network.signs:
        low, high = state.image(network.rows[row]) if row in network.rows else ranges[:, row]
        weight[row] = np.where((low < 0) & (high > 0), FLOATS.reciprocal(high - low), 0)
    for row, node in reversed(network.rows.items()):
        slopes, error = _slopes_and_error(state, node)
        for k, slope in zip(node.arguments, slopes, strict=True):
            weight[k] += np.fmax(weight[row] * slope, 0)
            blame[k] += np.fmax(blame[row] * slope + weight[row] * error / widths[k], 0)
    return np.asarray((blame * widths)[: network.count])


def _slopes_and_error(state: Narrowing, node: Row) -> tuple[list[Any], Any]:
    """About how steep a node is in each argument, and how far it is from affine."""
    if node.operator is SUM:
        return [abs(term.weight) for term in node.terms], 0
    arguments = [state.ranges[k] for k in node.arguments]
    if node.operator is MUL:
        (a, b), (c, d) = arguments
        return [np.maximum(-c, d), np.maximum(-a, b)], (b - a) * (d - c) / 4
    chords, _, radius = node.operator.relax(FLOATS, state.image(node), *arguments)
    slopes = [abs(chord) + 4 * radius / (high - low) for chord, (low, high) in zip(chords, arguments, strict=True)]
    return slopes, 4 * radius


def _floats_of_balls(ranges: list[Any]) -> Array:
    return np.array([(float(low.lower()), float(high.upper())) for low, high in ranges]).T[:, :, None]
