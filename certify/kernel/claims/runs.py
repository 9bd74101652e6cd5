"""What a claim about runs states: where they start, what they avoid, where they go, and for how long."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from certify.kernel.errors import InputError, expect
from certify.kernel.theorems.phrases import Phrase, Slot, words
from certify.kernel.theorems.propositions import And, Domain, Fact, ForAll, Proposition, fact

from .dynamics import Flow, dynamics_of, is_flow
from .obligations import Key, Obligation, Role
from .sets import Cell, Set, Shape, check_shapes, read_shapes, write_shapes
from .statement import Entry, Statement
from .system import System
from .wording import for_all_constants, ranges

MAX_STEPS = 10**15


def is_point(statement: Statement, shape: Shape) -> bool:
    fixed = {name for name, (low, high) in shape.bounds.items() if low == high}
    return fixed == statement.region.keys() and not shape.constraints


def _show(noun: str, statement: Statement, shapes: Sequence[Shape]) -> Iterator[Fact]:
    for k, shape in enumerate(shapes):
        rows: list[Slot] = [*ranges(shape.bounds), *shape.constraints]
        if shape.bounds.keys() != statement.region.keys():
            which = "each other variable" if shape.bounds else "each variable"
            rows.append(words("{which} is within its bounds in {T}", which=which))
        members = words("the point" if is_point(statement, shape) else "the points {x} such that")
        yield fact("{whose}, {members}", rows, whose=f"also in {noun}" if k else noun, members=members)


def _set_entry(place: str, noun: str) -> Entry[list[Shape]]:
    return Entry(place, read_shapes, check_shapes, partial(_show, noun), write=write_shapes)


def _read_steps(value: object, place: str) -> int:
    if not 1 <= (steps := expect(value, int, place)) <= MAX_STEPS:
        raise InputError(f"{place}: expected a whole number from 1 to {MAX_STEPS:,}; leave it out to mean for ever")
    return steps


def _read_flag(value: object, place: str) -> bool:
    """A statement has one form, and so one hash."""
    if not expect(value, bool, place):
        raise InputError(f"{place}: leave this out unless it is true")
    return True


START = _set_entry("start", "the start")
AVOID = _set_entry("avoid", "the avoided set")
GOAL = _set_entry("goal", "the goal")
STEPS = Entry("claim.steps", _read_steps, lambda *_: None)
CONVERGES = Entry("claim.converges", _read_flag, lambda *_: None)
UNTIL_EXIT = Entry("claim.until_exit", _read_flag, lambda *_: None)


def check_combination(statement: Statement) -> None:
    if statement.get(STEPS) and is_flow(statement):
        raise InputError("claim.steps: a flow takes no steps; give a rate, or leave this out")
    for key in "steps", "until_exit":
        if statement.claim.get(key) and (statement.get(GOAL) or statement.get(CONVERGES)):
            raise InputError(
                f"claim.{key}: a goal and convergence are about runs that stay in the region for ever; leave this out"
            )


def start_of(statement: Statement) -> Phrase:
    """The setting defines "the start" only if the statement has one."""
    return words("the start" if statement.get(START) else "{T}")


def is_safe(statement: Statement) -> Phrase:
    """What safety says of one run."""
    avoids = " and out of the avoided set" if statement.get(AVOID) else ""
    steps = statement.get(STEPS)
    if statement.get(UNTIL_EXIT):
        span = f", up to and including step {steps}" if steps else ""
        # Not "until it leaves T": a run may start outside T and enter it.
        return words("is defined{avoids} for as long as it has never been outside {T}{span}", avoids=avoids, span=span)
    span = f"up to and including step {steps}" if steps else "for ever"
    return words("is defined and stays in {T}{avoids} {span}", avoids=avoids, span=span)


class RunSets:
    """The start, the avoided set and the goal as cells, which are cut to the box of T. Either of the last may be []."""

    def __init__(self, system: System) -> None:
        self.system, self.statement = system, system.statement
        self.start = self._cells(START) or [system.region]
        self.avoid, self.goal = self._cells(AVOID), self._cells(GOAL)

    def _cells(self, entry: Entry[list[Shape]]) -> Set:
        shapes = self.statement.get(entry) or []
        if len(shapes) == 1:
            return [Cell(self.system, entry.place, shapes[0])]
        return [Cell(self.system, f"{entry.place}[{k}]", shape) for k, shape in enumerate(shapes, 1)]

    def well_formed(self) -> Iterator[Obligation]:
        yield from self.system.well_formed()
        for cell in (*self.start, *self.avoid, *self.goal):
            if cell is not self.system.region:
                yield from cell.defined(Key("constraint"), Role.SETUP)


class Runs(RunSets):
    def __init__(self, statement: Statement, check_time: Callable[[], None] = lambda: None) -> None:
        super().__init__(System(statement, check_time))
        self.dynamics = dynamics_of(self.system)
        self.steps = statement.get(STEPS)
        self.converges, self.until_exit = bool(statement.get(CONVERGES)), bool(statement.get(UNTIL_EXIT))
        self.noun, self.unit = ("solution", "time") if isinstance(self.dynamics, Flow) else ("run", "step")
        check_combination(statement)

    def setup(self) -> Iterator[Obligation]:
        """Part of every proof about runs."""
        yield from self.well_formed()
        yield from self.dynamics.setup()

    def origin(self) -> Phrase:
        return words("the start" if self.statement.get(START) else "a point of {T}")

    def every_run(self, *predicates: Fact) -> Proposition:
        runs = words(
            "{noun} of {motion} from {origin}", noun=self.noun, motion=self.dynamics.formula, origin=self.origin()
        )
        body: Proposition = And([ForAll(Domain(runs, is_subject=True), predicate) for predicate in predicates])
        if self.statement.ranged:
            course = "measurable course" if isinstance(self.dynamics, Flow) else "course"
            body = ForAll(Domain(words("{course} of the parameters", course=course)), body)
        return for_all_constants(self.statement, body)
