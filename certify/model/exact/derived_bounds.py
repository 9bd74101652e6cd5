"""Bounds for variables that only a polytope or an ellipsoid confines.

They lie strictly outside the region, so their faces are never active and the region is the one that was written.
"""

from collections.abc import Iterator

import flint
from flint import arb, fmpq, fmpq_mat, fmpz

from certify.kernel.bounds.program import Program
from certify.kernel.claims.statement import Statement
from certify.kernel.errors import InputError, quote
from certify.kernel.expressions.arithmetic import Balls
from certify.kernel.expressions.graph import Node, indices
from certify.kernel.expressions.numbers import MAX_BITS, ONE, ZERO, write_number
from certify.model.reading.tables import Tables, form_of

from .linear_programs import Extent, HalfSpace, extents
from .polynomials import Monomial, coefficients
from .sketch import Sketch

MAX_TILTED_VARIABLES = 100
MANY_VARIABLES = 30
BITS = 64


class EmptyRegion(InputError):
    def __init__(self) -> None:
        super().__init__("region: the region is empty: no point meets all the constraints")


def derive_bounds(data: Tables) -> dict[str, list[str]]:
    """[region] entries for the variables that have none, from the constraints in the kernel's tables `data`."""
    bounds = {}
    for name, (low, high) in missing_extents(data).items():
        if low is None or high is None:
            raise _unconfined(name, low, high, data)
        bounds[name] = widened(low, high)
    return bounds


def missing_extents(data: Tables) -> dict[str, Extent]:
    """For each variable without bounds, those that the constraints are seen to give it."""
    form = form_of(data)
    missing = [name for name in data[form] if name not in data["region"]]
    if not missing:
        return {}
    sketch = Sketch(Statement(data | {"region": data["region"] | {name: ["0", "0"] for name in missing}}))
    index = {name: k for k, name in enumerate(sketch.statement.field)}
    wanted = {index[name] for name in missing}
    found: dict[int, Extent] = {}
    for variables, group in _independent(list(_Shapes(sketch).half_spaces(set(missing)))):
        if sought := sorted(wanted.intersection(variables)):
            found |= _extents(variables, group, sought)
    return {name: found.get(index[name], (None, None)) for name in missing}


def _unconfined(name: str, low: fmpq | None, high: fmpq | None, data: Tables) -> InputError:
    if low is None and high is None:
        cause = "has no bounds"
    else:
        cause = "has no lower bound" if low is None else "has no upper bound"
    if data["constraints"]:
        cause += ", and no ellipsoid or linear constraints with rational coefficients confine it"
        if data.get("family"):
            cause += " for all values of [family] at once"
    return InputError(f"region: {quote(name)} {cause}; add {name} = [low, high]")


def _extents(variables: list[int], half_spaces: list[HalfSpace], sought: list[int]) -> dict[int, Extent]:
    if len(variables) > MANY_VARIABLES:
        lows, highs = _propagated(half_spaces)
        if all(k in lows and k in highs for k in sought):
            if any(lows[k] > highs[k] for k in sought):
                raise EmptyRegion
            return {k: (lows[k], highs[k]) for k in sought}
    ends = extents(half_spaces, variables, sought)
    if ends is None:
        raise EmptyRegion
    return dict(zip(sought, ends, strict=True))


def _propagated(half_spaces: list[HalfSpace]) -> tuple[dict[int, fmpq], dict[int, fmpq]]:
    """The bounds that each half-space gives by itself, from those found so far. Quick, but not always the best."""
    lows: dict[int, fmpq] = {}
    highs: dict[int, fmpq] = {}
    for constant, slopes in sorted(half_spaces, key=lambda half_space: len(half_space[1])):
        slopes = {k: slope for k, slope in slopes.items() if slope != 0}
        most = {k: a * ends[k] for k, a in slopes.items() if k in (ends := highs if a > 0 else lows)}
        total, unknown = sum(most.values(), constant), slopes.keys() - most.keys()
        if len(unknown) > 1:
            continue
        for k in unknown or slopes:
            end = (most.get(k, ZERO) - total) / slopes[k]
            ends, best = (lows, max) if slopes[k] > 0 else (highs, min)
            ends[k] = best(end, ends.get(k, end))
    return lows, highs


def widened(low: fmpq, high: fmpq) -> list[str]:
    """The next multiples, strictly outside, of a power of ten that is at most a tenth of the width."""
    step = _power_of_ten((high - low or abs(high) or ONE) / 10)
    return [write_number(count * step) for count in ((low / step).ceil() - 1, (high / step).floor() + 1)]


def _power_of_ten(limit: fmpq) -> fmpq:
    power = fmpq(10) ** (len(str(limit.p)) - len(str(limit.q)))
    return power if power <= limit else power / 10


def _independent(half_spaces: list[HalfSpace]) -> list[tuple[list[int], list[HalfSpace]]]:
    """Groups that share no variable, so that a product of regions costs the sum of its factors."""
    groups: dict[int, tuple[set[int], list[HalfSpace]]] = {}
    for half_space in half_spaces:
        met = list({id(groups[k]): groups[k] for k in half_space[1] if k in groups}.values())
        merged = met[0] if met else (set(), [])
        for variables, members in [*met[1:], (set(half_space[1]), [half_space])]:
            merged[0].update(variables)
            merged[1].extend(members)
            groups |= dict.fromkeys(variables, merged)
    return [(sorted(variables), members) for variables, members in {id(g): g for g in groups.values()}.values()]


