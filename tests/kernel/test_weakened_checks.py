"""False goals, claims and witnesses that would pass if one check of the kernel were slightly weaker."""

import pytest

from certify.kernel.certificate import verify
from certify.kernel.claims.kinds.trapping import Trapping
from certify.kernel.claims.obligations import Key, Obligation, Role, discharge
from certify.kernel.claims.principles.convexity import convex
from certify.kernel.claims.statement import Statement
from certify.kernel.claims.witness import falsify
from certify.kernel.errors import OutOfTime, Rejected
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.rules import apply
from tests.kernel.claims.test_trapping import SQUARE, by_lemma, flow, mapping, proved, reason, table, witness
from tests.kernel.goals.test_rules import WIDE, E, row
from tests.soundness.certificates import certificate, verdict

from .support import box_of, goal, rejection


@pytest.mark.parametrize(
    ("claim", "given", "ranges", "steps"),
    [
        row("x**2 - 1/2 > 0", ["grid", [["x", 1]]], **WIDE),
        row("x > 0", ["rewrite", "x"], E),
        row("x > 0", ["forget", [1]], E, given=["y >= 0"]),
    ],
)
def test_false_goals_are_rejected(claim, given, ranges, steps):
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


def test_steps_and_numerical_tests_each_keep_the_time_limit():
    with pytest.raises(OutOfTime):
        apply(Checker(seconds=-1), goal("x >= 0"), ["split", "x"])
    with pytest.raises(OutOfTime):
        Checker(seconds=-1).require(lambda A: True, "unused")


def test_a_whole_check_makes_its_last_test():
    steps = [step for k in range(1, 100) for step in (["split", "x", f"{k}/100"], E)]
    assert rejection(goal("1 - x > 0"), [*steps, E]).startswith("goal, step 199:")


def test_a_condition_on_one_box_does_not_stand_for_another_box():
    true = goal("x > 0", x=(1, 2))
    obligations = [
        Obligation(Key("defined", place="a", condition=1), Role.DEFINED, true),
        Obligation(Key("defined", place="b", condition=1), Role.DEFINED, true._replace(box=box_of({}))),
    ]
    with pytest.raises(Rejected, match="b #1"):
        discharge(Checker(), obligations, {})


UNSURE = "x*sin(2e40*pi + 1/10) - 1/2"  # negative, but at low precision the sine is anywhere in [-1, 1]


@pytest.mark.parametrize("ends", [("0", "1"), ("1", "0")])
@pytest.mark.parametrize("text", ["x + exp(x)", "1 + x", "2 + x", "x + x**2 + exp(x)", UNSURE])
def test_a_function_without_a_zero_has_no_witness(text, ends):
    hint = {"point": {"x": ends[0], "y": "0", "z": "0"}, "to": {"x": ends[1]}}
    with pytest.raises(Rejected, match="nothing changes sign"):
        falsify(Checker(), goal(f"Abs({text}) > 0"), hint)


@pytest.mark.parametrize("text", ["x + exp(x)/y", "1 + x", "x + x**2 + exp(x)"])
def test_a_zero_of_one_term_is_not_a_zero_of_the_sum(text):
    hint = {"point": {"x": "-1/4", "y": "1", "z": "0"}, "to": {"x": "1/4"}}
    with pytest.raises(Rejected, match="nothing changes sign"):
        falsify(Checker(), goal(f"Abs({text}) > 0", x=("-1/4", "1/4"), y=(1, 1)), hint)


def test_a_segment_is_reported_with_both_ends():
    data = flow("1/(x - 1)", {"x": ("0.1", "pi")})
    proof = witness("defined dynamics.x #1", {"_x": "0.25"}, "undefined", to={"_x": "0.5"})
    finding = verify(certificate(data, proof)).finding
    assert finding.facts["witness"] == {"x": ["0.75*0.1 + 0.25*pi", "0.5*0.1 + 0.5*pi"]}
    assert "x between 0.75*0.1 + 0.25*pi and 0.5*0.1 + 0.5*pi" in str(finding.lines()[-1])


