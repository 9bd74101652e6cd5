"""The weights with which a goal and its hypotheses are added up on each cell."""

import numpy as np

from certify.kernel.goals.in_arrays import Atlas
from certify.kernel.goals.partition import MAX_WEIGHT
from certify.numerics.program import Array

from .estimates import Estimates
from .multipliers import solve_duals

DIGITS = 1e6  # in the smallest multiplier of a cell


class Hypotheses:
    """Arrays have a row for each root of a chart, the goal first, and a column for each chart or each cell."""

    def __init__(self, atlas: Atlas) -> None:
        shape = max(map(len, atlas.root_rows)), len(atlas.charts)
        self.size, self.rows = atlas.layout.size, np.zeros(shape, dtype=int)
        self.is_given, self.is_equation = np.zeros(shape, dtype=bool), np.zeros(shape, dtype=bool)
        for column, (chart, rows) in enumerate(zip(atlas.charts, atlas.root_rows, strict=True)):
            self.rows[: len(rows), column] = rows
            self.is_given[1 : len(rows), column] = True
            self.is_equation[1 : len(rows), column] = [given.relation == "=" for given in chart.goal.given]

    def multipliers(self, estimates: Estimates, owners: Array) -> Array:
        """Whole numbers: the goal's weight, which is 0 if the hypotheses look contradictory, and their multipliers."""
        multipliers = np.zeros((len(self.rows), len(owners)))
        multipliers[0] = 1
        if len(self.rows) == 1:
            return multipliers
        rows, columns = self.rows[:, owners], np.arange(len(owners))
        is_given, is_equation = self.is_given[:, owners], self.is_equation[:, owners]
        low, high = estimates.low[rows, columns], estimates.high[rows, columns]
        slack = 1e-11 * np.fmax(abs(low), abs(high)) + 1e-13
        failures = (is_given & (high < -slack)) * 1.0 - (is_equation & (low > slack))
        is_excluded, first = failures.any(axis=0), abs(failures).argmax(axis=0)
        multipliers[0, is_excluded] = 0
        multipliers[first, columns] += failures[first, columns]
        matters = is_given & (is_equation | ~(low > 0)) & ~is_excluded
        if len(columns := np.flatnonzero(matters.any(axis=0))):
            chosen = [array[:, columns] for array in (rows, matters, is_equation)]
            multipliers[:, columns] = _whole_numbers(_by_linear_program(estimates, columns, *chosen))
        return multipliers

    def weights(self, multipliers: Array, owners: Array) -> Array:
        """The table of weights on the nodes."""
        count = len(owners)
        places = self.rows[:, owners] * count + np.arange(count)
        signed = np.vstack([multipliers[:1], -multipliers[1:]])
        return np.bincount(places.ravel(), signed.ravel(), self.size * count).reshape(self.size, count)


def _by_linear_program(estimates: Estimates, columns: Array, rows: Array, matters: Array, is_equation: Array) -> Array:
    forms = estimates.all_forms()
    # Only the hypotheses that matter on a cell go into its program, after the goal.
    order = np.argsort(~matters, axis=0, kind="stable")[: matters.sum(axis=0).max()]
    order = np.vstack([np.zeros_like(order[:1]), order])
    each = np.arange(len(columns))
    chosen, is_equation = rows[order, each], is_equation[order, each]
    centre, error, slopes = forms.centre[chosen, columns], forms.error[chosen, columns], forms.slopes[0]
    slopes = slopes[:, chosen, columns].transpose(2, 1, 0)
    sizes = abs(slopes).sum(axis=2).T + error + 1e-300
    is_finite = np.isfinite(sizes + centre)
    usable = (matters[order, each] & is_finite)[1:]
    slopes = np.where(is_finite.T[:, :, None], slopes, 0)
    sizes = np.where(is_finite, sizes, 1)[1:]
    low = np.where(usable, (-centre - error)[1:] / sizes, -np.inf)
    high = np.where(usable & is_equation[1:], (error - centre)[1:] / sizes, np.inf)
    duals = solve_duals(slopes[:, 0], slopes[:, 1:] / sizes.T[:, :, None], low.T, high.T)
    found = np.where(usable, duals.multipliers.T / sizes, 0)
    multipliers = np.zeros(rows.shape)
    multipliers[order[1:], each] = np.where(is_equation[1:], found, np.maximum(found, 0))
    multipliers[0] = duals.feasible
    return multipliers


def _whole_numbers(multipliers: Array) -> Array:
    sizes = np.nan_to_num(abs(multipliers), posinf=0)
    largest = sizes.max(axis=0) + 1e-300
    smallest = np.where(sizes > 1e-12 * largest, sizes, np.inf).min(axis=0)
    digits = np.where(smallest < largest, DIGITS, 1)
    scale = np.minimum(digits / smallest, MAX_WEIGHT / 2 / largest)
    whole: Array = np.nan_to_num(np.rint(multipliers * scale), posinf=0, neginf=0)
    return whole
