"""Evaluates a statement's terms in mpmath, independently of the kernel. A derivative is a difference quotient."""

import operator

import mpmath
import numpy as np
import pytest

from certify.kernel.claims.dynamics import RATE
from certify.kernel.expressions.syntax import parse
from certify.numerics.system import FloatSystem

DIGITS = 120
STEP = "1e-25"
FUNCTIONS = {
    "Abs": abs,
    "Min": min,
    "Max": max,
    "log2": lambda x: mpmath.log(x, 2),
    "softplus": lambda x: mpmath.log(1 + mpmath.exp(x)),
    "independent": lambda x: x,
}
OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}


class Point:
    """`values` has the variables. The independent definitions join them before anything is varied."""

    def __init__(self, definitions, values):
        self.definitions, self.values, self.known = definitions, values, {}

    def name(self, text):
        if text in self.values:
            return self.values[text]
        if text not in self.known:
            self.known[text] = +mpmath.pi if text == "pi" else self.value(self.definitions[text])
        return self.known[text]

    def moved(self, changes):
        held = {name: self.name(name) for name, term in self.definitions.items() if term.text == "independent"}
        return Point(self.definitions, self.values | held | changes)

    def value(self, term):
        result = self._value(term)
        if isinstance(result, mpmath.mpc) or not abs(result) < 1e100:
            raise ValueError("not a real number of moderate size")
        return result

    def _value(self, term):
        kind, text, parts = term
        if kind == "number":
            return mpmath.mpf(text)
        if kind == "name":
            return self.name(text)
        if text == "diff":
            x, h = parts[1].text, mpmath.mpf(STEP)
            above, below = (self.moved({x: self.name(x) + shift}).value(parts[0]) for shift in (h, -h))
            return (above - below) / (2 * h)
        if text == "at":
            return self.moved({x.text: self.value(a) for x, a in zip(parts[1::2], parts[2::2], strict=True)}).value(
                parts[0]
            )
        values = [self.value(part) for part in parts]
        if kind == "power":
            return values[0] ** values[1]
        if kind == "call":
            return (FUNCTIONS.get(text) or getattr(mpmath, text))(*values)
        result = mpmath.mpf(kind == "product")
        for sign, value in zip(text, values, strict=True):
            result = OPERATORS[sign](result, value)
        return result


def evaluate(text, values, definitions=None):
    with mpmath.workdps(DIGITS):
        point = Point(definitions or {}, {name: mpmath.mpf(float(x)) for name, x in dict(values).items()})
        return float(point.value(parse(str(text))))


def field_at(problem, values):
    values, statement = dict(values), problem.statement
    return {name: evaluate(term, values, statement.abbreviations) for name, term in statement.field.items()}


def kernel_field_at(problem, values):
    """What the kernel makes of the same terms."""
    system = FloatSystem(problem.statement)
    column = [[float(values[name])] for name in [*system.names, *system.settings]]
    return dict(zip(system.names, system.field.defined_values(np.array(column))[:, 0], strict=True))


def next_state(problem, values):
    values = dict(values)
    field, rate = field_at(problem, values), problem.statement.get(RATE)
    assert kernel_field_at(problem, values) == pytest.approx(field, abs=1e-10)
    return field if rate is None else {name: values[name] + evaluate(rate, {}) * f for name, f in field.items()}
