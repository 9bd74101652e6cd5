"""From a suspicious point to an exact witness that the kernel accepts."""

from collections.abc import Iterator
from typing import Any

from flint import fmpq

from certify.kernel.claims.witness import falsify, vanishing_parts
from certify.kernel.errors import InputError, Rejected
from certify.kernel.expressions.arithmetic import LADDER
from certify.kernel.expressions.graph import Node, indices
from certify.kernel.expressions.numbers import ZERO
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.goal import Given, Goal
from certify.numerics.rationals import middle, shortest_decimal, simplest, simplest_inside

from .outcomes import Disproved, Point
from .tactics.factoring import divide
from .tactics.polynomials import Expansion
from .text import write_point

IDENTICALLY_ZERO: list[list[Any]] = [["combine", [], []]]


def value_at(checker: Checker, goal: Goal, node: Node, point: Point, rung: int = 1) -> fmpq | None:
    """The value of `node` at `point`: exact if it is rational, None if it is undefined."""
    LADDER[rung].activate()
    box: Any = {index: (x, x) for index, x in _completed(goal, point, node.variables).items()}
    return middle(checker.program((node,)).enclose(LADDER[rung], box)[0][0])


def _completed(goal: Goal, point: Point, wanted: int) -> Point:
    box = goal.box
    return {i: point[i] if i in point else simplest_inside(*box[i]) for i in indices(wanted)}


def attack(checker: Checker, goal: Goal, point: Point, tolerances: tuple[int, ...] = (2, 4, 7, 10, 14)) -> None:
    """Raises Disproved if there is a witness near `point`, preferring short numbers. Tolerances are in digits."""
    point = {index: x for index, x in point.items() if index < len(goal.box)}
    tried = []
    for digits in tolerances:
        reach = {i: (goal.box[i][1] - goal.box[i][0]) / 10**digits for i in point}
        for choose in shortest_decimal, simplest:
            rounded = {}
            for index, x in point.items():
                low, high = goal.box[index]
                near = [end for end in (low, high) if abs(x - end) <= reach[index]]
                rounded[index] = near[0] if near else choose(x - reach[index], x + reach[index])
            if rounded not in tried or _has_equation(goal):
                tried.append(rounded)
                attack_exactly(checker, goal, rounded, reach)
    attack_exactly(checker, goal, point, reach)
    if goal.strict and not _has_equation(goal):
        _attack_double_roots(checker, goal, point)


def _attack_double_roots(checker: Checker, goal: Goal, point: Point) -> None:
    """Where the goal only touches 0, a repeated factor of it changes sign."""
    try:
        expansion = Expansion(goal)
        texts = [expansion.text(part) for part, power in expansion.target.factor()[1] if power > 1]
    except (Rejected, InputError):
        return
    reach = {index: (goal.box[index][1] - goal.box[index][0]) / 10**4 for index in point}
    rounded = {
        index: shortest_decimal(max(x - reach[index], goal.box[index][0]), min(x + reach[index], goal.box[index][1]))
        for index, x in point.items()
    }
    for text in texts:
        try:
            attack_exactly(checker, goal._replace(given=(*goal.given, Given(goal.read(text), "="))), rounded, reach)
        except Disproved as false:
            raise Disproved(false.witness | {"zero": text}, false.point) from None


def _has_equation(goal: Goal) -> bool:
    return any(given.relation == "=" for given in goal.given)


def attack_exactly(checker: Checker, goal: Goal, point: Point, reach: Point, rung: int = 1) -> None:
    """Raises Disproved if `point` is a witness, or is within a few times `reach` of one on a zero set."""
    equations = [given.node for given in goal.given if given.relation == "="]
    if all(value_at(checker, goal, node, point, rung) == 0 for node in equations):
        _offer(checker, goal, point, {}, rung)
    if len(equations) == 1 or (goal.strict and not equations):
        for node in vanishing_parts(equations[0] if equations else goal.node):
            for start, end in _crossings(checker, goal, node, point, reach, rung):
                _offer(checker, goal, start, end, rung)


def _crossings(
    checker: Checker, goal: Goal, node: Node, point: Point, reach: Point, rung: int
) -> Iterator[tuple[Point, Point]]:
    """Short segments near `point`, along one coordinate, over which `node` changes sign."""
    moving = [index for index in indices(node.variables) if reach.get(index, ZERO) > 0]
    for index in moving[:8]:

        def at(x: fmpq, index: int = index) -> fmpq | None:
            return value_at(checker, goal, node, point | {index: x}, rung)

        span = 4 * len(moving) * reach[index]
        low, high = max(point[index] - span, goal.box[index][0]), min(point[index] + span, goal.box[index][1])
        for _ in range(3):
            at_low, at_high = at(low), at(high)
            if at_low is None or at_high is None or at_low * at_high > 0 or at_low == at_high:
                break
            secant = low + (high - low) * at_low / (at_low - at_high)
            if at(secant) == 0:
                yield point | {index: secant}, {}
                break
            for _ in range(14):
                cut = shortest_decimal((2 * low + high) / 3, (low + 2 * high) / 3)
                low, high = (cut, high) if (at(cut) or ZERO) * at_low > 0 else (low, cut)
            yield point | {index: low}, {index: high}


def _offer(checker: Checker, goal: Goal, start: Point, end: Point, rung: int) -> None:
    value = value_at(checker, goal, goal.node, start, rung)
    if value is None or (value > 0 and not end and (not goal.strict or value > fmpq(1, 10**25))):
        return
    if value == 0 and not goal.strict:
        return
    start = _completed(goal, start, (1 << len(goal.box)) - 1)
    witness: dict[str, Any] = {"point": write_point(goal, start)}
    if end:
        witness["to"] = write_point(goal, end)
    options: list[dict[str, Any]] = [{}]
    if goal.strict:
        options.append({"steps": IDENTICALLY_ZERO})
        options += [{"steps": steps} for steps in _multiple_of_equation(goal)]
    for extra in options:
        try:
            falsify(Checker(LADDER[: rung + 1]), goal, witness | extra)
        except (Rejected, InputError):
            continue
        raise Disproved(witness | extra, start)


def _multiple_of_equation(goal: Goal) -> Iterator[list[Any]]:
    """A proof that the goal vanishes wherever its equation holds, as for a flow along the boundary."""
    try:
        if _has_equation(goal) and (step := divide(goal.about(-goal.node, False))):
            yield [step, ["enclose"]]
    except (Rejected, InputError):
        return
