"""The least set of the form {g >= level, for each of some functions g} that seems invariant around given points."""

from collections.abc import Iterator, Sequence

import numpy as np

from certify.kernel.claims.statement import Statement
from certify.kernel.expressions.numbers import write_number
from certify.kernel.expressions.syntax import Inequality, Term, parse
from certify.numerics.boxes import hull
from certify.numerics.decimals import (
    between,
)
from certify.numerics.floats import Array
from certify.numerics.motion import Motion
from certify.numerics.sets import FloatSet

MAX_ROUNDS, CALM_ROUNDS = 90, 4
PROBES, KEPT = 48, 6  # for each wall
MAX_FUNCTIONS = 24
MARGINS = 0.15, 0  # of the typical margin at a wall
FIRST_STRIDE = 0.01  # of the spread of a function over the points


def natural_functions(statement: Statement) -> Iterator[Term]:
    """What the system itself suggests: its constraints, how far a memory lags, and the size of a normalised step."""
    yield from (constraint.slack() for constraint in statement.constraints)
    for name, term in statement.field.items() if statement.form == "map" else ():
        if term.kind == "name" and term.text in statement.field and term.text != name:
            yield parse(f"{term} - {name}")
        for part in term.walk():
            if part.kind == "product" and part.text.endswith("/") and _is_root(part.parts[-1]):
                numerator = (
                    part._replace(text=part.text[:-1], parts=part.parts[:-1]) if part.parts[2:] else part.parts[0]
                )
                yield parse(f"({numerator})**2/({part.parts[-1].parts[0]})")


def _is_root(term: Term) -> bool:
    return term.kind == "call" and term.text == "sqrt"


def _bounded(term: Term, relation: str, end: Term) -> Inequality:
    """A square over a radicand is multiplied out, which is much easier to prove."""
    if term.kind == "product" and term.text == "*/" and term.parts[0].kind == "power":
        return Inequality(term.parts[0], relation, parse(f"({end})*({term.parts[1]})"))
    return Inequality(term, relation, end)


