"""The facets of the convex hull of points, exactly, by the double description method."""

from math import gcd, lcm
from operator import mul
from typing import Any

from flint import fmpq, fmpq_mat

from certify.kernel.errors import InputError, quote
from certify.kernel.expressions.numbers import ONE
from certify.kernel.expressions.syntax import parse
from certify.model.reading.expressions import Formula, fraction_text
from certify.model.reading.tables import expression_text

from .derived_bounds import widened
from .sketch import rational_value

MAX_FACETS = 2000
MAX_CORNERS = 2000
WHERE = "Polytope corners"

# (b, a1, a2, ...) for b + a·x >= 0, and the bit set of the points so far that lie on it.
Facet = tuple[list[int], int]


def hull(variables: list[Any], corners: list[list[Any]]) -> tuple[dict[Any, list[str]], list[Formula]]:
    """Bounds that lie strictly outside the hull, and its inequalities."""
    if len(corners) > MAX_CORNERS:
        raise InputError(f"{WHERE}: there are more than {MAX_CORNERS}; give the inequalities instead")
    points = [list(map(_rational, corner)) for corner in corners]
    bounds = {name: widened(min(axis), max(axis)) for name, *axis in zip(variables, *points, strict=True)}
    facets = _facets([_whole([ONE, *point]) for point in points])
    return bounds, [Formula(_inequality(*facet), tuple(variables)) for facet in facets]


def _inequality(constant: int, *slopes: int) -> str:
    """A facet as the pattern of a `Formula`, in which the first variable has a positive coefficient."""
    sign = 1 if next(filter(None, slopes)) > 0 else -1
    terms = []
    for k, slope in enumerate(slopes):
        if slope:
            factor = "" if abs(slope) == 1 else f"{fraction_text(abs(slope), 1, WHERE)}*"
            terms.append(f"{'+' if sign * slope > 0 else '-'} {factor}{{{k}}}")
    left = " ".join(terms).removeprefix("+ ")
    return f"{left} {'>=' if sign > 0 else '<='} {fraction_text(-sign * constant, 1, WHERE)}"


def _rational(value: Any) -> fmpq:
    term = parse(expression_text(value, WHERE), WHERE)
    if (number := rational_value(term)) is None:
        raise InputError(f"{WHERE}: {quote(term)} is not a rational number; round it, or give the inequalities instead")
    return number


def _whole(vector: list[fmpq]) -> list[int]:
    scale = lcm(*(int(entry.q) for entry in vector))
    return _lowest([int((entry * scale).p) for entry in vector])


def _lowest(vector: list[int]) -> list[int]:
    divisor = gcd(*vector)
    return [entry // divisor for entry in vector]


def _facets(points: list[list[int]]) -> list[list[int]]:
    """Starts from the hull of a simplex among the points, which are in homogeneous coordinates, and adds the others."""
    size = len(points[0])
    echelon, rank = fmpq_mat(points).transpose().rref()
    if rank < size:
        raise InputError(f"{WHERE}: they all lie in one hyperplane, so they enclose nothing; for shares, use Simplex")
    first = [next(k for k in range(len(points)) if echelon[i, k] != 0) for i in range(size)]
    normals = fmpq_mat([points[k] for k in first]).inv().transpose().tolist()
    facets = [
        (_whole(normal), sum(1 << k for k in first if k != own)) for own, normal in zip(first, normals, strict=True)
    ]
    for k in sorted(set(range(len(points))).difference(first)):
        facets = _with_point(facets, points[k], 1 << k)
    return sorted(normal for normal, _ in facets)


def _with_point(facets: list[Facet], point: list[int], bit: int) -> list[Facet]:
    sides = [(sum(map(mul, normal, point)), normal, on) for normal, on in facets]
    kept = [(normal, on | bit if side == 0 else on) for side, normal, on in sides if side >= 0]
    inside = [entry for entry in sides if entry[0] > 0]
    for below, lost, on_lost in (entry for entry in sides if entry[0] < 0):
        for above, normal, on in inside:
            # Two facets meet in a ridge if no third holds all the points that they share.
            ridge = on & on_lost
            if ridge.bit_count() >= len(point) - 2 and sum(other & ridge == ridge for _, other in facets) == 2:
                kept.append((_lowest([above * a - below * b for a, b in zip(lost, normal, strict=True)]), ridge | bit))
        if len(kept) > MAX_FACETS:
            raise InputError(f"{WHERE}: their hull needs more than {MAX_FACETS} facets; give the inequalities instead")
    return kept
