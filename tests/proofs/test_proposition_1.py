import runpy

import pytest
import sympy as sp

import certify
from tests.paths import PROOFS

PROOF = runpy.run_path(str(PROOFS / "proposition_1.py"))


def test_the_kernel_agrees_with_the_derivation():
    limit, eps, variables = PROOF["derive"](), PROOF["eps"], [PROOF["psi"], PROOF["theta"]]
    assert limit == 2 / (5 * eps)
    square = [(-sp.sqrt(eps), sp.sqrt(eps))] * 2
    for rate, verdict in (None, "proved"), (limit * 999 / 1000, "proved"), (limit, "refuted"):
        problem = certify.Problem(PROOF["F"], square, variables=variables, family={eps: "positive"}, rate=rate)
        assert certify.prove(problem, jobs=1).verdict == verdict


@pytest.mark.parametrize("change", [{"limit": sp.Rational(1, 2)}, {"limit": sp.Rational(1, 3)}, {"field": -PROOF["F"]}])
def test_the_derivation_fails_for_a_false_statement(change):
    with pytest.raises(ArithmeticError):
        PROOF["derive"](**change)
