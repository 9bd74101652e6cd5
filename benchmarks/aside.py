"""Eight families of learning in games that are set aside: certify is timed on them, and never tuned to them.

Whoever works on the search should not read this file or its problems. Each margin is 1% of the pull's range.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations, permutations, product
from typing import Any

import numpy as np
from numpy.random import Generator

from .fields import MARGIN, Pulls, Tables, mixture, numbered, vector_field, weighted
from .tuning import Array, maximum


def _with_margin(outward: Callable[[Array], Array], size: int, low: float, high: float) -> float:
    """The largest outward pull on a boundary that the cube [low, high]^size parametrises, and a margin."""
    top = maximum(outward, size, low, high)
    samples = outward(np.random.default_rng(0).uniform(low, high, (size, 4000)))
    return top + MARGIN * (top - float(samples.min()))


def _inner(left: Sequence[str], right: Sequence[str]) -> str:
    return " + ".join(f"{a}*{b}" for a, b in zip(left, right, strict=True))


def smith(rng: Generator, dimension: int) -> Tables:
    """Smith's pairwise comparison with mutation in a population game, in which no strategy may grow rare."""
    n = dimension + 1
    x, floor = numbered(n), round(0.3 / n, 3)
    free, last = x[:-1], x[-1]
    definitions = {last: f"1 - {' - '.join(free)}"} | {payoff: mixture(rng, x) for payoff in numbered(n, "u")}
    definitions |= {f"gain{i}_{j}": f"Max(u{j} - u{i}, 0)" for i, j in permutations(range(n), 2)}
    pulls = {}
    for i, share in enumerate(free):
        others = [j for j in range(n) if j != i]
        inflow = " + ".join(f"{x[j]}*gain{j}_{i}" for j in others)
        pulls[share] = f"{inflow} - {share}*({' + '.join(f'gain{i}_{j}' for j in others)})"
    field = vector_field(pulls, definitions)

    def loss(rare: int, weights: Array) -> Any:
        shares = floor + (1 - n * floor) * np.insert(weights / weights.sum(axis=0), rare, 0, axis=0)
        velocity = field(shares[:-1])
        return -velocity[rare] if rare < n - 1 else velocity.sum(axis=0)

    needed = [_with_margin(partial(loss, rare), n - 1, 1e-9, 1) for rare in range(n)]
    mutation = sum(needed) / (1 - n * floor)
    dynamics = {v: f"{pulls[v]} {needed[i] + mutation * floor:+.9f} {-mutation:+.9f}*{v}" for i, v in enumerate(free)}
    region = {share: [floor, 1] for share in free} | {"constraints": [f"{' + '.join(free)} <= {1 - floor:.3f}"]}
    return {"definitions": definitions, "dynamics": dynamics, "region": region}


def market(rng: Generator, n: int) -> Tables:
    """Tatonnement in an exchange economy of n goods, whose four traders have constant elasticities of substitution."""
    prices, traders = numbered(n, "p"), range(4)
    endowments = rng.dirichlet(np.ones(len(traders)), n).T
    definitions = {}
    for k in traders:
        elasticity, wants = rng.uniform(0.2, 2.5), numbered(n, f"want{k}_")
        for want, price in zip(wants, prices, strict=True):
            definitions[want] = f"{rng.uniform(0.2, 1):.3f}*{price}**(-{elasticity:.2f})"
        definitions[f"scale{k}"] = f"({weighted(endowments[k], prices)})/({_inner(prices, wants)})"
    pulls = {price: " + ".join(f"scale{k}*want{k}_{j}" for k in traders) + " - 1" for j, price in enumerate(prices)}
    return Pulls(pulls, 0.5, 2, definitions).with_decay(whole_range=True)


def extragradient(rng: Generator, n: int) -> Tables:
    """Extragradient play in a zero-sum game with a cubic payoff. Two players share n coordinates; each has a ball."""
    x, ahead, first = numbered(n), numbered(n, "y"), n // 2
    players = [slice(0, first), slice(first, n)]
    # The payoff is a bilinear form, plus the cubes of three linear forms.
    bilinear, ridges = rng.normal(0, n**-0.5, (n, n)), rng.normal(0, n**-0.5, (3, n)).round(3)
    bilinear[first:] = 0
    bilinear[:, :first] = 0
    signs = np.where(np.arange(n) < first, 1, -1)

    def gradient(point: list[str], stem: str) -> tuple[dict[str, str], list[str]]:
        forms = {name: weighted(ridge, point) for name, ridge in zip(numbered(3, stem), ridges, strict=True)}
        terms = np.array([*point, *(f"{name}**2" for name in forms)])
        rows = signs[:, None] * np.hstack([bilinear + bilinear.T, ridges.T])
        return forms, [weighted(row[row != 0], terms[row != 0]) for row in rows]

    definitions, here = gradient(x, "r")
    definitions |= {y: f"{v} + 0.3*({slope})" for y, v, slope in zip(ahead, x, here, strict=True)}
    forms, there = gradient(ahead, "s")
    definitions |= forms
    pulls = dict(zip(x, there, strict=True))
    field = vector_field(pulls, definitions)

    def outward(own: slice, raw: Array) -> Any:
        points = raw.copy()
        for player in players:
            length = np.sqrt((raw[player] ** 2).sum(axis=0) + 1e-100)
            points[player] /= length if player == own else np.maximum(length, 1)
        return (points * field(points))[own].sum(axis=0)

    dynamics = {}
    for player in players:
        decay = _with_margin(partial(outward, player), n, -1, 1)
        dynamics |= {v: f"{pulls[v]} {-decay:+.9f}*{v}" for v in x[player]}
    balls = [" + ".join(f"{v}**2" for v in x[player]) + " <= 1" for player in players]
    region = {v: [-2, 2] for v in x} | {"constraints": balls}
    return {"definitions": definitions, "dynamics": dynamics, "region": region}


