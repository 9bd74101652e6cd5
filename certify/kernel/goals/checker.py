"""The state of one check: its arithmetics, its time limit, and its share of the work."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import groupby
from math import inf
from operator import itemgetter
from time import monotonic

from flint import fmpq

from certify.kernel.bounds.columns import Columns, entries
from certify.kernel.bounds.program import Program
from certify.kernel.errors import OutOfTime, Rejected
from certify.kernel.expressions.arithmetic import LADDER, Arithmetic, Balls, is_positive, own_precision
from certify.kernel.expressions.graph import Node
from certify.kernel.expressions.operators import Condition

from .cells import CellTest, Chart, Tester
from .goal import Box, Goal

MAX_KEPT_OPERANDS = 100_000
MAX_WAITING_TESTS = 200_000
MAX_WAITING_ENDS = 20_000_000
FEW_ENTRIES = 400  # nodes times cells, below which Arb is done before arrays have started
FEW_CELLS = 8  # fewer are tested faster one by one than on columns
RUN_OF_TESTS = 32  # a share takes neighbouring tests together, as they use the same programs

_columns_of = cache(Columns)  # layouts are kept for each arithmetic, so checkers share one


class Checker:
    """A verdict needs `finish`, and with `share=(i, n)` it needs all n shares, as each makes every n-th run of tests.

    With `arrays`, the tests of cells wait to be made together.
    """

    def __init__(
        self,
        ladder: Sequence[Arithmetic] = LADDER,
        seconds: float | None = None,
        share: tuple[int, int] = (0, 1),
        arrays: bool = False,
    ) -> None:
        self.ladder, self.share, self.arrays = ladder, share, arrays
        self.deadline = monotonic() + (inf if seconds is None else seconds)
        self._columns = _columns_of(ladder[0]) if isinstance(ladder[0], Balls) else None
        self.tests_seen = self.tests_taken = 0
        self._programs: dict[tuple[Node, ...], Program] = {}
        self._kept = 0
        self._waiting: list[tuple[Chart, Sequence[CellTest]]] = []
        self._waiting_tests = self._waiting_ends = 0

    def program(self, roots: tuple[Node, ...]) -> Program:
        if (program := self._programs.get(roots)) is None:
            if self._kept > MAX_KEPT_OPERANDS:
                self._programs, self._kept = {}, 0
            program = self._programs[roots] = Program(roots)
            self._kept += sum(1 + len(node.args) for node in program.nodes) + 20
        return program

    def remaining(self) -> float:
        return self.deadline - monotonic()

    def check_time(self) -> None:
        if monotonic() > self.deadline:
            raise OutOfTime

    def holds(self, test: Callable[[Arithmetic], object]) -> bool:
        """Whether some arithmetic confirms `test`. False shows nothing."""
        with own_precision():
            for arithmetic in self.ladder:
                self.check_time()
                arithmetic.activate()
                if test(arithmetic):
                    return True
        return False

    def _takes_next_test(self) -> bool:
        self.tests_seen += 1
        is_ours = self.tests_seen // RUN_OF_TESTS % self.share[1] == self.share[0]
        if is_ours:
            self.tests_taken += 1
        return is_ours

    def require(self, test: Callable[[Arithmetic], object], failure: str) -> None:
        """Only one share makes `test`, so it must build no node: the order of nodes has a say in later goals."""
        if self._takes_next_test() and not self.holds(test):
            raise Rejected(failure)

    def require_signs(self, conditions: Iterable[Condition], box: Box, failure: str) -> None:
        """Each node is positive on `box`, by its plain range."""
        if pending := dict.fromkeys(conditions):
            program = self.program(tuple(node for node, _ in pending))

            def test(A: Arithmetic) -> bool:
                ranges = program.enclose(A, box)
                return all(is_positive(low, strict) for (low, _), (_, strict) in zip(ranges, pending, strict=True))

            self.require(test, failure)

    def require_within(self, sides: Mapping[Node, tuple[fmpq, fmpq]], box: Box) -> None:
        """The plain range of each node on `box` is inside its side."""

        def test(A: Arithmetic) -> bool:
            ranges = zip(self.program(tuple(sides)).enclose(A, box), sides.values(), strict=True)
            return all(A.number(low) <= least and most <= A.number(high) for (least, most), (low, high) in ranges)

        if sides:
            self.require(test, "a lifted expression may leave its range")

    def require_implied(self, conditions: Sequence[Condition], goal: Goal) -> None:
        """The domain conditions of hints hold wherever the goal and its hypotheses are defined."""
        if conditions:
            own = [goal.node, *(given.node for given in goal.given)]
            known = set(goal.space.graph.conditions([*own, *goal.pinned(*own)]))
            self.require_signs([c for c in conditions if c not in known], goal.box, "a hint may be undefined")

    def require_cells(self, chart: Chart, tests: Sequence[CellTest]) -> None:
        if ours := [test for test in tests if self._takes_next_test()]:
            self._waiting.append((chart, ours))
            self._waiting_tests += len(ours)
            self._waiting_ends += len(ours) * len(chart.sides)
        if not self.arrays or self._waiting_tests > MAX_WAITING_TESTS or self._waiting_ends > MAX_WAITING_ENDS:
            self.finish()

    def finish(self) -> None:
        """Makes the tests that are waiting."""
        waiting, self._waiting = self._waiting, []
        self._waiting_tests = self._waiting_ends = 0
        if next(self.failing(waiting), None) is not None:
            raise Rejected("the bounds on a cell of a partition do not show what is said of it")

    def failing(self, work: Sequence[tuple[Chart, Sequence[CellTest]]]) -> Iterator[CellTest]:
        if self.arrays and sum(len(chart.inner) * len(tests) for chart, tests in work) > FEW_ENTRIES:
            from .in_arrays import unconfirmed

            left = groupby(unconfirmed(work, self.check_time), key=itemgetter(0))
            work = [(chart, [test for _, test in pairs]) for chart, pairs in left]
        for chart, tests in work:
            tester = Tester(chart)
            for batch in tester.batches(tests):
                for test in self._left_by_columns(tester, batch):
                    if not self.holds(partial(tester.passes, [test])):
                        yield test

    def _left_by_columns(self, tester: Tester, batch: list[CellTest]) -> list[CellTest]:
        if self._columns is None or len(batch) < FEW_CELLS:
            return batch
        self.check_time()
        with own_precision():
            self._columns.activate()
            confirmed = entries(tester.passes(batch, self._columns), len(batch))
        return [test for test, is_confirmed in zip(batch, confirmed, strict=True) if not is_confirmed]
