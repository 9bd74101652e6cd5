"""Problem files."""

import os
import tomllib
from typing import Any

from ..kernel.statement import Statement
from ..storage import PathLike, read_bytes
from .problem import Problem


def _text(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _text(entry) for key, entry in value.items()}
    return list(map(_text, value)) if isinstance(value, list) else str(value) if type(value) is int else value


def load(path: PathLike) -> Problem:
    tables = _text(tomllib.loads(read_bytes(path, 32_000_000).decode("utf-8-sig"), parse_float=str))
    name = tables.pop("name", "")
    tables["constraints"] = tables["region"].pop("constraints", [])
    tables["claim"] = {"kind": "trapping", "strict": True} | tables.get("claim", {})
    return Problem.from_statement(Statement(tables), name, os.fspath(path))
