"""Plausible hints for false claims about where runs go: each leaves an obligation that is false."""

import json
import math

import numpy as np
import pytest

import certify
from certify.kernel.claims.kinds.convergence import never_settles
from certify.kernel.claims.kinds.goal import circles, in_goal, stays_away
from certify.kernel.claims.principles.attraction import Contracting, Settling
from certify.kernel.claims.principles.decrease import Squeeze, Stage, kept_in, read_function, step_change
from certify.kernel.claims.principles.recurrence import Recurrence
from certify.kernel.claims.runs import Runs
from certify.kernel.claims.sets import Cell, read_shapes
from certify.kernel.errors import InputError, Rejected
from certify.numerics.program import FloatProgram
from certify.prover.obligations import FalseObligation, Search
from certify.prover.outcomes import Undecided
from tests.paths import CORPUS


def claim_of(field=None, region=None, **keywords):
    region = region or dict.fromkeys(field or keywords["map"], (-1, 1))
    keywords = keywords if "goal" in keywords else {"converges": True, **keywords}
    return Runs(certify.Problem(field, region, **keywords).statement)


def false_one(obligations):
    """The purpose of an obligation that has a counterexample, or None if all are proved."""
    try:
        Search(20).prove(obligations)
    except FalseObligation as false:
        return false.obligation.key.purpose
    return None


def stage(claim, function, levels, falls, from_start=True, before=None):
    hint = {"from_start": from_start, "descents": [{"function": function, "levels": levels, "falls": falls}]}
    return Stage(claim.dynamics, claim.start, before or kept_in(claim.system.region), hint)


def whole(claim):
    return kept_in(claim.system.region).zone


def contraction(claim, **changes):
    names = list(claim.system.state)
    hint = {"box": {}, "matrix": [{name: "1"} for name in names], "euclidean": False, "gap": "0.01", "radius": "0"}
    return Contracting(claim.dynamics, hint | {"point": dict.fromkeys(names, "0")} | changes)


def settling(claim, function, **changes):
    hint = {"function": function, "weight": "0.001", "power": 4, "point": dict.fromkeys(claim.system.state, "0")}
    return Settling(claim.dynamics, hint | changes).obligations(whole(claim).goal())


def recurrence(claim, box, period=1, sign="1"):
    ends = {name: list(pair) if isinstance(pair, tuple) else [pair, pair] for name, pair in box.items()}
    matrix = [{name: sign} for name in claim.system.state]
    return Recurrence(claim, {"box": ends, "period": period, "matrix": matrix, "start": 1})


@pytest.mark.parametrize(("rate", "time"), [("0.5", 10), (None, 9.9)])
def test_the_time_is_the_drop_over_the_fall(rate, time):
    descent = stage(claim_of({"x": "-x"}, rate=rate), "Abs(x)**2", ["1", "0.505", "0.01"], ["0.1", "0.1"])
    assert float(descent.arrival().time) == time
    assert false_one(descent.obligations()) == "falls"
    assert false_one(stage(claim_of({"x": "-x"}, rate=rate), "x**2", ["1", "0.25"], ["0.1"]).obligations()) is None


def test_times_add_along_a_chain_but_not_for_stages_from_the_start():
    claim = claim_of({"x": "-x"})
    first = stage(claim, "x", ["1", "0.5"], ["0.25"]).arrival()
    assert stage(claim, "-x", ["1", "0.5"], ["0.1"], False, first).arrival().time == 7
    assert stage(claim, "-x", ["1", "0.5"], ["0.1"], True, first).arrival().time == 5


def test_a_stage_from_the_start_may_not_assume_what_holds_only_later():
    claim = claim_of({"x": "-x", "y": "3*x - y"}, {"x": (0, 1), "y": (0, 9)}, start={"y": 0})
    first = stage(claim, "x", ["1", "0.01"], ["0.001"]).arrival()
    assert false_one(stage(claim, "y", ["0.1", "0.1"], ["0.01"], True, first).obligations()) == "falls"
    assert false_one(stage(claim, "y", ["0.1", "0.1"], ["0.01"], False, first).obligations()) == "entry"


@pytest.mark.parametrize("rate", ["0.1", None])
def test_a_function_that_falls_but_stalls(rate):
    claim = claim_of({"x": "-x*(x - 0.5)**2"}, start={"x": (0.6, 1)}, rate=rate)
    assert false_one(stage(claim, "x", ["1", "0.1"], ["1e-9"]).obligations()) == "falls"


def test_a_run_that_crosses_the_goal_and_leaves():
    claim = claim_of(map={"x": "Max(x - 0.1, 1 - 20*x)"}, region={"x": (0, 1)}, goal={"x": (0, 0.2)})
    assert false_one(stage(claim, "x", ["1", "0.2"], ["0.05"]).obligations()) == "stays"
    passing = claim_of({"x": "-1 - x"}, goal={"x": (-0.1, 0.1)})
    assert false_one(in_goal(passing, stage(passing, "x", ["1", "0.1"], ["0.5"]).arrival().zone)) == "goal"


