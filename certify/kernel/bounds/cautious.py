"""Keeps arrays from confirming a true test that Arb would not. It only withholds bounds, so it needs no trust.

Where floats cannot compute a relaxation, they use the plain range. That may be better than the relaxation Arb finds.
"""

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
        return Affine(self._withheld(least, used), coefficients)

    def plain(self, weights: Table) -> Rounded:
        """Forms narrow the ranges by the relaxations."""
        bound: Rounded = super().plain(weights)
        return self._withheld(bound, None) if self.forms else bound

    def _withheld(self, bound: Rounded, used: Table | None) -> Rounded:
        for number, layer in enumerate(self.layout.layers):
            if isinstance(layer, Operations) and (differs := self._may_differ(number, layer)) is not None:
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
            return (slopes[0].value == 0) & (most.value - least.value > NOISE * (1 + abs(most.value)))
        return None
