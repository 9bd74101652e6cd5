"""Arb on many cells at once. A *column* has an entry for each cell, and each operation is Arb's own on each entry.

A plain number stands for the same value in every cell, and a plain True or False for a comparison on which all cells
agree. Columns only save the interpreter's time, which is most of a test's.
"""

import operator
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from itertools import repeat
from typing import Any

from flint import arb

from certify.kernel.expressions.arithmetic import Balls, Number, Range


class Column:
    """Balls, or truth values that differ between cells."""

    def __init__(self, entries: list[Any]) -> None:
        self.entries = entries

    @cached_property
    def is_finite(self) -> Any:
        return _whether(arb.is_finite, self)

    def __add__(self, other: Number) -> Number:
        return self if _is_exactly(other, 0) else _each(operator.add, self, other)

    def __mul__(self, other: Number) -> Number:
        if _is_exactly(other, 0) and self.is_finite is True:
            return arb(0)
        return self if _is_exactly(other, 1) else _each(operator.mul, self, other)

    __radd__, __rmul__ = __add__, __mul__

    def __sub__(self, other: Number) -> Number:
        return _each(operator.sub, self, other)

    def __rsub__(self, other: Number) -> Number:
        return _each(operator.sub, other, self)

    def __neg__(self) -> Number:
        return _each(operator.neg, self)

    def __abs__(self) -> Number:
        return _each(abs, self)

    def __lt__(self, other: Number) -> Any:
        return _whether(operator.lt, self, other)

    def __le__(self, other: Number) -> Any:
        return _whether(operator.le, self, other)

    def __gt__(self, other: Number) -> Any:
        return _whether(operator.gt, self, other)

    def __ge__(self, other: Number) -> Any:
        return _whether(operator.ge, self, other)

    def __and__(self, other: Any) -> Any:
        return _whether(operator.and_, self, other)

    def __or__(self, other: Any) -> Any:
        return _whether(operator.or_, self, other)

    __rand__, __ror__ = __and__, __or__

    def __bool__(self) -> bool:
        """A comparison that was certain in every cell would be a plain True."""
        return False


class Columns:
    """The arithmetic of columns of `balls`."""

    settle = None

    def __init__(self, balls: Balls) -> None:
        self.balls = balls
        self.activate, self.number, self.pi = balls.activate, balls.number, balls.pi

    def min(self, x: Number, y: Number) -> Number:
        return _each(self.balls.min, x, y)

    def max(self, x: Number, y: Number) -> Number:
        return _each(self.balls.max, x, y)

    def reciprocal(self, x: Number) -> Number:
        return _each(self.balls.reciprocal, x)

    def power(self, x: Number, y: Number) -> Number:
        return _each(self.balls.power, x, y)

    def call(self, function: str, x: Number) -> Number:
        return _each(partial(self.balls.call, function), x)

    def where(self, condition: Any, if_certain: Number, otherwise: Number) -> Number:
        if type(condition) is Column:
            return _each(self.balls.where, condition, if_certain, otherwise)
        return self.balls.where(condition, if_certain, otherwise)

    def is_finite(self, x: Number) -> Any:
        return x.is_finite if type(x) is Column else self.balls.is_finite(x)

    def nearby(self, x: Number) -> Number:
        return _each(arb.mid if self.is_finite(x) is True else self.balls.nearby, x)

    def interval(self, low: Number, high: Number) -> Range:
        return low, high


def column(values: Sequence[Any], convert: Callable[[Any], Any]) -> Any:
    """Each cell's value, converted."""
    return convert(values[0]) if values.count(values[0]) == len(values) else Column(list(map(convert, values)))


def entries(value: Any, count: int) -> list[Any]:
    return value.entries if type(value) is Column else [value] * count


def _each(function: Callable[..., Any], *arguments: Any) -> Any:
    if Column not in map(type, arguments):
        return function(*arguments)
    return Column(list(map(function, *[x.entries if type(x) is Column else repeat(x) for x in arguments])))


def _whether(test: Callable[..., bool], *arguments: Any) -> Any:
    return column(_each(test, *arguments).entries, bool)


def _is_exactly(x: Number, integer: int) -> bool:
    return type(x) is not Column and x == integer
