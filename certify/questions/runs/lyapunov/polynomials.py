"""Fits a polynomial that falls, by linear programs on samples.

Each sample has a choice: the polynomial falls there, or is above the level of every entry, or, on the target, is
below 0. The choices and the coefficients are improved in turn, and the worst samples join the program.
"""

from collections.abc import Sequence

import numpy as np
from flint import fmpq

from certify.invariants.monomials import Monomials, offsets
from certify.numerics.decimals import (
    between,
    roughly,
)
from certify.numerics.floats import Array
from certify.numerics.lp import LinearProgram, Status
from certify.numerics.rationals import approximate
from certify.numerics.sets import Test
from certify.prover.text import weighted_sum

from .samples import ZoneSamples

FALLS, ABOVE, BELOW = range(3)
ROUNDS, FIRST_SAMPLES, NEW_SAMPLES = 30, 150, 60
LEAST_MARGIN = 1e-6


class Basis:
    """Monomials in (x - centre)/scale. At an equilibrium that runs tend to, those below degree 2 are left out.

    Quadratics there are joined by x/centre - 1 - log(x/centre) for each positive x, as populations and shares need.
    """

    def __init__(self, zone: ZoneSamples, degree: int, equilibrium: Sequence[fmpq] | None) -> None:
        self.motion = motion = zone.motion
        seen = motion.values(np.hstack([zone.runs.starts, zone.runs.reached]))
        least, most = seen.min(axis=1), seen.max(axis=1)
        middle = list(map(between, 0.6 * least + 0.4 * most, 0.4 * least + 0.6 * most))
        self.centre, self.is_centred = equilibrium or middle, equilibrium is not None
        self._centre = np.array([[approximate(at)] for at in self.centre])
        self._scale = abs(seen - self._centre).max(axis=1, keepdims=True)
        self._scale = np.maximum(self._scale, 0.05 * self._scale.max() + 1e-12)
        self._monomials = Monomials(motion.size, degree)
        self._used = slice(1 + motion.size if self.is_centred else 0, None)
        is_positive = motion.values(np.vstack([zone.set.low, motion.least]))[:, 0] > 0
        self._logarithms = np.flatnonzero(is_positive & (self.is_centred and degree == 2)).tolist()

    def stretched(self, points: Array, factor: float) -> Array:
        """The points, moved to `factor` times their distance from the centre."""
        motion, moved = self.motion, points.copy()
        moved[: motion.size] += (factor - 1) * (motion.values(points) - self._centre) / motion.units(points)
        return moved

    def _at(self, x: Array) -> Array:
        ratios = x[self._logarithms] / self._centre[self._logarithms]
        monomials = self._monomials.at((x - self._centre) / self._scale)[self._used]
        return np.vstack([monomials, ratios - 1 - np.log(ratios)]).T

    def values_and_changes(self, points: Array) -> tuple[Array, Array]:
        motion = self.motion
        x, move = motion.values(points), motion.moves.values(points) * motion.units(points)
        values = self._at(x)
        if motion.is_flow:  # a complex step gives the derivative
            return values, self._at(x + 1e-30j * move).imag * 1e30
        return values, self._at(x + move) - values

    def text(self, coefficients: Array, digits: int) -> str:
        """Without the constant term."""
        names, terms = self.motion.names, []
        products = self._monomials.texts(offsets(names, self.centre))[self._used]
        units = self._monomials.at(self._scale)[self._used, 0]
        for coefficient, product, unit in zip(coefficients, products, units, strict=False):
            if product and abs(coefficient) > 10.0 ** -(digits + 1):
                terms.append((roughly(coefficient / unit, digits), product))
        for coefficient, k in zip(coefficients[len(products) :], self._logarithms, strict=True):
            weight = roughly(coefficient, digits)
            terms += [(weight / self.centre[k], names[k]), (-weight, f"log({names[k]})")]
        return weighted_sum(terms)


def _unit(rows: Array) -> Array:
    return np.asarray(np.nan_to_num(rows / np.linalg.norm(rows, axis=1, keepdims=True)))


