"""Arrays of payoffs, and their expectations under mixed strategies."""

from collections.abc import Mapping, Sequence
from itertools import islice
from math import prod
from typing import Any, NamedTuple

from certify.kernel.errors import InputError, quote, require_at_most
from certify.kernel.expressions.syntax import Term, parse
from certify.model.reading.lists import by_rows, is_sequence, names_of
from certify.model.reading.tables import FromSympy, expression_text

MAX_ENTRIES = 200_000  # in all the arrays of one game
ZERO, ONE = Term("number", "0"), Term("number", "1")

Shares = tuple[str, ...]


class Array(NamedTuple):
    """`entries` are in row-major order."""

    shape: tuple[int, ...]
    entries: list[Term]


def require_few_entries(count: float, where: str) -> None:
    require_at_most(count, MAX_ENTRIES, "entries in all the arrays of a game", where)


def read_arrays(arrays: Mapping[str, Any], from_sympy: FromSympy) -> list[Array]:
    """The keys say where each array was given. All are counted before any entry is read."""
    flattened, count = {}, 0
    for where, array in arrays.items():
        shape, entries = _flatten(array, where, count)
        flattened[where], count = (shape, entries), count + len(entries)
    return [Array(shape, _terms(entries, where, from_sympy)) for where, (shape, entries) in flattened.items()]


def _flatten(array: Any, where: str, earlier: int) -> tuple[tuple[int, ...], list[Any]]:
    """`earlier` entries were in the arrays before. Going by rows keeps each float's own precision."""
    shape: tuple[int, ...] = ()
    # A row of a numpy.matrix, or of a sparse one, is again a matrix.
    if type(array).__name__ == "matrix":
        array = array.A
    elif hasattr(array, "toarray"):
        require_few_entries(earlier + prod(array.shape), where)
        array = array.toarray()
    entries = [by_rows(array)]
    while entries and all(map(is_sequence, entries)):
        rows = [list(islice(entries[0], MAX_ENTRIES + 1))]
        require_few_entries(earlier + len(entries) * len(rows[0]), where)
        rows += map(list, entries[1:])
        if len({len(row) for row in rows}) > 1:
            raise InputError(f"{where}: the rows have different lengths")
        shape, entries = (*shape, len(rows[0])), [entry for row in rows for entry in row]
    return shape, entries


def _terms(entries: list[Any], where: str, from_sympy: FromSympy) -> list[Term]:
    texts = [expression_text(entry, where, from_sympy) for entry in entries]
    terms = {text: parse(text, where) for text in dict.fromkeys(texts)}
    return [terms[text] for text in texts]


def prefixes(names: Any, count: int) -> list[str]:
    """What the variables of each player begin with."""
    if names is None:
        return list("xyz"[:count]) if count <= 3 else [f"p{n + 1}_" for n in range(count)]
    if len(given := names_of(names, "names")) != count:
        raise InputError(f"names: there are {len(given)} names for {count} players")
    return list(map(str, given))


def finite_game(payoffs: Sequence[Any], names: Any, from_sympy: FromSympy, where: str) -> dict[Shares, str]:
    """Each player's shares and expected payoff. One matrix alone is a zero-sum game."""
    arrays = read_arrays({f"{where}[{n}]": array for n, array in enumerate(payoffs)}, from_sympy)
    shapes = [array.shape for array in arrays]
    if len(shapes) == 1 and len(shapes[0]) == 2:
        require_few_entries(2 * len(arrays[0].entries), where)
        arrays.append(Array(shapes[0], list(map(negated, arrays[0].entries))))
    if len(set(shapes)) != 1 or len(shapes[0]) != len(arrays) or min(shapes[0]) < 2:
        raise InputError(
            f"{where}: give one array for each player, all of one shape, with one axis for each player and two or "
            "more actions on each, as in from_arrays(A, B) or payoffs = [A, B], or payoffs = [A] for a zero-sum game; "
            f"the shapes are {quote(shapes)}"
        )
    stems = prefixes(names, len(arrays))
    players = [tuple(f"{stem}{k + 1}" for k in range(size)) for stem, size in zip(stems, shapes[0], strict=True)]
    return {own: str(expectation(array.entries, players)) for own, array in zip(players, arrays, strict=True)}


def negated(term: Term) -> Term:
    if term.kind == "sum" and term.text == "-":
        return term.parts[0]
    return term if term == ZERO else Term("sum", "-", (term,))


def expectation(entries: list[Term], players: Sequence[Shares]) -> Term:
    """Averages over one player's actions after another, from the last axis to the first."""
    for shares in reversed(players):
        entries = [_weighted(entries[k : k + len(shares)], shares) for k in range(0, len(entries), len(shares))]
    return entries[0]


def _weighted(row: list[Term], shares: Shares) -> Term:
    signs, parts = "", []
    for entry, share in zip(row, shares, strict=True):
        sign, size = ("-", entry.parts[0]) if entry.kind == "sum" and entry.text == "-" else ("+", entry)
        if size != ZERO:
            signs += sign
            parts.append(Term("name", share) if size == ONE else Term("product", "**", (size, Term("name", share))))
    if not parts:
        return ZERO
    return parts[0] if signs == "+" else Term("sum", signs, tuple(parts))


def array_of(payoff: Term, players: Sequence[Shares]) -> Array | None:
    """The array whose expectation is written exactly as `payoff`, if there is one."""
    entries = [payoff]
    for shares in players:
        if len(entries) * len(shares) > MAX_ENTRIES:
            return None
        entries = [entry for term in entries for entry in _row(term, shares)]
    if expectation(entries, players) != payoff:
        return None
    return Array(tuple(map(len, players)), entries)


def _row(term: Term, shares: Shares) -> list[Term]:
    row = dict.fromkeys(shares, ZERO)
    for sign, part in zip(term.text, term.parts, strict=True) if term.kind == "sum" else [("+", term)]:
        size, share = part.parts if part.kind == "product" and part.text == "**" else (ONE, part)
        if share.kind == "name" and share.text in row:
            row[share.text] = size if sign == "+" else Term("sum", "-", (size,))
    return list(row.values())
