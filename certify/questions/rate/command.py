"""Bracket the largest safe rate."""

import argparse

from certify.kernel.errors import InputError
from certify.model.problem import Problem
from certify.questions.common import DEFAULT_TIMEOUT, decide, run_search, search_arguments, with_dynamics
from certify.questions.result import Result
from certify.runtime.storage import PathLike
from certify.runtime.workers import Jobs

from .search import search_rate

DEFAULT_TOLERANCE = 1e-3
LEAST_TOLERANCE = 1e-9


def rate(
    problem: Problem | PathLike,
    *,
    tolerance: float = DEFAULT_TOLERANCE,
    timeout: float = DEFAULT_TIMEOUT,
    jobs: Jobs = None,
) -> Result:
    """Proves one rate and refutes another that is at most 1 + `tolerance` times it. The problem's own is ignored."""
    problem = with_dynamics(problem)
    check_tolerance(tolerance)
    result = decide(problem, lambda search: search_rate(problem.statement, search, tolerance), timeout, jobs)
    result.facts = {"proved_rate": None, "refuted_rate": None} | result.facts
    return result


def check_tolerance(tolerance: object) -> None:
    if not isinstance(tolerance, int | float) or not LEAST_TOLERANCE <= tolerance <= 1:
        raise InputError(f"tolerance: must be a number from {LEAST_TOLERANCE:g} to 1, not {tolerance!r}")


def arguments(parser: argparse.ArgumentParser) -> None:
    search_arguments(parser)
    parser.add_argument(
        "--tolerance",
        type=float,
        default=DEFAULT_TOLERANCE,
        metavar="REL",
        help="the relative width of the bracket; default: %(default)g",
    )


def run(options: argparse.Namespace) -> Result:
    return run_search(options, rate, tolerance=options.tolerance)
