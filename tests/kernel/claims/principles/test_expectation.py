"""Hand-written barriers: the kernel accepts the true bound, and rejects each false neighbour."""

import json
from copy import deepcopy

import numpy as np
import pytest
from mpmath import exp, log, mpf, quad

from certify.kernel.certificate import verify
from certify.kernel.claims.kinds.probability import obligations
from certify.kernel.claims.noise import NoisyRuns
from certify.kernel.claims.statement import Statement
from certify.kernel.errors import InputError, Rejected
from certify.kernel.expressions.syntax import parse
from certify.kernel.goals.checker import Checker
from certify.numerics.program import FloatProgram
from certify.prover.obligations import FalseObligation, Search

STATEMENT = {
    "noise": {"w": "normal(0, 1)"},
    "dynamics": {"x": "-x + w"},
    "region": {"x": ["-1", "1"]},
    "start": [{"x": ["0", "0"]}],
    "claim": {"kind": "probability", "rate": "0.1", "steps": 10, "probability": "0.5"},
}
FOR_EVER = STATEMENT | {"claim": {"kind": "probability", "schedule": "0.01/(t + 1)**0.5", "probability": "0.999"}}


def barriers(slope, end, start, leak, **more):
    offsets = dict.fromkeys(["0", str(end)], str(0.1 - slope))
    return [
        {"covers": [wall], "times": [0, end], "start": start, "leaks": [leak], **deepcopy(more)}
        | {"terms": [{"slopes": {"x": str(sign * slope)}, "offsets": dict(offsets)}]}
        for wall, sign in (("x high", 1), ("x low", -1))
    ]


def hints(**changes):
    return {"anchor": {"x": "0"}, "barriers": [own | changes for own in barriers(10, 10, "-9.8", "-7.5")]}


def tail_hints(**changes):
    tail = {"span": "2", "size": "0.0072", "depth": "40", "excess": "2"} | changes
    return {"anchor": {"x": "0"}, "barriers": barriers(100, 1, "-99", "-50", tail=tail)}


def outcome(data, proof):
    """The label of a false goal, or why the hints are rejected, or `proved` once the kernel has replayed them."""
    statement = Statement(data)
    try:
        needed = obligations(NoisyRuns(statement), parse(data["claim"]["probability"]), Checker(), proof)
        goals = {label: steps for each in needed for label, steps in Search(None).prove([each]).items()}
    except FalseObligation as false:
        with pytest.raises(Rejected):
            replayed(data, proof, {})
        return false.obligation.label
    except (Rejected, InputError) as error:
        return str(error)
    return replayed(data, proof, goals)


def replayed(data, proof, goals):
    document = {"format": "certify certificate", "version": 1, "statement": data}
    return verify(
        json.dumps(document | {"proof": proof | {"verdict": "proved", "goals": goals}}).encode()
    ).finding.verdict


def claiming(data, **keys):
    return data | {"claim": {key: value for key, value in (data["claim"] | keys).items() if value is not None}}


def test_true_bounds_are_accepted():
    assert outcome(STATEMENT, hints()) == "proved"
    assert outcome(FOR_EVER, tail_hints()) == "proved"


def test_one_draw_does_not_count_as_two_independent_ones():
    two = {"noise": {"v": "normal(0, 1)", "w": "normal(0, 1)"}}
    assert outcome(STATEMENT | two | {"dynamics": {"x": "-x + 0.7*v + 0.7*w"}}, hints()) == "proved"
    assert outcome(STATEMENT | two | {"dynamics": {"x": "-x + 0.7*w + 0.7*w"}}, hints()).startswith("decrease")
    hidden = {"definitions": {"v": "w*(1 + x**2/100)"}, "dynamics": {"x": "-x + 0.7*v + 0.7*w"}}
    assert outcome(STATEMENT | hidden, hints()).startswith("decrease")


def test_a_draw_that_two_variables_share_is_one_draw():
    region = {"x": ["-1", "1"], "y": ["-1", "1"]}
    runs = NoisyRuns(Statement(STATEMENT | {"dynamics": {"x": "w", "y": "w"}, "region": region}))
    for sign, expected in (1, 2), (-1, 0):
        ((_, exponent),) = runs.moment({"x": runs.graph.one, "y": runs.graph.node(sign)}).terms
        assert exponent.rational == expected


@pytest.mark.parametrize("schedule", ["0.007", "0.005/log(t + 3)", "0.005 + 0.001/(t + 1)", "0.007/(t + 1)**0.01"])
def test_a_tail_that_is_not_summable_is_rejected(schedule):
    assert "not summable" in outcome(claiming(FOR_EVER, schedule=schedule), tail_hints())


