"""Steps for a goal that touches zero at a point and is not a polynomial, or is one only in some coordinates."""

from collections.abc import Iterator

from certify.kernel.errors import InputError, Rejected
from certify.kernel.expressions.graph import indices
from certify.kernel.expressions.numbers import ONE, write_number
from certify.kernel.goals.goal import Given, Goal
from certify.kernel.goals.rules import Step
from certify.numerics.rationals import simplest
from certify.prover.study import Study
from certify.prover.text import write

from .polynomials import Combination, Expansion, Factor

MAX_COORDINATES = 3


def _free(goal: Goal) -> list[int]:
    return goal.moving(goal.node.variables & ~goal.constrained)


def towards(study: Study) -> Iterator[Step]:
    """Follows a derivative down to the face that holds the lowest point, after a cut through it if it is on no face."""
    goal, lowest = study.goal, study.frame.to_point(study.survey.lowest)
    free = _free(goal)
    for index in free if len(free) <= MAX_COORDINATES else ():
        (low, high), name = goal.box[index], goal.space.name_of(index)
        reach = (high - low) / 10**4
        place = simplest(max(lowest[index] - reach, low), min(lowest[index] + reach, high))
        if min(lowest[index] - low, high - lowest[index]) <= reach:
            yield ["slope", name, "rising" if lowest[index] - low <= reach else "falling"]
        elif place.q <= 30:
            yield ["split", name, write_number(place)]


def between_ends(goal: Goal) -> Iterator[Step]:
    """A goal that is affine in a coordinate, such as a ranged parameter, is a mean of its values at the two ends.

    A strict goal needs a coordinate that reaches neither end, and one end that is positive. Which end may differ
    across the box, so halving the box is the last resort.
    """
    graph = goal.space.graph
    try:
        expansion = Expansion(goal)
    except (Rejected, InputError):
        return
    inner = [atom for k, atom in enumerate(expansion.atoms) if atom.args and k in expansion.used(expansion.target)]
    for index in reversed(list(indices(goal.node.variables)) if goal.strict else _free(goal)):
        x, (low, high) = graph.variable(index), goal.box[index]
        weights = [Given(high - x, ">"), Given(x - low, ">")]
        affine = x in expansion.atoms and expansion.target.degrees()[expansion.atoms.index(x)] == 1
        if not affine or any(atom.variables & x.variables for atom in inner):
            continue
        if goal.strict and not all(weight in goal.given for weight in weights):
            continue
        for positive in (low, high) if goal.strict else (None,):
            combination = Combination()
            for weight, end in zip(weights, (low, high), strict=True):
                value = write(goal.space, goal.within({index: (end, end)}).pinned(goal.node)[0])
                factors: list[Factor] = [("nonnegative", write(goal.space, weight.node)), ("nonnegative", value)]
                if end is positive:
                    factors = [("given", goal.given.index(weight) + 1), ("positive", value)]
                combination.add(ONE / (high - low), factors)
            yield combination.step()
        if goal.strict and (free := _free(goal)):
            yield ["split", goal.space.name_of(max(free, key=lambda i: goal.box[i][1] - goal.box[i][0]))]
        return
