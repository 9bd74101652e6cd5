"""What the mean step says of a barrier's shape: how runs spread about their equilibrium, and where its basin ends."""

from itertools import product
from typing import NamedTuple

import numpy as np

from certify.numerics.floats import Array
from certify.numerics.newton import Newton

from .steps import Growth, NoisySteps, ends_of

STARTS = 40
EVERYWHERE = 0.1  # the share of any variance that noise in one more direction may add
TO_SADDLE = 0.75  # the share of the way at which a fence stands


class Fence(NamedTuple):
    """A barrier need only fall where slopes . x <= limit."""

    slopes: Array
    limit: float


class Spread(NamedTuple):
    """An attractor, the linearised step there, and the covariance at which runs settle."""

    centre: Array
    step: Array
    covariance: Array


class MeanStep:
    """Points are columns, and parameters are at the middle of their ranges."""

    def __init__(self, steps: NoisySteps, growth: Growth, anchor: Array) -> None:
        self._growth, self._settings = growth, {index: steps.middle[index] for index in growth.inputs}
        low, high = ends_of(steps.region, growth.among)[:, :, None]
        self._width, self._axes = high - low, np.diag((high - low)[:, 0])
        starts = np.hstack([anchor.T, np.random.default_rng(0).uniform(low, high, (len(low), STARTS))])
        points, _ = Newton(self._mean, self._jacobians, low, high, steps.runs.check_time).solve(starts)
        rests = points[:, (abs(self._mean(points)) < 1e-9 * self._width).all(axis=0)]
        rests = rests[:, np.argsort((((rests - anchor.T) / self._width) ** 2).sum(axis=0))]
        self._rests, self._maps = rests.T, np.eye(len(low)) + np.nan_to_num(self._jacobians(rests))
        self._attracts = abs(np.linalg.eigvals(self._maps)).max(axis=1) < 1 - 1e-9

    def _cumulant(self, points: Array, slopes: Array) -> Array:
        return self._growth(0, self._settings | dict(zip(self._growth.among, points, strict=True)), list(slopes))

    def _mean(self, points: Array) -> Array:
        slopes = np.diag(1e-2 / self._width[:, 0])[:, :, None]
        return np.asarray((self._cumulant(points, slopes) - self._cumulant(points, -slopes)) * self._width / 2e-2)

    def _jacobians(self, points: Array) -> Array:
        shifts = 1e-5 * self._axes[:, :, None]
        columns = [(self._mean(points + shift) - self._mean(points - shift)) / (2 * shift.sum()) for shift in shifts]
        return np.transpose(columns)

    def _covariance(self, point: Array) -> Array:
        """Of one step from this point."""
        slopes, covariance = np.diag(0.1 / self._width[:, 0]), np.zeros_like(self._axes)
        for first, second in product((1, -1), repeat=2):
            covariance += first * second * self._cumulant(point, first * slopes[..., None] + second * slopes[:, None])
        return np.asarray(covariance * self._width * self._width.T / 0.04)

    def spread(self) -> Spread | None:
        """At the attractor that is nearest to the anchor."""
        from scipy.linalg import solve_discrete_lyapunov

        squares, units = self._width[:, 0] ** 2, [np.diag(axis) for axis in self._axes]
        for point, step in zip(self._rests[self._attracts], self._maps[self._attracts], strict=True):
            if np.isfinite(noise := self._covariance(point)).all() and noise.diagonal().max() > 0:
                own = solve_discrete_lyapunov(step, noise)
                variances = np.maximum(own.diagonal(), 1e-4 * (own.diagonal() / squares).max() * squares)
                # Its norm falls only along the noise, so some is added in the others, where it widens runs little.
                parts = [solve_discrete_lyapunov(step, unit) for unit in units]
                added = sum(part / (part.diagonal() / variances).max() for part in parts)
                return Spread(point, step, own + EVERYWHERE * added)
        return None

    def fence(self) -> Fence | None:
        """No barrier falls at a saddle. So a fence stands before the nearest, along the edge of the basin."""
        if self._attracts.all() or not self._attracts.any():
            return None
        home, saddle = self._rests[self._attracts][0], self._rests[~self._attracts][0]
        values, vectors = np.linalg.eig(self._maps[~self._attracts][0].T)
        normal = vectors[:, abs(values).argmax()].real
        normal = np.round(normal / abs(normal).max() * np.sign(normal @ (saddle - home)), 3)
        return Fence(normal, float(normal @ (home + TO_SADDLE * (saddle - home))))
