"""A problem: a statement with a name."""

from collections.abc import Iterator
from contextlib import contextmanager

from ..kernel.errors import InputError
from ..kernel.statement import Statement


class Problem:
    """A system, a region and a claim. `statement` is exactly what will be decided."""

    statement: Statement
    name: str
    source: str

    @classmethod
    def from_statement(cls, statement: Statement, name: str = "", source: str = "") -> "Problem":
        problem = cls.__new__(cls)
        problem.statement, problem.name, problem.source = statement, name, source
        return problem

    @contextmanager
    def naming_errors(self) -> Iterator[None]:
        """Puts the file's name in front of faults that only show up while solving."""
        try:
            yield
        except InputError as error:
            raise InputError(f"{self.source}: {error}" if self.source else str(error)) from None
