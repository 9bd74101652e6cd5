"""A theorem about all runs from an empty start would be true of any system, so the kernel asks for a point of it."""

import json

import pytest

import certify
from certify.kernel.claims.principles.start import require_inhabited
from certify.kernel.claims.runs import Runs
from certify.kernel.claims.statement import Statement
from certify.kernel.errors import InputError, Rejected
from certify.kernel.goals.checker import Checker
from certify.prover.inhabitant import point_of_start
from certify.prover.obligations import Search

STATEMENT = {"map": {"x": "x/2", "y": "y/2"}, "region": {"x": ["-2", "2"], "y": ["-2", "2"]}, "claim": {"kind": "runs"}}
CIRCLE, TWO_CURVES = ["x**2 + y**2 == 3"], ["x**2 + y**2 == 3", "x*y == 1"]


def starting(*constraints, **bounds):
    return STATEMENT | {"start": [{"constraints": list(constraints), **bounds}]}


def point(x="0", y="0", solved=None, faces=None, cell=1, **others):
    box = {name: [side, side] if type(side) is str else side for name, side in ({"x": x, "y": y} | others).items()}
    return {"inside": {"cell": cell, "solved": solved or {}, "box": box, "faces": faces or {}}}


def checked(statement, proof):
    document = {"format": "certify certificate", "version": 1, "statement": statement, "proof": proof}
    return certify.check(json.dumps(document).encode(), jobs=1)


def verdict(statement, inside):
    safety = {"steps": [["stays"]], "goals": {}} | inside
    return checked(statement, {"verdict": "proved", "safety": safety}).verdict


def test_a_start_with_no_point_proves_nothing():
    """Each goal about this start holds, since no point meets its hypothesis."""
    statement = starting("x**2 <= -1") | {"avoid": [{"x": ["-1", "1"]}]}
    excluded = {"step 1 start x low": [["exclude", 1]], "step 1 start x high": [["exclude", 1]]}
    steps = [["chain", {"x": ["1.5", "1.5"]}], ["stays"], ["misses", 1, 0]]
    proof = {"verdict": "proved", "safety": {"steps": steps, "goals": excluded}}
    assert "nothing shows that the start has a point" in str(
        checked(statement | {"map": {"x": "1.5", "y": "0"}}, proof)
    )


def test_nor_does_it_with_noise():
    claim = {"kind": "probability", "probability": "1", "until_exit": True, "steps": 9}
    statement = starting("x**2 <= -1") | {"noise": {"w": "normal(0, 1)"}, "claim": claim}
    proof = {"verdict": "proved", "barriers": [], "anchor": {"x": "0", "y": "0"}, "goals": {}}
    assert checked(statement, proof).verdict == "rejected"
    assert checked(statement | {"start": [{"constraints": ["x**2 <= 1"]}]}, proof | point()).verdict == "proved"


UNTIL_EXIT = {"claim": {"kind": "runs", "until_exit": True}, "constraints": ["x <= 1"]}
POSITIVE = {"family": {"c": "positive"}}


@pytest.mark.parametrize(
    ("statement", "inside", "expected"),
    [
        (starting(x=["0", "1"]), {}, "proved"),
        (starting(x=["1", "0"]), {}, "rejected"),
        (STATEMENT | {"constraints": ["x**2 <= -1"]}, {}, "rejected"),
        (starting("x >= 1"), point("1"), "proved"),
        (starting("x > 1"), point("1"), "rejected"),
        (starting("x >= 1"), point("1", cell=2), "rejected"),
        (starting("x >= 1", x=["0", "0.5"]), point("1"), "rejected"),
        (starting(x=["1.5", "2"]) | UNTIL_EXIT, {}, "rejected"),
        (starting(x=["1.5", "2"]) | UNTIL_EXIT, point("1.5"), "rejected"),
        (starting(x=["1", "2"]) | UNTIL_EXIT, point("1"), "proved"),
        (starting("x == sqrt(2)"), point(solved={"x": "sqrt(2)"}), "proved"),
        (starting("x == sqrt(5)"), point(solved={"x": "sqrt(5)"}), "rejected"),
        (starting("x**2 == -1"), point(solved={"x": "sqrt(-1)"}), "rejected"),
        (starting("x == 1"), point(), "rejected"),
        (starting(*CIRCLE), point(["1.7", "1.8"], faces={"x": ["1"]}), "proved"),
        (starting(*CIRCLE), point(["1.5", "1.6"], faces={"x": ["1"]}), "rejected"),
        (starting(*CIRCLE), point(["1.5", "1.6"], faces={"x": ["0"]}), "rejected"),
        (starting(*CIRCLE, "x < 1.73"), point(["1.7", "1.8"], faces={"x": ["1"]}), "rejected"),
        (starting("x == 1", "x == 0"), point(["-2", "2"], faces={"x": ["1", "0"], "y": ["0", "0"]}), "rejected"),
        (starting("x == 1", "x == 0"), point(["-2", "2"], faces={"x": ["1", "0"]}), "rejected"),
        (starting("c <= 1") | POSITIVE, point(_c="0.25"), "proved"),
        (starting("c <= 0") | POSITIVE, point(_c="0"), "rejected"),
    ],
)
def test_the_hint_shows_only_a_true_point(statement, inside, expected):
    assert verdict(statement, inside) == expected


@pytest.mark.parametrize(
    "constraints",
    [
        CIRCLE,
        TWO_CURVES,
        ["cos(x) == x", "y == x"],
        ["x == pi/2", "y == sqrt(2)"],
        ["(x - 0.123)**2 + (y - 1.7)**2 < 1e-12"],
    ],
)
@pytest.mark.parametrize("reach", ["2", "pi"])
def test_the_search_finds_a_point_of_a_thin_start(constraints, reach):
    region = {name: [f"-{reach}", reach] for name in "xy"}
    claim = Runs(Statement(starting(*constraints) | {"region": region}))
    with pytest.raises(Rejected):
        require_inhabited(claim, Checker(), {})
    require_inhabited(claim, Checker(), point_of_start(claim, Search(20)))


@pytest.mark.parametrize("constraints", [["x > 1", "x <= 1"], [*CIRCLE, "x*y == 1.6"]])
def test_the_search_calls_an_empty_start_bad_input(constraints):
    with pytest.raises(InputError, match="the start is empty"):
        point_of_start(Runs(Statement(starting(*constraints))), Search(20))
