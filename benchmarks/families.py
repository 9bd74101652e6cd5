"""Seeded families of learning dynamics. Each function returns the tables of a problem file.

Most families draw a random pull on each agent, then add the weakest decay that leaves the wanted margin on each face.
"""

from collections.abc import Callable
from itertools import combinations, combinations_with_replacement, pairwise
from typing import Any

import numpy as np
from numpy.random import Generator

from .fields import MARGIN, Pulls, Tables, mixture, numbered, vector_field, weighted
from .tuning import Array, maximum


def cubic(rng: Generator, n: int) -> Pulls:
    """Each agent follows 5n random monomials of degree up to 3."""
    x = numbered(n)
    monomials = [
        "*".join(name if group.count(name) == 1 else f"{name}**{group.count(name)}" for name in dict.fromkeys(group))
        for degree in (1, 2, 3)
        for group in combinations_with_replacement(x, degree)
    ]
    return Pulls({name: mixture(rng, monomials, at_most=5 * n) for name in x}, -1, 1)


def network(rng: Generator, n: int) -> Pulls:
    """The update is a neural network with one layer of 2n + 2 tanh units."""
    x, units = numbered(n), numbered(2 * n + 2, "h")
    layer = {unit: f"tanh({mixture(rng, x, 1.5 / n**0.5)} {rng.normal(0, 0.5):+.3f})" for unit in units}
    return Pulls({name: mixture(rng, units, len(units) ** -0.5) for name in x}, -1, 1, layer)


def qlearning(rng: Generator, n: int) -> Pulls:
    """Boltzmann Q-learning with two actions each, in logits. Payoffs couple up to three opponents."""
    x, strategies = numbered(n), numbered(n, "p")
    pulls = {}
    for name, own in zip(x, strategies, strict=True):
        opponents = [p for p in strategies if p != own]
        products = ["*".join(group) for size in (1, 2, 3) for group in combinations(opponents, size)]
        pulls[name] = mixture(rng, products, at_most=4 * n)
    return Pulls(pulls, -2, 2, {p: f"1/(1 + exp(-{name}))" for p, name in zip(strategies, x, strict=True)})


def softmax(rng: Generator, n: int) -> Pulls:
    """Two softmax learners with n actions each, in a random bimatrix game."""
    pulls: dict[str, str] = {}
    definitions: dict[str, str] = {}
    for player, opponent in ("a", "b"), ("b", "a"):
        definitions |= {f"e{name}": f"exp({name})" for name in numbered(n, player)}
        definitions[f"z{player}"] = " + ".join(numbered(n, f"e{player}"))
        pulls |= {name: f"({mixture(rng, numbered(n, f'e{opponent}'))})/z{opponent}" for name in numbered(n, player)}
    return Pulls(pulls, -1, 1, definitions)


def oscillators(rng: Generator, n: int) -> Pulls:
    """Phases on a ring. Each feels up to 12 successors, singly and in adjacent pairs."""
    x = numbered(n)
    pulls = {}
    for k, name in enumerate(x):
        ahead = (x[k + 1 :] + x[:k])[:12]
        singles = mixture(rng, [f"sin({other} - {name})" for other in ahead])
        pulls[name] = f"{singles} + {mixture(rng, [f'cos({a} + {b})' for a, b in pairwise(ahead)], 0.7)}"
    return Pulls(pulls, -1.5, 1.5)


def contest(rng: Generator, n: int) -> Pulls:
    """Gradient play in a Tullock contest, with a spillover from two neighbours."""
    x, skill = numbered(n), rng.uniform(0.7, 1.4, n)
    prize, spillover = n * rng.uniform(1, 2, n), rng.uniform(0.05, 0.3, n)
    pulls = {
        name: f"{prize[k]:.3f}*(s - {skill[k]:.3f}*{name})/s**2"
        f" + {spillover[k]:.3f}*log({x[(k + 1) % n]})*sqrt({x[(k + 2) % n]})"
        for k, name in enumerate(x)
    }
    return Pulls(pulls, 0.1, 2, {"s": weighted(skill, x)})


def cournot(rng: Generator, n: int) -> Pulls:
    """Firms with cubic costs, facing a price that falls exponentially in the mean supply."""
    x = numbered(n)
    pulls = {v: f"{rng.uniform(2, 4):.3f}*exp(-q)*(1 - {v}/2) - {rng.uniform(0.05, 0.2):.3f}*{v}**2" for v in x}
    return Pulls(pulls, 0.5, 2.5, {"q": f"({weighted(rng.uniform(0.8, 1.2, n), x)})/{n}"})


def sparse(rng: Generator, n: int) -> Tables:
    """A random directed network. Each agent is drawn to four others, and feels two products of them."""
    x = numbered(n)
    pulls = {}
    for k, name in enumerate(x):
        a, b, c, d = (x[(k + 1 + step) % n] for step in rng.choice(n - 1, 4, replace=False))
        attraction = weighted(rng.uniform(0.2, 1, 4), [f"tanh({other} - {name})" for other in (a, b, c, d)])
        pulls[name] = f"{attraction} + {mixture(rng, [f'{a}*{b}', f'{c}*{d}'], 0.5)} + 2*{name}"
    # Thousands of faces leave time for a rough search only, so the margin is wider.
    return Pulls(pulls, -1, 1).with_decay(0.05, polish=False)


