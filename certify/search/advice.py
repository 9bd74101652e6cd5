"""What to tell the user when a goal is stuck."""

from math import isfinite
from typing import Any

from ..kernel.graph import indices
from ..kernel.system import Obligation
from .outcomes import Stuck, Undecided
from .rationals import approximate

SHOWN_COORDINATES = 12


def explain(obligation: Obligation, stuck: Stuck) -> Undecided:
    goal = obligation.goal
    facts: dict[str, Any] = {"goal": obligation.label, "reason": stuck.reason}
    about = f" (about {str(obligation.subject)[:200]})" if obligation.subject else ""
    lines = [f"Stuck on the goal '{obligation.label}'{about}: {stuck.reason}."]
    if stuck.box is not None and goal.node.variables:
        box = {goal.space.name_of(index): stuck.box[index] for index in indices(goal.node.variables)}
        facts["box"] = {name: list(map(str, ends)) for name, ends in box.items()}
        ranges = [f"{name} in [{approximate(a):.9g}, {approximate(b):.9g}]" for name, (a, b) in box.items()]
        lines.append(f"Open box: {', '.join(ranges[:SHOWN_COORDINATES])}{', ...' * (len(box) > SHOWN_COORDINATES)}")
    if stuck.bound is not None and isfinite(stuck.bound):
        facts["lower_bound"] = stuck.bound
        needed = "above" if goal.strict else "at least"
        lines.append(f"The lower bound there is {stuck.bound:.3g}; it must be {needed} 0.")
    if stuck.least is not None and isfinite(stuck.least):
        facts["least_value"] = stuck.least
        lines.append(f"The least value found in floats is {stuck.least:.3g}.")
    if stuck.reason == Stuck.OUT_OF_TIME:
        lines.append("Try a longer --timeout, more --jobs, or a region with a wider margin.")
    else:
        lines.append("Try a slightly different region or rate, or write the system so that what cancels is left out.")
    return Undecided(*lines, facts=facts)
