"""Forged hints, each aimed at one check of the kernel, with everything else about them granted."""

from unittest.mock import patch

import pytest

from certify.kernel.certificate import verify
from certify.kernel.errors import Rejected
from certify.prover.obligations import GLANCE, Search
from certify.prover.outcomes import Disproved, Stuck
from tests.soundness.certificates import certificate

TABLES = "dynamics map utilities targets region constraints parameters family definitions noise".split()
SETS = ("start", "avoid", "goal")


def _written(value):
    if isinstance(value, dict):
        return {key: _written(entry) for key, entry in value.items()}
    return list(map(str, value)) if isinstance(value, tuple) else value


def stated(kind, **entries):
    """A tuple is a range, a set is one cell, and any key that is no table's is the claim's. T is [-1, 1] by default."""
    tables = {key: _written(entries.pop(key)) for key in TABLES if key in entries}
    tables |= {key: [_written(entries.pop(key))] for key in SETS if key in entries}
    names = tables.get("dynamics") or tables.get("map") or "x"
    return {"region": {name: ["-1", "1"] for name in names}, **tables, "claim": {"kind": kind, **entries}}


def where(*constraints):
    return {"constraints": list(constraints)}


def granting_all_but(label, statement, proof):
    """Verifies with every obligation taken as proved, but for those with `label` in theirs, which need a proof."""

    def replay(checker, goal, steps, own):
        if label in own:
            try:
                Search(None).prove_goal(goal, GLANCE)
            except (Disproved, Stuck):
                raise Rejected(own) from None

    with patch("certify.kernel.claims.obligations.replay", replay):
        return verify(certificate(statement, proof)).finding


def rejects(rows):
    """A test of rows (statement, proof, part of the kernel's message or of a false obligation's label)."""

    @pytest.mark.parametrize(("statement", "proof", "objection"), rows, ids=[row[2] for row in rows])
    def test(statement, proof, objection):
        with pytest.raises(Rejected) as rejection:
            granting_all_but(objection, statement, proof)
        assert objection in str(rejection.value)

    return test


PROVED, PULLED = {"verdict": "proved", "goals": {}}, {"x": "-x"}


def low_end(goal, verdict="refuted", **hints):
    return {"verdict": verdict, "goal": goal, "witness": {"point": {"x": "-1"}} | hints}
