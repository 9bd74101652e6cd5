"""T is kept by a step, or by a flow."""

from collections.abc import Iterator, Mapping

from certify.kernel.claims.derivatives import Vector, along, differentiate
from certify.kernel.claims.dynamics import Dynamics, Flow, Step, update_formula
from certify.kernel.claims.obligations import Key, Obligation, Role, Wall
from certify.kernel.claims.sets import Cell
from certify.kernel.expressions.operators import Regularity
from certify.kernel.expressions.syntax import Term
from certify.kernel.goals.checker import Checker
from certify.kernel.theorems.phrases import Slot, symbol
from certify.kernel.theorems.propositions import POINTS, Fact, ForAll, Proposition, fact

from .subset import lies_in


class StepInvariance:
    """The step from each point of T lies in T."""

    def __init__(self, step: Step, strict: bool) -> None:
        self.step, self.strict = step, strict
        self.hints: list[str] = []

    def core(self) -> Iterator[Obligation]:
        """The obligations that need no hints."""
        step, region = self.step, self.step.system.region
        yield from step.setup()
        yield from step.system.defined()
        yield from lies_in(Key("step"), Role.CLAIM, step.next_state(), region, region.goal, self.strict)

    def obligations(self, checker: Checker, hints: Mapping[str, object]) -> Iterator[Obligation]:
        return self.core()

    def assertion(self) -> Proposition:
        return step_stays(self.step.image, self.strict)

    def failure(self, inequality: Slot) -> Fact:
        manner = " strictly" if self.strict else ""
        return fact("the step does not satisfy {inequality}{manner}", inequality=inequality, manner=manner)

    def consequences(self) -> list[Proposition]:
        return [fact("a run of {step} that starts in {T} stays in {T} for ever", step=self.step.formula)]


class FlowInvariance:
    """F points inward on the boundary of T."""

    def __init__(self, flow: Flow, strict: bool) -> None:
        self.system, self.cell, self.strict = flow.system, flow.system.region, strict
        self.hints = ["direction"] if not strict and self.cell.curved else []

    def core(self) -> Iterator[Obligation]:
        """The obligations that need no hints."""
        system, cell = self.system, self.cell
        yield from system.defined()
        yield from points_inward(Key("inward"), Role.CLAIM, system.field, cell, self.strict)
        if not self.strict:
            key = Key("lipschitz")
            yield from system.conditions(key, Role.SUPPORT, system.components, cell.goal, Regularity.LIPSCHITZ)

    def qualified(self, checker: Checker, hint: object) -> Iterator[Obligation]:
        """Some direction points strictly inward at each boundary point, so the constraints are not degenerate."""
        direction = self.cell.read_vector(checker, hint, "direction")
        return points_inward(Key("direction"), Role.SUPPORT, direction, self.cell, True)

    def obligations(self, checker: Checker, hints: Mapping[str, object]) -> Iterator[Obligation]:
        yield from self.core()
        if self.hints:
            yield from self.qualified(checker, hints["direction"])

    def assertion(self) -> Proposition:
        if self.strict:
            return fact("{F} points strictly inward wherever an inequality of {T} is active")
        noise = ", also if the parameters vary measurably" if self.system.statement.ranged else ""
        solution = "the solution of {flow} from there exists and stays in {T} at all later times{noise}"
        return ForAll(POINTS, fact(solution, flow=Flow.formula, noise=noise))

    def failure(self, inequality: Slot) -> Fact:
        manner = "does not point strictly inward" if self.strict else "points outward"
        return fact("{inequality} is active and {F} {manner}", inequality=inequality, manner=manner)

    def consequences(self) -> list[Proposition]:
        if not self.strict:
            return []
        traps = "{T} traps the flow {flow}, and the step {step} for every small enough positive rate"
        return [fact(traps, flow=Flow.formula, step=update_formula(symbol("rate")))]


def invariance(dynamics: Dynamics, strict: bool) -> StepInvariance | FlowInvariance:
    if isinstance(dynamics, Flow):
        return FlowInvariance(dynamics, strict)
    return StepInvariance(dynamics, strict)


def step_stays(step: Term, strict: bool) -> Proposition:
    manner = " strictly" if strict else ""
    return ForAll(POINTS, fact("{step} satisfies every inequality of {T}{manner}", step=step, manner=manner))


def points_inward(key: Key, role: Role, field: Vector, cell: Cell, strict: bool) -> Iterator[Obligation]:
    """Wherever an inequality of `cell` is active, its slack grows along `field`, or does not fall unless `strict`."""
    for wall in cell.walls():
        yield from inward_at(key, role, field, cell, wall, strict)


def inward_at(key: Key, role: Role, field: Vector, cell: Cell, wall: Wall, strict: bool) -> Iterator[Obligation]:
    on, inequality = cell.active(wall), cell.inequality(wall)
    if wall.name:
        growth = field[wall.name] if wall.side == "low" else -field[wall.name]
        yield Obligation(key.at(wall), role, on.about(growth, strict), inequality)
        return
    smooth = Key(key.purpose, (*key.about, "smooth", wall.number)) if key.about else Key("smooth", (wall.number,))
    (normal,), regularity = yield from differentiate(cell.scope, smooth, [cell.constraints[wall.number - 1].slack], on)
    yield Obligation(key.at(wall), role, on.about(along(cell.scope, normal, field), strict), inequality, regularity)
