"""Shifted and scaled generators, in which polynomials have coefficients of about 1."""

from collections.abc import Mapping, Sequence

import numpy as np
from flint import fmpq

from certify.kernel.expressions.algebra import Polynomial
from certify.kernel.expressions.numbers import ONE, ZERO
from certify.numerics.program import Array
from certify.numerics.rationals import exact, simplest_inside

from .premises import Premises

TARGET_WEIGHT, BOX_WEIGHT = 0.1, 0.01  # in the choice of units, where each premise weighs 1


class Chart:
    """Generator k is `origin[k]` + `units[k]` times the chart's, for each k that `origin` lists."""

    def __init__(self, premises: Premises, origin: Mapping[int, fmpq], polynomials: Sequence[Polynomial]) -> None:
        """`polynomials` are the target and then its premises."""
        self.ring, self.origin = premises.ring, origin
        self.units = dict.fromkeys(origin, ONE)
        radii = np.array([_log_radius(*premises.ranges[k]) for k in origin])
        balanced = _balance([self.inward(polynomial) for polynomial in polynomials], list(origin), radii)
        self.units = {k: fmpq(2) ** round(power) for k, power in zip(origin, balanced.tolist(), strict=True)}
        self._outward = list(self.ring.gens())
        for k in origin:
            self._outward[k] = (self._outward[k] - origin[k]) / self.units[k]

    def inward(self, polynomial: Polynomial) -> Polynomial:
        if not any(self.origin.values()) and all(unit == 1 for unit in self.units.values()):
            return polynomial
        generators = list(self.ring.gens())
        for k in self.origin:
            generators[k] = self.origin[k] + self.units[k] * generators[k]
        return polynomial.compose(*generators)

    def outward(self, polynomial: Polynomial) -> Polynomial:
        return polynomial.compose(*self._outward)

    def values(self, point: Array) -> dict[int, fmpq]:
        """The values of the generators at a point of the chart."""
        return {k: self.origin[k] + self.units[k] * exact(u) for k, u in zip(self.origin, point, strict=True)}


def natural_origin(low: fmpq | None, high: fmpq | None) -> fmpq:
    """0 where the range allows, since that keeps a polynomial sparse and is where most goals vanish."""
    if low is None or high is None or low <= 0 <= high:
        return ZERO
    return simplest_inside(low, high)


def size_of(polynomial: Polynomial) -> fmpq:
    """A power of 2 near the largest coefficient."""
    return fmpq(2) ** _log(max(map(abs, polynomial.coeffs()), default=ONE))


def _log(value: fmpq) -> int:
    return value.p.bit_length() - value.q.bit_length()


def _log_radius(low: fmpq | None, high: fmpq | None) -> float:
    return np.inf if low is None or high is None or low == high else _log(high - low)


def _balance(polynomials: list[Polynomial], generators: list[int], radii: Array) -> Array:
    """The logarithms of the units, at most `radii`, that best even out the coefficients within each polynomial."""
    normal = BOX_WEIGHT * np.eye(len(generators)) / len(generators)
    right = normal @ np.where(np.isfinite(radii), radii, 0)
    for place, polynomial in enumerate(polynomials):
        if len(polynomial) > 1:
            exponents = np.array([list(bytes(powers)) for powers in polynomial.monoms()], float)[:, generators]
            exponents -= exponents.mean(axis=0)
            weight = (TARGET_WEIGHT if place == 0 else 1) / len(polynomial)
            normal += weight * exponents.T @ exponents
            right -= weight * exponents.T @ np.array(list(map(_log, polynomial.coeffs())))
    return np.asarray(np.minimum(np.linalg.solve(normal, right), radii))
