"""Functions that a flow keeps constant or of one sign, found by exact algebra."""

from collections.abc import Callable, Iterator, Sequence
from math import comb
from typing import NamedTuple

from flint import fmpq, fmpq_mat

from certify.kernel.claims.runs import Runs
from certify.kernel.expressions.algebra import Polynomial
from certify.kernel.goals.goal import Given
from certify.prover.tactics.gram import monomials
from certify.prover.tactics.polynomials import Expansion
from certify.prover.text import weighted_sum

MAX_BASIS, MAX_DEGREE, MAX_TERMS = 70, 6, 400


class Relation(NamedTuple):
    """Along the flow, `function` changes at cofactor*function + rest."""

    function: str
    cofactor: str
    rest: str = "0"


class FlowAlgebra:
    """The flow of the variables `names`, which depend on no others. Raises Rejected if it is too large to expand."""

    def __init__(self, claim: Runs, names: Sequence[str]) -> None:
        system = claim.system
        slacks = [slack for cell in (*claim.start, *claim.avoid, system.region) for slack in cell.slacks]
        nodes = [*(system.state[name] for name in names), *(system.field[name] for name in names), *slacks]
        free = system.on_box._replace(box=tuple((fmpq(0), fmpq(1)) for _ in system.on_box.box))
        self.expansion = expansion = Expansion(free._replace(given=tuple(map(Given, nodes))))
        expanded, n = expansion.hypotheses, len(names)
        self.variables, self.field, self.slacks = expanded[:n], expanded[n : 2 * n], expanded[2 * n :]
        self.places = [expansion.atoms.index(system.state[name]) for name in names]

    def derivative(self, polynomial: Polynomial) -> Polynomial:
        terms = (polynomial.derivative(k) * speed for k, speed in zip(self.places, self.field, strict=True))
        return sum(terms, 0 * polynomial)

    def relations(self, sign: Callable[[str], int]) -> Iterator[Relation]:
        """The simplest first, and last those with logarithms. `sign` is that of a function on the start, or 0."""
        seen: list[Polynomial] = []
        exact: list[tuple[Polynomial, Polynomial]] = []
        for polynomial in self._candidates():
            if polynomial not in seen and set(self.expansion.used(polynomial)) <= set(self.places):
                seen.append(polynomial)
                cofactor, rest = divmod(self.derivative(polynomial), polynomial)
                yield Relation(*map(self.expansion.text, (polynomial, cofactor, rest)))
                is_new_factor = rest.is_zero() and not cofactor.is_zero() and _factors(polynomial) == [polynomial]
                if is_new_factor and (side := sign(self.expansion.text(polynomial))):
                    exact.append((side * polynomial, cofactor))
        yield from self._logarithmic(exact[:12])

    def _candidates(self) -> Iterator[Polynomial]:
        yield from self.variables
        for product in (*self.field, *self.slacks):
            yield from _factors(product)
        for degree in range(1, MAX_DEGREE + 1):
            if comb(len(self.variables) + degree, degree) <= MAX_BASIS:
                basis = monomials(self.variables, degree)
                for product in self._eigenfunctions(basis):
                    yield from (*_factors(product), product / product.leading_coefficient())
                if len(basis) <= 6:
                    factors = _factors(self._extactic(basis))
                    yield from (factor for factor in factors if (self.derivative(factor) % factor).is_zero())

    def _eigenfunctions(self, basis: list[Polynomial]) -> Iterator[Polynomial]:
        """The combinations of `basis` whose derivative is a rational multiple of themselves."""
        images = list(map(self.derivative, basis))
        own = fmpq_mat([[image[monomial.monoms()[0]] for image in images] for monomial in basis])
        for rate, _ in sorted(own.charpoly().roots(), key=lambda root: abs(root[0])):
            for weights in _vanishing([image - rate * p for image, p in zip(images, basis, strict=True)]):
                if not (found := _combined(weights, basis)).is_constant():
                    yield found

    def _extactic(self, basis: list[Polynomial]) -> Polynomial:
        """The Wronskian of `basis` along the flow. A combination whose zeros are invariant divides it."""
        rows, pivot = [basis[:-1]], basis[-1]
        for _ in basis[1:]:
            rows.append(list(map(self.derivative, rows[-1])))
        rows = rows[1:]
        while len(rows) > 1:  # Bareiss's elimination
            first, *others = sorted(rows, key=lambda row: row[0].is_zero())
            if first[0].is_zero() or max(len(entry) for row in rows for entry in row) > MAX_TERMS:
                return basis[-1]
            rows = [[(first[0] * row[k] - row[0] * first[k]) / pivot for k in range(1, len(row))] for row in others]
            pivot = first[0]
        return rows[0][0]

    def _logarithmic(self, exact: list[tuple[Polynomial, Polynomial]]) -> Iterator[Relation]:
        """The derivative of log(p) is the cofactor of p."""
        basis = monomials(self.variables, 2 if len(self.variables) <= 4 else 1)[:-1]
        texts = [self.expansion.text(polynomial) for polynomial, _ in exact]
        for weights in _vanishing([*map(self.derivative, basis), *(cofactor for _, cofactor in exact)]):
            logs = [(weight, text) for weight, text in zip(weights[len(basis) :], texts, strict=True) if weight]
            if logs:
                plain = self.expansion.text(_combined(weights[: len(basis)], basis))
                function = weighted_sum([*((w, f"log({text})") for w, text in logs), (fmpq(1), f"({plain})")])
                yield Relation(function, "0")


def _factors(polynomial: Polynomial) -> list[Polynomial]:
    if polynomial.is_constant() or len(polynomial) > 4 * MAX_TERMS:
        return []
    return [factor / factor.leading_coefficient() for factor, _ in polynomial.factor()[1]]


def _combined(weights: Sequence[fmpq], basis: Sequence[Polynomial]) -> Polynomial:
    return sum((weight * element for weight, element in zip(weights, basis, strict=True)), 0 * basis[0])


def _vanishing(polynomials: Sequence[Polynomial]) -> list[list[fmpq]]:
    """A basis of the weights with which the polynomials add up to 0."""
    tables = [polynomial.to_dict() for polynomial in polynomials]
    rows = [[table.get(powers, 0) for table in tables] for powers in sorted(set().union(*tables))]
    kernel, count = fmpq_mat(rows or [[0] * len(tables)]).numer_denom()[0].nullspace()
    columns = [[fmpq(kernel[i, k]) for i in range(len(tables))] for k in range(count)]
    return [[entry / max(map(abs, column)) for entry in column] for column in columns]
