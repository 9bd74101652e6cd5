"""First steps for the goals of a chain that have too many dimensions to partition.

An entropy falls one player at a time: denominators cancel, and leave a sum over the players. And the worst point for a
wall of a shrinking box is often at a corner.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np
from flint import fmpq

from certify.kernel.claims.obligations import Obligation
from certify.kernel.errors import InputError, Rejected
from certify.kernel.expressions.graph import Node, ordered
from certify.kernel.expressions.numbers import ONE, read_number
from certify.kernel.expressions.operators import LOG, RECIPROCAL, SUM
from certify.kernel.goals import rules
from certify.kernel.goals.goal import Goal
from certify.numerics.lp import LinearProgram, Status
from certify.numerics.program import Array
from certify.prover.obligations import Proofs, Search
from certify.prover.outcomes import Disproved, Stuck
from certify.prover.tactics.polynomials import Combination, Expansion
from certify.prover.text import write

from .cloud import Area, decimal, evaluator, rounded

MAX_NODES = 2000
CAUTION = 0.75  # the best multipliers leave nothing to spare at the boundary
WORK = 1_500_000  # for one player's part


class Shortcuts(Search):
    """A search that takes those steps where they apply."""

    def __init__(self, search: Search) -> None:
        vars(self).update(vars(search))

    def prove(self, obligations: Iterable[Obligation], known: Proofs | None = None) -> Proofs:
        pending, known, first_steps = [], dict(known or {}), {}
        for obligation in obligations:
            goal = obligation.goal
            with suppress(Rejected, InputError, Disproved, Stuck):
                if obligation.key.purpose == "keeps up":
                    step = _to_corner(goal, str(obligation.key.about[0]))
                    (goal,), first_steps[obligation.label] = rules.apply(self.checker, goal, step), step
                elif not obligation.key.condition and _has_logarithm(goal):
                    known[obligation.label] = self._by_parts(goal)
            pending.append(obligation._replace(goal=goal))
        proofs = super().prove(pending, known)
        return proofs | {label: [step, *proofs.get(label, [["enclose"]])] for label, step in first_steps.items()}

    def _by_parts(self, goal: Goal) -> list[rules.Step]:
        steps = _cancelled(goal)
        for step in steps:
            (goal,) = rules.apply(self.checker, goal, step)
        steps.append(_separated(goal))
        for part in rules.apply(self.checker, goal, steps[-1]):
            foreign = [k for k, given in enumerate(part.given, 1) if given.node.variables & ~part.node.variables]
            (alone,) = rules.forget(self.checker, part, foreign)
            steps += [["forget", foreign], *self.prove_goal(alone, WORK)]
        return steps


def _to_corner(goal: Goal, own: str) -> rules.Step:
    """Moves each other variable to the end that its slope at the middle of the box makes the worst."""
    space, area = goal.space, Area(goal)
    others = [i for i in goal.moving(goal.node.variables) if i < len(space.coordinates) and space.name_of(i) != own]
    gradient = space.graph.gradient(goal.node)
    slopes = evaluator([*(gradient[i] for i in others), goal.node], len(goal.box))((area.low + area.high) / 2)[:-1, 0]
    rising = [space.name_of(i) for i, slope in zip(others, slopes, strict=True) if slope >= 0]
    return ["monotone", rising, [name for name in map(space.name_of, others) if name not in rising]]


def _has_logarithm(goal: Goal) -> bool:
    nodes = ordered([goal.node, *(given.node for given in goal.given)])
    return len(nodes) <= MAX_NODES and any(node.op is LOG for node in nodes)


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


def _separated(goal: Goal) -> rules.Step:
    """The goal as multiples of the hypotheses that link the groups, plus a positive part for each group."""
    groups = _groups([goal.node, *(given.node for given in goal.given)])
    if len(groups) < 2 or goal.node.op is not SUM or not goal.node.variables:
        raise Stuck("the goal is not a sum over groups")
    links = {k: g for k, g in enumerate(goal.given, 1) if not any(g.node.variables | own == own for own in groups)}
    area = Area(goal._replace(given=tuple(given for given in goal.given if given not in links.values())))
    nodes, random = [goal.node, *(given.node for given in links.values())], np.random.default_rng(0)
    points = area.sample(random, area.low, 600)
    for _ in range(3):
        multipliers = _multipliers(nodes, groups, [given.relation == "=" for given in links.values()], points)
        rest = goal.space.graph.sum(zip([ONE, *(-m for m in multipliers)], nodes, strict=True))
        parts = [_within(rest, group) for group in groups]
        lows = [area.least(part) for part in parts]
        points = np.hstack([points, *(where for _, where in lows)])
    room = evaluator([rest - goal.space.graph.sum((ONE, part) for part in parts)], len(points))(area.low)[0, 0]
    if not 0 < (room := (room + sum(least for least, _ in lows)) / len(parts)) < np.inf:
        raise Stuck("the parts leave no room")
    combination = Combination()
    for (number, given), multiplier in zip(links.items(), multipliers, strict=True):
        if multiplier:
            sign: list[tuple[str, str | int]] = [("any", "-1")] if given.relation == "=" and multiplier < 0 else []
            combination.add(abs(multiplier), [("given", number), *sign])
    shifted = [part - decimal(low - room, low - 0.99 * room) for part, (low, _) in zip(parts, lows, strict=True)][:-1]
    for part in [*shifted, rest - goal.space.graph.sum((ONE, part) for part in shifted)]:
        combination.add(ONE, [("positive", _by_logarithms(goal.about(part, True)))])
    return combination.step()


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
    count, graph, rows, limits = len(is_equation), nodes[0].graph, [], []
    for k, group in enumerate(groups):
        values = evaluator([_within(node, group) for node in nodes], len(points))(points)
        rows.append(np.hstack([values[1:].T, np.tile(np.eye(len(groups))[k], (points.shape[1], 1))]))
        limits.append(values[0])
    constants = [node - graph.sum((ONE, _within(node, group)) for group in groups) for node in nodes]
    cost = np.append(evaluator(constants, len(points))(points[:, :1])[1:, 0], -np.ones(len(groups)))
    low = np.append(np.where(is_equation, -1e6, 0)[:count], np.full(len(groups), -np.inf))
    high = np.append(np.full(count, 1e6), np.full(len(groups), np.inf))
    solution = LinearProgram(np.vstack(rows), (-np.inf, np.concatenate(limits)), (low, high)).minimise(cost, 1)
    if solution.status is not Status.OPTIMAL:
        raise Stuck("no multipliers were found")
    return [read_number(rounded(CAUTION * value, 4)) for value in solution.point[:count]]
