"""The kernel's arithmetic once more, on mpmath and without Arb, as a second opinion on a certificate.

mpmath rounds `+ - * /` in the direction asked for, but not its other functions, and `mpmath.iv` inherits that. So
those are computed here with guard bits and then widened. That this is enough is tested and not proved.
"""

from collections.abc import Callable

from flint import fmpq
from mpmath import libmp
from mpmath.libmp import fnone, fone, fzero, mpf_add, mpf_cmp, mpf_shift, mpf_sub

from certify.kernel.expressions.arithmetic import Arithmetic, Exact

GUARD_BITS = 64
DOWN, UP, NEAREST = libmp.round_floor, libmp.round_ceiling, libmp.round_nearest

Binary = tuple[int, int, int, int]  # mpmath's own form of an exact binary number
Ends = tuple[Binary, Binary]
Function = Callable[[Binary, int, str], Binary]  # of an argument, a precision and a direction of rounding


def _rational(value: fmpq | int, bits: int) -> Ends:
    if type(value) is not fmpq and type(value) is not int:
        raise TypeError(f"{type(value).__name__} is not an exact number")
    p, q = int(value.numerator), int(value.denominator)
    return libmp.from_rational(p, q, bits, DOWN), libmp.from_rational(p, q, bits, UP)


def _operator(operation: Callable[[Ends, Ends, int], Ends]) -> Callable[["Interval", "Operand"], "Interval"]:
    def apply(self: "Interval", other: "Operand") -> "Interval":
        ends = other.ends if isinstance(other, Interval) else _rational(other, self.bits)
        return Interval(operation(self.ends, ends, self.bits), self.bits) if self.ends and ends else NAN

    return apply


def _comparison(certain: Callable[[Ends, Ends], bool]) -> Callable[["Interval", "Operand"], bool]:
    def compare(self: "Interval", other: "Operand") -> bool:
        ends = other.ends if isinstance(other, Interval) else _rational(other, self.bits)
        return self.ends is not None and ends is not None and certain(self.ends, ends)

    return compare


class Interval:
    """One real number between finite `ends`, or NaN if they are None. A comparison is true only when certain."""

    __slots__ = ("bits", "ends")

    def __init__(self, ends: Ends | None, bits: int) -> None:
        self.ends, self.bits = ends, bits

    __add__ = __radd__ = _operator(libmp.mpi_add)
    __mul__ = __rmul__ = _operator(libmp.mpi_mul)
    __sub__ = _operator(libmp.mpi_sub)
    __rsub__ = _operator(lambda x, y, bits: libmp.mpi_sub(y, x, bits))
    __lt__ = _comparison(lambda x, y: mpf_cmp(x[1], y[0]) < 0)
    __le__ = _comparison(lambda x, y: mpf_cmp(x[1], y[0]) <= 0)
    __gt__ = _comparison(lambda x, y: mpf_cmp(x[0], y[1]) > 0)
    __ge__ = _comparison(lambda x, y: mpf_cmp(x[0], y[1]) >= 0)

    def __neg__(self) -> "Interval":
        return Interval(self.ends and libmp.mpi_neg(self.ends), self.bits)

    def __abs__(self) -> "Interval":
        return Interval(self.ends and libmp.mpi_abs(self.ends), self.bits)


Operand = Interval | fmpq | int
NAN = Interval(None, 64)


def _least(x: Binary, y: Binary) -> Binary:
    return x if mpf_cmp(x, y) <= 0 else y


def _most(x: Binary, y: Binary) -> Binary:
    return x if mpf_cmp(x, y) >= 0 else y


_least_ends, _most_ends = (
    _operator(lambda x, y, _: (_least(x[0], y[0]), _least(x[1], y[1]))),
    _operator(lambda x, y, _: (_most(x[0], y[0]), _most(x[1], y[1]))),
)


