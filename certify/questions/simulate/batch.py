"""A batch of runs of one statement. Arrays have a row per variable or last share, and a column per run."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from certify.kernel.claims.noise import SCHEDULE, with_placeholders
from certify.kernel.claims.runs import AVOID, START
from certify.kernel.claims.sets import Shape
from certify.kernel.claims.statement import Statement
from certify.kernel.errors import InputError, expect_table, quote, suggest
from certify.kernel.expressions.numbers import ZERO
from certify.kernel.expressions.syntax import Term
from certify.kernel.theorems.phrases import number
from certify.numerics.floats import Array
from certify.numerics.sample import in_region
from certify.numerics.shares import SystemOfShares

from .noise import Noise

ROUNDING = 1e-9
POINTS_AT_ONCE = 5000


def with_room_for_noise(statement: Statement) -> Statement:
    """A statement with a ranged parameter in the place of each noise, and of the t of a schedule."""
    if statement.drawn:
        return with_placeholders(statement)[0]
    if statement.get(SCHEDULE) is None:
        return statement
    parameters = statement.data.get("parameters", {}) | {"t": ["0", "1"]}
    return statement.replace(parameters=parameters, claim={"kind": statement.kind})


class Batch:
    """Each run has its own family constants, in `family`, and its own draw of the ranged parameters."""

    def __init__(
        self, statement: Statement, runs: int, seed: int, family: Mapping[str, float], check_time: Callable[[], None]
    ) -> None:
        self.statement, self.runs, self.random = statement, runs, np.random.default_rng(seed)
        self._whole = SystemOfShares(with_room_for_noise(statement), check_time)
        self.system, self.shares, self.settle = self._whole.system, self._whole.shares, self._whole.settle
        self.settings = np.zeros((len(self.system.settings), runs))
        if unknown := sorted(family.keys() - statement.family.keys()):
            advice = suggest(unknown[0], statement.family)
            raise InputError(f"family: the problem has no family constant {quote(unknown[0])}{advice}")
        self.family = {name: self._fix(name, family.get(name)) for name in statement.family}
        self.redraw_parameters()
        self._noise = Noise(statement, self.system) if statement.drawn else None
        self.low, self.high = self.system.bounds(self.settings)
        for name, ordered in zip(self.system.names, self.low <= self.high, strict=True):
            if not ordered.all():
                raise InputError(f"region.{name}: the bounds are reversed or undefined")

    def _fix(self, name: str, chosen: float | None) -> Array:
        bounds = self.statement.family[name]
        low, high = self.fixed(bounds) if bounds else np.array([np.finfo(float).tiny, np.inf])
        if chosen is None:
            values = self.random.uniform(low, high) if bounds else 10 ** self.random.uniform(-1, 1, self.runs)
        elif np.all((low <= chosen) & (chosen <= high)):
            values = np.full(self.runs, chosen)
        else:
            raise InputError(f"family.{name}: {chosen} is outside the declared range")
        self.settings[self.system.settings.index(name)] = self.system.setting(name, values, low, high)
        return np.asarray(values)

    def fixed(self, terms: Iterable[Term]) -> Array:
        """The value in each run of terms that do not change during it."""
        return self.system.fixed(terms, self.settings)

    def redraw_parameters(self) -> None:
        if rows := [self.system.settings.index(name) for name in self.statement.ranged]:
            least, most = self.system.least[rows], self.system.most[rows]
            self.settings[rows] = least + (most - least) * self.random.random((len(rows), self.runs))

    def redraw_noise(self, x: Array) -> None:
        if self._noise is not None:
            self._noise.redraw(self.random, x, self.settings)

    def field(self, x: Array) -> Array:
        return self._whole.field(x, self.settings)

    def inside(self, states: Array) -> Array:
        """For states that are indexed first by step: whether each is in the region."""
        within = np.asarray(((self.low <= states) & (states <= self.high)).all(axis=1))
        if self.statement.constraints:
            for steps in self._spans(states):
                within[steps] &= self._violation(np.hstack(list(states[steps]))).reshape(-1, self.runs) == 0
        return within

    def _spans(self, states: Array) -> list[slice]:
        """Steps whose states are evaluated together."""
        stride = max(1, POINTS_AT_ONCE // self.runs)
        return [slice(step, step + stride) for step in range(0, len(states), stride)]

    def _violation(self, x: Array) -> Any:
        """How far each point is from meeting the constraints: 0 if it does. The columns cycle through the runs."""
        slacks = self.system.slacks.defined_values(np.vstack([x, np.tile(self.settings, x.shape[1] // self.runs)]))
        return np.nan_to_num(np.maximum(-slacks, 0).sum(axis=0), nan=np.inf)

    def random_points(self) -> Array:
        size, complete = self.shares.size, self.shares.complete
        points = in_region(self.random, self.low[:size], self.high[:size], lambda x: self._violation(complete(x)))
        if points is None:
            raise InputError("region.constraints: no point of the region was found to start from; give a start")
        return complete(points)

    def starting_points(self) -> Array:
        """Random points of the statement's start, or else of the region."""
        if (shapes := self.statement.get(START)) is None:
            return self.random_points()
        points, choices = np.empty_like(self.low), self.random.integers(len(shapes), size=self.runs)
        for choice in np.unique(choices):
            runs = np.flatnonzero(choices == choice)
            points[:, runs] = self._points_of(shapes[choice], runs)
        return points

    def _points_of(self, shape: Shape, runs: Array) -> Array:
        size, complete, miss = self.shares.size, self.shares.complete, self._miss(shape)
        low, high = (corner[:size, runs] for corner in self._corners(shape))
        points = in_region(self.random, low, high, lambda x: np.maximum(miss(complete(x), runs) - ROUNDING, 0))
        if points is None:
            raise InputError("start: no point of it was found in floats; give one, as in --start x=0.5")
        return complete(points)

    def _corners(self, shape: Shape) -> tuple[Array, Array]:
        low, high = self.low.copy(), self.high.copy()
        for name, bounds in shape.bounds.items():
            low[self.system.names.index(name)], high[self.system.names.index(name)] = self.fixed(bounds)
        return low, high

    def _miss(self, shape: Shape) -> Callable[[Array, Array], Array]:
        """How far points, each in the run with the given number, are from meeting the constraints of a shape."""
        slacks = [constraint.slack() for constraint in shape.constraints]
        slacks += [Term("sum", "-", (c.slack(),)) for c in shape.constraints if c.relation == "=="]
        functions = self.system.functions(self.system.nodes([*slacks, number(ZERO)]))

        def miss(x: Array, runs: Array) -> Array:
            values = functions.values(np.vstack([x, self.settings[:, runs]]))
            return np.asarray(np.nan_to_num(np.maximum(-values, 0).sum(axis=0), nan=np.inf))

        return miss

    def avoided(self, states: Array) -> Array:
        """For states that are indexed first by step: whether each is in the avoided set."""
        found = np.zeros((len(states), self.runs), dtype=bool)
        for shape in self.statement.get(AVOID) or ():
            (low, high), miss = self._corners(shape), self._miss(shape)
            for span in self._spans(states):
                steps, runs = np.nonzero(((low <= states[span]) & (states[span] <= high)).all(axis=1))
                found[span][steps, runs] |= miss(states[span][steps, :, runs].T, runs) == 0
        return found

    def read_start(self, start: Any) -> Array:
        """A point, a row for each run, or a mapping from names to either. The last shares may be left out."""
        shares = self.shares
        variables = shares.names[: shares.size]
        if isinstance(start, Mapping):
            start = expect_table({str(name): value for name, value in start.items()}, "start", variables, shares.others)
        try:
            if not isinstance(start, Mapping):
                columns = np.array(start, float, ndmin=1).T
                start = dict(zip(variables if len(columns) == shares.size else shares.as_written, columns, strict=True))
            given = {name: np.broadcast_to(np.array(value, float), self.runs) for name, value in start.items()}
        except (TypeError, ValueError):
            given = {}
        if not given or not np.isfinite(list(given.values())).all():
            raise InputError(
                f"start: expected {len(shares.names)} finite numbers, or one row of them for each of the "
                f"{self.runs} runs"
            )
        shares.require_sums(given, "start")
        derived = self.settle(shares.complete(np.array([given[name] for name in variables])))
        return np.array([given.get(name, row) for name, row in zip(shares.names, derived, strict=True)])
