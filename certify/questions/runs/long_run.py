"""Where runs from the start seem to go: some of them in floats, and the equilibria."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from flint import fmpq

from certify.numerics.boxes import outermost
from certify.numerics.decimals import between
from certify.numerics.equilibria import displacement, rest_points
from certify.numerics.floats import Array
from certify.numerics.motion import describe
from certify.numerics.orbits import Orbits, trace
from certify.numerics.rationals import approximate, exact, simplest
from certify.numerics.sets import BLUR, Test
from certify.numerics.stability import repels

from .claim import FloatClaim

RUNS, FLOW_STEPS, STEPS = 48, 250, 1500
MAX_SETTINGS = 6


class LongRun:
    def __init__(self, floats: FloatClaim) -> None:
        self.floats, self.claim, self.motion = floats, floats.claim, floats.motion
        self.region, self.starts = floats.region, floats.start_points
        # On a wall only one variable's move matters, and computing them all there costs the cube of their number.
        self.own_moves = [self.motion.functions([move]) for move in self.motion.moves.nodes]

    @cached_property
    def orbits(self) -> Orbits:
        """With the parameters held fixed."""
        first = np.hstack([self.starts[:, :RUNS], self.starts[:, outermost(self.starts)[:RUNS]]])
        steps = FLOW_STEPS if self.motion.is_flow else STEPS
        return trace(self.region, first, steps, self.floats.is_safe, to_settle=True)

    @cached_property
    def reached(self) -> Array:
        """Points on the orbits, spaced so that slow stretches do not crowd out the rest."""
        return self.orbits.visited(np.unique(np.geomspace(1, len(self.orbits.path), 60).astype(int) - 1))

    @cached_property
    def equilibria(self) -> Array:
        """Those that Newton's method finds in T, for a few settings."""
        count = 12 if self.motion.size > 8 else 60
        guesses = [self.orbits.ends[:, ~self.orbits.stopped], self.starts, self.region.sample(count)]
        starts = np.hstack([each[:, :count] for each in guesses])
        points = np.hstack([rest_points(self.motion, starts, settings) for settings in self._some_settings()])
        return points[:, self.region.contains(points, BLUR)]

    @cached_property
    def limits(self) -> Array:
        """For each of those settings, the equilibrium that the runs end nearest to. Repellers come last."""
        motion, points = self.motion, self.equilibria
        is_repeller = [repels(slopes, motion.is_flow) for slopes in motion.slopes(points)]
        chosen: dict[bytes, int] = {}
        for k in np.lexsort(np.array([self.distances(points, self.orbits.ends), is_repeller])):
            chosen.setdefault(points[motion.size :, k].tobytes(), k)
        return points[:, list(chosen.values())]

    def distances(self, points: Array, others: Array) -> Array:
        """From each point to the nearest of `others`, as a share of the region's width."""
        offsets = (points[:, :, None] - others[:, None, :])[: self.motion.size] / self.motion.width[:, :, None]
        return np.asarray(np.nan_to_num(abs(offsets).max(axis=0), nan=np.inf).min(axis=1, initial=np.inf))

    def _some_settings(self) -> list[Array]:
        """The extremes, and a few more."""
        settings = self.starts[self.motion.size :]
        if not self.motion.settings:
            return [settings[:, :1]]
        chosen = np.hstack([settings[:, outermost(settings)[:MAX_SETTINGS]], settings[:, :3]])
        return [column[:, None] for column in np.unique(chosen, axis=1).T]

    def exact_rest(self, point: Array, period: int = 1) -> list[fmpq] | None:
        """The kernel's coordinates for a simple rational point near `point` that seems to be at rest exactly."""
        motion, variables = self.motion, self.motion.coordinates[: self.motion.size]
        for tolerance in 1e-10, 1e-6, 1e-3:
            reach = np.vstack([tolerance * motion.width, np.full_like(motion.least, 1e-15)])
            low, high = motion.to_coordinates(point - reach)[:, 0], motion.to_coordinates(point + reach)[:, 0]
            values = list(map(simplest, map(exact, low), map(exact, high)))
            nearby = motion.from_coordinates(np.array([[approximate(value)] for value in values]))
            is_simple = all(int(values[index].q) <= 0.01 / tolerance**0.5 + 10 for index in variables)
            if is_simple and (abs(displacement(motion, nearby, period)) <= 1e-14 * motion.width).all():
                return values
        return None

    def centre(self, point: Array) -> list[fmpq]:
        """The variables at an equilibrium: exactly if they are simple, and otherwise to twelve digits."""
        motion, index = self.motion, self.claim.system.index
        if all(name in index for name in motion.names) and (values := self.exact_rest(point)):
            return [values[index[name]] for name in motion.names]
        x, reach = motion.values(point)[:, 0], 1e-13 * (motion.width * motion.units(point))[:, 0]
        return list(map(between, x - reach, x + reach))

    def latest_run(self, target: Test) -> Iterator[str]:
        """Lines for the user about the run that was last off the target."""
        path = self.orbits.path
        missed = np.array([~target(points) for points in path])
        run = int((missed * np.arange(1, len(path) + 1)[:, None]).max(axis=0).argmax())
        ending = "has not arrived when the simulation ends" if missed[-1, run] else "arrives last, and ends"
        start, end = (describe(self.motion.named(path[moment, :, run])) for moment in (0, -1))
        yield f"In floats, the run from {start} {ending} at {end}."
        yield "A function that falls along the runs can be given as lyapunov in [hints]."
