"""Format 1 is frozen. Files in tests/corpus may be added, and must never be changed or removed.

Each certificate's folder is its verdict, and hashes.json has the statement hash of each certificate and problem file.
"""

import json
import random
import tomllib

import pytest

import certify
from certify.kernel.bounds.narrowing import STAGES
from certify.kernel.claims.kinds import KINDS
from certify.kernel.claims.laws import LAWS
from certify.kernel.expressions.identities import IDENTITIES
from certify.kernel.goals.rules import RULES
from certify.model.reading.tables import NOISE_KEYS, RUN_KEYS, SECTIONS
from tests.paths import CORPUS
from tests.soundness.certificates import ARITHMETICS, even_few_on_arrays

HASHES = json.loads((CORPUS / "hashes.json").read_text())
CERTIFICATES = sorted(CORPUS.glob("*/*.json"))
PROBLEMS = sorted(CORPUS.glob("problems/*.toml"))


def name(path):
    return path.relative_to(CORPUS).as_posix()


def proof_of(problem):
    return CORPUS / "proved" / f"{problem.stem}.json"


def shuffled(value, generator):
    if isinstance(value, dict):
        return {key: shuffled(value[key], generator) for key in generator.sample(list(value), len(value))}
    return [shuffled(entry, generator) for entry in value] if isinstance(value, list) else value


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


@pytest.mark.parametrize("path", PROBLEMS, ids=name)
def test_a_problem_file_keeps_its_statement(path):
    """A game's statement may be written differently, as long as the certificate of the stored one still matches."""
    if certify.load(path).statement.sha256 != HASHES[name(path)]:
        assert tomllib.loads(path.read_text()).keys() & {"payoffs", "losses", "game"}
        result = certify.check(proof_of(path), against=path)
        assert (result.verdict, result.facts["statement_sha256"]) == ("proved", HASHES[name(path)])


@pytest.mark.parametrize("path", [path for path in PROBLEMS if proof_of(path).exists()], ids=name)
def test_a_problem_file_still_matches_its_certificate(path):
    assert certify.check(proof_of(path), against=path, jobs=1).verdict == "proved"


def test_nothing_is_missing():
    assert all((CORPUS / path).exists() for path in HASHES)


def parts(value):
    """Each table and list within `value`."""
    if isinstance(value, dict | list):
        yield value
        for entry in value.values() if isinstance(value, dict) else value:
            yield from parts(entry)


def features_of_partition(coordinates, moves, forms=False):
    if forms:
        yield "forms"
    if any(isinstance(coordinate, list) for coordinate in coordinates):
        yield "lifted coordinate"
    for move in moves:
        if isinstance(move, dict):
            yield from (f"move {key}" for key in move)
            yield from (f"stage {stage}" for stage in move.get("solve", ""))
        else:
            yield "move open" if move == "open" else {1: "move faces", 2: "move cut"}[len(move)]


def features(document):
    statement, claim = document["statement"], document["statement"]["claim"]
    yield from [claim["kind"], *statement, *(f"claim.{key}" for key in claim), f"rates {claim.get('safe_rates')}"]
    yield from (law.partition("(")[0] for law in statement.get("noise", {}).values())
    for part in parts(document["proof"]):
        if isinstance(part, dict):
            yield from (f"hint {key}" for key, value in part.items() if value or key == "periodic")
            yield f"fails {part.get('fails')}"
        elif part and isinstance(part[0], str):
            yield f"step {part[0]}"
            if part[:2] == ["stays", "closed"] or part[0] == "simplify":
                yield f"step {part[0]} {part[1]}"
            if part[0] == "partition":
                yield from features_of_partition(*part[1:])


HINTS = """inside direction convex cut witness zero safe unsafe flow tangent holds least greatest
    hull unique exists stability growing contraction runs counterexample counterexamples alarm
    safety cell solved faces run constants parameters pace chain held descents from_start time periodic lyapunov
    recurrence recurrences surely barriers size fence tail"""
REQUIRED = {
    *KINDS,
    *(entry.place for kind in KINDS.values() for entry in kind.entries),
    *LAWS,
    *(
        f"step {rule}"
        for rule in [*RULES, "walls", "chain", "darboux", "drift", "cover", "misses", "stays", "stays closed"]
    ),
    *(f"step simplify {identity}" for identity in IDENTITIES),
    *(f"hint {key}" for key in HINTS.split()),
    *(f"move {move}" for move in "cut faces open by at to solve".split()),
    *(f"stage {stage}" for stage in STAGES),
    *("forms", "lifted coordinate", "claim.trap", "claim.alarm", "claim.contraction"),
    *("fails leaves", "fails undefined", "fails 1", "rates all", "rates some", "rates bracketed"),
}


@pytest.mark.parametrize("folders", [["proved", "refuted", "undefined"], ["rejected"]], ids=["accepted", "rejected"])
def test_every_claim_hint_rule_and_move_is_covered(folders):
    documents = [json.loads(path.read_bytes()) for path in CERTIFICATES if path.parent.name in folders]
    assert sorted(REQUIRED - {feature for document in documents for feature in features(document)}) == []


def test_every_table_and_key_of_a_problem_file_is_covered():
    files = [tomllib.loads(path.read_text()) for path in PROBLEMS]
    assert {table for file in files for table in file} >= {*SECTIONS, "game"}
    keys = {key for file in files for part in parts(file) if isinstance(part, dict) for key in part}
    others = "rate strict holds noise subgaussian constraints simplex within_bounds invariant lyapunov names rule"
    assert keys >= {*RUN_KEYS, *NOISE_KEYS, *others.split()}
