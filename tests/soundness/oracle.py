"""The meaning of expressions, from Python's own parser, fractions and mpmath. It shares no code with certify."""

import ast
import operator
import re
from fractions import Fraction
from functools import cache, lru_cache

import mpmath

mp = mpmath.mp.clone()
mp.dps = 150
NOISE = mp.mpf(10) ** -110


class Undefined(Exception):
    """The expression has no value at the point."""


class Unsure(Exception):
    """A value that was not computed exactly is too close to zero to have a known sign."""


def real(value):
    return mp.mpf(value.numerator) / value.denominator if isinstance(value, Fraction | int) else value


def sign(value):
    if not isinstance(value, Fraction) and abs(value) < NOISE:
        raise Unsure
    return (value > 0) - (value < 0)


def combine(function, *values):
    exact = all(isinstance(value, Fraction) for value in values)
    return function(*(values if exact else map(real, values)))


def divide(a, b):
    if sign(b) == 0:
        raise Undefined
    return combine(operator.truediv, a, b)


def power(base, exponent, varies=False):
    """An exponent that varies makes a real power, even at the points where it is an integer."""
    if isinstance(exponent, Fraction) and exponent.denominator == 1 and not varies:
        return base ** int(exponent) if exponent >= 0 else divide(Fraction(1), base ** int(-exponent))
    if sign(base) > 0:
        return real(base) ** real(exponent)
    if sign(base) == 0 and sign(exponent) > 0:
        return Fraction(0)
    raise Undefined


def logarithm(x):
    if sign(x) <= 0:
        raise Undefined
    return mp.log(real(x))


def waterline(*values):
    """The level such that the parts of `values` above it sum to 1, which gives the nearest point of the simplex."""
    kept = sorted(values)
    while kept[0] <= (sum(kept) - 1) / len(kept):
        kept.pop(0)
    return (sum(kept) - 1) / len(kept)


def _total(function):
    return lambda x: function(real(x))


FUNCTIONS = {name: _total(getattr(mp, name)) for name in "exp sin cos tanh sinh cosh atan erf".split()} | {
    "log": logarithm,
    "log2": lambda x: logarithm(x) / mp.log(2),
    "log10": lambda x: logarithm(x) / mp.log(10),
    "sqrt": lambda x: power(x, Fraction(1, 2)),
    "tan": lambda x: divide(mp.sin(real(x)), mp.cos(real(x))),
    "sigmoid": _total(lambda x: 1 / (1 + mp.exp(-x))),
    "softplus": _total(lambda x: mp.log1p(mp.exp(x))),
    "Abs": abs,
    "Min": lambda *values: combine(min, *values),
    "Max": lambda *values: combine(max, *values),
    "sign": lambda x: Fraction((x > 0) - (x < 0)),
    "waterline": lambda *values: combine(waterline, *values),
}
ARITHMETIC = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul}


@lru_cache(maxsize=4096)
def tree(text):
    """The syntax tree of ASCII `text`, with each number read exactly from its digits."""
    root = ast.parse(text, mode="eval").body
    for node in ast.walk(root):
        if isinstance(node, ast.Constant):
            node.value = Fraction(text[node.col_offset : node.end_col_offset])
    return root


def evaluate(text, values):
    """A Fraction where all is rational, and else 150 digits. A name may stand for a number or for more text."""
    return evaluator(values)(text)


def evaluator(values):
    """Evaluates texts at one point, and each of them only once."""

    @cache
    def value_of(text):
        return walk(tree(text))

    def walk(node):
        match node:
            case ast.Constant(value):
                return value
            case ast.Name("pi"):
                return +mp.pi
            case ast.Name(name):
                return value_of(values[name]) if isinstance(values[name], str) else values[name]
            case ast.UnaryOp(op, operand):
                return -walk(operand) if isinstance(op, ast.USub) else walk(operand)
            case ast.BinOp(left, ast.Div(), right):
                return divide(walk(left), walk(right))
            case ast.BinOp(left, ast.Pow(), right):
                names = [part.id for part in ast.walk(right) if isinstance(part, ast.Name)]  # functions too
                return power(walk(left), walk(right), any(not isinstance(values.get(n), str) for n in names))
            case ast.BinOp(left, op, right):
                return combine(ARITHMETIC[type(op)], walk(left), walk(right))
            case ast.Call(ast.Name(name), arguments):
                return FUNCTIONS[name](*map(walk, arguments))
        raise ValueError(f"the oracle cannot read {ast.dump(node)}")

    return value_of


def substitute(text, replacements):
    """`text` with each name in `replacements` replaced by its text, in brackets."""
    return re.sub(r"\b[A-Za-z]\w*", lambda m: f"({replacements[m[0]]})" if m[0] in replacements else m[0], text)


def slope(text, values, direction):
    """The derivative along `direction` by a central difference: about 70 digits where the expression is smooth."""
    step = mp.mpf(10) ** -50
    ahead, behind = (
        real(evaluate(text, values | {name: real(values[name]) + h * real(d) for name, d in direction.items()}))
        for h in (step, -step)
    )
    return (ahead - behind) / (2 * step)
