"""The proof of safety for one claim, which other parts of the claim may ask for or help with."""

from contextlib import suppress
from functools import cached_property
from typing import Any

from certify.kernel.claims.runs import Runs
from certify.kernel.claims.sets import Shape
from certify.kernel.errors import OutOfTime
from certify.model.claims.hints import Hints
from certify.prover.inhabitant import no_point_found, point_of_start
from certify.prover.obligations import FalseObligation, Search
from certify.prover.trapping import ill_formed
from certify.questions.runs.claim import FloatClaim
from certify.questions.runs.long_run import LongRun

from .argument import Argument, Safe
from .attempts import remove_hazards
from .progress import Progress
from .report import report


class Safety:
    """`proved` goes into the certificate, and the kernel hands its set to the other parts of the claim."""

    def __init__(self, claim: Runs, search: Search, hints: Hints) -> None:
        self.claim, self.search, self.hints = claim, search, hints
        self.proved: Safe | None = None
        try:
            self._beginning = Argument.begin(claim, search.prove(claim.setup()))
        except FalseObligation as false:
            raise ill_formed(claim.system, false) from None
        self._inside = point_of_start(claim, search)

    @cached_property
    def runs(self) -> LongRun:
        """Raises Undecided."""
        floats = FloatClaim(self.claim, self.search.checker.check_time)
        if not floats.start_points.size:
            raise no_point_found()
        return LongRun(floats)

    def offer(self, shape: Shape, search: Search) -> Safe | None:
        """Unless there is a proof, tries to show that this part of T is invariant, holds the start and is safe."""
        if self.proved is None and (argument := self._beginning.kept_in([shape], search)):
            self.proved = argument.finish(search)
        return self.proved

    def find(self) -> Safe:
        """Raises Refuted or Undecided."""
        if self.proved is None:
            progress = Progress(self._beginning, self.runs, self.search)
            with suppress(OutOfTime):
                remove_hazards(progress, self.hints)
                if not progress.sees_danger():  # a hazard that is left may only have needed more time
                    self.proved = progress.argument.finish(self.search)
            if self.proved is None:
                raise report(progress)
        return self.proved

    def section(self) -> dict[str, Any]:
        """Of the certificate. A claim may be refuted without a point of the start in the box, but not proved."""
        proof = self.find().proof
        if self._inside is None:
            raise no_point_found()
        return self._inside | proof
