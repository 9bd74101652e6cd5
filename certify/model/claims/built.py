"""A statement together with what its user wrote and the kernel does not keep."""

from collections.abc import Sequence
from typing import Any

from certify.kernel.claims.statement import Statement
from certify.model.reading.tables import Tables

from .hints import Hints


class BuiltStatement(Statement):
    """The constraints after the first `written_constraints` are the bounds of the last shares of `simplices`."""

    hints = Hints()
    notes: Sequence[str] = ()  # for an answer other than proved
    symbols: Sequence[Any] = ()  # SymPy's, whose assumptions may have changed the expressions
    written: Tables | None = None  # the user's tables, if a file of the statement's own would lose the simplices

    def __init__(self, data: Tables, simplices: list[list[str]], written_constraints: int) -> None:
        super().__init__(data)
        self.simplices, self.written_constraints = simplices, written_constraints
