"""A run from the start comes back for ever to a point of a small box: an equilibrium, or a point of a cycle."""

from collections.abc import Iterator

from certify.kernel.claims.dynamics import Flow
from certify.kernel.claims.obligations import Key, Obligation, Role, Wall
from certify.kernel.claims.runs import Runs, start_of
from certify.kernel.claims.witness import locate
from certify.kernel.claims.wording import ranges
from certify.kernel.errors import Rejected, expect, expect_pair, expect_table
from certify.kernel.expressions.graph import Node
from certify.kernel.expressions.numbers import read_number
from certify.kernel.goals.goal import Goal
from certify.kernel.theorems.phrases import words
from certify.kernel.theorems.propositions import Fact, fact

from .attraction import Frame, velocity_at
from .subset import lies_in

MAX_PERIOD = 64


class Recurrence:
    """`box` fixes each constant and parameter. The zero of the motion over `period` steps is Poincare-Miranda's."""

    def __init__(self, claim: Runs, hint: object) -> None:
        table = expect_table(hint, "recurrence", ("box", "period", "matrix", "start"), ("goals",))
        self.claim, system = claim, claim.system
        ends = expect_table(table["box"], "box", system.coordinates)
        pairs = (expect_pair(ends[name], "box") for name in system.coordinates)
        self.box = tuple((read_number(low), read_number(high)) for low, high in pairs)
        self.on = Goal(system, system.graph.one, True, self.box)
        if not all(a <= low <= high <= b for (low, high), (a, b) in zip(self.box, system.on_box.box, strict=True)):
            raise Rejected("the box is reversed, or reaches outside the bounds")
        if self.on.moving(~system.state_bits & (2 ** len(self.box) - 1)):
            raise Rejected("each constant and parameter needs one value")
        self.period, self.frame = expect(table["period"], int, "period"), Frame(system, table["matrix"])
        may_cycle = not isinstance(claim.dynamics, Flow) and system.state.keys() <= system.index.keys()
        if not 1 <= self.period <= (MAX_PERIOD if may_cycle else 1):
            raise Rejected(f"a period above 1 needs steps and rational bounds, and is at most {MAX_PERIOD}")
        if not 1 <= (cell := expect(table["start"], int, "start")) <= len(claim.start):
            raise Rejected("the start has no such cell")
        self.start = claim.start[cell - 1]

    def obligations(self) -> Iterator[Obligation]:
        system, on = self.claim.system, self.on
        for k, given in enumerate(system.on_box.given, 1):
            yield Obligation(Key("constants", (k,)), Role.SUPPORT, on.about(given.node, True))
        yield from lies_in(Key("start"), Role.SUPPORT, system.state, self.start, on)
        state = system.state
        for step in range(self.period):
            yield from self._defined_at(step, state)
            state = {name: state[name] + move for name, move in velocity_at(self.claim.dynamics, state).items()}
        motion = [state[name] - system.state[name] for name in self.frame.names]
        for name, mixed in zip(self.frame.names, self.frame.times(self.frame.rows, motion), strict=True):
            index = system.coordinate_of[name]
            low, high = self.box[index]
            for wall, end, value in (Wall("low", name), low, -mixed), (Wall("high", name), high, mixed):
                yield Obligation(
                    Key("face", wall=wall), Role.SUPPORT, on.within({index: (end, end)}).about(value, False)
                )

    def _defined_at(self, step: int, state: dict[str, Node]) -> Iterator[Obligation]:
        system = self.claim.system
        values = {system.index[name]: node for name, node in state.items()} if step else {}
        for obligation in system.conditions(Key("defined", (step,)), Role.SUPPORT, system.components, self.on):
            (node,) = system.graph.substitute([obligation.goal.node], values)
            yield obligation._replace(goal=self.on.about(node, obligation.goal.strict))

    def proposition(self, point: str) -> Fact:
        """`point` has a slot for the start."""
        claim = self.claim
        rows = ranges({name: (ends[0], ends[-1]) for name, ends in locate(claim.system, self.box).items()})
        behaviour = "stays there for ever" if self.period == 1 else f"returns to it every {self.period} steps"
        origin = words(point, start=start_of(claim.statement))
        return fact("a {run} from {origin} {behaviour}, with", rows, run=claim.noun, origin=origin, behaviour=behaviour)

    def to_json(self) -> dict[str, object]:
        place = locate(self.claim.system, self.box)
        return {"point": {name: [str(ends[0]), str(ends[-1])] for name, ends in place.items()}, "period": self.period}
