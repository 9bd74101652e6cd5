"""Finds the proof or refutation of convergence."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations, islice
from typing import Any

import numpy as np

from certify.kernel.claims.kinds.convergence import never_settles
from certify.kernel.claims.principles.attraction import Contracting, Settling
from certify.kernel.claims.principles.recurrence import Recurrence
from certify.numerics.floats import Array
from certify.numerics.motion import Motion, describe
from certify.numerics.stability import repels
from certify.prover.budget import limited
from certify.prover.obligations import NO_PROOF
from certify.prover.outcomes import Undecided

from .lyapunov.chain import UNCERTIFIED, Target, lead_to
from .lyapunov.contraction import contracting
from .lyapunov.long_run import LongRun
from .lyapunov.settling import settling
from .recurrences import MAX_REFUTATIONS, REFUTATION_SHARE, cycles_in_start, equilibria_in_start
from .safety.refutation import Refuted
from .safety.search import Safety

APART = 1e-6  # of the region's width


def search_convergence(safety: Safety) -> dict[str, Any]:
    runs = LongRun(safety.floats)
    for hints in islice(_contradictions(runs), MAX_REFUTATIONS):
        _refute(safety, hints)
    reason = "no equilibrium was found"
    if (limits := _limits(runs)).size:
        if section := _by_contraction(runs, safety, limits) or _by_settling(runs, safety, limits[:, :1]):
            return section
        reason = f"the equilibrium near {describe(runs.motion.named(limits[:, 0]))} was not shown to attract"
    safety.find()
    lines = runs.latest_run(lambda points: _distances(runs.motion, points, limits) < 1e-3)
    raise Undecided(f"{UNCERTIFIED}, as {reason}.", *lines, facts={"part": "convergence"})


def _contradictions(runs: LongRun) -> Iterator[list[dict[str, Any]]]:
    """Two equilibria for the same constants, or a cycle."""
    motion = runs.motion
    constants = slice(motion.size, motion.size + len(motion.statement.family))
    for (first, one), (second, other) in combinations(islice(equilibria_in_start(runs), 20), 2):
        if (first[constants] == second[constants]).all() and _distances(motion, first, second)[0] > APART:
            yield [one, other]
    for _, hint in cycles_in_start(runs):
        yield [hint]


def _refute(safety: Safety, hints: list[dict[str, Any]]) -> None:
    search = limited(safety.search, REFUTATION_SHARE)
    with suppress(*NO_PROOF):
        recurrences = [Recurrence(safety.claim, hint) for hint in hints]
        goals = search.prove(never_settles(safety.claim, recurrences))
        tables = [
            {"recurrence": hint, "goals": search.prove(recurrence.obligations())}
            for hint, recurrence in zip(hints, recurrences, strict=True)
        ]
        raise Refuted({"verdict": "refuted", "converges": {"recurrences": tables, "goals": goals}})


def _distances(motion: Motion, points: Array, others: Array) -> Array:
    """From each point to the nearest of `others`, as a share of the region's width."""
    offsets = (points[:, :, None] - others[:, None, :])[: motion.size] / motion.width[:, :, None]
    return np.asarray(np.nan_to_num(abs(offsets).max(axis=0), nan=np.inf).min(axis=1, initial=np.inf))


def _limits(runs: LongRun) -> Array:
    """For each of the settings that were tried, the equilibrium that the runs end nearest to, repellers last."""
    motion, points = runs.motion, runs.equilibria
    is_repeller = [repels(slopes, motion.is_flow) for slopes in motion.slopes(points)]
    limits: dict[bytes, int] = {}
    for k in np.lexsort(np.array([_distances(motion, points, runs.orbits.ends), is_repeller])):
        limits.setdefault(points[motion.size :, k].tobytes(), k)
    return points[:, list(limits.values())]


def _by_contraction(runs: LongRun, safety: Safety, limits: Array) -> dict[str, Any] | None:
    """Where the equilibrium moves with the constants the box is its enclosure, so a small one is tried first."""
    if (spread := _distances(runs.motion, limits, limits[:, :1]).max()) > APART:
        with suppress(Undecided):
            if section := _contract_within(runs, safety, limits, spread / 5):
                return section
    return _contract_within(runs, safety, limits, 1)


def _contract_within(runs: LongRun, safety: Safety, limits: Array, reach: float) -> dict[str, Any] | None:
    if (local := contracting(runs, limits, reach, safety.search)) is None:
        return None
    principle = Contracting(safety.claim.dynamics, local.hint)
    found = lead_to(runs, safety, Target(local.box.contains, lambda zone: principle.holds(zone.goal())))
    return {"chain": found.chain, "contraction": local.hint, "goals": local.proofs | found.proofs}


def _by_settling(runs: LongRun, safety: Safety, equilibrium: Array) -> dict[str, Any] | None:
    if (local := settling(runs, equilibrium, safety.hints.lyapunov)) is None:
        return None
    principle = Settling(safety.claim.dynamics, local.hint)
    found = lead_to(runs, safety, Target(local.box.contains, lambda zone: principle.obligations(zone.goal())))
    return {"chain": found.chain, "lyapunov": local.hint, "goals": found.proofs}
