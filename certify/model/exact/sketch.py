"""Exact questions about a statement's expressions, asked before its region is final."""

from collections.abc import Collection

from flint import fmpq

from certify.kernel.claims.statement import Statement
from certify.kernel.errors import InputError
from certify.kernel.expressions.calculus import Calculus
from certify.kernel.expressions.graph import Graph, Node
from certify.kernel.expressions.lowering import Lowered, lower
from certify.kernel.expressions.syntax import Term, parse


def rational_value(term: Term) -> fmpq | None:
    """The exact value of a term that has no names, if the graph finds it to be rational."""
    return None if term.names() else lower(Graph(), term, {}).node.rational


def names_used(statement: Statement, terms: Collection[Term]) -> set[str]:
    """The names in `terms` and in the definitions that they need."""
    inner = [statement.mentions[name] for name in statement.needed_by(terms)]
    return set().union(*inner, *(term.names() for term in terms))


class Sketch:
    """Graph nodes in which variable k is `free[k]` itself, whatever its bounds. Only what is asked for is built."""

    def __init__(self, statement: Statement) -> None:
        self.statement, self.graph = statement, Graph()
        self.free = [*statement.field, *statement.ranged, *statement.family, *statement.drawn]
        self.names = {name: self.graph.variable(index) for index, name in enumerate(self.free)}
        self._calculus = Calculus(statement, self.graph, self.names)
        self._lowered: dict[str, Lowered] = {}

    def node(self, term: Term, where: str) -> Node:
        return self._lower(term, where).node

    def rational(self, text: str, where: str) -> fmpq | None:
        return self.node(parse(text, where), where).rational

    def domain(self, term: Term, where: str) -> set[tuple[Node, bool]]:
        """The sign conditions under which `term` is defined as written."""
        own = self._lower(term, where)
        parts = [own, *(self._lowered[name] for name in self._calculus.evaluated([own]))]
        return {(node, strict) for part in parts for node, strict, _ in part.conditions()}

    def _lower(self, term: Term, where: str) -> Lowered:
        if not term.names() <= self.names.keys():
            for name in self.statement.needed_by([term]):
                if name not in self.names:
                    place = f"{self.statement.sections[name]}.{name}"
                    self._lowered[name] = self._build(self._calculus.meaning(name), place)
                    self._calculus.define(name, self._lowered[name])
        return self._build(term, where)

    def _build(self, term: Term, where: str) -> Lowered:
        try:
            return self._calculus.lower(term)
        except InputError as error:
            raise InputError(f"{where}: {error}") from None
