"""Asks where runs go, for systems near the edge of converging, and judges each answer by runs in plain floats."""

import math
from fractions import Fraction
from itertools import islice

import numpy as np

import certify

from .. import writing
from ..campaign import Wrong, main

STEPS, TICK = 3000, 0.01
SLACK = 1e-6
FUNCTIONS = {"sqrt": math.sqrt, "sin": math.sin, "tanh": math.tanh, "Abs": abs, "Max": max, "exp": math.exp}


def _near(rng, value):
    return round(value + rng.choice([-1, 1]) * rng.choice([0.003, 0.03, 0.2]), 4)


def spiral(rng):
    """It attracts, repels into a cycle, or is neutral at first order; a parameter may switch the turning."""
    gain, twist = rng.choice([0, _near(rng, 0), -0.5]), rng.choice(["0", "0", "10*w", "10*k"])
    field = {"x": f"{gain}*x + (1 + {twist})*y/2 - x**3", "y": f"{gain}*y - (1 - {twist})*x/2 - y**3"}
    return field, (0, 0)


def wells(rng):
    """Rest points, one perhaps double, near the edges of the start and the goal."""
    rest = _near(rng, rng.choice([0.2, 0.5]))
    factor = rng.choice([f"(x - {rest})**2", f"(x - {rest})*(x + 1)", f"(1 + sin(x - {rest}))"])
    return {"x": f"-x*{factor}"}, (0,)


def pushed(rng):
    """An irrational equilibrium, which a parameter or a constant may move."""
    push = rng.choice(["0.05", "w", "k", "w*x"])
    return {"x": f"{push} - x + {_near(rng, 0.5)}*tanh(y)", "y": "x/2 - y - y**3"}, (0.05, 0.05)


def problem(rng):
    field, centre = rng.choice([spiral, wells, pushed])(rng)
    region = dict.fromkeys(field, (-1, 1))
    keywords = {"dynamics": field, "region": region, "rate": rng.choice([None, None, 0.05, 0.5, 1.1])}
    keywords["start"] = {x: rng.choice([(-0.5, 0.5), (0.2, 0.5), (-1, 1)]) for x in field}
    for name, table in ("w", "parameters"), ("k", "family"):
        if any(name in text for text in field.values()):
            keywords[table] = {name: (rng.choice([-0.05, 0.04]), 0.05)}
    if rng.random() < 0.5:
        keywords["converges"] = True
    else:
        size = rng.choice([0.02, 0.1, 0.3])
        keywords["goal"] = {x: (round(c - size, 2), round(c + size, 2)) for x, c in zip(field, centre, strict=True)}
    if rng.random() < 0.3:
        keywords["hints"] = {"lyapunov": rng.choice(["x**2", "Abs(x)", "-x", "1/x", "sqrt(x)"])}
    return keywords


def run(keywords, point, settings, rng=None):
    """Yields the time and the state. With `rng` the parameter switches now and then."""
    codes = {x: compile(text, "field", "eval") for x, text in keywords["dynamics"].items()}

    def field(state):
        return {x: eval(code, FUNCTIONS, state | settings) for x, code in codes.items()}

    def moved(state, slope, time):
        return {x: state[x] + time * slope[x] for x in state}

    for step in range(STEPS):
        yield step * (1 if keywords["rate"] else TICK), point
        if rng and "w" in settings and rng.random() < 0.01:
            settings = settings | {"w": rng.choice(keywords["parameters"]["w"])}
        if keywords["rate"]:
            point = moved(point, field(point), keywords["rate"])
        else:
            point = moved(point, field(moved(point, field(point), TICK / 2)), TICK)


def _inside(point, box, slack):
    return all(low - slack <= point[x] <= high + slack for x, (low, high) in box.items())


def _floats(box):
    return {name: tuple(float(Fraction(end)) for end in ends) for name, ends in box.items()}


def _some_run(keywords, constants, rng):
    point = {x: rng.choice([*ends, rng.uniform(*ends)]) for x, ends in keywords["start"].items()}
    settings = constants | {name: rng.choice(ends) for name, ends in keywords.get("parameters", {}).items()}
    path = []
    for time, state in run(keywords, point, settings, rng):
        if not _inside(state, keywords["region"], 1e-4):
            raise Wrong(f"the run from {point} leaves the region: {keywords}")
        path.append((time, state))
    return path


