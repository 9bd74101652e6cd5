"""What runs do about the equilibria: whether each is stable, and whether all runs tend to the only one."""

from contextlib import suppress
from typing import Any

import numpy as np

from certify.kernel.claims.dynamics import Dynamics, Flow
from certify.kernel.claims.kinds.equilibria import convergence_claim
from certify.kernel.claims.principles.attraction import jacobian
from certify.kernel.claims.principles.safety import collected
from certify.kernel.claims.principles.stability import Stability
from certify.kernel.claims.runs import Runs
from certify.kernel.claims.sets import Shape
from certify.kernel.claims.statement import Statement
from certify.kernel.errors import InputError, OutOfTime, Rejected
from certify.kernel.goals.goal import Box
from certify.model.claims.hints import Hints
from certify.numerics.program import Array, FloatProgram
from certify.numerics.rationals import approximate
from certify.numerics.stability import MAX_DENSE, growth_rates, norms
from certify.prover.obligations import FalseObligation, Search
from certify.prover.outcomes import Undecided
from certify.questions.runs.convergence import search_convergence
from certify.questions.runs.lyapunov.contraction import matrix_hint
from certify.questions.runs.safety.refutation import Refuted
from certify.questions.runs.safety.search import Safety

MAX_LABELLED = 60  # variables
DIGITS = 10


def search_stability(dynamics: Dynamics, boxes: list[Box], search: Search) -> list[dict[str, Any] | None]:
    """For each box, the hint and the proofs that label its equilibrium, if they are found in time."""
    found: list[dict[str, Any] | None] = [None] * len(boxes)
    count = len(dynamics.system.state)
    if not boxes or count > MAX_LABELLED:
        return found
    _, rows = collected(jacobian(dynamics, dynamics.system.on_box))
    centres = np.array([[approximate((low + high) / 2) for low, high in box] for box in boxes]).T
    slopes = FloatProgram([entry for row in rows for entry in row], range(count)).values(centres)
    with suppress(OutOfTime):
        for k, box in enumerate(boxes):
            search.checker.check_time()
            with suppress(FalseObligation, Undecided, Rejected, InputError, np.linalg.LinAlgError):
                if hint := _frame(dynamics, slopes[:, k].reshape(count, count)):
                    found[k] = hint | {"goals": search.prove(Stability(dynamics, box, hint).obligations())}
    return found


def _frame(dynamics: Dynamics, slopes: Array) -> dict[str, Any] | None:
    is_flow, names = isinstance(dynamics, Flow), list(dynamics.system.state)
    values, vectors = np.linalg.eig(slopes.T)
    growth = growth_rates(values, is_flow)
    if abs(growth).min() <= 1e-8 * abs(values).max():
        return None
    if growth.max() < 0:
        norm = max(
            norms(slopes, np.ones((len(names), 1)), is_flow),
            key=lambda n: n.gaps(slopes[None], is_flow)[0],
            default=None,
        )
        if norm is None:
            return None
        return {"matrix": matrix_hint(names, norm.matrix, DIGITS), "euclidean": norm.euclidean, "growing": 0}
    if len(names) > MAX_DENSE:
        return None
    rows = np.where(values.imag < 0, vectors.imag, vectors.real).T[np.argsort(-growth)]
    return {"matrix": matrix_hint(names, rows, DIGITS), "euclidean": True, "growing": int((growth > 0).sum())}


@np.errstate(all="ignore")
def search_attraction(statement: Statement, search: Search) -> dict[str, Any] | None:
    """The proof that all runs from T stay in it and converge, if one is found."""
    with suppress(Refuted, Undecided, OutOfTime, InputError):
        safety = Safety(Runs(convergence_claim(statement), search.checker.check_time), search, Hints())
        if safety.offer(Shape({}, []), search):
            return {"verdict": "proved", "safety": safety.section(), "converges": search_convergence(safety)}
    return None
