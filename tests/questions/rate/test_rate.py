import json
from fractions import Fraction

import pytest

import certify
from certify.cli import main
from tests.paths import CASES, EXAMPLES
from tests.questions.support import assert_rejected, document, headline, line, problem

SUPREMA = {
    "paper/dirac-gan-0.01": "40",
    "paper/dirac-gan-0.02": "100/3",
    "paper/dirac-gan-0.03": "18.36337383",
    "paper/dirac-gan-0.05": "200/21",
    "paper/dirac-gan-0.1": "6.105818661",
    "paper/dirac-gan-0.15": "2.898992998",
    "literature/bischi-naimzada-overshoot": "4/21",
}
DISC = ["x**2 + y**2 <= 1"]


def assert_brackets(result, supremum, tolerance=1e-3):
    low, high = Fraction(result.proved_rate), Fraction(result.refuted_rate)
    assert result.verdict == "proved"
    assert low <= Fraction(supremum) <= high <= low * (1 + Fraction(tolerance))


@pytest.mark.parametrize(("case", "supremum"), SUPREMA.items())
def test_known_suprema(case, supremum):
    stated = certify.load(CASES / f"{case}.toml")
    result = certify.rate(stated)
    assert_brackets(result, supremum)
    assert certify.check(result, against=stated, kind="rate").proved_rate == result.proved_rate


@pytest.mark.parametrize("tolerance", [1, 0.1, 1e-6, 1e-9])
def test_tolerance(tolerance):
    result = certify.rate(certify.load(EXAMPLES / "largest_rate.toml"), tolerance=tolerance)
    assert_brackets(result, "4/21", tolerance)


@pytest.mark.parametrize(
    ("stated", "supremum"),
    [
        (problem({"x": "-1e-30*x"}, (-1, 1)), "2e30"),
        (problem({"x": "-1e20*x"}, (-1, 1)), "2e-20"),
        (problem({"x": "-a*x"}, (-1, 1), parameters={"a": (1, 4)}), "1/2"),
        (problem({"x": "-x"}, ("-r", "r"), family={"r": (1, 2)}), "2"),
        (problem({"x": "x*(1 - x)"}, (0, 1), strict=False), "1"),
        (problem({"x": "-x + y", "y": "-y - x"}, (-2, 2), constraints=DISC), "1"),
    ],
)
def test_scales_ranges_and_regions(stated, supremum):
    assert_brackets(certify.rate(stated), supremum)


@pytest.mark.parametrize(
    "stated",
    [
        certify.load(CASES / "paper/dirac-gan-0.04.toml"),
        certify.load(CASES / "literature/dirac-gan-logistic-disc.toml"),
        problem({"x": "x"}, (-1, 1), strict=False),
        problem({"x": "0"}, (-1, 1)),
        problem({"x": "x/9 - y", "y": "x"}, (-2, 2), constraints=DISC),
    ],
)
def test_no_rate_works(stated):
    result = certify.rate(stated)
    assert (result.verdict, result.safe_rates, result.proved_rate) == ("refuted", "none", None)


def test_every_rate_works_only_at_rest():
    result = certify.rate(problem({"x": "x - x"}, (-1, 1), strict=False))
    assert (result.verdict, result.safe_rates, result.refuted_rate) == ("proved", "all", None)
    forged = document(result)
    forged["statement"]["dynamics"]["x"] = "-x"
    assert_rejected(forged, "rest x")


def test_undefined_system():
    assert certify.rate(problem({"x": "-x + 1e-9/x"}, (-1, 1))).verdict == "undefined"


def test_a_failing_flow_says_nothing_where_a_step_can_jump_a_gap():
    pieces = problem({"x": "-x*(4 - x**2)"}, (-2, 2), constraints=["x**2 >= 1"], strict=False)
    result = certify.rate(pieces)
    assert result.verdict == "undecided"
    assert "not certified" in str(result)
    forged = document(certify.prove(pieces))
    forged["statement"]["claim"] = {"kind": "rate", "strict": False, "safe_rates": "some"}
    forged["proof"] = {"flow": forged["proof"], "goals": {}}
    assert_rejected(forged, "convex 1")


def test_a_bracket_on_a_region_that_is_not_convex_speaks_of_two_rates_only():
    result = certify.rate(problem({"x": "x*(4 - x**2)"}, (-3, 3), constraints=["x**2 >= 1"]))
    assert_brackets(result, "2/15")
    assert "nothing follows about any other rate" in str(result)
    assert "smaller" not in str(result)


