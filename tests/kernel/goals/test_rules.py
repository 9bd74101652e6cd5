"""Each rule closes true goals, and rejects a step that breaks any one of its conditions."""

import pytest

from certify.kernel.claims.witness import falsify
from certify.kernel.errors import Rejected
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.rules import RULES, apply
from tests.kernel.support import box_of, goal, rejection

E = ["enclose"]
UP, DOWN, USE_FIRST = ["slope", "x", "rising"], ["slope", "x", "falling"], ["linear", "1", [[1, "1"]]]
WIDE = {"x": (-1, 1)}


def row(claim, *steps, given=(), **ranges):
    return pytest.param(claim, given, ranges, list(steps), id=f"{claim} by {' '.join(map(str, steps))}"[:90])


def combine(factors, *terms):
    return [
        "combine",
        [factor.split(" ", 1) if type(factor) is str else ["given", factor] for factor in factors],
        list(terms),
    ]


def partition(*moves, coordinates="x", forms=False):
    return ["partition", list(coordinates), list(moves), forms]


HALVE, TO_LOW_END, TO_HIGH_END = [1, 128], {"to": [1, 0, 0]}, {"to": [1, 256, 256]}
SOFTMAX = "exp(9*x + y)/(exp(9*x + y) + exp(9*x))"  # from 0.5 to 0.7311
V, SIMPLEX, EDGE = ["vertices"], ["1 - x - y >= 0"], ["1 - x - y = 0"]
ACCEPTED = [
    row("log(1 - x - y) + 4.7 > 0", partition({}, coordinates="xy"), given=["1.98 - 2*x - 2*y >= 0"]),
    row("2.8 - exp(x + y) > 0", partition({}, coordinates="xy"), given=["x + y - 1 = 0"]),
    row("3*x + 2*y + 4*(1 - x - y) - 2 >= 0", V, given=SIMPLEX),
    row("x*exp(y) + y*cos(x) - 0.54 > 0", V, given=EDGE),
    row("x + y - 2*x*y >= 0", ["corners"]),
    row("x/sqrt(y) - x*y/sqrt(y) >= 0", ["corners"]),
    row("1 - 1/(1 + x/(1 + y)) >= 0", ["restate", "x", 0, "1 + x + y"], E, E),
    row("Max(x, y) - x >= 0", ["maximum", "first"], E),
    row("x + y - Max(x, y) + Max(x, 0) >= 0", ["maximum", "both", "Max(x, y)"], E, E),
    row("1 - x/(x + y + 1) - y/(x + y + 1) > 0", ["restate", "1/(x + y + 1)", 1], V, given=SIMPLEX),
    row("1/(2*x + y) - 0.9 > 0", ["eliminate", 1, "x"], E, given=["2*x + y - 1 = 0"]),
    row("y - 0.4 > 0", ["eliminate", 1, "x"], ["linear", "1", [[2, "1"]]], given=["x + y - 3/2 = 0"]),
    row("x**3 - x + 0.5 > 0", partition(HALVE, {}, HALVE, {}, {})),
    row("x*y - x - y + 1.01 > 0", partition([1], {}, {}, coordinates="xy")),
    row("exp(x) - x*x/3 - 0.99 > 0", partition(TO_LOW_END, {})),
    row("x*x - 2*x/3 + 0.12 > 0", partition({"at": "3"})),
    row("x + y - 0.9 > 0", partition({"by": [0, 1, 1, 1]}, coordinates="xy"), given=["x + y - 1 >= 0"]),
    row("-1 > 0", partition({"by": [1, -1]}), given=["x + 1 = 0"]),
    row("x - 1/4 >= 0", partition({"to": [1, 128, 256], "by": [1, 1]}, {}), given=["x - 0.6 >= 0"]),
    row("x*x >= 0", partition([1, 1], "open", {}), E),
    row("sin(9*x)*(y - 1/2) + 0.51 > 0", partition([1], {}, {}, coordinates=[["sin(9*x)", "-1", "1"], "y"])),
    row("0.4 - (exp(x) - x - 1.35)**2 > 0", partition({}, forms=True)),
    row("(x + 1)/(x + 1.1) - 0.89 > 0", partition({}, forms=True)),
    row(f"{SOFTMAX} - 0.49 > 0", ["simplify", "softmax"], E),
    row("0.5 - x/(1 + x) >= 0", ["simplify", "fractions"], E),
    row("0.25 - x*(1 - x) >= 0", ["simplify", "squares"], E),
    row("exp(x)*exp(-x) - 0.99 > 0", ["simplify", "exponentials"], E),
    row("log(x*y) - log(-x) >= 0", ["simplify", "logarithms"], ["linear"], x=(-1.01, -1), y=(-3, -2)),
    row("1/(x*y**2) - 1 >= 0", ["simplify", "reciprocals"], E, x=(0.5, 1), y=(0.5, 1)),
    row("-1 > 0", ["simplify", "squares"], ["exclude", 1], given=["x*(1 - x) - 0.25 > 0"]),
    row(
        "1 - x*exp(1 - x) >= 0", DOWN, combine(["nonnegative exp(1 - x)", "nonnegative 1 - x"], ["1", [1, 2]]), E, E, E
    ),
    row("x > 0", ["cancel", 1, "y + 1", "x - 1/2"], E, USE_FIRST, given=["(y + 1)*(x - 1/2) >= 0"]),
    row("1/x - 1 >= 0", E),
    row("-1/x >= 0", E, x=(-1, 0)),
    row("1 + tanh(1/x) >= 0", E, **WIDE),
    row("1/(1 + 1/x**2) >= 0", E, **WIDE),
    row("x >= 0", E),
    row("x - 1/3 >= 0", E, x=("1/3", 1)),
    row("x + 1e-400 > 0", E),
    row("exp(x) - 1 - 1e-200 > 0", E, x=("2e-200", 1)),
    row("sqrt(x) >= 0", E, **WIDE),
    row("x**2 - x + 0.8 > 0", ["split", "x"], E, E),
    row("x**2 - x + 0.8 > 0", ["split", "x", "5/9"], E, E),
    row("-1 > 0", ["exclude", 1], given=["x - 2 >= 0"]),
    row("-1 > 0", ["exclude", 1], given=["x - 1 > 0"]),
    row("-1 > 0", ["exclude", 1], given=["x + 1 = 0"]),
    row("exp(x) - x - 0.4 > 0", ["linear"]),
    row("x - 1/2 >= 0", ["linear", "1", [[1, "1"]]], given=["x - 1/2 >= 0"]),
    row("1/2 - x >= 0", ["linear", "1", [[1, "-1"]]], given=["x - 1/2 = 0"]),
    row("-1 > 0", ["linear", "0", [[1, "1"], [2, "1"]]], given=["x - 0.6 >= 0", "0.4 - x >= 0"]),
    row("exp(x) - x - 1 >= 0", ["monotone", ["x"], []], E),
    row("2*x - x*y - Abs(x) >= 0", ["monotone", [], ["y"]], ["monotone", ["x"], []], E),
    row("x**1.5 - x*y + x >= 0", ["monotone", ["x"], []], E, given=["y - 1/2 >= 0"]),
    row("x**2 - x + 0.26 > 0", ["grid", [["x", 10]]]),
    row("x*y - x - y + 1 >= 0", ["grid", [["y", 1], ["x", 1]]]),
    row("x**2 - 2*x*y + y**2 >= 0", ["rewrite", "(x - y)**2"], E),
    row("x**2 - 2*x*y + y**2 >= 0", ["rewrite", "_1**2", [["x - y", "-1", "1"]]], E),
    row("x*y - x**2 >= 0", ["rewrite", "x*(1 - x)"], E, y=(1, 1)),
    row("x - x*y >= 0", ["rewrite", "x*_1", [["1 - y", "0", "1"]], True], ["forget", [1]], E),
    row("x + y >= 0", ["rewrite", "_1", [["x + y", "-9", "9"]], True], ["linear", "1", [[1, "1"]]]),
    row("x - x**2 >= 0", combine(["nonnegative x", "nonnegative 1 - x"], ["1", [1, 2]]), E, E),
    row("x**2 - 2*x*y + y**2 + 1 > 0", combine(["square x - y"], ["1", [1]], ["1", []])),
    row("x*y - y >= 0", combine([1, "any y"], ["1", [1, 2]]), given=["x - 1 = 0"]),
    row("2*x > 0", combine([1], ["2", [1]]), given=["x > 0"]),
    row("1/x > 0", ["argument", "x"], combine([1], ["1", [1]]), given=["x > 0"]),
    row("Abs(x - 2) > 0", ["argument", "2 - x"], E),
    row("Max(x, y) >= 0", ["argument", "y"], E, **WIDE),
    row("exp(x) - x - 1 >= 0", ["forget", [1]], ["monotone", ["x"], []], E, given=["x - 1/4 >= 0"]),
]

