"""Games in which no utility rises with another player's action.

The feasible profiles are then closed under coordinatewise minima, so there is a least one. A chain of segments from 0
bounds every feasible profile from below.
"""

from collections.abc import Iterator

from flint import fmpq

from certify.kernel.claims.derivatives import differentiate
from certify.kernel.claims.obligations import Key, Obligation, Role, Wall
from certify.kernel.claims.system import System
from certify.kernel.errors import InputError
from certify.kernel.expressions import operators as op
from certify.kernel.expressions.graph import Node, indices, ordered
from certify.kernel.expressions.numbers import ONE, ZERO
from certify.kernel.goals.goal import Given

Profile = list[fmpq]  # player k's action is coordinate k


class MonotoneGame:
    """Actions in [0, limit], utilities, and each player's shortfall from a target. Both must be defined on T."""

    def __init__(self, system: System, targets: list[Node]) -> None:
        self.system, self.graph, self.box, self.players = system, system.graph, system.on_box, list(system.state)
        for name, (low, high) in zip(self.players, self.box.box, strict=True):
            if name not in system.index or low != 0 or not high > 0:
                raise InputError(f"region.{name}: an action set must be [0, B] with a positive rational B")
        self.limits = [high for _, high in self.box.box]
        self.utilities = list(system.field.values())
        self.shortfalls = [target - u for target, u in zip(targets, self.utilities, strict=True)]
        walls = (wall for name, x in sorted(system.state.items()) for wall in (x, system.ends[name][1] - x))
        self.interior = self.box._replace(given=tuple(Given(wall, ">") for wall in walls))

    def falls(self, purpose: str, strict: bool) -> Iterator[Obligation]:
        """No utility rises with another's action. Derivatives that differ by a positive factor share one goal."""
        gradients, _ = yield from differentiate(self.system, Key("smooth"), self.system.components, self.interior)
        by_name, zero = sorted(self.players), self.graph.node(0)
        for name, gradient in zip(self.players, gradients, strict=True):
            first: dict[tuple[bool, Node], str] = {}
            for other in by_name:
                if other != name:
                    first.setdefault(_sign_and_base(gradient.get(other, zero)), other)
            for (negative, base), other in first.items():
                rest = _without_actions(base)
                goal = self.interior.about(rest if negative else -rest, strict)
                yield Obligation(Key(purpose, (name, other)), Role.CLAIM, goal)

    def rise(self, number: int, start: Profile, end: Profile) -> Iterator[Obligation]:
        """Each player who rises is short of the target all the way. So a feasible x >= start is >= end."""
        t, line = self.graph.variable(len(start)), self.box._replace(box=(*self.box.box, (ZERO, ONE)))
        path = {n: self.graph.sum([(b - a, t)], a) for n, (a, b) in enumerate(zip(start, end, strict=True))}
        rising = [n for n in path if start[n] < end[n]]
        for n, node in zip(rising, self.graph.substitute([self.shortfalls[n] for n in rising], path), strict=True):
            yield Obligation(Key("rise", (number, self.players[n])), Role.CLAIM, line.about(node, True))

    def feasible(self, point: Profile) -> Iterator[Obligation]:
        at_point = self.box._replace(box=tuple((x, x) for x in point))
        for name, shortfall in zip(self.players, self.shortfalls, strict=True):
            yield Obligation(Key("feasible", (name,)), Role.CLAIM, at_point.about(-shortfall, False))

    def infeasible(self) -> Obligation:
        """The direct way, which needs no condition on the game."""
        met = tuple(Given(-self.shortfalls[n]) for _, n in sorted(self.system.index.items()))
        return Obligation(Key("infeasible"), Role.CLAIM, self.box._replace(node=self.graph.node(-1), given=met))

    def trap(self, corner: Profile, noise: fmpq, step: fmpq, clipped: bool) -> Iterator[Obligation]:
        """A player's next action is greatest when the others are at `corner`, and least when they are at 0."""
        for sign in [ONE] if clipped else [ONE, -ONE]:
            fixed = [self.graph.constant(x if sign > 0 else ZERO) for x in corner]
            for n, (name, shortfall) in enumerate(zip(self.players, self.shortfalls, strict=True)):
                others = {m: fixed[m] for m in indices(shortfall.variables) if m != n}
                (own,) = self.graph.substitute([shortfall], others)
                room = sign * (fixed[n] - self.system.state[name] - step * own) - step * noise
                key = Key("trap", wall=Wall("high" if sign > 0 else "low", name))
                yield Obligation(key, Role.CLAIM, self.box.about(room, False).within({n: (ZERO, corner[n])}))


def _sign_and_base(node: Node) -> tuple[bool, Node]:
    if node.op is op.SUM and len(node.args) == 1 and node.data[0] == 0:
        return node.data[1][0] < 0, node.args[0]
    return False, node


def _without_actions(product: Node) -> Node:
    """Actions and their powers are positive on the interior, so as factors they do not change a product's sign."""
    graph, rest = product.graph, dict[Node, Node]()
    for node in ordered([product]):
        base = node.args[0] if isinstance(node.op, op.NaturalPower | op.Root) else node
        if node.op is op.MUL:
            rest[node] = graph.product([rest[factor] for factor in node.args])
        else:
            rest[node] = graph.one if base.op is op.VARIABLE else node
    return rest[product]
