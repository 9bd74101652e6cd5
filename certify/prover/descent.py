"""Local minimisation from many starts at once. It finds counterexamples, and says how tight a true goal is."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from certify.kernel.expressions.graph import Node
from certify.kernel.goals.goal import Goal
from certify.numerics.program import Array, FloatProgram

from .frame import Frame

STARTS = 48
MAX_ACTIVE = 6
CLEARANCE = 1e-4  # from a strict inequality, where a family's goal often vanishes or blows up
INSIDE = 1e-11  # how far inside an inequality a restored point is put, as a fraction of the box


class Survey(NamedTuple):
    """`least` is infinite if no point met the hypotheses. `typical` is a point where the goal is far from 0."""

    least: float
    lowest: Array
    scale: float
    typical: Array

    @property
    def tight(self) -> bool:
        return self.least <= 1e-6 * self.scale


class Descent:
    def __init__(self, frame: Frame, check_time: Callable[[], None] = lambda: None) -> None:
        self.frame, self.check_time = frame, check_time
        self.clearance = np.array([[CLEARANCE if given.relation == ">" else 0.0] for given in frame.goal.given])
        partials = [partial for root in frame.roots for partial in frame.partials(root, frame.moving)]
        self.program = FloatProgram([*frame.roots, *partials], frame.variables)

    def evaluate(self, points: Array) -> tuple[Array, Array]:
        """The value of each root, and its gradient in the unit coordinates that move."""
        self.check_time()
        frame, count = self.frame, len(self.frame.roots)
        values = self.program.values(frame.place(points))
        gradients = values[count:].reshape(count, len(frame.moving), points.shape[1]) * frame.width[frame.moving]
        return values[:count], np.where(np.isfinite(gradients), gradients, 0)

    def restore(self, points: Array, rounds: int = 5) -> tuple[Array, Array, Array]:
        """Moves points onto the hypotheses by Newton steps. The goal's value is infinite where that fails."""
        frame = self.frame
        for remaining in range(rounds if frame.goal.given else 0, -1, -1):
            values, gradients = self.evaluate(points)
            if not frame.goal.given:
                return points, np.where(np.isnan(values[0]), np.inf, values[0]), gradients[0]
            normals = gradients[1:]
            lengths = np.sqrt((normals**2).sum(axis=1)) + 1e-300
            distances = values[1:] / lengths - self.clearance
            feasible = np.where(frame.equations, abs(distances) < INSIDE, distances >= 0).all(axis=0)
            if not remaining or feasible.all():
                break
            needed = np.where(frame.equations, -distances, np.where(distances < 0, INSIDE - distances, 0))
            active = frame.equations | (distances < 2 * INSIDE)
            moved = points[frame.moving]
            normals = normals / lengths[:, None] * active[:, None]
            push = (normals * needed[:, None]).sum(axis=0)
            blocked = ((moved <= 0) & (push < 0)) | ((moved >= 1) & (push > 0))
            points = points.copy()
            points[frame.moving] = np.clip(moved + _least_change(normals * ~blocked, needed), 0, 1)
        return points, np.where(feasible & ~np.isnan(values[0]), values[0], np.inf), gradients[0]

    def survey(self, start: Array | None = None, steps: int = 8) -> Survey:
        """Descends from spread-out points, or from around `start`."""
        frame, random = self.frame, np.random.default_rng(0)
        points = random.random((len(frame.variables), STARTS))
        if start is None:
            points = np.where(random.random(points.shape) < np.linspace(0, 1, STARTS), points.round(), points)
            stride = np.full(STARTS, 0.5)
        else:
            stride = np.logspace(-12, -1, STARTS)
            points = np.clip(start[:, None] + (points - 0.5) * stride * (np.arange(STARTS) > 0), 0, 1)
        points, values, gradients = self.restore(points, rounds=10)
        sizes = np.where(np.isfinite(values), abs(values), -1)
        scale, typical = max(float(sizes.max()), 0), points[:, sizes[: STARTS // 4].argmax()].copy()
        for _ in range(steps if frame.moving else 0):
            moved = points[frame.moving]
            downhill = np.where(np.where(gradients > 0, moved > 0, moved < 1), -gradients, 0)
            trial = points.copy()
            trial[frame.moving] = np.clip(moved + stride * downhill / (abs(downhill).max(axis=0) + 1e-300), 0, 1)
            trial, new_values, new_gradients = self.restore(trial)
            better = (new_values < values) | np.isinf(values)
            points, values = np.where(better, trial, points), np.where(better, new_values, values)
            gradients = np.where(better, new_gradients, gradients)
            stride = np.minimum(stride * np.where(better, 1.5, 0.35), 2)
        return Survey(float(values.min()), points[:, values.argmin()], scale, typical)

    def hop(self, value: float, point: Array) -> tuple[float, Array]:
        """Moves one coordinate at a time to an end, while that is lower. Any corner may be a local minimum."""
        is_moved = np.repeat(np.eye(len(point), dtype=bool), 2, axis=1)
        for _ in point:
            trials, values, _ = self.restore(np.where(is_moved, np.tile([0.0, 1.0], len(point)), point))
            if not values.min() < value:
                break
            value, point = float(values.min()), trials[:, [values.argmin()]]
        return value, point


def lowest_point(goal: Goal, node: Node) -> tuple[float, Array]:
    """The least value of `node` that descent finds under the goal's hypotheses, and a column that says where."""
    frame = Frame(goal.about(node, False))
    descent = Descent(frame)
    survey = descent.survey(steps=16)
    least, lowest = descent.hop(survey.least, survey.lowest[:, None])
    return least, frame.coordinates(lowest)


def _least_change(normals: Array, needed: Array) -> Array:
    """For each point, the shortest move whose component along each normal is as `needed`."""
    rows, needed = normals.transpose(2, 0, 1), needed.T
    if len(normals) > MAX_ACTIVE:
        chosen = np.argsort(-abs(needed) - 1e-30 * abs(rows).sum(axis=2), axis=1)[:, :MAX_ACTIVE]
        rows, needed = np.take_along_axis(rows, chosen[:, :, None], 1), np.take_along_axis(needed, chosen, 1)
    gram = rows @ rows.transpose(0, 2, 1) + 1e-13 * np.eye(rows.shape[1])
    weights = np.linalg.solve(np.nan_to_num(gram), np.nan_to_num(needed[:, :, None]))
    move: Array = np.nan_to_num((rows * weights).sum(axis=1).T)
    return move
