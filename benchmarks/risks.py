"""Certified risks beside the true ones, which dynamic programming estimates on a grid."""

from functools import lru_cache
from itertools import product
from math import log
from time import process_time
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

import certify

from .fields import vector_field
from .tables import figure, markdown
from .tuning import Array

GRIDS = {1: 401, 2: 51}  # points on a side, by the number of variables; odd, so that the start is one


class Noisy(NamedTuple):
    """From 0, each step adds its size times `pulls` and normal errors. A run fails if it leaves [-reach, reach]."""

    title: str
    pulls: dict[str, str]
    deviation: float
    reach: float
    size: str
    steps: int

    def problem(self) -> "certify.Problem":
        pace = {"schedule": self.size} if "t" in self.size else {"rate": self.size}
        return certify.Problem(
            {name: f"{pull} + w_{name}" for name, pull in self.pulls.items()},
            dict.fromkeys(self.pulls, (-self.reach, self.reach)),
            noise={f"w_{name}": f"normal(0, {self.deviation})" for name in self.pulls},
            start=dict.fromkeys(self.pulls, 0),
            steps=self.steps,
            **pace,  # type: ignore[arg-type]
        )


PROBLEMS = [
    Noisy("-x", {"x": "-x"}, 1, 0.5, "0.01", 10_000),
    Noisy("-4x³", {"x": "-4*x**3"}, 1, 0.7, "0.01", 10_000),
    Noisy("a double well", {"x": "x - 4*x**3"}, 1, 0.9, "0.01", 10_000),
    Noisy("-x, with shrinking steps", {"x": "-x"}, 1, 0.7, "0.5/(t + 50)**0.7", 1000),
    Noisy("a spiral", {"x": "y - x", "y": "-x - y"}, 1, 1, "0.04", 1000),
    Noisy("the Dirac-GAN", {"x": "-4*x**3 - 0.03*y", "y": "0.03*x - 4*y**3"}, 0.002, 0.1, "2", 1000),
]


def true_risk(noisy: Noisy) -> float:
    """Moves the law of the state from step to step, on the middles of a grid's cells, and adds up what leaves."""
    count, reach = GRIDS[len(noisy.pulls)], noisy.reach
    axis = np.linspace(-reach, reach, 2 * count + 1)[1::2]
    points = np.array(list(product(axis, repeat=len(noisy.pulls)))).T
    pulls = vector_field(noisy.pulls)(points)

    @lru_cache(maxsize=1)
    def step(size: float) -> tuple[Array, Array]:
        """For each variable and point: the chance to land in each cell, and that to leave."""
        means, deviation = points + size * pulls, size * noisy.deviation
        leaves = ndtr((means - reach) / deviation) + ndtr((-reach - means) / deviation)
        exponents = -(((axis - means[..., None]) / deviation) ** 2) / 2
        lands = np.exp(np.maximum(exponents - exponents.max(axis=2, keepdims=True), -200))
        return lands * ((1 - leaves) / lands.sum(axis=2))[..., None], leaves

    sizes = vector_field({"t": f"{noisy.size} + 0*t"})(np.arange(float(noisy.steps))[None])[0]
    law, risk = np.zeros(points.shape[1]), 0.0
    law[len(law) // 2] = 1
    for size in sizes:
        lands, leaves = step(size)
        risk += law @ leaves.sum(axis=0)
        law = law @ lands[0] if len(lands) == 1 else ((law * lands[0].T) @ lands[1]).ravel()
    return float(risk)


def measure(problems: list[Noisy], limit: float) -> tuple[str, bool]:
    """The table, and whether each bound is above its estimate, with room for the error of the grid."""
    rows, sound = [], True
    for noisy in problems:
        estimate, problem, start = true_risk(noisy), noisy.problem(), process_time()
        result = certify.risk(problem, timeout=limit, jobs=1)
        seconds, cells = figure(process_time() - start), ["undecided", "-"]
        if result:
            bound = float(result.risk)
            cells = [f"{bound:.1e}", f"{log(bound) / log(estimate):.0%}"]
            sound &= bound > estimate / 2
        rows.append([noisy.title, f"{noisy.steps:,}", f"{estimate:.0e}", *cells, seconds])
    return markdown(["Problem", "Steps", "True risk", "Certified", "Share of the nines", "Time (s)"], rows), sound
