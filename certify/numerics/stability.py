"""How a linear velocity draws runs together, and in which norms. `slopes` is its matrix, for a flow or for a step."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from .floats import Array

MAX_DENSE = 12  # variables, for functions and norms that couple them all
MAX_EUCLIDEAN = 24  # variables, where no maximum norm serves; the goals grow as their cube
NEUTRAL = 1e-9  # a spectral gap this small is taken to be 0


def growth_rates(eigenvalues: Array, is_flow: bool) -> Array:
    """Negative for each direction that shrinks."""
    return np.asarray(eigenvalues.real if is_flow else abs(1 + eigenvalues) - 1)


def spectral_gap(slopes: Array, is_flow: bool) -> float:
    """How fast the slowest direction shrinks; negative if some direction grows."""
    if not np.isfinite(slopes).all():
        return -np.inf
    return -float(growth_rates(np.linalg.eigvals(slopes), is_flow).max())


def repels(slopes: Array, is_flow: bool) -> bool:
    return spectral_gap(slopes, is_flow) < -NEUTRAL


def lyapunov_frames(slopes: Array, width: Array, is_flow: bool) -> Iterator[Array]:
    """Matrices whose Euclidean norms shrink, from the roundest, with `width` for units, to the fastest."""
    count, gap = len(slopes), spectral_gap(slopes, is_flow)
    scaled, identity = slopes * width.T / width, np.eye(count)
    if not gap > 1e-10 * abs(scaled).max():
        return
    for share in 0, 0.8:
        if is_flow:
            shifted = scaled.T + share * gap * identity
            operator = -np.kron(shifted, identity) - np.kron(identity, shifted)
        else:
            step = (identity + scaled.T) / (1 - share * min(gap, 0.9))
            operator = np.eye(count**2) - np.kron(step, step)
        with suppress(np.linalg.LinAlgError):
            form = np.linalg.solve(operator, identity.ravel()).reshape(count, count)
            yield np.linalg.cholesky((form + form.T) / 2).T / width.T


class Norm(NamedTuple):
    """The Euclidean or the maximum norm of matrix @ x."""

    matrix: Array
    euclidean: bool

    def gaps(self, slopes: Array, is_flow: bool) -> Array:
        """For each of several matrices, the greatest gap that the kernel's test on rows would allow."""
        inner = self.matrix @ slopes @ np.linalg.inv(self.matrix)
        if self.euclidean:
            least_loss = -_majorant(-_loss(inner, is_flow), True).sum(axis=2).max(axis=1)
            return np.asarray(least_loss / 2 if is_flow else 1 - np.sqrt(abs(1 - least_loss)))
        return np.asarray(-_majorant(inner, is_flow).sum(axis=2).max(axis=1))

    def reach(self) -> Array:
        """How far the unit ball extends along each variable."""
        return np.asarray(np.linalg.norm(np.linalg.inv(self.matrix), 2 if self.euclidean else 1, axis=1, keepdims=True))


def norms(slopes: Array, width: Array, is_flow: bool) -> Iterator[Norm]:
    """A weighted maximum norm, and Euclidean norms turned so that their loss is diagonal."""
    count, majorant = len(slopes), _majorant(slopes * width.T / width, is_flow)
    if (gap := spectral_gap(majorant, True)) > 0:
        weights = np.linalg.solve(-majorant - 0.8 * gap * np.eye(count), np.ones(count)) * width[:, 0]
        yield Norm(np.diag(weights.min() / weights), False)
    if not 1 < count <= (MAX_DENSE if gap > 0 else MAX_EUCLIDEAN):
        return
    frames = lyapunov_frames(slopes, width, is_flow) if count <= MAX_DENSE else ()
    for matrix in np.eye(count), *frames:
        form = _loss(matrix @ slopes @ np.linalg.inv(matrix), is_flow)
        if abs(form - np.diag(np.diag(form))).max() > 1e-6 * abs(form).max():
            matrix = np.linalg.eigh(form)[1].T @ matrix
        yield Norm(matrix / abs(matrix).max(), True)


def _majorant(slopes: Array, is_flow: bool) -> Array:
    """Bounds how fast the size of each coordinate grows, from the sizes of all."""
    return np.where(np.eye(slopes.shape[-1], dtype=bool), growth_rates(slopes, is_flow), abs(slopes))


def _loss(slopes: Array, is_flow: bool) -> Array:
    """The quadratic form by which the velocity lowers the squared length."""
    turned = slopes.swapaxes(-1, -2)
    return np.asarray(-slopes - turned if is_flow else -slopes - turned - turned @ slopes)


def perron_weights(magnitudes: Array) -> tuple[float, Array]:
    """Positive weights for which the maximum norm of a nonnegative matrix is nearly least, and that norm."""
    if not np.isfinite(magnitudes).all():
        return np.inf, np.ones(len(magnitudes))
    radius = abs(np.linalg.eigvals(magnitudes)).max()
    shift = radius + max(0.03 * abs(1 - radius), 1e-9 * radius)
    weights = abs(np.linalg.solve(shift * np.eye(len(magnitudes)) - magnitudes, np.ones(len(magnitudes))))
    return float((magnitudes @ weights / weights).max()), weights
