"""Plans for the grid rule: how fine a grid the margin needs, in which order to eliminate, and what that costs."""

from collections.abc import Callable
from math import ceil, isfinite, prod, sqrt
from typing import Any, NamedTuple

import numpy as np

from certify.kernel.bounds.grid import Grid, Table, summands
from certify.kernel.errors import Rejected
from certify.kernel.expressions.arithmetic import LADDER
from certify.kernel.expressions.graph import bit_set, indices, ordered
from certify.kernel.expressions.operators import Regularity
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.goal import Box
from certify.kernel.goals.rules import Step
from certify.numerics.program import FLOATS, Array, FloatProgram
from certify.prover.descent import Descent

MAX_AXES = 400
MAX_CELLS = 10_000


class FloatGrid(Grid):
    def __init__(self, box: Box, cells: list[tuple[int, int]]) -> None:
        super().__init__(FLOATS, box, cells, lambda: None)

    def pointwise(self, function: Callable[..., Any], *columns: Any) -> Any:
        return function(*columns)

    def spread(self, table: Table, axes: tuple[int, ...]) -> Any:
        if table.axes == axes:
            return np.asarray(table.values)
        spread = np.empty([self.sizes[axis] for axis in axes])
        spread[...] = np.asarray(table.values).reshape([self.sizes[a] if a in table.axes else 1 for a in axes])
        return spread.ravel()


class Plan(NamedTuple):
    """`cells` is in the order of elimination. `entries` counts the table entries that the kernel will compute."""

    cells: list[tuple[int, int]]
    entries: float
    sag: float


class Gridding:
    """`suspect` is told of a grid point where the goal is not positive."""

    def __init__(self, descent: Descent, margin: float, suspect: Callable[[Array], None]) -> None:
        self.descent, self.frame, self.margin, self.suspect = descent, descent.frame, margin, suspect
        self.goal = self.frame.goal
        self.rows = self.frame.moving
        self.axes = [self.frame.variables[row] for row in self.rows]
        self.bends: list[float] | None = None

    def step(self, affordable: float) -> Step | None:
        """A grid step that should hold, if one has at most `affordable` entries."""
        if not 0 < len(self.axes) <= MAX_AXES or not 0 < self.margin < np.inf:
            return None
        try:
            if self.bends is None:
                # Sampled bends cost little and can only be too small, so they rule most goals out early.
                if self._plan(self._sampled_bends()).entries > affordable:
                    return None
                self.bends = self._bends()
            return self._refine(self.bends, affordable)
        except Rejected:
            return None

    def _refine(self, bends: list[float], affordable: float) -> Step | None:
        """The margin came from local search and may be too large. Each grid that fails corrects it."""
        for _ in range(4):
            plan = self._plan(bends)
            if plan.entries > affordable:
                return None
            least = float(FloatGrid(self.goal.box, plan.cells).minimum(self.goal.node))
            if least - plan.sag > 1e-3 * self.margin:
                return ["grid", [[self.goal.space.name_of(index), count] for index, count in plan.cells]]
            self.margin = 0.8 * min(least, self.margin)
            if not least > 0:
                self.suspect(self._lowest_point(plan.cells))
                return None
        return None

    def _lowest_point(self, cells: list[tuple[int, int]]) -> Array:
        goal, point = self.goal, {}
        for k, (index, count) in enumerate(cells):
            low, high = goal.box[index]
            choices = [low + (high - low) * n / count for n in range(0, count + 1, 1 + count // 40)]
            grids = [FloatGrid(goal.within({index: (x, x)}).box, cells[k + 1 :]) for x in choices]
            point[index] = choices[int(np.argmin([grid.minimum(goal.node) for grid in grids]))]
            goal = goal.within({index: (point[index],) * 2})
        return self.frame.from_point(point)

    def _bends(self) -> list[float]:
        """Upper bounds on the second derivatives, in unit coordinates."""
        frame, root, graph = self.frame, self.goal.node, self.goal.space.graph
        smooth = graph.regularity(root, Regularity.SMOOTH, bit_set(self.axes))
        Checker(LADDER[:2]).require_signs(smooth, self.goal.box, "not smooth")
        program = FloatProgram([graph.partial(graph.gradient(root)[i], i) for i in self.axes], frame.variables)
        most = program.ranges(frame.origin, frame.origin + frame.width)[1][program.roots]
        return list(map(float, (most * frame.width[self.rows] ** 2).ravel()))

    def _sampled_bends(self) -> list[float]:
        count, samples, step = len(self.frame.variables), 6, 0.25
        base = np.random.default_rng(0).random((count, 1, samples)) * (1 - step)
        points = np.concatenate([base, base + step * np.eye(count)[:, self.rows, None]], axis=1).reshape(count, -1)
        slopes = self.descent.evaluate(points)[1][0].reshape(len(self.rows), -1, samples)
        return [float((row[k + 1] - row[0]).max()) / step for k, row in enumerate(slopes)]

    def _plan(self, bends: list[float]) -> Plan:
        """Directions in which the goal sags little get one cell. The others share what is left of the margin."""
        if not all(isfinite(1e12 * bend / self.margin) for bend in bends):
            return Plan([], np.inf, 0)
        cells, room = {}, 0.98 * self.margin
        for done, (bend, index) in enumerate(sorted(zip(bends, self.axes, strict=True))):
            cells[index] = max(1, ceil(sqrt(max(bend, 0) / 8 / room * (len(bends) - done))))
            room = max(room - max(bend, 0) / 8 / cells[index] ** 2, 1e-9 * self.margin)
        if max(cells.values()) > MAX_CELLS:
            return Plan([], np.inf, 0)
        moving = bit_set(cells)

        def entries(scope: int) -> float:
            return prod(cells[index] + 1.0 for index in indices(scope & moving))

        terms = [term for _, term in summands(self.goal.node)[1]]
        total = 2 * sum(entries(node.variables) for node in ordered(terms))
        scopes, order = [term.variables & moving for term in terms], []
        neighbours = dict.fromkeys(cells, 0)
        for scope in scopes:
            for index in indices(scope):
                neighbours[index] |= scope
        while neighbours and total < 1e9:
            index = min(neighbours, key=lambda i: neighbours[i].bit_count())
            merged, bit = neighbours.pop(index), 1 << index
            total += entries(merged) * (1 + sum(1 for scope in scopes if scope & bit) / 3)
            scopes = [scope for scope in scopes if not scope & bit] + [merged & ~bit]
            for other in indices(merged & ~bit):
                neighbours[other] = (neighbours[other] | merged) & ~bit
            order.append((index, cells[index]))
        return Plan(order, total, 0.98 * self.margin - room)
