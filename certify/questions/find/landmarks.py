"""Where to look: equilibria, and the places where trajectories settle."""

from typing import NamedTuple

import numpy as np

from certify.numerics.floats import Array
from certify.numerics.integrate import paced_step
from certify.numerics.newton import Newton
from certify.numerics.sample import at_all_scales

from .motion import Motion

RUNS, STEPS = 48, 400
MAX_EQUILIBRIA = 6


class Runs(NamedTuple):
    """`ends` holds the last state of each run, or its first unsafe one. `tails` is steps x variables x runs."""

    starts: Array
    ends: Array
    stayed: Array
    tails: Array

    def settled(self) -> Array:
        """The late states of the runs that stayed safe."""
        return np.hstack(list(self.tails[:, :, self.stayed]))


def safe_points(motion: Motion) -> Array:
    """Random points of the problem's region where the system is defined."""
    points = at_all_scales(motion.random, motion.low, motion.high, 2000)
    usable: Array = motion.is_safe(points) & np.isfinite(motion.velocity(points)).all(axis=0)
    return np.compress(usable, points, axis=1)[:, :RUNS]


def follow(motion: Motion, starts: Array) -> Runs:
    """Runs with each parameter at the middle of its range."""
    points, stayed, tails = starts, np.ones(starts.shape[1], dtype=bool), []
    pace = 1e-3 / (abs(motion.velocity(points) / motion.width).max(axis=0) + 1e-100)
    for step in range(STEPS):
        if motion.is_flow:
            moved, pace = paced_step(motion.velocity, points, pace, motion.width)
        else:
            moved = points + motion.velocity(points)
        points = np.where(stayed, moved, points)
        stayed &= motion.is_safe(points)
        if step >= STEPS // 2 and step % 4 == 0:
            tails.append(points)
    return Runs(starts, points, stayed, np.array(tails))


def equilibria(motion: Motion, starts: Array) -> list[Array]:
    """Distinct safe equilibria that Newton's method reaches from `starts`, the most stable first."""
    newton = Newton(motion.velocity, motion.jacobians, motion.low, motion.high, motion.check_time)
    points, regular, singular = newton.land(starts[:, : max(2, min(24, 300 // motion.size))], damped=True)
    found: list[Array] = []
    for point in points.T[(regular | singular) & motion.is_safe(points)]:
        if all(abs((point - other) / motion.width[:, 0]).max() > 1e-7 for other in found):
            found.append(point)
    return sorted(found, key=lambda point: growth(motion, point))[:MAX_EQUILIBRIA]


def growth(motion: Motion, point: Array) -> float:
    """Negative if the linearisation at `point` is stable."""
    values = np.linalg.eigvals(motion.jacobian(point))
    return float((values.real if motion.is_flow else abs(1 + values) - 1).max())
