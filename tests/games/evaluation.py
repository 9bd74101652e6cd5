"""Evaluates a statement's printed text with Python's own arithmetic, independently of the kernel."""

import math

from certify.kernel.claims.dynamics import RATE

FUNCTIONS = vars(math) | {
    "Abs": abs,
    "Min": min,
    "Max": max,
    "sigmoid": lambda x: 1 / (1 + math.exp(-x)),
    "softplus": lambda x: math.log1p(math.exp(x)),
}


def evaluate(text, values):
    return eval(str(text), dict(FUNCTIONS), dict(values))


def field_at(problem, values):
    values = dict(values)
    for name, term in problem.statement.abbreviations.items():
        values[name] = evaluate(term, values)
    return {name: evaluate(term, values) for name, term in problem.statement.field.items()}


def next_state(problem, values):
    values = dict(values)
    field, rate = field_at(problem, values), problem.statement.get(RATE)
    return field if rate is None else {name: values[name] + evaluate(rate, {}) * f for name, f in field.items()}
