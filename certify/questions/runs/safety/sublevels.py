"""Cuts to where a function is no higher than on the start. Unlike fitted polynomials, they serve for many variables."""

from collections.abc import Iterator

import numpy as np

from certify.kernel.claims.sets import Shape
from certify.kernel.expressions.numbers import write_number
from certify.kernel.expressions.syntax import Term, parse_inequality
from certify.numerics.decimals import between
from certify.numerics.sets import FloatSet
from certify.numerics.stability import repels
from certify.prover.descent import lowest_point
from certify.questions.runs.functions import Function, distances

from .progress import Progress

ROOM = 0.01  # of the function's spread along the runs


def cut_by_sublevels(progress: Progress, hint: Term | None) -> None:
    if progress.orbits.stopped.any():
        return
    progress.search.activity.append("looking for an invariant sublevel set")
    for text in _functions(progress, hint):
        shape = _around_start(progress, Function(progress.runs, text)) if progress.hazards else None
        if shape is not None and _seems_useful(progress, shape):
            progress.confine(shape)


def _functions(progress: Progress, hint: Term | None) -> Iterator[str]:
    """The user's, and distances from the equilibrium that runs seem to tend to."""
    if hint is not None:
        yield str(hint)
    motion, limit = progress.motion, progress.runs.limits[:, :1]
    if limit.size and not repels(motion.slopes(limit)[0], motion.is_flow):
        yield from distances(progress.runs, limit)


def _around_start(progress: Progress, function: Function) -> Shape | None:
    values = function.value(progress.reached())
    top = max(values.max(), *(-lowest_point(cell.goal, -function.node)[0] for cell in progress.claim.start))
    if not 0 < (room := ROOM * (top - values.min())) < np.inf:
        return None
    return Shape(
        {}, [parse_inequality(f"{function.text} <= {write_number(between(top + room, top + 2 * room))}", "cut")]
    )


def _seems_useful(progress: Progress, shape: Shape) -> bool:
    """Whether samples show no way out of the set, and rule out a hazard on it."""
    own = FloatSet.of_shape(progress.motion, shape)
    domain = progress.domain & own
    rim = domain.project(domain.draw(300), np.full(300, len(domain.relations) - 1))
    points = rim if progress.motion.is_flow else np.hstack([rim, domain.sample(300)])
    if not (own.slack_values(own.advanced(points)) >= 0).all():
        return False
    return any(not progress.dangers(hazard, domain, domain.draw(300)).size for hazard in progress.hazards)
