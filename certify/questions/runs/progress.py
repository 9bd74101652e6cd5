"""How far the search for a proof of safety has come, and what is left to rule out."""

from collections.abc import Sequence

import numpy as np
from flint import fmpq

from certify.kernel.claims.sets import Shape
from certify.kernel.expressions.numbers import read_number
from certify.numerics.floats import Array
from certify.numerics.rationals import approximate
from certify.prover.budget import limited
from certify.prover.obligations import FalseObligation, Search
from certify.prover.outcomes import Undecided
from certify.questions.find.zones import Zone

from .argument import Argument
from .refutation import Trials

EXIT = 0  # a hazard is the number of an avoided cell, or this one: that runs leave T
FIRST_STEPS = 200
SHARE = 0.2  # of the time that is left, for the proof of one step


class Progress:
    """`domain` is what the cuts of `argument` leave of T, and `orbits` are runs from the start."""

    def __init__(self, argument: Argument, trials: Trials, search: Search) -> None:
        self.argument, self.trials, self.search = argument, trials, search
        self.claim, self.motion, self.region = trials.claim, trials.motion, trials.region
        self.hazards = [*([] if self.claim.until_exit else [EXIT]), *range(1, len(self.claim.avoid) + 1)]
        self.domain = self.region
        self.orbits = trials.challenge(FIRST_STEPS, search)
        self.has_still_walls = self._has_still_walls()

    def _has_still_walls(self) -> bool:
        """Whether a flow runs along a wall of T, which it can then keep only in the closed sense."""
        if not self.motion.is_flow or self.claim.until_exit:
            return False
        rim = self.region.rim(self.region, self.region.draw(200))
        moved = self.region.advanced(rim)
        x = moved[: self.motion.size]
        is_on_wall = ((x == self.region.low) | (x == self.region.high)).any(axis=0)
        for part in self.region.parts:
            is_on_wall |= (abs(part.values(moved) - part.values(rim)) + abs(part.values(rim)) < 1e-11).any(axis=0)
        return bool(is_on_wall.any())

    def brief(self) -> Search:
        return limited(self.search, SHARE)

    def seems_false(self, steps: int) -> bool:
        """Follows runs for longer. Raises Refuted."""
        self.orbits = self.trials.challenge(steps, self.search)
        return bool(len(self.trials.failures(self.orbits)))

    def reached(self) -> Array:
        return np.hstack([self.trials.points, self.orbits.visited])

    def confine(self, *shapes: Shape, keep: bool = False) -> bool:
        return self.review(self.argument.kept_in(shapes, self.brief()), keep)

    def review(self, argument: Argument | None, keep: bool = False) -> bool:
        """Takes up `argument` if it removes a hazard, which is the answer, or if it is one to `keep`."""
        if argument is None:
            return False
        cells, left = argument.state.cells, []
        domain = Zone(self.motion, cells[-1].shape)
        for hazard in self.hazards:
            further, is_shown = None, argument.state.stays if hazard == EXIT else hazard in argument.state.missed
            if is_shown or not self.dangers(hazard, domain, domain.draw(600)).size:
                if hazard == EXIT:
                    further = argument.staying(self.brief(), self.has_still_walls)
                else:
                    further = argument.missing(hazard, self.brief())
            if further is None:
                left.append(hazard)
            argument = further or argument
        is_better = len(left) < len(self.hazards)
        if (is_better or keep) and (len(cells) == 1 or not left):
            self.argument, self.domain, self.hazards = argument, domain, left
        return is_better

    def dangers(self, hazard: int, domain: Zone, seeds: Array) -> Array:
        """Points of the domain, some near the seeds, at which the hazard strikes."""
        if hazard == EXIT:
            return self.region.exits(domain, seeds)
        avoided = domain & self.trials.avoided[hazard - 1]
        if not (avoided.low <= avoided.high).all():
            return seeds[:, :0]
        return avoided.project(np.hstack([seeds[:, ::2], avoided.draw(seeds.shape[1] // 2)]))

    def witnesses(self) -> Array:
        """Points at which the prover has found a goal to be false, or around which it was stuck."""
        system, motion = self.claim.system, self.motion
        places = [system.coordinate_of[name] for name in (*motion.names, *motion.system.settings)]
        blocks = [np.empty((len(places), 0))]
        for failure in self.argument.failures:
            if sides := _located(failure):
                box = [sides.get(system.coordinates[k], system.on_box.box[k]) for k in places]
                low, high = np.array([list(map(approximate, ends)) for ends in box]).T[:, :, None]
                blocks.append(low + (high - low) * motion.random.random((len(places), 30)))
        points = np.unique(np.hstack(blocks), axis=1)
        for row, name in enumerate(motion.names):
            if name not in system.index and name not in motion.relative:
                points[row] = motion.low[row] + motion.width[row] * points[row]
        return points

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
