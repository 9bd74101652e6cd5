"""Finds the proof or refutation of a goal."""

from contextlib import suppress
from itertools import chain, islice
from typing import Any

import numpy as np

from certify.kernel.claims.kinds.goal import circles, in_goal, stays_away
from certify.kernel.claims.principles.decrease import Zone
from certify.kernel.claims.principles.recurrence import Recurrence
from certify.kernel.errors import OutOfTime, Rejected
from certify.prover.budget import limited
from certify.prover.obligations import FalseObligation
from certify.prover.outcomes import Undecided

from .limits.chain import Target, lead_to, survey
from .limits.cloud import in_any
from .limits.returns import cycles_in_start, equilibria_in_start
from .refutation import Refuted
from .safety import Safety

MAX_REFUTATIONS = 4


def search_goal(safety: Safety) -> dict[str, Any]:
    claim, contains = safety.claim, in_any(safety.claim.goal)
    constraints = claim.goal[0].constraints if len(claim.goal) == 1 else []
    parts = [f"-({constraint.slack.term})" for constraint in constraints]
    with np.errstate(all="ignore"):
        landscape = survey(safety)
        returns = chain(equilibria_in_start(landscape), cycles_in_start(landscape))
        for hint in islice((hint for point, hint in returns if not contains(point).all()), MAX_REFUTATIONS):
            _refute(safety, hint)
        found = lead_to(landscape, safety, Target(contains, lambda zone: in_goal(claim, zone), parts))
    return {"chain": found.chain, "goals": found.proofs, **_periodic(safety, found.zone)}


def _refute(safety: Safety, hint: dict[str, Any]) -> None:
    with suppress(FalseObligation, Undecided, OutOfTime, Rejected):
        goals = limited(safety.search, 0.1).prove(stays_away(safety.claim, Recurrence(safety.claim, hint)))
        raise Refuted({"verdict": "refuted", "goal": {"recurrence": hint, "goals": goals}})


def _periodic(safety: Safety, zone: Zone) -> dict[str, Any]:
    with suppress(FalseObligation, Undecided, OutOfTime, Rejected):
        return {"periodic": limited(safety.search, 0.1).prove(circles(safety.claim, zone))}
    return {}
