"""The four trapping claims, their witnesses and their corollaries, from the bytes of a certificate."""

import pytest

from certify.kernel.certificate import verify
from certify.kernel.claims.kinds.trapping import Trapping
from certify.kernel.claims.obligations import Role, discharge
from certify.kernel.claims.principles.convexity import convex
from certify.kernel.claims.statement import Statement
from certify.kernel.errors import Rejected
from certify.kernel.goals.checker import Checker
from tests.kernel.claims.support import LINE, SQUARE, by_lemma, flow, mapping, proved, reason, table, witness
from tests.kernel.goals.steps import E
from tests.soundness.certificates import certificate, proof_of, search, statement, verdict

DISC = "x**2 + y**2 <= 1/4"


@pytest.mark.parametrize(
    ("data", "proof"),
    table(
        strict_flow=(flow("-x"), proved()),
        closed_flow=(flow("1 - x**2", strict=False), proved()),
        strict_step=(flow("-x", rate="1.999"), proved()),
        closed_step=(flow("-x", rate="2", strict=False), proved()),
        strict_map=(mapping("sin(x)"), proved()),
        closed_map=(mapping("x**2", strict=False), proved()),
        noise=(flow("w - x", parameters={"w": ["-0.9", "0.9"]}), proved()),
        irrational_bounds=(flow("-x", {"x": ("-pi", "sqrt(2)")}), proved()),
        family=(flow("-x", {"x": (0, "k")}, family={"k": ["1", "2"]}, strict=False), proved()),
        strict_flow_needs_no_lipschitz_field=(flow("1/2 - sqrt(x)", {"x": (0, 1)}), proved()),
        constraint=(mapping("x/4", constraints=["x <= 1/2"]), proved(inside={"x": "0"})),
        lemma=(mapping("x/2;-x/2", SQUARE), proved({"step y high": [by_lemma("step x low")]})),
        unused_definition=(flow("-x", definitions={"d": "log(x)"}), proved()),
        outward=(flow("x"), witness("inward x high", {"x": "1"})),
        zero_margin=(flow("1 - x**2"), witness("inward x low", {"x": "-1"})),
        lands_on_the_boundary=(flow("-x", rate="2"), witness("step x high", {"x": "-1"})),
        curved_boundary=(
            flow("x;y", SQUARE, constraints=["x**2 + y**2 <= 1/2"]),
            witness("inward constraint 1", {"x": "0.7", "y": "0"}, to={"x": "0.71"}),
        ),
        outside_a_domain=(flow("log(x)"), witness("defined dynamics.x #1", {"x": "0"}, "undefined")),
        irrational_pole=(
            flow("1/(2*x**2 - 1)"),
            witness("defined dynamics.x #1", {"x": "0.7"}, "undefined", to={"x": "0.71"}),
        ),
    ),
)
def test_true_verdicts_are_confirmed(data, proof):
    assert verdict(data, proof) == proof["verdict"]


