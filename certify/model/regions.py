"""Regions for the Python interface. Each is a way to write the [region] table of a problem file."""

from collections.abc import Mapping
from itertools import combinations
from numbers import Real
from typing import Any

from certify.kernel.claims.statement import require_name
from certify.kernel.errors import InputError, quote
from certify.model.exact.hull import hull
from certify.model.reading.expressions import Formula, name_text
from certify.model.reading.lists import by_rows, is_sequence, listed, names_of, one_each


class Region:
    """Bounds, constraints and simplices. `a * b` is the product of two regions."""

    def __init__(self) -> None:
        self.bounds: dict[Any, Any] = {}
        self.constraints: list[Any] = []
        self.simplices: list[list[Any]] = []
        self.derived: list[str] = []  # the variables whose bounds only enclose the constraints

    def __mul__(self, other: "Region") -> "Region":
        if not isinstance(other, Region):
            return NotImplemented
        if both := {name_text(n, "region") for n in self.bounds} & {name_text(n, "region") for n in other.bounds}:
            raise InputError(f"region: both factors of the product give bounds to {quote(min(both))}")
        product = Region()
        product.bounds = self.bounds | other.bounds
        product.constraints = self.constraints + other.constraints
        product.simplices = self.simplices + other.simplices
        product.derived = self.derived + other.derived
        return product

    def table(self) -> dict[Any, Any]:
        return self.bounds | {"constraints": self.constraints} | ({"simplex": self.simplices} if self.simplices else {})


def derived_in(region: Any) -> list[str]:
    return region.derived if isinstance(region, Region) else []


class Box(Region):
    """`Box({x: (0, 1)})` or `Box(x=(0, 1))`."""

    def __init__(self, bounds: Mapping[Any, Any] | None = None, /, **named: Any) -> None:
        super().__init__()
        if bounds is not None and not isinstance(bounds, Mapping):
            raise InputError("Box: expected a dict from variables to (low, high)")
        if bounds and named:
            names_of([*bounds, *named], "Box")
        self.bounds = {**(bounds or {}), **named}


class Simplex(Region):
    """Shares that sum to 1. `floor` is the least value of every share, or a list with one value per share."""

    def __init__(self, *shares: Any, floor: Any = 0) -> None:
        super().__init__()
        names = names_of(shares[0] if len(shares) == 1 else shares, "Simplex")
        self.simplices = [names]
        floors = one_each(floor, len(names), "Simplex floor")
        self.bounds = {name: (low, 1) for name, low in zip(names, floors, strict=True)}


class Polytope(Region):
    """`Polytope(inequalities)`, or the convex hull `Polytope(corners=points, variables=names)`."""

    def __init__(self, inequalities: Any = None, *, corners: Any = None, variables: Any = None) -> None:
        super().__init__()
        if (inequalities is None) == (corners is None) or (corners is None) != (variables is None):
            raise InputError("Polytope: give either inequalities, or corners= together with variables=")
        if corners is None:
            self.constraints = listed(inequalities)
        else:
            names = names_of(variables, "Polytope variables")
            self.bounds, self.constraints = hull(names, _rows(corners, len(names), "Polytope corners"))
            self.derived = [name_text(name, "Polytope variables") for name in names]


class Ellipsoid(Region):
    """(x - center)' matrix (x - center) <= radius**2. Without a matrix it is a ball, or has one radius per axis."""

    def __init__(self, variables: Any, matrix: Any = None, *, center: Any = 0, radius: Any = 1) -> None:
        super().__init__()
        names = names_of(variables, "Ellipsoid variables")
        for name in names:
            require_name(name_text(name, "Ellipsoid variables"), "Ellipsoid variables")
        offsets = [
            Formula("{}", (name,)) if _is(middle, 0) else Formula("({} - ({}))", (name, middle))
            for name, middle in zip(names, one_each(center, len(names), "Ellipsoid center"), strict=True)
        ]
        radii = one_each(radius, len(names), "Ellipsoid radius")
        if any(isinstance(value, Real) and value <= 0 for value in radii):
            raise InputError("Ellipsoid radius: must be positive")
        if is_sequence(radius):
            offsets = [Formula("({}/({}))", pair) for pair in zip(offsets, radii, strict=True)]
            radius = 1
        terms = _quadratic_form(offsets, matrix)
        level = "{}" if _is(radius, 1) else "({})**2"
        self.constraints = [Formula(f"{' + '.join(['{}'] * len(terms))} <= {level}", (*terms, radius))]


def _quadratic_form(offsets: list[Formula], matrix: Any) -> list[Formula]:
    squares = [Formula("{}**2", (offset,)) for offset in offsets]
    if matrix is None:
        return squares
    rows = _rows(matrix, len(offsets), "Ellipsoid matrix")
    if len(rows) != len(offsets):
        raise InputError(f"Ellipsoid matrix: there are {len(rows)} rows for {len(offsets)} variables")
    terms = [_times(rows[i][i], square) for i, square in enumerate(squares)]
    for i, j in combinations(range(len(offsets)), 2):
        above, below, pair = rows[i][j], rows[j][i], Formula("{}*{}", (offsets[i], offsets[j]))
        if not _is(above, below):
            terms += [_times(above, pair), _times(below, pair)]
        elif not _is(above, 0):
            terms.append(Formula("2*{}", (_times(above, pair),)))
    return terms


def _times(factor: Any, term: Formula) -> Formula:
    return term if _is(factor, 1) else Formula("({})*{}", (factor, term))


def _is(value: Any, other: Any) -> bool:
    """Equal as they will be read: numpy.float32(0.1) is not the Python float of the same binary value."""
    return not is_sequence(value) and (type(other) in (int, type(value))) and bool(value == other)


def _rows(matrix: Any, width: int, where: str) -> list[list[Any]]:
    rows = list(map(listed, listed(by_rows(matrix))))
    if not rows or any(len(row) != width for row in rows):
        raise InputError(f"{where}: expected rows of {width} values, one per variable")
    return rows
