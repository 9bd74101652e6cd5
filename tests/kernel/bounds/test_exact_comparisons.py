"""Grids, ranges and identities against exact values, on the cases where a slip in the kernel would be unsound."""

import random
from fractions import Fraction as Q
from itertools import combinations_with_replacement, permutations, product

import pytest
from flint import arb, fmpq

from certify.kernel.bounds.grid import Grid, summands
from certify.kernel.bounds.program import Program
from certify.kernel.expressions import operators as op
from certify.kernel.expressions.algebra import identical
from certify.kernel.expressions.arithmetic import LADDER, Balls, Exact
from tests.kernel.support import box_of, goal, node, rational, rejection, space

EXACT = LADDER[1]
ENDS = [rational(end) for end in ("-3", "-1", "-1/2", "0", "1/3", "1", "2")]
RANGES = list(combinations_with_replacement(ENDS, 2))


def value_at(graph, subject, point):
    return graph.substitute([subject], {index: graph.constant(x) for index, x in enumerate(point)})[0].rational


@pytest.mark.parametrize("seed", range(40))
def test_the_minimum_over_a_grid_is_the_least_value_at_its_points(seed):
    rng, graph = random.Random(seed), space().graph
    box = tuple(rng.choice(RANGES) for _ in range(4))
    cells = [(index, rng.randint(1, 3)) for index in rng.sample(range(4), 4) if box[index][0] < box[index][1]]

    def monomial():
        return graph.product(
            [graph.variable(index) - rng.randint(-1, 1) for index in rng.sample(range(4), rng.randint(1, 3))]
        )

    terms = [monomial() for _ in range(rng.randint(1, 8))] + [graph.apply(op.MAX, monomial(), monomial())]
    subject = graph.sum([(fmpq(rng.choice([-3, -1, 1, 2])), term) for term in terms], fmpq(1, 3))
    counts = dict.fromkeys(range(4), 1) | dict(cells)
    axes = [[a + (b - a) * fmpq(k, counts[i]) for k in range(counts[i] + 1)] for i, (a, b) in enumerate(box)]
    least = min(value_at(graph, subject, point) for point in product(*axes))
    assert Grid(EXACT, box, cells, lambda: None).minimum(subject) == least


def test_a_long_sum_inside_a_sum_is_opened_with_both_weights():
    graph = space().graph
    total = graph.sum([(fmpq(k + 2), graph.variable(k)) for k in range(70)], fmpq(5))
    constant, terms = summands(3 * total + 1)
    assert (constant, terms) == (16, [(3 * (k + 2), graph.variable(k)) for k in range(70)])


def test_a_grid_reads_pi():
    assert rejection(goal("pi*x - 3.14 > 0", x=(1, 2)), [["grid", [["x", 1]]]]) == ""
    assert rejection(goal("pi*x - 3.15 > 0", x=(1, 2)), [["grid", [["x", 1]]]])


def test_a_grid_does_not_cross_the_kink_of_a_maximum():
    assert "smooth" in rejection(goal("Max(2 + x, 2 - x) - 5/2 > 0", x=(-1, 1)), [["grid", [["x", 1]]]])


def test_the_derivative_of_abs_is_a_jump_of_size_one():
    whole = goal("Abs(x) > 0", x=(-1, 1))
    sign = whole.space.graph.partial(whole.node, 0)
    assert "smooth" in rejection(whole.about(sign * whole.read("x") - fmpq(1, 2), True), [["grid", [["x", 1]]]])
    assert [op.SIGN.value(EXACT, fmpq(x)) for x in (-3, 3)] == [-1, 1]
    program = Program([sign])
    assert program.lower_bound(EXACT, whole.box, [fmpq(1)]) == -1


def test_the_range_of_a_product_is_that_of_its_corners():
    for first, second in product(RANGES, repeat=2):
        corners = [x * y for x in first for y in second]
        assert op.MUL.enclose(EXACT, first, second) == (min(corners), max(corners))


class Skewed(Exact):
    """`nearby` may give any exact number. A large error shows what rounding would hide."""

    def __init__(self, error):
        super().__init__(Balls(128))
        self.error = rational(error)

    def nearby(self, x):
        return x + self.error


@pytest.mark.parametrize("error", [Q(-1, 2), 0, Q(1, 2)])
@pytest.mark.parametrize("ends", [(-2, -1), (1, 2)])
def test_an_affine_bound_holds_whatever_slope_is_chosen(ends, error):
    A, cube, (low, high) = Skewed(error), op.natural_power(3), map(fmpq, ends)
    A.activate()
    (slope,), centre, radius = cube.relax(A, cube.enclose(A, (low, high)), (low, high))
    for x in (low + fmpq(k, 8) for k in range(9)):
        assert abs(x**3 - slope * x - centre) < radius + fmpq(1, 10**20)


@pytest.mark.parametrize("name", "xyz")
def test_a_range_is_not_reused_once_its_coordinate_has_changed(name):
    program, box = Program([node(space(), "x + y + z")]), list(box_of({}))
    assert program.enclose(EXACT, tuple(box)) == [(0, 3)]
    box["xyz".index(name)] = fmpq(-5), fmpq(1)
    assert program.enclose(EXACT, tuple(box)) == [(-5, 3)]


@pytest.mark.parametrize(
    ("first", "second"),
    [("Max(1/x, y)", "Max(1/x, z)"), ("sqrt(x)**y", "sqrt(x)**z"), ("x**(1/13)", "x"), ("x**(2/13)", "x**2")],
)
def test_different_functions_are_not_identical(first, second):
    system = space()
    assert not identical(node(system, first), node(system, second))


@pytest.mark.parametrize(("exponent", "value"), [("-3", "1/64"), ("-2", "1/16"), ("-3/2", "1/8"), ("3", "64")])
def test_a_power_keeps_its_value_when_the_exponent_becomes_rational(exponent, value):
    system = space()
    (power,) = system.graph.substitute([node(system, "x**y")], {1: system.graph.constant(rational(exponent))})
    assert value_at(system.graph, power, [fmpq(4)]) == rational(value)


@pytest.mark.parametrize("text", ["sin(pi + x)", "cos(pi/2 + x/2)"])
def test_an_angle_that_only_includes_pi_is_not_a_constant(text):
    assert node(space(), text).rational is None


@pytest.mark.parametrize("A", LADDER)
def test_a_power_of_a_ball_around_zero_holds_every_power(A):
    A.activate()
    power = A.power(arb(0, 4), A.number(fmpq(3)))
    assert power.contains(0) and power.contains(64)
    assert A.power(arb(0, 0.5), A.number(fmpq(3))).contains(arb(0.125))


@pytest.mark.parametrize("A", LADDER)
@pytest.mark.parametrize("exponent", [0, -1])
def test_a_power_of_zero_needs_a_positive_exponent(A, exponent):
    A.activate()
    assert not A.is_finite(A.power(A.number(fmpq(0)), A.number(fmpq(exponent))))


@pytest.mark.parametrize("A", LADDER)
def test_the_least_and_greatest_of_overlapping_balls_hold_every_case(A):
    A.activate()
    for pair in permutations([arb(0, 2), arb(1, 2)]):
        assert A.min(*pair).contains(-2) and A.max(*pair).contains(3)


@pytest.mark.parametrize("exponent", [3, 5])
def test_an_odd_power_of_an_unbounded_argument_has_no_floor(exponent):
    low, _ = op.NaturalPower(exponent).enclose(EXACT, (arb.nan(), fmpq(1)))
    assert not EXACT.is_finite(low)
