"""Typesets the formulas within the kernel's own sentences, for LaTeX and for notebooks.

The words are the kernel's, whatever the kind of claim. A run of them that parses as a formula in the statement's
names is set from its syntax tree, and anything else stays text.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from certify.kernel.claims.finding import Finding
from certify.kernel.claims.statement import Statement
from certify.kernel.errors import InputError
from certify.kernel.expressions.syntax import NAME, parse

from .notation import INFIX, Form, Notation, Piece, Rank, greek_name

# Past this many characters a formula needs line breaks, which TeX makes only outside fractions and tall brackets.
LONG = 110

GREEK = {
    **{letter: "\\" + greek_name(letter) for letter in "αβγδζηθικλμνξπρστυχψωϕϵΓΔΘΛΞΠΣΦΨΩ"},
    **{"ε": r"\varepsilon", "φ": r"\varphi", "ϑ": r"\vartheta", "ς": r"\varsigma"},
}
SPELLED = {command[1:]: command for command in GREEK.values()} | dict.fromkeys(["eps", "epsilon"], r"\varepsilon")
RELATIONS = {"<=": r"\le", ">=": r"\ge", "<": "<", ">": ">", "=": "=", "!=": r"\ne", "<-": r"\leftarrow"}
# What the kernel's sentences name besides the statement's own names.
SYMBOLS = {name: name for name in "T F G u x m n dx dt du dm".split()}
SYMBOLS |= {"eta": r"\eta"} | {name: rf"\mathit{{{name}}}" for name in ("rate", "target", "noise")}

_RELATION = re.compile(f" ({'|'.join(RELATIONS)}) ")
# F[psi], F(x), u[n](x*) and x*, which the grammar of expressions lacks.
_COMPONENT = re.compile(rf"\b({'|'.join(SYMBOLS)})(?=\[|\(x\*?\)|\*$)(?:\[({NAME.pattern})\])?(\(x\*?\)|\*$)?")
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
        **{f: applied("\\" + f) for f in ("exp", "log", "sin", "cos", "tan", "tanh", "sinh", "cosh")},
        **{f: applied(rf"\operatorname{{{f}}}") for f in ("erf", "sigmoid", "softplus", "sqrt")},
        "atan": applied(r"\arctan"),
        "Abs": Form(r"\lvert {}\rvert "),
        "Min": applied(r"\min"),
        "Max": applied(r"\max"),
        "**": Form("{}^{{{}}}", Rank.POWER, (Rank.ATOM, Rank.SUM)),
    }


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
    return _word(stem) + f"_{{{index}}}" * bool(index)


class Typesetter:
    """`text` escapes words for the target, and `formula` wraps TeX for it."""

    def __init__(self, statement: Statement | None, text: Callable[[str], str], formula: Callable[[str], str]) -> None:
        self.text, self.formula = text, formula
        symbols = {name: _symbol(name) for name in (statement.sections if statement else ())}
        # Two names never look the same: x1 and x_1, or eps and ε, are then set as they were typed.
        counts = Counter([*symbols.values(), r"\pi"])
        self.symbols = SYMBOLS | {name: _literal(name) if counts[tex] > 1 else tex for name, tex in symbols.items()}
        if "π" in symbols:
            self.symbols["π"] = r"\boldsymbol{\pi}"

    def line(self, line: str, displayed: bool = False) -> str:
        pieces = []
        for run in _runs(line.strip()):
            body = run.rstrip(".,:;")
            tex = self._relations(body, displayed)
            if tex is not None and displayed and r"\frac" in tex:
                tex = r"\displaystyle " + tex
            pieces.append(self.text(run) if tex is None else self.formula(tex) + self.text(run[len(body) :]))
        return " ".join(pieces)

    def _relations(self, run: str, displayed: bool) -> str | None:
        # A name that is also an English word, such as `a` or `rate`, is a formula only within a larger one.
        if re.fullmatch(r"[aA]|[A-Za-z][a-z]+(?:[-/][a-z]+)*", run) and run not in SPELLED:
            return None
        parts = _RELATION.split(run)
        try:
            sides = [self._side(side, displayed, len(run) > LONG) for side in parts[::2]]
        except (InputError, KeyError):
            return None
        return sides[0] + "".join(f" {RELATIONS[r]} {side}" for r, side in zip(parts[1::2], sides[1:], strict=True))

    def _side(self, text: str, displayed: bool, long: bool) -> str:
        components: dict[str, str] = {}

        def hide(match: re.Match[str]) -> str:
            index = f"_{{{self.symbols[match[2]]}}}" if match[2] else ""
            components[key := f"_{len(components)}"] = (
                SYMBOLS[match[1]] + index + (match[3] or "").replace("*", "^{\\ast}")
            )
            return key

        term = parse(re.sub(r"\|([^|]+)\|", r"Abs(\1)", _COMPONENT.sub(hide, text)))
        forms = FLOWING if long else DISPLAYED if displayed else INLINE
        brackets = "({})" if forms is FLOWING else r"{{\left({}\right)}}"
        return Notation(lambda name: components.get(name) or self.symbols[name], _number, brackets, forms).write(term)


def _runs(line: str) -> Iterator[str]:
    """Words, joined again where an operator or an open bracket holds them together."""
    run: list[str] = []
    depth = 0
    for word in line.split():
        if run and depth <= 0 and not {run[-1], word} & {"+", "-", *RELATIONS}:
            yield " ".join(run)
            run, depth = [], 0
        run.append(word)
        depth += word.count("(") + word.count("[") - word.count(")") - word.count("]")
    if run:
        yield " ".join(run)


def outline(lines: Iterable[str]) -> list[tuple[int, str]]:
    """Each line with its depth of indentation. A sentence that goes on over several lines becomes one."""
    rows: list[tuple[int, str]] = []
    for line in filter(str.strip, lines):
        depth = (len(line) - len(line.lstrip()) + 3) // 4
        if rows and rows[-1][0] == depth and rows[-1][1].endswith((" and", ",", ":")):
            line = f"{rows.pop()[1]} {line.strip()}"
        rows.append((depth, line.strip()))
    return rows


def sentences(finding: Finding) -> list[str]:
    corollaries = ["Corollaries:", *(f"    {line}" for line in finding.corollaries)]
    return [*finding.conclusion, *corollaries * bool(finding.corollaries)]
