"""Asks whether runs are safe, for sets near the edge of what runs reach, and judges each answer by plain floats."""

import json
from fractions import Fraction
from itertools import islice

import certify

from .. import writing
from ..campaign import Wrong, main
from .limits import TICK, run

STEPS, RUNS, SLACK = 600, 6, 1e-3
FIELDS = [
    {"x": "y", "y": "-x - 0.3*y + w"},
    {"x": "y", "y": "-(1 + 4*w)*x"},
    {"x": "y", "y": "-(1 + 4*k)*x"},
    {"x": "x*(y - 0.3)", "y": "y*(0.3 - x) + k*y"},
    {"x": "0.05*x - y - x**3", "y": "x + 0.05*y - y**3"},
    {"x": "sqrt(Abs(x)) - x", "y": "-y"},
    {"x": "0.1 + w", "y": "sin(3*x) - y"},
]


def _course(keywords, rng):
    """The states of one run, for as long as the claim covers them. The last may be outside the region."""
    point = {x: rng.choice([*ends, rng.uniform(*ends)]) for x, ends in keywords["start"].items()}
    settings = {
        n: rng.choice(ends) for n, ends in (keywords.get("family", {}) | keywords.get("parameters", {})).items()
    }
    for _, state in islice(run(keywords, point, settings, rng), min(keywords.get("steps", STEPS), STEPS) + 1):
        yield state
        if _depth(state, keywords["region"]) < 0:
            return


def _depth(state, box):
    return min(min(state[x] - low, high - state[x]) for x, (low, high) in box.items())


def problem(rng):
    """The avoided set begins just short of, or just past, the furthest that some runs go."""
    field, centre = rng.choice(FIELDS), rng.choice([-0.3, 0, 0.2, 0.5])
    keywords = {"dynamics": field, "region": dict.fromkeys(field, (-1, 1)), "rate": rng.choice([None, None, 0.05, 1.2])}
    keywords["start"] = {"x": (centre, round(centre + rng.choice([0, 0.1]), 1)), "y": (0.1, rng.choice([0.1, 0.2]))}
    for name, table in ("w", "parameters"), ("k", "family"):
        if any(name in text for text in field.values()):
            keywords[table] = {name: (-0.05, 0.05)}
    if keywords["rate"] and rng.random() < 0.4:
        keywords["steps"] = rng.choice([1, 3, 40])
    keywords["until_exit"] = rng.random() < 0.4
    name = rng.choice("xy")
    furthest = max(state[name] for _ in range(3) for state in _course(keywords, rng))
    if (edge := round(furthest + rng.choice([-0.02, 0.02, 0.1, 0.2]), 3)) < 1:
        keywords["avoid"] = {name: (edge, 1.5)}
    if rng.random() < 0.3:
        keywords["hints"] = {
            "invariant": rng.choice([f"{name} <= {edge - 0.01:.3f}", "sqrt(x) >= 0", "x**2 + y**2 < 0.5"])
        }
    return keywords


def judge_proved(keywords, rng):
    for _ in range(RUNS):
        for state in _course(keywords, rng):
            inside = _depth(state, keywords["region"])
            if inside < -SLACK and not keywords["until_exit"]:
                raise Wrong(f"a run leaves the region, to {state}: {keywords}")
            if inside > SLACK and "avoid" in keywords and _depth(state, keywords["avoid"]) > SLACK:
                raise Wrong(f"a run meets the avoided set at {state}: {keywords}")


def judge_refuted(keywords, hints):
    """Follows the run of the certificate again."""
    state = {x: float(Fraction(text)) for x, text in hints["from"].items()}
    if _depth(state, keywords["start"]) < -1e-12:
        raise Wrong(f"{state} is not in the start: {keywords}")
    changes, settings = dict(hints.get("parameters", [])), hints.get("constants", {})
    ticks = hints["steps"] if keywords["rate"] else round(hints["steps"] * Fraction(hints.get("pace", 0)) / TICK)
    for step in range(ticks):
        settings = settings | changes.get(step, {})
        floats = {name: float(Fraction(text)) for name, text in settings.items()}
        _, (_, state) = islice(run(keywords, state, floats), 2)
    depth = -_depth(state, keywords["region"]) if hints["fails"] == "leaves" else _depth(state, keywords["avoid"])
    if depth < -(1e-9 if keywords["rate"] else 2 * TICK):
        raise Wrong(f"the run {hints} ends at {state}, which is safe: {keywords}")


def trial(rng):
    keywords = problem(rng)
    result = writing.answer(certify.prove, certify.Problem(**keywords), timeout=writing.TIMEOUT + 1)
    if result.verdict == "proved":
        judge_proved(keywords, rng)
    elif result.verdict == "refuted":
        judge_refuted(keywords, json.loads(result.certificate)["proof"]["run"])
    yield f"safety: {result.verdict}"


if __name__ == "__main__":
    main(trial, __doc__)
