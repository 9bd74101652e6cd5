"""A goal as plain data, with a graph of its own.

Its search then depends on nothing that was searched before it, so it gives the same proof in any process.
"""

from typing import Any, NamedTuple

from certify.kernel.expressions import operators as op
from certify.kernel.expressions.graph import Node, ordered
from certify.kernel.goals.goal import Box, Given, Goal, Space

_FIXED = {value.name: value for value in vars(op).values() if isinstance(value, op.Operator)}


class Packed(NamedTuple):
    """`nodes` holds each node's operator, the places of its arguments, and its data."""

    nodes: list[tuple[Any, list[int], Any]]
    roots: list[int]
    relations: list[str]
    strict: bool
    box: Box
    coordinates: list[str]
    numbering: dict[str, int]
    names: dict[str, int]

    def unpack(self) -> Goal:
        space = Space()
        nodes: list[Node] = []
        for name, places, data in self.nodes:
            if isinstance(name, str):
                operator = _FIXED[name]
            else:
                operator = op.natural_power(name) if isinstance(name, int) else op.root(name)
            nodes.append(space.graph.intern(operator, tuple([nodes[place] for place in places]), data))
        space.coordinates, space.index = self.coordinates, self.numbering
        space.names = {name: nodes[place] for name, place in self.names.items()}
        node, *given = (nodes[place] for place in self.roots)
        return Goal(space, node, self.strict, self.box, tuple(map(Given, given, self.relations)))


def pack(goal: Goal, names: dict[Node, list[str]]) -> Packed:
    """`names` is the reverse of the goal's table of names."""
    roots = [goal.node, *(given.node for given in goal.given)]
    place = {node: k for k, node in enumerate(ordered(roots))}
    return Packed(
        [(getattr(node.op, "exponent", node.op.name), [place[a] for a in node.args], node.data) for node in place],
        [place[root] for root in roots],
        [given.relation for given in goal.given],
        goal.strict,
        goal.box,
        goal.space.coordinates,
        goal.space.index,
        {name: k for node, k in place.items() for name in names.get(node, ())},
    )
