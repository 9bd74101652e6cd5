"""Finds the proof section for a trapping claim."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from certify.kernel.claims.statement import Statement
from certify.kernel.claims.system import Role, System, distinct
from certify.kernel.claims.trapping import Trapping
from certify.kernel.claims.witness import locate
from certify.kernel.errors import InputError, OutOfTime, Rejected
from certify.kernel.expressions.graph import Node, bit_set, indices
from certify.kernel.expressions.numbers import read_number
from certify.kernel.expressions.operators import MAX
from certify.kernel.goals.goal import Goal
from certify.numerics.rationals import simplest
from certify.prover.tactics.implied import implied_bounds

from .descent import Descent
from .frame import Frame
from .obligations import FalseObligation, Proofs, Search
from .outcomes import Disproved, Point, Stuck, Undecided
from .solver import SOME_BOXES, Solver
from .text import write
from .witnesses import attack

_SUPPORT = {
    "lipschitz": "A closed flow claim needs a Lipschitz field, and {} is not Lipschitz on all of the region. "
    "Try strict = true, or give a rate.",
    "smooth": "A flow claim needs constraints that are smooth where they are active, and {} is not. "
    "Write a constraint with Abs, Min or Max as several inequalities, or give a rate.",
}


def search_trapping(statement: Statement, search: Search) -> dict[str, Any]:
    """Raises Undecided, or InputError if the statement turns out to be ill-formed."""
    claim = Trapping(statement)
    proof: dict[str, Any] = {"verdict": "proved"}
    try:
        search.prove(claim.setup())
        goals: Proofs = {}
        if claim.system.slacks:
            proof["inside"], goals = find_inside(claim, search)
        goals = search.prove(claim.core(), implied_bounds(claim)) | goals
    except FalseObligation as false:
        return _refutation(claim.system, false)
    if claim.needs_qualification:
        proof["direction"], qualified = _find_direction(claim, search, proof["inside"])
        goals |= qualified
    if claim.system.curved and (convex := _prove_convex(claim, search)) is not None:
        proof["convex"] = True
        goals |= convex
    return proof | {"goals": goals}


def _refutation(system: System, false: FalseObligation) -> dict[str, Any]:
    label, role, _, subject = false.obligation
    if role is Role.SETUP:
        raise ill_formed(system, false)
    if role is Role.SUPPORT:
        raise Undecided(_SUPPORT[label.split()[0]].format(subject), facts={"goal": label})
    return {"verdict": "refuted" if role is Role.CLAIM else "undefined", "goal": label, "witness": false.witness}


def ill_formed(system: System, false: FalseObligation) -> InputError:
    """The message for a false obligation whose role is SETUP."""
    label, _, goal, subject = false.obligation
    kind, where = label.split()[:2]
    hull = tuple((read_number(text),) * 2 for text in false.witness["point"].values())
    located = locate(system, hull)
    used = [f"{name} = {located[name]}" for name, i in system.coordinate_of.items() if goal.node.variables >> i & 1]
    place = f" near {', '.join(used[:8])}" if used else ""
    if kind == "ordered":
        section = "region" if where in system.state else system.statement.sections[where]
        return InputError(f"{section}.{where}: the bounds are reversed{place}")
    if kind == "positive":
        return InputError(f"{where}: must be positive, and {subject} is not{place}")
    advice = "; a constraint must be defined on the whole box of bounds" * (kind == "constraint")
    return InputError(f"{where}: {subject} is undefined{place}{advice}")


def find_inside(claim: Trapping, search: Search) -> tuple[dict[str, str], Proofs]:
    """A point of the region, as central as possible, and the proofs that it is one."""
    system = claim.system
    try:
        for point in _candidates(system, search):
            values = {i: system.graph.constant(x) for i, x in point.items() if system.state_bits >> i & 1}
            nodes = system.graph.substitute(system.state.values(), values)
            hint = {name: write(system, node) for name, node in zip(system.state, nodes, strict=True)}
            with suppress(FalseObligation, Undecided, Rejected):
                return hint, search.prove(claim.nonempty(search.checker, hint))
    except OutOfTime:
        raise Undecided("Time ran out while looking for a point of the region.") from None
    raise Undecided("No point was found that lies in the region for every value of its constants; it may be empty.")


def _candidates(system: System, search: Search) -> Iterator[Point]:
    box = system.on_box.box
    centre = {index: (low + high) / 2 for index, (low, high) in enumerate(box)}
    # The region is empty exactly if some slack is negative everywhere, so a witness against that is a point of it.
    used = bit_set(index for slack in system.slacks for index in indices(slack.variables & system.state_bits))
    walls = [
        s * (system.graph.variable(i) - box[i][s < 0]) for i in indices(used) for s in (1, -1) if box[i][0] < box[i][1]
    ]
    violations = [-slack for slack in (*system.slacks, *walls)]
    while len(violations) > 1:
        violations = [
            system.graph.apply(MAX, *violations[k : k + 2]) if k + 1 < len(violations) else violations[k]
            for k in range(0, len(violations), 2)
        ]
    goal = system.on_box.about(violations[0], True)
    with np.errstate(all="ignore"):
        frame = Frame(goal)
        deepest = centre | frame.to_point(Descent(frame).survey(steps=30).lowest)
    for digits in 1, 2, 4, 8:
        reach = [(high - low) / 10**digits for low, high in box]
        yield {i: simplest(max(x - reach[i], box[i][0]), min(x + reach[i], box[i][1])) for i, x in deepest.items()}
    yield centre
    try:
        attack(search.checker, goal, deepest)
        Solver(search.checker, _impossible(system.on_region)).solve()
    except Disproved as found:
        yield found.point
    except Stuck:
        return
    else:
        raise InputError("region.constraints: no point meets all the bounds and constraints, so the region is empty")


def _impossible(goal: Goal) -> Goal:
    return goal.about(goal.space.graph.node(-1), True)


def _find_direction(claim: Trapping, search: Search, inside: dict[str, str]) -> tuple[dict[str, str], Proofs]:
    """Towards an inner point if the region is star-shaped; else along the normals, each weighted where it matters."""
    system, graph = claim.system, claim.system.graph
    walls: list[tuple[Node, dict[str, Node]]] = list(zip(system.slacks, system.normals, strict=True))
    options = [{name: f"{inside[name]} - {name}" for name in system.state}]
    faces = [(s * (x - system.ends[n][s < 0]), {n: graph.node(s)}) for n, x in system.state.items() for s in (1, -1)]
    for chosen in (walls, walls + faces) if len(walls + faces) <= 14 else (walls,):
        weights = [graph.product([other for other, _ in chosen if other is not slack]) for slack, _ in chosen]
        shares = {
            n: [graph.scaled_product([w, d[n]]) for w, (_, d) in zip(weights, chosen, strict=True) if n in d]
            for n in system.state
        }
        with suppress(Rejected):
            options.append({name: write(system, graph.sum(terms)) for name, terms in shares.items()})
    for hint in options:
        with suppress(FalseObligation, Undecided, Rejected, InputError):
            return hint, search.prove(claim.qualified(search.checker, hint))
    raise Undecided(
        "F points inward or along the boundary. A closed flow claim also needs constraints that are not degenerate, "
        "and no direction was found that points strictly inward all along the boundary.",
        "Write each constraint so that its gradient does not vanish where it is active, or try strict = true.",
    )


def _prove_convex(claim: Trapping, search: Search) -> Proofs | None:
    """Convexity only adds corollaries, so it gets a small budget."""
    try:
        return {
            o.label: Solver(search.checker, o.goal, search.careful).solve(SOME_BOXES) for o in distinct(claim.convex())
        }
    except (Disproved, Stuck, OutOfTime):
        return None
