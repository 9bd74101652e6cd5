"""Fewer and simpler coordinates: a part of the goal whose variables occur nowhere else becomes a coordinate itself.

Many agents that act through one sum then cost one dimension, and a multilinear payoff of sigmoids is multilinear.
"""

from flint import fmpq

from certify.kernel.expressions.graph import Node, bit_set, ordered
from certify.kernel.expressions.numbers import ONE, ZERO, write_number
from certify.kernel.expressions.operators import SUM, VARIABLE
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.goal import Given, Goal
from certify.kernel.goals.rules import Step
from certify.prover.descent import Descent
from certify.prover.frame import Frame
from certify.prover.outcomes import Point
from certify.prover.precise import rational_range
from certify.prover.text import write

Group = list[tuple[fmpq, Node]]


def lift(checker: Checker, goal: Goal) -> Step | None:
    (root,) = goal.pinned(goal.node)
    graph, nodes = root.graph, ordered([root], root.variables)
    replaced: dict[Node, Node] = {}
    lifts: list[list[str]] = []
    for group, _ in _groups(goal, nodes):
        part = graph.sum(group)
        if ends := rational_range(checker, part, goal.box):
            replaced |= {node: graph.constant(ZERO) for _, node in group}
            replaced[group[0][1]] = graph.variable(len(goal.box) + len(lifts))
            lifts.append([write(goal.space, part), *map(write_number, ends)])
    return ["rewrite", write(goal.space, replace(root, replaced)), lifts] if lifts else None


def dimensions_saved(goal: Goal) -> int:
    """About how many fewer coordinates would need cuts after `lift`."""
    moving, saved = bit_set(goal.moving(goal.node.variables)), 0
    for group, parents in _groups(goal, ordered([goal.node], moving)):
        if parents == [goal.node] and goal.node.op is SUM:
            saved += sum((node.variables & moving).bit_count() for _, node in group if node.op is not VARIABLE)
        else:
            saved += sum((node.variables & moving).bit_count() for _, node in group) - 1
    return saved


def unlift(goal: Goal, step: Step, point: Point) -> Point:
    """A point of the goal's own box where the lifts of `step` have about the values that they have in `point`."""
    lifts = step[2]
    equations = [Given(goal.read(text) - point[len(goal.box) + k], "=") for k, (text, _, _) in enumerate(lifts)]
    frame = Frame(goal._replace(given=(*goal.given, *equations)))
    return frame.to_point(Descent(frame).restore(frame.from_point(point)[:, None], rounds=30)[0][:, 0])


def replace(root: Node, replaced: dict[Node, Node]) -> Node:
    new = dict(replaced)
    for node in ordered([root], root.variables):
        if node not in new and node.args:
            new[node] = root.graph.rebuild(node, [new.get(argument, argument) for argument in node.args])
    return new.get(root, root)


def _groups(goal: Goal, nodes: list[Node]) -> list[tuple[Group, list[Node]]]:
    """Weighted sums, the first weight being 1, whose variables reach the goal only through that sum, and their parents.

    `nodes` are those that move.
    """
    parents: dict[Node, list[Node]] = {node: [] for node in nodes}
    for node in nodes:
        for argument in node.args:
            if argument in parents:
                parents[argument].append(node)
    # In a closed node each variable occurs once and only there, so its plain range is exact.
    closed: set[Node] = set()
    constrained = goal.constrained
    for node in nodes:
        if node.op is VARIABLE:
            if not constrained & node.variables:
                closed.add(node)
        elif all(a in closed and len(parents[a]) == 1 for a in node.args if a in parents):
            closed.add(node)
    if closed.issuperset(nodes):  # its range is exact already, but a witness is easier to find among the innermost sums
        closed = {node for node in closed if node.op is VARIABLE}
    siblings: dict[object, list[Node]] = {}
    for node in nodes:
        if node in closed and parents[node] and parents[node][0] not in closed:
            in_sums = all(parent.op is SUM for parent in parents[node])
            siblings.setdefault(tuple(parents[node]) if in_sums else node, []).append(node)
    groups = []
    for members in siblings.values():
        for group in _proportional(members, parents[members[0]]):
            if len(group) > 1 or _worth_lifting(group[0][1], len(parents[members[0]])):
                groups.append((group, parents[members[0]]))
    return groups


def _proportional(members: list[Node], sums: list[Node]) -> list[Group]:
    """Those terms whose weights are in the same proportions in all of `sums`."""
    if len(members) == 1:
        return [[(ONE, members[0])]]
    first, *others = (dict(zip(total.args, total.data[1], strict=True)) for total in sums)
    columns: dict[object, list[Node]] = {}
    for node in members:
        columns.setdefault(tuple(str(weights[node] / first[node]) for weights in others), []).append(node)
    return [[(first[node] / first[column[0]], node) for node in column] for column in columns.values()]


def _worth_lifting(node: Node, uses: int) -> bool:
    affine = node.op is VARIABLE or (node.op is SUM and all(argument.op is VARIABLE for argument in node.args))
    return node.variables.bit_count() > 1 or (uses > 1 and not affine)
