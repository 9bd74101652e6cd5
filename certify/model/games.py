"""Games: from payoffs and a learning rule to the dynamics that a theorem is about."""

from collections.abc import Mapping
from typing import Any

from certify.kernel.errors import InputError, expect, quote
from certify.kernel.expressions.syntax import parse

from .build import build_statement
from .expressions import is_sympy, name_text
from .learning import Rule
from .play import operand
from .problem import Problem, inequalities, region_table, run_tables
from .regions import names_of, simplex_groups
from .spelling import advising
from .tables import FromSympy, expression_text, is_sequence

MAX_ENTRIES = 1_000_000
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
        given = dict(payoffs=payoffs, losses=losses, parameters=parameters, definitions=definitions, family=family)
        self.tables = {section: table for section, table in given.items() if table is not None}

    @classmethod
    @advising()
    def from_arrays(cls, *payoffs: Any, names: Any = None, **tables: Any) -> "Game":
        """A finite game: `payoffs[n][i, j, ...]` is what player n gets when the players choose actions i, j, ...

        One matrix alone is a zero-sum game. With `names` x, y, ..., the probabilities are x1, x2, ..., y1, y2, ...
        Entries may be expressions in the `parameters`, `definitions` and `family` given as keywords.
        """
        if misplaced := tables.keys() - GAME_TABLES:
            raise InputError(
                f"{min(misplaced)}: from_arrays takes only {', '.join(GAME_TABLES)} and names; "
                "a claim's arguments go to problem(...)"
            )
        from_sympy = FromSympy()
        arrays = [_read_array(array, f"payoffs[{n}]", from_sympy) for n, array in enumerate(payoffs)]
        shapes = {shape for shape, _ in arrays}
        shape = shapes.pop() if len(shapes) == 1 else ()
        zero_sum = len(arrays) == 1 and len(shape) == 2
        if not shape or min(shape) < 2 or (len(shape) != len(arrays) and not zero_sum):
            raise InputError(
                "payoffs: give one array for each player, all of one shape, with one axis for each player and two or "
                f"more actions on each, as in from_arrays(A, B); the shapes are {quote([shape for shape, _ in arrays])}"
            )
        if names is None:
            names = list("xyz"[: len(shape)]) if len(shape) <= 3 else [f"p{n + 1}_" for n in range(len(shape))]
        if len(names := names_of(names, "names")) != len(shape):
            raise InputError(f"names: there are {len(names)} names for {len(shape)} players")
        players = [tuple(f"{name}{k + 1}" for k in range(size)) for name, size in zip(names, shape, strict=True)]
        expected = [_expectation(entries, players) for _, entries in arrays]
        if zero_sum:
            expected.append(f"-({expected[0]})")
        game = cls(dict(zip(players, expected, strict=True)), simplex=players, **tables)
        game._symbols = from_sympy.symbols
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
        strict: bool = True,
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
        """The claim that `region` traps the players when they learn by `rule`, whose options are the other keywords."""
        if not callable(rule) and (misplaced := options.keys() & GAME_TABLES):
            raise InputError(f"{min(misplaced)}: give this to Game(...), not to problem(...)")
        variables = [x for player in self.players for x in player]
        table = region_table(region, constraints, variables)
        groups = [*self.simplices, *simplex_groups(table.pop("simplex", []), "simplex")]
        symbols = [*self._symbols, *(share for group in groups for share in group if is_sympy(share))]
        named = [[name_text(share, "simplex") for share in group] for group in groups]
        if named:
            table["simplex"] = list({frozenset(group): group for group in named}.values())
        given = {"rate": rate, "converges": converges, "steps": steps, "until_exit": until_exit}
        claim = {key: value for key, value in given.items() if value is not None}
        if strict is not True:
            claim["strict"] = strict
        if holds is not None:
            claim["holds"] = inequalities(holds)
        tables = self.tables | {"learning": {"rule": rule, **options}, "region": table, "claim": claim}
        tables |= run_tables({"start": start, "avoid": avoid, "goal": goal}, hints, variables)
        return Problem.from_statement(build_statement(tables, symbols), expect(name, str, "name"))


def _read_array(array: Any, where: str, from_sympy: FromSympy) -> tuple[tuple[int, ...], list[str]]:
    """The shape, and the entries in row-major order. Going by rows keeps each float's own precision."""
    shape: tuple[int, ...] = ()
    if type(array).__name__ == "matrix":  # a row of a numpy.matrix is again a matrix
        array = array.A
    entries = [array.tolist() if getattr(array, "is_Matrix", False) else array]
    while entries and all(map(is_sequence, entries)):
        rows = [list(row) for row in entries]
        if len({len(row) for row in rows}) > 1:
            raise InputError(f"{where}: the rows have different lengths")
        if len(rows) * len(rows[0]) > MAX_ENTRIES:
            raise InputError(f"{where}: there are more than {MAX_ENTRIES:,} entries")
        shape, entries = (*shape, len(rows[0])), [entry for row in rows for entry in row]
    return shape, [operand(parse(expression_text(entry, where, from_sympy), where)) for entry in entries]


def _expectation(entries: list[str], players: list[tuple[str, ...]]) -> str:
    """Averages over one player's actions after another, from the last axis to the first."""
    for shares in reversed(players):
        rows = (entries[start : start + len(shares)] for start in range(0, len(entries), len(shares)))
        sums = (" + ".join(f"{u}*{x}" for u, x in zip(row, shares, strict=True) if u != "0") for row in rows)
        entries = [f"({text})" if text else "0" for text in sums]
    return entries[0]
