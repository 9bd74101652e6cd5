"""How much room each inequality of the region has, by local minimisation in floats."""

import re
from random import Random

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from certify.kernel.claims.dynamics import is_flow
from certify.kernel.claims.kinds.trapping import Trapping
from certify.kernel.claims.statement import Statement
from certify.kernel.expressions.graph import ordered
from certify.kernel.expressions.syntax import parse
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.goal import Goal
from certify.numerics.shares import Shares
from certify.prover.descent import Descent
from certify.prover.frame import Frame
from certify.report.figures import BLUE, INK, RED, SMALL, symbol

MOST_BARS, LONGEST_LABEL = 20, 36
MOST_WORK, WORK_OF_A_SURVEY = 200_000, 200  # in operands, so that the picture does not depend on the clock
SIGNS = {"<=": "≤", ">=": "≥", "**2 ": "² ", "**": "^", "*": "·", "-": "−"}
SIDES = {">=": "low", "<=": "high"}
MARKERS = {"low": ("v", "lower bounds"), "high": ("^", "upper bounds"), "constraint": ("s", "constraints")}


def margins(statement: Statement, checker: Checker) -> dict[tuple[str, str], float]:
    """The least margin for each (variable, "low" or "high") and (number, "constraint").

    It is inf for a wall that is never active, and NaN for one that is left out as the work has run out.
    """
    walls: dict[tuple[str, str], list[Goal]] = {}
    share_bounds = _share_bounds(statement)
    for obligation in Trapping(statement).core():
        checker.check_time()
        if wall := obligation.key.wall:
            key = share_bounds.get(wall.number, (wall.name or str(wall.number), wall.side))
            walls.setdefault(key, []).append(obligation.goal)
    found, work = dict.fromkeys(walls, np.nan), 0
    for key in Random(0).sample(list(walls), len(walls)):
        checker.check_time()
        if work > MOST_WORK:
            break
        frames = [Frame(goal) for goal in walls[key]]
        found[key] = min(map(_least, frames))
        work += sum(WORK_OF_A_SURVEY + sum(len(node.args) for node in ordered(frame.roots)) for frame in frames)
    return found


def _least(frame: Frame) -> float:
    survey = Descent(frame).survey()
    return 0.0 if abs(survey.least) < 1e-9 * survey.scale else survey.least


def _share_bounds(statement: Statement) -> dict[int, tuple[str, str]]:
    """The constraints, by number, that are bounds of last shares."""
    lasts, found = Shares(statement).others, {}
    for number, constraint in enumerate(statement.constraints, 1):
        name, relation, rest = str(constraint).split(" ", 2)
        if name in lasts and relation in SIDES and not parse(rest).names() & {*statement.field, *lasts}:
            found[number] = name, SIDES[relation]
    return found


def draw_margins(axes: Axes, statement: Statement, checker: Checker) -> None:
    found = margins(statement, checker)
    meaning = "least inward component of the field" if is_flow(statement) else "least slack after one step"
    title = "margins, estimated in floats"
    if left_out := np.isnan(list(found.values())).sum():
        title += f"\na random sample: {left_out} of the {len(found)} walls are left out"
    axes.set_title(title, fontsize=SMALL)
    if len(found) <= MOST_BARS:
        _draw_bars(axes, statement, {key: value for key, value in found.items() if np.isfinite(value)})
        axes.set_xlabel(meaning)
    else:
        _draw_dots(axes, found)
        counted = "variable or constraint" if statement.constraints else "variable"
        axes.set(xlabel=f"number of the {counted}", ylabel=meaning)


def _wall(statement: Statement, name: str, side: str) -> str:
    """The inequality as its user wrote it, if that is short."""
    if side == "constraint":
        text = str(statement.constraints[int(name) - 1])
    elif name in statement.region:
        low, high = statement.region[name]
        text = f"{name} >= {low}" if side == "low" else f"{name} <= {high}"
    else:
        number = next(number for number, wall in _share_bounds(statement).items() if wall == (name, side))
        text = str(statement.constraints[number - 1])
    if len(text) > LONGEST_LABEL:
        return f"constraint {name}" if side == "constraint" else f"{symbol(name)} {side}"
    for typed, shown in SIGNS.items():
        text = text.replace(typed, shown)
    return re.sub(r"[^\W²]+", lambda word: symbol(word[0]) if word[0] in statement.sections else word[0], text)


def _draw_bars(axes: Axes, statement: Statement, found: dict[tuple[str, str], float]) -> None:
    values = list(found.values())
    labels = [_wall(statement, name, side) for name, side in found]
    bars = axes.barh(
        range(len(values)),
        values,
        tick_label=labels,
        height=0.6,
        color=[RED if value < 0 else BLUE for value in values],
    )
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


def _draw_dots(axes: Axes, found: dict[tuple[str, str], float]) -> None:
    for side, (marker, label) in MARKERS.items():
        if len(own := np.array([value for key, value in found.items() if key[1] == side])):
            numbers = np.arange(1, len(own) + 1)
            axes.plot(numbers, np.where(own >= 0, own, np.nan), marker, color=BLUE, markersize=3.5, label=label)
            if (own < 0).any():
                axes.plot(numbers[own < 0], own[own < 0], marker, color=RED, markersize=5)
    axes.axhline(0, color=INK, linewidth=0.8)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
