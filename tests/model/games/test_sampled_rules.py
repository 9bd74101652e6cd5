from collections import Counter
from fractions import Fraction
from itertools import product

import numpy as np
import pytest

import certify

A, B = np.array([[3, 0, 2], [5, 1, -1]]), np.array([[1, 5, 0], [0, 2, 4]])


def softmax(scores):
    return np.exp(scores) / np.exp(scores).sum()


def assert_steps(problem, start, x, y, step):
    """One step of many runs has the outcomes `step(i, j)`, each as often as the policies say."""
    moved = certify.simulate(problem, runs=6000, steps=1, start=start).states[:, 1]
    counts = Counter(map(tuple, moved.round(9)))
    assert len(counts) == 6
    for i, j in product(range(2), range(3)):
        assert counts[tuple(step(i, j).round(9))] / 6000 == pytest.approx(x[i] * y[j], abs=0.025)


def test_reinforce_is_the_sampled_policy_gradient():
    start = np.array([0.3, 0.1, -0.4, 0.5])
    region = dict.fromkeys(["logit_x1", "logit_y1", "logit_y2", "logit_y3"], (-1, 1))
    problem = certify.Game.from_arrays(A, B).problem("reinforce", region=region, rate=0.1, decay=0.2, baseline=0.5)
    x, y = softmax([0.3, 0]), softmax(start[1:])

    def step(i, j):
        gradient = np.append((A[i, j] - 0.5) * (np.eye(2)[i] - x)[0], (B[i, j] - 0.5) * (np.eye(3)[j] - y))
        return start + 0.1 * (gradient - 0.2 * start)

    assert_steps(problem, start, x, y, step)


def test_q_learning_moves_only_the_values_of_the_actions_drawn():
    start = np.array([0.3, 1.1, 0.4, 2.5, 1.2])
    problem = certify.Game.from_arrays(A, B).problem("sampled_q_learning", rate=0.1, temperature=2)

    def step(i, j):
        moved = start.copy()
        moved[[i, 2 + j]] += 0.1 * (np.array([A[i, j], B[i, j]]) - start[[i, 2 + j]])
        return moved

    assert_steps(problem, start, softmax(start[:2] / 2), softmax(start[2:] / 2), step)
    assert certify.risk(problem, jobs=1).risk == "0"  # the values stay within the payoffs


def test_reinforce_has_a_certified_risk():
    logits = ["logit_x1", "logit_y1"]
    sets = {"region": dict.fromkeys(logits, (-1, 1)), "start": dict.fromkeys(logits, 0)}
    problem = certify.Game.from_arrays([[1, -1], [-1, 1]]).problem("reinforce", **sets, rate=0.1, decay=0.3, steps=500)
    assert 0 < Fraction(certify.risk(problem, jobs=1).risk) < 0.01


def test_a_sampled_rule_says_what_it_needs():
    with pytest.raises(certify.InputError, match="give bounds, as in logit_x1"):
        certify.Game.from_arrays(A, B).problem("reinforce", rate=0.1)
    with pytest.raises(certify.InputError, match="needs a matrix game"):
        certify.Game({"x": "-x**2"}).problem("reinforce", region={"x": (0, 1)}, rate=0.1)


def test_a_game_takes_noise_a_schedule_and_a_probability():
    game = certify.Game({"x": "w*x - x**2/2"})
    claim = {"region": {"x": (-1, 1)}, "start": {"x": 0}, "noise": {"w": "normal(0, 1)"}, "probability": 0.99}
    assert certify.prove(game.problem(**claim, schedule="0.1/(t + 1)**0.7"), jobs=1)
    assert not certify.prove(game.problem(**claim, rate=0.9, steps=100), jobs=1)
    with pytest.raises(certify.InputError, match="one draw cannot serve them all"):
        game.problem("extragradient", **claim, rate=0.1)


def test_an_option_of_a_rule_may_be_called_schedule():
    def scaled(play, schedule):
        return {x: f"{schedule}*{g}" for x, g in play.gradient().items()}

    assert certify.Game({"x": "-x**2"}).problem(scaled, schedule=2, region={"x": (-1, 1)}).statement.kind == "trapping"


@pytest.mark.parametrize("temperature", [0, -1])
def test_a_temperature_is_positive(temperature):
    with pytest.raises(certify.InputError, match="temperature: must be positive"):
        certify.Game.from_arrays(A, B).problem("sampled_q_learning", rate=0.1, temperature=temperature)


def test_a_payoff_that_is_not_linear_in_the_shares_has_no_rewards():
    game = certify.Game({"x1, x2": "cost*x1 + x2"}, definitions={"cost": "-x1"}, simplex="x1 x2")
    with pytest.raises(certify.InputError, match="needs a matrix game"):
        game.problem("reinforce", rate=0.1, region={"logit_x1": (-1, 1)})


def test_a_temperature_is_positive_under_any_name():
    game = certify.Game.from_arrays([[1, -1], [-1, 1]], parameters={"T": -1})
    with pytest.raises(certify.InputError, match="must be positive"):
        game.problem("sampled_q_learning", temperature="T", rate=0.1)
