"""Many runs at once, in floats."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from certify.numerics.floats import Array
from certify.numerics.integrate import paced_step

from .zones import Zone

MAX_KEPT = 400  # moments of each run


class Orbits(NamedTuple):
    """`ends` has the last point of each run: the first that is not allowed, if it was `stopped`.

    `lengths` are in steps, or in time for a flow. `visited` has some of the allowed points of all runs.
    """

    starts: Array
    ends: Array
    stopped: Array
    lengths: Array
    visited: Array


# From the number of the step and the points, their settings for that step.
Switch = Callable[[int, Array], Array]


def trace(
    zone: Zone,
    starts: Array,
    steps: int,
    is_allowed: Callable[[Array], Array],
    switch: Switch | None = None,
    backward: bool = False,
) -> Orbits:
    """Follows each run while it is allowed. A flow is resolved on the scale of `zone`, and may run `backward`."""
    motion, n = zone.motion, zone.size
    points, going, lengths = starts.copy(), is_allowed(starts), np.zeros(starts.shape[1])
    visited, width = [starts[:, going]], np.maximum(zone.high - zone.low, 1e-6 * motion.width) / 4

    def velocity(x: Array) -> Array:
        move = motion.moves.values(np.vstack([x, points[n:]]))
        return -move if backward else move

    pace = 1e-2 / (abs(velocity(points[:n]) / width).max(axis=0) + 1e-6)
    for step in range(steps):
        if not going.any():
            break
        if switch is not None:
            points[n:] = switch(step, points)
        if motion.is_flow:
            moved, later_pace = paced_step(velocity, points[:n], pace, width)
            lengths += np.where(going & (later_pace > pace), pace, 0)
            pace = np.minimum(later_pace, 1e12)
        else:
            moved = points[:n] + motion.moves.defined_values(points)
            lengths += going
        points[:n] = np.where(going, moved, points[:n])
        going &= is_allowed(points)
        if step < MAX_KEPT // 2 or step % (1 + 2 * steps // MAX_KEPT) == 0:
            visited.append(points[:, going])
    return Orbits(starts, points, ~going, lengths, np.hstack(visited))
