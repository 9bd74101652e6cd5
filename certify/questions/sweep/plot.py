"""A sweep's parts, on a line or in a plane of its parameters."""

from collections.abc import Mapping
from fractions import Fraction
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from certify.report.figures import BLUE, INK, PALE_GREY, PURPLE, RED, SMALL, describe_fixed, symbol

COLOURS = {"proved": BLUE, "refuted": RED, "undefined": PURPLE, "undecided": PALE_GREY}


def draw_sweep(axes: Axes, parts: list[dict[str, Any]], shown: list[str], at: Mapping[str, float]) -> None:
    """Parameters that are not `shown` are as in `at`, or at the middle of their range."""
    names = list(parts[0]["ranges"])
    boxes = np.array([[[float(Fraction(end)) for end in part["ranges"][name]] for name in names] for part in parts])
    verdicts = np.array([part["verdict"] for part in parts])
    whole = dict(zip(names, zip(boxes.min(axis=(0, 2)), boxes.max(axis=(0, 2)), strict=True), strict=True))
    fixed = [(name, at.get(name, sum(whole[name]) / 2)) for name in names if name not in shown]
    for name, value in fixed:
        ends = boxes[:, names.index(name)]
        met = (ends[:, 0] <= value) & (value <= ends[:, 1])
        boxes, verdicts = boxes[met], verdicts[met]
    x = boxes[:, names.index(shown[0])]
    y = boxes[:, names.index(shown[1])] if len(shown) > 1 else np.tile([0, 1], (len(x), 1))
    corners = np.stack([x[:, [0, 1, 1, 0]], y[:, [0, 0, 1, 1]]], axis=2)
    for verdict, colour in COLOURS.items():
        if (own := verdicts == verdict).any():
            edge = "white" if len(shown) > 1 else "none"
            tiles = PolyCollection(list(corners[own]), facecolors=colour, edgecolors=edge, linewidths=0.15)
            axes.add_collection(tiles).set_label(verdict)
    axes.set(xlim=whole[shown[0]], xlabel=symbol(shown[0]))
    if len(shown) > 1:
        axes.set(ylim=whole[shown[1]], ylabel=symbol(shown[1]), box_aspect=1)
    else:
        axes.set(ylim=(0, 1.5), yticks=[])
        axes.spines["left"].set_visible(False)
        _mark_thresholds(axes, x, verdicts)
    describe_fixed(axes, fixed)


def _mark_thresholds(axes: Axes, ranges: Any, verdicts: Any) -> None:
    """Labels each change of verdict that is sharp at the scale of the picture."""
    decided = sorted((*ends, verdict) for ends, verdict in zip(ranges, verdicts, strict=True) if verdict != "undecided")
    width, last = np.ptp(ranges), -np.inf
    for (_, end, before), (start, _, after) in pairwise(decided):
        if before != after and start - end < width / 1000 and end - last > width / 7:
            axes.plot([end, end], [0, 1.1], color=INK, linewidth=0.8)
            axes.text(end, 1.15, f"≈ {(start + end) / 2:.4g}", ha="center", fontsize=SMALL)
            last = end
