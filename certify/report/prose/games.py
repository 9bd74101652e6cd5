"""A game and its rule in words. Only what `recognise` vouches for is named, and each formula is the statement's own."""

import json
import re
from collections.abc import Iterator
from itertools import product

from certify.kernel.claims.statement import Statement
from certify.kernel.expressions.syntax import Term
from certify.kernel.theorems.phrases import named, relation
from certify.model.games.arrays import Array
from certify.model.games.recognition import Recognised
from certify.report.tex.formulas import Typesetter, listed
from certify.report.tex.layout import Passage, folded, in_words, row_width
from certify.report.tex.widths import LINE

from .markov_recognition import MarkovGame, recognise_markov

RULES = {
    "gradient": "gradient {direction}",
    "projected_gradient": "projected gradient {direction}",
    "alternating": "alternating gradient {direction}",
    "extragradient": "the extragradient method",
    "optimistic": "optimistic gradient {direction}",
    "momentum": "the heavy-ball method",
    "adam": "Adam, uncorrected for bias,",
    "lola": "LOLA (learning with opponent-learning awareness)",
    "lookahead": "look-ahead gradient {direction}",
    "replicator": "the replicator dynamics",
    "multiplicative_weights": "exponential multiplicative weights",
    "logit": "the logit dynamics",
    "boltzmann_q": "the mean dynamics of Boltzmann Q-learning",
    "q_learning": "the mean dynamics of Q-learning on the values of actions",
}
# For each option, its noun and its usual letter.
OPTIONS = {
    "rate": ("rate", "eta"),
    "rates": ("relative rate", "rho"),
    "temperature": ("temperature", "tau"),
    "momentum": ("momentum", "beta"),
    "mutation": ("mutation rate", "mu"),
    "foresight": ("look-ahead", "alpha"),
}
NUMERALS = dict(enumerate("one two three four five six seven eight nine".split(), 1))
# A rule's steps with these prefixes read better written out than named.
WRITTEN_OUT = ("grad_", "weight_", "total_", "average_", "shaping_")


def _options(statement: Statement, game: Recognised) -> dict[str, list[str]]:
    """The names that hold each option's value. The formulas themselves show the bounds."""
    options = {key: value for key, value in game.options.items() if key != "bounds"}
    if statement.form == "map" and "rate" in statement.constants:
        options = {"rate": "rate"} | options
    return {key: list(value.values()) if isinstance(value, dict) else [value] for key, value in options.items()}


def aliases(statement: Statement, game: Recognised) -> dict[str, str]:
    options = _options(statement, game)
    letters = {name: name.replace(key, OPTIONS[key][1]) for key in options if key in OPTIONS for name in options[key]}
    return letters | ({"discount": "gamma"} if "discount" in statement.definitions else {})


def _only_among(statement: Statement, names: set[str], users: set[str]) -> set[str]:
    """Those of `names` that the statement needs for nothing but each other and `users`."""
    rest = {name: text for name, text in statement.data["definitions"].items() if name not in names | users}
    used = names.intersection(re.findall(r"\w+", json.dumps(statement.data | {"definitions": rest})))
    return names.difference(statement.needed_by(map(named, used)))


def inlined(statement: Statement, game: Recognised) -> dict[str, Term]:
    return {name: statement.definitions[name] for name in game.derived if name.startswith(WRITTEN_OUT)}


