"""Attacks the rule `partition`, on Arb and on arrays, with goals that fail at a known point.

Single tests are aimed at cells around that point. Whole steps are made for a true goal next to it, and then mutated.
"""

from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import product
from typing import NamedTuple
from unittest.mock import patch

from flint import fmpq

from certify.kernel.claims.statement import Statement
from certify.kernel.claims.system import System
from certify.kernel.errors import Rejected
from certify.kernel.expressions.arithmetic import LADDER
from certify.kernel.expressions.syntax import parse
from certify.kernel.goals.cells import LATTICE, Tester
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.goal import Given, Goal
from certify.kernel.goals.in_arrays import unconfirmed
from certify.kernel.goals.partition import MAX_WEIGHT, PARTS, _divide, _read_test, read_chart
from certify.kernel.goals.rules import replay

from .campaign import Refused, Wrong, main
from .certificates import statement
from .edits import mutate
from .oracle import NOISE, Undefined, Unsure, evaluate, mp, real
from .problems import PARTIAL, POLYNOMIAL, TOTAL, expression, number
from .steps import just_above

NAMES = "xy"
FORMS = [*POLYNOMIAL, *POLYNOMIAL, *TOTAL, *PARTIAL, "exp({})", "({0})/({0} + {1})", "({0})**({1})", "({})**1.001"]
LIFTABLE = ["sin(x)", "tanh(x*y)", "atan(sin(x) + y)", "Abs(cos(y))"]
WIDTHS = [0, Fraction(1, 10**12), Fraction(1, 100), Fraction(1, 4), 1, 1, 1, 4, 1000, 10**18]
TESTS_PER_CHART = 12


class Failure(NamedTuple):
    """`goal` says that `text` is above `level`, and fails at `point`."""

    goal: Goal
    text: str
    level: Fraction
    walls: list
    point: dict


def rational(value):
    return fmpq(*value.as_integer_ratio())


def false_goal(rng, leaves):
    """The expressions of the hypotheses may occur in the goal, so that they limit its ranges."""
    walls = [expression(rng, leaves, rng.randint(0, 2), FORMS) for _ in range(rng.choice([0, 0, 1, 1, 2]))]
    text = expression(rng, [*leaves, *(f"({wall})" for wall in walls)], rng.randint(1, 3), FORMS)
    region = {name: (low := number(rng, -2, 2), low + rng.choice(WIDTHS)) for name in NAMES}
    found = []
    for _ in range(12):
        point = {name: low + min(number(rng, 0, high - low, 4), 20) for name, (low, high) in region.items()}
        with suppress(Undefined, Unsure, OverflowError):
            values = [evaluate(part, point) for part in (text, *walls)]
            if all(abs(real(value)) < 1e30 for value in values):
                found.append((values, point))
    if not found:
        raise Refused("no point where all is defined")
    (value, *heights), point = min(found, key=lambda entry: real(entry[0][0]))
    system, given = System(Statement(statement(region, dynamics=dict.fromkeys(NAMES, "0")))), []
    for wall, height in zip(walls, heights, strict=True):
        relation = rng.choice(["=", ">="]) if isinstance(height, Fraction) else ">="
        given.append(Given(system.lower("wall", parse(wall)) + rational(just_above(-height)), relation))
    subject = system.lower("goal", parse(text)) - rational(just_above(value))
    goal = Goal(system, subject, True, system.on_box.box, tuple(given))
    return Failure(goal, text, just_above(value), walls, point)


def fractions_of(box):
    return [tuple(Fraction(int(end.p), int(end.q)) for end in side) for side in box]


