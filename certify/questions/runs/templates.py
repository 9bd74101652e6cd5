"""The search for cuts that leave runs no way to fail, from the cheapest template on."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import numpy as np

from certify.kernel.claims.sets import Shape
from certify.kernel.errors import OutOfTime
from certify.model.runs import Hints
from certify.prover.outcomes import Undecided
from certify.questions.find.levels import level_walls, natural_functions
from certify.questions.find.proposals import Proposals

from .argument import Safe
from .conserved import cut_by_algebra
from .covering import cover_by_cells
from .fitting import fit_barriers, fit_planes
from .horizon import cut_by_boxes, cut_by_drift
from .progress import EXIT, FIRST_STEPS, Progress

MAX_CONVEX_CANDIDATES = 3


def search_safety(progress: Progress, hints: Hints) -> Safe:
    """Raises Refuted or Undecided."""
    with suppress(OutOfTime):
        for _ in _attempts(progress, hints):
            if not progress.hazards:
                break
        if not progress.hazards and (safe := progress.argument.finish(progress.search)):
            return safe
    raise _failure(progress)


def _attempts(progress: Progress, hints: Hints) -> Iterator[None]:
    """Pauses after each attempt, so that none is made once no hazard is left."""
    # A cut by algebra would bar the closed sense of staying in T, so it waits if that may be needed.
    early, late = ([], [cut_by_algebra]) if progress.has_still_walls else ([cut_by_algebra], [])
    cheap = [
        lambda p: p.review(p.argument),
        lambda p: _try_hints(p, hints),
        *early,
        lambda p: _try_convex(p, "box"),
        lambda p: _fit(p, 1),
        lambda p: _fit(p, 2),
        lambda p: _cut_by_levels(p, hints),
        *late,
        fit_planes,
        cut_by_boxes,
    ]
    for attempt in cheap:
        attempt(progress)
        yield
    # Rounding alone can make a run fail, so the cheap attempts are made whatever runs have shown.
    if progress.seems_false(10 * FIRST_STEPS):
        return
    cover_by_cells(progress)
    yield
    for degree in 2, 3, 4, 6, 8, 10, 12:
        _fit(progress, degree)
        yield
        if degree == 4:
            _try_convex(progress, "ellipsoid")
            yield
    progress.seems_false(100 * FIRST_STEPS)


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
    if progress.orbits.stopped.any() or not (motion.width > 0).all():
        return
    progress.search.activity.append(f"looking for an invariant {shape}")
    points = progress.reached()[: motion.size]
    required = points[:, np.unique([points.argmin(axis=1), points.argmax(axis=1)])]
    if shape != "box":
        required = np.hstack([required, points[:, :100]])
    (candidates,) = Proposals(motion, required, largest=False).by_shape([shape])
    for candidate in islice(candidates, MAX_CONVEX_CANDIDATES):
        found = candidate.statement(statement, motion)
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
        if EXIT not in progress.hazards or (progress.argument is not before and progress.motion.size > 4):
            return


def _failure(progress: Progress) -> Undecided:
    parts = dict.fromkeys("stay in the region" if k == EXIT else "miss the avoided set" for k in progress.hazards)
    if parts:
        reason = f"no set was found that shows that runs {' and '.join(parts)}"
    else:
        reason = "it was not shown that the start lies in the region and that the system is defined along runs"
    is_late = progress.search.checker.remaining() <= 0
    progress.search.checker.deadline += 1  # for the report
    undecided = progress.trials.report(progress.orbits, reason)
    advice = "a longer --timeout, or " if is_late else ""
    undecided.lines.append(f"Try {advice}a set that you believe to be invariant, as invariant = [...] under [hints].")
    return undecided
