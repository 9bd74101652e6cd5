"""Bounds the probability of failure: by 0 if runs are safe whatever the noise, and otherwise by barriers."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np

from certify.kernel.claims.kinds.probability import at_worst, is_probability, stated_probability
from certify.kernel.claims.noise import NoisyRuns
from certify.kernel.claims.obligations import Key, Obligation, Role
from certify.kernel.claims.statement import Statement
from certify.kernel.errors import InputError
from certify.kernel.expressions.numbers import ZERO, write_number
from certify.model.claims.hints import Hints
from certify.prover.budget import limited
from certify.prover.inhabitant import no_point_found, point_of_start
from certify.prover.obligations import NO_PROOF, FalseObligation, Proofs, Search
from certify.prover.outcomes import Undecided
from certify.prover.trapping import ill_formed
from certify.questions.runs.search import search_runs

from .barriers import Bounded, bound_risk, where_it_fails
from .knots import FEW_STEPS
from .steps import Formulas, NoisySteps
from .weights import MAX_LEVEL


def search_risk(statement: Statement, search: Search) -> tuple[Statement, dict[str, Any]]:
    """The least risk that was proved, as a claim of its own."""
    found = _least_risk(statement, NoisyRuns(statement, search.checker.check_time), search, -MAX_LEVEL)
    claim = {key: value for key, value in statement.claim.items() if key != "probability"}
    return statement.replace(claim=claim | {"kind": "risk", "risk": write_number(found.risk)}), found.proof


def search_probability(statement: Statement, search: Search) -> dict[str, Any]:
    probability, runs = stated_probability(statement), NoisyRuns(statement, search.checker.check_time)
    goals = well_formed(runs, is_probability(runs, probability), search)
    allowed = 1 - runs.system.lower("claim.probability", probability)
    with np.errstate(all="ignore"):
        enough = float(np.log(NoisySteps(runs).at_middle(Formulas([allowed]), {})[0]))
    found = _least_risk(statement, runs, search, max(enough - 0.3, -MAX_LEVEL))
    with suppress(FalseObligation):
        search.prove([Obligation(Key("risk"), Role.SUPPORT, runs.system.on_box.about(allowed - found.risk, False))])
        return found.proof | {"goals": found.proof["goals"] | goals}
    raise Undecided(
        f"The least bound found on the probability of failure is {write_number(found.risk)}, which is not enough.",
        "The claim may still be true. `certify simulate` shows how often runs fail.",
        facts={"best_risk": write_number(found.risk)},
    )


def well_formed(runs: NoisyRuns, obligations: Iterable[Obligation], search: Search) -> Proofs:
    try:
        return search.prove(obligations)
    except FalseObligation as false:
        key, subject = false.obligation.key, false.obligation.subject
        if key.purpose not in ("law", "probability") or key.condition:
            raise ill_formed(runs.system, false) from None
        raise InputError(f"{key.place}: {subject}{where_it_fails(runs, false)}") from None


def _least_risk(statement: Statement, runs: NoisyRuns, search: Search, enough: float) -> Bounded:
    setup = well_formed(runs, runs.setup(), search)
    inside = point_of_start(runs, search)
    with suppress(*NO_PROOF, InputError):
        worst = at_worst(statement)
        share = 0.6 if runs.steps is not None and runs.steps <= FEW_STEPS else 0.2
        if (surely := search_runs(worst, limited(search, share), Hints()))["verdict"] == "proved":
            return Bounded(ZERO, {"verdict": "proved", "goals": setup, "surely": surely})
    found = bound_risk(runs, search, enough, setup)
    if inside is None:
        raise no_point_found()
    return found._replace(proof={"verdict": "proved"} | inside | found.proof)
