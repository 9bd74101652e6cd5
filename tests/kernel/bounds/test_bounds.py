"""Ranges, affine bounds and derivatives contain the true values, and are no looser than they should be."""

import random
from contextlib import suppress
from fractions import Fraction as Q

import pytest

from certify.kernel.bounds.program import Program
from certify.kernel.expressions.arithmetic import LADDER
from tests.kernel.support import at_most, box_of, ends, node, rational, space
from tests.soundness.oracle import Undefined, Unsure, evaluate, mp, real, slope
from tests.soundness.problems import PARTIAL, POLYNOMIAL, TOTAL, expression

from .support import BINARY, UNARY

TINY = Q(1, 10**25)
RANGES = [
    *((-30, 40), (-3, 2), (-1, 1), (Q(1, 3), 7), (-5, Q(-1, 7)), (Q(1, 10), Q(3, 2)), (1, 2), (3, Q(13, 2))),  # wide
    *((Q(7, 10), Q(7, 10) + TINY), (-2 - TINY, -2), (-TINY, TINY), (Q(157, 100), Q(158, 100))),  # thin
    *((0, 0), (1, 1), (Q(-1, 3), Q(-1, 3)), (Q(9, 4), Q(9, 4))),  # points
    *((0, 1), (-1, 0), (0, TINY), (TINY, 1), (-TINY, 4)),  # at the edge of a domain
]
rungs = pytest.mark.parametrize("rung", range(len(LADDER)))


def activated(rung):
    LADDER[rung].activate()
    return LADDER[rung]


def boxes(text):
    if "y" not in text:
        return [{"x": x} for x in RANGES]
    rng = random.Random(text)
    return [{"x": x, "y": y} for x in RANGES for y in rng.sample(RANGES, 2)]


def points(ranges, rng):
    """Corners, kinks, crests and random points."""
    special = [Q(0), Q(1), Q(355, 226), Q(355, 113), Q(-355, 226), Q(1065, 226)]
    columns = {}
    for name, (low, high) in ranges.items():
        inner = [low + (high - low) * Q(rng.randrange(1, 97), 97) for _ in range(3)]
        columns[name] = [Q(low), Q(high), Q(low + high, 2), *inner, *(x for x in special if low < x < high)]
    if len(columns) == 1:
        return [{"x": x} for x in columns["x"]]
    corners = [{"x": x, "y": y} for x in columns["x"][:2] for y in columns["y"][:2]]
    return corners + [{name: rng.choice(column) for name, column in columns.items()} for _ in range(4)]


def check_containment(text, all_ranges):
    """Returns how many finite bounds were compared with a true value."""
    system, rng, compared = space(), random.Random(text), 0
    subject = node(system, text)
    gradient = {name: system.graph.partial(subject, "xyz".index(name)) for name in all_ranges[0]}
    program, derivatives = Program([subject, node(system, "x")]), Program(list(gradient.values()))
    for ranges in all_ranges:
        values, slopes = [], []
        for point in points(ranges, rng):
            with suppress(Undefined, Unsure):
                values.append((real(point["x"]), real(evaluate(text, point))))
                if all(ranges[n][0] < x < ranges[n][1] and x != 0 for n, x in point.items()):
                    slopes.append([slope(text, point, {name: 1}) for name in gradient])
        # Tilting by the chord brings the least value inside the range, where a wrong relaxation shows.
        tilt = Q(0)
        if len(values) > 1 and values[0][0] != values[1][0]:
            tilt = Q(mp.nstr((values[1][1] - values[0][1]) / (values[1][0] - values[0][0]), 30))
        for rung in range(len(LADDER)):
            A, where = activated(rung), (text, ranges, rung)
            low, high = program.enclose(A, box_of(ranges))[0]
            # Each bound is one real number in a ball, so the outer end of the ball must be a bound too.
            assert all(at_most(ends(low)[0], v) and at_most(v, ends(high)[1]) for _, v in values), where
            for a, b in (1, 0), (-1, 0), (1, -tilt), (-1, tilt):
                bound = ends(program.lower_bound(A, box_of(ranges), [rational(a), rational(b)]))[0]
                assert all(at_most(bound, a * v + real(b) * x, 110) for x, v in values), (*where, a, b)
                compared += len(values) * mp.isfinite(bound)
            for k, (low, high) in enumerate(derivatives.enclose(A, box_of(ranges))):
                assert all(at_most(ends(low)[0], s[k], 40) and at_most(s[k], ends(high)[1], 40) for s in slopes), where
    return compared


@pytest.mark.parametrize("text", UNARY + BINARY)
def test_each_operation_is_contained_on_every_rung(text):
    assert check_containment(text, boxes(text)) > 100


def test_compositions_are_contained_on_every_rung():
    rng = random.Random(0)
    texts = [expression(rng, ["x", "y"], 3, POLYNOMIAL + TOTAL + PARTIAL) for _ in range(30)]
    moderate = RANGES[1:]
    counts = [check_containment(t, [{n: rng.choice(moderate) for n in "xy"} for _ in range(2)]) for t in texts]
    assert sum(counts) > 2500


