import json
from fractions import Fraction

import certify


def problem(field, bounds, form="dynamics", **more):
    """`bounds` is a table, or one pair for all variables."""
    region = bounds if isinstance(bounds, dict) else dict.fromkeys(field, bounds)
    return certify.Problem(**{form: field}, region=region, **more)


def document(result):
    return json.loads(result.certificate)


def recheck(certificate):
    return certify.check(json.dumps(certificate).encode())


def assert_rejected(certificate, reason):
    result = recheck(certificate)
    assert result.verdict == "rejected"
    assert reason in result.reason


def ends(pair):
    return tuple(map(Fraction, pair))


def line(field, bounds=(-1, 1), **more):
    return certify.Problem({"x": field}, {"x": bounds}, **more)


def headline(result):
    return str(result).splitlines()[0]
