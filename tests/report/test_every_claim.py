"""Each output on the whole corpus. The one-file checker and the mpmath replay have such a test beside their others."""

import json
import re

import pytest

import certify
from certify.kernel.claims.kinds import KINDS
from certify.kernel.claims.statement import Statement
from certify.model.problem import Problem
from certify.report.bibtex import bibtex
from certify.report.latex import latex

from .support import corpus, needs, pdflatex, stated, together

# A number that is no part of a name.
NUMBER = re.compile(r"(?<![\w.])[0-9][0-9.]*(?![\w.])")


def theorems():
    return [result.theorem for result in corpus().values()]


def test_the_corpus_has_every_kind_of_claim_and_every_table_and_key():
    statements = [theorem.statement for theorem in theorems()]
    assert {statement.kind for statement in statements} == KINDS.keys()
    used = {entry.place for each in statements for entry in each.entries if each.get(entry)}
    assert used == {entry.place for kind in KINDS.values() for entry in kind.entries}


def assert_has_in_order(text, line):
    """A factor of 1 may go, and a number with many zeros becomes a power of ten."""
    numbers = r"(?<![\w.-])(?!1\*|[0-9.]*0000)[0-9]+(?:\.[0-9]+)?(?![\w.])"
    at = 0
    for word in re.findall(numbers + r"|(?<![^ ])[a-z]{3,}(?=[ ,.:])", line):
        at = text.lower().find(word, at)
        assert at >= 0, (word, line)


def test_every_word_and_number_of_a_finding_is_kept():
    for result in corpus().values():
        theorem, finding = result.theorem, result.theorem.finding
        verdict = f"{finding.verdict} {finding.headline or ''}".lower()
        assert_has_in_order(bibtex(theorem), verdict)
        for text in latex(theorem, "a.json"), result._repr_markdown_():
            for line in verdict, *(str(line).lower().removeprefix("corollaries:") for line in finding.lines()):
                assert_has_in_order(text, line)
            assert theorem.statement.sha256 in text and text.count("$") % 2 == 0
            assert ("Moreover" in text) == bool(finding.corollaries)


def test_every_table_of_a_statement_is_typeset():
    """A number that is changed in it shows."""
    for theorem in theorems():
        data = theorem.statement.data
        for key in data.keys() - {"claim"}:
            table, count = NUMBER.subn("7919", json.dumps(data[key], ensure_ascii=False), count=1)
            if count:
                changed = Problem.from_statement(Statement(data | {key: json.loads(table)}))
                assert "7919" in stated(changed), (key, data)


@needs("pdflatex")
def test_every_theorem_compiles_within_the_margins(tmp_path):
    assert "Output written" in pdflatex(tmp_path, together([latex(theorem, "a.json") for theorem in theorems()]))


@pytest.mark.parametrize("prover", ["coq", "smtlib"])
def test_another_prover_gets_a_plain_trapping_claim_or_nothing(prover):
    exported = 0
    for result in corpus().values():
        claim = result.theorem.statement.claim
        try:
            text = certify.export(result, prover).text
        except certify.InputError as error:
            assert claim["kind"] == "trapping" or f"of the kind {claim['kind']}" in str(error)
            assert claim["kind"] != "trapping" or ("holds" in claim) == ("claim.holds" in str(error))
        else:
            exported += 1
            assert claim["kind"] == "trapping" and claim.keys() <= {"kind", "strict", "rate"}
            assert result.statement_sha256 in text and text.isascii()
    assert exported >= 10
