"""Small random edits to JSON data and to text."""

import copy
from fractions import Fraction

from flint import fmpq

from certify.kernel.expressions.numbers import write_number

STEPS = [
    *(["enclose"], ["linear"], ["linear", "0"], ["exclude", 1], ["forget", [1]], ["split", "x"], ["split", "y"]),
    *(["monotone", ["x"], []], ["monotone", [], ["y"]], ["linear", "1", [[1, "1"]]], ["grid", [["x", 2], ["y", 2]]]),
    *(["rewrite", "1"], ["rewrite", "_1", [["x", "0", "1"]]], ["combine", [], [["1", []]]], ["argument", "x"]),
]
ODDITIES = [None, True, 0, -1, 1, 2, 10**30, "", "0", "-1", "1/0", "1e4000", "x", "_1", "pi", "\ud800", [], {}, [[]]]
WORDS = ["proved", "refuted", "undefined", "trapping", "rate", "sweep", "equilibria", "qos", "positive"]
WORDS += ["runs", "probability", "risk", "holds", "bound", "undecided", "leaves", "walls", "chain", "stays", "closed"]
TOKENS = [
    *"x y z pi _x _1 0 1 2 9 . e E 1e400 1e-400 0.5 1000 + - * / ** ^ ( ( ) ) ,".split(),
    *"<= >= == < ! _ [ ' \\ − × ² α ο ٣".split(),
    *(f"{name}(" for name in "exp log sqrt sin cos tan tanh sinh cosh atan erf sigmoid softplus Abs Min max".split()),
    *("diff(", "waterline(", "normal(", "uniform(", "categorical(", ">", "t", "w"),
    *(" ", "\t", "\n", "\x00", "\x1b", "\u200b", "\ud800"),
]


def edit_text(rng, text):
    start = rng.randint(0, len(text))
    return text[:start] + rng.choice(["", *TOKENS]) + text[start + rng.choice([0, 0, 1, 3]) :]


def _slots(data):
    for key in list(data) if isinstance(data, dict) else range(len(data)):
        yield data, key
        if isinstance(data[key], dict | list):
            yield from _slots(data[key])


def _near(rng, number):
    """In the canonical spelling, which the numbers of an answer need."""
    if rng.random() < 0.5:
        number *= Fraction(rng.choice([1, 50, 90, 99, 101, 110, 200, 1000]), 100)
    else:
        number = number * rng.choice([-1, 0, 1, 2]) + Fraction(rng.randint(-2, 2), 10)
    return write_number(fmpq(*number.as_integer_ratio()))


def _nudged(rng, value):
    """A value of the same type, so that the edit gets past the reader and reaches the mathematics."""
    if isinstance(value, bool):
        return not value
    if isinstance(value, int):
        return value + rng.choice([-1, 1])
    if isinstance(value, float):
        return value * rng.choice([-1, 0, 0.5, 10, 1e300])
    if isinstance(value, str):
        try:
            return _near(rng, Fraction(value[:50]))
        except (ValueError, ZeroDivisionError):
            swapped = value.replace("low", "high") if "low" in value else value.replace("high", "low")
            return rng.choice(WORDS) if value in WORDS else rng.choice([swapped, f"-({value})", edit_text(rng, value)])
    if isinstance(value, list) and value and isinstance(value[0], str):
        return rng.choice([rng.choice(STEPS), value[::-1]])
    return rng.choice([value[:-1], value[::-1], [rng.choice(STEPS), *value]]) if isinstance(value, list) else {}


def mutate(rng, data, wild=0.1):
    """A copy of `data` with one to three edits. A share `wild` of them pay no regard to types."""
    data = copy.deepcopy(data)
    for _ in range(rng.choice([1, 1, 2, 3])):
        if slots := list(_slots(data)):
            (parent, key), (other, other_key) = rng.choice(slots), rng.choice(slots)
            if rng.random() < 0.1:
                del parent[key]
            elif rng.random() < wild:
                parent[key] = copy.deepcopy(rng.choice([other[other_key], rng.choice(ODDITIES)]))
            else:
                parent[key] = copy.deepcopy(_nudged(rng, parent[key]))
    return data
