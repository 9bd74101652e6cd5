"""Words with typed slots for mathematics. Text, LaTeX and notebooks differ only in how they write a slot."""

from collections.abc import Callable, Iterable
from string import Formatter
from typing import NamedTuple

from flint import fmpq

from certify.kernel.expressions.numbers import write_number
from certify.kernel.expressions.syntax import Inequality, Term, parse


class Symbol(str):
    """The text of a name that is the theorem's own and not the user's, such as T, F[psi] or u[n](x)."""

    letter: str
    subscript: Term | None
    argument: Term | None


class Relation(NamedTuple):
    """A chain such as a <= x <= b."""

    sides: tuple[Term, ...]
    signs: tuple[str, ...]

    def __str__(self) -> str:
        return str(self.sides[0]) + "".join(f" {s} {side}" for s, side in zip(self.signs, self.sides[1:], strict=True))


class Phrase(NamedTuple):
    spans: tuple[str | Term | Relation, ...] = ()

    def __str__(self) -> str:
        return "".join(map(str, self.spans))


Slot = str | int | fmpq | Term | Inequality | Relation | Phrase


def symbol(letter: str, subscript: Term | None = None, of: Term | None = None) -> Term:
    text = Symbol(letter + (f"[{subscript}]" if subscript else "") + (f"({of})" if of else ""))
    text.letter, text.subscript, text.argument = letter, subscript, of
    return Term("name", text)


def named(name: str) -> Term:
    return Term("name", name)


def number(value: fmpq) -> Term:
    parts = tuple(Term("number", digits) for digits in write_number(abs(value)).split("/"))
    size = parts[0] if len(parts) == 1 else Term("product", "*/", parts)
    return Term("sum", "-", (size,)) if value < 0 else size


def formula(template: str, **slots: Term) -> Term:
    """An expression of ours. A name in it that is not a slot is a symbol."""
    term = parse(template)
    return term.substitute({name: symbol(name) for name in term.names()} | slots)


def relation(left: Term, sign: str, right: Term) -> Relation:
    return Relation((left, right), (sign,))


def between(low: Term, middle: Term, high: Term) -> Relation:
    return Relation((low, middle, high), ("<=", "<="))


def words(template: str, **slots: Slot) -> Phrase:
    """A template of ours, such as "{T} holds {point}". A field that is not a slot is a symbol."""
    parts: list[Slot] = []
    for text, field, _, _ in Formatter().parse(template):
        parts.append(text)
        if field:
            parts.append(slots[field] if field in slots else symbol(field))
    return joined(parts, "")


def joined(parts: Iterable[Slot], separator: str = ", ") -> Phrase:
    spans: list[str | Term | Relation] = []
    for part in parts:
        if spans:
            spans.append(separator)
        spans += _spans(part)
    return Phrase(tuple(span for span in spans if span != ""))


def respelt(phrase: Phrase, spell: Callable[[str], str]) -> Phrase:
    """`phrase` with each of our letters as `spell` writes it, also in dx, dt and x*. The user's names stay."""

    def in_term(term: Term) -> Term:
        if not isinstance(name := term.text, Symbol):
            return term._replace(parts=tuple(map(in_term, term.parts)))
        stem = name.letter[1] if name.letter in ("dx", "dt") else name.letter.rstrip("*")
        subscript, argument = (part and in_term(part) for part in (name.subscript, name.argument))
        return symbol(name.letter.replace(stem, spell(stem)), subscript, argument)

    def in_span(span: str | Term | Relation) -> str | Term | Relation:
        if isinstance(span, Relation):
            return span._replace(sides=tuple(map(in_term, span.sides)))
        return in_term(span) if isinstance(span, Term) else span

    return Phrase(tuple(map(in_span, phrase.spans)))


def _spans(slot: Slot) -> Iterable[str | Term | Relation]:
    match slot:
        case Phrase():
            return slot.spans
        case Inequality():
            return [relation(*slot)]
        case fmpq():
            return [number(slot)]
        case int():
            return [str(slot)]
    return [slot]
