"""Feeds noise to the expression parser and the certificate reader. Only a verdict or a clean error may come out."""

import json
import random
from fractions import Fraction
from functools import cache

import certify
from certify.kernel.certificate import verify
from certify.kernel.errors import InputError, OutOfTime, Rejected
from certify.kernel.expressions.syntax import parse
from certify.kernel.goals.checker import Checker

from .campaign import Wrong, main
from .certificates import certificate, statement
from .edits import TOKENS, edit_text, mutate
from .problems import PARTIAL, POLYNOMIAL, TOTAL, draw, expression
from .writing import problem


@cache
def corpus():
    cases = (draw(random.Random(k), Fraction(1 if k % 3 else -1, 100)) for k in range(40))
    results = (certify.prove(problem(case), timeout=2, jobs=1) for case in cases)
    return [result.certificate for result in results if result.certificate and len(result.certificate) < 5000]


def outcome(data):
    try:
        theorem = verify(data, Checker(seconds=5))
        shown, label = str(theorem).replace("\n", " "), str(theorem.finding.verdict)
    except (InputError, Rejected, OutOfTime) as error:
        shown, label = str(error), type(error).__name__
    if not shown.isprintable():
        raise Wrong(f"the output {shown!r} holds control characters")
    return label


def fuzz_expression(rng):
    if rng.random() < 0.4:
        text = "".join(rng.choices(TOKENS, k=rng.randint(0, 8)))
    else:
        text = expression(rng, ["x", "x", "0", "pi", "1e400"], rng.randint(0, 3), POLYNOMIAL + TOTAL + PARTIAL)
        for _ in range(rng.randint(0, 2)):
            text = edit_text(rng, text)
    try:
        term = parse(text)
    except InputError as error:
        if not str(error).isprintable():
            raise Wrong(f"the message for {text!r} holds control characters") from None
        return "expression: refused"
    if parse(str(term)) != term:
        raise Wrong(f"{text!r} is printed as {term}")
    data = statement({"x": (-1, 1)}, map={"x": text})
    return f"expression: {outcome(certificate(data, {'verdict': 'proved', 'goals': {}}))}"


def fuzz_bytes(rng):
    data = bytearray(rng.choice(corpus()))
    start = rng.randrange(len(data))
    data[start : start + rng.choice([0, 1, 1, 9])] = rng.choice([rng.randbytes(1), b"", b"0", b"-", b"\\n", b"[", b'"'])
    return f"bytes: {outcome(bytes(data))}"


def fuzz_structure(rng):
    document = mutate(rng, json.loads(rng.choice(corpus())), wild=0.5)
    return f"structure: {outcome(json.dumps(document).encode())}"


def trial(rng):
    yield rng.choice([fuzz_expression, fuzz_bytes, fuzz_structure])(rng)


if __name__ == "__main__":
    main(trial, __doc__)
