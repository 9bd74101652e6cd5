"""The proof rules. Each takes a goal and hints, and returns goals that together imply it."""

from collections.abc import Callable
from typing import Any

from flint import fmpq

from certify.kernel.bounds.grid import Grid
from certify.kernel.errors import InputError, Rejected, expect, expect_pair, quote
from certify.kernel.expressions import operators as op
from certify.kernel.expressions.algebra import identical, linear_form
from certify.kernel.expressions.arithmetic import Arithmetic, is_positive
from certify.kernel.expressions.fractions import equal_as_fractions
from certify.kernel.expressions.graph import Node, bit_set
from certify.kernel.expressions.identities import IDENTITIES, rewritten
from certify.kernel.expressions.numbers import HALF, ONE, ZERO, bounded, read_number
from certify.kernel.expressions.operators import Regularity

from .checker import Checker
from .goal import Given, Goal
from .partition import partition
from .vertices import corners, vertices

Step = list[Any]
MAX_EXTRA_COORDINATES = 1000
MAX_OPEN_RANGES = 20_000_000


def split(checker: Checker, goal: Goal, name: object, at: object = None) -> list[Goal]:
    index = goal.coordinate(name)
    low, high = goal.box[index]
    cut = bounded((low + high) * HALF) if at is None else read_number(at)
    if not low < cut < high:
        raise Rejected("the cut is not inside the box")
    return [goal.within({index: (low, cut)}), goal.within({index: (cut, high)})]


def enclose(checker: Checker, goal: Goal) -> list[Goal]:
    checker.require_signs([(goal.node, goal.strict)], goal.box, "the range does not show the inequality")
    return []


def exclude(checker: Checker, goal: Goal, number: object) -> list[Goal]:
    node, relation = goal.hypothesis(number)

    def fails(A: Arithmetic) -> bool:
        ((low, high),) = checker.program((node,)).enclose(A, goal.box)
        return bool(high < 0 or (relation == ">" and high <= 0) or (relation == "=" and low > 0))

    checker.require(fails, "the range does not show that the hypothesis fails")
    return []


def linear(checker: Checker, goal: Goal, weight: object = "1", multipliers: object = None) -> list[Goal]:
    """weight*f - sum(multiplier * hypothesis) is positive. With weight 0, no point meets the hypotheses."""
    if weight not in ("0", "1"):
        raise Rejected("the weight must be 0 or 1")
    roots, weights = ([goal.node], [ONE]) if weight == "1" else ([], [])
    for entry in expect([] if multipliers is None else multipliers, list, "multipliers"):
        number, text = expect_pair(entry, "multiplier")
        (node, relation), multiplier = goal.hypothesis(number), read_number(text)
        if multiplier < 0 and relation != "=":
            raise Rejected("an inequality has a negative multiplier")
        roots.append(node)
        weights.append(-multiplier)
    program, strict = checker.program(tuple(roots)), goal.strict or weight == "0"
    checker.require(
        lambda A: is_positive(program.lower_bound(A, goal.box, weights), strict),
        "the affine bound does not show the inequality",
    )
    return []


def monotone(checker: Checker, goal: Goal, rising: object, falling: object) -> list[Goal]:
    """Moves to the face where each `rising` coordinate is least and each `falling` one is greatest."""
    up, down = ([goal.coordinate(name) for name in expect(names, list, "coordinates")] for names in (rising, falling))
    moved, graph = bit_set(up + down), goal.space.graph
    if moved.bit_count() != len(up) + len(down) or moved & ~goal.node.variables:
        raise Rejected("a coordinate is repeated, or is not in the goal")
    if goal.constrained & moved:
        raise Rejected("a hypothesis depends on a coordinate that is moved")
    gradient = graph.gradient(goal.node)
    conditions = graph.regularity(goal.node, Regularity.LIPSCHITZ, moved)
    checker.require_signs(conditions, goal.box, "the goal may not be Lipschitz on the box")
    program = checker.program(tuple(gradient[index] for index in up + down))

    def signs_hold(A: Arithmetic) -> bool:
        ranges = program.enclose(A, goal.box)
        return all(low >= 0 for low, _ in ranges[: len(up)]) and all(high <= 0 for _, high in ranges[len(up) :])

    checker.require(signs_hold, "a derivative may have the wrong sign")
    face = {index: goal.box[index][0] for index in up} | {index: goal.box[index][1] for index in down}
    return [goal.within({index: (end, end) for index, end in face.items()})]


