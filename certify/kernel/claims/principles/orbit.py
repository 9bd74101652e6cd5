"""One run from a point of the start, enclosed step by step."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from flint import fmpq

from certify.kernel.bounds.bounds import Bounds
from certify.kernel.bounds.layout import Single
from certify.kernel.claims.dynamics import Flow, dynamics_of
from certify.kernel.claims.obligations import Key, Obligation, Role
from certify.kernel.claims.runs import START, Runs
from certify.kernel.claims.sets import RELATIONS, Shape
from certify.kernel.claims.statement import canonical
from certify.kernel.claims.system import System
from certify.kernel.claims.witness import locate
from certify.kernel.claims.wording import equations
from certify.kernel.errors import Rejected, expect, expect_pair, expect_table, require_at_most
from certify.kernel.expressions.algebra import identical
from certify.kernel.expressions.arithmetic import Arithmetic, Range, is_positive
from certify.kernel.expressions.graph import Node
from certify.kernel.expressions.numbers import ZERO, read_number, write_number
from certify.kernel.expressions.operators import Condition
from certify.kernel.expressions.syntax import Inequality, Term, parse
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.goal import Box
from certify.kernel.theorems.phrases import Phrase, Slot, joined, named, words

MAX_STEPS = 1_000_000
MAX_SETTINGS = 2_000_000  # changes of the parameters, times the coordinates

Ranges = list[Range]


class Membership(NamedTuple):
    """A point is in a set if the conditions `domain` and `signs` hold there."""

    domain: list[Condition]
    signs: list[Condition]


class Orbit:
    """`hints` has the point `from`, the coordinates of `constants`, and for a flow the time `pace` of each step.

    `parameters` lists pairs of a step and the coordinates that the ranged parameters have from that step on.
    The nodes are those of a copy of the system in which each variable is a coordinate, and may take any value.
    """

    def __init__(self, claim: Runs, checker: Checker, hints: dict[str, Any]) -> None:
        self.claim, self.checker, statement = claim, checker, claim.statement
        self.system = System(statement.replace(region={name: ["0", "1"] for name in statement.region}))
        self.steps = expect(hints.get("steps", 0), int, "steps")
        self.pace = read_number(hints.get("pace", "1"))
        require_at_most(self.steps, MAX_STEPS, "steps", "run")
        if not (0 <= self.steps <= (claim.steps or MAX_STEPS) and self.pace > 0):
            raise Rejected("the run's steps or pace are out of range")
        texts = expect_table(hints["from"], "from", statement.region)
        self.point = {name: parse(texts[name], "from") for name in statement.region}
        self.boxes = self._read_settings(hints.get("constants", {}), hints.get("parameters", [[0, {}]]))
        self._require_start()
        dynamics = dynamics_of(self.system)
        self.is_flow = isinstance(dynamics, Flow)
        self.motion = list((self.system.field if isinstance(dynamics, Flow) else dynamics.next_state()).values())
        self.defined = _signs(self.system.defined())
        self.region = self.membership(Shape({}, statement.constraints))

    def _read_settings(self, constants: object, parameters: object) -> dict[int, Box]:
        system, statement, boxes = self.system, self.system.statement, {}
        changes = expect(parameters, list, "parameters")
        require_at_most(len(changes) * len(system.coordinates), MAX_SETTINGS, "changes times coordinates", "parameters")
        for entry in changes:
            self.checker.check_time()
            step, values = expect_pair(entry, "parameters")
            texts = expect_table(constants, "constants", statement.family)
            texts = texts | expect_table(values, "parameters", statement.ranged)
            point = {system.coordinate_of[name]: read_number(text) for name, text in texts.items()}
            if not all(system.on_box.box[i][0] <= x <= system.on_box.box[i][1] for i, x in point.items()):
                raise Rejected("a constant or parameter is outside its range")
            boxes[expect(step, int, "parameters")] = system.on_box.within({i: (x, x) for i, x in point.items()}).box
        if min(boxes, default=None) != 0:
            raise Rejected("the parameters need values from step 0 on")
        return dict(sorted(boxes.items()))

    def _require_start(self) -> None:
        """The statement is well formed for the constants, and the point is defined and in the start."""
        system, statement, box = self.system, self.claim.statement, self.boxes[0]
        original = self.claim.system  # the copy has its constants at the same coordinates, but lacks the bounds of T
        positive = [(given.node, True) for given in original.on_box.given]
        setup = _signs([*original.bounded(), *self.claim.dynamics.setup()])
        self.checker.require_signs([*positive, *setup], box, "the run's constants may not be allowed")
        for name, term in self.point.items():
            statement.require_fixed(term, f"from.{name}")
        values = [system.expression(f"from.{name}", term) for name, term in self.point.items()]
        domain = _signs(system.conditions(Key("from"), Role.SUPPORT, values, system.on_box))
        self.checker.require_signs(domain, box, "the run's first point may be undefined")
        self.origin = [value.node for value in values]
        constants = [system.coordinate_of[name] for name in statement.family]
        exact = {index: system.graph.constant(box[index][0]) for index in constants}
        for name, value in zip(self.point, system.graph.substitute(self.origin, exact), strict=True):
            exact[system.index[name]] = value
        shapes = statement.get(START) or [Shape({}, statement.constraints)]
        cells = [self._at(self.membership(shape), exact) for shape in shapes]

        def is_in_start(A: Arithmetic) -> bool:
            return any(self._all_hold(A, cell, self._first(A)) for cell in cells)

        self.checker.require(is_in_start, "the run may not be from the start")

    def _at(self, cell: Membership, point: dict[int, Node]) -> list[Condition]:
        """The conditions at an exact point, without those that say 0 >= 0."""
        graph, conditions = self.system.graph, [*cell.domain, *cell.signs]
        exact = zip(graph.substitute([node for node, _ in conditions], point), conditions, strict=True)
        return [(node, strict) for node, (_, strict) in exact if strict or not identical(node, graph.node(0))]

    def membership(self, shape: Shape) -> Membership:
        system, inequalities = self.system, list(shape.constraints)
        for name, (low, high) in {**self.claim.statement.region, **shape.bounds}.items():
            inequalities += [Inequality(named(name), ">=", low), Inequality(named(name), "<=", high)]
        slacks, signs = [system.expression("set", each.slack()) for each in inequalities], []
        for inequality, slack in zip(inequalities, slacks, strict=True):
            signs.append((slack.node, RELATIONS[inequality.relation] == ">"))
            if inequality.relation == "==":
                signs.append((-slack.node, False))
        return Membership(_signs(system.conditions(Key("set"), Role.SUPPORT, slacks, system.on_box)), signs)

    def require_inside(self, shape: Shape) -> None:
        cell = self.membership(shape)
        conditions = [*cell.domain, *cell.signs, *self._on_the_way()]
        self._require_at_end(lambda A, state: self._all_hold(A, conditions, state), "the run may not be in the set")

    def require_outside(self) -> None:
        self._require_at_end(lambda A, state: self._one_fails(A, self.region.signs, state), "the run may not leave")

    def require_undefined(self) -> None:
        def is_undefined(A: Arithmetic, state: Ranges) -> bool:
            is_in_region = self._all_hold(A, [*self.region.domain, *self.region.signs], state)
            return is_in_region and self._one_fails(A, self.defined, state)

        self._require_at_end(is_undefined, "the system may be defined at the end of the run")

    def _on_the_way(self) -> list[Condition]:
        return [*self.region.domain, *self.region.signs] if self.claim.until_exit else []

    def _require_at_end(self, test: Callable[[Arithmetic, Ranges], bool], failure: str) -> None:
        self.checker.require(lambda A: (state := self._last(A)) is not None and test(A, state), failure)

    def _first(self, A: Arithmetic) -> Ranges:
        state = [(A.number(low), A.number(high)) for low, high in self.boxes[0]]
        return self._moved(state, self.checker.program(tuple(self.origin)).enclose(A, self.boxes[0]))

    def _moved(self, state: Ranges, variables: Ranges) -> Ranges:
        moved = list(state)
        for name, ends in zip(self.point, variables, strict=True):
            moved[self.system.index[name]] = ends
        return moved

    def _variables(self, state: Ranges) -> Ranges:
        return [state[self.system.index[name]] for name in self.point]

    def _last(self, A: Arithmetic) -> Ranges | None:
        """The ranges of the coordinates at the end, unless the run may be undefined or, if that counts, leave T."""
        conditions = [*self.defined, *self._on_the_way()]
        evaluate = self._evaluator(A, [*self.motion, *(node for node, _ in conditions)])
        state, size = self._first(A), len(self.motion)
        for step in range(1, self.steps + 1):
            self.checker.check_time()
            visited = self._swept(A, state, evaluate(state)[:size]) if self.is_flow else state
            values = evaluate(visited)
            if not all(is_positive(low, c[1]) for (low, _), c in zip(values[size:], conditions, strict=True)):
                return None
            after = self._flowed(A, state, visited, values[:size]) if self.is_flow else values[:size]
            if after is None or not all(A.is_finite(end) for ends in after for end in ends):
                return None
            if step in self.boxes:
                state = [(A.number(low), A.number(high)) for low, high in self.boxes[step]]
            state = self._moved(state, after)
        return state

    def _swept(self, A: Arithmetic, state: Ranges, velocity: Ranges) -> Ranges:
        """A guess at a box that holds the flow for one pace."""
        pace, speed = A.number(self.pace), sum(A.max(abs(low), abs(high)) for low, high in velocity)
        sides = []
        for (low, high), (slowest, fastest) in zip(self._variables(state), velocity, strict=True):
            down, up = A.max(-2 * slowest, A.number(ZERO)), A.max(2 * fastest, A.number(ZERO))
            room = speed * A.number(fmpq(1, 8))
            sides.append((A.nearby(low - pace * (down + room)), A.nearby(high + pace * (up + room))))
        return self._moved(state, sides)

    def _flowed(self, A: Arithmetic, state: Ranges, swept: Ranges, velocity: Ranges) -> Ranges | None:
        """The variables one pace later, if no solution can reach the boundary of `swept` in that time."""
        pace, after = A.number(self.pace), []
        sides = zip(self._variables(state), self._variables(swept), velocity, strict=True)
        for (low, high), (least, most), (slowest, fastest) in sides:
            after.append((low + pace * slowest, high + pace * fastest))
            if not (least < low and least < after[-1][0] and high < most and after[-1][1] < most):
                return None
        return after

    def _evaluator(self, A: Arithmetic, nodes: Sequence[Node]) -> Callable[[Ranges], Ranges]:
        layout = Single(A, nodes, list(map(self.system.graph.variable, range(len(self.system.coordinates)))))

        def evaluate(state: Ranges) -> Ranges:
            bounds = Bounds(layout, *(layout.table(ends) for ends in zip(*state, strict=True)))
            return [(bounds.low[layout.row[node]], bounds.high[layout.row[node]]) for node in nodes]

        return evaluate

    def _all_hold(self, A: Arithmetic, conditions: Sequence[Condition], state: Ranges) -> bool:
        ranges = self._evaluator(A, [node for node, _ in conditions])(state)
        return all(is_positive(low, strict) for (low, _), (_, strict) in zip(ranges, conditions, strict=True))

    def _one_fails(self, A: Arithmetic, conditions: Sequence[Condition], state: Ranges) -> bool:
        ranges = self._evaluator(A, [node for node, _ in conditions])(state)
        return any(is_positive(-high, not strict) for (_, high), (_, strict) in zip(ranges, conditions, strict=True))

    def moment(self, step: int) -> Phrase:
        return words("{unit} {value}", unit=self.claim.unit, value=step * self.pace if self.is_flow else step)

    def _values(self, step: int, names: Iterable[str]) -> dict[str, Term]:
        located = locate(self.system, self.boxes[step])
        return {name: located[name][0] for name in names}

    def description(self) -> list[Slot]:
        statement = self.system.statement
        rows: list[Slot] = [words("{point} at {moment}", point=joined(equations(self.point)), moment=self.moment(0))]
        rows += equations(self._values(0, statement.family))
        for step in self.boxes if statement.ranged else ():
            values = joined(equations(self._values(step, statement.ranged)))
            rows.append(words("{values} from {moment} on", values=values, moment=self.moment(step)))
        return rows

    def to_json(self) -> dict[str, Any]:
        statement = self.system.statement
        run = {"from": self.point, **self._when(self.steps)}
        if statement.family:
            run["constants"] = self._values(0, statement.family)
        if statement.ranged:
            run["parameters"] = [self._when(k) | {"values": self._values(k, statement.ranged)} for k in self.boxes]
        return dict(canonical(run))

    def _when(self, step: int) -> dict[str, Any]:
        return {"time": write_number(step * self.pace)} if self.is_flow else {"step": step}


def _signs(obligations: Iterable[Obligation]) -> list[Condition]:
    return [(obligation.goal.node, obligation.goal.strict) for obligation in obligations]
