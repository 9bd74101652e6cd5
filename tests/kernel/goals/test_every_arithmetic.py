"""Steps on false goals that one check alone stands against, on each arithmetic."""

import pytest

from certify.kernel.errors import Rejected
from certify.kernel.goals.rules import replay
from tests.kernel.support import goal
from tests.soundness.certificates import ARITHMETICS, checker_on, finding_on

from .steps import FALSE, WIDE, E, row


def cells(*moves, coordinates=("x",)):
    return ["partition", list(coordinates), list(moves)]


SOLVED = cells({"solve": "p"}, coordinates="xy")
NEAR_MISSES = [
    row("x > 0", cells({"to": [1, 128, 256]}, {})),
    row("1 - x > 0", cells({"to": [1, 0, 128]}, {})),
    row("x > 0", cells({"to": [1, 128, 256, 2, 0, 256]}, {}, coordinates="xy")),
    row("x > 0", cells([1, 128], {})),
    row("1 - x > 0", cells([1, 128], {})),
    row("x > 0", cells("closed")),
    row("x > 0", cells({"solve": "p", "to": [1, 51, 1, 0]}, {})),
    row("x > 0", ["grid", [["x", 1]]]),
    row("x - 0.1 > 0", ["grid", [["x", 3]]], x=("0.1", 1)),
    row("sin(x) + sin(y) > 0", cells({}, coordinates=[["sin(x)", "0", "1"], ["sin(y)", "0.5", "1"]])),
    *(row(f"1.9 - {terms} > 0", cells({}, coordinates="xyz")) for terms in ("x*y - x*z", "x*z - y*z")),
    row("1.5 - 2*x - y > 0", ["vertices"], given=["1 - x - y >= 0", "1 - y - z >= 0"]),
    row("x - 0.5 > 0", SOLVED, given=["Max(x, y) - 1 >= 0"], x=(0, 2)),
    row("y - 0.5 > 0", SOLVED, given=["Max(x, y) - 1 >= 0"], y=(0, 2)),
    row("x > 0", SOLVED, given=["Abs(x) - 1 >= 0"], x=(-1, 2)),
    row("-x > 0", SOLVED, given=["Abs(x) - 1 >= 0"], x=(-2, 1)),
    row("1 - exp(x)*log(1 + exp(x)) > 0", ["simplify", "softmax"], E),
    row("0.6 - y > 0", ["vertices"], given=["0.5 + x - y >= 0"]),
    row("0.3 - x > 0", ["vertices"], given=["0.25 - x**2 >= 0"]),
    row("1.5 - (x + 2*y)**2 > 0", ["vertices"], given=["1 - x - y >= 0"]),
    row("x*(x + y**2) - 0.1 > 0", ["vertices"], **WIDE),
    row("Max(x, y) > 0", ["maximum", "third"]),
]
MALFORMED = [
    *([], [0], [2], [1, 1, 1], ["x"], [True], [1, 0], [1, 256], [1, 300], [1, True]),
    *({"to": ends} for ends in ([1, -1, 256], [1, 0, 257], [1, 9, 8], [0, 0, 256], [2, 0, 256], ["1", 0, 256], 3)),
    {"solve": "p", "to": [1, 0, 0, -1]},
    *({"at": focus} for focus in "z²"),
]


def is_accepted(arithmetic, target, steps):
    with checker_on(arithmetic) as checker:
        try:
            replay(checker, target, steps, "goal")
            checker.finish()
        except Rejected:
            return False
    return True


@pytest.mark.parametrize("arithmetic", ARITHMETICS)
@pytest.mark.parametrize(("claim", "given", "ranges", "steps"), [*NEAR_MISSES, *FALSE])
def test_a_false_goal_is_not_closed(claim, given, ranges, steps, arithmetic):
    assert not is_accepted(arithmetic, goal(claim, given, **ranges), steps)


@pytest.mark.parametrize("move", MALFORMED, ids=str)
def test_a_malformed_move_is_rejected_even_on_a_true_goal(move):
    assert not any(is_accepted("arb", goal("x + 9 > 0"), [cells(move, *[{}] * rest)]) for rest in range(3))


@pytest.mark.parametrize("coordinates", [[], [["x", "0", "1"]], ["x", ["x + 1", "3", "0"]], [["x + 1", "0"]]], ids=str)
def test_a_malformed_chart_is_rejected_even_on_a_true_goal(coordinates):
    assert not is_accepted("arb", goal("1 > 0"), [cells({}, coordinates=coordinates)])


def test_a_verdict_waits_for_the_tests_that_were_put_off():
    statement = {"region": {"x": ["0", "1"]}, "claim": {"kind": "holds", "holds": ["x > 0"]}}
    assert finding_on("arrays", statement, {"holds": {"verdict": "proved", "goals": {"holds 1": [cells({})]}}}) is None