@pytest.mark.parametrize(("constraint", "reason"), [("y <= 1", "curved"), ("y + z**2 <= 1", "witness")])
def test_a_tangent_needs_curvature(constraint, reason):
    # At (0, 1, 0), F runs along a straight line in the boundary.
    stated = problem({"x": "1/2 - x", "y": "1 - y", "z": "-z"}, (-2, 2), constraints=[constraint], strict=False)
    witness = {"point": {"x": "0", "y": "1", "z": "0"}}
    forged = document(certify.rate(problem({"x": "x"}, (-1, 1))))
    forged["statement"] = stated.statement.data | {"claim": {"kind": "rate", "strict": False, "safe_rates": "some"}}
    forged["proof"] = {
        "tangent": {"verdict": "refuted", "goal": "inward constraint 1", "witness": witness},
        "goals": {},
    }
    assert_rejected(forged, reason)


@pytest.mark.parametrize(
    ("key", "value", "reason"),
    [
        ("proved_rate", "0.191", "step"),
        ("proved_rate", "-1", "positive"),
        ("refuted_rate", "0.19", "witness"),
        ("safe_rates", "all", "unknown key"),
        ("safe_rates", ["all"], "safe_rates"),
        ("strict", "yes", "strict"),
        ("rate", "5", "unknown key"),
    ],
)
def test_false_brackets_are_rejected(key, value, reason):
    forged = document(certify.rate(certify.load(EXAMPLES / "largest_rate.toml")))
    forged["statement"]["claim"][key] = value
    assert_rejected(forged, reason)


def test_a_refutation_cannot_pose_as_the_proof():
    forged = document(certify.rate(certify.load(EXAMPLES / "largest_rate.toml")))
    forged["statement"]["claim"]["proved_rate"] = forged["statement"]["claim"]["refuted_rate"]
    forged["proof"]["safe"] = forged["proof"]["unsafe"]
    assert_rejected(forged, "needs the verdict proved")


@pytest.mark.parametrize("tolerance", [0, -1, 2, float("nan"), "0.1"])
def test_bad_tolerance(tolerance):
    with pytest.raises(certify.InputError, match="tolerance"):
        certify.rate(problem({"x": "-x"}, (-1, 1)), tolerance=tolerance)


def test_bad_problems():
    with pytest.raises(certify.InputError, match="no rate"):
        certify.rate(problem({"x": "x/2"}, (-1, 1), "map"))
    with pytest.raises(certify.InputError, match="empty"):
        certify.rate(problem({"x": "-x"}, (-1, 1), constraints=["x >= 2"]))


def test_command_line(tmp_path, capsys):
    file, saved = str(EXAMPLES / "largest_rate.toml"), str(tmp_path / "rate.json")
    assert main(["rate", file, "--json", "--tolerance", "1e-5", "-o", saved]) == 0
    assert float(json.loads(capsys.readouterr().out)["proved_rate"]) == pytest.approx(4 / 21, rel=1e-5)
    assert main(["check", saved, "--against", file]) == 5
    assert main(["check", saved, "--against", file, "--kind", "rate"]) == 0


def test_a_rate_that_fails_only_strictly_is_said_to():
    assert headline(certify.rate(line("x*(1 - x)", (0, 1)))) == "REFUTED: no positive rate is strictly safe"
    assert "strictly" not in str(certify.rate(line("x*(1 - x)", (0, 1), strict=False)))


def test_a_family_is_safe_for_all_values_and_unsafe_for_some():
    conclusion = certify.rate(line("-k*x", family={"k": (1, 2)})).to_json()["conclusion"]
    verdicts = [text for text in conclusion[1:] if text.endswith("safe.")]
    assert len(verdicts) == 4
    assert all(text.startswith("For some values" if " not " in text else "For all values") for text in verdicts)


@pytest.mark.parametrize(("own", "verdict"), [("1", "proved"), ("3", "refuted"), ("pi", "refuted"), ("pi/2", "proved")])
def test_rate_judges_the_files_own(own, verdict):
    result = certify.rate(line("-x", rate=own))
    assert (result.verdict, result.own_rate) == ("proved", verdict)
    assert ("is NOT strictly safe" in str(result)) == (verdict == "refuted")
