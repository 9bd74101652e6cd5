"""A trapping claim as one inequality per face, as a user of another prover would write it.

Peers get the expressions as they are written, with nothing from certify's search. They are not asked to show that F
is defined on the region, which certify does.
"""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from certify.kernel.claims.dynamics import RATE, is_flow
from certify.kernel.claims.statement import Bounds, Statement
from certify.kernel.expressions.syntax import Term, parse

from ..terms import Arithmetic, Unsupported, symbolic


class Query(NamedTuple):
    """`goal` > 0 on `box`, wherever each of `zero` is 0 and each of `nonnegative` is >= 0."""

    box: dict[str, Bounds]
    constants: dict[str, Term]
    definitions: dict[str, Term]
    goal: Term
    zero: list[Term]
    nonnegative: list[Term]

    def bounds(self, arithmetic: Arithmetic) -> list[tuple[Any, Any]]:
        known = arithmetic.extend({}, self.constants)
        return [(arithmetic.evaluate(low, known), arithmetic.evaluate(high, known)) for low, high in self.box.values()]

    def values(self, arithmetic: Arithmetic, variables: list[Any]) -> dict[str, Any]:
        return arithmetic.extend(dict(zip(self.box, variables, strict=True)), self.constants | self.definitions)


def queries(statement: Statement) -> Iterator[Query]:
    if statement.family or statement.form == "utilities" or not statement.claim["strict"]:
        raise Unsupported("only strict claims about one system are translated")
    slacks = [constraint.slack() for constraint in statement.constraints]
    if is_flow(statement):
        for name, (low, high) in statement.region.items():
            yield _query(statement, statement.field[name], {name: low}, [], slacks)
            yield _query(statement, Term("sum", "-", (statement.field[name],)), {name: high}, [], slacks)
        for k, slack in enumerate(slacks):
            yield _query(
                statement, _derivative_along_field(statement, slack), {}, [slack], slacks[:k] + slacks[k + 1 :]
            )
        return
    step = statement.field
    if statement.get(RATE) is not None:
        step = {name: parse(f"{name} + ({statement.get(RATE)})*({term})") for name, term in step.items()}
    for name, (low, high) in statement.region.items():
        yield _query(statement, Term("sum", "+-", (step[name], low)), {}, [], slacks)
        yield _query(statement, Term("sum", "+-", (high, step[name])), {}, [], slacks)
    for slack in slacks:
        yield _query(statement, _substitute(slack, step, statement.abbreviations), {}, [], slacks)


def _query(statement: Statement, goal: Term, face: dict[str, Term], zero: list[Term], others: list[Term]) -> Query:
    terms = [goal, *zero, *others]
    definitions = {name: statement.abbreviations[name] for name in statement.needed_by(terms)}
    ranges = statement.region | statement.ranged
    used = set().union(*(term.names() for term in [*terms, *definitions.values()]))
    # Each prover needs a variable, so a constant goal keeps one.
    box = {name: ranges[name] for name in ranges if name in used and name not in face} or {
        "_": (parse("0"), parse("1"))
    }
    ends = [*face.values(), *(end for bounds in box.values() for end in bounds)]
    constants = {name: statement.abbreviations[name] for name in statement.needed_by(ends)}
    return Query(box, constants | face, definitions, goal, zero, others)


def _substitute(term: Term, values: Mapping[str, Term], abbreviations: Mapping[str, Term]) -> Term:
    if term.kind != "name":
        return term._replace(parts=tuple(_substitute(part, values, abbreviations) for part in term.parts))
    if term.text in abbreviations:
        return _substitute(abbreviations[term.text], values, abbreviations)
    return values.get(term.text, term)


def _derivative_along_field(statement: Statement, slack: Term) -> Term:
    import sympy

    symbols = {name: sympy.Symbol(name) for name in statement.field}
    inlined = _substitute(slack, {}, statement.abbreviations)
    expression = symbolic().evaluate(inlined, symbols)
    return parse(" + ".join(f"({expression.diff(symbols[name])})*({term})" for name, term in statement.field.items()))
