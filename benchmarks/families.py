"""Seeded families of learning dynamics. Each function returns the tables of a problem file.

Most families draw a random pull on each agent, then add the weakest decay that leaves the wanted margin on each face.
The extremes are found numerically, so a claim is only expected to hold until a prover confirms it.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import combinations, combinations_with_replacement, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from certify.kernel.expressions.syntax import Term, parse

from .tuning import FLOATS, Array, face_maximum, maximum

Tables = dict[str, dict[str, Any]]
VIOLATION = 1e-4


class Pulls(NamedTuple):
    """An expression for each variable, on the cube [low, high]^n."""

    pulls: dict[str, str]
    low: float
    high: float
    definitions: dict[str, str] | None = None

    def with_decay(self, margin: float, broken: int | None = None, polish: bool = True) -> Tables:
        """Margins are relative to the spread of the pull. The upper face of agent `broken` fails by a little."""
        definitions = {name: parse(text) for name, text in (self.definitions or {}).items()}
        dynamics = {}
        for agent, (name, text) in enumerate(self.pulls.items()):
            pull = parse(text)
            top = face_maximum(pull, definitions, {name: self.high}, self.low, self.high, polish)
            push = Term("sum", "-", (pull,))
            bottom = -face_maximum(push, definitions, {name: self.low}, self.low, self.high, polish)
            spread = max(abs(top - bottom), 0.1)
            top += spread * (-VIOLATION if agent == broken else margin)
            bottom -= spread * margin
            slope = (top - bottom) / (self.high - self.low)
            digits = 9 if margin > 1e-7 else 17
            dynamics[name] = f"{text} {slope * self.high - top:+.{digits}f} {-slope:+.{digits}f}*{name}"
        region = {name: [self.low, self.high] for name in dynamics}
        return {"definitions": self.definitions or {}, "dynamics": dynamics, "region": region}


def _names(count: int, letter: str = "x") -> list[str]:
    return [f"{letter}{k}" for k in range(count)]


def _weighted(weights: Iterable[float], terms: Iterable[str], digits: int = 3) -> str:
    return " ".join(f"{weight:+.{digits}f}*{term}" for weight, term in zip(weights, terms, strict=True)).lstrip("+")


def _mixture(rng: Generator, terms: Sequence[str], scale: float = 1, at_most: int | None = None) -> str:
    if at_most is not None and at_most < len(terms):
        terms = [terms[k] for k in rng.choice(len(terms), at_most, replace=False)]
    return _weighted(rng.normal(0, scale, len(terms)), terms)


def cubic(rng: Generator, n: int) -> Pulls:
    """Each agent follows 5n random monomials of degree up to 3."""
    x = _names(n)
    monomials = [
        "*".join(name if group.count(name) == 1 else f"{name}**{group.count(name)}" for name in dict.fromkeys(group))
        for degree in (1, 2, 3)
        for group in combinations_with_replacement(x, degree)
    ]
    return Pulls({name: _mixture(rng, monomials, at_most=5 * n) for name in x}, -1, 1)


def network(rng: Generator, n: int) -> Pulls:
    """The update is a neural network with one layer of 2n + 2 tanh units."""
    x, units = _names(n), _names(2 * n + 2, "h")
    layer = {unit: f"tanh({_mixture(rng, x, 1.5 / n**0.5)} {rng.normal(0, 0.5):+.3f})" for unit in units}
    return Pulls({name: _mixture(rng, units, len(units) ** -0.5) for name in x}, -1, 1, layer)


def qlearning(rng: Generator, n: int) -> Pulls:
    """Boltzmann Q-learning with two actions each, in logits. Payoffs couple up to three opponents."""
    x, strategies = _names(n), _names(n, "p")
    pulls = {}
    for name, own in zip(x, strategies, strict=True):
        opponents = [p for p in strategies if p != own]
        products = ["*".join(group) for size in (1, 2, 3) for group in combinations(opponents, size)]
        pulls[name] = _mixture(rng, products, at_most=4 * n)
    return Pulls(pulls, -2, 2, {p: f"1/(1 + exp(-{name}))" for p, name in zip(strategies, x, strict=True)})


def softmax(rng: Generator, n: int) -> Pulls:
    """Two softmax learners with n actions each, in a random bimatrix game."""
    pulls: dict[str, str] = {}
    definitions: dict[str, str] = {}
    for player, opponent in ("a", "b"), ("b", "a"):
        definitions |= {f"e{name}": f"exp({name})" for name in _names(n, player)}
        definitions[f"z{player}"] = " + ".join(_names(n, f"e{player}"))
        pulls |= {name: f"({_mixture(rng, _names(n, f'e{opponent}'))})/z{opponent}" for name in _names(n, player)}
    return Pulls(pulls, -1, 1, definitions)


def oscillators(rng: Generator, n: int) -> Pulls:
    """Phases on a ring. Each feels up to 12 successors, singly and in adjacent pairs."""
    x = _names(n)
    pulls = {}
    for k, name in enumerate(x):
        ahead = (x[k + 1 :] + x[:k])[:12]
        singles = _mixture(rng, [f"sin({other} - {name})" for other in ahead])
        pulls[name] = f"{singles} + {_mixture(rng, [f'cos({a} + {b})' for a, b in pairwise(ahead)], 0.7)}"
    return Pulls(pulls, -1.5, 1.5)


def contest(rng: Generator, n: int) -> Pulls:
    """Gradient play in a Tullock contest, with a spillover from two neighbours."""
    x, skill = _names(n), rng.uniform(0.7, 1.4, n)
    prize, spillover = n * rng.uniform(1, 2, n), rng.uniform(0.05, 0.3, n)
    pulls = {
        name: f"{prize[k]:.3f}*(s - {skill[k]:.3f}*{name})/s**2"
        f" + {spillover[k]:.3f}*log({x[(k + 1) % n]})*sqrt({x[(k + 2) % n]})"
        for k, name in enumerate(x)
    }
    return Pulls(pulls, 0.1, 2, {"s": _weighted(skill, x)})


def cournot(rng: Generator, n: int) -> Pulls:
    """Firms with cubic costs, facing a price that falls exponentially in the mean supply."""
    x = _names(n)
    pulls = {v: f"{rng.uniform(2, 4):.3f}*exp(-q)*(1 - {v}/2) - {rng.uniform(0.05, 0.2):.3f}*{v}**2" for v in x}
    return Pulls(pulls, 0.5, 2.5, {"q": f"({_weighted(rng.uniform(0.8, 1.2, n), x)})/{n}"})


def sparse(rng: Generator, n: int) -> Tables:
    """A random directed network. Each agent is drawn to four others, and feels two products of them."""
    x = _names(n)
    pulls = {}
    for k, name in enumerate(x):
        a, b, c, d = (x[(k + 1 + step) % n] for step in rng.choice(n - 1, 4, replace=False))
        attraction = _weighted(rng.uniform(0.2, 1, 4), [f"tanh({other} - {name})" for other in (a, b, c, d)])
        pulls[name] = f"{attraction} + {_mixture(rng, [f'{a}*{b}', f'{c}*{d}'], 0.5)} + 2*{name}"
    # Thousands of faces leave time for a rough search only, so the margin is wider.
    return Pulls(pulls, -1, 1).with_decay(0.05, polish=False)


def _links(rng: Generator, n: int) -> tuple[dict[str, str], list[float], Array]:
    """Each link's signal-to-interference ratio and its target, and the powers at which all targets are met."""
    x = _names(n)
    cross = rng.uniform(0.0005, 0.5 / n, (n, n)).round(5) * (1 - np.eye(n))
    own, target = rng.uniform(0.2, 0.8, n).round(3), rng.uniform(0.3, 0.6, n).round(3)
    ratios = {
        name: f"{own[k]}*{name}/(0.1 + {_weighted(np.delete(cross[k], k), x[:k] + x[k + 1 :], 5)})"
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
    x = _names(n)
    dynamics = {
        name: f"eps*({_mixture(rng, [f'sin({x[k - 1]})', f'{x[k - 1]}*{x[k - 2]}'])}) - 4*{name}**3"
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


def _vector_field(pulls: dict[str, str]) -> Callable[[Array], Array]:
    terms = [parse(text) for text in pulls.values()]
    return lambda points: np.array([FLOATS.evaluate(term, dict(zip(pulls, points, strict=True))) for term in terms])


def ball(rng: Generator, n: int, margin: float = 0.01) -> Tables:
    """Cubic pulls on the unit ball, with one decay for all agents."""
    pulls = cubic(rng, n).pulls
    field = _vector_field(pulls)

    def outward(directions: Array) -> Any:
        points = directions / np.sqrt((directions**2).sum(axis=0) + 1e-100)
        return (points * field(points)).sum(axis=0)

    decay = maximum(outward, n, -1, 1)
    decay += margin * abs(decay)
    return {
        "dynamics": {name: f"{pull} {-decay:+.9f}*{name}" for name, pull in pulls.items()},
        "region": {name: [-2, 2] for name in pulls} | {"constraints": [" + ".join(f"{v}**2" for v in pulls) + " <= 1"]},
    }


def simplex(rng: Generator, n: int, margin: float = 0.01) -> Tables:
    """Cubic pulls on x >= 0, sum(x) <= 1, with one rate of mutation towards the centre."""
    pulls = cubic(rng, n).pulls
    field = _vector_field(pulls)

    def outward(facet: int) -> Callable[[Array], Array]:
        def f(weights: Array) -> Any:
            shares = np.insert(weights / weights.sum(axis=0), facet, 0, axis=0)
            velocity = field(shares[:n])
            return -velocity[facet] if facet < n else velocity.sum(axis=0)

        return f

    mutation = max(maximum(outward(facet), n, 1e-9, 1) for facet in range(n + 1))
    mutation += margin * abs(mutation)
    return {
        "dynamics": {name: f"{pull} {mutation:+.9f}*(1 - {n + 1}*{name})" for name, pull in pulls.items()},
        "region": {name: [0, 2] for name in pulls} | {"constraints": [" + ".join(pulls) + " <= 1"]},
    }


def polygon(rng: Generator, n: int, margin: float = 0.01) -> Tables:
    """Cubic pulls in the plane, with one decay for both agents, on a polygon of n tangents to the unit circle."""
    pulls = cubic(rng, 2).pulls
    field = _vector_field(pulls)
    angles = 2 * np.pi * (np.arange(n) + rng.uniform(-0.1, 0.1, n)) / n
    normals = np.column_stack([np.cos(angles), np.sin(angles)]).round(6)
    corners = [np.linalg.solve(normals[[k - 1, k]], np.ones(2)) for k in range(n)]
    edges = [np.linspace(start, end, 200).T for start, end in pairwise([*corners, corners[0]])]
    decay = max((normal @ field(edge)).max() for normal, edge in zip(normals, edges, strict=True))
    decay += margin * abs(decay)
    half_planes = [f"{_weighted(normal, pulls, 6)} <= 1" for normal in normals]
    return {
        "dynamics": {name: f"{pull} {-decay:+.9f}*{name}" for name, pull in pulls.items()},
        "region": {name: [-4, 4] for name in pulls} | {"constraints": half_planes},
    }


TUNED = {family.__name__: family for family in (cubic, network, qlearning, softmax, oscillators, contest, cournot)}
COMPLETE: dict[str, Callable[[Generator, int], Tables]] = {
    family.__name__: family for family in (sparse, power, qos, coupling, ball, simplex, polygon)
}
