"""Inequalities in a claim, alone and beside a system."""

import json
from fractions import Fraction

import pytest
import sympy

import certify
from tests.questions.support import assert_rejected, document

LINE = {"x": (-1, 1)}
X = sympy.Symbol("x", real=True)


@pytest.mark.parametrize(
    ("holds", "more", "verdict"),
    [
        ("x**2 >= 0", {}, "proved"),
        ("x**2 > 0", {}, "refuted"),
        ("(2*x**2 - 1)**2 > 0", {}, "refuted"),
        (["x <= 1", "x < 1.0001"], {}, "proved"),
        (["x <= 1", "x < 1"], {}, "refuted"),
        ("x/x >= 0", {}, "undefined"),
        ("sqrt(x) >= 0", {"constraints": ["x >= 0"]}, "proved"),
        ("x + w <= 1.5", {"parameters": {"w": (0, 0.5)}}, "proved"),
        ("x + w < 1.5", {"parameters": {"w": (0, 0.5)}}, "refuted"),
        ("k*x**2 <= k", {"family": {"k": "positive"}}, "proved"),
        ("k*x**2 <= 100", {"family": {"k": "positive"}}, "refuted"),
        ((X < 2) & (X > -2), {}, "proved"),
        (X**2 < 1, {}, "refuted"),
        ("x <= 1", {"dynamics": {"x": "-x"}}, "proved"),
        ("x < 1", {"dynamics": {"x": "-x"}}, "refuted"),
        ("x <= 1", {"dynamics": {"x": "x"}}, "refuted"),
        ("x <= 1", {"map": {"x": "1/x"}}, "undefined"),
    ],
)
def test_verdicts(holds, more, verdict, tmp_path):
    problem = certify.Problem(region=LINE, holds=holds, **more)
    problem.save(tmp_path / "p.toml")
    result = certify.prove(problem)
    assert result.verdict == certify.check(result, against=tmp_path / "p.toml").verdict == verdict
    assert "\\begin{theorem}" in certify.export(result, "latex").text


def test_a_witness_breaks_the_inequality():
    result = certify.prove(certify.Problem(region=LINE, holds=["x <= 2", "x**3 - x <= 0.38"]))
    x = Fraction(result.witness["x"])
    assert x**3 - x > Fraction("0.38") and result.subject == "x**3 - x <= 0.38"


def test_simplices_games_and_utilities():
    simplex = certify.Simplex("a, b, c")
    assert certify.prove(certify.Problem(region=simplex, holds="a*b*c <= 0.04")).verdict == "proved"
    assert certify.prove(certify.Problem(region=simplex, holds="a*b*c <= 0.03")).verdict == "refuted"
    game = certify.Game(losses={"x": "x**2"})
    assert certify.prove(game.problem(region=LINE, holds="x**2 <= 1")).holds
    for holds, verdict in ("x <= 1", "proved"), ("x < 1", "refuted"):
        problem = certify.Problem(utilities={"x": "x"}, targets={"x": 0.5}, region={"x": (0, 1)}, holds=holds)
        assert certify.check(certify.qos(problem), against=problem).verdict == verdict


def test_neither_part_of_the_claim_can_go_unproved():
    plain = document(certify.prove(certify.Problem({"x": "-x"}, LINE)))
    plain["statement"]["claim"]["holds"] = ["x >= 5"]
    assert_rejected(plain, "holds has no proof")
    plain["proof"]["holds"] = {"verdict": "proved", "goals": {}}
    assert_rejected(plain, "holds 1")
    plain["statement"] |= {"dynamics": {"x": "x"}, "claim": plain["statement"]["claim"] | {"holds": ["x <= 5"]}}
    assert_rejected(plain, "inward")


@pytest.mark.parametrize(
    ("holds", "proof", "reason"),
    [
        ("x < 1", {"verdict": "proved", "goals": {}}, "holds 1"),
        ("0*log(x) >= 0", {"verdict": "proved", "goals": {}}, "defined claim.holds[1]"),
        ("x <= 1", {"verdict": "refuted", "goal": "holds 1", "witness": {"point": {"x": "1"}}}, "witness"),
        ("x <= 1", {"verdict": "refuted", "goal": "holds 1", "witness": {"point": {"x": "2"}}}, "not a point"),
        ("0/x >= 1", {"verdict": "refuted", "goal": "holds 1", "witness": {"point": {"x": "0"}}}, "undefined"),
        ("x < 1", {"verdict": "undefined", "goal": "holds 1", "witness": {"point": {"x": "1"}}}, "cannot rest"),
    ],
)
def test_forged_proofs(holds, proof, reason):
    forged = document(certify.prove(certify.Problem(region=LINE, holds="x <= 1")))
    forged["statement"]["claim"]["holds"], forged["proof"]["holds"] = [holds], proof
    assert_rejected(forged, reason)


def test_nothing_holds_on_an_empty_region():
    with pytest.raises(certify.InputError, match="empty"):
        certify.prove(certify.Problem(region=LINE, constraints=["x >= 2"], holds="x >= 2"))
    forged = document(certify.prove(certify.Problem(region=LINE, constraints=["x >= 0"], holds="x <= 2")))
    forged["statement"]["constraints"] = ["x >= 2"]
    assert_rejected(forged, "inside")


def test_against_compares_the_inequalities():
    with_it, without = (certify.Problem({"x": "-x"}, LINE, holds=holds) for holds in ("x <= 1", None))
    assert certify.check(certify.prove(without), against=with_it).verdict == "rejected"
    assert certify.check(certify.prove(with_it), against=without).verdict == "rejected"


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"holds": "x == 1"}, "claim.holds"),
        ({"holds": "y <= 1"}, "unknown name 'y'"),
        ({"holds": []}, "no inequality"),
        ({"holds": "x <= 1", "rate": 0.1}, "dynamics"),
        ({"holds": [True]}, "already decided"),
        ({"holds": sympy.Abs(sympy.Symbol("x", positive=True)) <= 1}, "assumes positive"),
        ({}, "Without a system"),
    ],
)
def test_bad_input(more, message):
    with pytest.raises(certify.InputError, match=message):
        certify.prove(certify.Problem(region=LINE, **more))


def test_other_commands_keep_to_what_they_can_say():
    problem = certify.Problem({"x": "-x + w"}, LINE, parameters={"w": (0, 0.1)}, rate=0.1, holds="x < 1")
    assert "x < 1" not in json.dumps(document(certify.rate(problem))["statement"])
    for command in certify.sweep, certify.find:
        with pytest.raises(certify.InputError, match="trapping alone"):
            command(problem)
    result = certify.prove(problem)
    for to in "coq", "smtlib":
        with pytest.raises(certify.InputError, match="holds"):
            certify.export(result, to)
    texts = certify.plot(result).figure.findobj(lambda artist: hasattr(artist, "get_text"))
    assert any("inequality of the claim fails" in text.get_text() for text in texts)
    for command in certify.rate, certify.equilibria, certify.simulate, certify.plot:
        with pytest.raises(certify.InputError, match="system"):
            command(certify.Problem(region=LINE, holds="x <= 1"))
