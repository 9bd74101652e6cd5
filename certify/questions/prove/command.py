"""Decide a problem's claim."""

import argparse
from functools import partial

from certify.kernel.claims.dynamics import is_flow
from certify.kernel.claims.statement import Statement
from certify.kernel.theorems.finding import Verdict
from certify.model.problem import Problem
from certify.prover.obligations import Search
from certify.prover.trapping import search_trapping
from certify.questions.common.decide import Answer, decide
from certify.questions.common.holds import with_holds
from certify.questions.common.options import DEFAULT_TIMEOUT, run_search, search_arguments
from certify.questions.common.problems import as_problem, with_dynamics
from certify.questions.common.result import Result
from certify.runtime.storage import PathLike
from certify.runtime.workers import Jobs


def prove(problem: Problem | PathLike, *, timeout: float = DEFAULT_TIMEOUT, jobs: Jobs = None) -> Result:
    """Proves or refutes the problem's claim."""
    problem = as_problem(problem)
    statement = problem.statement
    if not statement.drawn and (statement.form or "holds" not in statement.claim):
        with_dynamics(problem)
    rest = partial(SEARCHES.get(statement.kind, _trapping), problem)
    result = decide(problem, lambda search: with_holds(statement, search, rest), timeout, jobs)
    if result.verdict is Verdict.PROVED and statement.kind == "trapping" and is_flow(statement):
        result.notes.append("To find the largest rate that is safe, use `certify rate`.")
    if result.verdict is not Verdict.PROVED:
        result.notes += problem.notes
    return result


def _trapping(problem: Problem, statement: Statement, search: Search) -> Answer:
    return statement, search_trapping(statement, search, may_cut=True)


def _runs(problem: Problem, statement: Statement, search: Search) -> Answer:
    from certify.questions.runs.search import search_runs

    return statement, search_runs(statement, search, problem.hints)


def _probability(problem: Problem, statement: Statement, search: Search) -> Answer:
    from certify.questions.risk.search import search_probability

    return statement, search_probability(statement, search)


# By the kind of claim. Each gets the statement without its inequalities, and imports its search only when called.
SEARCHES = {"trapping": _trapping, "runs": _runs, "probability": _probability}


def arguments(parser: argparse.ArgumentParser) -> None:
    search_arguments(parser)


def run(options: argparse.Namespace) -> Result:
    return run_search(options, prove)
