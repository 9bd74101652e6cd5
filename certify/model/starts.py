"""The start as it was written.

The kernel gives a variable with no bounds in a cell those of the region. That must cut nothing off a start whose
constraints name the variable.
"""

from collections.abc import Iterable, Set

from flint import fmpq

from certify.kernel.claims.statement import Statement
from certify.kernel.claims.system import System
from certify.kernel.errors import InputError
from certify.kernel.expressions.numbers import write_number
from certify.kernel.expressions.syntax import parse, parse_inequality

from .cells import CellWriter, Ranges, closed_inequalities, written_ranges
from .derived_bounds import widened
from .extents import Extents
from .regions import listed
from .signs import is_proved
from .tables import WITHIN_BOUNDS, Tables

Confined = dict[str, tuple[fmpq, fmpq]]


class Starts:
    """The bounds of the variables in `derived` lie outside the region, so no start is given them."""

    def __init__(self, statement: Statement, writer: CellWriter, derived: Set[str]) -> None:
        self.statement, self.extents, self.bounds, self.derived = statement, Extents(statement), writer.bounds, derived
        self.shares = {share for simplex in writer.simplices for share in simplex}

    def kept_whole(self, cell: Tables) -> Tables:
        """The cell, with bounds of its own if its constraints let a variable go past those of the region."""
        ranges, constraints = written_ranges("start", cell), listed(cell.get("constraints", []))
        mentioned = set() if cell.get(WITHIN_BOUNDS) else self._mentioned(closed_inequalities(ranges, constraints))
        if not (free := sorted((mentioned | self.derived) - ranges.keys())):
            return cell
        whole, confined = self._uncut(ranges, constraints, free)
        # A share's extent may come from its simplex alone, and then says nothing of what the user meant.
        own = {name: widened(*confined[name]) for name in free if name in confined and name not in self.shares}
        for name in free:
            if name not in own and not self._is_within_bounds(whole, name):
                raise self._refusal(name)
        return cell if all(self._is_within_bounds(whole, name) for name in own) else cell | own

    def _uncut(self, own: Ranges, constraints: list[str], free: list[str]) -> tuple[System, Confined]:
        """The cell as a region, in which the names `free` do not have their bounds of T; and how far each goes."""
        implied = {name: ends for name, ends in self.bounds.items() if name not in free and name not in own}
        ranges = own | implied | {name: ["0", "1"] for name in free if name in self.shares}
        if (extents := self.extents.of(ranges, constraints)) is None:
            raise InputError("start: no point meets all the bounds and constraints, so the start is empty")
        confined = {name: (low, high) for name, (low, high) in extents.items() if low is not None and high is not None}
        if loose := extents.keys() - confined.keys() - implied.keys():
            raise self._refusal(min(loose.intersection(free) or free))
        box = {name: implied.get(name) or list(map(write_number, confined[name])) for name in extents}
        cuts = {name: ends for name, ends in ranges.items() if box.get(name) != ends}
        tables = {"region": box, "constraints": closed_inequalities(cuts, constraints)}
        return System(Statement(self.extents.alone.data | tables)), confined

    def _mentioned(self, inequalities: Iterable[str]) -> set[str]:
        """The variables in these and in their definitions. A last share counts as one, and names no other share."""
        found: set[str] = set()
        pending = [name for text in inequalities for name in parse_inequality(text, "start").slack().names()]
        while pending:
            if (name := pending.pop()) not in found:
                found.add(name)
                if name not in self.bounds:
                    pending += self.statement.mentions.get(name, ())
        return found & self.bounds.keys()

    def _is_within_bounds(self, whole: System, name: str) -> bool:
        value, low, high = (whole.lower(name, parse(text)) for text in (name, *self.bounds[name]))
        return all(is_proved(whole.region.goal.about(slack, False)) for slack in (value - low, high - value))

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
