"""Plans for the grid rule: how fine a grid the margin needs, in which order to eliminate, and what that costs."""

from math import ceil, isfinite, prod, sqrt
from typing import NamedTuple

import numpy as np

from ..kernel.graph import indices, ordered
from ..kernel.grid import summands
from ..kernel.rules import Step
from .descent import Descent
from .floats import FloatProgram
from .frame import Frame

MAX_AXES = 400


class Plan(NamedTuple):
    """`entries` counts the table entries that the kernel will compute."""

    step: Step
    entries: float


def plan_grid(descent: Descent, margin: float, affordable: float) -> Plan | None:
    frame = descent.frame
    rows = [row for row in frame.moving if frame.goal.node.variables >> frame.variables[row] & 1]
    if not 0 < len(rows) <= MAX_AXES or not 0 < margin < np.inf:
        return None
    # Sampled bends cost little and can only be too small, so they rule most goals out early.
    rough = _plan(frame, rows, _sampled_bends(descent, rows), margin)
    if rough is None or rough.entries > affordable:
        return None
    graph, root = frame.goal.space.graph, frame.goal.node
    program = FloatProgram(
        [graph.partial(graph.partial(root, i), i) for i in (frame.variables[r] for r in rows)], frame.variables
    )
    most = program.ranges(frame.origin, frame.origin + frame.width)[1][program.roots]
    plan = _plan(frame, rows, (most * frame.width[rows] ** 2).ravel().tolist(), margin)
    return plan if plan and plan.entries <= affordable else None


def _sampled_bends(descent: Descent, rows: list[int]) -> list[float]:
    frame, samples, step = descent.frame, 6, 0.25
    base = np.random.default_rng(0).random((len(frame.variables), 1, samples)) * (1 - step)
    shifted = base + step * np.eye(len(frame.variables))[:, rows, None]
    points = np.concatenate([base, shifted], axis=1).reshape(len(frame.variables), -1)
    slopes = descent.evaluate(points)[1][0].reshape(len(frame.moving), -1, samples)
    own = [frame.moving.index(row) for row in rows]
    return [float((slopes[r, k + 1] - slopes[r, 0]).max()) / step for k, r in enumerate(own)]


def _plan(frame: Frame, rows: list[int], bends: list[float], margin: float) -> Plan | None:
    """`bends` bound the second derivatives in unit coordinates. Each convex direction gets an equal part of the margin."""
    allowed = 0.9 * margin / max(1, sum(bend > 1e-6 * margin for bend in bends))
    if not all(isfinite(bend / allowed) for bend in bends):
        return None
    sizes = {
        frame.variables[r]: 1 + max(1, ceil(sqrt(max(bend, 0) / 8 / allowed)))
        for r, bend in zip(rows, bends, strict=True)
    }
    if max(sizes.values()) > 10_000:
        return None
    moving = sum(1 << index for index in sizes)

    def entries(scope: int) -> float:
        return prod(float(sizes[index]) for index in indices(scope & moving))

    terms = [term for _, term in summands(frame.goal.node)[1]]
    total = 2 * sum(entries(node.variables) for node in ordered(terms))
    scopes, order = [term.variables & moving for term in terms], []
    remaining = dict.fromkeys(sizes, 0)
    for scope in scopes:
        for index in indices(scope):
            remaining[index] |= scope
    while remaining and total < 1e9:
        index = min(remaining, key=lambda i: remaining[i].bit_count())
        merged, bit = remaining.pop(index), 1 << index
        total += entries(merged) * (1 + sum(1 for scope in scopes if scope & bit) / 3)
        scopes = [scope for scope in scopes if not scope & bit] + [merged & ~bit]
        for other in indices(merged & ~bit):
            remaining[other] = (remaining[other] | merged) & ~bit
        order.append([frame.goal.space.name_of(index), sizes[index] - 1])
    return Plan(["grid", order], total)
