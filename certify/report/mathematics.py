"""Typesets the kernel's phrases, for LaTeX and for notebooks. No kind of claim has a case here."""

import re
from collections import Counter
from collections.abc import Callable
from itertools import groupby

from certify.kernel.claims.statement import Statement
from certify.kernel.expressions.functions import TABLE
from certify.kernel.expressions.syntax import Term
from certify.kernel.theorems.phrases import Phrase, Relation, Symbol

from .notation import INFIX, Form, Notation, Piece, Rank, greek_name

# Past this many characters a formula needs line breaks, which TeX makes only outside fractions and tall brackets.
LONG = 110

GREEK = {
    **{letter: "\\" + greek_name(letter) for letter in "αβγδζηθικλμνξπρστυχψωϕϵΓΔΘΛΞΠΣΦΨΩ"},
    **{"ε": r"\varepsilon", "φ": r"\varphi", "ϑ": r"\vartheta", "ς": r"\varsigma"},
}
SPELLED = {command[1:]: command for command in GREEK.values()} | dict.fromkeys(["eps", "epsilon"], r"\varepsilon")
RELATIONS = {"<=": r"\le", ">=": r"\ge", "<": "<", ">": ">", "=": "=", "==": "=", "<-": r"\leftarrow"}

_SUBSCRIPTED = re.compile(r"([^_0-9]+)(?:_?([0-9]+(?:_[0-9]+)*)|_([^_]+))?")


def _forms(opening: str, closing: str) -> dict[str, Form]:
    def applied(operator: str) -> Form:
        return Form(lambda *operands: f"{operator}{opening}{', '.join(operands)}{closing}", Rank.POWER)

    return {
        **INFIX,
        "negate": Form("-{}", Rank.SUM, (Rank.PRODUCT,)),
        "*": Form(_times, Rank.PRODUCT, (Rank.PRODUCT, Rank.POWER)),
        "/": Form("{}/{}", Rank.PRODUCT, (Rank.PRODUCT, Rank.POWER)),
        "pi": Form(r"\pi"),
        **{f: applied(rf"\operatorname{{{f}}}") for f in TABLE},
        **{f: applied("\\" + f) for f in ("exp", "log", "sin", "cos", "tan", "tanh", "sinh", "cosh")},
        **{f"log{base}": applied(rf"\log_{{{base}}}") for base in (2, 10)},
        "diff": Form(r"\partial_{{{1}}}{0}", Rank.POWER, (Rank.ATOM,)),
        "at": Form(_at, Rank.POWER),
        "independent": applied(r"\operatorname{independent}"),
        "atan": applied(r"\arctan"),
        "Abs": Form(r"\lvert {}\rvert "),
        "Min": applied(r"\min"),
        "Max": applied(r"\max"),
        "**": Form("{}^{{{}}}", Rank.POWER, (Rank.ATOM, Rank.SUM)),
    }


def _at(expression: str, *point: str) -> str:
    values = ", ".join(f"{name} = {value}" for name, value in zip(point[::2], point[1::2], strict=True))
    return rf"({expression})\rvert ({values})"


def _times(left: str, right: str) -> str:
    """Without its dot, a/b*c would read as a/(b*c)."""
    return rf"{left} \cdot {right}" if right[0].isdigit() or "/" in left else rf"{left}\,{right}"


FLOWING = _forms("(", ")")
INLINE = _forms(r"{\left(", r"\right)}") | {
    "sqrt": Form(r"\sqrt{{{}}}", Rank.POWER),
    "Abs": Form(r"\left\lvert {}\right\rvert "),
}
DISPLAYED = INLINE | {"/": Form(r"\frac{{{}}}{{{}}}", Rank.PRODUCT)}


def _number(text: str) -> Piece:
    digits, _, exponent = text.partition("e")
    digits = re.sub(r"([0-9]{40})(?=[0-9])", r"\1\\allowbreak ", digits)
    if not exponent:
        return digits, Rank.ATOM
    return (f"10^{{{exponent}}}", Rank.POWER) if digits == "1" else (rf"{digits} \cdot 10^{{{exponent}}}", Rank.PRODUCT)


def _literal(name: str) -> str:
    def letter(match: re.Match[str]) -> str:
        return "{" + GREEK[match[0]] + "}" if match[0] in GREEK else r"\mathtt{" + match[0].replace("_", r"\_") + "}"

    return re.sub(r"[A-Za-z0-9_]+|.", letter, name)


def _word(text: str) -> str:
    if text in GREEK or (text in SPELLED and text != "pi"):
        return GREEK.get(text) or SPELLED[text]
    return text if len(text) == 1 else rf"\mathit{{{text}}}" if text.isascii() else _literal(text)


def _symbol(name: str) -> str:
    match = _SUBSCRIPTED.fullmatch(name)
    if match is None:
        return _literal(name)
    stem, digits, word = match.groups()
    index = digits.replace("_", ",") if digits else _word(word) if word else ""
    return f"{_word(stem)}_{{{index}}}" if index else _word(stem)


class Typesetter:
    """`text` escapes words for the target, and `formula` wraps TeX for it."""

    def __init__(self, statement: Statement, text: Callable[[str], str], formula: Callable[[str], str]) -> None:
        self.text, self.formula = text, formula
        symbols = {name: _symbol(name) for name in statement.sections}
        # Two names never look the same: x1 and x_1, or eps and ε, are then set as they were typed.
        counts = Counter([*symbols.values(), r"\pi"])
        self.symbols = {name: _literal(name) if counts[tex] > 1 else tex for name, tex in symbols.items()}
        if "π" in symbols:
            self.symbols["π"] = r"\boldsymbol{\pi}"

    def phrase(self, phrase: Phrase, displayed: bool = False) -> str:
        pieces = []
        for is_text, spans in groupby(phrase.spans, lambda span: isinstance(span, str)):
            if is_text:
                pieces.append(self._words("".join(map(str, spans))))
            else:
                pieces += [self._mathematics(span, displayed) for span in spans if not isinstance(span, str)]
        return "".join(pieces)

    def _words(self, text: str) -> str:
        """Escaping drops the spaces that part words from the formulas beside them."""
        return re.sub(r"\S(?:.*\S)?", lambda match: self.text(match[0]), text)

    def _mathematics(self, span: Term | Relation, displayed: bool) -> str:
        sides, signs = span if isinstance(span, Relation) else ((span,), ())
        if len(str(span)) > LONG:
            notation = Notation(self._name, _number, "({})", FLOWING)
        else:
            notation = Notation(self._name, _number, r"{{\left({}\right)}}", DISPLAYED if displayed else INLINE)
        first, *rest = map(notation.write, sides)
        tex = first + "".join(f" {RELATIONS[sign]} {side}" for sign, side in zip(signs, rest, strict=True))
        return self.formula(r"\displaystyle " + tex if r"\frac" in tex else tex)

    def _name(self, name: str) -> str:
        if not isinstance(name, Symbol):
            return self.symbols[name]
        stem = name.letter.rstrip("*'")
        tex = _word(stem) + name.letter.removeprefix(stem).replace("*", r"^{\ast}")
        if name.subscript:
            tex += f"_{{{self._name(name.subscript.text)}}}"
        return f"{tex}({self._name(name.argument.text)})" if name.argument else tex
