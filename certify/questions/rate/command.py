"""Bracket the largest safe rate."""

import argparse
from contextlib import suppress
from time import monotonic

from certify.kernel.claims.dynamics import RATE
from certify.kernel.claims.kinds.rate import at_rate
from certify.kernel.errors import InputError
from certify.kernel.expressions.numbers import read_number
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
from certify.questions.prove.command import prove
from certify.runtime.storage import PathLike
from certify.runtime.workers import Jobs

from .search import search_rate

DEFAULT_TOLERANCE = 1e-3
OWN_RATE_SECONDS = 2


def rate(
    problem: Problem | PathLike,
    *,
    tolerance: float = DEFAULT_TOLERANCE,
    timeout: float = DEFAULT_TIMEOUT,
    jobs: Jobs = None,
) -> Result:
    """Proves one rate and refutes another that is at most 1 + `tolerance` times it, whatever the problem's own."""
    start = monotonic()
    problem = with_dynamics(problem, about_region=True)
    check_tolerance(tolerance)
    result = decide(problem, lambda search: search_rate(problem.statement, search, tolerance), timeout, jobs)
    result.facts = {"proved_rate": None, "refuted_rate": None} | result.facts
    if (own := problem.statement.get(RATE)) is not None and result.theorem is not None:
        verdict = _own_verdict(problem, result, min(OWN_RATE_SECONDS, timeout - (monotonic() - start)))
        result.facts["own_rate"] = str(verdict)
        if verdict is not Verdict.PROVED:
            safe = "strictly safe" if problem.statement.claim["strict"] else "safe"
            how = f"not shown to be {safe}" if verdict is Verdict.UNDECIDED else f"NOT {safe}"
            result.notes.append(f"The problem's own rate, {own}, is {how}. See `certify prove`.")
    return result


def _own_verdict(problem: Problem, result: Result, seconds: float) -> Verdict:
    """The verdict on the problem's own rate: from the theorem where that settles it, or else from a brief search."""
    if result.verdict is not Verdict.PROVED:
        return result.verdict
    own = problem.statement.claim["rate"]
    with suppress(InputError):  # the rate is a formula, or is ill-formed
        if result.facts.get("convex") and read_number(own) <= read_number(result.proved_rate):
            return Verdict.PROVED
        if result.facts.get("convex") and read_number(own) >= read_number(result.refuted_rate):
            return Verdict.REFUTED
    with suppress(InputError):
        return prove(Problem.from_statement(at_rate(problem.statement, own)), timeout=seconds, jobs=1).verdict
    return Verdict.UNDECIDED


def arguments(parser: argparse.ArgumentParser) -> None:
    search_arguments(parser)
    tolerance_argument(parser, DEFAULT_TOLERANCE, "the relative width of the bracket; default: %(default)g")


def run(options: argparse.Namespace) -> Result:
    return run_search(options, rate, tolerance=options.tolerance)
