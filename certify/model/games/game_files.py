"""The table [game]: arrays of payoffs, or a Gambit file that holds them."""

import re
from codecs import BOM_UTF8
from io import BytesIO
from math import prod
from pathlib import Path
from typing import Any

from certify.kernel.errors import InputError, expect, expect_table, quote
from certify.model.reading.lists import listed
from certify.model.reading.tables import FORMS, FromSympy, Tables
from certify.runtime.storage import read_bytes

from .arrays import finite_game, require_few_entries

MAX_GAMBIT_BYTES = 32_000_000
_LABEL = re.compile(rb'"(?:\\.|[^"\\])*+"', re.S)
# With "s" for each label: the players, and then either the numbers of their strategies or a list of labels for each.
_STRATEGIES = re.compile(rb"[^{]*\{[^}]*\}\s*\{((?:[^{}]|\{[^{}]*\})*+)\}")


def with_payoffs(tables: Tables, folder: Path) -> Tables:
    """The tables of a problem file in `folder`, with [payoffs] and the players' simplices in place of [game]."""
    if "game" not in tables:
        return tables
    if others := [form for form in FORMS if form in tables]:
        raise InputError(f"give [game] or [{others[0]}], not both")
    game = expect_table(tables["game"], "game", (), ("payoffs", "file", "names"))
    if ("payoffs" in game) == ("file" in game):
        raise InputError('game: give either payoffs = [...], with one array for each player, or file = "game.nfg"')
    if "file" in game:
        arrays = read_gambit(folder / expect(game["file"], str, "game.file"))
    else:
        arrays = expect(game["payoffs"], list, "game.payoffs")
    payoffs = finite_game(arrays, game.get("names"), FromSympy(), "game.payoffs")
    region = expect(tables.get("region", {}), dict, "region")
    if listed(region.get("simplex", [])):
        raise InputError("region.simplex: each player of a [game] already has a simplex; remove this line")
    rest = {section: table for section, table in tables.items() if section != "game"}
    return rest | {"payoffs": payoffs, "region": region | {"simplex": list(map(list, payoffs))}}


def read_gambit(path: Path) -> list[Any]:
    """The exact payoffs of a game in strategic form."""
    data = read_bytes(path, MAX_GAMBIT_BYTES).removeprefix(BOM_UTF8)
    require_few_entries(_declared_payoffs(data), "game.file")
    try:
        import pygambit
    except ImportError:
        raise InputError("game.file: reading a Gambit file needs pygambit; install certify-dynamics[gambit]") from None
    try:
        return list(pygambit.read_nfg(BytesIO(data)).to_arrays())
    except (ValueError, RuntimeError, OSError) as error:
        raise InputError(f"game.file: {quote(path.name)} is not a Gambit .nfg file: {quote(error, 120)}") from None


def _declared_payoffs(data: bytes) -> float:
    """By the header alone, since pygambit makes room for all the payoffs before it reads one."""
    if (header := _STRATEGIES.match(_LABEL.sub(b"s", data))) is None:
        return 0
    listed_counts = [float(labels.count(b"s")) for labels in re.findall(rb"\{[^}]*\}", header[1])]
    counts = listed_counts or list(map(float, re.findall(rb"[0-9]+", header[1])))
    return len(counts) * prod(counts)
