"""A problem with knobs, and a closed form that says for which settings of them an answer is true."""

from collections.abc import Callable
from fractions import Fraction
from types import SimpleNamespace
from typing import NamedTuple

import certify

from .. import writing

IN_THE_CLAIM = ("rate", "steps", "strict", "until_exit")
SLACK = 1e-9  # for closed forms in floats, far below the distance between two settings
EITHER, OPTIONAL = [False, True], [None, True]


def grid(text):
    """The numbers of "first last step"."""
    first, last, step = map(Fraction, text.split())
    return [first + k * step for k in range(int((last - first) / step) + 1)]


def rates(text):
    """The flow, and steps of these rates."""
    return [None, *map(Fraction, text.split())]


def is_within(low, value, high):
    return float(Fraction(low)) - SLACK <= value <= float(Fraction(high)) + SLACK


class Family(NamedTuple):
    """A knob is a key of the claim or a constant. `judge(k, verdict, facts)` has the settings as attributes of `k`.

    It returns False only if the answer is certainly false, and uses nothing of certify. `hints(k)` stands in for
    the search, to reach a principle that the search seldom picks.
    """

    problem: dict
    knobs: dict[str, list]
    judge: Callable
    question: str = "prove"
    arguments: tuple = ()
    hints: Callable | None = None

    def is_true(self, settings, finding):
        return self.judge(SimpleNamespace(**settings), str(finding.verdict), finding.facts)

    def member(self, settings):
        constants, claim = _written(settings)
        return certify.Problem(**self.problem | claim | {"parameters": self.problem.get("parameters", {}) | constants})

    def ask(self, settings):
        question = getattr(certify, self.question)
        return question(self.member(settings), *self.arguments, timeout=writing.TIMEOUT + 1.5, jobs=1)

    def falsifying(self, settings, finding, rng):
        """For each knob and direction, in random order, the least turn that makes `finding` false."""
        turns = [(name, direction) for name in self.knobs for direction in (1, -1)]
        for name, direction in rng.sample(turns, len(turns)):
            values = self.knobs[name][::direction]
            for value in values[values.index(settings[name]) + 1 :]:
                if not self.is_true(settings | {name: value}, finding):
                    yield settings | {name: value}
                    break


def _written(settings):
    texts = {name: str(value) if isinstance(value, Fraction) else value for name, value in settings.items()}
    claim = {name: texts.pop(name) for name in IN_THE_CLAIM if name in texts}
    return texts, claim


def restated(statement, settings):
    """The statement of a certificate with other settings. The answer in its claim stays."""
    constants, keys = _written(settings)
    claim = {key: value for key, value in (statement["claim"] | keys).items() if value is not None}
    return statement | {"parameters": statement["parameters"] | constants, "claim": claim}
