"""Draws of the noise, and the sizes of a schedule."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from certify.kernel.claims.laws import NOISE
from certify.kernel.claims.noise import SCHEDULE
from certify.kernel.claims.statement import Statement
from certify.kernel.errors import InputError
from certify.numerics.floats import Array
from certify.numerics.system import FloatSystem


def _categorical(random: Generator, *shares: Array) -> Array:
    passed = np.cumsum(shares[:-1], axis=0) <= random.random(len(shares[0]))
    return np.asarray(passed.sum(axis=0) == np.arange(len(shares))[:, None])


# Each takes a row per argument, with a column per run. An argument out of range gives a value and no error, since a
# run goes on after it has left the region.
SAMPLERS: dict[str, Callable[..., Array]] = {
    "normal": lambda random, mean, deviation: mean + deviation * random.standard_normal(len(mean)),
    "subgaussian": lambda random, s: s * random.standard_normal(len(s)),
    "uniform": lambda random, low, high: low + (high - low) * random.random(len(low)),
    "exponential": lambda random, rate: random.standard_exponential(len(rate)) / rate,
    "bernoulli": lambda random, p: random.random(len(p)) < p,
    "categorical": _categorical,
}


class Noise:
    """`system` has a setting for each noise of `statement`."""

    def __init__(self, statement: Statement, system: FloatSystem) -> None:
        self._draws = statement.get(NOISE) or []
        self._rows = [[system.settings.index(name) for name in draw.names] for draw in self._draws]
        self._arguments = system.functions(system.nodes(term for draw in self._draws for term in draw.arguments))

    def redraw(self, random: Generator, x: Array, settings: Array) -> None:
        """Changes `settings` in place."""
        arguments = iter(self._arguments.defined_values(np.vstack([x, settings])))
        for draw, rows in zip(self._draws, self._rows, strict=True):
            settings[rows] = SAMPLERS[draw.law](random, *(next(arguments) for _ in draw.arguments))


def scheduled_sizes(statement: Statement, system: FloatSystem, settings: Array, steps: int) -> Array | None:
    """The size of each step in each run, if the statement has a schedule. `system` has the setting t."""
    if (schedule := statement.get(SCHEDULE)) is None:
        return None
    size, clock = system.functions(system.nodes([schedule])), system.size + system.settings.index("t")
    point = np.vstack([np.zeros((system.size, settings.shape[1])), settings])
    sizes = np.empty((steps, settings.shape[1]))
    for step in range(steps):
        point[clock] = step
        sizes[step] = size.defined_values(point)
    if not (sizes >= 0).all():
        raise InputError(f"{SCHEDULE.place}: must be defined and positive, from t = 0 on")
    return sizes
