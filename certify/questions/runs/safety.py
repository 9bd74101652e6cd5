"""A proof of safety, built one step at a time."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from certify.kernel.claims.runs import Runs
from certify.kernel.claims.sets import Shape
from certify.model.runs import Hints
from certify.prover.obligations import Search
from certify.prover.outcomes import Undecided
from certify.questions.find.motion import Motion

from .argument import Argument, Safe
from .progress import Progress
from .refutation import Trials
from .start import well_posed
from .templates import search_safety


class Safety:
    """`chosen` goes into the certificate, and the kernel hands its set to the other parts of the claim."""

    def __init__(self, claim: Runs, search: Search, hints: Hints) -> None:
        self.claim, self.search, self.hints = claim, search, hints
        self.chosen: Safe | None = None
        self._empty = Argument.begin(claim, well_posed(claim, claim.setup(), search))

    def attempt(self, shapes: Sequence[Shape], search: Search) -> Safe | None:
        """The proof that this part of T is invariant, holds the start and misses the avoided set, if one is found."""
        argument = self._empty.kept_in(shapes, search)
        return argument and argument.finish(search)

    @cached_property
    def trials(self) -> Trials:
        with np.errstate(all="ignore"):
            return Trials(self.claim, Motion(self.claim.statement, self.search.checker.check_time))

    def find(self) -> Safe:
        """Raises Refuted or Undecided."""
        if self.chosen is None:
            if not self.trials.points.size:
                raise Undecided("No point of the start was found; it may be empty.", facts={"part": "start"})
            with np.errstate(all="ignore"):
                self.chosen = search_safety(Progress(self._empty, self.trials, self.search), self.hints)
        return self.chosen
