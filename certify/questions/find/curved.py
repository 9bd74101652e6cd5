"""Regions that need not be convex: level sets of functions that the system suggests, and fitted polynomials."""

from collections.abc import Iterator, Sequence
from itertools import islice
from math import comb

import numpy as np

from certify.kernel.claims.sets import Shape
from certify.kernel.expressions.syntax import Inequality, Term, parse
from certify.numerics.floats import Array
from certify.prover.text import weighted_sum

from .barriers import MAX_FEATURES, Barrier, Polynomial
from .candidate import Candidate, decimal, last_place
from .landmarks import growth
from .levels import MARGINS, Levels, level_walls, natural_functions
from .motion import Motion
from .orbits import trace
from .zones import Zone

STEPS = 2000


def distances(motion: Motion, equilibria: Sequence[Array]) -> Iterator[Term]:
    """The squared distance from each equilibrium that repels. A lower bound on it is a hole."""
    unit = last_place(motion.width[:, 0], 5)
    for point in equilibria:
        if growth(motion, point) > 0:
            pairs = zip(map(motion.term, motion.names), np.round(point / unit) * unit, strict=True)
            offsets = [weighted_sum([(decimal(1), term), (-decimal(value), "")]) for term, value in pairs]
            yield parse(" + ".join(f"{offset}**2" if offset.isidentifier() else f"({offset})**2" for offset in offsets))


def holes(motion: Motion, candidate: Candidate, equilibria: Sequence[Array], points: Array) -> list[str]:
    """Discs around repelling equilibria that runs from `points` seem never to enter."""
    if not (terms := list(distances(motion, equilibria))):
        return []
    found = candidate.statement(motion.system.statement, motion)
    zone = Zone(motion, Shape(found.region, found.constraints))
    points = np.vstack([points, zone.draw(points.shape[1])[motion.size :]])
    return [str(wall) for wall in Levels(zone, terms, points).close(MARGINS[0]) if wall.relation == ">="]


def curved_candidates(motion: Motion, equilibria: Sequence[Array], starts: Array, whole: bool) -> Iterator[Candidate]:
    """Around the runs from `starts`: all of their length if `whole`, and otherwise where they settle."""
    statement = motion.system.statement
    region = Zone(motion, Shape({}, statement.constraints))
    points = np.vstack([starts, region.draw(starts.shape[1])[motion.size :]])
    if not whole:
        settled = trace(region, points, STEPS, region.contains)
        points = settled.ends[:, ~settled.stopped]
    orbits = trace(region, points, STEPS // 4, region.contains)
    if not (points := trace(region, points[:, ~orbits.stopped], STEPS // 4, region.contains).visited).size:
        return
    for walls in level_walls(region, [*natural_functions(statement), *distances(motion, equilibria)], points):
        yield _candidate(motion, walls)
    for degree in 2, 4, 6:
        if comb(motion.size + degree, degree) <= MAX_FEATURES:
            for text in islice(_barrier(region, points, degree).candidates(), 1):
                yield Candidate(motion.low[:, 0], motion.high[:, 0], walls=[f"{text} >= 0"])


def _candidate(motion: Motion, walls: list[Inequality]) -> Candidate:
    ends, others = {">=": motion.low[:, 0].copy(), "<=": motion.high[:, 0].copy()}, []
    for wall in walls:
        if str(wall.left) in motion.names:
            (value,) = motion.system.fixed([wall.right], motion.system.least)
            ends[wall.relation][motion.names.index(str(wall.left))] = value[0]
        else:
            others.append(str(wall))
    return Candidate(ends[">="], ends["<="], walls=others)


def _barrier(region: Zone, points: Array, degree: int) -> Barrier:
    def exits(seeds: Array) -> Array:
        return region.exits(region, seeds)

    held = points[:, region.random.permutation(points.shape[1])[:1500]]
    polynomial = Polynomial(region, range(region.size), degree)
    return Barrier(region, polynomial, (lambda _: held[:, :0], exits), (held, exits(region.draw(1500))))
