"""Steps that make a goal plainer without any search."""

from collections.abc import Callable

from flint import fmpq

from certify.kernel.expressions import operators as op
from certify.kernel.expressions.graph import Node, bit_set
from certify.kernel.goals.goal import Goal
from certify.kernel.goals.rules import Step
from certify.prover.text import write


def forget_unrelated(goal: Goal) -> Step | None:
    """Drops inequalities that share no coordinate with the goal, even through other hypotheses."""
    related, before = goal.node.variables, -1
    while related != before:
        before = related
        for given in goal.given:
            if given.node.variables & related or given.relation == "=":
                related |= given.node.variables
    unrelated = [number for number, given in enumerate(goal.given, 1) if not given.node.variables & related]
    return ["forget", unrelated] if unrelated else None


def choose_argument(goal: Goal, sample: Callable[[Node], fmpq | None]) -> Step | None:
    """For a power, Abs or Max, the argument that is positive at a typical point."""
    node = goal.node
    if node.op in (op.ABS, op.MAX):
        chosen = max(node.args if node.op is op.MAX else (node.args[0], -node.args[0]), key=lambda a: sample(a) or 0)
    elif node.op in (op.RECIPROCAL, op.POWER) or isinstance(node.op, op.NaturalPower | op.Root):
        chosen = node.args[0]
    else:
        return None
    return ["argument", write(goal.space, chosen)]
