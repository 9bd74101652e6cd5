"""A theorem that left out a hypothesis would say more than was checked."""

import re

import pytest

from certify.kernel.certificate import verify
from tests.paths import CORPUS

SMALL = [
    path for path in sorted(CORPUS.glob("*/*.json")) if path.parent.name != "rejected" and path.stat().st_size < 2100
]


def texts(value):
    if isinstance(value, str):
        yield re.sub(r"^independent\((.*)\)$", r"\1", value)
    elif isinstance(value, dict | list):
        for entry in value.values() if isinstance(value, dict) else value:
            yield from texts(entry)


@pytest.mark.parametrize("path", SMALL, ids=lambda path: path.stem)
def test_each_expression_of_the_statement_is_printed(path):
    theorem = verify(path.read_bytes())
    tables, printed = dict(theorem.statement.data), str(theorem)
    claim, laws = tables.pop("claim"), tables.pop("noise", {})
    arguments = [re.fullmatch(r"\w+\((.*)\)", law)[1].split(", ") for law in laws.values()]
    assert [text for text in texts([tables, arguments]) if text != "positive" and text not in printed] == []
    if theorem.finding.verdict == "proved":
        stated = [claim.get(key) for key in ("rate", "schedule", "probability", "holds", "expression")]
        assert [text for text in texts([*stated, str(claim.get("steps", ""))]) if text not in printed] == []
