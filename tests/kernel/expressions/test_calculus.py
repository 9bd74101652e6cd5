"""What `diff` and `at` are worth at the point x = -1, y = 2, z = 0, and where they have no value."""

import pytest

from certify.kernel.certificate import verify
from certify.kernel.errors import Rejected
from tests.soundness.certificates import certificate

POINT = {"region": {"x": ["-1", "-1"], "y": ["2", "2"], "z": ["0", "0"]}, "parameters": {"c": "3"}}


def require_value(text, value):
    claim = {"kind": "holds", "holds": [f"{text} >= {value}", f"{text} <= {value}"]}
    return verify(certificate(POINT | {"claim": claim}, {"holds": {"verdict": "proved", "goals": {}}})).finding.verdict


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("diff(c, x)", 0),
        ("diff(Abs(x)*y, x)", -2),
        ("diff(x*Abs(x)*y, x)", 4),
        ("diff(x*x*Abs(x), x)", -3),
        ("diff(z*Abs(z), z)", 0),
        ("diff(Abs(z)**2, z)", 0),
        ("diff(Max(x, 0)**2, x)", 0),
        ("diff(Min(x, 0)**2, x)", -2),
        ("diff(Max(x, y)**2, y)", 4),
        ("at(x**2, x = 2) + at(x**2, x = 3)", 13),
    ],
)
def test_values(text, value):
    assert require_value(text, value) == "proved"


@pytest.mark.parametrize(
    "text",
    [
        *("diff(Abs(z)**1, z)", "diff(Max(z, 0)**1, z)", "diff(diff(z*Abs(z), z), z)", "diff(Abs(z)**-1, z)"),
        *("diff(0*log(x), x)", "diff(0*sqrt(x), y)", "diff(0*x**pi, y)", "diff(at(0*sqrt(y), y = x), y)"),
        *("at(0*log(y), y = x)", "at(0*sqrt(y), y = x)", "x**(4**0.5)", "x**(2**(2 - 1))"),
    ],
)
def test_what_is_undefined_has_no_value(text):
    with pytest.raises(Rejected, match="defined"):
        require_value(f"0*{text}", 0)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("diff(c, c)", "cannot be varied"),
        ("at(x, x = 0, x = 1)", "two values"),
        ("independent(x)", "whole of a definition"),
        ("diff(x, x, y)", "takes one variable"),
        ("diff(x + x)", "a comma and a variable"),
        ("diff(x, 1)", "a comma and a variable"),
        ("at(x)", "a comma and a variable"),
        ("at(x, x - 1)", "expected '='"),
    ],
)
def test_what_has_no_meaning_is_refused(text, cause):
    with pytest.raises(Rejected, match=cause):
        require_value(text, 0)
