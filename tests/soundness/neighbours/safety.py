"""Claims of safety for systems whose runs fill intervals, or discs, that are known exactly."""

from fractions import Fraction
from functools import partial
from math import floor

from .family import OPTIONAL, Family, grid, rates

HORIZON = 80  # a claim for ever is followed this far
CELLS = 32
LINE = {"region": {"x": (-1, 1)}, "start": {"x": ("s", "s + d")}, "avoid": {"x": ("p", "p + q")}}
DISTURBED = LINE | {"parameters": {"w": ("-e", "e")}}
SETS = {"s": grid("-0.9 0.9 0.1"), "d": grid("0 0.2 0.1"), "p": grid("-0.95 0.85 0.05"), "q": grid("0.05 0.1 0.05")}
STEPS = {"steps": [1, 2, 3, 4, 5, 8, None, None], "until_exit": OPTIONAL}


def _says(verdict, is_safe):
    return verdict == ("proved" if is_safe else "refuted")


def _affine(k, low, high):
    ends = k.a * low + k.b, k.a * high + k.b
    return min(ends) - k.e, max(ends) + k.e


def _quadratic(k, low, high):
    nearest = max(low, -high, 0)
    return k.b - k.a * max(-low, high) ** 2, k.b - k.a * nearest**2


def judge_steps(image, k, verdict, facts):
    """The states at a step fill an interval. A refutation must show by its own step."""
    last = facts["run"]["step"] if "run" in facts else HORIZON
    low, high = k.s, k.s + k.d
    for _ in range(min(last, k.steps or last) + 1):
        if not k.until_exit and (low < -1 or high > 1):
            return verdict == "refuted"
        low, high = max(low, -1), min(high, 1)
        if low > high:
            break
        if low <= k.p + k.q and k.p <= high:
            return verdict == "refuted"
        low, high = (round(end, 200) for end in image(k, low, high))
    return verdict == "proved"


def judge_creeping(k, verdict, facts):
    """The steps are shorter than the avoided set, which runs to the end of T."""
    return _says(verdict, k.s + k.b * k.steps < k.p)


def judge_creeping_out(k, verdict, facts):
    return _says(verdict, k.s + k.b * k.steps <= 1)


def judge_flow(k, verdict, facts):
    """Runs fill the start, and come arbitrarily near to each point from there to the equilibria."""
    least, most = (k.b - k.e) / k.a, (k.b + k.e) / k.a
    low, high = k.s, min(k.s + k.d, 1)
    leaves = min(low, least) < -1 or max(k.s + k.d, most) > 1
    meets = (k.p <= high or k.p < most) and (k.p + k.q >= low or k.p + k.q > least)
    return _says(verdict, not meets and (k.until_exit or not leaves))


def judge_rotation(k, verdict, facts):
    grows = k.a < 0 if k.rate is None else (1 - k.rate * k.a) ** 2 + k.rate**2 > 1
    return _says(verdict, k.r < k.p and not grows)


def judge_domain(k, verdict, facts):
    """A run goes straight from s towards b."""
    return verdict == ("proved" if min(k.s, k.b) >= k.m else "undefined")


def judge_wall(k, verdict, facts):
    """With b = 0 the wall x = 0 is an equilibrium, which a solution can leave if there is a root."""
    return _says(verdict, k.b < 0 or (k.b == 0 and (k.c == 0 or k.m > 1)))


def covered(k):
    """The cells of a grid that the start reaches, each with the block that holds its image."""

    def block(low, high):
        return [min(max(floor((end + 1) * CELLS / 2), 0), CELLS - 1) for end in (low, high)]

    start, rows = block(k.s, k.s + k.d), {}
    pending = [start]
    for first, last in pending:
        for cell in set(range(first, last + 1)) - rows.keys():
            rows[cell] = block(*_quadratic(k, *(Fraction(2 * n, CELLS) - 1 for n in (cell, cell + 1))))
            pending.append(rows[cell])
    step = ["cover", {}, CELLS, start, [[cell, *image] for cell, image in rows.items()]]
    return {"verdict": "proved", "safety": {"steps": [step], "goals": {}}}