def gan(rng: Generator, n: int) -> Tables:
    """A non-saturating GAN on six samples in n dimensions: a logistic discriminator, and a generator of shifts."""
    shifts, weights, batch = numbered(n, "m"), numbered(n, "w"), 6
    data, noise = rng.normal(0.3, 0.7, (batch, n)), rng.normal(0, 0.7, (batch, n))
    missed, fooled = numbered(batch, "missed"), numbered(batch, "fooled")
    definitions = {"centre": f"b + {_inner(weights, shifts)}"}
    for k in range(batch):
        definitions[missed[k]] = f"1/(1 + exp({weighted(data[k], weights)} + b))"
        definitions[fooled[k]] = f"1/(1 + exp({weighted(-noise[k], weights)} - centre))"
    definitions["rate"] = f"({' + '.join(fooled)})/{batch}"
    pulls = {"b": f"({' + '.join(missed)})/{batch} - rate"}
    for j, (shift, weight) in enumerate(zip(shifts, weights, strict=True)):
        pulls[shift] = f"{weight}*(1 - rate)"
        pulls[weight] = f"({weighted([*data[:, j], *-noise[:, j]], missed + fooled)})/{batch} - {shift}*rate"
    return Pulls(pulls, -1, 1, definitions).with_decay(whole_range=True)


def _lyapunov(stem: str, matrix: Sequence[Sequence[str]], source: Sequence[Sequence[str]]) -> dict[str, str]:
    """The solution X of X = A X A' + Q in two dimensions, where A is `matrix` and has the names trace and det."""
    (a, b), (c, d) = matrix
    shifted = [[f"(-{d})", b], [c, f"(-{a})"]]  # A less its trace
    products = [numbered(2, f"{stem}m{i}") for i in range(2)]
    columns = list(zip(*source, strict=True))
    definitions = {products[i][j]: _inner(shifted[i], columns[j]) for i, j in product(range(2), repeat=2)}
    for i, j in (0, 0), (0, 1), (1, 1):
        even = f"{source[i][j]} + {_inner(products[i], shifted[j])}"
        definitions[f"{stem}{i}{j}"] = f"((1 + det)*({even}) + trace*({products[i][j]} + {products[j][i]}))/stability"
    return definitions


def regulator(rng: Generator, n: int) -> Tables:
    """Policy gradient in a linear-quadratic game with two states. Each of n players learns two feedback gains."""
    gains = [numbered(2, f"k{player}_") for player in range(n)]
    drift, inputs = rng.normal(size=(2, 2)), rng.normal(size=(n, 2))
    # These norms keep the closed loop stable for all gains in the box.
    drift *= 0.35 / np.linalg.norm(drift, 2)
    inputs *= 0.35 / n / np.linalg.norm(inputs, axis=1, keepdims=True)
    loop = [numbered(2, f"a{i}") for i in range(2)]
    transposed = list(zip(*loop, strict=True))
    definitions = {
        loop[i][j]: f"{weighted(-inputs[:, i], [own[j] for own in gains])} {drift[i, j]:+.3f}"
        for i, j in product(range(2), repeat=2)
    }
    definitions |= {"trace": "a00 + a11", "det": "a00*a11 - a01*a10"}
    definitions["stability"] = "(1 - det)*((1 + det)**2 - trace**2)"
    definitions |= _lyapunov("s", loop, [["1", "0.2"], ["0.2", "1"]])
    pulls = {}
    for player, (k0, k1) in enumerate(gains):
        effort, (q0, q1) = f"{rng.uniform(0.1, 0.4) / n:.3f}", rng.uniform(0.5, 1.5, 2)
        cross, p = f"({effort}*{k0}*{k1})", f"p{player}_"
        cost = [[f"({q0:.3f} + {effort}*{k0}**2)", cross], [cross, f"({q1:.3f} + {effort}*{k1}**2)"]]
        definitions |= _lyapunov(p, transposed, cost)
        leverage = [f"({weighted(inputs[player], column)})" for column in ([f"{p}00", f"{p}01"], [f"{p}01", f"{p}11"])]
        errors = numbered(2, f"e{player}_")
        for error, column, gain in zip(errors, transposed, (k0, k1), strict=True):
            definitions[error] = f"{_inner(leverage, column)} - {effort}*{gain}"
        pulls |= {k0: _inner(errors, ["s00", "s01"]), k1: _inner(errors, ["s01", "s11"])}
    return Pulls(pulls, -1, 1, definitions).with_decay(whole_range=True)


