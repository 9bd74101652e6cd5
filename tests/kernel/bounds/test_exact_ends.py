"""Every case of small whole ends, where a comparison that is not strict would lose a point."""

from fractions import Fraction
from itertools import combinations_with_replacement, product

import numpy as np
import pytest
from flint import fmpq

from certify.kernel.bounds.arrays import ARRAYS
from certify.kernel.bounds.preimages import preimages
from certify.kernel.bounds.rounded import Rounded
from certify.kernel.expressions import operators as op
from certify.kernel.expressions.arithmetic import LADDER

A = LADDER[1]
RANGES = list(combinations_with_replacement(map(fmpq, range(-2, 3)), 2))
OPERATIONS = {
    "product": (op.MUL, 2, lambda x, y: x * y),
    "maximum": (op.MAX, 2, max),
    "size": (op.ABS, 1, abs),
    "square": (op.natural_power(2), 1, lambda x: x**2),
    "cube": (op.natural_power(3), 1, lambda x: x**3),
    "reciprocal": (op.RECIPROCAL, 1, lambda x: 1 / x if x else None),
}


def may_hold(ends, value):
    return not (ends[0] > value or ends[1] < value)


@pytest.mark.parametrize(("operator", "arity", "function"), OPERATIONS.values(), ids=OPERATIONS)
def test_ranges_and_preimages_keep_every_point(operator, arity, function):
    A.activate()
    for ranges in product(RANGES, repeat=arity):
        own = operator.enclose(A, *ranges)
        for point in product(*({low, high, max(low, min(high, fmpq(0)))} for low, high in ranges)):
            if (value := function(*point)) is None:
                continue
            assert may_hold(own, value), (ranges, point)
            for known in (value, value + 1), (value - 1, value):
                for place, ends in preimages(A, operator, known, ranges):
                    assert may_hold(ends, point[place]), (ranges, point, known)


@pytest.mark.parametrize("number", [fmpq(1, 3), fmpq(2**53 + 1), fmpq(1, 2**1100), fmpq(3, 4)], ids=range(4))
def test_a_rational_is_exact_on_arrays_only_if_a_float_holds_it(number):
    rounded = Rounded.of(number)
    assert (rounded.steps == 0) == (Fraction(rounded.value) == Fraction(int(number.p), int(number.q)))


def test_no_error_is_lost_where_numbers_with_and_without_one_meet():
    vague, large = Rounded(np.ones(1), np.full(1, 1e9), 3), Rounded(np.full(1, 1e20), None, 3)
    assert large.choose(np.array([False]), vague).error() >= vague.error()
    vague[:] = large
    assert vague.error() >= large.error()


def test_an_exponent_that_is_only_near_a_half_is_no_square_root():
    root = ARRAYS.power(Rounded(np.full(1, 1e100)), Rounded(np.full(1, 0.5), np.full(1, 1e9), 3))
    assert root.error() >= 1e100 ** (0.5 + 1e-7) - 1e50
