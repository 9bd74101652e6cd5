"""Where to look: equilibria, and the places where trajectories settle."""

from typing import NamedTuple

import numpy as np

from certify.numerics.program import Array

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
    points = motion.low + motion.width * motion.random.random((motion.size, 2000))
    # Constraints on sums, and basins in a very wide box, leave little room far from the low corner or the middle.
    for centre, part in (motion.low, slice(1, None, 4)), (motion.low + motion.width / 2, slice(2, None, 4)):
        points[:, part] = centre + (points[:, part] - centre) * 10 ** motion.random.uniform(-3, 0, 500)
    usable: Array = motion.is_safe(points) & np.isfinite(motion.velocity(points)).all(axis=0)
    return np.compress(usable, points, axis=1)[:, :RUNS]


def follow(motion: Motion, starts: Array) -> Runs:
    """Runs with each parameter at the middle of its range. A flow takes Heun steps, each run at its own pace."""
    points, stayed, tails = starts, np.ones(starts.shape[1], dtype=bool), []
    pace = 1e-3 / (abs(motion.velocity(points) / motion.width).max(axis=0) + 1e-100)
    for step in range(STEPS):
        motion.check_time()
        velocity = motion.velocity(points)
        moved = points + velocity
        if motion.is_flow:
            change = motion.velocity(points + pace * velocity) - velocity
            speed, bend = (abs(v / motion.width).max(axis=0) for v in (velocity, change))
            accurate = (bend <= 0.3 * speed) & (pace * speed <= 0.1)
            moved = np.where(accurate, points + pace * (velocity + change / 2), points)
            pace = pace * np.where(accurate, 1.2, 0.5)
        points = np.where(stayed, moved, points)
        stayed &= motion.is_safe(points)
        if step >= STEPS // 2 and step % 4 == 0:
            tails.append(points)
    return Runs(starts, points, stayed, np.array(tails))


def equilibria(motion: Motion, starts: Array) -> list[Array]:
    """Distinct safe equilibria that Newton's method reaches from `starts`, the most stable first."""
    found: list[Array] = []
    width, lengths = motion.width[:, 0], 0.5 ** np.arange(12)
    for point in starts.T[: max(2, min(24, 300 // motion.size))]:
        for _ in range(40):
            motion.check_time()
            velocity = motion.velocity(point[:, None])[:, 0]
            try:
                step = -np.linalg.solve(motion.jacobian(point), velocity)
            except np.linalg.LinAlgError:
                break
            if not abs(step / width).max() > 1e-12:
                if np.isfinite(step).all() and all(abs((point - other) / width).max() > 1e-7 for other in found):
                    found.append(point)
                break
            trials = np.clip(point[:, None] + step[:, None] * lengths, motion.low, motion.high)
            residuals = np.nan_to_num(((motion.velocity(trials) / motion.width) ** 2).sum(axis=0), nan=np.inf)
            if not residuals.min() < ((velocity / width) ** 2).sum():
                break
            point = trials[:, residuals.argmin()]
    safe = [point for point in found if motion.is_safe(point[:, None])[0]]
    return sorted(safe, key=lambda point: growth(motion, point))[:MAX_EQUILIBRIA]


def growth(motion: Motion, point: Array) -> float:
    """Negative if the linearisation at `point` is stable."""
    values = np.linalg.eigvals(motion.jacobian(point))
    return float((values.real if motion.is_flow else abs(1 + values) - 1).max())
