"""Finds the hints and the proofs that bound the probability of failure."""

from collections.abc import Iterable
from contextlib import suppress
from math import ceil, floor, log
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq

from certify.kernel.claims.kinds.probability import at_worst, is_probability, stated_probability
from certify.kernel.claims.noise import NoisyRuns, Unbounded
from certify.kernel.claims.obligations import DEFAULT_PROOF, Key, Obligation, Role, Wall
from certify.kernel.claims.principles.expectation import hazards, never_crossed, risk
from certify.kernel.claims.principles.safety import start_in_region
from certify.kernel.claims.statement import Statement
from certify.kernel.errors import InputError, OutOfTime, Rejected
from certify.kernel.expressions.graph import Node, indices
from certify.kernel.expressions.numbers import ONE, ZERO, write_number
from certify.model.hints import Hints
from certify.numerics.program import Array
from certify.prover.budget import limited
from certify.prover.obligations import FalseObligation, Proofs, Search
from certify.prover.outcomes import Undecided
from certify.prover.trapping import ill_formed
from certify.prover.well_posed import well_posed

from .barriers import FEW_STEPS, MARGINS, NOTHING, Designer, Proposal, decimal, total_risk
from .cutting import LooksFalse, Partitions
from .geometry import Formulas, Geometry, corners
from .mixture import MAX_LEVEL

PLANES = (0.3, 1.7), (0.13, 1.35), (0.04, 1.0)  # margins, and spacings of the slopes
SMALL, NEARLY = -10.0, 0.7  # past this logarithm of the risk, this share of the rest will do
SMALL_ENOUGH = -100.0  # a logarithm of the risk, below which the plane is not worth its cost
FAILURES = (FalseObligation, Undecided, Rejected, OutOfTime)

FOR_EVER = (
    "At a fixed rate, noise that can push a run out does so sooner or later, so no bound for ever was found. "
    'Give steps = N, or a schedule that falls as a power of t, such as "1/(t + 100)**0.7".'
)


class Bounded(NamedTuple):
    """The hints and `goals` that prove this risk."""

    risk: fmpq
    proof: dict[str, Any]


def search_risk(statement: Statement, search: Search) -> tuple[Statement, dict[str, Any]]:
    """The least risk that was proved, as a claim of its own."""
    found = _least_risk(statement, NoisyRuns(statement, search.checker.check_time), search, -MAX_LEVEL)
    claim = {key: value for key, value in statement.claim.items() if key != "probability"}
    return statement.replace(claim=claim | {"kind": "risk", "risk": write_number(found.risk)}), found.proof


def search_probability(statement: Statement, search: Search) -> dict[str, Any]:
    probability, runs = stated_probability(statement), NoisyRuns(statement, search.checker.check_time)
    goals = well_formed(runs, is_probability(runs, probability), search)
    allowed = 1 - runs.system.lower("claim.probability", probability)
    with np.errstate(all="ignore"):
        enough = float(np.log(Geometry(runs).at_middle(Formulas([allowed]), {})[0]))
    found = _least_risk(statement, runs, search, max(enough - 0.3, -MAX_LEVEL))
    with suppress(FalseObligation):
        search.prove([Obligation(Key("risk"), Role.SUPPORT, runs.system.on_box.about(allowed - found.risk, False))])
        return found.proof | {"goals": found.proof["goals"] | goals}
    raise Undecided(
        f"The least bound found on the probability of failure is {write_number(found.risk)}, which is not enough.",
        "The claim may still be true. `certify simulate` shows how often runs fail.",
        facts={"best_risk": write_number(found.risk)},
    )


def well_formed(runs: NoisyRuns, obligations: Iterable[Obligation], search: Search) -> Proofs:
    try:
        return search.prove(obligations)
    except FalseObligation as false:
        key, subject = false.obligation.key, false.obligation.subject
        if key.purpose not in ("law", "probability") or key.condition:
            raise ill_formed(runs.system, false) from None
        raise InputError(f"{key.place}: {subject}{_near(runs, false)}") from None


