"""The Markov game behind a game's payoffs. A guess counts only if writing its values gives those very definitions."""

import re
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from flint import fmpq

from certify.kernel.claims.statement import Statement
from certify.kernel.errors import InputError
from certify.kernel.expressions.syntax import Term, parse
from certify.kernel.theorems.phrases import number
from certify.model.exact.sketch import rational_value
from certify.model.games.arrays import ZERO, Array, Shares, array_of
from certify.model.games.markov import markov_game
from certify.model.games.recognition import Recognised
from certify.model.reading.tables import uses_calculus


class MarkovGame(NamedTuple):
    """`rewards[s][n]` is player n's in state s, and `moves[s][t]` the probability of going from s to t.

    `definitions` are those that only work out the values.
    """

    stems: list[str]
    policy: str
    start: list[Term]
    rewards: list[list[Array]]
    moves: list[list[Array]]
    definitions: set[str]


def recognise_markov(statement: Statement, game: Recognised) -> MarkovGame | None:
    if "discount" not in statement.definitions or game.form != "payoffs":
        return None
    with suppress(InputError):
        guess = _guess(statement.definitions, [player.variables for player in game.players])
        transitions = np.moveaxis(_texts(guess.moves), 1, -1).tolist()
        rewards = np.swapaxes(_texts(guess.rewards), 0, 1).tolist()
        discount, start = str(statement.definitions["discount"]), list(map(str, guess.start))
        written = markov_game(transitions, rewards, discount, start, guess.policy, guess.stems)
        if list(written.payoffs) != [player.variables for player in game.players]:
            return None
        if written.simplices and not _keeps_to(written.simplices, statement, game):
            return None
        expected = written.definitions | {p.objective: written.payoffs[p.variables] for p in game.players}
        if all(statement.definitions.get(name) == parse(text) for name, text in expected.items()):
            return guess._replace(definitions=set(written.definitions))
    return None


def _keeps_to(simplices: list[Shares], statement: Statement, game: Recognised) -> bool:
    """Off the simplices the definitions are not the game's values, so no derivative may look there."""
    own = {name: text for name, text in statement.data["definitions"].items() if name not in game.derived}
    if game.rule == "q_learning" or uses_calculus(statement.data | {statement.form: {}, "definitions": own}):
        return False
    return all(list(shares) in game.simplices for shares in simplices)


def _texts(arrays: list[list[Array]]) -> np.ndarray:
    return np.array([[np.reshape(list(map(str, array.entries)), array.shape) for array in row] for row in arrays])


def _guess(definitions: dict[str, Term], players: list[Shares]) -> MarkovGame:
    stems = [re.sub("0(_0)?$", "", own[0]) for own in players]
    policy = "softmax" if f"p_{players[0][0]}" in definitions else "direct"
    states = range(sum(f"{stems[0]}{s}" in players[0] or f"{stems[0]}{s}_0" in players[0] for s in range(99)))
    if not states:
        raise InputError("the variables are not those of a Markov game")
    rewards, moves = [], []
    for s in states:
        shares = [_shares(f"{stem}{s}", own, policy) for stem, own in zip(stems, players, strict=True)]
        rewards.append([_array(definitions.get(f"reward{n}_{s}", ZERO), shares) for n in range(1, len(players) + 1)])
        discounted = [definitions.get(f"move{s}_{t}", ZERO) for t in states]
        onward = [_array(term.parts[-1] if term.parts else term, shares) for term in discounted]
        staying = [
            number(1 - sum(map(_value, each), fmpq(0))) for each in zip(*(a.entries for a in onward), strict=True)
        ]
        onward[s] = onward[s]._replace(entries=staying)
        moves.append(onward)
    return MarkovGame(stems, policy, [_start(definitions, s) for s in states], rewards, moves, set())


def _shares(variable: str, own: Shares, policy: str) -> Shares:
    prefix = "p_" if policy == "softmax" else ""
    if variable in own:
        return prefix + variable, f"not_{variable}"
    return tuple(prefix + name for name in own if name.startswith(f"{variable}_"))


def _array(term: Term, shares: list[Shares]) -> Array:
    if not all(shares) or (array := array_of(term, shares)) is None:
        raise InputError("this is no expectation")
    return array


def _value(term: Term) -> fmpq:
    if not term.is_rational(()) or (value := rational_value(term)) is None:
        raise InputError("this is no probability")
    return value


def _start(definitions: dict[str, Term], state: int) -> Term:
    """A state's probability at the start leads the first definition that uses it."""
    names = [*(f"move_start_{state}_via{k}" for k in range(state)), f"visits_start_{state}"]
    first = next((definitions[name] for name in names if name in definitions), ZERO)
    return first.parts[0] if first.parts and not first.parts[0].names() else ZERO
