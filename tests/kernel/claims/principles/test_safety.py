"""Plausible proofs of false claims about safety, and forged runs: the kernel accepts none."""

import json

import pytest

import certify
from certify.kernel.claims.principles.safety import collected, safe
from certify.kernel.claims.runs import Runs
from certify.kernel.errors import InputError, Rejected
from certify.prover.inhabitant import point_of_start
from certify.prover.obligations import FalseObligation, Search
from certify.prover.writer import serialise
from tests.kernel.claims.forging import where

LINE, SQUARE = {"x": (-2, 2)}, {"x": (-2, 2), "y": (-2, 2)}
STAYS, MISSES = ["stays"], ["misses", 1, 0]


def problem(field=None, region=None, **keywords):
    return certify.Problem(field, region or (LINE if len(field or keywords["map"]) == 1 else SQUARE), **keywords)


def false_one(claim, *steps):
    """The label of an obligation that has a counterexample, or None if the kernel accepts the whole proof."""
    search = Search(20)
    runs = Runs(claim.statement)
    obligations, _ = collected(safe(runs, search.checker, list(steps)))
    try:
        goals = search.prove(obligations)
    except FalseObligation as false:
        return false.obligation.label
    safety = {"steps": list(steps), "goals": goals} | point_of_start(runs, search)
    assert verdict(claim, {"verdict": "proved", "safety": safety}) == "proved"
    return None


def is_false(part, claim, *steps):
    """Whether one of the obligations whose labels hold `part` has a counterexample."""
    search = Search(20)
    obligations, _ = collected(safe(Runs(claim.statement), search.checker, list(steps)))
    try:
        search.prove(obligation for obligation in obligations if part in obligation.label)
    except FalseObligation:
        return True
    return False


def verdict(claim, proof):
    return certify.check(serialise(claim.statement, proof, ""), jobs=1).verdict


@pytest.mark.parametrize(("rate", "expected"), [(0.5, None), (1.9, "step 1 step 0 x high")])
def test_a_step_may_jump_over_a_barrier(rate, expected):
    claim = problem({"x": "-x"}, start={"x": (-1, -0.9)}, avoid={"x": (0.5, 2)}, rate=rate)
    assert false_one(claim, ["chain", {"x": ["-1", "0.1"]}], STAYS, MISSES) == expected


def test_the_cuts_of_a_flow_do_not_serve_steps():
    claim = problem({"x": "-x"}, start={"x": -1}, avoid={"x": (0.5, 2)}, rate=1.9)
    for step in ["walls", {"x": ["-1.5", "0.1"]}], ["darboux", "x < 0", "-1"], ["stays", "closed"]:
        with pytest.raises(Rejected):
            false_one(claim, step, STAYS, MISSES)


def test_a_constant_is_fixed_and_a_parameter_may_switch():
    """For each fixed a the ellipse is kept, and switching pumps energy in."""
    field, keywords = {"x": "y", "y": "-a*x"}, {"start": {"x": 0.5, "y": 0}}
    cut = ["darboux", "a*x**2 + y**2 <= 0.6", "0"]
    assert false_one(problem(field, family={"a": (1, 2)}, **keywords), cut, STAYS) is None
    with pytest.raises(InputError, match="may change at every step"):
        false_one(problem(field, parameters={"a": (1, 2)}, **keywords), cut, STAYS)
    middle = ["darboux", "1.5*x**2 + y**2 <= 0.6", "0"]
    assert false_one(problem(field, parameters={"a": (1, 2)}, **keywords), middle, STAYS) == "step 1 above"


def test_a_flow_that_is_not_unique_may_leave_a_wall_that_it_only_touches():
    field = {"x": "sqrt(Abs(x))"}
    claim = problem(field, start={"x": -1}, avoid={"x": (0.5, 2)}, until_exit=True)
    assert false_one(claim, ["walls", {"x": ["-2", "0"]}], MISSES) == "step 1 inward x high"
    assert is_false("cofactor", claim, ["darboux", "x <= 0", "-1/sqrt(Abs(x))"], MISSES)
    assert false_one(problem(field, {"x": (-2, 0)}, start={"x": -1}), ["stays", "closed"]).startswith("step 1 stays dy")


