"""Fewer and simpler coordinates: a part of the goal whose variables occur nowhere else becomes a coordinate itself.

Many agents that act through one sum then cost one dimension, and a multilinear payoff of sigmoids is multilinear.
"""

from flint import fmpq

from certify.kernel.expressions.arithmetic import LADDER
from certify.kernel.expressions.graph import Node, ordered
from certify.kernel.expressions.numbers import ONE, ZERO, write_number
from certify.kernel.expressions.operators import SUM, VARIABLE
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.goal import Given, Goal
from certify.kernel.goals.rules import Step
from certify.numerics.rationals import outward
from certify.prover.descent import Descent
from certify.prover.frame import Frame
from certify.prover.outcomes import Point
from certify.prover.text import write


def lift(checker: Checker, goal: Goal) -> Step | None:
    (root,) = goal.pinned(goal.node)
    graph, nodes = root.graph, ordered([root], root.variables)
    replaced: dict[Node, Node] = {}
    lifts: list[list[str]] = []
    LADDER[1].activate()
    for group in _groups(goal, nodes):
        part = graph.sum(group)
        if ends := outward(*checker.program((part,)).enclose(LADDER[1], goal.box)[0]):
            replaced |= {node: graph.constant(ZERO) for _, node in group}
            replaced[group[0][1]] = graph.variable(len(goal.box) + len(lifts))
            lifts.append([write(goal.space, part), *map(write_number, ends)])
    return ["rewrite", write(goal.space, replace(root, replaced)), lifts] if lifts else None


def unlift(goal: Goal, step: Step, point: Point) -> Point:
    """A point of the goal's own box where the lifts of `step` have about the values that they have in `point`."""
    lifts = step[2] if len(step) > 2 else []
    equations = [Given(goal.read(text) - point[len(goal.box) + k], "=") for k, (text, _, _) in enumerate(lifts)]
    frame = Frame(goal._replace(given=(*goal.given, *equations)))
    return frame.to_point(Descent(frame).restore(frame.from_point(point)[:, None], rounds=30)[0][:, 0])


def replace(root: Node, replaced: dict[Node, Node]) -> Node:
    new = dict(replaced)
    for node in ordered([root], root.variables):
        if node not in new and node.args:
            new[node] = root.graph.rebuild(node, [new.get(argument, argument) for argument in node.args])
    return new.get(root, root)


def _groups(goal: Goal, nodes: list[Node]) -> list[list[tuple[fmpq, Node]]]:
    """Weighted sums, the first weight being 1, whose variables reach the goal only through that sum."""
    parents: dict[Node, list[tuple[Node, fmpq]]] = {node: [] for node in nodes}
    for node in nodes:
        for weight, argument in node.terms() if node.op is SUM else [(ONE, a) for a in node.args]:
            if argument.variables:
                parents[argument].append((node, weight))
    # In a closed node each variable occurs once and only there, so its plain range is exact.
    closed: set[Node] = set()
    for node in nodes:
        if node.op is VARIABLE:
            if not goal.constrained & node.variables:
                closed.add(node)
        elif all(a in closed and len(parents[a]) == 1 for a in node.args if a.variables):
            closed.add(node)
    columns: dict[object, list[tuple[fmpq, Node]]] = {}
    for node in nodes:
        uses = parents[node]
        if node in closed and uses and uses[0][0] not in closed:
            in_sums = all(parent.op is SUM for parent, _ in uses)
            key = tuple((parent, str(weight / uses[0][1])) for parent, weight in uses) if in_sums else node
            columns.setdefault(key, []).append((uses[0][1], node))
    groups = [[(weight / group[0][0], node) for weight, node in group] for group in columns.values()]
    return [group for group in groups if len(group) > 1 or _worth_lifting(group[0][1], len(parents[group[0][1]]))]


def _worth_lifting(node: Node, uses: int) -> bool:
    affine = node.op is VARIABLE or (node.op is SUM and all(argument.op is VARIABLE for argument in node.args))
    return node.variables.bit_count() > 1 or (uses > 1 and not affine)
