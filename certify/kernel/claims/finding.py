"""What a verified certificate establishes, and how it is put in words."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from .statement import Statement


class Verdict(StrEnum):
    PROVED = "proved"
    REFUTED = "refuted"
    UNDECIDED = "undecided"
    UNDEFINED = "undefined"
    REJECTED = "rejected"

    @property
    def exit_code(self) -> int:
        return {"proved": 0, "refuted": 1, "undecided": 3, "undefined": 4, "rejected": 5}[self]


BAD_INPUT = 2


class Finding(NamedTuple):
    """`conclusion` and `corollaries` are sentences about the statement; `facts` holds the same as JSON data."""

    verdict: Verdict
    conclusion: Sequence[str]
    corollaries: Sequence[str]
    facts: dict[str, Any]


def setting(statement: Statement) -> list[str]:
    """The statement's hypotheses, as lines of text."""
    letter = {"dynamics": "F", "map": "G", "utilities": "u"}[statement.form]
    family = [f"{b[0]} <= {n} <= {b[1]}" if b else f"{n} > 0" for n, b in statement.family.items()]
    region = [f"{statement.region[n][0]} <= {n} <= {statement.region[n][1]}" for n in statement.field]
    blocks = {
        "Constants, fixed during a run, with any values such that": family,
        "Parameters": [f"{name} = {term}" for name, term in statement.constants.items()],
        "Parameters that may take any value at any time, within": [
            f"{a} <= {n} <= {b}" for n, (a, b) in statement.ranged.items()
        ],
        "Definitions": [f"{name} = {term}" for name, term in statement.definitions.items()],
        "System": [f"{letter}[{name}] = {term}" for name, term in statement.field.items()],
        "Targets": [f"target[{name}] = {term}" for name, term in statement.targets.items()],
        "Region T, the points x such that": [*region, *map(str, statement.constraints)],
    }
    return [
        line for heading, lines in blocks.items() if lines for line in (f"{heading}:", *(f"    {x}" for x in lines))
    ]
