"""The order in which candidates are tried: boxes, then ellipsoids, then polytopes, then curved regions."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain

import numpy as np

from certify.numerics.equilibria import rest_points
from certify.numerics.floats import Array
from certify.numerics.motion import Motion
from certify.numerics.orbits import trace
from certify.numerics.sample import at_all_scales
from certify.numerics.sets import FloatSet
from certify.numerics.stability import spectral_gap

from . import ellipsoids, polytopes
from .boxes import Boxes
from .candidate import Candidate
from .curved import curved_candidates, holes
from .ellipsoids import Ellipsoid, Ellipsoids, from_linearisation, from_points
from .walls import Walls

RUNS, STEPS = 48, 400
MAX_EQUILIBRIA = 6
MAX_COMPARED = 4  # with more variables, an ellipsoid is much harder to prove than a box
SMALL = 0.005  # below this share of the problem's widths, one region is as small as another


class Proposals:
    """`required` has a column for each point that the region must contain. `runs` begin with those points."""

    def __init__(self, motion: Motion, required: Array, largest: bool) -> None:
        self.motion, self.required, self.largest = motion, required, largest
        points = at_all_scales(motion.random, motion.low, motion.high, 2000)
        starts = points[:, motion.in_region(points) & np.isfinite(motion.velocity(points)).all(axis=0)][:, :RUNS]
        self.equilibria = self._equilibria(starts)
        nudges = motion.width * motion.random.normal(size=(motion.size, 4)) * np.logspace(-3, -6, 4)
        nearby = [np.clip(point + nudges, motion.low, motion.high) for point in self.equilibria]
        region = FloatSet.of_shape(motion, motion.system.region.shape)
        self.runs = trace(region, motion.with_settings(np.hstack([required, starts, *nearby])), STEPS, to_settle=True)
        self._ends, self._late = self.runs.ends[: motion.size, ~self.runs.stopped], self.runs.late()[: motion.size]
        self.equilibria = self.equilibria or self._equilibria(self._ends)
        self._cuts = (True, False) if motion.statement.constraints else (False,)

    def _equilibria(self, starts: Array) -> list[Array]:
        """A column for each that is in T, the most stable first. Settings are at the middle of their ranges."""
        motion, count = self.motion, max(2, min(24, 300 // self.motion.size))
        points = rest_points(motion, starts[:, :count], (motion.least + motion.most) / 2, damped=True)
        points = points[:, motion.in_region(points[: motion.size])]
        order = np.argsort([-spectral_gap(each, motion.is_flow) for each in motion.jacobians(points)], kind="stable")
        return [points[: motion.size, [k]] for k in order[:MAX_EQUILIBRIA]]

    def obstacle(self) -> tuple[str, int | None] | None:
        """Why there seems to be no region of any shape, and the run that shows it."""
        escapes = self.runs.stopped
        if not len(escapes):
            return "no point was found in the region at which the system is defined", None
        if escapes[: self.required.shape[1]].any():
            return "the run from a point that it must contain escapes", int(escapes.argmax())
        if escapes.all():
            return f"all {len(escapes)} runs that were tried escape", 0
        return None

    def by_shape(self, shapes: Sequence[str]) -> list[Iterator[Candidate]]:
        """A stream of candidates for each shape. One ellipsoid goes first if it beats the first box by half."""
        makers = {"box": self._boxes, "ellipsoid": self._ellipsoids, "polytope": self._polytopes}
        streams = [makers.get(shape, self._curved)() for shape in shapes]
        if len(streams) > 1 and self.motion.size <= MAX_COMPARED and (box := next(streams[0], None)):
            streams[0] = chain([box], streams[0])
            if self._shortfall(box) > np.log(2) and (ellipsoid := next(streams[1], None)):
                streams[1] = chain([ellipsoid], streams[1])
                if self._shortfall(box) - self._shortfall(ellipsoid) > np.log(2):
                    streams.insert(0, iter([ellipsoid]))
        if len(streams) > 1 and not self.largest:
            return list(map(self._with_holes, streams))
        return streams

    def _with_holes(self, candidates: Iterator[Candidate]) -> Iterator[Candidate]:
        """In a plane, the first is tried without the surroundings of each equilibrium that runs keep away from."""
        for first in candidates:
            points = np.hstack([self.required, self._late])
            if self.motion.size == 2 and (walls := holes(self.motion, first, self.equilibria, points)):
                yield first._replace(walls=[*first.walls, *walls])
            yield from chain([first], candidates)

    def _curved(self) -> Iterator[Candidate]:
        if self.required.size:
            yield from curved_candidates(self.motion, self.equilibria, self.required, True)
            return
        starts = self.runs.starts[: self.motion.size, ~self.runs.stopped]
        for whole in (True, False) if self.largest else (False,):
            yield from curved_candidates(self.motion, self.equilibria, starts, whole)

    def _shortfall(self, candidate: Candidate) -> float:
        """The mean logarithm of the factors by which the candidate's widths fall short of the ideal."""
        shares = np.clip((candidate.high - candidate.low) / self.motion.width[:, 0], SMALL, 1)
        return float(np.log(1 / shares if self.largest else shares / SMALL).mean())

    @cached_property
    def _seeds(self) -> list[Array]:
        """Sets of points to grow a region around. Every convex trapping region holds an equilibrium."""
        if self.required.size:
            return [self.required]
        singles = self.equilibria or [end[:, None] for end in self._ends.T[:3]]
        return [np.hstack(singles), *singles] if self.largest and len(singles) > 1 else singles

    @cached_property
    def _guesses(self) -> list[Ellipsoid]:
        motion = self.motion
        local = [guess for point in self.equilibria if (guess := from_linearisation(motion, point)) is not None]
        fitted = from_points(motion, self._late)
        inscribed = Ellipsoid(motion.low + motion.width / 2, np.diag(motion.width[:, 0]))
        return [*local[:3], fitted, Ellipsoid(fitted.centre, np.eye(motion.size)), inscribed]

    def _grow(self, walls: Walls, room: float) -> Iterator[Candidate]:
        for seed in self._seeds:
            if (least := walls.around(seed, room)) is not None:
                yield from walls.candidates(least, self.largest)

    def _boxes(self) -> Iterator[Candidate]:
        for cut in self._cuts:
            for digits, room in (3, 1e-3), (5, 1e-7):
                yield from self._grow(Boxes(self.motion, digits, cut), room)

    def _ellipsoids(self) -> Iterator[Candidate]:
        if self.motion.size <= ellipsoids.MAX_SIZE:
            finder = Ellipsoids(self.motion, self.required, self.largest)
            for guess in self._guesses:
                yield from finder.candidates(guess)

    def _polytopes(self) -> Iterator[Candidate]:
        if 2 <= self.motion.size <= polytopes.MAX_SIZE:
            frames = [self._guesses[0].frame, self._guesses[-1].frame]
            for slanted in polytopes.directions(self.motion, frames):
                for cut in self._cuts:
                    yield from self._grow(polytopes.Polytopes(self.motion, slanted, cut), 2e-3)
