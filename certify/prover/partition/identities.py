"""Which of the kernel's identities make a goal cheaper to partition. None always does, so each is tried on samples."""

from contextlib import suppress

import numpy as np

from certify.kernel.errors import InputError
from certify.kernel.goals.cells import LATTICE
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.goal import Goal
from certify.kernel.goals.in_arrays import Atlas
from certify.kernel.goals.rules import Step, simplify
from certify.numerics.floats import FLOATS
from certify.numerics.program import Array

from .charts import chart_goals, fits_floats
from .estimates import Estimates

NAMES = "fractions", "reciprocals", "logarithms", "exponentials", "squares"
SAMPLES, SIDE = 16, LATTICE // 4
WORTH_IT = 0.85  # of the cost


def useful_identities(checker: Checker, goal: Goal) -> list[Step]:
    steps: list[Step] = []
    cost = None
    for name in NAMES:
        with suppress(InputError):  # a constant grew past its limit
            (simpler,) = simplify(checker, goal, name)
            if simpler.node is goal.node:
                continue
            cost = _costs(checker, goal) if cost is None else cost
            lower = _costs(checker, simpler)
            if (lower < WORTH_IT * cost).sum() > (lower > WORTH_IT * cost).sum():
                steps.append(["simplify", name])
                goal, cost = simpler, lower
    return steps


def _costs(checker: Checker, goal: Goal) -> Array:
    """At each of some cells, the size of the goal times the square of its bound's error, as the cells needed grow."""
    (chart,) = chart_goals(checker, [goal._replace(given=())], may_lift=False)
    if not chart.sides or not fits_floats(chart):
        return np.full(SAMPLES, np.inf)
    atlas, owners = Atlas(FLOATS, [chart]), np.zeros(SAMPLES, dtype=int)
    starts = np.array([np.random.default_rng(x.data).integers(LATTICE - SIDE, size=SAMPLES) for x in chart.coordinates])
    with np.errstate(all="ignore"):
        estimates = Estimates(atlas.layout, *(atlas.layout.table(atlas.place(starts + k, owners)) for k in (0, SIDE)))
        least, coefficients = estimates.affine(atlas.goal_weights(owners))
        error = estimates.blame(coefficients).sum(axis=0)
        return np.where(np.isfinite(least), atlas.layout.size * error**2, np.inf)
