"""Functions fall by a fixed amount, so from some time on every run is where they are low."""

from collections.abc import Generator, Iterator, Mapping, Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from flint import fmpq

from certify.kernel.claims.derivatives import along, differentiate
from certify.kernel.claims.dynamics import Dynamics, Flow, Step
from certify.kernel.claims.frames import inside, read_sides
from certify.kernel.claims.obligations import Key, Obligation, Role, discharge
from certify.kernel.claims.runs import Runs
from certify.kernel.claims.scope import Expression, Scope
from certify.kernel.claims.sets import Cell, Set
from certify.kernel.errors import Rejected, expect, expect_list, expect_table
from certify.kernel.expressions import operators as op
from certify.kernel.expressions.graph import Node, ordered
from certify.kernel.expressions.numbers import HALF, ONE, ZERO, bounded, read_number
from certify.kernel.expressions.syntax import parse
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.goal import Given, Goal

from .safety import Held
from .subset import assuming

MAX_STAGES = 1000
MAX_DESCENTS = 40_000  # in one stage: two for each variable
MAX_LEVELS = 1000


class Zone(NamedTuple):
    """The points of `base` at which each function is at most its ceiling. It is closed if `base` is."""

    base: Goal
    ceilings: Mapping[Node, fmpq] = {}

    def below(self, ceilings: Sequence[tuple[Node, fmpq]]) -> "Zone":
        lowered = dict(self.ceilings)
        for function, level in ceilings:
            lowered[function] = min(level, lowered.get(function, level))
        return Zone(self.base, lowered)

    def goal(self) -> Goal:
        """The template for goals on the zone."""
        goal = self.base
        for function, level in self.ceilings.items():
            goal = assuming(goal, -function + level)
        return goal


class Arrival(NamedTuple):
    """Every run is in `always` at all times, and in `zone` from `time` on."""

    always: Zone
    zone: Zone
    time: fmpq = ZERO


def read_function(scope: Scope, text: object, place: str) -> Expression:
    term = parse(text, place)
    scope.statement.require_steady(term, place)
    return scope.expression(place, term)


def change(dynamics: Dynamics, key: Key, function: Expression, on: Goal) -> Generator[Obligation, None, Node]:
    """The function's derivative along the flow, or what one step adds to it."""
    if isinstance(dynamics, Step):
        return step_change(dynamics, function)
    (gradient,), _ = yield from differentiate(dynamics.system, key, [function], on)
    return along(dynamics.system, gradient, dynamics.system.field)


def step_change(step: Step, function: Expression) -> Node:
    """V(next) - V(x), wherever both are defined, in a form that is small term by term when the step is."""
    system, graph, following = step.system, step.system.graph, step.next_state()
    nodes = ordered([function.free.node], system.free_bits)
    before = dict(zip(nodes, system.bind(nodes), strict=True))
    moved = graph.substitute(nodes, {index: following[name] for index, name in system.free.items()})
    after = dict(zip(nodes, moved, strict=True))
    added: dict[Node, Node] = {}
    for node in nodes:
        arguments = [(before.get(a, a), after.get(a, a), added.get(a, graph.node(0))) for a in node.args]
        added[node] = _added(node, before[node], after[node], arguments)
    return added.get(function.free.node, graph.node(0))


def _added(node: Node, before: Node, after: Node, arguments: Sequence[tuple[Node, Node, Node]]) -> Node:
    """after - before, from each argument's old value, new value and their difference."""
    if node.op is op.SUM:
        return node.graph.sum(zip(node.data[1], [difference for _, _, difference in arguments], strict=True))
    if node.op is op.MUL:
        (a, new_a, da), (b, new_b, db) = arguments  # the factors are in no order, so the form is symmetric
        return HALF * (da * (b + new_b) + (a + new_a) * db)
    if len(arguments) != 1:
        return after - before
    ((old, new, difference),) = arguments
    if isinstance(node.op, op.NaturalPower):
        n = node.op.exponent
        return difference * node.graph.sum([(ONE, old**k * new ** (n - 1 - k)) for k in range(n)])
    if node.op is op.LOG:
        return node.graph.apply(op.LOG, 1 + difference * old**-1)
    if node.op is op.RECIPROCAL:
        return -difference * before * after
    return after - before


