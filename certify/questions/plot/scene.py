"""What there is to draw, with every parameter pinned to one value."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from certify.kernel.certificate import Theorem
from certify.kernel.claims.dynamics import RATE, is_flow
from certify.kernel.claims.kinds.rate import at_rate
from certify.kernel.claims.runs import START
from certify.kernel.claims.sets import Shape
from certify.kernel.claims.statement import Statement
from certify.kernel.errors import InputError
from certify.kernel.expressions.syntax import Inequality, Term, parse
from certify.kernel.goals.checker import Checker
from certify.kernel.theorems.phrases import named
from certify.numerics.floats import Array
from certify.numerics.sample import at_all_scales
from certify.numerics.shares import Shares
from certify.numerics.system import FloatSystem, Functions
from certify.questions.runs.plot import layers, level_sets
from certify.questions.simulate.batch import Batch, with_room_for_noise

from .scales import Scale

BAND = 0.025  # of the spread of a slack over the picture
POINTS_AT_ONCE = 4000  # between two looks at the clock
INEQUALITIES_AT_ONCE = 50  # as each takes a whole grid of memory


class Style(NamedTuple):
    """What a figure for a paper may leave out, and the variables whose axes are logarithmic."""

    cuts: bool
    margins: bool
    verdict: bool
    log: list[str]


def pinned(statement: Statement, values: Mapping[str, str], ranges: list[str]) -> Statement:
    """Makes constants of `ranges`: as in `values`, or else the middle of the range, or 1 for "positive"."""
    if not ranges:
        return statement
    tables = {key: dict(statement.data.get(key, {})) for key in ("parameters", "family")}
    for name in ranges:
        ends = tables[statement.sections[name]].pop(name)
        tables["parameters"][name] = values.get(name, "1" if ends == "positive" else f"(({ends[0]}) + ({ends[1]}))/2")
    return statement.replace(**tables)


class Scene:
    """`claim` is the trapping claim on show, if there is one, and `goals` its proof.

    Arrays have a column per point, and a row for each of `names`: the variables, and then the last shares.
    """

    def __init__(
        self,
        statement: Statement,
        theorem: Theorem | None,
        proof: dict[str, Any],
        at: Mapping[str, str],
        style: Style,
        checker: Checker,
    ) -> None:
        self.style = style
        self.statement, self.checker, self.shares = statement, checker, Shares(statement)
        self.facts: dict[str, Any] = {} if theorem is None else theorem.finding.facts
        self.claim = statement if statement.kind == "trapping" else None
        self.failing_rate = statement.get(RATE)
        if statement.kind == "rate":
            self.claim, proof = at_rate(statement, self.facts["proved_rate"]), proof.get("safe", {})
            self.failing_rate = at_rate(statement, self.facts["refuted_rate"]).get(RATE)
        self.goals: dict[str, Any] | None = proof["goals"] if self.claim and proof.get("verdict") == "proved" else None

        self.layers = list(layers(statement, proof if style.cuts else {})) if statement.kind == "runs" else []
        self.level_sets = list(level_sets(proof)) if statement.kind == "runs" and style.cuts else []
        self.failing_run: dict[str, Any] = proof.get("run", {}) if statement.kind == "runs" else {}
        located = {n: v if isinstance(v, str) else v[0] for n, v in self.facts.get("witness", {}).items()}
        self.names = self.shares.names
        self.ranges = [*statement.family, *statement.ranged]
        moving = self.claim or statement
        self.noisy = pinned(moving, located | dict(at), [n for n in self.ranges if n in statement.family or n in at])
        checker.check_time()
        self.still = pinned(moving, located | dict(at), self.ranges)
        if statement.drawn:
            quiet = with_room_for_noise(self.still)
            self.still = pinned(quiet, {}, list(quiet.ranged))
        self.is_flow = is_flow(moving)
        checker.check_time()
        self._system = FloatSystem(self.still, checker.check_time)
        self.at = self._read_fixed(at)
        self.low, self.high = self._corners()
        self.witness = None
        # A witness fails for its own values of the parameters, and says nothing about others.
        if located and at.keys().isdisjoint(self.ranges):
            self.witness = self.shares.complete(self.numbers(located[name] for name in statement.field))

    def _read_fixed(self, at: Mapping[str, str]) -> dict[str, float]:
        values, ranges = (
            dict(zip(at, self.numbers(at.values()), strict=True)),
            self.statement.ranged | self.statement.family,
        )
        for name, value in values.items():
            if not np.isfinite(value):
                raise InputError(f"at.{name}: {at[name]} is undefined or too large to draw")
            if name in ranges:
                low, high = self.numbers(bounds) if (bounds := ranges[name]) else (np.finfo(float).tiny, np.inf)
                if not low <= value <= high:
                    raise InputError(f"at.{name}: {at[name]} is outside the declared range")
        self.shares.require_sums(values, "at")
        return values

    def _corners(self) -> tuple[Array, Array]:
        low, high = (corner[:, 0] for corner in self._system.bounds(np.empty((0, 1))))
        for name, least, most in zip(self.statement.field, low, high, strict=True):
            if not -1e100 < least <= most < 1e100:
                raise InputError(f"region.{name}: the bounds are reversed, undefined or too large to draw")
        members = self.shares.members
        return np.append(low, np.maximum(1 - members @ high, 0)), np.append(high, 1 - members @ low)

    def scale(self, name: str) -> Scale:
        return Scale(name, name in self.style.log)

    def window(self, name: str) -> Array:
        """The ends of a variable's axis."""
        row = self.names.index(name)
        image = None if self.witness is None else self.image(self.witness)
        marks = self.numbers(end for *_, shapes in self.layers for s in shapes for end in s.bounds.get(name, ()))
        return self.scale(name).window(
            self.low[row], self.high[row], list(marks), np.nan if image is None else image[row]
        )

    def numbers(self, terms: Iterable[Term | str]) -> Array:
        """The values of constant expressions."""
        parsed = [parse(term) if isinstance(term, str) else term for term in terms]
        return self._system.fixed(parsed, np.empty((0, 1)))[:, 0]

    def boxes(self, key: str) -> Array:
        """The boxes under a key of the facts, indexed by box, name and end."""
        texts = [end for box in self.facts.get(key, []) for name in self.statement.field for end in box[name]]
        ends = self.numbers(texts).reshape(-1, self.shares.size, 2)
        return np.concatenate([ends, 1 - self.shares.members @ ends[:, :, ::-1]], axis=1)

    def _evaluate(self, functions: Functions, points: Array) -> Array:
        starts = range(0, points.shape[1], POINTS_AT_ONCE)
        return np.hstack([functions.defined_values(points[: self.shares.size, k : k + POINTS_AT_ONCE]) for k in starts])

    def velocity(self, points: Array) -> Array:
        field = self._evaluate(self._system.field, points)
        return self.shares.complete(field - points[: len(field)] if self.statement.form == "map" else field, 0)

    def values(self, function: str, points: Array) -> Array:
        values: Array = self._evaluate(self._system.functions(self._system.nodes([parse(function)])), points)[0]
        return values

    def depth(self, points: Array) -> Array:
        """Positive inside the constraints and negative outside."""
        depth: Array = np.nan_to_num(self._evaluate(self._system.slacks, points), nan=-1).min(axis=0, initial=1e100)
        return depth

    def depth_in(self, shapes: list[Shape], points: Array) -> Array:
        """Positive in the union of the shapes. An equation is widened to a thin band, so that it shows."""
        depth = np.full(points.shape[1], -1.0)
        for shape in shapes:
            inequalities = list(shape.constraints)
            for name, (low, high) in (self.statement.region | dict(shape.bounds)).items():
                ends = [("==", low)] if low == high else [(">=", low), ("<=", high)]
                inequalities += [Inequality(named(name), relation, end) for relation, end in ends]
            own = np.full(points.shape[1], np.inf)
            for first in range(0, len(inequalities), INEQUALITIES_AT_ONCE):
                own = np.minimum(own, self._depth_within(inequalities[first : first + INEQUALITIES_AT_ONCE], points))
            depth = np.maximum(depth, own)
        return depth

    def _depth_within(self, inequalities: list[Inequality], points: Array) -> Array:
        functions = self._system.functions(self._system.nodes(each.slack() for each in inequalities))
        slacks = np.nan_to_num(self._evaluate(functions, points), nan=-1)
        spread = slacks.std(axis=1, keepdims=True)
        slacks /= spread + 1e-9
        rounding = np.where(spread < 1e-12, 1e-6, 0)  # for a slice that lies in a wall
        is_equation = np.array([[each.relation == "=="] for each in inequalities])
        return np.asarray(np.where(is_equation, BAND - abs(slacks), slacks + rounding).min(axis=0))

    def image(self, point: Array) -> Array | None:
        """Where the failing step takes `point`; None for a flow, or if it is an inequality that fails."""
        if self.facts.get("holds") is False or (self.statement.form == "dynamics" and self.failing_rate is None):
            return None
        rate = 1 if self.failing_rate is None else self.numbers([self.failing_rate])[0]
        image: Array = point + rate * self.velocity(point[:, None])[:, 0]
        return image

    def centre(self, shown: list[str]) -> Array:
        """The point that slices go through: as asked, or the witness, or an equilibrium, or a central one."""
        if self.witness is not None:
            point = self.witness
        elif len(equilibria := self.boxes("equilibria")):
            point = equilibria[0].mean(axis=1)
        elif self.statement.get(START):
            point = Batch(self.still, 1, 0, {}, self.checker.check_time).starting_points()[:, 0]
        else:
            point = self._central_point()
        point = np.array([self.at.get(name, value) for name, value in zip(self.names, point, strict=True)])
        return self.balanced(point, shown)

    def _central_point(self) -> Array:
        low, high = self.low[: self.shares.size, None], self.high[: self.shares.size, None]
        point = (low + high) / 2
        if not self.depth(point)[0] > 0:
            points = at_all_scales(np.random.default_rng(0), low, high, 4000)
            if (inside := self.depth(points) > 0).any():
                options = np.column_stack([points[:, inside].mean(axis=1), points[:, inside]])
                point = options[:, [(self.depth(options) > 0).argmax()]]
        return self.shares.complete(point[:, 0])

    def balancing(self, shown: list[str]) -> list[str]:
        """For each simplex, the share that makes up the rest of 1: the last that is not an axis, nor fixed."""
        chosen = []
        for last in self.shares.others:
            simplex = self.shares.simplex_of(last)
            free = [name for name in simplex if name not in shown and name not in self.at]
            if not free and set(simplex) & set(shown):
                raise InputError(f"axes and at: leave out one of the shares {', '.join(simplex)}, since they sum to 1")
            chosen.append(free[-1] if free else last)
        return chosen

    def balanced(self, points: Array, shown: list[str]) -> Array:
        """Changes the balancing shares of `points`, in place, so that each simplex sums to 1."""
        for name in self.balancing(shown):
            rows = [self.names.index(other) for other in self.shares.simplex_of(name) if other != name]
            points[self.names.index(name)] = 1 - points[rows].sum(axis=0)
        return points

    def caption(self, shown: list[str]) -> list[tuple[str, float]]:
        """The variables and parameters that the picture holds fixed."""
        values = dict(zip([*self.names, *self.ranges], [*self.centre(shown), *self.numbers(self.ranges)], strict=True))
        moving = [*shown, *(name for name in self.balancing(shown) if set(self.shares.simplex_of(name)) & set(shown))]
        implied = [
            last for last in self.shares.others if len(self.shares.simplex_of(last)) == 2 and last not in self.at
        ]
        fixed = [name for name in [*self.shares.as_written, *self.ranges] if name not in [*moving, *implied]]
        return [(name, values[name]) for name in fixed]
