"""False claims about games are rejected, even with the best proofs that the search can give them."""

import json
from contextlib import suppress

import pytest
from flint import fmpq

import certify
from certify.kernel.claims.kinds.tug_of_war import QosGame
from certify.prover.obligations import FalseObligation, Search

TWO = {"x": "x/(1 + 4*y**2)", "y": "y/(1 + 4*x**2)"}


def problem(utilities=TWO, target=0.2, **options):
    names = list(utilities)
    return certify.Problem(
        utilities=utilities, targets=dict.fromkeys(names, target), region=dict.fromkeys(names, (0, 2)), **options
    )


def genuine(*arguments, **options):
    document = json.loads(certify.qos(problem(*arguments, **options), jobs=1).certificate)
    return document, document["statement"]["claim"], document["proof"]


def rejection(document):
    result = certify.check(json.dumps(document).encode(), jobs=1)
    assert result.verdict == "rejected"
    return result.reason


def by_player(chain):
    return [dict(zip("xy", point, strict=True)) for point in chain]


def without(proof, word):
    proof["goals"] = {label: steps for label, steps in proof["goals"].items() if not label.startswith(word)}


@pytest.mark.parametrize("chain", [[], [["0.24", "0.24"]], [["0.2", "0"], ["0.2", "0.9"]], [["2", "2"]]])
def test_the_upper_equilibrium_cannot_be_claimed(chain):
    document, claim, proof = genuine()
    claim["equilibrium"] = {"x": ["1", "1"], "y": ["1", "1"]}
    proof["chain"] = by_player(chain)
    without(proof, "rise")
    game, points = QosGame(problem().statement), [["0", "0"], *chain, ["1", "1"]]
    for k in range(1, len(points)):
        for obligation in game.rise(k, *(game.profile(point, "") for point in points[k - 1 : k + 1])):
            with suppress(FalseObligation):
                proof["goals"] |= Search(10).prove([obligation])
    assert rejection(document).startswith("rise")


def test_a_segment_must_be_clear_inside_and_not_only_at_its_ends():
    game = QosGame(problem().statement)
    assert Search(10).prove(game.rise(1, [fmpq(3, 2)] * 2, [fmpq(2)] * 2)) is not None
    with pytest.raises(FalseObligation):
        Search(10).prove(game.rise(1, [fmpq(0)] * 2, [fmpq(3, 2)] * 2))


@pytest.mark.parametrize(
    ("ends", "reason"),
    [
        (["0.2499999", "0.2499999001"], "feasible"),
        (["0.2500001", "0.2500001001"], "rise"),
        (["0.249", "0.251"], "wide"),
        (["0.2499999999", "0.2499999998"], "reversed"),
        (["1/4", "0.25"], "must be written"),
        (["-1", "-1"], "not an action profile"),
    ],
)
def test_a_wrong_enclosure(ends, reason):
    document, claim, _ = genuine()
    claim["equilibrium"] = {"x": ends, "y": ends}
    assert reason in rejection(document)


@pytest.mark.parametrize(
    ("chain", "reason"),
    [
        ([], "greatest action"),
        ([["0.2", "0.2"]], "greatest action"),
        ([["2", "2"]], "rise"),
        ([["2", "0"]], "rise"),
        ([["3", "3"]], "not an action profile"),
        (None, "infeasible"),
    ],
)
def test_feasible_targets_cannot_be_refuted(chain, reason):
    document, claim, proof = genuine()
    del claim["equilibrium"], claim["trap"], proof["chain"]
    claim["feasible"], proof["verdict"], proof["goals"] = False, "refuted", {}
    proof.update({} if chain is None else {"chain": by_player(chain)})
    assert reason in rejection(document)


def test_the_verdict_follows_the_claim():
    document, _, proof = genuine(target=0.3)
    proof["verdict"] = "proved"
    assert "verdict" in rejection(document)


@pytest.mark.parametrize("dropped", [["weak"], ["smooth"], ["smooth", "weak", "strict"]])
@pytest.mark.parametrize("target", [0.2, 0.3])
def test_a_chain_needs_its_conditions(dropped, target):
    document, claim, _ = genuine(target=target)
    for which in dropped:
        del claim["conditions"][which]
    assert "need" in rejection(document)


@pytest.mark.parametrize(
    ("utility", "reason"),
    [
        ("x/(1 + 4*y**2) - Max(0, y - 1)", "smooth"),
        ("x/(1 + 4*y**2) + exp(40*(y - 1))", "weak"),
        ("x*y", "weak"),
        ("x/(1 + 4*y**2) + 0/(y - 1)", "defined"),
    ],
)
def test_another_game_under_the_same_proof(utility, reason):
    document, claim, _ = genuine()
    claim["conditions"] = {"smooth": True, "weak": True}
    del claim["trap"]
    document["statement"]["utilities"]["x"] = utility
    assert rejection(document).startswith(reason)


@pytest.mark.parametrize("which", ["strict", "zero", "nonnegative"])
def test_a_false_condition_cannot_be_called_true(which):
    document, claim, proof = genuine({"x": "x - y/10", "y": "y"})
    claim["conditions"][which] = True
    del proof["counterexamples"][which]
    assert rejection(document).startswith(which)


@pytest.mark.parametrize(
    ("which", "goal", "point"),
    [
        ("strict", "strict x y", {"x": "0", "y": "1"}),  # the derivative is 0 there, but only on the boundary
        ("strict", "strict x y", {"x": "1", "y": "1"}),
        ("strict", "zero x low", {"x": "0", "y": "1"}),
        ("zero", "zero x high", {"x": "1", "y": "1"}),
        ("nonnegative", "nonnegative x", {"x": "0", "y": "1"}),
    ],
)
def test_a_true_condition_cannot_be_called_false(which, goal, point):
    document, claim, proof = genuine()
    claim["conditions"][which] = False
    assert "missing" in rejection(document)
    proof["counterexamples"][which] = {"goal": goal, "witness": {"point": point}}
    assert any(word in rejection(document) for word in ("witness", "cannot rest on"))


@pytest.mark.parametrize(
    "change",
    [
        {"step": "2"},
        {"step": "0"},
        {"step": "-1"},
        {"noise": "0.05"},
        {"noise": "0.01"},
        {"corner": {"x": "0.26", "y": "0.26"}},
        {"corner": {"x": "1.5", "y": "1.5"}},
    ],
)
def test_a_wrong_trap(change):
    document, claim, _ = genuine(noise=0.02)
    claim["trap"] |= change
    assert "trap" in rejection(document)


def test_a_trap_that_touches_a_greatest_action_could_raise_an_alarm():
    document, claim, _ = genuine({"x": "x"})
    claim["trap"] |= {"corner": {"x": "2"}}
    assert "below the greatest" in rejection(document)


def test_clipping_cannot_be_left_out_where_it_is_needed():
    document, claim, _ = genuine(target=0, noise=0.01)
    claim["trap"]["clipped"] = False
    assert rejection(document).startswith("trap x low")


def test_an_undefined_verdict_needs_a_pole_and_claims_nothing_else():
    document, claim, proof = genuine({"x": "1/x"})
    claim["feasible"] = True
    assert "feasible" in rejection(document)
    del claim["feasible"]
    proof["counterexample"]["witness"] = {"point": {"x": "1"}}
    assert "witness" in rejection(document)