def test_a_degenerate_wall_is_not_kept_in_the_closed_sense():
    claim = problem({"x": "1"}, {"x": (-2, 2), "constraints": "x**3 <= 0"}, start={"x": -1})
    assert false_one(claim, ["stays", "closed"]) == "step 1 stays constraint 1"
    assert false_one(claim, ["stays", "closed", {"x": "-1 - x"}]) is not None


def test_the_closed_sense_needs_a_cell_of_walls():
    claim = problem({"x": "-x"}, start={"x": 1})
    with pytest.raises(Rejected, match="nothing but walls"):
        false_one(claim, ["darboux", "x > 0", "-1"], ["stays", "closed"])


@pytest.mark.parametrize("cut", ["0*log(-x) + 1 >= 0", "sqrt(-x) >= 0", "1/x <= -0.1"])
def test_a_cut_is_defined_on_all_that_it_cuts(cut):
    claim = problem(map={"x": "x/2 + 0.5"}, start={"x": -1}, avoid={"x": (0.5, 2)})
    assert is_false("cut.constraints", claim, ["chain", where(cut)], STAYS, MISSES)


def test_a_kink_in_a_conserved_function_is_refused():
    claim = problem({"x": "1"}, start={"x": -1}, avoid={"x": (1, 2)}, until_exit=True)
    assert is_false("smooth", claim, ["darboux", "Max(x, 0) <= 0", "0"], MISSES)


def test_an_equation_needs_both_sides():
    claim = problem({"x": "1"}, start={"x": 0}, avoid={"x": (1, 2)}, until_exit=True)
    assert false_one(claim, ["darboux", "x == 0", "0"], MISSES) == "step 1 below"


@pytest.mark.parametrize(
    ("start", "expected"),
    [
        ({"x": (-2.1, 0)}, "start in box x low"),
        ({"x": ("-pi", 0)}, "start in box x low"),
        ({"x": (3, 4)}, "start in box x high"),
        ({"x": (-3, 3), "constraints": "x**2 <= 4.1"}, "start in box x"),
        ({"x": (-3, 3), "constraints": "x**2 <= 3.9"}, None),
    ],
)
def test_a_start_may_stick_out_of_the_box(start, expected):
    label = false_one(problem({"x": "-x"}, start=start), STAYS)
    assert label is expected or label.startswith(expected)


def test_a_start_may_stick_out_of_a_constraint():
    claim = problem({"x": "-x"}, {"x": (-2, 2), "constraints": "x**2 <= 1"}, start={"x": (0, 1.5)})
    assert false_one(claim, STAYS) == "start in region constraint 1"


def test_every_part_of_the_claim_needs_its_step():
    claim = problem({"x": "-x"}, start={"x": 0}, avoid=[{"x": (1.5, 2)}, {"x": (-2, -1.5)}])
    cut = ["walls", {"x": ["-1", "1"]}]
    assert false_one(claim, cut, STAYS, MISSES, ["misses", 2, 0]) is None
    for steps in [STAYS, MISSES, MISSES], [MISSES, ["misses", 2, 0]], [STAYS, MISSES, ["misses", 3, 0]]:
        with pytest.raises(Rejected):
            false_one(claim, cut, *steps)


@pytest.mark.parametrize(("relation", "expected"), [(">", None), (">=", "step 2 misses")])
def test_sets_that_touch_are_disjoint_only_if_one_is_open(relation, expected):
    claim = problem({"x": "-x"}, start={"x": (-1, 0)}, avoid=where(f"x {relation} 0"))
    assert false_one(claim, ["darboux", "x <= 0", "-1"], ["misses", 1, 1], STAYS) == expected


