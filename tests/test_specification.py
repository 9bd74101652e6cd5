"""Each example of the specification is a whole certificate, and the table after it lists exactly its obligations."""

import json
import re

import pytest

from certify.kernel.certificate import verify
from certify.kernel.claims import obligations
from certify.kernel.claims.kinds import KINDS
from certify.kernel.goals.rules import replay
from tests.paths import ROOT

INDEX = ROOT / "docs" / "certificate.md"
PAGES = [INDEX, *sorted(ROOT.glob("docs/specification/*.md"))]
# A certificate, and the text up to the next heading.
EXAMPLE = re.compile(r"^```json\n(\{\n \"format\".*?)^```(.*?)(?=^#|\Z)", re.M | re.S)
EXAMPLES = [
    pytest.param(certificate, text, id=page.stem)
    for page in PAGES
    for certificate, text in EXAMPLE.findall(page.read_text(encoding="utf-8"))
]


def listed_labels(text):
    table = re.search(r"^\| Label \|.*\n((?:\|.*\n)+)", text, re.M)
    first_cells = re.findall(r"^\|([^|]*)", table[1], re.M) if table else []
    return {label for cell in first_cells for label in re.findall(r"`(.*?)`", cell)}


@pytest.mark.parametrize(("certificate", "text"), EXAMPLES)
def test_an_example_checks_and_has_the_obligations_that_its_page_lists(certificate, text, monkeypatch):
    derived = set()

    def recording(checker, goal, steps, label):
        derived.add(label)
        replay(checker, goal, steps, label)

    monkeypatch.setattr(obligations, "replay", recording)
    assert verify(certificate.encode()).finding.verdict == json.loads(certificate)["proof"].get("verdict", "proved")
    assert derived == listed_labels(text)


def test_each_kind_of_claim_has_an_example():
    kinds = {json.loads(example.values[0])["statement"]["claim"]["kind"] for example in EXAMPLES}
    assert kinds == KINDS.keys() - {"risk"}  # a risk is a probability, written another way
