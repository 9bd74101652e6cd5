"""Bisects parameter ranges until each part is proved, is refuted throughout, or is narrower than the tolerance."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from math import prod

from flint import fmpq

from certify.kernel.claims.kinds.sweep import Part, narrowed, refute_throughout, whole
from certify.kernel.claims.kinds.trapping import Trapping
from certify.kernel.claims.statement import Statement
from certify.kernel.errors import InputError, OutOfTime, Rejected
from certify.kernel.expressions.graph import Node, indices
from certify.kernel.expressions.numbers import write_number
from certify.kernel.goals.goal import Goal
from certify.numerics.rationals import exact, shortest_decimal
from certify.prover.budget import limited
from certify.prover.obligations import GLANCE, Search
from certify.prover.outcomes import Disproved, Point, Stuck, Undecided
from certify.prover.precise import closes_at_once
from certify.prover.text import read_point, write_point
from certify.prover.trapping import search_trapping
from certify.questions.common.decide import Answer, Proof

DEFAULT_TOLERANCES = 1e-6, 1 / 32, 1 / 8, 1 / 4  # for one, two, three and more parameters
MAX_OPEN_ALONE, MAX_OPEN = 64, 4096


@dataclass
class Branch:
    """`suspect` refutes some value of a larger part, and may refute all of this one."""

    part: Part
    suspect: Proof | None = None
    proof: Proof | None = None
    cut: tuple[str, fmpq] | None = None
    halves: tuple["Branch", ...] = ()

    def walk(self) -> Iterator["Branch"]:
        yield self
        for half in self.halves:
            yield from half.walk()


class Sweep:
    """After `run`, `notes` say why parts that are wider than the tolerance were left undecided.

    `answered` says whether splitting reached the tolerance and decided most of the ranges' volume.
    """

    def __init__(self, statement: Statement, over: Sequence[str] | None, tolerance: float | None) -> None:
        ranged = [*(name for name, ends in statement.family.items() if ends), *statement.ranged]
        self.statement, self.root = statement, whole(Trapping(statement), list(ranged if over is None else over))
        if not self.root:
            raise InputError("there is nothing to sweep: give a parameter a range, as in eps = [0, 0.1]")
        self.tolerance = exact(tolerance or DEFAULT_TOLERANCES[min(len(self.root), len(DEFAULT_TOLERANCES)) - 1])
        self.notes: list[str] = []
        self.answered = False
        self.obstacle: Undecided | InputError | None = None

    def run(self, search: Search) -> Answer:
        # Breadth first, and with time kept for the check, so that running out of time leaves a coarser answer.
        search, tree = limited(search, 0.6), Branch(self.root)
        level, self.notes = [tree], []
        while level:
            for branch in level:
                if search.checker.remaining() > 0:
                    branch.proof = self._decide(branch, limited(search, 1 / 4))
            level = [branch for branch in level if branch.proof is None]
            if level and search.checker.remaining() <= 0:
                self.notes.append("Time ran out before the tolerance was reached. Try a longer --timeout.")
                break
            if len(level) >= (MAX_OPEN if len(self.root) > 1 else MAX_OPEN_ALONE):
                self.notes.append(f"Splitting stopped with {len(level)} parts undecided. Try narrower ranges.")
                break
            level = [half for branch in level for half in self._split(branch)]
        self._borrow_witnesses([branch for branch in tree.walk() if not branch.cut], search)
        decided = sum(prod(map(float, self._shares(b.part).values())) for b in tree.walk() if b.proof)
        self.answered = not level and 2 * decided > 1
        if not level and not self.answered:
            self.notes.append("Half of the ranges' volume or more is undecided. Try a smaller --tolerance.")
        proofs = [branch.proof for branch in tree.walk() if branch.proof]
        if isinstance(self.obstacle, InputError) and not proofs:
            raise self.obstacle
        if self.obstacle and any(not branch.proof and not branch.cut for branch in tree.walk()):
            self.notes.append(f"The last obstacle was: {self.obstacle.args[0]}")
        if not proofs:
            raise Undecided("No part was decided.", *self.notes)
        parts = [
            [b.cut[0], write_number(b.cut[1])] if b.cut else b.proof["verdict"] if b.proof else "undecided"
            for b in tree.walk()
        ]
        claim = self.statement.claim | {"kind": "sweep", "over": list(self.root), "parts": parts}
        return self.statement.replace(claim=claim), {str(number): proof for number, proof in enumerate(proofs, 1)}

    def _shares(self, part: Part) -> dict[str, fmpq]:
        """How much of each range the part takes."""
        return {n: (part[n][1] - part[n][0]) / (high - low) for n, (low, high) in self.root.items() if low < high}

    def _borrow_witnesses(self, leaves: list[Branch], search: Search) -> None:
        """A part's own witness may only just fail, where that of its neighbour fails throughout."""
        for giver, taker in [*pairwise(leaves), *pairwise(reversed(leaves))]:
            if taker.proof is None and giver.proof and "witness" in giver.proof and search.checker.remaining() > 0:
                with suppress(InputError, OutOfTime):
                    claim = Trapping(narrowed(self.statement, taker.part))
                    taker.proof = _spread(claim, taker.part, giver.proof, search)

    def _split(self, branch: Branch) -> tuple[Branch, ...]:
        part = branch.part
        shares = self._shares(part)
        name = max(shares, key=shares.__getitem__, default=None)
        if name is not None and shares[name] > self.tolerance:
            low, high = part[name]
            # Short cuts land on the thresholds that people's short numbers tend to give.
            cut = shortest_decimal(low + (high - low) * 2 / 5, high - (high - low) * 2 / 5)
            branch.cut = name, cut
            branch.halves = tuple(Branch(part | {name: ends}, branch.suspect) for ends in ((low, cut), (cut, high)))
        return branch.halves

    def _decide(self, branch: Branch, search: Search) -> Proof | None:
        try:
            claim = Trapping(narrowed(self.statement, branch.part))
            if branch.suspect and (proof := _spread(claim, branch.part, branch.suspect, search)):
                return proof
            found = search_trapping(claim.statement, search)
            if found["verdict"] == "proved":
                return found
            branch.suspect = found
            return _spread(claim, branch.part, found, search)
        except (Undecided, InputError) as obstacle:
            self.obstacle = obstacle
        except OutOfTime:
            self.obstacle = Undecided(f"Time ran out while {search.activity[-1]}.")
        return None


