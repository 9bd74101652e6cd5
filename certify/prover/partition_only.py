"""Proves goals by partitioning alone, with no tactics and no exact witnesses.

That suits goals whose values span many orders of magnitude. To a survey they look tight, and call for algebra in vain.
"""

from collections.abc import Sequence

from certify.kernel.claims.obligations import Obligation
from certify.kernel.goals.goal import Goal

from .obligations import Proofs, Search
from .outcomes import Point
from .partition.charts import chart_goals
from .partition.forest import Forest
from .witnesses import value_at

ROUND = 200_000.0  # microseconds of work on each goal


def prove_by_partition(search: Search, obligations: Sequence[Obligation]) -> tuple[Proofs, list[Obligation]]:
    """The proofs of those that floats settle, and those that look false."""
    forest, proofs, false = Forest(search.checker, search.workers), Proofs(), list[Obligation]()
    charts = chart_goals(search.checker, [obligation.goal for obligation in obligations], True)
    owners = dict(zip(map(forest.plant, charts), obligations, strict=True))
    while growing := [partition for partition in owners if not partition.is_complete and not partition.has_doubts]:
        for partition, point in forest.grow(dict.fromkeys(growing, ROUND)):
            if partition in owners and _meets_hypotheses(search, owners[partition].goal, point):
                false.append(owners.pop(partition))
            partition.is_watched = False
        search.progress(len(obligations) - len(growing), len(obligations))
    for partition, obligation in owners.items():
        if partition.is_complete:
            proofs[obligation.label] = forest.proof(partition)
        elif obligation.goal.given and not partition.is_watched:
            false.append(obligation)
    return proofs, false


def _meets_hypotheses(search: Search, goal: Goal, point: Point) -> bool:
    return all((value_at(search.checker, goal, given.node, point) or 0) >= 0 for given in goal.given)
