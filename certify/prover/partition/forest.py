"""The partitions of several goals, grown together and paused between rounds."""

from collections.abc import Iterator, Sequence
from time import time
from typing import Any, NamedTuple

import numpy as np

from certify.kernel.errors import OutOfTime
from certify.kernel.goals.cells import LATTICE, Chart
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.goal import Goal
from certify.kernel.goals.in_arrays import in_groups
from certify.kernel.goals.partition import OPEN
from certify.kernel.goals.rules import Step
from certify.prover.outcomes import Point
from certify.runtime.replay import rare_collections
from certify.runtime.workers import Workers

from .assessment import Cells
from .branching import Branching, Harvest, Tree
from .charts import coordinate_hints, fits_floats, to_point
from .packing import Packed, pack

FIRST_GUESS = 40  # of the cells in a partition
JOB_WORK, MAX_JOBS = 200_000, 8  # a long round is divided the same way whether or not there are workers
CELLS_PER_JOB = 64
PLACES_PER_JOB = 2**32


class Subproof(NamedTuple):
    """The proof of a cell that is left open."""

    steps: list[Step]


class Partition:
    """`cells` wait for floats, and `doubtful` for something more precise."""

    def __init__(self, chart: Chart, root: int) -> None:
        self.chart, self.root = chart, root
        ends = np.zeros((2, len(chart.sides), 1), dtype=np.int64)
        ends[1, :, 0] = [LATTICE if low < high else 0 for low, high in chart.sides]
        self.cells = Cells(ends, np.zeros(1, dtype=int), np.array([root]))
        self.doubtful = self.cells.take(slice(0))
        if not ends.any() or not fits_floats(chart):
            self.cells, self.doubtful = self.doubtful, self.cells
        self.work, self.visited, self.worst = 0.0, 0, -np.inf
        self.is_watched = True

    @property
    def has_doubts(self) -> bool:
        return len(self.doubtful.places) > 0

    @property
    def is_complete(self) -> bool:
        return not len(self.cells.places) and not self.has_doubts

    def goal_on(self, cells: Cells, column: int) -> Goal:
        """The goal on one cell. Coordinates that are lifted nodes have no say in it."""
        sides = zip(self.chart.coordinates, self.chart.box(cells.ends[..., column].ravel().tolist()), strict=True)
        return self.chart.goal.within({node.data: side for node, side in sides if not node.args})


class Job(NamedTuple):
    partitions: list[Partition]
    cells: list[Cells]
    budgets: list[float]
    first_place: int


class Forest:
    def __init__(self, checker: Checker, workers: Workers) -> None:
        self.checker, self.workers = checker, workers
        self.tree: Tree = {}
        self._next_place = 0
        self._branchings: dict[tuple[Chart, ...], Branching] = {}

    def plant(self, chart: Chart) -> Partition:
        return Partition(chart, self._new_places())

    def _new_places(self) -> int:
        self._next_place += PLACES_PER_JOB
        return self._next_place

    def grow(self, budgets: dict[Partition, float]) -> Iterator[tuple[Partition, Point]]:
        """Gives each partition about its budget of work. Yields points where a goal looks false."""
        jobs = list(self._jobs(budgets))
        known, self._branchings = self._branchings, {}

        def local(number: int) -> Harvest:
            charts = tuple(partition.chart for partition in jobs[number].partitions)
            self._branchings[charts] = self._branchings.get(charts) or known.get(charts) or Branching(charts)
            return self._branchings[charts].run(self.checker, *_arguments(jobs[number]))

        def remote(number: int) -> tuple[Any, ...]:
            charts = pack([partition.chart for partition in jobs[number].partitions])
            return _run, charts, time() + self.checker.remaining(), *_arguments(jobs[number])

        is_long = sum(budgets.values()) >= 2 * JOB_WORK
        harvests = list(self.workers.map(local, remote, len(jobs))) if is_long else list(map(local, range(len(jobs))))
        for partition in budgets:
            partition.cells = partition.cells.take(slice(0))
        for job, harvest in zip(jobs, harvests, strict=True):
            self._gather(job, harvest)
        for job, harvest in zip(jobs, harvests, strict=True):
            if harvest.suspect is not None:
                partition = job.partitions[harvest.suspect[0]]
                yield partition, to_point(partition.chart, harvest.suspect[1])

    def _jobs(self, budgets: dict[Partition, float]) -> Iterator[Job]:
        partitions = list(budgets)
        guesses = [max(FIRST_GUESS, partition.visited) for partition in partitions]
        groups = in_groups([partition.chart for partition in partitions], guesses)
        for group in ([partitions[number] for number in numbers] for numbers in groups):
            work, cells = sum(map(budgets.__getitem__, group)), sum(len(member.cells.places) for member in group)
            parts = max(1, min(MAX_JOBS // len(groups), int(work / JOB_WORK), cells // CELLS_PER_JOB))
            for part in range(parts):
                dealt = [member.cells.take(slice(part, None, parts)) for member in group]
                yield Job(group, dealt, [budgets[member] / parts for member in group], self._new_places())

    def _gather(self, job: Job, harvest: Harvest | Exception) -> None:
        if isinstance(harvest, Exception):
            raise harvest
        self.tree |= harvest.tree
        for number, partition in enumerate(job.partitions):
            partition.cells = Cells.joined([partition.cells, harvest.left[number]])
            partition.doubtful = Cells.joined([partition.doubtful, harvest.doubtful[number]])
            partition.work += harvest.work[number]
            partition.visited += harvest.visited[number]
            if harvest.visited[number]:
                partition.worst = harvest.worst[number]

    def settle_doubtful(self, partition: Partition, steps: list[Step]) -> None:
        """`steps` prove the goal on the last doubtful cell."""
        self.tree[int(partition.doubtful.places[-1])] = (Subproof(steps),)
        partition.doubtful = partition.doubtful.take(slice(-1))

    def proof(self, partition: Partition) -> list[Step]:
        moves: list[Any] = []
        later: list[Step] = []
        pending: list[Any] = [partition.root]
        while pending:
            entry = pending.pop()
            if type(entry) is int:
                pending += reversed(self.tree.pop(entry))
            elif type(entry) is Subproof:
                moves.append(OPEN)
                later += entry.steps
            else:
                moves.append(entry)
        if moves == [OPEN]:
            return later
        step = ["partition", coordinate_hints(partition.chart), moves]
        return [[*step, True] if partition.chart.use_forms else step, *later]


def _arguments(job: Job) -> tuple[Sequence[Cells], list[float], int, list[bool]]:
    return job.cells, job.budgets, job.first_place, [partition.is_watched for partition in job.partitions]


def _run(charts: Packed, deadline: float, *arguments: Any) -> Harvest | Exception:
    try:
        with rare_collections():
            return Branching(charts.unpack()).run(Checker(seconds=deadline - time()), *arguments)
    except OutOfTime as error:
        return error
