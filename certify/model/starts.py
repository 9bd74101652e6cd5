"""The start as it was written, before the bounds of the region are given to the variables that have none there."""

from collections.abc import Collection, Iterable

from certify.kernel.claims.statement import Statement
from certify.kernel.claims.system import System
from certify.kernel.errors import InputError
from certify.kernel.expressions.syntax import Term, parse_inequality

from .derived_bounds import missing_extents, widened
from .regions import listed
from .runs import region_alone, written_ranges
from .signs import is_proved
from .simplices import BuiltStatement
from .tables import Tables

_CLOSED = {"<": ["<="], "<=": ["<="], ">": [">="], ">=": [">="], "==": ["<=", ">="]}


def closed_inequalities(cell: Tables, constraints: Iterable[str]) -> list[str]:
    """The cell's bounds and these constraints, as a region would have them."""
    texts = []
    for name, (low, high) in written_ranges("start", cell).items():
        texts += [f"{name} >= {low}", f"{name} <= {high}"]
    for text in constraints:
        left, relation, right = parse_inequality(text, "start.constraints", tuple(_CLOSED))
        texts += [f"{left} {closed} {right}" for closed in _CLOSED[relation]]
    return texts


def require_uncut(statement: BuiltStatement, cell: Tables, bounded: Collection[str]) -> None:
    """A ball that reaches past a bound of the region may be meant whole, or cut there. The user must say which.

    `bounded` has the variables whose bounds in the region were not derived.
    """
    constraints = listed(cell.get("constraints", []))
    slacks = [parse_inequality(text, "start.constraints", tuple(_CLOSED)).slack() for text in constraints]
    if not (names := [name for name in _named_in(statement, slacks) if name in bounded and name not in cell]):
        return
    data: Tables = region_alone(statement).data | {"constraints": closed_inequalities(cell, constraints)}
    own = _own_bounds(data)
    if not (confined := [name for name in names if name in own]):
        return
    shares = [f"{share} >= 0" for simplex in statement.simplices for share in simplex]
    whole = System(Statement(data | {"region": data["region"] | own, "constraints": data["constraints"] + shares}))
    for name in confined:
        low, high = statement.region[name]
        slacks_there = whole.state[name] - whole.lower(name, low), whole.lower(name, high) - whole.state[name]
        if not all(is_proved(whole.region.goal.about(slack, False)) for slack in slacks_there):
            raise InputError(
                f"start: its constraints may let {name} go past its bounds in the region. Give {name} bounds in the "
                f"start too: [{low}, {high}] to cut the start there, or [{', '.join(own[name])}] to keep it whole"
            )


def _named_in(statement: BuiltStatement, terms: list[Term]) -> list[str]:
    """The names in `terms` and their definitions. A last share does not name the other shares."""
    last_shares = {simplex[-1] for simplex in statement.simplices}
    inner = [statement.mentions[name] for name in statement.needed_by(terms) if name not in last_shares]
    return sorted(set().union(*inner, *(term.names() for term in terms)))


def _own_bounds(data: Tables) -> dict[str, list[str]]:
    """Bounds for each variable that the constraints confine by themselves."""
    try:
        extents = missing_extents(data | {"region": {}})
    except InputError:  # an empty start is reported by the search
        return {}
    return {name: widened(low, high) for name, (low, high) in extents.items() if low is not None and high is not None}
