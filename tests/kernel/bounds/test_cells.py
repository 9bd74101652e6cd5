"""Forms, tilts, quotients and derivatives hold on random expressions, one box at a time and on arrays."""

import ctypes
import platform
import random
from contextlib import suppress
from fractions import Fraction as Q
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest

from certify.kernel.bounds import arrays
from certify.kernel.bounds.arrays import ARRAYS
from certify.kernel.bounds.batch import Batch
from certify.kernel.bounds.bounds import Bounds
from certify.kernel.bounds.layout import Single
from certify.kernel.bounds.rounded import Rounded
from certify.kernel.errors import Rejected
from certify.kernel.expressions.arithmetic import LADDER
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.in_arrays import in_groups, unconfirmed
from certify.kernel.goals.partition import MAX_WEIGHT, read_chart, walk
from certify.kernel.goals.rules import replay
from tests.kernel.goals.steps import ACCEPTED, FALSE
from tests.kernel.support import at_most, ends, goal, node, rational, rejection, space
from tests.soundness.oracle import Undefined, Unsure, evaluate, mp, real, slope
from tests.soundness.problems import PARTIAL, POLYNOMIAL, TOTAL, expression

from .support import TEXTS

TEXTS += [expression(random.Random(k), ["x", "y"], 3, POLYNOMIAL + TOTAL + PARTIAL) for k in range(60)]
BOXES = 6


def in_arb(root, coordinates, box, focus, sign):
    A = LADDER[0]
    A.activate()
    layout = Single(A, [root], coordinates, use_forms=True)
    low, high, near = (
        layout.table([A.number(rational(x)) for x in point]) for point in (*zip(*box, strict=True), focus)
    )
    weights = layout.table([])
    weights[layout.row[root]] += sign
    bounds = Bounds(layout, low, high)
    least, coefficients = bounds.affine(weights, None, near)
    rest = [low[layout.row[root]], high[layout.row[root]], *coefficients[:2]]
    return [ends(x) for x in [least, *rest, *(end for table in bounds.derivatives(weights) for end in table[:2])]]


def in_arrays(root, coordinates, box, focus, sign):
    layout = Batch(ARRAYS, [root], coordinates, use_forms=True)
    points = (*zip(*box, strict=True), focus)
    low, high, near = (layout.table(Rounded(np.array(point, dtype=float)[:, None])) for point in points)
    weights, row = layout.zeros(low), layout.row[root]
    weights.value[row] = sign
    with np.errstate(all="ignore"):
        bounds = Bounds(layout, low, high)
        least, coefficients = bounds.affine(weights, None, near)
        slopes = [table[k] for table in bounds.derivatives(weights) for k in (0, 1)]
        found = [
            (x.value[0], x.error()[0]) for x in (least, low[row], high[row], coefficients[0], coefficients[1], *slopes)
        ]
    return [(mp.mpf(x) - e, mp.mpf(x) + e) if np.isfinite(x + e) else (-mp.inf, mp.inf) for x, e in found]


@pytest.mark.parametrize("bound", [in_arb, in_arrays])
def test_bounds_hold_at_the_points_of_a_cell(bound):
    compared = 0
    for text in TEXTS:
        system, rng = space(), random.Random(text)
        root, coordinates = node(system, text), [system.graph.variable(k) for k in (0, 1)]
        for _ in range(BOXES):
            starts = [Q(rng.randint(-24, 24), 8) for _ in "xy"]
            box = [(start, start + Q(rng.choice([0, 1, 8, 32, 160]), 32)) for start in starts]
            focus, sign = [a + (b - a) * Q(rng.randint(0, 8), 8) for a, b in box], rng.choice([1, -1])
            least, low, high, *rest = bound(root, coordinates, box, focus, sign)
            for point in [focus, *product(*([a, b, a + (b - a) * Q(rng.randint(1, 99), 100)] for a, b in box))]:
                compared += check_point(text, box, point, sign, least, (low[0], high[1]), rest)
    assert compared > 3000


def check_point(text, box, point, sign, least, own, rest):
    values, where = dict(zip("xy", point, strict=True)), (text, box, point)
    with suppress(Undefined, Unsure):
        value = real(evaluate(text, values))
        assert at_most(own[0], value) and at_most(value, own[1]), where
        if mp.isfinite(least[0]):
            sides = zip(rest[:2], point, box, strict=True)
            excess = sum(max(c[0] * real(x - a), c[1] * real(x - b), 0) for c, x, (a, b) in sides)
            assert at_most(least[0] + excess, sign * value, 110), where
        for k, name in enumerate("xy"):
            if box[k][0] < point[k] < box[k][1] and point[k].denominator % 5 == 0 and name in text.replace("exp", ""):
                derivative = sign * slope(text, values, {name: 1})
                assert at_most(rest[2 + k][0], derivative, 40) and at_most(derivative, rest[4 + k][1], 40), where
        return int(mp.isfinite(least[0]))
    return 0


def with_partitions(rows):
    return [entry for entry in rows if any(step[0] == "partition" for step in entry.values[3])]


def confirmed_by_arrays(claim, given, ranges, steps, monkeypatch):
    """Arb may confirm what is not a test of a cell, and nothing else."""
    monkeypatch.setattr("certify.kernel.goals.checker.FEW_ENTRIES", -1)
    monkeypatch.setattr("certify.kernel.goals.cells.Tester.passes", lambda *_: False)
    checker = Checker(arrays=True)
    try:
        replay(checker, goal(claim, given, **ranges), steps, "goal")
        checker.finish()
    except Rejected:
        return False
    return True


