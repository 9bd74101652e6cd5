"""Builds a chain of stages greedily, and proves each as it is found, until every run is on a target."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from certify.kernel.claims.obligations import Obligation
from certify.kernel.claims.principles.decrease import Arrival, Zone, kept_in, read_stage
from certify.kernel.claims.sets import Cell, Shape
from certify.kernel.errors import InputError, OutOfTime, Rejected
from certify.kernel.expressions.numbers import read_number
from certify.kernel.expressions.syntax import parse_inequality
from certify.kernel.goals.rules import Step
from certify.numerics.rationals import approximate
from certify.numerics.sets import Test
from certify.prover.budget import limited
from certify.prover.obligations import FalseObligation, Proofs, Search
from certify.prover.openings import prove_after, to_corner
from certify.prover.outcomes import Undecided
from certify.questions.runs.safety.search import Safety

from .descents import Spoilt
from .planner import Plan, Planner
from .samples import ZoneSamples

MAX_ROUNDS = 80
UNCERTIFIED = "A proof of safety was found but is not certified"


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

    def __init__(self, safety: Safety, target: Target, cell: Cell, search: Search) -> None:
        self.runs, self.claim, self.target = safety.runs, safety.claim, target
        self.search, self.is_held = search, cell is not self.claim.system.region
        self.planner = Planner(self.runs, safety.hints.lyapunov, target.contains, target.parts)
        self.arrival: Arrival = kept_in(cell)
        self.stages: list[dict[str, Any]] = []
        self.obstacle = "no function was found that falls along the runs"

    def complete(self) -> Found | None:
        try:
            proofs = self._reach()
        except OutOfTime:
            self.obstacle = "time ran out in the search for a function that falls along the runs"
            return None
        if proofs is None:
            return None
        return Found({"held": self.is_held, "stages": self.stages}, self.arrival.zone, proofs)

    def invariant(self) -> Shape:
        """The part of T that the stages from the start show every run to keep to."""
        descents = [descent for stage in self.stages if stage.get("from_start") for descent in stage["descents"]]
        return Shape({}, [parse_inequality(f"{d['function']} <= {d['levels'][0]}", "set") for d in descents])

    def _reach(self) -> Proofs | None:
        target, planner = self.target, self.planner
        for _ in range(MAX_ROUNDS):
            self.search.checker.check_time()
            zone, known = ZoneSamples(self.runs, self.arrival.zone, planner.marks), planner.marks.shape[1]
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
        try:
            hint = plan.hint()
        except Spoilt as spoilt:
            self.planner.mark(spoilt.point)
            return False
        stage = read_stage(self.claim.dynamics, self.claim.start, self.arrival, hint)
        if (goals := self._prove(stage.obligations())) is None:
            return False
        self.stages.append(hint | {"goals": goals})
        self.arrival = stage.arrival()
        return True

    def _prove(self, obligations: Iterable[Obligation]) -> Proofs | None:
        try:
            return prove_after(_opening, limited(self.search, 0.5), obligations)
        except FalseObligation as false:
            names, values = self.claim.system.coordinates, false.witness["point"]
            if len(values) == len(names):  # a shrinking box has coordinates of its own
                coordinates = np.array([[approximate(read_number(values[name]))] for name in names])
                self.planner.mark(self.runs.motion.from_coordinates(coordinates))
        except Undecided as undecided:
            self.obstacle = f"a function seems to fall, but that was not proved. {undecided.lines[0].rstrip('.')}"
        except (OutOfTime, Rejected, InputError):
            self.search.checker.check_time()
        return None


def _opening(obligation: Obligation) -> Step | None:
    """The worst point for a wall of a shrinking box is often at a corner."""
    key = obligation.key
    return to_corner(obligation.goal, str(key.about[0])) if key.purpose == "keeps up" else None


def lead_to(safety: Safety, target: Target, search: Search) -> Found:
    """A chain from T, whose sublevel sets may also prove safety, or else from the set that does. Raises Undecided."""
    claim, runs = safety.claim, safety.runs
    if runs.orbits.stopped.any():
        safety.find()  # it is likely to refute the claim
    chain = Chain(safety, target, claim.system.region, limited(search, 0.75))
    if found := chain.complete():
        for shape in Shape({}, []), chain.invariant():
            safety.offer(shape, limited(safety.search, 0.3))
        return found
    cells = safety.find().held.cells
    if len(cells) == 1 and cells[0].goal != claim.system.region.goal:
        chain = Chain(safety, target, cells[0], limited(search, 0.9))
        if found := chain.complete():
            return found
    lines = runs.latest_run(target.contains)
    raise Undecided(f"{UNCERTIFIED}, as {chain.obstacle}.", *lines, facts={"part": "arrival"})