class Levels:
    """Wall k is function k >= `levels[k]`. The functions are `terms` and then their opposites."""

    def __init__(self, domain: FloatSet, terms: Sequence[Term], points: Array) -> None:
        self.domain, self.motion, self.terms = domain, domain.motion, terms
        nodes = self.motion.nodes(terms)
        self.functions = self.motion.functions([*nodes, *(-node for node in nodes)])
        self.count = 2 * len(terms)
        held, everywhere = self.functions.values(points), self.functions.values(domain.sample(2000))
        self.floors = np.fmin.reduce(np.hstack([everywhere, held]), axis=1)
        self.strides = FIRST_STRIDE * np.maximum(np.ptp(held, axis=1), 1e-2 * self._spans())
        self.shrinks = np.full(self.count, 0.7)
        self.levels = held.min(axis=1)
        self._push(np.ones(self.count, dtype=bool), self.levels)
        self._walls = np.repeat(np.arange(self.count), PROBES)

    def _spans(self) -> Array:
        spans: Array = -self.floors - np.roll(self.floors, self.count // 2)
        return spans

    def values(self, points: Array) -> Array:
        """A wall that has been given up has the slack 1."""
        return np.where(np.isfinite(self.levels)[:, None], self.functions.values(points) - self.levels[:, None], 1)

    def jacobians(self, points: Array) -> Array:
        return self.functions.jacobians(points)

    def close(self, margin: float) -> list[Inequality]:
        """Pushes out each wall that leaks, and gives the walls that are left."""
        probes, calm = self.domain.draw(len(self._walls)), 0
        is_met = np.zeros(self.count, dtype=bool)
        for _ in range(MAX_ROUNDS):
            if not np.isfinite(self.levels).any():
                break
            probes, least, typical = self._probe(probes)
            leaking = (least <= margin * typical) & np.isfinite(self.levels)
            is_met = (typical > 0) | (is_met & (calm > 0))
            if (calm := 0 if leaking.any() else calm + 1) == CALM_ROUNDS:
                return self._inequalities(np.isfinite(self.levels) & is_met)
            self._push(leaking, self.levels if self.motion.is_flow else self.levels + np.minimum(least, 0))
        return []

    def _probe(self, probes: Array) -> tuple[Array, Array, Array]:
        """The next probes, and for each wall the least margin of these and the mean size of those on it."""
        inside, column = self.domain.meeting(self, [">="] * self.count), np.arange(len(self._walls))
        is_pinned = np.isfinite(self.levels)[self._walls] & (self.motion.is_flow | (column % 2 == 0))
        probes, arrived = inside.pull(probes, np.where(is_pinned, len(self.domain.relations) + self._walls, -1))
        if self.motion.is_flow:
            normals = self.jacobians(probes)[column, self._walls, : self.motion.size]
            margins = (normals * self.motion.moves.values(probes).T).sum(axis=1)
        else:
            margins = self.values(self.domain.advanced(probes))[self._walls, column]
        margins = np.where(arrived, np.nan_to_num(margins, nan=-1e300), np.inf).reshape(self.count, PROBES)
        on_wall = (arrived & is_pinned).reshape(margins.shape)
        typical = np.where(on_wall, abs(margins) + 1e-300, 0).sum(axis=1) / np.maximum(on_wall.sum(axis=1), 1)
        order = margins.argsort(axis=1)
        worst = (order[:, np.arange(PROBES) % KEPT] + PROBES * np.arange(self.count)[:, None]).ravel()
        found = probes[: self.motion.size, arrived]
        around = self.domain.within(*hull(found)) if found.size else self.domain
        later = np.where(column % PROBES < KEPT, probes[:, worst], around.near(probes[:, worst], len(column)))
        fresh = np.where(column % 2 == 0, around.draw(len(column)), self.domain.draw(len(column)))
        return np.where(column % PROBES < 2 * PROBES // 3, later, fresh), margins.min(axis=1), typical

    def _push(self, walls: Array, reached: Array) -> None:
        """By growing strides, but near the floor by shrinking the gap, which may have to be tiny."""
        gaps = reached - self.floors
        is_near = self.strides > gaps * (1 - self.shrinks)
        gaps = np.where(is_near, gaps * self.shrinks, gaps - self.strides)
        levels = np.where(gaps > 1e-13 * np.maximum(abs(self.floors), 1e-20), self.floors + gaps, -np.inf)
        self.levels = np.where(walls, levels, self.levels)
        self.strides *= np.where(walls, 1.4, 1)
        self.shrinks **= np.where(walls & is_near, 1.5, 1)

    def _inequalities(self, walls: Array) -> list[Inequality]:
        found, half = [], self.count // 2
        for k in np.flatnonzero(walls).tolist():
            level, room = self.levels[k], 0.01 * min(self.strides[k], self.levels[k] - self.floors[k])
            short = between(level - room, level)
            relation, end = (">=", short) if k < half else ("<=", -short)
            found.append(_bounded(self.terms[k % half], relation, parse(write_number(end))))
        return found


def level_walls(domain: FloatSet, terms: Sequence[Term], points: Array) -> Iterator[list[Inequality]]:
    """Walls along the variables and `terms`: first with a margin that is easy to prove, and then with any."""
    motion = domain.motion
    steady = [term for term in terms if not _depends_on_parameters(motion, term)]
    if motion.size > MAX_FUNCTIONS // 2 or not points.size:
        return
    functions = [*(parse(motion.term(name)) for name in motion.names), *steady]
    values = motion.of_terms(functions).values(domain.sample(200))
    is_alike = abs(np.atleast_2d(np.corrcoef(np.nan_to_num(values)))) > 1 - 1e-12
    distinct = [term for k, term in enumerate(functions) if is_alike[k, k] and not is_alike[k, :k].any()]
    for margin in MARGINS if distinct else ():
        if walls := Levels(domain, distinct[:MAX_FUNCTIONS], points).close(margin):
            yield walls


def _depends_on_parameters(motion: Motion, term: Term) -> bool:
    statement = motion.statement
    names = term.names().union(*(statement.mentions[name] for name in statement.needed_by([term])))
    return not names.isdisjoint(statement.ranged)
