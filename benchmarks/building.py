"""Calls that build a problem in Python. Each function prepares the input, which is not timed, and returns the call."""

from collections.abc import Callable
from functools import partial

import certify

Build = Callable[[], "certify.Problem"]


def dense(agents: int) -> Build:
    """Power control in SymPy, with every pair interfering."""
    import sympy
    from numpy.random import default_rng

    x = sympy.symbols(f"x:{agents}")
    gains = default_rng(0).uniform(0.0005, 0.5 / agents, (agents, agents)).round(5).tolist()
    dynamics = {}
    for own, row in zip(x, gains, strict=True):
        interference = sympy.Add(*(gain * other for gain, other in zip(row, x, strict=True) if other != own))
        dynamics[own] = 0.4 - 0.5 * own / (0.1 + interference)
    return partial(certify.Problem, dynamics=dynamics, region=dict.fromkeys(x, (0.05, 0.5)))


def matrix(actions: int) -> Build:
    """Logit dynamics in a random game of two players."""
    from numpy.random import default_rng

    payoffs = default_rng(0).integers(-9, 10, (2, actions, actions))
    return lambda: certify.Game.from_arrays(*payoffs).problem("logit", temperature=2, rate=0.1)


def markov(states: int) -> Build:
    """Policy gradient for two players with two actions each, where any state can follow any other."""
    from numpy.random import default_rng

    rng = default_rng(0)
    transitions, rewards = rng.dirichlet([1] * states, (states, 2, 2)), rng.integers(0, 10, (2, states, 2, 2))

    def build() -> "certify.Problem":
        game = certify.Game.markov(transitions, rewards, 0.9, [1 / states] * states)
        return game.problem(region=dict.fromkeys(game.variables, (-1, 1)), rate=0.1)

    return build


BUILDERS = {builder.__name__: builder for builder in (dense, matrix, markov)}
