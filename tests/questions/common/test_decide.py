"""What holds of every search, whichever question it answers."""

import flint

import certify
from certify.prover.obligations import Search
from tests.questions.support import headline, line


def test_only_a_files_own_claim_gets_a_bare_verdict():
    assert headline(certify.prove(line("-x"))) == "PROVED"
    assert headline(certify.equilibria(line("1"))) == "PROVED: T holds no equilibrium"
    assert headline(certify.rate(line("-x"))).startswith("PROVED: the rate 1.99")
    assert headline(certify.find(line("x**3 - x", (-3, 3)))).startswith("PROVED: the claim for a smaller region")
    false = certify.sweep(line("x + a", parameters={"a": (0, 0.5)}))
    assert headline(false) == "PROVED: a split of the ranges, not the claim itself (parts: 1 refuted)"


def test_the_callers_precision_is_kept():
    with flint.ctx.workprec(200):
        certify.prove(line("-x"))
        assert flint.ctx.prec == 200


def test_running_out_of_time_names_the_stage():
    assert "while setting up the search" in str(certify.prove(line("-x"), timeout=1e-9))


def test_a_search_that_runs_out_of_memory_is_undecided(monkeypatch):
    def allocate(*_):
        raise MemoryError

    monkeypatch.setattr(Search, "prove", allocate)
    result = certify.prove(line("-x"), jobs=1)
    assert result.verdict == "undecided" and "Memory ran out" in str(result)
