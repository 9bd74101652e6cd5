"""Colours, labels and files. The colours can be told apart with the common kinds of colour blindness."""

import io
import textwrap
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.layout_engine import ConstrainedLayoutEngine

from certify.report.tex.names import subscripted

BLUE, PALE_BLUE, ORANGE, RED, GREEN, PURPLE = "#0072B2", "#E6F1F8", "#E69F00", "#D55E00", "#009E73", "#CC79A7"
INK, GREY, PALE_GREY, PALE_ORANGE = "#222222", "#A5ADB5", "#E4E4E4", "#FDF1D6"
SMALL = 9
DPI = 200
# Keeps matplotlib from reading users' text as mathematics or passing it to TeX.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}

# Matplotlib takes these from its global settings alone. TrueType is what publishers ask for; the salt fixes SVG's ids.
_SETTINGS: dict[str, Any] = {"pdf": {"pdf.fonttype": 42}, "svg": {"svg.hashsalt": "certify"}, "png": {}}
_RENDERING = threading.Lock()


def symbol(name: str) -> str:
    """A declared name, which holds only letters, digits and underscores, as the theorem sets it."""
    tex = subscripted(name)
    return name if tex == rf"\mathrm{{{name}}}" else f"${tex}$"


def describe_fixed(axes: Axes, fixed: list[tuple[str, float]]) -> None:
    values = [f"{symbol(name)} = {value:.4g}".replace("-", "−") for name, value in fixed]
    if values:
        axes.set_title("at " + ", ".join(values if len(values) <= 3 else [*values[:3], "…"]), fontsize=SMALL)


def canvas(panels: int, width: float, height: float) -> tuple[Figure, list[Axes]]:
    figure = Figure(
        figsize=(width, height), dpi=DPI, layout=ConstrainedLayoutEngine(w_pad=0.08, h_pad=0.06, wspace=0.05)
    )
    all_axes = list(figure.subplots(1, panels, squeeze=False)[0])
    for axes in all_axes:
        axes.tick_params(labelsize=SMALL)
        axes.spines[["top", "right"]].set_visible(False)
    return figure, all_axes


def finish(figure: Figure, title: str, status: str) -> None:
    """Adds the title, and one legend for all panels under a line that says what has been verified."""
    if title := "".join(c if c.isprintable() else " " for c in title[:1000]).strip():
        lines = textwrap.fill(title, int(11 * figure.get_figwidth()), max_lines=3)
        figure.suptitle(lines, fontsize=10.5, **LITERAL)
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries.update(zip(labels, handles, strict=True))
    fits = sum(len(label) + 6 for label in entries) < 13 * figure.get_figwidth()
    legend = figure.legend(
        entries.values(),
        entries,
        loc="outside lower center",
        ncols=len(entries) if fits else min(-(-len(entries) // 2), 4),
        frameon=False,
        fontsize=SMALL,
        columnspacing=1.2,
        handlelength=1.5,
    )
    legend.set_title(
        textwrap.fill(status, int(14 * figure.get_figwidth())), prop=FontProperties(size=SMALL, style="italic")
    )
    legend.get_title().set_multialignment("center")


def render(figure: Figure, extension: str) -> bytes:
    """The same figure always gives the same bytes."""
    undated: dict[str, Any] = {"pdf": {"CreationDate": None}, "svg": {"Date": None}, "png": {}}
    data = io.BytesIO()
    with _RENDERING, _overriding(_SETTINGS[extension]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(data, format=extension, dpi=DPI, metadata=undated[extension])
    return data.getvalue()


@contextmanager
def _overriding(settings: dict[Any, Any]) -> Iterator[None]:
    """Unlike `rc_context`, this restores no other setting, so it does not undo the changes of other threads."""
    before = {key: rcParams[key] for key in settings}
    rcParams.update(settings)
    try:
        yield
    finally:
        rcParams.update(before)
