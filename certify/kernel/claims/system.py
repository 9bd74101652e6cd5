"""The region and the field that a statement itself gives."""

from collections.abc import Callable, Iterator

from .obligations import Key, Obligation, Role
from .scope import Scope
from .sets import Cell, Set, Shape, numbered
from .statement import Statement


class System(Scope):
    """`region` is T. `field` is F, G or u, and is empty if the statement has none."""

    def __init__(self, statement: Statement, check_time: Callable[[], None] = lambda: None) -> None:
        super().__init__(statement, check_time)
        self.components = [self.expression(f"{statement.form}.{name}", term) for name, term in statement.field.items()]
        self.field = {name: component.node for name, component in zip(statement.field, self.components, strict=True)}
        self.region = Cell(self, "region", Shape({}, statement.constraints))

    def well_formed(self) -> Iterator[Obligation]:
        """Part of every claim."""
        yield from self.bounded()
        yield from self.region.defined(Key("constraint"), Role.SETUP)

    def defined(self, on: Set | None = None) -> Iterator[Obligation]:
        """The field is defined on a set, by default T."""
        for key, cell in numbered(Key("defined"), on or [self.region]):
            yield from self.conditions(key, Role.DEFINED, self.components, cell.goal)
