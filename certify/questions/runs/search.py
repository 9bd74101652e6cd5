"""Finds the proof section for a claim about runs."""

from typing import Any

import numpy as np

from certify.kernel.claims.kinds.runs import claimed_parts
from certify.kernel.claims.runs import Runs
from certify.kernel.claims.statement import Statement
from certify.model.claims.hints import Hints
from certify.prover.obligations import Search

from .convergence import search_convergence
from .goal import search_goal
from .safety.refutation import Refuted
from .safety.search import Safety

SEARCHES = {"goal": search_goal, "converges": search_convergence}


@np.errstate(all="ignore")
def search_runs(statement: Statement, search: Search, hints: Hints) -> dict[str, Any]:
    """Raises Undecided, or InputError if the statement turns out to be ill-posed."""
    claim = Runs(statement, search.checker.check_time)
    try:
        safety = Safety(claim, search, hints)
        parts = {name: SEARCHES[name](safety) for name in claimed_parts(claim)}
        return {"verdict": "proved", "safety": safety.section(), **parts}
    except Refuted as refuted:
        return refuted.proof
