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
from certify.numerics.program import Array

from . import templates
from .cloud import Area, Test, in_any
from .fitting import Monomials, fit
from .ladder import Climber, Function, Ladder
from .landscape import Landscape
from .walls import Walls, around_runs, squeeze

PATIENCE = 6  # counterexamples to one kind of plan
DEGREES, MAX_MONOMIALS = (2, 4, 6, 8), 130
MAX_CENTRES = 4
SLIGHT, WORTHWHILE, ARRIVES = 0.02, 0.15, np.inf  # progress: the share of a zone that a stage removes


class Plan(NamedTuple):
    """`hint` gives the stage, or a point that spoils the plan. `name` is what to give up if it fails."""

    name: str
    from_start: bool
    hint: Callable[[], dict[str, Any] | Array]
    progress: float


class Planner:
    """Runs should end where `target` holds, and each of `parts` is at most 0. `marks` spoiled earlier plans."""

    def __init__(self, landscape: Landscape, hint: Term | None, target: Test, parts: Sequence[str]) -> None:
        self.landscape, self.hint, self.target, self.parts = landscape, hint, target, parts
        self.marks, self._starts = landscape.equilibria, landscape.starts
        self._everywhere = landscape.region.sample(landscape.random, landscape.nowhere)
        self._function = cache(partial(Function, landscape))
        self._setbacks, self._abandoned = Counter[str](), set[tuple[str, bool]]()

    def mark(self, point: Array) -> None:
        self.marks = np.hstack([self.marks, point])
        self._starts = np.hstack([point[:, in_any(self.landscape.claim.start)(point)], self._starts])

    def discourage(self, plan: Plan, has_learned: bool) -> None:
        self._setbacks[plan.name] += 1
        if not has_learned or self._setbacks[plan.name] % PATIENCE == 0:
            self._abandoned.add((plan.name, plan.from_start))

    def choose(self, arrival: Arrival, zone: Climber) -> Plan | None:
        """The first ready-made plan that arrives, or else the best one. Polynomials are fitted if that gains little."""
        origins = {True: zone}
        if arrival.zone != arrival.always:
            origins = {True: Climber(self.landscape, arrival.always, self.marks), False: zone}
        plans: list[Plan] = []
        for source, enough in (self._ready_made, ARRIVES), (self._boxes, ARRIVES), (self._fitted, WORTHWHILE):
            if any(plan.progress >= enough for plan in plans):
                break
            for plan in source(zone, origins):
                plans.append(plan)
                if plan.progress >= enough:
                    break
        return max((plan for plan in plans if plan.progress > SLIGHT), key=lambda plan: plan.progress, default=None)

    def _is_open(self, name: str, from_start: bool) -> bool:
        return (name, from_start) not in self._abandoned

    def _ready_made(self, zone: Climber, origins: dict[bool, Climber]) -> Iterator[Plan]:
        landscape, texts = self.landscape, [] if self.hint is None else [str(self.hint)]
        if len(landscape.names) <= templates.MAX_DENSE:
            resting = landscape.equilibria[:, zone.area.contains(landscape.equilibria)]
            for point in resting.T[np.argsort(~self.target(resting), kind="stable")][:MAX_CENTRES]:
                texts += templates.around(landscape, point[:, None])
        aims = dict.fromkeys(texts, self.target)
        for part in self.parts:
            variants = templates.with_memory(landscape, self._function(part), self._everywhere)
            aims |= dict.fromkeys(variants, self._at_most_zero(part))
        for (text, aim), from_start in product(aims.items(), origins):
            if self._is_open(text, from_start) and not aim(zone.points).all():
                yield from self._descend(text, text, origins[from_start], from_start, zone, aim)

    def _boxes(self, zone: Climber, origins: dict[bool, Climber]) -> Iterator[Plan]:
        resting = self.landscape.equilibria
        resting = resting[:, self.target(resting) & zone.area.contains(resting)][:, :1]
        for share in 1 / 8, 1 / 2:
            name = f"squeeze to {share}"
            if resting.size and self._is_open(name, False) and (stage := squeeze(zone, resting, share)):
                yield Plan(name, False, stage.copy, 1 - share)
                return
        if self._is_open("walls", False):
            walls = Walls(zone, zone.area.low, zone.area.high)
            yield Plan("walls", False, lambda: _stage(False, walls.hints), walls.progress)
        if self._is_open("walls", True) and (held := around_runs(origins[True], np.hstack([self._starts, resting]))):
            kept = ((held.low <= zone.points) & (zone.points <= held.high)).all(axis=0).mean()
            yield Plan("walls", True, lambda: _stage(True, held.hints), 1 - kept * (1 - held.progress))

    def _fitted(self, zone: Climber, origins: dict[bool, Climber]) -> Iterator[Plan]:
        centre, count = self._attractor(), len(self.landscape.names)
        aims = [self.target] if centre else [*map(self._at_most_zero, self.parts), self.target]
        degrees = [degree for degree in DEGREES if comb(count + degree, degree) <= MAX_MONOMIALS]
        for degree, (k, aim), (from_start, climber) in product(degrees, enumerate(aims), origins.items()):
            name = f"degree {degree} for aim {k}"
            if self._is_open(name, from_start) and not aim(zone.points).all():
                entries = self._starts if from_start else climber.points
                if text := fit(climber, Monomials(climber, degree, centre), entries, aim):
                    yield from self._descend(name, text, climber, from_start, zone, aim)

    def _attractor(self) -> list[fmpq] | None:
        """The equilibrium on the target, if there is just one, which does not repel or move with a parameter."""
        landscape = self.landscape
        points = landscape.equilibria[:, self.target(landscape.equilibria)]
        if not points.size or np.ptp(points / landscape.width, axis=1)[landscape.rows].max() > 1e-3:
            return None
        repels = templates.spectral_gap(landscape.jacobians(points[:, :1])[0], landscape.is_flow) < -1e-9
        return None if repels else templates.centre_of(landscape, points[:, :1])

    def _descend(
        self, name: str, text: str, climber: Climber, from_start: bool, zone: Climber, aim: Test
    ) -> Iterator[Plan]:
        function = self._function(text)
        if (ladder := climber.plan(function, self._starts if from_start else climber.points, aim)) is None:
            return
        progress = (function.value(zone.points) > ladder.levels[-1]).mean()
        removes_mark = (function.value(zone.marks[:, ~self.target(zone.marks)]) > ladder.levels[-1]).any()
        if ladder.arrives:
            progress = ARRIVES
        elif removes_mark and (from_start or progress > SLIGHT):  # a repeller takes up little room, but must go
            progress = max(progress, WORTHWHILE)
        yield Plan(name, from_start, lambda: self._refined(climber, ladder, from_start), progress)

    def _refined(self, climber: Climber, ladder: Ladder, from_start: bool) -> dict[str, Any] | Array:
        """Samples miss the highest entry, so local descent looks for it."""
        areas = [Area(cell.goal) for cell in self.landscape.claim.start] if from_start else [climber.area]
        for area in areas:
            least, where = area.least(-ladder.function.node)
            if -least > ladder.levels[0]:
                if from_start:  # rounding may put it just outside the start
                    self._starts = np.hstack([where, self._starts])
                return where
        hint = climber.hint(ladder)
        return _stage(from_start, [hint]) if isinstance(hint, dict) else hint

    def _at_most_zero(self, text: str) -> Test:
        function = self._function(text)
        return lambda points: function.value(points) <= 0


def _stage(from_start: bool, descents: list[dict[str, Any]]) -> dict[str, Any]:
    return {"from_start": from_start, "descents": descents}