class Samples:
    """Each row of `falls`, `above` and `positive`, times the unknowns, is the margin of that choice at one sample.

    The unknowns are the coefficients and then the level of the entries. Runs reach the `forced` samples.
    """

    def __init__(self, zone: ZoneSamples, basis: Basis, entries: Array, target: Test) -> None:
        runs, motion = zone.runs, zone.motion
        reached = zone.inside(np.hstack([entries[:, :400], runs.reached, runs.orbits.late()[:, ::7]]))
        nearby = reached + 0.3 * reached.std(axis=1, keepdims=True) * motion.random.normal(size=reached.shape)
        nearby[motion.size :] = nearby[motion.size :].clip(motion.least, motion.most)
        points = np.hstack([reached, zone.points, zone.suspects, zone.inside(nearby)])
        self.forced = np.arange(points.shape[1]) < reached.shape[1]
        self.resting = abs(motion.moves.values(points) / motion.width).max(axis=0) < 1e-10
        on_target = target(points)
        self.allowed = np.array([~self.resting, ~self.forced, on_target & (not basis.is_centred)])
        self.needs_sign = ~on_target | basis.is_centred
        is_deep = target(basis.stretched(points, 3))  # well below the last level
        self.exempt = on_target & (self.resting | is_deep) & basis.is_centred
        values, changes = basis.values_and_changes(points)
        zero, one = np.zeros((len(values), 1)), np.ones((len(values), 1))
        self.falls, self.above = _unit(np.hstack([-changes, zero])), _unit(np.hstack([values, -one]))
        self.positive = _unit(np.hstack([values, zero]))

    def rows(self, working: Array, choices: Array) -> Array:
        falling, above, below = (working & ~self.exempt & (choices == choice) for choice in (FALLS, ABOVE, BELOW))
        signs = [self.positive[falling & self.needs_sign], -self.positive[below]]
        return np.vstack([self.falls[falling], *signs, self.above[above], -self.above[working & self.forced]])

    def best_choices(self, unknowns: Array) -> tuple[Array, Array]:
        """Each sample's best choice, and its margin."""
        signs, heights = self.positive @ unknowns, self.above @ unknowns
        falls = np.minimum(self.falls @ unknowns, np.where(self.needs_sign, signs, np.inf))
        scores = np.where(self.allowed, [falls, heights, -signs], -np.inf)
        margins = np.minimum(scores.max(axis=0), np.where(self.forced, -heights, np.inf))
        return scores.argmax(axis=0), np.where(self.exempt, np.inf, margins)


def fit(zone: ZoneSamples, basis: Basis, entries: Array, target: Test) -> str | None:
    samples, random = Samples(zone, basis, entries, target), zone.motion.random
    working = samples.forced & (random.random(len(samples.forced)) * samples.forced.sum() < FIRST_SAMPLES)
    working |= samples.resting & ~samples.forced
    choices = np.where(samples.allowed[BELOW], BELOW, np.where(samples.allowed[FALLS], FALLS, ABOVE))
    newest = np.empty(0, dtype=int)
    for _ in range(ROUNDS):
        zone.motion.check_time()
        margin, unknowns = _widest(samples.rows(working, choices))
        if not margin > LEAST_MARGIN:
            if not (newest := newest[~samples.forced[newest] & (choices[newest] == FALLS)]).size:
                return None
            samples.allowed[FALLS, newest], choices[newest] = False, ABOVE  # they may be outside the basin
            continue
        choices, margins = samples.best_choices(unknowns)
        if not (poor := int((margins <= margin / 2).sum())):
            return basis.text(unknowns[:-1], 3 - int(np.log10(margin)))
        newest = np.argsort(margins)[: min(NEW_SAMPLES, poor)]
        working[newest] = True
    return None


def _widest(rows: Array) -> tuple[float, Array]:
    """The unknowns, with coefficients of size at most 1, that make the least row greatest."""
    most = np.append(np.ones(rows.shape[1] - 1), [100, 1])
    program = LinearProgram(np.hstack([rows, -np.ones((len(rows), 1))]), (0, np.inf), (-most, most))
    solution = program.minimise(np.append(np.zeros(rows.shape[1]), -1), 5)
    if solution.status is not Status.OPTIMAL:
        return -np.inf, solution.point
    return -solution.value, solution.point[:-1]
