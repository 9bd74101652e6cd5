"""The pieces of the search over cells."""

import json

import numpy as np
import pytest
from scipy.optimize import linprog

import certify
from certify.prover.partition.estimates import Estimates
from certify.prover.partition.multipliers import solve_duals


@pytest.mark.parametrize(("height", "width"), [(1, 5), (3, 3), (8, 2), (4, 7)])
def test_multipliers_give_the_value_of_each_linear_program(height, width):
    random = np.random.default_rng(height)
    cost, rows = random.normal(size=(60, width)), random.normal(size=(60, height, width)) / width
    low = random.normal(size=(60, height)) / 2 - 0.05 * height
    high = np.where(random.random(low.shape) < 0.3, low + 0.1, 1e3)
    with np.errstate(all="ignore"):
        duals = solve_duals(cost, rows, low, high)
    assert 0 < duals.feasible.sum() < 60
    for c, a, least, most, multipliers, feasible in zip(cost, rows, low, high, *duals, strict=True):
        answer = linprog(c, np.vstack([-a, a]), np.hstack([-least, most]), bounds=(-1, 1))
        bound = multipliers @ np.where(multipliers > 0, least, most) - abs(feasible * c - multipliers @ a).sum()
        assert feasible == (answer.status == 0)
        assert bound == pytest.approx(answer.fun, abs=1e-6) if feasible else bound > 0


def waves(level):
    field = {"x": f"sin(3*x*y + z)*cos(2*y - z) + 0.3*y*z - {level}*x", "y": "-y", "z": "-z"}
    return certify.Problem(field, dict.fromkeys("xyz", (-1, 1)))


def test_a_test_that_rounding_got_wrong_costs_only_its_own_cell(monkeypatch):
    plain = Estimates.plain
    monkeypatch.setattr(Estimates, "plain", lambda *arguments: plain(*arguments) + 0.04)
    result = certify.prove(waves(1.15), jobs=1)
    assert result.verdict == "proved"
    steps = json.loads(result.certificate)["proof"]["goals"]["inward x high"]
    assert "open" in steps[0][2]
    assert {} in steps[0][2] or any("at" in move for move in steps[0][2])


def test_what_arrays_confirm_checks_on_arb_and_on_mpmath():
    result = certify.prove(waves(1.15), jobs=1)
    assert b'["partition"' in result.certificate
    assert {certify.check(result, arithmetic=name).verdict for name in ("arb", "arrays", "mpmath")} == {"proved"}
