"""The sets of a claim about runs, and those that its proof found, as layers of a picture."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from certify.kernel.claims.runs import AVOID, GOAL, START, STEPS, UNTIL_EXIT
from certify.kernel.claims.sets import RELATIONS, Shape, read_shapes
from certify.kernel.claims.statement import Statement
from certify.kernel.expressions.syntax import parse_inequality
from certify.report.figures import BLUE, GREEN, ORANGE, RED


class Layer(NamedTuple):
    label: str
    colour: str
    shapes: list[Shape]


def layers(statement: Statement, proof: dict[str, Any]) -> Iterator[Layer]:
    """From the bottom up."""
    if held := _held(statement, proof.get("safety", {}).get("steps", [])):
        is_for_ever = not (statement.get(STEPS) or statement.get(UNTIL_EXIT))
        yield Layer("holds every run" if is_for_ever else "the proof's set", BLUE, held)
    for label, colour, entry in ("avoided", RED, AVOID), ("goal", GREEN, GOAL), ("start", ORANGE, START):
        if shapes := statement.get(entry):
            yield Layer(label, colour, shapes)


def _held(statement: Statement, steps: list[Any]) -> list[Shape]:
    """What the cuts of a checked proof leave of T, or nothing if there are none."""
    shapes: list[Shape] = []
    for rule, *hints in steps:
        if rule in ("darboux", "drift"):
            cuts = [Shape({}, [parse_inequality(hints[0], "cut", tuple(RELATIONS))])]
        elif rule in ("walls", "chain", "cover"):
            cuts = read_shapes(hints if rule == "chain" else hints[:1], "cut")
        else:
            continue
        (outer,) = shapes or [Shape({}, statement.constraints)]
        shapes = [Shape({**outer.bounds, **cut.bounds}, [*outer.constraints, *cut.constraints]) for cut in cuts]
    return shapes


def level_sets(proof: dict[str, Any]) -> Iterator[tuple[str, list[str]]]:
    """Each function that falls along runs in a proof of a goal or of convergence, with the levels that it passes."""
    for part in "goal", "converges":
        for stage in proof.get(part, {}).get("chain", {}).get("stages", []):
            for descent in stage.get("descents", []):
                yield descent["function"], descent["levels"]
