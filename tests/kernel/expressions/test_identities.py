"""Each identity keeps a node's value and its domain."""

import random
from contextlib import suppress
from fractions import Fraction

import pytest

from certify.kernel.expressions.identities import IDENTITIES, MAX_FACTORS, rewritten
from certify.prover.text import write
from tests.kernel.support import node, space
from tests.soundness.oracle import Undefined, Unsure, evaluate, real

PARTS = ["x", "y", "(1 - x)", "(2*x + 3)", "(x + y)", "(x + y + z)", "(2*y + 2*z - 1)", "(x*(x + y))", "exp(x)"]
PARTS += ["exp(y - z)", "(exp(x) + 2*exp(y - z) + 1)", "(x**2)", "(1 + x**2)", "(x*y)", "(-2*x*y)"]
PARTS += ["(1/(exp(x) + 2*exp(y - z) + 1))", "(1/(y*exp(x) + z))"]
EXPONENTS = [*["1"] * 6, *["-1"] * 4, "2", "-2", "3", "0.5", "-0.5", "1.5", "-1.5"]


def simplified(name, text):
    system = space()
    (result,) = rewritten([node(system, text)], IDENTITIES[name], lambda: None)
    return system, result


def random_product(rng, depth=2):
    if depth == 0 or rng.random() < 0.15:
        return rng.choice([f"{rng.choice(PARTS)}**({rng.choice(EXPONENTS)})", rng.choice(PARTS)])
    product = f"({random_product(rng, depth - 1)}*{random_product(rng, depth - 1)})"
    return rng.choice([*["{}"] * 5, "(1/{})", "log({})", "log(-3*{})", "sqrt({})"]).format(product)


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("fractions", "y*x**2/(2 + x**2)", "y*(1 - 2/(2 + x**2))"),
        ("fractions", "(y + z)/(x + y + z)**2", "1/(x + y + z) - x/(x + y + z)**2"),
        ("fractions", "3*x/(y*(y + x))", "3/y - 3/(y + x)"),
        ("fractions", "x/(x + y)", "x/(x + y)"),
        ("reciprocals", "1/(x*y**1.5*sqrt(z))", "(1/x)*(1/y)**1.5*(1/sqrt(z))"),
        ("logarithms", "log(-2*x/y**2)", "log(2) + log(Abs(x)) - 2*log(Abs(y))"),
        ("exponentials", "exp(x)*z*exp(y)", "z*exp(x + y)"),
        ("squares", "x*y*(1 - x)", "y*(1/4 - (x - 1/2)**2)"),
    ],
)
def test_the_form_that_an_identity_gives(name, old, new):
    system, result = simplified(name, old)
    assert result is node(system, new)


@pytest.mark.parametrize(
    ("factors", "new"),
    [
        (["x", "1 - x"], "1/4 - (x - 1/2)**2"),
        (["exp(x)", "2*exp(x) + 1"], "2*(exp(x) + 1/4)**2 - 1/8"),
        (["1 + x - y", "1 - x + y"], "1 - (x - y)**2/2 - (y - x)**2/2"),
    ],
)
def test_a_square_does_not_depend_on_which_factor_was_built_first(factors, new):
    for order in factors, factors[::-1]:
        system = space()
        first, second = (node(system, text) for text in order)
        (result,) = rewritten([first * second], IDENTITIES["squares"], lambda: None)
        assert result is node(system, new)


@pytest.mark.parametrize("name", IDENTITIES)
def test_the_new_node_is_defined_and_equal_wherever_the_old_one_is_defined(name):
    rng, compared = random.Random(name), 0
    for _ in range(1500):
        old = random_product(rng)
        system, result = simplified(name, old)
        if result is node(system, old):
            continue
        for _ in range(6):
            point = {variable: Fraction(rng.randint(-3, 6), 2) for variable in "xyz"}
            value = None
            with suppress(Undefined, Unsure, OverflowError):
                value = real(evaluate(old, point))
            if value is not None:
                with suppress(Unsure):
                    assert abs(real(evaluate(write(system, result), point)) - value) <= 1e-40 * (1 + abs(value)), old
                    compared += 1
        if compared > 300:
            break
    assert compared > 10


@pytest.mark.parametrize("name", IDENTITIES)
@pytest.mark.parametrize("size", [15, 16, 30, 31, 32, 33, 63, 64, 65])
def test_values_are_kept_around_the_limits_on_factors_and_terms(name, size):
    terms = " + ".join(f"sin({k}*x + y)" for k in range(1, size))
    many = "*".join(f"(y + {k})" for k in range(2, size))
    point = {"x": Fraction(1, 3), "y": Fraction(-1, 2), "z": Fraction(2)}
    for old in (
        f"exp(x)*{many}/(exp(x)*{many} + exp(z)*exp(y) + 1)",
        f"exp(x)/(exp(x) + {terms})*z",
        f"({terms} + z)/({terms} + 2*x + 1)**2",
        f"({terms} + z)*(1 - 2*({terms} + z))*y",
        f"exp(x)*{many}*(exp(y)*{many})",
        f"log(-3*y*{many}/z**2) + 1/(y**3*{many})",
    ):
        system, result = simplified(name, old)
        if result is not node(system, old):
            value = real(evaluate(old, point))
            assert abs(real(evaluate(write(system, result), point)) - value) <= 1e-40 * abs(value), old


def test_a_product_of_too_many_factors_is_inverted_whole():
    text = "1/(" + "*".join(f"(x + {k})" for k in range(1, MAX_FACTORS + 2)) + ")"
    system, result = simplified("reciprocals", text)
    assert result is node(system, text)
