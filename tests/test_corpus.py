"""Format 1 is frozen. Files in tests/corpus may be added, and must never be changed or removed.

Each certificate's folder is its verdict, and hashes.json has the statement hash of each certificate and problem file.
"""

import json
import random

import pytest

import certify
from certify.kernel.claims.kinds import KINDS
from certify.kernel.goals.rules import RULES
from tests.paths import CORPUS
from tests.soundness.certificates import ARITHMETICS, even_few_on_arrays

HASHES = json.loads((CORPUS / "hashes.json").read_text())
CERTIFICATES = sorted(CORPUS.glob("*/*.json"))


def name(path):
    return path.relative_to(CORPUS).as_posix()


def shuffled(value, generator):
    if isinstance(value, dict):
        return {key: shuffled(value[key], generator) for key in generator.sample(list(value), len(value))}
    return [shuffled(entry, generator) for entry in value] if isinstance(value, list) else value


def lists(value):
    if isinstance(value, list):
        yield value
    for entry in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from lists(entry)


def assert_unchanged(result, path):
    assert (result.verdict, result.facts.get("statement_sha256")) == (path.parent.name, HASHES.get(name(path)))


@pytest.mark.parametrize("arithmetic", ARITHMETICS)
@pytest.mark.parametrize("path", CERTIFICATES, ids=name)
def test_verdict_and_hash(path, arithmetic):
    with even_few_on_arrays():
        assert_unchanged(certify.check(path, arithmetic=arithmetic, jobs=1), path)


@pytest.mark.parametrize("path", CERTIFICATES, ids=name)
def test_key_order_does_not_matter(path):
    for seed in range(2):
        reordered = shuffled(json.loads(path.read_bytes()), random.Random(seed))
        assert_unchanged(certify.check(json.dumps(reordered).encode(), jobs=1), path)


@pytest.mark.parametrize("path", sorted(CORPUS.glob("problems/*.toml")), ids=name)
def test_a_problem_file_keeps_its_statement(path):
    """A game's statement may be written differently, as long as the certificate of the stored one still matches."""
    if certify.load(path).statement.sha256 != HASHES[name(path)]:
        assert "[payoffs]" in path.read_text() or "[losses]" in path.read_text()
        result = certify.check(CORPUS / "proved" / f"{path.stem}.json", against=path)
        assert (result.verdict, result.facts["statement_sha256"]) == ("proved", HASHES[name(path)])


def test_nothing_is_missing():
    assert all((CORPUS / path).exists() for path in HASHES)


@pytest.mark.parametrize("folder", ["proved", "rejected"])
def test_every_rule_and_claim_is_covered(folder):
    documents = [json.loads(path.read_bytes()) for path in CERTIFICATES if path.parent.name == folder]
    assert {document["statement"]["claim"]["kind"] for document in documents} == KINDS.keys()
    steps = [step for document in documents for step in lists(document["proof"]) if step]
    assert {step[0] for step in steps if isinstance(step[0], str)} >= RULES.keys()
