"""Every run from the start is defined, stays in T and misses the avoided set."""

from collections.abc import Generator, Iterator
from typing import NamedTuple, TypeVar

from certify.kernel.claims.obligations import Key, Obligation, Role, discharge
from certify.kernel.claims.runs import START, Runs, RunSets
from certify.kernel.claims.sets import Set, Shape, admit, read_shapes
from certify.kernel.errors import expect, expect_table
from certify.kernel.goals.checker import Checker

from .invariance import invariance
from .subset import disjoint, maps_into, stays_in_box

T = TypeVar("T")


class Held(NamedTuple):
    """Every run that the claim covers is in `cells` at all times. They lie in T, and the field is defined on them."""

    cells: Set


def start_in_region(sets: RunSets) -> Iterator[Obligation]:
    """The start, as written and not cut to the box, lies in T."""
    if sets.statement.get(START) is not None:
        system = sets.system
        yield from stays_in_box(Key("start in box"), sets.start)
        yield from maps_into(Key("start in region"), Role.SUPPORT, system.state, sets.start, [system.region])


def safe(claim: Runs, checker: Checker, hint: object) -> Generator[Obligation, None, Held]:
    """An invariant part of T holds the start and misses the avoided set."""
    system, hints = claim.system, expect_table(hint, "invariant", ("set", "strict"), ("direction",))
    shapes = [Shape(s.bounds, [*claim.statement.constraints, *s.constraints]) for s in read_shapes(hints["set"], "set")]
    cells = yield from admit(system, "invariant", shapes, Role.SUPPORT)
    yield from start_in_region(claim)
    yield from maps_into(Key("start"), Role.SUPPORT, system.state, claim.start, cells)
    yield from disjoint(Key("avoid"), cells, claim.avoid)
    yield from invariance(claim.dynamics, cells, expect(hints["strict"], bool, "strict")).obligations(checker, hints)
    return Held(cells)


def confine(claim: Runs, checker: Checker, proof: object) -> Held:
    """Replays a proof of safety."""
    hints = expect_table(proof, "safety", ("invariant", "goals"))
    obligations, held = collected(safe(claim, checker, hints["invariant"]))
    discharge(checker, [*claim.setup(), *obligations], hints["goals"])
    return held


def collected(principle: Generator[Obligation, None, T]) -> tuple[list[Obligation], T]:
    """A principle's obligations, and the value that holds once they are discharged."""
    obligations = []
    while True:
        try:
            obligations.append(next(principle))
        except StopIteration as stop:
            return obligations, stop.value
