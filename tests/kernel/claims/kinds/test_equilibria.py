"""False lists of equilibria are rejected, and true ones say what was proved."""

import pytest

from tests.kernel.claims.forging import PROVED, PULLED, rejects, stated
from tests.kernel.claims.support import HALF, LINE, PLANE, SINK, ZERO, flow, mapping, proved, reason, said, table
from tests.kernel.goals.steps import E
from tests.soundness.certificates import statement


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


def test_a_theorem_about_equilibria_says_what_was_proved():
    complete = said(*listing(SINK, ["-0.5", "0.25"]))
    assert all(text in complete for text in ("F(x) = 0", "exactly one", "-0.5 <= x <= 0.25", "no other equilibrium"))
    partial = said(*listing(mapping("0"), undecided=[["-1", "1"]]))
    assert "G(x) = x" in partial and "not decided whether the list is complete" in partial
    assert "There is no" not in partial
    converges = said(*converging(SINK, "0.5", "0.6", matrix=EUCLID))
    assert all(text in converges for text in ("*F(x)", "maps T into T", "at most 0.6", "Abs(x)"))


def equilibria(field=PULLED, **changes):
    origin = {name: ["0", "0"] for name in field}
    return stated("equilibria", **{"dynamics": field, "equilibria": [origin], "undecided": []} | changes)


def census(names="x", cover=(1,), around=("-1", "1"), weight="1", **stability):
    unit = [{name: "1"} for name in names]
    own = {"around": {name: list(around) for name in names}}
    own["unique"] = {"matrix": unit, "weights": dict.fromkeys(names, "1"), "goals": {}}
    own["exists"] = {"point": dict.fromkeys(names, "0"), "matrix": [{name: weight} for name in names], "goals": {}}
    if stability:
        own["stability"] = {"matrix": unit, "euclidean": True} | stability
    return {"hull": {}, "goals": {}, "equilibria": [own], "cover": list(cover)}


BANACH = {key: value for key, value in census().items() if key != "cover"}


BANACH["contraction"] = {"strict": True, "trapping": PROVED | {"inside": {"x": "0"}}, "goals": {}}


ESCAPES = {"verdict": "refuted", "run": {"from": {"x": "1"}, "fails": "leaves", "steps": 1}}


test_equilibria = rejects(
    [
        (equilibria(parameters={"w": (0, 1)}), census(), "equilibria move with it"),
        (equilibria(constraints=["0*log(x) >= 0"]), census(), "region.constraints[1]"),
        (equilibria({"x": "x - 2"}), census(weight="0"), "singular"),
        (equilibria({"x": "x - x**2"}), census(around=("0", "0.1")), "not inside box"),
        *((equilibria(), census(cover=[number]), "not inside box") for number in (0, 2)),
        (equilibria({"x": "x - x**2"}), census(cover=[]), "leaves a piece open"),
        (equilibria(), census(growing=1), "row 1"),
        (equilibria({"x": "y", "y": "-x"}), census("xy", growing=0), "row 1"),
        (equilibria(), census(growing=-1), "growing directions"),
        (equilibria(), census(growing=1, euclidean=False), "growing directions"),
        (equilibria({"x": "x"}, rate="-pi/4"), census(growing=0), "positive claim.rate"),
        (equilibria(rate="1.9", contraction={"factor": "0.5", "matrix": [{"x": "0"}]}), BANACH, "singular"),
        (equilibria({"x": "x"}, rate="1"), census() | {"runs": ESCAPES}, "does not prove convergence"),
        (
            equilibria(rate="1", constraints=["x**3 <= 1"], contraction={"factor": "0.5", "weights": {"x": "1"}}),
            BANACH,
            "needs a convex region",
        ),
    ]
)
