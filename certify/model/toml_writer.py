"""A statement as a problem file."""

import json
import re
from typing import Any

from certify.kernel.claims.statement import Statement
from certify.kernel.errors import InputError, quote
from certify.model.claims.built import BuiltStatement
from certify.model.reading.lists import listed
from certify.model.reading.tables import RUN_KEYS, SECTIONS, SETS, WITHIN_BOUNDS, Tables

_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,17})(?:\.[0-9]+)?")


def to_toml(statement: Statement, name: str = "") -> str:
    if statement.kind not in ("trapping", "runs", "probability", "qos", "holds"):
        raise InputError(f"a problem file cannot hold a claim of the kind {quote(statement.kind)}")
    if isinstance(statement, BuiltStatement):
        tables = statement.written or _own_tables(statement) | {"hints": statement.hints.table()}
    else:
        tables = _own_tables(statement)
    blocks = [f"name = {_string(name)}\n"] if name else []
    for section in SECTIONS:
        if section in SETS:
            cells = listed(tables.get(section, []))
            blocks += [table_to_toml(section if len(cells) == 1 else f"[{section}]", cell) for cell in cells]
        elif tables.get(section):
            blocks.append(table_to_toml(section, tables[section]))
    return "\n".join(blocks)


def _own_tables(statement: Statement) -> Tables:
    tables = dict(statement.data)
    tables["region"] = tables["region"] | {"constraints": tables.pop("constraints", [])}
    tables["claim"] = {key: value for key, value in tables["claim"].items() if key != "kind"}
    if "start" in tables:
        tables["start"] = [_as_the_kernel_reads(cell, statement) for cell in tables["start"]]
    elif statement.kind == "runs" and not {*tables, *tables["claim"]} & {*SETS, *RUN_KEYS}:
        tables["start"] = [{}]  # something must mark the claim as one about runs
    return tables


def _as_the_kernel_reads(cell: Tables, statement: Statement) -> Tables:
    """An empty [start] would be read as all of the region, constraints included."""
    if not cell or ("constraints" in cell and not statement.region.keys() <= cell.keys()):
        return cell | {WITHIN_BOUNDS: True}
    return cell


def table_to_toml(section: str, table: dict[str, Any]) -> str:
    lines = [f"{_key(key)} = {_value(value)}\n" for key, value in table.items() if value != []]
    return f"[{section}]\n{''.join(lines)}"


def _key(key: str) -> str:
    return key if key.isascii() and key.isidentifier() else _string(key)


def _value(value: Any) -> str:
    if type(value) in (bool, int):
        return str(value).lower()
    if type(value) is not list:
        return str(value) if _NUMBER.fullmatch(value) and value != "-0" else _string(value)
    entries = list(map(_value, value))
    if sum(map(len, entries)) < 90:
        return f"[{', '.join(entries)}]"
    return "[\n" + "".join(f"    {entry},\n" for entry in entries) + "]"


def _string(text: str) -> str:
    """TOML's strings are JSON's, except that they hold neither DEL nor half a surrogate pair."""
    return json.dumps(text.encode(errors="replace").decode(), ensure_ascii=False).replace("\x7f", r"\u007f")
