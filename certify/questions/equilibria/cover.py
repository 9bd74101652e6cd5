"""The cover: a partition of the bounds whose open cells lie around known zeros, or in undecided boxes."""

from collections.abc import Callable
from time import monotonic

import numpy as np

from certify.kernel.goals.cells import Chart
from certify.kernel.goals.goal import Box
from certify.kernel.goals.rules import Step
from certify.numerics.program import Array
from certify.numerics.rationals import exact, shortest_decimal
from certify.prover.obligations import Search
from certify.prover.partition.pruning import Level, Pruning

from .newton import Newton

THINNEST = 1e-12  # as a share of the scale
MAX_CELLS = 1_000_000
MAX_PARTITIONS = 200
MAX_SINGULAR = 100  # more cells than this beside singular zeros suggest a continuum
MAX_REPORTED = 64
LEVELS_PER_LOOK = 3  # for new zeros
SHARE_OF_TIME = 0.68  # the rest is for the replay, which takes about a third as long


class Cover:
    """`explore` runs Newton's method from some points, adds to `known`, and returns where it met singular zeros."""

    def __init__(self, newton: Newton, search: Search, known: list[Box], explore: Callable[[Array], Array]) -> None:
        self.newton, self.search, self.known, self.explore = newton, search, known, explore
        self.goal = newton.zeros.no_zero()
        self.partitions: list[Pruning] = []
        self.finer: dict[tuple[Pruning, int], Pruning] = {}  # the partition of a cell that its own cannot resolve
        self.unsettled: list[tuple[Pruning, Level]] = []
        self.exhausted = self._met_continuum = False
        self._deadline = monotonic() + SHARE_OF_TIME * search.checker.remaining()

    def run(self) -> tuple[list[Box], list[Step | int]]:
        """The undecided boxes, and the steps of the cover."""
        self._plant(self.goal.box)
        for partition in self.partitions:  # the list grows meanwhile
            self._grow(partition)
        ends = [part.lattice.points(self._unknown(part, cells).ends) for part, cells in self.unsettled]
        undecided = [self._box(*cluster) for cluster in self._clusters(*np.concatenate(ends, axis=-1))]
        return undecided, self._steps(self.partitions[0], [*self.known, *undecided])

    def _plant(self, box: Box) -> Pruning:
        variables = list(self.newton.zeros.system.state.values())
        chart = Chart(self.goal._replace(box=box), variables, box, use_forms=False)
        self.partitions.append(Pruning(chart, self.search.careful, lambda points: THINNEST * self.newton.scale(points)))
        return self.partitions[-1]

    def _goes_on(self) -> bool:
        is_late = monotonic() > self._deadline
        self.exhausted |= is_late or sum(partition.size for partition in self.partitions) > MAX_CELLS
        return not self.exhausted

    def _grow(self, partition: Pruning) -> None:
        level = 0
        while len((cells := self._unknown(partition, partition.pending)).numbers) and self._goes_on():
            level += 1
            if level % LEVELS_PER_LOOK == 0:
                is_hopeless = self._look_at(partition, cells)
                self.unsettled.append((partition, cells.take(is_hopeless)))
                cells = self._unknown(partition, cells.take(~is_hopeless))
            partition.pending = cells
            partition.advance(self._goes_on)
        stopped = self._unknown(partition, Level.joined([partition.thin, partition.unresolved]))
        self._look_at(partition, stopped)
        unresolved = self._unknown(partition, partition.unresolved)
        room = MAX_PARTITIONS - len(self.partitions) if self._goes_on() and not self._met_continuum else 0
        for ends, number in zip(np.moveaxis(unresolved.ends, -1, 0), unresolved.numbers[:room].tolist(), strict=False):
            self.finer[partition, number] = self._plant(partition.chart.box(ends.ravel().tolist()))
        self.unsettled.append((partition, Level.joined([cells, partition.thin, unresolved.take(slice(room, None))])))

    def _unknown(self, partition: Pruning, cells: Level) -> Level:
        return cells.take(partition.homes(cells, self.known) == 0)

    def _look_at(self, partition: Pruning, cells: Level) -> Array:
        """Looks for new zeros. Marks the cells to give up: those beside singular zeros, once they multiply."""
        low, high = partition.lattice.points(cells.ends)
        beside = np.zeros(len(cells.numbers), dtype=bool)
        if not len(beside):
            return beside
        # A cell that holds a zero shrinks much faster than the others.
        most, middles = max(8, 2000 // self.newton.count**2), (low + high) / 2
        smallest = ((high - low) / self.newton.width).max(axis=0).argsort()[:most]
        sample = np.random.default_rng(0).permutation(len(beside))[:most]
        for point in self.explore(middles[:, np.union1d(smallest, sample)]).T:
            beside |= (abs(point[:, None] - middles) <= high - low).all(axis=0)
        if beside[sample].mean() * len(beside) <= MAX_SINGULAR or beside[sample].sum() < 4:
            return np.zeros_like(beside)
        self._met_continuum = True
        return beside | (len(sample) < len(beside))

    def _clusters(self, low: Array, high: Array) -> list[tuple[Array, Array]]:
        """A few boxes, as small as is easy to find, that hold all of these."""
        share = 1e-3
        while True:
            clusters: list[tuple[Array, Array]] = []
            left = np.ones(low.shape[1], dtype=bool)
            while left.any() and len(clusters) < MAX_REPORTED:
                first = [int(left.argmax())]
                reach = share * self.newton.scale(low[:, first])
                near = left & ((low >= low[:, first] - reach) & (high <= high[:, first] + reach)).all(axis=0)
                clusters.append((low[:, near].min(axis=1), high[:, near].max(axis=1)))
                left &= ~near
            if not left.any():
                return clusters
            share *= max(2, share)

    def _box(self, low: Array, high: Array) -> Box:
        """Short decimals a little further out, within the bounds."""
        rooms = (high - low) / 100 + THINNEST * (self.newton.scale(low[:, None])[:, 0] + abs(low))
        sides = zip(map(exact, low), map(exact, high), map(exact, rooms), self.goal.box, strict=True)
        return tuple(
            (max(least, shortest_decimal(a - 2 * room, a - room)), min(most, shortest_decimal(b + room, b + 2 * room)))
            for a, b, room, (least, most) in sides
        )

    def _steps(self, partition: Pruning, boxes: list[Box]) -> list[Step | int]:
        """Whatever was done inside one of `boxes` is left out."""
        homes = partition.homes(Level.joined(partition.levels), boxes)
        if homes[0]:
            return [int(homes[0])]
        is_left_open = homes > 0
        is_left_open[[number for owner, number in self.finer if owner is partition]] = True
        step, opened = partition.written(is_left_open)
        steps: list[Step | int] = [step]
        for number in opened:
            steps += [int(homes[number])] if homes[number] else self._steps(self.finer[partition, number], boxes)
        return steps
