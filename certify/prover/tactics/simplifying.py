"""Steps that make a goal plainer without any search."""

from certify.kernel.expressions import operators as op
from certify.kernel.goals.goal import Goal
from certify.kernel.goals.rules import Step
from certify.prover.text import write

from .polynomials import Sample


def forget_unrelated(goal: Goal) -> Step | None:
    """Drops inequalities that share no coordinate with the goal, even through other hypotheses."""
    related = goal.node.variables
    for given in goal.given:
        if given.relation == "=":
            related |= given.node.variables
    unrelated = unrelated_hypotheses(goal, related)
    return ["forget", unrelated] if unrelated else None


def unrelated_hypotheses(goal: Goal, related: int) -> list[int]:
    """The numbers of those that no chain of shared coordinates links to the set `related`."""
    before = -1
    while related != before:
        before = related
        for given in goal.given:
            if given.node.variables & related:
                related |= given.node.variables
    return [number for number, given in enumerate(goal.given, 1) if not given.node.variables & related]


def eliminate_by_equation(goal: Goal, fewest_terms: int = 1) -> Step | None:
    """On a flat wall, one coordinate follows from the others. Bounds then see that what is constant there is so."""
    for number, (node, relation) in enumerate(goal.given, 1):
        is_tie = node.variables >> len(goal.space.coordinates)  # solving that would only undo it
        if relation == "=" and not is_tie and node.op is op.SUM and all(x.op is op.VARIABLE for x in node.args):
            spans = {x.data: abs(weight) * (goal.box[x.data][1] - goal.box[x.data][0]) for weight, x in node.terms()}
            if sum(span > 0 for span in spans.values()) >= fewest_terms:
                return ["eliminate", number, goal.space.name_of(max(reversed(spans), key=spans.__getitem__))]
    return None


def choose_argument(goal: Goal, sample: Sample) -> Step | None:
    """For a power, Abs or Max, the argument that is positive at a typical point."""
    node = goal.node
    if node.op in (op.ABS, op.MAX):
        chosen = max(node.args if node.op is op.MAX else (node.args[0], -node.args[0]), key=lambda a: sample(a) or 0)
    elif node.op in (op.RECIPROCAL, op.POWER) or isinstance(node.op, op.NaturalPower | op.Root):
        chosen = node.args[0]
    else:
        return None
    return ["argument", write(goal.space, chosen)]
