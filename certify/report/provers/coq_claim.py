"""A strict trapping claim on a fixed box, as inequalities in the user's own names, for Coq.

Each expression and its domain conditions are what the kernel's lowering makes of it.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from certify.kernel.claims.dynamics import RATE, is_flow
from certify.kernel.claims.kinds.trapping import Trapping
from certify.kernel.errors import InputError, Rejected, quote
from certify.kernel.expressions import operators as op
from certify.kernel.expressions.calculus import Calculus
from certify.kernel.expressions.graph import Graph, Node, ordered
from certify.kernel.expressions.lowering import Lowered, Use, lower
from certify.kernel.expressions.syntax import CALCULUS, Term, parse
from certify.kernel.goals.checker import Checker
from certify.kernel.theorems.phrases import named

from .transcript import ZERO, Transcript

_STEP = parse("x + rate*F")


class Fact(NamedTuple):
    """`relation` is <, <= or <>. `goal` names the certificate's proof of the same fact, if it has one."""

    left: Term
    relation: str
    right: Term
    goal: str = ""
    face: tuple[str, Term] | None = None  # it is claimed only where this variable has this value


class Section(NamedTuple):
    meaning: str  # our own text, never a user's
    facts: list[Fact]


class CoqClaim:
    """The claim is that `about_box` holds, and that `on_box` holds for all values of the unknowns within `ends`."""

    def __init__(self, claim: Trapping) -> None:
        self.claim = claim
        self.statement = statement = claim.statement
        self._graph = Graph()
        self._variables = {label: self._graph.variable(index) for index, label in enumerate(statement.sections)}
        self._calculus = Calculus(statement, self._graph, self._variables)
        self._transcript = Transcript()
        for label, node in self._variables.items():
            self._transcript.declare(node, named(label))
        self.definitions = self._transcript.definitions

        ranges = {n: ends for n, ends in (statement.family | statement.region | statement.ranged).items() if ends}
        bounds = [end for ends in ranges.values() for end in ends]
        system = list(statement.field.values())
        if (rate := statement.get(RATE)) is not None:
            system.append(rate)
        for label in statement.needed_by([*bounds, *system]):
            self._define(label, self._value(self._calculus.meaning(label)))
        self.ends = {n: (self._value(low), self._value(high)) for n, (low, high) in ranges.items()}

        in_order = dict.fromkeys(Fact(low, "<=", high) for low, high in self.ends.values())
        self.about_box = [Section("The bounds are defined and in order.", [*self._domain(bounds), *in_order])]
        self.on_box = [Section("The system is defined.", self._domain(system)), *self._trapping()]

    def _lower(self, term: Term) -> Lowered:
        """Names stay names, except that an exponent needs the values of those that are rational."""
        if any(part.kind == "call" and part.text in CALCULUS for part in term.walk()):
            return self._calculus.lower(term)
        names = {label: self._variables[label] for label in term.names()}
        exponents = [part.parts[1] for part in term.walk() if part.kind == "power"]
        for label in {label for exponent in exponents for label in exponent.names()}:
            if (value := self.claim.system.names[label].rational) is not None:
                names[label] = self._graph.constant(value)
        return lower(self._graph, term, names, self.statement.rational_names)

    def _value(self, term: Term) -> Term:
        return self._transcript.term(self._lower(term).node)

    def _define(self, label: str, term: Term) -> Term:
        self.definitions[label] = term
        return named(label)

    def _domain(self, terms: list[Term]) -> list[Fact]:
        """What makes `terms` defined, and equal to what Coq computes for them."""
        abbreviations = [self._calculus.meaning(label) for label in self.statement.needed_by(terms)]
        facts = []
        for lowered in map(self._lower, [*abbreviations, *terms]):
            facts += [self._sign(node, strict) for node, strict, _ in lowered.conditions()]
            facts += self._positive_bases(lowered.uses)
        return list(dict.fromkeys(facts))

    def _sign(self, node: Node, strict: bool) -> Fact:
        if strict and node.op is op.ABS:
            return Fact(self._transcript.term(node.args[0]), "<>", ZERO)
        return Fact(ZERO, "<" if strict else "<=", self._transcript.term(node))

    def _positive_bases(self, uses: Iterable[Use]) -> Iterator[Fact]:
        system = self.claim.system
        for use in filter(_needs_rpower, uses):
            base = self._in_coordinates(use.args[0])
            try:
                Checker().require_signs([(base, True)], system.on_box.box, "")
            except Rejected:
                raise InputError(f"the base of {quote(use.source)} may reach 0, where Coq's Rpower is 1") from None
            yield self._sign(use.args[0], True)

    def _in_coordinates(self, root: Node) -> Node:
        system, labels = self.claim.system, list(self._variables)
        copies: dict[Node, Node] = {}
        for node in ordered([root]):
            args = [copies[argument] for argument in node.args]
            is_name = node.op is op.VARIABLE
            copies[node] = system.names[labels[node.data]] if is_name else system.graph.rebuild(node, args)
        return copies[root]

    def _trapping(self) -> list[Section]:
        statement = self.statement
        letter = "G" if statement.form == "map" else "F"
        field = {n: self._define(f"{letter}.{n}", self._value(term)) for n, term in statement.field.items()}
        if is_flow(statement):
            return [self._points_inward(field)]
        if (term := statement.get(RATE)) is None:
            return [self._contains(field)]
        rate = self._define("claim.rate", self._value(term))
        moves = {n: _STEP.substitute({"x": named(n), "rate": rate, "F": value}) for n, value in field.items()}
        next_state = {n: self._define(f"next.{n}", move) for n, move in moves.items()}
        return [Section("The rate is positive.", [Fact(ZERO, "<", rate)]), self._contains(next_state)]

    def _points_inward(self, field: dict[str, Term]) -> Section:
        facts = []
        for n, value in field.items():
            low, high = self.ends[n]
            facts.append(Fact(ZERO, "<", value, f"inward {n} low", (n, low)))
            facts.append(Fact(value, "<", ZERO, f"inward {n} high", (n, high)))
        return Section("F points strictly inward on the boundary.", facts)

    def _contains(self, next_state: dict[str, Term]) -> Section:
        facts = []
        for n, value in next_state.items():
            low, high = self.ends[n]
            facts.append(Fact(low, "<", value, f"step {n} low"))
            facts.append(Fact(value, "<", high, f"step {n} high"))
        return Section("The next state is strictly inside the box.", facts)


def _needs_rpower(use: Use) -> bool:
    """Coq has whole powers and square roots of its own."""
    if isinstance(use.operator, op.Root):
        return use.operator.exponent.q > 2
    if use.operator is op.POWER:
        exponent = use.args[1].rational
        return exponent is None or exponent.q > 2
    return False
