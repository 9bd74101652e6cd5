"""Noisy steps in floats. A point maps the kernel's coordinates to arrays, which broadcast."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial

import numpy as np
from flint import fmpq

from certify.kernel.claims.noise import NoisyRuns
from certify.kernel.expressions.graph import Node, indices
from certify.kernel.goals.goal import Goal
from certify.numerics.boxes import corners
from certify.numerics.floats import Array
from certify.numerics.program import FloatProgram

from .weights import log_sum

Points = Mapping[int, Array]
MAX_POINTS, MAX_NUMBERS = 20_000, 2_000_000  # in one evaluation


class Formulas:
    """Nodes as functions of the coordinates that they use, which are `inputs`."""

    def __init__(self, nodes: Sequence[Node]) -> None:
        self.inputs = sorted({index for node in nodes for index in indices(node.variables)})
        self._program = FloatProgram(nodes, self.inputs)

    def __call__(self, points: Points, reduce: Callable[[Array], Array] = lambda values: values) -> Array:
        """The first axis is that of the nodes, or of the rows that `reduce` makes of them at some of the points."""
        shape = np.broadcast_shapes(*map(np.shape, points.values()))
        columns = np.empty((len(self.inputs), *shape))
        for row, index in enumerate(self.inputs):
            columns[row] = points[index]
        columns = columns.reshape(len(self.inputs), int(np.prod(shape)))
        chunk = min(MAX_POINTS, 1 + MAX_NUMBERS // self._program.size)
        starts = range(0, max(1, columns.shape[1]), chunk)
        values = np.hstack([reduce(self._program.values(columns[:, k : k + chunk])) for k in starts])
        return values.reshape(len(values), *shape)


def ends_of(goal: Goal, among: Sequence[int]) -> Array:
    """The low and the high ends of these coordinates."""
    return np.hstack(corners(goal.box[index] for index in among)).T


class NoisySteps:
    """Slopes are taken in coordinates, which are the variables themselves unless their bounds are not rational."""

    def __init__(self, runs: NoisyRuns) -> None:
        self.runs, self.system, self.region = runs, runs.system, runs.system.region.goal
        self.names = {self.system.coordinate_of[name]: name for name in self.system.state}
        self.low, self.high = ends_of(self.region, range(len(self.region.box)))
        self.middle = (self.low + self.high) / 2
        self.origin, self.scale = dict.fromkeys(self.names, 0.0), dict.fromkeys(self.names, 1.0)
        for index, name in self.names.items():
            if name not in self.system.index:
                low, high = self.at_middle(Formulas(self.system.ends[name]), {})
                self.origin[index], self.scale[index] = low, high - low
        self._size = Formulas([runs.size.node])
        self.is_scheduled = bool(runs.size.node.variables >> runs.clock & 1)
        self._formulas = cache(Formulas)

    def at_middle(self, formulas: Formulas, points: Points) -> Array:
        """The coordinates that `points` leaves out are at the middle of their ranges."""
        return formulas({index: self.middle[index] for index in formulas.inputs} | dict(points))

    def units(self, among: Sequence[int]) -> tuple[Array, Array]:
        """A variable is its coordinate times the first, plus the second."""
        return np.array([self.scale[index] for index in among]), np.array([self.origin[index] for index in among])

    def size(self, step: float | Array) -> Array:
        return np.asarray(self.at_middle(self._size, {self.runs.clock: np.asarray(step, dtype=float)})[0])

    def slacks(self, goal: Goal, points: Points) -> Array:
        """Values that are at least 0 where the goal's hypotheses hold."""
        self.runs.check_time()
        nodes = [given.node for given in goal.given] + [-given.node for given in goal.given if given.relation == "="]
        return self.at_middle(self._formulas((*nodes, self.runs.graph.one)), points)

    def lowest(self, goal: Goal, among: Sequence[int], slopes: Array, pull: Array | None = None) -> Array:
        """A point of the goal's set that minimises slopes . x, plus the squared distance from `pull` if given."""
        low, high = ends_of(goal, among)
        best = np.where(slopes > 0, low, high) if pull is None else np.clip(pull, low, high)
        if not goal.given:
            return best
        width = np.maximum(self.high - self.low, 1e-300)[among]

        def cost(x: Array) -> float:
            return float(slopes @ x if pull is None else (((x - pull) / width) ** 2).sum())

        return self.minimise(goal, among, cost, best)

    def minimise(self, goal: Goal, among: Sequence[int], cost: Callable[[Array], float], best: Array) -> Array:
        """A point of the goal's set at which the cost seems least, or else the guess `best`."""
        from scipy.optimize import minimize

        free = [*among, *(index for index in indices(goal.constrained) if index not in among)]
        (low, high), count = ends_of(goal, free), len(among)

        def slacks(x: Array) -> Array:
            return np.nan_to_num(self.slacks(goal, dict(zip(free, x, strict=True))), nan=-1)

        guesses = [
            np.append(best, self.middle[free[count:]]),
            *np.random.default_rng(0).uniform(low, high, (3, len(free))),
        ]
        inside, bounds = {"type": "ineq", "fun": slacks}, list(zip(low, high, strict=True))
        solve = partial(minimize, lambda x: cost(x[:count]), method="SLSQP", bounds=bounds, constraints=inside)
        found = [solve(x).x for x in guesses]
        feasible = [x[:count] for x in found if slacks(x).min() > -1e-6]
        return min(feasible, key=cost) if feasible else best


class Growth:
    """The logarithm of E exp(slopes . step), for slopes in the coordinates `among`."""

    def __init__(self, steps: NoisySteps, among: Sequence[int]) -> None:
        runs, first = steps.runs, len(steps.region.box)
        self.steps, self.among, self._slots = steps, among, range(first, first + len(among))
        slopes = {steps.names[i]: runs.graph.variable(k) for i, k in zip(among, self._slots, strict=True)}
        moment = runs.moment({name: slope * runs.size.node for name, slope in slopes.items()})
        self.outcomes = len(moment.terms)
        weights, exponents = zip(*moment.terms, strict=True)
        self._formulas = Formulas([*weights, *exponents, *(node - fmpq(1, 100) for node, _ in moment.conditions)])
        self.inputs = [index for index in self._formulas.inputs if index < first and index != runs.clock]

    def __call__(self, step: int, points: Points, slopes: Sequence[Array]) -> Array:
        """Infinite where there is no bound."""
        scales = [self.steps.scale[index] for index in self.among]
        own = {slot: slope / scale for slot, slope, scale in zip(self._slots, slopes, scales, strict=True)}
        inputs = {**points, **own, self.steps.runs.clock: np.asarray(float(step))}
        return np.asarray(self._formulas(inputs, self._mean)[0])

    def _mean(self, values: Array) -> Array:
        """Over the outcomes, as one row. With thousands of them, the values at all points would not fit in memory."""
        self.steps.runs.check_time()
        weights, exponents, conditions = np.split(values, [self.outcomes, 2 * self.outcomes])
        growth = exponents[0] if self.outcomes == 1 else log_sum(np.log(np.maximum(weights, 0)) + exponents, axis=0)
        return np.where(np.isnan(growth) | (conditions <= 0).any(axis=0), np.inf, growth)[None]
