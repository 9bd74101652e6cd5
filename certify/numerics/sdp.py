"""Small semidefinite programs in floats, by a dense primal-dual interior-point method.

General conic solvers factor a matrix with a row for each entry of a block. Here it has a row for each equation or for
each degree of freedom, whichever are fewer, which for sums of squares is several times faster.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import accumulate
from math import inf
from typing import NamedTuple

import numpy as np

from .lp import Sparse
from .program import Array

MAX_ENTRIES = 25_000_000  # of the dense equations, for memory
TYPICAL_ITERATIONS, MAX_ITERATIONS = 14, 50
ACCURACY = 1e-11
PATIENCE = 6  # iterations without progress, after which rounding errors have taken over


class Cone(NamedTuple):
    """`free` numbers, then the upper triangle, row by row, of a semidefinite matrix of each size in `blocks`.

    A nonnegative number is a block of size 1.
    """

    free: int
    blocks: Sequence[int]

    @property
    def width(self) -> int:
        return self.free + sum(size * (size + 1) // 2 for size in self.blocks)

    def starts(self) -> list[int]:
        return list(accumulate((size * (size + 1) // 2 for size in self.blocks), initial=self.free))[:-1]

    def matrices(self, point: Array) -> list[Array]:
        return [point[start + _places(size)] for start, size in zip(self.starts(), self.blocks, strict=True)]

    def shares(self) -> Array:
        """1/2 for each number that stands twice in its matrix, and 1 for the others."""
        halves = [np.where(np.equal(*np.triu_indices(size)), 1, 0.5) for size in self.blocks]
        return np.concatenate([np.ones(self.free), *halves])


class Solution(NamedTuple):
    """`multipliers` has the derivative of the least cost in each right side, and `slack` the dual matrices.

    `error` is the worst of the residuals and of the gap that was not allowed. It is large if there is no solution.
    """

    point: Array
    multipliers: Array
    slack: Array
    error: float


def microseconds(height: int, cone: Cone) -> float:
    """An estimate of the time that `minimise` takes on `height` equations. It is infinite if memory would not do."""
    order = _order(height, cone)
    entries = order * sum(size**2 for size in cone.blocks)
    if entries > MAX_ENTRIES:
        return inf
    products = order * sum(size**3 for size in cone.blocks)
    return TYPICAL_ITERATIONS * (
        200 + 200 * len(set(cone.blocks)) + entries / 100 + products / 8000 + order**3 / 20_000
    )


def minimise(cost: Array, matrix: Sparse, right: Array, cone: Cone, gap: float = 0) -> Solution:
    """The least cost @ x for x in `cone` with matrix @ x = right, to within the share `gap` of that cost.

    The data should be scaled to about 1. Among several solutions, this tends to one of the greatest rank.
    """
    with np.errstate(all="ignore"):
        if _order(len(right), cone) < len(right):
            return _minimise_by_freedoms(cost, matrix, right, cone, gap)
        return _Path(cost, _dense(matrix, np.arange(cone.width)), right, cone).follow(gap)


def _order(height: int, cone: Cone) -> int:
    freedoms = cone.width - height
    return freedoms if 0 < 3 * freedoms < height else height


def _places(size: int) -> Array:
    """For each entry of a symmetric matrix, its place in the upper triangle."""
    places = np.zeros((size, size), int)
    rows, columns = np.triu_indices(size)
    places[rows, columns] = places[columns, rows] = np.arange(len(rows))
    return places


def _dense(matrix: Sparse, chosen: Array) -> Array:
    """The `chosen` columns, which are in order."""
    rows, columns, values = map(np.asarray, matrix[1:])
    dense, kept = np.zeros((matrix.shape[0], len(chosen))), np.isin(columns, chosen)
    dense[rows[kept], np.searchsorted(chosen, columns[kept])] = values[kept]
    return dense


def _minimise_by_freedoms(cost: Array, matrix: Sparse, right: Array, cone: Cone, gap: float) -> Solution:
    """Solves the equations as x = base + freedoms @ y. What remains is the dual of a program with few equations."""
    rows, columns, values = map(np.asarray, matrix[1:])
    alone = np.flatnonzero(np.bincount(columns)[columns] == 1)
    easy, first = np.unique(rows[alone], return_index=True)  # the rows that have a column to themselves
    pivots, sizes = columns[alone[first]], values[alone[first]]
    hard, others = np.setdiff1d(np.arange(len(right)), easy), np.setdiff1d(np.arange(cone.width), pivots)
    rest = _dense(matrix, others)
    inverse = np.linalg.pinv(rest[hard])
    kernel = np.linalg.svd(rest[hard])[2][round(np.trace(rest[hard] @ inverse)) :].T
    base, freedoms = np.zeros(cone.width), np.zeros((cone.width, kernel.shape[1]))
    base[others], freedoms[others] = inverse @ right[hard], kernel
    base[pivots] = (right[easy] - rest[easy] @ base[others]) / sizes
    freedoms[pivots] = -rest[easy] @ kernel / sizes[:, None]

    shares, free = cone.shares(), cone.free
    path = _Path((base / shares)[free:], -(freedoms.T / shares)[:, free:], -cost @ freedoms, Cone(0, cone.blocks))
    dual = path.follow(gap, -float(cost @ base))
    slack, multipliers = np.concatenate([np.zeros(free), dual.point]), np.zeros(len(right))
    reduced = cost - slack / shares
    multipliers[easy] = reduced[pivots] / sizes
    multipliers[hard] = (reduced[others] - multipliers @ rest) @ inverse
    unsolved = abs(rest[hard] @ base[others] - right[hard]).max(initial=0)
    return Solution(base + freedoms @ dual.multipliers, multipliers, slack, max(dual.error, unsolved))


class _Stack:
    """All the blocks of one size, which NumPy handles together."""

    def __init__(self, size: int, starts: list[int], equations: Array) -> None:
        self.places = np.add.outer(starts, _places(size))
        self.equations = np.ascontiguousarray(equations[:, self.places])
        self._flat = self.equations.reshape(len(equations), -1)
        rows, self._columns = np.nonzero(self._flat)
        self._values = self._flat[rows, self._columns]
        self._rows, self._starts = np.unique(rows, return_index=True)

    def add_schur(self, total: Array, primal: Array, inverse: Array) -> None:
        images = (primal @ self.equations @ inverse).reshape(self._flat.shape)
        if 0 < 50 * len(self._values) < self._flat.size:
            terms = images.take(self._columns, axis=1) * self._values
            total[self._rows] += np.add.reduceat(terms, self._starts, axis=1).T
        else:
            total += self._flat @ images.T


class _Iterate(NamedTuple):
    point: Array
    multipliers: Array
    slack: Array


class _Path:
    """Mehrotra's predictor and corrector with the HKM direction, from a start that need not meet the equations."""

    def __init__(self, cost: Array, matrix: Array, right: Array, cone: Cone) -> None:
        self.cost, self.matrix, self.right, self.cone = cost, matrix, right, cone
        self.shares = cone.shares()
        starts: dict[int, list[int]] = {}
        for start, size in zip(cone.starts(), cone.blocks, strict=True):
            starts.setdefault(size, []).append(start)
        symmetric = matrix * self.shares
        self.stacks = [_Stack(size, places, symmetric) for size, places in starts.items()]

    def follow(self, gap: float, offset: float = 0) -> Solution:
        identity = self._pack([np.eye(stack.places.shape[-1]) for stack in self.stacks])
        now = _Iterate(10 * identity, np.zeros(len(self.right)), identity)
        best, stalled = Solution(*now, inf), 0
        with suppress(np.linalg.LinAlgError):
            for _ in range(MAX_ITERATIONS):
                allowed = gap * abs(self.cost @ now.point + offset)
                residuals = [abs(residual).max() for residual in self._residuals(now)]
                error = float(np.max([*residuals, self._gap(now) - allowed]))
                stalled += 1
                if error < best.error:
                    best, stalled = Solution(*now, error), 0
                if error < max(ACCURACY, allowed / 100) or stalled > PATIENCE or not np.isfinite(error):
                    break
                now = self._advance(now)
        return best

    def _advance(self, now: _Iterate) -> _Iterate:
        primal, dual = self._unpack(now.point), self._unpack(now.slack)
        primal_roots, dual_roots = ([np.linalg.inv(np.linalg.cholesky(m)) for m in side] for side in (primal, dual))
        inverses = [root.mT @ root for root in dual_roots]
        system = self._system(primal, inverses)
        primal_residual, dual_residual = self._residuals(now)

        def times(left: list[Array], slack: Array) -> Array:
            return self._pack([x @ s @ w for x, s, w in zip(left, self._unpack(slack), inverses, strict=True)])

        def direction(aim: Array) -> _Iterate:
            free = self.cone.free
            shortfall = primal_residual - self.matrix @ (aim - times(primal, dual_residual))
            solved = np.linalg.solve(system, np.concatenate([shortfall, dual_residual[:free]]))
            multipliers = solved[: len(self.right)]
            slack = dual_residual - self.shares * (multipliers @ self.matrix)
            point = aim - times(primal, slack)
            point[:free], slack[:free] = solved[len(self.right) :], 0
            return _Iterate(point, multipliers, slack)

        def moved(step: _Iterate, caution: float) -> _Iterate:
            forward = min(1, caution * self._reach(primal_roots, step.point))
            back = min(1, caution * self._reach(dual_roots, step.slack))
            return _Iterate(
                now.point + forward * step.point,
                now.multipliers + back * step.multipliers,
                now.slack + back * step.slack,
            )

        to_zero = -self._pack(primal)
        predictor, gap = direction(to_zero), self._gap(now)
        centring = max(0.02, (self._gap(moved(predictor, 1)) / gap) ** 2) * gap / sum(self.cone.blocks)
        curvature = times(self._unpack(predictor.point), predictor.slack)
        return moved(direction(to_zero + centring * self._pack(inverses) - curvature), 0.95)

    def _system(self, primal: list[Array], inverses: list[Array]) -> Array:
        height, free = len(self.right), self.cone.free
        system = np.zeros((height + free, height + free))
        for stack, x, w in zip(self.stacks, primal, inverses, strict=True):
            stack.add_schur(system[:height, :height], x, w)
        system[:height, height:] = self.matrix[:, :free]
        system[height:, :height] = self.matrix[:, :free].T
        # Equations and free numbers may be redundant.
        nudge = np.concatenate([np.full(height, 1e-20), np.full(free, -1e-12)])
        np.fill_diagonal(system, system.diagonal() * (1 + 1e-14) + nudge)
        return system

    def _residuals(self, now: _Iterate) -> Iterator[Array]:
        yield self.right - self.matrix @ now.point
        yield self.shares * (self.cost - now.multipliers @ self.matrix) - now.slack

    def _gap(self, now: _Iterate) -> float:
        return float(now.point @ (now.slack / self.shares))

    def _reach(self, roots: list[Array], step: Array) -> float:
        """The longest multiple of `step` that stays in the cone, from the matrices with these inverse roots."""
        scaled = [root @ change @ root.mT for root, change in zip(roots, self._unpack(step), strict=True)]
        return 1 / max(1e-9, *(-float(np.linalg.eigvalsh(change).min()) for change in scaled))

    def _unpack(self, vector: Array) -> list[Array]:
        return [vector[stack.places] for stack in self.stacks]

    def _pack(self, matrices: list[Array]) -> Array:
        vector = np.zeros(len(self.cost))
        for stack, matrix in zip(self.stacks, matrices, strict=True):
            vector[stack.places] = (matrix + matrix.mT) / 2
        return vector
