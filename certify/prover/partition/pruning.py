"""Branch and prune with the test `solve`, for goals whose hypotheses leave few points: equations, above all."""

from collections.abc import Callable
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from certify.kernel.goals.cells import LATTICE, Chart
from certify.kernel.goals.goal import Box
from certify.kernel.goals.partition import OPEN, PARTS
from certify.kernel.goals.rules import Step
from certify.numerics.program import Array

from .charts import coordinate_hints
from .contractor import HALVINGS_WITHOUT_CUT, Contractor, Lattice

FEWEST_PLACES = 4 * PARTS  # along a side that the lattice still resolves
WIDE = 8  # a longer side is cut by orders of magnitude
BATCH = 4000
SLABS = np.array([32, 64, 96, 116, 126, 160, 200, 240, 254])  # in parts of a side
MAX_SLABS = 6000  # in one look; a level with many cells is better halved
FEWEST_TO_SHAVE = 5  # coordinates
HALVINGS_BY_SHAVING = 3  # of a cell's volume, which make its slabs worth their tests


class Level(NamedTuple):
    """`ends` is indexed by side, coordinate and cell. Each cell has a number."""

    ends: Array
    numbers: Array

    def take(self, chosen: Array | slice) -> "Level":
        return Level(self.ends[..., chosen], self.numbers[chosen])

    @staticmethod
    def joined(parts: "list[Level]") -> "Level":
        return Level(*(np.concatenate(arrays, axis=-1) for arrays in zip(*parts, strict=True)))


