"""Certificates about rates, sweeps, equilibria and games, written by hand to be wrong in one place."""

import pytest
from flint import fmpq

from certify.kernel.certificate import verify
from certify.kernel.claims.kinds.sweep import joined
from certify.kernel.claims.kinds.tug_of_war import QosGame
from certify.kernel.claims.statement import Statement
from tests.soundness.certificates import certificate, statement, verdict

from .test_trapping import LINE, SQUARE, E, flow, mapping, proved, reason, table, witness

UNIT = {"x": (0, 1)}


def rates(data, extent, **more):
    return data | {"claim": {"kind": "rate", "strict": False, "safe_rates": extent, **more}}


def tangent(power):
    data = flow("1;0", SQUARE, constraints=[f"y + x**{power} <= 0"])
    concave = {"convex 1": [["rewrite", f"{power * (power - 1)}*x**{power - 2}*_1**2"], E]}
    return rates(data, "some"), {"tangent": witness("inward constraint 1", {"x": "0", "y": "0"}), "goals": concave}


AT_REST = rates(flow("0"), "all"), {"safe": proved(), "goals": {}}
OUTWARD = rates(flow("x"), "some"), {"flow": witness("inward x high", {"x": "1"}), "goals": {}}
BRACKET = (
    rates(flow("-x"), "bracketed", proved_rate="2", refuted_rate="3"),
    {"safe": proved(), "unsafe": witness("step x high", {"x": "-1"})},
)


@pytest.mark.parametrize(
    ("data", "proof", "fault"),
    table(
        rising=(rates(flow("1 - x", UNIT), "all"), AT_REST[1], "rest x high"),
        falling=(rates(flow("-x", UNIT), "all"), AT_REST[1], "rest x low"),
        a_step_can_jump_the_gap=(
            rates(flow("-x", constraints=["x**2 >= 1/4"]), "some"),
            {"flow": witness("inward constraint 1", {"x": "1/2"}), "goals": {}},
            "convex 1",
        ),
        no_curvature_at_the_witness=(*tangent(4), "witness"),
        a_map=(rates(mapping("2*x"), "some"), {"flow": witness("step x high", {"x": "1"}), "goals": {}}, "has a rate"),
        strict_as_text=(rates(tangent(2)[0], "some", strict="no"), tangent(2)[1], "claim.strict"),
    ),
)
def test_false_claims_about_rates_are_rejected(data, proof, fault):
    assert fault in reason(data, proof)


@pytest.mark.parametrize(("data", "proof"), [AT_REST, OUTWARD, BRACKET, tangent(2)])
def test_a_proof_about_rates_has_no_other_keys(data, proof):
    assert verdict(data, proof) in ("proved", "refuted")
    assert "note" in reason(data, proof | {"note": ""})


def swept(data, parts, over=None):
    over = over or [*data.get("parameters", ()), *data.get("family", ())]
    return data | {"claim": {"kind": "sweep", "strict": True, "over": over, "parts": parts}}


@pytest.mark.parametrize(
    ("data", "proof", "fault"),
    table(
        spans_one_range_of_two=(
            swept(flow("b - x", parameters={"a": ["0", "1"], "b": ["0", "2"]}), ["refuted"]),
            witness("inward x high", {"x": "1", "a": "0", "b": "2"}, to={"a": "1"}, steps=[E]),
            "does not span",
        ),
        boundary_crosses_the_diagonal_only=(
            swept(
                flow("(x - 0.8)*(x - 0.1)", UNIT, family={"k": ["0", "0.5"]}, constraints=["x <= 1 - k"]),
                ["refuted"],
            ),
            witness("inward constraint 1", {"x": "0.9", "k": "0"}, to={"x": "0.95", "k": "0.5"}, steps=[E]),
            "may miss",
        ),
        undefined_low_end=(
            swept(flow("-x", parameters={"k": ["0*log(0)", "1"]}), [["k", "0.5"], "proved", "undecided"]),
            proved(),
            "setup parameters.k[1]",
        ),
        undefined_high_end=(swept(flow("-x", parameters={"k": ["0", "1 + 0*log(0)"]}), ["proved"]), proved(), "setup"),
        a_variable=(swept(flow("-x"), ["proved"], ["x"]), proved(), "cannot sweep"),
        an_irrational_range=(swept(flow("-x", parameters={"k": ["0", "pi"]}), ["proved"]), proved(), "cannot sweep"),
    ),
)
def test_false_sweeps_are_rejected(data, proof, fault):
    assert fault in reason(data, {"1": proof})


