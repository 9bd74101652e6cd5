"""From syntax trees to graph nodes, noting every operation whose domain or regularity needs a proof."""

from collections.abc import Container, Iterator, Mapping, Set
from functools import partial, reduce
from typing import NamedTuple

from flint import fmpq

from certify.kernel.errors import InputError, quote, suggest

from . import operators as op
from .functions import PLACEHOLDERS, TABLE, Primitive
from .graph import Graph, Node
from .numbers import ONE, bounded, read_number
from .operators import Operator, Regularity
from .syntax import CALCULUS, Term, formula_of


class Use(NamedTuple):
    """An operation as written. The graph may have simplified it away; its conditions remain."""

    operator: Operator
    args: tuple[Node, ...]
    source: Term


class Lowered(NamedTuple):
    """`mentions` are the names whose values it uses, and whose conditions it therefore has too."""

    node: Node
    uses: list[Use]
    mentions: Set[str]

    def conditions(self, level: Regularity = Regularity.DEFINED, within: int = 0) -> Iterator[tuple[Node, bool, Term]]:
        """What makes the expression defined, and regular to `level` in the variables `within`."""
        for operator, args, source in self.uses:
            needed = level if any(argument.variables & within for argument in args) else Regularity.DEFINED
            for node, strict in operator.conditions(self.node.graph, needed, *args):
                yield node, strict, source


def lower(graph: Graph, term: Term, names: Mapping[str, Node], rational_names: Container[str] = ()) -> Lowered:
    """`rational_names` are those that may stand in a rational exponent."""
    return Lowering(graph, names, rational_names).lower(term)


class Lowering:
    def __init__(self, graph: Graph, names: Mapping[str, Node], rational_names: Container[str]) -> None:
        self.graph, self.names, self.rational_names = graph, names, rational_names
        self.uses: list[Use] = []
        self.mentions: set[str] = set()

    def lower(self, term: Term) -> Lowered:
        return Lowered(self.node(term), self.uses, self.mentions)

    def node(self, term: Term) -> Node:
        kind, text, parts = term
        if kind == "name":
            return self.name(text)
        if kind == "sum":
            signs = (ONE if sign == "+" else -ONE for sign in text)
            return self.graph.sum(list(map(self.scaled, parts, signs)))
        if kind == "power":
            base, exponent = map(self.node, parts)
            if exponent.rational is not None and parts[1].is_rational(self.rational_names):
                return self.power(term, base, exponent.rational)
            return self.real_power(term, base, exponent)
        if kind == "call" and text in CALCULUS:
            return self.calculus(term)
        if kind == "call":
            return self.call(term, *map(self.node, parts))
        return self.graph.sum([self.scaled(term, ONE)])

    def name(self, text: str) -> Node:
        if text == "pi":
            return self.graph.apply(op.PI)
        if text not in self.names:
            raise InputError(f"unknown name {quote(text)}{suggest(text, self.names)}")
        self.mentions.add(text)
        return self.names[text]

    def calculus(self, term: Term) -> Node:
        raise InputError(f"{term.text} cannot be used here")

    def scaled(self, term: Term, scale: fmpq) -> tuple[fmpq, Node]:
        operators, parts = (term.text, term.parts) if term.kind == "product" else ("*", (term,))
        factors = []
        for operator, part in zip(operators, parts, strict=True):
            if operator == "/":
                reciprocal = Term("product", "*/", (Term("number", "1"), part))
                factors.append(self.power(reciprocal, self.node(part), -ONE))
            elif part.kind == "number":
                scale = bounded(scale * read_number(part.text))
            else:
                factors.append(self.node(part))
        return self.product(term, factors, scale)

    def product(self, source: Term, factors: list[Node], scale: fmpq) -> tuple[fmpq, Node]:
        return self.graph.scaled_product(factors, scale)

    def use(self, source: Term, operator: Operator, *args: Node) -> Node:
        result = self.graph.apply(operator, *args)
        if result.rational is None or any(argument.rational is None for argument in args):
            self.uses.append(Use(operator, args, source))
        return result

    def power(self, source: Term, base: Node, value: fmpq) -> Node:
        if value.q != 1:
            root = self.use(source, op.root(abs(value)), base)
            return root if value > 0 else self.use(source, op.RECIPROCAL, root)
        if value < 0:
            return self.use(source, op.RECIPROCAL, base) ** -value
        return base**value

    def real_power(self, source: Term, base: Node, exponent: Node) -> Node:
        self.uses.append(Use(op.POWER, (base, exponent), source))
        return self.graph.apply(op.POWER, base, exponent)

    def call(self, source: Term, first: Node, *others: Node) -> Node:
        return reduce(partial(self.apply, source), others, first) if others else self.apply(source, first)

    def apply(self, source: Term, *args: Node) -> Node:
        function = TABLE[source.text]
        if isinstance(function, Primitive):
            return self.use(source, function.operator, *args)
        node, uses, _ = lower(self.graph, formula_of(function), dict(zip(PLACEHOLDERS, args, strict=False)))
        if not function.analytic:
            self.uses += [use._replace(source=source) for use in uses]
        return node
