"""Sums of squares give steps that the kernel accepts, with or without a margin, and none for false goals."""

from itertools import combinations_with_replacement

import numpy as np
import pytest
from flint import fmpq

from certify.kernel.claims.statement import Statement
from certify.kernel.claims.system import System
from certify.kernel.goals import rules
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.goal import Given, Goal
from certify.prover.tactics.products import handelman
from certify.prover.tactics.squares import sum_of_squares
from tests.kernel.support import goal, node, rejection

WIDE = dict.fromkeys("xyz", (-2, 2))
MOTZKIN = "x**4*y**2 + x**2*y**4 - 3*x**2*y**2 + 1"
SHIFTED = "(x - 0.37)**2 + (x - 0.37)*(y - 1/3) + (y - 1/3)**2 - (x - 0.37)**3/4 - (y - 1/3)**4/9 + (x - 0.37)**2*y/7"
TRUE = [
    goal("x**2 + y**2 - 2*x*y >= 0", **WIDE),
    goal("(0.123457*x - 7.654321*y + pi)**2 + (x - z/977)**2 >= 0", **WIDE),
    goal("5 - 3*x - 4*y >= 0", ["1 - x**2 - y**2 >= 0"], **WIDE),
    goal("x*y + 1/2 >= 0", ["x**2 + y**2 - 1 = 0"], **WIDE),
    goal("(137.1*x + 0.731*y - 1.913)**2 + 1.237*(9 - (211.3*x - y)**2) >= 0", ["9 - (211.3*x - y)**2 >= 0"], **WIDE),
    goal("x**2 + y**2 + z**2 - 1/3 >= 0", ["x + y + z - 1 = 0"], **WIDE),
    goal("x**2 + x*y + y**2 > 0", ["x**2 + y**2 > 0"], **WIDE),
    goal("x**2 + y**2 - x**3*y - x*y**2/2 >= 0", ["1 - x**2 - y**2 >= 0"], **WIDE),
    goal("x**4 + y**4 + z**4 - 1/3 >= 0", ["x**2 + y**2 + z**2 - 1 = 0"], **WIDE),
    goal("x**4 + y**4 + z**4 + 1 - 4*x*y*z >= 0", **WIDE),
    goal("x**6 + y**2 - x**3*y >= 0", **WIDE),
    goal(f"{SHIFTED} >= 0"),
    goal(f"{SHIFTED.replace('0.37', '0.37193')} >= 0"),
    goal(f"{MOTZKIN} >= 0", **WIDE),
    goal(f"{MOTZKIN} + 0.001 > 0", **WIDE),
    goal("x - x**3 + y**2 - x*y >= 0", x=(0, 0.5)),
    goal("x + 1/x - 2 >= 0", x=(0.5, 3)),
    goal("-2 - x - 1/x >= 0", x=(-3, -0.5)),
    goal("x**2 + 1/x**2 - 1.9 > 0", **WIDE),
    goal("x + 1 - 2*sqrt(x) >= 0", x=(0, 4)),
    goal("1.01 - (x - 500)**3 - y**3 > 0", ["1 - (x - 500)**2 - y**2 >= 0"], x=(498, 503), y=(-1e4, 1e4)),
    goal("-1 > 0", ["1 - x**2 - y**2 >= 0", "x + y - 1.5 >= 0"], **WIDE),
]
FALSE = [
    goal("x**2 + y**2 - 2*x*y > 0", **WIDE),
    goal("x**2 + y**2 - 2.000000000001*x*y >= 0", **WIDE),
    goal("x*y + 0.499 >= 0", ["x**2 + y**2 - 1 = 0"], **WIDE),
    goal(f"{MOTZKIN} - 1e-12 >= 0", **WIDE),
    goal("x + 1/x - 2 >= 0", x=(-3, 3)),
    goal("1e400*x**2 - 1e-400 >= 0", **WIDE),
]


def first_step(proposals, microseconds):
    """The first step that is proposed within that much estimated work."""
    for proposal in proposals:
        if not isinstance(proposal, int):
            return proposal
        microseconds -= proposal
        if microseconds < 0:
            break
    return None


