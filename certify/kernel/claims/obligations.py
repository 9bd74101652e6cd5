"""What a claim asks to have proved, and the replay of those proofs."""

from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from typing import Literal, NamedTuple

from certify.kernel.errors import Rejected, expect, quote
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.goal import Box, Given, Goal
from certify.kernel.goals.rules import replay
from certify.kernel.theorems.phrases import Slot

DEFAULT_PROOF: Sequence[object] = [["enclose"]]


class Role(Enum):
    """What it means if an obligation is false."""

    SETUP = auto()  # the statement is ill-formed
    DEFINED = auto()  # the system is undefined somewhere in the region
    SUPPORT = auto()  # nothing: this way of proving the claim fails
    CLAIM = auto()  # the claim is false


class Wall(NamedTuple):
    """One inequality of a set: a bound of the variable `name`, or the constraint `number`, counted from 1.

    An equation has two walls, the second of which is `opposite`.
    """

    side: Literal["low", "high", "constraint", "opposite"]
    name: str = ""
    number: int = 0

    def __str__(self) -> str:
        return f"{self.name} {self.side}" if self.name else f"{self.side} {self.number}"


class Key(NamedTuple):
    """Which obligation this is. A condition of the expression at `place` has the number `condition`, from 1."""

    purpose: str
    about: tuple[str | int, ...] = ()
    wall: Wall | None = None
    place: str = ""
    condition: int = 0

    def at(self, wall: Wall) -> "Key":
        return Key(self.purpose, self.about, wall)

    def __str__(self) -> str:
        """The label in a certificate."""
        parts = [self.purpose, *map(str, self.about)]
        if self.wall:
            parts.append(str(self.wall))
        if self.condition:
            parts.append(f"{self.place} #{self.condition}")
        return " ".join(parts)


class Obligation(NamedTuple):
    """`subject` is the subexpression or inequality concerned. A witness counts only where the `premises` hold."""

    key: Key
    role: Role
    goal: Goal
    subject: Slot = ""
    premises: Sequence["Obligation"] = ()

    @property
    def label(self) -> str:
        return str(self.key)


class _Identities:
    """Equal values for equal goals. Hashing long tuples is slow, so that is done once for each pair of addresses."""

    def __init__(self) -> None:
        self._domains: dict[tuple[Box, tuple[Given, ...]], int] = {}
        self._known: dict[tuple[int, int], tuple[Goal, int]] = {}  # the goal keeps its addresses from being used again

    def of(self, goal: Goal) -> object:
        addresses = id(goal.box), id(goal.given)
        if addresses not in self._known:
            self._known[addresses] = goal, self._domains.setdefault((goal.box, goal.given), len(self._domains))
        return goal.node, goal.strict, self._known[addresses][1]


def distinct(obligations: Iterable[Obligation]) -> Iterator[Obligation]:
    """Leaves out each condition that repeats an earlier one."""
    identities, seen = _Identities(), set()
    for obligation in obligations:
        if obligation.key.condition:
            if (identity := identities.of(obligation.goal)) in seen:
                continue
            seen.add(identity)
        yield obligation


def discharge(checker: Checker, obligations: Iterable[Obligation], proofs: object) -> None:
    """Replays the proof of each obligation. One with no proof, under its label or a repeat's, is one `enclose`."""
    table = expect(proofs, dict, "goals")
    unused, identities, proved = set(table), _Identities(), set()
    conditions: dict[object, Obligation] = {}
    for obligation in obligations:
        label = obligation.label
        if obligation.key.condition:
            identity = identities.of(obligation.goal)
            conditions.setdefault(identity, obligation)
            if label not in table or (identity in proved and label not in unused):
                continue
            proved.add(identity)
        replay(checker, obligation.goal, table.get(label, DEFAULT_PROOF), label)
        unused.discard(label)
    for identity, obligation in conditions.items():
        if identity not in proved:
            replay(checker, obligation.goal, DEFAULT_PROOF, obligation.label)
    if unused:
        raise Rejected(f"the claim has no goal {quote(min(unused))}")
