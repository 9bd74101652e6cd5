import numpy as np
import pytest
from scipy.optimize import linprog

from certify.numerics.lp import LinearProgram, Sparse, Status


def test_the_vertex_and_its_multipliers():
    dense = np.array([[1.0, 2.0], [0.0, 0.0], [3.0, 1.0]])
    sparse = Sparse((3, 2), [2, 0, 2, 0], [0, 0, 1, 1], [3, 1, 1, 2])
    for matrix in dense, sparse:
        solution = LinearProgram(matrix, (-np.inf, [4, 1, 7]), (0, np.inf)).minimise([-1, -1])
        assert solution.status is Status.OPTIMAL and solution.value == pytest.approx(-3)
        assert solution.point == pytest.approx([2, 1])
        assert solution.multipliers == pytest.approx([-0.4, 0, -0.2])


def test_a_batch_of_costs_agrees_with_scipy():
    random = np.random.default_rng(0)
    matrix = random.normal(size=(40, 5))
    program = LinearProgram(matrix, (-np.inf, 1))
    for cost in random.normal(size=(5, 5)):
        expected = linprog(cost, matrix, np.ones(40), bounds=(None, None)).fun
        assert program.minimise(cost).value == pytest.approx(expected)


def test_each_way_of_having_no_optimum():
    half_plane = LinearProgram(np.ones((1, 2)), (1, np.inf))
    assert half_plane.minimise([1, 0]).status is Status.UNBOUNDED
    assert half_plane.minimise([1, 1]).value == pytest.approx(1)
    assert LinearProgram(np.ones((1, 2)), (3, 3), (0, 1)).minimise([1, 0]).status is Status.INFEASIBLE
    for entry in np.nan, 1e300:
        assert LinearProgram(np.full((1, 2), entry), (0, 1), (0, 1)).minimise([-1, 0]).status is Status.UNSOLVED


def test_the_cap_on_a_program_counts_iterations():
    matrix = np.random.default_rng(0).random((40, 40))

    def status(seconds):
        return LinearProgram(matrix, (-np.inf, 1), (0, np.inf)).minimise(-np.ones(40), seconds).status

    # These allow one iteration, and some 85.
    assert (status(2e-5), status(1e-3)) == (Status.UNSOLVED, Status.OPTIMAL)
