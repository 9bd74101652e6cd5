"""A seeded slice of each question. Each must reach the answers that are worth judging."""

import pytest

from .. import writing
from ..campaign import run
from . import equilibria, inequalities, limits, noise, prove, qos, rate, safety, smtlib, sweep

SLICES = [
    (prove, 120, ["prove: proved", "prove: refuted", "prove: undefined", "oracle: proof confirmed by Z3"]),
    (rate, 20, ["rate: proved", "rate: refuted"]),
    (sweep, 8, ["sweep, part: proved", "sweep, part: refuted"]),
    (equilibria, 25, ["equilibria: complete", "equilibria: incomplete", "equilibria: with a contraction"]),
    (inequalities, 30, ["holds: proved", "holds: refuted", "bound: proved"]),
    (limits, 12, ["limits: goal proved", "limits: convergence proved with a rate", "limits: refuted by a recurrence"]),
    (noise, 4, ["noise: proved", "noise: failures seen"]),
    (safety, 10, ["safety: proved", "safety: refuted"]),
    (qos, 20, ["qos: proved", "qos: refuted", "qos: with a trapping box"]),
    (smtlib, 40, ["smtlib: Z3 agreed with proved", "smtlib: Z3 agreed with refuted"]),
]


@pytest.mark.parametrize(("question", "count", "expected"), SLICES, ids=[row[0].__name__ for row in SLICES])
def test_answers_agree_with_the_oracle(question, count, expected, monkeypatch):
    # On a busy machine the usual time limit would leave too little decided.
    monkeypatch.setattr(writing, "TIMEOUT", 1)
    tally, faults = run(question.trial, count, seed=0)
    assert faults == []
    assert [label for label in expected if not tally[label]] == []
