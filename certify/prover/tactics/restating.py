"""Forms of a goal that are always better for partitioning, so that they replace it without a contest."""

from collections.abc import Callable, Sequence
from functools import partial

from certify.kernel.expressions.graph import ordered
from certify.kernel.expressions.identities import as_share
from certify.kernel.expressions.operators import EXP, MUL
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.goal import Goal
from certify.kernel.goals.rules import Step, solved_for
from certify.prover.outcomes import Point
from certify.prover.witnesses import value_at

from .collecting import collect
from .lifting import dimensions_saved, lift, unlift
from .simplifying import eliminate_by_equation

WORTH_ELIMINATING = 3  # variables in the equation
WORTH_LIFTING = 3  # dimensions


def restatements(checker: Checker) -> list[Callable[[Goal], Step | None]]:
    """Each finds a step with one subgoal."""
    return [
        _collect_on_a_wall,
        partial(eliminate_by_equation, fewest_terms=WORTH_ELIMINATING),
        normalise_softmax,
        partial(_lift_if_worthwhile, checker),
    ]


def carry_back(checker: Checker, goal: Goal, steps: Sequence[Step], point: Point) -> Point:
    """A point for `goal` that is like `point` is for what `steps` made of it."""
    for step in reversed(steps):
        if step[0] == "rewrite" and len(step) > 2:
            point = unlift(goal, step, point)
        elif step[0] == "eliminate":
            index = goal.coordinate(step[2])
            value = value_at(checker, goal, solved_for(goal.hypothesis(step[1]), index), point)
            point = point if value is None else point | {index: value}
    return point


def _collect_on_a_wall(goal: Goal) -> Step | None:
    return collect(goal) if any(given.relation == "=" for given in goal.given) else None


def normalise_softmax(goal: Goal) -> Step | None:
    """Exponents cancel in the normal form, unless each has a variable of its own. Then lifting them is better."""
    nodes = ordered([goal.node, *(given.node for given in goal.given)])
    if not any(node.op is EXP for node in nodes):
        return None
    for share in (as_share(node) for node in nodes if node.op is MUL):
        if share is not None:
            sets = [term.variables for term in share[1].args[0].args]
            if len(set(sets)) < len(sets) or any(variables.bit_count() > 1 for variables in sets):
                return ["simplify", "softmax"]
    return None


def _lift_if_worthwhile(checker: Checker, goal: Goal) -> Step | None:
    return lift(checker, goal) if dimensions_saved(goal) >= WORTH_LIFTING else None
