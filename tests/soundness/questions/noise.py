"""Bounds the risk of random noisy systems, and judges each bound by simulating them with NumPy alone."""

from fractions import Fraction

import numpy as np
from scipy.stats import binom

import certify

from .. import writing
from ..campaign import Wrong, main

RUNS = 20_000
LAWS = {
    "normal(0, 1)": lambda random, x: random.normal(size=RUNS),
    "normal(-x0/4, 1 - x0**2/2)": lambda random, x: -x / 4 + (1 - x**2 / 2) * random.normal(size=RUNS),
    "uniform(-2, 1.5)": lambda random, x: random.uniform(-2, 1.5, RUNS),
    "exponential(2)": lambda random, x: random.exponential(0.5, RUNS),
    "subgaussian(1)": lambda random, x: random.choice([-1.0, 1.0], RUNS),
    "bernoulli(sigmoid(x0))": lambda random, x: 1.0 * (random.random(RUNS) < 1 / (1 + np.exp(-x))),
}


def random_problem(rng):
    names = ["x0", "x1"][: rng.choice([1, 1, 1, 2])]
    noise = {f"w{k}": rng.choice(list(LAWS)) for k in range(len(names))}
    dynamics = {}
    for name in names:
        pull = rng.choice(["-{x}", "-2*{x}", "-{x} - {x}**3", "-2*{x}/(1 + {x}**2)", "0.1 - 1.5*{x}"]).format(x=name)
        coupling = f"{rng.choice([-0.3, 0.2])}*{rng.choice(names)}"
        dynamics[name] = f"{pull} + {coupling} + {rng.choice([0.7, 1, -1.2])}*{rng.choice(list(noise))}"
    used = {name: law for name, law in noise.items() if name in "".join(dynamics.values())}
    given = {"noise": used, "dynamics": dynamics, "region": dict.fromkeys(names, (-1, 1))}
    given["start"] = {name: rng.choice([0, 0.3, -0.2]) for name in names}
    if rng.random() < 0.3:
        given |= {"avoid": {"x0": (0.8, 1)}, "until_exit": rng.random() < 0.5}
    if len(names) == 1 and rng.random() < 0.3:
        return given | {"schedule": rng.choice(["0.6/(t + 5)**0.7", "1/(t + 4)", "0.5/(2 + t**0.9)"])}
    return given | {"rate": rng.choice([0.1, 0.2, 0.3]), "steps": rng.choice([1, 3, 8, 40, 150])}


def failures(given, seed):
    """Of RUNS runs. A claim for ever is followed for 150 steps."""
    random = np.random.default_rng(seed)
    state = {name: np.full(RUNS, float(value)) for name, value in given["start"].items()}
    failed, is_running = np.zeros(RUNS, dtype=bool), np.ones(RUNS, dtype=bool)
    for t in range(given.get("steps", 150)):
        size = given.get("rate") or eval(given["schedule"], {"t": t})
        values = state | {name: LAWS[law](random, state["x0"]) for name, law in given["noise"].items()}
        state = {name: x + size * eval(given["dynamics"][name], {}, values) for name, x in state.items()}
        inside = np.all([abs(x) <= 1 for x in state.values()], axis=0)
        is_bad = inside & (state["x0"] >= 0.8) if "avoid" in given else np.zeros(RUNS, dtype=bool)
        failed |= is_running & (is_bad if given.get("until_exit") else is_bad | ~inside)
        is_running &= inside
        state = {name: x.clip(-1, 1) for name, x in state.items()}
    return int(failed.sum())


def judge(given, risk, seed):
    count = failures(given, seed)
    if binom.sf(count - 1, RUNS, risk) < 1e-9:
        raise Wrong(f"{count} of {RUNS} runs failed, but the certified risk is {risk}: {given}")
    return "noise: failures seen" if count else "noise: no failure seen"


def trial(rng):
    given = random_problem(rng)
    result = writing.answer(certify.risk, certify.Problem(**given), timeout=4 * writing.TIMEOUT)
    yield f"noise: {result.verdict}"
    if result:
        yield judge(given, float(Fraction(result.risk)), rng.randrange(2**32))


if __name__ == "__main__":
    main(trial, __doc__)