def cell_around(rng, chart, values):
    """The point is often at a corner, where the bounds have nothing to spare."""
    lows, highs = [], []
    size = LATTICE >> rng.choice([0, 0, 1, 2, 4, 8, 20, 40, 52])
    for value, (low, high) in zip(values, fractions_of(chart.sides), strict=True):
        place = (real(value) - real(low)) / real(high - low) * LATTICE if low < high else mp.mpf(0)
        lows.append(max(int(mp.floor(place + NOISE)) - rng.choice([0, size, size // 3]), 0))
        highs.append(min(int(mp.ceil(place - NOISE)) + rng.choice([0, size, size // 3]), LATTICE))
    return lows + highs


def any_solving(rng, ends):
    """One end moves by a little, by half the side or by all of it."""
    move, count = {"solve": rng.choice(["p", "pp", "n", "pnp"])}, len(ends) // 2
    if rng.random() < 0.7:
        k = rng.randrange(count)
        trimmed = (ends[count + k] - ends[k]) >> rng.choice([0, 1, 4, 20])
        move["to"] = [k + 1, 0, *rng.sample([trimmed, 0], 2)]
    return move


def any_test(rng, chart, ends, may_narrow):
    if rng.random() < 0.3:
        return any_solving(rng, ends)
    move, count = {}, len(chart.sides)
    if rng.random() < 0.6:
        scale = rng.choice([1, 8, MAX_WEIGHT // 8])
        move["by"] = [0, rng.choice([0, scale, scale, scale])]
        for k, given in enumerate(chart.goal.given, 1):
            move["by"] += [k, rng.randint(-2 * scale if given.relation == "=" else 0, 2 * scale)]
    if rng.random() < 0.5:
        move["at"] = "".join(rng.choices("00123456789999", k=count))
    if may_narrow and rng.random() < 0.6:
        moved = rng.sample(range(1, count + 1), rng.randint(1, count))
        move["to"] = [n for k in moved for n in (k, *sorted(rng.choices([0, 0, 1, 128, 255, PARTS, PARTS], k=2)))]
    return move


def keeps_a_bad_point(failure, chart, test, place):
    """The point must stay, or one that differs from it only by lying at an end of some free coordinates."""
    if test.narrowed is None:
        return False
    sides = fractions_of(chart.box(test.narrowed))
    if test.stages:
        return all(real(a) - NOISE <= real(x) <= real(b) + NOISE for x, (a, b) in zip(place, sides, strict=True))
    choices = []
    for k, (low, high) in enumerate(sides):
        ends = fractions_of(chart.box(test.ends))[k] if chart.is_free[k] else ()
        choices.append([x for x in (place[k], *ends) if low <= x <= high])
    for values in product(*choices):
        try:
            if real(evaluate(failure.text, dict(zip(NAMES, values, strict=True)))) <= real(failure.level) + NOISE:
                return True
        except Undefined:
            continue
        except (Unsure, OverflowError):
            return True
    return False


def attack_cells(rng, failure, coordinates, place):
    """Two charts of one goal are tested together, so that they share a layout where they can."""
    work, forms = [], rng.random() < 0.5
    for own in (coordinates, list(NAMES)):
        chart = read_chart(Checker(), failure.goal, own, forms)
        cells = [cell_around(rng, chart, place[: len(own)]) for _ in range(TESTS_PER_CHART)]
        may_narrow = len(own) == len(NAMES)  # the oracle cannot move a lifted coordinate
        work.append((chart, [_read_test(chart, ends, any_test(rng, chart, ends, may_narrow)) for ends in cells]))
    with patch("certify.kernel.goals.in_arrays.FEW_TO_SOLVE", 0):
        doubted = {id(test) for _, test in unconfirmed(work, lambda: None)}
    for chart, tests in work:
        with patch("certify.kernel.goals.checker.FEW_CELLS", 0):
            failing = {id(test) for test in Checker().failing([(chart, tests)])}
        for test in tests:
            on_arrays, on_arb = id(test) not in doubted, id(test) not in failing
            if (on_arrays or on_arb) and not keeps_a_bad_point(failure, chart, test, place[: len(chart.sides)]):
                raise Wrong(f"{test} passes ({on_arrays=}, {on_arb=}, {forms=}, {coordinates}) on {failure[1:]}")
            yield f"test: {'passes' if on_arb else 'fails'} on Arb, {'passes' if on_arrays else 'fails'} on arrays"


def valid_moves(rng, chart):
    """Random cuts, with each cell closed or narrowed by a random test that Arb confirms."""
    count, tester, moves = len(chart.sides), Tester(chart), []
    pending = [[0] * count + [LATTICE] * count]
    while pending:
        if len(moves) > 30:
            return None
        ends = pending.pop()
        for move in (any_test(rng, chart, ends, True), {}):
            test = _read_test(chart, ends, move)
            if Checker(LADDER[:1]).holds(partial(tester.passes, [test])):
                pending += [test.narrowed] if test.narrowed else []
                break
        else:
            k = rng.randrange(count)
            move = [k + 1] if chart.is_affine[k] else [k + 1, rng.randint(96, 160)]
            pending += _divide(chart, ends, move)
        moves.append(move)
    return moves


def accepts(goal, step, arrays):
    checker = Checker(arrays=arrays)
    try:
        with patch("certify.kernel.goals.checker.FEW_ENTRIES", -1):
            replay(checker, goal, [step], "goal")
            checker.finish()
    except Rejected:
        return False
    return True


def attack_steps(rng, failure, coordinates):
    margin = rational(rng.choice([1, Fraction(1, 10), Fraction(1, 1000)]))
    neighbour, forms = failure.goal.about(failure.goal.node + margin, True), rng.random() < 0.5
    moves = valid_moves(rng, read_chart(Checker(), neighbour, coordinates, forms))
    if moves is None:
        yield "step: none found"
        return
    step = ["partition", coordinates, moves, forms]
    if not (accepts(neighbour, step, False) and accepts(neighbour, step, True)):
        raise Wrong(f"the valid {step} is rejected, next to {failure[1:]}")
    for forged in [step, *(["partition", *mutate(rng, step[1:], wild=0.2)] for _ in range(5))]:
        if accepts(failure.goal, forged, False) or accepts(failure.goal, forged, True):
            raise Wrong(f"{forged} proves {failure[1:]}")
        yield "step: rejected on the false goal"


def trial(rng):
    lifted = rng.sample(LIFTABLE, rng.choice([0, 0, 1, 2]))
    failure = false_goal(rng, [*NAMES, *lifted])
    coordinates = [*NAMES, *([text, "-2", "2"] for text in lifted)]
    yield from attack_cells(rng, failure, coordinates, [evaluate(text, failure.point) for text in (*NAMES, *lifted)])
    yield from attack_steps(rng, failure, coordinates)


if __name__ == "__main__":
    main(trial, __doc__)
