"""Whether a certificate with its derivatives written out is about a problem that says `diff`."""

import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property
from random import Random

from flint import fmpq

from certify.kernel.claims.obligations import Obligation
from certify.kernel.claims.statement import Statement
from certify.kernel.claims.system import System
from certify.kernel.errors import Rejected
from certify.kernel.expressions import operators as op
from certify.kernel.expressions.algebra import identical
from certify.kernel.expressions.arithmetic import Arithmetic, Range
from certify.kernel.expressions.calculus import is_independent
from certify.kernel.expressions.fractions import equal_as_fractions
from certify.kernel.expressions.graph import Node, ordered
from certify.kernel.expressions.numbers import HALF
from certify.kernel.expressions.operators import Condition
from certify.kernel.expressions.syntax import NAME, Term
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.goal import Goal
from certify.model.exact.signs import MAX_SECONDS, is_plain, is_proved
from certify.model.reading.tables import Tables, uses_calculus


def without_equal_mathematics(
    certified: Statement, stated: Statement, ours: Tables, theirs: Tables, checker: Checker
) -> tuple[Tables, Tables]:
    """What is left to compare as text, once each formula has the same value and the same domain in both.

    Raises OutOfTime.
    """
    if uses_calculus(certified.data) or not uses_calculus(stated.data) or stated.drawn:
        return ours, theirs
    ours, theirs = _text(certified, ours, certified), _text(stated, theirs, certified)
    if ours != theirs:
        return ours, theirs
    texts = [table for section, table in ours.items() if section not in (certified.form, "region")]
    texts.append(certified.claim)  # an answer, such as a bound, may use names that its problem's claim does not
    used = [Term("name", name) for name in NAME.findall(json.dumps(texts, ensure_ascii=False))]
    for name in {*certified.needed_by(used), *stated.needed_by(used)}:
        if _written(certified, name) != _written(stated, name):
            raise _differs(name, "value")
    pair = _Pair(certified, stated, checker)
    for name in certified.region:
        for ends in zip(certified.region[name], stated.region[name], strict=True):
            pair.require_equal(f"region.{name}", *ends)
    for k, (one, other) in enumerate(zip(certified.constraints, stated.constraints, strict=True), 1):
        pair.require_equal(f"region.constraints[{k}]", one.slack(), other.slack())
    _require_same_field(certified, stated, checker)
    pair.require_same_domain(System.well_formed, pair.theirs.on_box)
    pair.require_same_domain(System.defined, pair.theirs.region.goal)
    return {}, {}


def _require_same_field(certified: Statement, stated: Statement, checker: Checker) -> None:
    """The points where gradients are taken are compared first, and are unknowns in whatever uses them."""
    points = sorted(_points(stated) & _plain_definitions(certified))
    pair = _Pair(_with_unknowns(certified, points), _with_unknowns(stated, points), checker)
    for name in points:
        pair.require_equal(f"definitions.{name}", certified.definitions[name], stated.definitions[name])
    for name, term in certified.field.items():
        pair.require_equal(f"{certified.form}.{name}", term, stated.field[name])


def _points(statement: Statement) -> set[str]:
    """The definitions that `at` moves to. One within a `diff` or `at` varies there, as an unknown would not."""
    parts = [part for term in (*statement.field.values(), *statement.abbreviations.values()) for part in term.walk()]
    calls = [part for part in parts if part.kind == "call" and part.text in ("diff", "at")]
    values = {value.text for call in calls for value in call.parts[2::2] if value.kind == "name"}
    return (values & _plain_definitions(statement)).difference(statement.needed_by(call.parts[0] for call in calls))


def _plain_definitions(statement: Statement) -> set[str]:
    return {name for name, term in statement.definitions.items() if not is_independent(term)}


def _with_unknowns(statement: Statement, names: list[str]) -> Statement:
    definitions = {name: text for name, text in statement.data.get("definitions", {}).items() if name not in names}
    family = statement.data.get("family", {}) | {name: ["0", "1"] for name in names}
    return statement.replace(definitions=definitions, family=family)


def _text(statement: Statement, tables: Tables, certified: Statement) -> Tables:
    """Without the formulas of the system and the region, and any parameter that only the problem has."""
    text = {section: table for section, table in tables.items() if section not in ("parameters", "definitions")}
    text |= {section: dict.fromkeys(text[section], "") for section in (statement.form, "region") if section in text}
    text["constraints"] = len(statement.constraints)
    parameters = tables.get("parameters", {})
    return text | {"parameters": {name: parameters.get(name) for name in certified.constants | certified.ranged}}


def _written(statement: Statement, name: str) -> Term | None:
    term = statement.abbreviations.get(name)
    return term.parts[0] if term is not None and is_independent(term) else term


