"""The strategy for one goal: cheap steps first, then structure, then partitioning."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from itertools import chain
from math import inf

import numpy as np
from flint import fmpq

from certify.kernel.errors import InputError, OutOfTime, Rejected
from certify.kernel.expressions.arithmetic import LADDER
from certify.kernel.expressions.graph import Node, ordered
from certify.kernel.goals import rules
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.goal import Goal
from certify.kernel.goals.rules import Step
from certify.numerics.program import Array
from certify.numerics.rationals import exact, shortest_decimal
from certify.prover.tactics.factoring import divide, expand, factor, has_one_denominator, peel, subtract
from certify.prover.tactics.gridding import Gridding
from certify.prover.tactics.lifting import lift, unlift
from certify.prover.tactics.products import sum_of_products
from certify.prover.tactics.rescaling import cancel_scale, forget_region
from certify.prover.tactics.simplifying import choose_argument, forget_unrelated, pin
from certify.prover.tactics.squares import complete_squares
from certify.prover.tactics.tangency import between_ends, towards
from certify.prover.tactics.tying import tie
from certify.prover.tactics.walls import active_walls

from .descent import Descent, Survey
from .frame import Frame
from .outcomes import Disproved, Point, Stuck
from .partition import Batch, Partition, Unfinished
from .precise import PreciseSearch, closes_at_once
from .witnesses import attack, value_at

QUICK_WORK = 160
FEW_BOXES, SOME_BOXES, MANY_BOXES = 60, 1500, 30_000
ENTRIES_PER_NODE = 5  # grid entries that cost as much as one node on one box, search and replay together
MAX_DEPTH = 8
NEAR = fmpq(1, 10**10)

Attempt = Callable[[], list[Step] | None]
quietly = np.errstate(all="ignore")


class Solver:
    """Proves one goal, or raises Disproved or Stuck. With `careful`, no leaf is left to floats."""

    def __init__(self, checker: Checker, goal: Goal, careful: bool = False, depth: int = 0) -> None:
        self.checker, self.goal, self.careful, self.depth = checker, goal, careful, depth
        self.partition: Partition | None = None
        self.tried_quick = False
        self._inherited: Survey | None = None
        self._partition_is_hopeless = False
        self._interrupted_in: Solver | None = None

    def quick(self, work: int = QUICK_WORK) -> list[Step] | None:
        """A proof, if a few steps in the kernel's arithmetic give one."""
        if self.tried_quick:
            return None
        self.tried_quick = True
        if closes_at_once(self.checker, self.goal):
            return [["enclose"]]
        try:
            return PreciseSearch(self.checker, self.goal, work).run(self.goal)
        except Stuck:
            return None

    def hunt(self) -> list[Step] | None:
        """A quick proof, or else a look for a counterexample."""
        proof = self.quick()
        if proof is None and not self.goal.given and has_one_denominator(self.goal.node):
            at_centre = partial(value_at, self.checker, self.goal, point={})
            proof = self._follow(partial(factor, self.goal, at_centre, len(ordered([self.goal.node]))), 0)
        if proof is None:
            _ = self.survey
        return proof

    @cached_property
    def frame(self) -> Frame:
        return Frame(self.goal)

    @cached_property
    def descent(self) -> Descent:
        return Descent(self.frame)

    @cached_property
    @quietly
    def survey(self) -> Survey:
        """Local minimisation. Raises Disproved if it finds a witness."""
        survey = self.descent.survey()
        if 0 < survey.least <= 1e-3 * survey.scale:
            polished = self.descent.survey(survey.lowest, 20)
            survey = survey._replace(least=polished.least, lowest=polished.lowest)
        if survey.least <= 1e-9 * survey.scale:
            attack(self.checker, self.goal, self.frame.to_point(survey.lowest))
        return survey

    @property
    def margin(self) -> Survey:
        """Only `least` and `scale` are meant. A goal that was merely restated has those of the original."""
        return self._inherited or self.survey

    @property
    def least_seen(self) -> float | None:
        return self.survey.least if "survey" in vars(self) else None

    def interrupted(self) -> Stuck:
        """Where the search stood when time ran out."""
        if self.partition is not None and self.partition.pending:
            box, bound = self.partition.open_goal().box, self.partition.worst
            return Stuck(Stuck.OUT_OF_TIME, box, bound, self.least_seen)
        inner = self._interrupted_in.interrupted() if self._interrupted_in else Stuck(Stuck.OUT_OF_TIME)
        return Stuck(Stuck.OUT_OF_TIME, inner.box, inner.bound, self.least_seen)

    def _suspect(self, start: Array) -> None:
        nearby = self.descent.survey(start, 20)
        if nearby.least <= 1e-9 * self.margin.scale:
            attack(self.checker, self.goal, self.frame.to_point(nearby.lowest))

    def _suspect_point(self, point: Point) -> None:
        self._suspect(np.clip(self.frame.from_point(point), 0, 1))

    def solve_or_divide(self) -> list[Step] | Unfinished:
        """A proof, or a long partition's open boxes in batches that can be searched apart."""
        proof = self._first_proof(inf, MANY_BOXES)
        if proof is None and self.partition is not None:
            return self.partition.unfinished()
        return proof or self.solve()

    @quietly
    def solve_boxes(self, batch: Batch) -> list[list[Step]]:
        self.partition = Partition(self.checker, self.frame, self._suspect, batch)
        self.partition.run(inf)
        return [self.partition.proof(place) for place in range(len(batch.places))]

    def solve(self, boxes: float = inf) -> list[Step]:
        """`boxes` limits each partition that is tried."""
        if (proof := self._first_proof(boxes, boxes)) is None:
            raise Stuck("the search used up its budget", self.goal.box)
        return proof

    @quietly
    def _first_proof(self, boxes: float, own_boxes: float) -> list[Step] | None:
        if not self.tried_quick and (proof := self.hunt()):
            return proof
        stuck = Stuck("no step applies", self.goal.box)
        last: Attempt = partial(self._partition, own_boxes)
        for attempt in chain(self._attempts(boxes), [last]):
            try:
                if proof := attempt():
                    return proof
            except Stuck as error:
                stuck = error
        if self._partition_is_hopeless:
            raise stuck
        return None

    def _attempts(self, boxes: float) -> Iterator[Attempt]:
        """In order of cost. A margin near zero calls for algebra, and a real margin for bounds."""
        goal, checker, tight = self.goal, self.checker, self.margin.tight
        # A strict goal on a plain box that is true has a real margin, however small.
        near_zero, tight = tight, tight and (not goal.strict or bool(goal.given))
        # At an open end of a family's range the goal tends to 0 or to infinity, whatever the survey saw.
        tight |= any(given.relation == ">" and given.node.variables & goal.node.variables for given in goal.given)

        def tactic(find: Callable[[], Step | None], budget: float) -> Attempt:
            return partial(self._follow, find, min(boxes, budget))

        factored = partial(factor, goal, self._sample)
        if self.margin.least < inf:
            yield tactic(partial(forget_unrelated, goal), boxes)
        yield tactic(partial(choose_argument, goal, self._sample), boxes)
        yield tactic(partial(forget_region, goal), SOME_BOXES)
        yield tactic(partial(cancel_scale, goal, self._sample), boxes)
        if self.margin.least == inf and goal.given and goal.node.variables:
            yield partial(self._emptiness, min(boxes, SOME_BOXES))
        if tight:
            yield tactic(factored, MANY_BOXES)
        elif self._inherited is None and not near_zero:
            yield tactic(partial(lift, checker, goal), boxes)
            yield tactic(partial(pin, goal), boxes)
        if tight or (goal.given and self._inherited is None):
            yield tactic(partial(complete_squares, goal), 0)
        if goal.given and self._inherited is None and self.survey.least < 1e-3 * self.survey.scale:
            yield tactic(self._subtract_wall, 2 * SOME_BOXES)
        if tight:
            yield tactic(partial(expand, goal), SOME_BOXES)
            yield tactic(partial(divide, goal), SOME_BOXES)
        else:
            yield partial(self._grid, SOME_BOXES / 4)
            if not goal.given:
                yield tactic(partial(tie, checker, goal), SOME_BOXES)
            yield partial(self._partition, min(boxes, SOME_BOXES))
        if boxes >= SOME_BOXES:
            if goal.given or tight:
                yield tactic(partial(sum_of_products, checker, goal, self._suspect_point), 0)
            if tight and self.depth < 4:
                yield from (tactic(step.copy, SOME_BOXES) for step in between_ends(goal))
            if tight and not goal.strict and self.depth < 4:
                for step in towards(goal, self.frame.to_point(self.survey.lowest)):
                    yield tactic(step.copy, SOME_BOXES)
            if tight and goal.given and self.depth < 3:
                for wall in active_walls(self.descent, self.survey.lowest)[:3]:
                    yield tactic(partial(peel, goal, wall.slack, wall.number), SOME_BOXES)
            if not tight:
                yield partial(self._grid, min(boxes, 2 * SOME_BOXES))
                yield partial(self._partition, min(boxes, MANY_BOXES))
                if not goal.given:
                    yield tactic(partial(tie, checker, goal), 10 * MANY_BOXES)
                yield partial(self._grid, min(boxes, MANY_BOXES))
                yield tactic(partial(expand, goal), MANY_BOXES)
                yield tactic(factored, SOME_BOXES)
                yield tactic(partial(divide, goal), SOME_BOXES)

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
            # What these steps leave last is plainly simpler, so it does not count towards the limit on depth.
            simpler = step[0] in ("cancel", "forget", "argument") and subgoal is subgoals[-1]
            depth = self.depth + (0 if simpler else 4 if step[0] == "cancel" else 1)
            solver = Solver(self.checker, subgoal, self.careful, depth)
            if len(subgoal.box) > len(self.goal.box):
                solver._inherited, solver.tried_quick = self.margin, True
            try:
                found = solver.solve(boxes) if boxes else solver.quick(0)
            except Disproved as false:
                attack(self.checker, self.goal, false.point, (14,))
                self._suspect_point(unlift(self.goal, step, false.point) if step[0] == "rewrite" else false.point)
                return None
            except Stuck:
                restated = step[0] in ("forget", "cancel") or (step[0] == "rewrite" and len(step) == 2)
                if restated and boxes == inf:  # the same search again would end the same way
                    self.depth, self._partition_is_hopeless = MAX_DEPTH + 1, True
                raise
            except OutOfTime:
                self._interrupted_in = solver
                raise
            if found is None:
                return None
            proof += found
        return proof

    def _partition(self, boxes: float) -> list[Step] | None:
        if self._partition_is_hopeless or not boxes:
            return None
        try:
            if self.careful or not self.frame.moving or self.frame.overflows:
                return PreciseSearch(self.checker, self.goal).run(self.goal) if boxes >= MANY_BOXES else None
            self.partition = self.partition or Partition(self.checker, self.frame, self._suspect)
            return self.partition.proof() if self.partition.run(boxes) else None
        except Stuck:
            self._partition_is_hopeless = True
            raise

    def _emptiness(self, boxes: float) -> list[Step] | None:
        """A proof that no point meets the hypotheses, as on a face of the box that the region does not reach."""
        impossible = self.goal.about(self.goal.space.graph.node(-1), True)
        proof = Solver(self.checker, impossible, self.careful, self.depth)._partition(boxes)
        if proof is None or any(step[0] not in ("split", "exclude", "linear", "forget") for step in proof):
            return None
        return [["linear", "0", *step[2:]] if step[0] == "linear" else step for step in proof]

    @cached_property
    def _gridding(self) -> Gridding:
        return Gridding(self.descent, self.margin.least, self._suspect)

    def _grid(self, boxes: float) -> list[Step] | None:
        """A grid that costs no more than a partition into `boxes`."""
        if self.goal.given or self.careful:
            return None
        step = self._gridding.step(min(boxes * ENTRIES_PER_NODE * self.frame.program.size, 1e6))
        return [step] if step else None

    def _subtract_wall(self) -> Step | None:
        """With a small rate the slack after a step is almost the slack before it, which only algebra sees."""
        for wall in active_walls(self.descent, self.survey.lowest)[:1]:
            if wall.number is not None and wall.multiplier > 0 and self.depth == 0:
                multiplier = exact(wall.multiplier)
                return subtract(
                    self.goal, wall.number, shortest_decimal(multiplier * (1 - NEAR), multiplier * (1 + NEAR))
                )
        return None

    def _sample(self, node: Node) -> fmpq | None:
        return value_at(self.checker, self.goal, node, self.frame.to_point(self.survey.typical))