def test_a_later_cut_cannot_widen_an_earlier_one():
    claim = problem({"x": "-x"}, start={"x": 0})
    with pytest.raises(Rejected, match="within those before"):
        false_one(claim, ["walls", {"x": ["-1", "1"]}], ["walls", {"x": ["-1.5", "1"]}], STAYS)


@pytest.mark.parametrize(("steps", "expected"), [(2, None), (3, "step 1 step 1 x high")])
def test_a_chain_must_outlast_the_claim_or_end_in_a_set_that_is_kept(steps, expected):
    claim = problem(map={"x": "x + 1"}, start={"x": 0}, steps=steps)
    assert false_one(claim, ["chain", {"x": ["0", "0"]}, {"x": ["1", "1"]}], STAYS) == expected


def test_a_chain_covers_the_last_state_if_something_is_to_be_avoided():
    claim = problem(map={"x": "x + 1"}, start={"x": 0}, avoid={"x": (1.5, 2)}, steps=2)
    assert false_one(claim, ["chain", {"x": ["0", "0"]}, {"x": ["1", "1"]}], STAYS, MISSES) is not None


@pytest.mark.parametrize(
    ("step", "factor", "loss", "last"), [("x + 0.01", "1", "0.01", 200), ("1.01*x + 0.01", "1.01", "0.0299", 110)]
)
def test_a_drift_lasts_only_so_long(step, factor, loss, last):
    def label(steps):
        claim = problem(map={"x": step}, region={"x": (-0.5, 2)}, start={"x": 0}, steps=steps)
        top = "1.99" if factor == "1" else "1.97"
        return false_one(claim, ["drift", f"x <= {top}", factor, loss], STAYS)

    assert label(last - 1) is None
    assert label(last + 1) == "step 1 start"
    with pytest.raises(Rejected, match="number of steps"):
        false_one(problem(map={"x": step}, start={"x": 0}), ["drift", "x <= 1", factor, loss], STAYS)


def test_the_system_must_be_defined_where_runs_go():
    claim = problem(map={"x": "0*log(x) + x/2 - 0.5"}, start={"x": 1})
    assert false_one(claim, STAYS).startswith("defined")


def test_until_exit_ignores_only_the_steps_that_leave():
    def label(**more):
        claim = problem(map={"x": "4*x"}, start={"x": (0.2, 0.4)}, avoid={"x": (-2, 0)}, **more)
        return false_one(claim, ["chain", {"x": ["0.2", "1.9"]}], MISSES)

    assert label(until_exit=True) == "step 1 step 0 x high"
    with pytest.raises(Rejected, match="stay in the region"):
        label()


HALVING = [[0, 0, 1], [1, 0, 1], [2, 1, 2], [3, 1, 2]]  # on four cells of [-1, 1]


@pytest.mark.parametrize(
    ("changes", "rows", "expected"),
    [
        ({}, HALVING, "proved"),
        ({}, [[0, 0, 0], *HALVING[1:]], "rejected"),
        ({}, HALVING[1:], "rejected"),
        ({}, [[0, 1, 0], *HALVING[1:]], "rejected"),
        ({"start": {"x": 0.9}}, HALVING, "rejected"),
        ({"avoid": {"x": (1, 2)}}, HALVING, "rejected"),
        ({"avoid": where("x**2 == 0.25")}, HALVING, "rejected"),
        ({"map": {"x": "x/2 + w"}, "parameters": {"w": (0, 0.6)}}, HALVING, "rejected"),
        ({"region": {"x": (-2, 2), "constraints": "x <= 0.9"}}, HALVING, "rejected"),
    ],
)
def test_a_cover_is_closed_and_safe(changes, rows, expected):
    claim = problem(**{"map": {"x": "x/2"}, "start": {"x": -0.3}, "avoid": {"x": (1.5, 2)}} | changes)
    steps = [["cover", {"x": ["-1", "1"]}, 4, [1, 1], rows]]
    assert verdict(claim, {"verdict": "proved", "safety": {"steps": steps, "goals": {}}}) == expected


