"""How much room each inequality of the region has, by local minimisation in floats."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from certify.kernel.claims.statement import Statement
from certify.kernel.claims.system import Role
from certify.kernel.claims.trapping import Trapping
from certify.kernel.goals.checker import Checker
from certify.prover.descent import Descent
from certify.prover.frame import Frame

from .style import BLUE, INK, RED, SMALL, symbol

MOST_BARS = 20
MARKERS = {"low": ("v", "lower bounds"), "high": ("^", "upper bounds"), "constraint": ("s", "constraints")}


def margins(statement: Statement, checker: Checker) -> dict[tuple[str, str], float]:
    """The least margin for each (variable, "low" or "high") and (number, "constraint"); inf if it is never active."""
    found = {}
    for label, role, goal, _ in Trapping(statement).core():
        if role is Role.CLAIM:
            checker.check_time()
            _, first, second = label.split()
            survey = Descent(Frame(goal)).survey()
            key = (second, first) if second.isdigit() else (first, second)
            found[key] = 0.0 if abs(survey.least) < 1e-9 * survey.scale else survey.least
    return found


def draw_margins(axes: Axes, statement: Statement, checker: Checker) -> None:
    found = margins(statement, checker)
    is_flow = statement.form == "dynamics" and statement.rate is None
    meaning = "least inward component of the field" if is_flow else "least slack after one step"
    axes.set_title("margins, estimated in floats", fontsize=SMALL)
    if len(found) <= MOST_BARS:
        found = {key: value for key, value in found.items() if np.isfinite(value)}
        values = list(found.values())
        labels = [f"constraint {name}" if side == "constraint" else f"{symbol(name)} {side}" for name, side in found]
        colours = [RED if value < 0 else BLUE for value in values]
        bars = axes.barh(labels, values, height=0.6, color=colours)
        for bar, value in zip(bars, values, strict=True):
            text = f"{value:.3g}".replace("-", "−")
            place = max(bar.get_width(), 0), bar.get_y() + bar.get_height() / 2
            colour = RED if value < 0 else INK
            axes.annotate(text, place, (3, 0), textcoords="offset points", va="center", fontsize=SMALL, color=colour)
        axes.axvline(0, color=INK, linewidth=0.8)
        axes.margins(x=0.2)
        spare = max(5 - len(values), 0) / 2 + 0.6
        axes.set_ylim(len(values) - 1 + spare, -spare)
        axes.locator_params(axis="x", nbins=4)
        axes.set_xlabel(meaning)
        return
    for side, (marker, label) in MARKERS.items():
        if len(own := np.array([value for key, value in found.items() if key[1] == side])):
            numbers = np.arange(1, len(own) + 1)
            axes.plot(numbers, np.where(own >= 0, own, np.nan), marker, color=BLUE, markersize=3.5, label=label)
            if (own < 0).any():
                axes.plot(numbers[own < 0], own[own < 0], marker, color=RED, markersize=5)
    axes.axhline(0, color=INK, linewidth=0.8)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.set(xlabel="number of the variable" + " or constraint" * bool(statement.constraints), ylabel=meaning)
