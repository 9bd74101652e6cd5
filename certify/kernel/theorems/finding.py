"""What a verified certificate establishes about its statement."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from .english import Line, lines
from .phrases import Phrase, words
from .propositions import And, Proposition


class Verdict(StrEnum):
    PROVED = "proved"
    REFUTED = "refuted"
    UNDECIDED = "undecided"
    UNDEFINED = "undefined"
    REJECTED = "rejected"

    @property
    def exit_code(self) -> int:
        return {"proved": 0, "refuted": 1, "undecided": 3, "undefined": 4, "rejected": 5}[self]


BAD_INPUT = 2


class Finding(NamedTuple):
    """`facts` has the values in the conclusion as JSON, for output only.

    `headline` says what the verdict is about, unless that is the claim of a problem file.
    """

    verdict: Verdict
    conclusion: Sequence[Proposition]
    facts: dict[str, Any]
    corollaries: Sequence[Proposition] = ()
    headline: Phrase | None = None

    def lines(self) -> list[Line]:
        found = list(lines(And(self.conclusion)))
        if self.corollaries:
            found += [Line(0, words("Corollaries:")), *lines(And(self.corollaries), 1)]
        return found
