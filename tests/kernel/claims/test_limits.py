"""A hint past a stated limit is rejected by a message that names the limit, before any work is done on it."""

import json

import pytest

from certify.kernel.certificate import verify
from certify.kernel.claims.frames import Frame
from certify.kernel.claims.scope import Scope
from certify.kernel.claims.statement import Statement
from certify.kernel.errors import InputError, OutOfTime, Rejected
from tests.paths import CORPUS
from tests.soundness.certificates import statement

STAGE = "goal", "chain", "stages", 0
# A proved certificate, the path in its proof to a list, and the greatest length of that list.
LISTS = [
    ("runs-walls", ("safety", "steps"), 10_000),
    ("runs-cover", ("safety", "steps", 0, 4), 200_000),
    ("goal-steps", STAGE[:-1], 1000),
    ("goal-steps", (*STAGE, "descents"), 40_000),
    ("goal-steps", (*STAGE, "descents", 0, "levels"), 1000),
    ("probability-normal", ("barriers",), 50_000),
    ("probability-normal", ("barriers", 0, "times"), 100),
    ("probability-normal", ("barriers", 0, "terms"), 5000),
]


def proved(name):
    return json.loads((CORPUS / "proved" / f"{name}.json").read_bytes())


def check(document):
    return verify(json.dumps(document).encode())


@pytest.mark.parametrize(("name", "path", "limit"), LISTS)
def test_a_list_that_is_too_long(name, path, limit):
    document = proved(name)
    entries = document["proof"]
    for key in path:
        entries = entries[key]
    entries += [0] * (limit + 1 - len(entries))
    with pytest.raises(Rejected, match=f"limit of {limit:,} "):
        check(document)


def test_a_chain_of_too_many_cells():
    document = proved("runs-chain")
    document["proof"]["safety"]["steps"][0] = ["chain", *[{}] * 1001]
    with pytest.raises(Rejected, match="limit of 1,000 sets"):
        check(document)


@pytest.mark.parametrize(
    ("hints", "limit"), [({"steps": 10**6 + 1}, "1,000,000 steps"), ({"parameters": [0] * 2_000_001}, "2,000,000")]
)
def test_a_run_that_is_too_long(hints, limit):
    data = {"map": {"x": "x + 1"}, "region": {"x": ["0", "1"]}, "claim": {"kind": "runs"}}
    proof = {"verdict": "refuted", "run": {"from": {"x": "0"}, "fails": "leaves"} | hints}
    with pytest.raises(Rejected, match=f"limit of {limit}"):
        check(proved("runs-chain") | {"statement": data, "proof": proof})


def scope(size, check_time=lambda: None):
    names = [f"x{k:04}" for k in range(size)]
    data = statement(dict.fromkeys(names, (0, 1)), dynamics=dict.fromkeys(names, "0"))
    return Scope(Statement(data), check_time)


def test_a_matrix_that_is_too_large():
    with pytest.raises(InputError, match="limit of 1,000 variables"):
        Frame(scope(1001), [])
    variables = scope(300)
    with pytest.raises(InputError, match="rows times its bits"):
        Frame(variables, [{name: "1e3999"} for name in variables.state])
    triangular = Frame(variables, [{"x0000": "1e-30", name: "1"} for name in variables.state])
    with pytest.raises(InputError, match="off the diagonal"):
        assert triangular.inverse


def test_reading_expressions_keeps_to_the_time_limit():
    def expired():
        raise OutOfTime

    with pytest.raises(OutOfTime):
        scope(1, expired)
