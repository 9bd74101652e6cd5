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


class PerPlayer(dict[str, str]):
    """An option that each player may set differently: for each variable, the value of its player."""


def gradient(play: Play) -> Formulas:
    return play.ascent()


def projected_gradient(play: Play, bounds: Any = None) -> Formulas:
    return _projected(play, play.gradient(), bounds)


def alternating(play: Play) -> Formulas:
    step: Formulas = {}
    for player in play.players:
        g = play.ascent(at=step, of=player, label=f"for_{player[0]}")
        step |= {x: play.define(f"{x}_next", f"{x} + {play.rate_of(x)}*{g[x]}") for x in player}
    return step


def extragradient(play: Play) -> Formulas:
    ahead = {x: play.define(f"{x}_ahead", f"{x} + {play.rate_of(x)}*{g}") for x, g in play.ascent().items()}
    return {x: f"{x} + {play.rate_of(x)}*{g}" for x, g in play.ascent(at=ahead, label="ahead").items()}


def optimistic(play: Play) -> Formulas:
    now, before = play.ascent(), play.ascent(at=play.previous(), label="prev")
    return {x: f"{x} + {play.rate_of(x)}*(2*{now[x]} - {before[x]})" for x in play.variables}


def momentum(play: Play, momentum: PerPlayer) -> Formulas:
    before = play.previous()
    return {x: f"{x} + {play.rate_of(x)}*{g} + {momentum[x]}*({x} - {before[x]})" for x, g in play.ascent().items()}


def adam(play: Play, beta1: PerPlayer, beta2: PerPlayer, epsilon: PerPlayer) -> Formulas:
    """Without the correction for bias, which fades with time."""
    _require_positive(play, epsilon, "epsilon")
    if play.simplices:
        raise InputError("learning.rule: adam does not keep a simplex; write the shares as a softmax of free variables")
    step: Formulas = {}
    for x, g in play.gradient().items():
        m, v = play.remember(f"m_{x}"), play.remember(f"v_{x}")
        step[m] = play.define(f"{m}_next", f"{beta1[x]}*{m} + (1 - {beta1[x]})*{g}")
        step[v] = play.define(f"{v}_next", f"{beta2[x]}*{v} + (1 - {beta2[x]})*{g}**2")
        step[x] = f"{x} + {play.rate_of(x)}*{step[m]}/(sqrt({step[v]}) + {epsilon[x]})"
    return step


def lola(play: Play, foresight: PerPlayer, bounds: Any = None) -> Formulas:
    """Each player also moves so as to turn the others' next steps to its own advantage."""
    direction = play.gradient()
    for player in play.players:
        gains, steps = play.gradient(player=player), _steps_of_others(play, player[0])
        for x in player if steps else ():
            shaping = " + ".join(f"{gains[y]}*diff({step}, {x})" for y, step in steps.items())
            direction[x] = f"({direction[x]} + {foresight[x]}*{play.define(f'shaping_{x}', shaping)})"
    return _moved(play, direction, bounds)


def lookahead(play: Play, foresight: PerPlayer, bounds: Any = None) -> Formulas:
    """Each player follows its gradient at the point that the others' next steps lead to."""
    g: Formulas = {}
    for player in play.players:
        x = player[0]
        ahead = {y: f"{y} + {foresight[x]}*{step}" for y, step in _steps_of_others(play, x).items()}
        named = {y: play.define(f"{y}_ahead", formula) for y, formula in ahead.items()}
        g |= play.gradient(at=named, of=player, label=f"for_{x}")
    return _moved(play, g, bounds)


def replicator(play: Play, mutation: PerPlayer | None = None) -> Formulas:
    field: Formulas = {}
    for payoffs in play.strategies():
        field |= _replicate(play, payoffs)
        if mutation is not None:
            field |= {x: f"{field[x]} + {mutation[_first(payoffs)]}*(1/{len(payoffs)} - {x})" for x in payoffs}
    return field


def multiplicative_weights(play: Play) -> Formulas:
    step: Formulas = {}
    for payoffs in play.strategies():
        rate = play.rate_of(_first(payoffs))
        step |= _normalise(play, {x: f"{x}*exp({rate}*{u})" if u != "0" else x for x, u in payoffs.items()})
    return step


def logit(play: Play, temperature: PerPlayer) -> Formulas:
    _require_positive(play, temperature, "temperature")
    response: Formulas = {}
    for payoffs in play.strategies():
        response |= _softmax(play, payoffs, temperature[_first(payoffs)])
    return {x: f"{share} - {x}" for x, share in response.items()}


def boltzmann_q(play: Play, temperature: PerPlayer) -> Formulas:
    _require_positive(play, temperature, "temperature")
    field: Formulas = {}
    for payoffs in play.strategies():
        own = temperature[_first(payoffs)]
        field |= _replicate(play, {x: f"({u} - {own}*log({x}))" for x, u in payoffs.items()})
    return field


def q_learning(play: Play, temperature: PerPlayer) -> Formulas:
    """The state is the value q of each action, and the shares are the softmax of those values."""
    _require_positive(play, temperature, "temperature")
    field: Formulas = {}
    policy: Formulas = {}
    for payoffs in play.strategies():
        values = {x: play.remember(f"q_{x}", of=x) if x in play.variables else "0" for x in payoffs}
        policy |= _softmax(play, values, temperature[_first(payoffs)])
        for x in (x for x in payoffs if x in play.variables):
            field[values[x]] = f"{payoffs[x]} - {values[x]}"
    play.replace({x: policy[x] for x in play.variables})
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
        adam,
        lola,
        lookahead,
        replicator,
        multiplicative_weights,
        logit,
        boltzmann_q,
        q_learning,
    )
}


def rule_name(written: str) -> str:
    return "_".join(written.lower().replace("-", " ").split())


def _first(payoffs: Formulas) -> str:
    return next(iter(payoffs))


def _require_positive(play: Play, option: PerPlayer, name: str) -> None:
    for formula in dict.fromkeys(option.values()):
        play.names.require_positive(formula, f"learning.{name}")


def _steps_of_others(play: Play, x: str) -> Formulas:
    return play.ascent(of=[y for y in play.variables if y not in play.player(x)])


def _moved(play: Play, direction: Formulas, bounds: Any) -> Formulas:
    """F without `bounds`, and with them the projected step."""
    return play.tangent(direction) if bounds is None else _projected(play, direction, bounds)


def _projected(play: Play, direction: Formulas, bounds: Any) -> Formulas:
    free = {x: f"{x} + {play.rate_of(x)}*{direction[x]}" for x in play.variables}
    step: Formulas = {}
    for shares in play.simplices:
        step |= _onto_simplex(play, {x: play.define(f"{x}_free", free.pop(x)) for x in shares})
    return step | _onto_box(play, free, bounds)


def _softmax(play: Play, values: Formulas, temperature: str) -> Formulas:
    return _normalise(play, {x: f"exp({u}/{temperature})" if u != "0" else "1" for x, u in values.items()})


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
    total = play.define(f"total_{_first(weights)}", " + ".join(named.values()))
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
                clipped[x] = f"{limit}({clipped[x]}, {play.names.read(end, 'learning.bounds')})"
        if ends[0] != "-inf" and ends[1] != "inf":
            widths[f"{ends[1]} - ({ends[0]})"] = None
    for width in widths:
        play.names.require_positive(width, "learning.bounds: high - low")
    return clipped
