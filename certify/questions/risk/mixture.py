"""The best weights for a barrier with given slopes, by linear programs.

Weights differ by hundreds of orders of magnitude. So all values are kept as logarithms, and each program is scaled by
the barrier that the last one found, which it may raise by the factor GROWTH.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from certify.numerics.lp import LinearProgram, Status
from certify.numerics.program import Array

GROWTH = 1e5
MAX_LEVEL = 696.0  # exp(-696) is about 5e-303
MAX_GROWTH = 300.0  # of a term's logarithm in one step
NEGLIGIBLE = 1e-9
SPARE = 0.03  # added to logarithms, so that the prover has room
STALLED = 0.03
CLOSING_ROUNDS = 3
PATIENCE = 3.0  # seconds for one program, since the solver can stall on these


class Terrain(NamedTuple):
    """Samples of a problem. Each array has a row per point and a column per term, and holds slopes . point.

    `growth(step, rows, columns)` is the logarithm of the factor by which that step multiplies those terms, in
    expectation, at those rows of `safe`. `first` are the rows that the first program has.
    """

    safe: Array
    first: Array
    hazard: Array
    start: Array
    anchor: Array
    growth: Callable[[int, Array, Array], Array]


class Plan(NamedTuple):
    """The times of the knots. A `steady` barrier is the same at all of them. `last` has fixed offsets for the last."""

    times: Sequence[int]
    steady: bool = False
    last: Array | None = None


class Mixture(NamedTuple):
    """Logarithms: of each knot's weights, of the barrier at the start, of each stage's leak, and of the risk."""

    offsets: Array
    start: float
    leaks: Array
    risk: float


def log_sum(values: Array, axis: int = -1) -> Array:
    top = np.nan_to_num(values.max(axis=axis, keepdims=True, initial=-np.inf), neginf=0)
    total: Array = np.log(np.exp(values - top).sum(axis=axis)) + top.squeeze(axis)
    return total


class _Moment:
    """One step at which the programs ask for decrease, at the points `rows`."""

    def __init__(self, terrain: Terrain, plan: Plan, stage: int, step: int) -> None:
        self.terrain, self.stage, self.step = terrain, stage, step
        self.knots = (0, 0) if plan.steady else (stage, stage + 1)
        self.unit = 1 / (plan.times[stage + 1] - plan.times[stage])
        self.share = (step - plan.times[stage]) * self.unit
        self.rows, self.growth = np.empty(0, dtype=int), np.empty((0, terrain.safe.shape[1]))
        self.add(terrain.first)

    def add(self, rows: Array) -> None:
        rows = np.setdiff1d(rows, self.rows)
        growth = self.terrain.growth(self.step, rows, np.arange(self.growth.shape[1]))
        self.rows, self.growth = np.append(self.rows, rows), np.vstack([self.growth, growth])

    def rises(self, growth: Array, margin: float) -> list[tuple[int, Array]]:
        """For each knot, the expected rise of the barrier per unit of each term, with a margin for the prover."""
        rise = np.expm1(np.minimum(growth, MAX_GROWTH))
        rise += margin * abs(rise)
        if self.knots[0] == self.knots[1]:
            return [(0, rise)]
        later = self.share + self.unit
        return [
            (self.knots[0], (1 - later) * rise - (1 - margin / 2) * self.unit),
            (self.knots[1], later * np.maximum(rise, np.expm1(np.minimum(growth, 0) * (1 - margin))) + self.unit),
        ]

    def leaks(self, weights: Array, margin: float) -> Array:
        """The logarithm of the expected rise at every safe point."""
        safe, columns = self.terrain.safe, np.flatnonzero(np.isfinite(weights[list(self.knots)]).any(axis=0))
        growth = self.terrain.growth(self.step, np.arange(len(safe)), columns)
        parts = self.rises(growth, margin)
        sizes = np.hstack([safe[:, columns] + weights[knot, columns] + np.log(abs(rise)) for knot, rise in parts])
        top = np.nan_to_num(sizes.max(axis=1, initial=-np.inf), neginf=0)
        total = (np.sign(np.hstack([rise for _, rise in parts])) * np.exp(sizes - top[:, None])).sum(axis=1)
        leaks: Array = top + np.log(np.maximum(total, 0))
        return leaks


class Fit:
    """Maximises the level of the barrier on the hazard, while its start and its leaks add up to at most 1."""

    def __init__(self, terrain: Terrain, plan: Plan, margin: float) -> None:
        self.terrain, self.plan, self.margin = terrain, plan, margin
        self.lengths = np.diff(np.array(plan.times, dtype=float))
        self.moments = [_Moment(terrain, plan, stage, step) for stage, step in _steps(plan)]
        self.weights = np.full((1 if plan.steady else len(plan.times), terrain.safe.shape[1]), -np.inf)
        self.level, self.leak_units = 0.0, -np.log(self.lengths * len(self.lengths))
        self.work = 0.0

    def best(self, enough: float, work: float, check_time: Callable[[], None]) -> Mixture | None:
        """Stops at the logarithm `enough` of the risk, or after about `work` microseconds."""
        best, closing, ceiling = None, 0, min(MAX_LEVEL, 1 - enough)
        while closing <= CLOSING_ROUNDS:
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

    def _heights(self, knot: int, points: Array) -> Array:
        """The size that the barrier is taken to have."""
        floor = self.leak_units[min(knot, len(self.leak_units) - 1)] + 3
        heights: Array = np.logaddexp(log_sum(points + self.weights[knot]), floor)
        return heights

    def _units(self) -> Array:
        """For each term, the greatest weight at which neither it nor its rise is above the barrier."""
        terrain, units = self.terrain, np.empty_like(self.weights)
        points = np.vstack([terrain.safe[terrain.first], terrain.hazard])
        for knot in range(len(units)):
            units[knot] = (self._heights(knot, points)[:, None] - points).min(axis=0)
        for moment in self.moments:
            points = terrain.safe[moment.rows]
            here = np.maximum(*(self._heights(knot, points) for knot in moment.knots))[:, None]
            for knot, rise in moment.rises(moment.growth, self.margin):
                room = np.where(moment.growth < MAX_GROWTH, here - points - np.log(np.maximum(rise, 0)), -np.inf)
                units[knot] = np.minimum(units[knot], room.min(axis=0))
        if self.plan.last is not None:
            units[-1] = self.plan.last + self.level
        return units

    def _program(self, units: Array) -> tuple[Array, Array]:
        """Rows and their upper limits. The columns are the weights, the leaks, the start and the level."""
        terrain, count, stages = self.terrain, units.shape[1], len(self.lengths)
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

        for moment in self.moments:
            parts, stage = moment.rises(moment.growth, self.margin), moment.stage
            add(parts, terrain.safe[moment.rows], units.size + stage, self.leak_units[stage])
        add([(0, np.ones(1))], terrain.start, -2, 0)
        free_knots = len(units) if self.plan.last is None else len(units) - 1
        for knot in range(free_knots):
            add([(knot, np.full(1, 1.25))], terrain.anchor, -1, self.level)
            add([(knot, np.ones(1))], terrain.hazard, -1, self.level)
            blocks[-1] *= -1
        total = np.concatenate([np.zeros(units.size), np.full(stages, 1 / stages), [1, 0]])
        matrix = np.vstack([*blocks, total])
        if self.plan.last is not None:  # these weights are fixed multiples of the level
            matrix[:, -1] += matrix[:, units.size - count : units.size].sum(axis=1)
            matrix[:, units.size - count : units.size] = 0
        matrix[abs(matrix) < NEGLIGIBLE] = 0
        return matrix, np.append(np.zeros(len(matrix) - 1), 1)

    def _solve(self, ceiling: float) -> bool:
        units = self._units()
        matrix, limits = self._program(units)
        most, cost = np.full(matrix.shape[1], GROWTH), np.full(matrix.shape[1], 1e-5)
        most[-1], cost[-1] = min(GROWTH / 10, np.exp(ceiling - self.level)), -1
        self.work += 3000 + np.count_nonzero(matrix) * min(matrix.shape) / 100
        solution = LinearProgram(matrix, (-np.inf, limits), (0, most)).minimise(cost, PATIENCE)
        if solution.status is not Status.OPTIMAL or not solution.point[-1] > 0:
            return False
        found = solution.point[: units.size].reshape(units.shape)
        if self.plan.last is not None:
            found[-1] = solution.point[-1]
        self.weights = units + np.log(np.where(found > NEGLIGIBLE, found, 0))
        self.level += np.log(solution.point[-1])
        return True

    def _measure(self) -> Mixture:
        """The bound that the weights give on all samples. The points that spoil it most join the next program."""
        terrain, leaks = self.terrain, self.leak_units - 4
        for moment in self.moments:
            own = moment.leaks(self.weights, self.margin / 2)
            leaks[moment.stage] = max(leaks[moment.stage], own.max())
            faults = np.flatnonzero(
                own > own[moment.rows].clip(max=0).max(initial=self.leak_units[moment.stage] - 4) + 0.1
            )
            moment.add(faults[:: 1 + 4 * len(faults) // len(terrain.first)])
            moment.add(np.array([own.argmax()]))
        level = min(log_sum(terrain.hazard + knot).min() for knot in self.weights) - SPARE
        offsets = self.weights - level
        if self.plan.last is not None:
            level = self.level - 2 * SPARE
            offsets = np.vstack([self.weights[:-1] - level, self.plan.last])
        start = max(log_sum(terrain.start + offsets[0]).max(), -level - 4) + SPARE
        leaks += 4 * SPARE - level
        return Mixture(offsets, start, leaks, float(log_sum(np.append(leaks + np.log(self.lengths), start))))


def _steps(plan: Plan) -> list[tuple[int, int]]:
    """The first, the middle and the last step of each stage."""
    ends = zip(plan.times, plan.times[1:], strict=False)
    return [
        (k, step) for k, (a, b) in enumerate(ends) for step in sorted({a} if plan.steady else {a, (a + b) // 2, b - 1})
    ]
