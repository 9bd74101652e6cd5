"""The paper's Algorithm 1, in floats. It needs a Lipschitz constant, and gets one that errs in its favour: the steepest
slope of any component of F at random points, which is at most the true constant."""

from typing import Any

import numpy as np
import sympy

import certify

from ..terms import Unsupported, innermost_first, symbolic
from .budget import Budget
from .queries import System

_SAMPLES, _STEP = 1000, 1e-7


def solve(problem: certify.Problem, strategy: str, budget: Budget) -> str:
    system = System.read(problem)
    if system.step or system.slacks or system.noise:
        raise Unsupported("it tests one field on a box, with no rate")
    arithmetic, variables = symbolic(), sympy.symbols(f"v:{len(system.field)}")
    terms = [*system.field.values(), *(end for ends in system.region.values() for end in ends)]
    definitions = innermost_first(system.abbreviations, terms)
    values = arithmetic.extend(dict(zip(system.field, variables, strict=True)), definitions)
    field = [arithmetic.evaluate(term, values) for term in system.field.values()]
    box = np.array([[float(arithmetic.evaluate(end, values)) for end in system.region[v]] for v in system.field])
    # Python's own floats are the quickest way to evaluate one point at a time.
    compiled = sympy.lambdify([variables], field, "math", cse=True)

    def at(point: Any) -> Any:
        return np.array(compiled(point.tolist()), dtype=float)

    lipschitz = 0.0
    for point in np.random.default_rng(0).uniform(box[:, 0], box[:, 1], (max(_SAMPLES // len(box), 2), len(box))):
        jacobian = (np.array([at(point + step) for step in _STEP * np.eye(len(box))]) - at(point)) / _STEP
        lipschitz = max(lipschitz, float(np.linalg.norm(jacobian, axis=0).max()))
    with budget.searching():
        result = certify.algorithm1(at, box, lipschitz, budget=10**12, timeout=budget.limit)
    return {"passed": "proved", "failed": "refuted", "unfinished": "undecided"}[result.outcome]
