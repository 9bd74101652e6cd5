"""A statement as read from JSON and printed back: names, a region, perhaps a system, and a claim."""

import hashlib
import json
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Any, Generic, NamedTuple, TypeVar

from certify.kernel.errors import InputError, expect, expect_pair, expect_table, quote
from certify.kernel.expressions.syntax import NAME, RESERVED, Inequality, Term, parse, parse_inequality
from certify.kernel.goals.checker import Checker
from certify.kernel.theorems.finding import Finding
from certify.kernel.theorems.propositions import Fact

MAX_NAMES = 100_000
MAX_COORDINATES = 20_000
FORMS = {"dynamics": "F", "map": "G", "utilities": "u"}
SHARED_TABLES = ("family", "parameters", "definitions", *FORMS, "region", "constraints", "claim")

Bounds = tuple[Term, Term]
T = TypeVar("T")


class UnknownName(InputError):
    name: str
    declared: Collection[str]


def canonical(value: Any) -> Any:
    """JSON data, with each expression printed from its syntax tree."""
    if isinstance(value, Term | Inequality):
        return str(value)
    if isinstance(value, Mapping):
        return {key: canonical(entry) for key, entry in value.items()}
    return list(map(canonical, value)) if isinstance(value, list | tuple) else value


class Entry(NamedTuple, Generic[T]):
    """A table such as `targets`, or a key such as `claim.rate`, that holds expressions and that a claim declares.

    `check` refuses names that may not occur in it. `show` gives its part of the printed hypotheses. `names` are those
    that it declares, which may take a new value at every step. A missing entry reads as `default`, if there is one.
    """

    place: str
    read: Callable[[object, str], T]
    check: Callable[["Statement", T, str], None]
    show: Callable[["Statement", T], Iterable[Fact]] = lambda statement, value: ()
    names: Callable[[T], Iterable[str]] = lambda value: ()
    write: Callable[[T], object] = canonical
    default: object = None


class Kind(NamedTuple):
    """A kind of claim. If it answers a question, `asked` has the keys of its claim that come from the problem."""

    verify: Callable[["Statement", dict[str, Any], Checker], Finding]
    entries: Sequence[Entry[Any]] = ()
    asked: Sequence[str] | None = None

    @property
    def tables(self) -> list[str]:
        return [*SHARED_TABLES, *(entry.place for entry in self.entries if not entry.place.startswith("claim."))]


def fixed_quantity(place: str) -> Entry[Term]:
    return Entry(place, parse, Statement.require_fixed)


