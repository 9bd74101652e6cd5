"""Finds the proof or refutation of convergence."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations, islice, product
from typing import Any

import numpy as np

from certify.kernel.claims.kinds.convergence import never_settles
from certify.kernel.claims.principles.attraction import Contracting, Settling
from certify.kernel.claims.principles.recurrence import Recurrence
from certify.kernel.errors import OutOfTime, Rejected
from certify.kernel.expressions.numbers import write_number
from certify.numerics.program import Array
from certify.prover.budget import limited
from certify.prover.obligations import FalseObligation
from certify.prover.outcomes import Undecided

from .limits import templates
from .limits.chain import Target, lead_to, survey, worst_run
from .limits.cloud import decimal
from .limits.ladder import Function
from .limits.landscape import Landscape
from .limits.neighbourhood import contracting
from .limits.returns import cycles_in_start, equilibria_in_start
from .refutation import Refuted
from .safety import Safety

MAX_REFUTATIONS = 4
POWERS = 2, 4, 6, 8
REACHES = 1, 1 / 4, 1 / 16, 1 / 64  # as shares of the region's width


def search_convergence(safety: Safety) -> dict[str, Any]:
    with np.errstate(all="ignore"):
        landscape = survey(safety)
        for hints in islice(_contradictions(landscape), MAX_REFUTATIONS):
            _refute(safety, hints)
        reason = "no equilibrium was found"
        if (limits := _limits(landscape)).size:
            if section := _by_contraction(landscape, safety, limits) or _by_algebra(landscape, safety, limits[:, :1]):
                return section
            reason = f"the equilibrium near {landscape.describe(limits[:, 0])} was not shown to attract"
        safety.find()
        lines = worst_run(landscape, lambda points: _distances(landscape, points, limits) < 1e-3)
        raise Undecided(f"Runs were shown to be safe, but {reason}.", *lines, facts={"part": "convergence"})


def _contradictions(landscape: Landscape) -> Iterator[list[dict[str, Any]]]:
    constants = [landscape.claim.system.coordinate_of[name] for name in landscape.claim.statement.family]
    for (first, one), (second, other) in combinations(islice(equilibria_in_start(landscape), 20), 2):
        if (first[constants] == second[constants]).all() and _distances(landscape, first, second)[0] > 1e-6:
            yield [one, other]
    for _, hint in cycles_in_start(landscape):
        yield [hint]


def _refute(safety: Safety, hints: list[dict[str, Any]]) -> None:
    search = limited(safety.search, 0.1)
    with suppress(FalseObligation, Undecided, OutOfTime, Rejected):
        recurrences = [Recurrence(safety.claim, hint) for hint in hints]
        goals = search.prove(never_settles(safety.claim, recurrences))
        tables = [hint | {"goals": search.prove(r.obligations())} for hint, r in zip(hints, recurrences, strict=True)]
        raise Refuted({"verdict": "refuted", "converges": {"recurrences": tables, "goals": goals}})


def _distances(landscape: Landscape, points: Array, others: Array) -> Array:
    """From each point to the nearest of `others`, as a share of the region's width."""
    offsets = (points[:, :, None] - others[:, None, :]) / landscape.width[:, :, None]
    return np.asarray(np.nan_to_num(abs(offsets[landscape.rows]).max(axis=0), nan=np.inf).min(axis=1, initial=np.inf))


def _limits(landscape: Landscape) -> Array:
    """For each sampled value of the constants and parameters, the equilibrium that the runs end nearest to."""
    points = landscape.equilibria
    if not points.size:
        return points
    repels = [templates.spectral_gap(slopes, landscape.is_flow) < -1e-9 for slopes in landscape.jacobians(points)]
    points = points[:, np.lexsort(np.array([_distances(landscape, points, landscape.paths[-1]), repels]))]
    _, firsts = np.unique(np.vstack([points[landscape.settings], 0 * points[:1]]), axis=1, return_index=True)
    return points[:, np.sort(firsts)]


