"""A cut is a fact that holds along each run from the start for as long as the run is in T.

Each principle takes the cell that earlier cuts have left, and gives a smaller one.
"""

from collections.abc import Generator, Iterator, Sequence
from itertools import pairwise

from flint import fmpq

from certify.kernel.claims.derivatives import along, differentiate
from certify.kernel.claims.dynamics import Flow, Step
from certify.kernel.claims.frames import inside
from certify.kernel.claims.obligations import Key, Obligation, Role, Wall
from certify.kernel.claims.runs import Runs
from certify.kernel.claims.sets import Cell, Set, Shape, check_shapes, numbered
from certify.kernel.errors import Rejected
from certify.kernel.expressions.syntax import Inequality, Term
from certify.kernel.goals.goal import Given, Goal
from certify.kernel.theorems.phrases import formula, number

from .invariance import inward_at
from .subset import intersection, ordered_slacks, slacks_at

Cut = Generator[Obligation, None, Set]


class Cutter:
    """Cuts the cell `outer`. `name` starts each label. Only the first `horizon` steps matter, if that is given."""

    def __init__(self, claim: Runs, outer: Cell, name: str, horizon: int | None) -> None:
        self.claim, self.system, self.outer, self.name, self.horizon = claim, claim.system, outer, name, horizon
        self._known = {(slack, is_open) for _, slack, is_open in slacks_at(outer, self.system.state)}

    def walls(self, shape: Shape) -> Cut:
        """A flow points strictly inward at each new wall."""
        self._require_flow()
        cell = yield from self.narrowed(shape)
        yield from self._holds_start(cell)
        for wall in self._new_walls(cell):
            if cell.inequality(wall).relation not in ("<=", ">="):
                raise Rejected("the walls of a flow use <= or >=")
            yield from inward_at(Key(self.name, ("inward",)), Role.SUPPORT, self.system.field, cell, wall, True)
        return [cell]

    def darboux(self, inequality: Inequality, cofactor: Term) -> Cut:
        """Along a flow, the slack s has ds/dt >= cofactor*s, with equality for an equation. So it keeps its sign."""
        self._require_flow()
        system, on = self.system, self.outer.goal
        cell = yield from self.narrowed(Shape({}, [inequality]))
        yield from self._holds_start(cell)
        system.statement.names_in(cofactor, "cofactor")
        slack, factor = system.expression("cut", inequality.slack()), system.expression("cofactor", cofactor)
        yield from system.conditions(Key(self.name), Role.SUPPORT, [factor], on)
        (gradient,), _ = yield from differentiate(system, Key(self.name, ("smooth",)), [slack], on)
        excess = along(system, gradient, system.field) - factor.node * slack.node
        yield Obligation(Key(self.name, ("above",)), Role.SUPPORT, on.about(excess, False))
        if inequality.relation == "==":
            yield Obligation(Key(self.name, ("below",)), Role.SUPPORT, on.about(-excess, False))
        return [cell]

    def chain(self, shapes: Sequence[Shape]) -> Cut:
        """The first cell holds the start, and a step leads from each to the next, and from the last to itself."""
        cells = []
        for k, shape in enumerate(shapes):
            cells.append((yield from self.narrowed(shape, k)))
        yield from self._holds_start(cells[0])
        outlasts_claim = self.horizon is not None and len(cells) > self.horizon
        for k, (source, target) in enumerate(pairwise(cells if outlasts_claim else [*cells, cells[-1]])):
            on, walls = self._before_exit(source), self._new_walls(target)
            for wall, slack, is_open in slacks_at(target, self._step().next_state()):
                if wall in walls:
                    yield Obligation(Key(self.name, ("step", k), wall), Role.SUPPORT, on.about(slack, is_open))
        return cells

    def drift(self, inequality: Inequality, factor: fmpq, loss: fmpq) -> Cut:
        """A step takes the slack s to at least factor*s - loss, and s starts high enough to last."""
        if self.horizon is None or inequality.relation not in ("<=", ">=") or not (factor > 0 and loss >= 0):
            raise Rejected("a drift needs a number of steps, <= or >=, a positive factor and a loss of at least 0")
        cell = yield from self.narrowed(Shape({}, [inequality]))
        terms = {"a": number(factor), "b": number(loss), "n": number(fmpq(self.horizon))}
        reserve = formula("n*b" if factor == 1 else "b*(1 - exp(-n*log(a)))/(a - 1)", **terms)
        slack = self.system.lower("cut", inequality.slack())
        for key, on in self._starts():
            yield Obligation(key, Role.SUPPORT, on.about(slack - self.system.lower("reserve", reserve), False))
        (later,) = self.system.at([inequality.slack()], self._step().next_state())
        goal = self._before_exit(cell).about(later - slack * factor + loss, False)
        yield Obligation(Key(self.name, ("step",)), Role.SUPPORT, goal)
        return [cell]

    def narrowed(self, shape: Shape, position: int = 0) -> Generator[Obligation, None, Cell]:
        """Each new constraint is defined where those before it hold."""
        system, outer = self.system, self.outer
        check_shapes(system.statement, [shape], "cut")
        bounded = Cell(system, "cut", Shape({**outer.shape.bounds, **shape.bounds}, outer.shape.constraints))
        if bounded.goal.given != outer.goal.given or not inside(bounded.goal.box, outer.goal.box):
            raise Rejected("the bounds of a cut must be rational, and within those before it")
        cell = Cell(system, "cut", Shape(bounded.shape.bounds, [*outer.shape.constraints, *shape.constraints]))
        on = bounded.goal
        for constraint in cell.constraints[len(outer.constraints) :]:
            key = Key(self.name, (position, constraint.number))
            yield from system.conditions(key, Role.SUPPORT, [constraint.slack], on)
            on = on._replace(given=(*on.given, constraint.given))
        return cell

    def _new_walls(self, cell: Cell) -> list[Wall]:
        slacks = slacks_at(cell, self.system.state)
        return [wall for wall, slack, is_open in slacks if (slack, is_open) not in self._known]

    def _starts(self) -> Iterator[tuple[Key, Goal]]:
        for key, cell in numbered(Key(self.name, ("start",)), self.claim.start):
            if (on := intersection(cell.goal, self.system.region.goal)) is not None:
                yield key, on

    def _holds_start(self, cell: Cell) -> Iterator[Obligation]:
        walls = self._new_walls(cell)
        for key, on in self._starts():
            for wall, slack, is_open in slacks_at(cell, self.system.state):
                if wall in walls:
                    yield Obligation(key.at(wall), Role.SUPPORT, on.about(slack, is_open))

    def _before_exit(self, cell: Cell) -> Goal:
        """Where runs may leave T, only the steps that stay in it matter."""
        if not self.claim.until_exit:
            return cell.goal
        stays = [Given(slack) for _, slack, _ in ordered_slacks(self.system.region, self._step().next_state())]
        return cell.goal._replace(given=(*cell.goal.given, *stays))

    def _step(self) -> Step:
        if not isinstance(self.claim.dynamics, Step):
            raise Rejected("this cut is for steps, not for a flow")
        return self.claim.dynamics

    def _require_flow(self) -> None:
        if not isinstance(self.claim.dynamics, Flow):
            raise Rejected("this cut is for a flow, not for steps")
