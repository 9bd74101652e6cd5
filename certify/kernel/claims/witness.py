"""Evidence that a goal is false: a point, or a short segment along which something changes sign."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from flint import fmpq

from certify.kernel.errors import Rejected, expect, expect_table, quote
from certify.kernel.expressions import operators as op
from certify.kernel.expressions.arithmetic import Arithmetic
from certify.kernel.expressions.graph import Node, ordered
from certify.kernel.expressions.numbers import read_number
from certify.kernel.expressions.operators import Condition
from certify.kernel.expressions.syntax import Term
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.goal import Box, Given, Goal
from certify.kernel.goals.rules import replay
from certify.kernel.theorems.phrases import Phrase, formula, joined, named, number, relation, words
from certify.kernel.theorems.propositions import POINTS, Exists, Fact, Proposition, fact

from .obligations import DEFAULT_PROOF, Obligation, Role
from .scope import Scope
from .statement import Statement, canonical
from .wording import for_some_values

# The value of each variable, constant and ranged parameter, or the two ends between which it lies.
Location = dict[str, list[Term]]


def vanishing_parts(node: Node) -> list[Node]:
    """Nodes whose zeros are zeros of `node`, wherever it is defined."""
    parts = {node}
    for part in reversed(ordered([node])):
        scaled = part.op is op.SUM and len(part.args) == 1 and part.data[0] == 0
        if part in parts and (scaled or part.op in (op.ABS, op.MUL) or isinstance(part.op, op.NaturalPower | op.Root)):
            parts.update(part.args)
    return [part for part in ordered([node]) if part in parts]


def falsify(checker: Checker, goal: Goal, hint: object, also: Iterable[Condition] = ()) -> Box:
    """Returns a box with a point in it where `goal` is false and the conditions `also` hold."""
    witness = expect_table(hint, "witness", ("point",), ("to", "steps", "zero"))
    if "zero" in witness:  # a further hypothesis only makes a counterexample harder to give
        goal = goal._replace(given=(*goal.given, Given(goal.read(witness["zero"]), "=")))
    start = {goal.coordinate(name): read_number(text) for name, text in expect(witness["point"], dict, "point").items()}
    end = start | {
        goal.coordinate(name): read_number(text) for name, text in expect(witness.get("to", {}), dict, "to").items()
    }
    if len(start) != len(goal.box) or not all(
        low <= p[i] <= high for p in (start, end) for i, (low, high) in enumerate(goal.box)
    ):
        raise Rejected("the witness is not a point of the box")
    ends = [tuple((point[i], point[i]) for i in range(len(start))) for point in (start, end)]
    hull = tuple((min(start[i], end[i]), max(start[i], end[i])) for i in range(len(start)))

    def has_zero(A: Arithmetic, nodes: list[Node]) -> bool:
        first, second = (checker.program(tuple(nodes)).enclose(A, point) for point in ends)
        return any((a[1] <= 0 <= b[0]) or (b[1] <= 0 <= a[0]) for a, b in zip(first, second, strict=True))

    defined = goal.space.graph.conditions([goal.node, *(given.node for given in goal.given)])
    checker.require_signs([*also, *defined], hull, "an expression may be undefined at the witness")
    inequalities = [(node, relation == ">") for node, relation in goal.given if relation != "="]
    checker.require_signs(inequalities, hull, "the witness may be outside the region")
    equalities = [node for node, relation in goal.given if relation == "="]
    if len(equalities) > 1:
        raise Rejected("one segment cannot meet two equations")
    for node in equalities:
        checker.require(lambda A, node=node: has_zero(A, vanishing_parts(node)), "the witness may be off the boundary")  # type: ignore[misc]
    if "steps" in witness or equalities or not goal.strict or ends[0] == ends[1]:
        replay(
            checker,
            Goal(goal.space, -goal.node, not goal.strict, hull, goal.given),
            witness.get("steps", DEFAULT_PROOF),
            "witness",
        )
    else:
        checker.require(lambda A: has_zero(A, vanishing_parts(goal.node)), "nothing changes sign along the witness")
    return hull


class Counterexample(NamedTuple):
    """`obligation` is false at a point of `hull`."""

    statement: Statement
    obligation: Obligation
    hull: Box
    location: Location

    def values(self) -> list[Phrase]:
        return [
            joined([relation(named(name), "=", ends[0])])
            if len(ends) == 1
            else words("{name} between {low} and {high}", name=named(name), low=ends[0], high=ends[1])
            for name, ends in self.location.items()
        ]

    def to_json(self) -> dict[str, Any]:
        return {name: canonical(ends[0] if len(ends) == 1 else ends) for name, ends in self.location.items()}

    def undefined(self) -> Fact:
        """The failure of an obligation whose role is DEFINED."""
        subject, why = self.obligation.subject, ""
        if isinstance(subject, Term) and subject.kind == "power":
            why = " (a negative base needs a fixed integer exponent, and a base of 0 a positive one)"
        return fact(
            "{subject}, in {place}, is undefined{why}", subject=subject, place=self.obligation.key.place, why=why
        )

    def proposition(self, failure: Fact) -> Proposition:
        there = fact("{failure}, namely at", self.values(), failure=failure.phrase)
        return for_some_values(self.statement, Exists(POINTS, there))

    def facts(self, failure: Fact) -> dict[str, Any]:
        summary = f"at a point of T, {failure.phrase}"
        return {"witness": self.to_json(), "failure": summary, "subject": str(self.obligation.subject)}


def refute(
    checker: Checker,
    scope: Scope,
    obligations: Iterable[Obligation],
    role: Role,
    hints: dict[str, Any],
    premises: Iterable[Obligation],
) -> Counterexample:
    """Checks the hint `witness` against the obligation labelled `goal`, at a point where `premises` hold."""
    chosen = next((o for o in obligations if o.role is role and o.label == hints["goal"]), None)
    if chosen is None:
        raise Rejected(f"the verdict cannot rest on the goal {quote(hints['goal'])}")
    conditions = [(o.goal.node, o.goal.strict) for o in (*premises, *chosen.premises)]
    hull = falsify(checker, chosen.goal, hints["witness"], conditions)
    return Counterexample(scope.statement, chosen, hull, locate(scope, hull))


def locate(scope: Scope, hull: Box) -> Location:
    return {name: [_value(scope, name, x) for x in sorted(set(hull[i]))] for name, i in scope.coordinate_of.items()}


def _value(scope: Scope, name: str, coordinate: fmpq) -> Term:
    if name in scope.index:
        return number(coordinate)
    if name not in scope.bounds:
        return number(coordinate / (1 - coordinate))
    low, high = (end.term for end in scope.bounds[name])
    if coordinate in (0, 1):
        return high if coordinate == 1 else low
    return formula("s*low + t*high", s=number(1 - coordinate), low=low, t=number(coordinate), high=high)
