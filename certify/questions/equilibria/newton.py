"""Zeros of F in floats, by Newton's method from many starts at once."""

from typing import NamedTuple

import numpy as np
from flint import fmpq

from certify.kernel.claims.principles.zeros import Zeros
from certify.kernel.expressions.arithmetic import LADDER
from certify.kernel.goals.checker import Checker
from certify.numerics.program import Array, FloatProgram
from certify.numerics.rationals import approximate, exact

STEPS = 40
LEAST_SINGULAR_VALUE = 1e-11


class Landing(NamedTuple):
    """Where each start ended, and whether that looks like a simple zero or like a singular one."""

    points: Array
    regular: Array
    singular: Array


class Newton:
    """Points are columns. Use it under `np.errstate(all="ignore")`."""

    def __init__(self, zeros: Zeros) -> None:
        self.zeros, system = zeros, zeros.system
        self.count = count = len(zeros.residuals)
        gradients, zero = list(map(system.graph.gradient, zeros.residuals)), system.graph.node(0)
        self.entries = [gradient.get(j, zero) for gradient in gradients for j in range(count)]
        self.program = FloatProgram([*zeros.residuals, *self.entries], range(count))
        self.low, self.high = np.array([list(map(approximate, ends)) for ends in system.on_box.box]).T[:, :, None]
        self.width = np.where(self.high > self.low, self.high - self.low, 1)

    def evaluate(self, points: Array) -> tuple[Array, Array]:
        """F and its Jacobian matrix, with the point as the first axis."""
        values = self.program.values(points).T
        return values[:, : self.count], values[:, self.count :].reshape(-1, self.count, self.count)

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
            inverse[poor] = np.linalg.pinv(scaled[poor], LEAST_SINGULAR_VALUE)
        except np.linalg.LinAlgError:
            inverse = np.linalg.pinv(scaled, LEAST_SINGULAR_VALUE)
        result: Array = self.width * inverse / sizes.transpose(0, 2, 1)
        return result

    def land(self, starts: Array) -> Landing:
        points, active = starts.copy(), np.arange(starts.shape[1])
        settled = np.zeros(len(active), dtype=bool)
        for _ in range(STEPS):
            values, jacobians = self.evaluate(before := points[:, active])
            step = np.nan_to_num(self.inverses(jacobians) @ values[:, :, None])[:, :, 0].T
            points[:, active] = after = np.clip(before - step, self.low, self.high)
            reach = 1e-10 * np.minimum(self.width, abs(before) + 1e-6 * self.width) + 1e-14 * abs(before)
            settled[active] = (abs(step) <= reach).all(axis=0)
            active = active[(abs(after - before) > reach).any(axis=0)]
            if not len(active):
                break
        values, jacobians = self.evaluate(points)
        scaled, sizes = self.balanced(jacobians)
        small = (abs(values) <= 1e-7 * sizes[:, :, 0] * abs(scaled).max(axis=2)).all(axis=1)
        regular = settled & small & (np.linalg.svd(scaled, compute_uv=False)[:, -1] > LEAST_SINGULAR_VALUE)
        return Landing(points, regular, small & ~regular)

    def polish(self, checker: Checker, point: Array, inverse: Array) -> list[fmpq] | None:
        """The zero near `point` to about 40 digits, from residuals in the kernel's arithmetic."""
        A, program = LADDER[2], checker.program(tuple(self.zeros.residuals))
        result, box = list(map(exact, point)), self.zeros.system.on_box.box
        for _ in range(4):
            A.activate()
            result = [max(low, min(high, x)) for x, (low, high) in zip(result, box, strict=True)]
            values = [low for low, _ in program.enclose(A, tuple((x, x) for x in result))]
            step = inverse @ np.array(list(map(approximate, values)))
            if not np.isfinite(step).all():
                return None
            result = [x - exact(change) for x, change in zip(result, step, strict=True)]
        return result
