"""The operations that `diff` takes whole: those that may lack a derivative, and those with a better formula for it.

Wherever a piece and its slope in an argument are both defined, that slope is its derivative. Stored proofs rest on the
shape of these formulas, so never rewrite one.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from flint import fmpq

from certify.kernel.errors import InputError

MAX_RIVALS = 300  # the slopes of a maximum are quadratic in their number


class Piece(NamedTuple):
    """`formula` and `slope(k)`, its derivative in argument k, call the arguments u0, u1 and so on."""

    formula: str
    slope: Callable[[int], str]


def _piece(formula: str, *slopes: str) -> Piece:
    return Piece(formula, slopes.__getitem__)


CALLS = {
    "Abs": _piece("Abs(u0)", "u0/Abs(u0)"),
    "sqrt": _piece("sqrt(u0)", "0.5/sqrt(u0)"),
    "tan": _piece("tan(u0)", "1 + tan(u0)**2"),
    "sinh": _piece("sinh(u0)", "cosh(u0)"),
    "cosh": _piece("cosh(u0)", "sinh(u0)"),
    "sigmoid": _piece("sigmoid(u0)", "sigmoid(u0)*(1 - sigmoid(u0))"),
    "softplus": _piece("softplus(u0)", "sigmoid(u0)"),
}
REAL_POWER = _piece("u0**u1", "u1*u0**(u1 - 1)", "u0**u1*log(u0)")


@cache
def extreme(function: str, count: int) -> Piece:
    """Min or Max. The slope in an argument is 1 where it beats all others, 0 where it is beaten, else undefined."""
    names = [f"u{k}" for k in range(count)]

    def slope(k: int) -> str:
        if count > MAX_RIVALS:
            raise InputError(f"{count} arguments of {function} are too many to differentiate")
        others = ", ".join(names[:k] + names[k + 1 :])
        rival = others if count == 2 else f"{function}({others})"
        lead = f"{names[k]} - {rival}" if function == "Max" else f"{rival} - {names[k]}"
        return f"0.5*(1 + ({lead})/Abs({lead}))"

    return Piece(f"{function}({', '.join(names)})", slope)


@cache
def power(base: str, p: fmpq) -> Piece:
    """`base` is u0 or, for p > 1, Max(u0, 0) or Min(u0, 0)."""
    return _piece(f"{base}**({p})", f"{p}*{base}**({p - 1})")


@cache
def power_of_size(n: int, p: fmpq) -> Piece:
    """u0**n*Abs(u0)**p, for p > 0 and n + p > 1."""
    if n > 0:
        slope = f"{n + p}*u0**{n - 1}*Abs(u0)**({p})"
    elif p >= 2:
        slope = f"{p}*u0*Abs(u0)**({p - 2})"
    else:
        slope = f"{p}*(Max(u0, 0)**({p - 1}) - Max(-u0, 0)**({p - 1}))"
    return _piece(f"u0**{n}*Abs(u0)**({p})", slope)
