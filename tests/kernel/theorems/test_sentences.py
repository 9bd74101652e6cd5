"""How a theorem reads."""

import pytest

import certify
from certify.kernel.theorems.english import lines
from certify.kernel.theorems.propositions import POINTS, And, ForAll, Not, fact


def proved(*names):
    problem = certify.Problem({name: f"-{name}" for name in names}, dict.fromkeys(names, (-1, 1)), rate=0.1)
    return certify.prove(problem, jobs=1)


@pytest.mark.parametrize(("names", "state"), [("x", "x"), ("ab", "x"), ("xy", "z"), ("xyz", "v"), ("xzvq", "_state")])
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