class Pruning:
    """A partition that grows a level at a time. A caller may take cells out of `pending`, and these stay open.

    `shortest` gives, for points, the length below which a side there is not cut. A cell with only such sides goes to
    `thin`, and one that needs a finer lattice to `unresolved`.
    """

    def __init__(self, chart: Chart, careful: bool, shortest: Callable[[Array], Array]) -> None:
        self.chart, self.shortest, self.lattice = chart, shortest, Lattice(chart)
        self.contractor = Contractor(chart, self.lattice, careful)
        ends = np.zeros((2, len(chart.sides), 1), dtype=np.int64)
        ends[1, :, 0] = [LATTICE if low < high else 0 for low, high in chart.sides]
        self.pending = Level(ends, np.zeros(1, dtype=int))
        self.thin = self.unresolved = self.pending.take(slice(0))
        self.levels, self.size = [self.pending], 1
        self.tree: dict[int, list[Any]] = {}  # a cell's moves, and the numbers of the cells that follow from them

    def advance(self, goes_on: Callable[[], bool]) -> None:
        level, following = self.pending, []
        for start in range(0, len(level.numbers), BATCH):
            cells = level.take(slice(start, start + BATCH))
            following.append(self._refine(cells) if goes_on() else cells)
        self.pending = Level.joined([level.take(slice(0)), *following])

    def _refine(self, cells: Level) -> Level:
        found = self.contractor.narrow(cells.ends)
        self.tree.update(zip(cells.numbers.tolist(), found.moves, strict=True))
        going = np.flatnonzero(~found.is_empty)
        parents, narrowed = cells.numbers[going], self._new(found.ends[..., going])
        for parent, number in zip(parents.tolist(), narrowed.numbers.tolist(), strict=True):
            self.tree[parent].append(number)
        low, high = self.lattice.points(narrowed.ends)
        is_long = high - low > self.shortest((low + high) / 2)
        rows = np.where(is_long, found.scores[:, going], -1).argmax(axis=0)
        places = np.diff(narrowed.ends, axis=0)[0, rows, np.arange(len(rows))]
        is_thin = ~is_long.any(axis=0)
        again = ~is_thin & (found.halvings[going] > HALVINGS_WITHOUT_CUT)
        is_unresolved = ~is_thin & ~again & (places < FEWEST_PLACES)
        is_cut = ~(is_thin | again | is_unresolved)
        self.thin = Level.joined([self.thin, narrowed.take(is_thin)])
        self.unresolved = Level.joined([self.unresolved, narrowed.take(is_unresolved)])
        parts, is_shaved = self._shave(narrowed.take(is_cut))
        is_cut[is_cut] = ~is_shaved
        return Level.joined([narrowed.take(again), *parts, *self._halve(narrowed.take(is_cut), rows[is_cut])])

    def _new(self, ends: Array) -> Level:
        self.levels.append(Level(ends, self.size + np.arange(ends.shape[-1])))
        self.size += ends.shape[-1]
        return self.levels[-1]

    def _shave(self, cells: Level) -> tuple[list[Level], Array]:
        """Cuts slabs that look empty off all faces, since halving needs 2**n cells to narrow every side.

        Returns the parts, which are tested like any cell, and marks the cells that gave them.
        """
        count, size = cells.ends.shape[1:]
        if not 0 < 2 * count * len(SLABS) * size <= MAX_SLABS or count < FEWEST_TO_SHAVE:
            return [], np.zeros(size, dtype=bool)
        # Indexed by side, coordinate, the slab's side, its coordinate, its thickness and the cell.
        slabs = np.tile(cells.ends[:, :, None, None, None], (1, 1, 2, count, len(SLABS), 1))
        for k, (low, high) in enumerate(cells.ends.transpose(1, 0, 2)):
            slabs[1, k, 0, k] = low + (high - low) * SLABS[:, None] // PARTS
            slabs[0, k, 1, k] = high - (high - low) * SLABS[:, None] // PARTS
        is_empty = self.contractor.looks_empty(slabs.reshape(2, count, -1)).reshape(slabs.shape[2:])
        below, above = np.where(is_empty, SLABS[:, None], 0).max(axis=2) * (np.diff(cells.ends, axis=0) > FEWEST_PLACES)
        above = np.minimum(above * PARTS // (PARTS - below), PARTS - 1)
        pays = -np.log2((1 - below / PARTS) * (1 - above / PARTS)).sum(axis=0) > HALVINGS_BY_SHAVING
        core, parts = cells.take(pays), []
        for k, side in product(range(count), (0, 1)):
            cuts = (PARTS - above if side else below)[k, pays]
            chosen = (cuts > 0) & (cuts < PARTS)
            halves = self._cut(core.take(chosen), np.full(chosen.sum(), k), cuts[chosen])
            parts.append(halves[side])
            core.ends[..., chosen], core.numbers[chosen] = halves[1 - side]
        return [*parts, core], pays

    def _halve(self, cells: Level, rows: Array) -> tuple[Level, Level]:
        """Just off the middle, where zeros often lie."""
        low, high = self.lattice.points(cells.ends)[:, rows, np.arange(len(rows))]
        by_magnitude = (np.sinh(0.51 * np.arcsinh(low) + 0.49 * np.arcsinh(high)) - low) / (high - low)
        cuts = np.clip(np.where(high - low > WIDE, by_magnitude, 0.49) * PARTS, 1, PARTS - 1)
        return self._cut(cells, rows, cuts.astype(np.int64))

    def _cut(self, cells: Level, rows: Array, cuts: Array) -> tuple[Level, Level]:
        each = np.arange(len(rows))
        lower, upper, (first, last) = cells.ends.copy(), cells.ends.copy(), cells.ends[:, rows, each]
        lower[1, rows, each] = upper[0, rows, each] = first + (last - first) * cuts // PARTS
        halves = self._new(lower), self._new(upper)
        columns = (array.tolist() for array in (cells.numbers, rows + 1, cuts, halves[0].numbers, halves[1].numbers))
        for number, row, cut, *parts in zip(*columns, strict=True):
            self.tree[number] = [[row, cut], *parts]
        return halves

    def homes(self, cells: Level, boxes: list[Box]) -> Array:
        """For each cell, the number from 1 of the first box that holds it, or 0."""
        homes = np.zeros(len(cells.numbers), dtype=int)
        for number, box in enumerate(boxes, 1):
            low, high = self.lattice.within(box)
            homes[(homes == 0) & ((low <= cells.ends[0]) & (cells.ends[1] <= high)).all(axis=0)] = number
        return homes

    def written(self, is_left_open: Array) -> tuple[Step, list[int]]:
        """The step, and the numbers of its open cells. Those that have no move must be among `is_left_open`."""
        moves: list[Any] = []
        opened: list[int] = []
        pending: list[Any] = [0]
        while pending:
            entry = pending.pop()
            if type(entry) is not int:
                moves.append(entry)
            elif is_left_open[entry]:
                moves.append(OPEN)
                opened.append(entry)
            else:
                pending += reversed(self.tree[entry])
        return ["partition", coordinate_hints(self.chart), moves], opened
