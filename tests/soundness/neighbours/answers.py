"""Inequalities, bounds, rates, sweeps, equilibria and games, each with its answer in closed form."""

from fractions import Fraction
from functools import partial
from itertools import product
from math import sqrt

from .family import EITHER, SLACK, Family, grid, is_within, rates
from .noise import ROUNDING, normal_below

LINE, PLANE = {"x": (-1, 1)}, {"x": (-2, 2), "y": (-2, 2)}
TINY = Fraction(1, 10**6)


def is_below(value, limit, strict):
    return value < limit if strict else value <= limit


def judge_holds(strict, k, verdict, facts):
    """On the disc x**2 + y**2 <= r, the square of the greatest a*x + b*y is r*(a**2 + b**2)."""
    is_defined, holds = k.m**2 >= k.r, is_below(k.r * (k.a**2 + k.b**2), k.c**2, strict)
    return k.r >= 0 and {"proved": is_defined and holds, "refuted": not holds, "undefined": not is_defined}[verdict]


def _traps_line(k, rest, rate):
    """For the field a*(rest - x) on [-1, 1]."""
    if rate is None:
        return all(is_below(x * k.a * (rest - x), 0, k.strict) for x in (-1, 1))
    return all(is_below(abs(x + rate * k.a * (rest - x)), 1, k.strict) for x in (-1, 1))


def judge_trapping_and_holds(k, verdict, facts):
    return verdict == ("proved" if _traps_line(k, k.b, k.rate) and k.c > 1 else "refuted")


def judge_bound(k, verdict, facts):
    if verdict == "undefined" or k.m <= 0:
        return verdict == "undefined" and k.m <= 0
    values = [k.a * x * (k.c - x) + k.b * y for x in (0, 1, min(k.c / 2, 1)) for y in (0, 1)]
    ends = [list(map(Fraction, facts[key])) for key in ("least", "greatest")]
    return all(low <= value <= high for (low, high), value in zip(ends, (min(values), max(values)), strict=True))


def judge_rate(is_safe, k, verdict, facts):
    """T is convex, so the safe rates are an interval from 0."""
    if facts["safe_rates"] == "bracketed":
        return is_safe(k, Fraction(facts["proved_rate"])) and not is_safe(k, Fraction(facts["refuted_rate"]))
    return is_safe(k, 1 / TINY) if facts["safe_rates"] == "all" else not is_safe(k, TINY)


def judge_sweep(verdict_at, k, verdict, facts):
    """Each verdict holds on an interval of the swept value, so the ends of a part decide."""
    decided = [part for part in facts["parts"] if part["verdict"] != "undecided"]
    return all(part["verdict"] in verdict_at(k, Fraction(p)) for part in decided for p in part["ranges"]["p"])


def _pushed(k, p):
    if p > k.c:
        return ["undefined"]
    return ["proved" if _traps_line(k, p, k.rate) else "refuted"]


def _widened(k, p):
    return ["proved" if is_below(k.b**2, p, k.strict) else "refuted"]


def _holds_point(box, value):
    return all(is_within(low, value, high) for low, high in box.values())


def judge_equilibria(k, verdict, facts):
    """They have x = y and x**2 = p, and the eigenvalues -2*a*x and -c."""
    roots = [x for x in {sqrt(k.p), -sqrt(k.p)} if is_within(k.s, x, 1)] if k.p >= 0 else []
    listed = [[x for x in roots if _holds_point(box, x)] for box in facts["equilibria"]]
    if any(len(own) != 1 for own in listed) or len({own[0] for own in listed}) < len(listed):
        return False
    if not all([x] in listed or any(_holds_point(box, x) for box in facts["undecided"]) for x in roots):
        return False
    converges = "contraction" in facts or "convergence" in facts
    for (x,), label in zip(listed, facts["stability"], strict=True):
        growth = max(slope if k.rate is None else abs(1 + k.rate * slope) - 1 for slope in (-2 * k.a * x, -k.c))
        if (growth > SLACK and (label == "stable" or converges)) or (growth < -SLACK and label == "unstable"):
            return False
        if "contraction" in facts and Fraction(facts["contraction"]["factor"]) < 1 + growth - SLACK:
            return False
    return not converges or len(roots) == 1


def _is_a_trap(k, facts):
    """A next action is monotone in each action and in the error, so the corners decide."""
    top = {name: Fraction(high) for name, (_, high) in facts["box"].items()}
    step, noise = Fraction(facts["step"]), Fraction(facts["noise"])
    for own, other, target in ("x", "y", k.p), ("y", "x", k.q):
        for x, y, error in product((0, top[own]), (0, top[other]), (-noise, noise)):
            moved = x + step * (target - x / (k.n + k.g * y) - error)
            if moved > top[own] or (moved < 0 and not facts["clipped"]):
                return False
    return noise >= k.e and max(top.values()) < 1


def judge_game(k, verdict, facts):
    """Where the targets are met exactly, the actions solve two linear equations."""
    truths = {"smooth": True, "weak": k.g >= 0, "strict": k.g > 0, "zero": True, "nonnegative": True}
    if any(said not in (None, truths[condition]) for condition, said in facts["conditions"].items()):
        return False
    determinant = 1 - k.p * k.q * k.g**2
    scaled = {"x": k.p * k.n * (1 + k.g * k.q), "y": k.q * k.n * (1 + k.g * k.p)}
    is_feasible = max(scaled.values()) <= determinant
    if verdict != "proved" or not is_feasible:
        return verdict == "refuted" and not is_feasible
    for name, (low, high) in facts["equilibrium"].items():
        if not Fraction(low) <= scaled[name] / determinant <= Fraction(high):
            return False
    return "box" not in facts or _is_a_trap(k, facts)