def security(rng: Generator, n: int) -> Tables:
    """Gradient play in an interdependent security game on a network, with Prelec's weighting of probabilities.

    Each of n agents can be breached directly or through three neighbours, and cares for those whom it exposes.
    """
    x = numbered(n)
    definitions = {}
    benefits: dict[str, list[str]] = {v: [] for v in x}
    for i, own in enumerate(x):
        neighbours = [x[(i + 1 + step) % n] for step in rng.permutation(n - 1)[:3]]
        risks = {own: rng.uniform(0.4, 0.8)} | {v: rng.uniform(0.1, 0.4) for v in neighbours}
        escapes = {v: f"(1 - {risk:.3f}*(1 - {v}))" for v, risk in risks.items()}
        bend, loss = round(rng.uniform(0.4, 0.8), 2), rng.uniform(1, 3)
        definitions[f"q{i}"] = f"1 - {'*'.join(escapes.values())}"
        definitions[f"surprise{i}"] = f"-log(q{i})"
        definitions[f"slope{i}"] = f"{bend}*exp(-surprise{i}**{bend})*surprise{i}**({bend - 1:.2f})/q{i}"
        for v, risk in risks.items():
            care = 1 if v == own else 0.5
            rest = "*".join(escape for other, escape in escapes.items() if other != v)
            benefits[v].append(f"{care * loss * risk:.3f}*slope{i}*{rest}")
    pulls = {v: " + ".join(terms) for v, terms in benefits.items()}
    return Pulls(pulls, 0.1, 0.9, definitions).with_decay(whole_range=True)


def hotelling(rng: Generator, n: int) -> Tables:
    """Gradient play in spatial competition. Five towns split their custom among n shops, by Huff's gravity rule."""
    shops = [(f"x{i}", f"y{i}") for i in range(n)]
    towns, custom, appeal = rng.uniform(-1, 1, (5, 2)), rng.uniform(1, 3, 5), rng.uniform(0.7, 1.4, n)
    definitions = {}
    draws: dict[str, list[str]] = {v: [] for shop in shops for v in shop}
    for t, town in enumerate(towns):
        offsets = [{v: f"({place:.3f} - {v})" for v, place in zip(shop, town, strict=True)} for shop in shops]
        for i, offset in enumerate(offsets):
            definitions[f"d{t}_{i}"] = f"sqrt(0.1 + {' + '.join(f'{gap}**2' for gap in offset.values())})"
            definitions[f"a{t}_{i}"] = f"{appeal[i]:.3f}/(1 + d{t}_{i})**2"
        definitions[f"total{t}"] = f"0.2 + {' + '.join(numbered(n, f'a{t}_'))}"
        for i, offset in enumerate(offsets):
            share, distance = f"share{t}_{i}", f"d{t}_{i}"
            definitions[share] = f"a{t}_{i}/total{t}"
            for v, gap in offset.items():
                draws[v].append(f"{custom[t]:.3f}*{share}*(1 - {share})*{gap}/({distance}*(1 + {distance}))")
    pulls = {v: " + ".join(terms) for v, terms in draws.items()}
    return Pulls(pulls, -1, 1, definitions).with_decay(whole_range=True)


def quantum(rng: Generator, n: int) -> Tables:
    """Gradient play in a quantum game. Each of n players turns a qubit by two angles; payoffs couple up to three."""
    definitions, pulls = {}, {}
    axes = [[f"{axis}{i}" for axis in "XYZ"] for i in range(n)]
    for i in range(n):
        definitions |= {f"X{i}": f"sin(t{i})*cos(f{i})", f"Y{i}": f"sin(t{i})*sin(f{i})", f"Z{i}": f"cos(t{i})"}
    for i in range(n):
        others = axes[:i] + axes[i + 1 :]
        groups = [group for size in (1, 2) for group in combinations(others, size)]
        observables = ["*".join(factors) for group in groups for factors in product(*group)]
        definitions |= {f"h{axis}": mixture(rng, observables, at_most=2 * n) for axis in axes[i]}
        pulls[f"t{i}"] = f"cos(t{i})*(hX{i}*cos(f{i}) + hY{i}*sin(f{i})) - hZ{i}*sin(t{i})"
        pulls[f"f{i}"] = f"hY{i}*X{i} - hX{i}*Y{i}"
    return Pulls(pulls, 0.4, 2.7, definitions).with_decay(whole_range=True)


FAMILIES: dict[str, Callable[[Generator, int], Tables]] = {
    family.__name__: family for family in (smith, market, extragradient, gan, regulator, security, hotelling, quantum)
}
