"""A statement's hypotheses as lists of formulas, and the quantifiers over its constants and parameters."""

from collections.abc import Iterator, Mapping, Sequence

from flint import fmpq

from certify.kernel.expressions.calculus import is_independent
from certify.kernel.expressions.numbers import ZERO
from certify.kernel.expressions.syntax import Term
from certify.kernel.theorems.phrases import Relation, between, formula, named, number, relation, symbol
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
        fact("parameters", equations(constants)),
        fact("parameters that may take any value at any time, within", ranges(statement.ranged)),
        fact("definitions", equations(definitions)),
        fact("definitions that diff and at treat as variables of their own", equations(varied)),
        fact("system", components(FORMS.get(statement.form, ""), statement.field)),
        fact("region {T}, the points {x} such that", [*ranges(statement.region), *statement.constraints]),
        *_declared(statement),
    ]
    return [block for block in blocks if block.rows]


def _declared(statement: Statement) -> Iterator[Fact]:
    for entry in statement.entries:
        if (value := statement.get(entry)) is not None:
            yield from entry.show(statement, value)


def ranges(table: Mapping[str, Bounds | None]) -> list[Relation]:
    return [_range(named(name), ends) for name, ends in table.items()]


def _range(name: Term, ends: Bounds | None) -> Relation:
    if ends is None:
        return relation(name, ">", number(ZERO))
    low, high = ends
    return relation(name, "=", low) if low == high else between(low, name, high)


def linear(weights: Sequence[fmpq], names: Sequence[str]) -> Term:
    used = [(c, named(name)) for c, name in zip(weights, names, strict=True) if c != 0]
    signs = "".join("-" if c < 0 else "+" for c, _ in used)
    parts = tuple(x if abs(c) == 1 else formula("c*x", c=number(abs(c)), x=x) for c, x in used)
    return parts[0] if signs == "+" else Term("sum", signs, parts)


def norm(vector: Sequence[Term], euclidean: bool) -> Term:
    if euclidean and len(vector) > 1:
        squares = tuple(formula("entry**2", entry=entry) for entry in vector)
        return formula("sqrt(total)", total=Term("sum", "+" * len(squares), squares))
    sizes = tuple(formula("Abs(entry)", entry=entry) for entry in vector)
    return Term("call", "Max", sizes) if len(sizes) > 1 else sizes[0]


def components(letter: str, table: Mapping[str, Term]) -> list[Relation]:
    return [relation(symbol(letter, named(name)), "=", term) for name, term in table.items()]


def equations(table: Mapping[str, Term]) -> list[Relation]:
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
