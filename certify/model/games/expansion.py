"""A game and its learning rule, written out as dynamics."""

import inspect
from collections.abc import Mapping
from typing import Any

from certify.kernel.errors import InputError, expect, expect_table, quote, suggest
from certify.kernel.expressions.syntax import Term, parse, parse_inequality
from certify.model.reading.expressions import operand
from certify.model.reading.lists import listed
from certify.model.reading.tables import FromSympy, Tables

from .learning import RULES, PerPlayer, Rule, rule_name
from .play import Play, Roles
from .sampled import SAMPLED_RULES


def expand_game(tables: Tables, from_sympy: FromSympy, roles: Roles) -> tuple[Tables, Play]:
    """Replaces [losses] or [payoffs], and [learning], by [dynamics] or [map] with the definitions that they need."""
    form = "losses" if "losses" in tables else "payoffs"
    options = dict(tables.get("learning", {}))
    rule = _find_rule(options.pop("rule", "gradient"))
    play = Play(tables, form, from_sympy, roles)
    # A user's rule may hand a formula to SymPy, which would read diff(u1, x) as 0.
    play.names_gradients = rule not in RULES.values()
    if "rates" in options and "rates" not in inspect.signature(rule).parameters:
        play.relative_rates = _per_player(play, "rates", options.pop("rates"))
        for relative in dict.fromkeys(play.relative_rates.values()):
            play.names.require_positive(relative, "learning.rates")
    field = play.names.inlined(_read_field(play, rule(play, **_read_options(play, rule, options))))
    cuts = enumerate(listed(play.region.get("constraints", [])), 1)
    slacks = [parse_inequality(text, f"region.constraints[{k}]").slack() for k, text in cuts]
    definitions = play.names.kept_for([*field.values(), *slacks, *play.payoffs.objectives.values()])
    changed = {
        "parameters": dict(play.names.parameters),
        "definitions": {name: str(term) for name, term in definitions.items()},
        "map" if play.uses_rate else "dynamics": {name: str(term) for name, term in field.items()},
        "region": play.region,
        "claim": play.claim,
    }
    return {key: table for key, table in tables.items() if key not in (form, "learning")} | changed, play


def _find_rule(rule: Any) -> Rule:
    if callable(rule):
        return rule  # type: ignore[no-any-return]
    if (name := rule_name(expect(rule, str, "learning.rule"))) not in RULES:
        known = [*RULES, *SAMPLED_RULES]
        advice = suggest(name, known) or f"; the rules are {', '.join(known)}"
        raise InputError(f"learning.rule: unknown rule {quote(rule)}{advice}")
    return RULES[name]


def _read_options(play: Play, rule: Rule, options: dict[str, Any]) -> dict[str, Any]:
    if "rate" in options:
        raise InputError("learning.rate: the rate is stated once, in [claim]")
    arguments = list(inspect.signature(rule).parameters.values())
    if not arguments or any(p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) for p in arguments[1:]):
        raise InputError("learning.rule: a rule takes a Play and then each option by name, as in rule(play, decay)")
    accepted = arguments[1:]
    names = [p.name for p in accepted]
    if "noise" in options and "noise" not in names:
        raise InputError(
            "learning.noise: the rule has no such option. Give a parameter a range, as in w = [-0.01, 0.01], and add "
            "w*x to the payoff of the player who moves x"
        )
    try:
        expect_table(options, "learning", [p.name for p in accepted if p.default is p.empty], names)
    except InputError as error:
        raise InputError(f"{error} (this rule's options: {', '.join(names) or 'none'})") from None
    kinds = {p.name: p.annotation for p in accepted}
    return {key: _read_option(play, key, value, kinds[key]) for key, value in options.items()}


def _read_option(play: Play, key: str, value: Any, kind: object) -> Any:
    if kind in (PerPlayer, PerPlayer | None):
        return _per_player(play, key, value)
    if isinstance(value, str):
        return play.names.operand(value, f"learning.{key}")
    if kind in (str, str | None):
        raise InputError(f"learning.{key}: expected one number or formula, not {quote(value)}")
    return _bracketed(play, value)


def _per_player(play: Play, key: str, value: Any) -> PerPlayer:
    """One value for all, or a table from a variable of each player to that player's own."""
    where = f"learning.{key}"
    if isinstance(value, str):
        return PerPlayer(dict.fromkeys(play.variables, play.names.option(key, value)))
    if not isinstance(value, dict):
        example = ", ".join(f"{player[0]} = ..." for player in play.players[:3])
        raise InputError(
            f"{where}: expected one value, or one for each player as in {{{example}}}. For a range, write "
            f'{key} = "c" and declare c = [low, high] in [family]'
        )
    given: dict[tuple[str, ...], Any] = {}
    for names, formula in value.items():
        if (player := play.player(names, where)) in given:
            raise InputError(f"{where}: the player of {player[0]} has two values")
        given[player] = formula
    values = PerPlayer()
    for n, player in enumerate(play.players, 1):
        if player not in given:
            raise InputError(f"{where}: the player of {player[0]} has no value")
        values |= dict.fromkeys(player, play.names.option(f"{key}_{n}", expect(given[player], str, where)))
    return values


def _bracketed(play: Play, value: Any) -> Any:
    """A list or table in which each formula can stand anywhere. Other text, such as "-inf", stays as it is."""
    if isinstance(value, list):
        return [_bracketed(play, entry) for entry in value]
    if isinstance(value, dict):
        return {key: _bracketed(play, entry) for key, entry in value.items()}
    try:
        return play.names.operand(value, "learning")
    except InputError:
        return value


def _read_field(play: Play, formulas: object) -> dict[str, Term]:
    if not isinstance(formulas, Mapping):
        raise InputError(f"learning.rule: a rule returns one formula for each variable, not {quote(formulas)}")
    given = {x: text for x, text in play.memory.items() if text} | play.names.keyed(formulas, "learning.rule")
    expect_table(given, "learning.rule", play.state, play.formula_keys())
    if any(play.memory.values()) and not play.uses_rate:
        raise InputError("learning.rule: a rule that uses play.previous() gives the next state, so it uses play.rate")
    field = {x: play.names.read(given[x], f"learning.rule: {x}") for x in play.state}
    if play.relative_rates and not play.uses_rate:
        if unowned := field.keys() - play.relative_rates.keys():
            raise InputError(f"learning.rates: say whose rate {min(unowned)} has, as in play.remember(name, of=x)")
        return {x: parse(f"{play.relative_rates[x]}*{operand(term)}") for x, term in field.items()}
    return field
