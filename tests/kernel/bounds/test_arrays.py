"""The array arithmetic contains what Arb computes at a far higher precision, on arguments of every size."""

import ctypes
import operator
import platform
import random
from contextlib import contextmanager

import numpy as np
import pytest
from flint import arb, ctx, fmpq

from certify.kernel.bounds.arrays import ARRAYS
from certify.kernel.bounds.rounded import UNIT, Rounded

COUNT = 1500
EDGES = [0, 1, -1, 0.5, 2.0**-22, 1 + 2.0**-40, 1e-320, 1e-200, 1e-70, 699.9, -700.1, 709.9, 1e150, 1e308, np.pi]


@pytest.fixture(autouse=True)
def settings():
    with np.errstate(all="ignore"), ctx.workprec(2400):
        yield


def operands(seed, exact):
    """Numbers, and for each a true value as far from its float as it may be."""
    random = np.random.default_rng(seed)
    scales = random.choice([1, 1, 5, 1e-3, 1e-9, 40, 600, 1e9, 1e-120, 1e120], COUNT)
    values = np.concatenate([random.normal(size=COUNT) * scales, random.permutation(EDGES)])
    if exact:
        return Rounded(values), list(map(arb, values))
    number = Rounded(values, abs(values) * 10 ** random.choice([0, 0, 3, 9, 15.0], len(values)) + 2.0**-200, 3)
    shifts = 3 * UNIT * np.nan_to_num(number.size, posinf=0) * random.choice([-0.999, 0.999], len(values))
    return number, [arb(value) + arb(shift) for value, shift in zip(values, shifts, strict=True)]


def count_contained(result, truths):
    """A finite result must be defined, and within its error of the truth."""
    finite = np.flatnonzero(ARRAYS.is_finite(result))
    errors = result.error()
    for k in finite:
        assert abs(truths[k] - arb(result.value[k])) <= arb(errors[k]), (result.value[k], truths[k].str(20))
    return len(finite)


@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.parametrize("function", ["exp", "log", "sin", "cos", "tanh", "atanh", "atan", "erf"])
def test_functions(function, exact):
    x, truths = operands(0, exact)
    assert count_contained(ARRAYS.call(function, x), [getattr(true, function)() for true in truths]) > COUNT / 5


@pytest.mark.parametrize("exact", [(True, True), (True, False), (False, False)])
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        *((operation, operation) for operation in (operator.add, operator.sub, operator.mul)),
        (ARRAYS.min, arb.min),
        (ARRAYS.max, arb.max),
        (lambda x, y: ARRAYS.min(x * y, -x), lambda x, y: (x * y).min(-x)),
        (lambda x, y: x * ARRAYS.reciprocal(y), operator.truediv),
        (lambda x, y: (x + y) * (x - y) - x * x + abs(y) * abs(y), lambda x, y: arb(0)),
        (ARRAYS.power, lambda x, y: x**y if x > 0 else arb(0) if y > 0 else arb.nan()),
        (lambda x, y: ARRAYS.power(x, Rounded(np.float64(0.5))), lambda x, y: x.max(arb(0)).sqrt()),
    ],
)
def test_operations(ours, theirs, exact):
    (x, xs), (y, ys) = operands(1, exact[0]), operands(2, exact[1])
    assert count_contained(ours(x, y), list(map(theirs, xs, ys))) > COUNT / 5


@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.parametrize("compare", [operator.lt, operator.le, operator.gt, operator.ge])
def test_a_comparison_is_true_only_when_it_is_certain(compare, exact):
    x, xs = operands(3, exact)
    nudges = np.random.default_rng(0).choice([1, 1 + UNIT, 1 - UNIT, 1 + 1e-9, 1 - 1e-9], len(xs))
    y = Rounded(x.value * nudges)
    certain = np.flatnonzero(compare(x, y))
    assert len(certain) > COUNT / 20
    assert all(compare(xs[k], arb(y.value[k])) for k in certain)


def test_the_ends_of_an_interval_are_exact_and_outside():
    x, xs = operands(4, False)
    low, high = ARRAYS.interval(x, x)
    assert (low.steps, high.steps) == (0, 0)
    assert all(arb(end) <= true for end, true in zip(low.value, xs, strict=True) if not np.isnan(end))
    assert all(arb(end) >= true for end, true in zip(high.value, xs, strict=True) if not np.isnan(end))
    assert np.isfinite(low.value + high.value).sum() > COUNT / 2


def test_a_matrix_product_with_weights_that_floats_cannot_hold():
    x, xs = operands(5, False)
    tenths = np.random.default_rng(0).integers(-30, 31, (40, 303)) * (np.arange(303) % 40 == np.arange(40)[:, None])
    product = x.reshape((303, 5)).weighted(tenths / 10).reshape(200)
    truths = [sum(int(w) * xs[5 * k + j] for k, w in enumerate(row) if w) / 10 for row in tenths for j in range(5)]
    assert count_contained(product, truths) > 180


def test_a_table_keeps_the_errors_of_all_its_rows():
    table, (x, xs) = Rounded(np.zeros((2, COUNT + len(EDGES)))), operands(6, False)
    table[0], table[1] = x, Rounded(x.value)
    assert count_contained(table[0], xs) > COUNT / 2


def test_a_rational_is_within_its_error_of_its_float():
    generator = random.Random(0)
    for _ in range(COUNT):
        p, q = (generator.getrandbits(generator.choice([1, 53, 54, 200, 900, 1100])) + 1 for _ in "pq")
        x = Rounded.of(fmpq(p, q))
        assert np.isnan(x.value) or abs(arb(p) / q - arb(x.value)) <= arb(x.size) * UNIT * x.steps + arb(2) ** -2000


@contextmanager
def without_subnormals():
    """glibc keeps the processor's flags for them in the last word of its environment."""
    library, saved = ctypes.CDLL("libm.so.6"), (ctypes.c_uint32 * 8)()
    library.fegetenv(saved)
    library.fesetenv((ctypes.c_uint32 * 8)(*saved[:7], saved[7] | 0x8040))
    try:
        yield
    finally:
        library.fesetenv(saved)


@pytest.mark.skipif((platform.libc_ver()[0], platform.machine()) != ("glibc", "x86_64"), reason="layout of the flags")
def test_subnormal_numbers_are_not_needed():
    small, large = Rounded(np.array([1e-160, 1e-320, -3e-310, 1e-200])), Rounded(np.full(4, 1e149))
    with without_subnormals():
        square = small * small
        results = square, square * large * large, small * large, (small + small) * large
    assert not square.value.any()
    for result, (scale, m, n) in zip(results, [(1, 2, 0), (1, 2, 2), (1, 1, 1), (2, 1, 1)], strict=True):
        assert count_contained(result, [scale * arb(x) ** m * arb(1e149) ** n for x in small.value]) == 4
