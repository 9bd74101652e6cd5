"""Proposes barriers: one along a direction for each hazard, or one in the plane for all of them."""

from collections.abc import Callable, Iterator, Sequence
from math import ceil, log
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq

from certify.kernel.claims.principles.expectation import decay_of
from certify.kernel.expressions.numbers import write_number
from certify.kernel.goals.goal import Goal
from certify.numerics.program import Array
from certify.numerics.rationals import approximate, to_digits

from .geometry import Formulas, Geometry, Growth
from .mixture import MAX_LEVEL, SPARE, Fit, Mixture, Plan, log_sum
from .terrains import RAY_POINTS, Ground, Plane, Ray, directions

MARGINS = 0.04, 0.15, 0.3  # room for the prover, as a share of each term's rise or fall
COSTLY_MARGIN, COSTLY_EXPONENT = 0.45, 90.0
FEW_STEPS = 12  # each of which gets a knot
RAY_WORK, PLANE_WORK = 5e6, 5e6  # microseconds, for all rays together and for the plane
MANY = 6  # distinct hazards, past which each gets a coarser search
LEAST_DEPTH = 50.0


class Proposal(NamedTuple):
    """The hint for a barrier, and the logarithm of its bound."""

    hint: dict[str, Any]
    risk: float


NOTHING = Proposal({}, MAX_LEVEL)


class Tail(NamedTuple):
    """A term that falls wherever its exponent is above -gain/size, if its slope is `scale`/size."""

    scale: float
    gain: float
    excess: float


class Solved(NamedTuple):
    """A barrier along a ray, which serves every ray with the same signature."""

    slopes: Array
    plan: Plan
    mixture: Mixture
    tail: dict[str, str] | None
    risk: float


def decimal(value: float, digits: int = 9) -> str:
    return write_number(to_digits(value, digits))


