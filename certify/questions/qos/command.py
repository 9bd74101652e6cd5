"""Decide whether a game's quality-of-service targets are feasible."""

import argparse
from functools import partial

from certify.kernel.claims.kinds.alarms import is_asked
from certify.kernel.errors import InputError
from certify.kernel.theorems.finding import Verdict
from certify.model.problem import Problem
from certify.questions.common.decide import decide
from certify.questions.common.holds import with_holds
from certify.questions.common.options import DEFAULT_TIMEOUT, run_search, search_arguments
from certify.questions.common.problems import as_problem
from certify.questions.common.result import Result
from certify.runtime.storage import PathLike
from certify.runtime.workers import Jobs

from .search import search_qos


def qos(problem: Problem | PathLike, *, timeout: float = DEFAULT_TIMEOUT, jobs: Jobs = None) -> Result:
    """Proves that the targets are feasible and encloses the minimal equilibrium, or proves that they are not."""
    problem = as_problem(problem)
    statement = problem.statement
    with problem.naming_errors():
        if statement.form != "utilities":
            raise InputError("a quality-of-service game needs [utilities] and [targets]; try `certify prove`")
        asks_for_risk = is_asked(statement)
    notes: list[str] = []
    result = decide(
        problem, lambda search: with_holds(statement, search, partial(search_qos, notes=notes)), timeout, jobs
    )
    result.notes += dict.fromkeys(notes)
    if result.verdict is Verdict.PROVED and "box" not in result.facts:
        advice = " Try a smaller noise bound." if "noise" in statement.claim else ""
        result.notes.append(f"No trapping box below the greatest actions was found.{advice}")
    if asks_for_risk and result and "risk" not in result.facts:
        result.verdict = Verdict.UNDECIDED
    return result


def arguments(parser: argparse.ArgumentParser) -> None:
    search_arguments(parser)


def run(options: argparse.Namespace) -> Result:
    return run_search(options, qos)
