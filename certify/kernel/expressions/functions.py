"""Every function that a statement may call. To add one that the others can express, add a `Composite`."""

from typing import NamedTuple

from . import operators as op

# What a formula calls its first and its second argument.
PLACEHOLDERS = ("u", "v")


class Primitive(NamedTuple):
    """A function that is an operator of the graph. One that `folds` takes two or more arguments, from the left."""

    operator: op.Operator
    folds: bool = False


class Composite(NamedTuple):
    """A function that means `formula`, and has its conditions unless it is known to be `analytic` everywhere.

    Stored proofs rest on the shape of a formula and on the order of its conditions, so never rewrite one.
    """

    formula: str
    analytic: bool = False
    folds: bool = False


TABLE: dict[str, Primitive | Composite] = {
    "exp": Primitive(op.EXP),
    "log": Primitive(op.LOG),
    "sin": Primitive(op.SIN),
    "cos": Primitive(op.COS),
    "tanh": Primitive(op.TANH),
    "atan": Primitive(op.ATAN),
    "erf": Primitive(op.ERF),
    "Abs": Primitive(op.ABS),
    "Max": Primitive(op.MAX, folds=True),
    "Min": Composite("-Max(-u, -v)", folds=True),
    "sqrt": Composite("u**0.5"),
    "tan": Composite("sin(u)/cos(u)"),
    "log2": Composite("log(u)/log(2)"),
    "log10": Composite("log(u)/log(10)"),
    # The plain ranges of these four forms are exact.
    "sinh": Composite("0.5*(exp(u) - exp(-u))", analytic=True),
    "cosh": Composite("1 + 0.5*(exp(0.5*u) - exp(-0.5*u))**2", analytic=True),
    "sigmoid": Composite("1/(1 + exp(-u))", analytic=True),
    "softplus": Composite("log(1 + exp(u))", analytic=True),
}
