"""Trajectories in floats, all runs at once. Arrays have a row per variable and a column per run."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from certify.kernel.claims.statement import Statement
from certify.kernel.claims.system import System
from certify.kernel.errors import InputError, quote, suggest
from certify.kernel.expressions.syntax import Term

from .program import Array, FloatProgram
from .rationals import approximate

UNIFORM_DRAWS, WALKING_DRAWS = 100, 3000


class Expressions:
    """Terms as a function of all coordinates; NaN where an operation is outside its domain."""

    def __init__(self, system: System, terms: Iterable[Term], rows: Mapping[str, int], size: int) -> None:
        graph = system.graph
        roots = system.at(terms, {name: graph.variable(row) for name, row in rows.items()})
        self.count = len(roots)
        self.program = FloatProgram([*roots, *(node for node, _ in graph.conditions(roots))], range(size))

    def __call__(self, coordinates: Array) -> Array:
        values = self.program.values(coordinates)
        return np.where((values[self.count :] < 0).any(axis=0), np.nan, values[: self.count])


class Runs:
    """A statement's system for a batch of runs, each with its own family constants."""

    def __init__(self, statement: Statement, runs: int, seed: int, family: Mapping[str, float]) -> None:
        self.statement, self.system, self.runs = statement, System(statement), runs
        self.random = np.random.default_rng(seed)
        system, count = self.system, len(self.system.coordinates)
        # Variables get rows of their own, since a trajectory lives in their units and may leave the region.
        self._rows = {name: count + k for k, name in enumerate(statement.field)}
        self._coordinates = np.zeros((count + len(self._rows), runs))
        self._box = np.array([list(map(approximate, ends)) for ends in system.on_box.box])
        self._ranged = [system.coordinate_of[name] for name in statement.ranged]
        self._fix_family(family)
        self.redraw_parameters()
        self._field = self._compile(statement.field.values())
        self._slacks = self._compile(system.slack_terms.values())
        self.low, self.high = (self.fixed([statement.region[n][end] for n in statement.field]) for end in (0, 1))
        for name, ordered in zip(statement.field, self.low <= self.high, strict=True):
            if not ordered.all():
                raise InputError(f"region.{name}: the bounds are reversed or undefined")

    def _compile(self, terms: Iterable[Term]) -> Expressions:
        return Expressions(self.system, terms, self._rows, len(self._coordinates))

    def _fix_family(self, chosen: Mapping[str, float]) -> None:
        family = self.statement.family
        for name in sorted(chosen.keys() - family.keys()):
            raise InputError(f"family: the problem has no family constant {quote(name)}{suggest(name, family)}")
        for name, bounds in family.items():
            row = self.system.coordinate_of[name]
            low, high = self.fixed(bounds) if bounds else (0.0, np.inf)
            if name in chosen:
                value: Any = chosen[name]
                if not np.all((low <= value) & (value <= high)) or (bounds is None and value == 0):
                    raise InputError(f"family.{name}: {value} is outside the declared range")
            else:
                value = self.random.uniform(low, high) if bounds else 10 ** self.random.uniform(-1, 1, self.runs)
            if name in self.system.index:
                self._coordinates[row] = value
            else:
                self._coordinates[row] = np.nan_to_num((value - low) / (high - low)) if bounds else value / (1 + value)

    def fixed(self, terms: Iterable[Term]) -> Array:
        """The value in each run of terms that do not change during it."""
        return self._compile(terms)(self._coordinates)

    def redraw_parameters(self) -> None:
        if self._ranged:
            low, high = self._box[self._ranged].T[:, :, None]
            self._coordinates[self._ranged] = self.random.uniform(low, high, (len(self._ranged), self.runs))

    def _at(self, x: Array) -> Array:
        self._coordinates[-len(x) :] = x
        return self._coordinates

    def field(self, x: Array) -> Array:
        return self._field(self._at(x))

    def violation(self, x: Array) -> Any:
        """How far each run is from meeting the constraints: 0 if it does."""
        return np.nan_to_num(np.maximum(-self._slacks(self._at(x)), 0).sum(axis=0), nan=np.inf)

    def inside(self, x: Array) -> Any:
        within = ((self.low <= x) & (x <= self.high)).all(axis=0)
        return within & (self.violation(x) == 0) if self.statement.constraints else within

    def random_points(self) -> Array:
        """Uniform in the region, unless it fills so little of its box that the runs must walk into it."""
        x = self.random.uniform(self.low, self.high)
        violation = self.violation(x)
        for draw in range(UNIFORM_DRAWS + WALKING_DRAWS):
            if not violation.any():
                return x
            proposal = self.random.uniform(self.low, self.high)
            if draw >= UNIFORM_DRAWS:
                moves = self.random.normal(size=x.shape) * (self.random.random(x.shape) < self.random.random(self.runs))
                reach = (self.high - self.low) * 10 ** self.random.uniform(-4, 0, self.runs)
                proposal = np.clip(x + reach * moves, self.low, self.high)
            proposed = self.violation(proposal)
            x, violation = np.where(proposed < violation, proposal, x), np.minimum(proposed, violation)
        raise InputError("region.constraints: no point of the region was found to start from; give a start")

    def time_step(self) -> float:
        """A step that resolves the flow: a tenth of the time in which F changes, or crosses the region."""
        width = np.where(self.high > self.low, self.high - self.low, 1)
        speeds = []
        for _ in range(8):
            x = self.random_points()
            here, nudge = self.field(x), 1e-6 * self.random.choice([-1, 1], x.shape)
            speeds += [abs(here) / width, abs(self.field(x + nudge * width) - here) / width / 1e-6]
        fastest = np.max(speeds, initial=0, where=np.isfinite(speeds))
        return float(f"{0.1 / fastest:.1g}") if fastest > 0 else 1.0

    def flow(self, x: Array, time: float) -> Any:
        """One classical Runge-Kutta step."""
        first = self.field(x)
        second = self.field(x + time / 2 * first)
        third = self.field(x + time / 2 * second)
        return x + time / 6 * (first + 2 * second + 2 * third + self.field(x + time * third))


def tug_of_peace(
    runs: Runs, x: Array, rates: Array, targets: Array, noise: Array, alarm: bool
) -> tuple[Array, Array, Array]:
    """The actions, the true utilities and the alarms, each indexed first by step."""
    states, utilities = np.empty((2, len(rates) + 1, *x.shape))
    alarms = np.zeros((len(rates) + 1, runs.runs), dtype=bool)
    states[0], utilities[0] = x, runs.field(x)
    for step, rate in enumerate(rates, 1):
        rewards = utilities[step - 1] + noise * runs.random.uniform(-1, 1, x.shape)
        x = np.clip(x + rate * (targets - rewards), runs.low, runs.high)
        if alarm:
            alarms[step] = (x >= runs.high).any(axis=0)
            x = np.where(alarms[step], runs.low, x)
        runs.redraw_parameters()
        states[step], utilities[step] = x, runs.field(x)
    return states, utilities, alarms
