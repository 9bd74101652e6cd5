"""Looks for a weighted maximum norm in which the step is a contraction on a convex trapping region."""

from contextlib import suppress
from typing import Any

import numpy as np

from ..kernel.equilibria import step_claim
from ..kernel.errors import InputError, OutOfTime
from ..kernel.numbers import write_number
from ..kernel.statement import Statement
from .floats import Array, FloatProgram
from .isolation import perron_weights, prove_briefly
from .newton import Newton
from .obligations import Search
from .outcomes import Disproved, Stuck, Undecided
from .rationals import exact, shortest_decimal
from .solver import SOME_BOXES
from .trapping import search_trapping

MARGINS = 0.02, 0.2, 0.6, 0.9  # shares of the way from the sampled factor to 1


def search_contraction(
    statement: Statement, newton: Newton, points: Array, search: Search
) -> tuple[dict[str, Any], dict[str, Any]] | None:
    """The claim's `contraction` table and its proof. `points` sample the bounds; one at least lies in the region."""
    zeros, names = newton.zeros, list(statement.field)
    if (rate := zeros.step_size()) is None:
        return None
    slacks = FloatProgram(zeros.system.slacks, range(newton.count)).values(points)
    points = points[:, (slacks >= -1e-12).all(axis=0)]
    steps = abs(np.eye(newton.count) + float(rate) * newton.evaluate(points)[1]) * newton.width.T / newton.width
    _, weights = perron_weights(steps.max(axis=0, initial=0))
    sampled = float((steps @ weights / weights).max(initial=0))
    if not sampled < 1:
        return None
    weights = weights * newton.width[:, 0]
    digits = 3 - int(np.log10(1 - sampled))
    claim: dict[str, Any] = {
        "weights": {n: f"{w:.{digits}g}" for n, w in zip(names, weights / weights.max(), strict=True)}
    }
    with suppress(Undecided, OutOfTime, InputError):
        for strict in dict.fromkeys([statement.claim["strict"], False]):
            trapping = search_trapping(step_claim(statement, strict), search)
            if trapping["verdict"] == "proved":
                break
        if trapping["verdict"] != "proved" or (zeros.system.curved and not trapping.get("convex")):
            return None
        for margin in MARGINS:
            least, room = exact(sampled + margin * (1 - sampled)), exact(min(margin, 0.05) * (1 - sampled))
            claim["factor"] = write_number(shortest_decimal(least, least + room))
            with suppress(Disproved, Stuck):
                goals = prove_briefly(search, zeros.converges(claim), SOME_BOXES)
                return claim, {"strict": strict, "trapping": trapping, "goals": goals}
    return None
