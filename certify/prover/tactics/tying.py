"""A sum that feeds nonlinear operators becomes a coordinate of its own, tied to its terms by an equation.

Splitting that one coordinate then does what would take splits of every term, and a multiplier keeps the link.
"""

from flint import fmpq

from certify.kernel.expressions.graph import Node, ordered
from certify.kernel.expressions.numbers import write_number
from certify.kernel.expressions.operators import MUL, SUM
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.goal import Goal
from certify.kernel.goals.rules import Step
from certify.prover.precise import rational_range
from certify.prover.text import write

from .lifting import replace

MAX_TIES = 2


def tie(checker: Checker, goal: Goal) -> Step | None:
    (root,) = goal.pinned(goal.node)
    graph, nodes = root.graph, ordered([root], root.variables)
    # Sums that differ only by a scale and a constant share one form.
    forms: dict[Node, list[tuple[Node, fmpq]]] = {}
    curved = set()
    for node in nodes:
        for argument in node.args if node.op is not SUM else ():
            if argument.op is SUM and len(argument.args) > 1 and argument.variables.bit_count() >= 3:
                scale = argument.data[1][0]
                form = graph.sum([(weight / scale, term) for weight, term in argument.terms()])
                forms.setdefault(form, []).append((argument, scale))
                if node.op is not MUL:
                    curved.add(form)
    if not 0 < len(curved) <= MAX_TIES:
        return None
    replaced: dict[Node, Node] = {}
    lifts: list[list[str]] = []
    for form in (form for form in forms if form in curved):
        if (ends := rational_range(checker, form, goal.box)) is None:
            return None
        tied = graph.variable(len(goal.box) + len(lifts))
        replaced |= {node: graph.sum([(scale, tied)], node.data[0]) for node, scale in forms[form]}
        lifts.append([write(goal.space, form), *map(write_number, ends)])
    return ["rewrite", write(goal.space, replace(root, replaced)), lifts, True]
