"""Many small linear programs at once, by the dual simplex method. The first axis of each array is the program.

A solver's call costs more than a whole cell may, so these are solved together in NumPy.
"""

from typing import NamedTuple

import numpy as np

from certify.numerics.program import Array

TOLERANCE = 1e-9


class Duals(NamedTuple):
    """Where a program is not `feasible`, the `multipliers` of the rows show that."""

    multipliers: Array
    feasible: Array


def solve_duals(cost: Array, rows: Array, low: Array, high: Array) -> Duals:
    """Minimises cost.u for u in [-1, 1] with low <= rows.u <= high. The rows should have about the size 1."""
    count, height, width = rows.shape
    scale = abs(cost).max(axis=1, keepdims=True) + 1e-300
    # Columns are at a bound, and rows follow from them. Ties among the reduced costs could make the method cycle.
    reduced = cost / scale + 1e-11 * np.cos(np.arange(width) + 1.0)
    tableau, row_bounds = rows.copy(), np.stack([np.maximum(low, -1e6), np.minimum(high, 1e6)], axis=2)
    column_bounds = np.tile([-1.0, 1.0], (count, width, 1))
    # Constraint k is called k, and every u is called `height`.
    row_names, column_names = np.tile(np.arange(height), (count, 1)), np.full((count, width), height)
    multipliers, feasible = np.zeros((count, height + 1)), np.ones(count, dtype=bool)
    active = np.arange(count)
    for _ in range(2 * min(height, width) + 2):
        bounds = column_bounds[active]
        at_low = reduced[active] > 0
        values = (tableau[active] @ np.where(at_low, bounds[..., 0], bounds[..., 1])[..., None])[..., 0]
        below, above = row_bounds[active, :, 0] - values, values - row_bounds[active, :, 1]
        leaving, each = np.maximum(below, above).argmax(axis=1), np.arange(len(active))
        below, above = below[each, leaving], above[each, leaving]
        going = np.maximum(below, above) > TOLERANCE
        if not going.any():
            break
        active, leaving, bounds, at_low = active[going], leaving[going], bounds[going], at_low[going]
        sign, violation = np.where(below > above, 1.0, -1.0)[going], np.maximum(below, above)[going]
        row = tableau[active, leaving] * sign[:, None]
        entering = _entering(reduced[active], row, np.where(at_low, row, -row), bounds, violation)
        if (blocked := entering < 0).any():
            stuck = active[blocked]
            feasible[stuck] = False
            multipliers[stuck[:, None], column_names[stuck]] = -row[blocked]
            multipliers[stuck, row_names[stuck, leaving[blocked]]] = sign[blocked]
            active, leaving, entering = active[~blocked], leaving[~blocked], entering[~blocked]
        _pivot(tableau, reduced, active, leaving, entering)
        for by_row, by_column in (row_bounds, column_bounds), (row_names, column_names):
            by_row[active, leaving], by_column[active, entering] = by_column[active, entering], by_row[active, leaving]
    solved = np.flatnonzero(feasible)
    multipliers[solved[:, None], column_names[solved]] = (reduced * scale)[solved]
    return Duals(multipliers[:, :height], feasible)


def _entering(reduced: Array, row: Array, gains: Array, bounds: Array, violation: Array) -> Array:
    """Columns move to their other bounds, the cheapest first, until one can make up the rest; -1 if none can."""
    helps = gains > 1e-12
    order = np.argsort(np.where(helps, reduced / row, np.inf), axis=1)
    room = np.where(helps, gains * (bounds[..., 1] - bounds[..., 0]), 0)
    is_enough = np.take_along_axis(room, order, axis=1).cumsum(axis=1) >= violation[:, None]
    return np.where(is_enough[:, -1], order[np.arange(len(order)), is_enough.argmax(axis=1)], -1)


def _pivot(tableau: Array, reduced: Array, active: Array, leaving: Array, entering: Array) -> None:
    each = np.arange(len(active))
    pivot = tableau[active, leaving, entering]
    # The entering column in terms of the leaving row and the other columns.
    solved = -tableau[active, leaving] / pivot[:, None]
    solved[each, entering] = 1 / pivot
    column, cost = tableau[active, :, entering], reduced[active, entering]
    tableau[active, :, entering] = reduced[active, entering] = 0
    tableau[active] += column[:, :, None] * solved[:, None, :]
    tableau[active, leaving] = solved
    reduced[active] += cost[:, None] * solved
