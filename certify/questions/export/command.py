"""Write a theorem, a citation, input for other provers, or the checker."""

import argparse
import os
from pathlib import Path
from typing import Any, NamedTuple

from certify.kernel.certificate import Theorem, read
from certify.kernel.errors import InputError, quote, suggest
from certify.questions.check.command import DEFAULT_TIMEOUT, check
from certify.questions.common.options import refuse_overwriting, work_arguments, work_options
from certify.questions.common.result import Result
from certify.report.bibtex import bibtex
from certify.report.checker.archive import checker
from certify.report.latex import latex
from certify.report.provers.coq import coq
from certify.report.provers.smtlib import smtlib
from certify.runtime.storage import PathLike, write_bytes
from certify.runtime.workers import Jobs

FORMATS = ("latex", "bibtex", "coq", "smtlib", "checker")


class Export(NamedTuple):
    """`content` is what was or would be written. `checked` is the result of verifying the certificate."""

    to: str
    content: bytes
    output: str | None
    checked: Result | None

    @property
    def verdict(self) -> str:
        return "exported"

    @property
    def text(self) -> str:
        if self.to == "checker":
            raise InputError("the checker is not text; use `content`")
        return self.content.decode()

    def to_json(self) -> dict[str, Any]:
        data = {"verdict": self.verdict, "format": self.to}
        if self.checked is not None:
            data |= {
                "certificate_verdict": str(self.checked.verdict),
                "statement_sha256": self.checked.statement_sha256,
            }
        return data | ({"text": self.text} if self.output is None else {"output": self.output})

    def __str__(self) -> str:
        if self.output is None and self.to != "checker":
            return self.text.removesuffix("\n")
        done = "The checker is in `content`." if self.output is None else f"Wrote {quote(self.output, 200)}."
        return done if self.checked is None else f"{done} The certificate's verdict is {self.checked.verdict}."

    def __repr__(self) -> str:
        return f"<certify export: {self.to}, {len(self.content):,} bytes>"


class NotVerified(InputError):
    """The certificate was rejected, or its check ran out of time, so nothing was exported."""

    def __init__(self, result: Result) -> None:
        super().__init__(" ".join([f"nothing is exported, as the verdict is {result.verdict}:", *result.notes]))
        self.result = result


def export(
    certificate: PathLike | bytes | Result | None = None,
    to: str = "latex",
    output: PathLike | None = None,
    *,
    timeout: float = DEFAULT_TIMEOUT,
    jobs: Jobs = None,
) -> Export:
    """Verifies the certificate and translates it. Only the checker can be exported without a certificate."""
    if to not in FORMATS:
        raise InputError(f"to: unknown format {quote(to)}{suggest(str(to), FORMATS) or '; use ' + ', '.join(FORMATS)}")
    if certificate is None and to != "checker":
        raise InputError(f"an export to {to} needs a certificate")
    refuse_overwriting(certificate, output, "the export would overwrite the certificate")
    source = Path(certificate) if isinstance(certificate, str | os.PathLike) else None
    checked = None if certificate is None else check(certificate, timeout=timeout, jobs=jobs)
    if checked is None:
        content = checker()
    elif checked.theorem is None or checked.certificate is None:
        raise NotVerified(checked)
    else:
        content = (
            checker() if to == "checker" else _translate(checked.theorem, checked.certificate, to, source).encode()
        )
    if output is not None:
        write_bytes(output, content)
    return Export(to, content, None if output is None else os.fspath(output), checked)


def _translate(theorem: Theorem, certificate: bytes, to: str, source: Path | None) -> str:
    try:
        if to == "latex":
            return latex(theorem, "CERT" if source is None else source.name)
        if to == "bibtex":
            return bibtex(theorem)
        return (coq if to == "coq" else smtlib)(theorem, read(certificate)["proof"])
    except (InputError, RecursionError) as error:
        cause = error if isinstance(error, InputError) else "an expression is nested too deeply"
        raise InputError(f"{source or 'certificate'}: cannot export to {to}: {cause}") from None


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("certificate", nargs="?", metavar="CERT", help="optional for the checker")
    parser.add_argument("--to", required=True, choices=FORMATS)
    parser.add_argument("-o", "--output", metavar="OUT", help="default for text: standard output")
    work_arguments(parser, DEFAULT_TIMEOUT)


def run(options: argparse.Namespace) -> Export | Result:
    if options.to == "checker" and options.output is None:
        raise InputError("the checker is not text, so name its file: -o check.pyz")
    try:
        with work_options(options) as work:
            return export(options.certificate, options.to, options.output, **work)
    except NotVerified as error:
        return error.result