CUT_AWAY = {f"inward x {side}": [["exclude", 1]] for side in ("low", "high")}
ORIGIN = {"x": "0"}
# A claim that is false or unsupported, a proof that is right up to one goal, and that goal.
FALSE_CLAIMS = table(
    low_face=(flow("-2 - x"), proved(), "inward x low"),
    high_face=(flow("2 - x"), proved(), "inward x high"),
    last_face=(flow("-x;1 - y", SQUARE), proved(), "inward y high"),
    corner=(flow("y - x;-y", SQUARE), proved(), "inward x"),
    tiny_leak=(flow("1 - x**2 + 1e-300", strict=False), proved(), "inward x high"),
    strict_step=(flow("-x", rate="2"), proved(), "step x"),
    closed_step=(flow("-x", rate="2 + 1e-300", strict=False), proved(), "step x"),
    strict_map=(mapping("x**2"), proved(), "step x high"),
    low_side_of_a_map=(mapping("x**2 - 1"), proved(), "step x low"),
    inside_point_incomplete=(mapping("0", constraints=["x <= 1"]), proved(inside={}), "each variable"),
    utilities=(statement(LINE, utilities={"x": "x/2"}), proved(), "needs [dynamics]"),
    lemma_is_the_goal_itself=(mapping("-2"), proved({"step x low": [by_lemma("step x low")]}), "cannot cite"),
    lemma_comes_later=(
        mapping("2;2", SQUARE),
        proved({"step x high": [by_lemma("step y high")], "step y high": [by_lemma("step x high")]}),
        "cannot cite",
    ),
    lemma_is_from_another_face=(
        flow("1 - y;x", SQUARE, strict=False),
        proved({"inward x high": [by_lemma("inward x low")]}),
        "cannot cite",
    ),
    lemma_has_other_hypotheses=(
        mapping("x;-x", SQUARE, strict=False, constraints=["x <= 2"]),
        proved({"step y high": [["forget", [1]], by_lemma("step x low")]}, inside=ORIGIN | {"y": "0"}),
        "cannot cite",
    ),
    lemma_is_a_condition=(
        mapping("-x + 0*sqrt(x + 1)", strict=False),
        proved({"step x high": [by_lemma("defined map.x #1")]}),
        "cannot cite",
    ),
    exponent_that_only_simplifies_to_an_integer=(
        mapping("x/2;-0.9", SQUARE, constraints=["y**(2 + (2*x)*y/10 - 2*x*y/10) <= 0.25"]),
        proved(inside={"x": "0", "y": "0"}),
        "constraint",
    ),
    name_that_collides_with_a_label=(
        statement({"constraints": ("0", "1")}, map={"constraints": "1/2"}),
        proved(),
        "name is taken",
    ),
    escape_from_the_interior=(mapping("3/2 - x**2"), proved(), "step x high"),
    noise=(flow("w - x", parameters={"w": ["-0.9", "1"]}), proved(), "inward x high"),
    family=(flow("-x", {"x": ("-k", "k")}, family={"k": ["0", "2"]}), proved(), "inward x"),
    irrational_bound=(flow("1.4142135623730951 - x", {"x": (0, "sqrt(2)")}), proved(), "inward x high"),
    undefined_inside=(flow("-x*sqrt(x**2 - 1)", {"x": (-2, 2)}), proved(), "defined"),
    pole_inside=(flow("-1/x", {"x": (-1, 2)}), proved(), "defined"),
    cancelled=(flow("log(x) - log(x) - x"), proved(), "defined"),
    times_zero=(flow("0/x - x"), proved(), "defined"),
    to_the_zeroth=(flow("-x*(1/x)**0"), proved(), "defined"),
    constant_pole=(flow("0*tan(pi/2) - x"), proved(), "defined"),
    negative_base=(flow("0*(-8)**(1/3) - x"), proved(), "defined"),
    real_power_of_zero=(flow("0*Abs(x)**-pi - x"), proved(), "defined"),
    through_definitions=(flow("0*a - x", definitions={"a": "0*b", "b": "sqrt(x)"}), proved(), "defined"),
    through_a_parameter=(flow("0*a - x", parameters={"a": "1/0"}), proved(), "defined"),
    for_one_parameter_value=(flow("0/w - x", parameters={"w": ["0", "1"]}), proved(), "defined"),
    not_lipschitz=(flow("sqrt(Abs(x))", {"x": (-1, 0)}, strict=False), proved(), "lipschitz"),
    not_lipschitz_real_power=(flow("Abs(x)**(1/pi)", {"x": (-1, 0)}, strict=False), proved(), "lipschitz"),
    not_lipschitz_in_a_definition=(
        flow("d", {"x": (-1, 0)}, strict=False, definitions={"d": "Abs(x)**0.9"}),
        proved(),
        "lipschitz",
    ),
    not_lipschitz_on_one_point=(flow("sqrt(Abs(x))", {"x": (0, 0)}, strict=False), proved(), "lipschitz"),
    not_lipschitz_on_one_irrational_point=(
        flow("sqrt(Abs(x - pi))", {"x": ("pi", "pi")}, strict=False),
        proved(),
        "lipschitz|region",
    ),
    not_lipschitz_on_one_moving_point=(
        flow("sqrt(Abs(x - k))", {"x": ("k", "k")}, strict=False, family={"k": ["0", "1"]}),
        proved(),
        "lipschitz|region",
    ),
    reversed_bounds=(flow("x", {"x": (1, -1)}), proved(), "reversed"),
    reversed_irrational_bounds=(flow("-x", {"x": ("pi", -1)}), proved(), "ordered"),
    reversed_noise=(flow("-x", parameters={"w": ["pi", "3"]}), proved(), "ordered"),
    undefined_bound=(flow("-x", {"x": (-1, "1 + 0*log(0)")}), proved(), "setup"),
    zero_rate=(flow("x", rate="0", strict=False), proved(), "rate"),
    negative_rate=(flow("x", rate="-1"), proved(), "rate"),
    negative_irrational_rate=(flow("x", rate="-1/pi"), proved(), "rate"),
    undefined_rate=(flow("-x", rate="1 + 0/0"), proved(), "rate"),
    empty_region=(
        flow("x", constraints=["x >= 2"]),
        proved(CUT_AWAY | {"inward constraint 1": [["exclude", 1]]}, inside={"x": "1"}),
        "inside",
    ),
    inside_point_off_the_box=(
        flow("x", constraints=["x >= 2"]),
        proved(CUT_AWAY | {"inward constraint 1": [["exclude", 1]]}, inside={"x": "2"}),
        "inside x high",
    ),
    inside_point_undefined=(
        mapping("1/4", constraints=["x >= 0"]),
        proved(inside={"x": "sqrt(-1)"}),
        "may be undefined",
    ),
    inside_point_missing=(mapping("1/4", constraints=["x >= 0"]), proved(), "inside"),
    step_leaves_a_constraint=(mapping("1/2", constraints=["x <= 1/2"]), proved(inside=ORIGIN), "step constraint 1"),
    second_constraint=(
        mapping("0", constraints=["x <= 1", "x >= 1e-9"]),
        proved(inside={"x": "1"}),
        "step constraint 2",
    ),
    flow_leaves_a_constraint=(flow("3/4 - x", constraints=["x <= 1/2"]), proved(inside=ORIGIN), "inward constraint 1"),
    undefined_constraint=(mapping("1/4", constraints=["sqrt(x) <= 2"]), proved(inside=ORIGIN), "constraint"),
    kinked_constraint=(
        flow("-x;-1/2 - y", SQUARE, constraints=["Abs(x)/9 + y <= 1/2"]),
        proved({"inward constraint 1": [["split", "y"], ["exclude", 1], E]}, inside=ORIGIN | {"y": "0"}),
        "smooth",
    ),
    false_convexity=(mapping("3/4", constraints=["x**2 >= 1/4"]), proved(inside={"x": "1"}, convex=True), "convex"),
    false_convexity_at_a_kink=(
        mapping("3/4", constraints=["Abs(x) >= 1/2"]),
        proved(inside={"x": "1"}, convex=True),
        "convex",
    ),
    goal_of_another_claim=(flow("-x"), proved({"step x low": [E]}), "no goal"),
    empty_proof_of_a_goal=(flow("x"), proved({"inward x low": [], "inward x high": []}), "still open"),
    rate_of_a_map=(mapping("x/2", rate="1"), proved(), "rate"),
    strict_as_text=(flow("-x", strict="false"), proved(), "strict"),
    unknown_verdict=(flow("-x"), proved() | {"verdict": "undecided"}, "verdict"),
)


