"""What a user writes, as plain data."""

import json
from dataclasses import dataclass, field, replace


@dataclass
class Case:
    """`data` has the keywords of `Problem` and `Game`, with every number and formula as text.

    A game has `payoffs`, `losses` or `arrays`, and `learning`. The oracle reads `data` and nothing that certify makes.
    """

    kind: str
    data: dict
    planted: list = field(default_factory=list)  # points to which the oracle pays special attention
    window: dict = field(default_factory=dict)  # where to look for T, along the variables that have no bounds
    spelling: str = "strings"  # or "file" or "sympy"
    assumptions: dict = field(default_factory=dict)  # of SymPy symbols, such as {"a": "positive"}
    shape: tuple = ()  # the name and keywords of a region object, to be written in place of the constraints
    may_be_refused: bool = False

    def given(self, **changes):
        return replace(self, data=self.data | changes)

    def with_constant(self, table, name, value):
        return self.given(**{table: self.data.get(table, {}) | {name: value}})

    def __str__(self):
        written = [self.spelling, self.assumptions, self.shape, json.dumps(self.data)]
        return f"{self.kind}: " + " ".join(str(part) for part in written if part)


def tables(region, *, strict=True, rate=None, **others):
    bounds = {name: list(map(str, ends)) for name, ends in region.items()}
    return {**others, "region": bounds, "strict": strict, "rate": rate}


def names_in(group):
    """The names of a player or a simplex, written as "x, y"."""
    return group.split(", ")
