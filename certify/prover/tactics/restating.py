"""Forms of a goal that are always better for partitioning, so that they replace it without a contest."""

from collections.abc import Callable
from functools import partial

from certify.kernel.expressions.graph import ordered
from certify.kernel.expressions.operators import EXP, MUL
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.goal import Goal
from certify.kernel.goals.rules import Step
from certify.kernel.goals.softmax import as_share

from .lifting import dimensions_saved, lift

WORTH_LIFTING = 3  # dimensions


def restatements(checker: Checker) -> list[Callable[[Goal], Step | None]]:
    """Each finds a step with one subgoal."""
    return [normalise_softmax, partial(_lift_if_worthwhile, checker)]


def normalise_softmax(goal: Goal) -> Step | None:
    """Exponents cancel in the normal form, unless each has a variable of its own. Then lifting them is better."""
    nodes = ordered([goal.node, *(given.node for given in goal.given)])
    if not any(node.op is EXP for node in nodes):
        return None
    for share in (as_share(node) for node in nodes if node.op is MUL):
        if share is not None:
            sets = [term.variables for term in share[1].args[0].args]
            if len(set(sets)) < len(sets) or any(variables.bit_count() > 1 for variables in sets):
                return ["softmax"]
    return None


def _lift_if_worthwhile(checker: Checker, goal: Goal) -> Step | None:
    return lift(checker, goal) if dimensions_saved(goal) >= WORTH_LIFTING else None
