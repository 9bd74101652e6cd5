"""Keeps arrays from confirming a true test that Arb would not. It only withholds bounds, so it needs no trust.

Where floats cannot compute a relaxation, they use the plain range. That may be better than the relaxation Arb finds.
"""

from collections.abc import Callable
from typing import Any

from certify.kernel.expressions import operators as op
from certify.kernel.expressions.operators.transcendental import MAX_WAVE_WIDTH

from .bounds import Affine, Bounds
from .layout import Operations, Table
from .rounded import NAN, Rounded

NOISE = 2.0**-36  # a relative difference that is mere rounding
_MONOTONE = (op.EXP, op.LOG, op.TANH, op.ATAN, op.ERF, op.RECIPROCAL, op.POWER)


class Cautious(Bounds):
    def affine(self, weights: Table, used: Table | None = None, focus: Table | None = None) -> Affine:
        least, coefficients = super().affine(weights, used, focus)
        return Affine(self._withheld(least, used, self._may_differ), coefficients)

    def plain(self, weights: Table) -> Rounded:
        """Forms narrow the ranges by the relaxations."""
        bound: Rounded = super().plain(weights)
        return self._withheld(bound, None, self._may_differ if self.forms else self._may_lack_a_logarithm)

    def _withheld(self, bound: Rounded, used: Table | None, doubts: Callable[[int, Operations], Any]) -> Rounded:
        for number, layer in enumerate(self.layout.layers):
            if isinstance(layer, Operations) and (differs := doubts(number, layer)) is not None:
                if used is not None:
                    differs &= used[layer.rows]
                if differs.any():
                    bound = NAN.choose(differs.any(axis=0), bound)
        return bound

    def _may_differ(self, number: int, layer: Operations) -> Any:
        """For each node and cell, whether Arb may have a relaxation where we have none. None if it never does."""
        if layer.operator in (op.SIN, op.COS):
            ((low, high),) = self.arguments[number]
            blur = NOISE * (abs(low.value) + abs(high.value))
            return (blur > 1) | (abs(high.value - low.value - MAX_WAVE_WIDTH) < blur)
        if layer.operator in _MONOTONE or isinstance(layer.operator, op.Root):
            (least, most), (slopes, _, _) = self.images[number], self.relaxations[number]
            is_flat = (slopes[0].value == 0) & (most.value - least.value > NOISE * (1 + abs(most.value)))
            return is_flat | self._may_lack_a_logarithm(number, layer) if layer.operator is op.LOG else is_flat
        return None

    def _may_lack_a_logarithm(self, number: int, layer: Operations) -> Any:
        """Whether only rounding outward may have lifted the argument's high end above 0, which gives the log one."""
        if layer.operator is not op.LOG:
            return None
        ((low, high),) = self.arguments[number]
        return (low.value <= 0) & (high.value > 0) & (high.value < 64 * NOISE * (1 - low.value))
