"""What a learning rule sees of a game: the players, the gradients of their payoffs, the rate and memory."""

from collections.abc import Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any

from certify.kernel.claims.statement import Statement
from certify.kernel.claims.system import System
from certify.kernel.errors import InputError, expect, expect_pair, expect_table, quote, suggest
from certify.kernel.expressions.syntax import NAME, RESERVED, Term, parse, parse_inequality

from .derivatives import add, literal, multiply, number, partials, restrictions, substitute
from .expressions import is_sympy, name_text
from .regions import listed, names_of
from .signs import is_plain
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
        self._written = set(written)
        self._family = expect(tables.get("family", {}), dict, "family")
        self._sections = dict.fromkeys(self._family, "family")
        self._sections |= dict.fromkeys(self.parameters, "parameters") | dict.fromkeys(written, "definitions")
        self._mentions = {name: term.names() for name, term in self.definitions.items()}
        self._read_players(tables[form], form)
        self._order_definitions()
        self._read_simplices()
        self._points: list[dict[str, Term]] = []  # where, besides the state, gradients were taken
        self._shared: dict[Term, Term] = {}
        self._partials: dict[str, dict[str, Term]] = {}
        self._restrictions: dict[str, dict[Term, None]] = {}
        self._gradient: dict[str, Term] = {}
        self._rate = ""

    def _read_players(self, table: object, form: str) -> None:
        self._payoffs: dict[Player, tuple[str, Term]] = {}
        for key, text in expect(table, dict, form).items():
            player = _read_player(key, form)
            for x in player:
                if x in self._sections:
                    raise InputError(f"{form}.{x}: the name is already declared in [{self._sections[x]}]")
                self._sections[x] = form
            where = f"{form}.{', '.join(player)}"
            term = parse(text, where)
            self._payoffs[player] = where, term if form == "payoffs" else Term("sum", "-", (term,))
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
        # Differentiating can drop a misspelt name, so the statement would never report it.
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

    def _define(self, wish: str, term: Term) -> Term:
        """A short term as it is, and a name for any other. Equal terms get one name."""
        if not term.parts or literal(term) is not None:
            return term
        if term not in self._shared:
            name = self._fresh(wish, "definitions")
            self.definitions[name], self._mentions[name] = term, term.names()
            self._position[name], self._shared[term] = len(self._position), _name(name)
        return self._shared[term]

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

    def require_positive(self, formula: str, where: str) -> None:
        """Refuses a formula that works out to a rational number <= 0."""
        term = self.read(formula, where)
        constants = {name: text for name, text in self.parameters.items() if isinstance(text, str)}
        used = self._needed([term, *(parse(text, f"parameters.{name}") for name, text in constants.items())])
        free = [name for name in self._sections if name not in constants and name not in self.definitions]
        tables = {
            "definitions": constants | {name: str(self.definitions[name]) for name in used},
            "dynamics": dict.fromkeys(free, "0"),
            "region": {x: ["0", "1"] for x in free},
            "claim": {"kind": "trapping"},
        }
        if (value := Sketch(Statement(tables)).node(term, where).rational) is not None and value <= 0:
            raise InputError(f"{where}: must be positive, not {quote(term)}")

    @property
    def rate(self) -> str:
        """The claim's rate. A rule that uses it gives the next state, and one that does not gives F."""
        if not self.uses_rate:
            if "rate" not in self.claim:
                raise InputError("claim.rate: this learning rule takes steps, so it needs a rate")
            self.require_positive(self.claim["rate"], "claim.rate")
            self.uses_rate, self._rate = True, self._fresh("rate", "parameters")
            self.parameters[self._rate] = self.claim.pop("rate")
        return self._rate

    def remember(self, name: str, bounds: Sequence[Any] | None = None) -> str:
        """Declares a state variable that the rule updates. `bounds` apply unless the region has its own."""
        if name in self._sections:
            raise InputError(f"{self._sections[name]}.{name}: the learning rule needs this name for its memory")
        if bounds is not None:
            self.region.setdefault(name, [expression_text(end, f"region.{name}", self._from_sympy) for end in bounds])
        self._sections[name], self.memory[name] = "region", ""
        return name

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
        if self.claim.get("strict", True) is False or self.claim.get("kind") == "runs":
            return [str(low), str(high)]
        own, other = parse("1.001"), parse("-0.001")
        return [str(add([multiply(own, a), multiply(other, b)])) for a, b in ((low, high), (high, low))]

    def gradient(
        self, at: Mapping[Any, Any] | None = None, of: Iterable[Any] | None = None, label: str = "moved"
    ) -> dict[str, str]:
        """For each variable (in `of`), the derivative of its player's payoff, or of minus the loss.

        With `at`, those variables are replaced first, and the new definitions end in `label`. Such a call also
        gets its own copy of the ranged parameters, since they may change between two evaluations.
        """
        variables = self._chosen(of)
        for x in variables:
            if x not in self._gradient:
                self._differentiate(self._owner[x])
        terms = [self._gradient[x] for x in variables]
        if at:
            given = expect_table(self.by_name(at, "learning.rule: at"), "learning.rule: at", (), self.formula_keys())
            self._points.append({x: self.read(text, f"learning.rule: {x}") for x, text in given.items() if text != x})
            terms = self._at(terms, self._points[-1], label)
        return dict(zip(variables, map(operand, terms), strict=True))

    def formula_keys(self) -> set[str]:
        """What a rule may give a formula for."""
        return {*self.variables, *self.memory, *(f"(1 - {x})" for x in self.variables)}

    def _chosen(self, of: Iterable[Any] | None) -> list[str]:
        if of is None:
            return self.variables
        where = "learning.rule: of"
        names = names_of(of, where) if isinstance(of, str) else of
        return list(expect_table(self.by_name(dict.fromkeys(names), where), where, (), self._owner))

    def _at(self, terms: list[Term], point: dict[str, Term], label: str) -> list[Term]:
        moved, needed = dict(point), self._needed(terms)
        used = set().union(*(term.names() for term in terms), *(self._mentions[name] for name in needed))
        for name in sorted(name for name in used if isinstance(self.parameters.get(name), list)):
            moved[name] = _name(self._fresh(f"{name}_{label}", "parameters"))
            self.parameters[moved[name].text] = self.parameters[name]
        for name in needed:
            if moved.keys() & self._mentions[name]:
                moved[name] = self._define(f"{name}_{label}", substitute(self.definitions[name], moved))
        return [substitute(term, moved) for term in terms]

    def is_differentiated(self, name: str) -> bool:
        """Whether `name` is a variable, or one of the game's definitions that depends on a variable."""
        if name not in self._written:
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
        gradient = self.gradient(at, [*chosen, *(x for shares in simplices for x in shares)], label)
        for shares in simplices:
            mean = self.define(f"mean_{shares[0]}", f"({' + '.join(gradient[x] for x in shares)})/{len(shares)}")
            gradient |= {x: f"({gradient[x]} - {mean})" for x in shares}
        return {x: gradient[x] for x in chosen}

    def strategies(self) -> list[dict[str, str]]:
        """For each mixed strategy, the payoff of each action, keyed by the action's probability.

        A player's only variable, x, is the probability of the first of two actions. The other is keyed `(1 - x)`,
        and what a rule gives for that key is ignored.
        """
        gradient, mixed = self.gradient(), {x for shares in self.simplices for x in shares}
        strategies = [{x: gradient[x] for x in shares} for shares in self.simplices]
        for x in (x for x in self.variables if x not in mixed):
            if len(player := self._owner[x]) > 1:
                raise InputError(f'region: this rule moves mixed strategies; add simplex = ["{", ".join(player)}"]')
            strategies.append({x: gradient[x], f"(1 - {x})": "0"})
        return strategies

    def _differentiate(self, player: Player) -> None:
        where, payoff = self._payoffs[player]
        needed = self._needed([payoff])
        try:
            direct = partials(payoff, {*player, *needed}.__contains__, self._avoids_zero)
            for name in needed:
                if name not in self._partials:
                    self._partials[name] = partials(self.definitions[name], self._varies, self._avoids_zero)
        except InputError as error:
            raise InputError(f"{where}: {error}") from None
        for x in player:
            slopes = {x: number(1)}
            for name in needed:
                if (slope := _chain(self._partials[name], slopes)) != number(0):
                    slopes[name] = self._define(f"d{name}_d{x}", slope)
            derivative = _chain(direct, slopes)
            self._gradient[x] = self._define(
                f"grad_{x}", self._guard(derivative, payoff) if x == player[0] else derivative
            )

    def _varies(self, name: str) -> bool:
        return name in self._owner or name in self.definitions

    def _avoids_zero(self, size: Term) -> bool:
        """Whether `size` is plainly positive within the bounds of the variables."""
        bounds = {x: ["0", "1"] for shares in self.simplices for x in shares}
        bounds |= {x: self.region[x] for x in self.variables if x in self.region}
        tables = {
            "family": self._family,
            "parameters": self.parameters,
            "definitions": {name: str(term) for name, term in self.definitions.items()},
            "dynamics": dict.fromkeys([*self.variables, *self.memory], "0"),
            "region": {x: ["0", "1"] for x in self.memory} | bounds,
            "claim": {"kind": "trapping"},
        }
        try:
            system = System(Statement(tables))
        except InputError:  # bounds are left out, or a fault that the statement will report
            return False
        return is_plain(system.on_box.about(system.lower("payoff", size), True))

    def _guard(self, derivative: Term, payoff: Term) -> Term:
        """1/x exists where log(x) does not. Adding 0*log(x) makes the kernel check the payoff's domain too."""
        kept = self._domain(derivative)
        lost = [multiply(number(0), restriction) for restriction in self._domain(payoff) if restriction not in kept]
        signs, parts = (derivative.text, derivative.parts) if derivative.kind == "sum" else ("+", (derivative,))
        return Term("sum", signs + "+" * len(lost), (*parts, *lost)) if lost else derivative

    def _domain(self, term: Term) -> dict[Term, None]:
        found = restrictions(term)
        for name in self._needed([term]):
            if name not in self._restrictions:
                self._restrictions[name] = restrictions(self.definitions[name])
            found |= self._restrictions[name]
        return found

    def tidy(self, field: Mapping[str, Term]) -> tuple[dict[str, Term], dict[str, Term]]:
        """The field and its definitions, without new ones that are unused or only stand for a whole entry."""
        added = self.definitions.keys() - self._written
        inner = set().union(*(self._mentions[name] for name in self._needed(field.values())))
        inner = inner.union(*(term.names() for term in field.values() if term.parts))
        whole = {name: self.definitions[name] for name in added - inner}
        field = {x: term if term.parts else substitute(term, whole) for x, term in field.items()}
        cuts = enumerate(listed(self.region.get("constraints", [])), 1)
        slacks = [parse_inequality(text, f"region.constraints[{k}]").slack() for k, text in cuts]
        kept = self._written.union(self._needed([*field.values(), *slacks]))
        return dict(field), {name: term for name, term in self.definitions.items() if name in kept}


def _chain(outer: Mapping[str, Term], inner: Mapping[str, Term]) -> Term:
    return add(multiply(outer[name], slope) for name, slope in inner.items() if name in outer)
