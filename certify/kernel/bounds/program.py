"""Bounds on a few nodes over one box with rational ends."""

from collections.abc import Sequence

from flint import fmpq

from certify.kernel.expressions.arithmetic import Arithmetic, Number, Range
from certify.kernel.expressions.graph import Node, ordered
from certify.kernel.expressions.operators import VARIABLE
from certify.kernel.goals.goal import Box

from .bounds import Bounds
from .layout import Single


class Program:
    """The nodes under `roots`, prepared for many boxes."""

    def __init__(self, roots: Sequence[Node]) -> None:
        self.roots, self.nodes = roots, ordered(roots)
        self._variables = [node for node in self.nodes if node.op is VARIABLE]
        self._layouts: dict[Arithmetic, Single] = {}

    def _bounds(self, A: Arithmetic, box: Box) -> tuple[Single, Bounds]:
        if (layout := self._layouts.get(A)) is None:
            layout = self._layouts[A] = Single(A, self.roots, self._variables)
        low = layout.table([A.number(box[variable.data][0]) for variable in self._variables])
        high = layout.table([A.number(box[variable.data][1]) for variable in self._variables])
        return layout, Bounds(layout, low, high)

    def enclose(self, A: Arithmetic, box: Box) -> list[Range]:
        """For each root, a lower and an upper bound on its values at the points of `box` where it is defined."""
        layout, bounds = self._bounds(A, box)
        return [(bounds.low[layout.row[root]], bounds.high[layout.row[root]]) for root in self.roots]

    def lower_bound(self, A: Arithmetic, box: Box, weights: Sequence[fmpq]) -> Number:
        """The affine bound on sum(weight*root)."""
        layout, bounds = self._bounds(A, box)
        table = layout.table([])
        for root, weight in zip(self.roots, weights, strict=True):
            table[layout.row[root]] += A.number(weight)
        return bounds.affine(table).least
