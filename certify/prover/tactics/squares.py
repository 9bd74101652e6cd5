"""A quadratic goal as a sum of squares plus multiples of quadratic hypotheses (the S-procedure)."""

import numpy as np
from flint import fmpq

from certify.kernel.expressions.algebra import Polynomial
from certify.kernel.expressions.numbers import ONE, ZERO
from certify.kernel.goals.goal import Goal
from certify.kernel.goals.rules import Step
from certify.numerics.program import Array
from certify.numerics.rationals import approximate, exact, simplest

from .polynomials import Combination, Expansion

MAX_VARIABLES = 60
MAX_HYPOTHESES = 6
Matrix = list[list[fmpq]]


def complete_squares(goal: Goal) -> Step | None:
    expansion = Expansion(goal)
    chosen = [k for k, hypothesis in enumerate(expansion.hypotheses) if 0 < hypothesis.total_degree() <= 2]
    chosen = sorted(chosen, key=lambda k: -expansion.hypotheses[k].total_degree())[:MAX_HYPOTHESES]
    forms = [expansion.target, *(expansion.hypotheses[k] for k in chosen)]
    used = sorted({k for form in forms for k in expansion.used(form)})
    if max(form.total_degree() for form in forms) != 2 or len(used) > MAX_VARIABLES:
        return None
    matrices = [_gram(form, used) for form in forms]
    numeric = np.array([[list(map(approximate, row)) for row in matrix] for matrix in matrices])
    if not np.isfinite(numeric).all():
        return None
    guesses = _multipliers(numeric, [goal.given[k].relation == "=" for k in chosen])
    if guesses is None:
        return None
    basis = [*map(expansion.ring.gen, used), expansion.ring.constant(1)]
    for digits in 2, 4, 7, 12:
        reach = exact(max(map(abs, guesses), default=0)) / 10**digits
        multipliers = [simplest(exact(guess) - reach, exact(guess) + reach) for guess in guesses]
        rest = forms[0] - sum(
            (m * form for m, form in zip(multipliers, forms[1:], strict=True)), expansion.ring.constant(0)
        )
        pivots = _decompose(_gram(rest, used))
        if pivots is None or (goal.strict and pivots[-1][0] == 0):
            continue
        combination = Combination()
        for pivot, row in pivots:
            side = sum((weight * vector for weight, vector in zip(row, basis, strict=True)), expansion.ring.constant(0))
            if pivot > 0:
                combination.add(pivot, [] if side.is_constant() else [("square", expansion.text(side))])
        for k, multiplier in zip(chosen, multipliers, strict=True):
            if multiplier != 0:
                combination.add(abs(multiplier), [("given", k + 1), *[("any", "-1")] * (multiplier < 0)])
        return combination.step()
    return None


def _gram(form: Polynomial, used: list[int]) -> Matrix:
    """The symmetric matrix of `form` in the generators `used` and then 1."""
    size = len(used) + 1
    matrix = [[ZERO] * size for _ in range(size)]
    for exponents, weight in form.terms():
        i, j = [*(place for place, k in enumerate(used) for _ in range(exponents[k])), size - 1, size - 1][:2]
        matrix[i][j] += weight / 2
        matrix[j][i] += weight / 2
    return matrix


def _multipliers(matrices: Array, free: list[bool]) -> list[float] | None:
    """Maximises the least eigenvalue, which is concave in the multipliers, along one of them at a time."""
    diagonal = np.sqrt(abs(matrices).max(axis=(0, 2))) + 1e-150
    matrices = matrices / diagonal / diagonal[:, None]
    sizes = abs(matrices).max(axis=(1, 2)) + 1e-300
    rest, *forms = matrices / sizes[:, None, None]
    found = [0.0] * len(forms)
    for _ in range(1 if len(forms) < 2 else 6):
        for k, form in enumerate(forms):
            rest = rest + found[k] * form
            low, high = -1e4 * free[k], 1e4
            for _ in range(20):
                trials = np.linspace(low, high, 17)
                best = int(np.linalg.eigvalsh(rest - trials[:, None, None] * form)[:, 0].argmax())
                low, high, found[k] = trials[max(best - 1, 0)], trials[min(best + 1, 16)], float(trials[best])
            rest = rest - found[k] * form
    return (np.array(found) * sizes[0] / sizes[1:]).tolist() if np.linalg.eigvalsh(rest)[0] > -1e-9 else None


def _decompose(matrix: Matrix) -> list[tuple[fmpq, list[fmpq]]] | None:
    """Exact LDL: pairs (pivot, row) with matrix = sum(pivot * row * row'), or None unless it is semidefinite."""
    pivots = []
    for k in range(len(matrix)):
        row, pivot = matrix[k], matrix[k][k]
        if pivot < 0 or (pivot == 0 and any(entry != 0 for entry in row)):
            return None
        unit = [entry / (pivot or ONE) for entry in row]
        matrix = [[entry - other[k] * u for entry, u in zip(other, unit, strict=True)] for other in matrix]
        pivots.append((pivot, unit))
    return pivots
