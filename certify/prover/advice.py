"""What to tell the user when a goal is stuck."""

from math import inf, isfinite
from typing import Any

from certify.kernel.claims.obligations import Obligation
from certify.kernel.claims.scope import Scope
from certify.kernel.expressions.graph import indices
from certify.kernel.goals.goal import Goal
from certify.numerics.rationals import approximate

from .outcomes import Stuck, Undecided

SHOWN_COORDINATES = 12


def explain(obligation: Obligation, stuck: Stuck) -> Undecided:
    goal = obligation.goal
    facts: dict[str, Any] = {"goal": obligation.label, "reason": stuck.reason}
    about = f" (about {str(obligation.subject)[:200]})" if obligation.subject else ""
    lines = [f"Stuck on the goal '{obligation.label}'{about}: {stuck.reason}."]
    if stuck.box is not None and goal.node.variables:
        box = {goal.space.name_of(index): stuck.box[index] for index in indices(goal.node.variables)}
        facts["box"] = {name: list(map(str, ends)) for name, ends in box.items()}
        ranges = [_describe(goal, name, *map(approximate, ends)) for name, ends in box.items()]
        shown = ranges if len(ranges) <= SHOWN_COORDINATES else [*ranges[:SHOWN_COORDINATES], "..."]
        lines.append(f"Open box: {', '.join(shown)}")
    if stuck.bound is not None and isfinite(stuck.bound) and stuck.bound < 0:
        facts["lower_bound"] = stuck.bound
        needed = "above" if goal.strict else "at least"
        lines.append(f"The lower bound there is {stuck.bound:.3g}; it must be {needed} 0.")
    open_ended = any(given.relation == ">" for given in goal.given)
    if stuck.least is not None and isfinite(stuck.least) and not open_ended:
        facts["least_value"] = stuck.least
        lines.append(f"The least value found in floats is {stuck.least:.3g}.")
    if open_ended and isinstance(goal.space, Scope) and goal.space.statement.family:
        lines.append("No rescaling was found that covers all positive values. Try a range [low, high] in [family].")
    elif stuck.reason == Stuck.OUT_OF_TIME:
        lines.append("Try a longer --timeout, more --jobs, or a region with a wider margin.")
    else:
        lines.append("Try a slightly different region or rate, or write the system so that what cancels is left out.")
    return Undecided(*lines, facts=facts)


def _describe(goal: Goal, coordinate: str, low: float, high: float) -> str:
    """A side of a box, in terms of the user's name where the coordinate is a rescaled one."""
    name = coordinate.removeprefix("_")
    if name == coordinate or not isinstance(goal.space, Scope) or name not in goal.space.coordinate_of:
        return f"{coordinate} in [{low:.9g}, {high:.9g}]"
    if name in goal.space.ends:
        return f"{name} from {low:.9g} to {high:.9g} of the way through its range"
    low, high = (t / (1 - t) if t < 1 else inf for t in (low, high))
    return f"{name} towards infinity" if low == inf else f"{name} in [{low:.9g}, {high:.9g}]"
