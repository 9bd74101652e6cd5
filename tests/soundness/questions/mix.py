"""How often each question is asked. Coq takes seconds for each problem, so it is run by itself."""

from . import equilibria, inequalities, limits, noise, prove, qos, rate, safety, smtlib, sweep

WEIGHTS = {prove: 45, rate: 7, sweep: 3, equilibria: 8, qos: 7, smtlib: 7}
WEIGHTS |= {inequalities: 12, safety: 4, limits: 4, noise: 3}


def trial(rng):
    (question,) = rng.choices(list(WEIGHTS), list(WEIGHTS.values()))
    return question.trial(rng)
