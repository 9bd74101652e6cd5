"""Statements and proofs written by hand, and what the kernel says of them."""

import pytest

from certify.kernel.certificate import verify
from certify.kernel.errors import Rejected
from tests.soundness.certificates import certificate, statement

LINE, SQUARE = {"x": (-1, 1)}, {"x": (-1, 1), "y": (-1, 1)}


def flow(field, region=LINE, **options):
    return statement(region, dynamics=dict(zip(region, field.split(";"), strict=True)), **options)


def mapping(field, region=LINE, **options):
    return statement(region, map=dict(zip(region, field.split(";"), strict=True)), **options)


def proved(goals=None, **hints):
    return {"verdict": "proved", "goals": goals or {}, **hints}


def witness(goal, point, verdict="refuted", **more):
    return {"verdict": verdict, "goal": goal, "witness": {"point": point, **more}}


def by_lemma(label):
    return ["combine", [["proved", label]], [["1", [1]]]]


def table(**rows):
    return [pytest.param(*row, id=name) for name, row in rows.items()]


def reason(data, proof):
    with pytest.raises(Rejected) as rejected:
        verify(certificate(data, proof))
    return str(rejected.value)


def said(data, proof):
    return "\n".join(map(str, verify(certificate(data, proof)).finding.lines()))


UNIT = {"x": (0, 1)}


SINK, PLANE, ZERO, HALF = flow("-x"), flow("-x;-y", SQUARE), ["0", "0"], ["0.5", "0.5"]
