"""Choosing short rationals."""

from collections.abc import Iterable

import numpy as np
from flint import arb, fmpq
from numpy.typing import NDArray

from certify.kernel.expressions.arithmetic import Number
from certify.kernel.expressions.numbers import read_number

MAX_SHIFT = 12_000


def exact(value: float) -> fmpq:
    return fmpq(*float(value).as_integer_ratio())


def to_digits(value: float, digits: int) -> fmpq:
    """The nearest decimal with that many significant digits."""
    return read_number(f"{value:.{digits}g}")


def approximate(value: Number) -> float:
    """The nearest float; infinite where there is none."""
    try:
        return float(value)
    except OverflowError:
        return float(arb(value))


def in_floats(values: Iterable[Number]) -> NDArray[np.float64]:
    return np.array(list(map(approximate, values)))


def middle(value: Number) -> fmpq | None:
    """A rational at the centre of a ball, unless it is not finite or of extreme size."""
    if type(value) is fmpq:
        return value
    if not value.is_finite():
        return None
    mantissa, exponent = value.mid().man_exp()
    if exponent < -MAX_SHIFT:
        return fmpq(0)
    return mantissa * fmpq(2) ** int(exponent) if exponent < MAX_SHIFT else None


def simplest(low: fmpq, high: fmpq) -> fmpq:
    """The fraction with the least denominator in [low, high], by continued fractions."""
    if low <= 0 <= high:
        return fmpq(0)
    if high < 0:
        return -simplest(-high, -low)
    p, q, previous_p, previous_q = 1, 0, 0, 1
    while True:
        done = low.ceil() <= high
        whole = int(low.ceil() if done else low.floor())
        p, q, previous_p, previous_q = whole * p + previous_p, whole * q + previous_q, p, q
        if done:
            return fmpq(p, q)
        low, high = 1 / (high - whole), 1 / (low - whole)


def simplest_inside(low: fmpq, high: fmpq) -> fmpq:
    """The simplest fraction in the middle half of [low, high]."""
    return simplest(low + (high - low) / 4, high - (high - low) / 4)


def shortest_decimal(low: fmpq, high: fmpq) -> fmpq:
    """A decimal in [low, high] with few digits; `low` itself if the two are equal."""
    if low <= 0 <= high or low == high:
        return max(low, min(high, fmpq(0)))
    size = max(abs(low), abs(high))
    unit = fmpq(10) ** ((size.p.bit_length() - size.q.bit_length()) * 3 // 10 + 2)
    while True:
        candidate = ((low + high) / 2 / unit + fmpq(1, 2)).floor() * unit
        if low <= candidate <= high:
            return candidate
        unit /= 10


def outward(low: Number, high: Number) -> tuple[fmpq, fmpq] | None:
    """Rationals that enclose a computed range: its own ends where they are exact, else decimals just outside."""
    ends = middle(low), middle(high)
    if ends[0] is None or ends[1] is None:
        return None
    pad = (abs(ends[0]) + abs(ends[1])) / 10**13
    return (
        ends[0] if type(low) is fmpq else shortest_decimal(ends[0] - 2 * pad, ends[0] - pad),
        ends[1] if type(high) is fmpq else shortest_decimal(ends[1] + pad, ends[1] + 2 * pad),
    )
