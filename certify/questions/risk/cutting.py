"""Proves the goals of decrease by partitioning alone.

Their values span many orders of magnitude, so to the prover's survey each looks tight, and calls for algebra in vain.
"""

from collections.abc import Sequence

from certify.kernel.claims.obligations import Obligation
from certify.kernel.expressions.graph import Node
from certify.kernel.goals.goal import Goal
from certify.kernel.goals.rules import Step
from certify.prover.obligations import Proofs, Search
from certify.prover.outcomes import Point, Undecided
from certify.prover.partition.charts import chart_goals
from certify.prover.partition.forest import Forest
from certify.prover.witnesses import value_at

ROUND = 200_000.0  # microseconds of work on each goal


class LooksFalse(Undecided):
    def __init__(self, obligations: Sequence[Obligation]) -> None:
        super().__init__(f"The goal '{obligations[0].label}' fails between the samples.")
        self.obligations = obligations


class Partitions:
    """Keeps its proofs, so that only the barriers that change are proved again."""

    def __init__(self) -> None:
        self._proofs: dict[tuple[str, Node], list[Step]] = {}

    def prove(self, obligations: Sequence[Obligation], search: Search) -> Proofs:
        """The proofs of those that floats settle. Raises LooksFalse."""
        new = [each for each in obligations if (each.label, each.goal.node) not in self._proofs]
        forest, false = Forest(search.checker, search.workers), list[Obligation]()
        charts = chart_goals(search.checker, [obligation.goal for obligation in new], True)
        owners = {forest.plant(chart): obligation for chart, obligation in zip(charts, new, strict=True)}
        while growing := [own for own in owners if len(own.cells.places) and not len(own.doubtful.places)]:
            for partition, point in forest.grow(dict.fromkeys(growing, ROUND)):
                if partition in owners and _meets_hypotheses(search, owners[partition].goal, point):
                    false.append(owners.pop(partition))
                partition.is_watched = False
            search.progress(len(new) - len(growing), len(new))
        for partition, obligation in owners.items():
            if partition.is_complete:
                self._proofs[obligation.label, obligation.goal.node] = forest.proof(partition)
            elif obligation.goal.given and not partition.is_watched:
                false.append(obligation)
        if false:
            raise LooksFalse(false)
        keys = ((obligation.label, obligation.goal.node) for obligation in obligations)
        return {key[0]: self._proofs[key] for key in keys if key in self._proofs}


def _meets_hypotheses(search: Search, goal: Goal, point: Point) -> bool:
    return all((value_at(search.checker, goal, given.node, point) or 0) >= 0 for given in goal.given)
