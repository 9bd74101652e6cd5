"""Takes a family's scale out of a hypothesis, so that x**2 + y**2 <= eps becomes the same disc for every eps."""

from certify.kernel.expressions.graph import bit_set, indices
from certify.kernel.goals.goal import Goal
from certify.kernel.goals.rules import Step
from certify.prover.text import write

from .polynomials import Expansion, Sample, sign_of


def _open_ended(goal: Goal) -> int:
    """The coordinates of constants that may be any positive number."""
    return bit_set(i for given in goal.given if given.relation == ">" for i in indices(given.node.variables))


def forget_region(goal: Goal) -> Step | None:
    """A goal about the constants alone rarely needs the region."""
    numbers = [number for number, given in enumerate(goal.given, 1) if given.relation != ">"]
    open_ended, (node,) = _open_ended(goal), goal.pinned(goal.node)
    return ["forget", numbers] if numbers and open_ended and not node.variables & ~open_ended else None


def cancel_scale(goal: Goal, sample: Sample) -> Step | None:
    open_ended = _open_ended(goal)
    scaled = [k for k, given in enumerate(goal.given) if given.relation != ">" and given.node.variables & open_ended]
    if not scaled:
        return None
    expansion, graph = Expansion(goal), goal.space.graph
    for k in scaled:
        numerator, inverses = expansion.clear(expansion.hypotheses[k])
        if numerator.is_zero():
            continue
        weight, parts = numerator.factor()
        scales = [expansion.atoms[j] ** power for j, power in inverses.items()]
        rest = expansion.ring.constant(weight)
        for part, power in parts:
            if (node := expansion.node(part)).variables & ~open_ended:
                rest *= part**power
            else:
                scales.append(node ** int(power))
        if (scale := graph.product(scales)).variables and not scale.variables & ~open_ended:
            sign = sign_of(scale, sample)
            return ["cancel", k + 1, write(goal.space, scale * sign), expansion.text(sign * rest)]
    return None
