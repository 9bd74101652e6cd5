"""A claim's motion in floats, in the kernel's coordinates: some runs, and the equilibria."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from flint import fmpq

from certify.kernel.claims.dynamics import Flow
from certify.kernel.claims.principles.attraction import velocity
from certify.kernel.claims.runs import Runs
from certify.numerics.integrate import paced_step, time_step
from certify.numerics.newton import Newton
from certify.numerics.program import Array
from certify.numerics.rationals import approximate, exact, simplest
from certify.numerics.system import Functions

from .cloud import Area, evaluator

RUNS, FLOW_STEPS, STEPS = 48, 250, 1500
MAX_SETTINGS = 6


class Landscape:
    """`rows` are the coordinates of the variables, in the order of their `names`. Use it under `np.errstate`."""

    def __init__(self, claim: Runs, check_time: Callable[[], None]) -> None:
        self.claim, self.check_time, self.random = claim, check_time, np.random.default_rng(0)
        system, self.is_flow = claim.system, isinstance(claim.dynamics, Flow)
        self.names, self.count = sorted(system.state), len(system.coordinates)
        self.rows = [system.coordinate_of[name] for name in self.names]
        self.settings = [row for row in range(self.count) if row not in self.rows]
        self.region, self.nowhere = Area(system.region.goal), np.empty((self.count, 0))
        self.width = np.where(self.region.high > self.region.low, self.region.high - self.region.low, 1)
        moves = velocity(claim.dynamics, system.field, system.state)
        units = [system.graph.partial(system.state[name], row) for name, row in zip(self.names, self.rows, strict=True)]
        scaled = [moves[name] * unit**-1 for name, unit in zip(self.names, units, strict=True)]
        self._moves = Functions(scaled, range(self.count), check_time)
        self.state = evaluator([system.state[name] for name in self.names], self.count)
        self.units = evaluator(units, self.count)

    def move(self, points: Array) -> Array:
        """The velocity of each coordinate."""
        moves = np.zeros_like(points)
        moves[self.rows] = self._moves.values(points)
        return moves

    def jacobians(self, points: Array) -> Array:
        """Of the velocity in the variables' own units, indexed first by point."""
        units = self.units(points).T
        return np.asarray(units[:, :, None] * self._moves.jacobians(points)[:, :, self.rows] / units[:, None, :])

    @cached_property
    def starts(self) -> Array:
        areas = [Area(cell.goal) for cell in self.claim.start]
        points = np.hstack([area.sample(self.random, self.nowhere, 600) for area in areas])
        return points[:, self.random.permutation(points.shape[1])]

    @cached_property
    def paths(self) -> Array:
        """Some runs, with the parameters held fixed, indexed by step, coordinate and run."""
        outermost = np.append(self.starts.argmin(axis=1), self.starts.argmax(axis=1))
        points = np.hstack([self.starts[:, :RUNS], self.starts[:, outermost[:RUNS]]])
        path = [points]
        pace = np.full(points.shape[1], min(time_step(self.move, points, self.width, self.random), 1e6))
        for _ in range(FLOW_STEPS if self.is_flow else STEPS):
            if self.is_flow:
                points, pace = paced_step(self.move, points, pace, self.width)
            else:
                points = points + self.move(points)
            if not (abs(points - path[-1]) > 1e-7 * self.width).any() and len(path) > 100:
                break
            path.append(points)
        return np.array(path)

    @cached_property
    def reached(self) -> Array:
        """Points of T on the runs, spaced so that slow stretches do not crowd out the rest."""
        steps = np.unique(np.geomspace(1, len(self.paths), 60).astype(int) - 1)
        points = np.hstack(list(self.paths[steps]))
        return points[:, self.region.contains(points)]

    @cached_property
    def equilibria(self) -> Array:
        """Those that Newton's method finds in T, for a few values of the constants and parameters."""
        size = 12 if len(self.rows) > 8 else 60
        guesses = [self.paths[-1], self.starts, self.region.sample(self.random, self.nowhere, size)]
        starts = np.hstack([each[:, np.isfinite(each).all(axis=0)][:, :size] for each in guesses])
        points = np.hstack([self.nowhere, *(self.rest_points(starts, setting) for setting in self._some_settings())])
        return points[:, self.region.contains(points)]

    def rest_points(self, starts: Array, setting: Array, period: int = 1) -> Array:
        """Distinct points that `period` steps bring back, at the constants and parameters of the point `setting`."""

        def full(points: Array) -> Array:
            filled = np.repeat(setting, points.shape[1], axis=1)
            filled[self.rows] = points
            return filled

        newton = Newton(
            lambda points: self.drift(full(points), period),
            lambda points: self.drift_slopes(full(points), period),
            self.region.low[self.rows],
            self.region.high[self.rows],
            self.check_time,
        )
        landing = newton.land(starts[self.rows])
        points = full(landing.points[:, landing.regular | landing.singular])
        _, firsts = np.unique((points / self.width).round(4) + 0.0, axis=1, return_index=True)
        return points[:, np.sort(firsts)]

    def drift(self, points: Array, period: int) -> Array:
        total = np.zeros_like(points)
        for _ in range(period):
            total += self.move(points + total)
        return total[self.rows]

    def drift_slopes(self, points: Array, period: int) -> Array:
        total = np.zeros((points.shape[1], len(self.rows), len(self.rows)))
        for _ in range(period):
            slopes = self._moves.jacobians(points)[:, :, self.rows]
            total, points = total + slopes + slopes @ total, points + self.move(points)
        return total

    def exact_rest(self, point: Array, period: int = 1) -> list[fmpq] | None:
        """The coordinates of a simple rational point near `point` that seems to be at rest exactly."""
        for tolerance in 1e-10, 1e-6, 1e-3:
            reach = tolerance * self.width[:, 0]
            reach[self.settings] = 1e-15
            values = [simplest(exact(x - r), exact(x + r)) for x, r in zip(point[:, 0], reach, strict=True)]
            nearby = np.array([[approximate(value)] for value in values])
            is_simple = all(int(values[row].q) <= 0.01 / tolerance**0.5 + 10 for row in self.rows)
            if is_simple and (abs(self.drift(nearby, period)) <= 1e-14 * self.width[self.rows]).all():
                return values
        return None

    def _some_settings(self) -> list[Array]:
        if not self.settings:
            return [self.region.low]
        extremes = [pick(self.starts[row]) for row in self.settings for pick in (np.argmin, np.argmax)]
        return [self.starts[:, [k]] for k in [*extremes[:MAX_SETTINGS], *range(min(3, self.starts.shape[1]))]]

    def describe(self, point: Array) -> str:
        values = self.state(point.reshape(-1, 1))[:, 0]
        shown = [f"{name} = {value:.6g}" for name, value in zip(self.names, values, strict=True)]
        return ", ".join(shown if len(shown) <= 8 else [*shown[:8], "..."])
