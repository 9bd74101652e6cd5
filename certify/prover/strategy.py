"""The tactics that compete with plain partitioning. Work is in microseconds, estimated from sizes alone."""

from collections.abc import Callable
from math import inf
from typing import NamedTuple

from certify.kernel.goals.rules import Step

from .study import Study
from .tactics.convex_terms import above_tangents, is_lowest_inside
from .tactics.factoring import divide, expand, factor, has_one_denominator
from .tactics.gridding import Gridding
from .tactics.lifting import lift
from .tactics.maxima import has_maxima, open_maximum
from .tactics.premises import Proposals
from .tactics.products import handelman
from .tactics.quotients import factor_by_factor, has_nested_divisions, is_multiaffine, over_one_denominator
from .tactics.rescaling import cancel_scale, forget_region
from .tactics.simplifying import choose_argument, eliminate_by_equation, forget_unrelated
from .tactics.squares import sum_of_squares
from .tactics.tangency import between_ends, towards
from .tactics.tying import tie
from .tactics.walls import peel_walls, subtract_wall

MAX_DEPTH = 8
BRIEF, LONG = 400_000, 5_000_000


class Tactic(NamedTuple):
    """`propose` yields steps to try, and before each costly piece of its search the work that it will take.

    `entry` is the work before the first of those. For each unit of work on a goal's partition the tactic gets `share`,
    and the subgoals of one step get at most `most`.
    """

    propose: Callable[[Study], Proposals]
    entry: Callable[[Study], float]
    applies: Callable[[Study], object]
    share: float
    most: float = inf
    depth: int = 1  # that its subgoals add


def _one(find: Callable[[Study], Step | None]) -> Callable[[Study], Proposals]:
    def propose(study: Study) -> Proposals:
        if (step := find(study)) is not None:
            yield step

    return propose


def _free(study: Study) -> float:
    return 0


def _rewriting(study: Study) -> float:
    return 4000 + 150 * len(study.nodes)


def _expanding(study: Study) -> float:
    return study.expansion_work


def _always(study: Study) -> bool:
    return True


def _tight(study: Study) -> bool:
    return study.is_tight


def _tight_near_the_top(study: Study) -> bool:
    return study.is_tight and study.depth < 4


def _tight_or_constrained(study: Study) -> bool:
    return study.is_tight or bool(study.goal.given)


def _roomy_at_the_top(study: Study) -> bool:
    return not study.is_tight and study.depth == 0


def _roomy_on_a_box(study: Study) -> bool:
    return not study.is_tight and not study.goal.given


def _near_a_wall(study: Study) -> bool:
    return bool(study.goal.given) and study.depth == 0 and study.survey.least < 1e-3 * study.survey.scale


def _one_denominator(study: Study) -> bool:
    return _roomy_at_the_top(study) and has_one_denominator(study.goal.node)


def _tight_and_multiaffine(study: Study) -> bool:
    return study.is_tight and is_multiaffine(study.goal.node)


def _nested_divisions(study: Study) -> bool:
    return study.is_tight and has_nested_divisions(study.goal.node) and not has_maxima(study.goal)


def _squares(study: Study) -> Proposals:
    return sum_of_squares(study.goal, study.suspect_point)


def _products(study: Study) -> Proposals:
    return handelman(study.goal, study.suspect_point)


_factor = _one(lambda study: factor(study.goal, study.sample))
_expand = _one(lambda study: expand(study.goal))
_divide = _one(lambda study: divide(study.goal))

TACTICS = [
    # These leave a goal that is plainly simpler.
    Tactic(_one(lambda study: forget_unrelated(study.goal)), _free, lambda study: study.is_feasible, 8, depth=0),
    Tactic(_one(lambda study: choose_argument(study.goal, study.sample)), _free, _always, 8, depth=0),
    Tactic(_one(lambda study: forget_region(study.goal)), _free, _tight, 8, BRIEF, depth=0),
    Tactic(_one(lambda study: cancel_scale(study.goal, study.sample)), _free, _always, 8, depth=0),
    Tactic(_one(lambda study: eliminate_by_equation(study.goal)), _free, _tight, 1, LONG),
    # Algebra, for a margin near zero or a curved boundary.
    Tactic(_one(lambda study: ["corners"]), _free, _tight_and_multiaffine, 8, depth=0),
    Tactic(open_maximum, _free, _tight, 4, depth=0),
    Tactic(_one(lambda study: factor_by_factor(study.goal, study.sample)), _free, _tight, 4, LONG),
    Tactic(_one(lambda study: over_one_denominator(study.goal, study.sample)), _expanding, _nested_divisions, 8),
    Tactic(_factor, _expanding, _tight, 4, LONG),
    Tactic(_squares, _expanding, _tight_or_constrained, 1),
    Tactic(_one(subtract_wall), _expanding, _near_a_wall, 1, LONG),
    Tactic(_expand, _expanding, _tight, 1, BRIEF),
    Tactic(_divide, _expanding, _tight, 1, BRIEF),
    Tactic(_products, _expanding, _tight_or_constrained, 1),
    Tactic(lambda study: between_ends(study.goal), _expanding, _tight_near_the_top, 1 / 2, BRIEF),
    Tactic(towards, _free, lambda study: _tight_near_the_top(study) and not study.goal.strict, 1 / 2, BRIEF),
    Tactic(peel_walls, _expanding, lambda study: _tight(study) and study.goal.given and study.depth < 3, 1 / 2, BRIEF),
    # Structure, for a real margin.
    Tactic(_one(above_tangents), _rewriting, is_lowest_inside, 1),
    Tactic(lambda study: Gridding(study).proposals(), _free, _roomy_on_a_box, 2),
    Tactic(_factor, _expanding, _one_denominator, 1 / 2),
    Tactic(_one(lambda study: lift(study.checker, study.goal)), _rewriting, _roomy_at_the_top, 1 / 8),
    Tactic(_one(lambda study: tie(study.checker, study.goal)), _rewriting, _roomy_on_a_box, 1 / 4),
    Tactic(_squares, _expanding, _roomy_on_a_box, 1 / 4),
    Tactic(_expand, _expanding, _roomy_at_the_top, 1 / 16),
    Tactic(_factor, _expanding, _roomy_at_the_top, 1 / 16, LONG),
    Tactic(_divide, _expanding, _roomy_at_the_top, 1 / 16, LONG),
]
