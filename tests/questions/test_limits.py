"""Input inside the limits ends `undecided` at worst, and large input costs no more than it must."""

import certify
from certify.prover.obligations import Search


def test_a_search_that_runs_out_of_memory_is_undecided(monkeypatch):
    def allocate(*_):
        raise MemoryError

    monkeypatch.setattr(Search, "prove", allocate)
    result = certify.prove(certify.Problem({"x": "-x"}, {"x": (-1, 1)}), jobs=1)
    assert result.verdict == "undecided" and "Memory ran out" in str(result)
