"""Gradients of constraints, for guessing hints. Nothing is known about where they are the true ones."""

from certify.kernel.claims.sets import Cell
from certify.kernel.expressions.graph import Node


def normals(cell: Cell) -> list[dict[str, Node]]:
    """The nonzero derivatives of each slack in the variables. They point into the cell."""
    scope = cell.scope
    gradients = (scope.graph.gradient(constraint.slack.free.node, scope.free_bits) for constraint in cell.constraints)
    return [dict(zip(map(scope.free.__getitem__, g), scope.bind(g.values()), strict=True)) for g in gradients]
