"""Random points, as columns. The ends of a box are columns too."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from .floats import Array

UNIFORM_DRAWS, WALKING_DRAWS = 100, 3000


def at_all_scales(random: Generator, low: Array, high: Array, count: int) -> Array:
    """Half are uniform in the box, and the others crowd towards its low corner or its middle.

    Constraints on sums, and basins in a very wide box, leave little room far from those.
    """
    points: Array = low + (high - low) * random.random((len(low), count))
    for centre, part in (low, points[:, 1::4]), ((low + high) / 2, points[:, 2::4]):
        part[:] = centre + (part - centre) * 10 ** random.uniform(-3, 0, part.shape[1])
    return points


def mostly_corners(random: Generator, size: int, count: int) -> Array:
    """Points of the unit cube, most of them at its corners, where the worst case tends to be."""
    draws = random.random((size, count))
    return np.where(random.random(count) < 0.8, draws.round(), draws)


def mostly_on_sphere(random: Generator, size: int, count: int) -> Array:
    """Points of the unit ball, two in three on its surface."""
    points = random.normal(size=(size, count))
    points *= np.where(np.arange(count) % 3 == 0, random.random(count), 1) / np.linalg.norm(points, axis=0)
    return points


def in_region(random: Generator, low: Array, high: Array, violation: Callable[[Array], Array]) -> Array | None:
    """One point at which `violation` is 0 for each column of `low` and `high`, or None if that fails.

    They are uniform in the region, unless it fills so little of its box that they must walk into it.
    """
    points = random.uniform(low, high)
    missed = violation(points)
    for draw in range(UNIFORM_DRAWS + WALKING_DRAWS):
        if not missed.any():
            return points
        trials = random.uniform(low, high) if draw < UNIFORM_DRAWS else _nudged(random, points, low, high)
        trials_missed = violation(trials)
        points, missed = np.where(trials_missed < missed, trials, points), np.minimum(trials_missed, missed)
    return None


def _nudged(random: Generator, points: Array, low: Array, high: Array) -> Array:
    count = points.shape[1]
    if random.random() < 0.1:  # a simplex of many shares is a tiny part of its box, at the low corner
        return np.asarray(low + (points - low) * random.uniform(0.5, 1, count))
    moving = random.random(points.shape) < random.random(count)
    reach = (high - low) * 10 ** random.uniform(-4, 0, count)
    nudged: Array = np.clip(points + np.where(moving, reach * random.normal(size=points.shape), 0), low, high)
    return nudged
