"""Large input costs no more than it must."""

import json

import certify


def test_a_barrier_covers_a_disc_between_the_points_of_its_grid():
    problem = certify.Problem(
        {"x": "0.85*y - x/2 + x*y/10 + v", "y": "-0.85*sin(x) - y/2 + w"},
        {"x": (-1.5, 1.5), "y": (-1.5, 1.5)},
        noise={"v": "normal(0, 0.3)", "w": "normal(0, 0.3)"},
        start={"x": (0.2, 0.6), "y": (-0.2, 0.2)},
        avoid={"constraints": ["(x - 0.802)**2 + (y - 1.017)**2 <= 0.04"]},
        rate=0.02,
        steps=1000,
        probability=0.999,
    )
    assert certify.prove(problem, timeout=600, jobs=1)


def test_a_goal_for_many_agents_is_reached_by_walls_alone():
    """A quadratic in ten variables falls too, but its proof would take minutes."""
    names = [f"x{k}" for k in range(10)]
    dynamics = {x: f"0.2*tanh({names[k - 1]}) - {x} + 0.4*{x}**3" for k, x in enumerate(names)}
    region, goal = (dict.fromkeys(names, (-reach, reach)) for reach in (1, 0.2))
    result = certify.prove(certify.Problem(dynamics, region, goal=goal, rate=0.1), timeout=600, jobs=1)
    stages = json.loads(result.certificate)["proof"]["goal"]["chain"]["stages"]
    assert {descent["function"].lstrip("-") for stage in stages for descent in stage.get("descents", [])} <= set(names)
