"""Zeros of a function in floats, by Newton's method from many starts at once. Points are columns."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .floats import Array

STEPS = 40
LEAST_SINGULAR_VALUE = 1e-11
LENGTHS = 0.5 ** np.arange(12)  # that a damped step may have, beside the full one


class Landing(NamedTuple):
    """Where each start ended, and whether that looks like a simple zero or like a singular one."""

    points: Array
    regular: Array
    singular: Array


class Newton:
    """Searches the box from the column `low` to the column `high`. Use it under `np.errstate(all="ignore")`.

    `values` gives a column for each point, and `jacobians` a square matrix, with the point as the first axis.
    """

    def __init__(
        self,
        values: Callable[[Array], Array],
        jacobians: Callable[[Array], Array],
        low: Array,
        high: Array,
        check_time: Callable[[], None] = lambda: None,
    ) -> None:
        self.values, self.jacobians, self.check_time = values, jacobians, check_time
        self.low, self.high, self.width = low, high, np.where(high > low, high - low, 1)

    def solve(self, starts: Array, damped: bool = False) -> tuple[Array, Array]:
        """Where each start ends, and whether its steps had shrunk to nothing. Damped steps must lower the residual."""
        points, active = starts.astype(float), np.arange(starts.shape[1])
        settled = np.zeros(len(active), dtype=bool)
        for _ in range(STEPS):
            if not len(active):
                break
            self.check_time()
            before = points[:, active]
            values = self.values(before)
            step = np.nan_to_num(self.inverses(self.jacobians(before)) @ values.T[:, :, None])[:, :, 0].T
            after = self._descend(before, step) if damped else np.clip(before - step, self.low, self.high)
            reach = 1e-10 * np.minimum(self.width, abs(before) + 1e-6 * self.width) + 1e-14 * abs(before)
            points[:, active] = after
            settled[active] = (abs(step) <= reach).all(axis=0) & np.isfinite(values).all(axis=0)
            active = active[(abs(after - before) > reach).any(axis=0)]
        return points, settled

    def land(self, starts: Array, damped: bool = False) -> Landing:
        points, settled = self.solve(starts, damped)
        scaled, sizes = self.balanced(self.jacobians(points))
        small = (abs(self.values(points).T) <= 1e-7 * sizes[:, :, 0] * abs(scaled).max(axis=2)).all(axis=1)
        regular = settled & small & (np.linalg.svd(scaled, compute_uv=False)[:, -1] > LEAST_SINGULAR_VALUE)
        return Landing(points, regular, small & ~regular)

    def balanced(self, jacobians: Array) -> tuple[Array, Array]:
        """The matrices for coordinates of width 1 with rows of size 1, and what each row was divided by."""
        scaled = np.where(np.isfinite(jacobians), jacobians, 0) * self.width.T
        sizes = abs(scaled).max(axis=2, keepdims=True)
        sizes = np.where(sizes > 1e-300, sizes, 1)
        return np.nan_to_num(scaled / sizes), sizes

    def inverses(self, jacobians: Array) -> Array:
        """Inverses, or least-squares stand-ins where there are none."""
        scaled, sizes = self.balanced(jacobians)
        try:
            inverse = np.linalg.inv(scaled)
            poor = ~(abs(inverse).max(axis=(1, 2)) < 1 / LEAST_SINGULAR_VALUE)
            if poor.any():
                inverse[poor] = np.linalg.pinv(scaled[poor], LEAST_SINGULAR_VALUE)
        except np.linalg.LinAlgError:
            inverse = np.linalg.pinv(scaled, LEAST_SINGULAR_VALUE)
        result: Array = self.width * inverse / sizes.transpose(0, 2, 1)
        return result

    def _descend(self, points: Array, step: Array) -> Array:
        """The place with the least residual along each step, which may be its start."""
        trials = points[:, :, None] - step[:, :, None] * np.append(0, LENGTHS)
        trials = np.clip(trials, self.low[:, :, None], self.high[:, :, None])
        residuals = ((self.values(trials.reshape(len(points), -1)) / self.width) ** 2).sum(axis=0)
        best = np.nan_to_num(residuals, nan=np.inf).reshape(trials.shape[1:]).argmin(axis=1)
        return np.asarray(trials[:, np.arange(len(best)), best])
