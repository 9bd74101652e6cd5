"""Three arithmetics in which the kernel's operators can be evaluated, none with any control of rounding."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from certify.kernel.bounds.rounded import sparse_product

from .rationals import approximate

Array = NDArray[Any]

# A value that underflows does no harm unless it meets a huge one, or is the tiny argument of a logarithm or a root.
HUGE, TINY = 1e100, 1e-290

_FUNCTIONS: dict[str, Any] = {
    "exp": np.exp,
    "log": lambda x: np.log(np.where(x > 0, x, np.nan)),
    "sin": np.sin,
    "cos": np.cos,
    "tanh": np.tanh,
    "atanh": np.arctanh,
    "atan": np.arctan,
    "erf": np.vectorize(math.erf, otypes=[float]),
}


class Floats:
    """An arithmetic with no rounding control. Use it under `np.errstate(all="ignore")`."""

    settle = None
    min = staticmethod(np.minimum)
    max = staticmethod(np.maximum)
    where = staticmethod(np.where)
    is_finite = staticmethod(np.isfinite)
    weighted = staticmethod(sparse_product)

    def activate(self) -> None:
        pass

    def number(self, value: fmpq) -> float:
        return approximate(value)

    def pi(self) -> float:
        return np.pi

    def reciprocal(self, x: Array) -> Array:
        return 1 / np.where(x == 0, np.nan, x)

    def power(self, x: Array, y: Array) -> Any:
        return np.where((x > 0) | (y > 0), np.maximum(x, 0), np.nan) ** y

    def call(self, function: str, x: Array) -> Any:
        return _FUNCTIONS[function](x)

    def nearby(self, x: Array) -> Array:
        return x

    def interval(self, low: Array, high: Array) -> tuple[Array, Array]:
        return low, high

    def from_floats(self, values: Array, exact: bool) -> Array:
        return values


class Scalars(Floats):
    """Python's own floats. It raises ArithmeticError or ValueError at the edge of a domain, and beyond it."""

    max: Any = staticmethod(max)

    def reciprocal(self, x: Any) -> Any:
        return 1 / x

    def power(self, x: Any, y: Any) -> Any:
        if x < TINY:
            raise FloatingPointError
        return x**y

    def call(self, function: str, x: Any) -> Any:
        if function == "log" and x < TINY:
            raise FloatingPointError
        return getattr(math, function)(x)


@dataclass
class Wide:
    """The numbers mantissa * 2**exponent. The exponent is a whole float, so exp(1e6) is within range."""

    mantissa: Array
    exponent: Array

    LIMIT = 1e300  # of an exponent; that of 0 is -LIMIT

    @staticmethod
    def of(value: Any, exponent: Any = 0.0) -> "Wide":
        mantissa, shift = np.frexp(value)
        return Wide(mantissa, np.where(mantissa == 0, -Wide.LIMIT, exponent + shift))

    @staticmethod
    def exp2(power: Array) -> "Wide":
        whole = np.floor(np.clip(power, -Wide.LIMIT, Wide.LIMIT))
        return Wide.of(np.exp2(power - whole), whole)

    def log2(self) -> Any:
        return np.log2(self.mantissa) + self.exponent

    def floats(self, unit: Any = 0.0) -> Any:
        """The nearest floats, in units of 2**unit."""
        return np.ldexp(self.mantissa, np.fmin(np.fmax(self.exponent - unit, -5000), 5000).astype(np.int32))

    def __getitem__(self, rows: Any) -> "Wide":
        return Wide(self.mantissa[rows], self.exponent[rows])

    def __setitem__(self, rows: Any, value: "Wide") -> None:
        self.mantissa[rows], self.exponent[rows] = value.mantissa, value.exponent

    def __mul__(self, other: "Wide") -> "Wide":
        return Wide.of(self.mantissa * other.mantissa, self.exponent + other.exponent)

    def __abs__(self) -> "Wide":
        return Wide(abs(self.mantissa), self.exponent)

    def sums(self, starts: Array) -> "Wide":
        """The sum of the rows from each of `starts` to the next."""
        units = np.maximum.reduceat(self.exponent, starts)
        lengths = np.diff(starts, append=len(self.exponent))
        return Wide.of(np.add.reduceat(self.floats(units.repeat(lengths, axis=0)), starts), units)


class WideFloats:
    """The arithmetic of `Wide` numbers, for values alone."""

    settle = None

    def number(self, value: fmpq) -> Wide:
        return Wide.of(approximate(value))

    def pi(self) -> Wide:
        return Wide.of(np.pi)

    def max(self, x: Wide, y: Wide) -> Wide:
        unit = np.maximum(x.exponent, y.exponent)
        first = (x.floats(unit) >= y.floats(unit)) | np.isnan(x.mantissa)
        return Wide(np.where(first, x.mantissa, y.mantissa), np.where(first, x.exponent, y.exponent))

    def reciprocal(self, x: Wide) -> Wide:
        return Wide.of(FLOATS.reciprocal(x.mantissa), -x.exponent)

    def power(self, x: Wide, y: Wide) -> Wide:
        at_edge = np.where((x.mantissa <= 0) & (y.mantissa > 0), -np.inf, np.nan)
        return Wide.exp2(np.where(x.mantissa > 0, x.log2() * y.floats(), at_edge))

    def call(self, function: str, x: Wide) -> Wide:
        if function == "exp":
            return Wide.exp2(np.clip(x.floats() / math.log(2), -Wide.LIMIT, Wide.LIMIT))
        if function == "log":
            return Wide.of(np.where(x.mantissa > 0, x.log2() * math.log(2), np.nan))
        return Wide.of(FLOATS.call(function, x.floats()))


FLOATS: Any = Floats()
SCALARS: Any = Scalars()
WIDE: Any = WideFloats()
