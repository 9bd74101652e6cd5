"""A small slice of each generator that attacks the kernel, and evidence that it would notice a fault."""

import pytest

from certify.kernel.goals.checker import Checker

from . import fuzz, partitions, steps, writing
from .campaign import run
from .neighbours import trapping


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    """On a busy machine the usual time limit would leave too little decided."""
    monkeypatch.setattr(writing, "TIMEOUT", 1)


def test_proofs_do_not_carry_over_to_false_neighbours():
    tally, faults = run(trapping.trial, 16, seed=0)
    assert faults == []
    assert tally["trapping, valid proof on a false statement: rejected"]


def test_no_step_closes_a_false_goal():
    tally, faults = run(steps.trial, 60, seed=0)
    assert faults == []
    assert tally["monotone: left a goal open"]


def test_no_partition_loses_a_point_where_the_goal_fails():
    tally, faults = run(partitions.trial, 40, seed=0)
    assert faults == []
    assert tally["test: passes on Arb, passes on arrays"] and tally["step: rejected on the false goal"]


def test_bounds_that_are_too_high_are_caught(monkeypatch):
    monkeypatch.setattr("certify.kernel.bounds.bounds.least_product", lambda A, c, low, high: c * low)
    assert run(partitions.trial, 6, seed=0)[0]["WRONG"]


def test_noise_gives_a_verdict_or_a_clean_error():
    tally, faults = run(fuzz.trial, 600, seed=0)
    assert faults == []
    assert all(tally[label] for label in ("expression: refused", "bytes: InputError", "proof: Rejected"))
    assert all(tally[label] for label in ("statement: Rejected", "statement: proved", "file: refused", "file: loaded"))


def test_a_kernel_that_skips_its_numerical_tests_is_caught(monkeypatch):
    monkeypatch.setattr(Checker, "require", lambda *arguments: None)
    assert run(steps.trial, 5, seed=0)[0]["WRONG"]
    assert run(trapping.trial, 6, seed=0)[0]["WRONG"]
