"""A region in short decimals, and the statement that it traps."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq

from certify.kernel.claims.statement import Statement
from certify.kernel.expressions.numbers import write_number
from certify.numerics.floats import Array
from certify.numerics.rationals import to_digits
from certify.prover.text import weighted_sum

from .motion import Motion
from .table import split_constraints


class Candidate(NamedTuple):
    """The problem's region, cut by a box, by normals @ x <= offsets, and by (x - centre) @ form @ (x - centre) <= 1."""

    low: Array
    high: Array
    normals: Sequence[Array] = ()
    offsets: Sequence[float] = ()
    ellipsoid: tuple[Array, Array] | None = None
    walls: Sequence[str] = ()  # further inequalities

    def statement(self, original: Statement, motion: Motion) -> Statement:
        """Keeps the original constraints, and each original bound that is not tightened."""
        region, terms = {}, []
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
            constraints.append(f"{side} <= {write_number(decimal(offset))}")
        if self.ellipsoid is not None:
            constraints.append(f"{_quadratic(terms, *self.ellipsoid)} <= 1")
        return original.replace(region=region, constraints=[*constraints, *self.walls, *share_bounds])


def _quadratic(terms: list[str], centre: Array, form: Array) -> str:
    shifted = [
        f"({weighted_sum([(fmpq(1), term), (-decimal(value), '')])})" if value else term
        for term, value in zip(terms, centre, strict=True)
    ]
    squares = [(decimal(form[i, i]), f"{term}**2") for i, term in enumerate(shifted)]
    pairs = zip(*np.triu_indices(len(terms), 1), strict=True)
    return weighted_sum([*squares, *((2 * decimal(form[i, j]), f"{shifted[i]}*{shifted[j]}") for i, j in pairs)])


def decimal(value: float) -> fmpq:
    """The decimal that a rounded float stands for."""
    return to_digits(value, 14)


def short_text(value: float) -> str:
    return write_number(decimal(value))


def last_place(size: Any, digits: int) -> Any:
    """The value of the last digit when `size` is written with so many."""
    return 10.0 ** (np.floor(np.log10(size)) + 1 - digits)


def round_up(values: Array, extents: Array, digits: int) -> Array:
    """To `digits` digits of the extent, or of a value that is much nearer to zero."""
    unit = last_place(np.clip(abs(values), extents / 1000, extents), digits)
    rounded: Array = np.ceil(values / unit - 1e-9) * unit
    return rounded