def _differs(where: str, what: str) -> Rejected:
    return Rejected(f"the certificate is about another problem: {where} could not be shown to have the same {what}")


class _Pair:
    """Both statements over the coordinates of the problem."""

    def __init__(self, certified: Statement, stated: Statement, checker: Checker) -> None:
        self.ours, self.theirs = System(certified), System(stated)
        self.graph, self.checker = self.theirs.graph, checker
        self._copies: dict[Node, Node] = {}

    def copy(self, root: Node) -> Node:
        for node in ordered([root], stop=self._copies):
            if node.op is op.VARIABLE:
                self._copies[node] = self._coordinates[node.data]
            else:
                self._copies[node] = self.graph.rebuild(node, [self._copies[argument] for argument in node.args])
        return self._copies[root]

    @cached_property
    def _coordinates(self) -> list[Node]:
        if missing := [label for label in self.ours.coordinates if label not in self.theirs.index]:
            raise _differs(missing[0].removeprefix("_"), "bounds")
        return [self.theirs.names[label] for label in self.ours.coordinates]

    def require_equal(self, where: str, ours: Term, theirs: Term) -> None:
        self.checker.check_time()
        if not _are_equal(self.copy(self.ours.lower(where, ours)), self.theirs.lower(where, theirs)):
            raise _differs(where, "value")

    def require_same_domain(self, conditions: Callable[[System], Iterable[Obligation]], on: Goal) -> None:
        """Each condition of one statement is a condition of the other, or always holds."""
        ours = {part for c in conditions(self.ours) for part in _elements(self.copy(c.goal.node), c.goal.strict)}
        theirs = {part for c in conditions(self.theirs) for part in _elements(c.goal.node, c.goal.strict)}
        samples = self._sample([node for node, _ in ours | theirs], on)
        for own, others in (ours, theirs), (theirs, ours):
            for node, strict in own - others:
                self.checker.check_time()
                alike = (other for other, flag in others if flag == strict and _overlap(samples[node], samples[other]))
                if not is_plain(on.about(node, strict)) and not self._is_among(node, alike):
                    self._require_proved(on.about(node, strict))

    def _sample(self, nodes: list[Node], on: Goal) -> dict[Node, Range]:
        """Their values at one point. Algebra is slow, so it is tried only on pairs that agree there."""
        random = Random(0)
        point = [low + (high - low) * fmpq(random.getrandbits(30), 2**30) for low, high in on.box]
        samples: dict[Node, Range] = {}

        def evaluate(A: Arithmetic) -> bool:
            ranges = self.checker.program(tuple(nodes)).enclose(A, tuple(zip(point, point, strict=True)))
            samples.update(zip(nodes, ranges, strict=True))
            return True

        if nodes:
            self.checker.holds(evaluate)
        return samples

    def _is_among(self, node: Node, others: Iterable[Node]) -> bool:
        for other in others:
            self.checker.check_time()
            if _are_equal(node, other):
                return True
        return False

    def _require_proved(self, goal: Goal) -> None:
        if not is_proved(goal, min(self.checker.remaining(), MAX_SECONDS)):
            self.checker.check_time()
            raise _differs("its system", "domain")


def _overlap(a: Range, b: Range) -> bool:
    return not (a[1] < b[0] or b[1] < a[0])


def _elements(node: Node, strict: bool) -> set[Condition]:
    """A condition as several of the forms z >= 0 and z**2 > 0, in which z is no product or power."""
    found = set() if node.op is op.ABS else {(node, False)}
    pending = [node] if strict else []
    while pending:
        part = pending.pop()
        is_scaled = part.op is op.SUM and len(part.args) == 1 and part.data[0] == 0
        if is_scaled or part.op in (op.ABS, op.MUL, op.RECIPROCAL) or isinstance(part.op, op.NaturalPower | op.Root):
            pending += part.args
        else:
            found.add((part**2, True))
    return found


def _are_equal(a: Node, b: Node) -> bool:
    with suppress(Rejected):  # past a size limit
        if equal_as_fractions(a, b, None, {}):
            return True
    with suppress(Rejected):
        return identical(a, b) or identical(_without_kinks(a), _without_kinks(b))
    return False


def _without_kinks(root: Node) -> Node:
    """Abs and Max as roots of squares, whose algebra the kernel knows."""
    new: dict[Node, Node] = {}
    for node in ordered([root]):
        args = [new[argument] for argument in node.args]
        if node.op is op.ABS:
            new[node] = (args[0] ** 2) ** HALF
        elif node.op is op.MAX:
            new[node] = HALF * (args[0] + args[1] + ((args[0] - args[1]) ** 2) ** HALF)
        else:
            new[node] = root.graph.rebuild(node, args) if args else node
    return new[root]
