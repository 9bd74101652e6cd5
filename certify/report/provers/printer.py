"""Prints syntax trees in other languages. Each language is a table of forms."""

from collections.abc import Callable, Mapping
from enum import IntEnum
from typing import NamedTuple

from certify.kernel.errors import InputError
from certify.kernel.expressions.syntax import Term
from certify.report.tex.names import GREEK


class Rank(IntEnum):
    """How tightly a piece of text binds."""

    SUM = 0
    PRODUCT = 1
    POWER = 2
    ATOM = 3


Piece = tuple[str, Rank]


class Form(NamedTuple):
    """`template` is a format string or a function. An operand that ranks below its entry in `needs` is bracketed."""

    template: str | Callable[..., str]
    rank: Rank = Rank.ATOM
    needs: tuple[Rank, ...] = (Rank.SUM,)


class Notation(NamedTuple):
    """`forms` has `+ - * / **`, `negate`, `pi` and the functions."""

    name: Callable[[str], str]
    number: Callable[[str], Piece]
    brackets: str
    forms: Mapping[str, Form]

    def write(self, term: Term, needs: Rank = Rank.SUM) -> str:
        return self._bracket(self._piece(term), needs)

    def _piece(self, term: Term) -> Piece:
        kind, text, parts = term
        if kind == "number":
            return self.number(text)
        if kind == "name":
            return self._apply("pi") if text == "pi" else (self.name(text), Rank.ATOM)
        pieces = list(map(self._piece, parts))
        if kind == "power":
            return self._apply("**", *pieces)
        if kind == "call":
            return self._apply(text, *pieces)
        result = self._apply("negate", pieces[0]) if text[0] == "-" else pieces[0]
        for operator, piece in zip(text[1:], pieces[1:], strict=True):
            result = self._apply(operator, result, piece)
        return result

    def _apply(self, operator: str, *operands: Piece) -> Piece:
        if operator not in self.forms:
            raise InputError(f"the format has no {operator}")
        template, rank, needs = self.forms[operator]
        texts = [self._bracket(piece, needs[min(k, len(needs) - 1)]) for k, piece in enumerate(operands)]
        fill = template.format if isinstance(template, str) else template
        return fill(*texts), rank

    def _bracket(self, piece: Piece, needs: Rank) -> str:
        return self.brackets.format(piece[0]) if piece[1] < needs else piece[0]


INFIX = {
    "+": Form("{} + {}", Rank.SUM, (Rank.SUM, Rank.PRODUCT)),
    "-": Form("{} - {}", Rank.SUM, (Rank.SUM, Rank.PRODUCT)),
}


def in_ascii(text: str) -> str:
    return "".join(GREEK.get(letter, letter).removeprefix("\\").removeprefix("var") for letter in text)


class Identifiers(dict[str, str]):
    """A different ASCII identifier for each name. All end in `_`, as no keyword or built-in of a prover does."""

    def __init__(self) -> None:
        self.taken: set[str] = set()

    def __missing__(self, name: str) -> str:
        spelling = in_ascii(name).replace(".", "_") + "_"
        while spelling in self.taken:
            spelling += "_"
        self.taken.add(spelling)
        return self.setdefault(name, spelling)