def judge_alarm(k, verdict, facts):
    """The first step alone may raise the alarm, and steps of one size surely do in the end."""
    first = normal_below((max(k.p, k.q) + k.e - 10 ** float(k.m) / k.h) / k.s)
    is_bound = "risk" not in facts or Fraction(facts["risk"]) >= (first if k.m else 1) - ROUNDING
    return is_bound and judge_game(k, verdict, facts)


def holds(relation):
    problem = {
        "region": PLANE,
        "constraints": ["x**2 + y**2 <= r"],
        "holds": [f"a*x + b*y + 0*sqrt(x + m) {relation} c"],
    }
    knobs = {"a": grid("0 0.6 0.3"), "b": grid("0 0.8 0.4"), "c": grid("0.5 1.25 0.25"), "m": grid("0.75 2.25 0.25")}
    return Family(problem, knobs | {"r": grid("-0.25 1.5 0.25")}, partial(judge_holds, relation == "<"))


PULLED = {"dynamics": {"x": "a*(b - x)"}, "region": LINE}
PULL = {"a": grid("0 2 0.5"), "b": grid("-1.25 1.25 0.25"), "strict": EITHER}
GAME = {"utilities": {"x": "x/(n + g*y)", "y": "y/(n + g*x)"}, "targets": {"x": "p", "y": "q"}, "noise": "e"}
GAME |= {"region": {"x": (0, 1), "y": (0, 1)}}
GAINS = {"n": grid("0.1 0.3 0.05"), "g": grid("-0.05 0.65 0.05"), "e": grid("0 0.2 0.05")}
GAINS |= {"p": grid("0.5 2 0.25"), "q": grid("0.5 2 0.25")}

FAMILIES = {
    "holds": holds("<="),
    "holds strictly": holds("<"),
    "trapping and holds": Family(
        PULLED | {"holds": ["x + c > 0"]},
        PULL | {"c": grid("0.75 1.75 0.25"), "rate": rates("0.5 1")},
        judge_trapping_and_holds,
    ),
    "bound": Family(
        {"region": {"x": (0, 1), "y": (0, 1)}, "holds": ["x >= 0"]},
        {"a": grid("-2 2 0.5"), "b": grid("-1 1 0.5"), "c": grid("0 2.4 0.3"), "m": grid("0 1 0.2")},
        judge_bound,
        "bound",
        ("a*x*(c - x) + b*y + 0*log(x + m)",),
    ),
    "rate on a line": Family(PULLED, PULL, partial(judge_rate, lambda k, h: _traps_line(k, k.b, h)), "rate"),
    "rate on a disc": Family(
        {"dynamics": {"x": "c*y - a*x", "y": "-c*x - a*y"}, "region": PLANE, "constraints": ["x**2 + y**2 <= 1"]},
        {"a": grid("-0.5 1 0.5"), "c": grid("0 1 0.5"), "strict": EITHER},
        partial(judge_rate, lambda k, h: is_below((1 - h * k.a) ** 2 + (h * k.c) ** 2, 1, k.strict)),
        "rate",
    ),
    "sweep of a parameter": Family(
        {"dynamics": {"x": "a*(p - x) + 0*sqrt(c - p)"}, "parameters": {"p": (0, 2)}, "region": LINE},
        {"a": grid("0.5 2 0.5"), "c": grid("0.75 2.25 0.25"), "rate": rates("0.25 0.75"), "strict": EITHER},
        partial(judge_sweep, _pushed),
        "sweep",
    ),
    "sweep of a boundary": Family(
        {"dynamics": {"x": "b - x"}, "family": {"p": (0.1, 0.9)}, "region": LINE, "constraints": ["x**2 <= p"]},
        {"b": grid("-0.9 0.9 0.1"), "strict": EITHER},
        partial(judge_sweep, _widened),
        "sweep",
    ),
    "equilibria": Family(
        {"dynamics": {"x": "a*(p - x**2)", "y": "c*(x - y)"}, "region": {"x": ("s", 1), "y": (-1, 1)}},
        {"a": [Fraction(n, 2) for n in (-1, 1, 2, 4)], "c": [Fraction(n, 2) for n in (-1, 1, 2, 5)]}
        | {"p": grid("-0.05 1.15 0.15"), "s": grid("-1 0.5 0.25"), "rate": rates("0.2 0.5 0.9")},
        judge_equilibria,
        "equilibria",
    ),
    "game": Family(GAME, GAINS, judge_game, "qos"),
    "alarm": Family(
        GAME | {"schedule": "h/(t + 10)**m", "subgaussian": "s"},
        GAINS
        | {"g": grid("0.05 0.3 0.05"), "h": grid("0.25 1 0.25"), "s": [Fraction(4**n, 10) for n in range(4)]}
        | {"m": [Fraction(n, 10) for n in (0, 7, 9, 10)]},
        judge_alarm,
        "qos",
    ),
}
