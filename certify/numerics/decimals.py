"""From floats to the short decimals that go into a certificate."""

from typing import Any

import numpy as np
from flint import fmpq

from certify.kernel.expressions.numbers import write_number

from .floats import Array
from .rationals import exact, shortest_decimal, to_digits

RELIABLE_DIGITS = 14  # the later ones of a float that was rounded to a decimal are noise


def decimal(value: float) -> fmpq:
    """The decimal that a rounded float stands for."""
    return to_digits(value, RELIABLE_DIGITS)


def written(value: float, digits: int = RELIABLE_DIGITS) -> str:
    return write_number(to_digits(value, digits))


def between(first: float, second: float) -> fmpq:
    """A short decimal between two floats, in either order."""
    return shortest_decimal(exact(min(first, second)), exact(max(first, second)))


def roughly(value: float, digits: int) -> fmpq:
    """A short decimal with a relative error of at most 10**-digits."""
    return between(value * (1 - 10.0**-digits), value * (1 + 10.0**-digits))


def last_place(size: Any, digits: int) -> Any:
    """The value of the last digit when `size` is written with so many."""
    return 10.0 ** (np.floor(np.log10(size)) + 1 - digits)


def round_nearest(values: Array, sizes: Any, digits: int) -> Array:
    """To the last place of `sizes`, when those are written with so many digits."""
    unit = last_place(sizes, digits)
    return np.asarray(np.round(values / unit) * unit)


def round_up(values: Array, extents: Array, digits: int) -> Array:
    """To `digits` digits of the extent, or of a value that is much nearer to zero."""
    unit = last_place(np.clip(abs(values), extents / 1000, extents), digits)
    return np.asarray(np.ceil(values / unit - 1e-9) * unit)


def round_outward(low: Array, high: Array, extents: Array, digits: int) -> tuple[Array, Array]:
    return -round_up(-low, extents, digits), round_up(high, extents, digits)
