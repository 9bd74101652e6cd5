"""Finds a box around an equilibrium, and a norm in which runs draw together there."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from certify.kernel.claims.principles.attraction import Contracting
from certify.kernel.errors import OutOfTime, Rejected
from certify.kernel.expressions.numbers import write_number
from certify.numerics.program import Array
from certify.numerics.rationals import approximate
from certify.numerics.sample import mostly_corners
from certify.prover.budget import limited
from certify.prover.obligations import FalseObligation, Proofs, Search
from certify.prover.outcomes import Undecided

from .cloud import decimal, rounded
from .landscape import Landscape
from .templates import MAX_DENSE, centre_of, lyapunov_frames

KEPT_GAP = 0.4  # the share of the gap at the equilibrium that a box must keep
ATTEMPTS = 5
MAX_EUCLIDEAN = 24  # variables, where no maximum norm serves; the goals grow as their cube


class Norm(NamedTuple):
    matrix: Array
    euclidean: bool

    def gaps(self, slopes: Array, is_flow: bool) -> Array:
        """For each Jacobian, the greatest gap that the kernel's rows would allow."""
        inner = self.matrix @ slopes @ np.linalg.inv(self.matrix)
        if self.euclidean:
            inner = -loss(inner, is_flow)
        own = np.diagonal(inner, axis1=1, axis2=2)
        others = abs(inner).sum(axis=2) - abs(own)
        if is_flow or self.euclidean:
            room = (-own - others).min(axis=1)
            return np.asarray(room if not self.euclidean else room / 2 if is_flow else 1 - np.sqrt(abs(1 - room)))
        return np.asarray((1 - abs(1 + own) - others).min(axis=1))

    def reach(self) -> Array:
        """How far the unit ball extends along each variable."""
        return np.asarray(np.linalg.norm(np.linalg.inv(self.matrix), 2 if self.euclidean else 1, axis=1, keepdims=True))


def loss(slopes: Array, is_flow: bool) -> Array:
    """The quadratic form by which a linear velocity lowers the squared length."""
    turned = slopes.swapaxes(-1, -2)
    return np.asarray(-slopes - turned if is_flow else -slopes - turned - turned @ slopes)


def norms(slopes: Array, width: Array, is_flow: bool) -> Iterator[Norm]:
    """A weighted maximum norm, and Euclidean norms turned so that their loss is diagonal."""
    count = len(slopes)
    scaled = slopes * width.T / width
    own = np.diag(scaled) if is_flow else abs(1 + np.diag(scaled)) - 1
    majorant = abs(scaled) + np.diag(own - abs(np.diag(scaled)))
    if (gap := -np.linalg.eigvals(majorant).real.max()) > 0:
        weights = np.linalg.solve(-majorant - 0.8 * gap * np.eye(count), np.ones(count)) * width[:, 0]
        yield Norm(np.diag(weights.min() / weights), False)
    if 1 < count <= (MAX_DENSE if gap > 0 else MAX_EUCLIDEAN):
        for matrix in np.eye(count), *lyapunov_frames(slopes, width, is_flow):
            form = loss(matrix @ slopes @ np.linalg.inv(matrix), is_flow)
            if abs(form - np.diag(np.diag(form))).max() > 1e-6 * abs(form).max():
                matrix = np.linalg.eigh(form)[1].T @ matrix
            yield Norm(matrix / abs(matrix).max(), True)


def matrix_hint(names: Sequence[str], matrix: Array, digits: int) -> list[dict[str, str]]:
    return [
        {name: rounded(c, digits) for name, c in zip(names, row, strict=True) if abs(c) > 1e-12 * abs(row).max()}
        for row in matrix
    ]


