"""The region in a plane or on a line, with the field, runs, the proof's cuts, and a witness or equilibria."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import Polygon, Rectangle
from matplotlib.transforms import Affine2D

from certify.numerics.program import Array

from .partition import cuts
from .scene import Scene
from .style import BLUE, GREEN, GREY, INK, ORANGE, PALE_BLUE, PURPLE, RED, SMALL, symbol

PADDING = 0.14
FINE, COARSE = 401, 61
TRIANGLE = Affine2D.from_values(1, 0, 0.5, np.sqrt(3) / 2, 0, 0)
CORNERS = np.array([[1, 0], [0, 1], [0, 0]])
REGION_STYLE: dict[str, Any] = {"facecolor": PALE_BLUE, "edgecolor": BLUE, "linewidth": 1.6}
WITNESS_STYLE: dict[str, Any] = {"color": RED, "linestyle": "", "markersize": 6, "zorder": 8, "clip_on": False}


def describe_fixed(axes: Axes, fixed: list[tuple[str, float]]) -> None:
    if fixed:
        values = ", ".join(f"{symbol(name)} = {value:.4g}".replace("-", "−") for name, value in fixed[:3])
        axes.set_title(f"at {values}{', …' * (len(fixed) > 3)}", fontsize=SMALL)


def _cuts(scene: Scene, plane: list[int]) -> Array:
    if scene.claim is None or scene.goals is None:
        return np.empty((0, 2, len(plane)))
    width = scene.high - scene.low
    shares = cuts(scene.claim, scene.goals, plane, np.nan_to_num((scene.centre() - scene.low) / width))
    places: Array = scene.low[plane] + width[plane] * shares
    return places


def _window(scene: Scene, plane: list[int]) -> tuple[Array, Array]:
    """The region with a border, and the witness's image unless that is far away."""
    low, high = scene.low[plane], scene.high[plane]
    width = np.where(high > low, high - low, np.maximum(abs(low), 1))
    if scene.witness is not None and (image := scene.image(scene.witness)) is not None:
        near = np.clip(image[plane], low - 2 * width, high + 2 * width)
        low, high = np.fmin(low, near), np.fmax(high, near)
    return low - PADDING * width, high + PADDING * width


class Plane:
    """The slice through the scene's centre along two variables. Two of three shares are drawn as a triangle."""

    def __init__(self, axes: Axes, scene: Scene, plane: list[int]) -> None:
        self.axes, self.scene, self.plane = axes, scene, plane
        self.names = [scene.names[row] for row in plane]
        self.centre = scene.centre()
        self.projected = " (projected)" * (len(scene.names) > 2)
        rests = {f"1 - {a} - {b}" for a, b in (self.names, self.names[::-1])}
        shares = (name for name, term in scene.statement.definitions.items() if str(term) in rests)
        self.third = next(shares, None) if (scene.low[plane] >= 0).all() and self._within_simplex() else None
        window: tuple[Array, Array] = (np.zeros(2), np.ones(2)) if self.third else _window(scene, plane)
        self.low, self.high = window
        self.transform = TRIANGLE + axes.transData if self.third else axes.transData

    def draw(self, states: Array) -> None:
        self._region()
        self._field()
        self._partition()
        self._runs(states[:, :, self.plane])
        self._equilibria()
        self._witness()
        self._frame()
        describe_fixed(self.axes, self.scene.caption(self.names))

    def _grid(self, low: Array, high: Array, count: int) -> tuple[Array, Array, Array]:
        x, y = np.meshgrid(*np.linspace(low, high, count).T)
        points = np.tile(self.centre[:, None], x.size)
        points[self.plane] = x.ravel(), y.ravel()
        return x, y, points

    def _within_simplex(self) -> bool:
        x, y, points = self._grid(self.scene.low[self.plane], self.scene.high[self.plane], COARSE)
        return bool(((x + y).ravel()[self.scene.depth(points) >= 0] <= 1 + 1e-9).all())

    def _mark(self, points: Array, label: str, **style: Any) -> None:
        self.axes.plot(*np.reshape(points, (-1, 2)).T, label=label, transform=self.transform, **style)

    def _region(self) -> None:
        scene, axes = self.scene, self.axes
        low, high = scene.low[self.plane], scene.high[self.plane]
        axes.fill([], [], label="region" + " (slice)" * bool(self.projected), **REGION_STYLE)
        if not ((scene.low <= self.centre) & (self.centre <= scene.high))[
            np.delete(range(len(self.centre)), self.plane)
        ].all():
            return
        if not scene.statement.constraints or not (low < high).all():
            axes.add_patch(
                Rectangle((low[0], low[1]), *(high - low), transform=self.transform, zorder=0, **REGION_STYLE)
            )
            return
        # Fewer points in many dimensions, where each costs more.
        x, y, points = self._grid(low, high, FINE if len(self.centre) <= 20 else 2 * COARSE)
        depth = scene.depth(points).reshape(x.shape)
        if depth.max() > 0:
            filled = axes.contourf(x, y, depth, [0, np.inf], transform=self.transform, colors=[PALE_BLUE], zorder=0)
            filled.set(edgecolor=BLUE, linewidth=1.6, antialiased=True)

    def _field(self) -> None:
        x, y, points = self._grid(self.low, self.high, COARSE)
        u, v = self.scene.velocity(points)[self.plane].reshape(2, *x.shape)
        blank = ~np.isfinite(u + v) | ((x + y > 1 + 1e-9) & bool(self.third))
        if not (fastest := np.max(np.hypot(u, v), where=~blank, initial=0)) > 0:
            return
        u, v = (np.ma.masked_where(blank, part / fastest) for part in (u, v))
        if self.scene.statement.form == "map":
            # A map has no streamlines, so arrows give the direction of each step.
            some = np.s_[2::4, 2::4]
            length = 22 * np.ma.hypot(u / np.ptp(x), v / np.ptp(y))[some]
            shear = TRIANGLE if self.third else Affine2D()
            tails = shear.transform(np.column_stack([x[some].ravel(), y[some].ravel()]))
            moves = shear.transform(np.column_stack([(p[some] / length).filled(np.nan).ravel() for p in (u, v)]))
            self.axes.quiver(*tails.T, *moves.T, angles="xy", scale_units="xy", scale=1, color=GREY, width=0.003)
        else:
            # Short lines, or one that spirals slowly would fill a disc.
            style: dict[str, Any] = {
                "color": GREY,
                "linewidth": 0.5,
                "density": 0.9,
                "arrowsize": 0.7,
                "maxlength": 0.4,
            }
            self.axes.streamplot(x, y, u, v, transform=self.transform, zorder=1, **style)
        self._mark(np.empty(0), "field" + self.projected, color=GREY, linewidth=0.8)

    def _partition(self) -> None:
        segments = _cuts(self.scene, self.plane)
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
            self._mark(run, "runs" + self.projected, color=ORANGE, zorder=4, **style)
            self._mark(run[0], "", color=ORANGE, marker="o", markersize=3.5, zorder=4)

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
            axes.set(xlim=(self.low[0], self.high[0]), ylim=(self.low[1], self.high[1]))
            axes.set(xlabel=symbol(self.names[0]), ylabel=symbol(self.names[1]), box_aspect=1)
            axes.locator_params(nbins=6)
            return
        axes.add_patch(Polygon(CORNERS, fill=False, edgecolor=INK, linewidth=0.7, transform=self.transform))
        for name, corner, rise in zip([*self.names, self.third], TRIANGLE.transform(CORNERS), (-1, 1, -1), strict=True):
            axes.text(corner[0], corner[1] + 0.045 * rise, symbol(name), ha="center", va="center")
        axes.set(xlim=(-0.1, 1.1), ylim=(-0.1, 0.96), aspect=1)
        axes.set_axis_off()


