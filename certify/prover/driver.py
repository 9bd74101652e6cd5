"""Proves goals in rounds. Each round doubles the work that a goal's partition, and each tactic on it, may have had.

So no tactic costs more than a small multiple of going without it. Work is estimated and never timed, so a proof does
not depend on the machine.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from math import inf
from typing import NamedTuple

from certify.kernel.errors import InputError, Rejected
from certify.kernel.expressions.arithmetic import LADDER
from certify.kernel.expressions.graph import ordered
from certify.kernel.goals import rules
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.goal import Goal
from certify.kernel.goals.rules import Step
from certify.runtime.workers import Workers

from .outcomes import Disproved, Point, Stuck
from .partition.charts import chart_goals, is_lifted
from .partition.forest import Forest, Partition
from .partition.identities import useful_identities
from .partition.repair import repaired
from .precise import PreciseSearch, closes_at_once, quick_proof
from .strategy import MAX_DEPTH, TACTICS, Tactic
from .study import Study
from .tactics.restating import carry_back, restatements
from .task import Attempt, Pausable, Task
from .witnesses import attack

FIRST_ALLOWANCE = 8_000
WORK_BEFORE_TACTICS = 50_000  # unless the goal is the scout, or a tactic has won on another
SCOUTS_SHARE = 1 / 8  # of the work on all partitions
WINNERS_BONUS = 4
SURVEY_WORK = 5_000
MAX_CELLS = 3_000_000
FEW_GOALS = 8  # for which a try in Arb is quicker than starting arrays


class Settings(NamedTuple):
    """With `careful`, the kernel confirms each step as it is found."""

    checker: Checker
    careful: bool = False
    workers: Workers = Workers(1, inf)


class Driver:
    """A task joins `finished` when it has its outcome."""

    def __init__(self, settings: Settings, goals: Sequence[Goal], depth: int = 0) -> None:
        self.settings, self.checker, self.depth = settings, settings.checker, depth
        self.tasks = [Task(goal, Study(self.checker, goal, depth)) for goal in goals]
        self.finished: deque[Task] = deque()
        self.forest = Forest(self.checker, settings.workers)
        # The goals of a claim tend to be alike, so one tries the tactics early, and what wins is favoured for all.
        self.scout: Task | None = None
        self.winners: set[Tactic] = set()

    def work(self) -> Iterator[float]:
        for task in self.tasks:
            yield from self._on(task, self._begin(task))
        allowance = FIRST_ALLOWANCE / 2**self.depth
        while tasks := self._open():
            self._simplify()
            for task in sorted(tasks, key=lambda task: task is not self.scout):
                yield from self._on(task, self._try_tactics(task, allowance))
            yield from self._partition(allowance)
            for task in self._open():
                yield from self._on(task, self._review(task, allowance))
            if (self.scout is None or self.scout.outcome is not None) and len(self._open()) >= FEW_GOALS:
                self.scout = max(self._open(), key=lambda task: task.cells_left)
            allowance *= 2

    def _open(self) -> list[Task]:
        return [task for task in self.tasks if task.outcome is None]

    def _on(self, task: Task, search: Pausable) -> Iterator[float]:
        """Runs a piece of the search on a task, and finishes the task if that settles it."""
        self.checker.check_time()
        try:
            if (proof := (yield from search)) is not None:
                task.outcome = [*task.steps, *proof]
        except Disproved as false:
            task.outcome = self._carried_back(task, false) if task.steps else false
        except Stuck as stuck:
            task.outcome = Stuck(stuck.reason, stuck.box, stuck.bound, task.study.least_seen)
        if task.outcome is not None:
            task.partition = task.precise = task.attempts = None
            self.finished.append(task)
            yield 0

    def _carried_back(self, task: Task, false: Disproved) -> Disproved | None:
        """A witness for the task's own goal. Without one, the task starts again with no restating."""
        study = Study(self.checker, task.goal, self.depth)
        try:
            _follow_witness(study, task.steps, false)
        except Disproved as own:
            return own
        task.restart(study, [])
        return None

    def _begin(self, task: Task) -> Pausable:
        """Quick proofs, and then the forms of the goal that are always better."""
        goal, size = task.goal, len(ordered([task.goal.node]))
        if closes_at_once(self.checker, goal):
            return [["enclose"]]
        if (len(self.tasks) <= FEW_GOALS or not goal.strict) and (proof := quick_proof(self.checker, goal)):
            return proof
        yield 30 * size
        if task.study.may_be_tight:
            yield from self._start_tactics(task)
            if task.study.is_tight:
                return None
        for find in restatements(self.checker):
            if (step := find(task.study.goal)) is not None:
                self._restate(task, step)
        return [["enclose"]] if task.steps and closes_at_once(self.checker, task.study.goal) else None

    def _simplify(self) -> None:
        """Identities are tried on the goal that looks hardest, and those that help it are used on all."""
        tasks = [task for task in self._open() if not task.has_tried_identities and not task.looks_tight]
        if not tasks or self.depth:
            return
        hardest = max(tasks, key=lambda task: (task.cells_left, task.study.goal.node.variables.bit_count()))
        hardest.has_tried_identities = True
        if steps := useful_identities(self.checker, hardest.study.goal):
            for task in tasks:
                task.has_tried_identities = True
                for step in steps:
                    self._restate(task, step)

    def _restate(self, task: Task, step: Step) -> None:
        """`step` has one subgoal."""
        goal = task.study.goal
        subgoals = self._apply(goal, step)
        if subgoals and (subgoals[0].node, subgoals[0].given) != (goal.node, goal.given):
            task.restart(Study(self.checker, subgoals[0], self.depth), [*task.steps, step])

    def _apply(self, goal: Goal, step: Step) -> list[Goal] | None:
        """The subgoals, unless the kernel objects."""
        if step[0] == "grid" and not self.settings.careful:
            return []  # checking it is most of its cost
        try:
            return rules.apply(Checker(LADDER[:2], self.checker.remaining()), goal, step)
        except (Rejected, InputError):
            return None

    def _start_tactics(self, task: Task) -> Iterator[float]:
        yield SURVEY_WORK
        study = task.study
        _ = study.survey
        tactics = [tactic for tactic in TACTICS if self.depth + tactic.depth <= MAX_DEPTH and tactic.applies(study)]
        task.attempts = {tactic: Attempt(self._pursue(study, tactic)) for tactic in tactics}

    def _try_tactics(self, task: Task, allowance: float) -> Pausable:
        """Unless the goal is tight or its partition has ended, tactics get their shares of what that has had."""
        if task.stuck is None and not task.looks_tight:
            allowance = task.work
            if task is self.scout:
                allowance = max(allowance, SCOUTS_SHARE * sum(other.work for other in self._open()))
        is_due = task.work > WORK_BEFORE_TACTICS or task is self.scout or (self.winners and task.work)
        if task.attempts is None and is_due:
            yield from self._start_tactics(task)
        for tactic, attempt in list((task.attempts or {}).items()):
            share = tactic.share * (WINNERS_BONUS if tactic in self.winners else 1)
            if (proof := (yield from attempt.advance(allowance * share))) is not None:
                self.winners.add(tactic)
                return proof
        if task.attempts:
            task.attempts = {tactic: attempt for tactic, attempt in task.attempts.items() if not attempt.is_over}
        return None

    def _pursue(self, study: Study, tactic: Tactic) -> Pausable:
        """Each step that the tactic proposes, with proofs of its subgoals, until one works."""
        yield tactic.entry(study)
        try:
            for proposal in tactic.propose(study):
                self.checker.check_time()
                if isinstance(proposal, int):
                    yield proposal
                elif (subgoals := self._apply(study.goal, proposal)) is not None:
                    proofs = yield from self._prove_all(study, proposal, subgoals, tactic)
                    if proofs is not None:
                        return [proposal, *proofs]
        except (Rejected, InputError):  # an expression grew past a limit
            pass
        return None

    def _prove_all(self, study: Study, step: Step, subgoals: list[Goal], tactic: Tactic) -> Pausable:
        inner, spent = Driver(self.settings, subgoals, self.depth + tactic.depth), 0.0
        for work in inner.work():
            while inner.finished:
                outcome = inner.finished.popleft().outcome
                if isinstance(outcome, Disproved):
                    _follow_witness(study, [step], outcome)
                if not isinstance(outcome, list):
                    return None
            if (spent := spent + work) > tactic.most:
                return None
            if work:
                yield work
        return [step for task in inner.tasks if isinstance(task.outcome, list) for step in task.outcome]

    def _partition(self, allowance: float) -> Iterator[float]:
        tasks = [task for task in self._open() if task.stuck is None]
        self._plant([task for task in tasks if task.partition is None], not self.settings.careful)
        owners = {task.partition: task for task in tasks if task.partition is not None}
        for partition in owners:
            partition.is_watched = True
        debt = 0.0
        while budgets := self._budgets(owners, allowance):
            yield debt
            before = sum(partition.work for partition in budgets)
            suspects = list(self.forest.grow(budgets))
            debt = sum(partition.work for partition in budgets) - before
            for partition, point in suspects:
                partition.is_watched = False
                if owners[partition].outcome is None:
                    yield from self._on(owners[partition], _calling(owners[partition].study.suspect_point, point))
            if not suspects:
                break
        for partition, task in owners.items():
            if task.partition is partition and partition.is_complete:
                yield from self._on(task, self._conclude(task, partition))
        if self._open():
            yield debt

    def _budgets(self, owners: dict[Partition, Task], allowance: float) -> dict[Partition, float]:
        budgets = {}
        for partition, task in owners.items():
            if task.partition is partition and len(partition.cells.places) and not partition.has_doubts:
                budgets[partition] = allowance * task.share - partition.work
        return {partition: budget for partition, budget in budgets.items() if budget > 0}

    def _plant(self, tasks: list[Task], may_lift: bool) -> None:
        for task, chart in zip(tasks, chart_goals(self.checker, [t.study.goal for t in tasks], may_lift), strict=True):
            task.partition = self.forest.plant(chart)

    def _conclude(self, task: Task, partition: Partition) -> Pausable:
        proof = self.forest.proof(partition)
        if self.settings.careful:
            return (yield from repaired(self.checker, task.study.goal, proof))
        return proof

    def _review(self, task: Task, allowance: float) -> Pausable:
        """After a round of partitioning: the cells that floats cannot settle, and whether anything is left to try."""
        proof, partition = None, task.partition
        if partition is not None and task.stuck is None:
            if partition.visited > MAX_CELLS:
                task.stuck = Stuck("the proof grew past the size limit", task.interrupted().box, partition.worst)
            elif partition.has_doubts:
                proof = yield from self._look_precisely(task, partition, allowance * task.share)
        if task.stuck is not None and not task.attempts:
            raise task.stuck
        return proof

    def _look_precisely(self, task: Task, partition: Partition, allowance: float) -> Pausable:
        if task.attempts is None:
            yield from self._start_tactics(task)
        if is_lifted(partition.chart):  # a cell of lifted coordinates is no goal
            self._plant([task], may_lift=False)
            return None
        if task.precise is None or task.precise.is_over:
            task.precise = Attempt(self._settle_doubts(task, partition))
        try:
            return (yield from task.precise.advance(allowance))
        except Stuck as stuck:
            task.stuck = stuck
            return None

    def _settle_doubts(self, task: Task, partition: Partition) -> Pausable:
        while partition.has_doubts:
            search = PreciseSearch(self.checker, task.study.goal)
            self.forest.settle_doubtful(partition, (yield from search.steps(partition.goal_on(partition.doubtful, -1))))
        return (yield from self._conclude(task, partition)) if partition.is_complete else None


def _calling(action: Callable[[Point], None], point: Point) -> Pausable:
    action(point)
    yield SURVEY_WORK
    return None


def _follow_witness(study: Study, steps: list[Step], false: Disproved) -> None:
    """Raises Disproved if the refutation of a subgoal of `steps` leads to a witness for the goal itself."""
    attack(study.checker, study.goal, carry_back(study.checker, study.goal, steps, false.point), (14,))
    study.suspect_point(carry_back(study.checker, study.goal, steps, false.lowest))


def prove_goal(settings: Settings, goal: Goal, most: float = inf) -> list[Step]:
    """Raises Disproved, or Stuck if that takes more than `most` work."""
    driver, spent = Driver(settings, [goal]), 0.0
    for work in driver.work():
        if (spent := spent + work) > most and not driver.finished:
            raise Stuck("the search used up its budget", goal.box)
    outcome = driver.tasks[0].outcome
    if isinstance(outcome, Exception):
        raise outcome
    return outcome or []
