"""The table [hints]: advice for the search, which is no part of the statement."""

from collections.abc import Sequence
from typing import NamedTuple

from certify.kernel.claims.sets import RELATIONS
from certify.kernel.claims.statement import Statement, canonical
from certify.kernel.errors import expect_table, require_at_most
from certify.kernel.expressions.syntax import Inequality, Term, parse, parse_inequality
from certify.model.reading.lists import listed
from certify.model.reading.tables import Tables

MAX_INVARIANTS = 1000


class Hints(NamedTuple):
    """What the user believes to be invariant, and to fall along runs. The search tries them and trusts neither."""

    invariant: Sequence[Inequality] = ()
    lyapunov: Term | None = None

    def terms(self) -> list[Term]:
        slacks = [inequality.slack() for inequality in self.invariant]
        return slacks if self.lyapunov is None else [*slacks, self.lyapunov]

    def table(self) -> Tables:
        return {key: canonical(value) for key, value in self._asdict().items() if value}


def read_hints(statement: Statement, table: Tables) -> Hints:
    expect_table(table, "hints", (), Hints._fields)
    texts = listed(table.get("invariant", []))
    require_at_most(len(texts), MAX_INVARIANTS, "inequalities", "hints.invariant")
    invariant = [parse_inequality(text, "hints.invariant", tuple(RELATIONS)) for text in texts]
    for inequality in invariant:
        statement.require_steady(inequality.slack(), "hints.invariant")
    if "lyapunov" not in table:
        return Hints(invariant)
    lyapunov = parse(table["lyapunov"], "hints.lyapunov")
    statement.require_steady(lyapunov, "hints.lyapunov")
    return Hints(invariant, lyapunov)
