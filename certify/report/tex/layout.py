"""The parts of a typeset theorem, and how their formulas are shared out over lines. Mathematics is between dollars."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from math import ceil
from typing import NamedTuple

from .repetition import runs
from .widths import LINE, fits, width

_MATRIX = re.compile(r"\\begin\{array\}\{@\{\}r*@\{\}\}(.*)\\end\{array\}")


class Passage(NamedTuple):
    """`lead`, then the `rows`, then `stop`, then a list of `items`.

    If the rows are printed elsewhere, under the `heading`, then `noun` and that place stand in for them.
    """

    lead: str
    rows: Sequence[str] = ()
    stop: str = ""
    noun: str = "the formulas"
    heading: str = "Formulas"
    is_displayed: bool = False
    items: Sequence["Passage"] = ()
    is_numbered: bool = False

    def in_line(self) -> str | None:
        """The passage as running text, if its rows are short enough for that."""
        if not self.rows:
            return self.lead + self.stop
        formulas = "".join(self.rows)
        if self.is_displayed or len(self.rows) > 4 or not all(map(is_formula, self.rows)):
            return None
        if not fits(formulas, 0.7 * LINE) or r"\frac" in formulas:
            return None
        # What follows a colon may be cases, and not conditions that hold together.
        return f"{self.lead} {'; '.join(self.rows) if self.lead.endswith(':') else in_words(self.rows)}{self.stop}"

    def height(self) -> int:
        """In lines, roughly."""
        if packed := lines_of(self.rows):
            return sum(1 + max(row.count(r"\\") for row in line) // 2 for line in packed)
        return sum(ceil(width(row) / LINE) if fits(row, 10 * LINE) else len(row) // 100 for row in self.rows)


def in_words(items: Sequence[str]) -> str:
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last


def is_formula(row: str) -> bool:
    return re.fullmatch(r"\$[^$]*\$", row) is not None


def folded(rows: Sequence[str], index: str) -> Iterator[str]:
    """One row for each run of rows that differ only by a subscript that counts up."""
    for run in runs(rows):
        is_short = len(run.items) == 2 and fits(run.items[0], LINE / 2)
        if len(run.items) == 1 or is_short or f"{index} = " in run.items[0]:
            yield from run.items
            continue
        row, first, last = run.general(index)
        numbers = map(str, range(first, last + 1)) if last < first + 3 else (str(first), r"\dots", str(last))
        values = f"{index} = {', '.join(numbers)}"
        yield rf"{row[:-1]} \quad ({values})$" if is_formula(row) else f"{row}, for ${values}$"


def row_width(row: str) -> float:
    if matrix := _MATRIX.search(row):
        columns = zip(*(line.split("&") for line in matrix[1].split(r"\\")), strict=True)
        return width(row.replace(matrix[0], "")) + sum(1 + max(map(width, column)) for column in columns) + 0.5
    return width(row) if len(row) < 40 * LINE else 2 * LINE


def lines_of(rows: Sequence[str]) -> list[list[str]] | None:
    """The formulas of each line of a display, or None if some row has words or must be broken."""
    if not all(is_formula(row) and row_width(row) <= LINE for row in rows):
        return None
    widths = [row_width(row) + 2.5 for row in rows]
    most = int((LINE + 2.5) // max(widths))
    if most >= 2:
        count = ceil(len(rows) / ceil(len(rows) / most))
        return [[row[1:-1] for row in rows[k : k + count]] for k in range(0, len(rows), count)]
    lines: list[list[str]] = []
    room = 0.0
    for row, needed in zip(rows, widths, strict=True):
        if needed > room:
            lines.append([])
            room = LINE + 2.5
        lines[-1].append(row[1:-1])
        room -= needed
    return lines


def display(lines: list[list[str]], stop: str) -> tuple[bool, str]:
    """Whether the lines are aligned, in columns at their equals signs, and their TeX."""
    is_aligned = len(lines) > 1 and all(_is_equation(row) for line in lines for row in line) and _fit_in_columns(lines)
    if is_aligned:
        texts = [", & ".join(row.replace(" = ", " &= ", 1) for row in line) for line in lines]
    else:
        texts = [r", \qquad ".join(line) for line in lines]
    return is_aligned, ", \\\\\n".join("{}" + text if text.startswith("[") else text for text in texts) + stop


def _is_equation(row: str) -> bool:
    left, sign, _ = row.partition(" = ")
    return bool(sign) and left.count("{") == left.count("}") and r"\quad" not in left


def _fit_in_columns(lines: list[list[str]]) -> bool:
    sides = [[side for row in line for side in row.split(" = ", 1)] for line in lines]
    return sum(max(map(row_width, column)) + 1.2 for column in zip_longest(*sides, fillvalue="")) < LINE + 1.2