def ignore(point):
    pass


def assert_proves(tactic, target):
    step = first_step(tactic(target, ignore), 10**7)
    assert step is not None
    subgoals = rules.apply(Checker(), target, step)
    assert [rejection(subgoal, [["enclose"]]) for subgoal in subgoals] == [""] * len(subgoals)


def many_variables(names, claim, strict, given):
    tables = {"dynamics": dict.fromkeys(names, "0"), "region": {name: ["-2", "2"] for name in names}}
    system = System(Statement({**tables, "claim": {"kind": "trapping"}}))
    hypotheses = tuple(Given(node(system, text), relation) for text, relation in given)
    return Goal(system, node(system, claim), strict, ((fmpq(-2), fmpq(2)),) * len(names), hypotheses)


def dense_on_sphere(count, degree, margin):
    """A random form plus the constant that leaves this share of room, by projected descent from many starts."""
    rng, names = np.random.default_rng(count), [f"x{k}" for k in range(count)]
    terms = np.array(list(combinations_with_replacement(range(count), degree)))
    weights = rng.normal(size=len(terms)).round(3)
    points = rng.normal(size=(20, count))
    for _ in range(300):
        points /= np.linalg.norm(points, axis=1, keepdims=True)
        values = points[:, terms].prod(axis=2) * weights
        points = points - 0.05 * np.repeat(values, degree, axis=1) @ np.eye(count)[terms.ravel()] / points
    form = " + ".join(f"{w}*" + "*".join(names[k] for k in term) for w, term in zip(weights, terms, strict=True))
    sphere = " + ".join(f"{name}**2" for name in names) + " - 1"
    return many_variables(names, f"{form} + {-values.sum(axis=1).min() * (1 + margin):.6f}", True, [(sphere, "=")])


@pytest.mark.parametrize("target", TRUE)
def test_true_goals_are_proved(target):
    assert_proves(sum_of_squares, target)


@pytest.mark.parametrize("tactic", [sum_of_squares, handelman])
@pytest.mark.parametrize("target", FALSE)
def test_false_goals_get_no_step(tactic, target):
    assert first_step(tactic(target, ignore), 10**6) is None


@pytest.mark.parametrize(("count", "degree"), [(3, 4), (6, 4), (20, 2)])
def test_a_dense_form_on_a_sphere_is_decided_within_one_percent(count, degree):
    assert_proves(sum_of_squares, dense_on_sphere(count, degree, 0.01))
    suspects = []
    costs = list(sum_of_squares(dense_on_sphere(count, degree, -0.01), suspects.append))
    assert all(type(cost) is int for cost in costs)
    assert sum(costs) < 10**6
    assert sum(float(value) ** 2 for value in suspects[0].values()) == pytest.approx(1, abs=0.05)


def test_a_singular_quadratic_in_sixty_variables():
    names = [f"x{k}" for k in range(60)]
    ring = " + ".join(f"{1 + k / 8}*({names[k]} - {names[k - 1]})**2" for k in range(60))
    assert_proves(sum_of_squares, many_variables(names, ring, False, []))


@pytest.mark.parametrize("tactic", [sum_of_squares, handelman])
def test_the_lowest_point_of_a_false_goal_is_suspected(tactic):
    suspects = []
    list(tactic(goal("0.9 - x*(1 - y) >= 0"), suspects.append))
    assert any(float(point[0] * (1 - point[1])) > 0.9 for point in suspects)


@pytest.mark.parametrize(
    "target",
    [
        goal("x*y*(1 - z) + x*(1 - x) >= 0"),
        goal("x - x*y/2 > 0", ["x > 0"]),
        goal("x*y >= 0", ["x + y - 1 = 0"], y=(0, 2)),
        goal("1 - x/(1 + x) - 1/2 >= 0"),
    ],
)
def test_products_of_walls_and_hypotheses(target):
    assert_proves(handelman, target)


def test_a_large_goal_is_declined_before_any_work():
    network = " + ".join(f"tanh(x + {k}*y)" for k in range(200))
    assert list(sum_of_squares(goal(f"{network} > 0"), ignore)) == []
