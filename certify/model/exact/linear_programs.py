"""The exact range of each variable over a polyhedron, by the simplex method with Bland's rule."""

from flint import fmpq, fmpq_mat

from certify.kernel.errors import InputError
from certify.kernel.expressions.numbers import ONE, ZERO

MAX_PIVOT_WORK = 20_000_000

# constant + sum(slope * variable) >= 0
HalfSpace = tuple[fmpq, dict[int, fmpq]]
Extent = tuple[fmpq | None, fmpq | None]


def extents(half_spaces: list[HalfSpace], variables: list[int], wanted: list[int]) -> list[Extent] | None:
    """The least and greatest value of each wanted variable in the intersection of the half-spaces.

    An end is None if it is infinite, and the result is None if there is no such point.
    """
    tableau = _Tableau(half_spaces, variables, wanted)
    if not tableau.make_feasible():
        return None
    objectives = range(len(half_spaces), tableau.height)
    lows, highs = ([tableau.extreme(row, sign) for row in objectives] for sign in (-1, 1))
    return list(zip(lows, highs, strict=True))


class _Tableau:
    """Each row writes a slack, or a wanted variable, as column 0 plus multiples of the slacks in the other columns."""

    def __init__(self, half_spaces: list[HalfSpace], variables: list[int], wanted: list[int]) -> None:
        rows = [*half_spaces, *((ZERO, {k: ONE}) for k in wanted)]
        self.height, self.width, self.work = len(rows), 1 + len(variables), 0
        self._spend(10 * self.height * self.width)
        self.table = fmpq_mat([[constant, *(slopes.get(k, ZERO) for k in variables)] for constant, slopes in rows])
        self.slack_in_row = {i: i for i in range(len(half_spaces))}
        self.slack_in_column: dict[int, int] = {}
        # The variables have no sign, so each is traded for a slack. One that cannot be is free along a whole line.
        for j in range(1, self.width):
            if (i := next((i for i in self.slack_in_row if self.table[i, j] != 0), None)) is not None:
                self._pivot(i, j)
        self.lines = [j for j in range(1, self.width) if j not in self.slack_in_column]

    def make_feasible(self) -> bool:
        while short := [(slack, i) for i, slack in self.slack_in_row.items() if self.table[i, 0] < 0]:
            _, i = min(short)
            if (j := self._improving(i, 1)) is None:
                return False
            self._pivot(i, j)
        return True

    def extreme(self, row: int, sign: int) -> fmpq | None:
        if any(self.table[row, j] != 0 for j in self.lines):
            return None
        while (j := self._improving(row, sign)) is not None:
            table = self.table
            limits = [
                (-table[i, 0] / table[i, j], slack, i) for i, slack in self.slack_in_row.items() if table[i, j] < 0
            ]
            if not limits:
                return None
            self._pivot(min(limits)[2], j)
        return self.table[row, 0]

    def _improving(self, row: int, sign: int) -> int | None:
        columns = [(slack, j) for j, slack in self.slack_in_column.items() if sign * self.table[row, j] > 0]
        return min(columns)[1] if columns else None

    def _pivot(self, i: int, j: int) -> None:
        pivot = self.table[i, j]
        self._spend(self.height * self.width * (1 + pivot.height_bits() // 8))
        column = fmpq_mat(self.height, 1, [self.table[k, j] for k in range(self.height)])
        row = fmpq_mat(
            1, self.width, [(self.table[i, k] - (ONE if k == j else ZERO)) / pivot for k in range(self.width)]
        )
        # With this entry, row i comes out as the quantity that left column j.
        column[i, 0] = pivot + 1
        self.table -= column * row
        left, self.slack_in_column[j] = self.slack_in_column.get(j), self.slack_in_row.pop(i)
        if left is not None:
            self.slack_in_row[i] = left

    def _spend(self, work: int) -> None:
        self.work += work
        if self.work > MAX_PIVOT_WORK:
            raise InputError(
                "region: the polytope is too large for its bounds to be derived; write them as x = [low, high]"
            )
