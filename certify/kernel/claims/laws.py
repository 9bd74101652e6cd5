"""The laws of noise: what their arguments must satisfy, which values they take, and their exponential moments."""

from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar, NamedTuple

from certify.kernel.errors import InputError, expect, quote, require_at_most
from certify.kernel.expressions.graph import Node
from certify.kernel.expressions.numbers import HALF, ONE
from certify.kernel.expressions.operators import LOG, Condition
from certify.kernel.expressions.syntax import Term, parse_application
from certify.kernel.theorems.phrases import Phrase, Slot, joined, named, words
from certify.kernel.theorems.propositions import Fact, fact

from .statement import Entry, Statement

MAX_NOISES = 10_000  # names
MAX_CATEGORIES = 1000

# A node that must be > 0 (True) or >= 0 (False), and that demand in words.
Demand = tuple[Node, bool, str]


class Law:
    """`meaning` has a slot for each of the arguments that `usage` names."""

    usage: ClassVar[tuple[str, ...]]
    meaning: ClassVar[str]
    is_bounded = True

    def __init__(self, arguments: Sequence[Node]) -> None:
        self.arguments, self.graph = arguments, arguments[0].graph

    def demands(self) -> list[Demand]:
        raise NotImplementedError


class Discrete(Law):
    def outcomes(self) -> list[tuple[Node, list[Node]]]:
        """Each probability, with the values of the names."""
        raise NotImplementedError


class Continuous(Law):
    is_bounded = False

    def sweep(self, u: Node) -> Node:
        """Takes every value of the noise as `u` runs over the points of [0, 1] where it is defined."""
        return u**-1 - (1 - u) ** -1

    def cumulant(self, s: Node) -> tuple[Node, list[Condition]]:
        """An upper bound on log E exp(s*w), and the conditions for it."""
        raise NotImplementedError


class Bernoulli(Discrete):
    usage, meaning = ("p",), "is 1 with probability {p}, and otherwise 0"

    def demands(self) -> list[Demand]:
        (p,) = self.arguments
        return [(side, False, "the probability must be between 0 and 1") for side in (p, 1 - p)]

    def outcomes(self) -> list[tuple[Node, list[Node]]]:
        (p,) = self.arguments
        return [(p, [self.graph.one]), (1 - p, [self.graph.node(0)])]


class Categorical(Discrete):
    usage, meaning = ("ps",), "are 0 but for one, which is 1 and is chosen with the probabilities {ps}"

    def demands(self) -> list[Demand]:
        surplus = self.graph.sum([(ONE, p) for p in self.arguments], -ONE)
        signs = [(p, False, "no probability may be negative") for p in self.arguments]
        return [*signs, *((side, False, "the probabilities must add up to 1") for side in (surplus, -surplus))]

    def outcomes(self) -> list[tuple[Node, list[Node]]]:
        zeros = [self.graph.node(0)] * len(self.arguments)
        return [(p, [*zeros[:k], self.graph.one, *zeros[k + 1 :]]) for k, p in enumerate(self.arguments)]


class Normal(Continuous):
    usage, meaning = ("mean", "deviation"), "is normal with mean {mean} and standard deviation {deviation}"

    def demands(self) -> list[Demand]:
        return [(self.arguments[1], False, "the standard deviation must be at least 0")]

    def cumulant(self, s: Node) -> tuple[Node, list[Condition]]:
        mean, deviation = self.arguments
        return s * mean + HALF * (s * deviation) ** 2, []


class Subgaussian(Continuous):
    usage = ("s",)
    meaning = "has any law whose moment generating function is at most that of a normal law with mean 0 and "
    meaning += "standard deviation {s}"

    def demands(self) -> list[Demand]:
        return [(self.arguments[0], False, "the standard deviation must be at least 0")]

    def cumulant(self, s: Node) -> tuple[Node, list[Condition]]:
        return HALF * (s * self.arguments[0]) ** 2, []


