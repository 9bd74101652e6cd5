import operator
import random

import flint
import pytest
from flint import arb, fmpq

import certify
from certify.kernel.bounds.second_opinion import LADDER, NAN, Interval, Intervals
from certify.kernel.certificate import verify
from certify.kernel.errors import Rejected
from certify.kernel.expressions.arithmetic import Balls
from certify.kernel.goals.checker import Checker
from tests.report.support import SMALL_PROOFS, corpus, forged

A = Intervals(64)
FUNCTIONS = "exp log sin cos tanh atanh atan erf".split()
COMPARISONS = operator.lt, operator.le, operator.gt, operator.ge


def ends(x):
    assert x.ends is not None
    return [arb((-int(mantissa) if sign else int(mantissa), exponent)) for sign, mantissa, exponent, _ in x.ends]


def holds(x, truth):
    low, high = ends(x)
    return truth.is_finite() and low <= truth <= high


def between(low, high):
    return Interval((A.number(fmpq(low)).ends[0], A.number(fmpq(high)).ends[1]), 64)


def points(generator, count):
    """Mostly short dyadics near 0, 1/4 and 1, which is what bisection makes and where mpmath misrounds."""
    for _ in range(count):
        offset = fmpq(generator.randint(-99, 99) or 1, 2 ** generator.randint(0, 60))
        ordinary = fmpq(generator.randint(-(10**6), 10**6), generator.randint(1, 10**5))
        yield generator.choice([offset, offset**3, 1 + offset, fmpq(1, 4) + offset**5, ordinary])


@pytest.fixture(autouse=True)
def exact_reference():
    with flint.ctx.workprec(6000):
        yield


@pytest.mark.parametrize("function", FUNCTIONS)
@pytest.mark.parametrize(("bits", "count"), [(64, 400), (512, 40), (4096, 4)])
def test_functions_hold_the_true_value(function, bits, count):
    arithmetic, finite = Intervals(bits), 0
    for point in [fmpq(1, 3), *points(random.Random(bits), count)]:
        value, truth = arithmetic.call(function, arithmetic.number(point)), getattr(arb(point), function)()
        if arithmetic.is_finite(value):
            finite += 1
            assert holds(value, truth), point
    assert finite > count // 4
    low, high = ends(arithmetic.call(function, arithmetic.number(fmpq(1, 3))))
    assert high - low < arb((1, 5 - bits))


@pytest.mark.parametrize("function", FUNCTIONS)
def test_wide_arguments(function):
    low, high = (fmpq(1, 10), fmpq(9, 10)) if function == "atanh" else (fmpq(1, 10), fmpq(5))
    value = A.call(function, between(low, high))
    assert all(holds(value, getattr(arb(low + (high - low) * k / 20), function)()) for k in range(21))


def test_arithmetic_with_intervals_and_rationals_on_either_side():
    generator = random.Random(1)
    for p, q in zip(points(generator, 300), points(generator, 300), strict=True):
        for x, y in (A.number(p), A.number(q)), (A.number(p), q), (p, A.number(q)):
            for operation in operator.add, operator.sub, operator.mul:
                assert holds(operation(x, y), arb(operation(p, q)))
            assert all(compare(p, q) for compare in COMPARISONS if compare(x, y))
        x, y = A.number(p), A.number(q)
        for value, truth in (A.min(x, y), min(p, q)), (A.max(x, y), max(p, q)), (-x, -p), (abs(x), abs(p)):
            assert holds(value, arb(truth))
        if p != 0:
            assert holds(A.reciprocal(x), arb(1 / p))
            assert holds(A.power(abs(x), A.number(fmpq(3, 10))), arb(abs(p)) ** fmpq(3, 10))
    assert holds(A.pi(), arb.pi())
    assert A.number(fmpq(1, 3)) < 1 and fmpq(1, 4) < A.number(fmpq(1, 3))


def test_an_uncertain_comparison_is_false():
    third = A.number(fmpq(1, 3))
    for x, y in (third, third), (third, fmpq(1, 3)), (between(0, 2), 1), (NAN, 0), (third, NAN):
        assert all(compare(x, y) is False for compare in COMPARISONS)


def test_the_false_bound_that_mpmath_iv_proves():
    h = A.number(fmpq(1, 2**30))
    assert not A.call("exp", h) <= 1 + h + h * h * fmpq(1, 2)


def test_what_is_undefined_stays_undefined():
    zero, one, across = A.number(fmpq(0)), A.number(fmpq(1)), between(-1, 1)
    undefined = [A.reciprocal(zero), A.reciprocal(across), A.call("log", zero), A.call("log", across)]
    undefined += [A.call("atanh", one), A.power(zero, zero), A.power(across, -one), A.power(NAN, one)]
    undefined += [NAN * zero, 0 * NAN, -NAN, abs(NAN), A.min(one, NAN), A.max(NAN, one), A.nearby(NAN)]
    undefined += [A.power(one, NAN), *(A.call(function, NAN) for function in FUNCTIONS)]
    assert not any(map(A.is_finite, undefined))
    assert all(holds(A.power(between(-1, 4), A.number(fmpq(1, 2))), arb(root)) for root in (0, 2))
    with pytest.raises(TypeError):
        one + 0.1


def test_huge_arguments_return():
    huge = A.call("exp", A.number(fmpq(10**9)))
    assert ends(A.call("sin", huge)) == [-1, 1]
    assert not A.is_finite(A.call("exp", huge))
    assert ends(A.call("exp", -huge))[0].is_zero()
    assert holds(A.call("log", huge), arb(10**9))
    assert holds(A.call("atan", -huge), -arb.pi() / 2)
    assert all(holds(A.call(function, huge), arb(1)) for function in ("tanh", "erf"))


def test_certificates_replay_without_arb(monkeypatch):
    results = [*(certify.check(path, jobs=1) for path in SMALL_PROOFS), *corpus().values()]
    false_claim = forged()
    monkeypatch.delattr(Balls, "activate")
    monkeypatch.delattr("certify.kernel.expressions.arithmetic.arb")
    for result in results:
        assert verify(result.certificate, Checker(ladder=LADDER)).finding == result.theorem.finding
    with pytest.raises(Rejected):
        verify(false_claim, Checker(ladder=LADDER))
