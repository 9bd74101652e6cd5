"""Decide whether a game's quality-of-service targets are feasible."""

import argparse

from ..kernel.finding import Verdict
from ..model.problem import Problem
from ..result import Result
from ..search.qos.claim import search_qos
from ..storage import PathLike
from ..workers import Jobs
from .common import DEFAULT_TIMEOUT, as_problem, decide, run_search, search_arguments


def qos(problem: Problem | PathLike, *, timeout: float = DEFAULT_TIMEOUT, jobs: Jobs = None) -> Result:
    """Proves that the targets are feasible and encloses the minimal equilibrium, or proves that they are not."""
    problem = as_problem(problem)
    statement = problem.statement
    result = decide(problem, lambda search: search_qos(statement, search), timeout, jobs)
    if result.verdict is Verdict.PROVED and "box" not in result.facts:
        advice = " Try a smaller noise bound." * ("noise" in statement.claim)
        result.notes.append(f"No trapping box below the greatest actions was found.{advice}")
    return result


def arguments(parser: argparse.ArgumentParser) -> None:
    search_arguments(parser)


def run(options: argparse.Namespace) -> Result:
    return run_search(options, qos)
