"""Runs of formulas that are the same but for subscripts that count up, so that one can stand for all."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

_INDEX = re.compile(r"(?:(?<=_\{)|(?<=\{,\}))(0|[1-9][0-9]*)(?=\}|\{,\})")


class Run(NamedTuple):
    """From each item to the next, the subscripts marked in `rising` go up by 1, and nothing else changes."""

    items: list[str]
    rising: list[bool]

    def general(self, index: str) -> tuple[str, int, int]:
        """The item for any `index`, and the least and the greatest value of that."""
        pieces = _INDEX.split(self.items[0])
        places = [2 * k + 1 for k, counts in enumerate(self.rising) if counts]
        first = int(pieces[places[0]])
        for place in places:
            offset = int(pieces[place]) - first
            pieces[place] = f"{index}{offset:+}" if offset else index
        return "".join(pieces), first, first + len(self.items) - 1


def runs(items: Iterable[str]) -> Iterator[Run]:
    run, before = Run([], []), list[str]()
    for item in items:
        pieces = _INDEX.split(item)
        count = _counting(before, pieces)
        if any(count) and run.rising in ([], count):
            run.items.append(item)
            run.rising[:] = count
        else:
            if run.items:
                yield run
            run = Run([item], [])
        before = pieces
    if run.items:
        yield run


def _counting(before: list[str], after: list[str]) -> list[bool]:
    if before[::2] != after[::2]:
        return []
    steps = [int(new) - int(old) for old, new in zip(before[1::2], after[1::2], strict=True)]
    return [step == 1 for step in steps] if set(steps) <= {0, 1} else []


def elided(items: Iterable[str]) -> list[str]:
    """x1, x2, x3, x4 as x1, ..., x4."""
    short: list[str] = []
    for run in runs(items):
        short += [run.items[0], r"\dots", run.items[-1]] if len(run.items) > 3 else run.items
    return short
