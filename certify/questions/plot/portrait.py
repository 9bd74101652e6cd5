"""The region in a plane, with the field, runs, the proof's cuts, and a witness or equilibria."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba
from matplotlib.patches import Polygon, Rectangle
from matplotlib.scale import InvertedLogTransform
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Affine2D, IdentityTransform, blended_transform_factory

from certify.numerics.floats import Array
from certify.report.figures import (
    BLUE,
    GREEN,
    GREY,
    INK,
    ORANGE,
    PALE_BLUE,
    PALE_ORANGE,
    PURPLE,
    RED,
    describe_fixed,
    symbol,
)

from .partition import shown_cuts
from .scales import Scale
from .scene import Scene

FINE, COARSE = 401, 61
TRIANGLE = Affine2D.from_values(1, 0, 0.5, np.sqrt(3) / 2, 0, 0)
CORNERS = np.array([[1, 0], [0, 1], [0, 0]])
REGION_STYLE: dict[str, Any] = {"facecolor": PALE_BLUE, "edgecolor": BLUE, "linewidth": 1.6}
WITNESS_STYLE: dict[str, Any] = {"color": RED, "linestyle": "", "markersize": 6, "zorder": 8, "clip_on": False}


def layer_style(colour: str) -> dict[str, Any]:
    if colour == ORANGE:  # the start, which runs of the same colour must stand out from
        return {"facecolor": PALE_ORANGE, "edgecolor": colour, "linewidth": 1, "linestyle": "--", "zorder": 1.02}
    if colour == BLUE:  # the set that a proof found, which the others lie on
        return {"facecolor": to_rgba(colour, 0.15), "edgecolor": colour, "linewidth": 0.6, "zorder": 1.01}
    return {"facecolor": to_rgba(colour, 0.3), "edgecolor": colour, "linewidth": 1, "zorder": 1.03}


class Plane:
    """The slice through the scene's centre along two variables. Two of three shares are drawn as a triangle."""

    def __init__(self, axes: Axes, scene: Scene, names: list[str]) -> None:
        self.axes, self.scene, self.names = axes, scene, names
        self.plane = [scene.names.index(name) for name in names]
        self.centre = scene.centre(names)
        self.is_slice = scene.shares.size > 2
        self.projected = " (projected)" if self.is_slice else ""
        simplex = scene.shares.simplex_of(names[0])
        rest = [name for name in simplex if name not in names]
        self.third = rest[0] if len(simplex) == 3 and len(rest) == 1 and not scene.style.log else None
        self.scales = [scene.scale(name) for name in names]
        self.low, self.high = np.transpose([(0.0, 1.0) if self.third else scene.window(name) for name in names])
        self.transform = TRIANGLE + axes.transData if self.third else axes.transData

    def draw(self, runs: Array) -> None:
        """`runs` is indexed by run, step and axis."""
        self._frame()
        self._region()
        self._sets()
        self._level_sets()
        self._field()
        self._partition()
        self._runs(runs)
        self._equilibria()
        self._witness()
        describe_fixed(self.axes, self.scene.caption(self.names))

    def _grid(self, low: Array, high: Array, count: int) -> tuple[Array, Array, Array]:
        ranges = zip(self.scales, np.maximum(low, self.low), high, strict=True)
        x, y = np.meshgrid(*(scale.spaced(least, most, count) for scale, least, most in ranges))
        points = np.tile(self.centre[:, None], x.size)
        points[self.plane] = x.ravel(), y.ravel()
        return x, y, self.scene.balanced(points, self.names)

    def _mark(self, points: Array, label: str, **style: Any) -> None:
        self.axes.plot(*np.reshape(points, (-1, 2)).T, label=label, transform=self.transform, **style)

    def _region(self) -> None:
        scene, axes = self.scene, self.axes
        low, high = scene.low[self.plane], scene.high[self.plane]
        axes.fill([], [], label="region (slice)" if self.is_slice else "region", **REGION_STYLE)
        fixed = [scene.names.index(name) for name, _ in scene.caption(self.names) if name in scene.statement.field]
        if not ((scene.low <= self.centre) & (self.centre <= scene.high))[fixed].all():
            return
        if not scene.statement.constraints or not (low < high).all():
            box = Rectangle((low[0], low[1]), *(high - low), transform=self.transform, zorder=0, **REGION_STYLE)
            axes.add_patch(box)
            return
        # Fewer points in many dimensions, where each costs more.
        x, y, points = self._grid(low, high, FINE if len(self.centre) <= 20 else 2 * COARSE)
        depth = scene.depth(points)
        # The constraints bound a last share. Any other share that makes up the rest has bounds of its own.
        for name in set(scene.balancing(self.names)) & set(scene.statement.field):
            row = scene.names.index(name)
            depth = np.minimum(depth, np.minimum(points[row] - scene.low[row], scene.high[row] - points[row]) + 1e-12)
        depth = depth.reshape(x.shape)
        if depth.max() > 0:
            filled = axes.contourf(x, y, depth, [0, np.inf], transform=self.transform, colors=[PALE_BLUE], zorder=0)
            filled.set(edgecolor=BLUE, linewidth=1.6, antialiased=True)

    def _sets(self) -> None:
        for label, colour, shapes in self.scene.layers:
            x, y, points = self._grid(self.low, self.high, FINE if len(self.centre) * len(shapes) <= 20 else 2 * COARSE)
            depth, style = self.scene.depth_in(shapes, points).reshape(x.shape), layer_style(colour)
            if depth.max() > 0:
                filled = self.axes.contourf(
                    x, y, depth, [0, np.inf], colors=[style["facecolor"]], transform=self.transform
                )
                filled.set(antialiased=True, **style)
                if colour in (GREEN, RED):  # runs may crowd over the goal or the avoided set
                    self.axes.contour(x, y, depth, [0], colors=colour, linewidths=1, transform=self.transform, zorder=5)
            self.axes.fill([], [], label=f"{label} (slice)" if self.is_slice else label, **style)

    def _level_sets(self) -> None:
        if not self.scene.level_sets:
            return
        x, y, points = self._grid(self.low, self.high, 2 * COARSE)
        style: dict[str, Any] = {"colors": PURPLE, "linewidths": 0.6, "linestyles": "dotted", "zorder": 2}
        for function, levels in self.scene.level_sets:
            values = self.scene.values(function, points).reshape(x.shape)
            self.axes.contour(x, y, values, np.unique(self.scene.numbers(levels)), transform=self.transform, **style)
        self._mark(np.empty(0), "Lyapunov levels", color=PURPLE, linewidth=0.8, linestyle=":")

    def _field(self) -> None:
        x, y, points = self._grid(self.low, self.high, COARSE)
        moves = self.scene.velocity(points)[self.plane].reshape(2, *x.shape)
        (x, u), (y, v) = map(self._flattened, self.scales, (x, y), moves)
        from_flat = blended_transform_factory(
            *(InvertedLogTransform(10) if scale.is_log else IdentityTransform() for scale in self.scales)
        )
        blank = ~np.isfinite(u + v) | ((x + y > 1 + 1e-9) & bool(self.third))
        if not (fastest := np.max(np.hypot(u, v), where=~blank, initial=0)) > 0:
            return
        u, v = (np.ma.masked_where(blank, part / fastest) for part in (u, v))
        if self.scene.statement.form == "map":
            # A map has no streamlines, so arrows give the direction of each step.
            some = np.s_[2::4, 2::4]
            length = 22 * np.ma.hypot(u / np.ptp(x), v / np.ptp(y))[some]
            to_data = TRIANGLE if self.third else from_flat
            flat = np.column_stack([x[some].ravel(), y[some].ravel()])
            tips = flat + np.column_stack([(p[some] / length).filled(np.nan).ravel() for p in (u, v)])
            tails = to_data.transform(flat)
            moves = to_data.transform(tips) - tails
            self.axes.quiver(
                *tails.T, *moves.T, angles="xy", scale_units="xy", scale=1, color=GREY, width=0.003, zorder=1.5
            )
        else:
            # Short lines, or one that spirals slowly would fill a disc.
            style: dict[str, Any] = {
                "color": GREY,
                "linewidth": 0.5,
                "density": 0.9,
                "arrowsize": 0.7,
                "maxlength": 0.4,
            }
            transform = from_flat + self.transform if self.scene.style.log else self.transform
            self.axes.streamplot(x, y, u, v, transform=transform, zorder=1.5, **style)
        self._mark(np.empty(0), "field" + self.projected, color=GREY, linewidth=0.8)

    def _flattened(self, scale: Scale, values: Array, moves: Array) -> tuple[Array, Array]:
        flat = scale.flat(values)
        is_step = scale.is_log and self.scene.statement.form == "map"
        return flat, scale.flat(values + moves) - flat if is_step else scale.rate(values, moves)

    def _partition(self) -> None:
        segments = shown_cuts(self.scene, self.plane)
        on_face = (segments[:, 0] == segments[:, 1]).all(axis=1)
        if not on_face.all():
            lines = LineCollection(list(segments[~on_face]), colors=GREEN, linewidths=0.4, alpha=0.7, zorder=2)
            lines.set_transform(self.transform)
            self.axes.add_collection(lines)
            if self.third:
                lines.set_clip_path(Polygon(CORNERS, transform=self.transform))
            self._mark(np.empty(0), "cuts of the proof", color=GREEN, linewidth=0.8)
        if on_face.any():
            style = {"color": GREEN, "linestyle": "", "marker": "+", "markersize": 6, "zorder": 3}
            self._mark(segments[on_face, 0], "cuts on a face", **style)

    def _runs(self, runs: Array) -> None:
        # A run is cut off once it is far outside the picture.
        width = self.high - self.low
        near = np.logical_and.accumulate((abs(runs - (self.low + self.high) / 2) < 10 * width).all(axis=2), axis=1)
        runs = np.where(near[:, :, None], runs, np.nan)
        jumps = np.nan_to_num(abs(np.diff(runs, axis=1)) / width).max(axis=2, initial=0)
        scattered = not self.scene.is_flow and (jumps > 0.25).sum() > 0.2 * near.sum()
        style: dict[str, Any] = {"linestyle": "", "marker": ".", "markersize": 1.5} if scattered else {"linewidth": 0.9}
        for run in runs:
            self.scene.checker.check_time()
            self._mark(run, "runs" + self.projected, color=ORANGE, zorder=4, **style)
            self._mark(run[0], "", color=ORANGE, marker="o", markersize=3.5, zorder=4)
            if near.all() and not scattered and not self.scene.failing_run:
                ending = run[-(len(run) // 8) - 1 :]
                self._mark(ending, "their last steps", color=INK, linewidth=0.8, zorder=4.5)
                self._mark(run[-1], "", color=INK, marker="o", markersize=2.5, zorder=4.5)

    def _equilibria(self) -> None:
        if len(boxes := self.scene.boxes("equilibria")[:, self.plane]):
            style = {"color": INK, "linestyle": "", "marker": "*", "markersize": 9, "zorder": 7}
            self._mark(boxes.mean(axis=2), "equilibria" + self.projected, **style)
        for low, high in self.scene.boxes("undecided")[:, self.plane].transpose(0, 2, 1):
            patch = Rectangle(low, *(high - low), color=PURPLE, alpha=0.6, transform=self.transform, zorder=6)
            self.axes.add_patch(patch).set_label("undecided")

    def _witness(self) -> None:
        if (witness := self.scene.witness) is None:
            return
        start, image = witness[self.plane], self.scene.image(witness)
        self._mark(start, "witness", marker="o", **WITNESS_STYLE)
        if image is None:
            move = self.scene.velocity(witness[:, None])[self.plane, 0]
            end = start + 0.1 * move / np.hypot(*(move / (self.high - self.low)))
        else:
            end = image[self.plane]
        if not np.isfinite(end).all():
            return
        if image is not None and ((self.low <= end) & (end <= self.high) | bool(self.third)).all():
            self._mark(end, "its image", marker="o", **WITNESS_STYLE | {"markerfacecolor": "none", "markersize": 9})
        reach = abs((end - start) / (self.high - self.low)).max()
        if reach > 0.03:
            arrow = {"arrowstyle": "-|>", "color": RED, "linewidth": 1.4, "shrinkA": 0, "shrinkB": 4}
            tip = start + (end - start) / max(reach, 1)
            self.axes.annotate(
                "",
                tip,
                (start[0], start[1]),
                xycoords=self.transform,
                textcoords=self.transform,
                arrowprops=arrow,
                annotation_clip=False,
                zorder=8,
            ).set_in_layout(False)

    def _frame(self) -> None:
        axes = self.axes
        if self.third is None:
            axes.set(xscale=self.scales[0].kind, yscale=self.scales[1].kind)
            axes.set(xlim=(self.low[0], self.high[0]), ylim=(self.low[1], self.high[1]))
            axes.set(xlabel=symbol(self.names[0]), ylabel=symbol(self.names[1]), box_aspect=1)
            for axis, scale in zip((axes.xaxis, axes.yaxis), self.scales, strict=True):
                if not scale.is_log:
                    axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 2.5, 5, 10]))
            return
        axes.add_patch(Polygon(CORNERS, fill=False, edgecolor=INK, linewidth=0.7, transform=self.transform))
        for name, corner, rise in zip([*self.names, self.third], TRIANGLE.transform(CORNERS), (-1, 1, -1), strict=True):
            axes.text(corner[0], corner[1] + 0.045 * rise, symbol(name), ha="center", va="center")
        axes.set(xlim=(-0.1, 1.1), ylim=(-0.1, 0.96), aspect=1)
        axes.set_axis_off()
