"""A trapping claim's system in floats."""

import numpy as np

from certify.kernel.claims.trapping import Trapping
from certify.kernel.expressions.graph import Node
from certify.kernel.goals.checker import Checker
from certify.numerics.program import Array, FloatProgram
from certify.numerics.rationals import approximate

# A constant that may be any positive number is sampled between 1/99 and 99.
POSITIVE_SAMPLES = 0.01, 0.99


class Motion:
    """The velocity is F for a flow, and the whole move of one step otherwise. Arrays have a column per point.

    A variable whose bounds depend on a [family] constant is measured as a fraction of its range, and is listed in
    `relative`. `settings` are values of the parameters and constants, each scaled to [0, 1].
    """

    def __init__(self, claim: Trapping, checker: Checker) -> None:
        system, graph = claim.system, claim.system.graph
        self.is_flow, self.strict, self.check_time = claim.is_flow, claim.strict, checker.check_time
        self.random = np.random.default_rng(0)
        self.names = list(system.state)
        self.size = len(self.names)
        self.relative = {name for name in self.names if any(end.variables for end in system.ends[name])}
        others = [name for name in system.coordinate_of if name not in system.state]
        self.setting_count = len(others)
        self._inputs = [system.coordinate_of[name] for name in self.names + others]

        box = np.array([list(map(approximate, system.on_box.box[index])) for index in self._inputs])
        for row, name in enumerate(others, self.size):
            if name not in system.ends:
                box[row] = POSITIVE_SAMPLES
        self._setting_low, self._setting_width = box[self.size :, :1], np.diff(box[self.size :])
        ends = [end for name in self.names for end in system.ends[name]]
        self._ends = FloatProgram(ends, self._inputs)
        ranges = self._ends.values(box.mean(axis=1, keepdims=True)).reshape(-1, 2)
        ranges[[name in self.relative for name in self.names]] = 0, 1
        self.low, self.high = ranges[:, :1], ranges[:, 1:]
        self.width = self.high - self.low
        # The kernel rescales every variable with an irrational bound, so those are converted on the way in.
        self._scale = np.diff(box[: self.size]) / self.width
        self._shift = box[: self.size, :1] - self._scale * self.low

        moves = dict(system.field) if self.is_flow else {n: x - system.state[n] for n, x in claim.next_state().items()}
        for name in self.relative:
            moves[name] = moves[name] * (system.ends[name][1] - system.ends[name][0]) ** -1
        self._moves: list[Node] = list(moves.values())
        self._velocity = FloatProgram(self._moves, self._inputs)
        self._slacks = FloatProgram(system.slacks, self._inputs) if system.slacks else None
        weights = range(len(self._inputs), len(self._inputs) + self.size)
        pull = graph.sum(
            [graph.scaled_product([graph.variable(w), v]) for w, v in zip(weights, self._moves, strict=True)]
        )
        gradient = graph.gradient(pull)
        partials = [gradient.get(index, graph.node(0)) for index in self._inputs]
        self._gradient = FloatProgram(partials, [*self._inputs, *weights])

    @property
    def constrained(self) -> bool:
        return self._slacks is not None

    def _coordinates(self, points: Array, settings: Array | None) -> Array:
        settings = np.full((self.setting_count, points.shape[1]), 0.5) if settings is None else settings
        return np.vstack([self._shift + self._scale * points, self._setting_low + self._setting_width * settings])

    def velocity(self, points: Array, settings: Array | None = None) -> Array:
        return self._velocity.values(self._coordinates(points, settings))

    def gradient(self, points: Array, settings: Array, weights: Array) -> Array:
        """The gradient of weights . velocity, in the variables and then the settings."""
        partials = self._gradient.values(np.vstack([self._coordinates(points, settings), weights]))
        gradient: Array = np.where(np.isfinite(partials), partials, 0) * np.vstack([self._scale, self._setting_width])
        return gradient

    def jacobian(self, point: Array) -> Array:
        middle = np.full((self.setting_count, self.size), 0.5)
        return self.gradient(np.tile(point[:, None], self.size), middle, np.eye(self.size))[: self.size].T

    def slack(self, points: Array, settings: Array | None = None) -> Array:
        """The least slack of the problem's constraints."""
        if self._slacks is None:
            return np.ones(points.shape[1])
        least: Array = self._slacks.values(self._coordinates(points, settings)).min(axis=0)
        return least

    def is_safe(self, points: Array) -> Array:
        safe: Array = ((self.low <= points) & (points <= self.high)).all(axis=0) & (self.slack(points) >= 0)
        return safe

    def draw_settings(self, count: int) -> Array:
        """Mostly extreme values, where the worst case tends to be."""
        draws = self.random.random((self.setting_count, count))
        return np.where(self.random.random(count) < 0.8, draws.round(), draws)

    def place(self, values: Array) -> Array:
        """Where the points with these values of the variables are; several places each if a variable is relative."""
        if not self.relative:
            return values
        values = np.tile(values, 32)
        ends = self._ends.values(self._coordinates(values, self.draw_settings(values.shape[1])))
        relative = np.array([[name in self.relative] for name in self.names])
        return np.where(relative, (values - ends[::2]) / (ends[1::2] - ends[::2]), values)
