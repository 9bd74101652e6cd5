"""Numbers, names and expressions as users give them, turned into text that the kernel parses."""

import re
import sys
from decimal import Decimal
from numbers import Rational
from typing import Any, NamedTuple

from certify.kernel.errors import InputError, quote
from certify.kernel.expressions.numbers import MAX_DIGITS
from certify.kernel.expressions.syntax import Term

# What typeset text holds in place of the characters that were meant.
_PASTED = str.maketrans(
    dict.fromkeys("\u2212\u2010\u2011\u2012\u2013", "-")
    | dict.fromkeys("×·⋅∗", "*")
    | dict.fromkeys("≤⩽≦", "<=")
    | dict.fromkeys("≥⩾≧", ">=")
    | dict.fromkeys([0xA0, *range(0x2002, 0x200B), 0x202F, 0x3000], " ")
    | dict.fromkeys("\u200b\u2060\ufeff", "")
    | {"÷": "/", "\u00b5": "\u03bc"}
)
_BARE_PI = re.compile(r"\bπ\b")
_TIGHT_COMMA = re.compile(r"(?<![\w.])[0-9]+,[0-9]+")
_BRACKET_OR_COMMA = re.compile(r"\b[Mm](?:ax|in)\s*\(|[(),]")
_SETS = ("region.", "start", "avoid", "goal")
_ONE_SIDED = "for a one-sided bound, write a constraint such as x >= 0"
_LARGEST_INTEGER = 10 ** (MAX_DIGITS - 1)


class Formula(NamedTuple):
    """Text with a `{}` for each value, filled in once the values are text."""

    pattern: str
    values: tuple[Any, ...]


def operand(term: Term) -> str:
    """Text that can stand anywhere in a formula."""
    return str(term) if term.kind in ("name", "number", "call") else f"({term})"


def normalise(text: str) -> str:
    return text if text.isascii() else _BARE_PI.sub("pi", text.translate(_PASTED))


def is_sympy(value: object) -> bool:
    """Nobody can hold a SymPy object before SymPy is imported, so this never imports it."""
    sympy = sys.modules.get("sympy")
    return sympy is not None and isinstance(value, sympy.Basic) and not getattr(value, "is_Matrix", False)


def name_text(key: Any, where: str) -> str:
    if is_sympy(key) and key.is_Symbol:
        key = key.name
    if not isinstance(key, str):
        raise InputError(
            f"{where}: a name must be a string or a SymPy Symbol, not a value of type {type(key).__name__}"
        )
    return normalise(str(key)).strip()


def plain_text(value: Any, where: str) -> str:
    """A string or a number, as text. A float is its shortest decimal."""
    if isinstance(value, str):
        return _typed_text(normalise(str(value)), where)
    return _number_text(value, where)


def _number_text(value: Any, where: str) -> str:
    numpy = sys.modules.get("numpy")
    if isinstance(value, bool) or (numpy is not None and isinstance(value, numpy.bool_)):
        raise InputError(f"{where}: expected a number or an expression, not {str(value).lower()}")
    if isinstance(value, Rational):
        return fraction_text(int(value.numerator), int(value.denominator), where)
    if isinstance(value, float):
        text = repr(float(value))
    elif numpy is not None and isinstance(value, numpy.floating):
        text = numpy.format_float_scientific(value, unique=True, trim="-")
    elif isinstance(value, Decimal):
        text = str(value)
    elif callable(value):
        raise InputError(f'{where}: a Python function cannot be read; write a string such as "-x", or use SymPy')
    elif value is None and where.startswith(_SETS):
        raise InputError(f"{where}: expected a number, not None; {_ONE_SIDED}")
    else:
        raise InputError(f"{where}: expected a number or an expression, not a value of type {type(value).__name__}")
    if not text.lstrip("-")[0].isdigit():
        advice = ""
        if where.startswith(_SETS):
            advice = f"; {_ONE_SIDED}"
        elif where == "claim.steps":
            advice = "; leave it out to mean for ever"
        elif where.startswith("learning.bounds"):
            advice = f'; for an open end, write "{text}" in quotes'
        raise InputError(f"{where}: expected a finite number, not {text}{advice}")
    return text


def fraction_text(numerator: int, denominator: int, where: str) -> str:
    if max(abs(numerator), denominator) >= _LARGEST_INTEGER:
        raise InputError(f"{where}: a number is past the limit of {MAX_DIGITS} digits")
    return str(numerator) if denominator == 1 else f"{numerator}/{denominator}"


def _typed_text(text: str, where: str) -> str:
    """Refuses Max(x, 0,5), the one place where the grammar would read a decimal comma as something else."""
    if (comma := _TIGHT_COMMA.search(text)) and _has_long_extreme(text):
        raise InputError(
            f"{where}: {quote(comma[0])} is ambiguous; write a decimal with a point, "
            "or put a space after a comma that separates arguments"
        )
    return text


def _has_long_extreme(text: str) -> bool:
    """Whether Min or Max is given more than two arguments."""
    calls: list[str] = []  # for each open bracket, its function and its commas so far
    for token in _BRACKET_OR_COMMA.findall(text):
        if token.endswith("("):
            calls.append(token)
        elif calls and token == ",":
            calls[-1] += token
        elif calls and (call := calls.pop()).endswith(",,") and not call.startswith("("):
            return True
    return False
