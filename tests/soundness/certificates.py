"""Statements and certificates as plain data."""

import json
from contextlib import contextmanager
from unittest.mock import patch

from certify.kernel.bounds import second_opinion
from certify.kernel.certificate import verify
from certify.kernel.claims.statement import Statement
from certify.kernel.errors import OutOfTime, Rejected
from certify.kernel.goals.checker import Checker
from certify.model.problem import Problem
from certify.questions.prove.command import prove
from certify.runtime.replay import ARITHMETICS as ARITHMETICS


def statement(region, *, strict=True, rate=None, **tables):
    """A trapping statement. `region` maps each variable to its two bounds."""
    claim = {"kind": "trapping", "strict": strict} | ({} if rate is None else {"rate": rate})
    return {**tables, "region": {name: list(map(str, ends)) for name, ends in region.items()}, "claim": claim}


def certificate(data, proof, **extra):
    document = {"format": "certify certificate", "version": 1, "statement": data, "proof": proof}
    return json.dumps(document | extra).encode()


def search(data, timeout=30):
    return prove(Problem.from_statement(Statement(data)), timeout=timeout, jobs=1)


def proof_of(result):
    return json.loads(result.certificate)["proof"]


def verdict(data, proof, checker=None):
    try:
        return str(verify(certificate(data, proof), checker).finding.verdict)
    except Rejected:
        return "rejected"


@contextmanager
def even_few_on_arrays():
    """The checker would leave a few cells to Arb, and so small proofs would never test the arrays."""
    with patch("certify.kernel.goals.checker.FEW_ENTRIES", -1), patch("certify.kernel.goals.in_arrays.FEW_TO_SOLVE", 0):
        yield


@contextmanager
def checker_on(arithmetic, seconds=None):
    options = {"arb": {}, "arrays": {"arrays": True}, "mpmath": {"ladder": second_opinion.LADDER}}[arithmetic]
    with even_few_on_arrays():
        yield Checker(seconds=seconds, **options)


def verify_on(arithmetic, document, seconds=None):
    with checker_on(arithmetic, seconds) as checker:
        return verify(document, checker)


def finding_on(arithmetic, data, proof):
    """None if the proof is rejected, or has been edited into one that takes very long."""
    try:
        return verify_on(arithmetic, certificate(data, proof), seconds=30).finding
    except (Rejected, OutOfTime):
        return None
