"""Climbing from 0 to a game's minimal equilibrium in floats, along segments on which each rising player is short."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from certify.kernel.claims.kinds.tug_of_war import QosGame
from certify.numerics.floats import Array
from certify.numerics.newton import Newton
from certify.numerics.rationals import in_floats
from certify.numerics.system import Functions

# Places along a segment, dense near both ends.
_NEAR_ENDS = 2.0 ** -np.arange(6, 21)
SAMPLES = np.unique([*np.linspace(0, 1, 33), *_NEAR_ENDS, *(1 - _NEAR_ENDS)])
_REACHES = np.unique([*np.linspace(0, 1, 65), *2.0 ** -np.arange(0, 100, 0.5)])


class Ascent:
    def __init__(self, game: QosGame, check_time: Callable[[], None]) -> None:
        self.limits, self._check_time = in_floats(game.limits), check_time
        self._shortfalls = Functions(game.shortfalls, range(len(game.players)), check_time)
        self._utilities = Functions(game.utilities, range(len(game.players)), check_time)
        self._at_zero = abs(self.shortfall(0 * self.limits))

    def shortfall(self, x: Array) -> Any:
        """target - u, at one point or at each column."""
        return self._shortfalls.values(x.reshape(len(x), -1)).reshape(x.shape)

    def jacobian(self, x: Array) -> Any:
        """Of u. Where it is infinite on the boundary, as that of a root is, it is taken just inside."""
        for point in x, np.clip(x, 1e-12 * self.limits, (1 - 1e-12) * self.limits):
            jacobian = self._utilities.jacobians(point[:, None])[0]
            if np.isfinite(jacobian).all():
                break
        return np.nan_to_num(jacobian, posinf=0, neginf=0)

    def rounding(self, x: Array, jacobian: Array) -> Any:
        """A shortfall below this may be only rounding error."""
        return 1e-14 * (self._at_zero + abs(jacobian) @ x)

    def is_clear(self, start: Array, end: Array) -> bool:
        """Whether each rising player seems short of the target from `start` to just before `end`."""
        short = self.shortfall(start[:, None] + np.outer(end - start, SAMPLES[:-1]))
        return bool((short[end > start * (1 + 1e-12)] > 0).all())

    def equilibrium(self, start: Array, surplus: Any = 0.0) -> Array | None:
        """A point where u = target + surplus, except that a player who is content at 0 stays there."""

        def excess(points: Array) -> Array:
            short = self.shortfall(points[:, 0]) + surplus
            return np.where((points[:, 0] > 0) | (short > 0), -short, 0)[:, None]

        def jacobians(points: Array) -> Array:
            active = (points[:, 0] > 0) | (excess(points)[:, 0] != 0)
            return np.where(np.outer(active, active), self.jacobian(points[:, 0]), np.eye(len(points)))[None]

        limits = self.limits[:, None]
        points, _ = Newton(excess, jacobians, 0 * limits, limits, self._check_time).solve(start[:, None])
        x = points[:, 0]
        met = abs(excess(points)[:, 0]) <= self.rounding(x, self.jacobian(x)) + 1e-14 * surplus
        return x if met.all() else None

    def step(self, x: Array) -> Array | None:
        """The end of the longest clear segment from `x` among a few directions."""
        ends = [self._reach(x, direction) for direction in self._directions(x)]
        best = max(ends, key=lambda end: ((end == self.limits).any(), ((end - x) / self.limits).sum()), default=x)
        return best if (best > x * (1 + 1e-13)).any() else None

    def _directions(self, x: Array) -> Iterator[Array]:
        """Implicit steps of dx/dt = target - u. Damping keeps them positive where Newton's step is not."""
        short, jacobian = self.shortfall(x), self.jacobian(x)
        lacking = short > 10 * self.rounding(x, jacobian)
        scale = abs(jacobian) @ self.limits + abs(short) + 1e-300
        matrix, need = jacobian * self.limits / scale[:, None], short / scale
        if not lacking.any():
            return
        neediest = lacking & (need >= 0.1 * need[lacking].max())
        for movers in [lacking] if (neediest == lacking).all() else [lacking, neediest]:
            least = max(0, -np.linalg.eigvals(matrix[np.ix_(movers, movers)]).real.min())
            for damping in 1e-13, 1e-8, 1e-4, 1e-2, 1:
                direction = solve(matrix + (least + damping) * np.eye(len(x)), need, movers)
                if direction is not None and (direction[movers] > 0).all():
                    yield direction * self.limits

    def _reach(self, x: Array, direction: Array) -> Any:
        """The wall of the box if the way there is clear; else most of the way to where a player is content."""
        movers = direction > 0
        room = np.where(movers, (self.limits - x) / direction, np.inf)
        places, floor = _REACHES * room.min(), self.rounding(x, self.jacobian(x))[movers, None]
        for _ in range(2):
            clear = (self.shortfall(x[:, None] + np.outer(direction, places))[movers] > floor).all(axis=0)
            if clear.all():
                return np.where(room == room.min(), self.limits, np.minimum(x + room.min() * direction, self.limits))
            first = max(1, clear.argmin())
            places = np.linspace(places[first - 1], places[first], 17)
        return x + 0.9 * places[0] * direction

    def shortcut(self, points: list[Array]) -> list[Array]:
        """Leaves out the points that a clear segment can skip, since each segment costs a goal per player."""
        kept = [0]
        while (at := kept[-1]) < len(points) - 1:
            later = range(min(len(points) - 1, at + 40), at + 1, -1)
            kept.append(next((k for k in later if self.is_clear(points[at], points[k])), at + 1))
        return [points[k] for k in kept]


def solve(matrix: Array, right: Array, active: Array) -> Array | None:
    """The solution of the rows and columns that are `active`, and 0 elsewhere."""
    solution = np.zeros(len(right))
    try:
        solution[active] = np.linalg.solve(matrix[np.ix_(active, active)], right[active])
    except np.linalg.LinAlgError:
        return None
    return solution if np.isfinite(solution).all() else None
