"""Every table and key in its place, or a message that says where it belongs."""

import re
from collections.abc import Iterator
from typing import Any

from certify.kernel.errors import InputError, quote, suggest

from .lists import listed
from .tables import CLAIM_KEYS, FORMS, NOISE_KEYS, RUN_KEYS, SECTIONS, SETS, WITHIN_BOUNDS, Tables, check_pair, form_of

_HOMES = {"rate": "claim", "strict": "claim", "noise": "claim", "constraints": "region", "simplex": "region"}
_FLAGS = {"claim": ("strict", "converges", "until_exit"), **dict.fromkeys(SETS, (WITHIN_BOUNDS,))}
# What other tools and papers call our tables.
_OTHER_NAMES = {
    **dict.fromkeys(("init", "initial", "initial_set", "x0"), "start"),
    **dict.fromkeys(("unsafe", "bad", "obstacle"), "avoid"),
    **dict.fromkeys(("target", "reach"), "goal"),
}


def check_layout(tables: Tables) -> None:
    """Refuses unknown tables, and keys that ended up under the wrong header."""
    _check_sections(tables)
    _check_form(tables)
    for section, table in tables.items():
        for key in table if section not in ("learning", *SETS) else ():
            if home := _home(tables, section, key):
                raise InputError(f"{section}.{key}: this key belongs {home}; move it there")
    _check_claim(tables.get("claim", {}), "utilities" in tables)
    for section, table in tables.items():
        for part in listed(table) if section != "learning" else ():
            _check_flags(section, part)


def _check_claim(claim: Tables, has_utilities: bool) -> None:
    if "noise" in claim and not has_utilities:
        raise InputError(
            "claim.noise: this goes with [utilities]. For noise in the dynamics, give a parameter a range, as in "
            "w = [-0.01, 0.01] under [parameters] or parameters={'w': (-0.01, 0.01)}, or a law, as in "
            "w = 'normal(0, 0.01)' under [noise], and add w to the formulas"
        )
    if type(claim.get("rate")) in (list, dict):
        raise InputError(
            'claim.rate: expected one value, not several. For a range, write rate = "h" and declare h = [low, high] '
            "in [family]; for one rate per player, scale each player's payoff or dynamics"
        )
    known = ("noise", "schedule", "subgaussian", "holds") if has_utilities else CLAIM_KEYS
    for key in claim:
        if key in SETS:
            raise InputError(f"claim.{key}: this is a table of its own; write [{key}], and then bounds or constraints")
        if key not in known:
            advice = suggest(key, known) or f"; the keys are {', '.join(known)}"
            raise InputError(f"claim: unknown key {quote(key)}{advice}")


def _check_flags(section: str, table: Tables) -> None:
    """Each flag is true or false, and nothing else is."""
    for key, value in table.items():
        where = f"{section}.{key}"
        if key in _FLAGS.get(section, ()):
            if type(value) is not bool:
                raise InputError(f"{where}: expected true or false, without quotes, not {quote(value)}")
        elif truths := [entry for entry in _leaves(value) if type(entry) is bool]:
            if key in ("constraints", "holds", "invariant"):
                raise InputError(
                    f"{where}: this is just {truths[0]}, not an inequality. Python or SymPy has already decided it, "
                    "perhaps from a symbol's assumptions or from ==; write it as a string, such as 'x >= 0'"
                )
            raise InputError(f"{where}: expected a number or an expression, not {str(truths[0]).lower()}")


def _check_sections(tables: Tables) -> None:
    for section, table in tables.items():
        if section in (*RUN_KEYS, *NOISE_KEYS):
            raise InputError(f"{section}: this is a key of [claim]; write it as {section} = ... there")
        if section in _HOMES and not (section == "noise" and type(table) is dict):
            raise InputError(f"{section}: this is a key of [{_HOMES[section]}]; write it as {section} = ... there")
        if section not in SECTIONS:
            if type(table) is not dict:
                advice = suggest(section, ["name"]) or "; put it under a header such as [parameters]"
                raise InputError(f"unknown key {quote(section)} above the first table{advice}")
            known, meant = [*SECTIONS, "game"], _OTHER_NAMES.get(section.lower(), section.lower())
            advice = suggest("targets" if meant == "goal" and "utilities" in tables else meant, known)
            advice = advice or f"; the tables are {', '.join(known)}"
            raise InputError(f"unknown table {quote(section)}{advice}")
        parts = table if section in SETS and type(table) is list else [table]
        if not parts or any(type(part) is not dict for part in parts):
            raise InputError(f"{section}: expected a table of names and values, as under a header [{section}]")


