"""Games: from payoffs and a learning rule to the dynamics that a theorem is about."""

import inspect
from collections.abc import Mapping
from typing import Any

from certify.kernel.errors import InputError, expect
from certify.model.games.arrays import finite_game
from certify.model.games.learning import Rule
from certify.model.games.markov import markov_game
from certify.model.games.play import Roles
from certify.model.reading.expressions import is_sympy, name_text
from certify.model.reading.lists import names_of, simplex_groups
from certify.model.reading.spelling import advising
from certify.model.reading.tables import NOISE_KEYS, FromSympy

from .build import build_statement
from .problem import Problem, claim_table, region_table, run_tables
from .regions import derived_in

GAME_TABLES = ("parameters", "definitions", "family")


class Game:
    """Give `payoffs` or `losses`: a dict from a player's variables to that player's expression.

    A key is a name, a SymPy symbol, a tuple of those or a string such as "a1, a2". `simplex` lists the groups of
    variables that are mixed strategies. The other arguments are as for `Problem`.
    """

    def __init__(
        self,
        payoffs: Mapping[Any, Any] | None = None,
        *,
        losses: Mapping[Any, Any] | None = None,
        simplex: Any = (),
        parameters: Mapping[Any, Any] | None = None,
        definitions: Mapping[Any, Any] | None = None,
        family: Mapping[Any, Any] | None = None,
    ) -> None:
        players = losses if payoffs is None else payoffs
        if not isinstance(players, Mapping) or (payoffs is not None and losses is not None):
            raise InputError("Game: give one dict, of payoffs or of losses; for arrays, use Game.from_arrays")
        self.players = [tuple(name_text(x, "Game") for x in names_of(key, "Game")) for key in players]
        self.simplices = simplex_groups(simplex, "simplex")
        self._symbols: list[Any] = []  # of SymPy input that is already text
        self._roles: Roles = {}
        given = dict(payoffs=payoffs, losses=losses, parameters=parameters, definitions=definitions, family=family)
        self.tables = {section: table for section, table in given.items() if table is not None}

    @property
    def variables(self) -> list[str]:
        return [x for player in self.players for x in player]

    @classmethod
    @advising()
    def from_arrays(cls, *payoffs: Any, names: Any = None, **tables: Any) -> "Game":
        """A finite game: `payoffs[n][i, j, ...]` is what player n gets when the players choose actions i, j, ...

        One matrix alone is a zero-sum game. With `names` x, y, ..., the probabilities are x1, x2, ..., y1, y2, ...
        Entries may be expressions in the `parameters`, `definitions` and `family` given as keywords.
        """
        _require_game_tables(tables, "from_arrays")
        from_sympy = FromSympy()
        expected = finite_game(payoffs, names, from_sympy, "payoffs")
        game = cls(expected, simplex=list(expected), **tables)
        game._symbols = from_sympy.symbols
        return game

    @classmethod
    @advising()
    def markov(
        cls,
        transitions: Any,
        rewards: Any,
        discount: Any,
        start: Any,
        policy: str = "softmax",
        *,
        names: Any = None,
        **tables: Any,
    ) -> "Game":
        """A Markov game, in which each payoff is the exact expected sum of discounted rewards.

        `transitions[s, a1, ..., an]` is a distribution over next states, `rewards[i][s, a1, ..., an]` is player i's
        reward, and `start` is a distribution over states. The variables are logits, or with `policy="direct"`
        probabilities. A player with two actions has one for each state, that of action 0.
        """
        _require_game_tables(tables, "markov")
        payoffs, simplices, definitions = markov_game(transitions, rewards, discount, start, policy, names)
        if not isinstance(own := tables.pop("definitions", None) or {}, Mapping):
            raise InputError("definitions: expected a dict from names to expressions")
        if taken := {name_text(name, "definitions") for name in own} & definitions.keys():
            raise InputError(f"definitions.{min(taken)}: the Markov game needs this name for its values")
        game = cls(payoffs, simplex=simplices, definitions={**own, **definitions}, **tables)
        shares = {share for simplex in simplices for share in simplex}
        game._roles = {x: "logit" if policy == "softmax" else "probability" for x in game.variables if x not in shares}
        return game

    @classmethod
    def from_nashpy(cls, game: Any, names: Any = None) -> "Game":
        if not hasattr(game, "payoff_matrices"):
            raise InputError(f"game: expected a nashpy.Game, not a value of type {type(game).__name__}")
        return cls.from_arrays(*game.payoff_matrices, names=names)

    @advising()
    def problem(
        self,
        rule: str | Rule = "gradient",
        *,
        region: Any = None,
        constraints: Any = None,
        rate: Any = None,
        strict: bool | None = None,
        holds: Any = None,
        start: Any = None,
        avoid: Any = None,
        goal: Any = None,
        converges: bool | None = None,
        steps: Any = None,
        until_exit: bool | None = None,
        hints: Mapping[str, Any] | None = None,
        name: str = "",
        **options: Any,
    ) -> Problem:
        """The claim that `region` traps the players when they learn by `rule`, whose options are the other keywords.

        `noise`, `schedule` and `probability` are as for `Problem`, unless the rule has an option of that name.
        """
        if not callable(rule) and (misplaced := options.keys() & GAME_TABLES):
            raise InputError(f"{min(misplaced)}: give this to Game(...), not to problem(...)")
        variables = self.variables
        table = region_table(region, constraints, variables)
        groups = [*self.simplices, *simplex_groups(table.pop("simplex", []), "simplex")]
        symbols = [*self._symbols, *(share for group in groups for share in group if is_sympy(share))]
        named = [[name_text(share, "simplex") for share in group] for group in groups]
        if named:
            table["simplex"] = list({frozenset(group): group for group in named}.values())
        random = _take_random(options, rule)
        noise = {"noise": random.pop("noise")} if "noise" in random else {}
        given = {"rate": rate, "converges": converges, "steps": steps, "until_exit": until_exit, "holds": holds}
        claim = claim_table(given | random | {"strict": strict})
        tables = self.tables | noise | {"learning": {"rule": rule, **options}, "region": table, "claim": claim}
        tables |= run_tables({"start": start, "avoid": avoid, "goal": goal}, hints, variables)
        statement = build_statement(tables, symbols, self._roles, derived_in(region))
        return Problem.from_statement(statement, expect(name, str, "name"))


def _take_random(options: dict[str, Any], rule: str | Rule) -> dict[str, Any]:
    """Removes from `options` those that describe random noise."""
    own = inspect.signature(rule).parameters if callable(rule) else {}
    keys = [*NOISE_KEYS, "noise"] if isinstance(options.get("noise"), Mapping) else NOISE_KEYS
    return {key: options.pop(key) for key in keys if key in options and key not in own}


def _require_game_tables(tables: Mapping[str, Any], method: str) -> None:
    if misplaced := tables.keys() - GAME_TABLES:
        raise InputError(
            f"{min(misplaced)}: {method} takes only {', '.join(GAME_TABLES)} and names; "
            "a claim's arguments go to problem(...)"
        )
