"""The best weights for a barrier with given slopes, by linear programs.

Weights differ by hundreds of orders of magnitude. So all values are kept as logarithms, and each program is scaled by
the barrier that the last one found, which it may raise by the factor MAX_RAISE.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from certify.numerics.floats import Array
from certify.numerics.lp import LinearProgram, Status

MAX_RAISE = 1e5
MAX_LEVEL = 696.0  # exp(-696) is about 5e-303
MAX_GROWTH = 300.0  # of a term's logarithm in one step
NEGLIGIBLE = 1e-9
SPARE = 0.03  # added to logarithms, so that the prover has room
STALLED = 0.03
CLOSING_ROUNDS = 3
PATIENCE = 1.0  # seconds' worth of iterations for one program, since the solver can stall on these


class Samples(NamedTuple):
    """Each array has a row per point and a column per term, and holds slopes . point.

    `growth(step, rows, columns)` is the logarithm of the factor by which that step multiplies those terms, in
    expectation, at those rows of `safe`. `first` are the rows that the first program has. `seed` has the
    offsets of a barrier that scales that program: from none, steep terms are never reached where T is long and thin.
    """

    safe: Array
    first: Array
    hazard: Array
    start: Array
    anchor: Array
    growth: Callable[[int, Array, Array], Array]
    seed: Array | None = None

    @property
    def is_empty(self) -> bool:
        return not all(map(len, (self.safe, self.safe.T, self.first, self.hazard, self.start)))


class Knots(NamedTuple):
    """The times of the knots. A `steady` barrier is the same at all of them. `last` has fixed offsets for the last."""

    times: Sequence[int]
    steady: bool = False
    last: Array | None = None


class Weights(NamedTuple):
    """Logarithms: of each knot's weights, of the barrier at the start, of each stage's leak, and of the risk."""

    offsets: Array
    start: float
    leaks: Array
    risk: float

    def loosened(self, rise: float) -> "Weights":
        """The same barrier, of which less is claimed."""
        return Weights(self.offsets, self.start + rise, self.leaks + rise, self.risk + rise)

    def scaled(self, rise: float) -> "Weights":
        return self.loosened(rise)._replace(offsets=self.offsets + rise)


def log_sum(values: Array, axis: int = -1) -> Array:
    top = np.nan_to_num(values.max(axis=axis, keepdims=True, initial=-np.inf), neginf=0)
    total: Array = np.log(np.exp(values - top).sum(axis=axis)) + top.squeeze(axis)
    return total


class _Check:
    """One step at which the programs ask for decrease, at the points `rows`. It is `between` two knots."""

    def __init__(self, samples: Samples, knots: Knots, stage: int, step: int) -> None:
        self.samples, self.stage, self.step = samples, stage, step
        self.between = (0, 0) if knots.steady else (stage, stage + 1)
        self.unit = 1 / (knots.times[stage + 1] - knots.times[stage])
        self.share = (step - knots.times[stage]) * self.unit
        self.rows, self.growth = np.empty(0, dtype=int), np.empty((0, samples.safe.shape[1]))
        self.add(samples.first)

    def add(self, rows: Array) -> None:
        rows = np.setdiff1d(rows, self.rows)
        growth = self.samples.growth(self.step, rows, np.arange(self.growth.shape[1]))
        self.rows, self.growth = np.append(self.rows, rows), np.vstack([self.growth, growth])

    def rises(self, growth: Array, margin: float) -> list[tuple[int, Array]]:
        """For each knot, the expected rise of the barrier per unit of each term, with a margin for the prover."""
        rise = np.expm1(np.minimum(growth, MAX_GROWTH))
        rise += margin * abs(rise)
        if self.between[0] == self.between[1]:
            return [(0, rise)]
        later = self.share + self.unit
        return [
            (self.between[0], (1 - later) * rise - (1 - margin / 2) * self.unit),
            (self.between[1], later * np.maximum(rise, np.expm1(np.minimum(growth, 0) * (1 - margin))) + self.unit),
        ]

    def leaks(self, offsets: Array, margin: float) -> Array:
        """The logarithm of the expected rise at every safe point."""
        safe, columns = self.samples.safe, np.flatnonzero(np.isfinite(offsets[list(self.between)]).any(axis=0))
        growth = self.samples.growth(self.step, np.arange(len(safe)), columns)
        parts = self.rises(growth, margin)
        sizes = np.hstack([safe[:, columns] + offsets[knot, columns] + np.log(abs(rise)) for knot, rise in parts])
        top = np.nan_to_num(sizes.max(axis=1, initial=-np.inf), neginf=0)
        total = (np.sign(np.hstack([rise for _, rise in parts])) * np.exp(sizes - top[:, None])).sum(axis=1)
        leaks: Array = top + np.log(np.maximum(total, 0))
        return leaks


class Fit:
    """Maximises the level of the barrier on the hazard, while its start and its leaks add up to at most 1."""

    def __init__(self, samples: Samples, knots: Knots, margin: float) -> None:
        self.samples, self.knots, self.margin = samples, knots, margin
        self.lengths = np.diff(np.array(knots.times, dtype=float))
        self.checks = [_Check(samples, knots, stage, step) for stage, step in _checked_steps(knots)]
        self.offsets = np.full((1 if knots.steady else len(knots.times), samples.safe.shape[1]), -np.inf)
        self.level, self.leak_units = 0.0, -np.log(self.lengths * len(self.lengths))
        self.work = 0.0

    def best(self, enough: float, work: float, check_time: Callable[[], None]) -> Weights | None:
        """Stops at the logarithm `enough` of the risk, or after about `work` microseconds."""
        best, closing, ceiling = None, 0, min(MAX_LEVEL, 1 - enough)
        if self.samples.seed is not None:
            self._begin_with(self.samples.seed + self.leak_units.min(), ceiling)
        while closing <= (CLOSING_ROUNDS if self.samples.seed is None else 3 * CLOSING_ROUNDS):
            check_time()
            before = self.level
            if not self._solve(ceiling):
                break
            found = self._measure()
            if best is None or found.risk < best.risk:
                best = found
            has_settled = self.level < before + 1 or self.level >= ceiling - STALLED
            if best.risk <= enough or (has_settled and best.risk < 0.35 - self.level):
                break
            if has_settled or self.work > work:
                closing, ceiling = closing + 1, min(ceiling, self.level + (1 if has_settled else 0))
        return best

    def _begin_with(self, offsets: Array, ceiling: float) -> None:
        """Lowered if need be, to at most 1 at the start and little more than the ceiling on the hazard."""
        level = log_sum(self.samples.hazard + offsets).min() - 3
        excess = max(0, level - ceiling, log_sum(self.samples.start + offsets).max())
        self.offsets[:], self.level = offsets - excess, max(0, level - excess)

    def _heights(self, knot: int, points: Array) -> Array:
        """The size that the barrier is taken to have."""
        floor = self.leak_units[min(knot, len(self.leak_units) - 1)] + 3
        heights: Array = np.logaddexp(log_sum(points + self.offsets[knot]), floor)
        return heights

    def _units(self) -> Array:
        """For each term, the greatest weight at which neither it nor its rise is above the barrier."""
        samples, units = self.samples, np.empty_like(self.offsets)
        points = np.vstack([samples.safe[samples.first], samples.hazard])
        for knot in range(len(units)):
            units[knot] = (self._heights(knot, points)[:, None] - points).min(axis=0)
        for check in self.checks:
            points = samples.safe[check.rows]
            here = np.maximum(*(self._heights(knot, points) for knot in check.between))[:, None]
            for knot, rise in check.rises(check.growth, self.margin):
                room = np.where(check.growth < MAX_GROWTH, here - points - np.log(np.maximum(rise, 0)), -np.inf)
                units[knot] = np.minimum(units[knot], room.min(axis=0))
        if self.knots.last is not None:
            units[-1] = self.knots.last + self.level
        return units

    def _program(self, units: Array) -> tuple[Array, Array]:
        """Rows and their upper limits. The columns are the weights, the leaks, the start and the level."""
        samples, count, stages = self.samples, units.shape[1], len(self.lengths)
        width, blocks = units.size + stages + 2, []

        def add(parts: Sequence[tuple[int, Array]], points: Array, column: int, size: float) -> None:
            """Rows that ask for the sum of the parts to be at most the variable `column`, whose unit is `size`."""
            sizes = [points + units[knot] + np.log(abs(factor)) for knot, factor in parts]
            top = np.maximum(np.max([own.max(axis=1) for own in sizes], axis=0), size)
            block = np.zeros((len(points), width))
            for (knot, factor), own in zip(parts, sizes, strict=True):
                block[:, knot * count : (knot + 1) * count] = np.sign(factor) * np.exp(own - top[:, None])
            block[:, column] = -np.exp(size - top)
            blocks.append(block)

        for check in self.checks:
            parts, stage = check.rises(check.growth, self.margin), check.stage
            add(parts, samples.safe[check.rows], units.size + stage, self.leak_units[stage])
        add([(0, np.ones(1))], samples.start, -2, 0)
        free_knots = len(units) if self.knots.last is None else len(units) - 1
        for knot in range(free_knots):
            add([(knot, np.full(1, 1.25))], samples.anchor, -1, self.level)
            add([(knot, np.ones(1))], samples.hazard, -1, self.level)
            blocks[-1] *= -1
        total = np.concatenate([np.zeros(units.size), np.full(stages, 1 / stages), [1, 0]])
        matrix = np.vstack([*blocks, total])
        if self.knots.last is not None:  # these weights are fixed multiples of the level
            matrix[:, -1] += matrix[:, units.size - count : units.size].sum(axis=1)
            matrix[:, units.size - count : units.size] = 0
        matrix[abs(matrix) < NEGLIGIBLE] = 0
        return matrix, np.append(np.zeros(len(matrix) - 1), 1)

    def _solve(self, ceiling: float) -> bool:
        units = self._units()
        matrix, limits = self._program(units)
        most, cost = np.full(matrix.shape[1], MAX_RAISE), np.full(matrix.shape[1], 1e-5)
        most[-1], cost[-1] = min(MAX_RAISE / 10, np.exp(ceiling - self.level)), -1
        self.work += 3000 + np.count_nonzero(matrix) * min(matrix.shape) / 100
        solution = LinearProgram(matrix, (-np.inf, limits), (0, most)).minimise(cost, PATIENCE)
        if solution.status is not Status.OPTIMAL or not solution.point[-1] > 0:
            return False
        found = solution.point[: units.size].reshape(units.shape)
        if self.knots.last is not None:
            found[-1] = solution.point[-1]
        self.offsets = units + np.log(np.where(found > NEGLIGIBLE, found, 0))
        self.level += np.log(solution.point[-1])
        return True

    def _measure(self) -> Weights:
        """The bound that the weights give on all samples. The points that spoil it most join the next program."""
        samples, leaks = self.samples, self.leak_units - 4
        for check in self.checks:
            own = check.leaks(self.offsets, self.margin / 2)
            leaks[check.stage] = max(leaks[check.stage], own.max())
            allowed = own[check.rows].clip(max=0).max(initial=self.leak_units[check.stage] - 4)
            faults = np.flatnonzero(own > allowed + 0.1)
            check.add(faults[:: 1 + 4 * len(faults) // len(samples.first)])
            check.add(np.array([own.argmax()]))
        level = min(log_sum(samples.hazard + knot).min() for knot in self.offsets) - SPARE
        offsets = self.offsets - level
        if self.knots.last is not None:
            level = self.level - 2 * SPARE
            offsets = np.vstack([self.offsets[:-1] - level, self.knots.last])
        start = max(log_sum(samples.start + offsets[0]).max(), -level - 4) + SPARE
        leaks += 4 * SPARE - level
        return Weights(offsets, start, leaks, float(log_sum(np.append(leaks + np.log(self.lengths), start))))


def _checked_steps(knots: Knots) -> Iterator[tuple[int, int]]:
    """Each stage with its first, its middle and its last step."""
    for stage, (first, end) in enumerate(pairwise(knots.times)):
        steps = {first} if knots.steady else {first, (first + end) // 2, end - 1}
        yield from ((stage, step) for step in sorted(steps))