class Neighbourhood:
    """A box that holds `limits`, the equilibrium for some values of the constants, and keeps much of the norm's gap."""

    def __init__(self, landscape: Landscape, limits: Array, norm: Norm, reach: float) -> None:
        self.landscape, self.limits, self.norm = landscape, limits, norm
        self.best = float(norm.gaps(landscape.jacobians(limits), landscape.is_flow).min())
        self.radius = reach * norm.reach() / (norm.reach() / landscape.width[landscape.rows]).min()
        self.low, self.high, self.gap = landscape.region.low, landscape.region.high, -np.inf

    def narrow(self) -> bool:
        """Shrinks the box until the samples keep the gap."""
        landscape, rows = self.landscape, self.landscape.rows
        unit = mostly_corners(landscape.random, landscape.count, 30 if len(rows) > MAX_DENSE else 200)
        for _ in range(30 if self.best > 0 else 0):
            self.low, self.high = landscape.region.low.copy(), landscape.region.high.copy()
            self.low[rows] = np.maximum(self.low[rows], self.limits[rows].min(axis=1, keepdims=True) - self.radius)
            self.high[rows] = np.minimum(self.high[rows], self.limits[rows].max(axis=1, keepdims=True) + self.radius)
            self.samples = self.low + (self.high - self.low) * unit
            gaps = self.norm.gaps(landscape.jacobians(self.samples), landscape.is_flow)
            self.gap, self.radius = min(float(gaps.min()), self.best), self.radius / 2
            if np.isfinite(gaps).all() and self.gap >= KEPT_GAP * self.best:
                return True
        return False

    def volume(self) -> float:
        return float(np.log((self.high - self.low)[self.landscape.rows] + 1e-300).sum())

    def contains(self, points: Array) -> Array:
        return np.asarray(((self.low <= points) & (points <= self.high)).all(axis=0))

    def hint(self, share: float) -> dict[str, Any]:
        landscape, names, gap = self.landscape, self.landscape.names, share * self.gap
        digits = 4 + max(0, int(np.log10(abs(landscape.jacobians(self.limits)).max() / gap + 1)))
        centre = centre_of(landscape, self.limits[:, :1])
        return {
            "box": self._box(),
            "matrix": matrix_hint(names, self.norm.matrix, digits),
            "euclidean": self.norm.euclidean,
            "gap": write_number(decimal(0.95 * gap, gap)),
            "point": dict(zip(names, map(write_number, centre), strict=True)),
            "radius": self._radius(np.array([[approximate(at)] for at in centre]), gap),
        }

    def _box(self) -> dict[str, list[str]]:
        landscape, box = self.landscape, {}
        least, most = landscape.state(self.low)[:, 0], landscape.state(self.high)[:, 0]
        for name, row, low, high in zip(landscape.names, landscape.rows, least, most, strict=True):
            room, ends = (high - low) / 1000, landscape.claim.system.on_box.box[row]
            if name in landscape.claim.system.index:
                pair = (
                    max(ends[0], decimal(low - 2 * room, low - room)),
                    min(ends[1], decimal(high + room, high + 2 * room)),
                )
                box[name] = list(map(write_number, pair))
            elif (self.high - self.low)[row, 0] < 1:
                box[name] = list(map(write_number, (decimal(low - room, low), decimal(high, high + room))))
        return box

    def _radius(self, centre: Array, gap: float) -> str:
        """What the residual at the centre allows, with room for rounding."""
        landscape, points = self.landscape, self.samples.copy()
        units = landscape.units(points)
        points[landscape.rows] += (centre - landscape.state(points)) / units
        residual = abs(self.norm.matrix @ (landscape.move(points)[landscape.rows] * units)).max()
        if landscape.exact_rest(self.limits[:, :1]) is not None and residual <= 1e-13 * abs(units).max():
            return "0"
        stretch = abs(np.linalg.inv(self.norm.matrix)).sum(axis=1).max() * (len(centre) if self.norm.euclidean else 1)
        noise = 1e-15 * abs(landscape.jacobians(self.limits)).max() * abs(centre).max() + 1e-30
        radius = 3 * (residual + noise) * stretch / gap
        return write_number(decimal(radius, 2 * radius))


def contracting(
    landscape: Landscape, limits: Array, reach: float, search: Search
) -> tuple[Neighbourhood, dict[str, Any], Proofs] | None:
    """The widest box within `reach`, as a share of T's, that is proved to contract, with its hint and those proofs."""
    slopes = landscape.jacobians(limits[:, :1])[0]
    if not np.isfinite(slopes).all():
        return None
    width = landscape.width[landscape.rows] * landscape.units(limits[:, :1])
    boxes = [Neighbourhood(landscape, limits, norm, reach) for norm in norms(slopes, width, landscape.is_flow)]
    boxes = [box for box in boxes if box.best > 1e-9 * abs(slopes).max() and box.narrow()]
    search.activity.append("proving that runs draw together near the equilibrium")
    for attempt in range(ATTEMPTS):
        if not boxes:
            break
        box = max(boxes, key=lambda box: (round(box.volume(), 1), box.gap))
        hint = box.hint(0.5 if attempt else 0.8)
        with suppress(FalseObligation, Undecided, OutOfTime, Rejected):
            return box, hint, limited(search, 0.1).prove(Contracting(landscape.claim.dynamics, hint).local())
        boxes = [each for each in boxes if each is not box or box.narrow()]
    return None
