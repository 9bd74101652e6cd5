"""Charts as plain data, for a worker. Their nodes keep their order, so the worker's floats are the same as ours."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from certify.kernel.expressions import operators as op
from certify.kernel.expressions.graph import Node, ordered
from certify.kernel.goals.cells import Chart
from certify.kernel.goals.goal import Box, Given, Goal, Space

_FIXED = {value.name: value for value in vars(op).values() if isinstance(value, op.Operator)}


class PackedChart(NamedTuple):
    roots: list[int]
    relations: list[str]
    coordinates: list[int]
    sides: Box
    use_forms: bool


class Packed(NamedTuple):
    """`nodes` holds each node's operator, the places of its arguments, and its data."""

    nodes: list[tuple[Any, list[int], Any]]
    charts: list[PackedChart]

    def unpack(self) -> list[Chart]:
        space, charts = Space(), []
        nodes: list[Node] = []
        for name, places, data in self.nodes:
            if isinstance(name, str):
                operator = _FIXED[name]
            else:
                operator = op.natural_power(name) if isinstance(name, int) else op.root(name)
            nodes.append(space.graph.intern(operator, tuple([nodes[place] for place in places]), data))
        for chart in self.charts:
            node, *given = (nodes[place] for place in chart.roots)
            goal = Goal(space, node, True, (), tuple(map(Given, given, chart.relations)))
            charts.append(Chart(goal, [nodes[place] for place in chart.coordinates], chart.sides, chart.use_forms))
        return charts


def pack(charts: Sequence[Chart]) -> Packed:
    place = {node: k for k, node in enumerate(ordered(root for chart in charts for root in chart.roots))}
    return Packed(
        [(getattr(node.op, "exponent", node.op.name), [place[a] for a in node.args], node.data) for node in place],
        [
            PackedChart(
                [place[root] for root in chart.roots],
                [given.relation for given in chart.goal.given],
                [place[node] for node in chart.coordinates],
                chart.sides,
                chart.use_forms,
            )
            for chart in charts
        ],
    )
