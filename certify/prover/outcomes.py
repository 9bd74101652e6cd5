"""How the search of one goal ends when it finds no proof."""

from typing import Any

from flint import fmpq

from certify.kernel.goals.goal import Box

Point = dict[int, fmpq]


class Disproved(Exception):
    """The goal is false. `witness` is the kernel's evidence, and `point` is where. It may be worse at `lowest`."""

    def __init__(self, witness: dict[str, Any], point: Point, lowest: Point | None = None) -> None:
        super().__init__(witness, point, lowest)
        self.witness, self.point, self.lowest = witness, point, point | (lowest or {})


class Stuck(Exception):
    """The search gave up on `box`, where the goal's lower bound was `bound`. `least` is the least value seen."""

    OUT_OF_TIME = "time ran out"

    def __init__(
        self, reason: str, box: Box | None = None, bound: float | None = None, least: float | None = None
    ) -> None:
        super().__init__(reason, box, bound, least)
        self.reason, self.box, self.bound, self.least = reason, box, bound, least


class Undecided(Exception):
    """No verdict was reached. `lines` tell the user why, and `facts` say the same as JSON data."""

    def __init__(self, *lines: str, facts: dict[str, Any] | None = None) -> None:
        super().__init__(*lines)
        self.lines, self.facts = list(lines), facts or {}
