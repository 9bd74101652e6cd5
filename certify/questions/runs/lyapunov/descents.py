"""The levels between which one function seems to fall, and by how much. A *shell* lies between two levels."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq

from certify.kernel.claims.principles.subset import assuming
from certify.kernel.expressions.numbers import write_number
from certify.numerics.decimals import between
from certify.numerics.floats import Array
from certify.numerics.sets import Test
from certify.prover.descent import lowest_point
from certify.questions.runs.functions import Function

from .samples import ZoneSamples, bred

MAX_SHELLS, FEW_SHELLS = 12, 3
SLOW = 1000
SHRINK = 1 / 8  # of the distance to the least value, from one level to the next


class Spoilt(Exception):
    """A plan that held on the samples fails at `point`."""

    def __init__(self, point: Array) -> None:
        super().__init__(point)
        self.point = point


class Shell(NamedTuple):
    """`bottom` is its lower level, and `fall` the least that was seen in it."""

    bottom: float
    fall: float
    is_last: bool


class Descent(NamedTuple):
    """`arrives` says whether the samples below the last shell are on target."""

    function: Function
    top: float
    shells: list[Shell]
    arrives: bool
    headroom: float  # how far `top` may be rounded up

    def is_slow(self, points: Array) -> bool:
        """Whether its least falls make it take far longer than the usual fall at these points would."""
        gaps = -np.diff([self.top, *(shell.bottom for shell in self.shells)])
        values, falls = self.function.value(points), -self.function.growth(points)
        is_between = (values <= self.top) & (values >= self.shells[-1].bottom) & (falls > 0)
        usual = (values - values.min())[is_between] / falls[is_between]
        return bool(
            usual.size and (gaps / [shell.fall for shell in self.shells]).sum() > SLOW * np.quantile(usual, 0.1)
        )

    def hint(self, zone: ZoneSamples) -> dict[str, Any]:
        """For the certificate. Raises Spoilt."""
        function, heights = self.function, np.array([self.top, *(shell.bottom for shell in self.shells)])
        gaps = -np.diff(heights)
        rooms = np.append(gaps, gaps[-1]) / 1000
        rooms[0] = min(rooms[0], self.headroom)
        levels, falls = list(map(between, heights, heights + rooms)), []
        for (high, low), shell in zip(pairwise(levels), self.shells, strict=True):
            goal = assuming(zone.zone.below([(function.node, high)]).goal(), function.node - low)
            least, where = lowest_point(goal, -function.growth_node)
            if least <= 0:
                raise Spoilt(zone.motion.from_coordinates(where))
            falls.append(between(0.25 * min(least, shell.fall), 0.3 * min(least, shell.fall)))
        return descent_hint(function.text, levels, falls)


def descent_hint(function: str, levels: Sequence[fmpq], falls: Sequence[fmpq]) -> dict[str, Any]:
    return {"function": function, "levels": list(map(write_number, levels)), "falls": list(map(write_number, falls))}


def plan_descent(zone: ZoneSamples, function: Function, entries: Array, target: Test) -> Descent | None:
    """From the greatest value at `entries` down to the target, or as far as the function falls."""
    points = np.hstack([zone.points, zone.suspects])
    values, highest = function.value(points), function.value(entries).max(initial=-np.inf)
    if not values.size or not np.isfinite(np.append(values, highest)).all():
        return None
    stalls = values[(values > highest) & ~(function.growth(points) < 0)]
    headroom = 0.05 * min(stalls.min(initial=np.inf) - highest, highest - values.min())
    top = level = highest + headroom
    summit = entries[:, np.argsort(-function.value(entries))[:20]]
    points, shells = _in_shell(zone, function, np.hstack([summit, points]), -np.inf, top), list[Shell]()
    while len(shells) < MAX_SHELLS and (shell := _next_shell(zone, function, points, level, target)):
        shells.append(shell)
        level = shell.bottom
        points = _in_shell(zone, function, points, -np.inf, level)
        if shell.is_last:
            break
    if not shells:
        return None
    arrives = bool(target(points).all())
    # Short of the target, going deeper would cost more and help the next function little.
    return Descent(function, top, shells if arrives else shells[:FEW_SHELLS], arrives, headroom)


def _in_shell(zone: ZoneSamples, function: Function, points: Array, low: float, high: float) -> Array:
    """Samples between the two levels, bred from those of `points` that are there or nearly so."""

    def test(points: Array) -> Array:
        values = function.value(points)
        return np.asarray((low <= values) & (values <= high))

    values = function.value(points)
    nearest = np.argsort(np.maximum(low - values, values - high))
    seeds = points[:, nearest[: max(10, test(points).sum())]]
    grown = bred(zone.set, seeds, max(800, seeds.shape[1] + 1), test)
    return grown[:, test(grown)]


def _next_shell(zone: ZoneSamples, function: Function, points: Array, top: float, target: Test) -> Shell | None:
    """It ends above `floor`, the highest level at which the function may stall."""
    if not points.size:
        return None
    least = function.value(points).min()
    deepest, floor, shell = least + SHRINK * (top - least), least, points
    for _ in range(4):
        values, growth = function.value(shell), np.nan_to_num(function.growth(shell), nan=np.inf)
        landings = values if zone.motion.is_flow else values + growth
        floor = max(floor, landings[growth >= 0].max(initial=-np.inf))
        if floor >= top or (shell is not points and not (growth >= 0).any()):
            break
        shell = _in_shell(zone, function, shell, max(deepest, floor + 0.02 * (top - floor)), top)
    else:
        return None
    known = np.hstack([points, shell])
    needed = function.value(known)[~target(known)].min(initial=top)
    if needed > floor:
        level = max(deepest, needed - 0.25 * (needed - floor))
        known = np.hstack([known, _in_shell(zone, function, known, level, top)])
    elif top - floor > 0.03 * min(top - least, abs(top)):
        level = max(deepest, floor + 0.1 * (top - floor))
    else:  # the points where it stalls probably go on past the top
        return None
    falls = -function.growth(known)[function.value(known) >= level]
    if not (level < top and falls.size and falls.min() > 0):
        return None
    return Shell(level, falls.min(), level > deepest)
