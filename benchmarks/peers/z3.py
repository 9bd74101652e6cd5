"""Z3's decision procedure for real arithmetic, on polynomial and rational problems."""

import z3  # type: ignore[import-untyped]

from certify import Problem

from ..terms import Arithmetic
from .budget import Budget
from .queries import queries

REALS = Arithmetic(z3.RealVal, {})


def solve(problem: Problem, strategy: str, budget: Budget) -> str:
    for query in queries(problem):
        variables = z3.RealVector("v", len(query.box))
        values = query.values(REALS, variables)
        solver = z3.SolverFor("QF_NRA")
        for variable, (low, high) in zip(variables, query.bounds(REALS), strict=True):
            solver.add(low <= variable, variable <= high)
        solver.add([REALS.evaluate(term, values) == 0 for term in query.zero])
        solver.add([REALS.evaluate(term, values) >= 0 for term in query.nonnegative])
        solver.add(REALS.evaluate(query.goal, values) <= 0)
        solver.set(timeout=max(int(1000 * budget.search_left), 1))
        with budget.searching():
            answer = solver.check()
        if answer == z3.sat:
            return "refuted"
        if answer == z3.unknown:
            return "timeout" if solver.reason_unknown() in ("timeout", "canceled") else "undecided"
        if overrun := budget.overrun():
            return overrun
    return "proved"
