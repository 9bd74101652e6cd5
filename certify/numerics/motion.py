"""The motion of a flow or a step, in floats."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from certify.kernel.claims.dynamics import Flow, dynamics_of
from certify.kernel.claims.principles.attraction import velocity
from certify.kernel.claims.system import System
from certify.kernel.expressions.graph import Node

from .boxes import in_box
from .floats import Array
from .sample import mostly_corners
from .system import FloatSystem, Functions

MAX_COLUMNS = 2000  # in one evaluation, for Jacobians
MAX_SHOWN = 8  # variables


class Motion(FloatSystem):
    """The velocity is F for a flow, and the whole move of one step otherwise.

    A variable whose bounds depend on a [family] constant is measured as a fraction of its range, and is listed in
    `relative`. `low`, `high` and `width` are those of T's box. Where a method takes `x` and `shares` in place of
    points, x has the variables, and each share says how far a setting is through its range; the default is half way.
    """

    def __init__(self, system: System, check_time: Callable[[], None]) -> None:
        super().__init__(system, check_time)
        dynamics, self.random = dynamics_of(system), np.random.default_rng(0)
        self.is_flow = isinstance(dynamics, Flow)
        self.coordinates = [system.coordinate_of[name] for name in (*self.names, *self.settings)]
        self.relative = {name for name, (low, high) in self.ends.items() if low.variables | high.variables}
        for name in self.relative:
            self.state[name], self._inputs[self.names.index(name)] = system.state[name], system.coordinate_of[name]
        self._is_relative = np.array([[name in self.relative] for name in self.names])
        low, high = self.bounds((self.least + self.most) / 2)
        self.low, self.high = np.where(self._is_relative, 0, low), np.where(self._is_relative, 1, high)
        self.width = np.where(self.low < self.high, self.high - self.low, 1)
        self._is_rescaled = np.array([[name not in system.index] for name in self.names])

        moves = velocity(dynamics, dict(zip(self.names, self.field.nodes, strict=True)), self.state)
        for name in self.relative:
            moves[name] = moves[name] * (self.ends[name][1] - self.ends[name][0]) ** -1
        self.moves = self.functions(list(moves.values()))

    # Between points and the kernel's coordinates, in which each variable with irrational bounds runs from 0 to 1.

    def from_coordinates(self, coordinates: Array) -> Array:
        points = coordinates[self.coordinates]
        x = points[: self.size]
        points[: self.size] = np.where(self._is_rescaled, self.low + self.width * x, x)
        return points

    def to_coordinates(self, points: Array) -> Array:
        x = points[: self.size]
        rescaled = np.vstack([np.where(self._is_rescaled, (x - self.low) / self.width, x), points[self.size :]])
        return rescaled[np.argsort(self.coordinates)]

    def of_coordinates(self, nodes: Sequence[Node]) -> Functions:
        """The kernel's own nodes as functions of a point."""
        fractions = {
            self.system.coordinate_of[name]: (self.state[name] - low) * (high - low) ** -1
            for name, (low, high) in self.ends.items()
            if name not in self.system.index and name not in self.relative
        }
        return self.functions(self.system.graph.substitute(nodes, fractions))

    # Between points and the variables in their own units.

    def values(self, points: Array) -> Array:
        return self._values.values(points) if self.relative else points[: self.size]

    @cached_property
    def _values(self) -> Functions:
        return self.functions(list(self.state.values()))

    def units(self, points: Array) -> Array:
        """How much each variable grows when its row does by 1."""
        if not self.relative:
            return np.ones_like(points[: self.size])
        low, high = self.bounds(points[self.size :])
        return np.where(self._is_relative, high - low, 1)

    def place(self, values: Array) -> Array:
        """Where the variables have these values; several places each if a variable is relative."""
        if not self.relative:
            return values
        values = np.tile(values, 32)
        low, high = self.bounds(self.with_random_settings(values)[self.size :])
        return np.where(self._is_relative, (values - low) / (high - low), values)

    def term(self, name: str) -> str:
        """The text of the variable, as it is measured here."""
        low, high = self.statement.data["region"][name]
        return f"(({name} - ({low}))/({high} - ({low})))" if name in self.relative else name

    def named(self, point: Array) -> dict[str, float]:
        return dict(zip(self.names, self.values(point.reshape(-1, 1))[:, 0].tolist(), strict=True))

    # Settings.

    def draw_shares(self, count: int) -> Array:
        return mostly_corners(self.random, len(self.settings), count)

    def with_settings(self, x: Array, shares: Array | None = None) -> Array:
        if not self.settings:
            return x
        shares = np.full((len(self.settings), x.shape[1]), 0.5) if shares is None else shares
        return np.vstack([x, self.least + (self.most - self.least) * shares])

    def with_random_settings(self, x: Array) -> Array:
        return self.with_settings(x, self.draw_shares(x.shape[1]))

    # The motion.

    def velocity(self, x: Array, shares: Array | None = None) -> Array:
        return self.moves.values(self.with_settings(x, shares))

    def gradient(self, x: Array, shares: Array, weights: Array) -> Array:
        """The gradient of weights . velocity, in the variables and then the shares."""
        partials = self.moves.gradient(self.with_settings(x, shares), weights)
        partials[self.size :] *= self.most - self.least
        return np.where(np.isfinite(partials), partials, 0)

    def jacobians(self, points: Array) -> Array:
        """Of the velocity, indexed first by point. Each row is a gradient, which spares compiling size**2 nodes."""
        n, blocks = self.size, []
        for some in np.array_split(points, 1 + points.shape[1] * n // MAX_COLUMNS, axis=1):
            gradients = self.moves.gradient(np.repeat(some, n, axis=1), np.tile(np.eye(n), some.shape[1]))
            blocks.append(gradients[:n].T.reshape(-1, n, n))
        return np.concatenate(blocks)

    def slopes(self, points: Array) -> Array:
        """The Jacobians, for the variables in their own units."""
        units = self.units(points).T
        return np.asarray(units[:, :, None] * self.jacobians(points) / units[:, None, :])

    def slack(self, x: Array, shares: Array | None = None) -> Array:
        """The least slack of T's constraints."""
        if not self.statement.constraints:
            return np.ones(x.shape[1])
        return np.asarray(self.slacks.values(self.with_settings(x, shares)).min(axis=0))

    def in_region(self, x: Array) -> Array:
        return np.asarray(in_box(x, self.low, self.high) & (self.slack(x) >= 0))


def describe(point: dict[str, float]) -> str:
    values = [f"{name} = {value:.6g}" for name, value in point.items()]
    return ", ".join(values if len(values) <= MAX_SHOWN else [*values[:MAX_SHOWN], "..."])
