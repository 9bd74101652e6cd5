"""Feeds noise to the readers of expressions, certificates and problem files.

Only a verdict or a clean error may come out. The noise is made from the corpus, which has every claim, hint and table.
"""

import json
import tomllib
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import certify
from certify.kernel.errors import InputError, OutOfTime, Rejected
from certify.kernel.expressions.syntax import parse
from tests.paths import CORPUS

from .campaign import Wrong, main
from .certificates import certificate, statement, verify_on
from .edits import TOKENS, edit_text, mutate
from .problems import PARTIAL, POLYNOMIAL, TOTAL, expression

MOST_BYTES = 2500
SHARE_DECIDED = 0.1  # of the problem files that load


@cache
def certificates():
    documents = (json.dumps(json.loads(path.read_bytes())) for path in sorted(CORPUS.glob("*/*.json")))
    return [text for text in documents if len(text) < MOST_BYTES]


@cache
def problem_files():
    return [path.read_text() for path in sorted(CORPUS.glob("problems/*.toml"))]


def require_printable(shown):
    if not str(shown).replace("\n", " ").isprintable():
        raise Wrong(f"the output {str(shown)!r} holds control characters")


def outcome(rng, data):
    (arithmetic,) = rng.choices(["arb", "arrays", "mpmath"], [6, 3, 1])
    try:
        theorem = verify_on(arithmetic, data, seconds=5)
    except (InputError, Rejected, OutOfTime) as error:
        require_printable(error)
        return type(error).__name__
    except Exception as error:
        error.add_note(f"on {arithmetic}: {data!r}")
        raise
    require_printable(theorem)
    return str(theorem.finding.verdict)


def fuzz_expression(rng):
    if rng.random() < 0.4:
        text = "".join(rng.choices(TOKENS, k=rng.randint(0, 8)))
    else:
        forms = [*POLYNOMIAL, *TOTAL, *PARTIAL, "diff({0}, x)", "waterline({0}, {1})"]
        text = expression(rng, ["x", "x", "0", "pi", "1e400"], rng.randint(0, 3), forms)
        for _ in range(rng.randint(0, 2)):
            text = edit_text(rng, text)
    try:
        term = parse(text)
    except InputError as error:
        require_printable(error)
        return "expression: refused"
    if parse(str(term)) != term:
        raise Wrong(f"{text!r} is printed as {term}")
    data = statement({"x": (-1, 1)}, map={"x": text})
    return f"expression: {outcome(rng, certificate(data, {'verdict': 'proved', 'goals': {}}))}"


def fuzz_bytes(rng):
    data = bytearray(rng.choice(certificates()).encode())
    start = rng.randrange(len(data))
    data[start : start + rng.choice([0, 1, 1, 9])] = rng.choice([rng.randbytes(1), b"", b"0", b"-", b"\\n", b"[", b'"'])
    return f"bytes: {outcome(rng, bytes(data))}"


def _crossed(rng, data, donor):
    """With one entry of `donor`, or one key of its claim, so that claims get parts that they do not expect."""
    key = rng.choice(list(donor))
    if key == "claim":
        return data | {"claim": _crossed(rng, data.get("claim", {}), donor["claim"])}
    return data | {key: donor[key]}


def _edited(rng, data, donor):
    return _crossed(rng, data, donor) if rng.random() < 0.3 else mutate(rng, data, wild=0.4)


def fuzz_structure(rng):
    document, donor = map(json.loads, rng.sample(certificates(), 2))
    part = rng.choice(["statement", "proof"])
    document[part] = _edited(rng, document[part], donor[part])
    return f"{part}: {outcome(rng, json.dumps(document).encode())}"


def _inline(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)} = {_inline(entry)}" for key, entry in value.items()) + "}"
    return "[" + ", ".join(map(_inline, value)) + "]" if isinstance(value, list) else json.dumps(value)


def _outcome_of_file(rng, path):
    problem = certify.load(path)
    problem.save(path)
    if certify.load(path).statement.sha256 != problem.statement.sha256:
        raise Wrong("the problem is saved as another")
    if rng.random() > SHARE_DECIDED:
        return "loaded"
    decide = certify.qos if problem.statement.form == "utilities" else certify.prove
    result = decide(problem, timeout=0.1, jobs=1)
    require_printable(result)
    return str(result.verdict)


def fuzz_file(rng):
    text, donor = rng.sample(problem_files(), 2)
    if rng.random() < 0.3:
        text = edit_text(rng, text)
    else:
        tables = _edited(rng, tomllib.loads(text), tomllib.loads(donor))
        text = "\n".join(f"{name} = {_inline(table)}" for name, table in tables.items())
    with TemporaryDirectory() as folder:
        path = Path(folder, "problem.toml")
        path.write_text(text, errors="surrogatepass")
        try:
            return f"file: {_outcome_of_file(rng, path)}"
        except InputError as error:
            require_printable(error)
            return "file: refused"
        except Exception as error:
            error.add_note(ascii(text))
            raise


def trial(rng):
    yield rng.choice([fuzz_expression, fuzz_bytes, fuzz_structure, fuzz_structure, fuzz_file])(rng)


if __name__ == "__main__":
    main(trial, __doc__)
