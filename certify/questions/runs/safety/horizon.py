"""Cuts for a claim about a number of steps, where no set need be invariant."""

from itertools import product

import numpy as np

from certify.invariants.barriers import least_shortfall
from certify.invariants.monomials import Polynomial
from certify.numerics.boxes import box_shape, hull, in_box, outermost
from certify.numerics.decimals import (
    round_outward,
    written,
)
from certify.numerics.floats import Array
from certify.numerics.sets import FloatSet

from .progress import Progress

MAX_BOXES = 300
ROOM = 1e-3  # of a box's width, added on each side
GROWTHS = 1, 2, 8, 100, 0.5  # of the barrier's reserve, over all of the steps
ROUNDS = 6


def cut_by_boxes(progress: Progress) -> None:
    """A box for each step. Without a number of steps, the boxes go on until one holds its own image."""
    motion, steps = progress.motion, progress.claim.steps
    if motion.is_flow or motion.relative:
        return
    progress.search.activity.append("following boxes")
    points, shapes = progress.floats.start_points[: motion.size], []
    for _ in range(min((steps or MAX_BOXES) + 1, MAX_BOXES)):
        low, high = hull(points)
        extent = high - low + 1e-9 * motion.width
        low, high = round_outward(low - ROOM * extent, high + ROOM * extent, extent, 4)
        shapes.append(box_shape(motion.names, low, high))
        points = _images(progress, progress.domain.within(low, high))
        if in_box(points, low, high).all() or len(shapes) > (steps or MAX_BOXES):
            progress.confine(*shapes)
            return
        if not progress.floats.is_safe(motion.with_random_settings(points)).all():
            return
        if len(shapes) == steps and not progress.claim.avoid:  # the last state need only be in T
            progress.confine(*shapes)


def _images(progress: Progress, box: FloatSet) -> Array:
    """Of samples, and of more samples around those that go furthest."""
    n, points = progress.motion.size, box.sample(400)
    for _ in range(2 if points.size else 0):
        images = box.advanced(points)[:n]
        furthest = points[:, outermost(images)]
        points = np.hstack([furthest, box.project(box.near(furthest, 300))])
    images = box.advanced(points)
    return images[:n, progress.region.contains(images)] if progress.claim.until_exit else images[:n]


def cut_by_drift(progress: Progress, degree: int) -> None:
    """A polynomial that is negative at the hazards, starts high and falls too slowly to get there."""
    if progress.claim.steps is None or progress.motion.size**degree > 300:
        return
    for growth, hazard in product(GROWTHS, list(progress.hazards)):
        if hazard in progress.hazards:
            _fit_drift(progress, hazard, degree, float(f"{growth ** (1 / progress.claim.steps) - 1:.3g}") + 1)


def _fit_drift(progress: Progress, hazard: int, degree: int, factor: float) -> None:
    """A step takes B to at least factor*B - loss, and the loss is such that B must start at 1."""
    domain, steps = progress.domain, progress.claim.steps or 1
    loss = float(f"{1 / steps if factor == 1 else (factor - 1) / (1 - factor**-steps):.3g}")
    polynomial = Polynomial(domain, range(progress.motion.size), degree)
    inside, outside = progress.floats.start_points, progress.dangers(hazard, domain, domain.draw(1500))
    movers = domain.sample(1500)
    for _ in range(ROUNDS):
        changes = (polynomial.features(domain.advanced(movers)) - factor * polynomial.features(movers)) / loss
        rows = np.hstack([polynomial.features(inside), -polynomial.features(outside), changes]).T
        wanted = np.repeat([1.04, 0.04, -0.96], [inside.shape[1], outside.shape[1], movers.shape[1]])
        polynomial.weights = least_shortfall(np.nan_to_num(rows), wanted, polynomial.weights)
        if not (rows @ polynomial.weights > wanted - 0.03).all():
            return
        progress.argument.failures.clear()
        step = ["drift", f"{polynomial.text(1e-3 * loss)} >= 0", written(factor), written(loss)]
        if progress.review(progress.argument.then(step, progress.brief())) or not progress.witnesses().size:
            return
        seeds = domain.near(progress.witnesses(), 300)
        inside = np.hstack([inside, progress.floats.onto_start(seeds)])
        outside = np.hstack([outside, progress.dangers(hazard, domain, seeds)])
        movers = np.hstack([movers, domain.project(seeds)])
