"""What to tell the user when safety is neither proved nor refuted."""

import numpy as np

from certify.numerics.floats import Array
from certify.numerics.motion import describe
from certify.numerics.orbits import Orbits
from certify.prover.outcomes import Undecided
from certify.questions.runs.claim import FloatClaim

from .progress import EXIT, Progress


def report(progress: Progress) -> Undecided:
    """Says why there is no verdict, and shows the run that fails or comes nearest to failing."""
    parts = dict.fromkeys("stay in the region" if k == EXIT else "miss the avoided set" for k in progress.hazards)
    if parts:
        reason = f"no set was found that shows that runs {' and '.join(parts)}"
    else:
        reason = "it was not shown that the start lies in the region and that the system is defined along runs"
    advice = "a longer --timeout, or " if progress.search.checker.remaining() <= 0 else ""
    progress.search.checker.deadline += 1  # for the runs that are followed here
    start, end, fate = _worst_run(progress.floats, progress.orbits)
    first, last = progress.motion.named(start), progress.motion.named(end)
    run = {"from": first, "to": last if np.isfinite(end).all() else None}
    return Undecided(
        f"Safety was not proved: {reason}.",
        f"In floats, the run from {describe(first)} {fate} at {describe(last)}.",
        f"Try {advice}a set that you believe to be invariant, as invariant = [...] under [hints].",
        facts={"part": "safety", "reason": reason, "run": run},
    )


def _worst_run(floats: FloatClaim, orbits: Orbits) -> tuple[Array, Array, str]:
    """Its start, its worst point, and words for what it does."""
    if len(failed := floats.failures(orbits)):
        run, length = failed[0], orbits.lengths[failed[0]]
        moment = f"time {length:.4g}" if floats.motion.is_flow else f"step {int(length)}"
        fate = f"fails at {moment}, which could not be confirmed rigorously. It ends"
        return orbits.starts[:, run], orbits.ends[:, run], fate
    moments = np.unique(np.geomspace(1, len(orbits.path), 12).astype(int) - 1)
    clearances = np.where(orbits.is_allowed[moments], [_clearance(floats, x) for x in orbits.path[moments]], np.inf)
    run = clearances.min(axis=0).argmin()
    path = orbits.path[:, :, run].T
    nearest = np.where(orbits.is_allowed[:, run], _clearance(floats, path), np.inf).argmin()
    return path[:, 0], path[:, nearest], "comes nearest to failing, and no run that was tried fails. It is nearest"


def _clearance(floats: FloatClaim, points: Array) -> Array:
    """The distance from an avoided point, or from the region's bounds, as a share of the widths."""
    motion, x = floats.motion, points[: floats.motion.size]
    gaps = [np.full(points.shape[1], np.inf)]
    if not floats.claim.until_exit:
        gaps.append((np.minimum(x - motion.low, motion.high - x) / motion.width).min(axis=0))
    for cell in floats.avoid:
        moved, arrived = cell.pull(points)
        gaps.append(np.where(arrived, abs((moved[: motion.size] - x) / motion.width).max(axis=0), np.inf))
    return np.asarray(np.fmin.reduce(gaps))
