"""Games under every rule. The constant `knob` is the rate or a coupling, and the claim fails once it is too large."""

from fractions import Fraction

import numpy as np

from .cases import Case, tables
from .learning import GIVING_F, shares_of
from .problems import number

ON_BOXES = ["gradient", "projected_gradient", "alternating", "extragradient", "optimistic", "momentum"]
ON_SIMPLICES = ["replicator", "multiplicative_weights", "logit", "boltzmann_q"]
OWN = ["tanh({g}) - {x}/10", "{x} + {h}*{g}/(1 + {x}**2)", "{g} - {x}**3", "0.9*{x} + {h}*{g}"]
BENDS = ["0", "0", "{0}**4/4", "Abs({0})**3/3", "Max({0}, 0)**2", "softplus({0})/2", "cos({0})/3", "log({0} + 3)/2"]


def _learning(rng, rule, names):
    temperature = rng.choice(["1", "2", "0.5"])
    bounds = rng.choice([["-0.9", "inf"], ["-0.95", "3"], {names[0]: ["-1", "1"]}])
    options = {
        "projected_gradient": {"bounds": bounds},
        "momentum": {"momentum": rng.choice(["0.1", "1/20", "-0.1"])},
        "replicator": rng.choice([{}, {"mutation": "0.5"}, {"mutation": "1"}]),
        "logit": {"temperature": temperature},
        "boltzmann_q": {"temperature": temperature},
        "q_learning": {"temperature": temperature},
        "lola": {"foresight": rng.choice(["0.1", "0.5"])},
        "lookahead": {"foresight": rng.choice(["0.1", "0.5"])},
        "adam": {"beta1": rng.choice(["0", "0.1"]), "beta2": "0.5", "epsilon": rng.choice(["1", "2"])},
        "own": {"formula": rng.choice(OWN)},
    }
    return {"rule": rule} | options.get(rule, {})


def continuous(rng):
    players = rng.choice([["x", "y"], ["x", "y"], ["y", "x"], ["x, z", "y"]])
    names = ", ".join(players).split(", ")
    rule = rng.choice([*ON_BOXES, "own", "lola", "lookahead"])
    tuned_rate = rng.random() < 0.5
    coupling = "1/5" if tuned_rate else "knob"
    constants = rng.choice([{}, {}, {"parameters": {"w": ["-0.05", "0.1"]}}, {"family": {"w": ["0", "0.1"]}}])
    losses = {}
    for player in players:
        own = player.split(", ")
        terms = [f"{number(rng, 1, 2, 4)}*{x}**2/2" for x in own]
        bends = [bend for bend in BENDS if rule != "lola" or "Abs" not in bend]  # the oracle has one derivative of it
        terms += [rng.choice(bends).format(own[0]), f"{rng.choice([1, -1, 2])}*shared"]
        if constants:
            terms.append(f"w*{own[-1]}")
        losses[player] = " + ".join(terms)
    game = rng.choice([{"losses": losses}, {"payoffs": {player: f"-({loss})" for player, loss in losses.items()}}])
    data = tables(
        {name: (-1, rng.choice([1, 1, "1.25"])) for name in names},
        definitions={"shared": f"{coupling}*y*({names[0]} + {names[-2]})/2"},
        learning=_learning(rng, rule, names),
        rate="knob" if tuned_rate else rng.choice(["0.2", "0.25", None if rule == "gradient" else "0.3"]),
        strict=rng.random() < 0.6,
        **game,
        **constants,
    )
    spelling = rng.choice(["strings", "strings", "sympy"] if rule == "own" else ["file", "file", "strings", "sympy"])
    return Case(f"game, {rule}", data, spelling=spelling)


def with_memory(rng):
    """Rules whose state is not just the players' variables."""
    rule = rng.choice(["adam", "q_learning"])
    losses = {x: f"{number(rng, 1, 2, 4)}*{x}**2/2 + {rng.choice([1, -1])}*knob*x*y" for x in "xy"}
    region = dict.fromkeys(["q_x", "q_y"], (-2, 1))
    if rule == "adam":
        region = {f"{part}{x}": ends for part, ends in {"": (-1, 1), "m_": (-3, 3), "v_": (0, 9)}.items() for x in "xy"}
    data = tables(region, losses=losses, learning=_learning(rng, rule, "xy"), rate="0.25", strict=False)
    return Case(f"game, {rule}", data, spelling=rng.choice(["file", "strings"]))


