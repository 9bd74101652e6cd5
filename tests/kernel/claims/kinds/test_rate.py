"""False claims about the safe rates are rejected."""

from functools import partial

import pytest

from tests.kernel.claims.forging import PROVED, low_end, rejects, stated
from tests.kernel.claims.support import SQUARE, UNIT, flow, mapping, proved, reason, table, witness
from tests.kernel.goals.steps import E
from tests.soundness.certificates import verdict


def rates(data, extent, **more):
    return data | {"claim": {"kind": "rate", "strict": False, "safe_rates": extent, **more}}


def tangent(power):
    data = flow("1;0", SQUARE, constraints=[f"y + x**{power} <= 0"])
    concave = {"convex 1": [["rewrite", f"{power * (power - 1)}*x**{power - 2}*_1**2"], E]}
    return rates(data, "some"), {"tangent": witness("inward constraint 1", {"x": "0", "y": "0"}), "goals": concave}


AT_REST = rates(flow("0"), "all"), {"safe": proved(), "goals": {}}


OUTWARD = rates(flow("x"), "some"), {"flow": witness("inward x high", {"x": "1"}), "goals": {}}


BRACKET = (
    rates(flow("-x"), "bracketed", proved_rate="2", refuted_rate="3"),
    {"safe": proved(), "unsafe": witness("step x high", {"x": "-1"})},
)


@pytest.mark.parametrize(
    ("data", "proof", "fault"),
    table(
        rising=(rates(flow("1 - x", UNIT), "all"), AT_REST[1], "rest x high"),
        falling=(rates(flow("-x", UNIT), "all"), AT_REST[1], "rest x low"),
        a_step_can_jump_the_gap=(
            rates(flow("-x", constraints=["x**2 >= 1/4"]), "some"),
            {"flow": witness("inward constraint 1", {"x": "1/2"}), "goals": {}},
            "convex 1",
        ),
        no_curvature_at_the_witness=(*tangent(4), "witness"),
        a_map=(rates(mapping("2*x"), "some"), {"flow": witness("step x high", {"x": "1"}), "goals": {}}, "has a rate"),
        strict_as_text=(rates(tangent(2)[0], "some", strict="no"), tangent(2)[1], "claim.strict"),
    ),
)
def test_false_claims_about_rates_are_rejected(data, proof, fault):
    assert fault in reason(data, proof)


@pytest.mark.parametrize(("data", "proof"), [AT_REST, OUTWARD, BRACKET, tangent(2)])
def test_a_proof_about_rates_has_no_other_keys(data, proof):
    assert verdict(data, proof) in ("proved", "refuted")
    assert "note" in reason(data, proof | {"note": ""})


rate = partial(stated, "rate", dynamics={"x": "0"}, strict=True)


ENDS = {"safe_rates": "bracketed", "proved_rate": "1", "refuted_rate": "2"}


POLE = low_end("defined dynamics.x #1", "undefined")


test_rates = rejects(
    [
        (rate(safe_rates="all"), {"safe": PROVED, "goals": {}}, "step x"),
        (rate(safe_rates="all"), {"safe": low_end("step x low"), "goals": {}}, "needs the verdict proved"),
        (rate(safe_rates="most"), {}, "must be bracketed, all or some"),
        (rate(safe_rates="all", proved_rate="1"), {"safe": PROVED, "goals": {}}, "unknown key 'proved_rate'"),
        (rate(safe_rates="some", strict=False), {"tangent": low_end("inward x low"), "goals": {}}, "curved constraint"),
        (rate(safe_rates="some"), {"flow": low_end("inward x low", "proved"), "goals": {}}, "unknown verdict"),
        (rate(dynamics={"x": "0*log(x)"}, **ENDS), {"safe": PROVED, "unsafe": POLE}, "needs the verdict refuted"),
    ]
)
