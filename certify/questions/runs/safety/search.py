"""The proof of safety for one claim, which other parts of the claim may ask for or help with."""

from contextlib import suppress
from functools import cached_property

from certify.kernel.claims.runs import Runs
from certify.kernel.claims.sets import Shape
from certify.kernel.errors import OutOfTime
from certify.model.hints import Hints
from certify.prover.obligations import Search
from certify.prover.outcomes import Undecided
from certify.prover.well_posed import well_posed
from certify.questions.runs.claim import FloatClaim

from .argument import Argument, Safe
from .attempts import remove_hazards
from .progress import Progress
from .report import report


class Safety:
    """`proved` goes into the certificate, and the kernel hands its set to the other parts of the claim."""

    def __init__(self, claim: Runs, search: Search, hints: Hints) -> None:
        self.claim, self.search, self.hints = claim, search, hints
        self.proved: Safe | None = None
        self._beginning = Argument.begin(claim, well_posed(claim, claim.setup(), search))

    @cached_property
    def floats(self) -> FloatClaim:
        """Raises Undecided."""
        floats = FloatClaim(self.claim, self.search.checker.check_time)
        if not floats.start_points.size:
            raise Undecided("No point of the start was found; it may be empty.", facts={"part": "start"})
        return floats

    def offer(self, shape: Shape, search: Search) -> Safe | None:
        """Unless there is a proof, tries to show that this part of T is invariant, holds the start and is safe."""
        if self.proved is None and (argument := self._beginning.kept_in([shape], search)):
            self.proved = argument.finish(search)
        return self.proved

    def find(self) -> Safe:
        """Raises Refuted or Undecided."""
        if self.proved is None:
            progress = Progress(self._beginning, self.floats, self.search)
            with suppress(OutOfTime):
                remove_hazards(progress, self.hints)
                if not progress.hazards:
                    self.proved = progress.argument.finish(self.search)
            if self.proved is None:
                raise report(progress)
        return self.proved
