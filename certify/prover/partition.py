"""Binary partitioning in floats, a batch of boxes at a time."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from certify.kernel.expressions.graph import bit_set
from certify.kernel.expressions.operators import Regularity
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.goal import Goal
from certify.kernel.goals.rules import Step
from certify.numerics.program import Affine, Array, FloatProgram, Relaxed
from certify.numerics.rationals import exact

from .frame import Frame
from .multipliers import best_multipliers
from .outcomes import Stuck
from .precise import PreciseSearch

MAX_STEPS = 1_500_000
CACHED_ENTRIES = 60_000  # a batch's arrays should stay in the processor's cache
PARTS = 8
THINNEST = 2.0**-42
ENCLOSE: Step = ["enclose"]
LINEAR: Step = ["linear"]


class Batch(NamedTuple):
    """Open boxes in unit coordinates, where halving is exact, with their places in the proof tree."""

    low: Array
    high: Array
    places: Array

    def take(self, chosen: Array | slice) -> "Batch":
        return Batch(self.low[:, chosen], self.high[:, chosen], self.places[chosen])


class Unfinished(NamedTuple):
    """A proof in which the step [None, k, column] stands for the proof of that box of `batches[k]`."""

    steps: list[Step]
    batches: list[Batch]

    def complete(self, proofs: list[list[list[Step]]]) -> list[Step]:
        return [s for step in self.steps for s in (proofs[step[1]][step[2]] if step[0] is None else [step])]


class Partition:
    """A search that can be paused. `suspect` is told of points where the goal looks false."""

    def __init__(
        self, checker: Checker, frame: Frame, suspect: Callable[[Array], None], start: Batch | None = None
    ) -> None:
        self.checker, self.frame, self.suspect = checker, frame, suspect
        goal, count = frame.goal, len(frame.variables)
        self.names = [goal.space.name_of(index) for index in frame.variables]
        self.splits: list[Step] = [["split", name] for name in self.names]
        self.free = [row for row in frame.moving if not frame.constrained >> frame.variables[row] & 1]
        bits = bit_set(frame.variables[row] for row in self.free)
        conditions = [node for node, _ in goal.space.graph.regularity(goal.node, Regularity.LIPSCHITZ, bits)]
        self.slopes = FloatProgram([*frame.partials(goal.node, self.free), *conditions], frame.variables)
        self.batch_size = int(np.clip(CACHED_ENTRIES // frame.program.size, 32, 2048))
        high = np.zeros((count, 1))
        high[frame.moving] = 1
        start = start or Batch(np.zeros((count, 1)), high, np.zeros(1))
        self.pending = [start._replace(places=np.arange(len(start.places)))]
        # For each place: its step, or a whole proof found by the precise search, and the place of its first child.
        self.steps: dict[int, Step] = {}
        self.subproofs: dict[int, list[Step]] = {}
        self.children: dict[int, int] = {}
        self.size, self.visited, self.next_suspicion, self.worst = len(start.places), 0, 0, -np.inf

    def run(self, boxes: float) -> bool:
        """Whether every box is closed after visiting at most about `boxes` in all."""
        while self.pending and self.visited < boxes:
            self.checker.check_time()
            if self.size > MAX_STEPS:
                raise Stuck("the proof grew past the size limit", self.open_goal().box, self.worst)
            self._advance(self._next_batch())
        return not self.pending

    def unfinished(self) -> Unfinished:
        """The open boxes dealt out like cards, so that each batch gets some wide ones."""
        boxes = _joined(self.pending)
        batches = [boxes.take(slice(k, None, PARTS)) for k in range(min(PARTS, len(boxes.places)))]
        for k, batch in enumerate(batches):
            self.subproofs |= {int(place): [[None, k, column]] for column, place in enumerate(batch.places)}
        return Unfinished(self.proof(), batches)

    def proof(self, root: int = 0) -> list[Step]:
        proof, places = [], [root]
        while places:
            place = places.pop()
            if place in self.subproofs:
                proof += self.subproofs[place]
                continue
            proof.append(self.steps[place])
            if (child := self.children.get(place)) is not None:
                places += (child + 1, child) if proof[-1][0] == "split" else (child,)
        return proof

    def _next_batch(self) -> Batch:
        """Depth first, so that memory stays small and a hopeless spot is met early."""
        parts = [self.pending.pop()]
        while self.pending and sum(len(part.places) for part in parts) < self.batch_size // 2:
            parts.insert(0, self.pending.pop())
        batch = _joined(parts)
        if len(batch.places) > self.batch_size:
            self.pending.append(batch.take(slice(None, -self.batch_size)))
            batch = batch.take(slice(-self.batch_size, None))
        self.visited += len(batch.places)
        return batch

    def open_goal(self, batch: Batch | None = None, column: int = -1) -> Goal:
        batch, goal = batch or self.pending[-1], self.frame.goal
        ranges = {}
        for row, index in enumerate(self.frame.variables):
            low, high = goal.box[index]
            ranges[index] = tuple(low + (high - low) * exact(end[row, column]) for end in (batch.low, batch.high))
        return goal.within(ranges)  # type: ignore[arg-type]

    def _advance(self, batch: Batch) -> None:
        frame, program = self.frame, self.frame.program
        low, high = frame.place(batch.low), frame.place(batch.high)
        least, most = program.ranges(low, high)
        relaxed, radius = Relaxed(program, least, most), (high - low) / 2
        seeds = np.zeros((len(frame.roots), len(batch.places)))
        seeds[0] = 1
        plain = joint = relaxed.affine(seeds)
        slack = relaxed.rounding(plain) + 1e-300
        bound = _least(plain, radius)
        unsettled = np.ones(len(batch.places), dtype=bool)
        self._close(
            batch, unsettled, least[program.roots[0]] > slack + 1e-14 * abs(most[program.roots[0]]), lambda _: ENCLOSE
        )
        if frame.goal.given:
            self._exclude_by_range(batch, unsettled, least[program.roots[1:]], most[program.roots[1:]])
        self._close(batch, unsettled, bound > slack, lambda _: LINEAR)
        if frame.goal.given and unsettled.any():
            joint = self._use_hypotheses(batch, unsettled, relaxed, plain, radius)
            bound = _least(joint, radius)
        if not unsettled.any():
            return
        self.worst = float(np.fmax(bound, least[program.roots[0]])[unsettled].min())
        self._look_for_violation(batch, unsettled, plain, radius, slack)
        blame = relaxed.blame(joint)
        if not frame.goal.given:
            # Of two variables that cause as much error, the steeper one is more likely to leave a half that is safe.
            steepness = abs(joint.slopes) * radius
            blame *= np.sqrt(steepness + 0.2 * steepness.mean(axis=0) + 1e-300)
        self._blame_unbounded(blame, np.isnan(most - least) & unsettled, batch.high - batch.low)
        if frame.goal.given:
            hopeless = (abs(bound) + joint.error < 8 * slack) | ((batch.high - batch.low).max(axis=0) < 2.0**-30)
        else:
            hopeless = joint.error < 8 * slack
        self._refine(batch.take(unsettled), blame[:, unsettled], hopeless[unsettled])

    def _blame_unbounded(self, blame: Array, unbounded: Array, widths: Array) -> None:
        """Where a range is unbounded, only the variables under the innermost such node can help."""
        first = np.where(unbounded.any(axis=0), unbounded.argmax(axis=0), -1)
        for row in set(first.tolist()) - {-1}:
            under = np.array([self.frame.program.uses[row] >> index & 1 for index in self.frame.variables])
            blame[:, first == row] = widths[:, first == row] * under[:, None]

    def _close(self, batch: Batch, unsettled: Array, closes: Array, step: Callable[[int], Step]) -> None:
        columns = np.flatnonzero(unsettled & closes)
        self.steps.update(zip(batch.places[columns].tolist(), map(step, columns.tolist()), strict=True))
        unsettled[columns] = False

    def _exclude_by_range(self, batch: Batch, unsettled: Array, least: Array, most: Array) -> None:
        slack = 1e-11 * (abs(least) + abs(most)) + 1e-13
        fails = (most < -slack) | (self.frame.equations & (least > slack))
        first = (fails.argmax(axis=0) + 1).tolist()
        self._close(batch, unsettled, fails.any(axis=0), lambda column: ["exclude", first[column]])

    def _use_hypotheses(self, batch: Batch, unsettled: Array, relaxed: Relaxed, plain: Affine, radius: Array) -> Affine:
        """Closes boxes by affine bounds with multipliers, and returns those bounds."""
        frame, hypotheses = self.frame, {}
        seeds = np.zeros((len(frame.roots), len(batch.places)))
        for number, row in enumerate(frame.program.roots[1:], 1):
            if frame.equations[number - 1, 0] or not (relaxed.least[row, unsettled] > 0).all():
                seeds[number] = 1
                hypotheses[number] = affine = relaxed.affine(seeds)
                seeds[number] = 0
                reach = affine.error + (abs(affine.slopes) * radius).sum(axis=0) + relaxed.rounding(affine) + 1e-300
                for sign in (1, -1) if frame.equations[number - 1, 0] else (1,):
                    step: Step = ["linear", "0", [[number, str(sign)]]]
                    self._close(batch, unsettled, sign * affine.centre < -reach, lambda _, step=step: step)  # type: ignore[misc]
        multipliers = best_multipliers(plain, hypotheses, frame.equations, radius, frame.moving)
        seeds[0] = 1
        for number, values in multipliers.items():
            seeds[number] = -values.astype(float)
        joint = relaxed.affine(seeds)
        # The multipliers are written with 8 digits, which moves the bound a little.
        spread = (abs(seeds[1:]) * relaxed.sizes[frame.program.roots[1:]]).sum(axis=0)
        self._close(
            batch,
            unsettled,
            _least(joint, radius) > relaxed.rounding(joint) + 1e-7 * spread + 1e-300,
            lambda column: ["linear", "1", [[n, f"{v[column]:.8g}"] for n, v in multipliers.items() if v[column]]],
        )
        return joint

    def _look_for_violation(self, batch: Batch, unsettled: Array, plain: Affine, radius: Array, slack: Array) -> None:
        if self.visited < self.next_suspicion:
            return
        reach = (abs(plain.slopes) * radius).sum(axis=0)
        ceiling = plain.centre + plain.error + (reach if self.frame.goal.given else -reach)
        columns = np.flatnonzero(unsettled & (ceiling < -slack))
        if len(columns):
            column = columns[ceiling[columns].argmin()]
            self.next_suspicion = 2 * self.visited + 50
            self.suspect(np.where(plain.slopes[:, column] > 0, batch.low[:, column], batch.high[:, column]))

    def _refine(self, batch: Batch, blame: Array, hopeless: Array) -> None:
        reduced = self._move_to_faces(batch) if self.free else np.zeros(len(batch.places), dtype=bool)
        widths = batch.high - batch.low
        relative = widths / (widths.max(axis=0) + 1e-300)
        share = blame / blame.max(axis=0)
        # Hypotheses can need a split that no error shows, and an undefined bound shows no error at all.
        score = np.where(np.isfinite(share).all(axis=0), share + 0.2 * relative * bool(self.frame.goal.given), relative)
        rows, columns = np.where(widths > 0, score, -1).argmax(axis=0), np.arange(len(batch.places))
        hopeless = ~reduced & (hopeless | (widths[rows, columns] < THINNEST))
        for column in np.flatnonzero(hopeless):
            search = PreciseSearch(self.checker, self.frame.goal)
            self.subproofs[int(batch.places[column])] = search.run(self.open_goal(batch, int(column)))
        split = np.flatnonzero(~reduced & ~hopeless)
        rows, twice = rows[split], np.repeat(split, 2)
        self.steps.update(zip(batch.places[split].tolist(), map(self.splits.__getitem__, rows.tolist()), strict=True))
        halves = Batch(batch.low[:, twice], batch.high[:, twice], self._new_places(batch.places[split], 2))
        cuts, first = (batch.low[rows, split] + batch.high[rows, split]) / 2, np.arange(0, len(twice), 2)
        halves.high[rows, first] = halves.low[rows, first + 1] = cuts
        faces = batch.take(reduced)._replace(places=self._new_places(batch.places[reduced], 1))
        if len(halves.places) + len(faces.places):
            self.pending.append(_joined([halves, faces] if len(faces.places) else [halves]))

    def _new_places(self, parents: Array, each: int) -> Array:
        places = np.arange(self.size, self.size + each * len(parents))
        self.children.update(zip(parents.tolist(), places[::each].tolist(), strict=True))
        self.size += len(places)
        return places

    def _move_to_faces(self, batch: Batch) -> Array:
        """Shrinks, in place, each box on which the goal is monotone in some coordinate. Returns which those are."""
        free, count = self.free, len(self.free)
        least, most = (
            e[self.slopes.roots] for e in self.slopes.ranges(self.frame.place(batch.low), self.frame.place(batch.high))
        )
        slack = 1e-9 * (most - least) + 1e-12 * (abs(least) + abs(most)).max(axis=0) + 1e-300
        low, high = batch.low[free], batch.high[free]
        able = (low < high) & (least[count:] > slack[count:]).all(axis=0)
        rising, falling = able & (least > slack)[:count], able & (most < -slack)[:count]
        batch.low[free], batch.high[free] = np.where(falling, high, low), np.where(rising, low, high)
        reduced: Array = (rising | falling).any(axis=0)
        names = [self.names[row] for row in free]
        for place, *groups in zip(
            batch.places[reduced].tolist(), rising.T[reduced].tolist(), falling.T[reduced].tolist(), strict=True
        ):
            self.steps[place] = ["monotone", *([n for n, moves in zip(names, g, strict=True) if moves] for g in groups)]
        return reduced


def _joined(batches: list[Batch]) -> Batch:
    if len(batches) == 1:
        return batches[0]
    return Batch(*(np.concatenate(arrays, axis=-1) for arrays in zip(*batches, strict=True)))


def _least(affine: Affine, radius: Array) -> Array:
    bound: Array = affine.centre - affine.error - (abs(affine.slopes) * radius).sum(axis=0)
    return bound
