"""The cells of a grid that steps can reach from the start, on finer and finer grids."""

from itertools import product
from typing import Any

import numpy as np

from certify.kernel.bounds.batch import Batch
from certify.kernel.bounds.bounds import Bounds
from certify.kernel.claims.dynamics import Step
from certify.kernel.claims.sets import write_shapes
from certify.kernel.expressions.graph import Node
from certify.numerics.boxes import box_shape, corners, hull
from certify.numerics.decimals import (
    round_outward,
)
from certify.numerics.floats import FLOATS, Array

from .progress import Progress

MAX_VARIABLES, MAX_CELLS, MAX_BLOCK = 4, 30_000, 2000
COUNTS = 16, 64, 128, 256, 512, 1024, 4096
ROUNDING = 1e-6  # of a cell


def cover_by_cells(progress: Progress) -> None:
    claim, motion = progress.claim, progress.motion
    if not isinstance(claim.dynamics, Step) or motion.size > MAX_VARIABLES:
        return
    if not claim.system.index.keys() >= set(motion.names) or progress.orbits.stopped.any():
        return
    progress.search.activity.append("covering the runs with cells")
    grid = Grid(progress, claim.dynamics)
    for count in COUNTS:
        if (step := grid.cover(count)) and progress.review(progress.argument.then(step, progress.search)):
            return


class Grid:
    """Over a window around the runs. Arrays have a row for each variable, in order of name, and a column per cell."""

    def __init__(self, progress: Progress, step: Step) -> None:
        self.progress, self.system, motion = progress, progress.claim.system, progress.motion
        self.names = sorted(motion.names)
        rows = [motion.names.index(name) for name in self.names]
        points, self.start = progress.reached()[rows], progress.floats.start_points[rows]
        low, high = hull(points)
        reach = (high - low) / 2 + 1e-2 * motion.width[rows]
        low, high = round_outward(low - reach, high + reach, reach, 2)
        self.low, self.high = np.maximum(low, progress.domain.low[rows]), np.minimum(high, progress.domain.high[rows])
        self.images = [step.next_state()[name] for name in self.names]
        self.cells = [self.system.region, *progress.claim.avoid]
        roots = [*self.images, *(slack for cell in self.cells for slack in cell.slacks)]
        coordinates = list(map(self.system.graph.variable, range(len(self.system.coordinates))))
        self.layout = Batch(FLOATS, roots, coordinates, use_forms=False)

    def cover(self, count: int) -> list[Any] | None:
        """The step of the proof, unless the cells that are reached are unsafe or too many."""
        first = self._block(*hull(self.start), count, 0.1)
        blocks, seen, rows = first.clip(0, count - 1), set[tuple[int, ...]](), []
        while blocks.size:
            self.progress.search.checker.check_time()
            is_inside = ((blocks >= 0) & (blocks < count)).all()
            if not is_inside or (blocks[1] - blocks[0] + 1).prod(axis=0).max() > MAX_BLOCK:
                return None
            spans = {tuple(map(range, low, np.add(high, 1))) for low, high in blocks.astype(int).transpose(2, 0, 1)}
            new = sorted({place for span in spans for place in product(*span)} - seen)
            seen.update(new)
            if not new:
                break
            if len(seen) > MAX_CELLS or (images := self._images(np.array(new).T, count)) is None:
                return None
            blocks = images
            rows += np.vstack([np.array(new).T, *blocks]).T.astype(int).tolist()
        window = box_shape(self.names, self.low, self.high)
        return ["cover", *write_shapes([window]), count, first.clip(0, count - 1).astype(int).ravel().tolist(), rows]

    def _block(self, low: Array, high: Array, count: int, blur: float = ROUNDING) -> Array:
        """The first and the last cell that hold each box."""
        first, last = (count * (end - self.low) / (self.high - self.low) for end in (low, high))
        first = np.where(first >= 0, np.maximum(first - blur, 0), first)
        last = np.where(last <= count, np.minimum(last + blur, count - 0.5), last)
        return np.floor([first, last])

    def _images(self, places: Array, count: int) -> Array | None:
        """The blocks that hold the images of the cells, unless one of the cells may be unsafe."""
        system, indices = self.system, [self.system.index[name] for name in self.names]
        low, high = np.repeat(corners(system.on_box.box), places.shape[1], axis=2)
        side = (self.high - self.low) / count
        low[indices], high[indices] = self.low + side * places, self.low + side * (places + 1)
        bounds = Bounds(self.layout, self.layout.table(low), self.layout.table(high))

        def ranges(nodes: list[Node]) -> tuple[Array, Array]:
            rows = [self.layout.row[node] for node in nodes]
            return bounds.low[rows], bounds.high[rows]

        if not (ranges(system.region.slacks)[0] >= 0).all():
            return None
        for cell in self.cells[1:]:
            least, most = corners(cell.goal.box)
            is_apart = ((high < least) | (most < low)).any(axis=0) | (ranges(cell.slacks)[1] < 0).any(axis=0)
            if not is_apart.all():
                return None
        return self._block(*ranges(self.images), count)
