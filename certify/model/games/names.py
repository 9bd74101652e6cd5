"""The names of a game: those that its user declared, and those that a learning rule adds."""

from collections.abc import Iterable, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any

from flint import fmpq

from certify.kernel.claims.statement import Statement
from certify.kernel.errors import InputError, quote, suggest
from certify.kernel.expressions.numbers import write_number
from certify.kernel.expressions.syntax import NAME, RESERVED, Term, parse
from certify.kernel.theorems.phrases import named
from certify.model.exact.sketch import Sketch
from certify.model.reading.expressions import is_sympy, name_text, operand
from certify.model.reading.tables import FromSympy, Tables, expression_text

LONGEST_WISH = 56  # so that a name has room for a suffix


class Names:
    """`sections` has the table in which each name is declared. `written` are the definitions that must be kept."""

    def __init__(self, tables: Tables, from_sympy: FromSympy) -> None:
        self.from_sympy = from_sympy
        self.parameters = dict(tables.get("parameters", {}))
        self.definitions = {n: parse(text, f"definitions.{n}") for n, text in tables.get("definitions", {}).items()}
        self.written = set(self.definitions)
        self.drawn = {name.strip() for names in tables.get("noise", {}) for name in names.split(",")}
        self.sections = dict.fromkeys(tables.get("family", {}), "family") | dict.fromkeys(self.drawn, "noise")
        self.sections |= dict.fromkeys(self.parameters, "parameters") | dict.fromkeys(self.definitions, "definitions")
        self._bounded = set(tables.get("region", {}))
        self._mentions = {name: term.names() for name, term in self.definitions.items()}
        self._position = self._innermost_first()
        self._shared: dict[Term, Term] = {}

    def _innermost_first(self) -> dict[str, int]:
        try:
            order = TopologicalSorter({name: sorted(used) for name, used in self._mentions.items()}).static_order()
            return {name: k for k, name in enumerate(name for name in order if name in self.definitions)}
        except CycleError as error:
            cycle = quote(", ".join(error.args[1][1:]))
            raise InputError(f"definitions: these depend on each other: {cycle}") from None

    def require_known(self, term: Term, where: str) -> None:
        if unknown := [name for name in term.names() if name not in self.sections]:
            name = min(unknown)
            raise InputError(f"{where}: unknown name {quote(name)}{suggest(name, self.sections)}")

    def needed(self, terms: Iterable[Term]) -> list[str]:
        """The definitions that `terms` use, directly or not, innermost first."""
        found: set[str] = set()
        pending = [term.names() for term in terms]
        while pending:
            new = (self._mentions.keys() & pending.pop()) - found
            found |= new
            pending += (self._mentions[name] for name in new)
        return sorted(found, key=self._position.__getitem__)

    def used_in(self, term: Term) -> set[str]:
        """The names in `term` and in the definitions that it needs."""
        return term.names().union(*(self._mentions[name] for name in self.needed([term])))

    def _fresh(self, wish: str, section: str) -> str:
        name, count = wish[:LONGEST_WISH], 1
        if not NAME.fullmatch(name):
            raise InputError(f"learning.rule: {quote(wish)} is not a name")
        while name in self.sections or name in self._bounded or name in RESERVED:
            count += 1
            name = f"{wish[:LONGEST_WISH]}_{count}"
        self.sections[name] = section
        return name

    def assign(self, name: str, term: Term) -> None:
        self.definitions[name], self._mentions[name] = term, term.names()
        self._position[name] = len(self._position)

    def new_definition(self, wish: str, term: Term) -> Term:
        self.assign(name := self._fresh(wish, "definitions"), term)
        return named(name)

    def new_parameter(self, wish: str, value: str | list[str]) -> str:
        self.parameters[name := self._fresh(wish, "parameters")] = value
        return name

    def shortened(self, wish: str, term: Term) -> Term:
        """A short term as it is, and a name for any other. Equal terms get one name."""
        if not term.parts or term.is_rational(()):
            return term
        if term not in self._shared:
            self._shared[term] = self.new_definition(wish, term)
        return self._shared[term]

    def option(self, name: str, formula: str) -> str:
        """Gives an option of the rule its own name in the theorem."""
        if (term := self.read(formula, f"learning.{name}")) == named(name):
            return name
        return self.new_definition(name, term).text if term.names() else self.new_parameter(name, str(term))

    def keyed(self, table: Mapping[Any, Any], where: str) -> dict[str, Any]:
        """A dict from a rule, whose keys may be SymPy symbols."""
        self.from_sympy.symbols += filter(is_sympy, table)
        keyed = {name_text(key, where): value for key, value in table.items()}
        if len(keyed) < len(table):
            raise InputError(f"{where}: a variable is given twice")
        return keyed

    def text(self, value: object, where: str) -> str:
        return expression_text(value, where, self.from_sympy)

    def read(self, value: object, where: str) -> Term:
        term = parse(self.text(value, where), where)
        self.require_known(term, where)
        return term

    def operand(self, value: object, where: str) -> str:
        return operand(self.read(value, where))

    def value(self, formula: str, where: str) -> fmpq | None:
        """The value of a formula that works out to a rational number."""
        term = self.read(formula, where)
        constants = {name: text for name, text in self.parameters.items() if isinstance(text, str)}
        used = self.needed([term, *(parse(text, f"parameters.{name}") for name, text in constants.items())])
        free = [name for name in self.sections if name not in constants and name not in used]
        tables = {
            "definitions": constants | {name: str(self.definitions[name]) for name in used},
            "dynamics": dict.fromkeys(free, "0"),
            "region": {x: ["0", "1"] for x in free},
            "claim": {"kind": "trapping"},
        }
        return Sketch(Statement(tables)).node(term, where).rational

    def require_positive(self, formula: str, where: str) -> None:
        """Refuses a formula that works out to a rational number <= 0."""
        if (value := self.value(formula, where)) is not None and value <= 0:
            raise InputError(f"{where}: must be positive, not {quote(write_number(value))}")

    def inlined(self, field: Mapping[str, Term]) -> dict[str, Term]:
        """The field, with the formula in place of each new name that only stands for a whole entry."""
        inner = set().union(*(self._mentions[name] for name in self.needed(field.values())))
        inner = inner.union(*(term.names() for term in field.values() if term.parts))
        whole = {name: self.definitions[name] for name in self.definitions.keys() - self.written - inner}
        return {x: term if term.parts else whole.get(term.text, term) for x, term in field.items()}

    def kept_for(self, terms: Iterable[Term]) -> dict[str, Term]:
        """The definitions, without new ones that `terms` do not use."""
        kept = self.written.union(self.needed(terms))
        return {name: term for name, term in self.definitions.items() if name in kept}
