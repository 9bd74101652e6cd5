"""Multipliers that make goal - sum(multiplier * hypothesis) as large as possible on each box of a batch."""

import numpy as np

from certify.numerics.program import Affine, Array

MAX_CANDIDATES = 24


def best_multipliers(
    goal: Affine, hypotheses: dict[int, Affine], equations: Array, radius: Array, moving: list[int]
) -> dict[int, Array]:
    """Coordinate ascent. The bound is concave and piecewise linear, with a kink wherever a slope cancels."""
    columns = np.arange(radius.shape[1])
    radius, slopes = radius[moving], goal.slopes[moving] * radius[moving]
    found = {number: np.zeros(len(columns)) for number in hypotheses}
    for _ in range(1 if len(hypotheses) < 2 else 3):
        for number, hypothesis in hypotheses.items():
            normal = np.nan_to_num(hypothesis.slopes[moving] * radius)
            slopes = slopes + found[number] * normal
            rows = np.argsort(-abs(normal).sum(axis=1))[:MAX_CANDIDATES]
            kinks = np.nan_to_num(slopes[rows] / normal[rows], posinf=0, neginf=0)
            trials = np.vstack([np.zeros(len(columns)), kinks if equations[number - 1, 0] else np.maximum(kinks, 0)])
            loss = trials * hypothesis.centre + abs(trials) * hypothesis.error
            loss += abs(slopes - trials[:, None] * normal).sum(axis=1)
            found[number] = trials[np.nan_to_num(loss, nan=np.inf).argmin(axis=0), columns]
            slopes = slopes - found[number] * normal
    return found
