"""Finds a set that holds every run."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from certify.kernel.claims.dynamics import Flow
from certify.kernel.claims.principles.safety import Held, collected, safe
from certify.kernel.claims.runs import Runs
from certify.kernel.claims.sets import Shape, write_shapes
from certify.kernel.errors import OutOfTime, Rejected
from certify.model.runs import Hints
from certify.prover.budget import limited
from certify.prover.obligations import FalseObligation, Search
from certify.prover.outcomes import Undecided

from .start import well_posed


class Refuted(Exception):
    """`proof` is the whole proof section."""

    def __init__(self, proof: dict[str, Any]) -> None:
        super().__init__(proof)
        self.proof = proof


class Safe(NamedTuple):
    """The kernel's `confine` gives `held` from `proof`."""

    proof: dict[str, Any]
    held: Held


class Safety:
    """`chosen` goes into the certificate, and the kernel hands its set to the other parts of the claim."""

    def __init__(self, claim: Runs, search: Search, hints: Hints) -> None:
        self.claim, self.search, self.hints = claim, search, hints
        self.chosen: Safe | None = None
        self._setup = well_posed(claim, claim.setup(), search)

    def attempt(self, shapes: Sequence[Shape], search: Search) -> Safe | None:
        """The proof that this part of T is invariant, holds the start and misses the avoided set, if one is found."""
        for strict in (True, False) if isinstance(self.claim.dynamics, Flow) else (False,):
            hint = {"set": write_shapes(shapes), "strict": strict}
            with suppress(FalseObligation, Undecided, OutOfTime, Rejected, KeyError):
                obligations, held = collected(safe(self.claim, search.checker, hint))
                return Safe({"invariant": hint, "goals": self._setup | search.prove(obligations)}, held)
        return None

    def find(self) -> Safe:
        """Raises Refuted or Undecided."""
        for constraints in self.hints.invariant, []:
            self.chosen = self.chosen or self.attempt([Shape({}, constraints)], limited(self.search, 0.5))
        if self.chosen is None:
            raise Undecided("No invariant set was found that holds the start and misses what is to be avoided.")
        return self.chosen
