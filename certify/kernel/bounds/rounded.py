"""Arrays of floats with a bound on their rounding errors. It relies on IEEE 754 for + - * / and sqrt alone.

With u = 2**-52, an entry stands for a real number within ((1 + u)**steps - 1)*size of its value. `size` is the same
formula evaluated on absolute values, so a sum or a product costs one more operation. Sizes are at least FLOOR, which
covers underflow. Rounding must be to nearest, so that an overflow is infinite.
Use it under `np.errstate(all="ignore")`.
"""

from __future__ import annotations

from math import isnan
from typing import Any

import numpy as np
from flint import fmpq

UNIT = 2.0**-52
FLOOR = 2.0**-200
MAX_STEPS = 2**40  # so that (1 + u)**steps - 1 and the rounding of `size` stay well within the factor 2 of `error`


class Rounded:
    """Without a `size`, the size is that of the value: nothing has cancelled. With no `steps`, the value is exact."""

    __slots__ = ("_size", "steps", "value")

    def __init__(self, value: Any, size: Any = None, steps: int = 0) -> None:
        self.value, self._size, self.steps = value, size, steps

    @staticmethod
    def of(x: Rounded | fmpq | int) -> Rounded:
        if isinstance(x, Rounded):
            return x
        p, q = int(x.numerator), int(x.denominator)
        if p.bit_length() - q.bit_length() > 1000:
            return NAN
        is_exact = p.bit_length() <= 53 and q.bit_length() <= 200 and q.bit_count() == 1
        return Rounded(np.float64(p / q), None, 0 if is_exact else 1)

    @staticmethod
    def within(value: Any, error: Any) -> Rounded:
        """A number that is at most `error` from `value`."""
        return Rounded(value, abs(value) + error / (16 * UNIT) + FLOOR, 17)

    @property
    def size(self) -> Any:
        return abs(self.value) + FLOOR if self._size is None else self._size

    def error(self) -> Any:
        """It leaves room for the rounding of value + error and value - error."""
        return self.size * ((2 * self.steps + 2) * UNIT if self.steps < MAX_STEPS else np.nan)

    def __add__(self, other: Rounded | int) -> Rounded:
        other = Rounded.of(other)
        steps = max(self.steps, other.steps)
        return Rounded(self.value + other.value, self.size + other.size if steps else None, steps + 1)

    def __sub__(self, other: Rounded | int) -> Rounded:
        other = Rounded.of(other)
        steps = max(self.steps, other.steps)
        return Rounded(self.value - other.value, self.size + other.size if steps else None, steps + 1)

    def __rsub__(self, other: int) -> Rounded:
        return Rounded.of(other) - self

    def __mul__(self, other: Rounded | int) -> Rounded:
        other = Rounded.of(other)
        steps = self.steps + other.steps
        return Rounded(self.value * other.value, self.size * other.size + FLOOR if steps else None, steps + 1)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Rounded:
        return Rounded(-self.value, self._size, self.steps)

    def __abs__(self) -> Rounded:
        return Rounded(abs(self.value), self._size, self.steps)

    def __gt__(self, other: Rounded | int) -> Any:
        other = Rounded.of(other)
        if not self.steps and not other.steps:
            return self.value > other.value
        difference = self - other
        return difference.value > difference.error()

    def __ge__(self, other: Rounded | int) -> Any:
        other = Rounded.of(other)
        return self > other if self.steps or other.steps else self.value >= other.value

    def __lt__(self, other: Rounded | int) -> Any:
        return Rounded.of(other) > self

    def __le__(self, other: Rounded | int) -> Any:
        return Rounded.of(other) >= self

    def __len__(self) -> int:
        return len(self.value)

    def __getitem__(self, index: Any) -> Rounded:
        return Rounded(self.value[index], None if self._size is None else self._size[index], self.steps)

    def __setitem__(self, index: Any, other: Rounded) -> None:
        if self._size is not None or other._size is not None:
            self._size = self.size
            self._size[index] = other.size
        self.value[index] = other.value
        self.steps = max(self.steps, other.steps)

    @property
    def shape(self) -> Any:
        return self.value.shape

    def reshape(self, shape: Any) -> Rounded:
        return Rounded(self.value.reshape(shape), None if self._size is None else self._size.reshape(shape), self.steps)

    def sum(self, axis: int) -> Rounded:
        return Rounded(self.value.sum(axis), self.size.sum(axis) + FLOOR, self.steps + self.shape[axis])

    def choose(self, condition: Any, other: Rounded) -> Rounded:
        size = None if self._size is None and other._size is None else np.where(condition, self.size, other.size)
        return Rounded(np.where(condition, self.value, other.value), size, max(self.steps, other.steps))

    def extreme(self, pick: Any, other: Rounded) -> Rounded:
        """The lesser or the greater. Where errors are relative, the balls' ends are in the order of the values."""
        size = None if self._size is None and other._size is None else np.maximum(self.size, other.size)
        return Rounded(pick(self.value, other.value), size, max(self.steps, other.steps))

    def weighted(self, matrix: Any) -> Rounded:
        """`matrix` holds the nearest floats to the true weights. The bound holds for any order of summation."""
        size = sparse_product(abs(matrix), self.size) + FLOOR
        return Rounded(sparse_product(matrix, self.value), size, self.steps + matrix.shape[1] + 2)


NAN = Rounded(np.float64("nan"))


def sparse_product(matrix: Any, values: Any) -> Any:
    """A matrix product in which a value that is not finite spoils only the sums that give it a weight."""
    total = matrix @ values
    if isnan(np.vdot(total, total)):
        bad = ~np.isfinite(values)
        total = np.where((matrix != 0).astype(float) @ bad, np.nan, matrix @ np.where(bad, 0, values))
    return total


def rounds_to_nearest() -> bool:
    """A library may have set another mode, in which an overflow can give a finite number."""
    tiny = np.float64(UNIT / 8)
    return bool(1 + tiny == 1 - tiny)
