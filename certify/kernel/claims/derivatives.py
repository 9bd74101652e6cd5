"""The only source of derivatives for claims.

A formal derivative can be wrong at a kink. So each is the value of a generator that first yields the obligations
that make it the true one: `derivative = yield from differentiate(...)`.
"""

from collections.abc import Generator, Mapping, Sequence
from typing import NamedTuple

from certify.kernel.expressions.graph import Node
from certify.kernel.expressions.operators import Regularity
from certify.kernel.goals.goal import Goal

from .obligations import Key, Obligation, Role
from .scope import Expression, Scope

Vector = Mapping[str, Node]


class Derivative(NamedTuple):
    """For each expression, its nonzero derivatives in the variables. They are right where `regularity` holds."""

    gradients: list[dict[str, Node]]
    regularity: list[Obligation]


def differentiate(
    scope: Scope, key: Key, expressions: Sequence[Expression], on: Goal
) -> Generator[Obligation, None, Derivative]:
    regularity = list(scope.conditions(key, Role.SUPPORT, expressions, on, Regularity.SMOOTH))
    yield from regularity
    return Derivative([_gradient(scope, expression) for expression in expressions], regularity)


def curvature(
    scope: Scope, key: Key, expression: Expression, on: Goal, direction: Vector
) -> Generator[Obligation, None, Node]:
    """The second derivative along the straight line in `direction`."""
    yield from scope.conditions(key, Role.SUPPORT, [expression], on, Regularity.SMOOTH)
    graph, count = scope.graph, len(scope.state)
    # New variables stand for the point and the direction, so that the direction is not differentiated.
    point = {name: len(scope.coordinates) + count + k for k, name in enumerate(sorted(scope.state))}
    line = {index: graph.variable(index - count) for index in point.values()}
    (value,) = scope.at([expression.term], {name: graph.variable(index) for name, index in point.items()})
    back = {index: scope.state[name] for name, index in point.items()}
    back |= {index - count: direction[name] for name, index in point.items()}
    return graph.substitute([graph.along(graph.along(value, line), line)], back)[0]


def along(scope: Scope, gradient: Vector, direction: Vector) -> Node:
    return scope.graph.sum([scope.graph.scaled_product([slope, direction[name]]) for name, slope in gradient.items()])


def is_affine(scope: Scope, expression: Expression) -> bool:
    """A continuous function, analytic between its kinks, is affine if no variable occurs in its gradient."""
    return not any(slope.variables & scope.state_bits for slope in _gradient(scope, expression).values())


def _gradient(scope: Scope, expression: Expression) -> dict[str, Node]:
    """The derivatives in the variables differ from those in rescaled coordinates."""
    scope.check_time()
    gradient = scope.graph.gradient(expression.free.node, scope.free_bits)
    return {scope.free[index]: slope for index, slope in zip(gradient, scope.bind(gradient.values()), strict=True)}
