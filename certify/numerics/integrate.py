"""Following a flow in floats, all runs at once. Arrays have a row per variable and a column per run."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .floats import Array

Field = Callable[[Array], Array]


def runge_kutta(field: Field, x: Array, time: float | Array) -> Array:
    """One classical Runge-Kutta step. Each run may have a `time` of its own."""
    return _step(field, x, time)[0]


def paced_step(field: Field, x: Array, pace: Array, width: Array) -> tuple[Array, Array]:
    """Each run's next state and next pace. A run waits, and halves its pace, if the step is too long to trust.

    It is too long if it crosses a tenth of `width`, or if the field changes by more than 30% on the way.
    """
    moved, first, last = _step(field, x, pace)
    speed, bend = abs(first / width).max(axis=0), abs((last - first) / width).max(axis=0)
    accurate = (bend <= 0.3 * speed) & (pace * speed <= 0.1)
    return np.where(accurate, moved, x), pace * np.where(accurate, 1.2, 0.5)


def time_step(field: Field, points: Array, width: Array, random: np.random.Generator) -> float:
    """A step that resolves the flow near `points`: a tenth of the time in which F changes, or crosses `width`."""
    here = field(points)
    nearby = field(points + 1e-6 * width * random.choice([-1, 1], points.shape))
    speeds = np.array([abs(here), abs(nearby - here) / 1e-6]) / width
    fastest = np.max(speeds, initial=0, where=np.isfinite(speeds))
    return 0.1 / float(fastest) if fastest > 0 else np.inf


def _step(field: Field, x: Array, time: Any) -> tuple[Array, Array, Array]:
    """The next state, and the field at both ends of the step."""
    first = field(x)
    second = field(x + time / 2 * first)
    third = field(x + time / 2 * second)
    last = field(x + time * third)
    return x + time / 6 * (first + 2 * (second + third) + last), first, last
