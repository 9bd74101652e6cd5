"""Input past a stated limit is refused by a message that names the limit, and input just inside it is read."""

import numpy as np
import pytest

import certify
from certify.model import arrays


def zeros(*shape):
    """An array that takes no memory."""
    return np.broadcast_to(0, shape)


@pytest.mark.parametrize(
    "payoffs",
    [[zeros(317, 317)], [zeros(317, 317)] * 2, [zeros(10**5, 10**5)], [zeros(10**10)], [zeros(*[2] * 30)] * 30],
)
def test_a_game_with_too_many_payoffs(payoffs):
    with pytest.raises(certify.InputError, match="limit of 200,000 entries"):
        certify.Game.from_arrays(*payoffs)


def test_a_game_may_have_just_as_many_payoffs_as_the_limit(monkeypatch):
    monkeypatch.setattr(arrays, "MAX_ENTRIES", 12)
    assert len(certify.Game.from_arrays(zeros(2, 3), zeros(2, 3)).variables) == 5


@pytest.mark.parametrize(("states", "actions", "message"), [(41, 2, "40 states"), (40, 1000, "200,000 entries")])
def test_a_markov_game_that_is_too_large(states, actions, message):
    with pytest.raises(certify.InputError, match=f"limit of {message}"):
        certify.Game.markov(zeros(states, actions, states), zeros(1, states, actions), 0.9, zeros(states))
