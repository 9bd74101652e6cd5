"""Finds the proof or refutation of convergence."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations, islice
from typing import Any

from certify.kernel.claims.kinds.convergence import never_settles
from certify.kernel.claims.principles.attraction import Contracting, Settling
from certify.kernel.claims.principles.recurrence import Recurrence
from certify.numerics.floats import Array
from certify.numerics.motion import describe
from certify.prover.budget import limited
from certify.prover.obligations import NO_PROOF, Search
from certify.prover.outcomes import Undecided

from .long_run import LongRun
from .lyapunov.chain import UNCERTIFIED, Target, lead_to
from .lyapunov.contraction import contracting
from .lyapunov.settling import settling
from .recurrences import MAX_REFUTATIONS, REFUTATION_SHARE, cycles_in_start, equilibria_in_start
from .safety.refutation import Refuted
from .safety.search import Safety

APART = 1e-6  # of the region's width
TIGHTENING = 10.0  # seconds at most, for a better enclosure of the equilibrium


def search_convergence(safety: Safety) -> dict[str, Any]:
    runs = safety.runs
    for hints in islice(_contradictions(runs), MAX_REFUTATIONS):
        _refute(safety, hints)
    reason = "no equilibrium was found"
    if (limits := runs.limits).size:
        if section := _by_contraction(runs, safety) or _by_settling(runs, safety, limits[:, :1]):
            return section
        reason = f"the equilibrium near {describe(runs.motion.named(limits[:, 0]))} was not shown to attract"
    safety.find()
    lines = runs.latest_run(lambda points: runs.distances(points, limits) < 1e-3)
    raise Undecided(f"{UNCERTIFIED}, as {reason}.", *lines, facts={"part": "convergence"})


def _contradictions(runs: LongRun) -> Iterator[list[dict[str, Any]]]:
    """Two equilibria for the same constants, or a cycle."""
    motion = runs.motion
    constants = slice(motion.size, motion.size + len(motion.statement.family))
    for (first, one), (second, other) in combinations(islice(equilibria_in_start(runs, runs.equilibria), 20), 2):
        if (first[constants] == second[constants]).all() and runs.distances(first, second)[0] > APART:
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


def _by_contraction(runs: LongRun, safety: Safety) -> dict[str, Any] | None:
    """Where the equilibrium moves with the constants the box is its enclosure, so a smaller one is sought as well."""
    section = _contract_within(runs, safety, 1, safety.search)
    if section and (spread := runs.distances(runs.limits, runs.limits[:, :1]).max()) > APART:
        safety.find()
        with suppress(*NO_PROOF):
            return _contract_within(runs, safety, spread / 5, limited(safety.search, 0.5, TIGHTENING)) or section
    return section


def _contract_within(runs: LongRun, safety: Safety, reach: float, search: Search) -> dict[str, Any] | None:
    if (local := contracting(runs, reach, search)) is None:
        return None
    principle = Contracting(safety.claim.dynamics, local.hint)
    found = lead_to(safety, Target(local.box.contains, lambda zone: principle.holds(zone.goal())), search)
    return {"chain": found.chain, "contraction": local.hint, "goals": local.proofs | found.proofs}


def _by_settling(runs: LongRun, safety: Safety, equilibrium: Array) -> dict[str, Any] | None:
    if (local := settling(runs, equilibrium, safety.hints.lyapunov)) is None:
        return None
    principle = Settling(safety.claim.dynamics, local.hint)
    target = Target(local.box.contains, lambda zone: principle.obligations(zone.goal()))
    found = lead_to(safety, target, safety.search)
    return {"chain": found.chain, "lyapunov": local.hint, "goals": found.proofs}
