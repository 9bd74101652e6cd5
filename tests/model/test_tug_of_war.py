"""The ready models, against direct formulas."""

from itertools import product

import numpy as np
import pytest

import certify


def utilities_at(problem, point):
    return certify.simulate(problem, steps=0, runs=1, start=point).utilities[0, 0]


def test_a_gain_goes_from_its_row_to_its_column():
    problem = certify.power_control([[0.5, 0.2], [0, "1/4"]], [1, 2], background=[0.1, 0.3], max_power=[1, 2])
    assert utilities_at(problem, [0.5, 2]) == pytest.approx([0.25 / 0.1, 0.5 / 0.4])


def delivery_by_enumeration(edges, sleep):
    total = np.zeros(len(sleep))
    for awake in product([False, True], repeat=len(sleep)):
        reached = {0}
        for _ in sleep:
            reached |= {b for edge in edges for a, b in (edge, edge[::-1]) if a in reached and b and awake[b - 1]}
        total[[n - 1 for n in reached - {0}]] += np.prod(np.where(awake, 1 - sleep, sleep))
    return total


@pytest.mark.parametrize("seed", range(8))
def test_sensor_networks_against_every_pattern_of_sleep(seed):
    random, count = np.random.default_rng(seed), 6
    edges = [(a, b) for a in range(count + 1) for b in range(a) if random.random() < 0.4]
    problem = certify.sensor_network({n: [b for a, b in edges if a == n] for n in range(count + 1)}, 0.1)

    def utilities(sleep):
        return 0.8 * np.sqrt(delivery_by_enumeration(edges, sleep)) - 0.8 + 2 * sleep

    sleep = random.random(count)
    assert utilities_at(problem, sleep) == pytest.approx(utilities(sleep))
    result = certify.qos(problem, jobs=1)
    assert utilities(np.array([float(low) for low, _ in result.equilibrium.values()])) == pytest.approx(0.1, abs=1e-8)


def test_sensors_may_have_names_and_targets_of_their_own():
    problem = certify.sensor_network([("base", "a"), ("a", "b")], {"b": 0.2, "a": 0.1}, sink="base")
    assert problem.statement.data["targets"] == {"xa": "0.1", "xb": "0.2"}


@pytest.mark.parametrize(
    ("model", "arguments", "message"),
    [
        ("power_control", ([[1, 2]], 1), "gains"),
        ("power_control", ([], 1), "gains"),
        ("power_control", ([[1, -0.1], [0, 1]], 1), r"gains\[0\]\[1\]"),
        ("power_control", ([[float("nan")]], 1), "gains"),
        ("power_control", ([[1]], [1, 2]), "targets"),
        ("sensor_network", ([(1, 2)], 0.1), "sink"),
        ("sensor_network", ([(0, 1, 2)], 0.1), "graph"),
        ("sensor_network", (np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]]), 0.1), "graph"),
        ("sensor_network", ([(0, "a b")], 0.1), "graph"),
        ("sensor_network", ([(0, 1), (0, "1")], 0.1), "graph"),
        ("sensor_network", ([(0, 1)], {2: 0.1}), "targets"),
    ],
)
def test_bad_input_is_named(model, arguments, message):
    with pytest.raises(certify.InputError, match=message):
        getattr(certify, model)(*arguments)