# The goal is false in every row, so accepting one would be a false theorem.
FALSE = [
    row("log(1 - x - y) + 4.6 > 0", partition({}, coordinates="xy"), given=["1.98 - 2*x - 2*y >= 0"]),
    row("2.8 - exp(x + y) > 0", partition({}, coordinates="xy"), given=["x + y - 1 >= 0"]),
    row("2.8 - exp(x + y) > 0", partition({}, coordinates="xy"), given=["1 - x - y/2 >= 0"]),
    row("exp(x + y) - 1.5 > 0", partition({}, coordinates="xy"), given=["1 - x - y >= 0"]),
    row("3*x + 2*y + 4*(1 - x - y) - 2 > 0", V, given=SIMPLEX),
    row("x*exp(y) + y*cos(x) - 0.54 > 0", V, given=SIMPLEX),
    row("1 - x - y >= 0", V, given=["1 - x - y/2 >= 0"]),
    row("x + y - 2*x*y > 0", ["corners"]),
    row("x + y - 2.1*x*y >= 0", ["corners"]),
    row("x**2 - x >= 0", ["corners"]),
    row("1/(x - 1/2) + 2 >= 0", ["corners"]),
    row("cos(3*x) >= 0", ["corners"]),
    row("1/cos(3*x) >= 0", ["corners"]),
    row("-1 - x >= 0", ["restate", "1 + x", 0, "-1"], E, E),
    row("-1 - x >= 0", ["restate", "0", 0, "0"], E, E),
    row("x - Max(x, y) >= 0", ["maximum", "first"], E),
    row("x - Max(x, y) >= 0", ["maximum", "both"], E, E),
    row("Max(x, y) - 1/2 >= 0", ["maximum", "first", "Max(1, x)"], E),
    row("1 - x - y >= 0", V, given=["1 - x + y >= 0"]),
    row("1 - x - y >= 0", V, given=["1 - x - y**2 >= 0"]),
    row("x + y - 1 >= 0", V, given=SIMPLEX),
    row("x - y**2 >= 0", ["restate", "x", 1], V, given=["1 - x >= 0"]),
    row("x > 0", ["restate", "1/(1/x)", 1], ["argument", "1/x"], E, given=SIMPLEX),
    row("1/(2*x + y) - 0.9 > 0", ["eliminate", 1, "x"], E, given=["2*x + y - 1 >= 0"]),
    row("y - 0.6 > 0", ["eliminate", 1, "x"], ["linear", "1", [[2, "1"]]], given=["x + y - 3/2 = 0"]),
    row("1/2 - y > 0", ["eliminate", 1, "x"], ["linear", "1", [[1, "1"]]], given=["x + y - 3/2 = 0"]),
    row("x - 3/4 > 0", ["eliminate", 1, "x"], E, given=["x + x*x - 1 = 0"]),
    row("x - 1/2 > 0", ["eliminate", 1, "x"], E, given=["y - 1 = 0"]),
    row("x**3 - x + 0.38 > 0", partition(HALVE, {}, HALVE, {}, {})),
    row("x - 1/2 > 0", partition(HALVE, "open"), E),
    row("x*x - x + 0.2 > 0", partition([1], {}, {})),
    row("x*(x - 1) + 0.2 > 0", partition([1], {}, {})),
    row("Abs(x - 1/2) - 0.1 > 0", partition([1], {}, {})),
    row("y - 1/2 > 0", partition([1], {"by": [1, 1]}, {"by": [1, 1]}, coordinates="xy"), given=["x - x*x - 0.1 >= 0"]),
    row("x - 1/2 > 0", partition(TO_HIGH_END, {})),
    row("1/2 - x > 0", partition(TO_LOW_END, {})),
    row("x - 1/2 > 0", partition(TO_LOW_END, {"by": [1, 1]}), given=["x - 1/4 >= 0"]),
    row("atan(1/x) > 0", partition(TO_HIGH_END, {}), **WIDE),
    row("sqrt(x)**3 + x - 1/2 > 0", partition(TO_LOW_END, "open"), E, **WIDE),
    row("x - 0.55 > 0", partition({"to": [1, 154, 256], "by": [1, 1]}, {}), given=["x - 1/2 >= 0"]),
    row("0.45 - x > 0", partition({"to": [1, 0, 102], "by": [1, 1]}, {}), given=["1/2 - x >= 0"]),
    row("x*x - 2*x/3 + 0.11 > 0", partition({"at": "3"})),
    row("x - 2 > 0", partition({"by": [0, -1]})),
    row("-1 > 0", partition({"by": [1, -1]}), given=["x + 1 >= 0"]),
    row("-1 > 0", partition({"by": [0, 0]})),
    row("x > 0", partition({})),
    row("x - y + 1/2 > 0", partition({})),
    row("sin(9*x) + 0.9 > 0", partition({}, coordinates=[["sin(9*x)", "-0.8", "1"]])),
    row("x - 1/2 > 0", partition({}, coordinates=[["x", "0.6", "1"]])),
    row("x - 1/2 > 0", partition([1, 200], {"to": [2, 0, 0]}, {}, {}, coordinates="xx")),
    row("exp(x) - 2*x - 0.9 > 0", partition([2], "open", "open", coordinates=[["exp(x)", "1", "3"], "x"]), E, E),
    row("0.1 - (exp(x) - x - 1.35)**2 > 0", partition({}, forms=True)),
    row("(x + 1)/(x + 1.1) - 0.91 > 0", partition({}, forms=True)),
    row(f"{SOFTMAX} - 0.51 > 0", ["simplify", "softmax"], E),
    row("0.5 - x/(1 + x) > 0", ["simplify", "fractions"], E),
    row("0.25 - x*(1 - x) > 0", ["simplify", "squares"], E),
    row("exp(x)*exp(-x) - 1 > 0", ["simplify", "exponentials"], E),
    row("log(x*y) - 0.7 > 0", ["simplify", "logarithms"], E, x=(-2, -1), y=(-3, -2)),
    row("1/(x*y**2) - 1 > 0", ["simplify", "reciprocals"], E, x=(0.5, 1), y=(0.5, 1)),
    row("-1 > 0", ["simplify", "squares"], ["exclude", 1], given=["x*(1 - x) - 0.25 >= 0"]),
    row(f"0.73 - {SOFTMAX} > 0", ["simplify", "softmax"], E),
    row("exp(x)/(2 + exp(x)) - 0.34 > 0", ["simplify", "softmax"], E),
    row("1/2 - x > 0", UP, E, E),
    row("x - 1/2 > 0", DOWN, E, E),
    row("x > 0", UP, E, E),
    row("x - 1/2 > 0", UP, E, ["exclude", 1], given=["x - 1/4 >= 0"]),
    row("atan(1/x) > 0", DOWN, E, E, x=(-1, 3)),
    row("x - 1/2 > 0", ["slope", "x", "up"], E, E),
    row("x - 1/2 >= 0", ["cancel", 1, "y", "x - 1/2"], E, USE_FIRST, given=["y*(x - 1/2) >= 0"]),
    row("x - 1/2 >= 0", ["cancel", 1, "-1", "x - 1/2"], E, USE_FIRST, given=["1/2 - x >= 0"]),
    row("x - 1/2 >= 0", ["cancel", 1, "1", "x - 1/2"], E, USE_FIRST, given=["x >= 0"]),
    row(
        "x - 1/2 >= 0",
        ["cancel", 1, "1", "sqrt(x - 1/2)**2 + 1/2"],
        E,
        combine(["square sqrt(x - 1/2)"], ["1", [1]]),
        given=["x >= 0"],
    ),
    row("x > 0", ["cancel", 1, "1", "x"], E, combine([1], ["1", [1]]), given=["x >= 0"]),
    row("1000 - 1/x > 0", E),
    row("1000 + 1/x > 0", E, x=(-1, 0)),
    row("1/x - 1 > 0", E),
    row("0.9 + tanh(1/x) > 0", E, **WIDE),
    row("1.5 - atan(1/x) > 0", E),
    row("1000 + (1/x)**3 > 0", E, x=(-1, 0)),
    row("x > 0", E),
    row("x - 1e-400 >= 0", E),
    row("x - 1/3 > 0", E, x=("1/3", 1)),
    row("pi - 3.14159265358979323846264338327950289 >= 0", E),
    row("1/x > 0", E, **WIDE),
    row("log(x) + 1000 > 0", E),
    row("atan(1/x) > 0", E, x=(-1, 3)),
    row("sin(x) + 0.999 > 0", E, x=(4, 5)),
    row("sqrt(x) > 0", E, **WIDE),
    row("x**y > 0", E, y=(1, 2)),
    row("x > 0"),
    row("x - 1/4 > 0", ["split", "x"], E, E),
    row("3/4 - x > 0", ["split", "x"], E),  # K9: one half does not cover
    row("3/4 - x > 0", ["split", "x"], E, E),
    row("Abs(x - 1/49) > 0", ["split", "x", "1/49"], E, E),  # K8: the cut belongs to both halves
    row("-1 > 0", ["exclude", 1], given=["x - 1 >= 0"]),
    row("-1 > 0", ["exclude", 1], given=["x - 1 = 0"]),
    row("-1 > 0", ["exclude", 1], given=["x = 0"]),
    row("-1 > 0", ["exclude", 1], given=["x + 1 >= 0"]),
    row("-1 > 0", ["exclude", 1], given=["x + 1 > 0"]),
    row("-1 > 0", ["exclude", 1], given=["x - 0.999 > 0"]),
    row("-1 > 0", ["exclude", 1], given=["x >= 0"], **WIDE),  # K11: not certainly true is not false
    row("-1 > 0", ["exclude", 1], given=["1/x >= 0"], **WIDE),  # K11: nor is NaN
    row("-1 > 0", ["exclude", 1], given=["log(x) = 0"], x=(-1, 2)),
    row("-x**2 >= 0", ["linear"], **WIDE),  # K4: the gradient at the centre is 0
    row("x/Abs(x) > 0", ["linear"], x=(-1, 3)),  # K1: a jump
    row("x > 0", ["linear"]),
    row("x - 1/2 > 0", ["linear", "1", [[1, "1"]]], given=["x - 1/2 >= 0"]),
    row("1/2 - x >= 0", ["linear", "1", [[1, "-1"]]], given=["x - 1/2 >= 0"]),
    row("1/2 - x >= 0", ["linear", "1", [[1, "-1"]]], given=["x - 1/2 > 0"]),
    row("-1 >= 0", ["linear", "0"]),
    row("-1 >= 0", ["linear", "0", [[1, "1"]]], given=["x - 1 >= 0"]),
    row("-1 >= 0", ["linear", "-1"]),
    row("x - 1/2 >= 0", ["monotone", ["x"], []], ["exclude", 1], given=["x - 1/4 >= 0"]),
    row("1/2 - x >= 0", ["monotone", [], ["x"]], ["exclude", 1], given=["3/4 - x >= 0"]),
    row("x - 1/2 >= 0", ["monotone", [], ["x"]], E),
    row("1/2 - x >= 0", ["monotone", ["x"], []], E),
    row("x - 1/2 >= 0", ["monotone", ["x"], ["x"]], E),
    row("x - y >= 0", ["monotone", ["x", "y"], []], E),
    row("x**2 - 1/2 >= 0", ["monotone", ["x"], []], E, **WIDE),
    row("Abs(x) - 1/2 >= 0", ["monotone", ["x"], []], E, **WIDE),
    row("Abs(x) - 1/2 >= 0", ["monotone", ["x"], []], E, x=(-1, 0)),
    row("Abs(x) - 1/2 >= 0", ["monotone", [], ["x"]], E),
    row("Max(x, -x) - 1/2 >= 0", ["monotone", [], ["x"]], E, **WIDE),
    row("atan(1/x) > 0", ["monotone", [], ["x"]], E, x=(-1, 3)),  # K2: monotone on each side of a pole
    row("-1/x > 0", ["monotone", ["x"], []], E, **WIDE),
    row("sqrt(x) - 1/2 >= 0", ["monotone", ["x"], []], ["rewrite", "sqrt(x) - 1/2"], E, **WIDE),
    row("log(x) >= 0", ["monotone", ["x"], []], E, x=(-1, 2)),  # K3: the face is outside the domain
    # On the face x = -1 the goal is nowhere defined, so anything can be proved there.
    row(
        "x**1.5 - 1/2 >= 0",
        ["monotone", ["x"], []],
        combine(["square sqrt(x) - 1", "square sqrt(x)"], ["1/2", [1]], ["1/2", [2]]),
        **WIDE,
    ),
    row("x + sqrt(y) - 1 >= 0", ["monotone", ["x"], ["y"]], E),
    row("x**2 - x + 0.24 > 0", ["grid", [["x", 1]]]),
    row("x**2 - x + 0.249 > 0", ["grid", [["x", 9]]]),
    row("x**2 - x + y**2 - y + 0.49 > 0", ["grid", [["x", 1], ["y", 1]]]),
    row("-x**2 + 0.9 > 0", ["grid", [["x", 1]]]),
    row("x > 0", ["grid", [["x", 4]]]),
    row("Abs(x) - 1/2 > 0", ["grid", [["x", 1]]], **WIDE),
    row("Max(x, -x) - 1/2 > 0", ["grid", [["x", 1]]], **WIDE),
    row("x/Abs(x)*x - 1/2 > 0", ["grid", [["x", 1]]], **WIDE),
    row("x - y + 1/2 > 0", ["grid", [["x", 2]]]),
    row("1/2 - x > 0", ["grid", [["x", 0]]]),
    row("1/2 - x > 0", ["grid", [["x", -1]]]),
    row("x*y - y*z + z*x + 0.99 > 0", ["grid", [["y", 2], ["z", 1], ["x", 3]]]),
    row("x - 1 >= 0", ["rewrite", "x"], E),
    row("x >= 0", ["rewrite", "sqrt(x)**2"], E, **WIDE),
    row("x >= 0", ["rewrite", "sqrt(x**2)"], E, **WIDE),
    row("x > 0", ["rewrite", "1/(1/x)"], ["argument", "1/x"], E),
    row("-1 > 0", ["rewrite", "1 + 0*(1/0)"], E),
    row("-1 > 0", ["rewrite", "1/(x*(y + 1) - x*y - x)"], E),
    row("x >= 0", ["rewrite", "_1", [["x", "0", "1"]]], E, **WIDE),
    row("-x >= 0", ["rewrite", "-_1", [["x", "-1", "0"]]], E, **WIDE),
    row("x >= 0", ["rewrite", "_1**2", [["sqrt(x)", "0", "1"]]], E, **WIDE),
    row("x >= 0", ["rewrite", "x + sqrt(_1) - sqrt(x)", [["x", "-1", "1"]]], E, **WIDE),
    row("x*y - x**2 >= 0", ["rewrite", "x*(1 - x)"], E),
    row("x - y >= 0", ["rewrite", "_1", [["x - y", "-1", "1"]], True], ["linear", "1", [[1, "1"]]]),
    row("x - y >= 0", ["rewrite", "_1", [["x - y", "-1", "1"]], True], ["exclude", 1]),
    row("1/2 - x >= 0", ["rewrite", "_1", [["1/2 - x", "-1", "1"]], True], ["monotone", ["_1"], []], ["exclude", 1]),
    row("x >= 0", combine(["square sqrt(x)"], ["1", [1]]), **WIDE),
    row("x >= 0", combine(["nonnegative sqrt(x)"], ["1", [1, 1]]), E, **WIDE),
    row("x >= 0", combine(["any x"], ["1", [1]]), **WIDE),
    row("x*y >= 0", combine([1, "any x"], ["1", [1, 2]]), given=["y >= 0"], **WIDE),
    row("x >= 0", combine(["nonnegative x"], ["1", [1]]), E, **WIDE),
    row("x >= 0", combine(["nonnegative x"], ["1", [1]]), **WIDE),
    row("x > 0", combine(["nonnegative x"], ["1", [1]]), E),
    row("x > 0", combine(["positive x"], ["1", [1]]), E),
    row("x > 0", combine([1], ["1", [1]]), given=["x >= 0"]),
    row("x > 0", combine([1], ["1", [1]]), given=["x = 0"]),
    row("x**2 > 0", combine(["square x"], ["1", [1]])),
    row("x**2 > 0", combine(["square x"], ["1", [1]], ["0", []])),
    row("-x**2 >= 0", combine(["square x"], ["-1", [1]])),
    row("x**2 - 1e-99 >= 0", combine(["square x"], ["1", [1]])),
    row("0 > 0", combine([])),
    row("x**3 >= 0", ["argument", "-x"], E, x=(-1, 0)),
    row("x**3 > 0", ["argument", "x"], E),
    row("log(x) > 0", ["argument", "x"], E, x=("1/2", 1)),
    row("sin(x) > 0", ["argument", "x"], E, x=(1, 4)),
    row("x*y > 0", ["argument", "y"], E, y=(1, 2)),
    row("x**y > 0", ["argument", "y"], E, y=(1, 2)),
    row("Min(x, y) >= 0", ["argument", "y"], E, **WIDE),
    row("Abs(x) > 0", ["argument", "1"], E),
    row("x - 1/2 >= 0", ["forget", [1]], ["monotone", ["x"], []], ["exclude", 1], given=["x - 1/4 >= 0"]),
]

