"""The last share of each simplex: a definition in the statement, but a variable to the user."""

from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import cached_property

import numpy as np

from certify.kernel.claims.statement import Statement
from certify.kernel.errors import InputError, Rejected, quote
from certify.kernel.expressions.algebra import identical
from certify.kernel.expressions.calculus import is_independent
from certify.kernel.expressions.numbers import ONE
from certify.kernel.expressions.syntax import Term

from .floats import Array
from .system import FloatSystem

RARE = 1e-9  # below this, 1 minus the other shares is too coarse a measure of the last one
ROUNDING = 1e-14


class Shares:
    """`others` maps each last share to the rest of its simplex. `names` has the variables and then the last shares.

    In `members` and in the arrays of points, rows follow `names`.
    """

    def __init__(self, statement: Statement) -> None:
        self.others = {} if statement.form == "utilities" else last_shares(statement)
        self.size, self.names = len(statement.field), [*statement.field, *self.others]
        self.members = np.array([np.isin(self.names[: self.size], others) for others in self.others.values()], float)
        self.members = self.members.reshape(len(self.others), self.size)

    @property
    def as_written(self) -> list[str]:
        """All the names, with each last share after the rest of its simplex."""
        follows = {others[-1]: [last] for last, others in self.others.items()}
        return [name for variable in self.names[: self.size] for name in (variable, *follows.get(variable, []))]

    def simplex_of(self, name: str) -> list[str]:
        """The shares of the simplex that `name` belongs to; none if it is not a share."""
        return next(([*others, last] for last, others in self.others.items() if name in (*others, last)), [])

    def complete(self, values: Array, total: float = 1) -> Array:
        """Adds the rows that make each simplex sum to `total`: 1 for points, and 0 for velocities."""
        lasts = [total - values[members > 0].sum(axis=0) for members in self.members]
        return np.concatenate([values, lasts]) if lasts else values

    def require_sums(self, values: Mapping[str, Array | float], where: str) -> None:
        """Each simplex for which `values` has all the shares must sum to 1."""
        for last, others in self.others.items():
            shares = [*others, last]
            if not values.keys() >= set(shares):
                continue
            if not (abs(np.array([values[name] for name in shares]).sum(axis=0) - 1) < RARE).all():
                raise InputError(f"{where}: the shares {quote(', '.join(shares))} must sum to 1")


class SystemOfShares:
    """A system in which each last share is a row of the state, so that it can be tiny, or exactly 0."""

    def __init__(self, statement: Statement, check_time: Callable[[], None]) -> None:
        self.shares = shares = Shares(statement)
        self._total = int(statement.form == "map")
        if shares.others:
            data = statement.data
            statement = statement.replace(
                **{statement.form: data[statement.form] | dict.fromkeys(shares.others, "0")},
                region=data["region"] | {last: ["0", "1"] for last in shares.others},
                definitions={name: text for name, text in data["definitions"].items() if name not in shares.others},
            )
        self.system = FloatSystem(statement, check_time)

    def field(self, x: Array, settings: Array) -> Array:
        values = self._plain_field(x, settings)
        size = self.shares.size
        if self.shares.others and (rare := self._rare(x)).any():
            # The other entries cancel there, so the share's growth is measured where it is a little larger.
            probe = self._plain_field(self._with_lasts(x, rare, RARE), settings)
            values[size:] = np.where(rare, probe[size:] * (x[size:] / RARE), values[size:])
        return values

    def settle(self, x: Array) -> Array:
        """Undoes the drift of each sum. The last share gives way to the others, unless it is too small for that."""
        if not self.shares.others:
            return x
        size, rare = self.shares.size, self._rare(x)
        settled = self.shares.complete(x[:size])
        vanished = abs(settled[size:]) < ROUNDING
        return self._with_lasts(settled, rare | vanished, np.where(rare, x[size:], 0))

    def _plain_field(self, x: Array, settings: Array) -> Array:
        values = self.system.field.defined_values(np.concatenate([x, settings]))
        return self.shares.complete(values[: self.shares.size], self._total)

    def _rare(self, x: Array) -> Array:
        small = abs(x[self.shares.size :]) < RARE
        return small & self._extinction_lasts if small.any() else small

    def _with_lasts(self, x: Array, chosen: Array, lasts: Array | float) -> Array:
        """Sets the chosen last shares, and scales the rest of each such simplex to fit."""
        if not chosen.any():
            return x
        size, members = self.shares.size, self.shares.members
        growth = np.where(chosen, (1 - lasts) / (members @ x[:size]) - 1, 0)
        return np.concatenate([x[:size] * (1 + members.T @ growth), np.where(chosen, lasts, x[size:])])

    @cached_property
    def _extinction_lasts(self) -> Array:
        """For each last share, whether it stays at 0 once it is there, as an exact identity."""
        state, found = self.system.state, []
        graph = state[self.shares.names[0]].graph
        rests = {last: 1 - graph.sum([(ONE, state[n]) for n in others]) for last, others in self.shares.others.items()}
        for last, others in self.shares.others.items():
            face = rests | {last: graph.node(0), others[-1]: rests[last] + state[others[-1]]}
            try:
                entries = self.system.nodes([self.system.statement.field[name] for name in others], face)
                found.append(identical(graph.sum([(ONE, entry) for entry in entries]), graph.node(self._total)))
            except (Rejected, InputError):
                found.append(False)
        return np.array(found)[:, None]


def last_shares(statement: Statement) -> dict[str, list[str]]:
    """The definitions that are 1 minus some variables, where the region keeps all of those at least 0."""
    found: dict[str, list[str]] = {}
    unused, constraints = set(statement.field), list(map(str, statement.constraints))
    for last, term in statement.definitions.items():
        one, *others = str(term.parts[0] if is_independent(term) else term).split(" - ")
        if one != "1" or not others or not unused.issuperset(others) or len(set(others)) < len(others):
            continue
        capped = any(text.startswith(f"{last} >= ") or text == f"{' + '.join(others)} <= 1" for text in constraints)
        if len(others) == 1:
            capped = capped or _number(statement.region[others[0]][1], np.inf) <= 1
        if capped and all(_number(statement.region[name][0], 0) >= 0 for name in others):
            found[last] = others
            unused -= set(others)
    # A certificate may list its definitions in any order.
    return dict(sorted(found.items(), key=lambda entry: list(statement.field).index(entry[1][0])))


def _number(term: Term, otherwise: float) -> Fraction | float:
    try:
        return Fraction(str(term))
    except (ValueError, ZeroDivisionError):
        return otherwise