def test_each_part_is_listed_under_its_own_verdict():
    data = swept(flow("k - x", parameters={"k": ["0", "2"]}), [["k", "0.5"], "proved", "undecided"])
    lines = said(data, {"1": proved()}).splitlines()
    assert lines[0].startswith("By definition")
    assert lines[-4].startswith("For every proved part") and lines[-3].strip() == "0 <= k <= 0.5"
    assert "not decided" in lines[-2] and lines[-1].strip() == "0.5 <= k <= 2"


def part(a, b):
    return "proved", {"a": tuple(map(fmpq, a)), "b": tuple(map(fmpq, b))}


@pytest.mark.parametrize(
    "second", [part((1, 2), (0, 2)), part((1, 2), (1, 2)), part((2, 3), (0, 1)), part((0, 2), (0, 1))]
)
def test_parts_are_joined_only_across_a_whole_face(second):
    first = part((0, 1), (0, 1))
    assert joined([first, second]) == [first, second]
    assert joined([first, part((1, 2), (0, 1))]) == [part((0, 2), (0, 1))]


def diagonal(names, entry):
    return [{name: entry} for name in names]


def listing(data, *boxes, undecided=(), cover=(1,), hull=None, around=None, unique=(), exists=()):
    """The claim that `boxes` hold the equilibria, with the hints that suit F = -x. A box is [low, high] or a table."""
    names = list(data["region"])
    boxes, undecided = (
        [b if type(b) is dict else dict.fromkeys(names, b) for b in group] for group in (boxes, undecided)
    )
    hints = {
        "around": around or {name: ["-1", "1"] for name in names},
        "unique": {"matrix": diagonal(names, "1"), "weights": dict.fromkeys(names, "1"), "goals": {}, **dict(unique)},
        "exists": {
            "point": {name: name for name in names},
            "matrix": diagonal(names, "-1"),
            "goals": {},
            **dict(exists),
        },
    }
    claim = {"kind": "equilibria", "equilibria": boxes, "undecided": undecided}
    return data | {"claim": claim}, {
        "hull": hull or {},
        "goals": {},
        "equilibria": [hints] * len(boxes),
        "cover": cover,
    }


def converging(data, rate, factor, *, boxes=(["0", "0"],), trapping=None, around=None, **norm):
    data, proof = listing(data, *boxes, around=around)
    data["claim"] |= {"contraction": {"factor": factor, **(norm or {"weights": {"x": "1"}})}} | (
        {"rate": rate} if rate else {}
    )
    del proof["cover"]
    return data, proof | {"contraction": {"strict": False, "trapping": trapping or proved(), "goals": {}}}


SINK, PLANE, ZERO, HALF = flow("-x"), flow("-x;-y", SQUARE), ["0", "0"], ["0.5", "0.5"]
EUCLID = [{"x": "1"}]


