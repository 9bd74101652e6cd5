"""More digits of a polynomial's lowest point, by Newton's method on the conditions for a constrained minimum."""

import numpy as np

from certify.kernel.expressions.algebra import Polynomial
from certify.kernel.expressions.numbers import ZERO
from certify.numerics.program import Array
from certify.numerics.rationals import approximate, exact

NEAR = 1e-3  # in the units of polynomials and generators that are scaled to about 1
ITERATIONS = 3


def polish(
    target: Polynomial, signed: list[Polynomial], equations: list[Polynomial], generators: list[int], start: Array
) -> Array:
    """`start` has a value for each of `generators`. It is kept if Newton's method leads away from it."""

    def at(polynomials: list[Polynomial], point: Array) -> Array:
        known = dict(zip(generators, map(exact, point), strict=True))
        arguments = [known.get(k, ZERO) for k in range(target.context().nvars())]
        return np.array([approximate(polynomial(*arguments)) for polynomial in polynomials])

    def gradients(polynomials: list[Polynomial], point: Array) -> Array:
        partials = [polynomial.derivative(k) for polynomial in polynomials for k in generators]
        return at(partials, point).reshape(len(polynomials), len(generators))

    active = equations + [g for g, value in zip(signed, at(signed, start), strict=True) if value < NEAR]
    normals = gradients(active, start)
    multipliers = np.linalg.lstsq(normals.T, gradients([target], start)[0])[0]
    lagrangian = sum((-exact(m) * g for m, g in zip(multipliers, active, strict=True)), target)
    slopes = [lagrangian.derivative(k) for k in generators]
    curvature, point = gradients(slopes, start), start
    for _ in range(ITERATIONS):
        normals = gradients(active, point)
        system = np.block([[curvature, normals.T], [normals, np.zeros((len(active), len(active)))]])
        point = point - np.linalg.lstsq(system, at(slopes + active, point))[0][: len(generators)]
        if not abs(point - start).max() < 10 * NEAR:
            return start
    return point
