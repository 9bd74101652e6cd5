import mpmath
import numpy as np
import pytest
import sympy as sp

import certify
from certify.numerics.program import CALLS_BEFORE_COMPILING
from certify.numerics.system import FloatSystem

X, Y = sp.symbols("x y", real=True)
SPELT_OUT = {"sigmoid": lambda v: 1 / (1 + sp.exp(-v)), "softplus": lambda v: sp.log(1 + sp.exp(v)), "x": X, "y": Y}
LARGE = [(x + 0.25, x + gap) for x in (-9000, -742, -400, 0, 400, 709, 9000) for gap in (-2, 1)] + [(3000, -3000)]


def compiled(text):
    return FloatSystem(certify.Problem({"x": text, "y": "0"}, [(1, 2), (1, 2)]).statement).field


@pytest.mark.parametrize(
    "text",
    [
        "exp(x)/(exp(x) + exp(y))",
        "log(exp(x) + exp(y))",
        "softplus(x) + sigmoid(y)",
        "sigmoid(x)*exp(-y)/(1 + exp(-x))**2/(1 + exp(-y))",
        "exp(x)**(1/1000) + sqrt(exp(x))/sqrt(exp(x) + exp(y))",
        "sinh(x)/cosh(x) + atan(exp(y)/(exp(x) + exp(y)))",
    ],
)
def test_values_and_derivatives_survive_large_arguments(text):
    formula = sp.sympify(text, SPELT_OUT)
    exact = sp.lambdify((X, Y), [formula, formula.diff(X), formula.diff(Y)], "mpmath")
    with mpmath.workdps(50):
        expected = np.array([[float(v) for v in exact(*map(mpmath.mpf, point))] for point in LARGE])
    functions, points = compiled(text), np.array(LARGE).T
    found = np.column_stack([functions.values(points)[0], functions.jacobians(points)[:, 0]])
    assert found == pytest.approx(expected, rel=1e-9, abs=1e-10)


@pytest.mark.parametrize(
    "text",
    [
        "exp(x)/(exp(x) + exp(y))",
        "Max(exp(x), exp(y))/exp(x) - pi*Abs(y)**3",
        "sqrt(x) + x**y",
        "log(x)*erf(y) + sin(x)/y",
        "log(exp(x)) + exp(y)**0.001",
    ],
)
def test_one_point_many_times_agrees_with_a_batch(text):
    points = np.array([*LARGE, (0, 1), (1, 0), (0, -1), (1.5, 0.5), (np.nan, 1)]).T
    functions = compiled(text)
    expected = functions.values(points)
    for _ in range(CALLS_BEFORE_COMPILING):
        functions.values(np.ones((2, 1)))
    found = np.hstack([functions.values(point[:, None]) for point in points.T])
    assert "_at_point" in vars(functions._values)
    assert found == pytest.approx(expected, rel=1e-11, nan_ok=True)


def test_an_overflow_does_not_hide_that_a_point_is_undefined():
    values = compiled("log(y)*exp(x)/(1 + exp(x))").values(np.array([[900, 900, 900], [np.e, 0, -1]]))
    assert values == pytest.approx(np.array([[1, np.nan, np.nan], [0, 0, 0]]), nan_ok=True)
