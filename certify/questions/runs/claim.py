"""A claim about runs, in floats: its motion, its sets, and runs from its start."""

from collections.abc import Callable

import numpy as np

from certify.kernel.claims.runs import START, Runs
from certify.numerics.floats import Array
from certify.numerics.motion import Motion
from certify.numerics.orbits import Orbits, Switch, trace
from certify.numerics.sets import BLUR, FloatSet, in_any

START_POINTS, FEWEST_PER_CELL = 1200, 50


class FloatClaim:
    """`start` is as written, and may reach outside T. `start_points` are samples of it, in random order."""

    def __init__(self, claim: Runs, check_time: Callable[[], None]) -> None:
        self.claim, self.motion = claim, Motion(claim.system, check_time)
        self.region = FloatSet.of_shape(self.motion, claim.system.region.shape)
        self.avoid = [FloatSet.of_shape(self.motion, cell.shape) for cell in claim.avoid]
        self.start_shapes = claim.statement.get(START) or [claim.system.region.shape]
        self.start = [FloatSet.of_shape(self.motion, shape, cut=False) for shape in self.start_shapes]
        if claim.until_exit:
            self.start = [cell & self.region for cell in self.start]
        count = max(START_POINTS // len(self.start), FEWEST_PER_CELL)
        self.start_points = self.motion.random.permutation(np.hstack([c.sample(count) for c in self.start]), axis=1)

    def onto_start(self, seeds: Array) -> Array:
        return np.hstack([cell.project(seeds) for cell in self.start])

    def is_safe(self, points: Array) -> Array:
        return np.asarray(self.region.contains(points, BLUR) & ~in_any(self.avoid, points, BLUR))

    def follow(self, starts: Array, steps: int, history: list[Array] | None = None) -> Orbits:
        """Each run while it is safe. `history` gets the settings of each step."""
        switch = self._switch(starts.shape[1], [] if history is None else history)
        return trace(self.region, starts, min(steps, self.claim.steps or steps), self.is_safe, switch=switch)

    def _switch(self, count: int, history: list[Array]) -> Switch | None:
        """A third of the runs keep their parameters, a third switch at random, and a third drive outward."""
        motion, first_ranged = self.motion, self.motion.size + len(self.claim.statement.family)
        if not self.claim.statement.ranged:
            return None
        kind, middle = np.arange(count) % 3, (motion.low + motion.high) / 2

        def outward(points: Array) -> Array:
            offsets, move = (points[: motion.size] - middle) / motion.width, motion.moves.values(points) / motion.width
            return np.asarray((move * (offsets if motion.is_flow else offsets + move / 2)).sum(axis=0))

        def switch(points: Array) -> Array:
            trial = points.copy()
            trial[first_ranged:] = motion.with_random_settings(points[: motion.size])[first_ranged:]
            taken = (kind == 1) | ((kind == 2) & (outward(trial) > outward(points)))
            history.append(np.where(taken, trial, points)[motion.size :])
            return history[-1]

        return switch

    def failures(self, orbits: Orbits) -> Array:
        """The numbers of the runs that seem to refute the claim, the shortest first."""
        failed = orbits.stopped
        if self.claim.until_exit:
            failed = failed & (self.region.contains(orbits.ends) | np.isnan(orbits.ends).any(axis=0))
        return np.flatnonzero(failed)[orbits.lengths[failed].argsort(kind="stable")]
