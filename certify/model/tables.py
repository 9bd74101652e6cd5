"""File-shaped tables: every key and value made text, and every key in its place."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from typing import TYPE_CHECKING, Any, NamedTuple

from certify.kernel.errors import InputError, expect, expect_table, quote, suggest

from .expressions import Formula, expression_text, is_sympy, name_text

if TYPE_CHECKING:
    from .sympy_adapter import Translator

Tables = dict[str, Any]

MAX_TABLE_DEPTH = 8
FORMS = ("dynamics", "map", "utilities", "losses", "payoffs")
SECTIONS = ("family", "parameters", "definitions", *FORMS, "learning", "targets", "region", "claim")
_HOMES = {"rate": "claim", "strict": "claim", "noise": "claim", "constraints": "region", "simplex": "region"}


def as_text(tables: Mapping[str, Any]) -> tuple[Tables, dict[str, Any]]:
    """The tables with text for every number and expression, and the SymPy symbols that they held, by name."""
    reader = _Reader()
    shaped = reader.shape(tables, "", 0)
    if reader.translator is None:
        return reader.finish(shaped), {}
    prefix, taken = "part", " ".join([*reader.strings, *reader.translator.symbols])
    while re.search(f"{prefix}[0-9]", taken):
        prefix += "_"
    reader.translator.share(prefix)
    texts = reader.finish(shaped)
    if reader.translator.definitions:
        texts["definitions"] = expect(texts.get("definitions", {}), dict, "definitions") | reader.translator.definitions
    return texts, reader.translator.symbols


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
    def __init__(self) -> None:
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
        if is_boolean and (where.endswith("strict") or where.startswith("learning.")):
            return bool(value)
        if is_boolean and where.startswith("region.constraints"):
            raise InputError(
                f"{where}: this is just {value}, not an inequality. Python or SymPy has already decided it, perhaps "
                "from a symbol's assumptions or from ==; write it as a string, such as 'x >= 0'"
            )
        if is_sympy(value):
            self._sympy().add(value, where)
            return _Later(lambda: self._sympy().text(value, where))
        if where == "learning.rule" and callable(value):
            return value
        self.strings.append(expression_text(value, where))
        return self.strings[-1]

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

            self.translator = Translator()
        return self.translator


def check_layout(tables: Tables) -> None:
    """Refuses unknown tables, and keys that ended up under the wrong header."""
    for section, table in tables.items():
        if section in _HOMES:
            raise InputError(f"{section}: this is a key of [{_HOMES[section]}]; write it as {section} = ... there")
        if section not in SECTIONS:
            if type(table) is not dict:
                advice = suggest(section, ["name"]) or "; put it under a header such as [parameters]"
                raise InputError(f"unknown key {quote(section)} above the first table{advice}")
            advice = suggest(section.lower(), SECTIONS) or f"; the tables are {', '.join(SECTIONS)}"
            raise InputError(f"unknown table {quote(section)}{advice}")
        if type(table) is not dict:
            raise InputError(f"{section}: expected a table of names and values, as under a header [{section}]")
    forms = [form for form in FORMS if form in tables]
    if len(forms) != 1:
        found = f", not both [{forms[0]}] and [{forms[1]}]" if forms else ""
        raise InputError(f"give exactly one of [dynamics], [map], [losses], [payoffs] and [utilities]{found}")
    for section, owners in ("learning", ("losses", "payoffs")), ("targets", ("utilities",)):
        if section in tables and forms[0] not in owners:
            raise InputError(f"{section}: this table goes with [{'] or ['.join(owners)}], not with [{forms[0]}]")
    for section, table in tables.items():
        for key in table:
            if section != "learning" and (home := _home(tables, section, key)):
                raise InputError(f"{section}.{key}: this key belongs {home}; move it there")
    expect_table(tables.get("claim", {}), "claim", (), ["noise"] if "utilities" in tables else ["rate", "strict"])


def _home(tables: Tables, section: str, key: str) -> str | None:
    """Where a misplaced key belongs. A name that the problem uses is an ordinary name."""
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
    advice = ' or "positive"' * where.startswith("family.")
    raise InputError(f"{where}: expected two values, as in [low, high]{advice}, not {quote(value)}")
