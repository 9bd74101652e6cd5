import numpy as np
import pytest

from certify.numerics.equilibria import rest_points
from certify.numerics.program import FloatProgram

from .support import motion_of


@pytest.fixture
def mixed():
    """x has rational bounds, y irrational ones, and z bounds that depend on a constant."""
    field = {"x": "a*y - x**2", "y": "z*x", "z": "y - z"}
    return motion_of(field, {"x": (0, 2), "y": ("-pi", "pi"), "z": (0, "a")}, family={"a": (1, 3)}, rate=0.5)


POINT = np.array([[1.5], [-1.0], [0.25], [2.0]])  # z is 0.5


def test_points_and_the_kernels_coordinates_agree(mixed):
    coordinates, nodes = mixed.to_coordinates(POINT), list(mixed.system.field.values())
    assert mixed.named(POINT) == {"x": 1.5, "y": -1, "z": 0.5}
    assert mixed.from_coordinates(coordinates) == pytest.approx(POINT)
    assert FloatProgram(nodes, range(4)).values(coordinates)[:, 0] == pytest.approx([-4.25, 0.75, -1.5])
    assert mixed.of_coordinates(nodes).values(POINT)[:, 0] == pytest.approx([-4.25, 0.75, -1.5])


def test_slopes_are_in_the_variables_own_units(mixed):
    assert mixed.slopes(POINT)[0] == pytest.approx(0.5 * np.array([[-3, 2, 0], [0.5, 0, 1.5], [0, 1, -1]]))


def test_jacobians_keep_their_order_across_batches():
    x = np.linspace(0, 1, 2500)
    jacobians = motion_of({"x": "x*y", "y": "x"}, [(0, 1)] * 2).jacobians(np.array([x, 2 * x]))
    assert jacobians[:, 0] == pytest.approx(np.column_stack([2 * x, x]))


def test_rest_points_are_distinct_and_include_cycles():
    logistic, starts = motion_of(map={"x": "3.2*x*(1 - x)"}, region=[(0, 1)]), np.linspace(0, 1, 30)[None]
    assert sorted(rest_points(logistic, starts, logistic.least)[0]) == pytest.approx([0, 0.6875])
    cycle = (4.2 + np.array([-1, 1]) * np.sqrt(0.84)) / 6.4
    assert sorted(rest_points(logistic, starts, logistic.least, 2)[0]) == pytest.approx([0, cycle[0], 0.6875, cycle[1]])
