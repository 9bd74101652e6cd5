"""Binary partitioning in the kernel's own arithmetic, one box at a time.

It closes easy goals without the cost of setting up arrays, and takes over where floats cannot settle a box.
"""

from collections.abc import Generator

from flint import fmpq

from certify.kernel.errors import InputError, Rejected
from certify.kernel.expressions.algebra import identical
from certify.kernel.expressions.arithmetic import LADDER, Arithmetic, Range, is_positive
from certify.kernel.expressions.graph import Node, bit_set, indices
from certify.kernel.expressions.numbers import ONE, ZERO, write_number
from certify.kernel.expressions.operators import Regularity
from certify.kernel.goals import rules
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.goal import Box, Goal
from certify.kernel.goals.rules import Step
from certify.numerics.rationals import approximate, middle, outward, simplest, simplest_inside

from .outcomes import Stuck
from .witnesses import IDENTICALLY_ZERO, attack_exactly

MAX_HALVINGS = 900
MAX_HALVINGS_WITH_HYPOTHESES = 120
MAX_STEPS = 300_000
QUICK_NODES = 160
WORK_PER_NODE = 60


def closes_at_once(checker: Checker, goal: Goal) -> bool:
    LADDER[0].activate()
    return bool(is_positive(checker.program((goal.node,)).enclose(LADDER[0], goal.box)[0][0], goal.strict))


def rational_range(checker: Checker, node: Node, box: Box) -> tuple[fmpq, fmpq] | None:
    """Short rationals around the plain range, unless that is unbounded."""
    LADDER[1].activate()
    return outward(*checker.program((node,)).enclose(LADDER[1], box)[0])


def quick_proof(checker: Checker, goal: Goal) -> list[Step] | None:
    """A proof, if a few steps give one."""
    search = PreciseSearch(checker, goal, QUICK_NODES).steps(goal)
    try:
        while True:
            next(search)
    except StopIteration as end:
        return list(end.value)
    except Stuck:
        return None


def _is_zero(goal: Goal) -> bool:
    """Whether the goal is exactly 0 on its box although its parts are irrational, as sin(pi*x) is at 1."""
    try:
        return identical(*goal.pinned(goal.node, goal.space.graph.node(0)))
    except (Rejected, InputError):
        return False


