"""What the operators may rely on in every arithmetic, and what they must survive."""

from concurrent.futures import ThreadPoolExecutor
from time import sleep

import flint
import numpy as np
import pytest
from flint import arb, fmpq

from certify.kernel.bounds import second_opinion
from certify.kernel.bounds.arrays import ARRAYS
from certify.kernel.expressions import operators as op
from certify.kernel.expressions.arithmetic import FUNCTIONS, LADDER, Balls
from certify.kernel.goals.checker import Checker

ZERO, HALF, ONE = fmpq(0), fmpq(1, 2), fmpq(1)
arithmetics = pytest.mark.parametrize("A", [*LADDER[:2], *second_opinion.LADDER[:2], ARRAYS])


@pytest.fixture(autouse=True)
def settings():
    with np.errstate(all="ignore"), flint.ctx.workprec(64):
        yield


@arithmetics
@pytest.mark.parametrize("function", ["cosh", "sinh", "erfc", "gamma"])
@pytest.mark.parametrize("argument", [ZERO, HALF])
def test_an_unknown_function_is_an_error(A, function, argument):
    with pytest.raises(KeyError):
        A.call(function, A.number(argument))


@arithmetics
@pytest.mark.parametrize("function", FUNCTIONS)
def test_each_function_has_its_rational_value(A, function):
    argument, value = map(A.number, FUNCTIONS[function])
    assert abs(A.call(function, argument) - value) < A.number(fmpq(1, 10**12))


@arithmetics
def test_what_cannot_be_computed_spreads_and_compares_false(A):
    zero, one = A.number(ZERO), A.number(ONE)
    for unknown in A.reciprocal(zero), A.call("log", zero), A.call("atanh", one), A.power(zero, zero):
        spoilt = [unknown * zero, abs(unknown), -unknown, A.nearby(unknown), A.reciprocal(unknown)]
        spoilt += [pick(*pair) for pick in (A.min, A.max) for pair in ((unknown, one), (one, unknown))]
        spoilt += [A.power(unknown, one), *(A.call(function, unknown) for function in FUNCTIONS)]
        for x in spoilt:
            assert not (A.is_finite(x) or x > 0 or x >= 0 or x < 0 or x <= 0)


def test_an_overflow_in_arb_does_not_vanish_in_a_product():
    huge = arb(2) ** 2**62
    assert (LADDER[0].power(huge, huge) * 0).is_nan()


class FailingAtOne(Balls):
    """An arithmetic may fail anywhere."""

    def call(self, function, x):
        return arb.nan() if x == 1 else super().call(function, x)

    def power(self, x, y):
        return arb.nan() if x == 1 else super().power(x, y)


@pytest.mark.parametrize("operator", [op.EXP, op.TANH, op.ATAN, op.ERF, op.root(fmpq(3, 2))], ids=lambda o: o.name)
@pytest.mark.parametrize("ends", [(1, 1.25), (0.75, 1)])
def test_a_chord_never_starts_at_a_value_that_was_not_computed(operator, ends):
    A, argument = FailingAtOne(64), tuple(map(arb, ends))
    (slope,), centre, radius = operator.relax(A, operator.enclose(A, argument), argument)
    for x in argument:
        assert not abs(operator.value(LADDER[0], x) - slope * x - centre) > radius


def test_the_threads_of_a_check_keep_their_own_precision():
    def is_undisturbed(A):
        sleep(0.002)
        return flint.ctx.prec == A.bits

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(lambda bits: Checker([Balls(bits)]).holds(is_undisturbed), range(100, 116)))
    assert flint.ctx.prec == 64


@pytest.mark.parametrize("A", [LADDER[1], second_opinion.LADDER[1]])
def test_a_power_is_exactly_one_only_where_it_is_defined(A):
    A.activate()
    unknown = A.reciprocal(ZERO)
    assert [A.power(A.pi(), ZERO), A.power(ONE, A.pi())] == [ONE, ONE]
    for base, exponent in (unknown, ZERO), (ONE, unknown), (-A.pi(), ZERO):
        assert not A.is_finite(A.power(base, exponent))
