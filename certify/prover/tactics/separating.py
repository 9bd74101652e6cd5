"""Splits a goal with logarithms into a part for each group of variables.

An entropy falls one player at a time: denominators cancel, and leave a sum over the players. A multiplier stands in for
each hypothesis that links them.
"""

from collections.abc import Sequence
from itertools import count

import numpy as np
from flint import fmpq

from certify.kernel.expressions.graph import Node, ordered
from certify.kernel.expressions.numbers import ONE
from certify.kernel.expressions.operators import LOG, RECIPROCAL, SUM
from certify.kernel.goals import rules
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.goal import Goal
from certify.numerics.decimals import between, roughly
from certify.numerics.lp import LinearProgram, Status
from certify.numerics.program import Array, FloatProgram
from certify.prover.descent import Descent, lowest_point
from certify.prover.frame import Frame
from certify.prover.outcomes import Stuck
from certify.prover.text import write

from .polynomials import Combination, Expansion, Factor

MAX_NODES = 2000
CAUTION = 0.75  # the best multipliers leave nothing to spare at the boundary
SAMPLES, ROUNDS = 600, 3


def may_separate(goal: Goal) -> bool:
    if not goal.given:
        return False
    nodes = ordered([goal.node, *(given.node for given in goal.given)])
    return len(nodes) <= MAX_NODES and any(node.op is LOG for node in nodes)


def separate(checker: Checker, goal: Goal) -> tuple[list[rules.Step], list[Goal]]:
    """The steps, and the parts that they leave. Raises Stuck."""
    steps = _cancelled(goal)
    for step in steps:
        (goal,) = rules.apply(checker, goal, step)
    combination = _separated(goal)
    return [*steps, combination], rules.apply(checker, goal, combination)


def _cancelled(goal: Goal) -> list[rules.Step]:
    """The rewriting, if any is needed, that leaves no reciprocal."""
    if not any(node.op is RECIPROCAL for node in ordered([goal.node])):
        return []
    expansion = Expansion(goal._replace(given=()))
    numerator, denominator = expansion.fraction(expansion.target)
    quotient, remainder = divmod(numerator, denominator)
    if not remainder.is_zero():
        raise Stuck("a denominator does not cancel")
    return [["rewrite", expansion.text(quotient)]]


def _groups(nodes: Sequence[Node]) -> list[int]:
    """The smallest sets of variables such that each term of `nodes` is within one."""
    groups: list[int] = []
    for term in (term for node in nodes for term in (node.args if node.op is SUM else [node]) if term.variables):
        joined = term.variables | sum(group for group in groups if group & term.variables)
        groups = [*(group for group in groups if not group & joined), joined]
    return groups


def _within(node: Node, group: int) -> Node:
    terms = node.terms() if node.op is SUM else [(ONE, node)]
    return node.graph.sum((weight, term) for weight, term in terms if term.variables & group)


def _constant(node: Node) -> Node:
    return node - _within(node, node.variables)


def _values(nodes: Sequence[Node], points: Array) -> Array:
    return FloatProgram(nodes, range(len(points))).values(points)


def _separated(goal: Goal) -> rules.Step:
    """The goal as multiples of the hypotheses that link the groups, plus a positive part for each group."""
    graph, groups = goal.space.graph, _groups([goal.node, *(given.node for given in goal.given)])
    links = {k: g for k, g in enumerate(goal.given, 1) if not any(g.node.variables | own == own for own in groups)}
    if not links or goal.node.op is not SUM or not goal.node.variables:
        raise Stuck("the goal is not a sum over linked groups")
    unlinked = goal._replace(given=tuple(given for given in goal.given if given not in links.values()))
    nodes = [goal.node, *(given.node for given in links.values())]
    points = _samples(unlinked.about(graph.sum(zip(map(fmpq, count(1)), nodes, strict=False)), False))
    for _ in range(ROUNDS):
        multipliers = _multipliers(nodes, groups, [given.relation == "=" for given in links.values()], points)
        rest = graph.sum(zip([ONE, *(-m for m in multipliers)], nodes, strict=True))
        parts = [_within(rest, group) for group in groups]
        lows, places = zip(*(lowest_point(unlinked, part) for part in parts), strict=True)
        points = np.hstack([points, *places])
    room = (_values([_constant(rest)], points[:, :1])[0, 0] + sum(lows)) / len(parts)
    if not 0 < room < np.inf:
        raise Stuck("the parts leave no room")
    combination = Combination()
    for (number, given), multiplier in zip(links.items(), multipliers, strict=True):
        if multiplier:
            sign: list[Factor] = [("any", "-1")] if given.relation == "=" and multiplier < 0 else []
            combination.add(abs(multiplier), [("given", number), *sign])
    shifted = [part - between(low - room, low - 0.99 * room) for part, low in zip(parts[:-1], lows, strict=False)]
    for part in [*shifted, rest - graph.sum((ONE, part) for part in shifted)]:
        combination.add(ONE, [("positive", _by_logarithms(goal.about(part, True)))])
    return combination.step()


def _samples(goal: Goal) -> Array:
    """Points that meet the hypotheses, many of them on the boundary."""
    frame = Frame(goal)
    unit = np.random.default_rng(0).uniform(-0.1, 1.1, (len(frame.variables), SAMPLES)).clip(0, 1)
    unit, values, _ = Descent(frame).restore(unit, rounds=10)
    if not np.isfinite(values).any():
        raise Stuck("no point meets the hypotheses")
    return frame.coordinates(unit[:, np.isfinite(values)])


def _by_logarithms(goal: Goal) -> str:
    """The goal with each logarithm written once, which bounds it well where an argument nears 0."""
    expansion, terms = Expansion(goal._replace(given=())), []
    rest = expansion.target
    for k, atom in enumerate(expansion.atoms):
        if atom.op is LOG:
            factor, rest = divmod(rest, expansion.ring.gen(k))
            terms.append(f"({expansion.text(factor)})*{write(goal.space, atom)}")
    return " + ".join([*terms, f"({expansion.text(rest)})"])


def _multipliers(
    nodes: Sequence[Node], groups: Sequence[int], is_equation: Sequence[bool], points: Array
) -> list[fmpq]:
    """Those of nodes[1:] that make the sum of the groups' least values at `points` greatest."""
    rows, limits = [], []
    for k, group in enumerate(groups):
        values = _values([_within(node, group) for node in nodes], points)
        rows.append(np.hstack([values[1:].T, np.tile(np.eye(len(groups))[k], (points.shape[1], 1))]))
        limits.append(values[0])
    cost = np.append(_values(list(map(_constant, nodes[1:])), points[:, :1])[:, 0], -np.ones(len(groups)))
    low = np.append(np.where(is_equation, -1e6, 0), np.full(len(groups), -np.inf))
    high = np.append(np.full(len(is_equation), 1e6), np.full(len(groups), np.inf))
    solution = LinearProgram(np.vstack(rows), (-np.inf, np.concatenate(limits)), (low, high)).minimise(cost, 1)
    if solution.status is not Status.OPTIMAL:
        raise Stuck("no multipliers were found")
    return [roughly(CAUTION * value, 4) for value in solution.point[: len(is_equation)]]
