"""Narrowing never loses a solution, and the test `solve` confirms nothing false."""

import random
from fractions import Fraction as Q

import numpy as np
import pytest

from certify.kernel.bounds.arrays import ARRAYS
from certify.kernel.bounds.narrowing import Narrowing, Network
from certify.kernel.bounds.rounded import Rounded
from certify.kernel.errors import Rejected
from certify.kernel.expressions.arithmetic import LADDER
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.rules import apply
from tests.kernel.support import ends, goal, node, rational, rejection, space
from tests.soundness.oracle import Undefined, Unsure, evaluate, real

from .support import TEXTS


def in_arb(signs, coordinates, box, stages):
    A = LADDER[0]
    A.activate()
    narrowing = Narrowing(Network(A, coordinates, signs), [[A.number(rational(x)) for x in side] for side in box])
    narrowing.run(stages)
    return narrowing.is_empty, [(ends(low)[0], ends(high)[1]) for low, high in narrowing.ranges[:2]]


def in_arrays(signs, coordinates, box, stages):
    with np.errstate(all="ignore"):
        sides = [[Rounded(np.array([float(x)])) for x in side] for side in box]
        narrowing = Narrowing(Network(ARRAYS, coordinates, signs), sides)
        narrowing.run(stages)
    found = [(real(Q(low.value[0])), real(Q(high.value[0]))) for low, high in narrowing.ranges[:2]]
    return np.any(narrowing.is_empty), found


def planted(system, text, point, relation):
    """A sign condition that holds at `point`, with z to take up the rounding of an equation's constant."""
    value = evaluate(text, dict(zip("xy", map(real, point), strict=True)))
    if abs(value) > 10**9:
        raise Unsure
    constant = rational(Q(int(real(value) * 10**30), 10**30))
    return node(system, text) - constant + system.graph.variable(2) * rational(Q(1, 10**20)), relation


@pytest.mark.parametrize("narrow", [in_arb, in_arrays])
def test_a_planted_solution_is_never_lost(narrow):
    narrowed = 0
    for text in TEXTS:
        system, chance = space(), random.Random(text)
        coordinates = [system.graph.variable(k) for k in range(3)]
        for _ in range(8):
            point = [Q(chance.choice([0, chance.randint(-24, 24)]), 8) for _ in "xy"]
            reaches = [0, Q(1, 64), Q(1, 2), 3, 2**27]
            box = [*((x - chance.choice(reaches), x + chance.choice(reaches)) for x in point), (-1, 1)]
            try:
                signs = [planted(system, text, point, "=")]
                other = planted(system, chance.choice(TEXTS), point, chance.choice(["=", "=", "<=", ">="]))
            except (Undefined, Unsure):
                continue
            # The two constants may need different values of z.
            coordinates[3:] = [system.graph.variable(3)]
            signs.append((system.graph.substitute([other[0]], {2: coordinates[3]})[0], other[1]))
            is_empty, sides = narrow(signs, coordinates, [*box, (-1, 1)], chance.choice(["p", "n", "ppnpn"]))
            assert not is_empty, (text, point, box)
            assert all(low <= real(x) <= high for x, (low, high) in zip(point, sides, strict=True)), (text, point, box)
            narrowed += any(high - low < real(Q(b - a)) / 2 for (low, high), (a, b) in zip(sides, box, strict=False))
    assert narrowed > len(TEXTS)


def partition(*moves):
    return [["partition", ["x", "y"], list(moves)]]


CROSSING = ["x + y - 1 = 0", "x - y = 0"]
QUARTER = 50  # as a shift


@pytest.mark.parametrize(
    ("target", "move"),
    [
        (goal("-1 > 0", ["x*y - 2 = 0", "x**2 + y**2 - 1 = 0"], x=(-(10**8), 10**8), y=(-(10**8), 10**8)), "pp"),
        (goal("x - 0.49 > 0", CROSSING), "np"),
        (goal("-1 > 0", ["exp(x) + y = 0"], x=(-5, 10**8)), "p"),
    ],
)
def test_true_goals_are_closed(target, move):
    assert not rejection(target, partition({"solve": move}))


@pytest.mark.parametrize(
    "target",
    [
        goal("-1 > 0", CROSSING),
        goal("x - 0.5 > 0", CROSSING),
        goal("-1 > 0", ["x - y >= 0", "x - y - 0.5 >= 0", "x + y - 1 = 0"]),
        goal("x + 0.5 > 0", ["x*y = 0"], x=(-1, 1)),
        goal("x + 0.5 > 0", ["x*y - 0.25 = 0"], x=(-1, 1), y=(-1, 1)),
        goal("x > 0", ["x**2 - 0.25 = 0"], x=(-1, 1)),
        goal("-1 > 0", ["1/x - 100 = 0", "log(y) + 50 = 0"], x=(-1, 1), y=(-1, 1)),
        goal("-1 > 0", ["x - y = 0", "2*x - 2*y = 0"]),
    ],
)
def test_false_goals_are_not_closed(target):
    for stages in "p", "n", "ppnpnpnp":
        assert "do not show" in rejection(target, partition({"solve": stages}))


@pytest.mark.parametrize("arrays", [False, True])
def test_each_end_of_a_narrowed_cell_is_checked(arrays):
    def check(last):
        """Forty tests are enough to be made together on arrays."""
        moves = [{"solve": "n", "to": [1, 0, 1, 1]}] * 40 + [last] + (["open"] if "to" in last else [])
        checker = Checker(arrays=arrays)
        apply(
            checker,
            goal(
                "-1 > 0", ["x + y + y**3/1000 + x**5/1000 + x*y/1000 - 1 = 0", "x - y + sin(x)/1000 + exp(y)/1000 = 0"]
            ),
            partition(*moves)[0],
        )
        checker.finish()

    check({"solve": "n", "to": [1, QUARTER, 1, 1, 2, QUARTER, 1, 1]})
    with pytest.raises(Rejected, match="do not show"):
        check({"solve": "n"})
    for trimmed in [1, QUARTER, 3, 0], [1, QUARTER, 0, 3], [2, QUARTER, 3, 0], [2, QUARTER, 0, 3]:
        with pytest.raises(Rejected, match="do not show"):
            check({"solve": "n", "to": trimmed})


@pytest.mark.parametrize(
    ("move", "reason"),
    [
        ({"solve": ""}, "stages"),
        ({"solve": "q"}, "stages"),
        ({"solve": "p" * 9}, "stages"),
        ({"solve": ["p"]}, "stages"),
        ({"solve": "p", "by": [1, 1]}, "unknown key"),
        ({"solve": "p", "to": [1, 0, 1]}, "groups of 4"),
        ({"solve": "p", "to": [3, 0, 1, 1]}, "not inside"),
        ({"solve": "p", "to": [1, 53, 0, 0]}, "not inside"),
        ({"solve": "p", "to": [1, 0, -1, 0]}, "not inside"),
        ({"solve": "p", "to": [1, QUARTER, 3, 2]}, "reversed"),
    ],
)
def test_malformed_moves(move, reason):
    assert reason in rejection(goal("-1 > 0", CROSSING), partition(move))


def test_a_newton_step_has_a_size_limit():
    crowded = goal("-1 > 0", [f"x - {k} = 0" for k in range(101)])
    assert not rejection(crowded, partition({"solve": "p"}))
    assert "size limit" in rejection(crowded, partition({"solve": "n"}))
