"""The ways in which reading or replaying can end without a theorem."""

from collections.abc import Collection
from difflib import get_close_matches
from typing import Any, TypeVar

T = TypeVar("T")


class InputError(ValueError):
    """The input is malformed or past a stated limit."""


class Rejected(Exception):
    """A proof step does not establish what it must."""


class OutOfTime(Exception):
    """The time limit passed."""


def quote(text: object, limit: int = 60) -> str:
    """Foreign text as one short, printable line, so that it cannot pose as our output."""
    text = str(text)
    return repr(text if len(text) <= limit else text[:limit] + "...")


def suggest(word: str, choices: Collection[str]) -> str:
    close = get_close_matches(word[:60], choices, n=1) or [c for c in choices if c.lower() == word.lower()]
    return f"; did you mean {quote(close[0])}?" if close else ""


def expect(value: object, kind: type[T], where: str) -> T:
    if type(value) is not kind:
        names = {dict: "a table", list: "a list", str: "a string", bool: "true or false", int: "an integer"}
        raise InputError(f"{where}: expected {names[kind]}, not {quote(value)}")
    return value


def expect_table(
    value: object, where: str, required: Collection[str], optional: Collection[str] = ()
) -> dict[str, Any]:
    table = expect(value, dict, where)
    for key in table:
        if key not in required and key not in optional:
            raise InputError(f"{where}: unknown key {quote(key)}{suggest(key, [*required, *optional])}")
    for key in required:
        if key not in table:
            raise InputError(f"{where}: {quote(key)} is missing")
    return table


def require_at_most(count: float, limit: int, what: str, where: str) -> None:
    if count > limit:
        raise InputError(f"{where}: this is past the limit of {limit:,} {what}")


def expect_list(value: object, where: str, limit: int, what: str) -> list[Any]:
    require_at_most(len(entries := expect(value, list, where)), limit, what, where)
    return entries


def expect_pair(value: object, where: str) -> tuple[Any, Any]:
    if type(value) is not list or len(value) != 2:
        raise InputError(f"{where}: expected two values, as in [low, high]")
    return value[0], value[1]
