"""Finds the proof of a claim's inequalities, and joins it to that of the rest of the claim."""

from collections.abc import Callable
from contextlib import suppress

from certify.kernel.claims.kinds.inequalities import HOLDS, Holds, remainder, stated
from certify.kernel.claims.statement import Statement
from certify.kernel.errors import OutOfTime
from certify.prover.budget import limited
from certify.prover.obligations import FalseObligation, Proofs, Search
from certify.prover.outcomes import Undecided
from certify.prover.trapping import find_inside, refutation

from .decide import Answer, Proof

FIRST_SHARE = 0.25  # of the time, so that hard inequalities do not hide a refutation of the rest


def search_holds(claim: Holds, search: Search) -> Proof:
    """Raises Undecided, or InputError if the statement turns out to be ill-formed."""
    system = claim.system
    proof: Proof = {"verdict": "proved"}
    goals: Proofs = {}
    try:
        search.prove(system.well_formed())
        if system.region.constraints:
            proof["inside"], goals = find_inside(system.region, search)
        return proof | {"goals": search.prove(claim.core()) | goals}
    except FalseObligation as false:
        return refutation(system, false)


def with_holds(statement: Statement, search: Search, rest: Callable[[Statement, Search], Answer]) -> Answer:
    """Decides the statement's inequalities, if it has any, and by `rest` whatever else it claims."""
    if statement.get(HOLDS) is None:
        return rest(statement, search)
    claim, own = stated(statement), None
    if statement.kind == "holds":
        return statement, {"holds": search_holds(claim, search)}
    with suppress(Undecided, OutOfTime):
        own = search_holds(claim, limited(search, FIRST_SHARE))
    if own is None or own["verdict"] == "proved":
        decided, proof = rest(remainder(statement), search)
        decided = decided.replace(claim=decided.claim | {"holds": statement.claim["holds"]})
        if proof["verdict"] != "proved":
            return decided, proof
        own = own or search_holds(claim, search)
        if own["verdict"] == "proved":
            return decided, proof | {"holds": own}
    return statement, {"holds": own}