@pytest.mark.parametrize(("data", "proof", "fault"), FALSE_CLAIMS)
def test_false_claims_are_rejected_for_the_right_reason(data, proof, fault):
    found = reason(data, proof)
    assert any(word in found for word in fault.split("|")), found


@pytest.mark.parametrize("direction", ["-x", "1/2 - x", "1/x**2 - 2"])
def test_a_constraint_whose_gradient_vanishes_proves_no_closed_flow(direction):
    """T is [0, 1], which the flow leaves at 0. The `inward` goals are all true, so only the direction can tell."""
    claim, checker = Trapping(Statement(flow("-1", constraints=["x**3 >= 0"], strict=False))), Checker()
    assert claim.invariance.hints == ["direction"]
    with pytest.raises(Rejected, match=r"direction (constraint|may be undefined)"):
        discharge(checker, claim.invariance.qualified(checker, {"x": direction}), {"direction x low": [["exclude", 1]]})


def test_a_direction_must_point_strictly_inward():
    """With F = 0 every other goal is true, so the direction alone decides."""
    regular, degenerate = (flow("0", constraints=[text], strict=False) for text in ("exp(x) <= 9", "x**2 >= 0"))
    proof = proved({"direction constraint 1": [["exclude", 1]]}, inside=ORIGIN, direction={"x": "-x"})
    assert verdict(regular, proof) == "proved"
    assert "direction constraint 1" in reason(degenerate, proof | {"goals": {}})
    assert "direction x low" in reason(regular, proof | {"direction": {"x": "0"}})
    assert "direction" in reason(regular, proved(inside=ORIGIN))


OUTWARD = flow("x;y", SQUARE, constraints=["x**2 + y**2 <= 1/2"])
AXIS = {"x": "0.7", "y": "0"}