class PreciseSearch:
    """With `work`, a limit on nodes visited, this is a quick try: it looks for no witnesses."""

    def __init__(self, checker: Checker, whole: Goal, work: int | None = None) -> None:
        self.checker, self.whole, self.work = checker, whole, work

    def steps(self, goal: Goal) -> Generator[float, None, list[Step]]:
        """Yields the work of each step, and returns the proof."""
        steps: list[Step] = []
        pending, work = [goal], WORK_PER_NODE * len(self.checker.program((goal.node,)).nodes)
        while pending:
            yield work
            self.checker.check_time()
            step, subgoals = self._advance(pending.pop())
            steps.append(step)
            pending += reversed(subgoals)
            if len(steps) > MAX_STEPS:
                raise Stuck("the proof grew past the size limit", goal.box)
        return steps

    def _share(self, goal: Goal, index: int) -> fmpq:
        return (goal.box[index][1] - goal.box[index][0]) / (self.whole.box[index][1] - self.whole.box[index][0])

    def _advance(self, goal: Goal) -> tuple[Step, list[Goal]]:
        checker, constrained = self.checker, goal.constrained
        moving = goal.moving(goal.node.variables | constrained)
        halvings = max(((1 / self._share(goal, i)).floor().bit_length() for i in moving), default=0)
        if self.work is None:
            rung = 1 if halvings < 50 and moving else 2 if halvings < 200 and moving else 3
        else:
            rung = 0 if goal.strict and moving else 1
        A = LADDER[rung]
        A.activate()
        program = checker.program((goal.node,))
        ((low, _),) = program.enclose(A, goal.box)
        if is_positive(low, goal.strict):
            return ["enclose"], []
        held = []
        for number, (node, relation) in enumerate(goal.given, 1):
            ((least, most),) = checker.program((node,)).enclose(A, goal.box)
            if most < 0 or (relation == "=" and least > 0) or (relation == ">" and most <= 0):
                return ["exclude", number], []
            if relation != "=" and is_positive(least, relation == ">"):
                held.append(number)
        bound = program.lower_bound(A, goal.box, [ONE])
        if is_positive(bound, goal.strict):
            return ["linear"], []
        if held:
            return ["forget", held], rules.forget(checker, goal, held)
        if not moving and not goal.strict and _is_zero(goal):
            return IDENTICALLY_ZERO[0], []
        slopes = self._slopes(A, goal, goal.node, moving)
        if step := self._monotone(A, goal, {i: ends for i, ends in slopes.items() if not constrained >> i & 1}):
            faces = {goal.coordinate(name): end for end in (0, 1) for name in step[1 + end]}
            return step, [goal.within({index: (goal.box[index][end],) * 2 for index, end in faces.items()})]
        if self.work is not None:
            # A split commits to at least two more boxes, and wide boxes in many dimensions to far more.
            self.work -= len(program.nodes) * max(len(moving) - 1, 1) + 10
            if self.work < 0 or goal.given or not moving:
                raise Stuck("the quick try ran out")
        if step := self._with_multiplier(A, goal, slopes, moving):
            return step, []
        if self.work is None and (halvings < 64 or halvings % 8 < 2):
            self._attack(goal, moving, slopes, rung)
        if not moving or halvings > (MAX_HALVINGS_WITH_HYPOTHESES if goal.given else MAX_HALVINGS):
            raise Stuck(
                "the margin is zero, or too close to zero to tell" if A.is_finite(low) else "no bound is finite",
                goal.box,
                approximate(A.max(low, bound)),
            )
        index = self._widest(A, goal, slopes, moving)
        a, b = goal.box[index]
        # A simple cut lands on a rational point of tangency, where exact arithmetic can close both sides.
        name, cut = goal.space.name_of(index), simplest_inside(a, b)
        return ["split", name, write_number(cut)], [goal.within({index: (a, cut)}), goal.within({index: (cut, b)})]

    def _slopes(self, A: Arithmetic, goal: Goal, node: Node, moving: list[int]) -> dict[int, Range]:
        gradient = node.graph.gradient(node)
        used = [index for index in moving if index in gradient]
        return dict(zip(used, self.checker.program(tuple(gradient[i] for i in used)).enclose(A, goal.box), strict=True))

    def _monotone(self, A: Arithmetic, goal: Goal, slopes: dict[int, Range]) -> Step | None:
        rising = [index for index, (low, _) in slopes.items() if low >= 0]
        falling = [index for index, (low, high) in slopes.items() if high <= 0 and not low >= 0]
        if not rising and not falling:
            return None
        conditions = goal.space.graph.regularity(goal.node, Regularity.LIPSCHITZ, bit_set(rising + falling))
        ranges = self.checker.program(tuple(node for node, _ in conditions)).enclose(A, goal.box)
        if not all(is_positive(low, strict) for (low, _), (_, strict) in zip(ranges, conditions, strict=True)):
            return None
        return ["monotone", *(list(map(goal.space.name_of, group)) for group in (rising, falling))]

    def _with_multiplier(self, A: Arithmetic, goal: Goal, slopes: dict[int, Range], moving: list[int]) -> Step | None:
        """An affine bound with one hypothesis, whose multiplier cancels the goal's slope in one coordinate."""
        for number, (node, relation) in enumerate(goal.given, 1):
            program, normal = self.checker.program((goal.node, node)), self._slopes(A, goal, node, moving)
            for index in [i for i in normal if i in slopes][:6]:
                ratio = middle(
                    (slopes[index][0] + slopes[index][1]) * A.reciprocal(normal[index][0] + normal[index][1])
                )
                if ratio is None or (ratio < 0 and relation != "="):
                    continue
                reach = abs(ratio) * min(self._share(goal, index), ONE / 10**6) / 1000
                ratio = simplest(ratio - reach, ratio + reach)
                if is_positive(program.lower_bound(A, goal.box, [ONE, -ratio]), goal.strict):
                    return ["linear", "1", [[number, write_number(ratio)]]]
        return None

    def _attack(self, goal: Goal, moving: list[int], slopes: dict[int, Range], rung: int) -> None:
        box, used = goal.box, goal.node.variables | self.whole.constrained
        simple = {index: simplest(*box[index]) for index in indices(used)}
        downhill = simple | {i: box[i][0 if low + high > 0 else 1] for i, (low, high) in slopes.items()}
        reach = {index: box[index][1] - box[index][0] for index in moving}
        attack_exactly(self.checker, self.whole, simple, reach, rung)
        attack_exactly(self.checker, self.whole, downhill, {}, rung)

    def _widest(self, A: Arithmetic, goal: Goal, slopes: dict[int, Range], moving: list[int]) -> int:
        """The coordinate whose slope varies most, unless another has become far wider."""
        shares = {index: self._share(goal, index) for index in moving}
        widest = max(moving, key=shares.__getitem__)
        spreads = {
            i: middle((high - low) * A.number(goal.box[i][1] - goal.box[i][0])) for i, (low, high) in slopes.items()
        }
        unbounded = [index for index, spread in spreads.items() if spread is None]
        if unbounded:
            best = max(unbounded, key=shares.__getitem__)
        else:
            best = max(spreads, key=lambda index: spreads[index] or ZERO, default=widest)
        patience = 4 if goal.given or unbounded or not spreads.get(best) else 2**MAX_HALVINGS
        return widest if shares[widest] > patience * shares[best] else best