def _spread(claim: Trapping, part: Part, found: Proof, search: Search) -> Proof | None:
    """The refutation `found`, of one value, made to hold for all of `part`."""
    goal = next((o.goal for o in claim.core() if o.label == found["goal"]), None)
    if goal is None:
        return None
    start = read_point(goal, found["witness"]["point"])
    end = start | read_point(goal, found["witness"].get("to", {}))
    swept = {goal.coordinate(name): ends for name, ends in part.items()}
    for first, last in _segments(goal, start, end, swept, search):
        first, last = (point | {i: ends[k] for i, ends in swept.items()} for k, point in enumerate((first, last)))
        hull = tuple((min(first[i], last[i]), max(first[i], last[i])) for i in range(len(goal.box)))
        opposite = Goal(goal.space, -goal.node, not goal.strict, hull, goal.given)
        with suppress(Disproved, Stuck, Rejected):
            witness = {
                "point": write_point(goal, first),
                "to": write_point(goal, {i: x for i, x in last.items() if i in swept or x != first[i]}),
                "steps": search.prove_goal(opposite, GLANCE),
            }
            refute_throughout(search.checker, claim, part, found | {"witness": witness})
            return found | {"witness": witness}
    return None


def _segments(
    goal: Goal, start: Point, end: Point, swept: dict[int, tuple[fmpq, fmpq]], search: Search
) -> Iterator[tuple[Point, Point]]:
    """The witness as it is, or, where the constraints move with the part, pushed clear of them along one coordinate."""
    moving = [given for given in goal.given if any(given.node.variables >> index & 1 for index in swept)]
    crossed = [given.node for given in moving if given.relation == "="]

    def clear(point: Point, nodes: list[Node]) -> bool:
        box = tuple(swept.get(i, (point[i],) * 2) for i in range(len(goal.box)))
        return all(closes_at_once(search.checker, Goal(goal.space, node, False, box)) for node in nodes)

    def pushed(index: int, nodes: list[Node]) -> Point | None:
        low, high = goal.box[index]
        for share in (fmpq(sign, 2**k) for k in range(30, -1, -1) for sign in (1, -1)):
            moved = start[index] + (high - low) * share
            moved = shortest_decimal(*sorted((moved, moved + (high - low) * share / 4)))
            if clear(point := start | {index: max(low, min(high, moved))}, nodes):
                return point
        return None

    walls = [given.node for given in moving]
    if not crossed and clear(start, walls):
        yield start, end
        return
    for index in [i for i in indices(walls[0].variables) if i not in swept][:4]:
        if (inner := pushed(index, walls)) and (outer := pushed(index, [-crossed[0]]) if crossed else inner):
            yield inner, outer
