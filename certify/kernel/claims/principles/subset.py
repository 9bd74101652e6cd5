"""A point lies in a set. So one set lies in another, or is mapped into it, or is not empty."""

from collections.abc import Iterator, Sequence

from certify.kernel.claims.derivatives import Vector
from certify.kernel.claims.obligations import Key, Obligation, Role, Wall
from certify.kernel.claims.sets import Cell, Set, Shape, numbered
from certify.kernel.expressions.graph import Node
from certify.kernel.expressions.numbers import ONE, ZERO
from certify.kernel.expressions.operators import MAX, SUM, VARIABLE
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.goal import Given, Goal


def slacks_at(cell: Cell, point: Vector) -> Iterator[tuple[Wall, Node, bool]]:
    """Each inequality of `cell`, its slack at `point`, and whether it is strict."""
    for name, (low, _) in cell.ends.items():
        yield Wall("low", name), point[name] - low, False
    values = cell.scope.at([constraint.slack.term for constraint in cell.constraints], point)
    for constraint, slack in zip(cell.constraints, values, strict=True):
        yield Wall("constraint", number=constraint.number), slack, constraint.given.relation == ">"
        if constraint.given.relation == "=":
            yield Wall("opposite", number=constraint.number), -slack, False
    for name, (_, high) in cell.ends.items():
        yield Wall("high", name), high - point[name], False


def ordered_slacks(cell: Cell, point: Vector) -> list[tuple[Wall, Node, bool]]:
    """For where the order shapes a goal. That of the statement's keys must not."""
    return sorted(slacks_at(cell, point), key=lambda each: each[0])


def lies_in(key: Key, role: Role, point: Vector, cell: Cell, on: Goal, strict: bool = False) -> Iterator[Obligation]:
    """`point`, which must be defined on `on`, meets each inequality of `cell` there, strictly if `strict`.

    The bounds put the point in the box, where the constraints are defined.
    """
    lemmas: dict[str, Goal] = {}
    for wall, slack, is_open in slacks_at(cell, point):
        goal = on.about(slack, strict or is_open)
        if wall.side == "high":  # upper bounds may cite the goals before them, which cite nothing
            goal = goal._replace(lemmas=lemmas)
        else:
            lemmas[str(key.at(wall))] = goal
        yield Obligation(key.at(wall), role, goal, cell.inequality(wall))


def lies_in_set(key: Key, point: Vector, cells: Set, on: Goal) -> Iterator[Obligation]:
    """In a union, the least slack of some cell is positive. One strict inequality makes all strict."""
    if len(cells) == 1:
        yield from lies_in(key, Role.SUPPORT, point, cells[0], on)
        return
    yield from lies_in(key, Role.SUPPORT, point, Cell(cells[0].scope, "box", Shape({}, [])), on)
    slacks = [ordered_slacks(cell, point) for cell in cells]
    depth = greatest([-greatest([-slack for _, slack, _ in own]) for own in slacks])
    strict = any(is_open for own in slacks for _, _, is_open in own)
    yield Obligation(Key(key.purpose, (*key.about, "union")), Role.SUPPORT, on.about(depth, strict))


def maps_into(key: Key, point: Vector, source: Set, target: Cell) -> Iterator[Obligation]:
    """`point`, which must be defined on `source`, lies in `target` there. With the state, `source` is a subset."""
    for own, cell in numbered(key, source):
        yield from lies_in(own, Role.SUPPORT, point, target, cell.goal)


def greatest(nodes: Sequence[Node]) -> Node:
    if len(nodes) == 1:
        return nodes[0]
    half = len(nodes) // 2
    return nodes[0].graph.apply(MAX, greatest(nodes[:half]), greatest(nodes[half:]))


def nonempty(checker: Checker, cell: Cell, hint: object) -> Iterator[Obligation]:
    point = cell.read_vector(checker, hint, "inside")
    return lies_in(Key("inside"), Role.SUPPORT, point, cell, cell.scope.on_box)


def assuming(goal: Goal, slack: Node) -> Goal:
    """`goal` where `slack` is at least 0. A bound on one coordinate narrows the box."""
    constant, terms = (slack.data[0], list(slack.terms())) if slack.op is SUM else (ZERO, [(ONE, slack)])
    if len(terms) == 1 and terms[0][1].op is VARIABLE:
        weight, index = terms[0][0], terms[0][1].data
        (low, high), edge = goal.box[index], -constant / weight
        low, high = (max(low, edge), high) if weight > 0 else (low, min(high, edge))
        if low <= high:
            return goal.within({index: (low, high)})
    return goal._replace(given=(*goal.given, Given(slack)))


def intersection(first: Goal, second: Goal) -> Goal | None:
    """The template for goals on both, or None if their boxes do not meet."""
    box = tuple((max(a, c), min(b, d)) for (a, b), (c, d) in zip(first.box, second.box, strict=True))
    if any(low > high for low, high in box):
        return None
    return first._replace(box=box, given=tuple(dict.fromkeys((*first.given, *second.given))))
