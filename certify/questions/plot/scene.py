"""What there is to draw, with every parameter pinned to one value."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from certify.kernel.certificate import Theorem
from certify.kernel.claims.rate import at_rate
from certify.kernel.claims.statement import Statement
from certify.kernel.claims.system import System
from certify.kernel.errors import InputError
from certify.kernel.expressions.syntax import Term, parse
from certify.numerics.program import Array
from certify.numerics.simulation import Expressions


def pinned(statement: Statement, values: Mapping[str, str], ranges: Iterable[str]) -> Statement:
    """Makes constants of `ranges`: as in `values`, or else the middle of the range, or 1 for "positive"."""
    tables = {key: dict(statement.data.get(key, {})) for key in ("parameters", "family")}
    for name in ranges:
        ends = tables[statement.sections[name]].pop(name)
        tables["parameters"][name] = values.get(name, "1" if ends == "positive" else f"(({ends[0]}) + ({ends[1]}))/2")
    return statement.replace(**tables)


class Scene:
    """`claim` is the trapping claim on show, if there is one, and `goals` its proof. Arrays have a column per point."""

    def __init__(
        self, statement: Statement, theorem: Theorem | None, proof: dict[str, Any], at: Mapping[str, str]
    ) -> None:
        self.statement = statement
        self.facts: dict[str, Any] = {} if theorem is None else theorem.finding.facts
        self.claim = statement if statement.kind == "trapping" else None
        self.failing_rate = statement.rate
        if statement.kind == "rate":
            self.claim, proof = at_rate(statement, self.facts["proved_rate"]), proof.get("safe", {})
            self.failing_rate = at_rate(statement, self.facts["refuted_rate"]).rate
        self.goals: dict[str, Any] | None = proof["goals"] if self.claim and proof.get("verdict") == "proved" else None

        located = {n: v if isinstance(v, str) else v[0] for n, v in self.facts.get("witness", {}).items()}
        self.names = list(statement.field)
        self.ranges = [*statement.family, *statement.ranged]
        moving = self.claim or statement
        self.noisy = pinned(moving, located | dict(at), [n for n in self.ranges if n in statement.family or n in at])
        self.still = pinned(moving, located | dict(at), self.ranges)
        self.is_flow = statement.form == "dynamics" and moving.rate is None
        self._system = System(self.still)
        self._field = self._compile(self.still.field.values())
        self._slacks = self._compile(self._system.slack_terms.values())
        self.at = dict(zip(at, self.numbers(at.values()), strict=True))
        for name in (name for name, value in self.at.items() if not np.isfinite(value)):
            raise InputError(f"at.{name}: {at[name]} is undefined or too large to draw")
        self.low, self.high = (self.numbers(self.still.region[name][end] for name in self.names) for end in (0, 1))
        for name, low, high in zip(self.names, self.low, self.high, strict=True):
            if not -1e100 < low <= high < 1e100:
                raise InputError(f"region.{name}: the bounds are reversed, undefined or too large to draw")
        for name, bounds in (statement.ranged | statement.family).items():
            low, high = self.numbers(bounds) if bounds else (np.finfo(float).tiny, np.inf)
            if name in at and not low <= self.at[name] <= high:
                raise InputError(f"at.{name}: {at[name]} is outside the declared range")
        # A witness fails for its own values of the parameters, and says nothing about others.
        shown = located and not at.keys() & set(self.ranges)
        self.witness = self.numbers(located[name] for name in self.names) if shown else None

    def _compile(self, terms: Iterable[Term]) -> Expressions:
        return Expressions(self._system, terms, self._system.coordinate_of, len(self.names))

    def numbers(self, terms: Iterable[Term | str]) -> Array:
        """The values of constant expressions."""
        parsed = [parse(term) if isinstance(term, str) else term for term in terms]
        return self._compile(parsed)(np.zeros((len(self.names), 1)))[:, 0]

    def boxes(self, key: str) -> Array:
        """The boxes under a key of the facts, indexed by box, variable and end."""
        ends = [end for box in self.facts.get(key, []) for name in self.names for end in box[name]]
        return self.numbers(ends).reshape(-1, len(self.names), 2)

    def field(self, points: Array) -> Array:
        return self._field(points)

    def velocity(self, points: Array) -> Array:
        return self.field(points) - points if self.statement.form == "map" else self.field(points)

    def depth(self, points: Array) -> Array:
        """Positive inside the constraints and negative outside."""
        depth: Array = np.nan_to_num(self._slacks(points), nan=-1).min(axis=0, initial=1e100)
        return depth

    def image(self, point: Array) -> Array | None:
        """Where the failing step takes `point`; None for a flow."""
        if self.statement.form == "dynamics" and self.failing_rate is None:
            return None
        rate = 1 if self.failing_rate is None else self.numbers([self.failing_rate])[0]
        image: Array = point + rate * self.velocity(point[:, None])[:, 0]
        return image

    def centre(self) -> Array:
        """The point that slices go through: as asked, or the witness, or an equilibrium, or a central one."""
        point = (self.low + self.high) / 2
        if self.witness is not None:
            point = self.witness
        elif len(equilibria := self.boxes("equilibria")):
            point = equilibria[0].mean(axis=1)
        elif self.statement.constraints and not self.depth(point[:, None])[0] > 0:
            random = np.random.default_rng(0)
            # Constraints on sums may leave room only near the low corner.
            for reach in 1, 0.3, 0.1, 0.01:
                points = random.uniform(self.low, self.low + reach * (self.high - self.low), (4000, len(point))).T
                if (inside := self.depth(points) > 0).any():
                    options = np.column_stack([points[:, inside].mean(axis=1), points[:, inside]])
                    point = options[:, (self.depth(options) > 0).argmax()]
                    break
        return np.array([self.at.get(name, value) for name, value in zip(self.names, point, strict=True)])

    def caption(self, shown: Iterable[str]) -> list[tuple[str, float]]:
        """The variables and parameters that the picture holds fixed."""
        values = zip([*self.names, *self.ranges], [*self.centre(), *self.numbers(self.ranges)], strict=True)
        return [(name, value) for name, value in values if name not in shown]