def slope(checker: Checker, goal: Goal, name: object, direction: object) -> list[Goal]:
    """Like `monotone` for one coordinate of a smooth goal, with the sign of the derivative left as a subgoal."""
    index, graph = goal.coordinate(name), goal.space.graph
    if direction not in ("rising", "falling"):
        raise Rejected("the direction must be rising or falling")
    if goal.constrained >> index & 1:
        raise Rejected("a hypothesis depends on a coordinate that is moved")
    conditions = graph.regularity(goal.node, Regularity.SMOOTH, 1 << index)
    checker.require_signs(conditions, goal.box, "the goal may not be smooth on the box")
    derivative, (low, high) = graph.partial(goal.node, index), goal.box[index]
    slope, end = (derivative, low) if direction == "rising" else (-derivative, high)
    return [goal.about(slope, False), goal.within({index: (end, end)})]


def grid(checker: Checker, goal: Goal, axes: object) -> list[Goal]:
    """The least value on a grid exceeds the most by which the goal can sag between grid points."""
    pairs = [expect_pair(axis, "axis") for axis in expect(axes, list, "axes")]
    cells = [(goal.coordinate(name), expect(count, int, "cells")) for name, count in pairs]
    moving = goal.moving(goal.node.variables)
    if sorted(index for index, _ in cells) != moving or any(count < 1 for _, count in cells):
        raise Rejected("each coordinate that moves needs one positive number of cells")
    graph = goal.space.graph
    conditions = graph.regularity(goal.node, Regularity.SMOOTH, bit_set(moving))
    checker.require_signs(conditions, goal.box, "the goal may not be smooth on the box")
    bends = tuple(graph.partial(graph.gradient(goal.node)[i], i) for i, _ in cells)
    (root,) = goal.pinned(goal.node)  # on a face of x, that makes a sum of x*(a - b)

    def clears(A: Arithmetic) -> bool:
        sag = A.number(ZERO)
        for (index, count), (_, most) in zip(cells, checker.program(bends).enclose(A, goal.box), strict=True):
            step = (goal.box[index][1] - goal.box[index][0]) / count
            sag += A.number(step * step / 8) * A.max(most, A.number(ZERO))
        if checker.arrays and A is checker.ladder[0]:
            from .in_arrays import grid_floor

            floor = grid_floor(root, goal.box, cells, checker.check_time)
            if floor is not None and A.number(floor) > sag:
                return True
        return bool(is_positive(Grid(A, goal.box, cells, checker.check_time).minimum(root) - sag, goal.strict))

    checker.require(clears, "the grid does not show the inequality")
    return []


def rewrite(checker: Checker, goal: Goal, text: object, lifts: object = None, tied: object = False) -> list[Goal]:
    """Restates the goal exactly. Each lift [expression, low, high] is a new coordinate, `tied` to it if asked."""
    box = list(goal.box)
    values: dict[int, Node] = {}
    for lift in expect([] if lifts is None else lifts, list, "lifts"):
        if len(box) - len(goal.space.coordinates) >= MAX_EXTRA_COORDINATES:
            raise Rejected(f"more than {MAX_EXTRA_COORDINATES} coordinates are added")
        if len(expect(lift, list, "lift")) != 3:
            raise Rejected("a lift is [expression, low, high]")
        node, low, high = goal.read(lift[0]), read_number(lift[1]), read_number(lift[2])
        if not low <= high:
            raise Rejected("the range of a lift is reversed")
        values[len(box)] = node
        box.append((low, high))
    lifted = goal._replace(box=tuple(box))
    restated = lifted.read(text)
    # The conditions are taken before substituting, which could cancel an undefined node.
    graph = goal.space.graph
    conditions = graph.conditions([restated])
    unlifted, *required = graph.substitute([restated, *(node for node, _ in conditions)], values)
    needed = [(node, strict) for node, (_, strict) in zip(required, conditions, strict=True)]
    checker.require_implied([*graph.conditions(values.values()), *needed], goal)
    _require_identity(goal, unlifted)

    for index, node in values.items():
        checker.require_within({node: box[index]}, goal.box)
    ties = [Given(graph.variable(i) - node, "=") for i, node in values.items()] if expect(tied, bool, "tied") else []
    return [Goal(goal.space, restated, goal.strict, lifted.box, (*goal.given, *ties))]


def simplify(checker: Checker, goal: Goal, name: object) -> list[Goal]:
    """Applies the identity of that name throughout the goal and its hypotheses."""
    if type(name) is not str or name not in IDENTITIES:
        raise Rejected(f"unknown identity {quote(name)}")
    roots = [goal.node, *(given.node for given in goal.given)]
    node, *others = rewritten(roots, IDENTITIES[name], checker.check_time)
    given = tuple(Given(new, old.relation) for new, old in zip(others, goal.given, strict=True))
    return [Goal(goal.space, node, goal.strict, goal.box, given)]


