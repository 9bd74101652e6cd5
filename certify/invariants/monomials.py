"""Polynomials with unknown weights, for fitting to samples."""

from collections.abc import Sequence
from itertools import combinations_with_replacement

import numpy as np
from flint import fmpq

from certify.kernel.expressions.numbers import ONE
from certify.numerics.decimals import decimal, round_nearest, written
from certify.numerics.floats import Array
from certify.numerics.sets import FloatSet
from certify.prover.text import weighted_sum


class Monomials:
    """All products of up to `degree` of some variables. Each is listed as the numbers of its factors."""

    def __init__(self, count: int, degree: int) -> None:
        self.factors = [each for d in range(degree + 1) for each in combinations_with_replacement(range(count), d)]
        self.place = {factors: k for k, factors in enumerate(self.factors)}

    def __len__(self) -> int:
        return len(self.factors)

    def at(self, x: Array) -> Array:
        """A row for each monomial. `x` may be complex."""
        table = np.ones((len(self), x.shape[1]), dtype=x.dtype)
        for k, factors in enumerate(self.factors[1:], 1):
            np.multiply(table[self.place[factors[:-1]]], x[factors[-1]], out=table[k])
        return table

    def texts(self, variables: Sequence[str]) -> list[str]:
        def power(k: int, exponent: int) -> str:
            return variables[k] if exponent == 1 else f"{variables[k]}**{exponent}"

        return ["*".join(power(k, each.count(k)) for k in dict.fromkeys(each)) for each in self.factors]


def offsets(variables: Sequence[str], centre: Sequence[fmpq]) -> list[str]:
    """Each variable less its value at the centre, as a factor."""
    pairs = zip(variables, centre, strict=True)
    return [f"({weighted_sum([(ONE, variable), (-at, '')])})" if at else variable for variable, at in pairs]


class Polynomial:
    """A combination of all monomials up to `degree` in the variables `rows`, scaled so that the frame is [-1, 1]."""

    def __init__(self, frame: FloatSet, rows: Sequence[int], degree: int) -> None:
        self.motion, self.rows, self.degree = frame.motion, list(rows), degree
        radius = np.maximum(frame.high - frame.low, 1e-9 * self.motion.width)[self.rows] / 2
        self.centre = round_nearest((frame.high + frame.low)[self.rows] / 2, radius, 2)
        self.radius = round_nearest(radius, radius, 2)
        self.monomials = monomials = Monomials(len(rows), degree)
        self._derivatives = np.zeros((len(rows), len(monomials), len(monomials)))
        for k, factors in enumerate(monomials.factors):
            for position, variable in enumerate(factors):
                self._derivatives[variable, monomials.place[factors[:position] + factors[position + 1 :]], k] += 1
        self.weights = np.zeros(len(monomials))

    def features(self, points: Array) -> Array:
        return self.monomials.at((points[self.rows] - self.centre) / self.radius)

    def values(self, points: Array) -> Array:
        return self.weights[None] @ self.features(points)

    def jacobians(self, points: Array) -> Array:
        gradients = np.zeros((points.shape[1], 1, self.motion.size))
        gradients[:, 0, self.rows] = (self._derivatives @ self.weights @ self.features(points) / self.radius).T
        return gradients

    def text(self, error: float = 0.02) -> str:
        """In decimals that change the value on the frame by about `error` or less."""
        variables = [self.motion.term(self.motion.names[row]) for row in self.rows]
        shifted = offsets(variables, list(map(decimal, self.centre[:, 0])))
        scaled = [f"({offset}/{written(radius)})" for offset, (radius,) in zip(shifted, self.radius, strict=True)]
        weights = round_nearest(self.weights, error / np.sqrt(len(self.weights)), 1)
        return weighted_sum(zip(map(decimal, weights), self.monomials.texts(scaled), strict=True))
