"""The start as it was written.

The kernel gives a variable with no bounds in a cell those of the region. That must cut nothing off a start whose
constraints name the variable.
"""

from collections.abc import Iterable, Set
from functools import cached_property

from flint import fmpq

from certify.kernel.claims.obligations import Key, Role
from certify.kernel.claims.sets import RELATIONS
from certify.kernel.claims.statement import Statement
from certify.kernel.claims.system import System
from certify.kernel.errors import InputError
from certify.kernel.expressions.numbers import ONE, write_number
from certify.kernel.expressions.syntax import parse, parse_inequality
from certify.kernel.goals.goal import Given, Goal
from certify.model.exact.derived_bounds import widened
from certify.model.exact.linear_programs import Extent
from certify.model.exact.signs import is_any_disproved, is_proved
from certify.model.reading.lists import listed
from certify.model.reading.tables import WITHIN_BOUNDS, Tables

from .cells import CellWriter, Ranges, closed_inequalities, written_ranges
from .extents import Extents

Box = dict[str, tuple[fmpq, fmpq]]

STICKS_OUT = (
    f"The start's constraints may let it go past the region's bounds. To cut it there, add {WITHIN_BOUNDS} = true."
)


class Starts:
    """The bounds of the variables in `derived` lie outside the region, so no start is given them."""

    def __init__(self, statement: Statement, writer: CellWriter, derived: Set[str]) -> None:
        self.statement, self.extents, self.bounds, self.derived = statement, Extents(statement), writer.bounds, derived
        self.shares = {share for simplex in writer.simplices for share in simplex}

    def kept_whole(self, cell: Tables) -> Tables:
        """The cell, with bounds of its own if its constraints let a variable go past those of the region.

        Where they set it no end, bounds do cut the cell. They are given only if they leave it a point outside the
        region, so that the claim is as false as it was.
        """
        ranges, constraints = written_ranges("start", cell), listed(cell.get("constraints", []))
        named = set() if cell.get(WITHIN_BOUNDS) else _names_in(closed_inequalities(ranges, constraints))
        if not (free := sorted((self._variables_under(named) | self.derived) - ranges.keys())):
            return cell
        implied = {name: ends for name, ends in self.bounds.items() if name not in free and name not in ranges}
        ranges |= implied | {name: ["0", "1"] for name in free if name in self.shares}
        box, endless = self._box(ranges, constraints, free)
        whole = self._system(box, ranges, constraints)
        own = {name: widened(*box[name]) for name in free if name in box}
        own |= {name: ["0", "1"] for name in free if name in self.shares}
        if endless:
            walls = [wall for name in endless if name in named for wall in self._walls(whole, name)]
            given = _as_written(whole, constraints)
            if not is_any_disproved([wall._replace(given=given) for wall in walls]):
                raise self._refusal(endless[0])
            return cell | own
        for name in free:
            # A share that only a definition names may well be meant to keep its floor.
            is_unclear = name not in own or (name in self.shares and name not in named)
            if is_unclear and not all(map(is_proved, self._walls(whole, name))):
                raise self._refusal(name)
        return cell if all(is_proved(wall) for name in own for wall in self._walls(whole, name)) else cell | own

    def _variables_under(self, names: Set[str]) -> set[str]:
        """Among these and in their definitions. A last share counts as a variable, and names no other share."""
        found: set[str] = set()
        pending = list(names)
        while pending:
            if (name := pending.pop()) not in found:
                found.add(name)
                if name not in self.bounds:
                    pending += self.statement.mentions.get(name, ())
        return found & self.bounds.keys()

    def _box(self, ranges: Ranges, constraints: list[str], free: list[str]) -> tuple[Box, list[str]]:
        """How far the variables go; and those that have no end, for which the box reaches well past the region."""
        if (extents := self.extents.of(ranges, constraints)) is None:
            raise InputError("start: no point meets all the bounds and constraints, so the start is empty")
        box = {name: (low, high) for name, (low, high) in extents.items() if low is not None and high is not None}
        endless = [name for name in free if name in extents and name not in box]
        for name in endless:
            if not (ends := [end for end in (*self._region.get(name, ()), *extents[name]) if end is not None]):
                raise self._refusal(name)
            width = max(ends) - min(ends) or ONE
            box[name] = min(ends) - width, max(ends) + width
        if any(name not in box and ranges[name] != self.bounds[name] for name in extents):
            raise self._refusal(free[0])
        return box, endless

    @cached_property
    def _region(self) -> dict[str, Extent]:
        return self.extents.of(self.statement.data["region"], []) or {}

    def _system(self, box: Box, ranges: Ranges, constraints: list[str]) -> System:
        """The cell as a region, and so with <= in place of <."""
        region = self.statement.data["region"] | {name: list(map(write_number, ends)) for name, ends in box.items()}
        cuts = {name: ends for name, ends in ranges.items() if region.get(name) != ends}
        tables = {"region": region, "constraints": closed_inequalities(cuts, constraints)}
        return System(Statement(self.extents.alone.data | tables))

    def _walls(self, whole: System, name: str) -> list[Goal]:
        """On the cell, `name` is within its bounds in the region."""
        value, low, high = (whole.lower(name, parse(text)) for text in (name, *self.bounds[name]))
        return [whole.region.goal.about(slack, False) for slack in (value - low, high - value)]

    def _refusal(self, name: str) -> InputError:
        if name in self.derived:
            return InputError(
                f"start: nothing confines {name}, which has no bounds of its own in the region. Give it bounds in the "
                "start, or repeat there the region's constraints"
            )
        return InputError(
            f"start: its constraints may let {name} go past its bounds in the region. Add {WITHIN_BOUNDS} = true to "
            f"the start, to cut it at the region's bounds, or give {name} bounds there, as in "
            f"{name} = [{', '.join(self.bounds[name])}]"
        )


def _as_written(whole: System, constraints: list[str]) -> tuple[Given, ...]:
    """Hypotheses that only points of the cell meet. A region's are closed, and simplify away some of their domain."""
    region = whole.region
    conditions = [obligation.goal for obligation in region.defined(Key("constraint"), Role.SETUP)]
    domain = [Given(goal.node, ">" if goal.strict else ">=") for goal in conditions]
    written = [parse_inequality(text, "start", tuple(RELATIONS)) for text in constraints]
    strict = [Given(whole.lower("start", each.slack()), ">") for each in written if RELATIONS[each.relation] == ">"]
    return *region.goal.given, *domain, *strict


def _names_in(inequalities: Iterable[str]) -> set[str]:
    return {name for text in inequalities for name in parse_inequality(text, "start").slack().names()}
