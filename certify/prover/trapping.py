"""Finds the proof section for a trapping claim."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from flint import fmpq

from certify.kernel.bounds.simplices import Simplex, simplices_of
from certify.kernel.claims.kinds.trapping import Trapping
from certify.kernel.claims.obligations import Key, Role, distinct
from certify.kernel.claims.principles.convexity import convex
from certify.kernel.claims.principles.invariance import FlowInvariance
from certify.kernel.claims.principles.subset import greatest, nonempty
from certify.kernel.claims.sets import Cell
from certify.kernel.claims.statement import Statement
from certify.kernel.claims.system import System
from certify.kernel.claims.witness import locate
from certify.kernel.errors import InputError, OutOfTime, Rejected
from certify.kernel.expressions.graph import Node
from certify.kernel.expressions.numbers import read_number
from certify.kernel.goals.goal import Goal
from certify.numerics.rationals import simplest

from .descent import Descent
from .frame import Frame
from .normals import normals
from .obligations import BRIEF_LOOK, FalseObligation, Proofs, Search
from .outcomes import Disproved, Point, Stuck, Undecided
from .tactics.implied import implied_bounds
from .text import write
from .witnesses import attack

_SUPPORT = {
    "lipschitz": "A closed flow claim needs a Lipschitz field, and {} is not Lipschitz on all of the region. "
    "Try strict = true, or give a rate.",
    "smooth": "A flow claim needs constraints that are smooth where they are active, and {} is not. "
    "Write a constraint with Abs, Min or Max as several inequalities, or give a rate.",
}


def search_trapping(statement: Statement, search: Search, may_cut: bool = False) -> dict[str, Any]:
    """Raises Undecided, or InputError if the statement turns out to be ill-formed.

    With `may_cut`, a constraint need only be defined where the others hold. No other claim can build on such a proof.
    """
    claim = Trapping(statement, search.checker.check_time)
    proof: dict[str, Any] = {"verdict": "proved"}
    if may_cut and len(claim.region.constraints) > 1 and not _is_defined_on_the_box(claim.region, search):
        proof["cut"] = claim.region.is_cut = True
    try:
        search.prove(claim.setup())
        goals: Proofs = {}
        if claim.region.constraints:
            proof["inside"], goals = find_inside(claim.region, search)
        goals = search.prove(claim.core(), implied_bounds(claim)) | goals
    except FalseObligation as false:
        return refutation(claim.system, false)
    if isinstance(claim.invariance, FlowInvariance) and claim.invariance.hints:
        proof["direction"], qualified = _find_direction(claim.invariance, search, proof["inside"])
        goals = qualified | goals
    if claim.region.curved and (concave := _prove_convex(claim.region, search)) is not None:
        proof["convex"] = True
        goals |= concave
    return proof | {"goals": goals}


def _is_defined_on_the_box(cell: Cell, search: Search) -> bool:
    try:
        search.prove(cell.defined(Key("constraint"), Role.SETUP))
    except FalseObligation:
        return False
    return True


def refutation(system: System, false: FalseObligation) -> dict[str, Any]:
    """The proof section that a false obligation gives. Raises InputError or Undecided if it refutes nothing."""
    obligation = false.obligation
    if obligation.role is Role.SETUP:
        raise ill_formed(system, false)
    if obligation.role is Role.SUPPORT:
        raise Undecided(_SUPPORT[obligation.key.purpose].format(obligation.subject), facts={"goal": obligation.label})
    verdict = "refuted" if obligation.role is Role.CLAIM else "undefined"
    return {"verdict": verdict, **false.hint()}


def ill_formed(system: System, false: FalseObligation) -> InputError:
    """The message for a false obligation whose role is SETUP."""
    key, _, goal, subject, _ = false.obligation
    located = locate(system, tuple((read_number(text),) * 2 for text in false.witness["point"].values()))
    used = [f"{name} = {located[name][0]}" for name, i in system.coordinate_of.items() if goal.node.variables >> i & 1]
    near = f" near {', '.join(used[:8])}" if used else ""
    if key.purpose == "ordered":
        section = "region" if subject in system.state else system.statement.sections[str(subject)]
        return InputError(f"{section}.{subject}: the bounds are reversed{near}")
    if key.purpose == "positive":
        return InputError(f"{key.about[0]}: must be positive, and {subject} is not{near}")
    advice = ""
    if key.purpose == "constraint" and system.region.is_cut:
        advice = "; a constraint must be defined wherever the bounds and the constraints without conditions hold"
    elif key.purpose == "constraint":
        advice = "; a constraint must be defined on the whole box of bounds"
    return InputError(f"{key.place}: {subject} is undefined{near}{advice}")


def find_inside(cell: Cell, search: Search) -> tuple[dict[str, str], Proofs]:
    """A point of the cell, as central as possible, and the proofs that it is one."""
    scope = cell.scope
    try:
        for point in _candidates(cell, search):
            values = {i: scope.graph.constant(x) for i, x in point.items() if scope.state_bits >> i & 1}
            nodes = scope.graph.substitute(scope.state.values(), values)
            hint = {name: write(scope, node) for name, node in zip(scope.state, nodes, strict=True)}
            with suppress(FalseObligation, Undecided, Rejected):
                return hint, search.prove(nonempty(search.checker, cell, hint))
    except OutOfTime:
        raise Undecided("Time ran out while looking for a point of the region.") from None
    raise Undecided("No point was found that lies in the region for every value of its constants; it may be empty.")


def _candidates(cell: Cell, search: Search) -> Iterator[Point]:
    scope, box = cell.scope, cell.goal.box
    centre = {index: (low + high) / 2 for index, (low, high) in enumerate(box)}
    if (simplices := simplices_of(cell.goal)) and len(simplices) == len(cell.slacks):
        yield centre | {k: x for simplex in simplices.values() for k, x in _barycentre(simplex)}
    # The region is empty exactly if some slack is negative everywhere, so a witness against that is a point of it.
    violations = [-slack for slack in cell.slacks]
    for index in cell.goal.moving(cell.goal.constrained & scope.state_bits):
        x, (low, high) = scope.graph.variable(index), box[index]
        violations += [low - x, x - high]
    goal = scope.on_box._replace(node=greatest(violations), box=box)
    with np.errstate(all="ignore"):
        frame = Frame(goal)
        deepest = centre | frame.to_point(Descent(frame).survey(steps=30).lowest)
    for digits in 1, 2, 4, 8:
        reach = [(high - low) / 10**digits for low, high in box]
        yield {i: simplest(max(x - reach[i], box[i][0]), min(x + reach[i], box[i][1])) for i, x in deepest.items()}
    yield centre
    try:
        attack(search.checker, goal, deepest)
        search.prove_goal(_impossible(cell.goal))
    except Disproved as found:
        yield found.point
    except Stuck:
        return
    else:
        raise InputError("region.constraints: no point meets all the bounds and constraints, so the region is empty")


def _barycentre(simplex: Simplex) -> Iterator[tuple[int, fmpq]]:
    for k, low, step in zip(simplex.coordinates, simplex.lows, simplex.steps, strict=True):
        yield k, low + step / (len(simplex.steps) + 1)


def _impossible(goal: Goal) -> Goal:
    return goal.about(goal.space.graph.node(-1), True)


def _find_direction(flow: FlowInvariance, search: Search, inside: dict[str, str]) -> tuple[dict[str, str], Proofs]:
    """Towards an inner point if the region is star-shaped; else along the normals, each weighted where it matters."""
    system, graph = flow.system, flow.system.graph
    walls: list[tuple[Node, dict[str, Node]]] = list(zip(flow.cell.slacks, normals(flow.cell), strict=True))
    options = [{name: f"{inside[name]} - {name}" for name in system.state}]
    faces = []
    for name, x in system.state.items():
        low, high = flow.cell.ends[name]
        faces += [(x - low, {name: graph.one}), (high - x, {name: -graph.one})]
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
            return hint, search.prove(flow.qualified(search.checker, hint))
    raise Undecided(
        "F points inward or along the boundary. A closed flow claim also needs constraints that are not degenerate, "
        "and no direction was found that points strictly inward all along the boundary.",
        "Write each constraint so that its gradient does not vanish where it is active, or try strict = true.",
    )


def _prove_convex(cell: Cell, search: Search) -> Proofs | None:
    """Convexity only adds corollaries, so it gets a small budget."""
    try:
        return {o.label: search.prove_goal(o.goal, BRIEF_LOOK) for o in distinct(convex(cell))}
    except (Disproved, Stuck, OutOfTime):
        return None
