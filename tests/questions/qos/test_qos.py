"""Verdicts and enclosures, against answers that are known independently."""

import json
from fractions import Fraction

import numpy as np
import pytest
from flint import fmpq, fmpq_mat

import certify
from certify.cli import main
from tests.paths import EXAMPLES

TWO = ["x/(1 + 4*y**2)", "y/(1 + 4*x**2)"]
EXAMPLE = str(EXAMPLES / "two_equilibria.toml")


def decide(utilities, targets, limit, **options):
    names = list("xyz"[: len(utilities)])
    region = [(0, limit)] * len(names)
    problem = certify.Problem(utilities=utilities, targets=targets, region=region, variables=names, **options)
    return certify.qos(problem, jobs=1)


def assert_encloses(result, point):
    assert result.verdict == "proved"
    for (low, high), x in zip(result.equilibrium.values(), point, strict=True):
        assert Fraction(low) <= Fraction(str(x)) <= Fraction(high) <= Fraction(low) + Fraction(1, 10**9)


def linear_solution(thousandths, target):
    """The exact solution of u = target, which is the least feasible point if it is positive."""
    count = len(thousandths)
    rows = [
        [fmpq(int(thousandths[m, n]), 1000) * (1 if m == n else -target) for m in range(count)] for n in range(count)
    ]
    return fmpq_mat(rows).solve(fmpq_mat([[target / 10]] * count)).entries()


def test_random_power_control_games_agree_with_the_linear_system():
    random, seen = np.random.default_rng(1), set()
    for count in [*range(1, 9)] * 4 + [50]:
        gains = random.integers(0, 200, (count, count))
        np.fill_diagonal(gains, random.integers(200, 800, count))
        target = fmpq(int(random.integers(10, 90)), 10 * count) if count < 50 else fmpq(1, 15)
        solution = linear_solution(gains, target)
        result = certify.qos(certify.power_control(gains / 1000, str(target)), jobs=1)
        if all(0 < x <= 1 for x in solution):
            assert_encloses(result, solution)
            seen.add("feasible")
        else:
            assert result.verdict == "refuted"
            seen.add("too little power" if min(solution) > 0 else "too much interference")
        assert result.conditions["strict"] == bool((gains > 0).all())
    assert len(seen) == 3


@pytest.mark.parametrize(
    ("utilities", "targets", "limit", "point"),
    [
        (TWO, [0.2, 0.2], 2, ["1/4", "1/4"]),  # (1, 1) is an equilibrium too
        (TWO, [0.25, 0.25], 2, ["1/2", "1/2"]),  # the two have merged
        (TWO, [0.2, 0.2], 0.25, ["1/4", "1/4"]),  # on the wall
        (TWO, [0, 0.2], 2, [0, "1/5"]),
        (TWO, [-1, 0], 2, [0, 0]),
        (["x*(1 - x)"], [0.16], 1, ["1/5"]),  # 4/5 solves it too
        (["x*(x - 1)**2", "y"], [0.375, 0.5], 3, ["3/2", "1/2"]),  # past a hump that stays below the target
        (["1 + x - 3*y", "y/(1 + x)"], [0.5, 0.2], 3, ["1/4", "1/4"]),  # x is content at first
        (["sqrt(x)/(1 + y)", "sqrt(y)/(1 + x)"], [0.3, 0.3], 1, ["1/9", "1/9"]),
        (["x/(1e6 + y/2)", "y/(1e6 + x/2)"], [1.1, 1.1], 1e9, ["22000000/9"] * 2),
        (["x/(1e-13 + y/2)", "y/(1e-13 + x/2)"], [1, 1], 1, ["2e-13"] * 2),
        (["x/(1e-6 + y)", "y/(1e-6 + x)"], [0.99999] * 2, 1, ["0.099999"] * 2),
        ([f"{v}/(x + y + z + 0.1)" for v in "xyz"], [0.3] * 3, 1, ["0.3"] * 3),
    ],
)
def test_the_minimal_equilibrium_is_enclosed(utilities, targets, limit, point):
    assert_encloses(decide(utilities, targets, limit), point)