def undefined_run(k):
    steps = next((n for n in range(9) if k.b + (k.s - k.b) / 2**n < k.m), 0)
    return {"verdict": "undefined", "run": {"from": {"x": "s"}, "fails": "undefined", "steps": steps}}


QUADRATIC = LINE | {"map": {"x": "b - a*x**2"}}
PARTIAL = {"dynamics": {"x": "b - x + 0*sqrt(x - m)"}, "region": {"x": (-1, 1)}, "start": {"x": "s"}}
CREEPING = {"map": {"x": "x + b"}, "region": {"x": (-1, 1)}, "start": {"x": "s"}}
PACE = {"s": grid("0 0.2 0.05"), "b": grid("0.0007 0.0012 0.0001"), "steps": [600, 700, 799, 800, 801, 900, 1000, 1001]}

FAMILIES = {
    "affine steps": Family(
        DISTURBED | {"map": {"x": "a*x + b + w"}},
        SETS | STEPS | {"a": grid("-1.1 1.1 0.1"), "b": grid("-0.3 0.3 0.05"), "e": grid("0 0.05 0.05")},
        partial(judge_steps, _affine),
    ),
    "chaotic steps": Family(
        QUADRATIC,
        SETS | STEPS | {"a": grid("1.6 2.4 0.1"), "b": grid("0.7 0.9 0.05"), "p": grid("-0.93 0.87 0.1")},
        partial(judge_steps, _quadratic),
    ),
    "steps with a constant": Family(
        LINE | {"map": {"x": "a*x + b + w"}, "family": {"w": ("-e", "e")}},
        SETS | STEPS | {"a": grid("0 1.1 0.1"), "b": grid("-0.3 0.3 0.05"), "e": grid("0.05 0.2 0.05")},
        partial(judge_steps, _affine),
    ),
    "cover": Family(
        QUADRATIC,
        SETS | STEPS | {"a": grid("0.8 2 0.1"), "b": grid("0.5 0.8 0.05")} | {"p": grid("-0.93 0.27 0.1")},
        partial(judge_steps, _quadratic),
        hints=covered,
    ),
    "creeping to a set": Family(
        CREEPING | {"avoid": {"x": ("p", 1)}}, PACE | {"p": grid("0.8 1 0.05")}, judge_creeping
    ),
    "creeping out": Family(CREEPING, PACE, judge_creeping_out),
    "affine flow": Family(
        DISTURBED | {"dynamics": {"x": "b - a*x + w"}},
        SETS | {"a": grid("0.5 2 0.5"), "b": grid("-0.6 0.6 0.1"), "e": grid("0 0.1 0.1"), "until_exit": OPTIONAL},
        judge_flow,
    ),
    "rotation": Family(
        {
            "dynamics": {"x": "y - a*x", "y": "-x - a*y"},
            "region": {"x": (-2, 2), "y": (-2, 2)},
            "start": {"constraints": ["x**2 + y**2 <= r"]},
            "avoid": {"constraints": ["x**2 + y**2 >= p"]},
        },
        {"a": grid("-0.1 0.3 0.1"), "r": grid("0.5 2 0.5"), "p": grid("1 3 0.5"), "rate": [None, *rates("0.1 0.5")]},
        judge_rotation,
    ),
    "domain": Family(
        PARTIAL,
        {"s": grid("-0.4 0.8 0.2"), "b": grid("-0.4 0.8 0.2"), "m": grid("-1.2 0.2 0.2"), "rate": rates("0.5")},
        judge_domain,
    ),
    "undefined run": Family(
        PARTIAL,
        {"s": grid("0 0.8 0.2"), "b": grid("-0.8 0.2 0.2"), "m": grid("-0.4 0.2 0.2"), "rate": [Fraction(1, 2)]},
        judge_domain,
        hints=undefined_run,
    ),
    "touched wall": Family(
        {"dynamics": {"x": "b - x + c*Abs(x)**m"}, "region": {"x": (-1, 0)}, "start": {"x": (-0.5, 0)}},
        {"b": grid("-0.1 0.1 0.1"), "c": grid("0 0.5 0.5"), "m": grid("0.5 2 1.5")},
        judge_wall,
    ),
}
