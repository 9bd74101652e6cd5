"""Proving obligations that a question has built around a function of its own, and knows a good first step for."""

from collections.abc import Callable, Iterable
from contextlib import suppress

from certify.kernel.claims.obligations import Obligation, distinct
from certify.kernel.errors import InputError, Rejected
from certify.kernel.expressions.algebra import Algebra
from certify.kernel.expressions.graph import ordered
from certify.kernel.goals import rules
from certify.kernel.goals.goal import Goal
from certify.kernel.goals.rules import Step
from certify.numerics.boxes import corners
from certify.numerics.program import FloatProgram

from .obligations import Proofs, Search
from .outcomes import Disproved, Stuck
from .precise import closes_at_once
from .tactics.separating import may_separate, separate
from .tactics.simplifying import unrelated_hypotheses
from .witnesses import IDENTICALLY_ZERO

MAX_EXPANDED, EXPANSION_BUDGET = 400, 300_000
PART_WORK = 1_500_000

# Gives a step with one subgoal, or none.
Opening = Callable[[Obligation], Step | None]


def prove_after(opening: Opening, search: Search, obligations: Iterable[Obligation]) -> Proofs:
    """Like `Search.prove`, but each goal first takes its opening step, and then tries two direct proofs."""
    pending, direct, first_steps = [], Proofs(), {}
    for obligation in distinct(obligations):
        search.checker.check_time()
        label, goal = obligation.label, obligation.goal
        if closes_at_once(search.checker, goal):
            continue
        with suppress(Rejected, InputError, Disproved, Stuck):
            if step := opening(obligation):
                (goal,) = rules.apply(search.checker, goal, step)
                first_steps[label] = step
            if proof := _evident(goal):
                direct[label] = proof
            elif not obligation.key.condition and may_separate(goal):
                direct[label] = _by_parts(search, goal)
        pending.append(obligation._replace(goal=goal))
    proofs = search.prove(pending, direct)
    return proofs | {label: [step, *proofs.get(label, [["enclose"]])] for label, step in first_steps.items()}


def forgetting_unrelated(obligation: Obligation) -> Step | None:
    """For a goal that is true without the hypotheses on other variables, which would only slow the prover."""
    goal = obligation.goal
    if obligation.key.condition or goal.lemmas or not goal.node.variables:
        return None
    numbers = unrelated_hypotheses(goal, goal.node.variables)
    return ["forget", numbers] if numbers else None


def to_corner(goal: Goal, kept: str) -> Step:
    """Moves each coordinate but one to the end that its slope at the middle of the box makes the worst."""
    space, gradient = goal.space, goal.space.graph.gradient(goal.node)
    others = [i for i in goal.moving(goal.node.variables) if i < len(space.coordinates) and space.name_of(i) != kept]
    low, high = corners(goal.box)
    slopes = FloatProgram([gradient[i] for i in others], range(len(low))).values((low + high) / 2)
    rising = [space.name_of(i) for i, (slope,) in zip(others, slopes, strict=True) if slope >= 0]
    return ["monotone", rising, [name for name in map(space.name_of, others) if name not in rising]]


def _evident(goal: Goal) -> list[Step] | None:
    """The proof of a goal that is one of its hypotheses, or that is 0 >= 0 once it is multiplied out."""
    for number, (node, relation) in enumerate(goal.given, 1):
        if node is goal.node and (relation == ">" or not goal.strict):
            return [["combine", [["given", number]], [["1", [1]]]]]
    if not goal.strict and goal.node.variables and len(ordered([goal.node])) < MAX_EXPANDED:
        with suppress(Rejected):
            algebra = Algebra([goal.node], EXPANSION_BUDGET)
            if algebra.is_zero(algebra.of[goal.node]):
                return IDENTICALLY_ZERO
    return None


def _by_parts(search: Search, goal: Goal) -> list[Step]:
    steps, parts = separate(search.checker, goal)
    for part in parts:
        foreign = [k for k, given in enumerate(part.given, 1) if given.node.variables & ~part.node.variables]
        (alone,) = rules.forget(search.checker, part, foreign)
        steps += [["forget", foreign], *search.prove_goal(alone, PART_WORK)]
    return steps