def _near(runs: NoisyRuns, false: FalseObligation) -> str:
    point, variables = false.witness["point"], false.obligation.goal.node.variables
    names = [name for name in runs.system.state if name in point and variables >> runs.system.index[name] & 1]
    return f", which fails near {', '.join(f'{name} = {point[name]}' for name in names[:8])}" if names else ""


def _least_risk(statement: Statement, runs: NoisyRuns, search: Search, enough: float) -> Bounded:
    setup = well_formed(runs, runs.setup(), search)
    well_posed(runs, [], search)
    with suppress(*FAILURES, InputError):
        worst = at_worst(statement)
        from certify.questions.runs.search import search_runs

        share = 0.6 if runs.steps is not None and runs.steps <= FEW_STEPS else 0.2
        if (surely := search_runs(worst, limited(search, share), Hints()))["verdict"] == "proved":
            return Bounded(ZERO, {"verdict": "proved", "goals": setup, "surely": surely})
    found = bound_risk(runs, search, enough, setup)
    return found._replace(proof={"verdict": "proved"} | found.proof)


def bound_risk(runs: NoisyRuns, search: Search, enough: float, known: Proofs) -> Bounded:
    """By barriers. `enough` is the logarithm of a risk at which to stop. Raises Undecided."""
    try:
        with np.errstate(all="ignore"):
            return _BarrierSearch(runs, search, known).run(enough)
    except Unbounded as error:
        raise Undecided(
            f"No bound on the expectation is known here, since {error}.",
            "Continuous noise may be added, and multiplied by the state or by discrete noise, but not by its own kind.",
        ) from None