class GameProse:
    """`told` are the definitions and parameters that its sentences give, and `vectors` name a matrix game's shares."""

    def __init__(self, statement: Statement, game: Recognised, typesetter: Typesetter) -> None:
        self.statement, self.game, self.tex, self.names = statement, game, typesetter.tex, typesetter.names
        self.options = _options(statement, game)
        self.told = {player.objective for player in game.players}.union(*self.options.values())
        letters = {p.variables: letter for p in game.players if p.array and (letter := self.names.vector(p.variables))}
        self.vectors = letters if len(letters) == len(game.players) > 1 else {}
        # Its sentences speak of all states at once, which needs the variables to be set with subscripts.
        is_indexed = all(self.names(player.variables[0]).endswith("0}") for player in game.players)
        self.markov = recognise_markov(statement, game) if is_indexed else None
        if self.markov:
            self.told |= _only_among(statement, self.markov.definitions - {"discount"}, self.told) | {"discount"}

    def rule(self) -> str:
        direction = "ascent" if self.game.form == "payoffs" else "descent"
        rule = RULES.get(self.game.rule, self.game.rule.replace("_", " ")).format(direction=direction)
        options = [self._option(key, names) for key, names in self.options.items()]
        subject = "The players follow" if len(self.game.players) > 1 else "The player follows"
        return f"{subject} {rule} with {in_words(options)}." if options else f"{subject} {rule}."

    def _option(self, key: str, names: list[str]) -> str:
        values = ", ".join(folded([self._equation(name, False) for name in names], self.names.ours("i")))
        return f"{OPTIONS[key][0]} {values}" if key in OPTIONS else values

    def _equation(self, name: str, displayed: bool) -> str:
        return f"${self.tex(relation(named(name), '=', self.statement.abbreviations[name]), displayed)}$"

    def payoffs(self) -> Iterator[Passage]:
        players = self.game.players
        arrays = [player.array for player in players if player.array]
        vectors = list(self.vectors.values())
        tuples = [listed(map(self.names, player.variables)) for player in players]
        opening = f"Consider the {NUMERALS.get(len(players), len(players))}-player"
        if self.markov:
            yield from self._markov(opening, self.markov)
            return
        game = f"{opening} game with"
        if vectors:
            strategies = [f"${vector} = ({shares})$" for vector, shares in zip(vectors, tuples, strict=True)]
            lead = f"{game} mixed strategies {in_words(strategies)}, and {self.game.form}"
            yield from self._expectations(lead, arrays, vectors)
            return
        strategies = [own if len(p.variables) == 1 else f"({own})" for own, p in zip(tuples, players, strict=True)]
        yield Passage(
            f"{game} strategies", [f"${strategy}$" for strategy in strategies], ",", "the variables", "Players"
        )
        rows = [self._equation(player.objective, True) for player in players]
        yield Passage(f"and {self.game.form}", rows, ".", "as given", self.game.form.capitalize(), is_displayed=True)

    def _markov(self, opening: str, markov: MarkovGame) -> Iterator[Passage]:
        s, n, reward, move = map(self.names.ours, "snRP")
        start = {state: self.tex(p) for state, p in enumerate(markov.start) if p.text != "0"}
        origin = f"a state drawn from $({', '.join(map(self.tex, markov.start))})$".replace(", ", r", \allowbreak ")
        yield Passage(
            f"{opening} Markov game with states ${listed(f'{s}_{{{k}}}' for k in range(len(markov.start)))}$ "
            f"that starts in {f'${s}_{{{min(start)}}}$' if len(start) == 1 else origin}."
        )
        yield Passage(self._policies(markov))
        objectives = in_words([f"${self.names(player.objective)}$" for player in self.game.players])
        lead = (
            f"The payoffs {objectives} are the expected sums of rewards, discounted by "
            f"{self._equation('discount', False)}. With an index for each player's action, the rewards "
            f"${reward}^{{({n})}}$ of player ${n}$ and the transition probabilities that are not all $0$ are"
        )
        cases = list(zip(markov.rewards, markov.moves, strict=True))
        here = {f"{s}_{{{k}}}": case for k, case in enumerate(cases)}
        if all(case == cases[0] for case in cases):
            lead, here = f"{lead}, in every state ${s}$,", {s: cases[0]}
        arrays: dict[str, Array] = {}
        for state, (rewards, moves) in here.items():
            arrays |= {f"{reward}^{{({k})}}({state})": array for k, array in enumerate(rewards, 1)}
            possible = {k: array for k, array in enumerate(moves) if any(p.text != "0" for p in array.entries)}
            arrays |= {rf"{move}({s}_{{{k}}} \mid {state})": array for k, array in possible.items()}
        rows = [row for letter, array in arrays.items() for row in self._slices(letter, array)]
        yield Passage(lead, rows, ".", "those", "The Markov game", is_displayed=True)

    def _policies(self, markov: MarkovGame) -> str:
        s, k, a = map(self.names.ours, "ska")
        is_direct, clauses = markov.policy == "direct", []
        for n, (player, count) in enumerate(zip(self.game.players, markov.rewards[0][0].shape, strict=True), 1):
            stem = self.names(player.variables[0]).removesuffix("0}" if count == 2 else "0{,}0}")
            if count == 2:
                chance = f"{stem}{k}}}" if is_direct else rf"\operatorname{{sigmoid}}({stem}{k}}})"
                clauses.append(f"player {n} takes the first of two actions with probability ${chance}$")
            else:
                chance = f"${stem}{k},{a}}}$" if is_direct else rf"proportional to $\exp({stem}{k},{a}}})$"
                clauses.append(rf"player {n} takes action ${a} = 0, \dots, {count - 1}$ with probability {chance}")
        return f"In state ${s}_{{{k}}}$, {in_words(clauses)}."

    def _expectations(self, lead: str, arrays: list[Array], vectors: list[str]) -> Iterator[Passage]:
        letters = [self.names.ours(letter) for letter in "AB"]
        if len(arrays) > 2:
            letters = [f"{letters[0]}^{{({n})}}" for n in range(1, len(arrays) + 1)]
        shown = dict(zip(letters, arrays, strict=True))
        if len(arrays) == 2:
            forms = [rf"{vectors[0]}^{{\top}} {letter} {vectors[1]}" for letter in letters]
            if self._are_opposite(*arrays):
                forms, shown = [forms[0], f"-{forms[0]}"], {letters[0]: arrays[0]}
        else:
            indices = [self.names.ours(letter) for letter in "ijklmnopqrabcdefgh"[: len(arrays)]]
            shares = " ".join(f"{vector}_{{{index}}}" for vector, index in zip(vectors, indices, strict=True))
            forms = [rf"\sum_{{{','.join(indices)}}} {letter}_{{{' '.join(indices)}}}\,{shares}" for letter in letters]
        objectives = [self.names(player.objective) for player in self.game.players]
        rows = [f"${objective} = {form}$" for objective, form in zip(objectives, forms, strict=True)]
        n, stem = self.names.ours("n"), objectives[0].removesuffix("_{1}")
        if len(arrays) in (3, 4, 5) and objectives == [f"{stem}_{{{k}}}" for k in range(1, len(arrays) + 1)]:
            rows = [rf"${stem}_{{{n}}} = {forms[0].replace('{(1)}', f'{{({n})}}')}$"]
        yield Passage(lead, rows, ",", "as given", "Expectations", is_displayed=len(arrays) > 2)
        shape = r" \times ".join(map(str, arrays[0].shape))
        noun = f"the ${shape}$ entries of {in_words([f'${letter}$' for letter in shown])} are those"
        data = [row for letter, array in shown.items() for row in self._slices(letter, array)]
        yield Passage("where", data, ".", noun, self.game.form.capitalize(), is_displayed=True)

    def _are_opposite(self, first: Array, second: Array) -> bool:
        pairs = set(zip(first.entries, second.entries, strict=True))
        return all(self.tex(b) == self.tex(a if a.text == "0" else Term("sum", "-", (a,))) for a, b in pairs)

    def _slices(self, letter: str, array: Array) -> Iterator[str]:
        """A matrix for each choice of the players after the second, or its rows one by one if it is too large."""
        height, length, *others = array.shape if len(array.shape) > 1 else (1, *array.shape)
        texts = {entry: self.tex(entry) for entry in set(array.entries)}
        choices = list(product(*(range(1, count + 1) for count in others)))
        for k, choice in enumerate(choices):
            entries = [texts[entry] for entry in array.entries[k :: len(choices)]]
            rows = [entries[at : at + length] for at in range(0, len(entries), length)]
            rest = "".join(f",{action}" for action in choice)
            name = rf"{letter}_{{\cdot,\cdot{rest}}}" if choice else letter
            body = r" \\ ".join(" & ".join(row) for row in rows)
            matrix = rf"${name} = \left(\begin{{array}}{{@{{}}{'r' * length}@{{}}}}{body}\end{{array}}\right)$"
            if height <= 20 and row_width(matrix) <= LINE:
                yield matrix
            else:
                yield from (rf"${letter}_{{{n},\cdot{rest}}} = ({listed(row)})$" for n, row in enumerate(rows, 1))
