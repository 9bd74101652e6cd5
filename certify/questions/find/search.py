"""From candidates to the first one that is proved."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from certify.invariants.proposals import Proposals
from certify.kernel.claims.dynamics import RATE
from certify.kernel.claims.kinds.trapping import Trapping
from certify.kernel.claims.obligations import Key, Obligation, Role, Wall
from certify.kernel.claims.principles.subset import lies_in
from certify.kernel.claims.statement import Statement
from certify.kernel.claims.system import System
from certify.kernel.errors import InputError, OutOfTime
from certify.kernel.expressions.syntax import Term
from certify.numerics.floats import Array
from certify.numerics.motion import Motion, describe
from certify.numerics.shares import Shares
from certify.prover.budget import limited
from certify.prover.obligations import FalseObligation, Search
from certify.prover.outcomes import Undecided
from certify.prover.trapping import find_inside, ill_formed, search_trapping

MAX_VARIABLES = 500
MAX_PER_SHAPE, MAX_UNFINISHED_PER_SHAPE = 6, 3
LONGEST_ATTEMPT = 300.0

Start = dict[str, Term]


class RegionFinder:
    def __init__(
        self, statement: Statement, search: Search, shapes: Sequence[str], largest: bool, starts: Sequence[Start]
    ) -> None:
        if len(statement.field) > MAX_VARIABLES:
            raise InputError(f"{statement.form}: `find` takes at most {MAX_VARIABLES} variables")
        self.claim = Trapping(statement)
        self.statement, self.search, self.shapes, self.largest, self.starts = statement, search, shapes, largest, starts
        self._tried: set[str] = set()
        self._unfinished = 0

    def run(self, whole: bool) -> tuple[Statement, dict[str, Any]]:
        """With `whole`, the problem's own region is a candidate too. Raises Undecided."""
        self._check_input()
        if whole and self.largest and (proof := self._attempt(self.statement)):
            return self.statement, proof
        with np.errstate(all="ignore"):
            self.search.activity.append("looking for candidate regions in floats")
            motion = Motion(self.claim.system, self.search.checker.check_time)
            proposals = None
            if ((motion.low < motion.high) & (motion.width < 1e100)).all():
                proposals = Proposals(motion, motion.place(self._start_values(motion)), self.largest)
                for statement in self._statements(proposals):
                    if proof := self._attempt(statement):
                        return statement, proof
        if whole and (proof := self._attempt(self.statement)):
            return self.statement, proof
        raise self._failure(proposals)

    def _check_input(self) -> None:
        system = self.claim.system
        try:
            self.search.prove(self.claim.setup())
        except FalseObligation as false:
            raise ill_formed(system, false) from None
        if system.region.slacks:
            find_inside(system.region, self.search)
        try:
            self.search.prove(self._holds_starts(system))
        except FalseObligation as false:
            key, role, _, subject, _ = false.obligation
            if role is Role.SETUP:
                raise InputError(f"contains: {subject} is undefined") from None
            raise InputError(f"contains: point {key.about[0]} is outside the region: it fails {subject}") from None

    def _holds_starts(self, system: System) -> Iterator[Obligation]:
        for number, start in enumerate(self.starts, 1):
            key = Key("contains", (number,))
            values = {name: system.expression(f"contains.{name}", term) for name, term in start.items()}
            yield from system.conditions(key, Role.SETUP, values.values(), system.on_box)
            point = {name: value.node for name, value in values.items()}
            yield from lies_in(key, Role.SUPPORT, point, system.region, system.on_box)

    def _within_bounds(self, system: System) -> Iterator[Obligation]:
        for name, bounds in self.statement.region.items():
            (low, high), (least, most) = system.ends[name], (system.lower("bound", term) for term in bounds)
            for wall, gap in (Wall("low", name), low - least), (Wall("high", name), most - high):
                if gap.rational is None or gap.rational < 0:
                    yield Obligation(Key("within", wall=wall), Role.SUPPORT, system.on_box.about(gap, False))

    def _start_values(self, motion: Motion) -> Array:
        terms = [start[name] for start in self.starts for name in motion.names]
        return motion.fixed(terms, motion.least).reshape(-1, motion.size).T

    def _statements(self, proposals: Proposals) -> Iterator[Statement]:
        if proposals.obstacle() is not None:
            return
        for candidates in proposals.by_shape(self.shapes):
            limit, patience = len(self._tried) + MAX_PER_SHAPE, self._unfinished + MAX_UNFINISHED_PER_SHAPE
            for candidate in candidates:
                yield candidate.statement(proposals.motion)
                if len(self._tried) >= limit or self._unfinished >= patience:
                    break

    def _attempt(self, statement: Statement) -> dict[str, Any] | None:
        """A proof, if one is found in a third of the time that is left."""
        if statement.sha256 in self._tried:
            return None
        self._tried.add(statement.sha256)
        self.search.checker.check_time()
        search = limited(self.search, 1 / 3, LONGEST_ATTEMPT)
        # An InputError here is the candidate's fault: the problem's constraints may leave nothing of it.
        with suppress(FalseObligation, InputError):
            try:
                if statement is not self.statement:
                    system = System(statement)
                    search.prove([*self._within_bounds(system), *self._holds_starts(system)])
                proof = search_trapping(statement, search)
                return proof if proof["verdict"] == "proved" else None
            except (Undecided, OutOfTime):
                self._unfinished += 1
        return None

    def _failure(self, proposals: Proposals | None) -> Undecided:
        if proposals is None:
            reason = "the bounds of a variable are equal, or too far apart for floats"
            return Undecided(f"No trapping region was found: {reason}.", facts={"reason": reason})
        runs, shares = proposals.runs, Shares(self.statement)
        *others, final = ["curved region" if shape == "curved" else shape for shape in self.shapes]
        shapes = f"{', '.join(others)} or {final}" if others else final
        fallback = f"no {shapes} that was tried could be proved"
        reason, run = proposals.obstacle() or (fallback, int(runs.stopped.argmax()) if runs.stopped.any() else None)
        lines = [f"No trapping region was found: {reason}."]
        facts: dict[str, Any] = {"reason": reason}
        if run is not None:
            ends = shares.complete(runs.path[[0, -1], : proposals.motion.size, run].T)
            start, end = (dict(zip(shares.names, point, strict=True)) for point in ends.T.tolist())
            defined = bool(np.isfinite(runs.ends[:, run]).all())
            facts["escape"] = {"from": start, "to": end if defined else None}
            fate = f"leaves the region, to {describe(end)}" if defined else "reaches a point where it is undefined"
            lines.append(f"In floats, the run from {describe(start)} {fate}.")
        if self._unfinished:
            lines.append(f"Candidates neither proved nor refuted: {self._unfinished}. Try a longer --timeout.")
        advice = "a wider region" if self.statement.get(RATE) is None else "a wider region or a smaller rate"
        return Undecided(*lines, f"This does not show that there is none. Try {advice}.", facts=facts)