def test_parameters_that_switch():
    """Each fixed a is stable with a function of its own, but switching drives runs outward."""
    field = {"x": "-0.1*x + (2.5 + 1.5*a)*y", "y": "-(2.5 - 1.5*a)*x - 0.1*y"}
    claim = claim_of(field, parameters={"a": (-1, 1)})
    own = "(2.5 - 1.5*a)*x**2 + (2.5 + 1.5*a)*y**2"
    with pytest.raises(InputError, match="a"):
        stage(claim, own, ["5", "0.1"], ["0.001"])
    with pytest.raises(InputError, match="a"):
        settling(claim, own)
    assert false_one(stage(claim, "x**2 + 4*y**2", ["5", "0.1"], ["0.001"]).obligations()) == "falls"


def test_an_equilibrium_that_moves_with_a_parameter():
    claim = claim_of({"x": "w - x"}, parameters={"w": (-0.01, 0.01)})
    with pytest.raises(Rejected, match="all their values"):
        contraction(claim, radius="10")
    with pytest.raises(InputError, match="w"):
        contraction(claim, point={"x": "w"})
    assert false_one(contraction(claim).local()) == "residual"


def test_a_flow_that_is_not_unique():
    """One solution rests at 0, and others leave it at any time."""
    claim = claim_of({"x": "sqrt(Abs(x))*(1 - x)"}, {"x": (0, 1)}, start={"x": 0})
    assert false_one(stage(claim, "x", ["0", "0"], ["1e-9"]).obligations()) == "falls"
    assert false_one(contraction(claim, box={"x": ["0", "0"]}).local()) == "smooth"
    with pytest.raises(Rejected, match="at least one fall"):
        stage(claim, "x", ["0"], [])


@pytest.mark.parametrize("function", ["x + 0*log(x)", "x + 0/x", "sqrt(x)**2"])
def test_a_hint_that_is_undefined_somewhere(function):
    claim = claim_of({"x": "-0.1 - x"}, rate="0.1")
    assert false_one(stage(claim, function, ["1", "0.5"], ["0.001"]).obligations()) == "defined"
    assert false_one(settling(claim, function)) in ("defined", "falls")


def squeeze(claim, box, time):
    return Squeeze(claim.dynamics, kept_in(claim.system.region), {"box": box, "time": time})


@pytest.mark.parametrize(("rate", "enough", "short"), [(None, "11", "9"), ("0.1", "110", "90")])
def test_walls_move_no_faster_than_the_runs(rate, enough, short):
    claim, box = claim_of({"x": "0.9*y - x", "y": "0.9*x - y"}, rate=rate), {name: ["-0.5", "0.5"] for name in "xy"}
    assert false_one(squeeze(claim, box, enough).obligations()) is None
    assert false_one(squeeze(claim, box, short).obligations()) == "keeps up"
    assert false_one(squeeze(claim, {"x": box["x"]}, "10000").obligations()) == "keeps up"
    assert list(map(float, squeeze(claim, box, enough).arrival().zone.goal().box[1])) == [-0.5, 0.5]


def test_a_step_may_jump_across_a_shrinking_box():
    claim = claim_of(map={"x": "Min(1, -2*x)"})
    assert false_one(squeeze(claim, {"x": ["-1", "0.5"]}, "100").obligations()) == "keeps up"
    for box, time in (["-2", "0"], "1"), (["0.5", "0"], "1"), (["0", "1"], "1.5"), (["0", "1"], "0"):
        with pytest.raises(Rejected):
            squeeze(claim, {"x": box}, time)


def test_a_kink_has_no_derivative():
    claim = claim_of({"x": "-x"})
    assert false_one(stage(claim, "x + Abs(x - 0.5)/2", ["2", "0.4"], ["0.001"]).obligations()) == "smooth"


def test_a_chain_drops_a_strict_constraint_and_those_that_may_rest_on_it():
    system = claim_of({"x": "-x"}).system
    (shape,) = read_shapes([{"constraints": ["x**2 <= 0.5", "x > 0", "log(x) <= 0"]}], "set")
    assert [given.relation for given in kept_in(Cell(system, "set", shape)).zone.goal().given] == [">="]


@pytest.mark.parametrize(("levels", "falls"), [(["1", "2"], ["1"]), (["2", "1"], ["0"]), (["2", "1"], []), ([], [])])
def test_levels_fall_by_positive_amounts(levels, falls):
    with pytest.raises(Rejected):
        stage(claim_of({"x": "-x"}, rate="0.1"), "x", levels, falls)


@pytest.mark.parametrize("function", ["x**3*y - 2*x", "log(2 + x*y)/(3 + y)", "exp(x)*Max(x, y) + sqrt(2 + x)", "7"])
def test_the_change_in_a_step_is_the_difference_of_values(function):
    claim = claim_of({"x": "y - x", "y": "-x*y"}, rate="0.3")
    expression = read_function(claim.system, function, "test")
    values = FloatProgram([expression.node, step_change(claim.dynamics, expression)], [0, 1]).values
    x, y = np.random.default_rng(0).uniform(-1, 1, (2, 20))
    before, after = values(np.array([x, y])), values(np.array([x + 0.3 * (y - x), y - 0.3 * x * y]))
    assert before[1] == pytest.approx(after[0] - before[0])


