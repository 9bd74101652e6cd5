"""A trapping claim as one inequality per face, as a user of another prover would write it.

Peers get the expressions as they are written, with nothing from certify's search. They are not asked to show that F
is defined on the region, which certify does.
"""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from certify import Problem
from certify.kernel.expressions.syntax import Term, parse, parse_inequality

from ..terms import Arithmetic, Unsupported, innermost_first, symbolic

Box = dict[str, tuple[Term, Term]]
_SECTIONS = {"parameters", "definitions", "dynamics", "map", "region", "constraints", "claim"}


class System(NamedTuple):
    """A statement, read from the form in which certificates hold it. `step` is the next state, if time is discrete."""

    field: dict[str, Term]
    step: dict[str, Term] | None
    region: Box
    noise: Box
    abbreviations: dict[str, Term]
    slacks: list[Term]

    @classmethod
    def read(cls, problem: Problem) -> "System":
        data = problem.statement.data
        claim, parameters = data["claim"], data.get("parameters", {})
        if data.keys() - _SECTIONS or claim.keys() - {"kind", "strict", "rate"} or not claim.get("strict"):
            raise Unsupported("only strict trapping claims about one system are translated")
        field = _parsed(data.get("dynamics") or data["map"])
        step = field if "map" in data else None
        if "rate" in claim:
            step = {name: parse(f"{name} + ({claim['rate']})*({term})") for name, term in field.items()}
        noise = {name: value for name, value in parameters.items() if isinstance(value, list)}
        constants = {name: value for name, value in parameters.items() if name not in noise}
        slacks = [parse_inequality(text, "constraint").slack() for text in data.get("constraints", [])]
        abbreviations = _parsed(constants | data.get("definitions", {}))
        return cls(field, step, _box(data["region"]), _box(noise), abbreviations, slacks)


def _parsed(table: Mapping[str, str]) -> dict[str, Term]:
    return {name: parse(text) for name, text in table.items()}


def _box(table: Mapping[str, list[str]]) -> Box:
    return {name: (parse(low), parse(high)) for name, (low, high) in table.items()}


class Query(NamedTuple):
    """`goal` > 0 on `box`, wherever each of `zero` is 0 and each of `nonnegative` is >= 0."""

    box: Box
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


def queries(problem: Problem) -> Iterator[Query]:
    system = System.read(problem)
    field, step, slacks = system.field, system.step, system.slacks
    if step is None:
        for name, (low, high) in system.region.items():
            yield _query(system, field[name], {name: low}, [], slacks)
            yield _query(system, Term("sum", "-", (field[name],)), {name: high}, [], slacks)
        for k, slack in enumerate(slacks):
            yield _query(system, _derivative_along_field(system, slack), {}, [slack], slacks[:k] + slacks[k + 1 :])
        return
    for name, (low, high) in system.region.items():
        yield _query(system, Term("sum", "+-", (step[name], low)), {}, [], slacks)
        yield _query(system, Term("sum", "+-", (high, step[name])), {}, [], slacks)
    for slack in slacks:
        yield _query(system, _substitute(slack, step, system.abbreviations), {}, [], slacks)


def _query(system: System, goal: Term, face: dict[str, Term], zero: list[Term], others: list[Term]) -> Query:
    terms = [goal, *zero, *others]
    definitions = innermost_first(system.abbreviations, terms)
    used = set().union(*(term.names() for term in [*terms, *definitions.values()]))
    box = {name: ends for name, ends in (system.region | system.noise).items() if name in used and name not in face}
    if not box:  # each prover needs a variable
        box = _box({"_": ["0", "1"]})
    ends = [*face.values(), *(end for bounds in box.values() for end in bounds)]
    return Query(box, innermost_first(system.abbreviations, ends) | face, definitions, goal, zero, others)


def _substitute(term: Term, values: Mapping[str, Term], abbreviations: Mapping[str, Term]) -> Term:
    if term.kind != "name":
        return term._replace(parts=tuple(_substitute(part, values, abbreviations) for part in term.parts))
    if term.text in abbreviations:
        return _substitute(abbreviations[term.text], values, abbreviations)
    return values.get(term.text, term)


def _derivative_along_field(system: System, slack: Term) -> Term:
    import sympy

    symbols = {name: sympy.Symbol(name) for name in system.field}
    expression = symbolic().evaluate(_substitute(slack, {}, system.abbreviations), symbols)
    slopes = {name: expression.diff(symbol) for name, symbol in symbols.items()}
    return parse(" + ".join(f"({slope})*({system.field[name]})" for name, slope in slopes.items() if slope) or "0")
