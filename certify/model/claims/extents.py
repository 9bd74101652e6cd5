"""How far each variable can go under bounds and constraints of any form, when nothing else confines it."""

from collections.abc import Sequence
from functools import cached_property

import flint
from flint import fmpq

from certify.kernel.bounds.narrowing import Narrowing, Network
from certify.kernel.claims.kinds.inequalities import without_system
from certify.kernel.claims.sets import RELATIONS
from certify.kernel.claims.statement import Statement
from certify.kernel.errors import InputError
from certify.kernel.expressions.arithmetic import Balls, Exact, Number
from certify.kernel.expressions.graph import ordered
from certify.kernel.expressions.numbers import ZERO
from certify.kernel.expressions.operators import ABS, EXP
from certify.kernel.expressions.syntax import parse_inequality
from certify.model.exact.derived_bounds import BITS, EmptyRegion, missing_extents, rational_above
from certify.model.exact.linear_programs import Extent
from certify.model.exact.sketch import Sketch

from .cells import Ranges, closed_inequalities

ROUNDS = "ppp"  # of narrowing, so that a bound can pass along a short chain of constraints


def region_alone(statement: Statement) -> Statement:
    """The same names and region, with a system at rest."""
    alone = without_system(statement, {"kind": "trapping"})
    return alone.replace(dynamics=dict.fromkeys(statement.region, "0"))


class Extents:
    """For sets in the names of `statement`, whose own region plays no part."""

    def __init__(self, statement: Statement) -> None:
        self.statement, self.sketch = statement, Sketch(statement)

    @cached_property
    def alone(self) -> Statement:
        return region_alone(self.statement)

    def of(self, ranges: Ranges, constraints: Sequence[str]) -> dict[str, Extent] | None:
        """Ends that hold for all values of the constants. None if the set is seen to be empty for all of them."""
        known: dict[str, Extent] = {}
        try:
            if constraints or not ranges.keys() <= self.statement.region.keys():
                tables = {"region": {}, "constraints": closed_inequalities(ranges, constraints)}
                known = missing_extents(self.alone.data | tables)
        except EmptyRegion:
            return None
        except InputError:  # too large for exact methods, but narrowing may still do
            pass
        family = {name: list(map(str, ends)) for name, ends in self.statement.family.items() if ends}
        known |= {name: (ZERO, None) for name in self.statement.family if name not in family}
        with flint.ctx.workprec(BITS):
            return self._narrowed(known, [*closed_inequalities(family | ranges, ()), *constraints])

    def _narrowed(self, known: dict[str, Extent], texts: list[str]) -> dict[str, Extent] | None:
        inequalities = [parse_inequality(text, "constraints", tuple(RELATIONS)) for text in texts]
        slacks = [self.sketch.node(each.slack(), "constraints") for each in inequalities]
        relations = [RELATIONS[each.relation] for each in inequalities]
        signs = [(slack, "=" if relation == "=" else ">=") for slack, relation in zip(slacks, relations, strict=True)]
        # An unbounded argument leaves the range of these unknown, sign and all.
        signs += [(node, ">=") for node in ordered(slacks) if node.op in (ABS, EXP)]
        A, names = Exact(Balls(BITS)), self.sketch.free
        unknown = A.reciprocal(ZERO)
        ends = [known.get(name, (None, None)) for name in names]
        sides = [(unknown if low is None else low, unknown if high is None else high) for low, high in ends]
        network = Network(A, [self.sketch.names[name] for name in names], signs)
        narrowing = Narrowing(network, sides)
        narrowing.run(ROUNDS)
        strict = [row for (row, _), relation in zip(network.signs, relations, strict=False) if relation == ">"]
        if narrowing.is_empty or any(narrowing.ranges[row][1] <= 0 for row in strict):
            return None
        found = zip(self.statement.region, narrowing.ranges, strict=False)
        return {name: (_rational_below(low), rational_above(high)) for name, (low, high) in found}


def _rational_below(end: Number) -> fmpq | None:
    negated = rational_above(-end)
    return None if negated is None else -negated
