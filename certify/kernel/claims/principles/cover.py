"""Runs stay in a union of cells of a grid, each of which is safe and is mapped into the union."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product

from certify.kernel.claims.dynamics import Step
from certify.kernel.claims.obligations import Key, Obligation, Role
from certify.kernel.claims.runs import Runs
from certify.kernel.claims.sets import Cell
from certify.kernel.errors import Rejected, expect, expect_list, quote
from certify.kernel.expressions.arithmetic import Arithmetic
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.goal import Goal

from .subset import intersection

MAX_COVER_CELLS = 200_000

Place = tuple[int, ...]
Block = tuple[Place, Place]  # the first and the last cell, along each variable


class Cover:
    """The grid has `count` cells along each bound of `window`, with the variables in order of name."""

    def __init__(self, claim: Runs, window: Cell, count: object) -> None:
        self.claim, self.system, self.window = claim, claim.system, window.goal
        self.names, self.count = sorted(self.system.state), expect(count, int, "cover")
        if not isinstance(claim.dynamics, Step) or not self.system.index.keys() >= set(self.names) or self.count < 1:
            raise Rejected("a cover needs steps, rational bounds and a positive number of cells")
        self.next_state = claim.dynamics.next_state()

    def obligations(self, checker: Checker, label: str, start: object, rows: object) -> Iterator[Obligation]:
        """`start` is a block that holds the start. Each row has a cell, and then a block that holds its image."""
        table = [self._places(row, 3) for row in expect_list(rows, "cover", MAX_COVER_CELLS, "cells")]
        cells, (first, last) = {place for place, _, _ in table}, self._places(start, 2)
        for low, high in [(first, last), *((low, high) for _, low, high in table)]:
            checker.check_time()
            if not cells.issuperset(_between(low, high, len(cells))):
                raise Rejected("a block of a cover has a cell that is not listed")
        for place, low, high in table:
            self._require_safe(checker, self._goal((place, place)), self._goal((low, high)))
        held = self._goal((first, last)).box
        for k, cell in enumerate(self.claim.start, 1):
            for name in self.names:
                x, (least, most) = self.system.state[name], held[self.system.index[name]]
                for side, slack in ("low", x - least), ("high", most - x):
                    yield Obligation(Key(label, ("start", k, name, side)), Role.SUPPORT, cell.goal.about(slack, False))

    def _places(self, hint: object, count: int) -> list[Place]:
        size, numbers = len(self.names), expect(hint, list, "cover")
        if len(numbers) != count * size or not all(type(k) is int and 0 <= k < self.count for k in numbers):
            raise Rejected(f"{quote(hint)} does not name {count} cells of the grid")
        return [tuple(numbers[k * size : (k + 1) * size]) for k in range(count)]

    def _goal(self, block: Block) -> Goal:
        sides = {}
        for name, first, last in zip(self.names, *block, strict=True):
            low, high = self.window.box[self.system.index[name]]
            step = (high - low) / self.count
            sides[self.system.index[name]] = low + step * first, low + step * (last + 1)
        return self.system.on_box.within(sides)

    def _require_safe(self, checker: Checker, cell: Goal, image: Goal) -> None:
        for name, node in self.next_state.items():
            checker.require_within({node: image.box[self.system.index[name]]}, cell.box)
        checker.require_signs([(slack, False) for slack in self.system.region.slacks], cell.box, "a cell may leave T")
        for avoided in self.claim.avoid:
            if (both := intersection(avoided.goal, cell)) is not None:
                checker.require(partial(_is_empty, checker, both), "a cell of a cover may meet the avoided set")


def _between(low: Place, high: Place, most: int) -> Sequence[Place]:
    size = 1
    for first, last in zip(low, high, strict=True):
        size *= last - first + 1
        if not 0 < size <= most:
            raise Rejected("a block of a cover is reversed, or larger than the cover")
    return list(product(*(range(first, last + 1) for first, last in zip(low, high, strict=True))))


def _is_empty(checker: Checker, goal: Goal, A: Arithmetic) -> bool:
    ranges = checker.program(tuple(given.node for given in goal.given)).enclose(A, goal.box) if goal.given else []
    pairs = zip(ranges, goal.given, strict=True)
    return any(high < 0 or (low > 0 and given.relation == "=") for (low, high), given in pairs)
