"""Bounds a random expression, decides inequalities near those bounds, and judges each answer by the oracle's values."""

from contextlib import suppress
from fractions import Fraction
from itertools import product

import certify

from .. import writing
from ..campaign import Wrong, main
from ..oracle import Undefined, Unsure, evaluate, real, sign
from ..problems import PARTIAL, POLYNOMIAL, TOTAL, any_margin, expression, number

TABLES = ("region", "parameters", "family")


class Domain:
    """A box in x and perhaps y, which a line may cut, and perhaps a range for a parameter or a constant."""

    def __init__(self, rng):
        self.keywords, self.ranges = {"constraints": []}, {}
        for name, table in [("x", "region"), *([("y", rng.choice(TABLES))] if rng.random() < 0.7 else [])]:
            low = number(rng, -2, 1)
            self.ranges[name] = low, low + number(rng, Fraction(1, 2), 2)
            self.keywords.setdefault(table, {})[name] = tuple(map(str, self.ranges[name]))
        self.limit = None
        if "y" in self.keywords["region"] and rng.random() < 0.5:
            self.limit = sum(number(rng, *ends) for ends in self.ranges.values())
            self.keywords["constraints"].append(f"x + y <= {self.limit}")

    def holds(self, point):
        is_in_box = all(low <= point[name] <= high for name, (low, high) in self.ranges.items())
        return is_in_box and (self.limit is None or sum(point.values()) <= self.limit)

    def values(self, text, count=6):
        """On a grid, with None where it is undefined."""
        found = []
        for shares in product(range(count + 1), repeat=len(self.ranges)):
            ranges = zip(self.ranges.items(), shares, strict=True)
            point = {name: low + (high - low) * Fraction(k, count) for (name, (low, high)), k in ranges}
            if self.holds(point):
                with suppress(Unsure):
                    found.append(_value(text, point))
        return found


def _value(text, point):
    try:
        return evaluate(text, point)
    except Undefined:
        return None


def _sign(value, level):
    return sign(value - level if isinstance(value, Fraction) else value - real(level))


def _judge_values(values, is_allowed, about):
    for value in values:
        with suppress(Unsure):
            if value is None or not is_allowed(value):
                raise Wrong(f"proved, but there is the value {value}: {about}")


def _judge_witness(domain, text, witness, is_evidence, about):
    """A witness that is a segment, and not a point, is left unjudged."""
    if all(isinstance(place, str) for place in witness.values()):
        point = {name: evaluate(place, {}) for name, place in witness.items()}
        with suppress(Unsure):
            if not (domain.holds(point) and is_evidence(_value(text, point))):
                raise Wrong(f"{witness} is no witness: {about}")


def judge_bound(domain, text, result):
    about = f"{result.facts}: {domain.keywords}"
    if result.verdict == "undefined":
        _judge_witness(domain, text, result.witness, lambda value: value is None, about)
    elif result.verdict == "proved":
        (floor, low), (high, ceiling) = (map(Fraction, ends) for ends in (result.least, result.greatest))
        _judge_values(domain.values(text), lambda value: _sign(value, floor) >= 0 >= _sign(value, ceiling), about)
        _judge_witness(domain, text, result.least_at, lambda value: _sign(value, low) <= 0, about)
        _judge_witness(domain, text, result.greatest_at, lambda value: _sign(value, high) >= 0, about)


def judge_holds(domain, text, level, strict, result):
    about = f"{text} above {level}, {strict=}: {domain.keywords}"

    def is_met(value):
        return _sign(value, level) > 0 if strict else _sign(value, level) >= 0

    if result.verdict == "proved":
        _judge_values(domain.values(text), is_met, about)
    elif result.verdict == "refuted":
        _judge_witness(domain, text, result.witness, lambda value: value is not None and not is_met(value), about)
    elif result.verdict == "undefined":
        _judge_witness(domain, text, result.witness, lambda value: value is None, about)


def trial(rng):
    domain = Domain(rng)
    forms = rng.choice([POLYNOMIAL, POLYNOMIAL + TOTAL, POLYNOMIAL + TOTAL + PARTIAL])
    text = expression(rng, list(domain.ranges), rng.randint(1, 3), forms)
    if rng.random() < 0.4:
        result = writing.answer(certify.bound, certify.Problem(**domain.keywords, holds=["1 > 0"]), text)
        judge_bound(domain, text, result)
        yield f"bound: {result.verdict}"
        return
    least = min((value for value in domain.values(text) if value is not None), key=real, default=Fraction(0))
    level = (least if isinstance(least, Fraction) else Fraction(int(least * 10**40), 10**40)) - any_margin(rng)
    strict = rng.random() < 0.5
    problem = certify.Problem(**domain.keywords, holds=[f"{text} {'>' if strict else '>='} {level}"])
    result = writing.answer(certify.prove, problem)
    judge_holds(domain, text, level, strict, result)
    yield f"holds: {result.verdict}"


if __name__ == "__main__":
    main(trial, __doc__)