def _check_form(tables: Tables) -> None:
    forms = [form for form in FORMS if form in tables]
    keys = [*tables, *tables.get("claim", {})]
    needs_system = any(key in keys for key in ("learning", "targets", "rate", "strict", "noise", *SETS, *RUN_KEYS))
    if not forms and tables.get("region") and not needs_system:
        return
    if len(forms) != 1:
        found = f", not both [{forms[0]}] and [{forms[1]}]" if forms else ""
        raise InputError(f"give exactly one of [dynamics], [map], [losses], [payoffs] and [utilities]{found}")
    if "utilities" in tables and (extra := [key for key in keys if key in (*SETS, *RUN_KEYS)]):
        raise InputError(f"{extra[0]}: this is about runs of [dynamics], a [map] or a game, not of [utilities]")
    if "utilities" in tables and "noise" in tables:
        raise InputError("noise: with [utilities], write subgaussian = 0.1 or noise = 0.1 in [claim]")
    for section, owners in ("learning", ("losses", "payoffs")), ("targets", ("utilities",)):
        if section in tables and forms[0] not in owners:
            raise InputError(f"{section}: this table goes with [{'] or ['.join(owners)}], not with [{forms[0]}]")


def _home(tables: Tables, section: str, key: str) -> str | None:
    """Where a misplaced key belongs. A name that the problem uses is an ordinary name."""
    value = tables[section][key]
    if key == "holds":
        is_inequality = any("<" in text or ">" in text for text in _strings(value))
        return "under [claim]" if is_inequality and section != "claim" else None
    if section == "claim" and key not in _HOMES and any(key in tables.get(form, ()) for form in FORMS):
        return "under [region]"
    home = _HOMES.get(key, section)
    # Beside a trapping claim, an unused parameter called steps is harmless.
    if key in (*RUN_KEYS, *NOISE_KEYS) and (type(value) is bool or section == "region" or _is_about_runs(tables)):
        home = "claim"
    if (key != "name" and home == section) or (key == "noise" and "utilities" not in tables):
        return None
    if section != "claim" and key not in ("constraints", "simplex"):
        elsewhere = any(key in table for other, table in tables.items() if other != section)
        if elsewhere or any(re.search(rf"\b{key}\b", text) for text in _strings(tables)):
            return None
    return "above the first table" if key == "name" else f"under [{home}]"


def _is_about_runs(tables: Tables) -> bool:
    return any(key in (*SETS, *RUN_KEYS) for key in [*tables, *tables.get("claim", {})]) or "noise" in tables


def _leaves(value: Any) -> Iterator[Any]:
    if type(value) in (dict, list):
        for entry in value.values() if type(value) is dict else value:
            yield from _leaves(entry)
    else:
        yield value


def _strings(value: Any) -> Iterator[str]:
    return (leaf for leaf in _leaves(value) if type(leaf) is str)


def check_shapes(data: Tables) -> None:
    """Each entry of the kernel's tables is one value or a pair, as its place demands."""
    form = form_of(data)
    for name in data["region"]:
        if name not in data[form]:
            advice = suggest(name, [*data[form], "constraints", "simplex"]) or f"; give it an entry in [{form}]"
            raise InputError(f"region: {quote(name)} is not a variable{advice}")
    for section in "region", "parameters", "family":
        for name, value in data.get(section, {}).items():
            if type(value) is list or section == "region" or (section == "family" and value != "positive"):
                check_pair(value, f"{section}.{name if name.isprintable() else quote(name)}")
    for section in form, "noise", "definitions", "targets", "claim":
        for name, value in data.get(section, {}).items():
            if type(value) in (list, dict) and name.isprintable() and (section, name) != ("claim", "holds"):
                raise InputError(f"{section}.{name}: expected one value, not several; a range goes in [parameters]")
