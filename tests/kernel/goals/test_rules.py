"""Each rule closes true goals, and rejects a step that breaks any one of its conditions."""

import pytest

from certify.kernel.errors import Rejected
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.rules import RULES, apply
from tests.kernel.claims.support import by_lemma
from tests.kernel.support import box_of, goal, rejection

from .steps import (
    ACCEPTED,
    FALSE,
    WIDE,
    E,
    combine,
    partition,
    row,
)

# The goal x + 1 > 0 is true, so these fail for their form alone.
MALFORMED = [
    *([["simplify", name], E] for name in ("nothing", ["squares"], 1)),
    *([partition(move)] for move in ([0], [2, 1], [1, 0], [1, 256], [True], [1, "1"], [], "close", {"x": 1})),
    *([partition(move, {})] for move in ({"to": [1, 2, 1]}, {"to": [1, 0, 257]}, {"to": [1, 0]}, {"to": [0, 0, 256]})),
    *([partition(move, coordinates="xy")] for move in ({"at": "1"}, {"at": "1a"}, {"by": [2, 1]}, {"by": [0, 2**60]})),
    [partition({}, {}, coordinates="xy")],
    [partition({}, coordinates="")],
    *([step] for step in ([], "enclose", None, [1], [["enclose"]], ["admit"], ["Enclose"], ["enclose", 1], ["split"])),
    [E, E],
    *([["split", "x", cut], E, E] for cut in ("0", "1", "2", "-1", "y", 0, "1/0")),
    *([["split", name], E, E] for name in ("w", "_1", 0, -1, None, ["x"])),
    *([["exclude", number]] for number in (0, -1, 2, True, "1", None)),  # K10: no index wraps round
    *([["linear", weight]] for weight in ("2", 1, None, "1.0")),
    *([["linear", "1", entries]] for entries in ("", [[1]], [[0, "1"]], [[1, 1]], [[1, "1", "1"]])),
    *([["monotone", up, down], E] for up, down in (("x", []), (["x", "x"], []), (["z"], []), (["w"], []))),
    *([["grid", axes]] for axes in ([], [["x", "2"]], [["x", True]], [["x", 1], ["x", 1]], [["x", 1], ["z", 1]])),
    [["grid", [["x", 10**30]]]],
    *([["rewrite", text], E] for text in (1, "", "w", "_1 + 1")),
    *([["rewrite", "_1 + 1", lifts], E] for lifts in ([["x", "1", "0"]], [["x", "0"]], ["x01"], [["_1", "0", "1"]])),
    *([combine(["positive x + 1"], ["1", numbers]), E] for numbers in ([0], [-1], [2], [True], 1)),
    [combine(["obvious x + 1"], ["1", [1]])],
    [["argument", "x"], E],
    [["forget", [2]], E],
]


@pytest.mark.parametrize(("claim", "given", "ranges", "steps"), ACCEPTED)
def test_valid_proofs_are_accepted(claim, given, ranges, steps):
    assert rejection(goal(claim, given, **ranges), steps) == ""


@pytest.mark.parametrize(("claim", "given", "ranges", "steps"), FALSE)
def test_false_goals_are_rejected(claim, given, ranges, steps):
    reason = rejection(goal(claim, given, **ranges), steps)
    assert reason
    assert not any(slip in reason for slip in ("unknown", "expected", "number of hints", "already closed"))


@pytest.mark.parametrize("steps", MALFORMED, ids=str)
def test_malformed_steps_are_rejected(steps):
    assert rejection(goal("x + 1 > 0", ["y - 2 >= 0"]), steps)


def test_the_tables_cover_every_rule():
    for table in ACCEPTED, FALSE:
        assert {step[0] for entry in table for step in entry.values[3]} == set(RULES)


def test_the_halves_of_a_split_share_the_cut_and_keep_the_rest():
    whole = goal("x*y > 0", ["y >= 0"])
    halves = apply(Checker(), whole, ["split", "y", "1/49"])
    assert halves == [whole._replace(box=box_of({"y": ends})) for ends in ((0, "1/49"), ("1/49", 1))]


@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        ([["rewrite", "x", [["x", "0", "1"]] * 1001]], "coordinates are added"),
        ([["rewrite", "x", [["x", "1", "0"]]]], "reversed"),
        ([combine(["obvious x"])], "unknown kind"),
        ([["split", "x"]] * 25_000, "too many goals"),
    ],
    ids=["lifts", "reversed", "factor", "splits"],
)
def test_a_rejection_names_the_cause(steps, cause):
    assert cause in rejection(goal("x >= 0"), steps)


def test_a_rejection_names_the_step():
    assert rejection(goal("3/4 - x > 0"), [["split", "x"], E, E]).startswith("goal, step 3:")


@pytest.mark.parametrize(
    ("claim", "given", "ranges", "steps"),
    [
        row("x**2 - 1/2 > 0", ["grid", [["x", 1]]], **WIDE),
        row("x > 0", ["rewrite", "x"], E),
        row("x > 0", ["forget", [1]], E, given=["y >= 0"]),
    ],
)
def test_a_step_that_closes_nothing_says_so(claim, given, ranges, steps):
    assert "does not show the inequality" in rejection(goal(claim, given, **ranges), steps)


@pytest.mark.parametrize("cells", [0, -1])
def test_every_axis_of_a_grid_needs_a_cell(cells):
    assert "positive number of cells" in rejection(goal("x - y > 0"), [["grid", [["x", 1], ["y", cells]]]])


def test_a_closed_lemma_does_not_prove_a_strict_goal():
    strict = goal("x > 0")
    citing = strict._replace(lemmas={"closed": strict._replace(strict=False)})
    assert "strictly positive" in rejection(citing, [by_lemma("closed")])


def test_null_does_not_stand_for_a_hint_that_is_left_out():
    assert "null" in rejection(goal("x + 1 > 0"), [["split", "x", None], E, E])


@pytest.mark.parametrize(
    ("claim", "given", "direction", "fault"),
    [
        ("y - 1/2 >= 0", ["y - 1/4 >= 0"], "rising", "hypothesis depends"),
        ("Abs(y) - 1/2 >= 0", [], "rising", "smooth"),
        ("-y - 1/2 >= 0", [], "sideways", "rising or falling"),
    ],
)
def test_the_conditions_of_slope_are_about_the_coordinate_that_moves(claim, given, direction, fault):
    with pytest.raises(Rejected, match=fault):
        apply(Checker(), goal(claim, given, y=(-1, 1)), ["slope", "y", direction])