class Uniform(Continuous):
    usage, meaning = ("low", "high"), "is uniform between {low} and {high}"
    is_bounded = True

    def demands(self) -> list[Demand]:
        low, high = self.arguments
        return [(high - low, False, "the first bound must be at most the second")]

    def sweep(self, u: Node) -> Node:
        low, high = self.arguments
        return low + (high - low) * u

    def cumulant(self, s: Node) -> tuple[Node, list[Condition]]:
        """log(sinh(z)/z) <= sqrt(9 + z**2) - 3, which is also defined at z = 0."""
        low, high = self.arguments
        z = HALF * s * (high - low)
        return HALF * s * (low + high) + (9 + z**2) ** HALF - 3, []


class Exponential(Continuous):
    usage, meaning = ("rate",), "is exponential with rate {rate}"

    def demands(self) -> list[Demand]:
        return [(self.arguments[0], True, "the rate must be positive")]

    def sweep(self, u: Node) -> Node:
        return u**-1 - 1

    def cumulant(self, s: Node) -> tuple[Node, list[Condition]]:
        room = 1 - s * self.arguments[0] ** -1
        return -self.graph.apply(LOG, room), [(room, True)]


LAWS: dict[str, type[Law]] = {
    "normal": Normal,
    "uniform": Uniform,
    "exponential": Exponential,
    "subgaussian": Subgaussian,
    "bernoulli": Bernoulli,
    "categorical": Categorical,
}


class Draw(NamedTuple):
    """One entry of [noise]."""

    names: tuple[str, ...]
    law: str
    arguments: tuple[Term, ...]

    @property
    def key(self) -> str:
        return ", ".join(self.names)

    @property
    def place(self) -> str:
        return f"noise.{self.key}"

    def meaning(self) -> Phrase:
        law = LAWS[self.law]
        slots: Sequence[Slot] = [joined(self.arguments)] if law is Categorical else self.arguments
        text = words(law.meaning, **dict(zip(law.usage, slots, strict=True)))
        return joined([joined(map(named, self.names)), text], " ")


def _read_draw(key: str, text: object) -> Draw:
    place = f"noise.{key if key.isprintable() else quote(key)}"
    require_at_most(key.count(",") + 1, MAX_CATEGORIES, "categories in one law", f"noise.{quote(key, 20)}")
    name, arguments = parse_application(text, place, "a law, as in normal(0, 0.1)")
    if name not in LAWS:
        raise InputError(f"{place}: unknown law {quote(name)}; the laws are {', '.join(LAWS)}")
    names, usage = tuple(part.strip() for part in key.split(",")), LAWS[name].usage
    if LAWS[name] is Categorical:
        if len(names) != len(arguments):
            raise InputError(f'{place}: give one name for each probability, as in "a, b" = "categorical(p, 1 - p)"')
    elif len(names) != 1 or len(arguments) != len(usage):
        raise InputError(f'{place}: write this law with one name, as in w = "{name}({", ".join(usage)})"')
    return Draw(names, name, arguments)


def _read(table: object, place: str) -> list[Draw]:
    if not (laws := expect(table, dict, place)):
        raise InputError(f'{place}: the table is empty; give each noise a law, as in w = "normal(0, 0.1)"')
    require_at_most(sum(key.count(",") + 1 for key in laws), MAX_NOISES, "names of noise", place)
    return [_read_draw(key, text) for key, text in laws.items()]


def _check(statement: Statement, draws: list[Draw], place: str) -> None:
    for draw in draws:
        for term in draw.arguments:
            statement.require_undrawn(term, draw.place)


def _show(statement: Statement, draws: list[Draw]) -> Iterator[Fact]:
    law = "the draw has this law" if len(draws) == 1 else "the draws are independent, with these laws"
    text = f"the noise is drawn anew at every step. Given the past, {law}"
    yield fact(text, [draw.meaning() for draw in draws])


def _names(draws: list[Draw]) -> list[str]:
    return [name for draw in draws for name in draw.names]


def _write(draws: list[Draw]) -> Mapping[str, str]:
    return {draw.key: f"{draw.law}({', '.join(map(str, draw.arguments))})" for draw in draws}


NOISE = Entry("noise", _read, _check, _show, _names, _write)
