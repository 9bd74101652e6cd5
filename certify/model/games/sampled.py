"""Learning from sampled actions in a matrix game, written out as noisy dynamics."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from certify.kernel.errors import InputError, expect_table, quote
from certify.kernel.expressions.numbers import write_number
from certify.kernel.expressions.syntax import Term, parse
from certify.model.exact.sketch import rational_value
from certify.model.reading.lists import listed, simplex_groups
from certify.model.reading.tables import FromSympy, Tables

from .arrays import array_of, expectation
from .learning import rule_name
from .names import Names
from .payoffs import read_player


class Player(NamedTuple):
    """Names for the probabilities, the indicators of the action drawn, and the reward. `payoffs` are all it can get."""

    shares: Sequence[str]
    actions: Sequence[str]
    reward: str
    payoffs: Sequence[Term]


class Learner(NamedTuple):
    """`scores` are the logits of a player's actions. `bounds` are those that the user may leave out."""

    dynamics: dict[str, str]
    scores: list[str]
    bounds: dict[str, list[str]]


def reinforce(player: Player, decay: str = "0", baseline: str = "0") -> Learner:
    """With two actions there is one logit, that of the first."""
    moving = player.shares[:1] if len(player.shares) == 2 else player.shares
    dynamics = {
        f"logit_{x}": f"({player.reward} - ({baseline}))*({a} - {x}) - ({decay})*logit_{x}"
        for x, a in zip(moving, player.actions, strict=False)
    }
    return Learner(dynamics, [*dynamics, "0"][: len(player.shares)], {})


def sampled_q_learning(player: Player, temperature: str) -> Learner:
    """Only the value of the action that was drawn moves, towards the reward."""
    pairs = zip(player.shares, player.actions, strict=True)
    dynamics = {f"Q_{x}": f"{a}*({player.reward} - Q_{x})" for x, a in pairs}
    values = list(map(rational_value, player.payoffs))
    known = [value for value in values if value is not None]
    ends = [write_number(min(known)), write_number(max(known))] if len(known) == len(values) else None
    return Learner(dynamics, [f"{q}/({temperature})" for q in dynamics], dict.fromkeys(dynamics, ends) if ends else {})


# Each rule, with the options that it needs and those that it may have.
SAMPLED_RULES: dict[str, tuple[Callable[..., Learner], Sequence[str], Sequence[str]]] = {
    "reinforce": (reinforce, (), ("decay", "baseline")),
    "sampled_q_learning": (sampled_q_learning, ("temperature",), ()),
}


def with_sampling(texts: Tables) -> Tables:
    """If the rule is a sampled one, replaces [payoffs] and [learning] by [noise], [definitions] and [dynamics]."""
    options = dict(texts.get("learning", {}))
    name = rule_name(str(options.pop("rule", "")))
    if name not in SAMPLED_RULES:
        return texts
    rule, needed, optional = SAMPLED_RULES[name]
    given = {
        key: str(parse(text, f"learning.{key}"))
        for key, text in expect_table(options, "learning", needed, optional).items()
    }
    region, names = dict(texts.get("region", {})), Names(texts, FromSympy())
    players = _players(texts, listed(region.pop("simplex", [])), name, names)
    names.sections |= {share: "payoffs" for player, _ in players for share in player.shares}
    if "temperature" in given:
        names.require_positive(given["temperature"], "learning.temperature")
    added: Tables = {"noise": {}, "definitions": {}, "dynamics": {}}
    for player, reward in players:
        learner = rule(player, **given)
        region = learner.bounds | region
        _require_bounds(player, learner, region)
        added["dynamics"] |= learner.dynamics
        added["definitions"] |= _policy(player.shares, learner.scores) | {player.reward: str(reward)}
        added["noise"][", ".join(player.actions)] = f"categorical({', '.join(player.shares)})"
    return _in_place_of_game(texts, added, name) | {"region": region}


def _in_place_of_game(texts: Tables, added: Tables, name: str) -> Tables:
    for section in "noise", "definitions":
        if taken := added[section].keys() & texts.get(section, {}).keys():
            raise InputError(f"{section}.{min(taken)}: the rule {name} needs this name; choose another")
        added[section] |= texts.get(section, {})
    return {key: table for key, table in texts.items() if key not in ("payoffs", "learning")} | added


def _players(texts: Tables, simplices: list[list[str]], rule: str, names: Names) -> list[tuple[Player, Term]]:
    """Each player, and the reward in terms of the actions drawn."""
    payoffs = {read_player(key, "payoffs"): text for key, text in texts.get("payoffs", {}).items()}
    arrays = [array_of(parse(text, "payoffs"), list(payoffs)) for text in payoffs.values()]
    entries = {entry for array in filter(None, arrays) for entry in array.entries}
    # A payoff that is not linear in each player's shares is no expectation of rewards.
    is_linear = all(names.used_in(entry).isdisjoint(shares) for entry in entries for shares in payoffs)
    groups = set(map(frozenset, simplex_groups(simplices, "region.simplex")))
    if not arrays or None in arrays or not is_linear or groups != set(map(frozenset, payoffs)):
        raise InputError(f"learning.rule: {rule} needs a matrix game, from [game] or Game.from_arrays")
    actions = [tuple(f"drew_{x}" for x in shares) for shares in payoffs]
    return [
        (Player(shares, own, f"reward{n}", array.entries), expectation(array.entries, actions))
        for n, (shares, own, array) in enumerate(zip(payoffs, actions, filter(None, arrays), strict=True), 1)
    ]


def _require_bounds(player: Player, learner: Learner, region: Tables) -> None:
    variables = quote(", ".join(learner.dynamics))
    if shares := region.keys() & set(player.shares):
        raise InputError(f"region.{min(shares)}: this rule moves {variables}; bound those, and use [avoid] for a share")
    if missing := learner.dynamics.keys() - region.keys():
        raise InputError(f"region: this rule moves {variables}; give bounds, as in {min(missing)} = [-2, 2]")


def _policy(shares: Sequence[str], scores: Sequence[str]) -> dict[str, str]:
    """A softmax, in which the last probability is what the others leave, so that the sum is plainly 1."""
    if len(shares) == 2:
        return {shares[0]: f"sigmoid({scores[0]} - {scores[1]})", shares[1]: f"1 - {shares[0]}"}
    policy = {}
    for k, (share, score) in enumerate(zip(shares, scores, strict=True)):
        others = " + ".join(f"exp({other} - {score})" for j, other in enumerate(scores) if j != k)
        policy[share] = f"1/(1 + {others})"
    return policy | {shares[-1]: " - ".join(["1", *shares[:-1]])}
