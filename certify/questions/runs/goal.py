"""Finds the proof or refutation of a goal."""

from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import Any

from certify.kernel.claims.kinds.goal import circles, in_goal, stays_away
from certify.kernel.claims.principles.recurrence import Recurrence
from certify.numerics.sets import FloatSet, in_any
from certify.prover.budget import limited
from certify.prover.obligations import NO_PROOF

from .lyapunov.chain import Target, lead_to
from .recurrences import MAX_REFUTATIONS, REFUTATION_SHARE, cycles_in_start, equilibria_in_start
from .safety.refutation import Refuted
from .safety.search import Safety


def search_goal(safety: Safety) -> dict[str, Any]:
    claim, runs = safety.claim, safety.runs
    contains = partial(in_any, [FloatSet.of_goal(runs.motion, cell.goal) for cell in claim.goal])
    outside = runs.equilibria[:, ~contains(runs.equilibria)]
    recurring = chain(equilibria_in_start(runs, outside), cycles_in_start(runs))
    for hint in islice((hint for point, hint in recurring if not contains(point).all()), MAX_REFUTATIONS):
        _refute(safety, hint)
    constraints = claim.goal[0].constraints if len(claim.goal) == 1 else []
    parts = [f"-({constraint.slack.term})" for constraint in constraints]
    found = lead_to(safety, Target(contains, partial(in_goal, claim), parts), safety.search)
    section = {"chain": found.chain, "goals": found.proofs}
    with suppress(*NO_PROOF):
        section["periodic"] = limited(safety.search, 0.1).prove(circles(claim, found.zone))
    return section


def _refute(safety: Safety, hint: dict[str, Any]) -> None:
    search = limited(safety.search, REFUTATION_SHARE)
    with suppress(*NO_PROOF):
        goals = search.prove(stays_away(safety.claim, Recurrence(safety.claim, hint)))
        raise Refuted({"verdict": "refuted", "goal": {"recurrence": hint, "goals": goals}})
