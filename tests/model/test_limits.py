"""Input past a stated limit is refused by a message that names the limit, and input just inside it is read."""

import numpy as np
import pytest

import certify
from certify.model.games import arrays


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


def runs(**tables):
    return certify.Problem({"x": "-x"}, {"x": (-1, 1)}, rate=0.1, **tables)


def inequalities(count):
    return [f"x <= {k + 1}" for k in range(count)]


def noisy(noise):
    total = " + ".join(noise).replace(",", " +")
    return certify.Problem({"x": total}, {"x": (-1, 1)}, noise=noise, rate=0.1, steps=10, probability=0.5)


def categorical(count):
    return {", ".join(f"a{k}" for k in range(count)): f"categorical({', '.join([f'1/{count}'] * count)})"}


# For each limit, a problem of any size.
SIZED = {
    "1,000 sets": lambda n: runs(avoid=[{"x": (0.9, 1)}] * n),
    "5,000 constraints": lambda n: runs(goal=[{"constraints": inequalities(n - 1)}, {"constraints": ["x <= 0"]}]),
    "20,000 inequalities": lambda n: runs(holds=inequalities(n)),
    "1,000 inequalities": lambda n: runs(start={"x": 0}, hints={"invariant": inequalities(n)}),
    "10,000 names of noise": lambda n: noisy({f"w{k}": "bernoulli(1)" for k in range(n)}),
    "1,000 categories": lambda n: noisy(categorical(n)),
}


@pytest.mark.parametrize("limit", SIZED)
def test_a_claim_at_its_limit_and_past_it(limit):
    most = int(limit.split()[0].replace(",", ""))
    assert SIZED[limit](most).statement.sha256
    with pytest.raises(certify.InputError, match=f"limit of {limit}"):
        SIZED[limit](most + 1)


def test_too_many_joint_outcomes_matter_only_where_they_are_enumerated():
    coins = {f"w{k}": "bernoulli(0.5)" for k in range(13)}

    def risk(scale):
        dynamics = {"x": f"{scale}*({' + '.join(coins)}) - x"}
        problem = certify.Problem(dynamics, {"x": (-1, 1)}, noise=coins, start={"x": 0}, rate=0.1, steps=1000)
        return certify.risk(problem, jobs=1)

    assert risk(0.01).risk == "0"
    with pytest.raises(certify.InputError, match="limit of 4,096 joint outcomes"):
        risk(0.1)