def draw_line(axes: Axes, scene: Scene) -> None:
    """One variable: F against it for a flow, and otherwise the next state, which must stay in the shaded band."""
    (low,), (high,) = _window(scene, [0])
    x = np.linspace(low, high, 2001)
    name, rate = symbol(scene.names[0]), scene.still.rate
    move = scene.velocity(x[None])[0]
    y = move if scene.is_flow else x + move * (1 if rate is None else scene.numbers([rate])[0])
    inside = (scene.low[0] <= x) & (x <= scene.high[0]) & (scene.depth(x[None]) >= 0)
    if scene.is_flow:
        axes.fill_between(x, 0, 1, where=inside, transform=axes.get_xaxis_transform(), label="region", **REGION_STYLE)
        axes.axhline(0, color=GREY, linewidth=0.8)
    else:
        axes.fill_between(x, scene.low[0], scene.high[0], where=inside, label="region", **REGION_STYLE)
        axes.plot(x, x, color=GREY, linewidth=0.8)
    # Outside the region the curve may have poles, which must not be joined up.
    size = np.max(abs(y), where=inside & np.isfinite(y), initial=0)
    y[~inside & (abs(np.gradient(y)) > 0.05 * (size if scene.is_flow and size else high - low))] = np.nan
    axes.plot(x, y, color=INK, linewidth=1.3, label="field" if scene.is_flow else "step")

    def level(places: Array) -> Array:
        return places * (not scene.is_flow)

    if len(places := _cuts(scene, [0])[:, 0, 0]):
        base = np.full_like(places, 0 if scene.is_flow else scene.low[0])
        axes.plot(places, base, "|", color=GREEN, label="cuts of the proof")
    if len(places := scene.boxes("equilibria")[:, 0].mean(axis=1)):
        axes.plot(places, level(places), "*", color=INK, markersize=9, label="equilibria")
    for ends in scene.boxes("undecided")[:, 0]:
        axes.axvspan(*ends, color=PURPLE, alpha=0.6, label="undecided")
    if (witness := scene.witness) is not None:
        image = scene.image(witness)
        height = scene.velocity(witness[:, None])[0] if image is None else image
        axes.plot(witness, np.where(np.isfinite(height), height, level(witness)), "o", label="witness", **WITNESS_STYLE)
    if not scene.is_flow:
        axes.set_ylim(low, high)
    elif size > 0:
        axes.set_ylim(-1.3 * size, 1.3 * size)
    axes.set(xlim=(low, high), xlabel=name, ylabel=f"$F$({name})" if scene.is_flow else f"next {name}")
    describe_fixed(axes, scene.caption(scene.names))