def _by_contraction(landscape: Landscape, safety: Safety, limits: Array) -> dict[str, Any] | None:
    """Where the equilibrium moves with the constants the box is its enclosure, so a small one is tried first."""
    if (spread := _distances(landscape, limits, limits[:, :1]).max()) > 1e-6:
        with suppress(Undecided):
            if section := _contract_within(landscape, safety, limits, spread / 5):
                return section
    return _contract_within(landscape, safety, limits, 1)


def _contract_within(landscape: Landscape, safety: Safety, limits: Array, reach: float) -> dict[str, Any] | None:
    if (local := contracting(landscape, limits, reach, safety.search)) is None:
        return None
    box, hint, known = local
    principle = Contracting(safety.claim.dynamics, hint)
    found = lead_to(landscape, safety, Target(box.contains, lambda zone: principle.holds(zone.goal())))
    return {"chain": found.chain, "contraction": hint, "goals": known | found.proofs}


def _by_algebra(landscape: Landscape, safety: Safety, point: Array) -> dict[str, Any] | None:
    """For an exact equilibrium that is not hyperbolic, or is at a kink."""
    if landscape.exact_rest(point) is None:
        return None
    own = [] if safety.hints.lyapunov is None else [str(safety.hints.lyapunov)]
    functions = [Function(landscape, text) for text in dict.fromkeys([*own, *templates.around(landscape, point)])]
    spread = _probes(landscape, point)
    for function, reach in product(functions, REACHES):
        if (fall := _least_fall(landscape, function, point, spread, reach)) is not None:
            return _settle(landscape, safety, point, reach, {"function": function.text, **fall})
    return None


def _probes(landscape: Landscape, point: Array) -> Array:
    """Points of T, with some along the axes and the eigenvectors at `point`, where a function may fall slowest."""
    spread, rows = landscape.region.sample(landscape.random, landscape.nowhere), landscape.rows
    vectors = np.linalg.eig(np.nan_to_num(landscape.jacobians(point)[0]))[1].real / landscape.units(point)
    directions = np.hstack([vectors, np.eye(len(rows))])
    directions /= 4 * abs(directions / landscape.width[rows]).max(axis=0)
    lines = np.repeat(point, 2 * directions.shape[1], axis=1)
    lines[rows] += np.hstack([directions, -directions])
    return np.hstack([spread, lines[:, landscape.region.contains(lines)]])


def _settle(landscape: Landscape, safety: Safety, point: Array, reach: float, hint: dict[str, Any]) -> dict[str, Any]:
    centre = map(write_number, templates.centre_of(landscape, point))
    hint = hint | {"point": dict(zip(landscape.names, centre, strict=True))}
    principle = Settling(safety.claim.dynamics, hint)
    region, rows = landscape.region, landscape.rows

    def is_near(points: Array) -> Array:
        stretched = (point + (points - point) / reach)[rows]
        return np.asarray(
            ((region.low[rows] <= stretched) & (stretched <= region.high[rows])).all(axis=0) | (reach == 1)
        )

    target = Target(is_near, lambda zone: principle.obligations(zone.goal()))
    found = lead_to(landscape, safety, target)
    return {"chain": found.chain, "lyapunov": hint, "goals": found.proofs}


def _least_fall(
    landscape: Landscape, function: Function, point: Array, spread: Array, reach: float
) -> dict[str, Any] | None:
    """The least power of the distance that the fall seems to exceed, within `reach` of `point`."""
    rows, samples = landscape.rows, []
    for scale in reach, reach / 10, reach / 100:
        samples.append(spread.copy())
        samples[-1][rows] = point[rows] + scale * (spread - point)[rows]
    for power in POWERS:
        ratios = []
        for points in samples:
            sizes = ((landscape.state(points) - landscape.state(point)) ** power).sum(axis=0)
            ratios.append((-function.growth(points) / sizes)[sizes > 0].min(initial=np.inf))
        if 0 < min(ratios) < np.inf and ratios[2] > 0.3 * ratios[1]:
            return {"weight": write_number(decimal(0.1 * min(ratios), 0.2 * min(ratios))), "power": power}
    return None
