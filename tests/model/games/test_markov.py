import numpy as np
import pytest
from scipy.special import softmax

import certify
from tests.model.evaluation import evaluate, kernel_field_at

DISCOUNT = 0.9
RANDOM = np.random.default_rng(0)
TRANSITIONS = RANDOM.multinomial(10, [1 / 3] * 3, (3, 2, 3)) / 10
REWARDS = RANDOM.integers(-3, 4, (2, 3, 2, 3))
START = np.array([0.5, 0, 0.5])


def values(first, second):
    chances = np.einsum("sa,sb,sabt->st", first, second, TRANSITIONS)
    rewards = np.einsum("sa,sb,nsab->sn", first, second, REWARDS)
    return START @ np.linalg.solve(np.eye(3) - DISCOUNT * chances, rewards)


def policies(z, policy):
    first, second = z[:3], z[3:].reshape(3, 3)
    if policy == "softmax":
        first, second = 1 / (1 + np.exp(-first)), np.exp(second) / np.exp(second).sum(axis=1, keepdims=True)
    return np.stack([first, 1 - first], axis=1), second


@pytest.mark.parametrize("policy", ["softmax", "direct"])
def test_values_and_gradients_against_a_linear_solve(policy):
    game = certify.Game.markov(TRANSITIONS, REWARDS, DISCOUNT, START, policy)
    problem = game.problem(region=dict.fromkeys(game.variables, (0, 1)))
    z = np.concatenate([[0.2, 0.5, 0.9], softmax(np.arange(9).reshape(3, 3) % 4, axis=1).ravel()])
    point = dict(zip(game.variables, z, strict=True))
    got = [evaluate(name, point, problem.statement.abbreviations) for name in ("u1", "u2")]
    assert got == pytest.approx(values(*policies(z, policy)))
    slopes = np.array([values(*policies(z + 1e-30j * axis, policy)).imag * 1e30 for axis in np.eye(12)])
    second = slopes[3:, 1].reshape(3, 3)
    expected = dict(zip(point, [*slopes[:3, 0], *(second - second.mean(axis=1, keepdims=True)).ravel()], strict=True))
    field = kernel_field_at(problem, point)
    assert field == pytest.approx({x: expected[x] for x in field})


def dilemma():
    transitions = np.zeros((5, 2, 2, 5), int)
    for a, b in np.ndindex(2, 2):
        transitions[:, a, b, 1 + 2 * a + b] = 1
    stage = np.array([[-1, -3], [0, -2]])
    rewards = [np.broadcast_to(stage, (5, 2, 2)), np.broadcast_to(stage.T, (5, 2, 2))]
    return certify.Game.markov(transitions, rewards, 0.96, [1, 0, 0, 0, 0], "direct")


@pytest.mark.parametrize(("ends", "verdict"), [((0, 0.05), "proved"), ((0.95, 1), "refuted")])
def test_naive_learners_keep_defecting_and_stop_cooperating(ends, verdict):
    game = dilemma()
    region = dict.fromkeys(game.variables, ends)
    problem = game.problem("projected_gradient", bounds=(0, 1), region=region, rate=1, strict=False)
    assert certify.prove(problem, timeout=120, jobs=1).verdict == verdict


def test_rounded_probabilities_are_scaled_to_sum_to_one():
    def hash_with(third):
        game = certify.Game.markov(np.full((3, 2, 3), third), [[[0, 1]] * 3], 0.5, [third] * 3)
        return game.problem(region=[(0, 1)] * 3).statement.sha256

    assert hash_with(1 / 3) == hash_with("1/3")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"discount": 1}, "less than 1"),
        ({"discount": "g"}, "expected a number"),
        ({"policy": "tabular"}, "softmax"),
        ({"start": [1, 0]}, "each of the 3 states"),
        ({"start": [2, -1, 0]}, "not probabilities"),
        ({"transitions": TRANSITIONS * 0.9}, "sum to 1"),
        ({"transitions": TRANSITIONS[:2]}, "axes"),
        ({"rewards": REWARDS[0]}, "2 arrays of shape"),
        ({"definitions": {"discount": 1}}, "needs this name"),
        ({"rate": 1}, "go to problem"),
    ],
)
def test_bad_games(change, message):
    arguments = {"transitions": TRANSITIONS, "rewards": REWARDS, "discount": DISCOUNT, "start": START}
    with pytest.raises(certify.InputError, match=message):
        certify.Game.markov(**arguments | change)


@pytest.mark.parametrize("ends", [(-0.1, 0.5), (0.5, 1.1), ("-c", 1)])
def test_a_direct_policy_is_a_distribution_on_the_region(ends):
    game = certify.Game.markov(TRANSITIONS, REWARDS, DISCOUNT, START, "direct", family={"c": (0, 0.1)})
    region = {"x0": ("c", "1 - c"), "x1": (0, 1)}
    assert game.problem(region=region | {"x2": (0, 1)})
    with pytest.raises(certify.InputError, match=r"x2 is the probability .* within \[0, 1\]"):
        game.problem(region=region | {"x2": ends})


@pytest.mark.parametrize("states", [1, 2])
def test_a_rule_for_mixed_strategies_takes_probabilities_and_no_logits(states):
    def replicator(policy):
        stay = np.eye(states)[:, None, :].repeat(2, axis=1)
        game = certify.Game.markov(stay, [[[1, 0]] * states], 0.5, [1 / states] * states, policy)
        return game.problem("replicator", region=[(0, 1)] * states)

    point = {f"x{s}": 0.25 for s in range(states)}
    assert kernel_field_at(replicator("direct"), point) == pytest.approx(dict.fromkeys(point, 0.25 * 0.75 * 2 / states))
    with pytest.raises(certify.InputError, match="x0 is a logit"):
        replicator("softmax")


@pytest.mark.parametrize("policy", ["softmax", "direct"])
def test_the_states_of_a_policy_are_no_simplex(policy):
    game = certify.Game.markov(np.eye(2)[:, None, :].repeat(2, axis=1), [[[1, 0]] * 2], 0.5, [1, 0], policy)
    with pytest.raises(certify.InputError, match="of its own, and no share"):
        game.problem("replicator", region=certify.Simplex("x0 x1"))
