"""Whole certificates about runs, written by hand. Each forgery is a true proof with one thing changed."""

import json
from copy import deepcopy

import pytest

import certify
from certify.kernel.claims.noise import NoisyRuns
from certify.kernel.claims.obligations import Key, distinct
from certify.kernel.claims.principles.cuts import Cutter
from certify.kernel.claims.principles.decrease import read_function, step_change
from certify.kernel.claims.principles.safety import collected
from certify.kernel.claims.principles.subset import lies_in_set
from certify.kernel.claims.runs import Runs
from certify.kernel.claims.sets import read_shapes
from certify.kernel.claims.statement import Statement
from certify.kernel.expressions.graph import ordered
from certify.kernel.expressions.operators import SUM, VARIABLE

SAFE = {"steps": [["stays"]], "goals": {}}
LINE = {"x": ["-1", "1"]}


def verdict(document):
    header = {"format": "certify certificate", "version": 1}
    return certify.check(json.dumps(header | document).encode(), jobs=1).verdict


def changed(document, changes):
    """Each key of `changes` is a path with dots. The value None removes what is there."""
    document = deepcopy(document)
    for path, value in changes.items():
        *way, last = (int(part) if part.isdigit() else part for part in path.split("."))
        table = document
        for part in way:
            table = table[part]
        table[last] = value
        if value is None:
            del table[last]
    return document


CONTRACTION = {
    "statement": {"map": {"x": "x/2 + 0.25"}, "region": LINE, "claim": {"kind": "runs", "converges": True}},
    "proof": {
        "verdict": "proved",
        "safety": SAFE,
        "converges": {
            "chain": {"held": False, "stages": []},
            "contraction": {
                "box": {},
                "matrix": [{"x": "1"}],
                "euclidean": False,
                "gap": "0.4",
                "point": {"x": "0.4"},
                "radius": "0.125",
            },
            "goals": {},
        },
    },
}
COVER = {
    "statement": {
        "map": {"x": "-x"},
        "region": LINE,
        "start": [{"x": ["0.6", "0.9"]}],
        "avoid": [{"x": ["-0.4", "0.4"]}],
        "claim": {"kind": "runs"},
    },
    "proof": {
        "verdict": "proved",
        "safety": {"steps": [["cover", {}, 4, [3, 3], [[0, 3, 3], [3, 0, 0]]]], "goals": {}},
    },
}
ORBIT = {
    "statement": {
        "family": {"c": ["-1", "1"]},
        "map": {"x": "x + 1"},
        "region": {"x": ["0", "c"]},
        "start": [{"x": ["0", "0"]}],
        "claim": {"kind": "runs"},
    },
    "proof": {
        "verdict": "refuted",
        "run": {"from": {"x": "0"}, "constants": {"c": "0.5"}, "steps": 1, "fails": "leaves"},
    },
}
CYCLE = {"box": {"x": ["0.5", "0.5"]}, "period": 2, "matrix": [{"x": "1"}], "start": 1}
RECURRENCE = {
    "statement": {"map": {"x": "-x"}, "region": LINE, "claim": {"kind": "runs", "converges": True}},
    "proof": {"verdict": "refuted", "converges": {"recurrences": [{"recurrence": CYCLE, "goals": {}}], "goals": {}}},
}
# A coin moves x up or down by 0.1.
BARRIER = {
    "statement": {
        "noise": {"b": "bernoulli(0.5)"},
        "map": {"x": "x + 0.2*b - 0.1"},
        "region": LINE,
        "start": [{"x": ["0", "0"]}],
        "avoid": [{"x": ["0.5", "1"]}],
        "claim": {"kind": "risk", "risk": "0.91", "steps": 3, "until_exit": True},
    },
    "proof": {
        "verdict": "proved",
        "anchor": {"x": "0"},
        "barriers": [
            {
                "covers": ["avoid 1"],
                "times": [0, 3],
                "start": "-0.47",
                "leaks": ["-2.4"],
                "terms": [{"slopes": {"x": "1"}, "offsets": {"0": "-0.49", "3": "-0.49"}}],
            }
        ],
        "goals": {},
    },
}
HINT, FIRST, ONE = "proof.converges.contraction", "proof.converges.recurrences.0", "proof.barriers.0"
TWO_DRAWS = {"b": "bernoulli(0.5)", "c, d": "categorical(0.5, 0.4)"}

