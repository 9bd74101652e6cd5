"""Learning rules. Each gives F, in x <- x + rate*F(x), or the next state if it uses `play.rate` itself.

A rule's keyword arguments are its options in [learning].
"""

from collections.abc import Callable, Mapping
from itertools import combinations
from typing import Any

from certify.kernel.errors import InputError, expect_pair, expect_table

from .play import Play

Formulas = dict[str, str]
Rule = Callable[..., Mapping[str, Any]]

# The projection onto a simplex is written with one term per subset of the shares.
MAX_PROJECTED_SHARES = 8


def gradient(play: Play) -> Formulas:
    return play.ascent()


def projected_gradient(play: Play, bounds: Any = None) -> Formulas:
    g = play.gradient()
    free = {x: f"{x} + {play.rate}*{g[x]}" for x in play.variables}
    step: Formulas = {}
    for shares in play.simplices:
        step |= _onto_simplex(play, {x: play.define(f"{x}_free", free.pop(x)) for x in shares})
    return step | _onto_box(play, free, bounds)


def alternating(play: Play) -> Formulas:
    step: Formulas = {}
    for player in play.players:
        g = play.ascent(at=step, of=player, label=f"for_{player[0]}")
        step |= {x: play.define(f"{x}_next", f"{x} + {play.rate}*{g[x]}") for x in player}
    return step


def extragradient(play: Play) -> Formulas:
    ahead = {x: play.define(f"{x}_ahead", f"{x} + {play.rate}*{g}") for x, g in play.ascent().items()}
    return {x: f"{x} + {play.rate}*{g}" for x, g in play.ascent(at=ahead, label="ahead").items()}


def optimistic(play: Play) -> Formulas:
    now, before = play.ascent(), play.ascent(at=play.previous(), label="prev")
    return {x: f"{x} + {play.rate}*(2*{now[x]} - {before[x]})" for x in play.variables}


def momentum(play: Play, momentum: str) -> Formulas:
    before = play.previous()
    return {x: f"{x} + {play.rate}*{g} + {momentum}*({x} - {before[x]})" for x, g in play.ascent().items()}


def replicator(play: Play, mutation: str | None = None) -> Formulas:
    field: Formulas = {}
    for payoffs in play.strategies():
        field |= _replicate(play, payoffs)
        if mutation is not None:
            field |= {x: f"{field[x]} + {mutation}*(1/{len(payoffs)} - {x})" for x in payoffs}
    return field


def multiplicative_weights(play: Play) -> Formulas:
    strategies = play.strategies()
    rate = play.rate  # read even if every payoff is 0, since that makes the result a map
    step: Formulas = {}
    for payoffs in strategies:
        step |= _normalise(play, {x: f"{x}*exp({rate}*{u})" if u != "0" else x for x, u in payoffs.items()})
    return step


def logit(play: Play, temperature: str) -> Formulas:
    play.require_positive(temperature, "learning.temperature")
    response: Formulas = {}
    for payoffs in play.strategies():
        response |= _normalise(play, {x: f"exp({u}/{temperature})" if u != "0" else "1" for x, u in payoffs.items()})
    return {x: f"{share} - {x}" for x, share in response.items()}


def boltzmann_q(play: Play, temperature: str) -> Formulas:
    play.require_positive(temperature, "learning.temperature")
    field: Formulas = {}
    for payoffs in play.strategies():
        field |= _replicate(play, {x: f"({u} - {temperature}*log({x}))" for x, u in payoffs.items()})
    return field


RULES: dict[str, Rule] = {
    rule.__name__: rule
    for rule in (
        gradient,
        projected_gradient,
        alternating,
        extragradient,
        optimistic,
        momentum,
        replicator,
        multiplicative_weights,
        logit,
        boltzmann_q,
    )
}


def _replicate(play: Play, fitness: Formulas) -> Formulas:
    """Each share grows by how far its fitness is above the average."""
    first, second, *more = fitness
    if not more:
        lead = fitness[first] if fitness[second] == "0" else f"{fitness[first]} - {fitness[second]}"
        return {first: f"{first}*{second}*({lead})", second: f"-{first}*{second}*({lead})"}
    average = play.define(f"average_{first}", " + ".join(f"{x}*{u}" for x, u in fitness.items()))
    return {x: f"{x}*({u} - {average})" for x, u in fitness.items()}


def _normalise(play: Play, weights: Formulas) -> Formulas:
    named = {x: play.define(f"weight_{x}", weight) if x in play.variables else weight for x, weight in weights.items()}
    total = play.define(f"total_{next(iter(weights))}", " + ".join(named.values()))
    return {x: f"{weight}/{total}" for x, weight in named.items()}


def _onto_simplex(play: Play, point: Formulas) -> Formulas:
    """The nearest point is Max(y - shift, 0), where shift is the largest (sum(y) - 1)/size over subsets of y."""
    if len(point) > MAX_PROJECTED_SHARES:
        raise InputError(f"region.simplex: projected_gradient takes at most {MAX_PROJECTED_SHARES} shares in each")
    subsets = (subset for size in range(len(point)) for subset in combinations(point.values(), size + 1))
    shifts = ", ".join(f"({' + '.join(subset)} - 1)/{len(subset)}".removesuffix("/1") for subset in subsets)
    shift = play.define(f"shift_{next(iter(point))}", f"Max({shifts})")
    *others, last = point
    step = {x: f"Max({point[x]} - {shift}, 0)" for x in others}
    return step | {last: " - ".join(["1", *step.values()])}


def _onto_box(play: Play, point: Formulas, bounds: Any) -> Formulas:
    if bounds is None and point:
        raise InputError("learning: 'bounds' is missing; give the actions to project onto, as in bounds = [0, 1]")
    if not isinstance(bounds, dict):
        if bounds is not None and not point:
            raise InputError("learning.bounds: every variable is in a simplex, and is projected onto that")
        bounds = dict.fromkeys(point, bounds)
    clipped = dict(point)
    widths: dict[str, None] = {}
    for x, pair in expect_table(bounds, "learning.bounds", (), point).items():
        ends = expect_pair(pair, "learning.bounds")
        for limit, end, infinity in zip(("Max", "Min"), ends, ("-inf", "inf"), strict=True):
            if end != infinity:
                clipped[x] = f"{limit}({clipped[x]}, {play.read(end, 'learning.bounds')})"
        if ends[0] != "-inf" and ends[1] != "inf":
            widths[f"{ends[1]} - ({ends[0]})"] = None
    for width in widths:
        play.require_positive(width, "learning.bounds: high - low")
    return clipped
