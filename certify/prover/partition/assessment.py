"""One look at a batch of cells: which are closed, how far the others narrow, and where to cut them."""

from typing import NamedTuple

import numpy as np

from certify.kernel.goals.cells import FOCUS_PARTS, LATTICE
from certify.kernel.goals.in_arrays import Atlas
from certify.kernel.goals.partition import PARTS
from certify.numerics.program import Array

from .estimates import Estimates
from .hypotheses import Hypotheses

MAX_TILTS = 6
USEFUL_TILT = 0.2  # the mean share of the deficit that one more tilt must have removed
NO_FOCUS = -1


class Cells(NamedTuple):
    """`ends` is indexed by side, coordinate and cell. A cell has the number of its chart and its place in the tree."""

    ends: Array
    owners: Array
    places: Array

    def take(self, chosen: Array | slice) -> "Cells":
        return Cells(self.ends[..., chosen], self.owners[chosen], self.places[chosen])

    @staticmethod
    def joined(parts: "list[Cells]") -> "Cells":
        if len(parts) == 1:
            return parts[0]
        return Cells(*(np.concatenate(arrays, axis=-1) for arrays in zip(*parts, strict=True)))


class Assessment:
    """`is_closed`, `multipliers` and `focus` have a column for each cell. The rest are for those in `open`."""

    def __init__(self, atlas: Atlas, hypotheses: Hypotheses, cells: Cells) -> None:
        self.atlas, layout = atlas, atlas.layout
        low, high = (atlas.place(ends, cells.owners) for ends in cells.ends)
        low, high = _padded(low, high)
        limits = {number: _padded(*ends) for number, ends in atlas.limits(cells.owners).items()}
        estimates = Estimates(layout, layout.table(low), layout.table(high), limits)
        self.multipliers = hypotheses.multipliers(estimates, cells.owners)
        weights = hypotheses.weights(self.multipliers, cells.owners)
        used = layout.used(weights)
        least, coefficients = estimates.affine(weights, used)
        slack = estimates.rounding(coefficients)
        self.is_closed = (least > slack) | (estimates.plain(weights) > slack)
        self.focus = np.full(low.shape, NO_FOCUS)
        self.open = np.flatnonzero(~self.is_closed)
        self.tilts = 0
        if len(self.open):
            self.cells, self._estimates = cells.take(self.open), estimates.take(self.open)
            self._weights, self._used = weights[:, self.open], None if used is None else used[:, self.open]
            self.least, self.slack = least[self.open], slack[self.open]
            self._look_closer(coefficients[:, self.open])

    def _look_closer(self, coefficients: Array) -> None:
        count, estimates = self.atlas.layout.count, self._estimates
        self.widths = (self.cells.ends[1] - self.cells.ends[0]) / LATTICE
        self._low, self._high = estimates.low[:count], estimates.high[:count]
        self._radius = np.where(self.widths > 0, (self._high - self._low) / 2, 0)
        # How much the bound changes from the middle of each side to its end.
        self.rises = coefficients[:count] * self._radius
        self.blame = np.where(self.widths > 0, estimates.blame(coefficients), 0)
        self.error = np.where(np.isfinite(self.least), self.blame.sum(axis=0), np.nan)
        self.ceiling = self.least + 2 * self.error
        self.lowest: Array = np.where(self.rises > 0, self.cells.ends[0], self.cells.ends[1]) / LATTICE

    def tilt(self) -> bool:
        """Moves a focus downhill on the relaxed goal, and keeps the best bound. Returns whether that was useful."""
        layout, point, rises = self.atlas.layout, np.zeros_like(self.rises), self.rises
        while self.tilts < MAX_TILTS:
            self.tilts += 1
            point = np.clip(np.nan_to_num(point - rises / (2.5 * self.blame + 1e-300)), -1, 1)
            digits = np.rint((point + 1) * (FOCUS_PARTS / 2))
            focus = self.atlas.focus(self._low, self._high, digits)
            least, coefficients = self._estimates.affine(self._weights, self._used, focus)
            rises = coefficients[: layout.count] * self._radius
            is_better = (least > self.least) & (self.least <= self.slack)
            gain = np.where(is_better, np.minimum((least - self.least) / (self.slack - self.least), 1), 0)
            was_open = (self.least <= self.slack).sum()
            self.least, self.rises = np.where(is_better, least, self.least), np.where(is_better, rises, self.rises)
            self.focus[:, self.open[is_better]] = digits[:, is_better]
            if gain.sum() <= USEFUL_TILT * was_open:
                break
        self.is_closed[self.open] = self.least > self.slack
        return self.tilts > 1

    def narrower_sides(self) -> tuple[Array, Array]:
        """What is left of each side, in parts of it: the bound closes the rest, or the goal falls away from it."""
        needed = np.floor((2 * self.slack - self.least) / abs(self.rises) * (PARTS / 2 + 1e-3)) + 1
        kept = np.where(needed < PARTS, np.maximum(needed, 0), PARTS).astype(np.int64)
        start, stop = np.where(self.rises < 0, PARTS - kept, 0), np.where(self.rises > 0, kept, PARTS)
        movable = self.atlas.is_free[:, self.cells.owners] & (self.widths > 0)
        if movable.any():
            goal, count = self.atlas.goal_weights(self.cells.owners), self.atlas.layout.count
            low, high = (ends[:count] for ends in self._estimates.derivatives(goal, self.atlas.layout.used(goal)))
            noise = 1e-9 * (high - low) + 10 * self.slack / (self._high - self._low).max(axis=0)
            noise += 1e-11 * np.fmax(abs(low) + abs(high), 0).max(axis=0)
            stop = np.where(movable & (low > noise), start, stop)
            start = np.where(movable & (high < -noise), stop, start)
        return start, stop

    def scores(self, kept: Array) -> Array:
        """How much halving each side should help, once the share `kept` of it is left."""
        widths = self.widths * kept
        relative = widths / (widths.max(axis=0) + 1e-300)
        # Of two coordinates that cause as much error, the steeper one is more likely to leave a half that closes.
        steepness = abs(self.rises) * kept
        scores = self.blame * kept * (steepness + 0.2 * steepness.mean(axis=0) + 1e-300) ** 0.25
        # A hypothesis can need a cut that no error shows.
        scores = scores / scores.max(axis=0) + 0.2 * relative * ~self.atlas.is_free[:, self.cells.owners]
        if not (is_known := np.isfinite(scores).all(axis=0)).all():
            culprits = self._estimates.under_unbounded(self._used)
            scores = np.where(is_known, scores, relative * (culprits + 1e-3))
        return np.where(widths > 0, scores, -1)


def _padded(low: Array, high: Array) -> tuple[Array, Array]:
    """The kernel's arrays round outward, so nothing here may rest on an end being exact."""
    pad = 1e-14 * np.fmax(abs(low), abs(high)) + 1e-70
    return low - pad, high + pad
