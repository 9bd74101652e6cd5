"""How a theorem reads."""

import re

import pytest

import certify
from certify.kernel.theorems.english import lines
from certify.kernel.theorems.propositions import POINTS, And, ForAll, Not, fact
from tests.paths import CORPUS

UNIT = {"x": (-1, 1)}


def proved(*names):
    problem = certify.Problem({name: f"-{name}" for name in names}, dict.fromkeys(names, (-1, 1)), rate=0.1)
    return certify.prove(problem, jobs=1)


@pytest.mark.parametrize(
    ("names", "state"),
    [("x", "x"), ("ab", "x"), ("xy", "z"), ("xyz", "v"), ("xzvq", "_x"), (["x1", "x2"], "x"), (["x1", "y1"], "z")],
)
def test_the_state_is_not_called_as_one_of_its_variables(names, state):
    result = proved(*names)
    run = f"run of {state} <- {state} + 0.1*F({state}) that"
    assert run in str(result) and run in result.to_json()["corollaries"][0]
    assert f"the points {state} such that" in str(result)
    assert all(f"F[{name}] = -{name}\n" in str(result) for name in names)


def test_convexity_is_said_once():
    assert str(proved("x")).count("is convex") == 1


def test_one_fact_is_not_a_list():
    one, other = fact("it is red"), fact("it is round")
    assert list(map(str, lines(ForAll(POINTS, And([one]))))) == ["For every point x of T, it is red."]
    assert str(next(lines(Not(And([And([one, other])]))))) == "It is false that all of these hold:"


def stored(name):
    return certify.check(CORPUS / f"{name}.json", jobs=1)


def said(*arguments, question=certify.prove, **keywords):
    return str(question(certify.Problem(*arguments, **keywords), jobs=1).theorem)


def test_no_letter_of_ours_is_also_a_name_of_the_users():
    """Otherwise "every small enough rate" would be about the parameter, for which it is false."""
    text = said({"t": "-t/(rate*T*F)**2"}, {"t": (-1, 1)}, parameters={"rate": 3, "T": 1, "F": 1})
    assert "_T traps the flow dx/d_t = _F(x), and the step x <- x + _rate*_F(x) for" in text
    assert "_F[t] = -t/(rate*T*F)**2" in text
    assert "dz/d_t = F(z)" in said({"y": "-y*dx*dt"}, {"y": (-1, 1)}, parameters={"dx": 1, "dt": 1})
    assert "x + _r*F(x)" in said({"x": "-r*x"}, UNIT, parameters={"r": 2}, question=certify.rate)
    game = certify.Problem(
        utilities={"n": "n/(1 + m)", "m": "m/(1 + n)"}, targets={"n": 0.1, "m": 0.1}, region=[(0, 1)] * 2
    )
    assert "players _m and _n that differ, diff(u[_n], x[_m]) < 0" in str(certify.qos(game, jobs=1))


def test_a_smaller_rate_is_not_a_smaller_value_of_a_name_in_the_system():
    def at(h):
        return certify.prove(certify.Problem({"x": "-x/(4*h**2)"}, UNIT, parameters={"h": h}, rate="h"), jobs=1)

    assert "any schedule of them, with F and T unchanged." in str(at(0.5))
    assert at(0.1).verdict == "refuted"


def test_a_set_says_what_bounds_its_other_variables_only_if_it_has_any():
    start = [{"x": 0.5, "y": 0}, {"x": (0, 0.5)}, {"x": (0, 0.5), "y": (0, 0.5)}]
    text = said({"x": "-x", "y": "-y"}, [(-1, 1)] * 2, start=start, avoid={"constraints": ["x > 0.9"]}, rate=0.5)
    assert "The start, the point:\n    x = 0.5\n    y = 0\nAlso" in text
    assert "x <= 0.5\n    each other variable is within its bounds in T\nAlso" in text
    assert "y <= 0.5\nThe avoided set" in text and "x > 0.9\n    each variable is within its bounds in T" in text


@pytest.mark.parametrize(
    ("name", "sentence"),
    [
        (
            "proved/goal-steps",
            "For every course of the parameters, every run of x <- x + 0.5*F(x) from a point of T is",
        ),
        ("proved/goal-ring", "is not an equilibrium. Their orbits may differ."),
        ("proved/contraction-euclidean", "at most 0.853, in the norm:\n    sqrt(x**2 + y**2)"),
        ("proved/contraction-maximum", "at most 0.74, in the norm:\n    Max(Abs(x/0.9187), Abs(y))"),
        ("proved/risk-kept-wall", "PROVED: the probability of failing by step 200 is at most 0.381"),
        ("proved/risk-surely", "With probability 1, the run of x <- x + 0.1*F(x) from the start is defined"),
        ("proved/bound", "the least value is -1 and the greatest is in [0.122625, 0.122634]"),
        ("proved/qos-alarm", "(target[n] - u[n](x) - w[n]))"),
        ("refuted/goal-equilibrium-outside", "from a point of T is in the goal from some time on.\nA solution from"),
        ("refuted/converges-cycle", "A run from a point of the start that is no equilibrium returns to it every 2"),
        ("refuted/runs-leaves", "That run has:\n    x = 1 at step 0\n    w = 1.5 from step 0 on"),
    ],
)
def test_stored_theorems_read_so(name, sentence):
    assert sentence in str(stored(name))


@pytest.mark.parametrize("noise", [{}, {"noise": {"w": "uniform(0, 0.01)"}, "probability": 0.9}])
def test_nothing_is_said_of_a_run_that_enters_the_region_from_outside(noise):
    """The run from 1.5 meets the avoided set at step 3, and has not left T by then."""
    sets = {"region": {"x": (0, 1)}, "start": [{"x": 0.25}, {"x": 1.5}], "avoid": {"x": (0.7, 0.8)}}
    text = said(map={"x": "x - 0.25 + w" if noise else "x - 0.25"}, until_exit=True, **sets, **noise)
    assert "out of the avoided set for as long as it has never been outside T." in text


def test_a_probability_is_for_each_point_of_a_larger_start():
    noise = {"w": "uniform(-0.5, 0.5)"}
    text = said({"x": "w - x"}, UNIT, start={"x": (0, 0.5)}, noise=noise, rate=0.1, probability=0.9)
    assert re.search("For every point of the start, with probability at least 0.9, the run of .* from that point", text)


def test_a_limit_is_common_only_to_the_runs_that_it_was_checked_for():
    text = said({"x": "-a*c*x"}, UNIT, parameters={"a": (1, 2)}, family={"c": (1, 2)}, converges=True)
    assert "For all values of the constants, for every measurable course of the parameters, " in text
    assert "the same for all solutions and courses with these constants" in text


def test_json_has_all_that_repeats_a_failing_run_and_what_a_verdict_is_about():
    assert stored("refuted/runs-leaves").run["parameters"] == [{"step": 0, "values": {"w": "1.5"}}]
    assert stored("refuted/runs-flow-meets").run["time"] == "1.195"
    result = certify.prove(certify.Problem({"x": "-a*x"}, UNIT, family={"a": (5, 5)}, start={"x": 1}, rate=0.5), jobs=1)
    assert result.run["constants"] == {"a": "5"}
    assert "not the claim itself" in stored("proved/sweep").to_json()["headline"]
