"""The exact values of a discounted Markov game, as definitions.

States are eliminated one by one without subtraction, as in the algorithm of Grassmann, Taksar and Heyman. Each pivot
is the chance of leaving a state, by the discount or for another state, and so is plainly positive.
"""

from collections.abc import Sequence
from math import prod
from typing import Any, NamedTuple

from flint import fmpq

from certify.kernel.errors import InputError, quote
from certify.kernel.expressions.numbers import read_number, write_number
from certify.kernel.expressions.syntax import Term, parse
from certify.model.exact.sketch import rational_value
from certify.model.reading.expressions import operand
from certify.model.reading.tables import FromSympy, expression_text

from .arrays import Array, Shares, expectation, prefixes, read_arrays

MAX_STATES = 40
ROUNDING = fmpq(1, 10**6)  # by which float32 probabilities may miss a sum of 1


class Markov(NamedTuple):
    payoffs: dict[Shares, str]
    simplices: list[Shares]
    definitions: dict[str, str]


class _Row(NamedTuple):
    """From one state: the discounted weight of each other state, that of ending, and the players' rewards."""

    moves: dict[int, str]
    ending: str
    rewards: list[str]


def markov_game(transitions: Any, rewards: Any, discount: Any, start: Any, policy: str, names: Any) -> Markov:
    if policy not in ("softmax", "direct"):
        raise InputError(f'policy: must be "softmax" or "direct", not {quote(policy)}')
    moves, payments, first = _read(transitions, rewards, start)
    states, *actions, _ = moves.shape
    gamma = _number(parse(expression_text(discount, "discount"), "discount"), "discount")
    if not 0 <= gamma < 1:
        raise InputError(f"discount: must be at least 0 and less than 1, not {write_number(gamma)}")
    writer = _Writer(policy, prefixes(names, len(actions)), actions, states)
    size, rows = prod(actions), {}
    for s, shares in enumerate(writer.shares):
        onward = moves.entries[s * size * states : (s + 1) * size * states]
        chances = {t: str(expectation(onward[t::states], shares)) for t in range(states) if t != s}
        paid = [str(expectation(entries[s * size : (s + 1) * size], shares)) for entries in payments]
        rows[s] = _Row(
            {t: writer.name(f"move{s}_{t}", f"discount*({p})") for t, p in chances.items() if p != "0"},
            "(1 - discount)",
            [writer.name(f"reward{n}_{s}", reward) for n, reward in enumerate(paid, 1)],
        )
    entry = _Row({s: operand(p) for s, p in enumerate(first) if p.text != "0"}, "0", ["0" for _ in actions])
    values = writer.eliminate(rows, entry)
    definitions = {"discount": write_number(gamma)} | writer.definitions
    return Markov(dict(zip(writer.players, values, strict=True)), writer.simplices, definitions)


def _read(transitions: Any, rewards: Any, start: Any) -> tuple[Array, list[list[Term]], list[Term]]:
    from_sympy = FromSympy()
    moves, paid, first = read_arrays({"transitions": transitions, "rewards": rewards, "start": start}, from_sympy)
    if from_sympy.symbols:
        raise InputError("rewards: write an entry with parameters as a string, not with SymPy's symbols")
    if len(moves.shape) < 3 or moves.shape[0] != moves.shape[-1] or min(moves.shape[1:-1]) < 2:
        raise InputError(
            "transitions: expected the axes [state, each player's action, next state], with two or more actions for "
            f"each player; the shape is {moves.shape}"
        )
    states, *actions, _ = moves.shape
    if states > MAX_STATES:
        raise InputError(f"transitions: the game is past the limit of {MAX_STATES} states")
    if paid.shape != (len(actions), states, *actions):
        raise InputError(f"rewards: expected {len(actions)} arrays of shape {(states, *actions)}, not {paid.shape}")
    if first.shape != (states,):
        raise InputError(f"start: expected a probability for each of the {states} states")
    rows = (moves.entries[k : k + states] for k in range(0, len(moves.entries), states))
    moves = moves._replace(entries=[p for row in rows for p in _distribution(row, "transitions")])
    size = states * prod(actions)
    payments = [paid.entries[k : k + size] for k in range(0, len(paid.entries), size)]
    return moves, payments, _distribution(first.entries, "start")


