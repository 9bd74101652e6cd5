"""Works through the cells of some charts for a while, and writes down the moves."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from certify.kernel.goals.cells import LATTICE, Chart
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.in_arrays import Atlas
from certify.kernel.goals.partition import PARTS
from certify.numerics.floats import FLOATS
from certify.numerics.program import Array

from .assessment import NO_FOCUS, Assessment, Cells
from .hypotheses import Hypotheses

WORTH_NARROWING, NEEDS_NO_CUT = 0.99, 0.7  # the share of the error that is left
THINNEST, THINNEST_WITH_HYPOTHESES = 2.0**-42, 2.0**-30
MAX_REST_FROM_TILTS = 8

# For each place: its moves, and the places of the cells that follow from them, in the order of the proof.
Tree = dict[int, Sequence[Any]]
CLOSED: Sequence[Any] = ({},)


class Harvest(NamedTuple):
    """The lists have an entry for each chart. Floats cannot settle the `doubtful` cells.

    `suspect` is a chart and a point, as shares of its sides, where the goal looks false.
    """

    tree: Tree
    left: list[Cells]
    doubtful: list[Cells]
    work: list[float]
    visited: list[int]
    worst: list[float]
    suspect: tuple[int, Array] | None


class Branching:
    """Work is counted in microseconds, as estimated from sizes and with the replay included."""

    def __init__(self, charts: Sequence[Chart]) -> None:
        self.atlas = atlas = Atlas(FLOATS, charts)
        self.hypotheses = Hypotheses(atlas)
        layout, roots = atlas.layout, len(self.hypotheses.rows)
        self.numbers = np.zeros((layout.count, len(charts)), dtype=int)
        self.is_affine = np.zeros(self.numbers.shape, dtype=bool)
        self.orders = np.zeros(self.numbers.shape, dtype=int)
        for owner, (chart, rows) in enumerate(zip(charts, atlas.rows, strict=True)):
            self.numbers[rows, owner] = np.arange(1, len(rows) + 1)
            self.is_affine[rows, owner] = chart.is_affine
            self.orders[: len(rows), owner] = rows
        self.has_hypotheses: Array = np.asarray(self.hypotheses.is_given.any(axis=0))
        with_forms = layout.count if atlas.use_forms or roots > 1 else 0
        self.work_per_pass = 300 + 60 * len(layout.layers) + (400 if roots > 1 else 0)
        self.work_per_cell = 3 + layout.size * (0.08 + 0.005 * with_forms) + 0.02 * (roots - 1) * layout.count

    def run(
        self, checker: Checker, starts: Sequence[Cells], budgets: list[float], first_place: int, watch: list[bool]
    ) -> Harvest:
        """Each chart gets about its budget of work. It ends early at a suspect of a chart that is watched."""
        self.tree: Tree = {}
        self.next_place, self.watched = first_place, np.array(watch)
        self.suspect: tuple[int, Array] | None = None
        self.pending = [Cells.joined([self._shared(owner, cells) for owner, cells in enumerate(starts)])]
        self.doubtful, parked = [self.pending[0].take(slice(0))], [self.pending[0].take(slice(0))]
        self.is_parked = np.array(budgets) <= 0
        self.worst = np.full(len(starts), -np.inf)
        self.rest, self.next_rest = 0, 1
        spent, visited = np.zeros(len(starts)), np.zeros(len(starts), dtype=int)
        while self.pending and not self.is_parked.all() and self.suspect is None:
            checker.check_time()
            cells = self._next_batch(parked)
            if count := len(cells.owners):
                with np.errstate(all="ignore"):
                    tilts = self._advance(cells)
                shares = np.bincount(cells.owners, minlength=len(starts))
                visited += shares
                spent += shares * (self.work_per_pass / count + self.work_per_cell) * (1 + tilts / 4)
                self.is_parked |= spent >= budgets
                if self.is_parked.any() and self._pending_work() < self.work_per_pass:
                    break  # the few that are left can go with the others in the next round
        left, doubtful = self._by_owner([*self.pending, *parked]), self._by_owner(self.doubtful)
        return Harvest(self.tree, left, doubtful, spent.tolist(), visited.tolist(), self.worst.tolist(), self.suspect)

    def _pending_work(self) -> float:
        return self.work_per_cell * sum(int((~self.is_parked[cells.owners]).sum()) for cells in self.pending)

    def _shared(self, owner: int, cells: Cells) -> Cells:
        """Cells in a chart's own coordinates as cells in those of the atlas."""
        ends = np.zeros((2, self.atlas.layout.count, len(cells.places)), dtype=np.int64)
        ends[:, self.atlas.rows[owner]] = cells.ends
        return Cells(ends, np.full(len(cells.places), owner), cells.places)

    def _by_owner(self, parts: list[Cells]) -> list[Cells]:
        cells = Cells.joined(parts)
        own = (cells.take(cells.owners == owner) for owner in range(len(self.atlas.rows)))
        return [part._replace(ends=part.ends[:, rows]) for part, rows in zip(own, self.atlas.rows, strict=True)]

    def _next_batch(self, parked: list[Cells]) -> Cells:
        """Depth first, so that memory stays small and a hopeless spot is met early."""
        size, parts = self.atlas.batch_size, list[Cells]()
        while self.pending and sum(len(part.places) for part in parts) < size:
            cells = self.pending.pop()
            if (waits := self.is_parked[cells.owners]).any():
                parked.insert(0, cells.take(waits))
                cells = cells.take(~waits)
            parts.insert(0, cells)
        cells = Cells.joined(parts)
        if len(cells.places) > size * 3 // 2:
            self.pending.append(cells.take(slice(None, -size)))
            cells = cells.take(slice(-size, None))
        return cells

    def _advance(self, cells: Cells) -> int:
        """Returns how many tilts that took."""
        seen = Assessment(self.atlas, self.hypotheses, cells)
        if len(seen.open):
            self._consider_tilting(seen)
            self._look_for_suspect(seen)
        closed = np.flatnonzero(seen.is_closed)
        self.tree.update(dict.fromkeys(cells.places[closed].tolist(), CLOSED))
        hinted = closed[(seen.focus[0, closed] != NO_FOCUS) | seen.multipliers[1:, closed].any(axis=0)]
        tests = ((test,) for test in self._tests(seen, cells, hinted))
        self.tree.update(zip(cells.places[hinted].tolist(), tests, strict=True))
        if not seen.is_closed.all():
            self._refine(seen, cells)
        return seen.tilts

    def _consider_tilting(self, seen: Assessment) -> None:
        """Tilts that gain little are tried ever more rarely."""
        self.rest -= 1
        if self.rest < 0:
            if seen.tilt():
                self.next_rest = 1
            else:
                self.rest, self.next_rest = self.next_rest, min(2 * self.next_rest, MAX_REST_FROM_TILTS)

    def _look_for_suspect(self, seen: Assessment) -> None:
        owners, weight = seen.cells.owners, seen.multipliers[0, seen.open]
        self.worst[owners] = seen.least / weight
        looks_false = self.watched[owners] & (seen.ceiling < -seen.slack) & (weight > 0)
        if looks_false.any():
            column = np.where(looks_false, seen.ceiling / weight, np.inf).argmin()
            self.suspect = int(owners[column]), seen.lowest[self.atlas.rows[owners[column]], column]

    def _refine(self, seen: Assessment, cells: Cells) -> None:
        """Each open cell is narrowed, or cut, or both, or else given up."""
        owners, (low, high) = seen.cells.owners, seen.cells.ends
        is_open, each = ~seen.is_closed[seen.open], np.arange(len(owners))
        start, stop = seen.narrower_sides()
        start, stop = np.where(high - low < PARTS, 0, start), np.where(high - low < PARTS, PARTS, stop)
        weights = seen.blame + 0.01 * seen.widths * (seen.error + seen.slack)
        left = (weights * (stop - start)).sum(axis=0) / (PARTS * weights.sum(axis=0))
        narrows = is_open & (left < WORTH_NARROWING)
        start, stop = np.where(narrows, start, 0), np.where(narrows, stop, PARTS)
        low, high = low + (high - low) * start // PARTS, high - (high - low) * (PARTS - stop) // PARTS
        scores = seen.scores((stop - start) / PARTS)
        rows = np.where(self.is_affine[:, owners], 2 * scores, scores).argmax(axis=0)
        needs_cut = ~(left < NEEDS_NO_CUT)
        is_too_thin = np.where(self.has_hypotheses[owners], seen.widths.max(axis=0) < THINNEST_WITH_HYPOTHESES, False)
        is_too_thin |= needs_cut & ((high - low)[rows, each] < THINNEST * LATTICE)
        is_noise = needs_cut & (seen.error + np.where(self.has_hypotheses[owners], abs(seen.least), 0) < 8 * seen.slack)
        if (is_doubtful := is_open & (is_too_thin | is_noise)).any():
            self.doubtful.append(seen.cells.take(is_doubtful))
            self.is_parked[owners[is_doubtful]] = True
        going = np.flatnonzero(is_open & ~is_doubtful)
        if len(going):
            narrowed = Cells(np.stack([low, high]), owners, seen.cells.places).take(going)
            self._divide(narrowed, rows[going], needs_cut[going])
        if len(columns := going[narrows[going]]):
            tests = self._tests(seen, cells, seen.open[columns])
            sides = self._triples(owners[columns], start[:, columns], stop[:, columns])
            for place, test, triples in zip(seen.cells.places[columns].tolist(), tests, sides, strict=True):
                test["to"] = triples
                self.tree[place] = (test, *self.tree[place])

    def _divide(self, cells: Cells, rows: Array, needs_cut: Array) -> None:
        """A cell is halved, or gives way to two faces if the goal is affine across them, or goes on whole."""
        counts = 1 + needs_cut
        firsts = np.cumsum(counts) - counts
        parts = cells.take(np.repeat(np.arange(len(counts)), counts))
        parts = parts._replace(places=self.next_place + np.arange(len(parts.places)))
        self.next_place += len(parts.places)
        whole, cut = parts.places[firsts[~needs_cut]], np.flatnonzero(needs_cut)
        self.tree.update(zip(cells.places[~needs_cut].tolist(), zip(whole.tolist()), strict=True))
        rows, firsts, owners = rows[cut], firsts[cut], cells.owners[cut]
        (low, high), to_faces = cells.ends[:, rows, cut], self.is_affine[rows, owners]
        middle = low + (high - low) // 2
        parts.ends[1, rows, firsts] = np.where(to_faces, low, middle)
        parts.ends[0, rows, firsts + 1] = np.where(to_faces, high, middle)
        numbers, places = self.numbers[rows, owners].tolist(), parts.places[firsts]
        moves = [[k] if faces else [k, PARTS // 2] for k, faces in zip(numbers, to_faces.tolist(), strict=True)]
        entries = zip(moves, places.tolist(), (places + 1).tolist(), strict=True)
        self.tree.update(zip(cells.places[cut].tolist(), entries, strict=True))
        self.pending.append(parts)

    def _tests(self, seen: Assessment, cells: Cells, columns: Array) -> list[dict[str, Any]]:
        tests: list[dict[str, Any]] = [{} for _ in range(len(columns))]
        owners, multipliers = cells.owners[columns], seen.multipliers[:, columns].astype(np.int64)
        if len(focused := np.flatnonzero(seen.focus[0, columns] != NO_FOCUS)):
            digits = seen.focus[self.orders[:, owners[focused]], columns[focused]]
            text, step = (digits.T + ord("0")).astype(np.uint8).tobytes().decode(), len(digits)
            for k, (test, owner) in enumerate(zip(focused.tolist(), owners[focused].tolist(), strict=True)):
                tests[test]["at"] = text[k * step : k * step + len(self.atlas.rows[owner])]
        if len(combined := np.flatnonzero(multipliers[1:].any(axis=0))):
            multipliers = multipliers[:, combined]
            numbers = np.broadcast_to(np.arange(len(multipliers))[:, None], multipliers.shape)
            for test, pairs in zip(combined.tolist(), _flat_lists(multipliers != 0, numbers, multipliers), strict=True):
                tests[test]["by"] = pairs
        return tests

    def _triples(self, owners: Array, start: Array, stop: Array) -> Iterator[list[int]]:
        return _flat_lists(stop - start < PARTS, self.numbers[:, owners], start, stop)


def _flat_lists(chosen: Array, *arrays: Array) -> Iterator[list[int]]:
    """For each column, the entries of `arrays` in its chosen rows, one row after another."""
    flat = np.stack([array.T[chosen.T] for array in arrays], axis=1).ravel().tolist()
    offsets = [0, *(np.cumsum(chosen.sum(axis=0)) * len(arrays)).tolist()]
    return (flat[start:stop] for start, stop in pairwise(offsets))
