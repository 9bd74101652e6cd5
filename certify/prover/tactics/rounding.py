"""From a solution in floats to exact sums of squares."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import ceil, log10
from typing import NamedTuple

import numpy as np
from flint import fmpq, fmpq_mat, fmpz_mat

from certify.kernel.expressions.numbers import ONE, ZERO
from certify.numerics.program import Array
from certify.numerics.rationals import exact, simplest

from .gram import Answer, Column, GramProgram, pairs

MAX_SYSTEM = 400_000  # entries of a system that is solved exactly
Matrix = list[list[fmpq]]


class Square(NamedTuple):
    """`weight` > 0 times the square of a combination of a basis, whose `coefficients` are listed by place."""

    weight: fmpq
    coefficients: dict[int, fmpq]


class Exact(NamedTuple):
    """Values of the unknowns, and squares for each block, with which the identities hold."""

    unknowns: list[fmpq]
    squares: list[list[Square]]


def round_inside(program: GramProgram, answer: Answer) -> Exact | None:
    """For a positive margin. Rounded Cholesky factors carry all but half of it, and that half absorbs the errors."""
    half = answer.margin / 2
    try:
        factors = [np.linalg.cholesky(gram - half * np.eye(len(gram))).T for gram in answer.grams]
    except np.linalg.LinAlgError:
        return None
    fewest = ceil(log10(max(1, *program.cone.blocks) / half))
    for digits in fewest, fewest + 1, fewest + 3, fewest + 6:
        unit = fmpq(1, 10**digits)
        rounded = [fmpz_mat([_whole(row, digits) for row in factor]) for factor in factors]
        carried = [(fmpq_mat(factor.transpose() * factor) * unit**2).tolist() for factor in rounded]
        spare = _whole(np.array([half]), digits)[0] * unit
        point = [unit * value for value in _whole(answer.unknowns, digits)]
        point += [gram[i][j] + spare if i == j else gram[i][j] for gram in carried for i, j in pairs(len(gram))]
        if (repaired := _repair(program, point)) is None:
            return None
        squares = []
        for factor, gram, whole in zip(rounded, carried, _matrices(program, repaired), strict=True):
            rows = [{i: unit * entry for i, entry in enumerate(row) if entry} for row in factor.tolist()]
            squares.append([*(Square(ONE, row) for row in rows if row), *_dominated(whole, gram)])
        if all(square.weight > 0 for block in squares for square in block):
            return Exact(repaired[: program.cone.free], squares)
    return None


def round_on_boundary(program: GramProgram, answer: Answer, units: Sequence[fmpq]) -> Iterator[Exact]:
    """For a margin of 0, where only the very solution will do: guesses that its numbers are simple fractions.

    They may be simple only as multiples of `units`, which has one for each column and undoes the scaling.
    """
    guesses = np.concatenate([answer.unknowns, *(gram[np.triu_indices(len(gram))] for gram in answer.grams)])
    solved = set(_pivots(program).values())
    tried = []
    for digits in 2, 4, 5, 6, 7, 8, 10:
        reach = fmpq(1, 10**digits)
        point = [
            ZERO if place in solved else unit * simplest((guess - reach) / unit, (guess + reach) / unit)
            for place, (guess, unit) in enumerate(zip(map(exact, guesses), units, strict=True))
        ]
        if point not in tried and (found := complete(program, point)):
            yield found
        tried.append(point)


def complete(program: GramProgram, point: list[fmpq]) -> Exact | None:
    """The solution that the equations give near `point`, if its matrices are semidefinite."""
    if (repaired := _repair(program, point)) is None:
        return None
    squares = [block for gram in _matrices(program, repaired) if (block := _decompose(gram)) is not None]
    return Exact(repaired[: program.cone.free], squares) if len(squares) == len(program.blocks) else None


def solve_exactly(columns: Sequence[Column], right: Column) -> dict[int, fmpq] | None:
    """Nonzero weights, by place, with which the earliest possible `columns` sum to `right`."""
    rows = {row: place for place, row in enumerate(set(right).union(*columns))}
    system = fmpq_mat(len(rows), len(columns) + 1)
    for place, column in enumerate([*columns, right]):
        for row, value in column.items():
            system[rows[row], place] = value
    reduced, rank = system.rref()
    weights, lead = {}, 0
    for equation in range(rank):
        while reduced[equation, lead] == 0:
            lead += 1
        if lead == len(columns):
            return None
        if weight := reduced[equation, len(columns)]:
            weights[lead] = weight
    return weights


def _whole(values: Array, digits: int) -> list[int]:
    return [round(value * 10.0**digits) for value in values.tolist()]


def _pivots(program: GramProgram) -> dict[int, int]:
    """For each row that has one, the first column that is in no other row."""
    pivots: dict[int, int] = {}
    for place, column in enumerate(program.columns):
        if len(column) == 1:
            pivots.setdefault(next(iter(column)), place)
    return pivots


def _residual(program: GramProgram, point: list[fmpq]) -> Column:
    residual = defaultdict(fmpq, program.right)
    for value, column in zip(point, program.columns, strict=True):
        if value:
            for row, entry in column.items():
                residual[row] -= value * entry
    return {row: value for row, value in residual.items() if value}


def _repair(program: GramProgram, point: list[fmpq]) -> list[fmpq] | None:
    """A point near `point` that meets the equations exactly."""
    point, pivots, residual = point.copy(), _pivots(program), _residual(program, point)
    if hard := {row: value for row, value in residual.items() if row not in pivots}:
        parts = [{row: value for row, value in column.items() if row not in pivots} for column in program.columns]
        # Short columns make a well-conditioned system, and so small changes.
        places = sorted((place for place, part in enumerate(parts) if part), key=lambda place: len(parts[place]))
        if len(places) * (len(program.rows) - len(pivots)) > MAX_SYSTEM:
            return None
        if (changes := solve_exactly([parts[place] for place in places], hard)) is None:
            return None
        for k, change in changes.items():
            point[places[k]] += change
        residual = _residual(program, point)
    for row, value in residual.items():
        point[pivots[row]] += value / program.columns[pivots[row]][row]
    return point


def _matrices(program: GramProgram, point: list[fmpq]) -> list[Matrix]:
    return [matrix.tolist() for matrix in program.cone.matrices(np.array(point, dtype=object))]


def _dominated(whole: Matrix, part: Matrix) -> Iterator[Square]:
    """`whole` - `part` as squares of one or two elements. Their weights are positive if its diagonal dominates."""
    diagonal = [whole[i][i] - part[i][i] for i in range(len(whole))]
    for i, j in pairs(len(whole)):
        if i != j and (entry := whole[i][j] - part[i][j]):
            diagonal[i] -= abs(entry)
            diagonal[j] -= abs(entry)
            yield Square(abs(entry), {i: ONE, j: entry / abs(entry)})
    yield from (Square(weight, {i: ONE}) for i, weight in enumerate(diagonal))


def _decompose(matrix: Matrix) -> list[Square] | None:
    """Exact LDL, or None unless the matrix is semidefinite. Only the upper triangle is used, and it is overwritten."""
    squares = []
    for k, row in enumerate(matrix):
        pivot, used = row[k], [i for i in range(k, len(row)) if row[i]]
        if not used:
            continue
        if pivot <= 0:
            return None
        unit = {i: row[i] / pivot for i in used}
        for i, j in pairs(len(used) - 1):
            matrix[used[i + 1]][used[j + 1]] -= row[used[i + 1]] * unit[used[j + 1]]
        squares.append(Square(pivot, unit))
    return squares
