"""The motion of a flow or a step, in floats."""

from collections.abc import Callable

import numpy as np

from certify.kernel.claims.dynamics import RATE, is_flow
from certify.kernel.claims.statement import Statement
from certify.numerics.floats import Array
from certify.numerics.sample import mostly_corners
from certify.numerics.system import FloatSystem


class Motion:
    """The velocity is F for a flow, and the whole move of one step otherwise. Arrays have a column per point.

    A variable whose bounds depend on a [family] constant is measured as a fraction of its range, and is listed in
    `relative`. `settings` are values of the parameters and constants, each scaled to [0, 1].
    """

    def __init__(self, statement: Statement, check_time: Callable[[], None]) -> None:
        self.system = system = FloatSystem(statement, check_time, relative=True)
        self.is_flow = is_flow(statement)
        self.strict, self.constrained = statement.claim.get("strict", False), bool(statement.constraints)
        self.check_time, self.random = check_time, np.random.default_rng(0)
        self.names, self.size, self.relative = system.names, system.size, system.relative
        self.setting_count, self._setting_width = len(system.settings), system.most - system.least
        self._is_relative = np.array([[name in self.relative] for name in self.names])
        low, high = system.bounds((system.least + system.most) / 2)
        self.low, self.high = np.where(self._is_relative, 0, low), np.where(self._is_relative, 1, high)
        self.width = self.high - self.low

        moves = dict(zip(self.names, system.field.nodes, strict=True))
        if statement.form == "map":
            moves = {name: image - system.state[name] for name, image in moves.items()}
        elif (term := statement.get(RATE)) is not None:
            (rate,) = system.nodes([term])
            moves = {name: rate * move for name, move in moves.items()}
        for name in self.relative:
            moves[name] = moves[name] * (system.ends[name][1] - system.ends[name][0]) ** -1
        self.moves = system.functions(list(moves.values()))

    def term(self, name: str) -> str:
        """The text of the variable, as it is measured here."""
        low, high = self.system.statement.data["region"][name]
        return f"(({name} - ({low}))/({high} - ({low})))" if name in self.relative else name

    def _inputs(self, points: Array, settings: Array | None) -> Array:
        if not self.setting_count:
            return points
        settings = np.full((self.setting_count, points.shape[1]), 0.5) if settings is None else settings
        return np.vstack([points, self.system.least + self._setting_width * settings])

    def velocity(self, points: Array, settings: Array | None = None) -> Array:
        return self.moves.values(self._inputs(points, settings))

    def gradient(self, points: Array, settings: Array | None, weights: Array) -> Array:
        """The gradient of weights . velocity, in the variables and then the settings."""
        partials = self.moves.gradient(self._inputs(points, settings), weights)
        partials[self.size :] *= self._setting_width
        return np.where(np.isfinite(partials), partials, 0)

    def jacobians(self, points: Array) -> Array:
        """Of the velocity, indexed first by point. They come from `gradient`, which spares compiling size**2 nodes."""
        rows = [self.gradient(np.tile(point[:, None], self.size), None, np.eye(self.size)) for point in points.T]
        return np.reshape([row[: self.size].T for row in rows], (-1, self.size, self.size))

    def jacobian(self, point: Array) -> Array:
        return np.asarray(self.jacobians(point[:, None])[0])

    def slack(self, points: Array, settings: Array | None = None) -> Array:
        """The least slack of the problem's constraints."""
        if not self.constrained:
            return np.ones(points.shape[1])
        least: Array = self.system.slacks.values(self._inputs(points, settings)).min(axis=0)
        return least

    def is_safe(self, points: Array) -> Array:
        safe: Array = ((self.low <= points) & (points <= self.high)).all(axis=0) & (self.slack(points) >= 0)
        return safe

    def draw_settings(self, count: int) -> Array:
        return mostly_corners(self.random, self.setting_count, count)

    def place(self, values: Array) -> Array:
        """Where the points with these values of the variables are; several places each if a variable is relative."""
        if not self.relative:
            return values
        values = np.tile(values, 32)
        low, high = self.system.bounds(self._inputs(values, self.draw_settings(values.shape[1]))[self.size :])
        return np.where(self._is_relative, (values - low) / (high - low), values)