def _links(rng: Generator, n: int) -> tuple[dict[str, str], list[float], Array]:
    """Each link's signal-to-interference ratio and its target, and the powers at which all targets are met."""
    x = numbered(n)
    cross = rng.uniform(0.0005, 0.5 / n, (n, n)).round(5) * (1 - np.eye(n))
    own, target = rng.uniform(0.2, 0.8, n).round(3), rng.uniform(0.3, 0.6, n).round(3)
    ratios = {
        name: f"{own[k]}*{name}/(0.1 + {weighted(np.delete(cross[k], k), x[:k] + x[k + 1 :], 5)})"
        for k, name in enumerate(x)
    }
    return ratios, target.tolist(), np.linalg.solve(np.diag(own / target) - cross, np.full(n, 0.1))


def power(rng: Generator, n: int) -> Tables:
    """Power control with every pair interfering, between 0.8 and 1.25 times the equilibrium."""
    ratios, targets, equilibrium = _links(rng, n)
    return {
        "dynamics": {name: f"{target} - {ratios[name]}" for name, target in zip(ratios, targets, strict=True)},
        "region": dict(zip(ratios, np.outer(equilibrium, [0.8, 1.25]).round(6).tolist(), strict=True)),
    }


def qos(rng: Generator, n: int) -> Tables:
    """Power control as a quality-of-service game."""
    ratios, targets, _ = _links(rng, n)
    return {
        "utilities": ratios,
        "targets": dict(zip(ratios, targets, strict=True)),
        "region": {name: [0, 1] for name in ratios},
    }


def coupling(rng: Generator, n: int) -> Tables:
    """A ring of quartic penalties, over a range of couplings of which only the weaker ones trap."""
    x = numbered(n)
    dynamics = {
        name: f"eps*({mixture(rng, [f'sin({x[k - 1]})', f'{x[k - 1]}*{x[k - 2]}'])}) - 4*{name}**3"
        for k, name in enumerate(x)
    }
    return {"parameters": {"eps": [0, 5]}, "dynamics": dynamics, "region": {name: [-0.5, 0.5] for name in x}}


def noisy_gan(rng: Generator) -> Tables:
    """The logistic Dirac-GAN with a quartic penalty, an uncertain coupling and noisy gradients."""
    return {
        "parameters": {"eps": [round(rng.uniform(0.4, 0.6), 2), 1.5], "n1": [-0.1, 0.1], "n2": [-0.1, 0.1]},
        "dynamics": {
            "psi": "eps*theta/(1 + exp(psi*theta)) - 4*psi**3 + n1",
            "theta": "-eps*psi/(1 + exp(psi*theta)) - 4*theta**3 + n2",
        },
        "region": {"psi": [-0.6, 0.6], "theta": [-0.6, 0.6]},
        "claim": {"rate": 0.55},
    }


def ball(rng: Generator, n: int) -> Tables:
    """Cubic pulls on the unit ball, with one decay for all agents."""
    pulls = cubic(rng, n).pulls
    field = vector_field(pulls)

    def outward(directions: Array) -> Any:
        points = directions / np.sqrt((directions**2).sum(axis=0) + 1e-100)
        return (points * field(points)).sum(axis=0)

    decay = maximum(outward, n, -1, 1)
    decay += MARGIN * abs(decay)
    return {
        "dynamics": {name: f"{pull} {-decay:+.9f}*{name}" for name, pull in pulls.items()},
        "region": {name: [-2, 2] for name in pulls} | {"constraints": [" + ".join(f"{v}**2" for v in pulls) + " <= 1"]},
    }


def simplex(rng: Generator, n: int) -> Tables:
    """Cubic pulls on x >= 0, sum(x) <= 1, with one rate of mutation towards the centre."""
    pulls = cubic(rng, n).pulls
    field = vector_field(pulls)

    def outward(facet: int) -> Callable[[Array], Array]:
        def f(weights: Array) -> Any:
            shares = np.insert(weights / weights.sum(axis=0), facet, 0, axis=0)
            velocity = field(shares[:n])
            return -velocity[facet] if facet < n else velocity.sum(axis=0)

        return f

    mutation = max(maximum(outward(facet), n, 1e-9, 1) for facet in range(n + 1))
    mutation += MARGIN * abs(mutation)
    return {
        "dynamics": {name: f"{pull} {mutation:+.9f}*(1 - {n + 1}*{name})" for name, pull in pulls.items()},
        "region": {name: [0, 2] for name in pulls} | {"constraints": [" + ".join(pulls) + " <= 1"]},
    }


def polygon(rng: Generator, n: int) -> Tables:
    """Cubic pulls in the plane, with one decay for both agents, on a polygon of n tangents to the unit circle."""
    pulls = cubic(rng, 2).pulls
    field = vector_field(pulls)
    angles = 2 * np.pi * (np.arange(n) + rng.uniform(-0.1, 0.1, n)) / n
    normals = np.column_stack([np.cos(angles), np.sin(angles)]).round(6)
    corners = [np.linalg.solve(normals[[k - 1, k]], np.ones(2)) for k in range(n)]
    edges = [np.linspace(start, end, 200).T for start, end in pairwise([*corners, corners[0]])]
    decay = max((normal @ field(edge)).max() for normal, edge in zip(normals, edges, strict=True))
    decay += MARGIN * abs(decay)
    half_planes = [f"{weighted(normal, pulls, 6)} <= 1" for normal in normals]
    return {
        "dynamics": {name: f"{pull} {-decay:+.9f}*{name}" for name, pull in pulls.items()},
        "region": {name: [-4, 4] for name in pulls} | {"constraints": half_planes},
    }


TUNED = {family.__name__: family for family in (cubic, network, qlearning, softmax, oscillators, contest, cournot)}
COMPLETE: dict[str, Callable[[Generator, int], Tables]] = {
    family.__name__: family for family in (sparse, power, qos, coupling, ball, simplex, polygon)
}
