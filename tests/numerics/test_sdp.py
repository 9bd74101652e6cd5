"""Semidefinite programs whose answers are eigenvalues."""

import numpy as np
import pytest

from certify.numerics.lp import Sparse
from certify.numerics.sdp import Cone, minimise

SIZE = 6
UPPER = np.triu_indices(SIZE)
DIAGONAL = np.eye(SIZE)[UPPER]
MATRIX = np.cov(np.random.default_rng(0).normal(size=(SIZE, 20))) - np.eye(SIZE)
VALUES, VECTORS = np.linalg.eigh(MATRIX)
PROJECTOR = np.outer(VECTORS[:, 0], VECTORS[:, 0])


def sparse(matrix):
    places = np.nonzero(matrix)
    return Sparse(matrix.shape, *places, matrix[places])


def test_one_equation():
    cone = Cone(0, [SIZE])
    found = minimise(MATRIX[UPPER] / cone.shares(), sparse(DIAGONAL[None]), np.ones(1), cone)
    assert found.multipliers == pytest.approx(VALUES[:1], abs=1e-8)
    assert cone.matrices(found.point)[0] == pytest.approx(PROJECTOR, abs=1e-5)


def test_one_degree_of_freedom():
    cone = Cone(1, [SIZE])
    equations = np.column_stack([DIAGONAL, np.eye(len(DIAGONAL))])
    found = minimise(-np.eye(cone.width)[0], sparse(equations), MATRIX[UPPER], cone)
    assert found.point[0] == pytest.approx(VALUES[0], abs=1e-8)
    assert -found.multipliers * cone.shares()[1:] == pytest.approx(PROJECTOR[UPPER], abs=1e-5)


def test_a_program_without_a_solution_has_a_large_error():
    found = minimise(np.ones(2), sparse(np.ones((1, 2))), -np.ones(1), Cone(0, [1, 1]))
    assert found.error > 0.1
