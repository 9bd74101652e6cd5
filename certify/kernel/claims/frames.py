"""Boxes and matrices of numbers, as hints give them. Rows and columns are in the order of the variables' names."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

from flint import fmpq, fmpq_mat

from certify.kernel.errors import Rejected, expect, expect_pair, expect_table, require_at_most
from certify.kernel.expressions.graph import Node
from certify.kernel.expressions.numbers import ZERO, read_number
from certify.kernel.expressions.syntax import Term
from certify.kernel.goals.goal import Box

from .scope import Scope
from .wording import linear, norm

MAX_FRAME_VARIABLES = 1000
MAX_FRAME_BITS = 10**9  # that exact elimination, which cannot be interrupted, may have to hold

Matrix = list[list[fmpq]]
Entries = list[list[tuple[int, fmpq]]]  # for each row, the columns that are not 0, and their values


def read_sides(hint: object, required: Collection[str], optional: Collection[str] = ()) -> dict[str, tuple[fmpq, fmpq]]:
    sides = {}
    for name, ends in expect_table(hint, "box", required, optional).items():
        low, high = map(read_number, expect_pair(ends, "box"))
        if low > high:
            raise Rejected("a box is reversed")
        sides[name] = low, high
    return sides


def read_box(scope: Scope, hint: object) -> Box:
    """A side for each coordinate, within its bounds."""
    sides = read_sides(hint, scope.coordinates)
    box = tuple(sides[name] for name in scope.coordinates)
    if not inside(box, scope.on_box.box):
        raise Rejected("a box reaches outside the bounds")
    return box


def inside(inner: Box, outer: Box) -> bool:
    return all(c <= a and b <= d for (a, b), (c, d) in zip(inner, outer, strict=True))


def meet(first: Box, second: Box) -> bool:
    return all(c <= b and a <= d for (a, b), (c, d) in zip(first, second, strict=True))


def read_matrix(scope: Scope, hint: object) -> Matrix:
    """One table for each row, from names to the entries that are not 0."""
    names = sorted(scope.state)
    tables = [expect_table(row, "row", (), scope.state) for row in expect(hint, list, "matrix")]
    if len(tables) != len(names):
        raise Rejected("a matrix needs one row for each variable")
    return [[read_number(table[name]) if name in table else ZERO for name in names] for table in tables]


def require_regular(matrix: Matrix) -> None:
    if any(len(row) != len(matrix) for row in matrix) or fmpq_mat(matrix).rank() != len(matrix):
        raise Rejected("the matrix is singular, or not square")


def _nonzero(rows: Iterable[Sequence[fmpq]]) -> Entries:
    return [[(j, c) for j, c in enumerate(row) if c != 0] for row in rows]


class Frame:
    """The coordinates matrix*x, for a matrix that has an inverse."""

    def __init__(self, scope: Scope, hint: object) -> None:
        require_at_most(len(scope.state), MAX_FRAME_VARIABLES, "variables", "matrix")
        self.scope, self.names, self.rows = scope, sorted(scope.state), read_matrix(scope, hint)
        self._entries = _nonzero(self.rows)
        bits = sum(c.height_bits() for row in self._entries for _, c in row)
        require_at_most(len(self.rows) * bits, MAX_FRAME_BITS, "for its rows times its bits", "matrix")
        require_regular(self.rows)

    @cached_property
    def inverse(self) -> Matrix:
        bits = sum(c.height_bits() for i, row in enumerate(self._entries) for j, c in row if i != j)
        what = "for its rows squared times its bits off the diagonal"
        require_at_most(len(self.rows) ** 2 * bits, MAX_FRAME_BITS, what, "matrix")
        return list(fmpq_mat(self.rows).inv().tolist())

    def times(self, vector: Sequence[Node]) -> list[Node]:
        return self._product(self._entries, vector)

    def transformed(self, derivative: Sequence[Sequence[Node]]) -> list[list[Node]]:
        """matrix * derivative * inverse."""
        columns, transposed = zip(*derivative, strict=True), _nonzero(zip(*self.inverse, strict=True))
        return [self._product(transposed, row) for row in zip(*map(self.times, columns), strict=True)]

    def _product(self, rows: Entries, vector: Sequence[Node]) -> list[Node]:
        self.scope.check_time()
        return [self.scope.graph.sum((c, vector[j]) for j, c in row) for row in rows]

    def size(self, euclidean: bool) -> Term:
        """The Euclidean or the maximum norm of the coordinates, to print."""
        return norm([linear(row, self.names) for row in self.rows], euclidean)