class Descent:
    """Between two neighbouring `levels` the function falls by one of `falls` in each step or unit of time."""

    def __init__(self, dynamics: Dynamics, number: int, hint: object) -> None:
        table = expect_table(hint, "descent", ("function", "levels", "falls"))
        self.dynamics, self.number = dynamics, number
        self.function = read_function(dynamics.system, table["function"], f"descents[{number}]")
        self.levels = list(map(read_number, expect_list(table["levels"], "descent", MAX_LEVELS, "levels")))
        self.falls = list(map(read_number, expect_list(table["falls"], "descent", MAX_LEVELS, "falls")))
        if len(self.levels) != len(self.falls) + 1 or (isinstance(dynamics, Flow) and not self.falls):
            raise Rejected("a descent needs one more level than falls, and for a flow at least one fall")
        if any(high < low for high, low in pairwise(self.levels)) or any(fall <= 0 for fall in self.falls):
            raise Rejected("a descent's levels rise, or a fall is not positive")

    def duration(self) -> fmpq:
        total = ZERO
        for (high, low), fall in zip(pairwise(self.levels), self.falls, strict=True):
            time = (high - low) / fall
            total = bounded(total + (time.ceil() if isinstance(self.dynamics, Step) else rounded_up(time)))
        return total

    def begins(self, defined_on: Goal, entries: Sequence[Goal]) -> Iterator[Obligation]:
        function, key = self.function, Key("defined", (self.number,))
        yield from self.dynamics.system.conditions(key, Role.SUPPORT, [function], defined_on)
        for k, entry in enumerate(entries, 1):
            room = -function.node + self.levels[0]
            yield Obligation(Key("entry", (self.number, k)), Role.SUPPORT, entry.about(room, False))

    def _up_to(self, level: fmpq, zone: Zone, on: Goal) -> Goal:
        """The template for the zone below `level`. A bound on one coordinate need only narrow the zone's own, `on`."""
        narrowed = assuming(on, -self.function.node + level)
        return narrowed if len(narrowed.given) == len(on.given) else zone.below([(self.function.node, level)]).goal()

    def descends(self, zone: Zone, on: Goal) -> Iterator[Obligation]:
        value = self.function.node
        for k, ((high, low), fall) in enumerate(zip(pairwise(self.levels), self.falls, strict=True), 1):
            shell = assuming(self._up_to(high, zone, on), value - low)
            growth = yield from change(self.dynamics, Key("smooth", (self.number, k)), self.function, shell)
            yield Obligation(Key("falls", (self.number, k)), Role.SUPPORT, shell.about(-growth - fall, True))
        if isinstance(self.dynamics, Step):  # a step could jump from below the last level to above it
            core = self._up_to(self.levels[-1], zone, on)
            room = -value - step_change(self.dynamics, self.function) + self.levels[-1]
            yield Obligation(Key("stays", (self.number,)), Role.SUPPORT, core.about(room, False))


class Stage:
    """Descents that run side by side: from the start, or from where the earlier stages end."""

    def __init__(self, dynamics: Dynamics, start: Set, before: Arrival, hint: object) -> None:
        table = expect_table(hint, "stage", ("from_start", "descents"), ("goals",))
        self.dynamics, self.start, self.before = dynamics, start, before
        self.from_start = expect(table["from_start"], bool, "from_start")
        hints = expect_list(table["descents"], "descents", MAX_DESCENTS, "descents in one stage")
        self.descents = [Descent(dynamics, number, each) for number, each in enumerate(hints, 1)]
        self.outer = before.always if self.from_start else before.zone
        self.within = self.outer.below([(descent.function.node, descent.levels[0]) for descent in self.descents])

    def obligations(self) -> Iterator[Obligation]:
        system, outer = self.dynamics.system, self.outer.goal()
        for descent in self.descents:
            yield from descent.begins(outer, [cell.goal for cell in self.start] if self.from_start else [outer])
        within = self.within.goal()
        yield from system.conditions(Key("field"), Role.SUPPORT, system.components, within)
        for descent in self.descents:
            yield from descent.descends(self.within, within)

    def arrival(self) -> Arrival:
        """What holds once the obligations are discharged."""
        always, zone, time = self.before
        zone = zone.below([(descent.function.node, descent.levels[-1]) for descent in self.descents])
        duration = max((descent.duration() for descent in self.descents), default=ZERO)
        if self.from_start:
            return Arrival(self.within, zone, max(time, duration))
        return Arrival(always, zone, time + duration)


