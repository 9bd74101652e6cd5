"""Builds a chain of stages greedily, and proves each as it is found, until every run is on a target."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from math import comb
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq

from certify.kernel.claims.obligations import Obligation
from certify.kernel.claims.principles.decrease import Arrival, Zone, kept_in, read_stage
from certify.kernel.claims.sets import Cell, Shape
from certify.kernel.errors import InputError, OutOfTime, Rejected
from certify.kernel.expressions.numbers import read_number
from certify.kernel.expressions.syntax import parse_inequality
from certify.numerics.program import Array
from certify.numerics.rationals import approximate
from certify.prover.budget import limited
from certify.prover.obligations import FalseObligation, Proofs, Search
from certify.prover.outcomes import Undecided
from certify.questions.runs.safety import Safety

from . import templates
from .cloud import Area, Test, in_any
from .fitting import Monomials, fit
from .ladder import Climber, Function, Ladder
from .landscape import Landscape
from .shortcuts import Shortcuts
from .walls import Walls, around_runs, squeeze

MAX_ROUNDS = 80
PATIENCE = 6  # counterexamples to one kind of plan
MAX_MONOMIALS = 130
WORTHWHILE = 0.15  # the share of a zone that a stage should remove


class Target(NamedTuple):
    """`obligations` show that a zone is on target. Each of `parts` is a function that is at most 0 there."""

    contains: Test
    obligations: Callable[[Zone], Iterable[Obligation]]
    parts: Sequence[str] = ()


class Plan(NamedTuple):
    """`hint` gives the stage, or a point that spoils the plan. `name` is what to give up if it fails."""

    name: str
    from_start: bool
    hint: Callable[[], dict[str, Any] | Array]
    progress: float


def _stage(from_start: bool, descents: list[dict[str, Any]]) -> dict[str, Any]:
    return {"from_start": from_start, "descents": descents}


class Chain:
    """`stages` lead from `cell`, which holds every run, to `arrival`. `marks` are where earlier plans were false."""

    def __init__(self, landscape: Landscape, safety: Safety, search: Search, cell: Cell) -> None:
        self.landscape, self.claim, self.search, self.hints = landscape, landscape.claim, search, safety.hints
        self.arrival: Arrival = kept_in(cell)
        self.stages: list[dict[str, Any]] = []
        self.marks, self.abandoned = landscape.equilibria, set[tuple[str, bool]]()
        self.failures = Counter[str]()
        self.obstacle = "no function was found that falls along the runs"
        self._starts, self._everywhere = landscape.starts, landscape.region.sample(landscape.random, landscape.nowhere)
        self._functions: dict[str, Function] = {}

    def reach(self, target: Target) -> Proofs | None:
        """The proofs of the target's obligations, once the chain has been extended to it."""
        for _ in range(MAX_ROUNDS):
            self.search.activity.append("looking for a function that falls along the runs")
            self.search.checker.check_time()
            climber, known = Climber(self.landscape, self.arrival.zone, self.marks), self.marks.shape[1]
            if target.contains(climber.points).all():
                if (proofs := self._prove(target.obligations(self.arrival.zone))) is not None:
                    return proofs
                if self.marks.shape[1] > known and not target.contains(self.marks[:, -1:]).all():
                    continue
                return None
            if (plan := self._choose(climber, target)) is None:
                return None
            self._extend(plan)
        return None

    def invariant(self) -> Shape:
        """The part of T that the stages from the start show every run to keep to."""
        descents = [descent for stage in self.stages if stage.get("from_start") for descent in stage["descents"]]
        return Shape({}, [parse_inequality(f"{d['function']} <= {d['levels'][0]}", "set") for d in descents])

    def _prove(self, obligations: Iterable[Obligation]) -> Proofs | None:
        try:
            return Shortcuts(limited(self.search, 0.5)).prove(obligations)
        except FalseObligation as false:
            if false.obligation.key.purpose == "keeps up":  # its coordinates are not the variables
                return None
            values = false.witness["point"]
            self._mark(np.array([[approximate(read_number(values[name]))] for name in self.claim.system.coordinates]))
            if false.obligation.key.purpose == "entry":
                self._starts = np.hstack([self.marks[:, in_any(self.claim.start)(self.marks)], self._starts])
        except Undecided as undecided:
            self.obstacle = f"a function seems to fall, but that was not proved. {undecided.lines[0].rstrip('.')}"
        except (OutOfTime, Rejected, InputError):
            self.search.checker.check_time()
        return None

    def _mark(self, point: Array) -> None:
        self.marks = np.hstack([self.marks, point])

    def _extend(self, plan: Plan) -> None:
        known = self.marks.shape[1]
        if isinstance(hint := plan.hint(), dict):
            stage = read_stage(self.claim.dynamics, self.claim.start, self.arrival, hint)
            if (goals := self._prove(stage.obligations())) is not None:
                self.stages.append(hint | {"goals": goals})
                self.arrival = stage.arrival()
                if not plan.from_start:
                    return
        else:
            self._mark(hint)
        self.failures[plan.name] += 1
        if self.marks.shape[1] == known or self.failures[plan.name] % PATIENCE == 0:
            self.abandoned.add((plan.name, plan.from_start))

    def _choose(self, zone: Climber, target: Target) -> Plan | None:
        """The first plan that arrives; failing that, the best of the cheapest kind that makes real progress."""
        is_first = self.arrival.zone == self.arrival.always
        always = zone if is_first else Climber(self.landscape, self.arrival.always, self.marks)
        origins = [(always, True)] if is_first else [(always, True), (zone, False)]
        best = None
        for plans in self._ready_made, self._fitted:
            for plan in plans(zone, origins, target):
                if plan.progress == np.inf:
                    return plan
                if plan.progress > (best.progress if best else 0):
                    best = plan
                if plans == self._fitted and plan.progress >= WORTHWHILE:
                    return plan
            if best and best.progress >= WORTHWHILE:
                break
        return best if best and best.progress > 0.02 else None

    def _ready_made(self, zone: Climber, origins: list[tuple[Climber, bool]], target: Target) -> Iterator[Plan]:
        texts = [] if self.hints.lyapunov is None else [str(self.hints.lyapunov)]
        if len(self.landscape.names) <= templates.MAX_DENSE:
            resting = self.landscape.equilibria[:, zone.area.contains(self.landscape.equilibria)]
            for point in resting.T[np.argsort(~target.contains(resting), kind="stable")][:4]:
                texts += templates.around(self.landscape, point[:, None])
        aims = dict.fromkeys(texts, target.contains)
        for part in target.parts:
            variants = templates.with_memory(self.landscape, self._function(part), self._everywhere)
            aims |= dict.fromkeys(variants, self._at_most_zero(part))
        for text, aim in aims.items():
            for climber, from_start in origins:
                if (text, from_start) not in self.abandoned:
                    yield from self._descend(text, text, climber, from_start, zone, aim, target)
        yield from self._boxes(zone, origins[0][0], target)

    def _boxes(self, zone: Climber, always: Climber, target: Target) -> Iterator[Plan]:
        resting = self.landscape.equilibria
        resting = resting[:, target.contains(resting) & zone.area.contains(resting)][:, :1]
        for share in 1 / 8, 1 / 2:
            name = f"squeeze to {share}"
            if resting.size and (name, False) not in self.abandoned and (stage := squeeze(zone, resting, share)):
                yield Plan(name, False, stage.copy, 1 - share)
                return
        if ("walls", False) not in self.abandoned:
            walls = Walls(zone, zone.area.low, zone.area.high)
            yield Plan("walls", False, lambda: _stage(False, walls.hints), walls.progress)
        if ("walls", True) not in self.abandoned and (held := around_runs(always, np.hstack([self._starts, resting]))):
            kept = ((held.low <= zone.points) & (zone.points <= held.high)).all(axis=0).mean()
            yield Plan("walls", True, lambda: _stage(True, held.hints), 1 - kept * (1 - held.progress))

    def _fitted(self, zone: Climber, origins: list[tuple[Climber, bool]], target: Target) -> Iterator[Plan]:
        count = len(self.landscape.names)
        centre = self._attractor(target)
        aims = [target.contains] if centre else [*map(self._at_most_zero, target.parts), target.contains]
        for degree in 2, 4, 6, 8:
            for k, aim in enumerate(aims):
                for climber, from_start in origins:
                    name = f"degree {degree} for aim {k}"
                    if comb(count + degree, degree) > MAX_MONOMIALS or (name, from_start) in self.abandoned:
                        continue
                    if aim(zone.points).all():
                        continue
                    text = fit(climber, Monomials(climber, degree, centre), self._entries(climber, from_start), aim)
                    if text is not None:
                        yield from self._descend(name, text, climber, from_start, zone, aim, target)

    def _attractor(self, target: Target) -> list[fmpq] | None:
        """The equilibrium on the target, if there is just one, which does not repel or move with a parameter."""
        landscape = self.landscape
        points = landscape.equilibria[:, target.contains(landscape.equilibria)]
        if not points.size or np.ptp(points / landscape.width, axis=1)[landscape.rows].max() > 1e-3:
            return None
        repels = templates.spectral_gap(landscape.jacobians(points[:, :1])[0], landscape.is_flow) < -1e-9
        return None if repels else templates.centre_of(landscape, points[:, :1])

    def _descend(
        self, name: str, text: str, climber: Climber, from_start: bool, zone: Climber, aim: Test, target: Target
    ) -> Iterator[Plan]:
        if aim(zone.points).all():
            return
        function = self._function(text)
        entries = self._entries(climber, from_start)
        if (ladder := climber.plan(function, entries, aim)) is None:
            return
        kept = function.value(zone.points) <= ladder.levels[-1]
        progress = 1 - kept.mean()
        if ladder.arrives:
            progress = np.inf
        elif (function.value(zone.marks[:, ~target.contains(zone.marks)]) > ladder.levels[-1]).any():
            progress = max(progress, WORTHWHILE) if progress > 0.02 or from_start else progress
        yield Plan(name, from_start, lambda: self._refined(climber, ladder, from_start, aim), progress)

    def _refined(self, climber: Climber, ladder: Ladder, from_start: bool, aim: Test) -> dict[str, Any] | Array:
        """Samples miss the highest entry, so local descent looks for it."""
        areas = [Area(cell.goal) for cell in self.claim.start] if from_start else [climber.area]
        for area in areas:
            least, where = area.least(-ladder.function.node)
            if -least > ladder.levels[0]:
                if from_start:
                    self._starts = np.hstack([where, self._starts])
                return where
        hint = climber.hint(ladder)
        return _stage(from_start, [hint]) if isinstance(hint, dict) else hint

    def _entries(self, climber: Climber, from_start: bool) -> Array:
        return self._starts if from_start else climber.points

    def _function(self, text: str) -> Function:
        if text not in self._functions:
            self._functions[text] = Function(self.landscape, text)
        return self._functions[text]

    def _at_most_zero(self, text: str) -> Test:
        function = self._function(text)
        return lambda points: function.value(points) <= 0