class Intervals:
    """Interval arithmetic at a fixed precision. It neither reads nor sets mpmath's own precision."""

    settle = None

    def __init__(self, bits: int) -> None:
        self.bits = bits
        # mpmath's time grows with the size of an argument, so none past these limits reaches it.
        self.limits = mpf_shift(fnone, 2 * bits), mpf_shift(fone, 2 * bits)

    def activate(self) -> None:
        """Each number carries its own precision."""

    def number(self, value: fmpq) -> Interval:
        return Interval(_rational(value, self.bits), self.bits)

    def pi(self) -> Interval:
        return Interval(self._widen(libmp.mpf_pi(self.bits + GUARD_BITS)), self.bits)

    def min(self, x: Interval, y: Interval) -> Interval:
        return _least_ends(x, y)

    def max(self, x: Interval, y: Interval) -> Interval:
        return _most_ends(x, y)

    def reciprocal(self, x: Interval) -> Interval:
        return Interval(libmp.mpi_div((fone, fone), x.ends, self.bits), self.bits) if x > 0 or x < 0 else NAN

    def power(self, x: Interval, y: Interval) -> Interval:
        if x > 0:
            return self.call("exp", y * self.call("log", x))
        if x.ends is None or not y > 0:
            return NAN
        if x <= 0:
            return Interval((fzero, fzero), self.bits)
        top = self.power(Interval((x.ends[1], x.ends[1]), self.bits), y).ends
        return Interval(top and (fzero, top[1]), self.bits)

    def call(self, function: str, x: Interval) -> Interval:
        enclose, evaluate = _FUNCTIONS[function]
        if x.ends is None or (function == "log" and not x > 0) or (function == "atanh" and not abs(x) < 1):
            return NAN
        # mpmath's log is wrong near 1/4 for an argument with more bits than the working precision.
        return Interval(enclose(self, evaluate, *libmp.mpi_pos(x.ends, self.bits)), self.bits)

    def _increasing(self, function: Function, low: Binary, high: Binary) -> Ends:
        below = self._around(function, low)
        return below if low == high else (below[0], self._around(function, high)[1])

    def _levelling(self, function: Function, low: Binary, high: Binary) -> Ends:
        """An increasing function that changes by less than the widening past the limits."""
        return self._increasing(function, self._limited(low), self._limited(high))

    def _exponential(self, function: Function, low: Binary, high: Binary) -> Ends | None:
        if mpf_cmp(high, self.limits[1]) > 0:
            return None
        least, most = self._increasing(function, self._limited(low), self._limited(high))
        return least if self._limited(low) == low else fzero, most

    def _wave(self, function: Function, low: Binary, high: Binary) -> Ends:
        """A function whose values and slopes are within [-1, 1]."""
        if self._limited(low) != low or self._limited(high) != high:
            return fnone, fone
        width = mpf_sub(high, low, self.bits, UP)
        least, most = libmp.mpi_add(self._around(function, low), (libmp.mpf_neg(width), width), self.bits)
        return _most(least, fnone), _least(most, fone)

    def _limited(self, x: Binary) -> Binary:
        return _least(_most(x, self.limits[0]), self.limits[1])

    def _around(self, function: Function, x: Binary) -> Ends:
        return self._widen(function(x, self.bits + GUARD_BITS, NEAREST))

    def _widen(self, value: Binary) -> Ends:
        error = mpf_shift(libmp.mpf_abs(value), -self.bits)
        return mpf_sub(value, error, self.bits, DOWN), mpf_add(value, error, self.bits, UP)

    def where(self, condition: bool, if_certain: Interval, otherwise: Interval) -> Interval:
        return if_certain if condition else otherwise

    def is_finite(self, x: Interval) -> bool:
        return x.ends is not None

    def nearby(self, x: Interval) -> Interval:
        if x.ends is None:
            return NAN
        middle = libmp.mpi_mid(x.ends, self.bits)
        return Interval((middle, middle), self.bits)

    def interval(self, low: Interval, high: Interval) -> tuple[Interval, Interval]:
        return low, high


_FUNCTIONS: dict[str, tuple[Callable[[Intervals, Function, Binary, Binary], Ends | None], Function]] = {
    "exp": (Intervals._exponential, libmp.mpf_exp),
    "log": (Intervals._increasing, libmp.mpf_log),
    "sin": (Intervals._wave, libmp.mpf_sin),
    "cos": (Intervals._wave, libmp.mpf_cos),
    "tanh": (Intervals._levelling, libmp.mpf_tanh),
    "atanh": (Intervals._increasing, libmp.mpf_atanh),
    "atan": (Intervals._levelling, libmp.mpf_atan),
    "erf": (Intervals._levelling, libmp.mpf_erf),
}

LADDER: tuple[Arithmetic, ...] = (Intervals(64), Exact(Intervals(128)), Exact(Intervals(512)), Exact(Intervals(4096)))
