"""Plans for the grid rule: how fine a grid the margin needs, in which order to eliminate, and what that costs."""

from math import ceil, isfinite, prod, sqrt
from typing import NamedTuple

import numpy as np

from certify.kernel.bounds.grid import summands
from certify.kernel.bounds.program import Program
from certify.kernel.expressions.arithmetic import LADDER
from certify.kernel.expressions.graph import bit_set, indices, ordered
from certify.kernel.expressions.operators import Regularity
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.goal import Box
from certify.kernel.goals.in_arrays import ArrayGrid
from certify.numerics.floats import FLOATS, Array
from certify.numerics.rationals import approximate
from certify.prover.study import Study, quietly

from .premises import Proposals

MAX_AXES = 400
MAX_CELLS = 10_000
MAX_PLANNED_ENTRIES = 3_000_000
WORK_PER_ENTRY, WORK_PER_BEND = 0.02, 80


class Plan(NamedTuple):
    """`cells` is in the order of elimination. `entries` counts the table entries that the kernel will compute."""

    cells: list[tuple[int, int]]
    entries: float
    sag: float


class Gridding:
    def __init__(self, study: Study) -> None:
        self.study, self.frame, self.goal, self.margin = study, study.frame, study.goal, study.survey.least
        (self.root,) = self.goal.pinned(self.goal.node)
        self.rows = self.frame.moving
        self.axes = [self.frame.variables[row] for row in self.rows]

    def proposals(self) -> Proposals:
        if not 0 < len(self.axes) <= MAX_AXES or not 0 < self.margin < np.inf:
            return
        # Sampled bends cost little and can only be too small, so they rule most goals out early.
        hopeful = self._plan(self._sampled_bends()).entries
        if hopeful > MAX_PLANNED_ENTRIES:
            return
        yield int(hopeful * WORK_PER_ENTRY) + WORK_PER_BEND * len(ordered([self.goal.node]))
        bends = self._bends()
        # The margin came from local search and may be too large. Each grid that fails corrects it.
        for _ in range(4):
            plan = self._plan(bends)
            if plan.entries > MAX_PLANNED_ENTRIES:
                return
            yield int(plan.entries * WORK_PER_ENTRY)
            least = self._least(self.goal.box, plan.cells)
            if least - plan.sag > 1e-3 * self.margin:
                yield ["grid", [[self.goal.space.name_of(index), count] for index, count in plan.cells]]
                return
            self.margin = 0.8 * min(least, self.margin)
            if not least > 0:
                self.study.suspect(self._lowest_point(plan.cells))
                return

    @quietly
    def _least(self, box: Box, cells: list[tuple[int, int]]) -> float:
        return float(ArrayGrid(FLOATS, box, cells, self.study.checker.check_time).minimum(self.root))

    def _lowest_point(self, cells: list[tuple[int, int]]) -> Array:
        goal, point = self.goal, {}
        for k, (index, count) in enumerate(cells):
            low, high = goal.box[index]
            choices = [low + (high - low) * n / count for n in range(0, count + 1, 1 + count // 40)]
            values = [self._least(goal.within({index: (x, x)}).box, cells[k + 1 :]) for x in choices]
            point[index] = choices[int(np.argmin(values))]
            goal = goal.within({index: (point[index],) * 2})
        return self.frame.from_point(point)

    def _bends(self) -> list[float]:
        """Upper bounds on the second derivatives, in unit coordinates."""
        frame, root, graph = self.frame, self.goal.node, self.goal.space.graph
        smooth = graph.regularity(root, Regularity.SMOOTH, bit_set(self.axes))
        Checker(LADDER[:2]).require_signs(smooth, self.goal.box, "not smooth")
        LADDER[0].activate()
        program = Program([graph.partial(graph.gradient(root)[i], i) for i in self.axes])
        most = [approximate(high) for _, high in program.enclose(LADDER[0], self.goal.box)]
        return list(map(float, most * frame.width[self.rows, 0] ** 2))

    @quietly
    def _sampled_bends(self) -> list[float]:
        count, samples, step = len(self.frame.variables), 6, 0.25
        base = np.random.default_rng(0).random((count, 1, samples)) * (1 - step)
        points = np.concatenate([base, base + step * np.eye(count)[:, self.rows, None]], axis=1).reshape(count, -1)
        slopes = self.study.descent.evaluate(points)[1][0].reshape(len(self.rows), -1, samples)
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

        terms = [term for _, term in summands(self.root)[1]]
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
