"""What a learning rule sees of a game: the players, the gradients of their payoffs, the rate and memory."""

from collections.abc import Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any

from flint import fmpq

from certify.kernel.claims.statement import Statement
from certify.kernel.errors import InputError, expect, expect_pair, expect_table, quote, suggest
from certify.kernel.expressions.numbers import write_number
from certify.kernel.expressions.syntax import NAME, RESERVED, Term, parse, parse_inequality

from .expressions import is_sympy, name_text
from .regions import listed, names_of
from .simplices import read_simplices
from .sketch import Sketch
from .tables import FromSympy, expression_text

Player = tuple[str, ...]


def _name(text: str) -> Term:
    return Term("name", text)


def operand(term: Term) -> str:
    """Text that can stand anywhere in a formula."""
    return str(term) if term.kind in ("name", "number", "call") else f"({term})"


def _read_player(text: object, where: str) -> Player:
    names = tuple(name.strip() for name in expect(text, str, where).split(","))
    for name in names:
        if not NAME.fullmatch(name) or name in RESERVED:
            raise InputError(f'{where}: {quote(name)} cannot name a variable; list variables as in "a1, a2"')
    return names


class Play:
    """A rule writes formulas as text. Each expression that it gets from here is a name, a number or in brackets.

    `players` holds each player's variables, `variables` all of them, and `simplices` the groups that sum to 1.
    """

    def __init__(self, tables: Mapping[str, Any], form: str, from_sympy: FromSympy) -> None:
        self._from_sympy = from_sympy
        self.region = dict(expect(tables.get("region", {}), dict, "region"))
        self.parameters = dict(expect(tables.get("parameters", {}), dict, "parameters"))
        self.claim = dict(expect(tables.get("claim", {}), dict, "claim"))
        written = expect(tables.get("definitions", {}), dict, "definitions")
        self.definitions = {name: parse(text, f"definitions.{name}") for name, text in written.items()}
        self.memory: dict[str, str] = {}
        self.uses_rate = False
        self.names_gradients = False
        self._written = set(written)
        self._family = expect(tables.get("family", {}), dict, "family")
        self._drawn = {name.strip() for names in tables.get("noise", {}) for name in names.split(",")}
        self._sections = dict.fromkeys(self._family, "family") | dict.fromkeys(self._drawn, "noise")
        self._sections |= dict.fromkeys(self.parameters, "parameters") | dict.fromkeys(written, "definitions")
        self._mentions = {name: term.names() for name, term in self.definitions.items()}
        self._read_players(tables[form], form)
        self._order_definitions()
        self._read_simplices()
        self._name_payoffs(form)
        self._points: list[dict[str, Term]] = []  # where, besides the state, gradients were taken
        self._shared: dict[Term, Term] = {}
        self._rate = ""
        self.relative_rates: dict[str, str] = {}

    def _read_players(self, table: object, form: str) -> None:
        self._payoffs: dict[Player, tuple[str, Term]] = {}
        for key, text in expect(table, dict, form).items():
            player = _read_player(key, form)
            for x in player:
                if x in self._sections:
                    raise InputError(f"{form}.{x}: the name is already declared in [{self._sections[x]}]")
                self._sections[x] = form
            where = f"{form}.{', '.join(player)}"
            self._payoffs[player] = where, parse(text, where)
        if not self._payoffs:
            raise InputError(f"{form}: there are no players")
        self.players = list(self._payoffs)
        self.variables = [x for player in self.players for x in player]
        self._owner = {x: player for player in self.players for x in player}

    def _order_definitions(self) -> None:
        try:
            order = TopologicalSorter({n: sorted(used) for n, used in self._mentions.items()}).static_order()
            self._position = {name: k for k, name in enumerate(n for n in order if n in self.definitions)}
        except CycleError as error:
            cycle = quote(", ".join(error.args[1][1:]))
            raise InputError(f"definitions: these depend on each other: {cycle}") from None
        for where, term in self._payoffs.values():
            self._require_known(term.names(), where)
        for name in self._needed(term for _, term in self._payoffs.values()):
            self._require_known(self._mentions[name], f"definitions.{name}")

    def _read_simplices(self) -> None:
        groups = listed(self.region.get("simplex", []))
        self.simplices = read_simplices(groups, self._owner) if groups else []
        for shares in self.simplices:
            if not set(shares) <= set(self._owner[shares[0]]):
                raise InputError(f"region.simplex: {quote(', '.join(shares))} must all be variables of one player")

    def _name_payoffs(self, form: str) -> None:
        self._is_loss = form == "losses"
        letter = "L" if self._is_loss else "u"
        self._objectives = {
            player: self._add(self._fresh(f"{letter}{n}", "definitions"), term)
            for n, (player, (_, term)) in enumerate(self._payoffs.items(), 1)
        }

    def _require_known(self, names: set[str], where: str) -> None:
        if unknown := [name for name in names if name not in self._sections]:
            name = min(unknown)
            raise InputError(f"{where}: unknown name {quote(name)}{suggest(name, self._sections)}")

    def _needed(self, terms: Iterable[Term]) -> list[str]:
        """The definitions that `terms` use, directly or not, innermost first."""
        found: set[str] = set()
        pending = [term.names() for term in terms]
        while pending:
            new = (self._mentions.keys() & pending.pop()) - found
            found |= new
            pending += (self._mentions[name] for name in new)
        return sorted(found, key=self._position.__getitem__)

    def _fresh(self, wish: str, section: str) -> str:
        name, count = wish[:56], 1
        if not NAME.fullmatch(name):
            raise InputError(f"learning.rule: {quote(wish)} is not a name")
        while name in self._sections or name in self.region or name in RESERVED:
            count += 1
            name = f"{wish[:56]}_{count}"
        self._sections[name] = section
        return name

    def _add(self, name: str, term: Term) -> Term:
        self.definitions[name], self._mentions[name] = term, term.names()
        self._position[name] = len(self._position)
        return _name(name)

    def _define(self, wish: str, term: Term) -> Term:
        """A short term as it is, and a name for any other. Equal terms get one name."""
        if not term.parts or term.is_rational(()):
            return term
        if term not in self._shared:
            self._shared[term] = self._add(self._fresh(wish, "definitions"), term)
        return self._shared[term]

    def option(self, name: str, formula: str) -> str:
        """Gives an option of the rule its own name in the theorem."""
        if (term := self.read(formula, f"learning.{name}")) == _name(name):
            return name
        if term.names():
            return self._add(self._fresh(name, "definitions"), term).text
        self.parameters[name := self._fresh(name, "parameters")] = str(term)
        return name

    def by_name(self, table: Mapping[Any, Any], where: str) -> dict[str, Any]:
        """A dict from a rule, whose keys may be SymPy symbols."""
        self._from_sympy.symbols += filter(is_sympy, table)
        named = {name_text(key, where): value for key, value in table.items()}
        if len(named) < len(table):
            raise InputError(f"{where}: a variable is given twice")
        return named

    def read(self, value: object, where: str) -> Term:
        term = parse(expression_text(value, where, self._from_sympy), where)
        self._require_known(term.names(), where)
        return term

    def define(self, name: str, formula: Any) -> str:
        """Names a formula, so that the theorem prints it once. The name changes if it is taken."""
        return operand(self._define(name, self.read(formula, f"learning.rule: {name}")))

    def _value(self, formula: str, where: str) -> fmpq | None:
        """The value of a formula that works out to a rational number."""
        term = self.read(formula, where)
        constants = {name: text for name, text in self.parameters.items() if isinstance(text, str)}
        used = self._needed([term, *(parse(text, f"parameters.{name}") for name, text in constants.items())])
        free = [name for name in self._sections if name not in constants and name not in used]
        tables = {
            "definitions": constants | {name: str(self.definitions[name]) for name in used},
            "dynamics": dict.fromkeys(free, "0"),
            "region": {x: ["0", "1"] for x in free},
            "claim": {"kind": "trapping"},
        }
        return Sketch(Statement(tables)).node(term, where).rational

    def require_positive(self, formula: str, where: str) -> None:
        """Refuses a formula that works out to a rational number <= 0."""
        if (value := self._value(formula, where)) is not None and value <= 0:
            raise InputError(f"{where}: must be positive, not {quote(write_number(value))}")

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
        if not self.uses_rate:
            if "rate" not in self.claim:
                raise InputError("claim.rate: this learning rule takes steps, so it needs a rate")
            self.require_positive(self.claim["rate"], "claim.rate")
            self.uses_rate, self._rate = True, self._fresh("rate", "parameters")
            self.parameters[self._rate] = self.claim.pop("rate")
        return self._rate

    def remember(self, name: str, bounds: Sequence[Any] | None = None, of: str | None = None) -> str:
        """Declares a state variable that the rule updates. `bounds` apply unless the region has its own.

        It moves at the rate of the player who has the variable `of`.
        """
        if name in self._sections:
            raise InputError(f"{self._sections[name]}.{name}: the learning rule needs this name for its memory")
        if bounds is not None:
            self.region.setdefault(name, [expression_text(end, f"region.{name}", self._from_sympy) for end in bounds])
        if of is not None and self.relative_rates:
            self.relative_rates[name] = self.relative_rates[self.player(of)[0]]
        self._sections[name], self.memory[name] = "region", ""
        return name

    def replace(self, formulas: Mapping[Any, Any]) -> None:
        """Makes these variables functions of the rule's memory, so that they are no longer part of the state."""
        given = expect_table(self.by_name(formulas, "learning.rule"), "learning.rule: replace", (), self._owner)
        for x, formula in given.items():
            if x in self.region:
                raise InputError(f"region.{x}: this rule computes {x}; give bounds for {', '.join(self.memory)}")
            self._add(x, Term("call", "independent", (self.read(formula, f"learning.rule: {x}"),)))
            self._written.add(x)
        self.region["simplex"] = [shares for shares in self.simplices if given.keys().isdisjoint(shares)]

    @property
    def state(self) -> list[str]:
        return [*(x for x in self.variables if x not in self.definitions), *self.memory]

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
        value = None if end.names() or opposite.names() else self._value(text, where)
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
        slopes = {x: Term("call", "diff", (self._objectives[payer], _name(x))) for x, payer in payers.items()}
        if at:
            given = expect_table(self.by_name(at, "learning.rule: at"), "learning.rule: at", (), self.formula_keys())
            self._points.append({x: self.read(text, f"learning.rule: {x}") for x, text in given.items() if text != x})
            slopes = dict(zip(slopes, self._at(list(slopes.values()), self._points[-1], label), strict=True))
        if self._is_loss:
            slopes = {x: Term("sum", "-", (slope,)) for x, slope in slopes.items()}
        if self.names_gradients:
            suffix = f"_{label}" if at else ""
            slopes = {x: self._define(f"grad_{x}{suffix}", slope) for x, slope in slopes.items()}
        return {x: operand(slope) for x, slope in slopes.items()}

    def player(self, names: Any, where: str = "learning.rule: player") -> Player:
        """The player who moves these variables, or this one."""
        owners = {self._owner[x] for x in self._chosen([names] if is_sympy(names) else names, where)}
        if len(owners) != 1:
            raise InputError(f"{where}: {quote(names)} are not variables of one player")
        return owners.pop()

    def formula_keys(self) -> set[str]:
        """What a rule may give a formula for."""
        return {*self.variables, *self.memory, *(f"(1 - {x})" for x in self.variables)}

    def _chosen(self, of: Iterable[Any] | None, where: str = "learning.rule: of") -> list[str]:
        if of is None:
            return self.variables
        names = names_of(of, where) if isinstance(of, str) else of
        return list(expect_table(self.by_name(dict.fromkeys(names), where), where, (), self._owner))

    def _at(self, terms: list[Term], point: dict[str, Term], label: str) -> list[Term]:
        uses = [term.names().union(*(self._mentions[name] for name in self._needed([term]))) for term in terms]
        if drawn := self._drawn.intersection(set().union(*uses)):
            raise InputError(
                f"noise.{min(drawn)}: this rule takes gradients at several points, and one draw cannot serve them all; "
                "write the step as a [map], with a noise for each gradient"
            )
        moved = dict(point)
        for name in sorted(name for name in set().union(*uses) if isinstance(self.parameters.get(name), list)):
            moved[name] = _name(self._fresh(f"{name}_{label}", "parameters"))
            self.parameters[moved[name].text] = self.parameters[name]
        values = [[part for x in moved if x in used for part in (_name(x), moved[x])] for used in uses]
        return [Term("call", "at", (term, *own)) if own else term for term, own in zip(terms, values, strict=True)]

    def is_differentiated(self, name: str) -> bool:
        """Whether `name` is a variable, or one of the game's definitions that depends on a variable."""
        if name in self._owner or name not in self._written:
            return name in self._owner
        return any(self._mentions[used] & self._owner.keys() for used in self._needed([_name(name)]))

    def values_elsewhere(self, name: str) -> list[Term]:
        """The value of `name` at each point, other than the state, where the rule took a gradient."""
        return [self._at([_name(name)], point, "moved")[0] for point in self._points]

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
            if len(player := self._owner[x]) > 1:
                raise InputError(f'region: this rule moves mixed strategies; add simplex = ["{", ".join(player)}"]')
            strategies.append({x: gradient[x], f"(1 - {x})": "0"})
        return strategies

    def tidy(self, field: Mapping[str, Term]) -> tuple[dict[str, Term], dict[str, Term]]:
        """The field and its definitions, without new ones that are unused or only stand for a whole entry."""
        added = self.definitions.keys() - self._written
        inner = set().union(*(self._mentions[name] for name in self._needed(field.values())))
        inner = inner.union(*(term.names() for term in field.values() if term.parts))
        whole = {name: self.definitions[name] for name in added - inner}
        field = {x: term if term.parts else whole.get(term.text, term) for x, term in field.items()}
        cuts = enumerate(listed(self.region.get("constraints", [])), 1)
        slacks = [parse_inequality(text, f"region.constraints[{k}]").slack() for k, text in cuts]
        kept = self._written.union(self._needed([*field.values(), *slacks, *self._objectives.values()]))
        return dict(field), {name: term for name, term in self.definitions.items() if name in kept}
