"""The Poincare-Miranda theorem: continuous functions that each change sign across a box have a common zero in it."""

from collections.abc import Iterator

from certify.kernel.claims.obligations import Key, Obligation, Role, Wall
from certify.kernel.expressions.graph import Node
from certify.kernel.goals.goal import Goal


def changes_sign(function: Node, on: Goal, index: int, name: str) -> Iterator[Obligation]:
    """`function` is at most 0 where the coordinate `index` is least, and at least 0 where it is greatest."""
    low, high = on.box[index]
    for wall, end, value in (Wall("low", name), low, -function), (Wall("high", name), high, function):
        yield Obligation(Key("face", wall=wall), Role.SUPPORT, on.within({index: (end, end)}).about(value, False))
