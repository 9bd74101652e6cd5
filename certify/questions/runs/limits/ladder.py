"""The levels between which one function seems to fall, and by how much."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from certify.kernel.claims.obligations import Key
from certify.kernel.claims.principles.decrease import Zone, assuming, change, read_function
from certify.kernel.claims.principles.safety import collected
from certify.kernel.expressions.numbers import write_number
from certify.numerics.program import Array

from .cloud import Area, Test, decimal, evaluator
from .landscape import Landscape

MAX_SHELLS, SHORT = 12, 3
SHRINK = 1 / 8  # of the distance to the least value, from one level to the next


class Function:
    """A candidate, with its value and its change at points."""

    def __init__(self, landscape: Landscape, text: str) -> None:
        claim, self.text = landscape.claim, text
        expression = read_function(claim.system, text, "hints.lyapunov")
        self.node = expression.node
        _, self.growth_node = collected(change(claim.dynamics, Key("smooth"), expression, claim.system.on_box))
        self._value, self._growth = (evaluator([node], landscape.count) for node in (self.node, self.growth_node))

    def value(self, points: Array) -> Array:
        return np.asarray(self._value(points)[0])

    def growth(self, points: Array) -> Array:
        return np.asarray(self._growth(points)[0])


class Ladder(NamedTuple):
    """`rates` are the least sampled falls. `arrives` says whether the samples below the last level are on target."""

    function: Function
    levels: list[float]
    rates: list[float]
    arrives: bool
    headroom: float  # how far the first level may be rounded up


class Climber:
    """Plans descents within an area, from its samples `points`. `marks` are points where a plan may go wrong."""

    def __init__(self, landscape: Landscape, zone: Zone, marks: Array) -> None:
        self.landscape, self.zone, self.area = landscape, zone, Area(zone.goal())
        self.marks = marks[:, self.area.contains(marks)]
        self.points = self.area.sample(landscape.random, np.hstack([self.marks, landscape.reached[:, ::8]]))
        nearby = self.area.nudged(landscape.random, np.repeat(marks[:, -12:], 100, axis=1))
        self.suspects = nearby[:, self.area.contains(nearby)]

    def plan(self, function: Function, entries: Array, target: Test) -> Ladder | None:
        """From the greatest value at `entries` down to the target, or as far as the function falls."""
        points = np.hstack([self.points, self.suspects])
        values, highest = function.value(points), function.value(entries).max(initial=-np.inf)
        if not values.size or not np.isfinite(np.append(values, highest)).all():
            return None
        stalls = values[(values > highest) & ~(function.growth(points) < 0)]
        room = min(stalls.min(initial=np.inf) - highest, highest - values.min())
        levels, rates = [highest + 0.05 * room], list[float]()
        summit = entries[:, np.argsort(-function.value(entries))[:20]]
        points = self._between(function, np.hstack([summit, points]), -np.inf, levels[0])
        for _ in range(MAX_SHELLS):
            if (shell := self._shell(function, points, levels[-1], target)) is None:
                break
            level, rate, is_last = shell
            levels, rates = [*levels, level], [*rates, rate]
            points = self._between(function, points, -np.inf, level)
            if is_last:
                break
        arrives = bool(target(points).all())
        if not arrives:  # going deeper would cost more and help the next function little
            levels, rates = levels[: SHORT + 1], rates[:SHORT]
        return Ladder(function, levels, rates, arrives, 0.05 * room) if rates else None

    def _between(self, function: Function, points: Array, low: float, high: float) -> Array:
        def test(points: Array) -> Array:
            values = function.value(points)
            return np.asarray((low <= values) & (values <= high))

        values = function.value(points)
        nearest = np.argsort(np.maximum(low - values, values - high))
        seeds = points[:, nearest[: max(10, test(points).sum())]]
        grown = self.area.refill(self.landscape.random, seeds, test, max(800, seeds.shape[1] + 1))
        return grown[:, test(grown)]

    def _shell(self, function: Function, points: Array, top: float, target: Test) -> tuple[float, float, bool] | None:
        """The next level, the least fall above it, and whether to stop there."""
        if not points.size:
            return None
        least = function.value(points).min()
        bottom, floor, shell = least + SHRINK * (top - least), least, points
        for _ in range(4):
            values, growth = function.value(shell), np.nan_to_num(function.growth(shell), nan=np.inf)
            landings = values if self.landscape.is_flow else values + growth
            floor = max(floor, landings[growth >= 0].max(initial=-np.inf))
            if floor >= top or (shell is not points and not (growth >= 0).any()):
                break
            shell = self._between(function, shell, max(bottom, floor + 0.02 * (top - floor)), top)
        else:
            return None
        known = np.hstack([points, shell])
        needed = function.value(known)[~target(known)].min(initial=top)
        if needed > floor:
            level = max(bottom, needed - 0.25 * (needed - floor))
            known = np.hstack([known, self._between(function, known, level, top)])
        elif top - floor > 0.03 * min(top - least, abs(top)):
            level = max(bottom, floor + 0.1 * (top - floor))
        else:  # the points where it stalls probably go on past the top
            return None
        falls = -function.growth(known)[function.value(known) >= level]
        if not (level < top and falls.size and falls.min() > 0):
            return None
        return level, falls.min(), level > bottom

    def hint(self, ladder: Ladder) -> dict[str, Any] | Array:
        """The descent for a certificate, or a point where the function turns out not to fall."""
        function, gaps = ladder.function, -np.diff(ladder.levels)
        slack = np.append(gaps, gaps[-1]) / 1000
        slack[0] = min(slack[0], ladder.headroom)
        levels, falls = [decimal(level, level + room) for level, room in zip(ladder.levels, slack, strict=True)], []
        for (high, low), rate in zip(pairwise(levels), ladder.rates, strict=True):
            shell = assuming(self.zone.below([(function.node, high)]).goal(), function.node - low)
            least, where = Area(shell).least(-function.growth_node)
            if least <= 0:
                return where
            falls.append(decimal(0.25 * min(least, rate), 0.3 * min(least, rate)))
        return {"function": function.text, "levels": [*map(write_number, levels)], "falls": [*map(write_number, falls)]}
