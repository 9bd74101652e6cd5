"""Many runs at once, in floats."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .floats import Array
from .integrate import paced_step
from .sets import FloatSet, Test

FIRST_KEPT = 200  # steps, after which about as many more are kept
LATE = 64  # of the moments that are kept
CALM_STEPS, FEWEST_STEPS = 32, 100
CALM = 1e-6  # of the widths

# From the points, their settings for the next step.
Switch = Callable[[Array], Array]


class Orbits(NamedTuple):
    """`path` is indexed by moment, row and run. A run that was `stopped` stays at its first point that is not allowed.

    `is_allowed` is indexed by moment and run. `lengths` are in steps, or in time for a flow.
    """

    path: Array
    is_allowed: Array
    lengths: Array

    @property
    def starts(self) -> Array:
        return np.asarray(self.path[0])

    @property
    def ends(self) -> Array:
        return np.asarray(self.path[-1])

    @property
    def stopped(self) -> Array:
        return np.asarray(~self.is_allowed[-1])

    def visited(self, moments: slice | Array = slice(None)) -> Array:
        """The allowed points of all runs."""
        return np.compress(self.is_allowed[moments].ravel(), np.hstack(list(self.path[moments])), axis=1)

    def late(self) -> Array:
        """Points of the runs that were not stopped, from when they have settled."""
        return np.hstack(list(self.path[-LATE:, :, ~self.stopped]))


def trace(
    within: FloatSet,
    starts: Array,
    steps: int,
    is_allowed: Test | None = None,
    *,
    switch: Switch | None = None,
    backward: bool = False,
    to_settle: bool = False,
) -> Orbits:
    """Follows each run while it is allowed, which by default is while it is `within` the set.

    A flow is resolved on the scale of that set, and may run `backward`. With `to_settle` only the destination matters,
    so a flow takes longer strides, and all runs end once they rest or repeat themselves.
    """
    motion, n, is_allowed = within.motion, within.size, is_allowed or within.contains
    width = np.maximum(within.high - within.low, 1e-6 * motion.width) / (1 if to_settle else 4)
    points, going, lengths = starts.copy(), is_allowed(starts), np.zeros(starts.shape[1])
    moments, earlier = [(starts, going)], starts

    def velocity(x: Array) -> Array:
        move = motion.moves.values(np.vstack([x, points[n:]]))
        return -move if backward else move

    pace = 1e-2 / (abs(velocity(points[:n]) / width).max(axis=0) + 1e-6)
    for step in range(steps):
        if not going.any():
            break
        if switch is not None:
            points[n:] = switch(points)
        if motion.is_flow:
            moved, later_pace = paced_step(velocity, points[:n], pace, width)
            lengths += np.where(going & (later_pace > pace), pace, 0)
            pace = np.minimum(later_pace, 1e12)
        else:
            moved = points[:n] + motion.moves.defined_values(points)
            lengths += going
        points[:n] = np.where(going, moved, points[:n])
        going = going & is_allowed(points)
        if step < FIRST_KEPT or step % (1 + steps // FIRST_KEPT) == 0:
            moments.append((points.copy(), going))
        if to_settle and step % CALM_STEPS == 0:
            if step > FEWEST_STEPS and not (abs(points - earlier)[:n] > CALM * width).any():
                break
            earlier = points.copy()
    path, allowed = map(np.array, zip(*moments, (points, going), strict=True))
    return Orbits(path, allowed, lengths)
