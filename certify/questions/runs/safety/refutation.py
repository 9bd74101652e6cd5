"""From a run that fails in floats to one that the kernel confirms."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from certify.kernel.claims.kinds.runs import verify
from certify.kernel.errors import InputError, OutOfTime, Rejected
from certify.kernel.expressions.arithmetic import LADDER
from certify.kernel.expressions.syntax import parse
from certify.kernel.goals.checker import Checker
from certify.numerics.decimals import (
    written,
)
from certify.numerics.floats import Array
from certify.numerics.orbits import Orbits
from certify.numerics.sets import BLUR
from certify.prover.obligations import Search
from certify.questions.runs.claim import FloatClaim

RUNS, MAX_TRIED = 240, 8
SHARE = 0.3  # of the time that is left, for enclosing runs
FLOW_STEPS = 100, 2000


class Refuted(Exception):
    """`proof` is the whole proof section."""

    def __init__(self, proof: dict[str, Any]) -> None:
        super().__init__(proof)
        self.proof = proof


class Refuter:
    def __init__(self, floats: FloatClaim, search: Search) -> None:
        self.floats, self.motion, self.statement, self.search = floats, floats.motion, floats.claim.statement, search
        self._tried: list[dict[str, Any]] = []

    def challenge(self, steps: int) -> Orbits:
        """Follows runs from the start. Raises Refuted if one is shown to fail."""
        self.search.activity.append("following runs in floats")
        floats, points = self.floats, self.floats.start_points
        orbits = floats.follow(np.hstack([points[:, ~floats.is_safe(points)][:, :RUNS], points[:, :RUNS]]), steps)
        if len(failed := floats.failures(orbits)):
            chosen = np.hstack([failed[:MAX_TRIED], failed[:: 1 + len(failed) // MAX_TRIED]])
            with suppress(OutOfTime):
                self._confirm(self._proofs(orbits.starts[:, chosen], steps))
        return orbits

    def _confirm(self, proofs: Iterator[dict[str, Any]]) -> None:
        # More precision does not help the enclosure of a flow.
        checker = Checker(LADDER[:1] if self.motion.is_flow else LADDER, SHARE * self.search.checker.remaining())
        for proof in proofs:
            if proof not in self._tried:
                self._tried.append(proof)
                with suppress(Rejected, InputError):
                    verify(self.statement, proof, checker)
                    raise Refuted(proof)

    def _proofs(self, starts: Array, steps: int) -> Iterator[dict[str, Any]]:
        """Short decimals first. A point on a curved wall is rounded off it, so some are moved inward."""
        n, centre = self.motion.size, np.median(self.floats.start_points, axis=1, keepdims=True)
        drawn_in = starts.copy()
        drawn_in[:n] += 1e-4 * (centre - starts)[:n]
        for points, digits in (starts, 3), (drawn_in, 7), (starts, 14):
            rounded = np.vectorize(lambda x, digits=digits: float(f"{x:.{digits}g}"))(np.repeat(points, 3, axis=1))
            history: list[Array] = []
            orbits = self.floats.follow(rounded, steps, history)
            tried = {tuple(rounded[:, run]): run for run in self.floats.failures(orbits)}
            for run in list(tried.values())[:MAX_TRIED]:
                yield from self._run(orbits, run, [settings[:, run] for settings in history])

    def _run(self, orbits: Orbits, run: int, history: list[Array]) -> Iterator[dict[str, Any]]:
        motion, statement, end = self.motion, self.statement, orbits.ends[:, [run]]
        first, length = orbits.starts[:, run], orbits.lengths[run]
        values = dict(zip(motion.settings, map(written, first[motion.size :]), strict=True))
        hints: dict[str, Any] = {"from": dict(zip(motion.names, self._terms(first), strict=True))}
        if statement.family:
            hints["constants"] = {name: values[name] for name in statement.family}
        if statement.ranged:
            course = history[: int(length)] if length and not motion.is_flow else [first[motion.size :]]
            hints["parameters"] = self._changes(course)
        if np.isnan(end).any():
            yield {"verdict": "undefined", "run": hints | {"steps": max(int(length) - 1, 0), "fails": "undefined"}}
            return
        met = [k for k, cell in enumerate(self.floats.avoid, 1) if cell.contains(end, BLUR)[0]]
        hints["fails"] = met[0] if met else "leaves"
        if not (motion.is_flow and length):
            yield {"verdict": "refuted", "run": hints | {"steps": int(length)}}
            return
        for count in FLOW_STEPS:
            for stretch in 1, 1.05:
                pace = written(stretch * length / count, 4)
                yield {"verdict": "refuted", "run": hints | {"steps": count, "pace": pace}}

    def _changes(self, course: list[Array]) -> list[Any]:
        statement, changes = self.statement, list[Any]()
        for step, settings in enumerate(course):
            values = dict(zip(statement.ranged, map(written, settings[len(statement.family) :]), strict=True))
            if not changes or values != changes[-1][1]:
                changes.append([step, values])
        return changes

    def _terms(self, point: Array) -> Iterator[str]:
        """The text of each variable. One that is on a bound of the start is that bound, which may be irrational."""
        motion, statement = self.motion, self.statement
        for name, value, (width,) in zip(motion.names, point, motion.width, strict=False):
            low, high = statement.region[name]
            text = written(value)
            if name in motion.relative:
                text = f"({low}) + {text}*(({high}) - ({low}))"
            ends = [end for shape in self.floats.start_shapes for end in shape.bounds.get(name, (low, high))]
            values = motion.fixed([*ends, parse(text)], point[motion.size :, None])[:, 0]
            near = [end for end, at in zip(ends, values, strict=False) if abs(at - values[-1]) <= 1e-12 * width]
            yield str(near[0]) if near else text
