"""A statement's hypotheses as lists of formulas, and the quantifiers over its constants and parameters."""

from collections.abc import Iterator, Mapping

from certify.kernel.expressions.calculus import is_independent
from certify.kernel.expressions.numbers import ZERO
from certify.kernel.expressions.syntax import Term
from certify.kernel.theorems.phrases import Relation, between, named, number, relation, symbol
from certify.kernel.theorems.propositions import (
    CONSTANTS,
    CONSTANTS_AND_PARAMETERS,
    PARAMETERS,
    Domain,
    Exists,
    Fact,
    ForAll,
    Proposition,
    fact,
)

from .statement import FORMS, Bounds, Statement


def setting(statement: Statement) -> list[Fact]:
    """What the names mean. It asserts nothing, so a conclusion needs its own quantifiers."""
    written = statement.constants | statement.definitions
    varied = {name: term.parts[0] for name, term in written.items() if is_independent(term)}
    constants = {name: term for name, term in statement.constants.items() if name not in varied}
    definitions = {name: term for name, term in statement.definitions.items() if name not in varied}
    blocks = [
        fact("constants, fixed during a run, within", ranges(statement.family)),
        fact("parameters", _equations(constants)),
        fact("parameters that may take any value at any time, within", ranges(statement.ranged)),
        fact("definitions", _equations(definitions)),
        fact("definitions that diff and at treat as variables of their own", _equations(varied)),
        fact("system", components(FORMS.get(statement.form, ""), statement.field)),
        fact("region {T}, the points {x} such that", [*ranges(statement.region), *statement.constraints]),
        *_declared(statement),
    ]
    return [block for block in blocks if block.rows]


def _declared(statement: Statement) -> Iterator[Fact]:
    for entry in statement.entries:
        if (value := statement.get(entry)) is not None:
            yield from entry.show(value)


def ranges(table: Mapping[str, Bounds | None]) -> list[Relation]:
    return [
        between(ends[0], named(name), ends[1]) if ends else relation(named(name), ">", number(ZERO))
        for name, ends in table.items()
    ]


def components(letter: str, table: Mapping[str, Term]) -> list[Relation]:
    return [relation(symbol(letter, named(name)), "=", term) for name, term in table.items()]


def _equations(table: Mapping[str, Term]) -> list[Relation]:
    return [relation(named(name), "=", term) for name, term in table.items()]


def for_all_values(statement: Statement, body: Proposition) -> Proposition:
    return ForAll(domain, body) if (domain := values_of(statement)) else body


def for_some_values(statement: Statement, body: Proposition) -> Proposition:
    return Exists(domain, body) if (domain := values_of(statement)) else body


def for_all_constants(statement: Statement, body: Proposition) -> Proposition:
    return ForAll(CONSTANTS, body) if statement.family else body


def values_of(statement: Statement) -> Domain | None:
    if statement.family:
        return CONSTANTS_AND_PARAMETERS if statement.ranged else CONSTANTS
    return PARAMETERS if statement.ranged else None


def field_is_defined(statement: Statement) -> Fact:
    return fact("{field} is defined and continuous on {T}", field=symbol(FORMS[statement.form]))
