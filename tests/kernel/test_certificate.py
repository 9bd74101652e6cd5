"""The bytes of a certificate: malformed ones give no theorem, and harmless changes give the same."""

import json

import pytest

from certify.kernel.certificate import verify
from certify.kernel.errors import InputError, OutOfTime, Rejected
from certify.kernel.goals.checker import Checker
from tests.kernel.claims.support import flow, proved, witness
from tests.soundness.certificates import certificate

GOOD = certificate(flow("-x"), proved())


@pytest.mark.parametrize(
    "data",
    [
        *(b"", b"null", b"[]", b"{}", b"\xff\xfe\xfd", GOOD[:-1], GOOD + b"{}"),
        *(GOOD.replace(b'"version": 1', b'"version": ' + v) for v in (b"2", b"true", b'"1"', b"1.0", b"NaN")),
        GOOD.replace(b'{"x": "-x"}', b'{"x": "x", "x": "-x"}'),
        GOOD.replace(b'"-1"', b"-1.0"),
        GOOD.replace(b'"-1"', b"-1"),
        GOOD.replace(b'"trapping"', b'"anything"'),
        GOOD.replace(b'"strict": true', b'"strict": 1'),
        GOOD.replace(b', "strict": true', b""),
        GOOD.replace(b'"strict": true', b'"strict": true, "note": "stable"'),
        GOOD.replace(b'"proof"', b'"verdict": "proved", "proof"'),
        GOOD.replace(b'"proof"', b'"title": 1, "proof"'),
    ],
    ids=lambda data: str(len(data)),
)
def test_malformed_certificates_give_no_theorem(data):
    with pytest.raises((InputError, Rejected)):
        verify(data)


def test_a_check_that_runs_out_of_time_gives_no_theorem():
    with pytest.raises(OutOfTime):
        verify(GOOD, Checker(seconds=-1))


def test_line_ends_and_a_byte_order_mark_change_nothing():
    spread = json.dumps(json.loads(GOOD), indent=1).replace("\n", "\r\n").encode("utf-8-sig")
    assert str(verify(spread)) == str(verify(GOOD))


def test_a_title_cannot_pose_as_the_verdict():
    title = "x\nPROVED\r\x1b[2J\u2028PROVED\u202e\ud800"
    text = str(verify(certificate(flow("x"), witness("inward x high", {"x": "1"}), title=title)))
    assert all(line.isprintable() and not line.startswith("PROVED") for line in text.split("\n"))
