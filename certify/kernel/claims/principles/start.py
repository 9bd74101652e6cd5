"""The start has a point, so that a theorem about all runs is about some; and it lies in T."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from certify.kernel.claims.frames import inside, read_sides, require_regular
from certify.kernel.claims.obligations import Key, Obligation, Role, Wall, discharge
from certify.kernel.claims.runs import START, UNTIL_EXIT, RunSets
from certify.kernel.claims.sets import Cell, Constraint, numbered
from certify.kernel.errors import Rejected, expect, expect_table
from certify.kernel.expressions.graph import Node
from certify.kernel.expressions.numbers import read_number
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.goal import Given, Goal

from .miranda import changes_sign
from .subset import maps_into


def _constraints(sets: RunSets, cell: Cell) -> list[Constraint]:
    """Where runs may leave T, the claim is only about those that begin in it."""
    region = sets.system.region
    return cell.constraints + (region.constraints if sets.statement.get(UNTIL_EXIT) and cell is not region else [])


def is_plainly_inhabited(sets: RunSets) -> bool:
    """A box holds a point, since its bounds are in order."""
    return any(not _constraints(sets, cell) for cell in sets.start)


def demands(sets: RunSets, cell: Cell, solved: Mapping[str, Node]) -> list[Given]:
    """What a point of the cell's box must meet to begin a run, once the variables of `solved` have those values."""
    found, constraints = [], _constraints(sets, cell)
    for name, value in sorted(solved.items()):
        low, high = cell.ends[name]
        found += [Given(value - low), Given(high - value)]
    slacks = sets.system.at([constraint.slack.term for constraint in constraints], solved)
    found += [constraint.given._replace(node=slack) for constraint, slack in zip(constraints, slacks, strict=True)]
    return [given for given in found if given.relation != "=" or given.node.rational != 0] + [*sets.system.on_box.given]


def inhabited(sets: RunSets, checker: Checker, hint: object) -> Iterator[Obligation]:
    """The inequalities hold on all of a small box, and the equations have a common zero in it."""
    system, table = sets.system, expect_table(hint, "inside", ("cell", "solved", "box", "faces"), ("goals",))
    cell, sides = cell_of_start(sets, table["cell"]), read_sides(table["box"], (), system.index)
    on = cell.goal.within({system.index[name]: side for name, side in sides.items()})._replace(given=())
    if not inside(on.box, cell.goal.box):
        raise Rejected("the box reaches outside the start")
    texts = expect_table(table["solved"], "solved", (), system.state)
    solved = {name: on.read(text) for name, text in texts.items()}
    checker.require_signs(system.graph.conditions(solved.values()), on.box, "a solved variable may be undefined")
    needed = demands(sets, cell, solved)
    for k, (node, relation) in enumerate((given for given in needed if given.relation != "="), 1):
        yield Obligation(Key("meets", (k,)), Role.SUPPORT, on.about(node, relation == ">"))
    yield from _common_zero([node for node, relation in needed if relation == "="], on, table["faces"])


def _common_zero(equations: Sequence[Node], on: Goal, hint: object) -> Iterator[Obligation]:
    """`hint` gives, for as many coordinates as there are equations, the weights of a sum of them."""
    faces = expect_table(hint, "faces", (), on.space.index)
    matrix = [list(map(read_number, expect(row, list, "faces"))) for row in faces.values()]
    if len(matrix) != len(equations):
        raise Rejected("each equation of the start needs a coordinate")
    require_regular(matrix)
    for name, row in zip(faces, matrix, strict=True):
        yield from changes_sign(on.space.graph.sum(zip(row, equations, strict=True)), on, on.space.index[name], name)


def require_inhabited(sets: RunSets, checker: Checker, proof: Mapping[str, Any]) -> None:
    """For some values of the constants. This rests on the sets being well formed."""
    if "inside" in proof:
        discharge(checker, list(inhabited(sets, checker, proof["inside"])), proof["inside"].get("goals", {}))
    elif not is_plainly_inhabited(sets):
        raise Rejected("nothing shows that the start has a point")


def cell_of_start(sets: RunSets, number: object) -> Cell:
    if not 1 <= (k := expect(number, int, "the cell of the start")) <= len(sets.start):
        raise Rejected("the start has no such cell")
    return sets.start[k - 1]


def start_in_region(sets: RunSets) -> Iterator[Obligation]:
    """The start, as written and not cut to the box, lies in T."""
    if sets.statement.get(START) is not None:
        system = sets.system
        yield from start_in_box(sets)
        yield from maps_into(Key("start in region"), system.state, sets.start, system.region)


def start_in_box(sets: RunSets) -> Iterator[Obligation]:
    """Nothing of the start as written is lost by cutting it to the box."""
    system = sets.system
    for key, cell in numbered(Key("start in box"), sets.start):
        ranges, walls = {}, []
        for name, bounds in cell.shape.bounds.items():
            low, high = (system.lower(name, end) for end in bounds)
            if name in system.index and low.rational is not None and high.rational is not None:
                ranges[system.index[name]] = min(low.rational, high.rational), high.rational
                low = high = system.state[name]
            least, most = system.ends[name]
            walls += [(Wall("low", name), low - least), (Wall("high", name), most - high)]
        uncut = cell.goal.within(ranges)
        if len(ranges) < len(cell.shape.bounds):  # constraints could hide what lies beyond a bound that is not rational
            uncut = system.on_box.within(ranges)
        for wall, slack in walls:
            yield Obligation(key.at(wall), Role.SUPPORT, uncut.about(slack, False))
