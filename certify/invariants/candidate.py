"""A region in short decimals, and the statement that it traps."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from certify.kernel.claims.statement import Statement
from certify.kernel.expressions.numbers import write_number
from certify.model.claims.built import BuiltStatement
from certify.numerics.decimals import (
    decimal,
    written,
)
from certify.numerics.floats import Array
from certify.numerics.motion import Motion
from certify.prover.text import weighted_sum

from .monomials import offsets


class Candidate(NamedTuple):
    """The problem's region, cut by a box, by normals @ x <= offsets, and by (x - centre) @ form @ (x - centre) <= 1."""

    low: Array
    high: Array
    normals: Sequence[Array] = ()
    offsets: Sequence[float] = ()
    ellipsoid: tuple[Array, Array] | None = None
    walls: Sequence[str] = ()  # further inequalities

    def statement(self, motion: Motion) -> Statement:
        """Keeps the original constraints, and each original bound that is not tightened."""
        original, region, terms = motion.statement, {}, []
        for row, name in enumerate(motion.names):
            low, high = region[name] = list(original.data["region"][name])
            relative, slight = name in motion.relative, 1e-12 * motion.width[row, 0]
            terms.append(motion.term(name))
            gains = self.low[row] - motion.low[row, 0], motion.high[row, 0] - self.high[row]
            for end, value in enumerate(map(decimal, (self.low[row], self.high[row]))):
                if gains[end] > slight:
                    mixed = weighted_sum([(1 - value, f"({low})"), (value, f"({high})")])
                    region[name][end] = mixed if relative else write_number(value)
        constraints, share_bounds = split_constraints(original)
        for normal, offset in zip(self.normals, self.offsets, strict=True):
            side = weighted_sum(zip(map(decimal, normal), terms, strict=True))
            constraints.append(f"{side} <= {written(offset)}")
        if self.ellipsoid is not None:
            constraints.append(f"{_quadratic(terms, *self.ellipsoid)} <= 1")
        return original.replace(region=region, constraints=[*constraints, *self.walls, *share_bounds])


def _quadratic(terms: list[str], centre: Array, form: Array) -> str:
    shifted = offsets(terms, list(map(decimal, centre)))
    squares = [(decimal(form[i, i]), f"{term}**2") for i, term in enumerate(shifted)]
    pairs = zip(*np.triu_indices(len(terms), 1), strict=True)
    return weighted_sum([*squares, *((2 * decimal(form[i, j]), f"{shifted[i]}*{shifted[j]}") for i, j in pairs)])


def split_constraints(statement: Statement) -> tuple[list[str], list[str]]:
    """The constraints that the user wrote, and those after them, which are the bounds of last shares."""
    constraints = list(statement.data.get("constraints", []))
    count = statement.written_constraints if isinstance(statement, BuiltStatement) else len(constraints)
    return constraints[:count], constraints[count:]