class Found(NamedTuple):
    """`chain` ends in `zone`, where `proofs` discharge the target's obligations."""

    chain: dict[str, Any]
    zone: Zone
    proofs: Proofs


def lead_to(landscape: Landscape, safety: Safety, target: Target) -> Found:
    """The chain's sublevel sets are offered as the proof of safety."""
    chain = Chain(landscape, safety, limited(safety.search, 0.75), landscape.claim.system.region)
    with suppress(OutOfTime):
        if (proofs := chain.reach(target)) is not None:
            for shape in Shape({}, []), chain.invariant():
                safety.chosen = safety.chosen or safety.attempt([shape], Shortcuts(limited(safety.search, 0.3)))
            return Found({"held": False, "stages": chain.stages}, chain.arrival.zone, proofs)
    cells = safety.find().held.cells
    if len(cells) == 1 and cells[0].goal != landscape.claim.system.region.goal:
        chain = Chain(landscape, safety, safety.search, cells[0])
        if (proofs := chain.reach(target)) is not None:
            return Found({"held": True, "stages": chain.stages}, chain.arrival.zone, proofs)
    raise Undecided(
        f"Runs were shown to be safe, but {chain.obstacle}.",
        *worst_run(landscape, target.contains),
        facts={"part": "arrival"},
    )


def worst_run(landscape: Landscape, target: Test) -> Iterator[str]:
    """Describes the simulated run that was last off the target."""
    paths = landscape.paths
    if paths.size:
        missed = np.array([~target(points) for points in paths])
        run = int((missed * np.arange(1, len(paths) + 1)[:, None]).max(axis=0).argmax())
        ending = "has not arrived when the simulation ends" if missed[-1, run] else "arrives last, and ends"
        start, end = (landscape.describe(paths[k, :, run]) for k in (0, -1))
        yield f"In floats, the run from {start} {ending} at {end}."
    yield "A function that falls along the runs can be given as lyapunov in [hints]."