# The goal x + 1 > 0 is true, so these fail for their form alone.
MALFORMED = [
    *([["simplify", name], E] for name in ("nothing", ["squares"], 1)),
    *([partition(move)] for move in ([0], [2, 1], [1, 0], [1, 256], [True], [1, "1"], [], "close", {"x": 1})),
    *([partition(move, {})] for move in ({"to": [1, 2, 1]}, {"to": [1, 0, 257]}, {"to": [1, 0]}, {"to": [0, 0, 256]})),
    *([partition(move, coordinates="xy")] for move in ({"at": "1"}, {"at": "1a"}, {"by": [2, 1]}, {"by": [0, 2**60]})),
    [partition({}, {}, coordinates="xy")],
    [partition({}, coordinates="")],
    *([step] for step in ([], "enclose", None, [1], [["enclose"]], ["admit"], ["Enclose"], ["enclose", 1], ["split"])),
    [E, E],
    *([["split", "x", cut], E, E] for cut in ("0", "1", "2", "-1", "y", 0, "1/0")),
    *([["split", name], E, E] for name in ("w", "_1", 0, -1, None, ["x"])),
    *([["exclude", number]] for number in (0, -1, 2, True, "1", None)),  # K10: no index wraps round
    *([["linear", weight]] for weight in ("2", 1, None, "1.0")),
    *([["linear", "1", entries]] for entries in ("", [[1]], [[0, "1"]], [[1, 1]], [[1, "1", "1"]])),
    *([["monotone", up, down], E] for up, down in (("x", []), (["x", "x"], []), (["z"], []), (["w"], []))),
    *([["grid", axes]] for axes in ([], [["x", "2"]], [["x", True]], [["x", 1], ["x", 1]], [["x", 1], ["z", 1]])),
    [["grid", [["x", 10**30]]]],
    *([["rewrite", text], E] for text in (1, "", "w", "_1 + 1")),
    *([["rewrite", "_1 + 1", lifts], E] for lifts in ([["x", "1", "0"]], [["x", "0"]], ["x01"], [["_1", "0", "1"]])),
    *([combine(["positive x + 1"], ["1", numbers]), E] for numbers in ([0], [-1], [2], [True], 1)),
    [combine(["obvious x + 1"], ["1", [1]])],
    [["argument", "x"], E],
    [["forget", [2]], E],
]


