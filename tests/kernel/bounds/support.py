"""Expressions that between them use every operator."""

from certify.kernel.expressions.functions import TABLE

UNARY = [
    *(f"{name}(x)" for name in sorted(TABLE.keys() - {"Min", "Max"})),
    *(f"x**({e})" for e in "2 3 4 7 -1 -2 -3 1/3 3/2 5/2 -1/2 -7/3 pi -pi".split()),
    *("2**x", "0.5**x", "0**x", "x**x", "pi*x", "sin(pi*x)"),
]
BINARY = ["x + y", "x - 3*y", "x*y", "x/y", "x**y", "Min(x, y)", "Max(x, y)", "Max(x, y, 1/2)", "Abs(x - y)"]


QUOTIENTS = ["(x + 2*y)/(3 + x + y)", "x*y/(x*x + y*y + 0.1)", "exp(x)/(exp(x) + exp(y))", "(x - y)/(x + y)"]
TEXTS = [*UNARY, *BINARY, *QUOTIENTS]
