"""The operators of the graph, each written once for any arithmetic."""

from .algebraic import MUL, RECIPROCAL, NaturalPower, Root, natural_power, root
from .base import SUM, VARIABLE, Condition, Operator, Regularity, Relaxation
from .kinks import ABS, MAX, SIGN
from .transcendental import ATAN, COS, ERF, EXP, LOG, PI, POWER, SIN, TANH

__all__ = [
    "ABS",
    "ATAN",
    "COS",
    "ERF",
    "EXP",
    "LOG",
    "MAX",
    "MUL",
    "PI",
    "POWER",
    "RECIPROCAL",
    "SIGN",
    "SIN",
    "SUM",
    "TANH",
    "VARIABLE",
    "Condition",
    "NaturalPower",
    "Operator",
    "Regularity",
    "Relaxation",
    "Root",
    "natural_power",
    "root",
]
