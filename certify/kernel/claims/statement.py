"""A statement: the system, the region and the claim, as read from JSON and printed back."""

import hashlib
import json
from collections.abc import Iterable
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Any

from certify.kernel.errors import InputError, expect, expect_pair, expect_table, quote, suggest
from certify.kernel.expressions.syntax import NAME, RESERVED, Term, parse, parse_inequality

MAX_NAMES = 100_000
MAX_COORDINATES = 20_000
FORMS = ("dynamics", "map", "utilities")

_ADVICE = dict.fromkeys(("e", "E"), "; write exp(1) for Euler's number") | dict.fromkeys(
    ("positive", "inf", "oo"), '; ranges are bounded, except that a constant in [family] may be "positive"'
)

Bounds = tuple[Term, Term]


class Statement:
    """`field` holds one expression per variable: F, the next state G or the utility u, as `form` says."""

    def __init__(self, data: object) -> None:
        optional = ("family", "parameters", "definitions", "constraints", "targets", *FORMS)
        table = expect_table(data, "statement", ("region", "claim"), optional)
        forms = [form for form in FORMS if form in table]
        if len(forms) != 1:
            raise InputError("give exactly one of [dynamics], [map] and [utilities]")
        self.form = forms[0]
        self.field = {name: parse(text, f"{self.form}.{name}") for name, text in _named(table, self.form)}
        self.region = {name: _bounds(value, f"region.{name}") for name, value in _named(table, "region")}
        self.targets = {name: parse(text, f"targets.{name}") for name, text in _named(table, "targets")}
        self.definitions = {name: parse(text, f"definitions.{name}") for name, text in _named(table, "definitions")}
        # None stands for all positive reals.
        self.family = {n: None if v == "positive" else _bounds(v, f"family.{n}") for n, v in _named(table, "family")}
        parameters = _named(table, "parameters")
        self.constants = {n: parse(v, f"parameters.{n}") for n, v in parameters if type(v) is not list}
        self.ranged = {n: _bounds(v, f"parameters.{n}") for n, v in parameters if type(v) is list}
        constraints = expect(table.get("constraints", []), list, "region.constraints")
        self.constraints = [
            parse_inequality(text, f"region.constraints[{k + 1}]") for k, text in enumerate(constraints)
        ]
        self.claim: dict[str, Any] = dict(expect(table["claim"], dict, "claim"))
        self.kind = expect(self.claim.get("kind"), str, "claim.kind")
        given = [key for key in self.claim if key in ("rate", "noise")]
        terms = {key: parse(self.claim[key], f"claim.{key}") for key in given}
        self.rate, self.noise = terms.get("rate"), terms.get("noise")
        self.claim |= _texts(terms)
        self._check_declarations()
        self._check_dependencies()

    def _check_declarations(self) -> None:
        if not self.field:
            raise InputError(f"{self.form}: there are no variables")
        expect_table(self.region, "region", self.field)
        expect_table(self.targets, "targets", self.field if self.form == "utilities" else ())
        if len(self.field) + len(self.ranged) + len(self.family) > MAX_COORDINATES:
            raise InputError(f"there are more than {MAX_COORDINATES} variables and ranged parameters")
        self.sections: dict[str, str] = {}
        tables: list[tuple[str, Iterable[str]]] = [
            (self.form, self.field),
            ("parameters", [*self.constants, *self.ranged]),
            ("family", self.family),
            ("definitions", self.definitions),
        ]
        for section, names in tables:
            for name in names:
                if self.sections.setdefault(name, section) != section:
                    raise InputError(f"{section}.{name}: the name is already declared in [{self.sections[name]}]")

    def _check_dependencies(self) -> None:
        """Orders the abbreviations, and keeps the state and the noise out of what must stay fixed during a run."""
        abbreviations = self.constants | self.definitions
        self.mentions = {
            name: self._names(term, f"{self.sections[name]}.{name}") for name, term in abbreviations.items()
        }
        try:
            sorter = TopologicalSorter({name: sorted(used) for name, used in self.mentions.items()})
            self.abbreviations = {name: abbreviations[name] for name in sorter.static_order() if name in abbreviations}
        except CycleError as error:
            raise InputError(
                f"definitions: these depend on each other: {quote(', '.join(error.args[1][1:]))}"
            ) from None
        self.rational_names: set[str] = set()
        for name, term in self.abbreviations.items():
            if term.is_rational(self.rational_names):
                self.rational_names.add(name)
        for name, term in self.field.items():
            self._names(term, f"{self.form}.{name}")
        family = self._dependents(self.family)
        noise = self._dependents(self.ranged)
        self._moving = self._dependents(self.field) | noise
        for name, term in self.constants.items():
            self._refuse(term, f"parameters.{name}", self._moving)
        for section, table in ("region", self.region), ("parameters", self.ranged), ("family", self.family):
            for name, bounds in table.items():
                for term in bounds or ():
                    self._refuse(term, f"{section}.{name}", self._moving, family if section == "family" else {})
        for name, term in self.targets.items():
            self._refuse(term, f"targets.{name}", self._moving)
        for k, constraint in enumerate(self.constraints):
            self._refuse(constraint.slack(), f"region.constraints[{k + 1}]", noise)
        if self.rate is not None:
            self.require_fixed(self.rate, "claim.rate")

    def require_fixed(self, term: Term, where: str) -> None:
        self._refuse(term, where, self._moving)

    def _names(self, term: Term, where: str) -> set[str]:
        names = term.names()
        for name in sorted(name for name in names if name not in self.sections):
            advice = _ADVICE.get(name) or suggest(name, self.sections)
            raise InputError(f"{where}: unknown name {quote(name)}{advice}")
        return names

    def _dependents(self, sources: Iterable[str]) -> dict[str, str]:
        """Maps each name that depends on one of `sources` to such a source."""
        found = {name: name for name in sources}
        for name in self.abbreviations:
            if used := [found[other] for other in self.mentions[name] if other in found]:
                found[name] = min(used)
        return found

    def _refuse(self, term: Term, where: str, *forbidden: dict[str, str]) -> None:
        for name in sorted(self._names(term, where)):
            for source in (table[name] for table in forbidden if name in table):
                advice = ", which may change at every step; declare it in [family]" * (source in self.ranged)
                raise InputError(f"{where}: this cannot depend on {source}{advice}")

    def needed_by(self, terms: Iterable[Term]) -> list[str]:
        """The abbreviations that `terms` use, directly or not, innermost first."""
        found: set[str] = set()
        pending = [name for term in terms for name in term.names()] if self.abbreviations else []
        while pending:
            if (name := pending.pop()) in self.mentions and name not in found:
                found.add(name)
                pending += self.mentions[name]
        return [name for name in self.abbreviations if name in found] if found else []

    @cached_property
    def data(self) -> dict[str, Any]:
        """The canonical form, printed from what was parsed. Treat it as read-only."""
        tables = {
            "family": {name: list(map(str, ends)) if ends else "positive" for name, ends in self.family.items()},
            "parameters": _texts(self.constants) | {name: list(map(str, ends)) for name, ends in self.ranged.items()},
            "definitions": _texts(self.definitions),
            self.form: _texts(self.field),
            "targets": _texts(self.targets),
            "region": {name: list(map(str, self.region[name])) for name in self.field},
            "constraints": list(map(str, self.constraints)),
            "claim": self.claim,
        }
        return {key: table for key, table in tables.items() if table}

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(json.dumps(self.data, sort_keys=True, separators=(",", ":")).encode()).hexdigest()

    def replace(self, **tables: object) -> "Statement":
        return Statement(self.data | tables)


def _named(table: dict[str, Any], section: str) -> list[tuple[str, Any]]:
    entries = expect(table.get(section, {}), dict, section)
    if len(entries) > MAX_NAMES:
        raise InputError(f"{section}: there are more than {MAX_NAMES} entries")
    for name in entries:
        if name in RESERVED:
            raise InputError(f"{section}.{name}: the name is taken by a built-in function, constant or key")
        if not NAME.fullmatch(name):
            raise InputError(
                f"{section}: {quote(name)} is not a name. A name is a Latin or Greek letter, then up to 63 letters, "
                "digits or underscores; Greek letters that look like Latin ones are not allowed"
            )
    return list(entries.items())


def _bounds(value: object, where: str) -> Bounds:
    low, high = expect_pair(value, where)
    return parse(low, where), parse(high, where)


def _texts(terms: dict[str, Term]) -> dict[str, str]:
    return {name: str(term) for name, term in terms.items()}