class Squeeze:
    """The zone's box shrinks to a smaller one at a steady pace, all walls together: a weighted maximum norm falls."""

    def __init__(self, dynamics: Dynamics, before: Arrival, hint: object) -> None:
        table, system = expect_table(hint, "stage", ("box", "time"), ("goals",)), dynamics.system
        self.dynamics, self.before, self.outer = dynamics, before, before.zone.goal()
        self.time = read_number(table["time"])
        if not self.time > 0 or (isinstance(dynamics, Step) and self.time.q != 1):
            raise Rejected("the time must be positive, and whole for steps")
        sides = read_sides(table["box"], (), system.state.keys() & system.index.keys())
        self.inner = {system.index[name]: sides[name] for name in sorted(sides)}
        if not inside(self.outer.within(self.inner).box, self.outer.box):
            raise Rejected("the box reaches outside the one before it")

    def obligations(self) -> Iterator[Obligation]:
        """A new coordinate is the share of the time gone. Each variable's own becomes its place between its walls."""
        system, graph, outer = self.dynamics.system, self.dynamics.system.graph, self.outer
        yield from system.conditions(Key("field"), Role.SUPPORT, system.components, outer)
        gone = graph.variable(len(outer.box))
        walls = {
            i: [gone * (b - a) + a for a, b in zip(outer.box[i], ends, strict=True)] for i, ends in self.inner.items()
        }
        places = {i: low + (high - low) * graph.variable(i) for i, (low, high) in walls.items()}
        slacks = graph.substitute([given.node for given in outer.given], places)
        given = tuple(Given(slack, relation) for slack, (_, relation) in zip(slacks, outer.given, strict=True))
        on = outer._replace(box=(*outer.box, (ZERO, ONE)), given=given).within(dict.fromkeys(places, (ZERO, ONE)))
        motion = self.dynamics.next_state() if isinstance(self.dynamics, Step) else system.field
        for i in self.inner:
            (value,) = graph.substitute([motion[system.coordinates[i]]], places)
            for side, sign, k in ("low", 1, 0), ("high", -1, 1):
                if (speed := (self.inner[i][k] - outer.box[i][k]) / self.time) == 0:
                    continue
                key = Key("keeps up", (system.coordinates[i], side))
                if isinstance(self.dynamics, Step):
                    yield Obligation(key, Role.SUPPORT, on.about(sign * (value - walls[i][k] - speed), True))
                else:
                    yield Obligation(
                        key, Role.SUPPORT, on.within({i: (fmpq(k), fmpq(k))}).about(sign * (value - speed), True)
                    )

    def arrival(self) -> Arrival:
        always, zone, time = self.before
        for index, (low, high) in self.inner.items():
            x = self.dynamics.system.graph.variable(index)
            zone = zone.below([(-x, -low), (x, high)])
        return Arrival(always, zone, time + self.time)


def read_stage(dynamics: Dynamics, start: Set, before: Arrival, hint: object) -> Stage | Squeeze:
    if "box" in expect(hint, dict, "stage"):
        return Squeeze(dynamics, before, hint)
    return Stage(dynamics, start, before, hint)


def kept_in(cell: Cell) -> Arrival:
    """The beginning of a chain, given that every run stays in `cell`.

    A strict constraint is dropped, with those after it, whose domains may rest on it. What is left is closed.
    """
    kept = takewhile(lambda given: given.relation != ">", (constraint.given for constraint in cell.constraints))
    closed = Zone(cell.goal._replace(given=(*kept, *cell.scope.on_box.given)))
    return Arrival(closed, closed)


def arrive(claim: Runs, held: Held, checker: Checker, hint: object) -> Arrival:
    """Replays a chain of stages, which begins with T or with the one cell that holds every run."""
    chain = expect_table(hint, "chain", ("held", "stages"))
    cells = held.cells if expect(chain["held"], bool, "held") else [claim.system.region]
    if len(cells) != 1:
        raise Rejected("a chain begins with one cell")
    arrival = kept_in(cells[0])
    for each in expect_list(chain["stages"], "stages", MAX_STAGES, "stages"):
        stage = read_stage(claim.dynamics, claim.start, arrival, each)
        discharge(checker, stage.obligations(), each.get("goals", {}))
        arrival = stage.arrival()
    return arrival


def rounded_up(value: fmpq) -> fmpq:
    """A decimal of about three digits that is at least `value`."""
    unit = fmpq(10) ** ((value.p.bit_length() - value.q.bit_length()) * 3 // 10 - 2)
    return (value / unit).ceil() * unit
