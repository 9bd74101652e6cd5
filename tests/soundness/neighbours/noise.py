"""Noisy steps whose chance of failure is known, or is at least a known number."""

from fractions import Fraction
from functools import partial
from math import erfc, exp, sqrt

from .family import OPTIONAL, SLACK, Family, grid

ROUNDING = 1e-13  # of 1 - a probability in floats


def normal_below(value):
    return erfc(-value / sqrt(2)) / 2


# Each law, the noise that is made from it, and the probability that this is below v.
LAWS = {
    "normal": ({"w": "normal(m, 1)"}, "w", lambda k, v: normal_below(v - k.m)),
    "subgaussian": ({"w": "subgaussian(1 + m)"}, "w", lambda k, v: normal_below(v / (1 + k.m))),
    "uniform": ({"w": "uniform(-2, 2 + m)"}, "w", lambda k, v: min(max((v + 2) / (4 + k.m), 0), 1)),
    "exponential": ({"w": "exponential(2 - m)"}, "w", lambda k, v: 1 - exp(-max(v, 0) * (2 - k.m))),
    "bernoulli": ({"w": "bernoulli(m/50)"}, "4*w", lambda k, v: (v > 0) * (1 - k.m / 50) + (v > 4) * k.m / 50),
    "categorical": (
        {"u, v, z": "categorical(m/50, 0.001, 0.999 - m/50)"},
        "4*(u - v)",
        lambda k, v: (v > -4) * 0.001 + (v > 0) * (0.999 - k.m / 50) + (v > 4) * k.m / 50,
    ),
}


def _covers(k, verdict, facts, failure):
    risk = Fraction(facts["risk"]) if "risk" in facts else k.r
    return verdict == "proved" and risk >= failure * (1 - SLACK) - ROUNDING


def judge_memoryless(below, k, verdict, facts):
    """Each step lands safely, in the avoided set or outside T, whatever came before."""
    under, short, inside = (float(below(k, (edge - k.b) / k.s)) for edge in (-1, k.p, 1))
    safe = short - under
    failure = (inside - short) * sum(safe**t for t in range(k.steps)) if k.until_exit else 1 - safe**k.steps
    return _covers(k, verdict, facts, 1 if k.x0 >= k.p else failure)


def judge_gaussian(k, verdict, facts):
    """The state at each step is normal. Steps of one size for ever fail surely."""
    mean, variance, failure = float(k.x0), 0, 0
    for t in range(k.steps or 200):
        size = float(k.h) / (t + 4) ** float(k.g)
        mean, variance = mean + size * (k.b - mean), (1 - size) ** 2 * variance + (size * k.s) ** 2
        failure = max(failure, sum(normal_below((side * mean - 1) / sqrt(variance)) for side in (1, -1)))
    return _covers(k, verdict, facts, 1 if k.g == 0 and k.steps is None else failure)


def memoryless(law, question="risk"):
    noise, draw, below = LAWS[law]
    problem = {"noise": noise, "map": {"x": f"b + s*{draw}"}, "region": {"x": (-1, 1)}}
    problem |= {"start": {"x": "x0"}, "avoid": {"x": ("p", 1)}}
    knobs = {"b": grid("-0.4 0.4 0.1"), "s": grid("0.05 0.4 0.05"), "m": grid("0 1 0.25"), "x0": grid("-0.6 0.6 0.3")}
    knobs |= {"p": grid("0.5 1 0.1"), "steps": [1, 2, 5, 20, 1000], "until_exit": OPTIONAL}
    if question == "prove":
        problem, knobs = problem | {"probability": "1 - r"}, knobs | {"r": [Fraction(1, 4**n) for n in range(6, 0, -1)]}
    return Family(problem, knobs, partial(judge_memoryless, below), question)


FAMILIES = {f"{law} risk": memoryless(law) for law in LAWS} | {
    "normal probability": memoryless("normal", "prove"),
    "uniform probability": memoryless("uniform", "prove"),
    "schedule": Family(
        {"noise": {"w": "normal(0, s)"}, "dynamics": {"x": "b - x + w"}, "region": {"x": (-1, 1)}}
        | {"start": {"x": "x0"}, "schedule": "h/(t + 4)**g"},
        {"b": grid("-0.9 0.9 0.3"), "s": grid("0.25 2 0.25"), "x0": grid("-0.9 0.9 0.3"), "h": grid("0.2 0.6 0.2")}
        | {"g": [Fraction(n, 10) for n in (0, 6, 8, 10)], "steps": [3, 20, None, None]},
        judge_gaussian,
        "risk",
    ),
}
