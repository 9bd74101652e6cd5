"""False sweeps are rejected, and true ones list each part under its verdict."""

from functools import partial

import pytest
from flint import fmpq

from certify.kernel.claims.kinds.sweep import joined
from tests.kernel.claims.forging import PROVED, rejects, stated
from tests.kernel.claims.support import UNIT, flow, proved, reason, said, table, witness
from tests.kernel.goals.steps import E


def swept(data, parts, over=None):
    over = over or [*data.get("parameters", ()), *data.get("family", ())]
    return data | {"claim": {"kind": "sweep", "strict": True, "over": over, "parts": parts}}


@pytest.mark.parametrize(
    ("data", "proof", "fault"),
    table(
        spans_one_range_of_two=(
            swept(flow("b - x", parameters={"a": ["0", "1"], "b": ["0", "2"]}), ["refuted"]),
            witness("inward x high", {"x": "1", "a": "0", "b": "2"}, to={"a": "1"}, steps=[E]),
            "does not span",
        ),
        boundary_crosses_the_diagonal_only=(
            swept(
                flow("(x - 0.8)*(x - 0.1)", UNIT, family={"k": ["0", "0.5"]}, constraints=["x <= 1 - k"]),
                ["refuted"],
            ),
            witness("inward constraint 1", {"x": "0.9", "k": "0"}, to={"x": "0.95", "k": "0.5"}, steps=[E]),
            "may miss",
        ),
        undefined_low_end=(
            swept(flow("-x", parameters={"k": ["0*log(0)", "1"]}), [["k", "0.5"], "proved", "undecided"]),
            proved(),
            "setup parameters.k[1]",
        ),
        undefined_high_end=(swept(flow("-x", parameters={"k": ["0", "1 + 0*log(0)"]}), ["proved"]), proved(), "setup"),
        a_variable=(swept(flow("-x"), ["proved"], ["x"]), proved(), "cannot sweep"),
        an_irrational_range=(swept(flow("-x", parameters={"k": ["0", "pi"]}), ["proved"]), proved(), "cannot sweep"),
    ),
)
def test_false_sweeps_are_rejected(data, proof, fault):
    assert fault in reason(data, {"1": proof})


def test_each_part_is_listed_under_its_own_verdict():
    data = swept(flow("k - x", parameters={"k": ["0", "2"]}), [["k", "0.5"], "proved", "undecided"])
    lines = said(data, {"1": proved()}).splitlines()
    assert lines[0].startswith("By definition")
    assert lines[-4].startswith("For every proved part") and lines[-3].strip() == "0 <= k <= 0.5"
    assert "not decided" in lines[-2] and lines[-1].strip() == "0.5 <= k <= 2"


def part(a, b):
    return "proved", {"a": tuple(map(fmpq, a)), "b": tuple(map(fmpq, b))}


@pytest.mark.parametrize(
    "second", [part((1, 2), (0, 2)), part((1, 2), (1, 2)), part((2, 3), (0, 1)), part((0, 2), (0, 1))]
)
def test_parts_are_joined_only_across_a_whole_face(second):
    first = part((0, 1), (0, 1))
    assert joined([first, second]) == [first, second]
    assert joined([first, part((1, 2), (0, 1))]) == [part((0, 2), (0, 1))]


sweep = partial(stated, "sweep", dynamics={"x": "p - x"}, parameters={"p": (0, 2)}, strict=True, over=["p"])


test_sweeps = rejects(
    [
        (sweep(parts=["proved"], over=["q"]), {"1": PROVED}, "cannot sweep"),
        (sweep(parts=["proved"], over=[]), {"1": PROVED}, "decides nothing"),
        (sweep(parts=["undecided"]), {}, "decides nothing"),
        (sweep(parts=["proved", "proved"]), {"1": PROVED}, "goes on after the last part"),
        (sweep(parts=[["p", "0.5"], "proved"]), {"1": PROVED}, "without a verdict"),
        *((sweep(parts=[["p", cut], "undecided", "proved"]), {"1": PROVED}, "not inside its part") for cut in "023"),
        (sweep(parts=[["x", "0"], "undecided", "proved"]), {"1": PROVED}, "not inside its part"),
        (sweep(parts=["rejected"]), {"1": PROVED}, "claim.parts"),
        (sweep(parts=["refuted"]), {"1": PROVED}, "proof 1 needs the verdict refuted"),
    ]
)