class _BarrierSearch:
    def __init__(self, runs: NoisyRuns, search: Search, known: Proofs) -> None:
        self.runs, self.search, self.geometry = runs, search, Geometry(runs)
        self.goals = known | self._preliminaries()
        self.anchor, self.hazards = self._anchor(), hazards(runs)
        point = {name: self._value(index) for index, name in self.geometry.names.items()}
        self.hints: dict[str, Any] = {"anchor": point}
        self._partitions = Partitions()
        self._drop_walls_never_crossed()

    def _preliminaries(self) -> Proofs:
        runs = self.runs
        try:
            return self.search.prove(
                [*runs.sizes(), *runs.defined(), *([] if runs.until_exit else start_in_region(runs))]
            )
        except FalseObligation as false:
            key, role, _, subject, _ = false.obligation
            if role is Role.DEFINED:
                where = f"{subject}, in {key.place}, must be defined at every point of T and every value of the noise"
                raise Undecided(f"{where}{_near(runs, false)}.", "No bound holds for such a system.") from None
            if key.purpose == "size":
                raise InputError(f"{runs.size.place}: must be defined and positive, from t = 0 on") from None
            raise Undecided("The start does not lie in the region, so some runs have failed at step 0.") from None

    def _anchor(self) -> Array:
        """The middle of the start, or its point that is nearest to that."""
        geometry, among, start = self.geometry, list(self.geometry.names), self.runs.start[0].goal
        anchor: Array = geometry.middle.copy()
        anchor[among] = corners(start, among).mean(axis=0)
        if geometry.slacks(start, dict(enumerate(anchor))).min() < 0:
            ends = [geometry.lowest(start, among, sign * axis) for axis in np.eye(len(among))[:8] for sign in (1, -1)]
            anchor[among] = np.mean(ends, axis=0)
        return anchor

    def _value(self, index: int) -> str:
        return decimal(self.geometry.origin[index] + self.geometry.scale[index] * self.anchor[index], 12)

    def _drop_walls_never_crossed(self) -> None:
        runs, longest = self.runs, None
        if runs.size.node.variables >> runs.clock & 1:
            steps = np.geomspace(1, runs.steps or 1e15, 200) - 1
            longest = self.hints["size"] = decimal(self.geometry.size(steps).max() * 1.0001, 6)
        for wall in filter(self._may_be_kept, runs.walls()):
            with suppress(*FAILURES):
                self.goals |= limited(self.search, 0.1).prove(never_crossed(runs, [wall], longest))
                del self.hazards[str(wall)]

    def _may_be_kept(self, wall: Wall) -> bool:
        """Only bounded noise can fail to cross."""
        drifts: Iterable[Node] = [self.runs.drift[wall.name]] if wall.name else self.runs.drift.values()
        laws = [self.runs.laws.get(index) for drift in drifts for index in indices(drift.variables)]
        return all(law.is_bounded for law in laws if law is not None)

    def run(self, enough: float) -> Bounded:
        if not self.hazards:
            return self._prove([], self.search)
        if self.runs.steps is None and not self.runs.size.node.variables >> self.runs.clock & 1:
            raise Undecided(FOR_EVER)
        self.search.activity.append("looking for barriers")
        designer = Designer(self.geometry, self.hazards, self.anchor, enough)
        rays = designer.along_rays(list(self.hazards), MARGINS[0])
        bound = min(total_risk(list(rays.values())), 0)
        if designer.is_coupled_pair() and bound > max(enough, SMALL_ENOUGH):
            with suppress(OutOfTime):
                if found := self._in_plane(designer, bound):
                    return found
        return self._along_rays(designer, rays)

    def _in_plane(self, designer: Designer, to_beat: float) -> Bounded | None:
        """The roughest barrier that is nearly as good as the best is tried first, as its proof is shortest."""
        found, check_time = [NOTHING], limited(self.search, 0.4).checker.check_time
        with suppress(OutOfTime):
            for margin, coarseness in PLANES:
                found.append(designer.in_plane(margin, coarseness, check_time))
                if found[-1].risk <= designer.enough:
                    break
        best = min(plane.risk for plane in found)
        good = max(best, SMALL + NEARLY * (best - SMALL), designer.enough)
        for plane in sorted(found, key=lambda plane: max(plane.risk, good)):
            if plane.risk < to_beat - 0.5:
                with suppress(FalseObligation, Undecided, Rejected):
                    return self._prove([plane], limited(self.search, 0.7))
        return None

    def _along_rays(self, designer: Designer, rays: dict[str, Proposal]) -> Bounded:
        """A barrier that fails between the samples is designed again with a wider margin."""
        names, wider = list(rays), iter(MARGINS[1:])
        while total_risk(list(rays.values())) < 0:
            try:
                return self._prove(list(rays.values()), self.search)
            except LooksFalse as false:
                keys = [obligation.key for obligation in false.obligations]
            except FalseObligation as false:
                keys = [false.obligation.key]
            numbers = {key.about[0] for key in keys if key.about}
            failed = [name for number, name in enumerate(names, 1) if number in numbers]
            if not failed or (margin := next(wider, None)) is None:
                raise Undecided(f"The barriers that were found on samples fail the goal '{keys[0]}'.")
            rays = rays | designer.along_rays(failed, margin)
        worst = max(names, key=lambda name: rays[name].risk)
        raise Undecided(
            f"No barrier was found that gives a risk below 1; the weakest is that for '{worst}'.",
            "A smaller rate, fewer steps or a wider region may help. `certify simulate` shows runs.",
        )

    def _prove(self, proposals: list[Proposal], search: Search) -> Bounded:
        hints = self.hints | {"barriers": [proposal.hint for proposal in proposals]}
        obligations = list(risk(self.runs, search.checker, hints))
        search.activity.append("proving that the barriers fall in expectation")
        known = {each.label: self.goals[each.label] for each in obligations if each.label in self.goals}
        if not search.careful:
            known |= self._partitions.prove([each for each in obligations if each.key.purpose == "decrease"], search)
        goals = {label: proof for label, proof in search.prove(obligations, known).items() if proof != DEFAULT_PROOF}
        return Bounded(_rounded_up(total_risk(proposals) + 0.001) if proposals else ZERO, hints | {"goals": goals})


def _rounded_up(logarithm: float) -> fmpq:
    """To three digits."""
    power = floor(logarithm / log(10)) - 2
    return min(ONE, ceil(np.exp(logarithm - power * log(10))) * fmpq(10) ** power)
