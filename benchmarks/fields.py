"""What the generators share: random expressions, and the decay that turns a pull into a field that barely traps.

The extremes are found numerically, so a claim is only expected to hold until a prover confirms it.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from certify.kernel.expressions.syntax import Term, parse

from .terms import innermost_first
from .tuning import FLOATS, Array, face_maximum

Tables = dict[str, Any]
MARGIN = 0.01
VIOLATION = 1e-4


class Pulls(NamedTuple):
    """An expression for each variable, on the cube [low, high]^n."""

    pulls: dict[str, str]
    low: float
    high: float
    definitions: dict[str, str] | None = None

    def with_decay(
        self, margin: float = MARGIN, broken: int | None = None, polish: bool = True, whole_range: bool = False
    ) -> Tables:
        """Adds the weakest decay that leaves the margin on each face, but fails by a little on one of agent `broken`.

        The margin is a share of the gap between the pull's extremes on its two faces, or of its `whole_range`.
        """
        definitions = {name: parse(text) for name, text in (self.definitions or {}).items()}
        samples = self._samples() if whole_range else None
        dynamics = {}
        for agent, (name, text) in enumerate(self.pulls.items()):
            pull = parse(text)
            needed = innermost_first(definitions, [pull])
            top = face_maximum(pull, needed, {name: self.high}, self.low, self.high, polish)
            push = Term("sum", "-", (pull,))
            bottom = -face_maximum(push, needed, {name: self.low}, self.low, self.high, polish)
            spread = max(abs(top - bottom), 0.1) if samples is None else np.ptp([top, bottom, *samples[agent]])
            top += spread * (-VIOLATION if agent == broken else margin)
            bottom -= spread * margin
            slope = (top - bottom) / (self.high - self.low)
            digits = 9 if margin > 1e-7 else 17
            dynamics[name] = f"{text} {slope * self.high - top:+.{digits}f} {-slope:+.{digits}f}*{name}"
        region = {name: [self.low, self.high] for name in dynamics}
        return {"definitions": self.definitions or {}, "dynamics": dynamics, "region": region}

    def _samples(self) -> Array:
        points = np.random.default_rng(0).uniform(self.low, self.high, (len(self.pulls), 4000))
        return vector_field(self.pulls, self.definitions)(points)


def numbered(count: int, stem: str = "x") -> list[str]:
    return [f"{stem}{k}" for k in range(count)]


def weighted(weights: Iterable[float], terms: Iterable[str], digits: int = 3) -> str:
    return " ".join(f"{weight:+.{digits}f}*{term}" for weight, term in zip(weights, terms, strict=True)).lstrip("+")


def mixture(rng: Generator, terms: Sequence[str], scale: float = 1, at_most: int | None = None) -> str:
    if at_most is not None and at_most < len(terms):
        terms = [terms[k] for k in rng.choice(len(terms), at_most, replace=False)]
    return weighted(rng.normal(0, scale, len(terms)), terms)


def vector_field(pulls: Mapping[str, str], definitions: Mapping[str, str] | None = None) -> Callable[[Array], Array]:
    """Maps one row per variable to one row per pull. `definitions` come innermost first."""
    terms = [parse(text) for text in pulls.values()]
    parsed = {name: parse(text) for name, text in (definitions or {}).items()}

    def field(points: Array) -> Array:
        values = FLOATS.extend(dict(zip(pulls, points, strict=True)), parsed)
        return np.array([FLOATS.evaluate(term, values) for term in terms])

    return field