@pytest.mark.parametrize(("claim", "given", "ranges", "steps"), ACCEPTED)
def test_valid_proofs_are_accepted(claim, given, ranges, steps):
    assert rejection(goal(claim, given, **ranges), steps) == ""


@pytest.mark.parametrize(("claim", "given", "ranges", "steps"), FALSE)
def test_false_goals_are_rejected(claim, given, ranges, steps):
    reason = rejection(goal(claim, given, **ranges), steps)
    assert reason
    assert not any(slip in reason for slip in ("unknown", "expected", "number of hints", "already closed"))


@pytest.mark.parametrize("steps", MALFORMED, ids=str)
def test_malformed_steps_are_rejected(steps):
    assert rejection(goal("x + 1 > 0", ["y - 2 >= 0"]), steps)


def test_the_tables_cover_every_rule():
    for table in ACCEPTED, FALSE:
        assert {step[0] for entry in table for step in entry.values[3]} == set(RULES)


def test_a_witness_needs_its_own_equation_to_have_a_root():
    target, steps = goal("x**4 - 4*x**2 + 4 > 0", x=(0, 2)), [combine([1, "any 2 - x**2"], ["1", [1, 2]])]
    witness = {"point": {"x": "1.41", "y": "0", "z": "0"}, "to": {"x": "1.42"}, "zero": "x**2 - 2", "steps": steps}
    assert falsify(Checker(), target, witness)
    with pytest.raises(Rejected, match="boundary"):
        falsify(Checker(), target, witness | {"to": {"x": "1.414"}})
    with pytest.raises(Rejected, match="undefined"):
        falsify(Checker(), target, witness | {"zero": "1/(x**2 - 2)"})


