"""From the bytes of a certificate to a theorem. `verify` is the only source of verdicts."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple, NoReturn

from .claims.statement import Statement, kind_named
from .claims.wording import setting
from .errors import InputError, Rejected, expect, expect_table, quote
from .goals.checker import Checker
from .theorems.english import Line, lines
from .theorems.finding import Finding, Verdict
from .theorems.phrases import respelt
from .theorems.propositions import And

FORMAT = "certify certificate"
VERSION = 1
MAX_BYTES = 64_000_000


class Theorem(NamedTuple):
    """The title is a label. It is not checked and not hashed."""

    statement: Statement
    finding: Finding
    title: str

    def text(self, verdict: Verdict) -> str:
        """`verdict` is the finding's, or `undecided` where the theorem answers only part of a question."""
        headline = self.headline()
        head = [f"{verdict.upper()}: {headline}" if headline else verdict.upper()]
        if self.title:
            head.append(f"Title (not checked): {quote(self.title, 200)}")
        hypotheses, digest = lines(And(setting(self.statement))), f"Statement SHA-256: {self.statement.sha256}"
        return "\n".join([*head, "", *self.spelt(hypotheses), "", *self.spelt(self.finding.lines()), "", digest])

    def headline(self) -> str | None:
        return self.finding.headline and self.spelt([Line(0, self.finding.headline)])[0]

    def spelt(self, text: Iterable[Line]) -> list[str]:
        """Our letters give way to the user's names, none of which starts with _."""
        state = self._state()

        def spell(letter: str) -> str:
            if letter == "x":
                return state
            return letter if self._is_free(letter) else f"_{letter}"

        return [str(Line(depth, respelt(phrase, spell))) for depth, phrase in text]

    def _is_free(self, letter: str) -> bool:
        return letter not in self.statement.sections and f"d{letter}" not in self.statement.sections

    def _state(self) -> str:
        """It is not x if x1, x2, ... are only a part of it."""
        if list(self.statement.region) == ["x"]:
            return "x"
        stems = {name.rstrip("0123456789_") for name in self.statement.region}
        return next((c for c in "xzvq" if self._is_free(c) and (c not in stems or stems == {c})), "_x")

    def __str__(self) -> str:
        return self.text(self.finding.verdict)


def read(data: bytes) -> dict[str, Any]:
    """Raises InputError unless `data` is a certificate in a format that this version knows."""
    if len(data) > MAX_BYTES:
        raise InputError(f"the certificate is past the limit of {MAX_BYTES} bytes")
    try:
        document = json.loads(
            data.decode("utf-8-sig"),
            object_pairs_hook=_without_repeats,
            parse_float=_no_float,
            parse_constant=_no_float,
        )
    except (ValueError, RecursionError) as error:
        raise InputError(f"not a certificate: {quote(error, 200)}") from None
    if type(document) is not dict or document.get("format") != FORMAT:
        raise InputError(f'not a certificate: it lacks "format": "{FORMAT}"')
    if type(document.get("version")) is not int or document["version"] != VERSION:
        raise InputError(
            f"certificate format {quote(document.get('version'))} is unknown; this checker reads format {VERSION}"
        )
    return document


def verify(data: bytes, checker: Checker | None = None) -> Theorem:
    """Raises Rejected unless the proof in `data` establishes its verdict on its statement."""
    document = read(data)
    try:
        expect_table(document, "certificate", ("format", "version", "statement", "proof"), ("title",))
        statement = Statement(document["statement"])
        proof = expect(document["proof"], dict, "proof")
        checker = checker or Checker()
        finding = kind_named(statement.kind).verify(statement, proof, checker)
        checker.finish()
        return Theorem(statement, finding, expect(document.get("title", ""), str, "title"))
    except InputError as error:
        raise Rejected(str(error)) from None
    except RecursionError:
        raise Rejected("the certificate is nested too deeply") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table = dict(pairs)
    if len(table) != len(pairs):
        raise ValueError("a key is repeated")
    return table


def _no_float(text: str) -> NoReturn:
    raise ValueError(f"the number {text[:20]} must be written as a string")
