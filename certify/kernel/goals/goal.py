"""What every claim comes down to."""

from collections import ChainMap
from collections.abc import Mapping
from functools import reduce
from operator import or_
from typing import NamedTuple

from flint import fmpq

from certify.kernel.errors import Rejected, quote
from certify.kernel.expressions.graph import Graph, Node, indices
from certify.kernel.expressions.lowering import lower
from certify.kernel.expressions.syntax import parse

Box = tuple[tuple[fmpq, fmpq], ...]


class Given(NamedTuple):
    """The hypothesis that `node` is defined and is `>`, `>=` or `=` zero."""

    node: Node
    relation: str = ">="


class Space:
    """The names that hints may use. Coordinates past the statement's own are called _1, _2 and so on."""

    def __init__(self) -> None:
        self.graph = Graph()
        self.coordinates: list[str] = []
        self.index: dict[str, int] = {}
        self.names: dict[str, Node] = {}

    def name_of(self, index: int) -> str:
        return self.coordinates[index] if index < len(self.coordinates) else f"_{index + 1 - len(self.coordinates)}"


class Goal(NamedTuple):
    """`node` is > 0 (>= 0 unless `strict`) at each point of `box` where it is defined and all of `given` hold."""

    space: Space
    node: Node
    strict: bool
    box: Box
    given: tuple[Given, ...] = ()
    lemmas: Mapping[str, "Goal"] = {}  # other obligations that the first step may cite

    def about(self, node: Node, strict: bool) -> "Goal":
        return Goal(self.space, node, strict, self.box, self.given)

    def within(self, ranges: Mapping[int, tuple[fmpq, fmpq]]) -> "Goal":
        box = list(self.box)
        for index, ends in ranges.items():
            box[index] = ends
        return Goal(self.space, self.node, self.strict, tuple(box), self.given)

    @property
    def constrained(self) -> int:
        """The set of coordinates that occur in a hypothesis."""
        return reduce(or_, (given.node.variables for given in self.given), 0)

    def moving(self, among: int) -> list[int]:
        """Those of the set `among` that the box does not fix."""
        return [index for index in indices(among) if self.box[index][0] < self.box[index][1]]

    def extra_coordinates(self) -> dict[str, int]:
        return {self.space.name_of(index): index for index in range(len(self.space.coordinates), len(self.box))}

    def coordinate(self, name: object) -> int:
        table = self.space.index if type(name) is str and name in self.space.index else self.extra_coordinates()
        if type(name) is not str or name not in table:
            raise Rejected(f"{quote(name)} is not a coordinate")
        return table[name]

    def hypothesis(self, number: object) -> Given:
        if type(number) is not int or not 1 <= number <= len(self.given):
            raise Rejected(f"there is no hypothesis {quote(number)}")
        return self.given[number - 1]

    def read(self, text: object) -> Node:
        """The node of an expression in a hint. Nothing is known yet about where it is defined."""
        graph = self.space.graph
        extra = {name: graph.variable(index) for name, index in self.extra_coordinates().items()}
        return lower(graph, parse(text, "hint"), ChainMap(extra, self.space.names)).node

    def pinned(self, *nodes: Node) -> list[Node]:
        """`nodes` with each coordinate that the box fixes replaced by its value."""
        graph, used = self.space.graph, 0
        for node in nodes:
            used |= node.variables
        fixed = {i: graph.constant(self.box[i][0]) for i in indices(used) if self.box[i][0] == self.box[i][1]}
        return graph.substitute(nodes, fixed)
