"""Signs that the model layer relies on, proved and checked as those of a theorem are."""

from collections.abc import Sequence
from contextlib import suppress

import flint

from certify.kernel.claims.obligations import Key, Obligation, Role, discharge
from certify.kernel.claims.witness import falsify
from certify.kernel.errors import OutOfTime, Rejected
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.goal import Goal

MAX_SECONDS = 20.0
MAX_SECONDS_TO_DISPROVE = 5.0


def is_proved(goal: Goal, seconds: float = MAX_SECONDS) -> bool:
    obligations = [Obligation(Key("sign"), Role.CLAIM, goal)]
    with flint.ctx.workprec(flint.ctx.prec):  # the search and the check set their own precision
        return _accepted(obligations, {}, Checker(seconds=seconds)) or _found(obligations, seconds)


def is_any_disproved(goals: Sequence[Goal]) -> bool:
    """Whether a point is found, and checked, at which one of `goals` fails."""
    from certify.prover.obligations import FalseObligation, Search
    from certify.prover.outcomes import Undecided

    obligations = [Obligation(Key("sign", (k,)), Role.CLAIM, goal) for k, goal in enumerate(goals)]
    with flint.ctx.workprec(flint.ctx.prec), suppress(Undecided, OutOfTime, Rejected):
        try:
            Search(MAX_SECONDS_TO_DISPROVE).prove(obligations)
        except FalseObligation as false:
            falsify(Checker(seconds=MAX_SECONDS), false.obligation.goal, false.witness, [])
            return True
    return False


def is_plain(goal: Goal) -> bool:
    """Whether one enclosure shows `goal`. The answer never depends on how far a search gets."""
    with flint.ctx.workprec(flint.ctx.prec):
        return _accepted([Obligation(Key("sign"), Role.CLAIM, goal)], {}, Checker(seconds=MAX_SECONDS))


def _found(obligations: list[Obligation], seconds: float) -> bool:
    from certify.prover.obligations import FalseObligation, Search
    from certify.prover.outcomes import Undecided

    try:
        return _accepted(obligations, Search(seconds).prove(obligations), Checker(seconds=seconds))
    except (FalseObligation, Undecided, OutOfTime):
        return False


def _accepted(obligations: list[Obligation], proofs: object, checker: Checker) -> bool:
    try:
        discharge(checker, obligations, proofs)
    except (Rejected, OutOfTime):
        return False
    return True
