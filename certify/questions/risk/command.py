"""Bound the probability that a noisy run fails."""

import argparse

from certify.kernel.errors import InputError
from certify.model.problem import Problem
from certify.questions.common.decide import decide
from certify.questions.common.holds import with_holds
from certify.questions.common.options import DEFAULT_TIMEOUT, run_search, search_arguments
from certify.questions.common.problems import as_problem
from certify.questions.common.result import Result
from certify.runtime.storage import PathLike
from certify.runtime.workers import Jobs

from .search import search_risk


def risk(problem: Problem | PathLike, *, timeout: float = DEFAULT_TIMEOUT, jobs: Jobs = None) -> Result:
    """Certifies the least bound that it finds on the probability of leaving the region or meeting the avoided set."""
    problem = as_problem(problem)
    statement = problem.statement
    with problem.naming_errors():
        if statement.form == "utilities":
            raise InputError("for the probability of an alarm, give a schedule and subgaussian, and use `certify qos`")
        if statement.kind != "probability":
            raise InputError(
                'a risk needs a table [noise], as in w = "normal(0, 0.1)"; without it, use `certify prove`'
            )
    return decide(problem, lambda search: with_holds(statement, search, search_risk), timeout, jobs)


def arguments(parser: argparse.ArgumentParser) -> None:
    search_arguments(parser)


def run(options: argparse.Namespace) -> Result:
    return run_search(options, risk)
