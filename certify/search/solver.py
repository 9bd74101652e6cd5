"""The strategy for one goal: cheap steps first, then structure, then partitioning."""

from collections.abc import Callable, Iterator
from functools import cached_property
from math import inf

import numpy as np
from flint import fmpq

from ..kernel import operators as op
from ..kernel import rules
from ..kernel.arithmetic import LADDER
from ..kernel.checker import Checker
from ..kernel.errors import InputError, OutOfTime, Rejected
from ..kernel.goal import Goal
from ..kernel.graph import Node, ordered
from ..kernel.rules import Step
from .descent import Descent, Survey
from .factoring import divide, expand, factor
from .floats import Array
from .frame import Frame
from .gridding import plan_grid
from .lifting import lift
from .outcomes import Disproved, Stuck
from .partition import Partition
from .precise import PreciseSearch, closes_at_once
from .products import sum_of_products
from .squares import complete_squares
from .text import write
from .witnesses import attack, value_at

QUICK_WORK = 500
FEW_BOXES, SOME_BOXES, MANY_BOXES = 60, 1500, 30_000
ENTRIES_PER_BOX = 300  # a grid entry costs about this much less than a box does, search and replay together
MAX_DEPTH = 8


class Solver:
    """Proves one goal, or raises Disproved or Stuck. With `careful`, no leaf is left to floats."""

    def __init__(self, checker: Checker, goal: Goal, careful: bool = False, depth: int = 0) -> None:
        self.checker, self.goal, self.careful, self.depth = checker, goal, careful, depth
        self.partition: Partition | None = None
        self._tried_quick = False

    def quick(self) -> list[Step] | None:
        """A proof, if a few steps in the kernel's arithmetic give one."""
        if self._tried_quick:
            return None
        self._tried_quick = True
        if closes_at_once(self.checker, self.goal):
            return [["enclose"]]
        try:
            return PreciseSearch(self.checker, self.goal, QUICK_WORK).run(self.goal)
        except Stuck:
            return None

    @cached_property
    def descent(self) -> Descent:
        return Descent(Frame(self.goal))

    @cached_property
    def survey(self) -> Survey:
        """Local minimisation. Raises Disproved if it finds a witness."""
        with np.errstate(all="ignore"):
            survey = self.descent.survey()
            if survey.least <= 1e-3 * survey.scale:
                if survey.least >= 0:
                    survey = survey._replace(
                        **dict(zip(("least", "lowest"), self.descent.survey(survey.lowest, 25), strict=False))
                    )
                if survey.least <= 1e-9 * survey.scale:
                    attack(self.checker, self.goal, self.descent.frame.to_point(survey.lowest))
        return survey

    def _suspect(self, start: Array) -> None:
        nearby = self.descent.survey(start, 25)
        if nearby.least <= 1e-9 * self.survey.scale:
            attack(self.checker, self.goal, self.descent.frame.to_point(nearby.lowest))

    def solve(self, boxes: float = inf) -> list[Step]:
        """`boxes` limits each partition that is tried."""
        if proof := self.quick():
            return proof
        stuck = Stuck("no step applies", self.goal.box)
        with np.errstate(all="ignore"):
            for attempt in self._attempts(boxes):
                try:
                    if proof := attempt():
                        return proof
                except Stuck as error:
                    stuck = error if error.box is not None and len(error.box) == len(self.goal.box) else stuck
                    stuck.reason = error.reason
        raise stuck

    def _attempts(self, boxes: float) -> Iterator[Callable[[], list[Step] | None]]:
        goal, checker = self.goal, self.checker

        def tactic(find: Callable[[], Step | None], budget: float) -> Callable[[], list[Step] | None]:
            return lambda: self._follow(find, min(boxes, budget))

        tight, exact_first = self.survey.tight, self.survey.tight or not goal.strict
        yield tactic(self._forget_unrelated, boxes)
        yield tactic(self._argument, boxes)
        if exact_first:
            yield tactic(lambda: factor(goal, self._sample), MANY_BOXES if tight else FEW_BOXES)
        if not tight:
            yield tactic(lambda: lift(checker, goal), boxes)
        if not exact_first and _has_few_denominators(goal.node):
            yield tactic(lambda: factor(goal, self._sample), 0)
        if goal.given or tight:
            yield tactic(lambda: complete_squares(goal), 0)
        yield tactic(lambda: self._grid(FEW_BOXES), 0)
        if not tight:
            yield tactic(lambda: self._grid(min(boxes, SOME_BOXES) / 4), 0)
            yield lambda: self._partition(min(boxes, SOME_BOXES))
        else:
            yield tactic(lambda: expand(goal), SOME_BOXES)
            yield tactic(lambda: divide(goal), SOME_BOXES)
        if boxes >= SOME_BOXES:
            if goal.given or tight:
                yield tactic(lambda: sum_of_products(checker, goal), 0)
            if not tight:
                yield tactic(lambda: self._grid(min(boxes, 10_000)), 0)
                yield lambda: self._partition(min(boxes, MANY_BOXES))
                yield tactic(lambda: expand(goal), MANY_BOXES)
                yield tactic(lambda: factor(goal, self._sample), SOME_BOXES)
                yield tactic(lambda: divide(goal), SOME_BOXES)
        yield lambda: self._partition(boxes)

    def _follow(self, find: Callable[[], Step | None], boxes: float) -> list[Step] | None:
        """The step that `find` proposes and proofs of its subgoals, unless the kernel or a subgoal objects."""
        if self.depth > MAX_DEPTH:
            return None
        try:
            self.checker.check_time()
            if (step := find()) is None:
                return None
            subgoals = rules.apply(Checker(LADDER[:2]), self.goal, step)
        except (Rejected, InputError):
            return None
        proof = [step]
        for subgoal in subgoals:
            solver = Solver(self.checker, subgoal, self.careful, self.depth + 1)
            try:
                found = solver.solve(boxes) if boxes else solver.quick()
            except Disproved as false:
                attack(self.checker, self.goal, false.point, (14,))
                self._suspect(self.descent.frame.from_point(false.point))
                return None
            except Stuck:
                # The subgoal had the whole budget and is no harder than the goal, so trying again would only repeat it.
                if boxes == inf and step[0] == "forget":
                    self.depth, self._hopeless = MAX_DEPTH + 1, True
                raise
            except OutOfTime:
                self.partition = self.partition or solver.partition
                raise
            if found is None:
                return None
            proof += found
        return proof

    _hopeless = False

    def _partition(self, boxes: float) -> list[Step] | None:
        if self._hopeless or not boxes:
            return None
        if self.careful or not self.descent.frame.moving:
            return PreciseSearch(self.checker, self.goal).run(self.goal) if boxes >= MANY_BOXES else None
        self.partition = self.partition or Partition(self.checker, self.descent.frame, self._suspect)
        try:
            return self.partition.run(boxes)
        except Stuck:
            self._hopeless = True
            raise

    def _grid(self, boxes: float) -> Step | None:
        plan = None if self.goal.given else plan_grid(self.descent, self.survey.least, boxes * ENTRIES_PER_BOX)
        return plan and plan.step

    def _sample(self, node: Node) -> fmpq | None:
        return value_at(self.checker, self.goal, node, self.descent.frame.to_point(self.survey.typical))

    def _forget_unrelated(self) -> Step | None:
        """Drops inequalities that share no coordinate with the goal, even through other hypotheses."""
        goal, related = self.goal, self.goal.node.variables
        if not goal.given or self.survey.least == inf:
            return None
        for _ in goal.given:
            for given in goal.given:
                if given.node.variables & related or given.relation == "=":
                    related |= given.node.variables
        unrelated = [number for number, given in enumerate(goal.given, 1) if not given.node.variables & related]
        return ["forget", unrelated] if unrelated else None

    def _argument(self) -> Step | None:
        node = self.goal.node
        if node.op is op.ABS:
            chosen = -node.args[0] if (self._sample(node.args[0]) or 0) < 0 else node.args[0]
        elif node.op is op.MAX:
            LADDER[0].activate()
            lows = self.checker.program(node.args).enclose(LADDER[0], self.goal.box)
            chosen = node.args[bool(lows[1][0] > lows[0][0])]
        elif node.op in (op.RECIPROCAL, op.POWER) or isinstance(node.op, op.NaturalPower | op.Root):
            chosen = node.args[0]
        else:
            return None
        return ["argument", write(self.goal.space, chosen)]


def _has_few_denominators(node: Node) -> bool:
    """Clearing one or two denominators often leaves something linear; clearing more only makes the goal longer."""
    return 0 < sum(part.op is op.RECIPROCAL for part in ordered([node])) <= 2
