"""A small slice of each generator, and evidence that the oracle would notice a wrong answer."""

import random
from fractions import Fraction

import pytest

from certify.kernel.goals.checker import Checker

from . import differential, fuzz, neighbours, steps
from .campaign import Wrong, run
from .certificates import statement
from .problems import Case, draw


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    """On a busy machine the usual time limit would leave too little decided."""
    for module in differential, neighbours:
        monkeypatch.setattr(module, "TIMEOUT", 1)


def test_verdicts_agree_with_the_oracle():
    tally, faults = run(differential.trial, 60, seed=0)
    assert faults == []
    assert all(tally[f"verdict: {verdict}"] for verdict in ("proved", "refuted", "undefined"))


def test_proofs_do_not_carry_over_to_false_neighbours():
    tally, faults = run(neighbours.trial, 16, seed=0)
    assert faults == []
    assert tally["valid proof on a false statement: rejected"]


def test_no_step_closes_a_false_goal():
    tally, faults = run(steps.trial, 60, seed=0)
    assert faults == []
    assert tally["monotone: left a goal open"]


def test_noise_gives_a_verdict_or_a_clean_error():
    tally, faults = run(fuzz.trial, 900, seed=0)
    assert faults == []
    assert all(tally[label] for label in ("expression: refused", "bytes: InputError", "structure: Rejected"))


def test_a_kernel_that_skips_its_numerical_tests_is_caught(monkeypatch):
    monkeypatch.setattr(Checker, "require", lambda *arguments: None)
    assert run(steps.trial, 5, seed=0)[0]["WRONG"]
    assert run(neighbours.trial, 6, seed=0)[0]["WRONG"]


def test_the_oracle_sees_planted_violations_of_any_size():
    rng, caught = random.Random(0), 0
    for _ in range(30):
        try:
            list(differential.judge(draw(rng, Fraction(-1, 10**30)), "proved", None, rng))
        except Wrong:
            caught += 1
    assert caught >= 20


@pytest.mark.parametrize(
    ("field", "verdict", "witness"),
    [
        ("1 + 1e-30 - (x - 1/3001)**2", "proved", None),  # only Z3 can find this
        ("x/2", "refuted", {"x": "1"}),
        ("x/2", "refuted", {"x": "3"}),
        ("2*x", "undefined", {"x": "1"}),
        ("1/(x + 2)", "undefined", {"x": ["-1", "1"]}),
    ],
)
def test_the_oracle_objects_to_wrong_verdicts(field, verdict, witness):
    case = Case("wrong", statement({"x": (-1, 1)}, map={"x": field}), [], True)
    with pytest.raises(Wrong):
        list(differential.judge(case, verdict, witness, random.Random(0)))
