"""The region that was found, as its user would write it."""

from typing import Any

from certify.invariants.candidate import split_constraints
from certify.kernel.claims.statement import Statement
from certify.model.claims.built import BuiltStatement


def region_table(original: Statement, found: Statement) -> dict[str, Any]:
    """The [region] table that turns the problem of `original` into that of `found`."""
    table, constraints = dict(found.data["region"]), found.data.get("constraints", [])
    _, share_bounds = split_constraints(original)
    if isinstance(original, BuiltStatement) and original.simplices:
        bounds = {(name, relation): end for name, relation, end in (text.split(" ", 2) for text in share_bounds)}
        for *_, last in original.simplices:
            table[last] = [bounds.get((last, ">="), "0"), bounds.get((last, "<="), "1")]
        table["simplex"] = [", ".join(shares) for shares in original.simplices]
    if written := constraints[: len(constraints) - len(share_bounds)]:
        table["constraints"] = written
    return table
