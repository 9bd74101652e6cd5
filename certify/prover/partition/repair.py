"""Mends a partition in which rounding misled the floats, so that one bad test costs only its own cell."""

from collections.abc import Generator, Sequence
from typing import Any

from certify.kernel.goals import rules
from certify.kernel.goals.cells import CellTest, Chart
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.goal import Goal
from certify.kernel.goals.partition import OPEN
from certify.kernel.goals.rules import Step
from certify.prover.precise import PreciseSearch


class _Auditor(Checker):
    """Notes the number of each test of a cell that fails."""

    failures: set[int]

    def require_cells(self, chart: Chart, tests: Sequence[CellTest]) -> None:
        numbers = {id(test): number for number, test in enumerate(tests)}
        self.failures = {numbers[id(test)] for test in self.failing([(chart, tests)])}


def repaired(checker: Checker, goal: Goal, proof: list[Step]) -> Generator[float, None, list[Step]]:
    """`proof` with each failing test, and what follows from it, replaced by a search in the kernel's arithmetic."""
    if proof[0][0] != "partition":
        return proof
    name, coordinates, moves, *forms = proof[0]
    auditor = _Auditor(seconds=checker.remaining(), arrays=True)
    rules.apply(auditor, goal, proof[0])
    if not auditor.failures:
        return proof
    step = [name, coordinates, _opened(moves, auditor.failures), *forms]
    mended = [step]
    for subgoal in rules.apply(auditor, goal, step):
        mended += yield from PreciseSearch(checker, goal).steps(subgoal)
    return mended


def _opened(moves: list[Any], failures: set[int]) -> list[Any]:
    kept, tests, cells_to_skip = [], 0, 0
    for move in moves:
        fails = type(move) is dict and tests in failures
        tests += type(move) is dict
        if not cells_to_skip and not fails:
            kept.append(move)
            continue
        if not cells_to_skip:
            kept.append(OPEN)
            cells_to_skip = 1
        parts = 2 if type(move) is list else int(type(move) is dict and "to" in move)
        cells_to_skip += parts - 1
    return kept