SADDLE = mapping("0;0", SQUARE, constraints=["x*y <= 1/2"])


@pytest.mark.parametrize(
    ("data", "proof", "fault"),
    table(
        rescaled_variable_is_not_its_neighbour=(
            mapping("0;0;y/2", SQUARE | {"z": ("-1/pi", "1/pi")}),
            proved(),
            "step z",
        ),
        equal_irrational_bounds=(mapping("pi", {"x": ("pi", "pi")}, strict=False), proved(), "equal bounds"),
        rate_that_varies=(flow("-x", rate="1 + x**2/9"), proved(), "cannot depend"),
        rate_that_is_zero_in_disguise=(flow("x", rate="log(1)", strict=False), proved(), "positive claim.rate"),
        concave_along_the_diagonal_only=(SADDLE, proved(inside={"x": "0", "y": "0"}, convex=True), "convex"),
        witness_outside_the_next_constraint=(
            flow("1", constraints=["x <= 1/2", "x <= 0"]),
            witness("inward constraint 1", {"x": "1/2"}),
            "outside the region",
        ),
        witness_on_a_constraint_where_undefined=(
            flow("1 + 0*log(-x)", constraints=["x <= 1/2"]),
            witness("inward constraint 1", {"x": "1/2"}),
            "undefined at the witness",
        ),
    ),
)
def test_false_claims_are_rejected(data, proof, fault):
    assert fault in reason(data, proof)


def test_a_named_integer_exponent_is_defined_for_a_negative_base():
    data = mapping("x**n/2", parameters={"n": "2"})
    assert verdict(data, witness("defined map.x #1", {"x": "-1"}, "undefined")) == "rejected"


def test_convexity_is_asked_along_every_direction():
    (obligation,) = convex(Trapping(Statement(SADDLE)).region)
    assert obligation.goal.node is obligation.goal.read("2*_1*_2")
    assert obligation.goal.box == ((-1, 1),) * 4


def test_what_makes_a_statement_well_formed_is_a_premise_of_every_witness():
    data = flow("-x", {"x": (-1, "sqrt(2)")}, rate="1/pi", constraints=["log(x + 2) <= 9"])
    obligations = list(Trapping(Statement(data)).setup())
    assert {o.key.purpose for o in obligations} == {"setup", "ordered", "constraint", "claim.rate", "positive"}
    assert {o.role for o in obligations} == {Role.SETUP}


@pytest.mark.parametrize(
    ("data", "said"),
    table(
        strict_flow=(flow("-x"), {"F is defined", "strictly inward"}),
        closed_flow=(flow("-x", strict=False), {"F is defined", "stays in T at all later"}),
        step=(flow("-x", rate="1"), {"F is defined", "*F(x)", "of T strictly"}),
        closed_map=(mapping("-x", strict=False), {"G is defined", "G(x) satisfies"}),
        noise=(
            flow("w - x", parameters={"w": ["0", "0.5"]}),
            {"F is defined", "strictly inward", "For all", "value of the parameters"},
        ),
        family=(flow("k - x", family={"k": ["0", "0.5"]}), {"F is defined", "strictly inward", "For all"}),
    ),
)
def test_the_theorem_says_what_was_proved(data, said):
    finding = verify(certificate(data, proved())).finding
    text = " ".join(str(line) for line in finding.lines() if "A run of" not in str(line) and "traps" not in str(line))
    phrases = ["F is defined", "G is defined", "strictly inward", "stays in T at all later", "*F(x)"]
    phrases += ["G(x) satisfies", "of T strictly", "For all", "value of the parameters"]
    assert {phrase for phrase in phrases if phrase in text} == said


def test_a_zeroth_power_is_defined_at_zero():
    assert verdict(mapping("x**0/2"), witness("defined map.x #1", {"x": "0"}, "undefined")) == "rejected"


def test_a_field_that_only_touches_the_boundary_is_not_said_to_point_outward():
    finding = verify(certificate(flow("0"), witness("inward x high", {"x": "1"}))).finding
    assert "does not point strictly inward" in finding.facts["failure"]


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
