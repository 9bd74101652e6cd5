"""The steps at which a barrier's weights are given, and the *tail* that takes over from the last of them for ever."""

from collections.abc import Sequence
from math import log
from typing import NamedTuple

import numpy as np
from flint import fmpq

from certify.kernel.claims.principles.expectation import decay_of
from certify.kernel.expressions.numbers import write_number
from certify.numerics.decimals import written
from certify.numerics.rationals import approximate, to_digits

from .rays import Ray
from .steps import Formulas, NoisySteps
from .weights import MAX_LEVEL, SPARE, Knots

FEW_STEPS = 12  # each of which gets a knot
LEAST_DEPTH = 50.0


def finite_knots(steps: NoisySteps, count: int, stages: int, may_vary: bool) -> list[Knots]:
    """The choices for a claim about `count` steps. At a fixed rate the barrier is steady, unless it `may_vary`."""
    if count <= FEW_STEPS:
        return [Knots(range(count + 1))]
    if steps.is_scheduled:
        return [Knots(_times(steps, count, stages))]
    choices = [Knots([0, count], steady=True)]
    if may_vary and count * steps.size(0) < 100:  # a run this short may not have settled
        choices.append(Knots(sorted({count * k // 8 for k in range(9)})))
    return choices


def _times(steps: NoisySteps, end: int, stages: int) -> list[int]:
    """Between them the size falls by equal factors, if it falls as a power. They crowd at the start."""
    first, second = steps.size(np.array([0, 1]))
    span = float(np.clip(0.3 / abs(np.log(first / second)), 1, end))
    inner = np.geomspace(span, end + span, stages + 1)[1:-1] - span
    return sorted({0, end, *map(round, inner.tolist())})


class Tail(NamedTuple):
    """From the last of `times` on, one term for each ray will do. `risk` is the logarithm of what that adds."""

    times: list[int]
    slopes: list[float]
    offsets: list[float]
    hint: dict[str, str]
    risk: float

    def knots(self, terms: int) -> Knots:
        """For a barrier with so many terms, of which the last are the tail's own."""
        return Knots(self.times, last=np.append(np.full(terms - len(self.offsets), -np.inf), self.offsets))


class _Term(NamedTuple):
    """It falls wherever its exponent is above -gain/size, if its slope is `scale`/size."""

    scale: float
    gain: float
    excess: float


def find_tail(rays: Sequence[Ray], stages: int, margin: float, enough: float, ambition: float) -> Tail | None:
    """The stages before it are hoped to win `ambition` times the exponent that a tail would have from step 0."""
    steps, runs = rays[0].steps, rays[0].steps.runs
    decay, terms = approximate(decay_of(runs, 1, fmpq(1))[0]), [_best_term(ray, margin) for ray in rays]
    if not decay > 0 or not (gain := min(term.gain for term in terms)) > 0:
        return None
    wanted = np.clip(min(ambition * gain / float(steps.size(0)), 20 - enough), LEAST_DEPTH + 2 / decay, MAX_LEVEL + 30)
    times = np.unique(np.geomspace(1, 1e15, 400).round())
    if not len(late := times[steps.size(times) <= gain / wanted]):
        return None
    first = int(late[0])
    here, then = steps.size(np.array([first, first * 1.001]))
    span = to_digits(np.clip(decay * 0.001 * first / np.log(here / then), 1, 1e18), 6)
    rest = Formulas([decay_of(runs, first, span)[1]])
    size = 1.002 * steps.at_middle(rest, {runs.clock: np.geomspace(1e-12, 1, 200)}).max()
    depth, excess = min(0.99 * gain / size, MAX_LEVEL + 60), max(term.excess for term in terms)
    if not depth * decay > 1:
        return None
    slopes = [float(f"{term.scale / size * min(1, depth * size / term.gain / 0.98):.5g}") for term in terms]
    offsets = [SPARE - slope * ray.last for slope, ray in zip(slopes, rays, strict=True)]  # just over 1 on the hazard
    hint = {"size": written(size, 9), "depth": written(depth, 9), "excess": written(excess, 9)}
    risk = log(len(rays) * (1 + approximate(span) / (depth * decay - 1))) + excess - depth
    return Tail(_times(steps, first, stages), slopes, offsets, {"span": write_number(span), **hint}, risk)


def _best_term(ray: Ray, margin: float) -> _Term:
    slopes, size = np.geomspace(1e-3, 1e7, 200) / ray.width, float(ray.steps.size(0))
    growth = ray.growth(0, np.arange(len(ray.positions)), slopes * (1 + 2 * margin))
    reach = np.where(growth >= 0, np.append(ray.positions[1:], ray.last)[:, None], ray.first).max(axis=0)
    gains = np.where(growth.max(axis=0) < 20, slopes * size * (ray.last - reach), 0)
    best = gains.argmax()
    return _Term(slopes[best] * size, gains[best], max(growth[:, best].max(), 0) + 0.5)
