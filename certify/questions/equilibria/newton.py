"""Zeros of F in floats, and their digits beyond floats."""

from copy import copy

import numpy as np
from flint import fmpq

from certify.kernel.claims.principles.zeros import Zeros
from certify.kernel.expressions.arithmetic import LADDER
from certify.kernel.goals.checker import Checker
from certify.numerics import newton
from certify.numerics.boxes import corners
from certify.numerics.program import Array
from certify.numerics.rationals import exact, in_floats
from certify.numerics.system import Functions

VAST = 1e4  # widths within this factor of each other call for the same tolerances


class Newton(newton.Newton):
    """Newton's method on the residuals, within the bounds."""

    def __init__(self, zeros: Zeros) -> None:
        self.zeros, self.count = zeros, len(zeros.residuals)
        residuals = Functions(zeros.residuals, range(self.count))
        super().__init__(residuals.values, residuals.jacobians, *corners(zeros.system.on_box.box))

    def scale(self, points: Array) -> Array:
        """The length that counts as large near each point. Bounds such as 1e8 say nothing about it."""
        lengths: Array = np.minimum(self.width, 10 * (abs(points) + 1))
        return lengths

    def near(self, points: Array) -> "Newton":
        """The same method, with the tolerances that suit these points."""
        local = copy(self)
        local.width = self.scale(points).max(axis=1, keepdims=True)
        return local

    def land_at_scale(self, starts: Array) -> newton.Landing:
        if self.width.max() < VAST:
            return self.land(starts)
        points = self.solve(starts)[0]
        magnitudes = np.log(self.scale(points).max(axis=0)) // np.log(VAST)
        groups = (points[:, magnitudes == magnitude] for magnitude in np.unique(magnitudes))
        landings = [self.near(group).land(group) for group in groups]
        return newton.Landing(*map(np.hstack, zip(*landings, strict=True)))

    def polish(self, checker: Checker, point: Array, inverse: Array) -> list[fmpq] | None:
        """The zero near `point` to about 40 digits, from residuals in the kernel's arithmetic."""
        A, program = LADDER[2], checker.program(tuple(self.zeros.residuals))
        result, box = list(map(exact, point)), self.zeros.system.on_box.box
        for _ in range(4):
            A.activate()
            result = [max(low, min(high, x)) for x, (low, high) in zip(result, box, strict=True)]
            values = [low for low, _ in program.enclose(A, tuple((x, x) for x in result))]
            step = inverse @ in_floats(values)
            if not np.isfinite(step).all():
                return None
            result = [x - exact(change) for x, change in zip(result, step, strict=True)]
        return result
