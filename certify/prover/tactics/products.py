"""A polynomial goal as a positive sum of products of bounds and hypotheses (Handelman), by linear programming."""

from collections.abc import Iterator
from itertools import chain, islice
from math import comb

import numpy as np
from flint import fmpq

from certify.kernel.goals.goal import Goal
from certify.numerics.lp import LinearProgram, Sparse, Status
from certify.numerics.rationals import approximate, exact

from .gram import MAX_EXPONENT, Column, column_of
from .premises import NEGATED, Premises, Product, Proposals, Suspect, gather
from .rounding import solve_exactly

MAX_COLUMNS = 12_000
MAX_SUPPORT = 700
MAX_SECONDS = 5


def handelman(goal: Goal, suspect: Suspect) -> Proposals:
    """Where there is no such sum, the dual solution hints at the goal's lowest point, and `suspect` is told of it."""
    if (premises := (yield from gather(goal))) is None:
        return
    used = premises.generators([premises.target, *premises.hypotheses])
    walls = [wall for k in used for wall in premises.walls(k) if wall.polynomial not in premises.hypotheses]
    signed = walls + premises.signed
    linear = sum(premise.polynomial.total_degree() == 1 for premise in signed)
    lowest = max(0, int(premises.target.total_degree()))
    for degree in lowest, lowest + 1:
        if degree > MAX_EXPONENT or (fewest := comb(linear + degree, degree)) > MAX_COLUMNS:
            return
        yield 200 + 10 * fewest
        products = list(islice(_candidates(premises, signed, used, degree), MAX_COLUMNS + 1))
        if len(products) > MAX_COLUMNS or max(p.polynomial.total_degree() for p in products) > MAX_EXPONENT:
            return
        entries = sum(len(product.polynomial) for product in products)
        yield 2000 + entries * (8 + min(entries, comb(len(used) + degree, degree)) // 10)
        positive = [place for place, product in enumerate(products) if premises.is_strict(product.factors)]
        columns = [column_of(product.polynomial) for product in products]
        weights, moments = _solve(columns, column_of(premises.target), positive)
        if weights is not None and (step := premises.step([(w, products[k].factors) for k, w in weights.items()])):
            yield step
            return
        if moments:
            means = {k: moments.get(row, 0) for k in used for row in column_of(premises.ring.gen(k))}
            suspect(premises.point({k: exact(mean) for k, mean in means.items()}))


def _candidates(premises: Premises, signed: list[Product], used: list[int], degree: int) -> Iterator[Product]:
    """The products of `signed`, 1 first, and then the multiples of the equations with either sign."""
    yield from _products(Product(premises.ring.constant(1), []), signed, degree)
    generators = [Product(g, [("any", premises.text(g))]) for g in map(premises.ring.gen, used)]
    for equation in chain(premises.ties(used), premises.equations):
        for product in _products(equation, generators, degree):
            yield product
            yield Product(-product.polynomial, [*product.factors, NEGATED])


def _products(start: Product, factors: list[Product], degree: int) -> Iterator[Product]:
    """`start` times each multiset of `factors`, up to the given total degree. `start` itself comes first."""
    pending = [(start, 0)]
    while pending:
        product, first = pending.pop()
        yield product
        room = degree - product.polynomial.total_degree()
        for k in range(first, len(factors)):
            if factors[k].polynomial.total_degree() <= room:
                pending.append((product.times(factors[k]), k))


def _solve(
    columns: list[Column], target: Column, positive: list[int]
) -> tuple[dict[int, fmpq] | None, dict[int, float]]:
    """Positive weights, with as much as possible on the columns `positive`, and the dual value of each row."""
    rows = {row: place for place, row in enumerate(sorted(set(target).union(*columns)))}
    entries = [(rows[row], k, approximate(value)) for k, column in enumerate(columns) for row, value in column.items()]
    matrix = Sparse((len(rows), len(columns)), *map(np.array, zip(*entries, strict=True)))
    size = max(map(abs, target.values()), default=fmpq(1))
    right = [approximate(target.get(row, 0) / size) for row in rows]
    cost, low, high = np.zeros(len(columns)), np.zeros(len(columns)), np.full(len(columns), np.inf)
    cost[positive], high[positive] = -1, 1e3
    if len(positive) == 1:  # the constant; letting it go negative gives the dual solution of a false goal
        low[0] = -np.inf
    answer = LinearProgram(matrix, (right, right), (low, high)).minimise(cost, MAX_SECONDS)
    if answer.status is not Status.OPTIMAL:
        return None, {}
    moments = dict(zip(rows, (-answer.multipliers).tolist(), strict=True))
    support = [int(k) for k in np.argsort(-answer.point, kind="stable") if answer.point[k] > 1e-13]
    if answer.point[0] < -1e-9 or len(support) > MAX_SUPPORT:
        return None, moments
    # Floats chose the columns. Their weights now solve the equations exactly.
    weights = solve_exactly([columns[k] for k in support], target)
    if weights is None or any(weight < 0 for weight in weights.values()):
        return None, moments
    return {support[place]: weight for place, weight in weights.items()}, moments
