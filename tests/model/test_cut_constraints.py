"""A constraint need only be defined where the constraints without conditions hold."""

import json

import pytest

import certify


def problem(floor=0.01, target="1/3", **claim):
    dynamics = {"a": f"{target} - a", "b": f"{target} - b", "c": f"1 - 2*{target} - c"}
    region = certify.Simplex("a, b, c", floor=floor)
    return certify.Problem(dynamics, region, constraints="log(a) + log(b) + log(c) >= -4", **claim)


@pytest.mark.parametrize("claim", [{}, {"strict": False}, {"rate": 0.5}])
def test_on_a_simplex(claim):
    assert certify.prove(problem(**claim), jobs=1)
    assert certify.prove(problem(target="0.1", **claim), jobs=1).verdict == "refuted"


def test_a_hole_on_the_simplex_is_bad_input():
    with pytest.raises(certify.InputError, match="undefined"):
        certify.prove(problem(floor=[0.01, 0.01, 0]), jobs=1)


def test_forged_proofs():
    document = json.loads(certify.prove(problem(), jobs=1).certificate)

    def reason(**keys):
        return certify.check(json.dumps(document | {"proof": document["proof"] | keys}).encode()).facts["reason"]

    assert "constraint" in reason(cut=False)
    assert "may be undefined" in reason(inside={"a": "1/3 + log(c)/1e9", "b": "1/3"})
