"""Searching a list of obligations."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from math import inf
from typing import Any

from certify.kernel.claims.obligations import DEFAULT_PROOF, Obligation, Role, distinct
from certify.kernel.errors import OutOfTime, Rejected
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.goal import Goal
from certify.kernel.goals.rules import Step
from certify.runtime.workers import Workers

from .advice import explain
from .driver import Driver, Settings, prove_goal
from .outcomes import Disproved, Stuck, Undecided
from .tactics.shares import proofs_on_simplices
from .task import Outcome

Proofs = dict[str, list[Step]]
Progress = Callable[[int, int], None]

GLANCE, BRIEF_LOOK = 30_000, 400_000  # amounts of work, for goals that are not worth a full search


class FalseObligation(Exception):
    def __init__(self, obligation: Obligation, witness: dict[str, Any]) -> None:
        super().__init__(obligation.label)
        self.obligation, self.witness = obligation, witness

    def hint(self) -> dict[str, Any]:
        """The counterexample as a certificate holds it."""
        return {"goal": self.obligation.label, "witness": self.witness}


# How the search for a proof can end when the proof is only one of several that might serve.
NO_PROOF = (FalseObligation, Undecided, OutOfTime, Rejected)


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
        self.workers = workers or Workers(1, inf)
        self.activity = deque(["setting up the search"], maxlen=1)

    @property
    def settings(self) -> Settings:
        return Settings(self.checker, self.careful, self.workers)

    def prove_goal(self, goal: Goal, most: float = inf) -> list[Step]:
        """Raises Disproved, or Stuck if there is no proof within about `most` microseconds of work."""
        return prove_goal(self.settings, goal, most)

    def prove(self, obligations: Iterable[Obligation], known: Proofs | None = None) -> Proofs:
        """The `goals` table of a certificate. Raises FalseObligation or Undecided."""
        proofs, failures, known = Proofs(), list[Exception](), known or {}
        obligations = (obligation for obligation in obligations if obligation.label not in known)
        # Where F is undefined it has no direction, so obligations of that kind are settled before those that follow.
        for _, stage in groupby(distinct(obligations), key=lambda o: o.role in (Role.SETUP, Role.DEFINED)):
            self._prove_stage(list(self._in_time(stage)), proofs, failures)
        if failures:
            raise failures[0]
        return {label: proof for label, proof in proofs.items() if proof != DEFAULT_PROOF} | known

    def _in_time(self, obligations: Iterable[Obligation]) -> Iterator[Obligation]:
        for obligation in obligations:
            self.activity.append(f"working on the goal '{obligation.label}'")
            self.checker.check_time()
            yield obligation

    def _prove_stage(self, obligations: list[Obligation], proofs: Proofs, failures: list[Exception]) -> None:
        """A goal that is stuck does not end the search, since a later one may still refute the claim."""
        short = proofs_on_simplices(self.checker, [obligation.goal for obligation in obligations])
        proofs |= {obligation.label: proof for obligation, proof in zip(obligations, short, strict=True) if proof}
        left = [obligation for obligation in obligations if obligation.label not in proofs]
        driver = Driver(self.settings, [obligation.goal for obligation in left])
        owners = dict(zip(driver.tasks, left, strict=True))
        before = len(proofs) + len(failures)
        try:
            for _ in driver.work():
                while driver.finished:
                    task = driver.finished.popleft()
                    _record(owners.pop(task), task.outcome, proofs, failures)
                    self.progress(len(proofs) + len(failures), before + len(left))
        except OutOfTime:
            if not owners:
                raise
            task = max(owners, key=lambda task: task.work)
            raise (failures or [explain(owners[task], task.interrupted())])[0] from None
        for obligation in obligations:  # the certificate lists its goals in the order of the claim
            if obligation.label in proofs:
                proofs[obligation.label] = proofs.pop(obligation.label)


def _record(obligation: Obligation, outcome: Outcome | None, proofs: Proofs, failures: list[Exception]) -> None:
    if isinstance(outcome, Disproved):
        failures.append(FalseObligation(obligation, outcome.witness))
        if obligation.role is not Role.SUPPORT:
            raise failures[-1]
    elif isinstance(outcome, Stuck):
        failures.append(explain(obligation, outcome))
    elif outcome is not None:
        proofs[obligation.label] = outcome
