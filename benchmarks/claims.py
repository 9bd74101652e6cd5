"""Seeded families of true claims of every kind. Each scales one thing that users scale."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator

from .fields import Tables, mixture, numbered, weighted


def _agents(rng: Generator, n: int) -> Tables:
    """Each agent is drawn to a point of its own near 0, and feels up to three others."""
    x = numbered(n)
    dynamics = {}
    for k, name in enumerate(x):
        others = [f"tanh({x[(k + 1 + step) % n]})" for step in rng.choice(n - 1, min(3, n - 1), replace=False)]
        pull = weighted(rng.uniform(-0.2, 0.2, len(others)), others)
        dynamics[name] = f"{pull} {rng.uniform(-0.05, 0.05):+.3f} - {name} + 0.4*{name}**3"
    return {"dynamics": dynamics, "region": {name: [-2, 2] for name in x}}


def trapping(rng: Generator, n: int) -> Tables:
    return _agents(rng, n) | {"region": {name: [-0.9, 0.9] for name in numbered(n)}}


def _from_start(rng: Generator, n: int) -> Tables:
    """The region does not trap, as an agent that strays far goes on for ever."""
    return _agents(rng, n) | {"start": {name: [-0.3, 0.5] for name in numbered(n)}, "claim": {"rate": 0.1}}


def safety(rng: Generator, n: int) -> Tables:
    """The mean of n agents stays low."""
    return _from_start(rng, n) | {"avoid": {"constraints": [f"({' + '.join(numbered(n))})/{n} >= 0.8"]}}


def goal(rng: Generator, n: int) -> Tables:
    """Each of n agents ends near 0."""
    return _from_start(rng, n) | {"goal": {name: [-0.2, 0.2] for name in numbered(n)}}


def convergence(rng: Generator, n: int) -> Tables:
    return _from_start(rng, n) | {"claim": {"rate": 0.1, "converges": True}}


def holds(rng: Generator, n: int) -> Tables:
    """An inequality for each of n agents, with no system."""
    tables = _agents(rng, n)
    inequalities = [f"({pull})*{name} <= 3.9" for name, pull in tables["dynamics"].items()]
    return {"region": tables["region"], "claim": {"holds": inequalities}}


def welfare(rng: Generator, n: int) -> Tables:
    """The definition `total` sums the concave payoffs of n agents on a ring."""
    x = numbered(n)
    payoffs = [
        f"{rng.uniform(1, 2):.3f}*log(1 + {name}) - {name}*({name} + 0.1*{x[k - 1]})" for k, name in enumerate(x)
    ]
    return {
        "definitions": {"total": " + ".join(payoffs)},
        "region": {name: [0, 1] for name in x},
        "claim": {"holds": [f"total <= {n}"]},
    }


def _spiral(rng: Generator) -> Tables:
    turn = round(rng.uniform(0.8, 1.2), 2)
    return {
        "dynamics": {"x": f"{turn}*y - x/2 + x*y/10", "y": f"-{turn}*sin(x) - y/2"},
        "region": {"x": [-3, 3], "y": [-3, 3]},
        "start": {"x": [0.2, 0.6], "y": [-0.2, 0.2]},
        "claim": {"rate": 0.1},
    }


def _discs(rng: Generator, n: int, nearest: float, farthest: float) -> list[dict[str, Any]]:
    centres = rng.uniform(nearest, farthest, n) * np.exp(2j * np.pi * rng.random(n))
    return [{"constraints": [f"(x {-c.real:+.3f})**2 + (y {-c.imag:+.3f})**2 <= 0.04"]} for c in centres]


def obstacles(rng: Generator, n: int) -> Tables:
    """A spiral misses n discs."""
    return _spiral(rng) | {"avoid": _discs(rng, n, 1.2, 2.5)}


def starts(rng: Generator, n: int) -> Tables:
    """A spiral from n discs misses a half-plane."""
    return _spiral(rng) | {"start": _discs(rng, n, 0, 1), "avoid": {"x": [1.8, 3]}}


def horizon(rng: Generator, n: int) -> Tables:
    """Gradient play in a zero-sum game spirals outward, but for n steps stays in the region."""
    return {
        "payoffs": {"x": f"x*y*(1 + {rng.uniform(0.05, 0.1):.3f}*x)", "y": "-x*y"},
        "region": {"x": [-2, 2], "y": [-2, 2]},
        "start": {"x": [0.2, 0.6], "y": [-0.2, 0.2]},
        "claim": {"rate": round(n**-0.5, 4), "steps": n},
    }


def _with_noise(tables: Tables, noise: dict[str, str], errors: list[str], steps: int = 1000) -> Tables:
    pulls = tables["dynamics"]
    return {
        "noise": noise,
        "dynamics": {name: f"{pull} + {error}" for (name, pull), error in zip(pulls.items(), errors, strict=True)},
        "region": {name: [-1, 1] for name in pulls},
        "start": dict.fromkeys(pulls, 0),
        "claim": {"rate": 0.01, "steps": steps, "probability": 0.999},
    }


def noisy(rng: Generator, n: int) -> Tables:
    """Each of n agents has normal errors."""
    w = numbered(n, "w")
    return _with_noise(_agents(rng, n), dict.fromkeys(w, "normal(0, 0.7)"), w)


def lasting(rng: Generator, n: int) -> Tables:
    """Three agents with normal errors, for n steps."""
    w = numbered(3, "w")
    return _with_noise(_agents(rng, 3), dict.fromkeys(w, "normal(0, 0.7)"), w, n)


def sources(rng: Generator, n: int) -> Tables:
    """Three agents, each of which feels all of n uniform errors."""
    w = numbered(n, "w")
    errors = [mixture(rng, w, n**-0.5) for _ in range(3)]
    return _with_noise(_agents(rng, 3), dict.fromkeys(w, "uniform(-1, 1)"), errors)


def minibatch(rng: Generator, n: int) -> Tables:
    """Stochastic gradient descent on least squares, with one of n samples drawn at each step."""
    drawn = numbered(n, "a")
    slopes, targets = rng.uniform(0.5, 1.5, n), rng.normal(0, 1, n)
    error = f"{weighted(targets - targets.mean(), drawn)} - ({weighted(slopes - 1, drawn)})*x"
    law = f"categorical({', '.join([f'1/{n}'] * n)})"
    return _with_noise({"dynamics": {"x": "-x"}}, {", ".join(drawn): law}, [error])


def hazards(rng: Generator, n: int) -> Tables:
    """A spiral with normal errors misses n discs. The region is smaller, since a barrier must fall on all of it."""
    tables = _spiral(rng) | {"region": {"x": [-2, 2], "y": [-2, 2]}, "avoid": _discs(rng, n, 1.4, 1.8)}
    dynamics = {name: f"{pull} + w{name}" for name, pull in tables["dynamics"].items()}
    noise = dict.fromkeys(["wx", "wy"], "normal(0, 0.3)")
    return tables | {"noise": noise, "dynamics": dynamics, "claim": {"rate": 0.02, "steps": 1000, "probability": 0.999}}


def matrix(rng: Generator, n: int) -> Tables:
    """Logit dynamics keep the simplices of a random game with n actions each."""
    return {
        "game": {"payoffs": rng.integers(-9, 10, (2, n, n)).tolist()},
        "learning": {"rule": "logit", "temperature": 2},
        "claim": {"rate": 0.1},
    }


FAMILIES: dict[str, Callable[[Generator, int], Tables]] = {
    family.__name__: family
    for family in (
        *(safety, goal, convergence, obstacles, starts, horizon),
        *(noisy, lasting, sources, minibatch, hazards),
        *(trapping, holds, welfare, matrix),
    )
}
