"""How often each question is asked. Coq takes seconds for each problem, so it is run by itself."""

from . import equilibria, limits, noise, prove, qos, rate, safety, smtlib, sweep

WEIGHTS = {prove: 60, rate: 9, sweep: 4, equilibria: 10, qos: 8, noise: 2, smtlib: 9, limits: 4, safety: 4}


def trial(rng):
    (question,) = rng.choices(list(WEIGHTS), list(WEIGHTS.values()))
    return question.trial(rng)
