"""Where a verified proof cuts the region."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from certify.kernel.claims.kinds.trapping import Trapping
from certify.kernel.claims.obligations import Role
from certify.kernel.claims.statement import Statement
from certify.kernel.expressions.arithmetic import Arithmetic
from certify.kernel.expressions.operators import VARIABLE
from certify.kernel.goals import rules
from certify.kernel.goals.cells import CellTest, Chart
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.goal import Goal
from certify.kernel.goals.partition import read_chart, walk
from certify.numerics.floats import Array
from certify.numerics.rationals import approximate

from .scene import Scene

MOST_GRID_LINES = 200


class _Walker(Checker):
    """Skips the numerical tests, which the kernel has already made."""

    def require(self, test: Callable[[Arithmetic], object], failure: str) -> None:
        pass

    def require_cells(self, chart: Chart, tests: Sequence[CellTest]) -> None:
        pass


def shown_cuts(scene: Scene, plane: list[int]) -> Array:
    """A proof cuts along the statement's own variables, so it shows only where the last shares make up the rest."""
    size, shown = scene.shares.size, [scene.names[row] for row in plane]
    if (
        not scene.style.cuts
        or scene.claim is None
        or scene.goals is None
        or scene.balancing(shown) != scene.names[size:]
    ):
        return np.empty((0, 2, len(plane)))
    width = scene.high - scene.low
    through = np.nan_to_num((scene.centre(shown) - scene.low) / width)[:size]
    places: Array = scene.low[plane] + width[plane] * cuts(scene.claim, scene.goals, plane, through, scene.checker)
    return places


def cuts(statement: Statement, goals: dict[str, Any], plane: list[int], through: Array, checker: Checker) -> Array:
    """The cuts across the variables numbered in `plane` that meet the slice, indexed by cut, end and axis.

    All positions, `through` too, are fractions of the variables' ranges.
    """
    claim = Trapping(statement)
    system = claim.system
    indices = [system.coordinate_of[name] for name in system.state]
    whole = np.array([list(map(approximate, system.on_box.box[index])) for index in indices])
    across = [indices[row] for row in plane]
    hidden = np.delete(np.arange(len(indices)), plane)
    found = []
    for key, role, goal, _, _ in claim.core():
        checker.check_time()
        if role is Role.CLAIM:
            for cut, index, place in _walk(goal, goals.get(str(key), []), checker):
                if index in across:
                    checker.check_time()
                    box = np.array([list(map(approximate, cut.box[i])) for i in indices])
                    box[indices.index(index)] = place
                    box = np.nan_to_num((box - whole[:, :1]) / np.diff(whole))
                    if ((box[hidden, 0] <= through[hidden]) & (through[hidden] <= box[hidden, 1])).all():
                        found.append(box[plane].T)
    return np.unique(np.reshape(found, (-1, 2, len(plane))), axis=0)


def _walk(goal: Goal, steps: list[Any], checker: Checker) -> Iterator[tuple[Goal, int, float]]:
    """Each goal that is cut, the coordinate, and where."""
    pending, walker = [goal], _Walker()
    for step in steps:
        checker.check_time()
        goal = pending.pop()
        parts = rules.apply(walker, goal, step)
        pending += reversed(parts)
        if step[0] == "split":
            index = goal.coordinate(step[1])
            yield goal, index, approximate(parts[0].box[index][1])
        elif step[0] == "partition":
            yield from _cuts_of_cells(read_chart(walker, goal, step[1], False), step[2])
        elif step[0] == "grid":
            for index, cells in ((goal.coordinate(name), cells) for name, cells in step[1]):
                if cells <= MOST_GRID_LINES:
                    low, high = map(approximate, goal.box[index])
                    yield from ((goal, index, low + (high - low) * k / cells) for k in range(1, cells))


def _cuts_of_cells(chart: Chart, moves: list[Any]) -> Iterator[tuple[Goal, int, float]]:
    """Those across a variable. Narrowing cuts at each end that it moves."""
    variables = {k: node.data for k, node in enumerate(chart.coordinates) if node.op is VARIABLE}
    count = len(chart.sides)
    for event in walk(chart, moves):
        if isinstance(event, CellTest) and event.narrowed:
            whole, part = event.ends, event.narrowed
        elif isinstance(event, list):
            whole, part = [*event[1][:count], *event[0][count:]], event[0]
        else:
            continue
        outer, inner = chart.box(whole), chart.box(part)
        cell = chart.goal.within({index: outer[k] for k, index in variables.items()})
        for k, index in variables.items():
            yield from ((cell, index, approximate(end)) for end in inner[k] if end not in outer[k])
