"""Draws a trapping problem of any kind, close to the border between true and false."""

from dataclasses import replace

from . import assumptions, games, problems, regions
from .judge import Claim
from .scout import Scout

# SymPy cancels the terms that these kinds are about, or takes long over them.
NOT_FOR_SYMPY = ["hole", "spike", "extreme", "disturbed"]


def with_a_knob(rng):
    """A case that uses the constant `knob` without giving it, and about the value at which its claim turns false."""
    case = rng.choice(regions.KINDS + games.KINDS)(rng)
    return case, Scout(Claim(case.with_constant("parameters", "knob", "1")), rng).border("knob", 0.01, 10)


def tuned(rng):
    case, border = with_a_knob(rng)
    value = f"{border * rng.choice([0.6, 0.85, 0.95, 0.98, 1.01, 1.04, 1.2]):.4f}"
    if case.data["rate"] == "knob":
        return case.given(rate=value)
    return case.with_constant("parameters", "knob", value)


def on_a_box(rng):
    case = problems.draw(rng, problems.any_margin(rng))
    spellings = ["file", "strings"] if case.kind in NOT_FOR_SYMPY else ["file", "strings", "sympy"]
    return replace(case, spelling=rng.choice(spellings))


def with_assumptions(rng):
    return rng.choice(assumptions.KINDS)(rng)


def any_case(rng):
    return rng.choices([tuned, on_a_box, with_assumptions], [5, 3, 2])[0](rng)
