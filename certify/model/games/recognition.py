"""The game and the rule behind a statement. A guess counts only if expanding it gives that very statement."""

import inspect
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from certify.kernel.claims.statement import Statement
from certify.kernel.errors import InputError
from certify.kernel.expressions.calculus import is_independent
from certify.kernel.expressions.syntax import Term, parse
from certify.model.exact.sketch import names_used
from certify.model.reading.tables import FromSympy, Tables
from certify.numerics.shares import last_shares

from .arrays import Array, array_of
from .expansion import expand_game
from .learning import RULES

_OBJECTIVE = re.compile(r"[uL]([0-9]+)(?:_[0-9]+)?")


class Player(NamedTuple):
    """`objective` names a definition. With an `array`, that is the array's expectation under everyone's shares."""

    variables: tuple[str, ...]
    objective: str
    array: Array | None


class Recognised(NamedTuple):
    """The statement's system is exactly what `rule` gives for these players.

    `form` is "payoffs" or "losses". `options` are as in [learning], with names of the statement for values.
    `derived` are the definitions that only spell out the rule.
    """

    form: str
    players: list[Player]
    simplices: list[list[str]]
    rule: str
    options: dict[str, Any]
    derived: list[str]


def recognise(statement: Statement) -> Recognised | None:
    if not (players := _players(statement)):
        return None
    simplices = _simplices(statement, list(players.values()))
    form = "payoffs" if next(iter(players)).startswith("u") else "losses"
    for rule in RULES:
        options = dict(_options(statement, rule, list(players.values())))
        given = _tables(statement, form, players, simplices, {"rule": rule, **options})
        with suppress(InputError):
            tables, _ = expand_game(given, FromSympy(), {})
            if _agrees(statement, tables):
                known = [*given["definitions"], *players, *(x for own in players.values() for x in own)]
                derived = [name for name in tables["definitions"] if name not in known]
                return Recognised(form, _described(statement, players, simplices), simplices, rule, options, derived)
    return None


def _players(statement: Statement) -> dict[str, tuple[str, ...]]:
    """The variables in which each objective is differentiated, other than to shape another player's step."""
    terms = [term for name, term in statement.definitions.items() if not name.startswith("shaping_")]
    owners: dict[str, str] = {}
    for part in (part for term in [*statement.field.values(), *terms] for part in term.walk()):
        if part.kind == "call" and part.text == "diff" and part.parts[0].text in statement.definitions:
            owners.setdefault(part.parts[1].text, part.parts[0].text)
    numbers = {name: int(match[1]) for name in owners.values() if (match := _OBJECTIVE.fullmatch(name))}
    for last, others in _last_shares(statement).items():
        if others[0] in owners:
            owners[last] = owners[others[0]]
    variables = [name for name in [*statement.field, *statement.definitions] if name in owners]
    return {name: tuple(x for x in variables if owners[x] == name) for name in sorted(numbers, key=numbers.__getitem__)}


def _last_shares(statement: Statement) -> dict[str, list[str]]:
    """Those of a game, whose derivatives hold them fixed."""
    found = last_shares(statement)
    return {last: others for last, others in found.items() if is_independent(statement.definitions[last])}


def _simplices(statement: Statement, players: list[tuple[str, ...]]) -> list[list[str]]:
    computed = [list(own) for own in players if len(own) > 1 and statement.field.keys().isdisjoint(own)]
    return [*([*others, last] for last, others in _last_shares(statement).items()), *computed]


def _options(statement: Statement, rule: str, players: list[tuple[str, ...]]) -> Iterator[tuple[str, Any]]:
    _, *keys = inspect.signature(RULES[rule]).parameters
    for key in [*keys, "rates"]:
        each = {own[0]: f"{key}_{n}" for n, own in enumerate(players, 1)}
        if key == "bounds":
            bounds = {x: ends for x, term in statement.field.items() if (ends := _clipped_to(term)) != ["-inf", "inf"]}
            lasts = _last_shares(statement).values()
            if bounds := {x: ends for x, ends in bounds.items() if not any(x in others for others in lasts)}:
                yield key, bounds
        elif all(name in statement.abbreviations for name in each.values()):
            yield key, each
        elif key in statement.abbreviations:
            yield key, key


def _clipped_to(term: Term) -> list[str]:
    low, high = "-inf", "inf"
    if term[:2] == ("call", "Min"):
        term, high = term.parts[0], str(term.parts[1])
    if term[:2] == ("call", "Max"):
        low = str(term.parts[1])
    return [low, high]


def _tables(
    statement: Statement, form: str, players: dict[str, tuple[str, ...]], simplices: list[list[str]], learning: Tables
) -> Tables:
    data, variables = statement.data, {x for own in players.values() for x in own}
    payoffs = {", ".join(own): data["definitions"][name] for name, own in players.items()}
    rate = data.get("parameters", {}).get("rate") if statement.form == "map" else None
    pending = [*players, *re.findall(r"\w+", f"{learning} {rate}")]
    used: set[str] = set()
    while pending:
        if (name := pending.pop()) not in used and name not in variables:
            used.add(name)
            pending += statement.mentions.get(name, ())
    kept = used - players.keys()
    return {
        section: {name: text for name, text in data.get(section, {}).items() if name in kept}
        for section in ("parameters", "definitions")
    } | {
        "family": data.get("family", {}),
        form: payoffs,
        "learning": learning,
        "region": {"simplex": simplices},
        "claim": {} if rate is None else {"rate": rate},
    }


def _agrees(statement: Statement, tables: Tables) -> bool:
    lasts = _last_shares(statement)
    field = {x: parse(text) for x, text in tables.get(statement.form, {}).items() if x not in lasts}
    if field != statement.field:
        return False
    declared = statement.data.get("parameters", {}) | statement.data["definitions"]
    named = tables["parameters"] | tables["definitions"]
    return all(declared.get(name) == text for name, text in named.items())


def _described(statement: Statement, players: dict[str, tuple[str, ...]], simplices: list[list[str]]) -> list[Player]:
    shares, described = list(players.values()), []
    for name, own in players.items():
        is_finite = all(list(each) in simplices for each in shares)
        array = array_of(statement.definitions[name], shares) if is_finite else None
        if array is not None and not names_used(statement, set(array.entries)).isdisjoint(statement.field):
            array = None
        described.append(Player(own, name, array))
    return described