class _Shapes:
    """Half-spaces that hold the region, for every member of its family."""

    def __init__(self, sketch: Sketch) -> None:
        self.sketch, self.graph, self.statement = sketch, sketch.graph, sketch.statement
        self.state_bits = (1 << len(self.statement.field)) - 1
        self.family: dict[int, tuple[fmpq, fmpq]] = {}
        for name, bounds in self.statement.family.items():
            if bounds is not None:
                low, high = (sketch.node(term, f"family.{name}") for term in bounds)
                if (below := self._at_most(-low)) is not None and (above := self._at_most(high)) is not None:
                    self.family[sketch.free.index(name)] = -below, above

    def half_spaces(self, missing: set[str]) -> Iterator[HalfSpace]:
        slacks = [self.sketch.node(c.slack(), "region.constraints") for c in self.statement.constraints]
        for name, bounds in self.statement.region.items():
            if name not in missing:
                low, high = (self.sketch.node(term, f"region.{name}") for term in bounds)
                slacks += [self.sketch.names[name] - low, high - self.sketch.names[name]]
        for slack in slacks:
            yield from self._around(slack)

    def _around(self, slack: Node) -> Iterator[HalfSpace]:
        """Half-spaces that hold where `slack` >= 0, if it is a polynomial of degree 1 or 2 in the variables."""
        terms = coefficients(slack, self.state_bits)
        if terms is None or any(len(monomial) > 2 for monomial in terms):
            return
        origin = dict.fromkeys(indices(slack.variables & self.state_bits), self.graph.constant(ZERO))
        level = self._at_most(self.graph.substitute([slack], origin)[0])
        if level is None:
            return
        slopes = {monomial[0]: value for monomial, value in terms.items() if len(monomial) == 1}
        products: dict[Monomial, fmpq] = {pair: value for pair, value in terms.items() if len(pair) == 2}
        if products:
            yield from self._around_ellipsoid(level, slopes, products)
        else:
            yield level, slopes

    def _around_ellipsoid(
        self, level: fmpq, linear: dict[int, fmpq], products: dict[Monomial, fmpq]
    ) -> Iterator[HalfSpace]:
        """If the slack is level + slopes·x - x'Mx with M positive definite, the faces of a box around it."""
        rows: dict[int, dict[int, fmpq]] = {k: {} for k in linear}
        for (i, j), value in products.items():
            entry = -value if i == j else -value / 2
            rows.setdefault(i, {})[j] = rows.setdefault(j, {})[i] = entry
        slopes = dict.fromkeys(rows, ZERO) | linear
        if (solved := _center_and_spread(rows, slopes)) is None:
            return
        peak = sum((slopes[k] * center / 2 for k, (center, _) in solved.items()), level)
        if peak < 0:
            raise EmptyRegion
        for k, (center, spread) in solved.items():
            reach = _root_above(peak * spread)
            yield reach - center, {k: ONE}
            yield reach + center, {k: -ONE}

    def _at_most(self, node: Node) -> fmpq | None:
        """A rational upper bound on a constant, where there is one."""
        if node.rational is not None:
            return node.rational
        if not all(k in self.family for k in indices(node.variables)):
            return None
        box = tuple(self.family.get(k, (ZERO, ZERO)) for k in range(len(self.sketch.free)))
        with flint.ctx.workprec(BITS):
            return rational_above(Program([node]).enclose(Balls(BITS), box)[0][1])


def rational_above(number: arb | fmpq) -> fmpq | None:
    """An upper bound on the whole ball, unless it is not finite or is of extreme size."""
    if isinstance(number, fmpq):
        return number
    if not number.is_finite():
        return None
    mantissa, exponent = number.upper().man_exp()
    return mantissa * fmpq(2) ** int(exponent) if abs(exponent) < MAX_BITS else None


def _center_and_spread(
    rows: dict[int, dict[int, fmpq]], slopes: dict[int, fmpq]
) -> dict[int, tuple[fmpq, fmpq]] | None:
    """For each variable, the entry of inverse(M)·slopes/2 and the diagonal of inverse(M), if M is positive definite."""
    if not all(row.get(k, ZERO) > 0 for k, row in rows.items()):
        return None
    if all(len(row) == 1 for row in rows.values()):
        return {k: (slopes[k] / 2 / row[k], 1 / row[k]) for k, row in rows.items()}
    if (size := len(rows)) > MAX_TILTED_VARIABLES:
        raise InputError(
            f"region: a quadratic constraint couples more than {MAX_TILTED_VARIABLES} variables; give them bounds"
        )
    matrix = fmpq_mat([[row.get(j, ZERO) for j in rows] for row in rows.values()])
    # A symmetric matrix has real eigenvalues, which are positive exactly when these signs alternate.
    if not all((-1) ** (size - k) * c > 0 for k, c in enumerate(matrix.charpoly().coeffs())):
        return None
    inverse = matrix.inv()
    center = inverse * fmpq_mat(size, 1, [slopes[k] / 2 for k in rows])
    return {k: (center[i, 0], inverse[i, i]) for i, k in enumerate(rows)}


def _root_above(square: fmpq) -> fmpq:
    """The square root if it is rational, and else a little more."""
    scale = square.q * 1000
    scaled = fmpz((square * scale**2).p)
    root = scaled.isqrt()
    return fmpq(root if root * root == scaled else root + 1, scale)
