"""Fits a polynomial that falls, by linear programs on samples.

Each sample has a choice: the polynomial falls there, or is above the level of every entry, or, on the target, is
below 0. The choices and the coefficients are improved in turn, and the worst samples join the program.
"""

from collections.abc import Sequence
from itertools import combinations_with_replacement

import numpy as np
from flint import fmpq

from certify.kernel.expressions.numbers import read_number
from certify.numerics.lp import LinearProgram, Status
from certify.numerics.program import Array
from certify.numerics.rationals import approximate
from certify.prover.text import weighted_sum

from .cloud import Test, decimal, rounded
from .ladder import Climber
from .templates import offsets

FALLS, ABOVE, BELOW = range(3)
ROUNDS, FIRST_SAMPLES, NEW_SAMPLES = 30, 150, 60
LEAST_MARGIN = 1e-6


class Monomials:
    """Products of (x - centre)/scale. At an equilibrium that runs tend to, those below degree 2 are left out.

    Quadratics there are joined by x/centre - 1 - log(x/centre) for each positive x, as populations and shares need.
    """

    def __init__(self, climber: Climber, degree: int, equilibrium: Sequence[fmpq] | None) -> None:
        self.landscape = landscape = climber.landscape
        seen = landscape.state(np.hstack([landscape.starts, landscape.reached]))
        least, most = seen.min(axis=1), seen.max(axis=1)
        middle = [decimal(0.6 * a + 0.4 * b, 0.4 * a + 0.6 * b) for a, b in zip(least, most, strict=True)]
        self.centre, self.is_centred = equilibrium or middle, equilibrium is not None
        self._centre = np.array([[approximate(at)] for at in self.centre])
        self._scale = abs(seen - self._centre).max(axis=1, keepdims=True)
        self._scale = np.maximum(self._scale, 0.05 * self._scale.max() + 1e-12)
        count, degrees = len(landscape.names), range(2 if equilibrium else 0, degree + 1)
        self.factors = [each for d in degrees for each in combinations_with_replacement(range(count), d)]
        is_positive = landscape.state(climber.area.low)[:, 0] > 0
        self.logarithms = np.flatnonzero(is_positive & (self.is_centred and degree == 2)).tolist()

    def offsets(self, points: Array) -> Array:
        return np.asarray(self.landscape.state(points) - self._centre)

    def _at(self, state: Array) -> Array:
        unit = (state - self._centre) / self._scale
        ratios = state[self.logarithms] / self._centre[self.logarithms]
        return np.array([*(unit[list(each)].prod(axis=0) for each in self.factors), *(ratios - 1 - np.log(ratios))]).T

    def values_and_changes(self, points: Array) -> tuple[Array, Array]:
        landscape = self.landscape
        state, move = landscape.state(points), landscape.move(points)[landscape.rows] * landscape.units(points)
        values = self._at(state)
        if landscape.is_flow:  # a complex step gives the derivative
            return values, self._at(state + 1e-30j * move).imag * 1e30
        return values, self._at(state + move) - values

    def text(self, coefficients: Array, digits: int) -> str:
        shifted, terms = offsets(self.landscape.names, self.centre), []
        for coefficient, each in zip(coefficients, self.factors, strict=False):
            if each and abs(coefficient) > 10.0 ** -(digits + 1):
                powers = [shifted[k] + (f"**{each.count(k)}" if each.count(k) > 1 else "") for k in sorted(set(each))]
                weight = coefficient / self._scale[list(each)].prod()
                terms.append((read_number(rounded(weight, digits)), "*".join(powers)))
        for coefficient, k in zip(coefficients[len(self.factors) :], self.logarithms, strict=True):
            name, weight = self.landscape.names[k], read_number(rounded(coefficient, digits))
            terms += [(weight / self.centre[k], name), (-weight, f"log({name})")]
        return weighted_sum(terms)


def _unit(rows: Array) -> Array:
    return np.asarray(np.nan_to_num(rows / np.linalg.norm(rows, axis=1, keepdims=True)))


class Samples:
    """Each row of `falls`, `above` and `positive`, times the unknowns, is the margin of that choice at one sample.

    The unknowns are the coefficients and then the level of the entries. Runs reach the `forced` samples.
    """

    def __init__(self, climber: Climber, monomials: Monomials, entries: Array, target: Test) -> None:
        landscape, area = climber.landscape, climber.area
        reached = np.hstack([entries[:, :400], landscape.reached, *landscape.paths[-40::4]])
        reached = reached[:, area.contains(reached)]
        nearby = reached + 0.3 * reached.std(axis=1, keepdims=True) * landscape.random.normal(size=reached.shape)
        points = np.hstack([reached, climber.points, climber.suspects, nearby[:, area.contains(nearby)]])
        self.forced = np.arange(points.shape[1]) < reached.shape[1]
        self.resting = abs(landscape.move(points) / landscape.width).max(axis=0) < 1e-10
        on_target = target(points)
        self.allowed = np.array([~self.resting, ~self.forced, on_target & (not monomials.is_centred)])
        self.needs_sign = ~on_target | monomials.is_centred
        further = points.copy()
        further[landscape.rows] += 2 * monomials.offsets(points) / landscape.units(points)
        self.exempt = on_target & (self.resting | target(further)) & monomials.is_centred  # well below the last level
        values, changes = monomials.values_and_changes(points)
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


def fit(climber: Climber, monomials: Monomials, entries: Array, target: Test) -> str | None:
    samples, random = Samples(climber, monomials, entries, target), climber.landscape.random
    working = samples.forced & (random.random(len(samples.forced)) * samples.forced.sum() < FIRST_SAMPLES)
    working |= samples.resting & ~samples.forced
    choices = np.where(samples.allowed[BELOW], BELOW, np.where(samples.allowed[FALLS], FALLS, ABOVE))
    newest = np.empty(0, dtype=int)
    for _ in range(ROUNDS):
        climber.landscape.check_time()
        margin, unknowns = _widest(samples.rows(working, choices))
        if not margin > LEAST_MARGIN:
            if not (newest := newest[~samples.forced[newest] & (choices[newest] == FALLS)]).size:
                return None
            samples.allowed[FALLS, newest], choices[newest] = False, ABOVE  # they may be outside the basin
            continue
        choices, margins = samples.best_choices(unknowns)
        if not (poor := int((margins <= margin / 2).sum())):
            return monomials.text(unknowns[:-1], 3 - int(np.log10(margin)))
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
