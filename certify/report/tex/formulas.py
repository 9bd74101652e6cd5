"""Typesets the kernel's phrases, for LaTeX and for notebooks. No kind of claim has a case here.

A formula is tidied only in ways that keep its value and its domain: signs move outward, and factors of 1 go.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from decimal import Context, Decimal
from enum import IntEnum
from itertools import groupby
from typing import NamedTuple

from certify.kernel.expressions.syntax import Term
from certify.kernel.theorems.phrases import Phrase, Relation

from .names import Names
from .repetition import elided, runs
from .widths import UNBROKEN, fits

ONE = Term("number", "1")
RELATIONS = {"<=": r"\le", ">=": r"\ge", "<": "<", ">": ">", "=": "=", "==": "=", "<-": r"\leftarrow"}
OPERATORS = {
    **{name: "\\" + name.lower() for name in "exp log sin cos tan tanh sinh cosh Min Max".split()},
    **{"log2": r"\log_2", "log10": r"\log_{10}", "atan": r"\arctan"},
}


class Binding(IntEnum):
    """How tightly a piece binds. An operator, such as a sum over an index, takes in all the factors after it."""

    SUM = 0
    QUOTIENT = 1
    OPERATOR = 2
    PRODUCT = 3
    POWER = 4
    ATOM = 5


class Piece(NamedTuple):
    tex: str
    binding: Binding

    def within(self, needs: Binding) -> str:
        return self.tex if self.binding >= needs else bracketed(self.tex)


def bracketed(tex: str, opening: str = "(", closing: str = ")") -> str:
    """Brackets of a fixed size, since TeX breaks no line between those that grow."""
    if r"\frac" in tex:
        return rf"\biggl{opening}{tex}\biggr{closing}"
    if r"\sum" in tex:
        return rf"\Bigl{opening}{tex}\Bigr{closing}"
    return rf"\bigl{opening}{tex}\bigr{closing}" if opening in tex else f"{opening}{tex}{closing}"


def listed(items: Iterable[str]) -> str:
    short = elided(items)
    return (", " if fits("".join(short), UNBROKEN / 2) else r", \allowbreak ").join(short)


class Typesetter:
    """`text` escapes words for the target. The `inlined` definitions are written out wherever they are used."""

    def __init__(self, names: Names, text: Callable[[str], str], inlined: Mapping[str, Term]) -> None:
        self.names, self.text, self.inlined = names, text, inlined
        self._written: dict[tuple[str, bool], Piece] = {}

    def phrase(self, phrase: Phrase, displayed: bool = False) -> str:
        pieces = []
        for is_text, spans in groupby(phrase.spans, lambda span: isinstance(span, str)):
            if is_text:
                # Escaping drops the spaces that part words from the formulas beside them.
                pieces.append(re.sub(r"\S(?:.*\S)?", lambda match: self.text(match[0]), "".join(map(str, spans))))
            else:
                pieces.append(f"${' '.join(self.tex(s, displayed) for s in spans if not isinstance(s, str))}$")
        return "".join(pieces)

    def tex(self, span: Term | Relation, displayed: bool = False) -> str:
        sides, signs = span if isinstance(span, Relation) else ((span,), ())
        first, *rest = (self._piece(side, displayed).tex for side in sides)
        return first + "".join(f" {RELATIONS[sign]} {side}" for sign, side in zip(signs, rest, strict=True))

    def _piece(self, term: Term, displayed: bool) -> Piece:
        if term.kind == "number":
            return _number(term.text)
        if term.kind == "name":
            return self._name(term.text, displayed)
        if term.kind == "power":
            return _power(self._piece(term.parts[0], displayed), self._piece(term.parts[1], False))
        if term.kind == "call":
            return self._call(term.text, term.parts, displayed)
        return self._sum([(sign, self._product(factors, displayed)) for sign, factors in _summands(term)])

    def _name(self, name: str, displayed: bool) -> Piece:
        if type(name) is not str or name not in self.inlined:
            return Piece(r"\pi" if name == "pi" else self.names(name), Binding.ATOM)
        if (name, displayed) not in self._written:
            self._written[name, displayed] = self._piece(self.inlined[name], displayed)
        return self._written[name, displayed]

    def _sum(self, summands: list[tuple[str, Piece]]) -> Piece:
        if len(summands) == 1 and summands[0][0] == "+":
            return summands[0][1]
        signed = [f"{sign} {piece.within(Binding.QUOTIENT)}" for sign, piece in summands]
        first, *rest = self._with_sigmas(signed)
        if not rest and first.startswith("+"):
            return Piece(first[2:], Binding.OPERATOR)
        return Piece(" ".join([first[0].removeprefix("+") + first[2:], *rest]), Binding.SUM)

    def _with_sigmas(self, signed: list[str]) -> Iterator[str]:
        for run in runs(signed):
            free = [j for j in map(self.names.ours, "jl") if rf"\sum_{{{j}=" not in run.items[0]]
            if len(run.items) < 3 or not free:
                yield from run.items
            else:
                summand, first, last = run.general(free[0])
                yield rf"{summand[0]} \sum_{{{free[0]}={first}}}^{{{last}}} {summand[2:]}"

    def _product(self, factors: list[tuple[str, Term]], displayed: bool) -> Piece:
        above = [term for operator, term in factors if operator == "*"] or [ONE]
        below = [term for operator, term in factors if operator == "/"]
        if not below:
            return _juxtaposed([self._piece(term, displayed) for term in above])
        top, bottom = (_juxtaposed([self._piece(term, False) for term in side]) for side in (above, below))
        if displayed and fits(top.tex, UNBROKEN) and fits(bottom.tex, UNBROKEN):
            command = r"\tfrac" if (top.tex + bottom.tex).isdigit() else r"\frac"
            return Piece(f"{command}{{{top.tex}}}{{{bottom.tex}}}", Binding.PRODUCT)
        slash = "/" if fits(top.tex + bottom.tex, UNBROKEN / 2) else r"/\allowbreak "
        return Piece(top.within(Binding.PRODUCT) + slash + bottom.within(Binding.POWER), Binding.QUOTIENT)

    def _call(self, function: str, arguments: tuple[Term, ...], displayed: bool) -> Piece:
        first, *others = pieces = [self._piece(argument, displayed) for argument in arguments]
        match function:
            case "independent":
                return first
            case "diff":
                operand = first.tex if arguments[0][:2] == ("call", "diff") else first.within(Binding.ATOM)
                return Piece(rf"\partial_{{{others[0].tex}}} {operand}", Binding.OPERATOR)
            case "at":
                pairs = zip(arguments[1::2], arguments[2::2], strict=True)
                return _evaluated(first, listed(self.tex(Relation(pair, ("=",))) for pair in pairs))
            case "Abs":
                return Piece(bracketed(first.tex, r"\lvert ", r"\rvert "), Binding.ATOM)
            case "sqrt" if fits(first.tex, UNBROKEN):
                return Piece(rf"\sqrt{{{first.tex}}}", Binding.POWER)
            case "sqrt":
                return _power(first, Piece("1/2", Binding.QUOTIENT))
        return _applied(function, pieces)


def _summands(term: Term) -> Iterator[tuple[str, list[tuple[str, Term]]]]:
    """Each with its sign and its factors. A sum that is subtracted keeps its brackets."""
    for sign, part in zip(term.text, term.parts, strict=True) if term.kind == "sum" else [("+", term)]:
        is_negative, factors = _factors(part)
        is_negative ^= sign == "-"
        if not is_negative and [(operator, factor.kind) for operator, factor in factors] == [("*", "sum")]:
            yield from _summands(factors[0][1])
        else:
            yield "-" if is_negative else "+", factors


def _factors(term: Term) -> tuple[bool, list[tuple[str, Term]]]:
    """Whether the signs of the factors make a minus, and the factors without their signs."""
    if term.kind == "sum" and len(term.parts) == 1:
        is_negative, factors = _factors(term.parts[0])
        return is_negative != (term.text == "-"), factors
    if term.kind != "product":
        return False, [] if term == ONE else [("*", term)]
    is_negative, factors = False, []
    for operator, part in zip(term.text, term.parts, strict=True):
        flips, inner = _factors(part)
        is_negative ^= flips
        if any(each == "/" for each, _ in inner):
            operators, parts = zip(("*", ONE), *inner, strict=True)
            factors.append((operator, Term("product", "".join(operators), parts)))
        else:
            factors += [(operator, factor) for _, factor in inner]
    return is_negative, factors


def _juxtaposed(factors: list[Piece]) -> Piece:
    if len(factors) == 1:
        return factors[0]
    *others, last = factors
    first, *rest = texts = [*(factor.within(Binding.PRODUCT) for factor in others), last.within(Binding.OPERATOR)]
    may_break = "" if fits("".join(texts), UNBROKEN / 2) else r"\allowbreak "
    joints = (_joint(left, right) + may_break + right for left, right in zip(texts, rest, strict=False))
    return Piece(first + "".join(joints), Binding.OPERATOR if last.binding is Binding.OPERATOR else Binding.PRODUCT)


def _joint(left: str, right: str) -> str:
    if right[0].isdigit() or right.startswith((r"\frac", r"\tfrac")):
        return r" \cdot "
    return r"\," if left.startswith(r"\math") or right.startswith((r"\math", r"\partial")) else " "


def _number(text: str) -> Piece:
    is_mostly_zeros = re.fullmatch(r"0\.0000[0-9]{1,20}|[0-9]{1,20}000000", text)
    digits, _, exponent = (f"{Decimal(text).normalize(Context(40)):e}" if is_mostly_zeros else text).partition("e")
    digits = re.sub(r"([0-9]{20})(?=[0-9])", r"\1\\allowbreak ", digits)
    if not exponent:
        return Piece(digits, Binding.ATOM)
    power = f"10^{{{int(exponent)}}}"
    return Piece(power, Binding.POWER) if digits == "1" else Piece(rf"{digits} \cdot {power}", Binding.PRODUCT)


def _power(base: Piece, exponent: Piece) -> Piece:
    if not fits(exponent.tex, UNBROKEN):
        return _applied("pow", [base, exponent])
    return Piece(f"{base.within(Binding.ATOM)}^{{{exponent.tex}}}", Binding.POWER)


def _applied(function: str, arguments: list[Piece]) -> Piece:
    operator = OPERATORS.get(function, rf"\operatorname{{{function}}}")
    return Piece(operator + bracketed(listed(argument.tex for argument in arguments)), Binding.POWER)


def _evaluated(expression: Piece, point: str) -> Piece:
    if fits(point, UNBROKEN):
        return Piece(rf"{bracketed(expression.tex, '[', ']')}_{{{point}}}", Binding.POWER)
    return Piece(bracketed(rf"{expression.tex} \text{{ at }} {point}", "[", "]"), Binding.ATOM)
