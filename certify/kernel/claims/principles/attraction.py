"""Runs that stay in a zone tend to one equilibrium: because they draw together, or because a function falls."""

from collections.abc import Generator, Iterator, Mapping, Sequence

from flint import fmpq

from certify.kernel.claims.derivatives import differentiate
from certify.kernel.claims.dynamics import Dynamics, Flow, Step
from certify.kernel.claims.frames import Frame, read_sides
from certify.kernel.claims.obligations import Key, Obligation, Role
from certify.kernel.claims.scope import Expression, Scope
from certify.kernel.claims.sets import Cell, Shape
from certify.kernel.claims.statement import Bounds
from certify.kernel.errors import Rejected, expect, expect_table
from certify.kernel.expressions.graph import Node, bit_set
from certify.kernel.expressions.numbers import ONE, ZERO, read_number
from certify.kernel.expressions.operators import ABS
from certify.kernel.expressions.syntax import parse
from certify.kernel.goals.goal import Goal
from certify.kernel.theorems.phrases import number

from .decrease import change, read_function
from .subset import lies_in

Nodes = list[list[Node]]
MAX_POWER = 20


def velocity(dynamics: Dynamics, field: Mapping[str, Node], state: Mapping[str, Node]) -> dict[str, Node]:
    """F, or what a step adds to the state, from the field's value there. An equilibrium is where it is 0."""
    if isinstance(dynamics, Flow):
        return dict(field)
    if dynamics.rate is None:
        return {name: value - state[name] for name, value in field.items()}
    return {name: dynamics.rate.node * value for name, value in field.items()}


def velocity_at(dynamics: Dynamics, point: Mapping[str, Node]) -> dict[str, Node]:
    field = dynamics.system.statement.field
    return velocity(dynamics, dict(zip(field, dynamics.system.at(field.values(), point), strict=True)), point)


def jacobian(dynamics: Dynamics, on: Goal) -> Generator[Obligation, None, Nodes]:
    """The derivative of the velocity, with rows and columns in the order of the names."""
    system, names = dynamics.system, sorted(dynamics.system.state)
    gradients, _ = yield from differentiate(system, Key("smooth"), system.components, on)
    rows, zero = dict(zip(system.field, gradients, strict=True)), system.graph.node(0)
    columns = []
    for name in names:  # the velocity is linear in the field and the state
        unit = dict.fromkeys(names, zero) | {name: system.graph.one}
        columns.append(velocity(dynamics, {other: rows[other].get(name, zero) for other in names}, unit))
    return [[column[name] for column in columns] for name in names]


def quadratic_loss(dynamics: Dynamics, slopes: Nodes, signs: Sequence[int], gap: fmpq) -> Nodes:
    """The symmetric matrix of how much the linear system `slopes` lowers sum(signs*z**2), beyond what `gap` asks."""
    graph, count, is_step = dynamics.system.graph, len(slopes), isinstance(dynamics, Step)
    asked = 1 - (1 - gap) ** 2 if is_step else 2 * gap

    def entry(i: int, j: int) -> Node:
        terms = [(fmpq(-signs[i]), slopes[i][j]), (fmpq(-signs[j]), slopes[j][i])]
        if is_step:
            terms += [(fmpq(-signs[k]), slopes[k][i] * slopes[k][j]) for k in range(count)]
        return graph.sum(terms, -asked if i == j else ZERO)

    return [[entry(min(i, j), max(i, j)) for j in range(count)] for i in range(count)]


def _dominant(on: Goal, diagonal: Sequence[Node], matrix: Nodes) -> Iterator[Obligation]:
    """Each entry of `diagonal` exceeds the sum of the sizes of the other entries in its row of `matrix`."""
    graph = on.space.graph
    for i, row in enumerate(matrix):
        sizes = [(-ONE, graph.apply(ABS, entry)) for j, entry in enumerate(row) if j != i]
        yield Obligation(Key("row", (i + 1,)), Role.SUPPORT, on.about(graph.sum([(ONE, diagonal[i]), *sizes]), True))


def positive_definite(on: Goal, matrix: Nodes) -> Iterator[Obligation]:
    return _dominant(on, [row[i] for i, row in enumerate(matrix)], matrix)


def shrinks(dynamics: Dynamics, on: Goal, slopes: Nodes, euclidean: bool, gap: fmpq) -> Iterator[Obligation]:
    """The linear velocity `slopes` shrinks the Euclidean or the maximum norm, by more than `gap`."""
    if euclidean:
        return positive_definite(on, quadratic_loss(dynamics, slopes, [1] * len(slopes), gap))
    own = [row[i] for i, row in enumerate(slopes)]
    if isinstance(dynamics, Flow):
        return _dominant(on, [-slope - gap for slope in own], slopes)
    return _dominant(on, [1 - on.space.graph.apply(ABS, 1 + slope) - gap for slope in own], slopes)


