"""Decide a problem's claim."""

import argparse

from certify.kernel.claims.dynamics import is_flow
from certify.kernel.theorems.finding import Verdict
from certify.model.problem import Problem
from certify.prover.trapping import search_trapping
from certify.questions.common import DEFAULT_TIMEOUT, decide, run_search, search_arguments, with_dynamics
from certify.questions.result import Result
from certify.runtime.storage import PathLike
from certify.runtime.workers import Jobs


def prove(problem: Problem | PathLike, *, timeout: float = DEFAULT_TIMEOUT, jobs: Jobs = None) -> Result:
    """Proves or refutes that the problem's region is trapping."""
    problem = with_dynamics(problem)
    statement = problem.statement
    result = decide(problem, lambda search: (statement, search_trapping(statement, search)), timeout, jobs)
    if result.verdict is Verdict.PROVED and is_flow(statement):
        result.notes.append("To find the largest rate that is safe, use `certify rate`.")
    return result


def arguments(parser: argparse.ArgumentParser) -> None:
    search_arguments(parser)


def run(options: argparse.Namespace) -> Result:
    return run_search(options, prove)
