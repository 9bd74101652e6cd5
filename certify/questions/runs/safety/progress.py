"""How far the search for a proof of safety has come, and what is left to rule out."""

from collections.abc import Sequence

import numpy as np
from flint import fmpq

from certify.kernel.claims.sets import Shape
from certify.kernel.expressions.numbers import read_number
from certify.numerics.boxes import corners
from certify.numerics.floats import Array
from certify.numerics.sets import FloatSet
from certify.prover.budget import limited
from certify.prover.obligations import FalseObligation, Search
from certify.prover.outcomes import Undecided
from certify.questions.runs.long_run import LongRun

from .argument import Argument
from .refutation import Refuter

EXIT = 0  # a hazard is the number of an avoided cell, or this one: that runs leave T
FIRST_STEPS = 200
SHARE = 0.2  # of the time that is left, for the proof of one step


class Progress:
    """`domain` is what the cuts of `argument` leave of T, and `orbits` are runs from the start."""

    def __init__(self, argument: Argument, runs: LongRun, search: Search) -> None:
        self.argument, self.runs, self.floats, self.search = argument, runs, runs.floats, search
        self.claim, self.motion, self.region = runs.claim, runs.motion, runs.region
        self.hazards = [*([] if self.claim.until_exit else [EXIT]), *range(1, len(self.claim.avoid) + 1)]
        self.domain = self.region
        self._refuter = Refuter(runs.floats, search)
        self.orbits = self._refuter.challenge(FIRST_STEPS)
        self.has_still_walls = self._has_still_walls()

    def _has_still_walls(self) -> bool:
        """Whether a flow runs along a wall of T, which it can then keep only in the closed sense."""
        if not self.motion.is_flow or self.claim.until_exit:
            return False
        rim = self.region.rim(self.region, self.region.draw(200))
        moved = self.region.advanced(rim)
        x = moved[: self.motion.size]
        is_on_wall = ((x == self.region.low) | (x == self.region.high)).any(axis=0)
        before, after = self.region.slack_values(rim), self.region.slack_values(moved)
        is_on_wall |= (abs(after - before) + abs(before) < 1e-11).any(axis=0)
        return bool(is_on_wall.any())

    def brief(self) -> Search:
        return limited(self.search, SHARE)

    def seems_false(self, steps: int) -> bool:
        """Follows runs for longer. Raises Refuted."""
        self.orbits = self._refuter.challenge(steps)
        return bool(len(self.floats.failures(self.orbits)))

    def reached(self) -> Array:
        return np.hstack([self.floats.start_points, self.orbits.visited()])

    def confine(self, *shapes: Shape, keep: bool = False) -> bool:
        return self.review(self.argument.kept_in(shapes, self.brief()), keep)

    def review(self, argument: Argument | None, keep: bool = False) -> bool:
        """Takes up `argument` if it removes a hazard, which is the answer, or if it is one to `keep`."""
        if argument is None:
            return False
        cells, left = argument.state.cells, []
        domain = FloatSet.of_shape(self.motion, cells[-1].shape)
        for hazard in self.hazards:
            further = self._without(hazard, argument, domain)
            if further is None:
                left.append(hazard)
            argument = further or argument
        is_better = len(left) < len(self.hazards)
        if (is_better or keep) and (len(cells) == 1 or not left):
            self.argument, self.domain, self.hazards = argument, domain, left
        return is_better

    def _without(self, hazard: int, argument: Argument, domain: FloatSet) -> Argument | None:
        """The argument with the step that rules the hazard out, which is not tried if samples show it to be false."""
        if argument.state.stays if hazard == EXIT else hazard in argument.state.missed:
            return argument
        if self.dangers(hazard, domain, domain.draw(600)).size:
            return None
        if hazard == EXIT:
            return argument.staying(self.brief(), self.has_still_walls)
        return argument.missing(hazard, self.brief())

    def sees_danger(self) -> bool:
        return any(self.dangers(hazard, self.domain, self.domain.draw(600)).size for hazard in self.hazards)

    def dangers(self, hazard: int, domain: FloatSet, seeds: Array) -> Array:
        """Points of the domain, some near the seeds, at which the hazard strikes."""
        if hazard == EXIT:
            return self.region.exits(domain, seeds)
        avoided = domain & self.floats.avoid[hazard - 1]
        if not avoided.has_box:
            return seeds[:, :0]
        return avoided.project(np.hstack([seeds[:, ::2], avoided.draw(seeds.shape[1] // 2)]))

    def witnesses(self) -> Array:
        """Points at which the prover has found a goal to be false, or around which it was stuck."""
        system = self.claim.system
        blocks = [np.empty((len(system.coordinates), 0))]
        for failure in self.argument.failures:
            if sides := _located(failure):
                low, high = corners(map(sides.get, system.coordinates, system.on_box.box))
                blocks.append(low + (high - low) * self.motion.random.random((len(low), 30)))
        return self.motion.from_coordinates(np.unique(np.hstack(blocks), axis=1))

    def subsystem(self, hazard: int) -> tuple[str, ...]:
        """The variables that the hazard is about, and all that their motion depends on."""
        system, bits = self.claim.system, 0
        if hazard == EXIT:
            return tuple(system.state)
        cell = self.claim.avoid[hazard - 1]
        pending = [*cell.slacks, *(system.state[name] for name in cell.shape.bounds)]
        while pending:
            new = pending.pop().variables & ~bits
            bits |= new
            pending += [system.field[name] for name in system.state if new >> system.coordinate_of[name] & 1]
        return tuple(name for name in system.state if bits >> system.coordinate_of[name] & 1) or tuple(system.state)


def _located(failure: Exception) -> dict[str, Sequence[fmpq]]:
    """The ranges of the coordinates where a goal failed, as far as they are known."""
    if isinstance(failure, FalseObligation):
        return {label: [read_number(text)] * 2 for label, text in failure.witness["point"].items()}
    box = failure.facts.get("box", {}) if isinstance(failure, Undecided) else {}
    return {label: list(map(fmpq, ends)) for label, ends in box.items()}
