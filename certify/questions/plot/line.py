"""The region on a line, with the field or the step, the proof's cuts, and a witness or equilibria."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from certify.kernel.claims.dynamics import RATE
from certify.numerics.floats import Array
from certify.report.figures import (
    GREEN,
    GREY,
    INK,
    PURPLE,
    describe_fixed,
    symbol,
)

from .partition import shown_cuts
from .portrait import REGION_STYLE, WITNESS_STYLE, layer_style
from .scene import Scene


def draw_line(axes: Axes, scene: Scene, row: int) -> None:
    """One variable: F against it for a flow, and otherwise the next state, which must stay in the shaded band."""
    shown = [scene.names[row]]
    (low, high), scale = scene.window(shown[0]), scene.scale(shown[0])
    x = scale.spaced(low, high, 2001)
    axes.set(xscale=scale.kind, yscale="linear" if scene.is_flow else scale.kind)
    name, rate = symbol(shown[0]), scene.still.get(RATE)
    points = scene.balanced(np.tile(x, (len(scene.names), 1)), shown)
    move = scene.velocity(points)[row]
    y = move if scene.is_flow else x + move * (1 if rate is None else scene.numbers([rate])[0])
    inside = (scene.low[row] <= x) & (x <= scene.high[row]) & (scene.depth(points) >= 0)
    if scene.is_flow:
        axes.fill_between(x, 0, 1, where=inside, transform=axes.get_xaxis_transform(), label="region", **REGION_STYLE)
        axes.axhline(0, color=GREY, linewidth=0.8)
    else:
        axes.fill_between(x, scene.low[row], scene.high[row], where=inside, label="region", **REGION_STYLE)
        axes.plot(x, x, color=GREY, linewidth=0.8)
    for label, colour, shapes in scene.layers:
        band: dict[str, Any] = {"where": scene.depth_in(shapes, points) > 0, "transform": axes.get_xaxis_transform()}
        axes.fill_between(x, 0, 1, label=label, **band | layer_style(colour))
    # Outside the region the curve may have poles, which must not be joined up.
    size = np.max(abs(y), where=inside & np.isfinite(y), initial=0)
    y[~inside & (abs(np.gradient(y)) > 0.05 * (size if scene.is_flow and size else high - low))] = np.nan
    axes.plot(x, y, color=INK, linewidth=1.3, label="field" if scene.is_flow else "step")
    _mark_line(axes, scene, row)
    if not scene.is_flow:
        axes.set_ylim(low, high)
    elif size > 0:
        axes.set_ylim(-1.3 * size, 1.3 * size)
    axes.set(xlim=(low, high), xlabel=name, ylabel=f"$F$({name})" if scene.is_flow else f"next {name}")
    describe_fixed(axes, scene.caption(shown))


def _mark_line(axes: Axes, scene: Scene, row: int) -> None:
    """The proof's cuts, the equilibria and the witness."""

    def at_rest(places: Array) -> Array:
        return np.zeros_like(places) if scene.is_flow else places

    if len(places := shown_cuts(scene, [row])[:, 0, 0]):
        base = np.full_like(places, 0 if scene.is_flow else scene.low[row])
        axes.plot(places, base, "|", color=GREEN, label="cuts of the proof")
    if len(places := scene.boxes("equilibria")[:, row].mean(axis=1)):
        axes.plot(places, at_rest(places), "*", color=INK, markersize=9, label="equilibria")
    for ends in scene.boxes("undecided")[:, row]:
        axes.axvspan(*ends, color=PURPLE, alpha=0.6, label="undecided")
    if (witness := scene.witness) is not None:
        image = scene.image(witness)
        heights = scene.velocity(witness[:, None])[:, 0] if image is None else image
        heights = np.where(np.isfinite(heights), heights, at_rest(witness))
        axes.plot(witness[row], heights[row], "o", label="witness", **WITNESS_STYLE)
