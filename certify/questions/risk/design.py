"""Proposes barriers: one along a direction for each hazard, or one on a grid for all of them.

A barrier is a sum of exponentials. Rays or the grid give their slopes, and linear programs their weights at each knot.
"""

from collections.abc import Callable, Iterator, Sequence
from math import ceil, log
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq

from certify.kernel.expressions.numbers import write_number
from certify.kernel.goals.goal import Goal
from certify.numerics.decimals import written
from certify.numerics.floats import Array

from .grid import Grid
from .knots import FEW_STEPS, Tail, find_tail, finite_knots
from .mean import Fence
from .rays import Ray, directions
from .steps import NoisySteps
from .weights import MAX_LEVEL, Fit, Knots, Samples, Weights

MARGINS = 0.04, 0.15, 0.3  # room for the prover, as a share of each term's rise or fall
COSTLY_MARGIN, COSTLY_EXPONENT = 0.45, 90.0
WORK = 5e6  # microseconds, for all rays together or for a grid
MANY = 6  # distinct hazards, past which each gets a coarser search
GRID_STAGES = 4

Layout = tuple[Array, Knots, Tail | None]  # the first is the slopes


class Proposal(NamedTuple):
    """The hint for a barrier, and the logarithm of its bound."""

    hint: dict[str, Any]
    risk: float


NOTHING = Proposal({}, MAX_LEVEL)


class Design(NamedTuple):
    """`slopes` has an entry for each term: a number along a ray, and otherwise a row."""

    slopes: Array
    knots: Knots
    weights: Weights
    tail: Tail | None

    def proposal(self, steps: NoisySteps, covers: list[str], among: Sequence[int]) -> Proposal:
        """For slopes in the coordinates `among`."""
        (scale, origin), times, weights, terms = steps.units(among), list(self.knots.times), self.weights, []
        for slopes, offsets in zip(self.slopes / scale, weights.offsets.T, strict=True):
            at_knots = zip(times, np.resize(offsets - slopes @ origin, len(times)), strict=True)
            if present := {str(time): _above(offset) for time, offset in at_knots if np.isfinite(offset)}:
                terms.append({"slopes": _named(steps, among, slopes), "offsets": present})
        leaks = list(map(_above, weights.leaks))
        hint = {"covers": covers, "times": times, "terms": terms, "start": _above(weights.start), "leaks": leaks}
        if self.tail is None:
            return Proposal(hint, weights.risk)
        return Proposal(hint | {"tail": self.tail.hint}, float(np.logaddexp(weights.risk, self.tail.risk)))


