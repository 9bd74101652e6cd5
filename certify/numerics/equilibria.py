"""Points at which the motion rests, or to which some steps bring it back."""

import numpy as np

from .floats import Array
from .motion import Motion
from .newton import Newton

# Zeros this near, as a share of the widths, are the same. Newton's method places a singular one less precisely.
SAME_REGULAR, SAME_SINGULAR = 1e-7, 1e-4


def rest_points(motion: Motion, starts: Array, settings: Array, period: int = 1, damped: bool = False) -> Array:
    """The distinct points of T's box that Newton's method finds, with the column `settings` for all of them."""

    def points(x: Array) -> Array:
        return np.vstack([x, np.repeat(settings, x.shape[1], axis=1)])

    newton = Newton(
        lambda x: displacement(motion, points(x), period),
        lambda x: displacement_jacobians(motion, points(x), period),
        motion.low,
        motion.high,
        motion.check_time,
    )
    x, regular, singular = newton.land(starts[: motion.size], damped)
    kept: list[int] = []
    for k in np.flatnonzero(regular | singular):
        distances = abs((x[:, kept] - x[:, [k]]) / motion.width).max(axis=0)
        if (distances > (SAME_REGULAR if regular[k] else SAME_SINGULAR)).all():
            kept.append(int(k))
    return points(x[:, kept])


def displacement(motion: Motion, points: Array, period: int) -> Array:
    """What `period` steps add to the variables. For a flow the period is 1, and this is the velocity."""
    total = np.zeros_like(points)
    for _ in range(period):
        total[: motion.size] += motion.moves.values(points + total)
    return total[: motion.size]


def displacement_jacobians(motion: Motion, points: Array, period: int) -> Array:
    total, points = motion.jacobians(points), points.copy()
    for _ in range(period - 1):
        points[: motion.size] += motion.moves.values(points)
        jacobians = motion.jacobians(points)
        total = total + jacobians + jacobians @ total
    return total