FORGERIES = {
    "the limit is outside the radius": (CONTRACTION, {f"{HINT}.radius": "0.09"}),
    "a small matrix hides the residual": (CONTRACTION, {f"{HINT}.radius": "0.09", f"{HINT}.matrix": [{"x": "0.001"}]}),
    "the matrix is singular": (CONTRACTION, {f"{HINT}.matrix": [{}]}),
    "the step overshoots": (CONTRACTION, {"statement.map.x": "-x", f"{HINT}.point.x": "0"}),
    "runs never enter the box": (
        CONTRACTION,
        {"statement.map.x": "Max(x, x/2 + 0.25)", f"{HINT}.box": {"x": ["0", "0.45"]}},
    ),
    "the box is reversed, and so empty": (CONTRACTION, {f"{HINT}.box": {"x": ["1", "0"]}}),
    "the limit moves with a constant": (
        CONTRACTION,
        {"statement.family": {"c": ["0", "1"]}, "statement.map.x": "x/2 + c/2"},
    ),
    "the point is undefined": (CONTRACTION, {f"{HINT}.point.x": "0.4 + 0*log(0)"}),
    "a flag that claims nothing": (CONTRACTION, {"statement.claim.until_exit": False}),
    "an image has no row": (COVER, {"proof.safety.steps.0.4": [[3, 0, 0]]}),
    "an image is put in the wrong cell": (COVER, {"proof.safety.steps.0.4": [[3, 3, 3]]}),
    "a cell touches the avoided set": (COVER, {"statement.avoid.0.x": ["-0.4", "0.5"]}),
    "a second cell of the start is left out": (COVER, {"statement.start": [{"x": ["0.6", "0.9"]}, {"x": ["0", "0"]}]}),
    "the start reaches past the box": (COVER, {"statement.start.0.x": ["0.6", "1.1"]}),
    "the step is undefined in a cell": (COVER, {"statement.map.x": "-x + 0*log(x)"}),
    "the system is a flow": (COVER, {"statement.map": None, "statement.dynamics": {"x": "-x"}}),
    "the bounds of T are reversed for the constant": (ORBIT, {"proof.run.constants.c": "-0.5"}),
    "a bound of T is undefined for the constant": (ORBIT, {"statement.region.x": ["0", "c + 0*log(-c)"]}),
    "the run ends on the boundary": (ORBIT, {"proof.run.constants.c": "1"}),
    "the first point uses the state": (ORBIT, {"proof.run.from.x": "0*x"}),
    "the period is wrong": (RECURRENCE, {f"{FIRST}.recurrence.period": 3}),
    "the cycle is an equilibrium": (RECURRENCE, {f"{FIRST}.recurrence.box.x": ["-0.5", "0.5"]}),
    "the matrix hides the motion": (RECURRENCE, {"statement.map.x": "x/2", f"{FIRST}.recurrence.matrix": [{}]}),
    "the cycle is not in the start": (RECURRENCE, {"statement.start": [{"x": ["0", "0.4"]}]}),
    "the second step is undefined": (RECURRENCE, {"statement.map.x": "-x + 0*log(x)"}),
    "the leak is too small": (BARRIER, {f"{ONE}.leaks": ["-6"]}),
    "the leak is counted once": (BARRIER, {"statement.claim.risk": "0.8"}),
    "the term vanishes at the last knot": (BARRIER, {f"{ONE}.terms.0.offsets": {"0": "-0.49"}}),
    "the barrier covers nothing": (BARRIER, {f"{ONE}.covers": []}),
    "the fence leaves out the start": (BARRIER, {f"{ONE}.fence": {"slopes": {"x": "2"}, "limit": "-1"}}),
    "a run starts in the avoided set": (BARRIER, {"statement.start": [{"x": ["0", "0"]}, {"x": ["0.5", "0.5"]}]}),
    "the probability is above 1 somewhere": (BARRIER, {"statement.noise.b": "bernoulli(0.5 - x)"}),
    "the probabilities fall short of 1": (BARRIER, {"statement.noise": TWO_DRAWS}),
    "the walls are forgotten": (BARRIER, {"statement.claim.until_exit": None}),
}


