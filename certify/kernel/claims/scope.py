"""A statement's names as graph nodes over one rational box."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

from flint import fmpq

from certify.kernel.errors import InputError, quote
from certify.kernel.expressions.calculus import Calculus
from certify.kernel.expressions.graph import Node, bit_set
from certify.kernel.expressions.lowering import Lowered
from certify.kernel.expressions.numbers import ONE, ZERO
from certify.kernel.expressions.operators import Regularity
from certify.kernel.expressions.syntax import Term
from certify.kernel.goals.goal import Given, Goal, Space

from .obligations import Key, Obligation, Role
from .statement import Bounds, Statement


class Expression(NamedTuple):
    """`term` as written at `place`. `free` has it over the free variables, and `node` over the coordinates."""

    place: str
    term: Term
    free: Lowered
    node: Node


class Scope(Space):
    """A variable with rational bounds is a coordinate. Any other is low + (high - low)*_name with _name in [0, 1],
    and a positive constant is _name/(1 - _name) with _name in (0, 1). `on_box` is the template for goals on that box.

    Each expression is lowered over *free* variables, and its conditions are read off there. Every other instance comes
    from that node by substitution, which cannot shrink its domain. Lowering it afresh could.
    """

    def __init__(self, statement: Statement, check_time: Callable[[], None] = lambda: None) -> None:
        super().__init__()
        self.statement, self.check_time = statement, check_time
        self.bounds: dict[str, list[Expression]] = {}
        self.ends: dict[str, tuple[Node, Node]] = {}
        self.coordinate_of: dict[str, int] = {}
        self._abbreviations: dict[str, Expression] = {}
        self._ranges: list[tuple[fmpq, fmpq]] = []
        self._free_names: dict[str, Node] = {}
        self._rescaled: dict[int, Node] = {}
        self._calculus = Calculus(statement, self.graph, self._free_names, check_time)
        self._declare("family", statement.family)
        self._declare("region", statement.region)
        self._declare("parameters", statement.ranged)
        self.state = {name: self.names[name] for name in statement.region}
        self.state_bits = bit_set(self.coordinate_of[name] for name in self.state)
        self.free = {self.index.get(name, len(self.coordinates) + k): name for k, name in enumerate(self.state)}
        self.free_bits = bit_set(self.free)
        self._free_names |= {name: self.graph.variable(index) for index, name in self.free.items()}
        self._rescaled = {index: self.state[name] for index, name in self.free.items() if name not in self.index}
        self._abbreviate(statement.abbreviations)
        positive = [self.names[f"_{name}"] for name in sorted(statement.family) if not statement.family[name]]
        hypotheses = tuple(Given(node, ">") for t in positive for node in (t, 1 - t))
        self.on_box = Goal(self, self.graph.one, True, tuple(self._ranges), hypotheses)

    def expression(self, place: str, term: Term) -> Expression:
        self.check_time()
        try:
            free = self._calculus.lower(term)
            return Expression(place, term, free, self.bind([free.node])[0])
        except InputError as error:
            raise InputError(f"{place}: {error}") from None

    def lower(self, place: str, term: Term) -> Node:
        return self.expression(place, term).node

    def bind(self, nodes: Iterable[Node]) -> list[Node]:
        """From the free variables to the coordinates."""
        return self.graph.substitute(nodes, self._rescaled) if self._rescaled else list(nodes)

    def at(self, terms: Iterable[Term], state: Mapping[str, Node]) -> list[Node]:
        """The value of `terms` when the variables are `state`."""
        values = {index: state.get(name, self.state[name]) for index, name in self.free.items()}
        return self.graph.substitute([self._calculus.lower(term).node for term in terms], values)

    def conditions(
        self, key: Key, role: Role, expressions: Iterable[Expression], on: Goal, level: Regularity = Regularity.DEFINED
    ) -> Iterator[Obligation]:
        """The obligations that make `expressions`, and the abbreviations that they use, regular as written."""
        own = list(expressions)
        used = [self._abbreviations[name] for name in self._calculus.evaluated(each.free for each in own)]
        for place, _, free, _ in [*used, *own]:
            for k, (node, strict, source) in enumerate(free.conditions(level, self.free_bits), 1):
                goal = on.about(self.bind([node])[0], strict)
                yield Obligation(Key(key.purpose, key.about, None, place, k), role, goal, source)

    def bounded(self) -> Iterator[Obligation]:
        """The bounds are defined and in order."""
        ends = [end for pair in self.bounds.values() for end in pair]
        yield from self.conditions(Key("setup"), Role.SETUP, ends, self.on_box)
        for name, (low, high) in self.ends.items():
            if name not in self.index:
                yield Obligation(Key("ordered", (name,)), Role.SETUP, self.on_box.about(high - low, False), name)

    def positive(self, quantity: Expression) -> Iterator[Obligation]:
        """A fixed quantity such as the rate is defined and positive."""
        place, term, _, node = quantity
        self.statement.require_fixed(term, place)
        if node.rational is not None and not node.rational > 0:
            raise InputError(f"{place}: must be positive, not {quote(term)}")
        yield from self.conditions(Key(place), Role.SETUP, [quantity], self.on_box)
        yield Obligation(Key("positive", (place,)), Role.SETUP, self.on_box.about(node, True), term)

    def _abbreviate(self, names: Iterable[str]) -> None:
        for name in names:
            if name not in self.names:
                meaning = self.expression(f"{self.statement.sections[name]}.{name}", self._calculus.meaning(name))
                self._abbreviations[name], self.names[name] = meaning, meaning.node
                self._calculus.define(name, meaning.free)

    def _declare(self, section: str, table: Mapping[str, Bounds | None]) -> None:
        self._abbreviate(self.statement.needed_by(term for bounds in table.values() for term in bounds or ()))
        for name, bounds in table.items():
            self.coordinate_of[name] = index = len(self.coordinates)
            unit, label, ends = self.graph.variable(index), f"_{name}", (ZERO, ONE)
            if bounds is None:
                self.names[name] = unit * (1 - unit) ** -1
            else:
                self.bounds[name] = [self.expression(f"{section}.{name}[{k}]", end) for k, end in enumerate(bounds, 1)]
                low, high = self.ends[name] = self.bounds[name][0].node, self.bounds[name][1].node
                if low.rational is None or high.rational is None:
                    if (high - low).rational == 0:  # the variable would vanish from the graph
                        raise InputError(f"{section}.{name}: equal bounds must be rational; make {name} a parameter")
                    self.names[name] = low + (high - low) * unit
                elif low.rational <= high.rational:
                    label, ends = name, (low.rational, high.rational)
                else:
                    raise InputError(f"{section}.{name}: the bounds are reversed: {bounds[0]} is above {bounds[1]}")
            self.coordinates.append(label)
            self._ranges.append(ends)
            self.index[label], self.names[label] = index, unit
            self._free_names[name] = self.names[name]
