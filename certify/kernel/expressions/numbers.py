"""Exact rationals to and from text."""

import re

from flint import fmpq, fmpz

from certify.kernel.errors import InputError, quote

MAX_DIGITS = 4000
MAX_EXPONENT = 4000
MAX_BITS = 60_000

ZERO, ONE, HALF = fmpq(0), fmpq(1), fmpq(1, 2)

_DECIMAL = re.compile(r"(-?)(?=\.?[0-9])([0-9]*)(?:\.([0-9]*))?(?:[eE]([-+]?[0-9]{1,9}))?")
_FRACTION = re.compile(r"(-?[0-9]+)/(0*[1-9][0-9]*)")


def read_number(text: object) -> fmpq:
    """The exact value of a decimal such as `-1.5e-3` or a fraction such as `8/3`."""
    if type(text) is str and "/" in text and len(text) <= MAX_DIGITS and (fraction := _FRACTION.fullmatch(text)):
        return fmpq(int(fraction[1]), int(fraction[2]))
    digits, shift = _read_decimal(text)
    return fmpq(digits * 10**shift) if shift >= 0 else fmpq(digits, 10**-shift)


def _read_decimal(text: object) -> tuple[int, int]:
    """The significant digits and the power of ten. The limits are on the number, however it is written."""
    if type(text) is not str or not (decimal := _DECIMAL.fullmatch(text)):
        raise InputError(f"{quote(text)} is not a number of at most {MAX_DIGITS} digits")
    sign, whole, decimals, exponent = decimal.groups("")
    padded = (whole + decimals).lstrip("0")
    if not (digits := padded.rstrip("0")):
        return 0, 0
    point = int(exponent or 0) - len(decimals) + len(padded)
    if len(digits) > MAX_DIGITS:
        raise InputError(f"{quote(text)} is past the limit of {MAX_DIGITS} digits")
    if abs(point - 1) > MAX_EXPONENT:
        raise InputError(f"the exponent of {quote(text)} is past the limit of {MAX_EXPONENT}")
    return int(sign + digits), point - len(digits)


def write_number(value: fmpq) -> str:
    """A decimal where one is exact, and a fraction otherwise."""
    places = value.q.bit_length()
    scaled = value * fmpz(10) ** places
    return _write_decimal(scaled.p, -places) if scaled.q == 1 else str(value)


def read_canonical(text: object) -> fmpq:
    """A number in a claim has one spelling, so that a claim has one hash."""
    if write_number(value := read_number(text)) != text:
        raise InputError(f"{quote(text)} must be written as {quote(write_number(value))}")
    return value


def canonical_decimal(text: str) -> str:
    return _write_decimal(*_read_decimal(text))


def _write_decimal(scaled: int | fmpz, shift: int) -> str:
    padded, sign = str(abs(scaled)), "-" if scaled < 0 else ""
    digits, point = padded.rstrip("0"), len(padded) + shift
    if not digits:
        return "0"
    if point < -8 or point > len(digits) + 12:
        mantissa = f"{digits[0]}.{digits[1:]}".removesuffix(".")
        return f"{sign}{mantissa}e{point - 1}"
    if point <= 0:
        return f"{sign}0.{'0' * -point}{digits}"
    return sign + (digits.ljust(point, "0") if point >= len(digits) else f"{digits[:point]}.{digits[point:]}")


def bounded(value: fmpq) -> fmpq:
    """Stop constants from growing until FLINT aborts the process."""
    if value.height_bits() > MAX_BITS:
        raise InputError(f"a constant needs more than {MAX_BITS} bits")
    return value
