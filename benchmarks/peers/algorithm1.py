"""The paper's Algorithm 1, in floats. It needs a Lipschitz constant, and gets one that errs in its favour: the steepest
slope of any component of F at random points, which is at most the true constant."""

from time import perf_counter
from typing import Any

import numpy as np
import sympy

import certify
from certify.kernel.claims.dynamics import RATE

from ..terms import Unsupported, symbolic
from .budget import Budget

_SAMPLES, _STEP = 1000, 1e-7


def solve(problem: certify.Problem, strategy: str, budget: Budget) -> str:
    statement = problem.statement
    extras = statement.constraints or statement.ranged or statement.family or statement.get(RATE)
    if statement.form != "dynamics" or extras or not statement.claim["strict"]:
        raise Unsupported("it tests one field on a box, with no rate")
    arithmetic, variables = symbolic(), sympy.symbols(f"v:{len(statement.field)}")
    values = arithmetic.extend(dict(zip(statement.field, variables, strict=True)), statement.abbreviations)
    field = [arithmetic.evaluate(term, values) for term in statement.field.values()]
    box = np.array([[float(arithmetic.evaluate(end, values)) for end in statement.region[v]] for v in statement.field])
    # Python's own floats are the quickest way to evaluate one point at a time.
    compiled = sympy.lambdify([variables], field, "math", cse=True)

    def at(point: Any) -> Any:
        return np.array(compiled(point.tolist()), dtype=float)

    lipschitz = 0.0
    for point in np.random.default_rng(0).uniform(box[:, 0], box[:, 1], (max(_SAMPLES // len(box), 2), len(box))):
        jacobian = (np.array([at(point + step) for step in _STEP * np.eye(len(box))]) - at(point)) / _STEP
        lipschitz = max(lipschitz, float(np.linalg.norm(jacobian, axis=0).max()))
    start = perf_counter()
    result = certify.algorithm1(at, box, lipschitz, budget=10**12, timeout=budget.limit)
    budget.search = perf_counter() - start
    return {"passed": "proved", "failed": "refuted", "unfinished": "undecided"}[result.outcome]