@pytest.mark.parametrize(
    ("data", "proof", "fault"),
    table(
        a_family=(*listing(flow("k - x", family={"k": ["0", "1"]}), ZERO), "equilibria move"),
        a_game=(*listing(statement(LINE, utilities={"x": "-x"}), ZERO), "need [dynamics]"),
        reversed_bounds=(*listing(flow("1", {"x": ("pi", 3)}), hull={"x": ["0", "4"]}), "reversed"),
        in_the_hull_only=(*listing(flow("-x", {"x": ("1/pi", 1)}), ZERO, hull={"x": ["-1", "1"]}), "inside constraint"),
        outside_a_constraint=(
            *listing(flow("-x", {"x": ("-1/pi", 1)}, constraints=["x >= 1/2"]), ZERO, hull={"x": ["-1", "1"]}),
            "inside constraint 1",
        ),
        one_end_outside=(*listing(PLANE, ZERO, around={"x": ["-1", "1"], "y": ["-1", "2"]}), "outside the bounds"),
        one_side_reversed=(*listing(PLANE, {"x": ZERO, "y": ["0.5", "-0.5"]}), "reversed"),
        a_row_missing=(*listing(PLANE, ZERO, unique={"matrix": EUCLID}), "one row"),
        a_weight_of_zero=(*listing(PLANE, ZERO, unique={"weights": {"x": "1", "y": "0"}}), "weight is not positive"),
        a_kink=(*listing(flow("Abs(x)/4 - x"), ZERO), "smooth"),
        a_line_of_equilibria=(*listing(flow("0"), ZERO), "row x"),
        no_zero_in_the_box=(*listing(SINK, HALF), "face x low"),
        no_zero_by_another_matrix=(*listing(SINK, HALF, exists={"matrix": EUCLID}), "face x high"),
        the_zero_is_elsewhere=(*listing(SINK, HALF, exists={"point": {"x": "0"}}), "near x low"),
        unique_elsewhere=(*listing(SINK, ZERO, around={"x": ["0.5", "1"]}), "where it is unique"),
        omitted=(*listing(SINK, cover=[E]), "cover 1"),
        a_cover_that_goes_on=(*listing(SINK, ZERO, cover=[1, 1]), "goes on"),
        touching_boxes=(*listing(SINK, ["-0.5", "0"], ["0", "0.5"]), "meet"),
        touching_boxes_reversed=(*listing(SINK, ["0", "0.5"], ["-0.5", "0"]), "meet"),
        a_number_in_another_form=(*listing(SINK, ["0", "1/2"]), "must be written"),
        undefined=(*listing(flow("1 + 0/x"), cover=[["exclude", 1]]), "defined"),
        another_key=(listing(SINK, ZERO)[0], listing(SINK, ZERO)[1] | {"note": ""}, "note"),
        no_proof=(listing(SINK, ZERO)[0], listing(SINK)[1], "needs one proof"),
        factor_of_one=(*converging(SINK, "0.5", "1"), "between 0 and 1"),
        no_rate=(*converging(SINK, None, "0.5"), "rational rate"),
        factor_too_small=(*converging(SINK, "0.5", "0.4", matrix=EUCLID), "direction x"),
        a_norm_that_is_zero=(*converging(SINK, "0.5", "0.1", matrix=[{}]), "singular"),
        a_kink_far_away=(
            *converging(flow("Max(x - 1/2, 0)/9 - x"), "1", "0.9", around={"x": ["0", "0.25"]}, matrix=EUCLID),
            "smooth",
        ),
        only_the_flow_is_trapped=(
            *converging(flow("-x", {"x": (-1, "0.25")}), "1.5", "0.6", around={"x": ZERO}),
            "step x high",
        ),
        nothing_to_converge_to=(*converging(SINK, "0.5", "0.6", boxes=()), "one equilibrium"),
    ),
)
def test_false_claims_about_equilibria_are_rejected(data, proof, fault):
    assert fault in reason(data, proof)


def said(data, proof):
    return "\n".join(map(str, verify(certificate(data, proof)).finding.lines()))


def test_a_theorem_about_equilibria_says_what_was_proved():
    complete = said(*listing(SINK, ["-0.5", "0.25"]))
    assert all(text in complete for text in ("F(x) = 0", "exactly one", "-0.5 <= x <= 0.25", "no other equilibrium"))
    partial = said(*listing(mapping("0"), undecided=[["-1", "1"]]))
    assert "G(x) = x" in partial and "not decided whether the list is complete" in partial
    assert "There is no" not in partial
    converges = said(*converging(SINK, "0.5", "0.6", matrix=EUCLID))
    assert all(text in converges for text in ("*F(x)", "maps T into T", "at most 0.6", "Abs(x)"))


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