class Designer:
    """`enough` is the logarithm of a risk that need not be improved on. `margin` is room for the prover."""

    def __init__(self, steps: NoisySteps, hazards: dict[str, Goal], anchor: Array, enough: float) -> None:
        self.steps, self.runs, self.hazards, self.anchor, self.enough = steps, steps.runs, hazards, anchor, enough
        self.rays = {name: list(self._rays(goal)) for name, goal in hazards.items()}
        self._distinct = len({ray.signature for rays in self.rays.values() for ray in rays})
        self._is_crowded = len(hazards) > 4 * MANY
        self._ambition = 1 if self._is_crowded else 4

    def _rays(self, hazard: Goal) -> Iterator[Ray]:
        self.runs.check_time()
        found = {tuple(way.items()): way for way in directions(self.steps, hazard, self.anchor)}
        for way in found.values():
            if (ray := Ray(self.steps, self.anchor, way, hazard)).is_usable:
                yield ray
                if nearer := ray.within_basin():
                    yield nearer

    def along_rays(self, names: Sequence[str], margin: float) -> dict[str, Proposal]:
        """For each of these hazards. Rays with one signature share a design."""
        distinct = {ray.signature: ray for name in names for ray in self.rays[name]}
        designs = {signature: self._design_along(ray, margin) for signature, ray in distinct.items()}
        proposals = {}
        for name in names:
            pairs = [(ray, design) for ray in self.rays[name] if (design := designs[ray.signature])]
            found = (self._placed(name, ray, design, margin > MARGINS[0]) for ray, design in pairs)
            proposals[name] = min(found, key=lambda proposal: proposal.risk, default=NOTHING)
        return proposals

    def _design_along(self, ray: Ray, margin: float) -> Design | None:
        room = 10 * (margin - MARGINS[0])  # for spikes between the samples, once a barrier has failed
        is_coarse, enough = self._distinct > MANY, self.enough - log(len(self.hazards)) - room
        stages, spacing, steepest = (6 if is_coarse else 14), 0.3, np.inf
        if self.steps.is_scheduled:
            spacing, margin = 0.6, 2 * margin + (COSTLY_MARGIN / 1.5 if is_coarse else 0)
        if is_coarse or self._is_crowded:
            spacing = 0.9
        if ray.is_costly:
            spacing, margin, steepest = 1.2, COSTLY_MARGIN + margin / 2, COSTLY_EXPONENT / ray.width
        if self.runs.steps is not None:
            slopes = ray.slopes(spacing, min(steepest, ray.steepest(self.runs.steps - 1)))
            tail, choices = None, finite_knots(self.steps, self.runs.steps, stages, may_vary=not is_coarse)
        elif tail := find_tail([ray], stages, margin, self.enough, self._ambition):
            slopes = np.append(ray.slopes(spacing, 2 * tail.slopes[0]), tail.slopes)
            choices = [tail.knots(len(slopes))]
        else:
            return None
        best = _best_weights(ray.samples(slopes), choices, margin, enough, WORK / self._distinct, self.runs.check_time)
        return best and Design(slopes, best[0], best[1].loosened(room), tail)

    def _placed(self, name: str, ray: Ray, design: Design, may_fence: bool) -> Proposal:
        """A slanted fence slows the prover, so it waits until the barrier has failed without one."""
        design = design._replace(slopes=np.outer(design.slopes, ray.direction))
        proposal = design.proposal(self.steps, [name], ray.among)
        if ray.last < ray.farthest and (len(ray.among) == 1 or may_fence):
            proposal.hint["fence"] = _fence_hint(self.steps, ray.among, Fence(ray.direction, ray.last))
        return proposal

    def on_grid(self, grid: Grid, margin: float, coarseness: float, check_time: Callable[[], None]) -> Proposal:
        is_plane = len(grid.among) == 2
        enough = self.enough - (1 if is_plane else 4)
        depth = log(self.runs.steps or 1) - enough
        if not (layout := self._layout(grid, margin, coarseness, depth)):
            return NOTHING
        slopes, knots, tail = layout
        if not (best := _best_weights(grid.samples(slopes, depth), [knots], margin, enough, WORK, check_time)):
            return NOTHING
        _, weights = best
        if grid.is_fitted:  # it may dip between the points of the grid
            room = 0.2 if is_plane else 0.7
            lift = room - min(grid.lowest_level(slopes, offsets) for offsets in weights.offsets)
            weights = weights.scaled(lift).loosened(max(room, self.enough - weights.risk - lift - 1e-6))
        proposal = Design(slopes, knots, weights, tail).proposal(self.steps, list(self.hazards), grid.among)
        if grid.fence is not None:
            proposal.hint["fence"] = _fence_hint(self.steps, grid.among, grid.fence)
        return proposal

    def _layout(self, grid: Grid, margin: float, spacing: float, depth: float) -> Layout | None:
        """A grid that is fitted to the runs has a steady barrier: what falls in one step falls in a shorter one."""
        count = self.runs.steps
        if count is not None and grid.is_fitted and count > FEW_STEPS:
            return grid.slopes(0, 9, spacing, depth), Knots([0, count], steady=True), None
        if len(grid.among) > 2:  # any other barrier would be too large to find
            return None
        if count is not None:
            (knots,) = finite_knots(self.steps, count, GRID_STAGES, may_vary=False)
            slopes = grid.slopes(0, 9, spacing) if knots.steady else grid.slopes(knots.times[-2], 60, 1.5 * spacing)
            return slopes, knots, None
        if grid.is_fitted or not all(self.rays.values()):
            return None
        rays = [own[0] for own in self.rays.values()]
        if not (tail := find_tail(rays, GRID_STAGES, margin, self.enough, self._ambition)):
            return None
        ways = [[ray.way.get(index, 0) for index in grid.among] for ray in rays]
        slopes = np.vstack([grid.slopes(tail.times[-2], 0, 1.5 * spacing), np.diag(tail.slopes) @ ways])
        return slopes, tail.knots(len(slopes)), tail


def _fence_hint(steps: NoisySteps, among: Sequence[int], fence: Fence) -> dict[str, Any]:
    scale, origin = steps.units(among)
    slopes = fence.slopes / scale
    return {"slopes": _named(steps, among, slopes), "limit": written(float(fence.limit + slopes @ origin), 12)}


def _best_weights(
    samples: Samples, choices: list[Knots], margin: float, enough: float, work: float, check_time: Callable[[], None]
) -> tuple[Knots, Weights] | None:
    best: tuple[Knots, Weights] | None = None
    if samples.is_empty:
        return None
    for knots in choices:
        found = Fit(samples, knots, margin).best(enough, work / len(choices), check_time)
        if found is not None and np.isfinite(found.risk) and (best is None or found.risk < best[1].risk - 1):
            best = knots, found
        if best is not None and best[1].risk <= max(enough, 2 - MAX_LEVEL):
            break
    return best


def _named(steps: NoisySteps, among: Sequence[int], slopes: Array) -> dict[str, str]:
    return {steps.names[index]: written(slope, 10) for index, slope in zip(among, slopes, strict=True) if slope}


def _above(value: float) -> str:
    return write_number(fmpq(ceil(value * 10_000), 10_000))