@pytest.mark.parametrize(("claim", "given", "ranges", "steps"), with_partitions(ACCEPTED))
def test_arrays_accept_valid_partitions(claim, given, ranges, steps, monkeypatch):
    assert confirmed_by_arrays(claim, given, ranges, steps, monkeypatch)


@pytest.mark.parametrize(("claim", "given", "ranges", "steps"), with_partitions(FALSE))
def test_arrays_reject_false_goals(claim, given, ranges, steps, monkeypatch):
    assert not confirmed_by_arrays(claim, given, ranges, steps, monkeypatch)


def test_a_gap_in_a_table_proves_nothing(monkeypatch):
    """The goal is -0.99 at the low end, where exp cannot be computed. A chord from 0 there would be below the line."""
    table = arrays._table

    def with_a_gap(*request):
        return np.where(abs(table(*request) - np.exp(1 / 256)) < 1e-9, np.nan, table(*request))

    monkeypatch.setattr(arrays, "_table", with_a_gap)
    claim, ranges = "65.27*(x - 1/256) + 0.01 - exp(x) > 0", {"x": (Q(1, 256), Q(5, 256))}
    assert not confirmed_by_arrays(claim, [], ranges, [["partition", ["x"], [{}]]], monkeypatch)


@pytest.mark.parametrize(
    ("term", "side"),
    [("sigmoid(40*x)", (-1, 1)), ("1 - sigmoid(-20*x)", (-2, 2)), ("1 + sin(x)", (0, 4 - Q(1, 10**18)))],
)
@pytest.mark.parametrize("forms", [False, True])
def test_arrays_gain_nothing_from_a_relaxation_that_they_cannot_compute(term, side, forms, monkeypatch):
    claim, steps = f"{term} + y - y**2 + 0.01 > 0", [["partition", ["x", "y"], [{}], forms]]
    assert rejection(goal(claim, x=side), steps)
    assert not confirmed_by_arrays(claim, [], {"x": side}, steps, monkeypatch)


@pytest.mark.parametrize("forms", [False, True])
def test_arrays_gain_nothing_from_the_logarithm_of_a_rounding_error(forms, monkeypatch):
    """The argument is at most 0. Rounded outward it is at most 1e-15, whose logarithm is very negative."""
    claim, steps = "-log(x - 1) - 5 > 0", [["partition", ["x"], [{}], forms]]
    assert rejection(goal(claim), steps)
    assert not confirmed_by_arrays(claim, [], {}, steps, monkeypatch)


def test_multipliers_of_one_node_do_not_wrap_around(monkeypatch):
    """In 64 bits they would add up to +1 on the hypothesis, which is positive."""
    target, count = goal("x - 5 > 0", ["x + 1 >= 0"]), 2**64 // MAX_WEIGHT
    multipliers = [n for k in range(1, count) for n in (k, MAX_WEIGHT)] + [count, MAX_WEIGHT - 1]
    monkeypatch.setattr("certify.kernel.goals.checker.FEW_ENTRIES", -1)
    checker, step = Checker(arrays=True), ["partition", ["x"], [{"by": multipliers}]]
    replay(checker, target._replace(given=target.given * count), [step], "goal")
    with pytest.raises(Rejected):
        checker.finish()


@pytest.mark.skipif((platform.libc_ver()[0], platform.machine()) != ("glibc", "x86_64"), reason="codes of the modes")
@pytest.mark.parametrize("mode", [0, 0x400, 0x800, 0xC00], ids=["nearest", "down", "up", "towards zero"])
def test_an_overflow_is_not_believed_in_any_rounding_mode(mode):
    """The product is 1e350. Rounded down, x**4 would be the largest float, and the product 1e258."""
    target = goal("1e280 - x**4*y > 0", x=(10**100, 10**100 + 1), y=(Q(1, 10**50), Q(2, 10**50)))
    library = ctypes.CDLL("libm.so.6")
    assert library.fesetround(mode) == 0
    try:
        checker = Checker(arrays=True)
        with pytest.raises(Rejected):
            replay(checker, target, [["grid", [["x", 1], ["y", 1]]]], "goal")
        chart = read_chart(checker, goal("x + 1 > 0"), ["x"], False)
        assert bool(list(unconfirmed([(chart, list(walk(chart, [{}])))], checker.check_time))) == (mode != 0)
    finally:
        library.fesetround(0)


@pytest.mark.parametrize(
    ("lifted", "terms", "forms", "cause"),
    [(1004, 1, False, "coordinates are lifted"), (1000, 1100, True, "forms are past the size limit")],
)
def test_a_chart_that_would_fill_the_memory_is_refused(lifted, terms, forms, cause):
    coordinates = ["x", *([f"x + {k + 1}", "0", "1e4"] for k in range(lifted))]
    target = goal(" + ".join(f"sin({k + 2}*x)" for k in range(terms)) + " + 1e4 > 0")
    assert cause in rejection(target, [["partition", coordinates, [{}], forms]])


def test_open_cells_are_counted_before_they_are_made():
    target = goal("x + 1 > 0")
    wide = target._replace(box=target.box * 5000)
    assert "too many cells" in rejection(wide, [["partition", ["x"], [[1, 1], "open"] * 2000 + ["open"]]])


def test_charts_with_nothing_in_common_do_not_pile_up_in_one_layout():
    charts = [
        SimpleNamespace(inner=range(20 * k, 20 * k + 20), coordinates=[-k - 1], use_forms=False) for k in range(999)
    ]
    groups = in_groups(charts, [1] * len(charts))
    assert [number for group in groups for number in group] == list(range(999))
    assert 1 < max(map(len, groups)) < 100