@pytest.mark.parametrize("euclidean", [False, True])
@pytest.mark.parametrize("rate", ["0.1", "1.9", None])
def test_the_gap_is_no_wider_than_the_true_one(euclidean, rate):
    claim, true = claim_of({"x": "-x", "y": "-y"}, rate=rate), 0.1 if rate else 1
    assert false_one(contraction(claim, euclidean=euclidean, gap=str(true * 0.99)).local()) is None
    assert false_one(contraction(claim, euclidean=euclidean, gap=str(true * 1.01)).local()) == "row"


def test_steps_spiral_out_although_the_flow_contracts():
    field = {"x": "y - 0.02*x", "y": "-x - 0.02*y"}
    assert false_one(contraction(claim_of(field), euclidean=True).local()) is None
    assert false_one(contraction(claim_of(field, rate="0.1"), euclidean=True, gap="1e-9").local()) == "row"
    assert false_one(settling(claim_of(field, rate="0.1"), "x**2 + y**2")) == "falls"


def test_contraction_needs_the_runs_and_the_point_in_its_box():
    claim, box = claim_of({"x": "x - x**3"}), {"x": ["0.9", "1"]}
    assert false_one(contraction(claim, box=box, point={"x": "1"}).obligations(whole(claim).goal())) == "near"
    assert false_one(contraction(claim, box=box, point={"x": "-1"}).local()) == "point"


@pytest.mark.parametrize("euclidean", [False, True])
def test_the_enclosure_holds_the_equilibrium(euclidean):
    claim = claim_of({"x": "sqrt(0.5) - x"}, rate="0.1")
    hint = {"gap": "0.09", "point": {"x": "0.7"}, "matrix": [{"x": "0.001"}], "euclidean": euclidean}
    assert false_one(contraction(claim, **hint, radius="0.007").local()) == "residual"
    principle = contraction(claim, **hint, radius="0.008")
    assert false_one(principle.local()) is None
    low, high = (float(str(end)) for end in principle.limit()["x"])
    assert low < math.sqrt(0.5) < high


def test_a_function_that_only_never_rises_shows_no_convergence():
    assert false_one(settling(claim_of({"x": "y", "y": "-x"}), "x**2 + y**2")) == "falls"
    assert false_one(settling(claim_of({"x": "-x", "y": "0"}), "x**2 + y**2")) == "falls"
    assert false_one(settling(claim_of({"x": "-x**3"}), "x**2")) is None


@pytest.mark.parametrize("change", [{"weight": "0"}, {"power": 3}, {"power": 0}])
def test_the_fall_must_measure_the_distance(change):
    with pytest.raises(Rejected):
        settling(claim_of({"x": "-x"}), "x**2", **change)


def test_no_periodic_orbit_is_claimed_around_an_equilibrium_or_for_steps():
    field = {"x": "y - x", "y": "-x - y"}
    spiral = claim_of(field)
    with pytest.raises((FalseObligation, Undecided)):
        Search(20).prove(circles(spiral, whole(spiral)))
    for claim in claim_of(field, rate="0.1"), claim_of(field, parameters={"a": (0, 1)}), claim_of(field | {"z": "1"}):
        with pytest.raises(Rejected):
            list(circles(claim, whole(claim)))


def test_a_point_refutes_a_goal_only_if_it_rests_in_the_start_outside_the_goal():
    claim = claim_of({"x": "x*(x - 0.5)*(x + 0.5)"}, start={"x": (0, 1)}, goal={"x": (0.4, 0.6)})
    verdicts = {x: false_one(stays_away(claim, recurrence(claim, {"x": x}))) for x in ("0", "0.1", "0.5", "-0.5")}
    assert verdicts == {"0": None, "0.1": "face", "0.5": "outside", "-0.5": "start"}


def test_a_sign_change_at_a_pole_is_no_equilibrium():
    claim = claim_of({"x": "1/x"})
    assert false_one(recurrence(claim, {"x": ("-0.1", "0.1")}).obligations()) == "defined"


def test_one_equilibrium_does_not_refute_convergence():
    claim = claim_of({"x": "a - x"}, family={"a": (0, 1)}, rate="0.5")
    rest, other = recurrence(claim, {"x": "0", "a": "0"}, 2), recurrence(claim, {"x": "1", "a": "1"})
    assert false_one(never_settles(claim, [rest])) == "moves"
    for pair in [rest, rest], [rest, other]:
        with pytest.raises(Rejected, match="meet, or have different constants"):
            list(never_settles(claim, pair))


@pytest.mark.parametrize(("name", "part"), [("goal-ring", "goal"), ("converges-contraction", "converges")])
def test_a_chain_with_no_stages_is_rejected(name, part):
    document = json.loads((CORPUS / "proved" / f"{name}.json").read_bytes())
    document["proof"][part]["chain"]["stages"] = []
    assert certify.check(json.dumps(document).encode()).verdict == "rejected"
