import math
from fractions import Fraction

import numpy as np
import pytest

import certify

PAPER = [(0.1, 0.01), (0.1, 0.02), (0.1, 0.03), (0.1, 0.04), (0.2, 0.05), (0.2, 0.1), (0.2, 0.15)]
SQUARE = [(-1, 1), (-1, 1)]


def dirac_gan(eps):
    return lambda x: (-(4 * x[0] ** 3 + eps * x[1]), -(4 * x[1] ** 3 - eps * x[0]))


@pytest.mark.parametrize(("r", "eps"), PAPER)
def test_the_papers_cases_pass_in_doubles(r, eps):
    assert certify.algorithm1(dirac_gan(eps), [(-r, r)] * 2, 12 * r**2 + eps).outcome == "passed"


def test_the_case_at_0_04_passes_only_through_rounding():
    assert dirac_gan(Fraction("0.04"))([Fraction("0.1"), Fraction("-0.1")])[0] == 0
    assert -1e-18 < dirac_gan(0.04)([0.1, -0.1])[0] < 0
    # The same borderline, eps = 4*r**2, in numbers that doubles hold exactly.
    assert certify.algorithm1(dirac_gan(1 / 16), [(-1 / 8, 1 / 8)] * 2, 1 / 4).outcome == "failed"


def test_a_failure_names_a_point_where_the_field_leaves():
    result = certify.algorithm1(dirac_gan(0.05), [(-0.1, 0.1)] * 2, 0.17)
    outward = {"left": -1, "right": 1}[result.side]
    assert not result and result.outcome == "failed"
    assert result.point[result.coordinate] == 0.1 * outward
    assert outward * dirac_gan(0.05)(result.point)[result.coordinate] >= 0


def test_it_agrees_with_the_exact_answer_for_linear_fields():
    random, seen = np.random.default_rng(0), set()
    for _ in range(40):
        matrix = random.uniform(-1, 1, (3, 3)) - 1.8 * np.eye(3)
        traps = bool(np.all(2 * np.diag(matrix) + np.abs(matrix).sum(axis=1) < -1e-12))
        result = certify.algorithm1(matrix.dot, [(-1, 1)] * 3, np.linalg.norm(matrix, 2))
        assert result.outcome == ("passed" if traps else "failed")
        seen.add(traps)
    assert seen == {True, False}


def test_a_set_is_split_when_lipschitz_times_half_its_diameter_reaches_the_margin():
    assert certify.algorithm1(np.negative, SQUARE, 0.999).evaluations == 4
    assert certify.algorithm1(np.negative, SQUARE, 1).evaluations == 12
    assert certify.algorithm1(lambda x: -x[0], [(-1, 1)], 100).evaluations == 2


def test_the_budget_is_kept():
    calls = []
    result = certify.algorithm1(lambda x: calls.append(x) or -x, SQUARE, 1e9, budget=50)
    assert (result.outcome, result.evaluations, len(calls), bool(result)) == ("unfinished", 50, 50, False)


def test_a_hard_face_does_not_hide_a_failing_one():
    assert certify.algorithm1(lambda x: (-x[0], x[1]), SQUARE, 1e9, budget=50).outcome == "failed"


def test_the_answer_is_labelled_and_has_no_certificate():
    result = certify.algorithm1(np.negative, SQUARE, 1)
    assert "not a proof" in str(result) and "not a proof" in repr(result)
    assert not any(hasattr(result, name) for name in ("certificate", "save", "verdict"))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"field": lambda x: x * math.nan}, "not finite"),
        ({"field": lambda x: [1]}, "expected 2 real numbers"),
        ({"field": lambda x: x * 1j}, "expected 2 real numbers"),
        ({"field": "x"}, "expected a function"),
        ({"box": [(1, -1)]}, "low < high"),
        ({"box": [(0, math.inf)]}, "finite"),
        ({"box": []}, "pair"),
        ({"box": {"x": (0, 1)}}, "pair"),
        ({"lipschitz": math.nan}, "lipschitz"),
        ({"lipschitz": -1}, "lipschitz"),
        ({"budget": 0}, "budget"),
        ({"timeout": 0}, "timeout"),
    ],
)
def test_bad_input(change, message):
    with pytest.raises(certify.InputError, match=message):
        certify.algorithm1(**{"field": np.negative, "box": SQUARE, "lipschitz": 1} | change)