def test_a_fixed_rate_for_ever_is_rejected():
    for_ever = claiming(STATEMENT, steps=None)
    assert "'tail' is missing" in outcome(for_ever, hints())
    assert "not summable" in outcome(claiming(FOR_EVER, schedule=None, rate="0.005"), tail_hints())


def test_a_barrier_that_is_below_1_somewhere_outside_is_rejected():
    low = hints()
    low["barriers"][0]["terms"][0]["offsets"]["10"] = "-10.1"
    assert outcome(STATEMENT, low) == "cover 1 1 x high"
    # This one is above 1 on the wall and falls beyond it. The anchor tells.
    backwards = hints()
    backwards["barriers"][0]["terms"] = [{"slopes": {"x": "-1"}, "offsets": {"0": "1.1", "10": "1.1"}}]
    assert "anchor 1 1" in false_labels(STATEMENT, backwards)
    assert "anchor x high" in false_labels(STATEMENT, backwards | {"anchor": {"x": "2"}})


def false_labels(data, proof):
    found = []
    for obligation in obligations(NoisyRuns(Statement(data)), parse("0.5"), Checker(), proof):
        try:
            Search(None).prove([obligation])
        except FalseObligation:
            found.append(obligation.label)
    return found


FALSE_NEIGHBOURS = [
    (claiming(STATEMENT, probability="0.999"), hints(), "risk"),
    (claiming(STATEMENT, steps=11), hints(), "a barrier must end at the last step"),
    (STATEMENT, hints(start="-10"), "start"),
    (STATEMENT, hints(leaks=["-12"]), "decrease"),
    (STATEMENT, hints(times=[0, 20, 10], leaks=["-7", "-7"]), "the times of a barrier must rise"),
    (STATEMENT, hints(covers=["x high"]), "kept outcome 1 x low"),
    (STATEMENT, hints(covers=["x up"]), "there is no hazard"),
    (STATEMENT, hints(fence={"slopes": {"x": "1"}, "limit": "0"}), "cover"),
    (STATEMENT | {"avoid": [{"x": ["0.5", "0.6"]}]}, hints(), "no barrier covers avoid 1"),
    (STATEMENT | {"start": [{"x": ["2", "3"]}]}, hints(), "start in box"),
    (STATEMENT | {"noise": {"w": "normal(0, x)"}}, hints(), "law w 1"),
    (STATEMENT | {"noise": {"w": "normal(1, 1)"}}, hints(), "decrease"),
    (STATEMENT | {"noise": {"w": "exponential(0.9)"}}, hints(), "moment"),
    (STATEMENT | {"dynamics": {"x": "-x + w + 0*log(9 + w)"}}, hints(), "defined outcome"),
    (STATEMENT | {"dynamics": {"x": "-x + w**2/100"}}, hints(), "the step of x is not an affine function"),
    (STATEMENT | {"dynamics": {"x": "-x + w + p"}, "parameters": {"p": ["0", "0.5"]}}, hints(), "decrease"),
    (claiming(FOR_EVER, schedule="0.01/(t + 1)**0.5 - 0.01/(t + 1)**0.4"), tail_hints(), "size"),
    (FOR_EVER, tail_hints(size="0.007"), "envelope"),
    (FOR_EVER, tail_hints(span="1"), "envelope"),
    (FOR_EVER, tail_hints(depth="80"), "tail"),
    (FOR_EVER, tail_hints(excess="0.5"), "excess"),
]


@pytest.mark.parametrize(("data", "proof", "reason"), FALSE_NEIGHBOURS)
def test_false_neighbours_are_rejected(data, proof, reason):
    assert outcome(data, proof).startswith(reason)


DENSITIES = {
    "normal(0.5, 2)": (lambda w: exp(-((w - 0.5) ** 2) / 8), [-30, 0, 30]),
    "uniform(-1, 9)": (lambda w: 1, [-1, 9]),
    "exponential(2)": (lambda w: exp(-2 * w), [0, 5, 80]),
}


@pytest.mark.parametrize("law", DENSITIES)
@pytest.mark.parametrize("slope", ["-2", "-0.1", "0", "0.3", "1.5"])
def test_each_moment_is_at_least_the_integral_and_near_it(law, slope):
    density, ends = DENSITIES[law]
    runs = NoisyRuns(Statement(STATEMENT | {"noise": {"w": law}, "dynamics": {"x": "w"}}))
    ((_, exponent),) = runs.moment({"x": runs.system.lower("slope", parse(slope))}).terms
    bound = FloatProgram([exponent], []).values(np.empty((0, 1)))[0, 0]
    true = log(quad(lambda w: density(w) * exp(mpf(slope) * w), ends) / quad(density, ends))
    assert true - 1e-9 <= bound <= true + 0.5
