"""The layout of a certificate: the statement spread out for people, and one line per goal."""

import json
from typing import Any

from certify.kernel.certificate import FORMAT, VERSION
from certify.kernel.claims.statement import Statement


def serialise(statement: Statement, proof: dict[str, Any], title: str) -> bytes:
    document = {"format": FORMAT, "version": VERSION, **({"title": title} if title else {})}
    return (_layout(document | {"statement": statement.data, "proof": proof}, "") + "\n").encode()


def _layout(value: object, indent: str) -> str:
    if not isinstance(value, dict) or not value:
        return json.dumps(value, separators=(",", ":"), ensure_ascii=False)
    inner = indent + " "
    rows = (f"{inner}{json.dumps(key, ensure_ascii=False)}: {_layout(entry, inner)}" for key, entry in value.items())
    return "{\n" + ",\n".join(rows) + f"\n{indent}}}"
