"""The checks that a claim about runs is well posed."""

from collections.abc import Iterable
from contextlib import suppress

from certify.kernel.claims.obligations import Key, Obligation, Role
from certify.kernel.claims.principles.subset import intersection, stays_in_box
from certify.kernel.claims.runs import UNTIL_EXIT, RunSets
from certify.kernel.errors import InputError

from .budget import limited
from .obligations import NO_PROOF, FalseObligation, Proofs, Search
from .trapping import ill_formed


def well_posed(sets: RunSets, setup: Iterable[Obligation], search: Search) -> Proofs:
    """The proofs of `setup`. Raises InputError if one is false, or if the start is shown to be empty."""
    try:
        proofs = search.prove(setup)
    except FalseObligation as false:
        raise ill_formed(sets.system, false) from None
    absurd, until_exit = -sets.system.graph.one, sets.statement.get(UNTIL_EXIT)
    # Only the part of the start in T counts where runs may leave it.
    goals = [intersection(cell.goal, sets.system.region.goal) if until_exit else cell.goal for cell in sets.start]
    empty = [Obligation(Key("empty", (k,)), Role.SUPPORT, on.about(absurd, True)) for k, on in enumerate(goals) if on]
    with suppress(*NO_PROOF):
        limited(search, 0.05).prove([*empty, *([] if until_exit else stays_in_box(Key("box"), sets.start))])
        where = "of the region " if until_exit else ""
        raise InputError(f"start: no point {where}meets all the bounds and constraints, so the start is empty")
    return proofs
