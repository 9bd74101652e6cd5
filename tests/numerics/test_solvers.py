import numpy as np
import pytest

import certify
from certify.numerics.integrate import paced_step
from certify.numerics.newton import Newton
from certify.numerics.sample import in_region
from certify.numerics.system import FloatSystem


def newton(text):
    field = FloatSystem(certify.Problem({"x": text}, [(-9, 9)]).statement).field
    return Newton(field.values, field.jacobians, np.array([[-9.0]]), np.array([[9.0]]))


def test_newton_tells_simple_zeros_from_none():
    landing = newton("x**2 - 2").land(np.array([[-5, 0, 1]]))
    assert landing.regular.tolist() == [True, False, True]
    assert landing.points[0, [0, 2]] == pytest.approx([-(2**0.5), 2**0.5], rel=1e-14)
    assert not newton("x**2 + 1").land(np.array([[-5, 1]])).regular.any()


def test_damping_saves_a_start_that_overshoots():
    assert not newton("atan(x)").land(np.array([[3]])).regular[0]
    assert newton("atan(x)").land(np.array([[3]]), damped=True).regular[0]


def test_a_pace_that_is_too_fast_is_halved():
    x, pace = paced_step(lambda x: -x, np.ones((1, 2)), np.array([0.05, 5]), np.ones((1, 1)))
    assert x[0] == pytest.approx([np.exp(-0.05), 1]) and pace == pytest.approx([0.06, 2.5])


def test_an_empty_region_has_no_sample():
    assert in_region(np.random.default_rng(0), np.zeros((1, 2)), np.ones((1, 2)), lambda x: 2 - x[0]) is None
