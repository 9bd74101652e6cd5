"""Linear and logarithmic axes. A flat coordinate is one that is even on the page."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from certify.kernel.errors import InputError
from certify.numerics.floats import Array

PADDING = 0.14
DECADES = 6  # that are shown of a range that starts at 0


class Scale(NamedTuple):
    name: str
    is_log: bool

    @property
    def kind(self) -> str:
        return "log" if self.is_log else "linear"

    def flat(self, values: Array) -> Array:
        return np.log10(values) if self.is_log else values

    def value(self, flat: Array) -> Array:
        return 10.0**flat if self.is_log else flat

    def rate(self, values: Array, velocity: Array) -> Array:
        """The velocity of the flat coordinate."""
        return velocity / (values * np.log(10)) if self.is_log else velocity

    def spaced(self, low: float, high: float, count: int) -> Array:
        return np.geomspace(low, high, count) if self.is_log else np.linspace(low, high, count)

    def window(self, low: float, high: float, marks: Sequence[float] = (), image: float = np.nan) -> Array:
        """The range with a border, and `image` unless that is far away. In place of 0, a log scale shows `marks`."""
        if self.is_log and (low < 0 or high <= 0):
            raise InputError(f"log: {self.name} ranges from {low:g} to {high:g}, which no logarithmic axis can show")
        if self.is_log and low == 0:
            low = min([high / 10**DECADES, *(mark for mark in marks if mark > 0)])
        least, most, seen = self.flat(np.array([low, high, image]))
        width = most - least if most > least else max(abs(least), 1)
        near = np.clip(seen, least - 2 * width, most + 2 * width)
        return self.value(np.array([np.fmin(least, near) - PADDING * width, np.fmax(most, near) + PADDING * width]))
