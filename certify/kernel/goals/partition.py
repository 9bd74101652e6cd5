"""The rule `partition`: a whole tree of cells in one step, whose tests can be made together."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from certify.kernel.bounds.narrowing import STAGES
from certify.kernel.errors import Rejected, expect, quote
from certify.kernel.expressions.graph import Node
from certify.kernel.expressions.numbers import read_number
from certify.kernel.expressions.operators import VARIABLE

from .cells import LATTICE, CellTest, Chart
from .checker import Checker
from .goal import Goal
from .solving import MAX_STAGES, allows_newton

PARTS = 256  # a cut is a whole number of these parts of a cell's side
MAX_WEIGHT = 2**48
MAX_ENDS = 100_000_000
MAX_EXTRA_LIFTED = 1000  # beyond one for each side of the goal's box
MAX_FORM_SLOPES = 2_000_000  # coordinates times nodes
MAX_OPEN_SIDES = 20_000_000
OPEN = "open"
_TEST_KEYS = frozenset(("by", "at", "to"))
_GOAL_ALONE = ((0, 1),)


class Open(NamedTuple):
    ends: list[int]


def partition(checker: Checker, goal: Goal, coordinates: object, moves: object, forms: object = False) -> list[Goal]:
    """Each move keeps a point where the goal fails, if there is one, in some pending cell."""
    chart = read_chart(checker, goal, coordinates, expect(forms, bool, "forms"))
    steps = expect(moves, list, "moves")
    if steps.count(OPEN) * len(goal.box) > MAX_OPEN_SIDES:
        raise Rejected("too many cells are left open")
    if chart.use_forms and len(chart.sides) * (len(chart.sides) + len(chart.inner)) > MAX_FORM_SLOPES:
        raise Rejected("the forms are past the size limit")
    tests, subgoals = [], []
    for event in walk(chart, steps):
        checker.check_time()
        if type(event) is CellTest:
            tests.append(event)
        elif type(event) is Open:
            subgoals.append(_subgoal(chart, event.ends))
    checker.require_cells(chart, tests)
    return subgoals


def walk(chart: Chart, moves: list[Any]) -> Iterator[CellTest | Open | list[list[int]]]:
    """What each move does to the first pending cell: a test, nothing, or the two parts that replace it."""
    count = len(chart.sides)
    if len(moves) * count > MAX_ENDS:
        raise Rejected("the partition is past the size limit")
    pending = [[0] * count + [LATTICE] * count]
    for move in moves:
        if not pending:
            raise Rejected("the partition goes on after its last cell")
        ends = pending.pop()
        if type(move) is list:
            parts = _divide(chart, ends, move)
            pending += parts
            yield parts
        elif type(move) is dict:
            test = _read_test(chart, ends, move)
            if test.narrowed:
                pending.append(test.narrowed)
            yield test
        elif move == OPEN:
            yield Open(ends)
        else:
            raise Rejected(f"unknown move {quote(move)}")
    if pending:
        raise Rejected("the partition leaves a cell without a move")


def read_chart(checker: Checker, goal: Goal, coordinates: object, use_forms: bool) -> Chart:
    """A coordinate is a name, or [expression, low, high] for a node that is taken to be independent of the others."""
    nodes: list[Node] = []
    sides = []
    lifted = {}
    for entry in expect(coordinates, list, "coordinates"):
        if type(entry) is list and len(entry) == 3:
            nodes.append(goal.read(entry[0]))
            sides.append((read_number(entry[1]), read_number(entry[2])))
            lifted[nodes[-1]] = sides[-1]
            checker.check_time()
            if len(lifted) > len(goal.box) + MAX_EXTRA_LIFTED:
                raise Rejected("too many coordinates are lifted")
        else:
            index = goal.coordinate(entry)
            nodes.append(goal.space.graph.variable(index))
            sides.append(goal.box[index])
    if not nodes or any(node.op is VARIABLE or low > high for node, (low, high) in lifted.items()):
        raise Rejected("there is no coordinate, a variable is not given by name, or a range is reversed")
    checker.require_within(lifted, goal.box)
    return Chart(goal, nodes, tuple(sides), use_forms)


def _divide(chart: Chart, ends: list[int], move: list[Any]) -> list[list[int]]:
    """The upper part and then the lower: two pieces for [k, cut], and the two faces for [k]."""
    count = len(chart.sides)
    if not 1 <= len(move) <= 2 or type(move[0]) is not int or not 1 <= move[0] <= count:
        raise Rejected(f"the move {quote(move)} names no coordinate")
    low, high = move[0] - 1, count + move[0] - 1
    upper, lower = ends.copy(), ends.copy()
    if len(move) == 1:
        if not chart.is_affine[low]:
            raise Rejected(f"coordinate {move[0]} is in a hypothesis, or the goal is not affine in it")
        upper[low], lower[high] = ends[high], ends[low]
    elif type(move[1]) is int and 0 < move[1] < PARTS:
        upper[low] = lower[high] = ends[low] + (ends[high] - ends[low]) * move[1] // PARTS
    else:
        raise Rejected(f"the cut {quote(move)} is not inside its cell")
    return [upper, lower]


def _read_test(chart: Chart, ends: list[int], move: dict[str, Any]) -> CellTest:
    if not move:
        return CellTest(ends, None, _GOAL_ALONE, "")
    if "solve" in move and move.keys() <= {"solve", "to"}:
        narrowed = _trim(ends, _integers(move["to"], 4)) if "to" in move else None
        return CellTest(ends, narrowed, (), "", _read_stages(chart, move["solve"]))
    if not move.keys() <= _TEST_KEYS:
        raise Rejected(f"the move {quote(move)} has an unknown key")
    focus = expect(move.get("at", ""), str, "at")
    if "at" in move and not (len(focus) == len(chart.sides) and focus.isascii() and focus.isdigit()):
        raise Rejected("a focus needs one digit for each coordinate")
    narrowed = _narrow(ends, _integers(move["to"], 3)) if "to" in move else None
    weights = _read_weights(chart.goal, _integers(move["by"], 2)) if "by" in move else _GOAL_ALONE
    return CellTest(ends, narrowed, weights, focus)


def _integers(hint: object, size: int) -> Iterator[Any]:
    """A flat list of integers, taken `size` at a time."""
    if type(hint) is not list or len(hint) % size or not set(map(type, hint)) <= {int}:
        raise Rejected(f"{quote(hint)} is not a list of integers in groups of {size}")
    return zip(*[iter(hint)] * size, strict=True)


def _narrow(ends: list[int], triples: Iterator[Any]) -> list[int]:
    narrowed, count = ends.copy(), len(ends) // 2
    for number, start, stop in triples:
        if not (1 <= number <= count and 0 <= start <= stop <= PARTS):
            raise Rejected("a narrower side is not inside its cell")
        low, high = ends[number - 1], ends[count + number - 1]
        narrowed[number - 1] = low + (high - low) * start // PARTS
        narrowed[count + number - 1] = high - (high - low) * (PARTS - stop) // PARTS
    return narrowed


def _trim(ends: list[int], quadruples: Iterator[Any]) -> list[int]:
    """Takes whole multiples of a power of 2 off the ends, since [0, 1e8] may have to become [1, 1e8]."""
    narrowed, count = ends.copy(), len(ends) // 2
    for number, shift, below, above in quadruples:
        if not (1 <= number <= count and 0 <= shift < LATTICE.bit_length() and below >= 0 and above >= 0):
            raise Rejected("a narrower side is not inside its cell")
        narrowed[number - 1] += below << shift
        narrowed[count + number - 1] -= above << shift
        if narrowed[number - 1] > narrowed[count + number - 1]:
            raise Rejected("a narrower side is reversed")
    return narrowed


def _read_stages(chart: Chart, stages: object) -> str:
    if type(stages) is not str or not 1 <= len(stages) <= MAX_STAGES or not set(stages) <= STAGES.keys():
        raise Rejected(f"{quote(stages)} is not a list of stages")
    if "n" in stages and not allows_newton(chart.goal, chart.coordinates):
        raise Rejected("a Newton step is past the size limit")
    return stages


def _read_weights(goal: Goal, pairs: Iterator[Any]) -> list[tuple[int, int]]:
    """Number 0 is the goal, which is at most 0 where it fails. There each inequality is at least 0."""
    weights = {0: 0}
    for number, multiplier in pairs:
        if abs(multiplier) > MAX_WEIGHT:
            raise Rejected("a multiplier is past the size limit")
        is_equation = number != 0 and goal.hypothesis(number).relation == "="
        if multiplier < 0 and not is_equation:
            raise Rejected("the goal or an inequality has a negative multiplier")
        weights[number] = -multiplier if number else multiplier
    return list(weights.items())


def _subgoal(chart: Chart, ends: list[int]) -> Goal:
    if any(node.op is not VARIABLE for node in chart.coordinates):
        raise Rejected("a cell can be left open only if every coordinate is a variable")
    return chart.goal.within({node.data: side for node, side in zip(chart.coordinates, chart.box(ends), strict=True)})
