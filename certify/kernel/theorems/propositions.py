"""The closed vocabulary of theorems. A claim states new facts in it, and adds no form to it."""

from collections.abc import Sequence
from typing import NamedTuple

from .phrases import Phrase, Slot, words


class Domain(NamedTuple):
    """What a quantifier ranges over. If it `is_subject`, the fact that follows begins with a verb."""

    noun: Phrase
    plural: bool = False
    is_subject: bool = False


class Fact(NamedTuple):
    """An atom. `rows` are what it lists: boxes, values or formulas."""

    phrase: Phrase
    rows: Sequence[Slot] = ()


class ForAll(NamedTuple):
    domain: Domain
    body: "Proposition"


class Exists(NamedTuple):
    domain: Domain
    body: "Proposition"


class And(NamedTuple):
    parts: Sequence["Proposition"]


class Not(NamedTuple):
    body: "Proposition"


class Definition(NamedTuple):
    """Says what `term` means in the facts that follow, and asserts nothing."""

    term: Phrase
    body: "Proposition"


class Open(NamedTuple):
    """Asserts nothing."""

    body: "Proposition"


Proposition = Fact | ForAll | Exists | And | Not | Definition | Open

POINTS = Domain(words("point {x} of {T}"))
CONSTANTS = Domain(words("values of the constants"), plural=True)
PARAMETERS = Domain(words("values of the parameters"), plural=True)
CONSTANTS_AND_PARAMETERS = Domain(words("values of the constants and parameters"), plural=True)


def fact(template: str, rows: Sequence[Slot] = (), /, **slots: Slot) -> Fact:
    return Fact(words(template, **slots), rows)
