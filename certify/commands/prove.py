"""Decide a problem's claim."""

import argparse

from ..kernel.finding import Verdict
from ..model.problem import Problem
from ..result import Result
from ..search.trapping import search_trapping
from ..storage import PathLike
from ..workers import Jobs
from .common import DEFAULT_TIMEOUT, as_problem, decide, run_search, search_arguments


def prove(problem: Problem | PathLike, *, timeout: float = DEFAULT_TIMEOUT, jobs: Jobs = None) -> Result:
    """Proves or refutes that the problem's region is trapping."""
    problem = as_problem(problem)
    statement = problem.statement
    result = decide(problem, lambda search: (statement, search_trapping(statement, search)), timeout, jobs)
    if result.verdict is Verdict.PROVED and statement.form == "dynamics" and statement.rate is None:
        result.notes.append("To find the largest rate that is safe, use `certify rate`.")
    return result


def arguments(parser: argparse.ArgumentParser) -> None:
    search_arguments(parser)


def run(options: argparse.Namespace) -> Result:
    return run_search(options, prove)