@pytest.mark.parametrize("text", UNARY + BINARY)
def test_values_and_derivatives_at_a_point_are_right_to_the_precision_of_the_rung(text):
    system, point = space(), {"x": Q(7, 10), "y": Q(13, 10)}
    if text == "0**x":
        text += " + x"
    subject = node(system, text)
    orders = [(subject, real(evaluate(text, point)))]
    if not text.startswith("0**"):
        orders += [(system.graph.partial(subject, k), slope(text, point, {n: 1})) for k, n in enumerate("xy")]
    for rung, digits in enumerate([15, 34, 80, 80]):
        for root, expected in orders:
            ((low, high),) = Program([root]).enclose(activated(rung), box_of({n: (x, x) for n, x in point.items()}))
            assert max(abs(end - expected) for end in (*ends(low), *ends(high))) < mp.mpf(10) ** -digits


@rungs
@pytest.mark.parametrize(
    ("text", "x", "least", "most"),
    [
        ("x**2", (-1, 1), "0", "1"),
        ("x*x", (-1, 2), "0", "4"),
        ("x**8", (1, 3), "1", "6561"),
        ("x**3", (-2, 1), "-8", "1"),
        ("x**-2", (-4, -2), "1/16", "1/4"),
        ("x*y", (-3, 2), "-3", "2"),
        ("Abs(x)", (-1, 2), "0", "2"),
        ("sqrt(x)", (0, 4), "0", "2"),
        ("sqrt(x)", (-1, 4), "0", "2"),
        ("x**pi", (0, 2), "0", "2**pi"),
        ("x**y", (Q(1, 2), 3), "1/2", "3"),
        ("exp(x)", (-100, 3), "exp(-100)", "exp(3)"),
        ("log(x)", (Q(1, 10**12), 1), "log(1e-12)", "0"),
        ("tanh(x)", (-100, 1), "tanh(-100)", "tanh(1)"),
        ("sinh(x)", (-1, 2), "sinh(-1)", "sinh(2)"),
        ("cosh(x)", (-1, 2), "1", "cosh(2)"),
        ("atan(x)", (-9, 2), "atan(-9)", "atan(2)"),
        ("erf(x)", (-1, 2), "erf(-1)", "erf(2)"),
        ("sigmoid(x)", (-9, 2), "sigmoid(-9)", "sigmoid(2)"),
        ("softplus(x)", (-3, 2), "softplus(-3)", "softplus(2)"),
        ("sin(x)", (1, 2), "sin(1)", "1"),
        ("sin(x)", (2, 4), "sin(4)", "sin(2)"),
        ("sin(x)", (-100, 100), "-1", "1"),
        ("cos(x)", (1, 4), "-1", "cos(1)"),
        ("tan(x)", (0, 1), "0", "tan(1)"),
        ("Min(x, y)", (-1, 2), "-1", "1"),
        ("Max(x, y)", (-1, 2), "0", "2"),
    ],
)
def test_ranges_are_tight(text, x, least, most, rung):
    ((low, high),) = Program([node(space(), text)]).enclose(activated(rung), box_of({"x": x}))
    for found, expected in (ends(low)[0], least), (ends(high)[1], most):
        expected = real(evaluate(expected, {}))
        assert abs(found - expected) <= 1e-15 * abs(expected) + 1e-60


@pytest.mark.parametrize("text", [text for text in UNARY + BINARY if text != "0**x"])
def test_the_error_of_the_affine_bound_is_of_second_order(text):
    """Less its tangent plane, a function varies by about width**2, where the plain range gives about width."""
    system, point, width = space(), {"x": Q(7, 10), "y": Q(13, 10)}, Q(1, 10**5)
    program = Program([node(system, text), node(system, "x"), node(system, "y")])
    tangent = [Q(mp.nstr(slope(text, point, {name: 1}), 20)) for name in "xy"]
    value = real(evaluate(text, point)) - real(tangent[0] * point["x"] + tangent[1] * point["y"])
    for rung in range(len(LADDER)):
        A = activated(rung)
        ranges = box_of({name: (x - width, x + width) for name, x in point.items()})
        for side in 1, -1:
            bound = program.lower_bound(A, ranges, [rational(side * w) for w in (1, -tangent[0], -tangent[1])])
            assert 0 <= side * value - ends(bound)[0] + 1e-100 < real(200 * width**2)


@pytest.mark.parametrize(
    ("text", "x", "value"),
    [
        ("x**3 - 1/27", "1/3", 0),
        ("sqrt(x)", "4/9", "2/3"),
        ("x**(-2/3)", "27", "1/9"),
        ("exp(x) + cos(x) + sin(x) + tanh(x) + atan(x) + erf(x)", "0", 2),
        ("log(x)", "1", 0),
        ("Max(x, 1/3)/Abs(x)", "-1/7", "7/3"),
        ("sin(3*pi/2) + 2*cos(-pi) + 4*sin(-pi/2) + 8*cos(pi/2) + 16*cos(6*pi)", "0", 9),
    ],
)
def test_rational_values_are_exact(text, x, value):
    ((low, high),) = Program([node(space(), text)]).enclose(activated(1), box_of({"x": (x, x)}))
    assert low == rational(value) == high


@rungs
@pytest.mark.parametrize(
    ("text", "x"),
    [("1/x", (-1, 1)), ("-1/x", (0, 1)), ("log(x)", (0, 1)), ("tan(x)", (1, 2)), ("-x**(-1/2)", (0, 1))],
)
def test_an_unbounded_function_has_no_lower_bound(text, x, rung):
    program, A = Program([node(space(), text)]), activated(rung)
    ranges = box_of({"x": x})
    assert ends(program.enclose(A, ranges)[0][0])[0] == -mp.inf
    assert ends(program.lower_bound(A, ranges, [rational(1)]))[0] == -mp.inf
