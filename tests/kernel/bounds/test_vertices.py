"""Ranges on simplices against exact values at points of them."""

import random
from fractions import Fraction

from flint import fmpq

from certify.kernel.expressions.arithmetic import LADDER
from certify.kernel.goals.vertices import least_value
from tests.kernel.support import goal

FACTORS = ["x", "y", "z", "(1 - x - y)", "(2*x - y + 0.5)", "(1 - z)", "(x - z)", "x**2", "(1/(2 + x*z))"]


def random_sum(rng, depth):
    def factor():
        return f"({random_sum(rng, depth - 1)})" if depth and rng.random() < 0.3 else rng.choice(FACTORS)

    terms = ([str(rng.randint(-3, 3)), *(factor() for _ in range(rng.randint(0, 3)))] for _ in range(rng.randint(1, 4)))
    return " + ".join(map("*".join, terms))


def test_no_point_of_the_simplex_is_below_the_bound():
    rng, attained = random.Random(0), 0
    for _ in range(300):
        text, relation = random_sum(rng, 2).replace("0.5", "1/2"), rng.choice([">=", "="])
        floor, cost = Fraction(rng.randint(0, 2), 10), rng.choice([1, 2])
        on = goal(f"{text} >= 0", [f"1 - x - {cost}*y {relation} 0"], x=(str(floor), 1), y=(0, 1), z=(0, 1))
        LADDER[1].activate()
        bound, values = least_value(LADDER[1], on, lambda work: None), []
        for _ in range(30):
            share, rest, z = (Fraction(rng.choice([0, 6, rng.randint(0, 6)]), 6) for _ in range(3))
            x = floor + share * (1 - floor)
            y = (1 - x) / cost * (1 if relation == "=" else rest)
            values.append(Fraction(eval(text.replace("1/2", "half"), {"x": x, "y": y, "z": z, "half": Fraction(1, 2)})))
        least = fmpq(*min(values).as_integer_ratio())
        assert bound <= least, text
        attained += bound == least
    assert attained > 60
