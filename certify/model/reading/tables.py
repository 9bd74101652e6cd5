"""File-shaped tables: their names, and every key and value made text."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from certify.kernel.errors import InputError, expect, quote

from .expressions import Formula, is_sympy, name_text, plain_text
from .lists import is_sequence

if TYPE_CHECKING:
    from .sympy_adapter import Translator

Tables = dict[str, Any]

MAX_TABLE_DEPTH = 8
FORMS = ("dynamics", "map", "utilities", "losses", "payoffs")
SETS = ("start", "avoid", "goal")
RUN_KEYS = ("converges", "steps", "until_exit")
NOISE_KEYS = ("probability", "schedule")
CLAIM_KEYS = ("rate", "strict", *RUN_KEYS, *NOISE_KEYS, "holds")
_SYSTEM = ("family", "parameters", "noise", "definitions", *FORMS, "learning", "targets")
SECTIONS = (*_SYSTEM, "region", *SETS, "claim", "hints")
WITHIN_BOUNDS = "within_bounds"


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
    """The tables with text for every number and expression, and bool for every truth value."""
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


def form_of(tables: Tables) -> str:
    """The table that holds the system."""
    return next(form for form in FORMS if form in tables)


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
        if type(value).__name__ in ("bool", "BooleanTrue", "BooleanFalse"):  # Python's, NumPy's or SymPy's
            return bool(value)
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


def check_pair(value: Any, where: str) -> None:
    if type(value) is list and len(value) == 2 and list not in map(type, value):
        return
    if type(value) is list and len(value) in (3, 4):
        raise InputError(
            f"{where}: expected [low, high] but found {len(value)} values; write decimals with a point, as in 0.5"
        )
    if type(value) is list and list in map(type, value) and (section := where.partition(".")[0]) in SETS:
        raise InputError(f"{where}: expected one range; for a union, give each part a table [[{section}]] of its own")
    advice = ' or "positive"' if where.startswith("family.") else ""
    raise InputError(f"{where}: expected two values, as in [low, high]{advice}, not {quote(value)}")


def uses_calculus(tables: object, forms: str = "diff|at") -> bool:
    """Whether any text in these nested tables and lists calls one of `forms`."""
    if isinstance(tables, dict | list):
        return any(uses_calculus(part, forms) for part in (tables.values() if isinstance(tables, dict) else tables))
    return isinstance(tables, str) and re.search(rf"\b(?:{forms})\s*\(", tables) is not None
