"""Enclose every equilibrium in the region."""

import argparse
from typing import Any

from certify.kernel.claims.dynamics import RATE
from certify.kernel.claims.kinds.trapping import trapping_claim
from certify.kernel.claims.statement import Statement
from certify.kernel.theorems.finding import Verdict
from certify.model.claims.weak_signs import doubt_about_stability
from certify.model.problem import Problem
from certify.prover.obligations import Search
from certify.questions.common.decide import decide
from certify.questions.common.options import DEFAULT_TIMEOUT, run_search, search_arguments
from certify.questions.common.problems import with_dynamics
from certify.questions.common.result import Result
from certify.runtime.storage import PathLike
from certify.runtime.workers import Jobs

from .search import search_equilibria


def equilibria(problem: Problem | PathLike, *, timeout: float = DEFAULT_TIMEOUT, jobs: Jobs = None) -> Result:
    """Encloses the zeros of F, or the fixed points of a map, in the region.

    The verdict is `undecided` unless the list is complete. What was certified is in the result either way.
    """
    problem = with_dynamics(problem)
    notes: list[str] = []
    result = decide(problem, lambda search: _search(problem.statement, search, notes), timeout, jobs)
    result.facts = {"equilibria": [], "complete": False} | result.facts
    if result.theorem is not None:
        result.notes += notes
    if result and not result.complete:
        result.verdict = Verdict.UNDECIDED
    return result


def _search(stated: Statement, search: Search, notes: list[str]) -> tuple[Statement, dict[str, Any]]:
    statement = stated
    if stated.kind == "runs":  # only its system and its region matter here
        statement = trapping_claim(stated, True, stated.get(RATE))
    answer, proof = search_equilibria(statement, search, notes)
    for box, own in zip(answer.claim.get("equilibria", ()), proof.get("equilibria", ()), strict=True):
        if "stability" in own and (doubt := doubt_about_stability(stated, box)):
            del own["stability"]
            if (note := f"A label is left out: {doubt}.") not in notes:
                notes.append(note)
    return answer, proof


def arguments(parser: argparse.ArgumentParser) -> None:
    search_arguments(parser)


def run(options: argparse.Namespace) -> Result:
    return run_search(options, equilibria)
