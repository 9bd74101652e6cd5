"""Every family of neighbours is equally likely, and the random trapping problems count as several."""

from . import answers, limits, noise, safety, trapping
from .offers import offer

FAMILIES = safety.FAMILIES | limits.FAMILIES | noise.FAMILIES | answers.FAMILIES
SHARE_OF_TRAPPING = 0.2


def trial(rng):
    if rng.random() < SHARE_OF_TRAPPING:
        return trapping.trial(rng)
    name = rng.choice(list(FAMILIES))
    return offer(name, FAMILIES[name], rng)
