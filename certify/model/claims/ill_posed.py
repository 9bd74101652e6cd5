"""Faults in a statement that need no search. The kernel checks again those that a theorem rests on."""

import re
from collections.abc import Iterable
from functools import cache

from certify.kernel.claims.dynamics import RATE
from certify.kernel.claims.runs import check_combination
from certify.kernel.claims.statement import Statement
from certify.kernel.claims.system import System
from certify.kernel.errors import InputError, quote
from certify.kernel.expressions.syntax import parse
from certify.model.exact.signs import is_plain, is_proved
from certify.model.exact.sketch import Sketch
from certify.model.reading.lists import listed
from certify.model.reading.tables import Tables

from .cells import closed_inequalities, written_ranges
from .extents import Extents, region_alone
from .noise import check_noise

_NOUNS = {"start": "the start", "avoid": "the avoided set", "goal": "the goal"}
# Any power but one with a small whole exponent might be past a limit, as 9**9**9 is.
_UNUSUAL_POWER = re.compile(r"(?:\*\*|\^)(?!\s*[0-9]{1,2}(?![0-9.eE]|\s*(?:\*\*|\^)))")


def check_posed(statement: Statement, data: Tables, sets: dict[str, list[Tables]], probabilities: list[str]) -> None:
    """`data` and `sets` are as they were written. `probabilities` are variables that must stay within [0, 1]."""
    _check_values(statement, data)
    _check_probabilities(statement, probabilities)
    if statement.kind == "probability":
        check_noise(statement)
    if statement.kind == "runs":
        check_combination(statement)
    if sets:
        _check_sets(Extents(statement), sets)


def _check_values(statement: Statement, data: Tables) -> None:
    sketch = Sketch(statement)
    for section, table in ("family", statement.family), ("parameters", statement.ranged), ("region", statement.region):
        for name, bounds in table.items():
            if bounds is not None:
                low, high = (sketch.node(term, f"{section}.{name}") for term in bounds)
                if (width := (high - low).rational) is not None and width < 0:
                    raise _reversed(f"{section}.{name}", *bounds)
    if (term := statement.get(RATE)) is not None:
        rate = sketch.node(term, "claim.rate").rational
        if rate is not None and rate <= 0:
            raise InputError(f"claim.rate: must be positive, not {quote(term)}; leave it out for the flow")
    for name, term in (statement.abbreviations | statement.field).items():
        section = statement.sections[name]
        if _UNUSUAL_POWER.search(data[section][name]):
            for power in (part for part in term.walk() if part.kind == "power" and not part.parts[1].names()):
                sketch.node(power, f"{section}.{name}")


def _reversed(where: str, low: object, high: object) -> InputError:
    return InputError(f"{where}: the bounds are reversed: {low} is above {high}; swap them")


def _check_probabilities(statement: Statement, names: Iterable[str]) -> None:
    sketch, system = Sketch(statement), cache(lambda: System(region_alone(statement)))
    for name in names:
        low, high = (sketch.node(end, f"region.{name}").rational for end in statement.region[name])
        if low is not None and high is not None and low >= 0 and high <= 1:
            continue
        value = system().state[name]
        if not all(is_proved(system().region.goal.about(slack, False)) for slack in (value, 1 - value)):
            raise InputError(
                f"region.{name}: {name} is the probability of the first of two actions, so keep it within [0, 1]. "
                f"To learn a logit instead, write the payoffs in sigmoid({name}) and use a gradient rule"
            )


def _check_sets(extents: Extents, sets: dict[str, list[Tables]]) -> None:
    """No set is plainly empty: anything holds of the runs from an empty start, and all avoid an empty set."""
    statement = extents.statement
    system = cache(lambda: System(extents.alone))
    for section, cells in sets.items():
        for name, (low, high) in (item for cell in cells for item in written_ranges(section, cell).items()):
            where, excess = f"{section}.{name}", parse(f"({low}) - ({high})", f"{section}.{name}")
            if (value := extents.sketch.node(excess, where).rational) is None:
                is_reversed = is_plain(system().on_box.about(system().lower(where, excess), True))
            else:
                is_reversed = value > 0
            if is_reversed:
                raise _reversed(where, low, high)
        if all(_is_empty(extents, section, cell) for cell in cells):
            raise InputError(
                f"{section}: no point meets all the bounds and constraints, so {_NOUNS[section]} is empty. For the "
                f"points that meet any one of them, give each a table [[{section}]] of its own"
            )
    if "goal" in sets and all(_misses_region(extents, cell) for cell in statement.data["goal"]):
        raise InputError("goal: no point of the region is in this set, so no run can reach it; widen one of the two")


def _is_empty(extents: Extents, section: str, cell: Tables) -> bool:
    return extents.of(written_ranges(section, cell), listed(cell.get("constraints", []))) is None


def _misses_region(extents: Extents, cell: Tables) -> bool:
    data = extents.statement.data
    inequalities = [*closed_inequalities(written_ranges("goal", cell), ()), *cell.get("constraints", [])]
    return extents.of(data["region"], [*inequalities, *data.get("constraints", [])]) is None
