"""The primitive operations on numbers.

A number stands for one real value that is known only approximately, as a thin ball. `<` and `>` on numbers are true
only when certain, so code may conclude something from a true comparison and nothing from a false one. A value that
cannot be computed is NaN, which spreads and compares false.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import RLock
from typing import Any, Protocol

import flint
from flint import arb, fmpq, fmpz

from .numbers import ONE, ZERO

Number = Any
Range = tuple[Number, Number]

if tuple(map(int, flint.__version__.split(".")[:2])) < (0, 9):
    raise ImportError("python-flint 0.9 or later is required: older versions have a faulty negation")

# The functions that `call` takes, each with the one rational argument at which its value is rational, and that value.
FUNCTIONS = {
    "exp": (ZERO, ONE),
    "log": (ONE, ZERO),
    "sin": (ZERO, ZERO),
    "cos": (ZERO, ONE),
    "tanh": (ZERO, ZERO),
    "atanh": (ZERO, ZERO),
    "atan": (ZERO, ZERO),
    "erf": (ZERO, ZERO),
}
_IN_ARB = {function: getattr(arb, function) for function in FUNCTIONS}
_PRECISION_LOCK = RLock()


@contextmanager
def own_precision() -> Iterator[None]:
    """Arb has one precision for all threads. A check's threads take turns with it, and leave it as it was."""
    with _PRECISION_LOCK, flint.ctx.workprec(flint.ctx.prec):
        yield


class Arithmetic(Protocol):
    """Besides these, numbers have `+ - *`, `abs` and comparisons, with each other and with small integers."""

    def activate(self) -> None:
        """Make this arithmetic's precision the current one."""

    def number(self, value: fmpq) -> Number: ...
    def pi(self) -> Number: ...
    def min(self, x: Number, y: Number) -> Number: ...
    def max(self, x: Number, y: Number) -> Number: ...

    def reciprocal(self, x: Number) -> Number:
        """1/x, or NaN."""

    def power(self, x: Number, y: Number) -> Number:
        """max(x, 0)**y, or NaN."""

    def call(self, function: str, x: Number) -> Number:
        """One of `FUNCTIONS`, or NaN. Any other name raises KeyError."""

    def where(self, condition: Any, if_certain: Number, otherwise: Number) -> Number: ...
    def is_finite(self, x: Number) -> Any: ...

    def nearby(self, x: Number) -> Number:
        """Any exactly known number close to x, or NaN."""

    def interval(self, low: Number, high: Number) -> Range:
        """Ends that are no further in than these, in the form that is best to go on with."""

    @property
    def settle(self) -> Callable[[Number], Number] | None:
        """Applied to running results, where numbers could otherwise grow without limit."""


class Balls:
    """Arb's ball arithmetic."""

    settle = None
    number = staticmethod(arb)
    pi = staticmethod(arb.pi)
    min = staticmethod(arb.min)
    max = staticmethod(arb.max)
    is_finite = staticmethod(arb.is_finite)

    def __init__(self, bits: int) -> None:
        self.bits = bits

    def activate(self) -> None:
        flint.ctx.prec = self.bits

    def reciprocal(self, x: arb) -> arb:
        return _finite_or_nan(1 / x)

    def power(self, x: arb, y: arb) -> arb:
        if x > 0:
            return _finite_or_nan(x**y)
        if y > 0 and x.is_finite():
            return arb(0) if x <= 0 else _finite_or_nan(arb(0).union(x.upper() ** y))
        return arb.nan()

    def call(self, function: str, x: arb) -> arb:
        return _finite_or_nan(_IN_ARB[function](x))

    def where(self, condition: bool, if_certain: arb, otherwise: arb) -> arb:
        return if_certain if condition else otherwise

    def nearby(self, x: arb) -> arb:
        return _finite_or_nan(x).mid()

    def interval(self, low: arb, high: arb) -> Range:
        return low, high


def _finite_or_nan(x: arb) -> arb:
    """Arb may give the whole line for what it cannot compute. Unlike NaN, that would vanish when multiplied by 0."""
    return x if x.is_finite() else arb.nan()


class Exact:
    """Rationals for as long as they are exact and of moderate size, then the numbers of another arithmetic."""

    MAX_BITS = 4096

    def __init__(self, inexact: Arithmetic) -> None:
        self.inexact = inexact
        self.activate, self.pi, self.where = inexact.activate, inexact.pi, inexact.where

    def widen(self, x: Number) -> Number:
        return self.inexact.number(x) if type(x) is fmpq else x

    def number(self, value: fmpq) -> Number:
        return value if value.height_bits() <= self.MAX_BITS else self.widen(value)

    def settle(self, x: Number) -> Number:
        return self.number(x) if type(x) is fmpq else x

    def min(self, x: Number, y: Number) -> Number:
        return x if x <= y else y if y <= x else self.inexact.min(self.widen(x), self.widen(y))

    def max(self, x: Number, y: Number) -> Number:
        return x if x >= y else y if y >= x else self.inexact.max(self.widen(x), self.widen(y))

    def reciprocal(self, x: Number) -> Number:
        return 1 / x if type(x) is fmpq and x != 0 else self.inexact.reciprocal(self.widen(x))

    def power(self, x: Number, y: Number) -> Number:
        if x <= 0 and y > 0:
            return ZERO
        if (type(y) is fmpq and y == 0 and x > 0) or (type(x) is fmpq and x == 1 and self.is_finite(y)):
            return ONE
        if type(x) is fmpq and type(y) is fmpq and x > 0 and (root := rational_power(x, y)) is not None:
            return root
        return self.inexact.power(self.widen(x), self.widen(y))

    def call(self, function: str, x: Number) -> Number:
        argument, value = FUNCTIONS[function]
        return value if type(x) is fmpq and x == argument else self.inexact.call(function, self.widen(x))

    def is_finite(self, x: Number) -> Any:
        return type(x) is fmpq or self.inexact.is_finite(x)

    def nearby(self, x: Number) -> Number:
        return x if type(x) is fmpq else self.inexact.nearby(x)

    def interval(self, low: Number, high: Number) -> Range:
        return self.settle(low), self.settle(high)


def is_positive(x: Number, strict: bool) -> Any:
    return x > 0 if strict else x >= 0


def rational_power(base: fmpq, exponent: fmpq) -> fmpq | None:
    """base**exponent for base > 0, if it is a rational of moderate size."""
    if base == 1:
        return ONE
    if exponent.q > base.height_bits() or abs(exponent) * base.height_bits() > Exact.MAX_BITS:
        return None
    degree = int(exponent.q)
    root = fmpq(fmpz(base.p).root(degree), fmpz(base.q).root(degree))
    return root ** int(exponent.p) if root**degree == base else None


# Tried in turn until one of them confirms an inequality.
LADDER: tuple[Arithmetic, ...] = (Balls(64), Exact(Balls(128)), Exact(Balls(512)), Exact(Balls(4096)))
