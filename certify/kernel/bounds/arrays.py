"""The kernel's arithmetic on `Rounded` arrays. Elementary functions rest on values that Arb confirms."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import numpy as np
from flint import arb, ctx

from certify.kernel.expressions.arithmetic import Range, own_precision

from .rounded import NAN, UNIT, Rounded

LARGEST = 1e150  # a range past this counts as unbounded, so that a product of two ends cannot overflow
KNOTS = 256  # per unit, in the tables
EXP_LIMIT = 700


class Arrays:
    settle = None
    number = staticmethod(Rounded.of)

    def activate(self) -> None:
        """The precision is fixed."""

    def pi(self) -> Rounded:
        return Rounded(_confirmed(lambda _: arb.pi(), [0])[0], None, 2)

    def min(self, x: Rounded, y: Rounded) -> Rounded:
        return x.extreme(np.minimum, y)

    def max(self, x: Rounded, y: Rounded) -> Rounded:
        return x.extreme(np.maximum, y)

    def where(self, condition: Any, if_certain: Rounded, otherwise: Rounded) -> Rounded:
        return if_certain.choose(condition, otherwise)

    def is_finite(self, x: Rounded) -> Any:
        return np.isfinite(x.value + x.size if x.steps else x.value)

    def nearby(self, x: Rounded) -> Rounded:
        return Rounded(np.where(abs(x.value) < LARGEST, x.value, np.nan))

    def interval(self, low: Rounded, high: Rounded) -> Range:
        """Exact ends, so that errors do not build up from one node to the next."""
        least = np.minimum(low.value - low.error(), LARGEST / 2)
        most = np.maximum(high.value + high.error(), -LARGEST / 2)
        return self.nearby(Rounded(least)), self.nearby(Rounded(most))

    def reciprocal(self, x: Rounded) -> Rounded:
        inverse = np.where(abs(x.value) > 2 * x.error(), 1 / x.value, np.nan)
        if not x.steps:
            return Rounded(inverse, None, 1)
        return Rounded.within(inverse, abs(inverse) * (2 * x.error() * abs(inverse)))

    def power(self, x: Rounded, y: Rounded) -> Rounded:
        error = x.error() if x.steps else 0
        top = np.maximum(x.value + error, 0)
        if not y.steps and np.all(y.value == 0.5):
            most, least = np.sqrt(top), np.sqrt(np.maximum(x.value - error, 0))
            return Rounded.within(most, most - least + 4 * UNIT * most)
        is_clear = x.value > 2 * x.error()
        raised = _exp(y * _log(x.choose(is_clear, Rounded(top))))
        # Near 0 the result is somewhere between 0 and that for the top of the ball.
        near_zero = Rounded.within(np.zeros_like(raised.value), np.where(top == 0, 0, raised.value + raised.error()))
        return raised.choose(is_clear, near_zero.choose(y > 0, NAN))

    def call(self, function: str, x: Rounded) -> Rounded:
        return _FUNCTIONS[function](x)

    def weighted(self, matrix: Any, values: Rounded) -> Rounded:
        return values.weighted(matrix)

    def from_floats(self, values: Any, exact: bool) -> Rounded:
        """Floats that are the true numbers, or the nearest to them."""
        return Rounded(values, None, 0 if exact else 1)


ARRAYS = Arrays()
_HALF = Rounded(np.float64(0.5))


# Each function is its value at the float, give or take a bound on its slope times the error of that float.


def _exp(x: Rounded) -> Rounded:
    value, error = _exp_at(x.value), x.error()
    return Rounded.within(value, np.where(error < 0.5, value * (2 * error + 16 * UNIT), np.nan))


def _log(x: Rounded) -> Rounded:
    """The platform only guesses. The guess is off by log(ratio), which is within 2*|ratio - 1| of 0."""
    error = x.error()
    guess = np.log(np.where(x.value > 2 * error, x.value, np.nan))
    off = abs(x.value / _exp_at(guess) - 1) + 20 * UNIT
    return Rounded.within(guess, np.where(off < 0.5, 2 * off + 2 * error / x.value, np.nan))


def _sin(x: Rounded) -> Rounded:
    reduced = x - ARRAYS.pi() * Rounded(2 * np.rint(x.value / (2 * np.pi)))
    return Rounded.within(_sin_at(reduced.value), reduced.error() + 16 * UNIT)


def _tanh(x: Rounded) -> Rounded:
    decay = _exp_at(-2 * abs(x.value))
    return Rounded.within(np.copysign((1 - decay) / (1 + decay), x.value), x.error() + 32 * UNIT)


def _by_arb(function: Callable[[arb], arb], x: Rounded) -> Rounded:
    """For a function whose values and slopes are at most 2 in size."""
    values = _confirmed(function, np.ravel(x.value).tolist()).reshape(np.shape(x.value))
    return Rounded.within(values, 2 * x.error() + 4 * UNIT)


_FUNCTIONS: dict[str, Callable[[Rounded], Rounded]] = {
    "exp": _exp,
    "log": _log,
    "sin": _sin,
    "cos": lambda x: _sin(x + ARRAYS.pi() * _HALF),
    "tanh": _tanh,
    "atanh": lambda x: (_log(1 + x) - _log(1 - x)) * _HALF,
    "atan": lambda x: _by_arb(arb.atan, x),
    "erf": lambda x: _by_arb(arb.erf, x),
}


def _confirmed(function: Callable[[arb], arb], points: Iterable[float]) -> Any:
    """Floats that Arb shows to be within a relative UNIT of the function's values, and NaN where it does not."""
    values = []
    with own_precision(), ctx.workprec(100):
        for point in points:
            true = function(arb(point))
            value = float(true)
            values.append(value if abs(true - value) <= abs(arb(value)) * UNIT else np.nan)
    return np.array(values)


@cache
def _table(function: str, first: int, last: int, per_unit: int) -> Any:
    return _confirmed(getattr(arb, function), (k / per_unit for k in range(first, last + 1)))


def _nearest_knot(x: Any, limit: int) -> tuple[Any, Any]:
    """x = knot/KNOTS + rest exactly, with |rest| <= 1/512. Past the limit the rest is NaN."""
    is_inside = abs(x) <= limit
    knots = np.rint(np.where(is_inside, x, 0) * KNOTS)
    return knots.astype(np.int64), np.where(is_inside, x - knots / KNOTS, np.nan)


def _exp_at(x: Any) -> Any:
    """Within a relative 16*UNIT: 2 from the tables, 2 from the series' tail, 4 from rounding, and room to spare.

    Below -EXP_LIMIT the result is that at the limit, which is far less than FLOOR*UNIT from the truth.
    """
    knots, r = _nearest_knot(np.maximum(x, -EXP_LIMIT), EXP_LIMIT)
    whole = _table("exp", -EXP_LIMIT, EXP_LIMIT, 1)[knots // KNOTS + EXP_LIMIT]
    part = _table("exp", 0, KNOTS - 1, KNOTS)[knots & (KNOTS - 1)]
    return whole * part * (1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r / 24))))


def _sin_at(x: Any) -> Any:
    """For |x| <= 4, within 16*UNIT: the addition formula, with series whose tails are below 2*UNIT."""
    knots, r = _nearest_knot(x, 4)
    sine, cosine = (_table(name, -4 * KNOTS, 4 * KNOTS, KNOTS)[knots + 4 * KNOTS] for name in ("sin", "cos"))
    square = r * r
    return sine * (1 - square * (1 / 2 - square / 24)) + cosine * (r * (1 - square / 6))
