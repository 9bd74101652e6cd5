"""The sets of a statement: a box as a product of intervals, and a simplex as a simplex."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import groupby

from certify.kernel.claims.sets import Shape
from certify.kernel.claims.statement import Bounds, Statement
from certify.kernel.expressions.calculus import is_independent
from certify.kernel.expressions.syntax import Inequality, Term
from certify.kernel.theorems.phrases import Relation, named, relation
from certify.numerics.shares import last_shares
from certify.report.tex.formulas import ONE, Typesetter, listed
from certify.report.tex.layout import Passage
from certify.report.tex.widths import UNBROKEN, fits


def _simplices(statement: Statement) -> Iterator[tuple[str, ...]]:
    """The shares of each, if the last is a share by its role or its bounds, and not just 1 minus a variable."""
    bounded = {constraint.left for constraint in statement.constraints}
    for last, others in last_shares(statement).items():
        if is_independent(statement.definitions[last]) or named(last) in bounded:
            yield *others, last


class SetProse:
    def __init__(self, statement: Statement, typesetter: Typesetter) -> None:
        self.statement, self.tex, self.names = statement, typesetter.tex, typesetter.names

    def region(self, vectors: Mapping[tuple[str, ...], str]) -> Iterator[Passage]:
        """`vectors` has the letters that have been introduced for lists of shares."""
        bounds, constraints = dict(self.statement.region), list(self.statement.constraints)
        simplices, letter = [], self.names.ours("Delta")
        for shares in _simplices(self.statement):
            if (floor := _floor(shares, bounds, constraints)) is not None:
                bounds = {name: ends for name, ends in bounds.items() if name not in shares}
                constraints = [each for each in constraints if each != Inequality(named(shares[-1]), ">=", floor)]
                vector = vectors.get(shares) or f"({listed(map(self.names, shares))})"
                simplices.append((vector, f"{letter}_{{{len(shares)}}}", floor))
        name = f"${self.names.ours('T')}$"
        if not simplices and not constraints and (box := self._box(bounds)):
            yield Passage(f"Let ${name[1:-1]} = {box}$.")
            return
        has_floors = any(floor.text != "0" for *_, floor in simplices)
        members = [(vector, f"{simplex}({self.tex(c)})" if has_floors else simplex) for vector, simplex, c in simplices]
        rows = [*_memberships(members), *self._conditions(bounds, constraints)]
        yield Passage(
            f"Let {name} be the set of points with", rows, "," if simplices else ".", "the conditions", "The region"
        )
        if simplices:
            n, c = map(self.names.ours, "nc")
            meaning = f"is the simplex of probability vectors of length ${n}$"
            if has_floors:
                yield Passage(f"where ${letter}_{{{n}}}({c})$ {meaning} with no entry below ${c}$.")
            else:
                yield Passage(f"where ${letter}_{{{n}}}$ {meaning}.")

    def union(self, noun: str, shapes: Sequence[Shape]) -> Iterator[Passage]:
        """A variable with no bounds of its own has those of the region."""
        for k, shape in enumerate(shapes):
            verb = "is" if len(shapes) == 1 else "consists of"
            lead = "and" if k else f"The {noun} {verb}"
            stop = "." if k == len(shapes) - 1 else ","
            bounds = {**self.statement.region, **shape.bounds}
            point = listed(self.tex(low) for low, _ in bounds.values())
            if not shape.constraints and all(low == high for low, high in bounds.values()) and fits(point, UNBROKEN):
                yield Passage(f"{lead} the point ${f'({point})' if len(bounds) > 1 else point}${stop}")
            elif not shape.constraints and (box := self._box(bounds)):
                yield Passage(f"{lead} ${box}${stop}")
            elif shape.constraints and not self.statement.constraints and bounds == self.statement.region:
                rows, region = self._conditions({}, shape.constraints), self.names.ours("T")
                yield Passage(f"{lead} the part of ${region}$ where", rows, stop, "the conditions hold", f"The {noun}")
            else:
                rows = self._conditions(bounds, shape.constraints)
                yield Passage(f"{lead} the set of points with", rows, stop, "the conditions", f"The {noun}")

    def _interval(self, ends: Bounds) -> str:
        low, high = map(self.tex, ends)
        return rf"\{{{low}\}}" if low == high else f"[{low}, {high}]"

    def _box(self, bounds: Mapping[str, Bounds]) -> str | None:
        """As a product, if that is short."""
        sides = [(interval, len(list(same))) for interval, same in groupby(map(self._interval, bounds.values()))]
        box = r" \times ".join(f"{interval}^{{{count}}}" if count > 1 else interval for interval, count in sides)
        return box if len(sides) <= 3 and fits(box, UNBROKEN) else None

    def _conditions(self, bounds: Mapping[str, Bounds], constraints: Sequence[Inequality]) -> list[str]:
        members = _memberships([(self.names(name), self._interval(ends)) for name, ends in bounds.items()])
        relations: list[Relation] = [relation(*constraint) for constraint in constraints]
        return [*members, *(f"${self.tex(each, True)}$" for each in relations)]


def _memberships(members: list[tuple[str, str]]) -> list[str]:
    groups = groupby(members, lambda member: member[1])
    return [rf"${listed(name for name, _ in group)} \in {where}$" for where, group in groups]


def _floor(shares: tuple[str, ...], bounds: Mapping[str, Bounds], constraints: list[Inequality]) -> Term | None:
    """The number c, if the bounds of these shares say exactly that each is at least c."""
    *others, last = shares
    if not bounds.keys() >= set(others) or len({bounds[name] for name in others}) > 1:
        return None
    low, high = bounds[others[0]]
    if low.kind != "number" or high.kind != "number" or "e" in high.text:
        return None
    if high == ONE and Inequality(named(last), ">=", low) in constraints:
        return low
    return low if len(shares) == 2 and Fraction(low.text) + Fraction(high.text) == 1 else None
