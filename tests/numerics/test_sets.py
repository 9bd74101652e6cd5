import numpy as np
import pytest

from certify.numerics.orbits import trace
from certify.numerics.sets import BLUR

from .support import region_of

SQUARE = dict.fromkeys("xy", (-1, 1))


def test_a_set_that_is_a_speck_in_its_box_is_sampled():
    speck = region_of({"x": "0", "y": "0"}, SQUARE, constraints=["(x - 0.3)**2 + (y - 0.4)**2 <= 0.0001"])
    points = speck.sample(100)
    assert points.shape == (2, 100) and speck.contains(points, BLUR).all()
    assert np.ptp(points, axis=1) == pytest.approx([0.02, 0.02], rel=0.05)


def test_batches_do_not_change_a_projection(monkeypatch):
    disc = region_of({"x": "0", "y": "0"}, SQUARE, constraints=["x**2 + y**2 <= 0.25"])
    seeds, tight = disc.draw(50), np.arange(50) % 2 - 1
    whole = disc.project(seeds, tight)
    monkeypatch.setattr("certify.numerics.sets.MAX_NUMBERS", 7)
    assert whole.size and disc.project(seeds, tight) == pytest.approx(whole)


def test_exits_are_where_the_flow_points_outward():
    square = region_of({"x": "x", "y": "-y"}, SQUARE)
    assert set(square.exits(square, square.draw(200))[0]) == {-1, 1}


def test_a_run_stops_at_its_first_point_outside():
    orbits = trace(region_of(map={"x": "2*x"}, region=[(-1, 1)]), np.array([[0.1, 0, 3]]), 10)
    assert orbits.stopped.tolist() == [True, False, True]
    assert (orbits.ends.tolist(), orbits.lengths.tolist()) == ([[1.6, 0, 3]], [4, 10, 0])
    assert set(orbits.visited()[0]) == {0, 0.1, 0.2, 0.4, 0.8}


@pytest.mark.parametrize("backward, sign", [(False, -1), (True, 1)])
def test_the_length_of_a_flow_is_its_time(backward, sign):
    orbits = trace(region_of({"x": "-x"}, [(-1, 1)]), np.array([[0.1]]), 20, backward=backward)
    assert orbits.ends[0] == pytest.approx(0.1 * np.exp(sign * orbits.lengths), rel=1e-3)


def test_runs_that_only_need_to_settle_end_early():
    orbits = trace(region_of(map={"x": "1 - x"}, region=[(0, 1)]), np.array([[0.25]]), 10**6, to_settle=True)
    assert orbits.lengths[0] < 200 and set(orbits.late()[0]) == {0.25, 0.75}
