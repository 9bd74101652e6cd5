"""Affine forms, and the combinations of them that come nearest to single symbols."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from flint import fmpq

from certify.kernel.expressions.arithmetic import Arithmetic, Number
from certify.kernel.expressions.numbers import ONE, ZERO

Row = dict[int, Number]  # a missing entry is 0

DAMPING = fmpq(1, 2**30)


class Form(NamedTuple):
    """centre + sum(slope*symbol). At each point the symbols have values in [-1, 1], the same for all forms."""

    centre: Number
    slopes: Row

    def reach(self, zero: Number) -> Number:
        return sum(map(abs, self.slopes.values()), zero)


def combination(constant: Number, weights: Sequence[Number], forms: Sequence[Form]) -> Form:
    slopes: Row = {}
    for weight, form in zip(weights, forms, strict=True):
        constant = constant + weight * form.centre
        _add(slopes, weight, form.slopes)
    return Form(constant, slopes)


def projections(A: Arithmetic, forms: Sequence[Form], count: int) -> Iterator[Form]:
    """For each of the first symbols, the combination that is nearest to it in the sense of least squares.

    Any weights are sound. These vary continuously, even where the forms are dependent, so all arithmetics agree.
    """
    zero, damped = A.number(ZERO), A.number(ONE + DAMPING)
    forms = [combination(zero, [_inverse(A, form.reach(zero))], [form]) for form in forms]
    rows: list[Row] = []
    for i, form in enumerate(forms):
        later = (j for j in range(i, len(forms)) if not form.slopes.keys().isdisjoint(forms[j].slopes))
        row = {i: zero} | {j: _dot(zero, form.slopes, forms[j].slopes) for j in later}
        row[i] = row[i] * damped
        rows.append(row | {len(forms) + k: slope for k, slope in form.slopes.items() if k < count})
    _solve(A, rows)
    for column in range(len(forms), len(forms) + count):
        used = [i for i, row in enumerate(rows) if column in row]
        yield combination(zero, [A.nearby(rows[i][column]) for i in used], [forms[i] for i in used])


def _inverse(A: Arithmetic, x: Number) -> Number:
    """About 1/x, or else 0."""
    inverse = A.nearby(A.reciprocal(A.nearby(x)))
    return A.where(A.is_finite(inverse), inverse, A.number(ZERO))


def _dot(zero: Number, first: Row, second: Row) -> Number:
    return sum([entry * second[column] for column, entry in first.items() if column in second], zero)


def _add(row: Row, weight: Number, other: Row) -> None:
    for column, entry in other.items():
        row[column] = row[column] + weight * entry if column in row else weight * entry


def _solve(A: Arithmetic, rows: list[Row]) -> None:
    """Rows have the upper half of a positive definite matrix and then right-hand sides, which become the solutions."""
    size = len(rows)
    for i, row in enumerate(rows):
        inverse = _inverse(A, row.pop(i))
        rows[i] = {column: entry * inverse for column, entry in row.items()}
        for j in sorted(column for column in row if column < size):
            _add(rows[j], -rows[i][j], row)
            del row[j]
    for row in reversed(rows):
        for j in [column for column in row if column < size]:
            _add(row, -row.pop(j), rows[j])
