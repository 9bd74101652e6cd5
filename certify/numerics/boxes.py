"""Boxes in floats, each as its low and its high corner. Corners and points are columns."""

from collections.abc import Iterable, Sequence

import numpy as np
from flint import fmpq

from certify.kernel.claims.sets import Shape
from certify.kernel.expressions.syntax import parse

from .decimals import written
from .floats import Array
from .rationals import approximate


def corners(sides: Iterable[Sequence[fmpq]]) -> tuple[Array, Array]:
    """Of the box with these rational sides."""
    ends = np.array([list(map(approximate, side)) for side in sides]).reshape(-1, 2)
    return ends[:, :1], ends[:, 1:]


def hull(points: Array) -> tuple[Array, Array]:
    """The least box that holds the points."""
    return points.min(axis=1, keepdims=True), points.max(axis=1, keepdims=True)


def outermost(points: Array) -> Array:
    """The numbers of points that touch each face of their hull."""
    return np.unique([points.argmin(axis=1), points.argmax(axis=1)])


def in_box(points: Array, low: Array, high: Array) -> Array:
    return np.asarray(((low <= points) & (points <= high)).all(axis=0))


def box_shape(names: Sequence[str], low: Array, high: Array) -> Shape:
    """For corners that have been rounded."""
    sides = zip(names, low[:, 0], high[:, 0], strict=True)
    return Shape({name: (parse(written(least)), parse(written(most))) for name, least, most in sides}, [])
