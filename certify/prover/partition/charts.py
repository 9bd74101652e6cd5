"""The coordinates in which a goal is partitioned."""

from collections import defaultdict
from collections.abc import Sequence
from functools import reduce
from math import isnan
from operator import or_
from typing import Any

import numpy as np
from flint import fmpq

from certify.kernel.bounds.batch import MAX_WEIGHT_BITS, nearest_float
from certify.kernel.bounds.quotient import QUOTIENT, as_quotient
from certify.kernel.expressions.graph import Node, bit_set, indices, ordered
from certify.kernel.expressions.numbers import write_number
from certify.kernel.expressions.operators import SUM, VARIABLE
from certify.kernel.goals.cells import Chart
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.goal import Goal
from certify.kernel.goals.partition import MAX_FORM_SLOPES
from certify.numerics.program import Array, FloatProgram
from certify.numerics.rationals import approximate, exact
from certify.prover.outcomes import Point
from certify.prover.precise import rational_range
from certify.prover.text import write

MAX_COORDINATES_OF_FORMS = 40


def chart_goals(checker: Checker, goals: Sequence[Goal], may_lift: bool) -> list[Chart]:
    """Goals that are charted together lift the same nodes, so that they can share a layout."""
    nodes = [ordered(_roots(goal)) for goal in goals]
    gates = _gates(goals, nodes) if may_lift else set()
    known: dict[object, tuple[fmpq, fmpq] | None] = {}
    charts = []
    for goal, own in zip(goals, nodes, strict=True):
        sides = {}
        for gate in (node for node in own if node in gates):
            key = gate, goal.box[gate.variables.bit_length() - 1]
            if key not in known:
                known[key] = rational_range(checker, gate, goal.box)
            if (side := known[key]) is not None:
                sides[gate] = side
        inner = ordered(_roots(goal), stop=sides) if sides else own
        sides |= {node: goal.box[node.data] for node in inner if node.op is VARIABLE}
        coordinates = sorted(sides, key=lambda node: (node.variables, node.id))
        is_small = len(sides) <= MAX_COORDINATES_OF_FORMS and len(sides) * (len(sides) + len(inner)) <= MAX_FORM_SLOPES
        use_forms = is_small and _hides_cancellation(inner)
        charts.append(Chart(goal, coordinates, tuple(sides[node] for node in coordinates), use_forms))
    return charts


def _roots(goal: Goal) -> list[Node]:
    return [goal.node, *(given.node for given in goal.given)]


def _gates(goals: Sequence[Goal], nodes: list[list[Node]]) -> set[Node]:
    """Functions of one variable through which alone it acts, as a sigmoid often is. Their ranges lose nothing."""
    parents: defaultdict[Node, set[Node | None]] = defaultdict(set)
    for goal, own in zip(goals, nodes, strict=True):
        moving = bit_set(goal.moving(goal.node.variables | goal.constrained))
        for root in _roots(goal):
            parents[root].add(None)
        for node in own:
            for argument in node.args:
                if argument.variables & moving:
                    parents[argument].add(node)
    gates = set()
    for variable in [node for node in parents if node.op is VARIABLE]:
        node = gate = variable
        while len(parents[node]) == 1:
            (parent,) = parents[node]
            if parent is None or parent.variables != variable.variables:
                break
            node = parent
            if node.op is not SUM:
                gate = node
        if gate is not variable:
            gates.add(gate)
    return gates


def _hides_cancellation(nodes: list[Node]) -> bool:
    """Whether some operation has an argument in which a variable occurs twice, so that its plain range is too wide."""
    loose: set[Node] = set()
    for node in nodes:
        if node.op is not SUM and (not loose.isdisjoint(node.args) or as_quotient(node, ())[0] is QUOTIENT):
            return True
        sets = [argument.variables for argument in node.args]
        if sum(sets) != reduce(or_, sets, 0) or not loose.isdisjoint(node.args):
            loose.add(node)
    return False


def fits_floats(chart: Chart) -> bool:
    """Whether no constant is too large or too small for floats to be of any use."""
    numbers = [end for side in chart.sides for end in side]
    numbers += [weight for node in chart.inner if node.op is SUM for weight in (node.data[0], *node.data[1])]
    return all(number.height_bits() < MAX_WEIGHT_BITS or not isnan(nearest_float(number)) for number in numbers)


def is_lifted(chart: Chart) -> bool:
    return any(node.op is not VARIABLE for node in chart.coordinates)


def coordinate_hints(chart: Chart) -> list[Any]:
    space = chart.goal.space
    return [
        space.name_of(node.data) if node.op is VARIABLE else [write(space, node), *map(write_number, side)]
        for node, side in zip(chart.coordinates, chart.sides, strict=True)
    ]


def to_point(chart: Chart, shares: Array) -> Point:
    """The point that is these shares of the way along each side, or one close to it if nodes are lifted."""
    point = {}
    for node, (low, high), share in zip(chart.coordinates, chart.sides, shares, strict=True):
        value = low + (high - low) * exact(share)
        (index,) = indices(node.variables)
        if node.op is not VARIABLE:
            low, high = chart.goal.box[index]
            places = np.linspace(approximate(low), approximate(high), 257)
            misses = abs(FloatProgram([node], [index]).values(places[None])[0] - approximate(value))
            value = low + (high - low) * fmpq(int(np.nan_to_num(misses, nan=np.inf).argmin()), 256)
        point[index] = value
    return point
