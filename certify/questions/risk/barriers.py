"""Chooses among the barriers that are proposed, and proves the bound that they give."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from math import ceil, floor, log
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq

from certify.kernel.claims.noise import NoisyRuns, Unbounded
from certify.kernel.claims.obligations import DEFAULT_PROOF, Obligation, Role, Wall
from certify.kernel.claims.principles.expectation import hazards, never_crossed, risk
from certify.kernel.claims.principles.start import start_in_region
from certify.kernel.errors import InputError, OutOfTime, Rejected
from certify.kernel.expressions.graph import Node, indices
from certify.kernel.expressions.numbers import ONE, ZERO
from certify.kernel.goals.rules import Step
from certify.numerics.decimals import written
from certify.numerics.floats import Array
from certify.prover.budget import limited
from certify.prover.obligations import NO_PROOF, FalseObligation, Proofs, Search
from certify.prover.outcomes import Undecided
from certify.prover.partition_only import prove_by_partition

from .design import MARGINS, NOTHING, Designer, Proposal
from .grid import grids, is_coupled
from .steps import NoisySteps, ends_of
from .weights import log_sum

FITS = (0.3, 1.7), (0.13, 1.35), (0.04, 1.0)  # margins, and spacings of the slopes
SMALL, NEARLY = -10.0, 0.7  # past this logarithm of the risk, this share of the rest will do
SMALL_ENOUGH = {2: -100.0, 3: -20.0, 4: -20.0}  # by dimension, the logarithm of a risk that is not worth a grid

FOR_EVER = (
    "At a fixed rate, noise that can push a run out does so sooner or later, so no bound for ever was found. "
    'Give steps = N, or a schedule that falls as a power of t, such as "1/(t + 100)**0.7".'
)


class Bounded(NamedTuple):
    """The hints and `goals` that prove this risk."""

    risk: fmpq
    proof: dict[str, Any]


class LooksFalse(Undecided):
    def __init__(self, obligations: list[Obligation]) -> None:
        super().__init__(f"The goal '{obligations[0].label}' fails between the samples.")
        self.obligations = obligations


@np.errstate(all="ignore")
def bound_risk(runs: NoisyRuns, search: Search, enough: float, known: Proofs) -> Bounded:
    """`enough` is the logarithm of a risk at which to stop. Raises Undecided."""
    try:
        return _BarrierSearch(runs, search, known).run(enough)
    except Unbounded as error:
        raise Undecided(
            f"No bound on the expectation is known here, since {error}.",
            "Continuous noise may be added, and multiplied by the state or by discrete noise, but not by its own kind.",
        ) from None


def where_it_fails(runs: NoisyRuns, false: FalseObligation) -> str:
    point, variables = false.witness["point"], false.obligation.goal.node.variables
    names = [name for name in runs.system.state if name in point and variables >> runs.system.index[name] & 1]
    return f", which fails near {', '.join(f'{name} = {point[name]}' for name in names[:8])}" if names else ""


class _BarrierSearch:
    def __init__(self, runs: NoisyRuns, search: Search, known: Proofs) -> None:
        self.runs, self.search, self.steps = runs, search, NoisySteps(runs)
        self.goals = known | self._preliminaries()
        self.anchor, self.hazards = self._anchor(), hazards(runs)
        point = {name: self._value(index) for index, name in self.steps.names.items()}
        self.hints: dict[str, Any] = {"anchor": point}
        self._decreases: dict[tuple[str, Node], list[Step]] = {}  # so that only barriers that change are proved again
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
                raise Undecided(f"{where}{where_it_fails(runs, false)}.", "No bound holds for such a system.") from None
            if key.purpose == "size":
                raise InputError(f"{runs.size.place}: must be defined and positive, from t = 0 on") from None
            raise Undecided("The start does not lie in the region, so some runs have failed at step 0.") from None

    def _anchor(self) -> Array:
        """The middle of the start, or its point that is nearest to that."""
        steps, among, start = self.steps, list(self.steps.names), self.runs.start[0].goal
        anchor: Array = steps.middle.copy()
        anchor[among] = ends_of(start, among).mean(axis=0)
        if steps.slacks(start, dict(enumerate(anchor))).min() < 0:
            ends = [steps.lowest(start, among, sign * axis) for axis in np.eye(len(among))[:8] for sign in (1, -1)]
            anchor[among] = np.mean(ends, axis=0)
        return anchor

    def _value(self, index: int) -> str:
        return written(self.steps.origin[index] + self.steps.scale[index] * self.anchor[index], 12)

    def _drop_walls_never_crossed(self) -> None:
        runs, longest = self.runs, None
        if self.steps.is_scheduled:
            times = np.geomspace(1, runs.steps or 1e15, 200) - 1
            longest = self.hints["size"] = written(self.steps.size(times).max() * 1.0001, 6)
        for wall in filter(self._may_be_kept, runs.walls()):
            with suppress(*NO_PROOF):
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
        if self.runs.steps is None and not self.steps.is_scheduled:
            raise Undecided(FOR_EVER)
        self.search.activity.append("looking for barriers")
        designer = Designer(self.steps, self.hazards, self.anchor, enough)
        rays = designer.along_rays(list(self.hazards), MARGINS[0])
        bound = min(_total_risk(rays.values()), 0)
        may_use_grid = len(self.steps.names) in SMALL_ENOUGH and is_coupled(self.steps)
        if may_use_grid and bound > max(enough, SMALL_ENOUGH[len(self.steps.names)]):
            return self._on_grid(designer, bound) or self._along_rays(designer, rays)
        try:
            return self._along_rays(designer, rays)
        except Undecided:
            if may_use_grid and (found := self._on_grid(designer, 0)):
                return found
            raise

    def _on_grid(self, designer: Designer, to_beat: float) -> Bounded | None:
        """The roughest barrier that is nearly as good as the best is tried first, as its proof is shortest."""
        found, check_time = [NOTHING], limited(self.search, 0.4).checker.check_time
        # All the variables together may have too many outcomes, or noise with no bound, where those of the rays do not.
        with suppress(OutOfTime, InputError, Unbounded, np.linalg.LinAlgError):
            for proposal in self._fits(designer, check_time):
                if proposal.risk > designer.enough:
                    found.append(proposal)
                elif proved := self._attempt(proposal):
                    return proved
        best = min(each.risk for each in found)
        good = max(best, SMALL + NEARLY * (best - SMALL), designer.enough)
        for each in sorted(found, key=lambda each: max(each.risk, good)):
            if each.risk < to_beat - 0.5 and (proved := self._attempt(each)):
                return proved
        return None

    def _attempt(self, proposal: Proposal) -> Bounded | None:
        with suppress(FalseObligation, Undecided, Rejected, OutOfTime):
            return self._prove([proposal], limited(self.search, 0.7))
        return None

    def _fits(self, designer: Designer, check_time: Callable[[], None]) -> Iterator[Proposal]:
        """Ever finer ones. Once some grid gives a bound, the others are dropped."""
        choices = list(grids(self.steps, list(self.hazards.values()), self.anchor))
        for margin, coarseness in FITS:
            risks = []
            for grid in choices:
                yield (proposal := designer.on_grid(grid, margin, coarseness, check_time))
                risks.append(proposal.risk)
            if min(risks, default=0) < 0:
                choices = [choices[np.argmin(risks)]]

    def _along_rays(self, designer: Designer, rays: dict[str, Proposal]) -> Bounded:
        """A barrier that fails between the samples is designed again with a wider margin."""
        names, wider = list(rays), iter(MARGINS[1:])
        while _total_risk(rays.values()) < 0:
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
            "Barriers are convex, and must fall all over the region. A smaller rate, fewer steps, a region that holds "
            "one attractor, or with several variables a longer --timeout, may help. `certify simulate` shows runs.",
        )

    def _prove(self, proposals: list[Proposal], search: Search) -> Bounded:
        hints = self.hints | {"barriers": [proposal.hint for proposal in proposals]}
        obligations = list(risk(self.runs, search.checker, hints))
        search.activity.append("proving that the barriers fall in expectation")
        known = {each.label: self.goals[each.label] for each in obligations if each.label in self.goals}
        if not search.careful:
            known |= self._prove_decrease([each for each in obligations if each.key.purpose == "decrease"], search)
        goals = {label: proof for label, proof in search.prove(obligations, known).items() if proof != DEFAULT_PROOF}
        return Bounded(_rounded_up(_total_risk(proposals) + 0.001) if proposals else ZERO, hints | {"goals": goals})

    def _prove_decrease(self, obligations: list[Obligation], search: Search) -> Proofs:
        """The proofs of those that floats settle. Raises LooksFalse."""
        keys = {each.label: (each.label, each.goal.node) for each in obligations}
        new = [each for each in obligations if keys[each.label] not in self._decreases]
        proofs, false = prove_by_partition(search, new)
        self._decreases |= {keys[label]: proof for label, proof in proofs.items()}
        if false:
            raise LooksFalse(false)
        return {label: self._decreases[key] for label, key in keys.items() if key in self._decreases}


def _total_risk(proposals: Iterable[Proposal]) -> float:
    return float(log_sum(np.array([proposal.risk for proposal in proposals])))


def _rounded_up(logarithm: float) -> fmpq:
    """To three digits."""
    power = floor(logarithm / log(10)) - 2
    return min(ONE, ceil(np.exp(logarithm - power * log(10))) * fmpq(10) ** power)
