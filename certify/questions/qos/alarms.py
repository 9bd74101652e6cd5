"""A bound on the probability that noisy Tug-of-Peace ever raises an alarm."""

from typing import Any

import numpy as np

from certify.kernel.claims.kinds.alarms import Rises
from certify.kernel.claims.kinds.tug_of_war import QosGame
from certify.kernel.claims.principles.monotone import Profile
from certify.kernel.expressions.numbers import write_number
from certify.numerics.rationals import in_floats, to_digits
from certify.prover.obligations import Search
from certify.prover.outcomes import Undecided
from certify.questions.risk.barriers import bound_risk
from certify.questions.risk.search import well_formed
from certify.questions.risk.weights import MAX_LEVEL

from .ascent import Ascent


def bound_alarms(
    game: QosGame, ascent: Ascent, search: Search, equilibrium: Profile
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The tables `alarm` of the claim and of the proof. Raises Undecided."""
    corner = _roomiest_corner(ascent, equilibrium)
    runs = Rises(game, corner, search.checker.check_time)
    found = bound_risk(runs, search, -MAX_LEVEL, well_formed(runs, runs.setup(), search))
    table = dict(zip(game.players, map(write_number, corner), strict=True))
    return {"corner": table, "risk": write_number(found.risk)}, found.proof


def _roomiest_corner(ascent: Ascent, equilibrium: Profile) -> Profile:
    """The profile below the greatest actions at which all players exceed their targets by the most."""
    best = start = in_floats(equilibrium)
    surplus, step = 0.0, abs(ascent.shortfall(0 * start)).max()
    for _ in range(40):
        found = ascent.equilibrium(best, surplus + step)
        if found is not None and (found < 0.9999 * ascent.limits).all():
            best, surplus = found, surplus + step
        elif (step := step / 2) < surplus / 1000:
            break
    if not surplus:
        raise Undecided("No profile below the greatest actions was found that exceeds every target.")
    return [to_digits(x, 7) for x in np.maximum(best, 0.01 * ascent.limits * (best == 0))]