class Statement:
    """`field` holds one expression per variable: F, the next state G or the utility u, as `form` says.

    Without a system both are empty. `region` always has the variables, in order.
    """

    def __init__(self, data: object) -> None:
        self.claim: dict[str, Any] = dict(expect(expect(data, dict, "statement").get("claim"), dict, "claim"))
        self.kind = expect(self.claim.get("kind"), str, "claim.kind")
        kind = kind_named(self.kind)
        table = expect_table(data, "statement", ("region", "claim"), kind.tables)
        self._read_shared(table)
        self.entries = kind.entries
        self._values: dict[str, Any] = {}
        self._tables: dict[str, object] = {}
        for entry in self.entries:
            self._read_entry(entry, table)
        self._declare_names()
        self._order_abbreviations()
        self._check_dependencies()

    def get(self, entry: Entry[T]) -> T | None:
        return self._values.get(entry.place)

    def _read_shared(self, table: dict[str, Any]) -> None:
        self.form, *others = [form for form in FORMS if form in table] or [""]
        if others:
            raise InputError("give only one of [dynamics], [map] and [utilities]")
        self.field = read_terms(table.get(self.form, {}), self.form)
        region = {name: read_bounds(value, f"region.{name}") for name, value in _named(table["region"], "region")}
        variables = self.field if self.form else region
        if not variables:
            raise InputError(f"{self.form or 'region'}: there are no variables")
        expect_table(region, "region", variables)
        self.region = {name: region[name] for name in variables}
        self.definitions = read_terms(table.get("definitions", {}), "definitions")
        # None stands for all positive reals.
        family = _named(table.get("family", {}), "family")
        self.family = {n: None if v == "positive" else read_bounds(v, f"family.{n}") for n, v in family}
        parameters = _named(table.get("parameters", {}), "parameters")
        self.constants = {n: parse(v, f"parameters.{n}") for n, v in parameters if type(v) is not list}
        self.ranged = {n: read_bounds(v, f"parameters.{n}") for n, v in parameters if type(v) is list}
        texts = expect(table.get("constraints", []), list, "region.constraints")
        self.constraints = [parse_inequality(text, f"region.constraints[{k}]") for k, text in enumerate(texts, 1)]
        if len(self.region) + len(self.ranged) + len(self.family) > MAX_COORDINATES:
            raise InputError(f"there are more than {MAX_COORDINATES} variables, ranged parameters and noises")

    def _read_entry(self, entry: Entry[Any], table: dict[str, Any]) -> None:
        key = entry.place.removeprefix("claim.")
        source, printed = (table, self._tables) if key == entry.place else (self.claim, self.claim)
        if key in source or entry.default is not None:
            self._values[entry.place] = entry.read(source.get(key, entry.default), entry.place)
            printed[key] = entry.write(self._values[entry.place])

    def _declare_names(self) -> None:
        declared = [(e.place, list(e.names(self.get(e)))) for e in self.entries if e.place in self._values]
        self.drawn = [name for _, names in declared for name in names]
        self.sections: dict[str, str] = {}
        tables: list[tuple[str, Iterable[str]]] = [
            (self.form or "region", self.region),
            ("parameters", [*self.constants, *self.ranged]),
            ("family", self.family),
            ("definitions", self.definitions),
            *declared,
        ]
        for section, names in tables:
            for name in names:
                require_name(name, section)
                if name in self.sections:
                    raise InputError(f"{section}.{name}: the name is already declared in [{self.sections[name]}]")
                self.sections[name] = section

    def _order_abbreviations(self) -> None:
        abbreviations = self.constants | self.definitions
        self.mentions = {n: self.names_in(term, f"{self.sections[n]}.{n}") for n, term in abbreviations.items()}
        try:
            sorter = TopologicalSorter({name: sorted(used) for name, used in self.mentions.items()})
            self.abbreviations = {name: abbreviations[name] for name in sorter.static_order() if name in abbreviations}
        except CycleError as error:
            cycle = quote(", ".join(error.args[1][1:]))
            raise InputError(f"definitions: these depend on each other: {cycle}") from None
        self._rank = {name: k for k, name in enumerate(self.abbreviations)}
        self.rational_names: set[str] = set()
        for name, term in self.abbreviations.items():
            if term.is_rational(self.rational_names):
                self.rational_names.add(name)

    def _check_dependencies(self) -> None:
        """Keeps what changes during a run out of what must not."""
        for name, term in self.field.items():
            self.names_in(term, f"{self.form}.{name}")
        self.random = self._dependents(self.drawn)
        self._noisy = self._dependents(self.ranged) | self.random
        self._moving = self._dependents(self.region) | self._noisy
        for name, term in self.constants.items():
            self.require_fixed(term, f"parameters.{name}")
        in_family = self._dependents(self.family)
        for section, table in ("region", self.region), ("parameters", self.ranged), ("family", self.family):
            forbidden = in_family | self._moving if section == "family" else self._moving
            for name, bounds in table.items():
                for term in bounds or ():
                    self._refuse(term, f"{section}.{name}", forbidden)
        for k, constraint in enumerate(self.constraints, 1):
            self.require_steady(constraint.slack(), f"region.constraints[{k}]")
        for entry in self.entries:
            if entry.place in self._values:
                entry.check(self, self._values[entry.place], entry.place)

    def require_fixed(self, term: Term, where: str) -> None:
        """`term` has one value during a run."""
        self._refuse(term, where, self._moving)

    def require_steady(self, term: Term, where: str) -> None:
        """`term` has one value at each state during a run."""
        self._refuse(term, where, self._noisy)

    def require_undrawn(self, term: Term, where: str) -> None:
        """`term` is known before the noise of a step is drawn."""
        self._refuse(term, where, self.random)

    def names_in(self, term: Term, where: str) -> set[str]:
        names = term.names()
        if unknown := [name for name in names if name not in self.sections]:
            error = UnknownName(f"{where}: unknown name {quote(min(unknown))}")
            error.name, error.declared = min(unknown), self.sections
            raise error
        return names

    def _dependents(self, sources: Iterable[str]) -> dict[str, str]:
        """Maps each name that depends on one of `sources` to such a source."""
        found = {name: name for name in sources}
        for name in self.abbreviations:
            if used := [found[other] for other in self.mentions[name] if other in found]:
                found[name] = min(used)
        return found

    def _refuse(self, term: Term, where: str, forbidden: dict[str, str]) -> None:
        if sources := [forbidden[name] for name in self.names_in(term, where) if name in forbidden]:
            source = min(sources)
            cause = ", which may change at every step; declare it in [family]" if source in self.ranged else ""
            raise InputError(f"{where}: this cannot depend on {source}{cause}")

    def needed_by(self, terms: Iterable[Term]) -> list[str]:
        """The abbreviations that `terms` use, directly or not, innermost first."""
        found: set[str] = set()
        pending = [name for term in terms for name in term.names()] if self.abbreviations else []
        while pending:
            if (name := pending.pop()) in self.mentions and name not in found:
                found.add(name)
                pending += self.mentions[name]
        return sorted(found, key=self._rank.__getitem__)

    @cached_property
    def data(self) -> dict[str, Any]:
        """The canonical form, printed from what was parsed. Treat it as read-only."""
        shared = {
            "family": {name: ends or "positive" for name, ends in self.family.items()},
            "parameters": self.constants | self.ranged,
            "definitions": self.definitions,
            self.form: self.field,
            "region": self.region,
            "constraints": self.constraints,
        }
        tables = canonical(shared) | self._tables | {"claim": self.claim}
        return {key: table for key, table in tables.items() if table}

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(json.dumps(self.data, sort_keys=True, separators=(",", ":")).encode()).hexdigest()

    def replace(self, **tables: object) -> "Statement":
        return Statement(self.data | tables)

    def claiming(self, kind: str, **keys: object) -> "Statement":
        """Another claim on the same system and region, without the tables of other kinds or keys that are None."""
        claim = {"kind": kind} | {key: value for key, value in keys.items() if value is not None}
        kept = kind_named(kind).tables
        return Statement({key: table for key, table in self.data.items() if key in kept} | {"claim": canonical(claim)})


def kind_named(name: str) -> Kind:
    from .kinds import KINDS  # late, because each kind is written in terms of Statement

    if name not in KINDS:
        raise InputError(f"unknown kind of claim {quote(name)}")
    return KINDS[name]


def read_terms(table: object, section: str) -> dict[str, Term]:
    return {name: parse(text, f"{section}.{name}") for name, text in _named(table, section)}


def read_bounds(value: object, where: str) -> Bounds:
    low, high = expect_pair(value, where)
    return parse(low, where), parse(high, where)


def require_name(name: str, section: str) -> None:
    if name in RESERVED:
        raise InputError(f"{section}.{name}: the name is taken by a built-in function, constant or key")
    if not NAME.fullmatch(name):
        raise InputError(
            f"{section}: {quote(name)} is not a name. A name is a Latin or Greek letter, then up to 63 letters, "
            "digits or underscores; Greek letters that look like Latin ones are not allowed"
        )


def _named(table: object, section: str) -> list[tuple[str, Any]]:
    entries = expect(table, dict, section)
    if len(entries) > MAX_NAMES:
        raise InputError(f"{section}: there are more than {MAX_NAMES} entries")
    for name in entries:
        require_name(name, section)
    return list(entries.items())