class Designer:
    """`enough` is the logarithm of a risk that need not be improved on. `margin` is room for the prover."""

    def __init__(self, geometry: Geometry, hazards: dict[str, Goal], anchor: Array, enough: float) -> None:
        self.geometry, self.runs, self.hazards, self.anchor, self.enough = (
            geometry,
            geometry.runs,
            hazards,
            anchor,
            enough,
        )
        self.is_scheduled = bool(self.runs.size.node.variables >> self.runs.clock & 1)
        self.rays = {name: list(self._rays(goal)) for name, goal in hazards.items()}

    def _rays(self, hazard: Goal) -> Iterator[Ray]:
        self.runs.check_time()
        found = {tuple(way.items()): way for way in directions(self.geometry, hazard, self.anchor)}
        rays = (Ray(self.geometry, hazard, self.anchor, way) for way in found.values())
        return (ray for ray in rays if ray.is_usable)

    def is_coupled_pair(self) -> bool:
        """Whether a barrier in the plane may do better than those along rays."""
        if len(self.geometry.names) != 2:
            return False
        moved_by = [set(Growth(self.geometry, [index]).inputs) - {index} for index in self.geometry.names]
        return bool(self.runs.avoid or self.geometry.region.given) or not self.geometry.names.keys().isdisjoint(
            set().union(*moved_by)
        )

    def along_rays(self, names: Sequence[str], margin: float) -> dict[str, Proposal]:
        distinct = {ray.signature: ray for name in names for ray in self.rays[name]}
        count = len({ray.signature for rays in self.rays.values() for ray in rays})
        enough = self.enough - log(len(self.hazards))
        solved = {key: self._solve(ray, margin, enough, count) for key, ray in distinct.items()}
        proposals = {}
        for name in names:
            found = [
                self._along(name, ray, own, margin > MARGINS[0])
                for ray in self.rays[name]
                if (own := solved[ray.signature])
            ]
            proposals[name] = min(found, key=lambda proposal: proposal.risk, default=NOTHING)
        return proposals

    def _along(self, name: str, ray: Ray, solved: Solved, may_fence: bool) -> Proposal:
        """A slanted fence slows the prover, so it waits until the barrier has failed without one."""
        hint = self._hint([name], ray.among, np.outer(solved.slopes, ray.direction), solved.plan, solved.mixture)
        if ray.last < ray.farthest and (len(ray.among) == 1 or may_fence):
            scale, origin = self.geometry.units(ray.among)
            slopes = ray.direction / scale
            hint["fence"] = {"slopes": self._named(ray.among, slopes), "limit": decimal(ray.last + slopes @ origin, 12)}
        return Proposal(hint | ({"tail": solved.tail} if solved.tail else {}), solved.risk)

    def _solve(self, ray: Ray, margin: float, enough: float, count: int) -> Solved | None:
        is_coarse = count > MANY
        stages, tail, tail_risk = (6 if is_coarse else 14), None, -np.inf
        spacing = 0.6 if self.is_scheduled else 0.3
        if is_coarse or len(self.hazards) > 4 * MANY:
            spacing = 0.9
        if self.is_scheduled:
            margin = 2 * margin + (COSTLY_MARGIN / 1.5 if is_coarse else 0)
        steepest = np.inf
        if ray.is_costly:
            spacing, margin, steepest = 1.2, COSTLY_MARGIN + margin / 2, COSTLY_EXPONENT / ray.width
        if self.runs.steps is None:
            if (ending := self._ending([ray], stages, margin)) is None:
                return None
            times, (slope,), tail, tail_risk = ending
            slopes = np.append(ray.ladder(spacing, 2 * slope), slope)
            plans = [Plan(times, last=np.append(np.full(len(slopes) - 1, -np.inf), _touching(ray, slope)))]
        else:
            slopes = ray.ladder(spacing, min(steepest, ray.steepest(self.runs.steps - 1)))
            plans = self._plans(self.runs.steps, stages, may_vary=not is_coarse)
        best = self._best(ray.ground(slopes), plans, margin, enough, RAY_WORK / count, self.runs.check_time)
        return best and Solved(slopes, *best, tail, float(np.logaddexp(best[1].risk, tail_risk)))

    def in_plane(self, margin: float, coarseness: float, check_time: Callable[[], None]) -> Proposal:
        plane, steps = Plane(self.geometry, list(self.hazards.values()), self.anchor), self.runs.steps
        tail, tail_risk = None, -np.inf
        if steps is None:
            rays = [own[0] for own in self.rays.values() if own]
            if len(rays) < len(self.rays) or (ending := self._ending(rays, 4, margin)) is None:
                return NOTHING
            times, steepness, tail, tail_risk = ending
            own = [[dict(zip(r.among, r.direction, strict=True)).get(i, 0) for i in plane.among] for r in rays]
            slopes = np.vstack(
                [plane.slopes(times[-2], 0, 1.5 * coarseness), np.array(own) * np.array(steepness)[:, None]]
            )
            offsets = list(map(_touching, rays, steepness))
            plans = [Plan(times, last=np.append(np.full(len(slopes) - len(rays), -np.inf), offsets))]
        else:
            plans = self._plans(steps, 4, may_vary=False)
            slopes = (
                plane.slopes(0, 9, coarseness)
                if plans[0].steady
                else plane.slopes(plans[0].times[-2], 60, 1.5 * coarseness)
            )
        ground = plane.ground(slopes)
        if not all(map(len, ground.terrain[:-1])) or not (
            best := self._best(ground, plans, margin, self.enough, PLANE_WORK, check_time)
        ):
            return NOTHING
        hint = self._hint(list(self.hazards), plane.among, slopes, *best)
        return Proposal(hint | ({"tail": tail} if tail else {}), float(np.logaddexp(best[1].risk, tail_risk)))

    def _best(
        self,
        ground: Ground,
        plans: Sequence[Plan],
        margin: float,
        enough: float,
        work: float,
        check_time: Callable[[], None],
    ) -> tuple[Plan, Mixture] | None:
        best: tuple[Plan, Mixture] | None = None
        for plan in plans:
            found = Fit(ground.terrain, plan, margin).best(enough, work / len(plans), check_time)
            if found is not None and np.isfinite(found.risk) and (best is None or found.risk < best[1].risk - 1):
                best = plan, found
            if best is not None and best[1].risk <= max(enough, 2 - MAX_LEVEL):
                break
        return best

    def _plans(self, steps: int, stages: int, may_vary: bool) -> list[Plan]:
        if steps <= FEW_STEPS:
            return [Plan(range(steps + 1))]
        if self.is_scheduled:
            return [Plan(self._times(steps, stages))]
        plans = [Plan([0, steps], steady=True)]
        if may_vary and steps * self.geometry.size(0) < 100:  # a run this short may not have settled
            plans.append(Plan(sorted({steps * k // 8 for k in range(9)})))
        return plans

    def _times(self, end: int, stages: int) -> list[int]:
        """Knots between which the size falls by equal factors, if it falls as a power, and which crowd at the start."""
        first, second = self.geometry.size(np.array([0, 1]))
        span = float(np.clip(0.3 / abs(np.log(first / second)), 1, end))
        inner = np.geomspace(span, end + span, stages + 1)[1:-1] - span
        return sorted({0, end, *map(round, inner.tolist())})

    def _ending(
        self, rays: Sequence[Ray], stages: int, margin: float
    ) -> tuple[list[int], list[float], dict[str, str], float] | None:
        """Knots up to a step from which one term for each ray will do; their slopes; the hint; the tail's risk."""
        decay = approximate(decay_of(self.runs, 1, fmpq(1))[0])
        tails = [self._tail(ray, margin) for ray in rays]
        if not decay > 0 or not (gain := min(tail.gain for tail in tails)) > 0:
            return None
        ambition = 1 if len(self.hazards) > 4 * MANY else 4  # stages can win several times the exponent of the tail
        wanted = np.clip(
            min(ambition * gain / float(self.geometry.size(0)), 20 - self.enough),
            LEAST_DEPTH + 2 / decay,
            MAX_LEVEL + 30,
        )
        steps = np.unique(np.geomspace(1, 1e15, 400).round())
        if not len(late := steps[self.geometry.size(steps) <= gain / wanted]):
            return None
        first = int(late[0])
        here, then = self.geometry.size(np.array([first, first * 1.001]))
        span = to_digits(np.clip(decay * 0.001 * first / np.log(here / then), 1, 1e18), 6)
        rest = Formulas([decay_of(self.runs, first, span)[1]])
        size = 1.002 * self.geometry.at_middle(rest, {self.runs.clock: np.geomspace(1e-12, 1, 200)}).max()
        depth, excess = min(0.99 * gain / size, MAX_LEVEL + 60), max(tail.excess for tail in tails)
        if not depth * decay > 1:
            return None
        hint = {"span": write_number(span), "size": decimal(size), "depth": decimal(depth), "excess": decimal(excess)}
        risk = log(len(rays) * (1 + approximate(span) / (depth * decay - 1))) + excess - depth
        steepness = [float(f"{tail.scale / size * min(1, depth * size / tail.gain / 0.98):.5g}") for tail in tails]
        return self._times(first, stages), steepness, hint, risk

    def _tail(self, ray: Ray, margin: float) -> Tail:
        slopes, size = np.geomspace(1e-3, 1e7, 200) / ray.width, float(self.geometry.size(0))
        growth = ray.growth(0, np.arange(RAY_POINTS), slopes * (1 + 2 * margin))
        reach = np.where(growth >= 0, np.append(ray.positions[1:], ray.last)[:, None], ray.first).max(axis=0)
        gains = np.where(growth.max(axis=0) < 20, slopes * size * (ray.last - reach), 0)
        best = gains.argmax()
        return Tail(slopes[best] * size, gains[best], max(growth[:, best].max(), 0) + 0.5)

    def _named(self, among: Sequence[int], slopes: Array) -> dict[str, str]:
        return {self.geometry.names[i]: decimal(slope, 10) for i, slope in zip(among, slopes, strict=True) if slope}

    def _hint(
        self, covers: list[str], among: Sequence[int], slopes: Array, plan: Plan, mixture: Mixture
    ) -> dict[str, Any]:
        (scale, origin), terms = self.geometry.units(among), []
        for own, offsets in zip(slopes / scale, mixture.offsets.T, strict=True):
            if np.isfinite(offsets).any():
                knots = np.resize(offsets - own @ origin, len(plan.times))
                named = self._named(among, own)
                terms.append(
                    {
                        "slopes": named,
                        "offsets": {
                            str(time): _above(a) for time, a in zip(plan.times, knots, strict=True) if np.isfinite(a)
                        },
                    }
                )
        leaks = list(map(_above, mixture.leaks))
        return {
            "covers": covers,
            "times": list(plan.times),
            "terms": terms,
            "start": _above(mixture.start),
            "leaks": leaks,
        }


def _above(value: float) -> str:
    return write_number(fmpq(ceil(value * 10_000), 10_000))


def _touching(ray: Ray, slope: float) -> float:
    """The offset at which a term is just over 1 on the hazard."""
    return SPARE - slope * ray.last


def total_risk(proposals: Sequence[Proposal]) -> float:
    return float(log_sum(np.array([proposal.risk for proposal in proposals])))
