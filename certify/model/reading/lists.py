"""Lists as users give them: of values, of names, and of the shares of simplices."""

import re
from collections.abc import Iterable, Mapping, Set
from typing import Any

from certify.kernel.errors import InputError, quote

from .expressions import name_text


def is_sequence(value: object) -> bool:
    """True of lists, tuples, arrays and matrices; not of sets, whose order is arbitrary."""
    if getattr(value, "is_Matrix", False):
        return hasattr(value, "tolist")
    return (
        isinstance(value, Iterable)
        and not isinstance(value, str | bytes | Mapping | Set)
        and bool(getattr(value, "ndim", 1))
    )


def one_each(value: Any, count: int, where: str) -> list[Any]:
    """`count` values, from that many or from one that serves for all."""
    values = list(value) if is_sequence(value) else [value] * count
    if len(values) != count:
        raise InputError(f"{where}: expected one value or a list of {count}, not a list of {len(values)}")
    return values


def listed(value: Any) -> list[Any]:
    return list(value) if is_sequence(value) else [value]


def names_of(variables: Any, where: str) -> list[Any]:
    """Distinct names, from a list of strings or symbols or from one string such as "x, y"."""
    names = re.findall(r"[^,\s]+", variables) if isinstance(variables, str) else listed(variables)
    texts = [name_text(name, where) for name in names]
    if not names:
        raise InputError(f"{where}: there are no variables")
    if len(set(texts)) < len(texts):
        raise InputError(f"{where}: {quote(max(texts, key=texts.count))} is listed twice")
    return names


def simplex_groups(simplices: Any, where: str) -> list[list[Any]]:
    """The shares of each simplex. A flat list of names is one simplex."""
    groups = [names_of(shares, where) for shares in listed(simplices)]
    if groups and all(len(shares) == 1 for shares in groups):
        return [[name for (name,) in groups]]
    return groups


def by_rows(value: Any) -> Any:
    """A SymPy matrix as a list of rows, since iterating over it gives its entries. Anything else stays as it is."""
    return value.tolist() if getattr(value, "is_Matrix", False) else value
