"""Finds a box around an equilibrium, and a norm in which runs draw together there."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from certify.kernel.claims.principles.attraction import Contracting
from certify.kernel.expressions.numbers import write_number
from certify.numerics.boxes import hull
from certify.numerics.decimals import between, roughly
from certify.numerics.floats import Array
from certify.numerics.rationals import approximate
from certify.numerics.sample import mostly_corners
from certify.numerics.sets import FloatSet
from certify.numerics.stability import MAX_DENSE, Norm, norms
from certify.prover.budget import limited
from certify.prover.obligations import NO_PROOF, FalseObligation, Proofs, Search
from certify.questions.runs.long_run import LongRun

KEPT_GAP = 0.4  # the share of the gap at the equilibrium that a box must keep
ATTEMPTS, KINK_EFFORT, MAX_HALVINGS = 5, 0.2, 30


class Contracted(NamedTuple):
    """`proofs` discharge the obligations that are about the box alone."""

    box: FloatSet
    hint: dict[str, Any]
    proofs: Proofs


def contracting(runs: LongRun, reach: float, search: Search) -> Contracted | None:
    """The widest box within `reach`, as a share of T's, that is proved to contract."""
    motion, slopes = runs.motion, runs.motion.slopes(runs.limits[:, :1])[0]
    if not np.isfinite(slopes).all():
        return None
    width = motion.width * motion.units(runs.limits[:, :1])
    options = [Neighbourhood(runs, norm, reach) for norm in norms(slopes, width, motion.is_flow)]
    options = [each for each in options if each.best > 1e-9 * abs(slopes).max() and each.narrow()]
    search.activity.append("proving that runs draw together near the equilibrium")
    effort = 0.0
    while options and effort < ATTEMPTS:
        chosen = max(options, key=lambda each: (round(each.log_volume(), 1), each.gap))
        hint = chosen.hint(0.8 if effort < 1 else 0.5)
        try:
            proofs = limited(search, 0.1).prove(Contracting(runs.claim.dynamics, hint).local())
            return Contracted(chosen.box, hint, proofs)
        except NO_PROOF as failure:
            # Samples do not see a kink, as at the edge of a projection, but the prover soon does.
            is_kink = isinstance(failure, FalseObligation) and failure.obligation.key.condition
            effort += KINK_EFFORT if is_kink else 1
        if not chosen.narrow():
            options.remove(chosen)
    return None


def matrix_hint(names: Sequence[str], matrix: Array, digits: int) -> list[dict[str, str]]:
    """A table for each row, without the entries that are all but 0."""
    matrix = np.where(abs(matrix) > 1e-12 * abs(matrix).max(axis=1, keepdims=True), matrix, 0)
    return [{name: write_number(roughly(c, digits)) for name, c in zip(names, row, strict=True) if c} for row in matrix]


class Neighbourhood:
    """A box that holds `limits`, the equilibrium for some settings, and keeps much of the norm's `best` gap there."""

    def __init__(self, runs: LongRun, norm: Norm, reach: float) -> None:
        self.runs, self.motion, self.limits, self.norm = runs, runs.motion, runs.limits, norm
        self.best = self._least_gap(runs.limits)
        self._radius = reach * norm.reach() / (norm.reach() / self.motion.width).min()

    def _least_gap(self, points: Array) -> float:
        return float(self.norm.gaps(self.motion.slopes(points), self.motion.is_flow).min())

    def narrow(self) -> bool:
        """Shrinks `box` until its `samples` keep enough of the gap, as `gap`."""
        motion, n = self.motion, self.motion.size
        unit = mostly_corners(motion.random, len(self.limits), 30 if n > MAX_DENSE else 200)
        low, high = hull(self.limits[:n])
        for _ in range(MAX_HALVINGS):
            self.box = FloatSet(motion, motion.low, motion.high).within(low - self._radius, high + self._radius)
            self.samples = motion.with_settings(self.box.low + (self.box.high - self.box.low) * unit[:n], unit[n:])
            self.gap, self._radius = np.minimum(self._least_gap(self.samples), self.best), self._radius / 2
            if self.gap >= KEPT_GAP * self.best:
                return True
        return False

    def log_volume(self) -> float:
        return float(np.log(self.box.high - self.box.low + 1e-300).sum())

    def hint(self, share: float) -> dict[str, Any]:
        """Claims this share of the gap."""
        names, gap, centre = self.motion.names, share * self.gap, self.runs.centre(self.limits[:, :1])
        steepest = abs(self.motion.slopes(self.limits)).max()
        return {
            "box": self._box_hint(),
            "matrix": matrix_hint(names, self.norm.matrix, 4 + int(np.log10(steepest / gap + 1))),
            "euclidean": self.norm.euclidean,
            "gap": write_number(between(0.95 * gap, gap)),
            "point": dict(zip(names, map(write_number, centre), strict=True)),
            "radius": self._error(np.array([[approximate(at)] for at in centre]), steepest, gap),
        }

    def _box_hint(self) -> dict[str, list[str]]:
        motion, system, box = self.motion, self.motion.system, {}
        least = motion.values(np.vstack([self.box.low, motion.least]))[:, 0]
        most = motion.values(np.vstack([self.box.high, motion.most]))[:, 0]
        is_narrowed = ((self.box.low > motion.low) | (self.box.high < motion.high))[:, 0]
        for row, (name, low, high) in enumerate(zip(motion.names, least, most, strict=True)):
            room = (high - low) / 1000
            ends = between(low - 2 * room, low - room), between(high + room, high + 2 * room)
            if name in system.index:
                first, last = system.on_box.box[system.index[name]]
                ends = max(first, ends[0]), min(last, ends[1])
            if name in system.index or is_narrowed[row]:
                box[name] = list(map(write_number, ends))
        return box

    def _error(self, centre: Array, steepest: float, gap: float) -> str:
        """How far the residual at the centre allows the equilibrium to be, with room for rounding."""
        motion, points = self.motion, self.samples.copy()
        units = motion.units(points)
        points[: motion.size] += (centre - motion.values(points)) / units
        residual = abs(self.norm.matrix @ (motion.moves.values(points) * units)).max()
        if self.runs.exact_rest(self.limits[:, :1]) is not None and residual <= 1e-13 * abs(units).max():
            return "0"
        stretch = abs(np.linalg.inv(self.norm.matrix)).sum(axis=1).max() * (len(centre) if self.norm.euclidean else 1)
        noise = 1e-15 * steepest * abs(centre).max() + 1e-30
        radius = 3 * (residual + noise) * stretch / gap
        return write_number(between(radius, 2 * radius))
