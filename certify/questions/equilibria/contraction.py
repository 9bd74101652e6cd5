"""Looks for a norm in which the step is a contraction on a convex trapping region."""

from contextlib import suppress
from itertools import product
from typing import Any

import numpy as np

from certify.kernel.claims.dynamics import RATE
from certify.kernel.claims.kinds.trapping import trapping_claim
from certify.kernel.claims.principles.contraction import Contraction, step_size
from certify.kernel.claims.statement import Statement
from certify.kernel.errors import InputError, OutOfTime
from certify.kernel.expressions.numbers import write_number
from certify.numerics.program import Array, FloatProgram
from certify.numerics.rationals import approximate, exact, shortest_decimal
from certify.numerics.stability import lyapunov_frames, perron_weights
from certify.prover.obligations import BRIEF_LOOK, Search
from certify.prover.outcomes import Disproved, Stuck, Undecided
from certify.prover.trapping import search_trapping

from .isolation import prove_briefly
from .newton import Newton

Norm = tuple[float, dict[str, Any]]  # the largest factor seen at the samples, and the claim's entry

MAX_EUCLIDEAN = 6  # variables; the proof has twice as many dimensions
MARGINS = 0.02, 0.2, 0.6, 0.9  # shares of the way from the sampled factor to 1


def search_contraction(
    statement: Statement, newton: Newton, points: Array, search: Search
) -> tuple[dict[str, Any], dict[str, Any]] | None:
    """The claim's `contraction` table and its proof. `points` sample the bounds; the last is the equilibrium."""
    zeros = newton.zeros
    if (rate := step_size(zeros)) is None:
        return None
    slacks = FloatProgram(zeros.system.region.slacks, range(newton.count)).values(points)
    steps = np.eye(newton.count) + approximate(rate) * newton.jacobians(points[:, (slacks >= -1e-12).all(axis=0)])
    if not len(steps) or not np.isfinite(steps).all() or abs(np.linalg.eigvals(steps)).max() >= 1:
        return None
    names = list(zeros.system.state)
    norms = [_maximum_norm(steps, names, newton.width), *_euclidean_norms(steps, names, newton.width)]
    if not (norms := [(sampled, norm) for sampled, norm in norms if sampled < 1]):
        return None
    with suppress(Undecided, OutOfTime, InputError):
        for strict in dict.fromkeys([statement.claim["strict"], False]):
            trapping = search_trapping(trapping_claim(statement, strict, statement.get(RATE)), search)
            if trapping["verdict"] == "proved":
                break
        if trapping["verdict"] != "proved" or (zeros.system.region.curved and not trapping.get("convex")):
            return None
        for (sampled, norm), margin in product(norms, MARGINS):
            least, room = exact(sampled + margin * (1 - sampled)), exact(min(margin, 0.05) * (1 - sampled))
            claim = {"factor": write_number(shortest_decimal(least, least + room)), **norm}
            with suppress(Disproved, Stuck):
                goals = prove_briefly(search, Contraction(zeros, claim).obligations(), 4 * BRIEF_LOOK)
                return claim, {"strict": strict, "trapping": trapping, "goals": goals}
    return None


def _maximum_norm(steps: Array, names: list[str], width: Array) -> Norm:
    scaled = abs(steps) * width.T / width
    weights = perron_weights(scaled.max(axis=0))[1]
    sampled, weights = float((scaled @ weights / weights).max()), weights * width[:, 0]
    return sampled, {"weights": dict(zip(names, _texts(weights / weights.max(), sampled), strict=True))}


def _euclidean_norms(steps: Array, names: list[str], width: Array) -> list[Norm]:
    """For steps that rotate. The candidates are the plain norm, and Lyapunov norms of the mean and the last step."""
    if (count := len(names)) > MAX_EUCLIDEAN:
        return []
    width = np.maximum(width / width.max(), 1e-12)
    matrices = [np.eye(count), np.diag(1 / width[:, 0])]
    for step in steps.mean(axis=0), steps[-1]:
        matrices += lyapunov_frames(step - np.eye(count), width, is_flow=False)
    factors = [float(np.linalg.norm(m @ steps @ np.linalg.inv(m), 2, axis=(1, 2)).max()) for m in matrices]
    sampled, best = min(factors), matrices[int(np.argmin(factors))]
    rows = [zip(names, _texts(row, sampled), strict=True) for row in best / abs(best).max()]
    return [(sampled, {"matrix": [{name: text for name, text in row if abs(float(text)) > 1e-14} for row in rows]})]


def _texts(values: Array, factor: float) -> list[str]:
    """More digits are needed as the factor nears 1."""
    return [f"{value:.{4 - int(np.log10(max(1 - factor, 1e-12)))}g}" for value in values]
