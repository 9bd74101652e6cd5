"""A run from the start comes back for ever to a point of a small box: an equilibrium, or a point of a cycle."""

from collections.abc import Iterator

from certify.kernel.claims.dynamics import Flow
from certify.kernel.claims.frames import Frame, read_box
from certify.kernel.claims.obligations import Key, Obligation, Role
from certify.kernel.claims.runs import Runs, start_of
from certify.kernel.claims.witness import locate
from certify.kernel.claims.wording import ranges
from certify.kernel.errors import Rejected, expect, expect_table
from certify.kernel.expressions.graph import Node
from certify.kernel.goals.goal import Goal
from certify.kernel.theorems.phrases import words
from certify.kernel.theorems.propositions import Fact, fact

from .attraction import velocity_at
from .miranda import changes_sign
from .start import cell_of_start
from .subset import lies_in

MAX_PERIOD = 64


class Recurrence:
    """`box` fixes each constant and parameter. The zero of the motion over `period` steps is Poincare-Miranda's."""

    def __init__(self, claim: Runs, hint: object) -> None:
        table = expect_table(hint, "recurrence", ("box", "period", "matrix", "start"))
        self.claim, system = claim, claim.system
        self.box = read_box(system, table["box"])
        self.on = Goal(system, system.graph.one, True, self.box)
        if self.on.moving(~system.state_bits & (2 ** len(self.box) - 1)):
            raise Rejected("each constant and parameter needs one value")
        self.period, self.frame = expect(table["period"], int, "period"), Frame(system, table["matrix"])
        may_cycle = not isinstance(claim.dynamics, Flow) and system.state.keys() <= system.index.keys()
        if not 1 <= self.period <= (MAX_PERIOD if may_cycle else 1):
            raise Rejected(f"a period above 1 needs steps and rational bounds, and is at most {MAX_PERIOD}")
        self.start = cell_of_start(claim, table["start"])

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
        for name, mixed in zip(self.frame.names, self.frame.times(motion), strict=True):
            yield from changes_sign(mixed, on, system.coordinate_of[name], name)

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
