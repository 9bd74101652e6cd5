"""A proved chain of lower bounds for a game, closed by a feasible point or by a player's greatest action."""

from typing import Any, NamedTuple

import numpy as np
from flint import fmpq

from certify.kernel.claims.kinds.qos import MAX_WIDTH
from certify.kernel.claims.kinds.tug_of_war import QosGame
from certify.kernel.claims.principles.monotone import Profile
from certify.kernel.expressions.arithmetic import LADDER
from certify.kernel.expressions.numbers import ZERO, read_number
from certify.numerics.floats import Array
from certify.numerics.rationals import approximate, exact, middle, shortest_decimal, simplest
from certify.prover.obligations import FalseObligation, Proofs, Search
from certify.prover.outcomes import Undecided

from .ascent import Ascent, solve
from .goals import prove_goals

MAX_STEPS, MAX_SETBACKS = 2000, 60


class Ending(NamedTuple):
    """The chain's last point, and a feasible point just above it unless it is at a greatest action."""

    low: Profile
    high: Profile | None


class Chain:
    """`points` starts at 0, and `goals` proves each of its segments."""

    def __init__(self, game: QosGame, ascent: Ascent, search: Search) -> None:
        self.game, self.ascent, self.search = game, ascent, search
        self.points: list[Profile] = [[ZERO] * len(game.players)]
        self.goals: Proofs = {}

    def close(self) -> Profile | None:
        """Returns the feasible point, or None if there is none. Raises Undecided."""
        for _ in range(MAX_SETBACKS):
            route, ending = self._plan()
            if all(map(self._extend, [*route, ending.low])):
                return ending.high
        raise self._stuck(_floats(self.points[-1]))

    def _extend(self, end: Profile) -> bool:
        """Adds `end`. If sampling missed a place where a player is content, stops before that and returns False."""
        start, whole = self.points[-1], True
        for _ in range(MAX_SETBACKS):
            try:
                self.goals |= prove_goals(self.game.rise(len(self.points), start, end), self.search)
            except FalseObligation as false:
                place, x = approximate(read_number(false.witness["point"]["_1"])), _floats(start)
                shorter = x + 0.9 * place * (_floats(end) - x) if place > 0 else self.ascent.step(x)
                if shorter is None:
                    break
                end, whole = self._profile(shorter), False
            else:
                self.points.append(end)
                return whole
        raise self._stuck(_floats(start))

    def _plan(self) -> tuple[list[Profile], Ending]:
        ascent, route = self.ascent, [_floats(self.points[-1])]
        for _ in range(MAX_STEPS):
            self.search.checker.check_time()
            x = route[-1]
            root = ascent.equilibrium(x)
            if root is not None and ascent.is_clear(x, root) and (ending := self._around(root)):
                return self._between([*route, root]), ending
            if (step := ascent.step(x)) is None:
                break
            route.append(step)
            if (step == ascent.limits).any():
                return self._between(route), Ending(self._profile(step), None)
        return self._at_tangency(route)

    def _between(self, route: list[Array]) -> list[Profile]:
        return list(map(self._profile, self.ascent.shortcut(route)[1:-1]))

    def _profile(self, x: Array) -> Profile:
        pairs = zip(x.tolist(), self.ascent.limits, self.game.limits, strict=True)
        return [limit if value >= rounded else read_number(repr(value)) for value, rounded, limit in pairs]

    def _shortfalls(self, point: Profile, rung: int) -> list[Any]:
        LADDER[rung].activate()
        program = self.search.checker.program(tuple(self.game.shortfalls))
        return [high for _, high in program.enclose(LADDER[rung], tuple((x, x) for x in point))]

    def _is_feasible(self, point: Profile) -> bool:
        inside = all(0 <= x <= limit for x, limit in zip(point, self.game.limits, strict=True))
        return inside and all(short <= 0 for short in self._shortfalls(point, 2))

    def _refine(self, point: Profile, jacobian: Array, active: Array, tolerance: float) -> Profile:
        """Newton's method with exact residuals, since floats alone cannot reach the width at every scale."""
        for _ in range(12):
            short = np.array([approximate(middle(value) or ZERO) for value in self._shortfalls(point, 2)])
            if (move := solve(jacobian, short, active)) is None:
                break
            point = [x + exact(change) for x, change in zip(point, move, strict=True)]
            if (abs(move) <= tolerance * _floats(point)).all():
                break
        return point

    def _around(self, root: Array) -> Ending | None:
        """Steps off an equilibrium both ways, in a direction in which every active player gains."""
        jacobian, short = self.ascent.jacobian(root), self.ascent.shortfall(root)
        size = np.where(root > 0, root, 1e-3 * self.ascent.limits)
        for active in root > 0, (root > 0) | (short >= -self.ascent.rounding(root, jacobian)):
            gain = solve(jacobian, abs(jacobian) @ (size * active), active)
            if gain is None or not (gain[active] > 0).all():
                continue
            share = min(1e-10, 0.3 * approximate(MAX_WIDTH) / max(gain.max(), 1e-300))
            centre = self._refine(self._profile(root), jacobian, active, share / 100)
            moves, slack = list(map(exact, share * gain)), list(map(exact, share * size * active / 4))
            low, high = (
                [
                    min(limit, max(ZERO, shortest_decimal(x + sign * move - e, x + sign * move + e)))
                    for x, move, e, limit in zip(centre, moves, slack, self.game.limits, strict=True)
                ]
                for sign in (-1, 1)
            )
            if self._is_feasible(high):
                return Ending(low, high)
            if any(map(fmpq.__eq__, high, self.game.limits)):
                return self._at_wall(self._refine(centre, jacobian, active, 1e-80), low, moves)
        return None

    def _at_wall(self, centre: Profile, low: Profile, moves: Profile) -> Ending | None:
        """An equilibrium this close to a greatest action is on it, just inside it or just past it."""
        limits = self.game.limits
        if self._is_feasible(point := [simplest(x - abs(x) / 10**70, x + abs(x) / 10**70) for x in centre]):
            return Ending(low, point)
        shift = min((limit - x) / move for x, move, limit in zip(centre, moves, limits, strict=True) if move > 0)
        point = [max(ZERO, x + shift * move) for x, move in zip(centre, moves, strict=True)]
        if shift < 0:
            return Ending(point, None)
        return Ending(low, point) if self._is_feasible(point) else None

    def _at_tangency(self, route: list[Array]) -> tuple[list[Profile], Ending]:
        """Where two equilibria merge there is no room around them, but a rational one can be checked exactly."""
        last = route[-1]
        for digits in range(2, 14):
            high = [simplest(x, x + x / 10**digits) for x in map(exact, last * (1 - 1e-14))]
            if self._is_feasible(high):
                top = _floats(high)
                # The only way in is along the Jacobian's null vector, which must be exact too.
                null = abs(np.linalg.svd(self.ascent.jacobian(top))[2][-1])
                way = [simplest(x - MAX_WIDTH, x + MAX_WIDTH) for x in map(exact, null / null.max())]
                near, low = (
                    [max(ZERO, x - reach * move) for x, move in zip(high, way, strict=True)]
                    for reach in (max(high) / 1000 + MAX_WIDTH, MAX_WIDTH / 2)
                )
                far = [x for x in route if (x <= _floats(near)).all()] or route[:1]
                return [*self._between([*far, _floats(near)]), near], Ending(low, high)
        raise self._stuck(last)

    def _stuck(self, x: Array) -> Undecided:
        place = dict(zip(self.game.players, x.tolist(), strict=True))
        values = [f"{name} = {value:.9g}" for name, value in place.items()]
        shown = ", ".join(values if len(values) <= 12 else [*values[:12], "..."])
        return Undecided(
            f"The lower bounds stopped rising near {shown}.",
            "The targets may be at the very edge of what can be met there. Try slightly different targets.",
            facts={"stuck_at": place},
        )


def _floats(point: Profile) -> Array:
    return np.array([int(x.p) / int(x.q) for x in point])
