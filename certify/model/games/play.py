"""What a learning rule sees of a game: the players, the gradients of their payoffs, the rate and memory."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

from certify.kernel.errors import InputError, expect_pair, expect_table, quote
from certify.kernel.expressions.numbers import write_number
from certify.kernel.expressions.syntax import Term, parse
from certify.model.claims.simplices import read_simplices
from certify.model.reading.expressions import is_sympy, operand
from certify.model.reading.lists import listed, names_of
from certify.model.reading.tables import FromSympy, Tables

from .names import Names
from .payoffs import Payoffs, Player

# What a variable outside any simplex is known to be. A probability is that of the first of two actions.
Roles = Mapping[str, Literal["probability", "logit"]]


class Play:
    """A rule writes formulas as text. Each expression that it gets from here is a name, a number or in brackets.

    `players` holds each player's variables, `variables` all of them, and `simplices` the groups that sum to 1.
    """

    def __init__(self, tables: Tables, form: str, from_sympy: FromSympy, roles: Roles) -> None:
        self.names = Names(tables, from_sympy)
        self.payoffs = Payoffs(tables[form], form, self.names)
        self._owner = self.payoffs.owner
        self.players, self.variables = list(self.payoffs.objectives), list(self._owner)
        self.region, self.claim = dict(tables.get("region", {})), dict(tables.get("claim", {}))
        self.roles = dict(roles)
        self.simplices = self._read_simplices()
        self.memory: dict[str, str] = {}
        self.relative_rates: dict[str, str] = {}
        self.names_gradients = False
        self._rate = ""

    def _read_simplices(self) -> list[list[str]]:
        groups = listed(self.region.get("simplex", []))
        simplices = read_simplices(groups, self._owner) if groups else []
        for shares in simplices:
            if not set(shares) <= set(self._owner[shares[0]]):
                raise InputError(f"region.simplex: {quote(', '.join(shares))} must all be variables of one player")
            if taken := self.roles.keys() & shares:
                raise InputError(f"region.simplex: {min(taken)} is a {self.roles[min(taken)]} of its own, and no share")
        return simplices

    @property
    def state(self) -> list[str]:
        return [*(x for x in self.variables if x not in self.names.definitions), *self.memory]

    @property
    def probabilities(self) -> list[str]:
        """The variables of the state that are probabilities, though no simplex keeps them so."""
        return [x for x in self.state if self.roles.get(x) == "probability"]

    def formula_keys(self) -> set[str]:
        """What a rule may give a formula for."""
        return {*self.variables, *self.memory, *(f"(1 - {x})" for x in self.variables)}

    def player(self, names: Any, where: str = "learning.rule: player") -> Player:
        """The player who moves these variables, or this one."""
        owners = {self._owner[x] for x in self._chosen([names] if is_sympy(names) else names, where)}
        if len(owners) != 1:
            raise InputError(f"{where}: {quote(names)} are not variables of one player")
        return owners.pop()

    def _chosen(self, of: Iterable[Any] | None, where: str = "learning.rule: of") -> list[str]:
        if of is None:
            return self.variables
        names = names_of(of, where) if isinstance(of, str) else of
        return list(expect_table(self.names.keyed(dict.fromkeys(names), where), where, (), self._owner))

    def define(self, name: str, formula: Any) -> str:
        """Names a formula, so that the theorem prints it once. The name changes if it is taken."""
        return operand(self.names.shortened(name, self.names.read(formula, f"learning.rule: {name}")))

    @property
    def uses_rate(self) -> bool:
        return bool(self._rate)

    @property
    def rate(self) -> str:
        """The claim's rate. A rule that uses it gives the next state, and one that does not gives F."""
        if self.relative_rates:
            raise InputError("learning.rates: this rule uses play.rate, which all players share; use play.rate_of(x)")
        return self._shared_rate()

    def rate_of(self, variable: str) -> str:
        """The rate of the player who moves `variable`."""
        if self.relative_rates:
            return f"({self._shared_rate()}*{self.relative_rates[variable]})"
        return self._shared_rate()

    def _shared_rate(self) -> str:
        if not self._rate:
            if "schedule" in self.claim:
                raise InputError("claim.schedule: this learning rule takes steps of one size; give a rate instead")
            if "rate" not in self.claim:
                raise InputError("claim.rate: this learning rule takes steps, so it needs a rate")
            self.names.require_positive(self.claim["rate"], "claim.rate")
            self._rate = self.names.new_parameter("rate", self.claim.pop("rate"))
        return self._rate

    def remember(self, name: str, bounds: Sequence[Any] | None = None, of: str | None = None) -> str:
        """Declares a state variable that the rule updates. `bounds` apply unless the region has its own.

        It moves at the rate of the player who has the variable `of`.
        """
        if name in self.names.sections:
            raise InputError(f"{self.names.sections[name]}.{name}: the learning rule needs this name for its memory")
        if bounds is not None:
            self.region.setdefault(name, [self.names.text(end, f"region.{name}") for end in bounds])
        if of is not None and self.relative_rates:
            self.relative_rates[name] = self.relative_rates[self.player(of)[0]]
        self.names.sections[name], self.memory[name] = "region", ""
        return name

    def replace(self, formulas: Mapping[Any, Any]) -> None:
        """Makes these variables functions of the rule's memory, so that they are no longer part of the state."""
        given = expect_table(self.names.keyed(formulas, "learning.rule"), "learning.rule: replace", (), self._owner)
        for x, formula in given.items():
            if x in self.region:
                raise InputError(f"region.{x}: this rule computes {x}; give bounds for {', '.join(self.memory)}")
            self.names.assign(x, Term("call", "independent", (self.names.read(formula, f"learning.rule: {x}"),)))
            self.names.written.add(x)
        self.region["simplex"] = [shares for shares in self.simplices if given.keys().isdisjoint(shares)]

    def previous(self) -> dict[str, str]:
        """The value of each variable one step ago, kept as `x_prev`."""
        last = {shares[-1]: shares[:-1] for shares in self.simplices}
        before = {x: self.remember(f"{x}_prev", self._around(x)) for x in self.variables if x not in last}
        self.memory |= {name: x for x, name in before.items()}
        for x, others in last.items():
            low, high = expect_pair(self.region.pop(f"{x}_prev", self._around(x)), f"region.{x}_prev")
            before[x] = self.define(f"{x}_prev", " - ".join(["1", *(before[other] for other in others)]))
            cuts = [f"{before[x]} >= {low}", f"{before[x]} <= {high}"]
            self.region["constraints"] = [*listed(self.region.get("constraints", [])), *cuts]
        return before

    def _around(self, x: str) -> list[str] | None:
        """The bounds of `x`. A copy of `x` is strictly inside only if they are widened."""
        if x not in self.region and not any(x in shares for shares in self.simplices):
            return None
        ends = expect_pair(self.region.get(x, ["0", "1"]), f"region.{x}")
        low, high = (parse(end, f"region.{x}") for end in ends)
        if self.claim.get("strict", True) is False or self.claim.get("kind") in ("runs", "probability"):
            return [str(low), str(high)]
        return [self._widened(low, high, f"region.{x}"), self._widened(high, low, f"region.{x}")]

    def _widened(self, end: Term, opposite: Term, where: str) -> str:
        text = f"1.001*{operand(end)} - 0.001*{operand(opposite)}"
        value = None if end.names() or opposite.names() else self.names.value(text, where)
        return text if value is None else write_number(value)

    def gradient(
        self,
        at: Mapping[Any, Any] | None = None,
        of: Iterable[Any] | None = None,
        label: str = "moved",
        player: Any = None,
    ) -> dict[str, str]:
        """For each variable (in `of`), the derivative of its player's payoff or, if given, of that of `player`.

        With `at`, it is taken where those variables have those values. Such a call gets its own copy of each ranged
        parameter, whose name ends in `label`, since the parameter may change between two evaluations.
        """
        payers = {x: self._owner[x] if player is None else self.player(player) for x in self._chosen(of)}
        slopes = self.payoffs.slopes(payers, self._point(at) if at else None, label)
        if self.names_gradients:
            suffix = f"_{label}" if at else ""
            slopes = {x: self.names.shortened(f"grad_{x}{suffix}", slope) for x, slope in slopes.items()}
        return {x: operand(slope) for x, slope in slopes.items()}

    def _point(self, at: Mapping[Any, Any]) -> dict[str, Term]:
        given = expect_table(self.names.keyed(at, "learning.rule: at"), "learning.rule: at", (), self.formula_keys())
        return {x: self.names.read(text, f"learning.rule: {x}") for x, text in given.items() if text != x}

    def ascent(
        self, at: Mapping[Any, Any] | None = None, of: Iterable[Any] | None = None, label: str = "moved"
    ) -> dict[str, str]:
        """The gradient, less its mean over each simplex, so that a step along it keeps the shares' sum."""
        chosen = self._chosen(of)
        simplices = [shares for shares in self.simplices if not set(shares).isdisjoint(chosen)]
        ascent = self.tangent(self.gradient(at, [*chosen, *(x for shares in simplices for x in shares)], label))
        return {x: ascent[x] for x in chosen}

    def tangent(self, direction: Mapping[str, str]) -> dict[str, str]:
        """`direction`, less its mean over each simplex that it moves."""
        tangent = dict(direction)
        for shares in (shares for shares in self.simplices if shares[0] in direction):
            mean = self.define(f"mean_{shares[0]}", f"({' + '.join(direction[x] for x in shares)})/{len(shares)}")
            tangent |= {x: f"({direction[x]} - {mean})" for x in shares}
        return tangent

    def strategies(self) -> list[dict[str, str]]:
        """For each mixed strategy, the payoff of each action, keyed by the action's probability.

        A player's only variable, x, is the probability of the first of two actions. The other is keyed `(1 - x)`,
        and what a rule gives for that key is ignored.
        """
        gradient, mixed = self.gradient(), {x for shares in self.simplices for x in shares}
        strategies = [{x: self.define(f"grad_{x}", gradient[x]) for x in shares} for shares in self.simplices]
        for x in (x for x in self.variables if x not in mixed):
            self._take_as_probability(x)
            strategies.append({x: gradient[x], f"(1 - {x})": "0"})
        return strategies

    def _take_as_probability(self, x: str) -> None:
        if self.roles.get(x) == "logit":
            raise InputError(
                f'learning.rule: this rule moves mixed strategies, and {x} is a logit; use policy="direct", or a '
                "gradient rule"
            )
        if x not in self.roles and len(player := self._owner[x]) > 1:
            raise InputError(f'region: this rule moves mixed strategies; add simplex = ["{", ".join(player)}"]')
        self.roles[x] = "probability"
