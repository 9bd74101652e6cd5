"""The region that was found, as its user would write it."""

from typing import Any

from certify.kernel.claims.statement import Statement
from certify.model.toml_writer import _string, _value
from certify.numerics.shares import Shares


def split_constraints(statement: Statement) -> tuple[list[str], list[str]]:
    """The constraints that the user wrote, and those after them, which are the bounds of last shares."""
    constraints = list(statement.data.get("constraints", []))
    own = len(constraints)
    for last in reversed(Shares(statement).others):
        for relation in "<=", ">=":
            if own and constraints[own - 1].startswith(f"{last} {relation} "):
                own -= 1
    return constraints[:own], constraints[own:]


def region_table(statement: Statement) -> dict[str, Any]:
    """The [region] table from which a problem with the same dynamics builds `statement`."""
    shares, table = Shares(statement), dict(statement.data["region"])
    constraints, share_bounds = split_constraints(statement)
    bounds = {(name, relation): end for name, relation, end in (text.split(" ", 2) for text in share_bounds)}
    # Three or more shares that come with no floor are a definition and a constraint of the user's own.
    simplices = {last: others for last, others in shares.others.items() if len(others) == 1 or (last, ">=") in bounds}
    for last in simplices:
        table[last] = [bounds.get((last, ">="), "0"), bounds.get((last, "<="), "1")]
    table = {name: table[name] for name in shares.as_written if name in table}
    if simplices:
        table["simplex"] = [", ".join([*others, last]) for last, others in simplices.items()]
    constraints += [text for text in share_bounds if text.split()[0] not in simplices]
    if constraints:
        table["constraints"] = constraints
    return table


def as_toml(region: dict[str, Any]) -> str:
    lines = [f"{key if key.isascii() else _string(key)} = {_value(value)}" for key, value in region.items()]
    return "\n".join(["[region]", *lines])
