"""The order in which cuts are tried, from the cheapest on, until runs have no way left to fail."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

import numpy as np

from certify.invariants.levels import level_walls, natural_functions
from certify.invariants.proposals import Proposals
from certify.kernel.claims.sets import Shape
from certify.model.claims.hints import Hints
from certify.numerics.boxes import outermost

from .barriers import fit_barriers, fit_planes
from .conserved import cut_by_algebra
from .cover import cover_by_cells
from .horizon import cut_by_boxes, cut_by_drift
from .progress import EXIT, FIRST_STEPS, Progress
from .sublevels import cut_by_sublevels

MAX_CONVEX_CANDIDATES = 3
FEW_HAZARDS = 4
FEW_VARIABLES = 4  # with more, algebra is slow, and each further wall slows the prover much

Attempt = Callable[[Progress], object]


def remove_hazards(progress: Progress, hints: Hints) -> None:
    """Raises Refuted."""
    for attempt in _attempts(progress, hints):
        attempt(progress)
        if not progress.hazards:
            return


def _attempts(progress: Progress, hints: Hints) -> Iterator[Attempt]:
    yield _without_cuts
    yield partial(_try_hints, hints=hints)
    convex: list[Attempt] = [partial(_try_convex, shape="box"), partial(cut_by_sublevels, hint=hints.lyapunov)]
    # A cut by algebra would bar the closed sense of staying in T, so it waits if that may be needed.
    algebra: list[Attempt] = [] if progress.has_still_walls else [cut_by_algebra]
    yield from (*algebra, *convex) if progress.motion.size <= FEW_VARIABLES else (*convex, *algebra)
    if len(progress.hazards) > FEW_HAZARDS:  # a fit serves one of them, and an ellipsoid may serve all
        yield partial(_try_convex, shape="ellipsoid")
    yield partial(_fit, degree=1)
    yield partial(_fit, degree=2)
    yield partial(_cut_by_levels, hints=hints)
    if progress.has_still_walls:
        yield cut_by_algebra
    yield fit_planes
    yield cut_by_boxes
    # Rounding alone can make a run fail, so the cheap attempts above are made whatever runs have shown.
    if progress.seems_false(10 * FIRST_STEPS):
        return
    yield cover_by_cells
    yield from (partial(_fit, degree=degree) for degree in (2, 3, 4))
    yield partial(_try_convex, shape="ellipsoid")
    yield from (partial(_fit, degree=degree) for degree in (6, 8, 10, 12))
    progress.seems_false(100 * FIRST_STEPS)


def _without_cuts(progress: Progress) -> None:
    progress.review(progress.argument)


def _fit(progress: Progress, degree: int) -> None:
    cut_by_drift(progress, degree)
    fit_barriers(progress, degree)


def _try_hints(progress: Progress, hints: Hints) -> None:
    """All as walls together, or else each as something that a flow conserves."""
    closure = {"<": "<=", ">": ">="} if progress.motion.is_flow else {}
    walls = [each._replace(relation=closure.get(each.relation, each.relation)) for each in hints.invariant]
    before = progress.argument
    if walls:
        progress.confine(Shape({}, walls), keep=True)
    if progress.argument is before and progress.motion.is_flow:
        for inequality in hints.invariant:
            progress.review(progress.argument.then(["darboux", str(inequality), "0"], progress.brief()), keep=True)


def _try_convex(progress: Progress, shape: str) -> None:
    """The least boxes or ellipsoids around the runs, which also serve for many variables."""
    motion, statement = progress.motion, progress.claim.statement
    if progress.orbits.stopped.any() or not (motion.low < motion.high).all():
        return
    progress.search.activity.append(f"looking for an invariant {shape}")
    points = progress.reached()[: motion.size]
    required = points[:, outermost(points)]
    if shape != "box":
        required = np.hstack([required, points[:, :100]])
    (candidates,) = Proposals(motion, required, largest=False).by_shape([shape])
    for candidate in islice(candidates, MAX_CONVEX_CANDIDATES):
        found = candidate.statement(motion)
        added = [constraint for constraint in found.constraints if constraint not in statement.constraints]
        if progress.confine(Shape(found.region, added)):
            return


def _cut_by_levels(progress: Progress, hints: Hints) -> None:
    progress.search.activity.append("looking for invariant level sets")
    claim = progress.claim
    terms = [hints.lyapunov] if hints.lyapunov else []
    terms += [inequality.slack() for inequality in hints.invariant]
    terms += natural_functions(claim.statement)
    terms += [constraint.inequality.slack() for cell in (*claim.start, *claim.avoid) for constraint in cell.constraints]
    before = progress.argument
    for walls in level_walls(progress.domain, terms, progress.reached()):
        progress.confine(Shape({}, walls), keep=progress.argument is before)
        if EXIT not in progress.hazards or (progress.argument is not before and progress.motion.size > FEW_VARIABLES):
            return
