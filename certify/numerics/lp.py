"""Linear programs in floats. HiGHS is called directly, since it loads twenty times faster than through SciPy."""

from enum import Enum, auto
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .program import Array

Limits = tuple[ArrayLike, ArrayLike]


class Status(Enum):
    OPTIMAL = auto()
    INFEASIBLE = auto()
    UNBOUNDED = auto()
    UNSOLVED = auto()  # the iterations ran out, or the numbers were too much for the solver


class Sparse(NamedTuple):
    """A matrix with `values` at (`rows`, `columns`), each place given at most once, and 0 elsewhere."""

    shape: tuple[int, int]
    rows: ArrayLike
    columns: ArrayLike
    values: ArrayLike


class Solution(NamedTuple):
    """If optimal, `point` is a vertex, and `multipliers` has the derivative of `value` in each row's limit."""

    status: Status
    value: float = np.nan
    point: Array = np.empty(0)
    multipliers: Array = np.empty(0)


class LinearProgram:
    """The points x for which matrix @ x lies within `rows` and x within `bounds`.

    Both are (low, high), where an end is an array or one number for all, and may be infinite.
    """

    def __init__(self, matrix: Array | Sparse, rows: Limits, bounds: Limits = (-np.inf, np.inf)) -> None:
        from highspy import Highs, HighsStatus

        if not isinstance(matrix, Sparse):
            places = np.nonzero(matrix)
            matrix = Sparse(matrix.shape, places[0], places[1], matrix[places])
        height, self._width = matrix.shape
        order = np.argsort(matrix.rows, kind="stable")
        starts = np.searchsorted(np.take(matrix.rows, order), np.arange(height)).astype(np.int32)
        columns, values = np.asarray(matrix.columns, np.int32)[order], np.asarray(matrix.values, float)[order]
        self._highs = Highs()  # type: ignore[no-untyped-call]
        self._highs.setOptionValue("output_flag", False)
        self._highs.setOptionValue("solver", "simplex")
        loaded = (
            self._highs.addVars(self._width, *_spread(bounds, self._width)),
            self._highs.addRows(height, *_spread(rows, height), len(values), starts, columns, values),
        )
        self._microseconds_per_iteration = 10 + (height + self._width) / 100 + len(values) / 2000
        self._usable = HighsStatus.kError not in loaded and bool(np.isfinite(values).all())

    def minimise(self, cost: ArrayLike, seconds: float = np.inf) -> Solution:
        """The least cost @ x. Each call starts from the last one's vertex, so a batch of costs is cheap.

        It gives up after as many iterations as a typical core makes in `seconds`, so the answer never depends on load.
        """
        from highspy import HighsModelStatus

        highs, cost = self._highs, np.asarray(cost, float)
        if not self._usable or not np.isfinite(cost).all():
            return Solution(Status.UNSOLVED)
        highs.changeColsCost(self._width, np.arange(self._width, dtype=np.int32), cost)
        iterations = np.clip(1e6 * seconds / self._microseconds_per_iteration, 0, 2**31 - 1)
        highs.setOptionValue("simplex_iteration_limit", int(iterations))
        highs.run()
        match highs.getModelStatus():
            case HighsModelStatus.kOptimal:
                found = highs.getSolution()
                point = np.array(found.col_value)
                return Solution(Status.OPTIMAL, float(cost @ point), point, np.array(found.row_dual))
            case HighsModelStatus.kInfeasible:
                return Solution(Status.INFEASIBLE)
            case HighsModelStatus.kUnbounded:
                return Solution(Status.UNBOUNDED)
        return Solution(Status.UNSOLVED)


def _spread(limits: Limits, count: int) -> tuple[Array, Array]:
    low, high = limits
    return np.full(count, low, dtype=float), np.full(count, high, dtype=float)
