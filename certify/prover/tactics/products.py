"""A polynomial goal as a positive sum of products of bounds and hypotheses (Handelman), by linear programming."""

from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np
from flint import fmpq, fmpq_mat

from certify.kernel.expressions.algebra import Polynomial
from certify.kernel.expressions.arithmetic import LADDER
from certify.kernel.expressions.operators import VARIABLE
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.goal import Goal
from certify.kernel.goals.rules import Step
from certify.numerics.rationals import approximate, exact, outward
from certify.prover.outcomes import Point

from .factoring import Factor
from .polynomials import Combination, Expansion

MAX_COLUMNS = 12_000
MAX_SUPPORT = 700
VANISHES: Factor = "any", "0"
Monomial = tuple[int, ...]
Product = tuple[Polynomial, list[Factor]]


def sum_of_products(checker: Checker, goal: Goal, suspect: Callable[[Point], None]) -> Step | None:
    """Where there is no such sum, the dual solution hints at the goal's lowest point, and `suspect` is told of it."""
    expansion = Expansion(goal)
    degree = int(expansion.target.total_degree())
    used = sorted({k for polynomial in (expansion.target, *expansion.hypotheses) for k in expansion.used(polynomial)})
    for k in reversed(expansion.relations):
        used = sorted({*used, *expansion.used(expansion.relations[k])}) if k in used else used
    signed: list[Product] = []
    LADDER[1].activate()
    for k in used:
        low, high = checker.program((expansion.atoms[k],)).enclose(LADDER[1], goal.box)[0]
        for sign, end, side in (1, low, 0), (-1, high, 1):
            if (ends := outward(end, end)) and (
                wall := sign * (expansion.ring.gen(k) - ends[side])
            ) not in expansion.hypotheses:
                signed.append((wall, [("nonnegative", expansion.text(wall))]))
    # What ties a reciprocal or a root to its argument is identically 0, so its multiples need not be written.
    equations: list[Product] = [(expansion.tie(k), [VANISHES]) for k in used if k in expansion.relations]
    strict = {("given", number) for number, given in enumerate(goal.given, 1) if given.relation == ">"}
    for number, (given, hypothesis) in enumerate(zip(goal.given, expansion.hypotheses, strict=True), 1):
        if not hypothesis.is_constant():
            (equations if given.relation == "=" else signed).append((hypothesis, [("given", number)]))
    one = expansion.ring.constant(1)
    generators: list[Product] = [(g, [("any", expansion.text(g))]) for g in map(expansion.ring.gen, used)]
    for limit in degree, degree + 1:
        columns = list(islice(_products((one, []), signed, limit), MAX_COLUMNS + 1))
        for equation in equations:
            for product, factors in islice(_products(equation, generators, limit), MAX_COLUMNS):
                columns += [(product, factors), (-product, [*factors, ("any", "-1")])]
        if len(columns) > MAX_COLUMNS:
            return None
        checker.check_time()
        positive = [column for column, (_, factors) in enumerate(columns) if strict.issuperset(factors)]
        weights, moments = _solve([product for product, _ in columns], expansion.target, positive)
        if weights is not None and (not goal.strict or not weights.keys().isdisjoint(positive)):
            combination = Combination()
            for column, weight in weights.items():
                if VANISHES not in columns[column][1]:
                    combination.add(weight, columns[column][1])
            return combination.step()
        if moments:
            variables = [k for k in used if expansion.atoms[k].op is VARIABLE]
            suspect(
                {expansion.atoms[k].data: exact(moments.get(expansion.ring.gen(k).monoms()[0], 0)) for k in variables}
            )
    return None


def _products(start: Product, factors: list[Product], degree: int) -> Iterator[Product]:
    """`start` times each multiset of `factors`, up to the given total degree. `start` itself comes first."""
    pending = [(start, 0)]
    while pending:
        (product, names), first = pending.pop()
        yield product, names
        room = degree - product.total_degree()
        for k in range(first, len(factors)):
            if factors[k][0].total_degree() <= room:
                pending.append(((product * factors[k][0], names + factors[k][1]), k))


def _solve(
    columns: list[Polynomial], target: Polynomial, positive: list[int]
) -> tuple[dict[int, fmpq] | None, dict[Monomial, float]]:
    """Positive weights, with as much as possible on the columns `positive`, and the dual value of each monomial."""
    from scipy.optimize import linprog
    from scipy.sparse import coo_array

    rows: dict[Monomial, int] = {}
    entries = [
        (rows.setdefault(monomial, len(rows)), column, approximate(weight))
        for column, polynomial in enumerate([*columns, target])
        for monomial, weight in polynomial.terms()
    ]
    row, column, values = np.array(entries).T
    if not np.isfinite(values).all():
        return None, {}
    matrix = coo_array((values, (row.astype(int), column.astype(int))), shape=(len(rows), len(columns) + 1)).tocsc()
    right = matrix[:, [-1]].toarray().ravel()
    cost, bounds = np.zeros(len(columns)), np.array([[0, np.inf]] * len(columns))
    cost[positive], bounds[positive, 1] = -1, 1e3
    if len(positive) == 1:  # the constant; letting it go negative gives the dual solution of a false goal
        bounds[0, 0] = -np.inf
    right /= abs(right).max() + 1e-300
    answer = linprog(cost, A_eq=matrix[:, :-1], b_eq=right, bounds=bounds, method="highs-ds", options={"time_limit": 5})
    if answer.status != 0:
        return None, {}
    support = [int(k) for k in np.argsort(-answer.x, kind="stable") if answer.x[k] > 1e-13]
    possible = answer.x[0] > -1e-9 and len(support) <= MAX_SUPPORT
    moments = dict(zip(rows, (-answer.eqlin.marginals).tolist(), strict=True))
    return _exact_weights(columns, target, rows, support) if possible else None, moments


def _exact_weights(
    columns: list[Polynomial], target: Polynomial, rows: dict[Monomial, int], support: list[int]
) -> dict[int, fmpq] | None:
    """Floats chose the columns. Their weights now solve the equations exactly."""
    system = fmpq_mat(len(rows), len(support) + 1)
    for place, polynomial in enumerate([*(columns[k] for k in support), target]):
        for monomial, weight in polynomial.terms():
            system[rows[monomial], place] = weight
    reduced, rank = system.rref()
    weights = {}
    for equation in reduced.tolist()[:rank]:
        lead = next(place for place, entry in enumerate(equation) if entry != 0)
        if lead == len(support) or equation[-1] < 0:
            return None
        if equation[-1] > 0:
            weights[support[lead]] = equation[-1]
    return weights