@pytest.mark.parametrize(
    ("data", "proof"),
    table(
        claim_holds=(flow("-x"), witness("inward x high", {"x": "1"})),
        off_the_face=(flow("-x"), witness("inward x high", {"x": "-1"})),
        outside_the_box=(mapping("x/2"), witness("step x high", {"x": "3"})),
        segment_leaves_the_box=(mapping("x/2"), witness("step x high", {"x": "0"}, to={"x": "3"})),
        outside_the_noise=(
            flow("w - x", parameters={"w": ["0", "0.9"]}),
            witness("inward x high", {"x": "1", "w": "1"}),
        ),
        coordinate_missing=(flow("x;y", SQUARE), witness("inward x high", {"x": "1"})),
        coordinate_unknown=(flow("x"), witness("inward x high", {"x": "1", "y": "0"})),
        zero_margin_of_a_closed_claim=(flow("1 - x**2", strict=False), witness("inward x low", {"x": "-1"})),
        touching_along_a_segment=(mapping("x**2", strict=False), witness("step x high", {"x": "0"}, to={"x": "1"})),
        tiny_margin=(flow("1 - 1e-300 - x"), witness("inward x high", {"x": "1"})),
        outside_a_constraint=(mapping("x**2", constraints=["x**2 <= 1/4"]), witness("step x high", {"x": "1"})),
        segment_leaves_a_constraint=(
            mapping("2*x**2", constraints=["x**2 <= 1/9"]),
            witness("step x high", {"x": "0"}, to={"x": "1"}),
        ),
        off_the_boundary=(OUTWARD, witness("inward constraint 1", AXIS)),
        short_of_the_boundary=(OUTWARD, witness("inward constraint 1", AXIS, to={"x": "0.705"})),
        beyond_the_boundary=(OUTWARD, witness("inward constraint 1", AXIS | {"x": "0.8"}, to={"x": "0.9"})),
        fails_only_off_the_boundary=(
            flow("0.4 - x", constraints=["x <= 1/2"]),
            witness("inward constraint 1", {"x": "0"}, to={"x": "0.6"}),
        ),
        vacuous_steps=(
            flow("-x", constraints=["x >= 2"]),
            witness("inward x high", {"x": "1"}, steps=[["exclude", 1]]),
        ),
        no_steps=(flow("-x"), witness("inward x high", {"x": "1"}, steps=[])),
        sign_change_at_a_pole=(mapping("1 - 1/x"), witness("step x high", {"x": "-1"}, to={"x": "1"})),
        refuted_where_undefined=(flow("x + 0*log(-x)"), witness("inward x high", {"x": "1"})),
        refuted_where_ill_formed=(flow("-x", rate="-pi"), witness("step x high", {"x": "1"})),
        zero_is_not_positive=(
            flow("-x", {"x": ("-k", "k")}, family={"k": "positive"}),
            witness("inward x high", {"_k": "0", "_x": "1"}),
        ),
        defined_at_the_edge=(flow("sqrt(x + 1)"), witness("defined dynamics.x #1", {"x": "-1"}, "undefined")),
        defined_at_the_edge_of_a_segment=(
            flow("sqrt(x + 1)"),
            witness("defined dynamics.x #1", {"x": "-1"}, "undefined", to={"x": "0"}),
        ),
        no_pole=(flow("1/(x**2 + 1e-99)"), witness("defined dynamics.x #1", {"x": "-1"}, "undefined", to={"x": "1"})),
        no_zero_of_a_sum=(flow("1/(x + 2)"), witness("defined dynamics.x #1", {"x": "-1"}, "undefined", to={"x": "1"})),
        no_zero_of_exp=(flow("1/exp(x)"), witness("defined dynamics.x #1", {"x": "-1"}, "undefined", to={"x": "1"})),
        pole_outside_the_region=(
            flow("1/x", constraints=["x**2 >= 1/4"]),
            witness("defined dynamics.x #1", {"x": "-1"}, "undefined", to={"x": "1"}),
        ),
        refuted_as_undefined=(flow("x"), witness("inward x high", {"x": "1"}, "undefined")),
        undefined_as_refuted=(flow("log(x)"), witness("defined dynamics.x #1", {"x": "0"})),
        a_supporting_goal=(
            flow("sqrt(x)*(1 - x)", {"x": (0, 1)}, strict=False),
            witness("lipschitz dynamics.x #1", ORIGIN),
        ),
        unknown_goal=(flow("x"), witness("step x high", {"x": "1"})),
    ),
)
def test_false_witnesses_are_rejected(data, proof):
    assert verdict(data, proof) == "rejected"


