"""Builds a chain of stages greedily, and proves each as it is found, until every run is on a target."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from certify.kernel.claims.obligations import Obligation
from certify.kernel.claims.principles.decrease import Arrival, Zone, kept_in, read_stage
from certify.kernel.claims.sets import Cell, Shape
from certify.kernel.errors import InputError, OutOfTime, Rejected
from certify.kernel.expressions.numbers import read_number
from certify.kernel.expressions.syntax import parse_inequality
from certify.numerics.rationals import approximate
from certify.prover.budget import limited
from certify.prover.obligations import FalseObligation, Proofs
from certify.prover.outcomes import Undecided
from certify.questions.runs.safety import Safety

from .cloud import Test, in_any
from .ladder import Climber
from .landscape import Landscape
from .plans import Plan, Planner
from .shortcuts import Shortcuts

MAX_ROUNDS = 80


class Target(NamedTuple):
    """`obligations` show that a zone is on target. Each of `parts` is a function that is at most 0 there."""

    contains: Test
    obligations: Callable[[Zone], Iterable[Obligation]]
    parts: Sequence[str] = ()


class Found(NamedTuple):
    """`chain` ends in `zone`, where `proofs` discharge the target's obligations."""

    chain: dict[str, Any]
    zone: Zone
    proofs: Proofs


class Chain:
    """`stages` lead from `cell`, which holds every run, to `arrival`."""

    def __init__(self, landscape: Landscape, safety: Safety, target: Target, cell: Cell, share: float) -> None:
        self.landscape, self.claim, self.target = landscape, landscape.claim, target
        self.search, self.is_held = limited(safety.search, share), cell is not self.claim.system.region
        self.planner = Planner(landscape, safety.hints.lyapunov, target.contains, target.parts)
        self.arrival: Arrival = kept_in(cell)
        self.stages: list[dict[str, Any]] = []
        self.obstacle = "no function was found that falls along the runs"

    def complete(self) -> Found | None:
        try:
            proofs = self._reach()
        except OutOfTime:
            self.obstacle = "time ran out in the search for a function that falls along the runs"
            return None
        return (
            None if proofs is None else Found({"held": self.is_held, "stages": self.stages}, self.arrival.zone, proofs)
        )

    def invariant(self) -> Shape:
        """The part of T that the stages from the start show every run to keep to."""
        descents = [descent for stage in self.stages if stage.get("from_start") for descent in stage["descents"]]
        return Shape({}, [parse_inequality(f"{d['function']} <= {d['levels'][0]}", "set") for d in descents])

    def _reach(self) -> Proofs | None:
        target, planner = self.target, self.planner
        for _ in range(MAX_ROUNDS):
            self.search.checker.check_time()
            zone, known = Climber(self.landscape, self.arrival.zone, planner.marks), planner.marks.shape[1]
            if target.contains(zone.points).all():
                proofs = self._prove(target.obligations(self.arrival.zone))
                if proofs is not None or target.contains(planner.marks[:, known:]).all():
                    return proofs
            elif (plan := planner.choose(self.arrival, zone)) is None:
                return None
            elif not self._extend(plan) or plan.from_start:  # from the start, a second try gains nothing
                planner.discourage(plan, has_learned=planner.marks.shape[1] > known)
        return None

    def _extend(self, plan: Plan) -> bool:
        if not isinstance(hint := plan.hint(), dict):
            self.planner.mark(hint)
            return False
        stage = read_stage(self.claim.dynamics, self.claim.start, self.arrival, hint)
        if (goals := self._prove(stage.obligations())) is None:
            return False
        self.stages.append(hint | {"goals": goals})
        self.arrival = stage.arrival()
        return True

    def _prove(self, obligations: Iterable[Obligation]) -> Proofs | None:
        try:
            return Shortcuts(limited(self.search, 0.5)).prove(obligations)
        except FalseObligation as false:
            names, values = self.claim.system.coordinates, false.witness["point"]
            if len(values) == len(names):  # a shrinking box has coordinates of its own
                self.planner.mark(np.array([[approximate(read_number(values[name]))] for name in names]))
        except Undecided as undecided:
            self.obstacle = f"a function seems to fall, but that was not proved. {undecided.lines[0].rstrip('.')}"
        except (OutOfTime, Rejected, InputError):
            self.search.checker.check_time()
        return None


def survey(safety: Safety) -> Landscape:
    """The claim in floats. A start with no point in the box of T is left to safety, which may refute the claim."""
    landscape = Landscape(safety.claim, safety.search.checker.check_time)
    if not landscape.starts.size:
        safety.find()
        raise Undecided("No point of the start was found; it may be empty.", facts={"part": "start"})
    return landscape


def lead_to(landscape: Landscape, safety: Safety, target: Target) -> Found:
    """A chain from T, whose sublevel sets may also prove safety, or else from the set that does. Raises Undecided."""
    claim, points = landscape.claim, np.hstack(list(landscape.paths))
    if not landscape.region.contains(points).all() or (claim.avoid and in_any(claim.avoid)(points).any()):
        safety.find()  # it is likely to refute the claim
    chain = Chain(landscape, safety, target, claim.system.region, 0.75)
    if found := chain.complete():
        for shape in Shape({}, []), chain.invariant():
            safety.chosen = safety.chosen or safety.attempt([shape], Shortcuts(limited(safety.search, 0.3)))
        return found
    cells = safety.find().held.cells
    if len(cells) == 1 and cells[0].goal != claim.system.region.goal:
        chain = Chain(landscape, safety, target, cells[0], 0.9)
        if found := chain.complete():
            return found
    lines = worst_run(landscape, target.contains)
    raise Undecided(f"Runs were shown to be safe, but {chain.obstacle}.", *lines, facts={"part": "arrival"})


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
