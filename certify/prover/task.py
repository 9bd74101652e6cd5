"""The state of the search on one goal."""

from collections.abc import Generator

from certify.kernel.goals.goal import Goal
from certify.kernel.goals.rules import Step

from .outcomes import Disproved, Stuck
from .partition.forest import Partition
from .strategy import Tactic
from .study import Study

TIGHT_SHARE = 1 / 8  # of the allowance, for the partition of a goal that is tight

Outcome = list[Step] | Disproved | Stuck
# Yields amounts of work, so that it can be paused, and returns a proof if it finds one.
Pausable = Generator[float, None, list[Step] | None]


class Attempt:
    """A search that is taken up again whenever its allowance has grown."""

    def __init__(self, search: Pausable) -> None:
        self.search, self.spent = search, 0.0
        self.is_over = False

    def advance(self, allowance: float) -> Pausable:
        while self.spent <= allowance:
            try:
                work = next(self.search)
            except StopIteration as end:
                self.is_over = True
                proof: list[Step] | None = end.value
                return proof
            self.spent += work
            yield work
        return None


class Task:
    """One goal. `study` is about the goal as `steps` restate it."""

    def __init__(self, goal: Goal, study: Study) -> None:
        self.goal = goal
        self.has_tried_identities = False
        self.restart(study, [])

    def restart(self, study: Study, steps: list[Step]) -> None:
        self.study, self.steps = study, steps
        self.outcome: Outcome | None = None
        self.partition: Partition | None = None
        self.precise: Attempt | None = None
        self.attempts: dict[Tactic, Attempt] | None = None
        self.stuck: Stuck | None = None  # why the partition has ended

    @property
    def work(self) -> float:
        return self.partition.work if self.partition else 0

    @property
    def cells_left(self) -> int:
        return len(self.partition.cells.places) if self.partition else 0

    @property
    def looks_tight(self) -> bool:
        """Whether there are tactics left, and the goal needs them."""
        return bool(self.attempts) and self.study.is_tight

    @property
    def share(self) -> float:
        """Of the allowance, for the partition."""
        return TIGHT_SHARE if self.looks_tight else 1

    def interrupted(self) -> Stuck:
        """Where the search stood when time ran out."""
        box = bound = None
        if self.stuck is not None:
            box, bound = self.stuck.box, self.stuck.bound
        elif (partition := self.partition) is not None and not partition.is_complete:
            cells = partition.doubtful if partition.has_doubts else partition.cells
            box, bound = partition.goal_on(cells, -1).box, partition.worst
        return Stuck(Stuck.OUT_OF_TIME, box, bound, self.study.least_seen)