def test_the_reported_witness_is_in_the_variables_of_the_statement():
    data = flow("x", {"x": ("-k", "sqrt(k)")}, family={"k": "positive"})
    finding = verify(certificate(data, witness("inward x high", {"_k": "0.8", "_x": "1"}))).finding
    assert finding.facts["witness"] == {"k": "4", "x": "sqrt(k)"}


ANNULUS = flow(
    "x*(1 - x**2 - y**2) - y;y*(1 - x**2 - y**2) + x",
    dict.fromkeys("xy", (-2, 2)),
    constraints=["x**2 + y**2 >= 1/2", "x**2 + y**2 <= 3/2"],
)


@pytest.mark.parametrize(
    ("data", "said"),
    table(
        box_with_a_rate=(flow("-x", rate="1"), {"equilibrium", "smaller positive rate", "its own"}),
        disc_with_a_rate=(
            flow("-x;-y", SQUARE, rate="1", constraints=[DISC]),
            {"equilibrium", "smaller positive rate"},
        ),
        strict_flow=(flow("-x"), {"equilibrium", "small enough"}),
        closed_flow=(flow("1 - x**2", strict=False), {"equilibrium"}),
        map=(mapping("x/2"), {"fixed point"}),
        annulus=(ANNULUS, {"small enough"}),
        two_intervals=(flow("-x", rate="2", strict=False, constraints=["x**2 >= 1/4"]), set()),
        two_intervals_by_a_kink=(mapping("-x", strict=False, constraints=["Abs(x) >= 1/2"]), set()),
    ),
)
def test_corollaries_are_printed_only_where_they_follow(data, said):
    result = search(data)
    assert result.verdict == "proved"
    phrases = ["equilibrium", "fixed point", "smaller positive rate", "its own", "small enough"]
    assert {phrase for phrase in phrases if phrase in str(result.theorem)} == said


def test_the_annulus_cannot_be_declared_convex():
    assert "convex" in reason(ANNULUS, proof_of(search(ANNULUS)) | {"convex": True})


def dirac_gan(eps="0.03", r="0.1", **options):
    field = "-(4*psi**3 + eps*theta);-(4*theta**3 - eps*psi)"
    return flow(field, dict.fromkeys(["psi", "theta"], (f"-{r}", r)), parameters={"eps": eps}, **options)


@pytest.mark.parametrize(
    ("true", "false"),
    table(
        parameter=(dirac_gan(), dirac_gan(eps="0.04")),
        range=(dirac_gan(), dirac_gan(eps=["0.03", "0.041"])),
        region=(dirac_gan(), dirac_gan(r="0.08")),
        rate=(dirac_gan(rate="0.5"), dirac_gan(rate="30")),
        rate_added=(dirac_gan(), dirac_gan(rate="30")),
        strictness=(dirac_gan("0.04", strict=False), dirac_gan("0.04")),
        constraint=(ANNULUS, ANNULUS | {"constraints": ["x**2 + y**2 >= 1/2", "x**2 + y**2 <= 0.99"]}),
        constraint_dropped=(ANNULUS, ANNULUS | {"constraints": ["x**2 + y**2 >= 1.01"]}),
    ),
)
def test_a_proof_and_a_refutation_do_not_survive_swapping_their_statements(true, false):
    proof, refutation = search(true), search(false)
    assert (proof.verdict, refutation.verdict) == ("proved", "refuted")
    assert verdict(false, proof_of(proof)) == verdict(true, proof_of(refutation)) == "rejected"


@pytest.mark.parametrize(("data", "proof", "fault"), FALSE_CLAIMS)
def test_some_share_rejects_what_a_whole_check_rejects(data, proof, fault):
    for count in 2, 3, 7:
        assert "rejected" in {verdict(data, proof, Checker(share=(k, count))) for k in range(count)}


def test_each_leaf_is_checked_by_exactly_one_share():
    proof = proved({"step x high": [step for k in range(1, 128) for step in (["split", "x", f"{k}/128"], E)] + [E]})
    rejecting = set()
    for bad in range(0, 128, 9):
        data = mapping(f"1/2 + Max(0, 1/2 - 999*Abs(x - {2 * bad + 1}/256))", {"x": (0, 1)})
        (share,) = (k for k in range(3) if verdict(data, proof, Checker(share=(k, 3))) == "rejected")
        rejecting.add(share)
    assert rejecting == {0, 1, 2}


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
def test_near_misses_are_rejected(data, proof, fault):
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
