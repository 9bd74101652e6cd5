"""Polynomial identities with unknown numbers and unknown sums of squares, as semidefinite programs."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations_with_replacement
from math import prod
from typing import NamedTuple

import numpy as np
from flint import fmpq

from certify.kernel.expressions.algebra import Polynomial
from certify.kernel.expressions.numbers import ONE, ZERO
from certify.numerics import sdp
from certify.numerics.lp import Sparse
from certify.numerics.program import Array
from certify.numerics.rationals import approximate, exact, simplest

NOISE = 1e-7  # a margin this near to 0 may be 0

# Coefficients by row. A row is a monomial's exponents read as digits, so that rows add as monomials multiply. The
# lowest digits are kept for the number of the identity.
Column = dict[int, fmpq]
IDENTITY_BITS = 32
MAX_EXPONENT = 255


class Block(NamedTuple):
    """`weight` times a sum of squares of combinations of `basis`. A constant in the basis comes last."""

    weight: Polynomial
    basis: list[Polynomial]


class Identity(NamedTuple):
    """`known` + sum(unknown k * `unknown[k]`) = sum(`blocks`). Identities share their unknowns, numbered from 0.

    Coefficients should be scaled to about 1, and no exponent may pass MAX_EXPONENT.
    """

    known: Polynomial
    unknown: Mapping[int, Polynomial]
    blocks: list[Block]


class Answer(NamedTuple):
    """Each Gram matrix has eigenvalues of at least `margin`, which is negative if the identities cannot hold."""

    margin: float
    unknowns: Array
    grams: list[Array]
    duals: list[Array]
    moments: dict[int, float]

    def moment(self, monomial: Polynomial) -> float:
        """The monomial's integral under the first identity's measure, which shows the margin to be the best."""
        (row,) = column_of(monomial)
        return self.moments.get(row, 0.0)


def monomials(generators: Sequence[Polynomial], degree: int) -> list[Polynomial]:
    """All up to `degree`, the highest first."""
    factors = [*generators, generators[0] ** 0]
    found = [prod(chosen, start=factors[-1]) for chosen in combinations_with_replacement(factors, degree)]
    return sorted(found, key=lambda monomial: -monomial.total_degree())


def column_of(polynomial: Polynomial, identity: int = 0) -> Column:
    return {(int.from_bytes(bytes(powers)) << IDENTITY_BITS) + identity: c for powers, c in polynomial.terms()}


def pairs(size: int) -> Iterator[tuple[int, int]]:
    """The places of an upper triangle, row by row."""
    return combinations_with_replacement(range(size), 2)


class GramProgram:
    """The identities as exact linear equations, `columns` @ x = `right`, for x in `cone`.

    x lists the unknowns and then the Gram matrices of `blocks`. Basis elements that no solution can use are dropped.
    """

    def __init__(self, identities: Sequence[Identity]) -> None:
        self.identities = identities
        self.right: Column = {}
        count = 1 + max((k for identity in identities for k in identity.unknown), default=-1)
        self.columns: list[Column] = [{} for _ in range(count)]
        blocks, entries = [], []
        for number, identity in enumerate(identities):
            self.right |= column_of(identity.known, number)
            for k, polynomial in identity.unknown.items():
                self.columns[k] |= column_of(-polynomial, number)
            blocks += identity.blocks
            entries += [_entries(block, number) for block in identity.blocks]
        kept = _usable(blocks, entries, set(self.right).union(*self.columns))
        self.blocks = [
            Block(block.weight, [block.basis[i] for i in places]) for block, places in zip(blocks, kept, strict=True)
        ]
        for table, places in zip(entries, kept, strict=True):
            self.columns += [table[pair] for pair in combinations_with_replacement(places, 2)]
        self.cone = sdp.Cone(count, [len(places) for places in kept])
        self.rows = {row: place for place, row in enumerate(sorted(set().union(*self.columns)))}

    def microseconds(self) -> float:
        return sdp.microseconds(len(self.rows) + 1, self._padded_cone()) + 3 * sum(map(len, self.columns))

    def _padded_cone(self) -> sdp.Cone:
        """The margin comes first, and its distance below 1 last."""
        return sdp.Cone(self.cone.free + 1, [*filter(None, self.cone.blocks), 1])

    def solve(self, gap: float = 1e-3) -> Answer | None:
        """The solution with the best margin up to 1, to within the share `gap` of it. None if the solver finds none."""
        if not self.right.keys() <= self.rows.keys():
            return None
        cone, height = self._padded_cone(), len(self.rows)
        cost, right = np.zeros(cone.width), np.zeros(height + 1)
        cost[0], right[height] = -1, 1
        right[[self.rows[row] for row in self.right]] = list(map(approximate, self.right.values()))
        found = sdp.minimise(cost, self._matrix(), right, cone, gap)
        margin = float(found.point[0])
        if not found.error < max(100 * NOISE, abs(margin) / 10):
            return None
        point, slack = found.point[1:-1], found.slack[1:-1]
        grams = [gram + margin * np.eye(len(gram)) for gram in self.cone.matrices(point)]
        moments = dict(zip(self.rows, (-found.multipliers[:-1]).tolist(), strict=True))
        return Answer(margin, point[: self.cone.free], grams, self.cone.matrices(slack), moments)

    def _matrix(self) -> Sparse:
        """Each Gram matrix is a semidefinite one plus the margin times the identity matrix."""
        margin: Column = defaultdict(fmpq)
        for start, size in zip(self.cone.starts(), self.cone.blocks, strict=True):
            for place, (i, j) in enumerate(pairs(size), start):
                if i == j:
                    for row, value in self.columns[place].items():
                        margin[row] += value
        height, last = len(self.rows), len(self.columns) + 1
        entries = [(height, 0, 1.0), (height, last, 1.0)]
        for place, column in enumerate([margin, *self.columns]):
            entries += [(self.rows[row], place, approximate(value)) for row, value in column.items()]
        return Sparse((height + 1, last + 1), *map(np.array, zip(*entries, strict=True)))

    def on_face(self, answer: Answer) -> list[Identity] | None:
        """The identities with each basis cut down to what a solution of margin 0 uses, if that loses anything."""
        bases = [
            _face(block.basis, gram, dual)
            for block, gram, dual in zip(self.blocks, answer.grams, answer.duals, strict=True)
        ]
        if sum(map(len, bases)) == sum(self.cone.blocks):
            return None
        remaining = iter(bases)
        return [
            identity._replace(blocks=[Block(block.weight, next(remaining)) for block in identity.blocks])
            for identity in self.identities
        ]


def microseconds_to_build(identities: Sequence[Identity]) -> int:
    blocks = [block for identity in identities for block in identity.blocks]
    return sum(200 + 3 * len(block.weight) * sum(map(len, block.basis)) ** 2 for block in blocks)


def _product(left: Column, right: Column) -> Column:
    product: Column = {}
    for row, value in left.items():
        for shift, factor in right.items():
            product[row + shift] = product.get(row + shift, ZERO) + value * factor
    return {row: value for row, value in product.items() if value}


def _entries(block: Block, identity: int) -> dict[tuple[int, int], Column]:
    """What each entry of the upper triangle of the Gram matrix multiplies."""
    weight, basis = column_of(block.weight, identity), [column_of(element) for element in block.basis]
    once = [_product(weight, element) for element in basis]
    twice = [{row: 2 * value for row, value in column.items()} for column in once]
    return {(i, j): _product(once[i] if i == j else twice[i], basis[j]) for i, j in pairs(len(basis))}


def _usable(blocks: list[Block], entries: list[dict[tuple[int, int], Column]], exempt: set[int]) -> list[list[int]]:
    """Diagonal entries that alone sum to 0, with weights of one sign, are 0, and so are their rows and columns.

    This finds the Newton polytope, and what a zero at the origin implies. The rows `exempt` have other terms.
    """
    kept = [list(range(len(block.basis))) for block in blocks]
    while True:
        mixed, signs = set(exempt), defaultdict(set)
        for table, places in zip(entries, kept, strict=True):
            for i, j in combinations_with_replacement(places, 2):
                if i != j:
                    mixed.update(table[i, j])
                    continue
                for row, value in table[i, i].items():
                    signs[row].add(value > 0)
        forced = {row for row in signs if len(signs[row]) == 1} - mixed
        if not forced:
            return kept
        kept = [
            [i for i in places if forced.isdisjoint(table[i, i])] for table, places in zip(entries, kept, strict=True)
        ]


def _face(basis: list[Polynomial], gram: Array, dual: Array) -> list[Polynomial]:
    """Combinations of `basis` with simple coefficients that span the range of `gram`."""
    values, vectors = np.linalg.eigh(gram)
    vanishing = values < np.maximum(NOISE, (vectors * (dual @ vectors)).sum(axis=0))
    if not vanishing.any():
        return basis
    span, pivots = vectors[:, ~vanishing].T, []
    for k in range(len(span)):
        pivots.append(int(abs(span[k]).argmax()))
        unit = span[k] / span[k, pivots[-1]]
        span -= np.outer(span[:, pivots[-1]], unit)
        span[k] = unit
    blur = abs(values[vanishing]).max() / values[~vanishing].min(initial=1)
    reach = min(ONE / 100, exact(3 * np.sqrt(blur) + NOISE))
    return [
        sum((simplest(exact(c) - reach, exact(c) + reach) * z for c, z in zip(row, basis, strict=True)), 0 * basis[0])
        for row in span[np.argsort(pivots)]
    ]