def _read_point(scope: Scope, hint: object) -> dict[str, Expression]:
    point = {}
    for name, text in sorted(expect_table(hint, "point", scope.state).items()):
        term = parse(text, "point")
        scope.statement.require_fixed(term, "point")
        point[name] = scope.expression(f"point.{name}", term)
    return point


class Contracting:
    """In a box, a step multiplies distances by at most 1 - gap, or the flow shrinks them as exp(-gap*t).

    `point` is within `radius` of the equilibrium, in each variable.
    """

    KEYS = ("box", "matrix", "euclidean", "gap", "point", "radius")

    def __init__(self, dynamics: Dynamics, hint: object) -> None:
        table, system = expect_table(hint, "contraction", self.KEYS), dynamics.system
        self.dynamics, self.frame = dynamics, Frame(system, table["matrix"])
        sides = read_sides(table["box"], (), system.state)
        self.cell = Cell(system, "box", Shape({name: (number(a), number(b)) for name, (a, b) in sides.items()}, []))
        self.euclidean, self.point = expect(table["euclidean"], bool, "euclidean"), _read_point(system, table["point"])
        self.gap, self.radius = read_number(table["gap"]), read_number(table["radius"])
        if not self.gap > 0 or (isinstance(dynamics, Step) and self.gap >= 1) or self.radius < 0:
            raise Rejected("the gap must be positive, and below 1 for steps, and the radius must not be negative")
        ranged = bit_set(system.coordinate_of[name] for name in system.statement.ranged)
        if self.radius > 0 and any(node.variables & ranged for node in system.field.values()):
            raise Rejected("with ranged parameters the point must be an equilibrium for all their values")

    def local(self) -> Iterator[Obligation]:
        """The obligations that are about the box alone."""
        system = self.dynamics.system
        slopes = self.frame.transformed((yield from jacobian(self.dynamics, self.cell.goal)))
        yield from shrinks(self.dynamics, self.cell.goal, slopes, self.euclidean, self.gap)
        yield from system.conditions(Key("point"), Role.SUPPORT, self.point.values(), system.on_box)
        point = {name: each.node for name, each in self.point.items()}
        yield from lies_in(Key("point"), Role.SUPPORT, point, self.cell, system.on_box)
        motion, frame = velocity_at(self.dynamics, point), self.frame
        stretch = max(sum(map(abs, row), ZERO) for row in frame.inverse) * (len(point) if self.euclidean else 1)
        for k, residual in enumerate(frame.times([motion[name] for name in frame.names]), 1):
            for side, value in ("above", residual), ("below", -residual):
                room = value + self.radius * self.gap / stretch
                yield Obligation(Key("residual", (k, side)), Role.SUPPORT, system.on_box.about(room, False))

    def obligations(self, zone: Goal) -> Iterator[Obligation]:
        yield from self.local()
        yield from self.holds(zone)

    def holds(self, zone: Goal) -> Iterator[Obligation]:
        return lies_in(Key("near"), Role.SUPPORT, self.dynamics.system.state, self.cell, zone)

    def limit(self) -> dict[str, Bounds]:
        ends = {}
        for name, (_, term, _, node) in self.point.items():
            if self.radius == 0:
                ends[name] = term, term
                continue
            if (centre := node.rational) is None:
                raise Rejected("a point with a radius must be rational")
            low, high = centre - self.radius, centre + self.radius
            least, most = (end.rational for end in self.cell.ends[name])
            if least is not None and most is not None:
                low, high = max(low, least), min(high, most)
            ends[name] = number(low), number(high)
        return ends


class Settling:
    """In the zone `function` is bounded and falls by weight*sum((x - point)**power), so x tends to `point`."""

    KEYS = ("function", "weight", "power", "point")

    def __init__(self, dynamics: Dynamics, hint: object) -> None:
        table, system = expect_table(hint, "lyapunov", self.KEYS), dynamics.system
        self.dynamics, self.function = dynamics, read_function(system, table["function"], "lyapunov")
        self.weight, self.power = read_number(table["weight"]), expect(table["power"], int, "power")
        self.point = _read_point(system, table["point"])
        if not self.weight > 0 or self.power not in range(2, MAX_POWER + 1, 2):
            raise Rejected(f"the weight must be positive, and the power even and from 2 to {MAX_POWER}")

    def obligations(self, zone: Goal) -> Iterator[Obligation]:
        system = self.dynamics.system
        yield from system.conditions(Key("point"), Role.SUPPORT, self.point.values(), system.on_box)
        yield from system.conditions(Key("defined"), Role.SUPPORT, [*system.components, self.function], zone)
        growth = yield from change(self.dynamics, Key("smooth"), self.function, zone)
        distances = [(self.weight, (system.state[name] - at.node) ** self.power) for name, at in self.point.items()]
        yield Obligation(Key("falls"), Role.SUPPORT, zone.about(-growth - system.graph.sum(distances), False))

    def limit(self) -> dict[str, Bounds]:
        return {name: (each.term, each.term) for name, each in self.point.items()}