def fixed_values(goal: Goal) -> dict[int, fmpq]:
    return {index: low for index, (low, high) in enumerate(goal.box) if low == high}


def restate(checker: Checker, goal: Goal, text: object, number: object, scale: object = None) -> list[Goal]:
    """The goal, times a positive `scale`, is exactly `text`.

    With a hypothesis `number` other than 0, polynomials that have none of its coordinates are not multiplied out.
    """
    graph, restated = goal.space.graph, goal.read(text)
    factor = graph.one if scale is None else goal.read(scale)
    own = None if expect(number, int, "hypothesis") == 0 else goal.hypothesis(number).node.variables
    checker.require_implied(graph.conditions([restated, factor]), goal)
    if not equal_as_fractions(goal.node * factor, restated, own, fixed_values(goal)):
        raise Rejected("the identity does not hold")
    positive = [] if scale is None else [goal.about(factor, True)]
    return [*positive, goal.about(restated, goal.strict)]


def maximum(checker: Checker, goal: Goal, choice: object, text: object = None) -> list[Goal]:
    """A term Max(a, b) is one of a and b, and at least each. `text` names it if the goal has several."""
    graph, (constant, weights) = goal.space.graph, linear_form(goal.node)
    named = weights if text is None else weights.keys() & {goal.read(text)}
    if len(terms := [term for term in named if term.op is op.MAX]) != 1:
        raise Rejected("the goal does not have exactly one such Max among its terms")
    (term,), cases = terms, {"both": (0, 1), "first": (0,), "second": (1,)}
    if expect(choice, str, "choice") not in cases or (choice != "both" and weights[term] < 0):
        raise Rejected("only a Max with a positive weight can give way to its first or its second argument")
    rest = [(weight, other) for other, weight in weights.items() if other is not term]
    opened = (graph.sum([*rest, (weights[term], term.args[k])], constant) for k in cases[str(choice)])
    return [goal.about(node, goal.strict) for node in opened]


def combine(checker: Checker, goal: Goal, factors: object, terms: object) -> list[Goal]:
    """The goal is exactly a sum of products of factors whose signs are known or left as subgoals."""
    graph, hints = goal.space.graph, [expect_pair(factor, "factor") for factor in expect(factors, list, "factors")]
    known = [_factor(goal, kind, hint) for kind, hint in hints]
    products, positive = [], False
    for term in expect(terms, list, "terms"):
        weight, numbers = expect_pair(term, "term")
        if not all(type(n) is int and 1 <= n <= len(known) for n in expect(numbers, list, "term")):
            raise Rejected("a term names a factor that is not listed")
        relations = {known[n - 1][1] for n in numbers}
        if not read_number(weight) > 0 or ("?" in relations and "=" not in relations):
            raise Rejected("a term may be negative")
        positive |= relations <= {">"}
        products.append(graph.scaled_product([known[n - 1][0] for n in numbers], read_number(weight)))
    if goal.strict and not positive:
        raise Rejected("no term is strictly positive")
    checker.require_implied(graph.conditions(node for node, _ in known), goal)
    _require_identity(goal, graph.sum(products))
    claimed = (factor for factor, (kind, _) in zip(known, hints, strict=True) if kind in ("positive", "nonnegative"))
    return [goal.about(node, relation == ">") for node, relation in claimed]


def _factor(goal: Goal, kind: object, hint: object) -> tuple[Node, str]:
    """A factor of `combine`, and its relation to 0, which is "?" if there is none."""
    match kind:
        case "given":
            return goal.hypothesis(hint)
        case "proved":
            if (lemma := goal.lemmas.get(expect(hint, str, "label"))) is None:
                raise Rejected(f"this goal cannot cite {quote(hint)}")
            return lemma.node, ">" if lemma.strict else ">="
        case "positive":
            return goal.read(hint), ">"
        case "nonnegative":
            return goal.read(hint), ">="
        case "square":
            return goal.read(hint) ** 2, ">="
        case "any":
            return goal.read(hint), "?"
    raise Rejected(f"unknown kind of factor {quote(kind)}")


def _require_identity(goal: Goal, other: Node) -> None:
    if other is not goal.node and not identical(*goal.pinned(goal.node, other)):
        raise Rejected("the identity does not hold")


