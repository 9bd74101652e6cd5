"""Exact identities."""

import random

import pytest

from certify.kernel.errors import Rejected
from certify.kernel.expressions.algebra import identical
from tests.kernel.support import node, space
from tests.soundness.problems import POLYNOMIAL, TOTAL, expression


def holds(equation):
    system = space()
    return identical(*(node(system, side) for side in equation.split("=")))


@pytest.mark.parametrize(
    "equation",
    [
        "(x + y)**2 = x**2 + 2*x*y + y**2",
        "(x**2 - 1)/(x - 1) = x + 1",
        "1/x + 1/y = (x + y)/(x*y)",
        "1/(1 + 1/x) = x/(x + 1)",
        "sqrt(x)**2 = x",
        "x**(3/2) = x*sqrt(x)",
        "x**(1/2)*x**(1/3) = x**(5/6)",
        "1/sqrt(x) = sqrt(x)/x",
        "sqrt(1 + sqrt(x))**4 = 1 + 2*sqrt(x) + x",
        "sqrt(2)**2 = 2",
        "exp(x*(y + 1)) = exp(x*y + x)",
        "sin(sqrt(x)**2) = sin(x)",
    ],
)
def test_true_identities(equation):
    assert holds(equation)


@pytest.mark.parametrize(
    "equation",
    [
        "(x + y)**2 = x**2 + y**2",
        "x = x + 1e-400",
        "x = y",
        "sqrt(x**2) = x",
        "Abs(x) = x",
        "sqrt(x) = -sqrt(x)",
        "sqrt(x) = x**(1/3)",
        "sqrt(x)**3 = x",
        "sqrt(x)*sqrt(y) = x*y",
        "(x**2)**(3/2) = x**3",
        "(x**2)**(1/4) = sqrt(x**3)",
        "x**(1/13) = x**(2/13)",
        "x**(1/13)*sqrt(x) = x**(1/2)",
        "sqrt(2) = 1.4142135623730951",
        "pi = 355/113",
        "1/x + 1/y = 1/(x + y)",
        "1/x = 1/x**2",
        "1/x = x",
        "x/y = y/x",
        "1/(1 + 1/x) = 1/(x + 1)",
        "sin(x) = cos(x)",
        "sin(x) = sin(y)",
        "sin(1/x) = sin(x)",
        "exp(sqrt(x**2)) = exp(x)",
        "x**y = y**x",
        "Max(x, y) = Min(x, y)",
        "Max(x, y) = Max(x, z)",
        "sin(pi/2) = sin(-pi/2)",
        "sin(pi/3) = 0",
        "cos(pi + 1) = -1",
        "sin(pi*x) = 0",
    ],
)
def test_false_identities(equation):
    assert not holds(equation)


def test_random_products_distribute_and_near_misses_do_not():
    rng = random.Random(0)
    for _ in range(60):
        a, b, c = (expression(rng, ["x", "y"], 2, POLYNOMIAL + TOTAL) for _ in range(3))
        equation = f"({a} + {b})*({c})/(2 + z) = ({a})/(z + 2)*({c}) + ({c})*({b})/(2 + z)"
        assert holds(equation)
        assert not holds(equation + " + 1e-50*z")


@pytest.mark.parametrize(
    "equation", ["(x + 1)**100*(y + 1)**100*((x + 2)**100*(z + 1)**100) = 0", "(x**1000)**1000 = 0"]
)
def test_huge_expansions_are_refused(equation):
    with pytest.raises(Rejected, match="limit"):
        holds(equation)
