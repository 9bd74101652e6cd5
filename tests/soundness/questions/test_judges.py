"""Each judge objects to wrong answers."""

import random
from fractions import Fraction

import pytest

from ..campaign import Wrong
from ..cases import Case, tables
from ..problems import draw
from ..writing import ask
from . import equilibria, prove, qos, rate, sweep

LINE = {"x": (-1, 1)}


def objects(judge, *arguments):
    try:
        list(judge(*arguments, random.Random(0)))
    except Wrong:
        return True
    return False


def test_planted_violations_of_any_size_are_seen():
    rng = random.Random(0)
    assert sum(objects(prove.judge, draw(rng, Fraction(-1, 10**30)), "proved", None) for _ in range(30)) >= 20


@pytest.mark.parametrize(
    ("field", "verdict", "witness"),
    [
        ("1 + 1e-30 - (x - 1/3001)**2", "proved", None),  # only Z3 can find this
        ("1.01*sin(3*x)", "proved", None),  # only the search in floats can find this
        ("x/2", "refuted", {"x": "1"}),
        ("x/2", "refuted", {"x": "3"}),
        ("2*x", "undefined", {"x": "1"}),
        ("1/(x + 2)", "undefined", {"x": ["-1", "1"]}),
    ],
)
def test_wrong_verdicts(field, verdict, witness):
    assert objects(prove.judge, Case("wrong", tables(LINE, map={"x": field})), verdict, witness)


def test_a_flow_that_leaves_through_a_curved_boundary():
    data = tables({}, dynamics={"x": "1.1*sin(2*y) - x", "y": "-y"}, constraints=["x**2 + y**2 <= 1/4"])
    assert objects(prove.judge, Case("wrong", data, window=dict.fromkeys("xy", (-8, 8))), "proved", None)


@pytest.mark.parametrize(
    "change",
    [
        {"proved_rate": "2", "refuted_rate": "2.001"},
        {"proved_rate": "1.998", "refuted_rate": "1.999"},
        {"proved_rate": "1"},
        {"safe_rates": "none"},
        {"safe_rates": "all"},
    ],
)
def test_wrong_rates(change):
    case = Case("wrong", tables(LINE, dynamics={"x": "-x"}))
    facts = {"verdict": "proved", "safe_rates": "bracketed", "convex": True, "witness": {"x": "1"}}
    facts |= {"proved_rate": "1.999", "refuted_rate": "2"}
    assert not objects(rate.judge, case, facts, "0.01")
    assert objects(rate.judge, case, facts | change, "0.01")


@pytest.mark.parametrize(
    ("safe", "unsafe"), [(["0", "1"], ["1", "2"]), (["0", "0.9"], ["0.9", "2"]), (["0", "0.9"], ["1", "2"])]
)
def test_wrong_parts(safe, unsafe):
    case = Case("wrong", tables(LINE, dynamics={"x": "knob - x"}, family={"knob": ["0", "2"]}))
    parts = [{"verdict": "proved", "ranges": {"knob": safe}}, {"verdict": "refuted", "ranges": {"knob": unsafe}}]
    assert objects(sweep.judge, case, "family", parts)


@pytest.mark.parametrize(
    "change",
    [
        {"equilibria": []},
        {"equilibria": [], "complete": False, "undecided": [{"x": ["0.1", "1"]}]},
        {"equilibria": [{"x": ["0", "0"]}, {"x": ["0.5", "0.6"]}]},
        {"equilibria": [{"x": ["0", "0"]}, {"x": ["0", "0.1"]}]},
        {"contraction": {"factor": "0.49", "norm": "Abs(x)"}},
    ],
)
def test_wrong_equilibria(change):
    case = Case("wrong", tables(LINE, map={"x": "x/2"}), [{"x": "0"}])
    facts = {"equilibria": [{"x": ["0", "0"]}], "complete": True, "contraction": {"factor": "0.5", "norm": "Abs(x)"}}
    assert not objects(equilibria.judge, case, facts)
    assert objects(equilibria.judge, case, facts | change)


@pytest.mark.parametrize(
    "change",
    [
        {"verdict": "refuted"},
        {"equilibrium": {"x": ["0.99", "1.01"], "y": ["0.99", "1.01"]}},
        {"conditions": {"weak": False, "strict": True, "zero": True, "nonnegative": True}},
        {"noise": "1"},
        {"step": "100"},
    ],
)
def test_wrong_qos(change):
    data = {"utilities": {"x": "x/(1 + 4*y**2)", "y": "y/(1 + 4*x**2)"}, "targets": {"x": "0.2", "y": "0.2"}}
    data |= {"region": {"x": ["0", "2"], "y": ["0", "2"]}, "noise": "0.02"}
    case = Case("wrong", data, [dict.fromkeys("xy", Fraction(1, 4))])
    facts = ask("qos", case, timeout=60).to_json()
    assert not objects(qos.judge, case, facts)
    assert objects(qos.judge, case, facts | change)
