"""File-shaped tables: every key and value made text, and every key in its place."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from certify.kernel.errors import InputError, expect, expect_table, quote, suggest

from .expressions import Formula, is_sympy, name_text, plain_text

if TYPE_CHECKING:
    from .sympy_adapter import Translator

Tables = dict[str, Any]

MAX_TABLE_DEPTH = 8
FORMS = ("dynamics", "map", "utilities", "losses", "payoffs")
SETS = ("start", "avoid", "goal")
RUN_KEYS = ("converges", "steps", "until_exit")
NOISE_KEYS = ("probability", "schedule")
_SYSTEM = ("family", "parameters", "noise", "definitions", *FORMS, "learning", "targets")
SECTIONS = (*_SYSTEM, "region", *SETS, "claim", "hints")
_FLAGS = ("claim.strict", "claim.converges", "claim.until_exit")
_HOMES = {"rate": "claim", "strict": "claim", "noise": "claim", "constraints": "region", "simplex": "region"}


@dataclass
class FromSympy:
    """What SymPy contributed to a problem. All of it is gathered here, so that no assumption goes unchecked."""

    symbols: list[Any] = field(default_factory=list)
    texts: set[str] = field(default_factory=set)


def expression_text(value: Any, where: str, from_sympy: FromSympy | None = None) -> str:
    """One value as text that stands alone. Without `from_sympy` to gather them, SymPy's symbols are refused."""
    if not is_sympy(value):
        return plain_text(value, where)
    reader = _Reader(from_sympy or FromSympy())
    text: str = reader.finish(reader.later(value, where))
    if from_sympy is None and reader.from_sympy.symbols:
        raise InputError(f"{where}: expected a number, not an expression in {quote(reader.from_sympy.symbols[0])}")
    return text


def as_text(tables: Mapping[str, Any], from_sympy: FromSympy) -> Tables:
    """The tables with text for every number and expression."""
    reader = _Reader(from_sympy)
    shaped = reader.shape(tables, "", 0)
    if reader.translator is not None:
        prefix, taken = "part", " ".join([*reader.strings, *reader.translator.symbols])
        while re.search(f"{prefix}[0-9]", taken):
            prefix += "_"
        reader.translator.share(prefix)
    texts: Tables = reader.finish(shaped)
    if reader.translator is not None and reader.translator.definitions:
        texts["definitions"] = expect(texts.get("definitions", {}), dict, "definitions") | reader.translator.definitions
        from_sympy.texts.update(reader.translator.definitions.values())
    return texts


def is_sequence(value: object) -> bool:
    """True of lists, tuples, arrays and matrices; not of sets, whose order is arbitrary."""
    if getattr(value, "is_Matrix", False):
        return hasattr(value, "tolist")
    return (
        isinstance(value, Iterable)
        and not isinstance(value, str | bytes | Mapping | Set)
        and bool(getattr(value, "ndim", 1))
    )


class _Later(NamedTuple):
    """SymPy's text waits for a second pass, when it is known which parts the expressions share."""

    text: Callable[[], str]


class _Reader:
    def __init__(self, from_sympy: FromSympy) -> None:
        self.from_sympy = from_sympy
        self.translator: Translator | None = None
        self.strings: list[str] = []

    def shape(self, value: Any, where: str, depth: int) -> Any:
        if depth > MAX_TABLE_DEPTH:
            raise InputError(f"{where}: lists or tables are nested more than {MAX_TABLE_DEPTH} deep")
        if isinstance(value, Mapping):
            return self._table(value, where, depth)
        if isinstance(value, Formula):
            parts = [self.shape(part, where, depth) for part in value.values]
            return _Later(lambda: value.pattern.format(*self.finish(parts)))
        if is_sequence(value):
            return [self.shape(entry, f"{where}[{k}]", depth + 1) for k, entry in enumerate(value, 1)]
        is_boolean = type(value).__name__ in ("bool", "BooleanTrue", "BooleanFalse")  # Python's, NumPy's or SymPy's
        if is_boolean and (where.endswith(("strict", "converges", "until_exit")) or where.startswith("learning.")):
            return bool(value)
        if where in _FLAGS:
            raise InputError(f"{where}: expected true or false, not {quote(value)}")
        if is_boolean and (".constraints" in where or where.startswith(("claim.holds", "hints.invariant"))):
            raise InputError(
                f"{where}: this is just {value}, not an inequality. Python or SymPy has already decided it, perhaps "
                "from a symbol's assumptions or from ==; write it as a string, such as 'x >= 0'"
            )
        if is_sympy(value):
            return self.later(value, where)
        if where == "learning.rule" and callable(value):
            return value
        self.strings.append(plain_text(value, where))
        return self.strings[-1]

    def later(self, expression: Any, where: str) -> _Later:
        def text() -> str:
            written = self._sympy().text(expression, where)
            self.from_sympy.texts.add(written)
            return written

        self._sympy().add(expression, where)
        return _Later(text)

    def finish(self, shaped: Any) -> Any:
        if type(shaped) is dict:
            return {key: self.finish(entry) for key, entry in shaped.items()}
        if type(shaped) is list:
            return list(map(self.finish, shaped))
        return shaped.text() if type(shaped) is _Later else shaped

    def _table(self, table: Mapping[Any, Any], where: str, depth: int) -> Tables:
        shaped = {}
        for key, entry in table.items():
            name = ", ".join(self._name(part, where) for part in (key if type(key) is tuple else [key]))
            place = f"{where}.{name if name.isprintable() and len(name) <= 64 else quote(name)}".removeprefix(".")
            if name in shaped:
                raise InputError(f"{place}: the name is given twice")
            self.strings.append(name)
            shaped[name] = self.shape(entry, place, depth + 1)
        return shaped

    def _name(self, key: Any, where: str) -> str:
        return self._sympy().declare(key, where) if is_sympy(key) else name_text(key, where)

    def _sympy(self) -> "Translator":
        if self.translator is None:
            from .sympy_adapter import Translator

            self.translator = Translator(self.from_sympy.symbols.append)
        return self.translator