def test_the_halves_of_a_split_share_the_cut_and_keep_the_rest():
    whole = goal("x*y > 0", ["y >= 0"])
    halves = apply(Checker(), whole, ["split", "y", "1/49"])
    assert halves == [whole._replace(box=box_of({"y": ends})) for ends in ((0, "1/49"), ("1/49", 1))]


@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        ([["rewrite", "x", [["x", "0", "1"]] * 1001]], "coordinates are added"),
        ([["rewrite", "x", [["x", "1", "0"]]]], "reversed"),
        ([combine(["obvious x"])], "unknown kind"),
        ([["split", "x"]] * 25_000, "too many goals"),
    ],
    ids=["lifts", "reversed", "factor", "splits"],
)
def test_a_rejection_names_the_cause(steps, cause):
    assert cause in rejection(goal("x >= 0"), steps)


def test_a_witness_cannot_meet_two_equations_at_different_points():
    impossible = goal("-1 > 0", ["x - 1/3 = 0", "x - 2/3 = 0"])
    with pytest.raises(Rejected, match="two equations"):
        falsify(Checker(), impossible, {"point": dict.fromkeys("xyz", "0"), "to": {"x": "1"}})


def test_a_rejection_names_the_step():
    assert rejection(goal("3/4 - x > 0"), [["split", "x"], E, E]).startswith("goal, step 3:")
