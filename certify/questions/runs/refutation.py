"""Runs from the start in floats, and the checked run that refutes a claim when one of them fails."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from certify.kernel.claims.kinds.runs import verify
from certify.kernel.claims.runs import START, Runs
from certify.kernel.errors import InputError, OutOfTime, Rejected
from certify.kernel.expressions.arithmetic import LADDER
from certify.kernel.expressions.syntax import parse
from certify.kernel.goals.checker import Checker
from certify.numerics.floats import Array
from certify.prover.obligations import Search
from certify.prover.outcomes import Undecided
from certify.questions.find.candidate import short_text
from certify.questions.find.motion import Motion
from certify.questions.find.orbits import Orbits, Switch, trace
from certify.questions.find.search import describe
from certify.questions.find.zones import Zone

RUNS, MAX_TRIED = 240, 8
SHARE = 0.3  # of the time that is left, for enclosing runs
BLUR = 1e-9  # samples of the start may be this far outside it
FLOW_STEPS = 100, 2000


class Refuted(Exception):
    """`proof` is the whole proof section."""

    def __init__(self, proof: dict[str, Any]) -> None:
        super().__init__(proof)
        self.proof = proof


class Trials:
    """The claim's sets in floats."""

    def __init__(self, claim: Runs, motion: Motion) -> None:
        self.claim, self.motion, statement = claim, motion, claim.statement
        self.region = Zone(motion, claim.system.region.shape)
        self.shapes = statement.get(START) or [claim.system.region.shape]
        self.starts = [Zone(motion, shape, cut=False) for shape in self.shapes]
        if claim.until_exit:
            self.starts = [zone & self.region for zone in self.starts]
        self._tried: list[dict[str, Any]] = []
        self.avoided = [Zone(motion, cell.shape) for cell in claim.avoid]
        self.points = np.hstack([zone.sample(max(1200 // len(self.starts), 50)) for zone in self.starts])
        self.points = motion.random.permutation(self.points, axis=1)

    def in_start(self, seeds: Array) -> Array:
        return np.hstack([zone.project(seeds) for zone in self.starts])

    def is_safe(self, points: Array) -> Array:
        safe = self.region.contains(points, BLUR)
        for zone in self.avoided:
            safe &= ~zone.contains(points, BLUR)
        return safe

    def follow(self, starts: Array, steps: int, history: list[Array] | None = None) -> Orbits:
        """`history` gets the settings of each step."""
        switch = self._switch(starts.shape[1], [] if history is None else history)
        return trace(self.region, starts, min(steps, self.claim.steps or steps), self.is_safe, switch)

    def _switch(self, count: int, history: list[Array]) -> Switch | None:
        """A third of the runs keep their parameters, a third switch at random, and a third drive outward."""
        motion, fixed = self.motion, len(self.claim.statement.family)
        if not self.claim.statement.ranged:
            return None
        kind, middle = np.arange(count) % 3, motion.low + motion.width / 2

        def outward(points: Array) -> Array:
            offsets, move = (points[: motion.size] - middle) / motion.width, motion.moves.values(points) / motion.width
            return np.asarray((move * (offsets if motion.is_flow else offsets + move / 2)).sum(axis=0))

        def switch(step: int, points: Array) -> Array:
            trial = points.copy()
            trial[motion.size + fixed :] = self.region.draw(count)[motion.size + fixed :]
            taken = (kind == 1) | ((kind == 2) & (outward(trial) > outward(points)))
            history.append(np.where(taken, trial, points)[motion.size :])
            return history[-1]

        return switch

    def failures(self, orbits: Orbits) -> Array:
        """The runs that seem to refute the claim, the shortest first."""
        failed = orbits.stopped
        if self.claim.until_exit:
            failed = failed & (self.region.contains(orbits.ends) | np.isnan(orbits.ends).any(axis=0))
        return np.flatnonzero(failed)[orbits.lengths[failed].argsort(kind="stable")]

    def challenge(self, steps: int, search: Search) -> Orbits:
        """Follows runs from the start. Raises Refuted if one is shown to fail."""
        search.activity.append("following runs in floats")
        starts = self.points[:, ~self.is_safe(self.points)]
        starts = np.hstack([starts[:, :RUNS], self.points[:, :RUNS]])
        orbits = self.follow(starts, steps)
        if len(failed := self.failures(orbits)):
            chosen = np.hstack([failed[:MAX_TRIED], failed[:: 1 + len(failed) // MAX_TRIED]])
            # More precision does not help the enclosure of a flow.
            checker = Checker(LADDER[:1] if self.motion.is_flow else LADDER, SHARE * search.checker.remaining())
            with suppress(OutOfTime):
                for proof in self._proofs(orbits.starts[:, chosen], steps):
                    if proof not in self._tried:
                        self._tried.append(proof)
                        with suppress(Rejected, InputError):
                            verify(self.claim.statement, proof, checker)
                            raise Refuted(proof)
        return orbits

    def _proofs(self, starts: Array, steps: int) -> Iterator[dict[str, Any]]:
        """Short decimals first. A point on a curved wall is rounded off it, so some are moved inward."""
        n, centre = self.motion.size, np.median(self.points, axis=1, keepdims=True)
        drawn_in = starts.copy()
        drawn_in[:n] += 1e-4 * (centre - starts)[:n]
        for points, digits in (starts, 3), (drawn_in, 7), (starts, 14):
            rounded = np.vectorize(lambda x, digits=digits: float(f"{x:.{digits}g}"))(np.repeat(points, 3, axis=1))
            history: list[Array] = []
            orbits = self.follow(rounded, steps, history)
            tried = {tuple(rounded[:, run]): run for run in self.failures(orbits)}
            for run in list(tried.values())[:MAX_TRIED]:
                yield from self._run(orbits, run, [settings[:, run] for settings in history])

    def _run(self, orbits: Orbits, run: int, history: list[Array]) -> Iterator[dict[str, Any]]:
        motion, statement, end = self.motion, self.claim.statement, orbits.ends[:, [run]]
        first, length = orbits.starts[:, run], orbits.lengths[run]
        values = dict(zip(motion.system.settings, map(short_text, first[motion.size :]), strict=True))
        hints: dict[str, Any] = {"from": dict(zip(motion.names, self._terms(first), strict=True))}
        if statement.family:
            hints["constants"] = {name: values[name] for name in statement.family}
        if statement.ranged:
            course = history[: int(length)] if length and not motion.is_flow else [first[motion.size :]]
            hints["parameters"] = self._changes(course)
        if np.isnan(end).any():
            yield {"verdict": "undefined", "run": hints | {"steps": max(int(length) - 1, 0), "fails": "undefined"}}
            return
        met = [k for k, zone in enumerate(self.avoided, 1) if zone.contains(end, BLUR)[0]]
        hints["fails"] = met[0] if met else "leaves"
        if not (motion.is_flow and length):
            yield {"verdict": "refuted", "run": hints | {"steps": int(length)}}
            return
        for count in FLOW_STEPS:
            for stretch in 1, 1.05:
                pace = f"{stretch * length / count:.4g}"
                yield {"verdict": "refuted", "run": hints | {"steps": count, "pace": short_text(float(pace))}}

    def _changes(self, course: list[Array]) -> list[Any]:
        statement, changes = self.claim.statement, list[Any]()
        for step, settings in enumerate(course):
            values = dict(zip(statement.ranged, map(short_text, settings[len(statement.family) :]), strict=True))
            if not changes or values != changes[-1][1]:
                changes.append([step, values])
        return changes

    def _terms(self, point: Array) -> Iterator[str]:
        """The text of each variable. One that is on a bound of the start is that bound, which may be irrational."""
        motion, statement = self.motion, self.claim.statement
        for name, value, (width,) in zip(motion.names, point, motion.width, strict=False):
            low, high = statement.region[name]
            text = (
                f"({low}) + {short_text(value)}*(({high}) - ({low}))" if name in motion.relative else short_text(value)
            )
            ends = [end for shape in self.shapes for end in shape.bounds.get(name, (low, high))]
            values = motion.system.fixed([*ends, parse(text)], point[motion.size :, None])[:, 0]
            near = [end for end, at in zip(ends, values, strict=False) if abs(at - values[-1]) <= 1e-12 * width]
            yield str(near[0]) if near else text

    def report(self, orbits: Orbits, reason: str) -> Undecided:
        """Says why there is no verdict, and shows the run that fails or comes nearest to failing."""
        n, failed = self.motion.size, self.failures(orbits)
        if len(failed):
            run, length = failed[0], orbits.lengths[failed[0]]
            moment = f"time {length:.4g}" if self.motion.is_flow else f"step {int(length)}"
            fate = f"fails at {moment}, which could not be confirmed rigorously. It ends"
        else:
            run, fate = self._nearest(orbits), "comes nearest to failing, and no run that was tried fails. It passes"
        first, last = (self._state(points[:, [run]]) for points in (orbits.starts, orbits.ends))
        if not len(failed):
            visited = self.follow(orbits.starts[:, [run]], 400).visited
            last = self._state(visited[:, [self._clearance(visited).argmin()]])
        ends = last if np.isfinite(orbits.ends[:n, run]).all() else None
        facts = {"part": "safety", "reason": reason, "run": {"from": first, "to": ends}}
        shown = f"In floats, the run from {describe(first)} {fate} at {describe(last)}."
        return Undecided(f"Safety was not proved: {reason}.", shown, facts=facts)

    def _nearest(self, orbits: Orbits) -> int:
        points, least = orbits.starts, self._clearance(orbits.starts)
        for steps in 1, 2, 4, 8, 16, 32, 64:
            points = self.follow(points, steps).ends
            least = np.fmin(least, np.where(self.is_safe(points), self._clearance(points), np.inf))
        return int(least.argmin())

    def _clearance(self, points: Array) -> Array:
        """The distance from an avoided point, or from the region's bounds, as a share of the widths."""
        motion, n = self.motion, self.motion.size
        gaps = [np.full(points.shape[1], np.inf)]
        if not self.claim.until_exit:
            gaps.append((np.minimum(points[:n] - motion.low, motion.high - points[:n]) / motion.width).min(axis=0))
        for zone in self.avoided:
            moved, arrived = zone.pull(points)
            gaps.append(np.where(arrived, abs((moved - points)[:n] / motion.width).max(axis=0), np.inf))
        return np.asarray(np.fmin.reduce(gaps))

    def _state(self, point: Array) -> dict[str, float]:
        system = self.motion.system
        values = system.functions(list(system.state.values())).values(point)
        return dict(zip(self.motion.names, values[:, 0].tolist(), strict=True))