def _number(term: Term, where: str) -> fmpq:
    if term.kind == "number":
        return read_number(term.text)
    if not term.is_rational(()) or (value := rational_value(term)) is None:
        raise InputError(f"{where}: expected a number or a fraction, not {quote(term)}")
    return value


def _distribution(row: list[Term], where: str) -> list[Term]:
    """Rounded probabilities are scaled to a sum of exactly 1."""
    values = [_number(term, where) for term in row]
    total = sum(values, fmpq(0))
    if min(values) < 0 or abs(total - 1) > ROUNDING:
        raise InputError(f"{where}: {quote(', '.join(map(str, row)))} are not probabilities that sum to 1")
    return [parse(write_number(value / total)) for value in values]


class _Writer:
    """`shares[s][n]` names the probabilities of player n's actions in state s."""

    def __init__(self, policy: str, stems: list[str], actions: list[int], states: int) -> None:
        self.definitions: dict[str, str] = {}
        self.simplices: list[Shares] = []
        self.shares: list[list[Shares]] = [[] for _ in range(states)]
        self.players: list[Shares] = []
        choose = self._softmax if policy == "softmax" else self._direct
        for stem, count in zip(stems, actions, strict=True):
            own: list[str] = []
            for s in range(states):
                variables = (f"{stem}{s}",) if count == 2 else tuple(f"{stem}{s}_{a}" for a in range(count))
                self.shares[s].append(choose(variables))
                own += variables
            self.players.append(tuple(own))

    def _direct(self, variables: Shares) -> Shares:
        if len(variables) == 1:
            return variables[0], self.name(f"not_{variables[0]}", f"1 - {variables[0]}")
        self.simplices.append(variables)
        return variables

    def _softmax(self, variables: Shares) -> Shares:
        first = variables[0]
        if len(variables) == 1:
            return self.name(f"p_{first}", f"sigmoid({first})"), self.name(f"not_{first}", f"sigmoid(-{first})")
        total = self.name(f"sum_{first}", " + ".join(f"exp({x})" for x in variables))
        return tuple(self.name(f"p_{x}", f"exp({x})/{total}") for x in variables)

    def name(self, name: str, formula: str) -> str:
        if not (term := parse(formula)).parts:
            return formula
        self.definitions[name] = str(term)
        return name

    def eliminate(self, rows: dict[int, _Row], entry: _Row) -> Sequence[str]:
        """The players' values from `entry`, a state that nothing leads to."""
        rows = rows | {-1: entry}
        for k in range(len(rows) - 1):
            gone = rows.pop(k)
            pivot = self.name(f"leave{k}", " + ".join([gone.ending, *gone.moves.values()]))
            for s, row in rows.items():
                if k in row.moves:
                    rows[s] = self._through(s, row, k, gone, pivot)
        return rows[-1].rewards

    def _through(self, s: int, row: _Row, k: int, gone: _Row, pivot: str) -> _Row:
        """The row of state `s`, once it passes straight through state `k`."""
        label = "_start" if s < 0 else s
        visits = self.name(f"visits{label}_{k}", f"{row.moves[k]}/{pivot}")

        def added(name: str, own: str, further: str) -> str:
            if further == "0":
                return own
            return self.name(f"{name}_via{k}", f"{own} + {visits}*{further}".removeprefix("0 + "))

        moves = {t: weight for t, weight in row.moves.items() if t != k}
        moves |= {t: added(f"move{label}_{t}", moves.get(t, "0"), p) for t, p in gone.moves.items() if t != s}
        pairs = enumerate(zip(row.rewards, gone.rewards, strict=True), 1)
        rewards = [added(f"reward{n}_{label}".replace("__", "_"), own, further) for n, (own, further) in pairs]
        return _Row(moves, "0" if s < 0 else added(f"end{s}", row.ending, gone.ending), rewards)