def one_each(value: Any, count: int, where: str) -> list[Any]:
    """`count` values, from that many or from one that serves for all."""
    values = list(value) if is_sequence(value) else [value] * count
    if len(values) != count:
        raise InputError(f"{where}: expected one value or a list of {count}, not a list of {len(values)}")
    return values


def check_layout(tables: Tables) -> None:
    """Refuses unknown tables, and keys that ended up under the wrong header."""
    _check_sections(tables)
    _check_form(tables)
    for section, table in tables.items():
        for key in table if section not in ("learning", *SETS) else ():
            if home := _home(tables, section, key):
                raise InputError(f"{section}.{key}: this key belongs {home}; move it there")
    if "utilities" not in tables and "noise" in tables.get("claim", {}):
        raise InputError(
            "claim.noise: this goes with [utilities]. For noise in the dynamics, give a parameter a range, as in "
            "w = [-0.01, 0.01] under [parameters] or parameters={'w': (-0.01, 0.01)}, or a law, as in "
            "w = 'normal(0, 0.01)' under [noise], and add w to the formulas"
        )
    if type(tables.get("claim", {}).get("rate")) in (list, dict):
        raise InputError(
            'claim.rate: expected one value, not several. For a range, write rate = "h" and declare h = [low, high] '
            "in [family]; for one rate per player, scale each player's payoff or dynamics"
        )
    keys = ["noise", "schedule", "subgaussian"] if "utilities" in tables else ["rate", "strict", *RUN_KEYS, *NOISE_KEYS]
    expect_table(tables.get("claim", {}), "claim", (), [*keys, "holds"])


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
            advice = suggest(section.lower(), SECTIONS) or f"; the tables are {', '.join(SECTIONS)}"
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
    if key == "holds":
        is_inequality = any("<" in text or ">" in text for text in _strings(tables[section][key]))
        return "under [claim]" if is_inequality and section != "claim" else None
    if section == "claim" and key not in _HOMES and any(key in tables.get(form, ()) for form in FORMS):
        return "under [region]"
    if key != "name" and _HOMES.get(key, section) == section:
        return None
    if key == "noise" and "utilities" not in tables:
        return None
    if section != "claim" and key not in ("constraints", "simplex"):
        elsewhere = any(key in table for other, table in tables.items() if other != section)
        if elsewhere or any(re.search(rf"\b{key}\b", text) for text in _strings(tables)):
            return None
    return "above the first table" if key == "name" else f"under [{_HOMES[key]}]"


def _strings(value: Any) -> Iterator[str]:
    if type(value) is str:
        yield value
    elif type(value) in (dict, list):
        for entry in value.values() if type(value) is dict else value:
            yield from _strings(entry)


def check_pair(value: Any, where: str) -> None:
    if type(value) is list and len(value) == 2:
        return
    if type(value) is list and len(value) in (3, 4):
        raise InputError(
            f"{where}: expected [low, high] but found {len(value)} values; write decimals with a point, as in 0.5"
        )
    advice = ' or "positive"' if where.startswith("family.") else ""
    raise InputError(f"{where}: expected two values, as in [low, high]{advice}, not {quote(value)}")
