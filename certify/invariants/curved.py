"""Regions that need not be convex: level sets of functions that the system suggests, and fitted polynomials."""

from collections.abc import Iterator, Sequence
from itertools import islice
from math import comb

from certify.kernel.claims.sets import Shape
from certify.kernel.expressions.syntax import Inequality, Term, parse
from certify.numerics.decimals import (
    decimal,
    round_nearest,
)
from certify.numerics.floats import Array
from certify.numerics.motion import Motion
from certify.numerics.orbits import trace
from certify.numerics.sets import FloatSet
from certify.numerics.stability import repels

from .barriers import MAX_FEATURES, Barrier
from .candidate import Candidate
from .levels import MARGINS, Levels, level_walls, natural_functions
from .monomials import Polynomial, offsets

STEPS = 2000
DEGREES = 2, 4, 6, 8, 6, 8  # a fit may fail on one draw of samples and succeed on the next


def distances(motion: Motion, equilibria: Sequence[Array]) -> Iterator[Term]:
    """The squared distance from each equilibrium that repels. A lower bound on it is a hole."""
    for point in equilibria:
        if repels(motion.jacobians(motion.with_settings(point))[0], motion.is_flow):
            centre = list(map(decimal, round_nearest(point, motion.width, 5)[:, 0]))
            yield parse(" + ".join(f"{offset}**2" for offset in offsets(list(map(motion.term, motion.names)), centre)))


def holes(motion: Motion, candidate: Candidate, equilibria: Sequence[Array], points: Array) -> list[str]:
    """Discs around repelling equilibria that runs from `points` seem never to enter."""
    if not (terms := list(distances(motion, equilibria))):
        return []
    found = candidate.statement(motion)
    domain = FloatSet.of_shape(motion, Shape(found.region, found.constraints))
    points = motion.with_random_settings(points)
    return [str(wall) for wall in Levels(domain, terms, points).close(MARGINS[0]) if wall.relation == ">="]


def curved_candidates(motion: Motion, equilibria: Sequence[Array], starts: Array, whole: bool) -> Iterator[Candidate]:
    """Around the runs from `starts`: all of their length if `whole`, and otherwise where they settle."""
    statement = motion.statement
    region = FloatSet.of_shape(motion, Shape({}, statement.constraints))
    points = motion.with_random_settings(starts)
    if not whole:
        settled = trace(region, points, STEPS)
        points = settled.ends[:, ~settled.stopped]
    orbits = trace(region, points, STEPS // 4)
    if not (points := trace(region, points[:, ~orbits.stopped], STEPS // 4).visited()).size:
        return
    for walls in level_walls(region, [*natural_functions(statement), *distances(motion, equilibria)], points):
        yield _candidate(motion, walls)
    for degree in DEGREES:
        if comb(motion.size + degree, degree) <= MAX_FEATURES:
            for text in islice(_barrier(region, points, degree).candidates(), 1):
                yield Candidate(motion.low[:, 0], motion.high[:, 0], walls=[f"{text} >= 0"])


def _candidate(motion: Motion, walls: list[Inequality]) -> Candidate:
    ends, others = {">=": motion.low[:, 0].copy(), "<=": motion.high[:, 0].copy()}, []
    for wall in walls:
        if str(wall.left) in motion.names:
            (value,) = motion.fixed([wall.right], motion.least)
            ends[wall.relation][motion.names.index(str(wall.left))] = value[0]
        else:
            others.append(str(wall))
    return Candidate(ends[">="], ends["<="], walls=others)


def _barrier(region: FloatSet, points: Array, degree: int) -> Barrier:
    def exits(seeds: Array) -> Array:
        return region.exits(region, seeds)

    held = points[:, region.motion.random.permutation(points.shape[1])[:1500]]
    polynomial = Polynomial(region, range(region.size), degree)
    return Barrier(region, polynomial, (lambda _: held[:, :0], exits), (held, exits(region.draw(1500))))
