"""Every run from the start is defined, stays in T and misses the avoided set."""

from collections.abc import Callable, Generator, Iterator
from typing import Any, NamedTuple, TypeVar

from certify.kernel.claims.dynamics import Step
from certify.kernel.claims.obligations import Key, Obligation, Role, Wall, discharge
from certify.kernel.claims.runs import Runs
from certify.kernel.claims.sets import RELATIONS, Cell, Set, Shape, numbered, read_shapes
from certify.kernel.errors import Rejected, expect_list, expect_table, quote
from certify.kernel.expressions.numbers import read_number
from certify.kernel.expressions.operators import Regularity
from certify.kernel.expressions.syntax import parse, parse_inequality
from certify.kernel.goals.checker import Checker

from .cover import Cover
from .cuts import Cut, Cutter
from .invariance import inward_at, points_inward
from .start import require_inhabited, start_in_region
from .subset import intersection, maps_into, slacks_at

MAX_PROOF_STEPS = 10_000

T = TypeVar("T")


class Held(NamedTuple):
    """Every run that the claim covers is in `cells` at all times. They lie in T, and the field is defined on them."""

    cells: Set


class Confinement(NamedTuple):
    """What a list of steps has shown so far: while a run is in T it is in `cells`, and if `stays` it never leaves T.

    For a flow, `walled` is the cell of the first cuts, up to one that is not by walls.
    """

    claim: Runs
    cells: Set
    walled: Cell
    stays: bool = False
    missed: frozenset[int] = frozenset()  # the numbers of the avoided cells that such runs cannot meet
    length: int = 0

    @classmethod
    def at_first(cls, claim: Runs) -> "Confinement":
        return cls(claim, [claim.system.region], claim.system.region)

    def after(self, checker: Checker, step: object) -> Generator[Obligation, None, "Confinement"]:
        name = f"step {self.length + 1}"
        match step:
            case ["stays", *hints]:
                yield from self._stays(checker, Key(name, ("stays",)), hints)
                return self._replace(stays=True, length=self.length + 1)
            case ["misses", int(number), int(named)] if type(number) is type(named) is int:
                yield from self._misses(Key(name, ("misses",)), number, named)
                return self._replace(missed=self.missed | {number}, length=self.length + 1)
            case ["cover", window, count, start, rows] if len(self.cells) == 1:
                cell = yield from Cutter(self.claim, self.cells[0], name, None).narrowed(_box(window))
                yield from Cover(self.claim, cell, count).obligations(checker, name, start, rows)
                everything = frozenset(range(1, len(self.claim.avoid) + 1))
                return self._replace(cells=[cell], stays=True, missed=everything, length=self.length + 1)
            case [str(rule), *hints] if len(self.cells) == 1:
                cells = yield from self._cut(name, rule, hints)
                is_walled = rule == "walls" and self.walled is self.cells[0]
                return self._replace(cells=cells, walled=cells[0] if is_walled else self.walled, length=self.length + 1)
        raise Rejected(f"a proof of safety cannot go on with {quote(step)}")

    def _cut(self, name: str, rule: str, hints: list[Any]) -> Cut:
        claim = self.claim
        # The step `stays` covers the last state, unless more is claimed of it than that it is in T.
        horizon = claim.steps - 1 if claim.steps and not (claim.avoid or claim.until_exit) else claim.steps
        cutter = Cutter(claim, self.cells[0], name, horizon)
        match rule, hints:
            case "walls", [shape]:
                return cutter.walls(*read_shapes([shape], "cut"))
            case "chain", [_, *_]:
                return cutter.chain(read_shapes(hints, "cut"))
            case "darboux", [text, cofactor]:
                return cutter.darboux(parse_inequality(text, "cut", tuple(RELATIONS)), parse(cofactor, "cofactor"))
            case "drift", [text, factor, loss]:
                return cutter.drift(parse_inequality(text, "cut"), read_number(factor), read_number(loss))
        raise Rejected(f"there is no cut {quote(rule)} with {len(hints)} hints")

    def _misses(self, key: Key, number: int, named: int) -> Iterator[Obligation]:
        """Of the hypotheses of both cells, the one `named` fails where the others hold. 0 names 1 >= 0."""
        if not 1 <= number <= len(self.claim.avoid):
            raise Rejected(f"the avoided set has no cell {number}")
        for own, cell in numbered(key, self.cells):
            if (both := intersection(self.claim.avoid[number - 1].goal, cell.goal)) is not None:
                node, relation = both.hypothesis(named) if named else (cell.scope.graph.one, ">=")
                others = both._replace(given=tuple(given for given in both.given if given != (node, relation)))
                yield Obligation(own, Role.SUPPORT, others.about(-node, relation != ">"))

    def _stays(self, checker: Checker, key: Key, hints: list[Any]) -> Iterator[Obligation]:
        dynamics, system, cell = self.claim.dynamics, self.claim.system, self.cells[0]
        if not hints and isinstance(dynamics, Step):
            yield from maps_into(key, dynamics.next_state(), self.cells, system.region)
        elif not hints:
            for wall in self._walls_of_region():
                yield from inward_at(key, Role.SUPPORT, system.field, cell, wall, True)
        elif isinstance(dynamics, Step) or cell is not self.walled or hints[0] != "closed" or len(hints) > 2:
            raise Rejected("only a flow, after nothing but walls, can stay in the closed sense")
        else:
            yield from system.conditions(key, Role.SUPPORT, system.components, cell.goal, Regularity.LIPSCHITZ)
            curved = [constraint.number for constraint in cell.curved]
            if hints[1:]:
                direction = cell.read_vector(checker, hints[1], "direction")
                yield from points_inward(Key(key.purpose, ("direction",)), Role.SUPPORT, direction, cell, True)
                curved = []
            for wall in self._walls_of_region():
                yield from inward_at(key, Role.SUPPORT, system.field, cell, wall, wall.number in curved)

    def _walls_of_region(self) -> list[Wall]:
        """Those that no cut has moved. They have the same numbers in each cell."""
        region, state = self.claim.system.region, self.claim.system.state
        own = {wall: slack for wall, slack, _ in slacks_at(self.cells[0], state)}
        return [wall for wall, slack, _ in slacks_at(region, state) if own[wall] is slack]

    def conclusion(self) -> Generator[Obligation, None, Held]:
        claim = self.claim
        if not (self.stays or claim.until_exit):
            raise Rejected("nothing shows that runs stay in the region")
        if len(self.missed) < len(claim.avoid):
            raise Rejected("nothing shows that runs miss all of the avoided set")
        if not claim.until_exit:
            yield from start_in_region(claim)
        yield from claim.system.defined(self.cells if isinstance(claim.dynamics, Step) else [self.walled])
        return Held(self.cells)


