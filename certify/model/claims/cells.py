"""The start, the avoided set and the goal: from the tables that a user writes to the kernel's cells."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from certify.kernel.claims.sets import RELATIONS, few_cells
from certify.kernel.errors import InputError, quote, suggest
from certify.kernel.expressions.syntax import parse, parse_inequality
from certify.model.reading.lists import listed, simplex_groups
from certify.model.reading.tables import CLAIM_KEYS, SETS, WITHIN_BOUNDS, Tables, check_pair, form_of

Ranges = dict[str, list[str]]

_CLOSED = {"<": ["<="], "<=": ["<="], ">": [">="], ">=": [">="], "==": ["<=", ">="]}
_DASHED_RANGE = re.compile(r"-?[0-9.]+-[0-9.]+")


def take_sets(texts: Tables) -> dict[str, list[Tables]]:
    """Removes the start, the avoided set and the goal from `texts`, each as a list of cells."""
    return {section: few_cells(listed(texts.pop(section)), section) for section in SETS if section in texts}


def written_ranges(section: str, cell: Tables) -> Ranges:
    """The two ends for each variable or definition that a user's cell bounds."""
    names = [name for name in cell if name not in ("constraints", "simplex", WITHIN_BOUNDS)]
    return {name: _ends(cell[name], f"{section}.{name}") for name in names}


def _ends(value: Any, where: str) -> list[str]:
    if type(value) is not str:
        check_pair(value, where)
    elif _DASHED_RANGE.fullmatch(value):
        raise InputError(f"{where}: {quote(value)} is ambiguous; write a range as [low, high], or one number")
    return [str(parse(end, where)) for end in ([value, value] if type(value) is str else value)]


def closed_inequalities(ranges: Mapping[str, list[str]], constraints: Iterable[str]) -> list[str]:
    """These bounds and constraints, as a region would have them."""
    texts = [text for name, (low, high) in ranges.items() for text in (f"{name} >= {low}", f"{name} <= {high}")]
    for text in constraints:
        left, relation, right = parse_inequality(text, "constraints", tuple(RELATIONS))
        texts += [f"{left} {closed} {right}" for closed in _CLOSED[relation]]
    return texts


class CellWriter:
    """Writes sets in the statement's own variables. `data` has the kernel's tables, without last shares.

    `written` has the bounds as the user gave them, and `implied` the constraints that stand for those of last shares.
    """

    def __init__(self, data: Tables, written: Ranges, simplices: list[list[str]], implied: list[str]) -> None:
        self.variables = data[form_of(data)]
        self.definitions = data.get("definitions", {})
        self.simplices = simplices
        self.implied = [parse_inequality(text, "region") for text in implied]
        self.bounds: Ranges = {}
        for name, _, end in self.implied:  # a rule's memory of a last share has its two bounds only here
            self.bounds.setdefault(name.text, []).append(str(end))
        self.bounds |= data["region"] | {share: ["0", "1"] for shares in simplices for share in shares} | written

    def write(self, sets: dict[str, list[Tables]]) -> Tables:
        tables = {section: [self._cell(section, cell) for cell in cells] for section, cells in sets.items()}
        for section in "avoid", "goal":
            if {"constraints": []} in tables.get(section, []):
                raise InputError(f"{section}: this set is all of the region; give it bounds or constraints")
        if sets.get("start") in ([{}], [{"constraints": []}]):
            del tables["start"]
        return tables

    def _cell(self, section: str, table: Tables) -> Tables:
        self._check_keys(section, table)
        ranges, constraints = written_ranges(section, table), listed(table.get("constraints", []))
        if section == "start":
            constraints += [str(bound) for bound in self.implied if bound.left.text not in ranges]
            for pair in (shares for shares in self.simplices if len(shares) == 2 and ranges.keys() & shares):
                # In the statement, the first of two shares carries the bounds of both.
                ranges = {name: self.bounds[name] for name in pair} | ranges
        cell = {}
        for name, (low, high) in ranges.items():
            if name in self.variables:
                cell[name] = [low, high]
            else:
                constraints += [f"{name} == {low}"] if low == high else [f"{name} >= {low}", f"{name} <= {high}"]
        return cell | {"constraints": constraints}

    def _check_keys(self, section: str, table: Tables) -> None:
        for shares in simplex_groups(table.get("simplex", []), f"{section}.simplex"):
            if set(shares) not in map(set, self.simplices):
                raise InputError(f"{section}.simplex: {quote(', '.join(shares))} is not a simplex of [region]")
        for name in table:
            if name in self.variables or name in self.definitions or name in ("constraints", "simplex", WITHIN_BOUNDS):
                continue
            if name in CLAIM_KEYS:
                raise InputError(f"{section}.{name}: this key belongs under [claim]; move it there")
            advice = suggest(name, [*self.variables, "constraints", WITHIN_BOUNDS])
            advice = advice or f"; the variables are {quote(', '.join(self.variables))}"
            raise InputError(f"{section}: {quote(name)} is not a variable{advice}")