def argument(checker: Checker, goal: Goal, text: object) -> list[Goal]:
    """A power, root, reciprocal, absolute value or maximum is positive if the named argument is."""
    node, chosen = goal.node, goal.read(text)
    allowed: tuple[Node, ...]
    if node.op is op.ABS:
        allowed = (node.args[0], -node.args[0])
    elif node.op in (op.MAX, op.RECIPROCAL) or isinstance(node.op, op.NaturalPower | op.Root):
        allowed = node.args
    else:
        allowed = node.args[:1] if node.op is op.POWER else ()
    if chosen not in allowed:
        raise Rejected("the goal is not a power, Abs or Max of that argument")
    return [goal.about(chosen, goal.strict)]


def cancel(checker: Checker, goal: Goal, number: int, scale: object, rest: object) -> list[Goal]:
    """A hypothesis is exactly `scale` times `rest`. If `scale` is positive, `rest` can take its place."""
    (node, relation), factor, reduced = goal.hypothesis(number), goal.read(scale), goal.read(rest)
    checker.require_implied(goal.space.graph.conditions([factor, reduced]), goal)
    _require_identity(goal.about(node, False), factor * reduced)
    given = (*goal.given[: number - 1], Given(reduced, relation), *goal.given[number:])
    return [goal.about(factor, True), Goal(goal.space, goal.node, goal.strict, goal.box, given)]


def eliminate(checker: Checker, goal: Goal, number: int, name: object) -> list[Goal]:
    """Solves an equation for a coordinate, whose side then becomes two hypotheses."""
    index, graph = goal.coordinate(name), goal.space.graph
    value, (low, high) = solved_for(goal.hypothesis(number), index), goal.box[index]
    others = [*goal.given[: number - 1], *goal.given[number:]]
    node, *nodes = graph.substitute([goal.node, *(given.node for given in others)], {index: value})
    given = [Given(new, old.relation) for new, old in zip(nodes, others, strict=True)]
    return [Goal(goal.space, node, goal.strict, goal.box, (*given, Given(value - low), Given(high - value)))]


def solved_for(equation: Given, index: int) -> Node:
    """The value of a coordinate that is a term of the equation's sum, and occurs nowhere else in it."""
    graph, variable = equation.node.graph, equation.node.graph.variable(index)
    node = equation.node
    constant, terms = (node.data[0], list(node.terms())) if node.op is op.SUM else (ZERO, [(ONE, node)])
    own = [(weight, term) for weight, term in terms if term.variables & variable.variables]
    if equation.relation != "=" or [term for _, term in own] != [variable]:
        raise Rejected("the hypothesis is not an equation that has the coordinate as a term, and only so")
    weight = own[0][0]
    return graph.sum([(-other / weight, term) for other, term in terms if term is not variable], -constant / weight)


def forget(checker: Checker, goal: Goal, numbers: object) -> list[Goal]:
    dropped = [goal.hypothesis(number) for number in expect(numbers, list, "hypotheses")]
    kept = tuple(given for given in goal.given if given not in dropped)
    return [Goal(goal.space, goal.node, goal.strict, goal.box, kept)]


RULES: dict[str, Callable[..., list[Goal]]] = {
    rule.__name__: rule
    for rule in (
        *(split, enclose, exclude, linear, monotone, slope, grid, partition, vertices, corners),
        *(rewrite, restate, simplify, combine, argument, maximum, cancel, eliminate, forget),
    )
}


def apply(checker: Checker, goal: Goal, step: object) -> list[Goal]:
    if type(step) is not list or not step or type(step[0]) is not str or step[0] not in RULES:
        raise Rejected(f"unknown rule {quote(step)}")
    rule = RULES[step[0]]
    most = rule.__code__.co_argcount - 2
    if not most - len(rule.__defaults__ or ()) <= len(step) - 1 <= most:
        raise Rejected(f"{step[0]} has the wrong number of hints")
    if None in step:
        raise Rejected("a hint is null")
    checker.check_time()
    return rule(checker, goal, *step[1:])


def replay(checker: Checker, goal: Goal, steps: object, label: str) -> None:
    """Each step is applied to the first open goal. All must be used, and no goal may be left."""
    pending = [goal]
    for number, step in enumerate(expect(steps, list, label), 1):
        try:
            if not pending:
                raise Rejected("the goal is already closed")
            pending += reversed(apply(checker, pending.pop(), step))
            if len(pending) * (len(goal.box) + MAX_EXTRA_COORDINATES) > MAX_OPEN_RANGES:
                raise Rejected("too many goals are open at once")
        except (Rejected, InputError) as error:
            raise Rejected(f"{label}, step {number}: {error}") from None
    if pending:
        raise Rejected(f"{label}: the proof ends with a goal still open")