def _box(hint: object) -> Shape:
    (shape,) = read_shapes([hint], "cover")
    if shape.constraints:
        raise Rejected("the window of a cover is a box")
    return shape


def safe(claim: Runs, checker: Checker, steps: object) -> Generator[Obligation, None, Held]:
    confinement = Confinement.at_first(claim)
    for step in expect_list(steps, "steps", MAX_PROOF_STEPS, "steps in a proof of safety"):
        checker.check_time()
        confinement = yield from confinement.after(checker, step)
    return (yield from confinement.conclusion())


def confine(claim: Runs, checker: Checker, proof: object) -> Held:
    """Replays a proof of safety."""
    hints = expect_table(proof, "safety", ("steps", "goals"), ("inside",))
    require_inhabited(claim, checker, hints)
    obligations, held = collected(safe(claim, checker, hints["steps"]), checker.check_time)
    discharge(checker, [*claim.setup(), *obligations], hints["goals"])
    return held


def collected(
    principle: Generator[Obligation, None, T], check_time: Callable[[], None] = lambda: None
) -> tuple[list[Obligation], T]:
    """A principle's obligations, and the value that holds once they are discharged."""
    obligations = []
    while True:
        check_time()
        try:
            obligations.append(next(principle))
        except StopIteration as stop:
            return obligations, stop.value
