"""Samples that are spread evenly over a set, so that a share of them stands for a share of its volume."""

import numpy as np

from certify.kernel.claims.principles.decrease import Zone
from certify.numerics.floats import Array
from certify.numerics.sets import NEAR, FloatSet, Test
from certify.questions.runs.long_run import LongRun

COUNT = 1500
LAST_MARKS, PER_MARK = 12, 100


class ZoneSamples:
    """`points` are spread over the zone. `marks` are where a plan may go wrong, and `suspects` are near the newest."""

    def __init__(self, runs: LongRun, zone: Zone, marks: Array) -> None:
        self.runs, self.motion, self.zone = runs, runs.motion, zone
        self.set = FloatSet.of_goal(runs.motion, zone.goal())
        self.marks = self.inside(marks)
        self.points = spread(self.set, np.hstack([self.marks, runs.reached[:, ::8]]))
        self.suspects = self.inside(_nudged(self.set, np.repeat(marks[:, -LAST_MARKS:], PER_MARK, axis=1)))

    def inside(self, points: Array) -> Array:
        return points[:, self.set.contains(points)]


def spread(within: FloatSet, seeds: Array | None = None) -> Array:
    """Some are on the faces of the box. `seeds` help where the set is thin."""
    low, high = _corners(within)
    unit = within.motion.random.uniform(-0.05, 1.05, (len(low), COUNT)).clip(0, 1)
    unit[:, ::10] = unit[:, ::10].round()
    drawn = np.clip(low + (high - low) * unit, low, high)
    points = drawn if seeds is None else np.hstack([seeds, drawn])
    if within.contains(points).sum() < COUNT / 100:
        points = np.hstack([points, within.project(drawn[:, : COUNT // 4], depth=2 * NEAR)])
    return bred(within, points[:, within.contains(points)], COUNT)


def bred(within: FloatSet, points: Array, count: int, test: Test | None = None) -> Array:
    """Grows `points` to about `count`, by moves along their differences that keep to the set and pass `test`."""
    random, (low, high) = within.motion.random, _corners(within)
    for _ in range(12):
        if not 0 < points.shape[1] < count:
            break
        own, first, second = (points[:, random.integers(points.shape[1], size=count)] for _ in range(3))
        leaps = np.clip(own + (first - second) * random.uniform(0.2, 1.2, count), low, high)
        trials = np.where(random.random(count) < 0.7, leaps, _nudged(within, own))
        is_kept = within.contains(trials) & (trials != own).any(axis=0) & (test is None or test(trials))
        points = np.hstack([points, trials[:, is_kept]])
    return points


def _nudged(within: FloatSet, points: Array) -> Array:
    """Each point moved at random within the box, on a scale of its own."""
    random, (low, high) = within.motion.random, _corners(within)
    scales = (high - low) * 10 ** random.uniform(-5, -0.5, points.shape[1])
    return np.asarray(np.clip(points + scales * random.normal(size=points.shape), low, high))


def _corners(within: FloatSet) -> tuple[Array, Array]:
    return np.vstack([within.low, within.motion.least]), np.vstack([within.high, within.motion.most])
