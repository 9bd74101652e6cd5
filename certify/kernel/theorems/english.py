"""The one printer of propositions. The scope of a quantifier is the rest of its line and what is indented below."""

from collections.abc import Iterator
from typing import NamedTuple

from .phrases import Phrase, joined, words
from .propositions import And, Definition, Exists, Fact, ForAll, Not, Open, Proposition


class Line(NamedTuple):
    depth: int
    phrase: Phrase

    def __str__(self) -> str:
        return "    " * self.depth + str(self.phrase)


def lines(proposition: Proposition, depth: int = 0) -> Iterator[Line]:
    opening, core = _opened(proposition)
    if isinstance(core, Fact):
        yield Line(depth, _sentence([*opening, core.phrase], ":" if core.rows else "."))
        yield from (Line(depth + 1, joined([row])) for row in core.rows)
        return
    if opening:
        yield Line(depth, _sentence([*opening, words("all of these hold")], ":"))
        depth += 1
    for part in core.parts:
        yield from lines(part, depth)


def _opened(proposition: Proposition) -> tuple[list[Phrase], Fact | And]:
    """The clauses that come before a fact or a conjunction."""
    match proposition:
        case And([only]):
            return _opened(only)
        case Fact() | And():
            return [], proposition
        case ForAll(domain) if domain.is_subject:
            clause = words("every {noun}", noun=domain.noun)
        case ForAll(domain):
            clause = words("for all {noun}," if domain.plural else "for every {noun},", noun=domain.noun)
        case Exists(domain):
            clause = words("for some {noun},", noun=domain.noun)
        case Not():
            clause = words("it is false that")
        case Definition(term):
            clause = words("by definition, {term} if", term=term)
        case Open():
            clause = words("it is not decided whether")
    rest, core = _opened(proposition.body)
    return [clause, *rest], core


def _sentence(clauses: list[Phrase], stop: str) -> Phrase:
    first, *rest = joined(clauses, " ").spans
    return Phrase((first[0].upper() + first[1:] if isinstance(first, str) else first, *rest, stop))
