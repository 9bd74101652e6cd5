import numpy as np
import pytest

from certify.invariants.monomials import Polynomial
from certify.kernel.expressions.syntax import parse
from tests.numerics.support import region_of


def test_a_polynomial_and_its_slopes_agree_with_its_text():
    frame = region_of({"x": "0", "y": "0", "z": "0"}, {"x": (-3, 1), "y": (0, 1), "z": (10, 50)})
    polynomial, points = Polynomial(frame, [0, 2], 3), frame.draw(20)
    polynomial.weights = np.arange(10.0) - 4
    written = frame.motion.of_terms([parse(polynomial.text())])
    assert polynomial.values(points) == pytest.approx(written.values(points))
    assert polynomial.jacobians(points) == pytest.approx(written.jacobians(points))