GROWING = {"map": {"x": "2*x"}, "start": {"x": (0, 0.3)}}
PUSHED = {"map": {"x": "x + w"}, "start": {"x": 0}, "parameters": {"w": (-1, 1)}}
LEAPING = {"map": {"x": "3 - x**2/3"}, "start": {"x": 0}, "avoid": {"x": (-1, 1), "constraints": "x > -0.5"}}
DRIFTING = {"field": {"x": "1"}, "start": {"x": 0}, "avoid": {"x": (1, 1.5)}}
FROM = {"from": {"x": "0.3"}, "fails": "leaves"}
ZERO = {"from": {"x": "0"}}


@pytest.mark.parametrize(
    ("keywords", "run", "expected"),
    [
        (GROWING, FROM | {"steps": 3}, "refuted"),
        (GROWING, FROM | {"steps": 2}, "rejected"),
        (GROWING, FROM | {"steps": 3, "from": {"x": "0.31"}}, "rejected"),
        (GROWING, FROM | {"steps": 3, "from": {"x": "0.25"}}, "rejected"),  # it ends on the boundary
        (GROWING, FROM | {"steps": 3, "from": {"x": "0.3 + 0*log(-1)"}}, "rejected"),
        (GROWING | {"steps": 2}, FROM | {"steps": 3}, "rejected"),
        (GROWING | {"until_exit": True}, FROM | {"steps": 3}, "rejected"),
        (GROWING | {"start": {"x": (0, 0.3)} | where("x < 0.3")}, FROM | {"steps": 3}, "rejected"),
        (GROWING | {"map": {"x": "2*x + 0*log(0.5 - x)"}}, FROM | {"steps": 3}, "rejected"),
        (PUSHED, ZERO | {"fails": "leaves", "steps": 3, "parameters": [[0, {"w": "1"}]]}, "refuted"),
        (PUSHED, ZERO | {"fails": "leaves", "steps": 3, "parameters": [[0, {"w": "1"}], [2, {"w": "0"}]]}, "rejected"),
        (PUSHED, ZERO | {"fails": "leaves", "steps": 2, "parameters": [[0, {"w": "1.1"}]]}, "rejected"),
        (LEAPING, ZERO | {"fails": 1, "steps": 2}, "refuted"),
        (LEAPING | {"until_exit": True}, ZERO | {"fails": 1, "steps": 2}, "rejected"),
        (DRIFTING, ZERO | {"fails": 1, "steps": 12, "pace": "0.1"}, "refuted"),
        (DRIFTING, ZERO | {"fails": 1, "steps": 9, "pace": "0.1"}, "rejected"),
        (DRIFTING | {"field": {"x": "0.9 - x"}}, ZERO | {"fails": 1, "steps": 1, "pace": "1.3"}, "rejected"),
    ],
)
def test_a_run_refutes_only_what_it_breaks(keywords, run, expected):
    assert verdict(problem(**keywords), {"verdict": "refuted", "run": run}) == expected


@pytest.mark.parametrize(
    ("step", "steps", "expected"), [(2, None, "undefined"), (1, None, "rejected"), (2, 2, "rejected")]
)
def test_a_run_shows_where_the_system_is_undefined(step, steps, expected):
    claim = problem(map={"x": "x - 0.6 + 0*sqrt(x)"}, start={"x": 1}, steps=steps)
    run = {"from": {"x": "1"}, "steps": step, "fails": "undefined"}
    assert verdict(claim, {"verdict": "undefined", "run": run}) == expected


@pytest.mark.parametrize(
    "step", [[], "stays", ["walls"], ["walls", 1], ["chain"], ["misses", True, 0], ["cover", {}, 0, [], []]]
)
def test_malformed_steps_are_rejected(step):
    document = json.loads(certify.prove(problem({"x": "-x"}, start={"x": 0}, rate=0.5), jobs=1).certificate)
    document["proof"]["safety"]["steps"].insert(0, step)
    assert certify.check(json.dumps(document).encode(), jobs=1).verdict == "rejected"
