"""Enclose the least and the greatest value of an expression on the region."""

import argparse

from certify.kernel.claims.kinds.inequalities import EXPRESSION, without_system
from certify.kernel.claims.statement import Statement
from certify.kernel.expressions.numbers import read_number
from certify.kernel.expressions.syntax import parse
from certify.model.build import expression_on
from certify.model.claims.simplices import with_shares_held
from certify.model.problem import Problem
from certify.model.reading.tables import uses_calculus
from certify.numerics.rationals import exact
from certify.questions.common.decide import decide
from certify.questions.common.options import (
    DEFAULT_TIMEOUT,
    check_tolerance,
    run_search,
    search_arguments,
    tolerance_argument,
)
from certify.questions.common.problems import as_problem
from certify.questions.common.result import Result
from certify.runtime.storage import PathLike
from certify.runtime.workers import Jobs

from .search import search_bound

DEFAULT_TOLERANCE = 1e-4


def bound(
    problem: Problem | PathLike,
    expression: object,
    *,
    tolerance: float = DEFAULT_TOLERANCE,
    timeout: float = DEFAULT_TIMEOUT,
    jobs: Jobs = None,
) -> Result:
    """Encloses the extremes of `expression` over the region, the constants and the parameters."""
    problem = as_problem(problem)
    check_tolerance(tolerance)
    with problem.naming_errors():
        statement = _question(problem.statement, expression_on(problem.statement, expression, EXPRESSION.place))
    result = decide(problem, lambda search: search_bound(statement, search, tolerance), timeout, jobs)
    result.facts = {"least": None, "greatest": None} | result.facts
    for key in ("least", "greatest") if result else ():
        low, high = map(read_number, result.facts[key])
        if high - low > exact(tolerance) * max(abs(low), abs(high)):
            result.notes.append(f"The {key} value is at or near 0, so its tolerance is relative to the other values.")
    return result


def _question(statement: Statement, expression: str) -> Statement:
    """The theorem needs neither the system nor the definitions that only it uses."""
    if uses_calculus(expression):
        statement = with_shares_held(statement)
    whole = without_system(statement, {"kind": "bound", "expression": expression})
    terms = [parse(expression), *whole.constants.values(), *(c.slack() for c in whole.constraints)]
    for ends in (whole.region | whole.ranged | whole.family).values():
        terms += ends or ()
    needed = [name for name in whole.needed_by(terms) if name in whole.definitions]
    return whole.replace(definitions={name: str(whole.definitions[name]) for name in needed})


def arguments(parser: argparse.ArgumentParser) -> None:
    search_arguments(parser)
    parser.add_argument("expression", metavar="EXPRESSION", help="in brackets, if it starts with a minus sign")
    tolerance_argument(parser, DEFAULT_TOLERANCE, "the relative width of each enclosure; default: %(default)g")


def run(options: argparse.Namespace) -> Result:
    return run_search(options, bound, expression=options.expression, tolerance=options.tolerance)
