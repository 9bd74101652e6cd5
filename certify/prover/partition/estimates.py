"""The kernel's bounds in plain floats, with what only a search needs to know about them."""

from copy import copy
from typing import Any

import numpy as np

from certify.kernel.bounds.bounds import Bounds, Forms
from certify.kernel.bounds.layout import Operations, Sums
from certify.numerics.program import Array


class Estimates(Bounds):
    def take(self, columns: Array) -> "Estimates":
        def pick(values: Any) -> Any:
            return values.take(columns, axis=-1) if np.ndim(values) == 2 else values

        some = copy(self)
        some.low, some.high, some.forms = pick(self.low), pick(self.high), None
        some.arguments = {
            number: [(pick(low), pick(high)) for low, high in ranges] for number, ranges in self.arguments.items()
        }
        some.images = {number: (pick(low), pick(high)) for number, (low, high) in self.images.items()}
        some.relaxations = {
            number: ([pick(slope) for slope in slopes], pick(centre), pick(radius))
            for number, (slopes, centre, radius) in self.relaxations.items()
        }
        return some

    def all_forms(self) -> Forms:
        """The forms, also where the ranges did not use them."""
        if self.forms is None:
            self.forms = self.initial_forms()
            for number in range(len(self.layout.layers)):
                self.extend(self.forms, number)
        return self.forms

    def rounding(self, coefficients: Array) -> Array:
        """A generous estimate of what rounding may have added to an affine bound."""
        terms = abs(coefficients) * np.maximum(-self.low, self.high)
        total: Array = 2e-13 * np.fmax(terms, 0).sum(axis=0) + 1e-290
        return total

    def blame(self, coefficients: Array) -> Array:
        """The error of an affine bound, shared out among the coordinates whose widths cause it."""
        widths = self.high - self.low
        per_width = np.zeros_like(widths)
        for number, layer in reversed(list(enumerate(self.layout.layers))):
            own = per_width[layer.rows]
            if isinstance(layer, Sums):
                layer.positive.spread(per_width, own)
                layer.negative.spread(per_width, -own)
                continue
            slopes, _, radius = self.relaxation(number, layer)
            error = abs(coefficients[layer.rows]) * radius / max(len(slopes), 1)
            for slope, link in zip(slopes, layer.arguments, strict=True):
                link.spread(per_width, np.fmax(error / (link.gather(widths) + 1e-300) + own * abs(slope), 0))
        (rows,) = self.layout.inputs
        blame: Array = per_width[rows] * widths[rows]
        return blame

    def under_unbounded(self, used: Array | None) -> Array:
        """Marks the coordinates under the innermost nodes that have no finite range. Only those can help."""
        unbounded = ~np.isfinite(self.high - self.low) & (True if used is None else used)
        marks = np.zeros(unbounded.shape)
        marks[unbounded.argmax(axis=0), np.arange(marks.shape[1])] = unbounded.any(axis=0)
        for layer in reversed(self.layout.layers):
            own = marks[layer.rows]
            if isinstance(layer, Operations):
                for link in layer.arguments:
                    link.spread(marks, own)
            else:
                layer.positive.spread(marks, own)
                layer.negative.spread(marks, -own)
        under: Array = marks[self.layout.inputs[0]] > 0
        return under