@pytest.mark.parametrize("document", [CONTRACTION, COVER, ORBIT, RECURRENCE, BARRIER])
def test_the_true_proofs_are_accepted(document):
    assert verdict(document) == document["proof"]["verdict"]


@pytest.mark.parametrize("fault", FORGERIES)
def test_a_forgery_is_rejected(fault):
    assert verdict(changed(*FORGERIES[fault])) == "rejected"


def test_each_argument_of_a_law_has_labels_of_its_own():
    statement = changed(BARRIER, {"statement.noise": {"b": "normal(log(2 + x), sqrt(1 - x))"}})["statement"]
    labels = [obligation.label for obligation in NoisyRuns(Statement(statement)).setup()]
    assert len(set(labels)) == len(labels) > 2


def structure(system, node):
    """The same for equal nodes, in whatever order their graphs were built."""
    texts = {}
    for part in ordered([node]):
        arguments = [texts[argument] for argument in part.args]
        if part.op is VARIABLE:
            texts[part] = system.name_of(part.data)
        elif part.op is SUM:
            texts[part] = str((part.data[0], sorted(zip(arguments, part.data[1], strict=True))))
        else:
            texts[part] = str((part.op.name, sorted(arguments)))
    return texts[node]


def goals_in_order(names):
    field = {"x": "y*z", "y": "-x", "z": "x - z"}
    tables = {"dynamics": {name: field[name] for name in names}, "region": dict.fromkeys(names, LINE["x"])}
    sets = {"avoid": [{"x": ["0", "1"]}, {"y": ["0", "1"]}]}
    claim = Runs(Statement(tables | sets | {"claim": {"kind": "runs", "rate": "0.1", "until_exit": True}}))
    system, key = claim.system, Key("test")
    *_, union = lies_in_set(key, system.state, claim.avoid, system.region.goal)
    (*_, step), _ = collected(Cutter(claim, system.region, "", None).chain(read_shapes([{"x": ["0", "1"]}], "")))
    change = step_change(claim.dynamics, read_function(system, "x*y", "test"))
    return [structure(system, node) for node in (union.goal.node, change, *(given.node for given in step.goal.given))]


def test_no_goal_depends_on_the_order_of_the_statements_keys():
    assert goals_in_order("xyz") == goals_in_order("zyx") == goals_in_order("yzx")


def test_the_change_of_a_product_does_not_depend_on_which_factor_was_built_first():
    def change_after_building(factors):
        tables = {"dynamics": {"x": "y", "y": "-x*y"}, "region": dict.fromkeys("xy", LINE["x"])}
        claim = Runs(Statement(tables | {"claim": {"kind": "runs", "rate": "0.1"}}))
        for text in factors:
            read_function(claim.system, text, "test")
        function = read_function(claim.system, "(x + 2)*exp(y)*log(y + 3)/(x + 4)", "test")
        return structure(claim.system, step_change(claim.dynamics, function))

    factors = ["x + 2", "exp(y)", "(x + 2)*exp(y)", "log(y + 3)", "1/(x + 4)"]
    assert change_after_building(factors) == change_after_building(factors[::-1])


def test_equal_conditions_on_equal_boxes_need_one_proof():
    claim = {"kind": "risk", "risk": "1", "steps": 9, "schedule": "log(t + 2)*log(t + 2)"}
    tables = {"noise": {"w": "normal(0, 1)"}, "dynamics": {"x": "w"}, "region": LINE, "claim": claim}
    labels = [obligation.label for obligation in distinct(NoisyRuns(Statement(tables)).sizes())]
    assert labels == ["size claim.schedule #1", "size"]
