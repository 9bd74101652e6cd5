"""Trapping ellipsoids: a first guess is scaled, and in a few dimensions also moved and reshaped."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from certify.numerics.decimals import (
    round_nearest,
    round_outward,
)
from certify.numerics.floats import Array
from certify.numerics.motion import Motion
from certify.numerics.sample import mostly_on_sphere
from certify.numerics.stability import lyapunov_frames

from .candidate import Candidate

MAX_SIZE, MAX_RESHAPED = 30, 6
CLEARANCE = 1.02  # an ellipsoid that grazes the box is slow to prove
KEPT_MARGIN = 0.15  # the share of the best margin that is not traded for size
SMALLEST = 1e-3  # of the starting guess


class Ellipsoid(NamedTuple):
    """The image of the unit ball under s -> centre + frame @ s."""

    centre: Array
    frame: Array

    def scaled(self, factor: float) -> "Ellipsoid":
        return Ellipsoid(self.centre, self.frame * factor)

    def radii(self) -> Array:
        radii: Array = np.linalg.norm(self.frame, axis=1, keepdims=True)
        return radii


def from_linearisation(motion: Motion, point: Array) -> Ellipsoid | None:
    """A level set of a quadratic Lyapunov function, if the equilibrium is stable."""
    from scipy.linalg import matrix_balance

    jacobian = np.nan_to_num(motion.jacobians(motion.with_settings(point))[0])
    _, (units, _) = matrix_balance(jacobian, permute=False, separate=True)
    with suppress(np.linalg.LinAlgError, StopIteration):
        matrix = next(lyapunov_frames(jacobian, units[:, None], motion.is_flow))
        return Ellipsoid(point, np.linalg.cholesky(np.linalg.inv(matrix.T @ matrix)))
    return None


def from_points(motion: Motion, points: Array) -> Ellipsoid:
    spread = np.atleast_2d(np.cov(points, bias=True))
    spread += np.diag(0.02 * np.diag(spread) + (1e-6 * motion.width[:, 0]) ** 2)
    return Ellipsoid(points.mean(axis=1, keepdims=True), np.linalg.cholesky(spread))


class Ellipsoids:
    """A probe is a point of the unit ball and its settings. `required` are points to be contained."""

    def __init__(self, motion: Motion, required: Array, largest: bool) -> None:
        self.motion, self.required, self.largest = motion, required, largest
        self.probes = self._draw(1500)

    def candidates(self, guess: Ellipsoid) -> Iterator[Candidate]:
        motion = self.motion
        room = np.minimum(guess.centre - motion.low, motion.high - guess.centre) / guess.radii()
        if not room.min() > 0:
            return
        guess = guess.scaled(0.999 * room.min() / CLEARANCE)
        levels = [guess.scaled(factor) for factor in np.geomspace(1, SMALLEST, 73)]
        good = [level for level in levels if self._passes(level, 0)]
        if not self.largest:
            good.reverse()
        good = next((good[k:] for k, level in enumerate(good) if self._passes(level)), [])
        shapes = [*good[:1], *good[2:3], *good[len(good) // 2 :][:1]]
        if motion.size <= MAX_RESHAPED and (self.largest or not good or good[0] is not levels[-1]):
            with suppress(np.linalg.LinAlgError):
                shapes = [*self._reshape(good[0] if good else guess), *shapes]
        for shape in shapes:
            if (candidate := self._round(shape)) is not None:
                yield candidate

    def _draw(self, count: int) -> Array:
        points = mostly_on_sphere(self.motion.random, self.motion.size, count)
        return self._confine(np.vstack([points, self.motion.draw_shares(count)]))

    def _confine(self, probes: Array) -> Array:
        """A flow can only leave through the surface."""
        points, shares = probes[: self.motion.size], probes[self.motion.size :]
        lengths = np.linalg.norm(points, axis=0)
        return np.vstack([points / (lengths if self.motion.is_flow else np.maximum(lengths, 1)), shares.clip(0, 1)])

    def _margins(self, shape: Ellipsoid, probes: Array) -> Array:
        """Positive where the motion stays inside, and NaN where it is undefined."""
        points, shares = probes[: self.motion.size], probes[self.motion.size :]
        moves = np.linalg.inv(shape.frame) @ self.motion.velocity(shape.centre + shape.frame @ points, shares)
        margins: Array = (
            -(points * moves).sum(axis=0) if self.motion.is_flow else 1 - np.linalg.norm(points + moves, axis=0)
        )
        return margins

    def _room(self, shape: Ellipsoid, probes: Array) -> Array:
        """All positive if the ellipsoid is safe and holds the required points."""
        motion, reach = self.motion, CLEARANCE * shape.radii()
        sides = np.hstack([shape.centre - reach - motion.low, motion.high - shape.centre - reach]) / reach
        held = 1 - CLEARANCE * np.linalg.norm(np.linalg.solve(shape.frame, self.required - shape.centre), axis=0)
        parts = [sides.ravel(), held]
        if motion.statement.constraints:
            parts.append(
                motion.slack(shape.centre + CLEARANCE * shape.frame @ probes[: motion.size], probes[motion.size :])
            )
        return np.concatenate(parts)

    def _worst(self, shape: Ellipsoid, rounds: int) -> tuple[Array, Array]:
        """The probes with the least margins, after a random local search from each."""
        self.motion.check_time()
        margins = np.nan_to_num(self._margins(shape, self.probes), nan=-np.inf)
        chosen = margins.argsort()[:120:3]
        probes, margins = self.probes[:, chosen], margins[chosen]
        for spread in np.geomspace(0.3, 0.01, rounds):
            trials = np.tile(probes, 12)
            trials = self._confine(trials + spread * self.motion.random.normal(size=trials.shape))
            reached = np.nan_to_num(self._margins(shape, trials), nan=-np.inf)
            best = np.concatenate([margins, reached]).reshape(-1, len(margins)).argmin(axis=0)
            best = best * len(margins) + np.arange(len(margins))
            probes, margins = np.hstack([probes, trials])[:, best], np.concatenate([margins, reached])[best]
        return probes, margins

    def _passes(self, shape: Ellipsoid, rounds: int = 12) -> bool:
        return bool((self._room(shape, self.probes) >= 0).all() and self._worst(shape, rounds)[1].min() > 0)

    def _reshape(self, guess: Ellipsoid) -> list[Ellipsoid]:
        """The ellipsoid with the widest margin, preceded by ones that trade most of it for size."""
        if (safest := self._optimise(guess, None)) is None:
            return []
        shapes, margin = [safest], KEPT_MARGIN * self._worst(safest, 12)[1].min()
        # One optimisation changes the size by a bounded factor.
        while len(shapes) < 5 and (better := self._optimise(shapes[0], margin)) is not None:
            shapes.insert(0, better)
            if abs(np.log(better.radii() / shapes[1].radii())).max() < 0.7:
                break
        return shapes

    def _optimise(self, start: Ellipsoid, margin: float | None) -> Ellipsoid | None:
        """Optimises the size subject to `margin`, or without one the margin. Probes that fail join the constraints."""
        from scipy.optimize import minimize

        n = self.motion.size
        below = np.tril_indices(n, -1)
        probes = np.hstack([self.probes[:, : 40 * n], self._worst(start, 4)[0]])
        unit = margin / KEPT_MARGIN if margin else np.nanmedian(abs(self._margins(start, probes)))
        if not unit > 0:
            return None

        # The unknowns: the logarithms of the stretches, the shift, the shears, and the margin.
        def shape(unknowns: Array) -> Ellipsoid:
            change = np.diag(np.exp(unknowns[:n]))
            change[below] = unknowns[2 * n : -1]
            return Ellipsoid(start.centre + start.frame @ unknowns[n : 2 * n, None], start.frame @ change)

        def constraints(unknowns: Array) -> Array:
            self.motion.check_time()
            trial = shape(unknowns)
            margins = self._margins(trial, probes) / unit - (KEPT_MARGIN if margin else unknowns[-1])
            return np.nan_to_num(np.concatenate([margins, self._room(trial, probes) - 2e-3]), nan=-10).clip(-1e6, 1e6)

        unknowns, cost = np.zeros((2, 2 * n + len(below[0]) + 1))
        if margin is None:
            cost[-1] = -1
        else:
            cost[:n] = -1 if self.largest else 1
        # Shrinking is limited, or the margin of a stable equilibrium would draw the ellipsoid down to a point.
        stretch = (-1.5, 3) if margin is None or self.largest else (-1.5, 0.7)
        bounds = [stretch] * n + [(-3, 3)] * (len(cost) - n - 1) + [(None, 2)]
        for _ in range(8):
            answer = minimize(
                lambda x: (cost @ x, cost),
                unknowns,
                jac=True,
                method="SLSQP",
                bounds=bounds,
                constraints={"type": "ineq", "fun": constraints},
                options={"maxiter": 40, "ftol": 1e-3},
            )
            unknowns, found = answer.x, shape(answer.x)
            wanted = margin or unknowns[-1] * unit
            if not wanted > 0:
                return None
            worst, margins = self._worst(found, 12)
            if margins.min() > wanted / 2 and self._passes(found, 0):
                return found
            unsafe = self.motion.slack(found.centre + found.frame @ self.probes[:n], self.probes[n:]).argsort()[:10]
            probes = np.hstack([probes, worst, self.probes[:, unsafe]])
        return None

    def _round(self, shape: Ellipsoid) -> Candidate | None:
        """The fewest digits that keep half of the margin."""
        form, wanted = np.linalg.inv(shape.frame @ shape.frame.T), self._worst(shape, 12)[1].min() / 2
        for digits, centre_digits in ((d, c) for d in range(2, 10) for c in range(1, d + 1)):
            centre = round_nearest(shape.centre, shape.radii(), centre_digits)
            short = round_nearest((form + form.T) / 2, np.sqrt(np.outer(np.diag(form), np.diag(form))), digits)
            with suppress(np.linalg.LinAlgError):
                rounded = Ellipsoid(centre, np.linalg.cholesky(np.linalg.inv(short)))
                safe = (self._room(rounded, self.probes) >= 0).all()
                if safe and self._worst(rounded, 12)[1].min() > max(wanted, 0):
                    reach = 1.05 * rounded.radii()[:, 0]
                    low, high = round_outward(centre[:, 0] - reach, centre[:, 0] + reach, reach, 2)
                    return Candidate(low, high, ellipsoid=(centre[:, 0], short))
        return None
