"""Chooses the next stage of a chain, in floats."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import product
from math import comb
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq

from certify.kernel.claims.principles.decrease import Arrival
from certify.kernel.expressions.syntax import Term
from certify.numerics.boxes import in_box
from certify.numerics.floats import Array
from certify.numerics.sets import BLUR, Test, in_any
from certify.numerics.stability import MAX_EUCLIDEAN, repels
from certify.prover.descent import lowest_point
from certify.questions.runs.functions import Function, distances, with_memory
from certify.questions.runs.long_run import LongRun

from .boxes import Walls, around_runs, squeeze
from .descents import Descent, Spoilt, plan_descent
from .polynomials import Basis, fit
from .samples import ZoneSamples, spread

PATIENCE = 6  # counterexamples to one kind of plan
DEGREES, MAX_MONOMIALS = (2, 4, 6, 8), 130
MAX_CENTRES = 4
FEW_VARIABLES = 4  # with more, a function of them all is far harder to prove than the walls of a box
SLIGHT, WORTHWHILE, ARRIVES = 0.02, 0.15, np.inf  # progress: the share of a zone that a stage removes

# By whether a stage begins at the start, or else where the last one ended, the zone that it works in.
Origins = dict[bool, ZoneSamples]


class Plan(NamedTuple):
    """`hint` gives the stage, or raises Spoilt. `name` is what to give up if it fails."""

    name: str
    from_start: bool
    hint: Callable[[], dict[str, Any]]
    progress: float


class Planner:
    """Runs should end where `target` holds, and each of `parts` is at most 0. `marks` spoiled earlier plans."""

    def __init__(self, runs: LongRun, hint: Term | None, target: Test, parts: Sequence[str]) -> None:
        self.runs, self.motion, self.hint, self.target, self.parts = runs, runs.motion, hint, target, parts
        self.marks, self._starts = runs.equilibria, runs.starts
        self._everywhere = spread(runs.region)
        self._function = cache(partial(Function, runs))
        self._setbacks, self._abandoned = Counter[str](), set[tuple[str, bool]]()

    def mark(self, point: Array) -> None:
        self.marks = np.hstack([self.marks, point])
        self._starts = np.hstack([point[:, in_any(self.runs.floats.start, point, BLUR)], self._starts])

    def discourage(self, plan: Plan, has_learned: bool) -> None:
        self._setbacks[plan.name] += 1
        if not has_learned or self._setbacks[plan.name] % PATIENCE == 0:
            self._abandoned.add((plan.name, plan.from_start))

    def choose(self, arrival: Arrival, zone: ZoneSamples) -> Plan | None:
        """The first plan that is good enough, or else the best one. Polynomials are fitted if that gains little."""
        origins = {True: zone}
        if arrival.zone != arrival.always:
            origins = {True: ZoneSamples(self.runs, arrival.always, self.marks), False: zone}
        plans: list[Plan] = []
        for source, enough in self._sources():
            if any(plan.progress >= enough for plan in plans):
                break
            for plan in source(zone, origins):
                plans.append(plan)
                if plan.progress >= enough:
                    break
        return max((plan for plan in plans if plan.progress > SLIGHT), key=lambda plan: plan.progress, default=None)

    def _sources(self) -> list[tuple[Callable[[ZoneSamples, Origins], Iterator[Plan]], float]]:
        """Each source of plans in turn, with the progress at which to look no further."""
        if self.motion.size > FEW_VARIABLES and self.hint is None:
            return [(self._boxes, WORTHWHILE), (self._ready_made, WORTHWHILE), (self._fitted, WORTHWHILE)]
        return [(self._ready_made, ARRIVES), (self._boxes, ARRIVES), (self._fitted, WORTHWHILE)]

    def _is_open(self, name: str, from_start: bool) -> bool:
        return (name, from_start) not in self._abandoned

    def _ready_made(self, zone: ZoneSamples, origins: Origins) -> Iterator[Plan]:
        texts = [] if self.hint is None else [str(self.hint)]
        if self.motion.size <= MAX_EUCLIDEAN:
            resting = zone.inside(self.runs.equilibria)
            for point in resting.T[np.argsort(~self.target(resting), kind="stable")][:MAX_CENTRES]:
                texts += distances(self.runs, point[:, None])
        aims = dict.fromkeys(texts, self.target)
        for part in self.parts:
            variants = with_memory(self.runs, self._function(part), self._everywhere)
            aims |= dict.fromkeys(variants, self._at_most_zero(part))
        for (text, aim), (from_start, origin) in product(aims.items(), origins.items()):
            if self._is_open(text, from_start) and not aim(zone.points).all():
                yield from self._descend(text, text, origin, from_start, zone, aim)

    def _boxes(self, zone: ZoneSamples, origins: Origins) -> Iterator[Plan]:
        resting = zone.inside(self.runs.equilibria)
        resting = resting[:, self.target(resting)][:, :1]
        for share in 1 / 8, 1 / 2:
            name = f"squeeze to {share}"
            if resting.size and self._is_open(name, False) and (stage := squeeze(zone, resting, share)):
                yield Plan(name, False, stage.copy, 1 - share)
                return
        if self._is_open("walls", False):
            walls = Walls(zone, zone.set.low, zone.set.high)
            yield Plan("walls", False, partial(_stage, False, walls.hints), walls.progress)
        if self._is_open("walls", True) and (held := around_runs(origins[True], np.hstack([self._starts, resting]))):
            kept = in_box(zone.points[: self.motion.size], held.low, held.high).mean()
            yield Plan("walls", True, partial(_stage, True, held.hints), 1 - kept * (1 - held.progress))

    def _fitted(self, zone: ZoneSamples, origins: Origins) -> Iterator[Plan]:
        centre = self._attractor()
        aims = [self.target] if centre else [*map(self._at_most_zero, self.parts), self.target]
        degrees = [degree for degree in DEGREES if comb(self.motion.size + degree, degree) <= MAX_MONOMIALS]
        for degree, (k, aim), (from_start, origin) in product(degrees, enumerate(aims), origins.items()):
            name = f"degree {degree} for aim {k}"
            if self._is_open(name, from_start) and not aim(zone.points).all():
                entries = self._starts if from_start else origin.points
                if text := fit(origin, Basis(origin, degree, centre), entries, aim):
                    yield from self._descend(name, text, origin, from_start, zone, aim)

    def _attractor(self) -> list[fmpq] | None:
        """The equilibrium on the target, if there is just one, which does not repel or move with a parameter."""
        motion, points = self.motion, self.runs.equilibria[:, self.target(self.runs.equilibria)]
        if not points.size or np.ptp(points[: motion.size] / motion.width, axis=1).max() > 1e-3:
            return None
        return None if repels(motion.slopes(points[:, :1])[0], motion.is_flow) else self.runs.centre(points[:, :1])

    def _descend(
        self, name: str, text: str, origin: ZoneSamples, from_start: bool, zone: ZoneSamples, aim: Test
    ) -> Iterator[Plan]:
        function = self._function(text)
        if (descent := plan_descent(origin, function, self._starts if from_start else origin.points, aim)) is None:
            return
        bottom = descent.shells[-1].bottom
        progress = (function.value(zone.points) > bottom).mean()
        removes_mark = (function.value(zone.marks[:, ~self.target(zone.marks)]) > bottom).any()
        if descent.arrives:
            progress = ARRIVES
        elif removes_mark and (from_start or progress > SLIGHT):  # a repeller takes up little room, but must go
            progress = max(progress, WORTHWHILE)
        if descent.is_slow(origin.points):  # the theorem's time of arrival would say little, so other plans go first
            progress = min(progress, WORTHWHILE)
        yield Plan(name, from_start, partial(self._refined, descent, origin, from_start), progress)

    def _refined(self, descent: Descent, origin: ZoneSamples, from_start: bool) -> dict[str, Any]:
        """Samples miss the highest entry, so local search looks for it."""
        for entries in [cell.goal for cell in self.runs.claim.start] if from_start else [origin.zone.goal()]:
            least, where = lowest_point(entries, -descent.function.node)
            if -least > descent.top:
                raise Spoilt(self.motion.from_coordinates(where))
        return _stage(from_start, [descent.hint(origin)])

    def _at_most_zero(self, text: str) -> Test:
        function = self._function(text)
        return lambda points: function.value(points) <= 0


def _stage(from_start: bool, descents: list[dict[str, Any]]) -> dict[str, Any]:
    return {"from_start": from_start, "descents": descents}
