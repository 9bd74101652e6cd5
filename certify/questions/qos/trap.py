"""A box from 0 that noisy Tug-of-Peace steps cannot leave, and a step size for it."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from flint import fmpq

from certify.kernel.claims.kinds.tug_of_war import QosGame
from certify.kernel.claims.principles.monotone import Profile
from certify.kernel.expressions.numbers import write_number
from certify.numerics.floats import Array
from certify.numerics.rationals import approximate, exact, in_floats, shortest_decimal
from certify.prover.obligations import FalseObligation, Proofs, Search
from certify.prover.outcomes import Undecided

from .ascent import SAMPLES, Ascent


def find_trap(
    game: QosGame, ascent: Ascent, search: Search, equilibrium: Profile
) -> tuple[dict[str, Any], Proofs] | None:
    """The claim's `trap` table and its proofs. Without a stated noise bound, a large one that works is chosen."""
    start = in_floats(equilibrium)
    for noise in _noise_bounds(game, ascent):
        if (corner := _corner(ascent, start, approximate(noise))) is not None:
            return _prove_trap(game, ascent, search, corner, noise)
    return None


def _prove_trap(
    game: QosGame, ascent: Ascent, search: Search, corner: Profile, noise: fmpq
) -> tuple[dict[str, Any], Proofs] | None:
    high, low = _largest_steps(ascent, in_floats(corner), approximate(noise))
    table = {"corner": dict(zip(game.players, map(write_number, corner), strict=True)), "noise": write_number(noise)}
    # Clipping at 0 is part of Tug-of-Peace, but the theorem is stronger without it.
    for clipped, largest in (False, min(high, low)), (True, high):
        if not largest > 0:
            continue
        for share in 0.95, 0.5, 0.05:
            step = _just_below(share * largest if largest < np.inf else 1)
            with suppress(FalseObligation, Undecided):
                goals = search.prove(game.trap(corner, noise, step, clipped))
                return table | {"step": write_number(step), "clipped": clipped}, goals
    return None


def _just_below(value: float) -> fmpq:
    return shortest_decimal(exact(0.9 * value), exact(value))


def _noise_bounds(game: QosGame, ascent: Ascent) -> Iterator[fmpq]:
    if "noise" in game.system.statement.claim:
        yield game.noise
    else:
        short = ascent.shortfall(0 * ascent.limits)
        scale = short[short > 0].min() if (short > 0).any() else 1
        yield from (_just_below(scale / 2**k) for k in range(1, 30))


def _corner(ascent: Ascent, start: Array, noise: float) -> Profile | None:
    """A point below the greatest actions at which every player exceeds the target by more than the noise."""
    scale = noise + 0.1 * abs(ascent.shortfall(0 * start))
    for extra in 1e-1, 1e-2, 1e-4, 1e-7:
        x = ascent.equilibrium(start, noise + extra * scale)
        if x is None:
            continue
        for digits in range(2, 14):
            corner = [shortest_decimal(value, value + value / 10**digits) for value in map(exact, x)]
            top = in_floats(corner)
            if (top < ascent.limits).all() and (ascent.shortfall(top) + noise + extra * scale / 2 <= 0).all():
                return corner
    return None


def _largest_steps(ascent: Ascent, top: Array, noise: float) -> tuple[float, float]:
    """The largest steps with which no sample passes the top of the box, and none passes 0."""
    high = low = np.inf
    for place in SAMPLES:
        own = place * top
        up = np.diag(ascent.shortfall(top[:, None] + np.diag(own - top))) + noise
        down = noise - np.diag(ascent.shortfall(np.diag(own)))
        high = min(high, np.min((top - own) / up, where=up > 0, initial=np.inf))
        low = min(low, np.min(own / down, where=down > 0, initial=np.inf))
    return high, low
