"""What the range of an operation says about its arguments. An end that is NaN says nothing."""

from collections.abc import Iterator, Sequence
from typing import Any

from flint import fmpq

from certify.kernel.expressions import operators as op
from certify.kernel.expressions.arithmetic import Arithmetic, Number, Range
from certify.kernel.expressions.numbers import ZERO

_INVERSE_FUNCTIONS: dict[op.Operator, str] = {op.EXP: "log", op.LOG: "exp", op.TANH: "atanh"}


def preimages(A: Arithmetic, operator: op.Operator, own: Range, ranges: Sequence[Range]) -> Iterator[tuple[int, Range]]:
    """Places of arguments, each with a range that holds it if all are in `ranges` and the value is in `own`."""
    low, high = own
    if operator is op.MUL:
        yield 0, _factor(A, own, ranges[0], ranges[1])
        yield 1, _factor(A, own, ranges[1], ranges[0])
    elif operator is op.MAX:
        yield 0, (_if(A, ranges[1][1] < low, low), high)
        yield 1, (_if(A, ranges[0][1] < low, low), high)
    elif operator is op.RECIPROCAL:
        yield 0, operator.enclose(A, own)
    elif operator is op.ABS:
        yield 0, _with_size(A, own, ranges[0])
    elif operator in _INVERSE_FUNCTIONS:
        yield 0, (A.call(_INVERSE_FUNCTIONS[operator], low), A.call(_INVERSE_FUNCTIONS[operator], high))
    elif isinstance(operator, op.NaturalPower | op.Root):
        inverse = A.number(1 / fmpq(operator.exponent))
        least, most = A.power(low, inverse), A.power(high, inverse)
        if isinstance(operator, op.Root):
            yield 0, (_if(A, low > 0, least), most)
        elif operator.exponent % 2:
            yield 0, (least - A.power(-low, inverse), most - A.power(-high, inverse))
        else:
            yield 0, _with_size(A, (least, most), ranges[0])


def _if(A: Arithmetic, condition: Any, end: Number) -> Number:
    return A.where(condition, end, A.reciprocal(A.number(ZERO)))


def _with_size(A: Arithmetic, size: Range, argument: Range) -> Range:
    least, most = size
    return A.where(argument[0] > -least, least, -most), A.where(argument[1] < least, -least, most)


def _factor(A: Arithmetic, product: Range, factor: Range, other: Range) -> Range:
    """Where `other` may be 0, a product that cannot be 0 still keeps the factor out of a gap around 0."""
    (low, high), (a, b), (c, d) = product, factor, other
    has_sign = (c > 0) | (d < 0)
    least, most = op.MUL.enclose(A, product, op.RECIPROCAL.enclose(A, other))
    if has_sign is True:
        return least, most
    is_positive, is_negative = low > 0, high < 0
    # With the sign of `other` changed if need be, the product is at least `size`, and so the two have one sign.
    size = A.where(is_positive, low, _if(A, is_negative, -high))
    c, d = A.where(is_positive, c, -d), A.where(is_positive, d, -c)
    above = _if(A, (a > 0) | (a * c < size), size * A.reciprocal(d))
    below = _if(A, (b < 0) | (b * d < size), size * A.reciprocal(c))
    return A.where(has_sign, least, above), A.where(has_sign, most, below)
