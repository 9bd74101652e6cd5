"""The checks that a claim about runs is well posed."""

from collections.abc import Iterable
from contextlib import suppress

from certify.kernel.claims.obligations import Key, Obligation, Role
from certify.kernel.claims.principles.subset import stays_in_box
from certify.kernel.claims.runs import RunSets
from certify.kernel.errors import InputError, OutOfTime
from certify.prover.budget import limited
from certify.prover.obligations import FalseObligation, Proofs, Search
from certify.prover.outcomes import Undecided
from certify.prover.trapping import ill_formed


def well_posed(sets: RunSets, setup: Iterable[Obligation], search: Search) -> Proofs:
    """The proofs of `setup`. Raises InputError if one is false, or if the start is shown to be empty."""
    try:
        proofs = search.prove(setup)
    except FalseObligation as false:
        raise ill_formed(sets.system, false) from None
    absurd = -sets.system.graph.one
    empty = [Obligation(Key("empty", (k,)), Role.SUPPORT, c.goal.about(absurd, True)) for k, c in enumerate(sets.start)]
    with suppress(FalseObligation, Undecided, OutOfTime):
        limited(search, 0.05).prove([*empty, *stays_in_box(Key("box"), sets.start)])
        raise InputError("start: no point meets all the bounds and constraints, so the start is empty")
    return proofs
