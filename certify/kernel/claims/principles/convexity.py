"""A cell is convex if the slack of each constraint is concave on the box."""

from collections.abc import Iterator
from typing import NamedTuple

from certify.kernel.claims.derivatives import curvature
from certify.kernel.claims.obligations import Key, Obligation, Role
from certify.kernel.claims.sets import Cell, Constraint
from certify.kernel.errors import Rejected
from certify.kernel.expressions.numbers import ONE


class Convex(NamedTuple):
    """The obligations of `convex(cell)` have been discharged."""

    cell: Cell


def concave(cell: Cell, constraint: Constraint) -> Iterator[Obligation]:
    """The slack's second derivative along any direction (_1, _2, ...) is at most 0."""
    if constraint.given.relation == "=":
        raise Rejected("a curved equation does not give a convex set")
    scope, key = cell.scope, Key("convex", (constraint.number,))
    direction = {name: scope.graph.variable(len(scope.coordinates) + k) for k, name in enumerate(sorted(scope.state))}
    bend = yield from curvature(scope, key, constraint.slack, scope.on_box, direction)
    on = scope.on_box._replace(box=scope.on_box.box + ((-ONE, ONE),) * len(direction))
    yield Obligation(key, Role.SUPPORT, on.about(-bend, False))


def convex(cell: Cell) -> Iterator[Obligation]:
    for constraint in cell.curved:
        yield from concave(cell, constraint)
