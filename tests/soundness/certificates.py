"""Statements and certificates as plain data."""

import json

from certify.kernel.certificate import verify
from certify.kernel.claims.statement import Statement
from certify.kernel.errors import Rejected
from certify.model.problem import Problem
from certify.questions.prove.command import prove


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
