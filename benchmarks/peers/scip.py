"""SCIP, one face at a time. It works in floats, to a tolerance of 1e-6, so its answers are not proofs.

`opt` minimises the goal below a cut-off just above 0, so it decides the sign and no more. `feasibility` shows that
goal <= 0 has no solution. Both are faster on true claims without the heuristics that look for solutions.
"""

import math
from functools import reduce
from typing import Any

import pyscipopt  # type: ignore[import-untyped]
from pyscipopt.scip import buildGenExprObj  # type: ignore[import-untyped]

from certify import Problem

from ..terms import Arithmetic
from .budget import Budget
from .queries import Query, queries

_TOLERANCE = 1e-6


def _apply(name: str, argument: Any) -> Any:
    return getattr(math if isinstance(argument, float) else pyscipopt, name)(argument)


def _exp(x: Any) -> Any:
    return _apply("exp", x)


def _power(base: Any, exponent: Any) -> Any:
    return base**exponent if isinstance(exponent, float) else _exp(exponent * _apply("log", base))


EXPRESSIONS = Arithmetic(
    float,
    {name: lambda x, name=name: _apply(name, x) for name in ("exp", "log", "sqrt", "sin", "cos")}
    | {
        "pi": lambda: math.pi,
        "pow": _power,
        "Abs": abs,
        "Max": lambda *parts: reduce(lambda a, b: (a + b + abs(a - b)) / 2, parts),
        "Min": lambda *parts: reduce(lambda a, b: (a + b - abs(a - b)) / 2, parts),
        "tanh": lambda x: 1 - 2 / (_exp(2 * x) + 1),
        "sigmoid": lambda x: 1 / (1 + _exp(-x)),
        "softplus": lambda x: _apply("log", 1 + _exp(x)),
    },
)


def _model(query: Query, optimise: bool) -> Any:
    """Definitions become auxiliary variables. General expressions keep PySCIPOpt from multiplying products out."""
    model = pyscipopt.Model()
    model.hideOutput()

    def variable_for(expression: Any) -> Any:
        variable = model.addVar(lb=None)
        model.addCons(buildGenExprObj(expression) - variable == 0)
        return variable

    variables = [buildGenExprObj(model.addVar(lb=low, ub=high)) for low, high in query.bounds(EXPRESSIONS)]
    values = EXPRESSIONS.extend(dict(zip(query.box, variables, strict=True)), query.constants)
    for name, term in query.definitions.items():
        value = EXPRESSIONS.evaluate(term, values)
        values[name] = value if isinstance(value, float) else buildGenExprObj(variable_for(value))
    for term in query.zero:
        model.addCons(buildGenExprObj(EXPRESSIONS.evaluate(term, values)) == 0)
    for term in query.nonnegative:
        model.addCons(buildGenExprObj(EXPRESSIONS.evaluate(term, values)) >= 0)
    goal = buildGenExprObj(EXPRESSIONS.evaluate(query.goal, values))
    if optimise:
        height = model.addVar(lb=None, obj=1)
        model.addCons(goal - height <= 0)
        model.setObjlimit(_TOLERANCE)
        model.setParam("limits/primal", -_TOLERANCE)
    else:
        model.addCons(goal <= 0)
    model.setHeuristics(pyscipopt.SCIP_PARAMSETTING.OFF)
    return model


def _verdict(model: Any) -> str:
    if model.getStatus() == "infeasible":
        return "proved"
    if model.getStatus() == "timelimit":
        return "timeout"
    return "refuted" if model.getNSols() and model.getPrimalbound() <= 0 else "undecided"


def solve(problem: Problem, strategy: str, budget: Budget) -> str:
    for query in queries(problem):
        model = _model(query, strategy == "opt")
        model.setParams({"timing/clocktype": 1, "limits/time": budget.search_left})  # 1 is CPU time
        with budget.searching():
            model.optimize()
        if (verdict := budget.overrun() or _verdict(model)) != "proved":
            return verdict
    return "proved"
