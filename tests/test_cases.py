"""Every problem in tests/cases gets the verdict on its `# expect:` line. The labels are model-labelled."""

import re

import pytest

import certify
from tests.paths import CASES

PROBLEMS = sorted(CASES.glob("*/*.toml"))


@pytest.mark.parametrize("path", PROBLEMS, ids=lambda path: path.stem)
def test_verdict(path):
    expected = re.search(r"^# expect: (.+)$", path.read_text(encoding="utf-8"), re.M)[1].split()
    result = certify.prove(certify.load(path), jobs=1)
    assert result.verdict in expected
    if result.verdict == "undecided":
        assert result.certificate is None
    else:
        assert certify.check(result, against=path).verdict == result.verdict
