"""Searching a list of obligations: the easy ones first, then counterexamples to all, then the hard proofs."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from ..kernel.checker import Checker
from ..kernel.errors import OutOfTime
from ..kernel.graph import indices
from ..kernel.rules import Step
from ..kernel.system import DEFAULT_PROOF, Obligation, Role, distinct
from .outcomes import Disproved, Stuck, Undecided
from .rationals import approximate
from .solver import Solver

Proofs = dict[str, list[Step]]
Progress = Callable[[int, int], None]


class FalseObligation(Exception):
    def __init__(self, obligation: Obligation, witness: dict[str, Any]) -> None:
        super().__init__(obligation.label)
        self.obligation, self.witness = obligation, witness


class Search:
    """The settings of one run. `checker` keeps its time limit; `progress` is told of goals done and goals in all."""

    def __init__(self, seconds: float | None, careful: bool = False, progress: Progress | None = None) -> None:
        self.checker, self.careful = Checker(seconds=seconds), careful
        self.progress = progress or (lambda done, total: None)

    def prove(self, obligations: Iterable[Obligation]) -> Proofs:
        """The `goals` table of a certificate. Raises FalseObligation or Undecided."""
        listed = list(distinct(obligations))
        proofs: Proofs = {}
        failures: list[Exception] = []
        # What is undefined has no verdict on its direction, so those obligations are settled first.
        basic = [o for o in listed if o.role in (Role.SETUP, Role.DEFINED)]
        for stage in basic, [o for o in listed if o.role not in (Role.SETUP, Role.DEFINED)]:
            self._prove_stage(stage, proofs, failures, len(listed))
        if failures:
            raise failures[0]
        return {o.label: proofs[o.label] for o in listed if proofs[o.label] != DEFAULT_PROOF}

    def _prove_stage(self, stage: list[Obligation], proofs: Proofs, failures: list[Exception], total: int) -> None:
        solvers: dict[str, Solver] = {}
        for action in self._quick, self._hunt, self._solve:
            for obligation in [o for o in stage if o.label not in proofs]:
                label = obligation.label
                solver = solvers.pop(label, None) or Solver(self.checker, obligation.goal, self.careful)
                try:
                    self.checker.check_time()
                    proof = action(solver)
                except Disproved as false:
                    if obligation.role is not Role.SUPPORT:
                        raise FalseObligation(obligation, false.witness) from None
                    proof = []
                    failures.append(FalseObligation(obligation, false.witness))
                except Stuck as stuck:
                    proof = []
                    failures.append(_report(obligation, solver, stuck))
                except OutOfTime:
                    raise failures[0] if failures else _report(obligation, solver, _interrupted(solver)) from None
                if proof is None:
                    solvers[label] = solver
                else:
                    proofs[label] = proof
                    self.progress(len(proofs), total)

    def _quick(self, solver: Solver) -> list[Step] | None:
        return solver.quick()

    def _hunt(self, solver: Solver) -> None:
        solver.survey  # noqa: B018

    def _solve(self, solver: Solver) -> list[Step] | None:
        return solver.solve()


def _interrupted(solver: Solver) -> Stuck:
    partition = solver.partition
    if partition is not None and partition.pending:
        with suppress(IndexError):
            return Stuck("time ran out", partition.open_goal().box[: len(solver.goal.box)], partition.worst)
    return Stuck("time ran out")


def _report(obligation: Obligation, solver: Solver, stuck: Stuck) -> Undecided:
    goal = obligation.goal
    facts: dict[str, Any] = {"goal": obligation.label, "reason": stuck.reason}
    about = f" (about {str(obligation.subject)[:200]})" if obligation.subject else ""
    lines = [f"Stuck on the goal '{obligation.label}'{about}: {stuck.reason}."]
    if stuck.box is not None:
        used = list(indices(goal.node.variables))
        facts["box"] = {goal.space.name_of(i): list(map(approximate, stuck.box[i])) for i in used}
        ranges = [f"{name} in [{low:.9g}, {high:.9g}]" for name, (low, high) in list(facts["box"].items())[:12]]
        lines += [f"Open box: {', '.join(ranges)}{', ...' * (len(used) > 12)}"] * bool(used)
    if stuck.bound is not None and abs(stuck.bound) < float("inf"):
        facts["lower_bound"] = stuck.bound
        lines.append(
            f"The lower bound there is {stuck.bound:.3g}; it must be {'above' if goal.strict else 'at least'} 0."
        )
    if "survey" in vars(solver) and abs(solver.survey.least) < float("inf"):
        facts["least_value"] = solver.survey.least
        lines.append(f"The least value found in floats is {solver.survey.least:.3g}.")
    if stuck.reason == "time ran out":
        lines.append("Try a longer --timeout, more --jobs, or a region with a wider margin.")
    else:
        lines.append("Try a slightly different region or rate, or write the system so that what cancels is left out.")
    return Undecided(*lines, facts=facts)
