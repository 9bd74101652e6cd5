import numpy as np
import pytest

from certify.numerics.stability import lyapunov_frames, norms, repels, spectral_gap

SHEAR = np.array([[-0.2, 5], [-0.01, -0.2]])  # stable, though the Euclidean norm grows
WIDTH = np.ones((2, 1))


def test_a_rotation_that_is_stable_as_a_flow_repels_in_steps():
    rotation = np.array([[-0.1, 1], [-1, -0.1]])
    assert spectral_gap(rotation, True) == pytest.approx(0.1)
    assert repels(rotation, False) and not list(lyapunov_frames(rotation, WIDTH, False))


@pytest.mark.parametrize("is_flow", [True, False])
def test_the_best_norm_has_much_of_the_spectral_gap_and_no_more(is_flow):
    plain, *others = (norm.gaps(SHEAR[None], is_flow)[0] for norm in norms(SHEAR, WIDTH, is_flow))
    assert plain < 0.5 * spectral_gap(SHEAR, is_flow) < max(others) <= spectral_gap(SHEAR, is_flow)
