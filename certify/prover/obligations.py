"""Searching a list of obligations: the easy ones first, then counterexamples to all, then the hard proofs."""

from collections import deque
from collections.abc import Callable, Iterable
from itertools import groupby
from time import time
from typing import Any

from certify.kernel.claims.obligations import DEFAULT_PROOF, Obligation, Role, distinct
from certify.kernel.errors import OutOfTime
from certify.kernel.expressions.graph import Node
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.rules import Step
from certify.runtime.replay import rare_collections
from certify.runtime.workers import Workers

from .advice import explain
from .outcomes import Disproved, Stuck
from .packing import Packed, pack
from .partition import MAX_STEPS, Batch, Unfinished
from .precise import closes_at_once
from .solver import Solver

Proofs = dict[str, list[Step]]
Progress = Callable[[int, int], None]

MAX_KEPT_NODES = 100_000  # of goals that wait between stages; past this their solvers are built again


class FalseObligation(Exception):
    def __init__(self, obligation: Obligation, witness: dict[str, Any]) -> None:
        super().__init__(obligation.label)
        self.obligation, self.witness = obligation, witness


class Search:
    """The settings of one run. `checker` keeps its time limit; `progress` is told of goals done and goals in all.

    `activity`, which copies of a search share, says what was last begun, for when time runs out.
    """

    def __init__(
        self,
        seconds: float | None,
        careful: bool = False,
        progress: Progress | None = None,
        workers: Workers | None = None,
    ) -> None:
        self.checker, self.careful = Checker(seconds=seconds), careful
        self.progress = progress or (lambda done, total: None)
        self.workers = workers or Workers(1, float("inf"))
        self.activity = deque(["setting up the search"], maxlen=1)

    def prove(self, obligations: Iterable[Obligation], known: Proofs | None = None) -> Proofs:
        """The `goals` table of a certificate. Raises FalseObligation or Undecided."""
        run, known = _Run(self), known or {}
        obligations = (obligation for obligation in obligations if obligation.label not in known)
        # Where F is undefined it has no direction, so obligations of that kind are settled before those that follow.
        for _, stage in groupby(distinct(obligations), key=lambda o: o.role in (Role.SETUP, Role.DEFINED)):
            run.stage(stage)
        if run.failures:
            raise run.failures[0]
        return {label: proof for label, proof in run.proofs.items() if proof != DEFAULT_PROOF} | known


class _Run:
    """A goal that is stuck does not end the run, since a later one may still refute the claim."""

    def __init__(self, search: Search) -> None:
        self.search, self.done = search, 0
        self.proofs: Proofs = {}
        self.failures: list[Exception] = []
        self.names: dict[object, dict[Node, list[str]]] = {}

    def stage(self, obligations: Iterable[Obligation]) -> None:
        checker, kept = self.search.checker, 0
        waiting: list[tuple[Obligation, Packed, Solver | None]] = []
        for obligation in obligations:
            self.search.activity.append(f"working on the goal '{obligation.label}'")
            checker.check_time()
            self.proofs[obligation.label] = []
            if closes_at_once(checker, obligation.goal):
                self._record(obligation, [["enclose"]])
                continue
            packed = self._pack(obligation)
            solver = Solver(checker, packed.unpack(), self.search.careful)
            if (outcome := _outcome(solver, solver.hunt)) is not None:
                self._record(obligation, outcome)
            else:
                self.search.workers.warm_up(__name__)
                kept += len(packed.nodes)
                waiting.append((obligation, packed, solver if kept < MAX_KEPT_NODES else None))
        self._solve(waiting)

    def _solve(self, waiting: list[tuple[Obligation, Packed, Solver | None]]) -> None:
        def local(k: int) -> Any:
            obligation, packed, solver = waiting[k]
            waiting[k] = obligation, packed, None
            self.search.activity.append(f"working on the goal '{obligation.label}'")
            return _outcome(solver, solver.solve_or_divide) if solver else _task(*remote(k)[1:])

        def remote(k: int) -> tuple[Any, ...]:
            return _task, waiting[k][1], self._deadline(), self.search.careful, None

        for k, outcome in enumerate(self.search.workers.map(local, remote, len(waiting))):
            obligation, packed, _ = waiting[k]
            self._record(obligation, self._finish(packed, outcome) if isinstance(outcome, Unfinished) else outcome)

    def _finish(self, packed: Packed, unfinished: Unfinished) -> Any:
        """Searches the open boxes of one hard goal as separate tasks."""

        def remote(k: int) -> tuple[Any, ...]:
            return _task, packed, self._deadline(), False, unfinished.batches[k]

        parts, size = [], 0
        for part in self.search.workers.map(lambda k: _task(*remote(k)[1:]), remote, len(unfinished.batches)):
            if isinstance(part, Exception):
                return part
            parts.append(part)
            if (size := size + sum(map(len, part))) > MAX_STEPS:
                return Stuck("the proof grew past the size limit")
        return unfinished.complete(parts)

    def _deadline(self) -> float:
        return time() + self.search.checker.remaining()

    def _pack(self, obligation: Obligation) -> Packed:
        space = obligation.goal.space
        if space not in self.names:
            self.names[space] = {}
            for name, node in space.names.items():
                self.names[space].setdefault(node, []).append(name)
        return pack(obligation.goal, self.names[space])

    def _record(self, obligation: Obligation, outcome: Any) -> None:
        if isinstance(outcome, Disproved):
            self.failures.append(FalseObligation(obligation, outcome.witness))
            if obligation.role is not Role.SUPPORT:
                raise self.failures[-1]
        elif isinstance(outcome, Stuck):
            self.failures.append(explain(obligation, outcome))
            if outcome.reason == Stuck.OUT_OF_TIME:
                raise self.failures[0]
        self.proofs[obligation.label] = outcome if isinstance(outcome, list) else []
        self.done += 1
        self.search.progress(self.done, len(self.proofs))


def _task(packed: Packed, deadline: float, careful: bool, batch: Batch | None) -> Any:
    """Solves a goal, or the given boxes of it, from plain data."""
    solver = Solver(Checker(seconds=deadline - time()), packed.unpack(), careful)
    with rare_collections():
        return _outcome(solver, solver.solve_or_divide if batch is None else lambda: solver.solve_boxes(batch))


def _outcome(solver: Solver, action: Callable[[], Any]) -> Any:
    """What `action` returns, or the exception that says why there is no proof."""
    try:
        return action()
    except Disproved as disproved:
        return disproved
    except Stuck as stuck:
        return Stuck(stuck.reason, stuck.box, stuck.bound, solver.least_seen)
    except OutOfTime:
        return solver.interrupted()