def judge_proved(keywords, facts, rng):
    constants = {name: rng.choice(ends) for name, ends in keywords.get("family", {}).items()}
    paths = [_some_run(keywords, constants, rng) for _ in range(3)]
    if "goal" in keywords:
        late = [state for path in paths for time, state in path if time >= Fraction(facts["arrival"])]
        if not all(_inside(state, keywords["goal"], SLACK) for state in late):
            raise Wrong(f"a run is outside the goal after {facts['arrival']}: {keywords}")
        return "limits: goal proved" if late else "limits: goal proved, for a time past the simulation"
    if "contraction" in facts:
        return _judge_contraction(keywords, facts, paths)
    limit = [low for low, _ in _floats(facts["equilibrium"]).values()]
    for path in paths:
        middle, last = (math.dist(list(path[k][1].values()), limit) for k in (STEPS // 4, -1))
        if last > 0.99 * middle + SLACK:
            raise Wrong(f"a run does not approach {limit}: {keywords}")
    return "limits: convergence proved by algebra"


def _judge_contraction(keywords, facts, paths):
    """Two runs are no further apart than the sum of their distances from the limit."""
    speed, box = facts["contraction"], _floats(facts["equilibrium"])
    factor = float(Fraction(speed["factor"])) if keywords["rate"] else math.exp(-Fraction(speed["decay"]))
    if (left := paths[0][-1][0] - Fraction(speed["from"])) <= 0:
        return "limits: convergence proved, for a time past the simulation"
    corners = [dict(zip(box, signs, strict=False)) for signs in [(2, 2), (2, -2)]]
    norm = compile(speed["norm"], "norm", "eval")
    allowed = factor ** float(left) * max(eval(norm, FUNCTIONS, corner) for corner in corners) + SLACK
    ends = [path[-1][1] for path in paths]
    for end in ends:
        if eval(norm, FUNCTIONS, {x: end[x] - ends[0][x] for x in box}) > 2 * allowed:
            raise Wrong(f"runs end further apart than {speed} allows: {keywords}")
        if allowed < 2 * SLACK and not _inside(end, box, 1e-3):
            raise Wrong(f"a run ends at {end}, outside {box}: {keywords}")
    return "limits: convergence proved with a rate"


def judge_refuted(keywords, recurrences):
    points = []
    for recurrence in recurrences:
        values = {name: sum(ends) / 2 for name, ends in _floats(recurrence["point"]).items()}
        point = {x: values.pop(x) for x in keywords["dynamics"]}
        states = [list(state.values()) for _, state in islice(run(keywords, point, values), recurrence["period"] + 1)]
        if not _inside(point, keywords["start"], SLACK) or math.dist(states[0], states[-1]) > SLACK:
            raise Wrong(f"{recurrence} is not in the start, or does not return: {keywords}")
        if "goal" in keywords and _inside(point, keywords["goal"], -SLACK):
            raise Wrong(f"{recurrence} is in the goal: {keywords}")
        points += states
    if "goal" not in keywords and max(math.dist(points[0], point) for point in points) < SLACK:
        raise Wrong(f"{recurrences} are one equilibrium: {keywords}")
    return "limits: refuted by a recurrence"


def judge_stability(keywords):
    """Each label against the eigenvalues of one step or tick, by differences."""
    system = {key: keywords[key] for key in ("dynamics", "region", "rate")}
    facts = writing.answer(certify.equilibria, certify.Problem(**system), timeout=writing.TIMEOUT + 2).facts
    for box, label in zip(facts["equilibria"], facts.get("stability", []), strict=True):
        rest = {x: low for x, (low, _) in _floats(box).items()}

        def after(x, shift, rest=rest):
            ((_, state),) = islice(run(keywords, rest | {x: rest[x] + shift}, {}), 1, 2)
            return np.array(list(state.values()))

        radius = abs(np.linalg.eigvals([(after(x, 1e-6) - after(x, -1e-6)) / 2e-6 for x in rest])).max()
        if label and (label == "stable") != (radius < 1):
            raise Wrong(f"{box} is labelled {label}, but the spectral radius is {radius}: {system}")
        yield f"limits: an equilibrium labelled {label}"


def trial(rng):
    keywords = problem(rng)
    if not keywords.keys() & {"parameters", "family"}:
        yield from judge_stability(keywords)
    result = writing.answer(certify.prove, certify.Problem(**keywords), timeout=writing.TIMEOUT + 2)
    if result.verdict == "proved":
        yield judge_proved(keywords, result.facts, rng)
    elif "recurrences" in result.facts:
        yield judge_refuted(keywords, result.facts["recurrences"])
    else:
        yield f"limits: {result.verdict}"


if __name__ == "__main__":
    main(trial, __doc__)