def test_a_spike_too_narrow_to_sample_holds_the_minimal_equilibrium():
    result = decide(["x + exp(-1e10*(x - 0.123)**2)"], [0.7], 3)
    assert 0.12299 < float(result.equilibrium["x"][0]) < 0.123


@pytest.mark.parametrize(
    ("utilities", "targets", "limit"),
    [
        (TWO, [0.3, 0.3], 2),
        (TWO, ["0.25 + 1e-12"] * 2, 2),
        (TWO, [0.2, 0.2], "0.25 - 1e-20"),
        (["x*(1 - x)"], [0.3], 1),
        (["x*(1 + y)", "y/(1 + x)"], [3, 3], 1),  # not a Tug-of-War game
    ],
)
def test_infeasible_targets_are_refuted(utilities, targets, limit):
    assert decide(utilities, targets, limit).verdict == "refuted"


@pytest.mark.parametrize(
    ("utility", "false"),
    [
        ("x/(1 + y)", set()),
        ("x", {"strict"}),
        ("x*(2 - (y - 0.25)**3)", {"strict"}),
        ("(x + 0.01)/(1 + y)", {"zero"}),
        ("x*(0.9 - y)", {"nonnegative"}),
        ("x - y/10", {"zero", "nonnegative"}),
    ],
)
def test_each_condition_is_decided_separately(utility, false):
    result = decide([utility, "y/(1 + x)"], [0.1, 0.1], 1)
    assert result.verdict == "proved"
    assert result.conditions == {which: which not in false for which in result.conditions}
    assert result.witnesses.keys() == false


def test_without_monotone_utilities_nothing_is_called_minimal():
    result = decide(["x*(1 + y*(0.3 - y))", "y/(1 + x)"], [0.2, 0.2], 1)
    assert result.verdict == "undecided"
    assert result.conditions["weak"] is False
    assert 0 < Fraction(result.witnesses["weak"]["point"]["y"]) < Fraction(15, 100)


def test_a_pole_is_reported():
    result = decide(["x/(x + y)", "y/(x + y)"], [0.2, 0.2], 1)
    assert result.verdict == "undefined"
    assert result.witness == {"x": "0", "y": "0"}


def test_noise_that_allows_no_box_leaves_the_verdict():
    result = decide(TWO, [0.2, 0.2], 2, noise=0.06)
    assert result.verdict == "proved"
    assert "box" not in result.facts
    assert "No trapping box" in str(result)


def test_a_player_who_is_content_at_zero_needs_clipping():
    assert decide(TWO, [0, 0.2], 2, noise=0.01).clipped
    assert not decide(TWO, [0.2, 0.2], 2, noise=0.01).clipped


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"region": {"x": (1, 2)}}, "region.x"),
        ({"region": {"x": (0, "sqrt(2)")}}, "region.x"),
        ({"parameters": {"a": (0, 1)}}, "parameters.a"),
        ({"family": {"a": "positive"}}, "family.a"),
        ({"constraints": ["x <= 0.5"]}, "region.constraints"),
        ({"noise": -1}, "claim.noise"),
        ({"noise": "x"}, "claim.noise"),
        ({"targets": {"x": "1/0"}}, "targets.x"),
        ({"utilities": None, "targets": None, "dynamics": {"x": "-x"}}, "utilities"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(certify.InputError, match=message):
        certify.qos(
            certify.Problem(**{"utilities": {"x": "x"}, "targets": {"x": 0.1}, "region": {"x": (0, 1)}} | options)
        )


def test_the_command_writes_a_certificate_that_matches_its_file(tmp_path, capsys):
    certificate = str(tmp_path / "two.json")
    assert main(["qos", EXAMPLE, "-o", certificate, "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert main(["check", certificate, "--against", EXAMPLE, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["equilibrium"] == found["equilibrium"]
