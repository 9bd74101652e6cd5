"""Proves the goals of decrease by partitioning alone.

Their values span many orders of magnitude, so to the prover's survey each looks tight, and calls for algebra in vain.
"""

from collections.abc import Sequence

from certify.kernel.claims.obligations import Obligation
from certify.prover.obligations import Proofs, Search
from certify.prover.outcomes import Undecided
from certify.prover.partition.charts import chart_goals
from certify.prover.partition.forest import Forest

ROUND = 200_000.0  # microseconds of work on each goal


def by_partition(obligations: Sequence[Obligation], search: Search) -> Proofs:
    """The proofs of those that floats settle. Raises Undecided if one looks false."""
    forest = Forest(search.checker, search.workers)
    charts = chart_goals(search.checker, [obligation.goal for obligation in obligations], True)
    owners = {forest.plant(chart): obligation for chart, obligation in zip(charts, obligations, strict=True)}
    while growing := [own for own in owners if len(own.cells.places) and not len(own.doubtful.places)]:
        for partition, _ in forest.grow(dict.fromkeys(growing, ROUND)):
            if not owners[partition].goal.given:
                raise Undecided(f"The goal '{owners[partition].label}' fails between the samples.")
            partition.is_watched = False  # the point may break a hypothesis
        search.progress(len(owners) - len(growing), len(owners))
    return {obligation.label: forest.proof(own) for own, obligation in owners.items() if own.is_complete}
