"""On columns, each cell gets the answer that it gets alone."""

import random
from collections import Counter

import pytest
from flint import arb

from certify.kernel.bounds.columns import Column, Columns, entries
from certify.kernel.expressions.arithmetic import LADDER, own_precision
from certify.kernel.goals import cells
from certify.kernel.goals.cells import LATTICE, CellTest
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.partition import read_chart
from tests.kernel.support import goal, rejection

from .support import TEXTS

BALLS = LADDER[0]
CELLS = 8


def random_test(rng, kind):
    starts = [rng.randrange(LATTICE * 7 // 8) for _ in "xy"]
    ends = starts + [start + (LATTICE >> rng.choice([3, 6, 12])) for start in starts]
    narrowed = ends.copy()
    narrowed[rng.choice([0, 2])] = (ends[0] + ends[2]) // 2
    weights = [(0, rng.randint(1, 9)), (1, -rng.randint(1, 2))]
    return {
        "plain": CellTest(ends, None, [(0, 1)], ""),
        "weights and focus": CellTest(ends, None, weights, f"{rng.randrange(100):02}"),
        "narrowed": CellTest(ends, narrowed, [(0, 1)], ""),
        "solved": CellTest(ends, narrowed, (), "", "pn"),
    }[kind]


@pytest.mark.parametrize("forms", [False, True])
@pytest.mark.parametrize("kind", ["plain", "weights and focus", "narrowed", "solved"])
def test_columns_agree_with_single_cells(kind, forms):
    """They may confirm less, since a single cell can pass over an end that is unbounded."""
    answers = Counter()
    for text in TEXTS:
        rng = random.Random(text)
        target = goal(f"{text} - 0.3 > 0", ["y + 1 >= 0"], x=(-3, 3), y=(-2, 3))
        tester = cells.Tester(read_chart(Checker(), target, ["x", "y"], forms))
        tests = [random_test(rng, kind) for _ in range(CELLS)]
        with own_precision():
            BALLS.activate()
            together = entries(tester.passes(tests, Columns(BALLS)), CELLS)
            answers.update(zip(together, (tester.passes([test], BALLS) for test in tests), strict=True))
    assert answers[True, False] == 0
    assert min(answers[True, True], answers[False, False]) > 100 > 10 * answers[False, True]


@pytest.mark.parametrize("bad", range(16))
def test_one_false_cell_among_true_ones_is_rejected(bad):
    moves = [{}]
    for _ in range(4):
        moves = [[1, 128], *moves, *moves]
    steps, dip = [["partition", ["x"], moves]], f"(x - {bad} - 0.5)**2"
    assert not rejection(goal(f"{dip} + 0.01 > 0", x=(0, 16)), steps)
    assert rejection(goal(f"{dip} - 0.01 > 0", x=(0, 16)), steps)


def test_zero_times_an_unknown_entry_is_unknown():
    product = arb(0) * Column([arb(2), arb.nan()])
    assert entries(Columns(BALLS).is_finite(product), 2) == [True, False]


def test_a_comparison_is_true_only_if_it_is_certain_in_every_cell():
    assert (Column([arb(1), arb(2)]) > 0) is True
    assert not Column([arb(1), arb(0, 1)]) > 0
