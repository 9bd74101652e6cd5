"""The state of one check: its arithmetics, its time limit, and its share of the work."""

from collections.abc import Callable, Iterable, Sequence
from math import inf
from time import monotonic

from certify.kernel.bounds.program import Program, is_positive
from certify.kernel.errors import OutOfTime, Rejected
from certify.kernel.expressions.arithmetic import LADDER, Arithmetic
from certify.kernel.expressions.graph import Node
from certify.kernel.expressions.operators import Condition

from .goal import Box, Goal

MAX_KEPT_OPERANDS = 100_000
RUN_OF_TESTS = 32  # neighbouring boxes share work, so a share takes them together


class Checker:
    """With `share=(i, n)` only every n-th run of numerical tests is made: a verdict needs all n shares."""

    def __init__(
        self, ladder: Sequence[Arithmetic] = LADDER, seconds: float | None = None, share: tuple[int, int] = (0, 1)
    ) -> None:
        self.ladder, self.share = ladder, share
        self.deadline = monotonic() + (inf if seconds is None else seconds)
        self.tests = 0
        self._programs: dict[tuple[Node, ...], Program] = {}
        self._kept = 0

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
        for arithmetic in self.ladder:
            self.check_time()
            arithmetic.activate()
            if test(arithmetic):
                return True
        return False

    def require(self, test: Callable[[Arithmetic], object], failure: str) -> None:
        self.tests += 1
        if self.tests // RUN_OF_TESTS % self.share[1] == self.share[0] and not self.holds(test):
            raise Rejected(failure)

    def require_signs(self, conditions: Iterable[Condition], box: Box, failure: str) -> None:
        """Each node is positive on `box`, by its plain range."""
        if pending := dict.fromkeys(conditions):
            program = self.program(tuple(node for node, _ in pending))

            def test(A: Arithmetic) -> bool:
                ranges = program.enclose(A, box)
                return all(is_positive(low, strict) for (low, _), (_, strict) in zip(ranges, pending, strict=True))

            self.require(test, failure)

    def require_implied(self, conditions: Sequence[Condition], goal: Goal) -> None:
        """The domain conditions of hints hold wherever the goal and its hypotheses are defined."""
        if conditions:
            own = [goal.node, *(given.node for given in goal.given)]
            known = set(goal.space.graph.conditions([*own, *goal.pinned(*own)]))
            self.require_signs([c for c in conditions if c not in known], goal.box, "a hint may be undefined")