def matrix(rng):
    # Payoffs are linear in a player's own shares, so the rules for boxes are nearly always refuted.
    rule = rng.choice([*ON_SIMPLICES, rng.choice(ON_BOXES)])
    sizes = rng.choice([(2, 2), (2, 2), (2, 2), (3, 2), (2, 3), (2, 2, 2)])
    tuned_rate = rule in GIVING_F and rng.random() < 0.4
    scale = "1/4" if tuned_rate else "knob"

    def array():
        entries = [f"{rng.randint(-2, 2)}*{scale}" for _ in range(np.prod(sizes))]
        return np.reshape(entries, sizes).tolist()

    arrays = [array()] if len(sizes) == 2 and rng.random() < 0.3 else [array() for _ in sizes]
    shares = shares_of(arrays)
    floors = rule in ("logit", "boltzmann_q") or rng.random() < 0.3
    region = {x: (rng.choice(["0.1", "0.05", "0.2"]), 1) for own in shares for x in own} if floors else {}
    data = tables(
        region,
        arrays=arrays,
        simplex=[", ".join(own) for own in shares],
        learning={"rule": rule} if rule == "projected_gradient" else _learning(rng, rule, shares[0]),
        rate="knob" if tuned_rate else rng.choice(["0.1", "0.5", None if rule in GIVING_F else "0.25"]),
        strict=floors and rule not in ("optimistic", "momentum") and rng.random() < 0.7,
    )
    return Case(f"arrays, {rule}", data, spelling=rng.choice(["strings", "strings", "sympy"]))


def crowded(rng):
    """Each action pays less the more it is used, so every rule can keep the shares off the boundary."""
    rule = rng.choice([*ON_SIMPLICES, *ON_BOXES])
    projects = rule == "projected_gradient"
    shares = ["p", "q", "r"][: rng.choice([2, 2, 3])]
    bonus = " + ".join(f"{number(rng, -1, 1, 4)}*{x}" for x in shares)
    payoffs = {
        ", ".join(shares): f"knob*y*({bonus}) - ({' + '.join(f'{x}**2' for x in shares)})/2",
        "y": f"knob*y*({shares[-1]} - 1/4) - (y - 1/2)**2",
    }
    data = tables(
        {x: (Fraction(rng.randint(1, 3), 20), 1) for x in shares} | {"y": ("0.1", "0.8")},
        payoffs=payoffs,
        simplex=[", ".join(shares)],
        learning={"rule": rule, "bounds": {"y": ["0.1", "0.9"]}} if projects else _learning(rng, rule, shares),
        rate=rng.choice(["0.25", "0.4"]),
        strict=rule not in ("optimistic", "momentum") and rng.random() < 0.6,
    )
    return Case(f"shares, {rule}", data, spelling=rng.choice(["file", "strings"]))


def mixing(rng):
    """Dynamics written out on a simplex: replication with mutation. Any share may have a floor or a ceiling."""
    shares = ["p", "q", "r"]
    fitness = {f"u{x}": f"knob*({rng.randint(-2, 2)}*{rng.choice(shares)} + {rng.randint(0, 1)})" for x in shares}
    data = tables(
        {x: rng.choice([(0, 1), ("0.1", 1), ("0.05", "0.7")]) for x in rng.sample(shares, rng.randint(1, 3))},
        dynamics={x: f"{x}*(u{x} - mean) + 1/3 - {x}" for x in shares},
        definitions=fitness | {"mean": "p*up + q*uq + r*ur"},
        simplex=["p, q, r"],
        constraints=rng.choice([[], [], ["r <= p + 1/2"]]),
        rate=rng.choice([None, "0.2", "0.5"]),
        strict=rng.random() < 0.5,
    )
    return Case("simplex by shares", data, spelling=rng.choice(["file", "strings", "sympy"]))


KINDS = [continuous, continuous, continuous, matrix, matrix, crowded, crowded, mixing, with_memory]
