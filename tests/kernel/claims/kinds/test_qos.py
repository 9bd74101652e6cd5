"""False claims about quality of service and about alarms are rejected."""

import pytest
from flint import fmpq

from certify.kernel.claims.kinds.tug_of_war import QosGame
from certify.kernel.claims.statement import Statement
from tests.kernel.claims.forging import PROVED, granting_all_but, rejects, stated
from tests.kernel.claims.support import PLANE, ZERO, proved, reason, said, table
from tests.soundness.certificates import statement

BELOW_HALF = ["0.4999999999", "0.5"]


def game(u="x", v="y", *, targets=("0.5", "0.5"), x=("0", "2"), tables=(), ends=(BELOW_HALF, BELOW_HALF), **claim):
    """Two players and the claim that their least feasible actions lie in `ends`."""
    data = statement({"x": x, "y": (0, 2)}, utilities={"x": u, "y": v}, targets=dict(zip("xy", targets, strict=True)))
    known = {"kind": "qos", "feasible": True, "conditions": {"smooth": True, "weak": True}}
    claim = known | {"equilibrium": dict(zip("xy", ends, strict=True))} | claim
    return data | dict(tables) | {"claim": claim}, proved(counterexamples={})


def not_strict(u, y):
    data, proof = game(u, conditions={"smooth": True, "weak": True, "strict": False})
    return data, proof | {
        "counterexamples": {"strict": {"goal": "strict x y", "witness": {"point": {"x": "1", "y": y}}}}
    }


POLE = {"goal": "defined utilities.x #1", "witness": {"point": {"x": "0", "y": "0"}}}


@pytest.mark.parametrize(
    ("data", "proof", "fault"),
    table(
        dynamics=(PLANE | {"claim": game()[0]["claim"]}, game()[1], "needs [utilities]"),
        noise_in_a_utility=(*game("x + w", tables={"parameters": {"w": ["0", "1"]}}), "needs one value"),
        a_constraint=(*game(tables={"constraints": ["x <= 1/4"]}), "no constraints"),
        negative_actions=(*game(x=("-1", "2")), "action set"),
        one_action=(*game(x=("0", "0")), "action set"),
        irrational_limit=(*game(x=("0", "pi")), "action set"),
        negative_noise=(*game(noise="-1"), "claim.noise"),
        undefined_limit=(*game(x=("0", "2 + 0*log(0)")), "setup"),
        undefined_target=(*game(targets=("0.5 + 0*log(0)", "0.5")), "target"),
        pole_of_an_ill_formed_game=(
            game("1/x", targets=("0*log(0)", "1"))[0] | {"claim": {"kind": "qos"}},
            {"verdict": "undefined", "counterexample": POLE},
            "undefined at the witness",
        ),
        a_kink=(*game("x - Max(0, y - 1)"), "smooth"),
        weak_without_smooth=(*game(conditions={"weak": True}), "need the condition smooth"),
        strict_without_smooth=(*game(conditions={"strict": True}), "need the condition smooth"),
        undefined_noise=(*game(noise="a", tables={"parameters": {"a": "0/0"}}), "target parameters.a"),
        a_slowly_rising_utility=(*game("x + y**2/4"), "weak x y"),
        witness_at_the_greatest_action=(*not_strict("x + (y - 2)**2", "2"), "outside the region"),
        witness_at_zero=(*not_strict("x - y**2", "0"), "outside the region"),
        target_met_on_the_way=(*game("1/2", ends=(["1", "1"], BELOW_HALF)), "rise 1 x"),
        target_not_met=(*game(ends=(["0.25", "0.25"], BELOW_HALF)), "feasible x"),
        one_action_out_of_range=(
            *game(targets=("3", "0.5"), ends=(["2.9999999999", "3"], BELOW_HALF)),
            "not an action",
        ),
        one_enclosure_too_wide=(*game(ends=(["0", "1"], BELOW_HALF)), "wide"),
        one_corner_at_the_limit=(
            *game(trap={"corner": {"x": "2", "y": "1"}, "noise": "0", "step": "0.5", "clipped": True}),
            "below the greatest",
        ),
    ),
)
def test_false_claims_about_games_are_rejected(data, proof, fault):
    assert fault in reason(data, proof)


