"""The least and the greatest value of an expression."""

import math
import random
from fractions import Fraction

import pytest
import sympy

import certify
from tests.questions.support import assert_rejected, document, ends

SQUARE = {"x": (-1, 2), "y": (-1, 1)}


def bound(expression, region=SQUARE, **more):
    return certify.bound(certify.Problem(region=region, **more), expression)


@pytest.mark.parametrize(
    ("expression", "more", "least", "greatest"),
    [
        ("x**3 - x + y", {}, -1 - 2 / 27**0.5, 7),
        ("x + y", {"constraints": ["x**2 + y**2 <= 1"]}, -(2**0.5), 2**0.5),
        ("exp(-30*x)", {"region": {"x": (0, 1)}}, math.exp(-30), 1),
        ("sin(20*x) + x/10", {"region": {"x": (0, 3)}}, -0.9764505, 1.2906098),
        ("pi", {}, math.pi, math.pi),
        ("k*x + w", {"family": {"k": (1, 2)}, "parameters": {"w": (0, "sqrt(2)")}}, -2, 4 + 2**0.5),
        ("a*b*c + 1", {"region": certify.Simplex("a, b, c")}, 1, 28 / 27),
        (sympy.Symbol("x") ** 2 + 1, {}, 1, 5),
    ],
)
def test_extremes_are_enclosed_to_the_tolerance(expression, more, least, greatest):
    result = bound(expression, **more)
    for (low, high), value in (ends(result.least), least), (ends(result.greatest), greatest):
        assert low - abs(value) / 10**6 <= value <= high + abs(value) / 10**6 and high - low <= abs(value) / 10**4


@pytest.mark.parametrize(
    ("expression", "least"), [("x**2 + y**2", "0"), ("(x - y)**2", "0"), ("x - x", "0"), ("3", "3"), ("x*y", "-2")]
)
def test_a_plain_extreme_is_exact(expression, least):
    assert bound(expression).least == [least, least]


@pytest.mark.parametrize("expression", ["(x**2 - 2)**2", "exp(x) - 1 - x", "1 - cos(x - y)"])
def test_an_awkward_zero_is_enclosed_beside_the_other_values(expression):
    low, high = ends(bound(expression).least)
    assert low <= 0 <= high and high - low < Fraction(1, 1000)


@pytest.mark.parametrize("seed", range(8))
def test_no_sample_of_a_random_polynomial_is_outside(seed):
    rng = random.Random(seed)
    text = " + ".join(f"{rng.randint(-9, 9)}*x**{rng.randint(0, 4)}*y**{rng.randint(0, 3)}" for _ in range(6))
    result, grid = bound(text), [Fraction(k, 10) for k in range(-10, 21)]
    values = [eval(text, {"x": x, "y": y}) for x in grid for y in grid[:21]]
    assert ends(result.least)[0] <= min(values) and max(values) <= ends(result.greatest)[1]
    assert eval(text, {name: Fraction(x) for name, x in result.least_at.items()}) <= ends(result.least)[1]


def test_undefined_and_unbounded():
    assert bound("1/x").verdict == "undefined"
    unbounded = certify.bound(certify.Problem(region=SQUARE, family={"k": "positive"}), "k", timeout=2)
    assert (unbounded.verdict, unbounded.least) == ("undecided", None)


@pytest.mark.parametrize(
    ("key", "pair", "reason"),
    [
        ("least", ["-0.9", "-0.9"], "holds 1"),
        ("least", ["-1.2", "-1.1"], "witness"),
        ("greatest", ["1.9", "1.9"], "holds 2"),
        ("greatest", ["2.1", "2.2"], "witness"),
        ("least", ["-1.0", "-1"], "must be written"),
    ],
)
def test_each_end_is_checked(key, pair, reason):
    forged = document(bound("x"))
    forged["statement"]["claim"][key] = pair
    assert_rejected(forged, reason)


def test_against_compares_the_region_and_the_definitions_that_are_used():
    def problem(u="x**2", v="x", high=1):
        return certify.Problem({"x": "-v"}, {"x": (0, high)}, definitions={"u": u, "v": v}, rate=0.1)

    result = certify.bound(problem(), "u")
    assert "System" not in str(result) and "v =" not in str(result)
    assert certify.check(result, against=problem(v="2*x"), kind="bound")
    for other, kind in (problem(), None), (problem(u="x"), "bound"), (problem(high=2), "bound"):
        assert certify.check(result, against=other, kind=kind).verdict == "rejected"


def test_what_a_symbol_assumes_must_hold():
    with pytest.raises(certify.InputError, match="assumes positive"):
        bound(sympy.Abs(sympy.Symbol("x", positive=True)))


def test_the_headline_says_that_the_extremes_are_over_the_constants_too():
    headline = str(bound("a + x", family={"a": (0, 1)})).splitlines()[0]
    assert "over T and all values of the constants together, the least value is -1" in headline
