"""Finds the hint which shows that the start of a claim about runs has a point."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from flint import fmpq

from certify.kernel.claims.noise import CONSTANT, affine_parts
from certify.kernel.claims.principles.start import demands, inhabited, is_plainly_inhabited, start_in_box
from certify.kernel.claims.runs import UNTIL_EXIT, RunSets
from certify.kernel.claims.sets import Cell
from certify.kernel.errors import InputError, OutOfTime, Rejected
from certify.kernel.expressions.graph import Node, indices
from certify.kernel.expressions.numbers import read_number, write_number
from certify.kernel.goals.goal import Box, Goal
from certify.numerics.decimals import written
from certify.numerics.floats import Array
from certify.numerics.program import FloatProgram
from certify.numerics.rationals import approximate, shortest_decimal, simplest_inside

from .budget import limited
from .descent import Descent
from .frame import Frame
from .obligations import NO_PROOF, FalseObligation, Search
from .outcomes import Disproved, Stuck, Undecided
from .text import write

SHARE = 0.2  # of the time that is left
MAX_RIVALS = 3  # cells that share that time equally; one point will do, so of many the first get more
SAMPLES, MAX_TRIED = 60, 6
REACH = fmpq(1, 10**6)  # of a box around a point that floats have found, as a share of each side


class _Vacant(Exception):
    """A cell has no point in the box of T."""


def no_point_found() -> Undecided:
    return Undecided("No point of the start was found; it may be empty.", facts={"part": "start"})


def point_of_start(sets: RunSets, search: Search) -> dict[str, Any] | None:
    """The keys that a proof needs to show that the start has a point, if found. Raises InputError if it has none."""
    if is_plainly_inhabited(sets):
        return {}
    vacant, looking = 0, limited(search, SHARE)
    for number in range(1, len(sets.start) + 1):
        try:
            if hint := _in_cell(sets, number, limited(looking, 1 / min(len(sets.start), MAX_RIVALS))):
                return {"inside": hint}
        except _Vacant:
            vacant += 1
    if vacant == len(sets.start):
        _refuse_if_empty(sets, limited(search, SHARE))
    return None


def _refuse_if_empty(sets: RunSets, search: Search) -> None:
    """The start has no point in the box. One beyond the box refutes the claim, unless runs may leave T."""
    until_exit = sets.statement.get(UNTIL_EXIT)
    with suppress(*NO_PROOF):
        search.prove([] if until_exit else start_in_box(sets))
        where = "of the region " if until_exit else ""
        raise InputError(f"start: no point {where}meets all the bounds and constraints, so the start is empty")


def _in_cell(sets: RunSets, number: int, search: Search) -> dict[str, Any] | None:
    cell = sets.start[number - 1]
    solved = _solved(cell)
    given = demands(sets, cell, {name: cell.goal.read(text) for name, text in solved.items()})
    absurd = cell.goal._replace(node=sets.system.graph.node(-1), given=tuple(given))
    with suppress(Stuck, OutOfTime), np.errstate(all="ignore"):
        for box in _boxes(absurd, search):
            sides = {sets.system.name_of(i): list(map(write_number, box[i])) for i in indices(absurd.constrained)}
            with suppress(FalseObligation, Undecided, Rejected, np.linalg.LinAlgError):
                hint = {"cell": number, "solved": solved, "box": sides, "faces": _faces(absurd._replace(box=box))}
                return hint | {"goals": search.prove(inhabited(sets, search.checker, hint))}
    return None


def _solved(cell: Cell) -> dict[str, str]:
    """Solves each equation of the cell for a variable that is not fixed and has a rational coefficient in it."""
    scope, graph, values = cell.scope, cell.scope.graph, dict[int, Node]()
    for constraint in cell.constraints:
        if constraint.inequality.relation != "==":
            continue
        (slack,) = graph.substitute([constraint.slack.free.node], values)
        for index in indices(slack.variables & scope.free_bits):
            low, high = cell.ends[scope.free[index]]
            parts = affine_parts(slack, 1 << index)
            if low is not high and parts and (weight := parts[index].rational):
                value = {index: parts.get(CONSTANT, graph.node(0)) * (-1 / weight)}
                values = dict(zip(values, graph.substitute(values.values(), value), strict=True)) | value
                break
    return {scope.free[i]: write(scope, node) for i, node in zip(values, scope.bind(values.values()), strict=True)}


def _boxes(absurd: Goal, search: Search) -> Iterator[Box]:
    """Each may hold a point where the hypotheses hold. The prover's witnesses are exact, but meet one equation."""
    if len(_equations(absurd)) > 1:
        yield from _around_zeros(absurd)
    try:
        search.prove_goal(absurd)
    except Disproved as found:
        first, last = found.witness["point"], found.witness["point"] | found.witness.get("to", {})
        ends = [(read_number(first[name]), read_number(last[name])) for name in absurd.space.coordinates]
        yield tuple((min(pair), max(pair)) for pair in ends)
    else:
        raise _Vacant


def _around_zeros(goal: Goal) -> Iterator[Box]:
    """One coordinate moves for each equation. Zeros that are far from the inequalities come first."""
    from scipy.linalg import qr

    frame = Frame(goal)
    samples = np.random.default_rng(0).random((len(frame.variables), SAMPLES))
    units, values, _ = Descent(frame).restore(samples, rounds=30)
    slacks = np.where(frame.equations, np.inf, frame.program.values(frame.place(units))[1:])
    room = np.minimum(slacks.min(axis=0), np.minimum(units, 1 - units)[frame.moving].min(axis=0, initial=1))
    for k in [k for k in np.argsort(-room) if np.isfinite(values[k])][:MAX_TRIED]:
        point = {i: simplest_inside(*side) for i, side in enumerate(goal.box)} | frame.to_point(units[:, k])
        at_point, free = goal.within({i: (x, x) for i, x in point.items()}), goal.moving(goal.constrained)
        *_, order = qr(np.nan_to_num(_slopes(at_point, free)), pivoting=True)
        sides = {}
        for i in (free[column] for column in order[: len(_equations(goal))]):
            x, reach = point[i], REACH * (goal.box[i][1] - goal.box[i][0])
            low, high = (shortest_decimal(end - reach / 1000, end + reach / 1000) for end in (x - reach, x + reach))
            sides[i] = low, high
        yield at_point.within(sides).box


def _faces(goal: Goal) -> dict[str, list[str]]:
    """The inverse of the equations' slopes along the coordinates that move. At a single point any matrix serves."""
    count, moving = len(_equations(goal)), goal.moving(goal.constrained)
    if moving:
        weights = np.linalg.inv(_slopes(goal, moving))
    else:
        moving, weights = list(range(min(count, len(goal.box)))), np.eye(count)
    rows = [[written(weight, 9) for weight in row] for row in np.nan_to_num(weights)]
    return dict(zip(map(goal.space.name_of, moving), rows, strict=False))


def _equations(goal: Goal) -> list[Node]:
    return [given.node for given in goal.given if given.relation == "="]


def _slopes(goal: Goal, among: list[int]) -> Array:
    """Of the equations, at the middle of the box."""
    partials = [goal.space.graph.partial(equation, index) for equation in _equations(goal) for index in among]
    middle = np.array([[approximate((low + high) / 2)] for low, high in goal.box])
    return FloatProgram(partials, range(len(middle))).values(middle).reshape(-1, len(among))
