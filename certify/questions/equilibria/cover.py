"""Branch and prune: splits the bounds into pieces that hold no zero, lie around a known one, or stay undecided."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from math import floor, log10
from typing import Any

import numpy as np
from flint import fmpq

from certify.kernel.errors import Rejected
from certify.kernel.expressions.arithmetic import LADDER
from certify.kernel.expressions.numbers import read_number
from certify.kernel.goals import rules
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.goal import Box
from certify.kernel.goals.rules import Step
from certify.numerics.program import Array, FloatProgram, Relaxed
from certify.prover.obligations import Search

from .newton import Newton

THINNEST = 1e-10  # as a share of the bounds
MAX_OPEN = 30_000
MAX_PRECISE = 64  # pieces in one batch that go to the kernel's arithmetic
MAX_PIECES = 300_000
MAX_SINGULAR = 100  # more pieces than this beside singular zeros suggest a continuum
MAX_REPORTED = 64
TINY = 1e-290
BATCH_ENTRIES = 400_000
SHAVINGS = np.array([0.9, 0.75, 0.6, 0.48, 0.4, 0.3, 0.2, 0.1, 0.04, 0.012])


@dataclass(eq=False, slots=True)
class Piece:
    """Each end is one of the bounds, or stands for the shortest decimal that reads back as it."""

    low: Array
    high: Array
    step: Step | None = None
    halves: tuple["Piece", ...] = ()


def _ends(pieces: list[Piece]) -> tuple[Array, Array]:
    return np.array([piece.low for piece in pieces]).T, np.array([piece.high for piece in pieces]).T


class Cover:
    """`explore` runs Newton's method from some points, adds to `known`, and returns where it met singular zeros."""

    def __init__(self, newton: Newton, search: Search, known: list[Box], explore: Callable[[Array], Array]) -> None:
        self.newton, self.search, self.known, self.explore = newton, search, known, explore
        self.count, self.names = newton.count, list(newton.zeros.system.state)
        self.goal, self.precise = newton.zeros.no_zero(), Checker(LADDER[:2])
        self.program = FloatProgram([given.node for given in self.goal.given], range(self.count))
        self.root = Piece(newton.low[:, 0], newton.high[:, 0])
        self.exhausted = False
        self._float_ends = cache(self._floats)

    def run(self) -> tuple[list[Box], list[Step | int]]:
        """The undecided boxes, and the steps of the cover."""
        level, visited = [self.root], 0
        size = max(1, BATCH_ENTRIES // (self.program.size * (self.count + 1)))
        while level:
            visited += len(level)
            if visited > MAX_PIECES or len(level) > MAX_OPEN or self.search.checker.remaining() <= 0:
                self.exhausted = True
                break
            level = self._unknown(level)
            for start in range(0, len(level), size):
                if self.search.checker.remaining() > 0:
                    self._close(level[start : start + size])
            level = self._unknown(self._promising([piece for piece in level if piece.step is None]))
            shave = self.count > 3 and len(level) * self.count <= 200
            level = [half for piece in level for half in (shave and self._shave(piece)) or self._bisect(piece)]
        return self._written()

    def _floats(self, box: Box) -> tuple[Array, Array]:
        """Ends that compare with those of pieces as the exact numbers do, or else more cautiously."""
        ends = np.array([list(map(float, pair)) for pair in box])
        for (i, side), x in np.ndenumerate(ends):
            if self._exact(x, i, side) != box[i][side]:
                ends[i, side] = np.nextafter(x, -np.inf if side else np.inf)
        return ends[:, :1], ends[:, 1:]

    def _exact(self, x: float, index: int, side: int) -> fmpq:
        if x == (self.root.low, self.root.high)[side][index]:
            return self.newton.zeros.system.on_box.box[index][side]
        return read_number(repr(float(x)))

    def _homes(self, pieces: list[Piece], boxes: list[Box]) -> Array:
        """For each piece, the number of a box that holds it, or 0."""
        (low, high), homes = _ends(pieces), np.zeros(len(pieces), dtype=int)
        for number, box in enumerate(boxes, 1):
            least, most = self._float_ends(box)
            homes[(homes == 0) & ((least <= low) & (high <= most)).all(axis=0)] = number
        return homes

    def _unknown(self, pieces: list[Piece]) -> list[Piece]:
        return pieces and [
            piece for piece, home in zip(pieces, self._homes(pieces, self.known), strict=True) if not home
        ]

    def _promising(self, pieces: list[Piece]) -> list[Piece]:
        """Looks for new zeros, and gives up on pieces beside singular ones once they multiply."""
        if not pieces:
            return []
        low, high = _ends(pieces)
        chosen = np.random.default_rng(0).permutation(len(pieces))[: max(8, 2000 // self.count**2)]
        singular = self.explore((low + high)[:, chosen] / 2)
        beside = np.zeros(len(pieces), dtype=bool)
        for point in singular.T:
            beside |= (abs(point[:, None] - (low + high) / 2) <= high - low).all(axis=0)
        if beside[chosen].mean() * len(pieces) > MAX_SINGULAR and beside[chosen].any():
            return [] if len(chosen) < len(pieces) else [p for p, near in zip(pieces, beside, strict=True) if not near]
        return pieces

    def _close(self, pieces: list[Piece]) -> None:
        low, high = _ends(pieces)
        steps = self._by_range(low, high)
        rest = np.array([k for k, step in enumerate(steps) if step is None], dtype=int)
        if len(rest):
            low, high = low[:, rest], high[:, rest]
            options = self._multipliers(low, high)
            tries = options.shape[1]
            found = self._by_combination(
                low.repeat(tries, 1), high.repeat(tries, 1), options.reshape(-1, options.shape[2]).T
            )
            for k, place in enumerate(rest):
                steps[place] = next(filter(None, found[k * tries : (k + 1) * tries]), None)
        for piece, step in zip(pieces, steps, strict=True):
            piece.step = step
        # Floats see nothing where they overflow, or past their last digit.
        low, high = _ends(pieces)
        blind: Any = ~np.isfinite(self.program.values((low + high) / 2)).all(axis=0)
        blind |= ((high - low) <= 2 * THINNEST * self.newton.width).all(axis=0)
        for piece in [p for p, unseen in zip(pieces, blind, strict=True) if unseen and p.step is None][:MAX_PRECISE]:
            piece.step = self._precisely(piece)

    def _precisely(self, piece: Piece) -> Step | None:
        goal = self.goal._replace(box=self._box(piece.low, piece.high))
        for number in range(1, len(goal.given) + 1):
            with suppress(Rejected):
                rules.exclude(self.precise, goal, number)
                return ["exclude", number]
        return None

    def _box(self, low: Array, high: Array) -> Box:
        return tuple((self._exact(low[i], i, 0), self._exact(high[i], i, 1)) for i in range(self.count))

    def _multipliers(self, low: Array, high: Array) -> Array:
        """For each piece, combinations of the hypotheses to try: Newton's rows, the best plane, and each constraint."""
        count, total = self.count, len(self.program.roots)
        values, jacobians = self.newton.evaluate((low + high) / 2)
        scaled = np.nan_to_num(jacobians * (high - low).T[:, None], posinf=0, neginf=0)
        sizes = abs(scaled).sum(axis=2) + np.nan_to_num(abs(values)) + 1e-300
        scaled = np.nan_to_num(scaled / sizes[:, :, None])
        gram = scaled @ scaled.transpose(0, 2, 1) + 1e-6 * np.eye(count)
        options = np.zeros((low.shape[1], total + 1, total))
        options[:, :total] = np.eye(total)
        options[:, :count, :count] = self.newton.inverses(jacobians)
        options[:, total, :count] = np.linalg.solve(gram, np.nan_to_num(values / sizes)[:, :, None])[:, :, 0] / sizes
        return options

    def _ranges(self, low: Array, high: Array) -> tuple[Array, Array]:
        # The pieces' ends are decimals that floats only approximate.
        return self.program.ranges(low - 4e-16 * abs(low), high + 4e-16 * abs(high))

    def _by_range(self, low: Array, high: Array) -> list[Step | None]:
        relaxed = Relaxed(self.program, *self._ranges(low, high))
        least, most = relaxed.least[self.program.roots], relaxed.most[self.program.roots]
        margins = np.maximum(-most, np.where(np.arange(len(least))[:, None] < self.count, least, -np.inf))
        best = np.nan_to_num(margins / (abs(least) + abs(most)), nan=-1).argmax(axis=0)
        columns, seeds = np.arange(len(best)), np.zeros_like(least)
        seeds[best, columns] = 1
        fails = (
            margins[best, columns]
            > relaxed.rounding(relaxed.affine(seeds)) + 1e-12 * (most - least)[best, columns] + TINY
        )
        return [["exclude", row + 1] if closed else None for row, closed in zip(best.tolist(), fails, strict=True)]

    def _by_combination(self, low: Array, high: Array, weights: Array) -> list[Step | None]:
        """Closes each box on which the hypotheses, with one column of `weights`, add up to something of one sign."""
        weights = np.nan_to_num(weights / abs(weights).max(axis=0))
        weights = np.where(abs(weights) > 1e-30, weights, 0).astype(np.float32).astype(float)
        relaxed = Relaxed(self.program, *self._ranges(low, high))
        affine = relaxed.affine(weights)
        sizes = np.maximum(abs(relaxed.least), abs(relaxed.most))[self.program.roots]
        slack = relaxed.rounding(affine) + 1e-8 * np.nansum(abs(weights) * sizes, axis=0) + TINY
        reach = affine.error + (abs(affine.slopes) * (high - low) / 2).sum(axis=0) + slack
        weights = weights * -np.sign(affine.centre)
        steps: list[Step | None] = [None] * low.shape[1]
        for k in np.flatnonzero((abs(affine.centre) > reach) & (weights[self.count :] >= 0).all(axis=0)):
            steps[k] = ["linear", "0", [[n, f"{w:.9g}"] for n, w in enumerate(weights[:, k].tolist(), 1) if w]]
        return steps

    def _cut(self, piece: Piece, index: int, at: float) -> tuple[Piece, ...]:
        high, low = piece.high.copy(), piece.low.copy()
        high[index] = low[index] = at
        piece.step = ["split", self.names[index], repr(at)]
        piece.halves = Piece(piece.low, high), Piece(low, piece.high)
        return piece.halves

    def _bisect(self, piece: Piece) -> tuple[Piece, ...]:
        widths = piece.high - piece.low
        shares = np.where(widths > 1e-13 * abs(piece.low), widths / self.newton.width[:, 0], 0)
        index = int(shares.argmax())
        if not shares[index] > THINNEST:
            return ()
        return self._cut(piece, index, _rounded(piece.low[index] + widths[index] / 2, widths[index]))

    def _shave(self, piece: Piece) -> tuple[Piece, ...]:
        """Cuts slabs with no zero off all faces at once, since halving needs 2**n pieces to narrow every side."""
        count, widths = self.count, piece.high - piece.low
        slabs = [
            (i, side, _rounded(end[i] + (1 - 2 * side) * share * widths[i], widths[i]))
            for i in np.flatnonzero(widths > THINNEST * self.newton.width[:, 0]).tolist()
            for side, end in enumerate((piece.low, piece.high))
            for share in SHAVINGS
        ]
        if not slabs:
            return ()
        low, high = (np.repeat(ends[:, None], len(slabs), axis=1) for ends in (piece.low, piece.high))
        for k, (i, side, at) in enumerate(slabs):
            (high, low)[side][i, k] = at
        rows = [i for i, _, _ in slabs]
        newton_rows = self._multipliers(piece.low[:, None], piece.high[:, None])[0][rows].T
        own_rows = np.eye(len(newton_rows))[:, rows]
        best: dict[tuple[int, int], tuple[float, Step]] = {}
        # A slab that one equation excludes is far cheaper to check, so combinations are for when those gain little.
        for weights in None, own_rows, newton_rows:
            steps = self._by_range(low, high) if weights is None else self._by_combination(low, high, weights)
            for (i, side, at), step in zip(slabs, steps, strict=True):
                if step and ((i, side) not in best or (at - best[i, side][0]) * (1 - 2 * side) > 0):
                    best[i, side] = at, step
            gain = sum(abs(at - (piece.low, piece.high)[side][i]) / widths[i] for (i, side), (at, _) in best.items())
            if gain > count / 8:
                break
        if gain < min(0.3, 3 / count):
            return ()
        for (i, side), (at, step) in best.items():
            if not piece.low[i] < at < piece.high[i]:
                break
            halves = self._cut(piece, i, at)
            halves[side].step, piece = step, halves[1 - side]
        return (piece,)

    def _written(self) -> tuple[list[Box], list[Step | int]]:
        pieces, pending = [], [self.root]
        while pending:
            pieces.append(piece := pending.pop())
            pending += reversed(piece.halves)
        unsettled = self._unknown([piece for piece in pieces if piece.step is None])
        undecided = [self._box(*ends) for ends in self._clusters(unsettled)]
        homes = dict(zip(pieces, self._homes(pieces, [*self.known, *undecided]).tolist(), strict=True))
        steps: list[Any] = []
        pending = [self.root]
        while pending:
            piece = pending.pop()
            steps.append(homes[piece] or piece.step)
            pending += () if homes[piece] else reversed(piece.halves)
        return undecided, steps

    def _clusters(self, pieces: list[Piece]) -> list[tuple[Array, Array]]:
        """A few boxes, as small as is easy to find, that hold all of `pieces`."""
        if not pieces:
            return []
        low, high = _ends(pieces)
        reach = 1e-3 * self.newton.width
        while True:
            clusters: list[tuple[Array, Array]] = []
            left = np.ones(len(pieces), dtype=bool)
            while left.any() and len(clusters) < MAX_REPORTED:
                first = left.argmax()
                near = left & ((low >= low[:, [first]] - reach) & (high <= high[:, [first]] + reach)).all(axis=0)
                clusters.append((low[:, near].min(axis=1), high[:, near].max(axis=1)))
                left &= ~near
            if not left.any():
                return clusters
            reach = reach * 2


def _rounded(x: float, width: float) -> float:
    return round(float(x), 2 - floor(log10(width)))
