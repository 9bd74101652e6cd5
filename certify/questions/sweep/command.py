"""Split parameter ranges into proved, refuted and undecided parts."""

import argparse
from collections.abc import Iterable

from certify.kernel.theorems.finding import Verdict
from certify.model.problem import Problem
from certify.questions.common.decide import decide
from certify.questions.common.options import (
    DEFAULT_TIMEOUT,
    check_tolerance,
    run_search,
    search_arguments,
    tolerance_argument,
)
from certify.questions.common.problems import with_dynamics
from certify.questions.common.result import Result
from certify.runtime.storage import PathLike
from certify.runtime.workers import Jobs

from .search import Sweep


def sweep(
    problem: Problem | PathLike,
    *,
    over: object = None,
    tolerance: float | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    jobs: Jobs = None,
) -> Result:
    """Decides the problem's claim on parts of the ranges named in `over`, by default all of them.

    An undecided part is split until it is at most `tolerance` of each range. If that is not reached, the verdict is
    `undecided`, and the result still holds the parts that were certified.
    """
    problem = with_dynamics(problem, only_trapping=True, about_region=True)
    if tolerance is not None:
        check_tolerance(tolerance)
    if over is not None:
        over = list(over) if isinstance(over, Iterable) and not isinstance(over, str) else [over]
    names = None if over is None else list(map(str, over))
    with problem.naming_errors():
        search = Sweep(problem.statement, names, tolerance)
    result = decide(problem, search.run, timeout, jobs)
    if result.theorem is not None:
        result.notes += search.notes
        if not search.answered:
            result.verdict = Verdict.UNDECIDED
    return result


def arguments(parser: argparse.ArgumentParser) -> None:
    search_arguments(parser)
    parser.add_argument("--over", action="append", metavar="NAME", help="a range to split; repeatable; default: all")
    meaning = "split undecided parts down to this share of each range; default: 1e-6 for one range, 1/32 for two"
    tolerance_argument(parser, None, meaning)


def run(options: argparse.Namespace) -> Result:
    return run_search(options, sweep, over=options.over, tolerance=options.tolerance)