def test_a_rise_follows_the_segment_between_its_ends():
    first, _ = QosGame(Statement(game("x - y")[0])).rise(1, [fmpq(1, 4), fmpq(1)], [fmpq(1), fmpq(2)])
    assert first.goal.node is first.goal.read("5/4 + _1/4")


def test_a_player_who_does_nothing_is_not_said_to_meet_the_target_exactly():
    assert "whose action" not in said(*game())
    assert "whose action in x* is not 0" in said(*game(targets=("-1", "0.5"), ends=(ZERO, BELOW_HALF)))


FEASIBLE = PROVED | {"counterexamples": {}}


REFUTED = {"verdict": "refuted"}


RISK = {"schedule": "1/(t + 1)", "subgaussian": "0.1"}


def at_rest(utility="x", conditions="smooth weak", **changes):
    entries = {"utilities": {"x": utility, "y": "y"}, "region": {"x": (0, 1), "y": (0, 1)}}
    entries |= {"targets": {"x": "0", "y": "0"}, "feasible": True, "equilibrium": {"x": ["0", "0"], "y": ["0", "0"]}}
    entries |= {"conditions": dict.fromkeys(conditions.split(), True)} | changes
    return stated("qos", **{key: value for key, value in entries.items() if value is not None})


def alarm(corner="0.5", **changes):
    return at_rest(**RISK | changes, alarm={"corner": {"x": corner, "y": "0.5"}, "risk": "0.5"})


def rising(offset="-9", **slopes):
    barrier = {"covers": ["x high", "y high"], "times": [0], "start": "-1", "leaks": []}
    barrier["terms"] = [{"slopes": slopes, "offsets": {"0": offset}}]
    barrier["tail"] = {"span": "1", "size": "1.1", "depth": "9", "excess": "1"}
    return FEASIBLE | {"alarm": {"barriers": [barrier], "anchor": {"x": "0", "y": "0"}, "goals": {}}}


test_games = rejects(
    [
        (at_rest(conditions=""), FEASIBLE, "needs the condition weak"),
        (at_rest("x + 0.1", "smooth weak zero"), FEASIBLE, "zero x high"),
        (at_rest("Abs(x - 0.5)"), FEASIBLE, "smooth"),
        (at_rest("Abs(x - 0.5)", "smooth", feasible=False, equilibrium=None), FEASIBLE | REFUTED, "smooth utilities.x"),
        (at_rest("x + y - y**2"), FEASIBLE, "weak x y"),
        (at_rest(targets={"x": "y", "y": "0"}), FEASIBLE, "cannot depend on y"),
        (at_rest(family={"k": (0, 1)}), FEASIBLE, "needs one value"),
        (at_rest(rate="1"), FEASIBLE, "unknown key 'rate'"),
        (at_rest(feasible=False), FEASIBLE | REFUTED, "unknown key 'equilibrium'"),
        (at_rest(schedule="1"), FEASIBLE, "needs both keys"),
        (alarm("1"), rising(x="20"), "below the greatest actions"),
        (at_rest(schedule="1", alarm={"corner": {}, "risk": "0"}), rising(), "needs a schedule and subgaussian"),
        (at_rest(subgaussian="1", alarm={"corner": {}, "risk": "0"}), rising(), "needs a schedule and subgaussian"),
        (alarm(), rising(x="-20"), "must rise in one variable"),
        (alarm(), rising(x="20", y="20"), "must rise in one variable"),
        (alarm(), rising("-8", x="20"), "must be deep at 0"),
    ]
)


def test_the_risk_of_an_alarm_states_its_bound_on_the_errors():
    statement = alarm()
    statement["claim"]["noise"] = "0.125"
    finding = granting_all_but("no such label", statement, rising(x="20"))
    assert any("<= 0.125" in str(line) for line in finding.lines())
