"""What a command returns."""

from collections.abc import Sequence
from typing import Any

from certify.kernel.certificate import Theorem
from certify.kernel.errors import InputError
from certify.kernel.theorems.english import lines
from certify.kernel.theorems.finding import Verdict
from certify.kernel.theorems.propositions import And
from certify.runtime.storage import PathLike, write_bytes


class Result:
    """A verdict with its evidence. Each key of `facts`, such as `witness`, is also an attribute.

    A proved, refuted or undefined result holds a certificate and the theorem that the kernel read from it. So does
    an undecided one that answers part of its question.
    """

    def __init__(
        self,
        verdict: Verdict,
        theorem: Theorem | None = None,
        certificate: bytes | None = None,
        notes: Sequence[str] = (),
        facts: dict[str, Any] | None = None,
    ) -> None:
        self.verdict, self.theorem, self.certificate, self.notes = verdict, theorem, certificate, list(notes)
        self.facts = dict(facts or {})
        if theorem is not None:
            self.facts |= {"statement_sha256": theorem.statement.sha256, "kind": theorem.statement.kind}
            self.facts |= theorem.finding.facts

    def __getattr__(self, name: str) -> Any:
        try:
            return vars(self)["facts"][name]
        except KeyError:
            raise AttributeError(f"this result has no {name!r}") from None

    def __bool__(self) -> bool:
        """True only for `proved`, so that `assert certify.prove(problem)` means what it says."""
        return self.verdict is Verdict.PROVED

    def save(self, path: PathLike) -> None:
        if self.certificate is None:
            raise InputError(f"the verdict is {self.verdict}, so there is no certificate to save")
        write_bytes(path, self.certificate)

    def to_json(self) -> dict[str, Any]:
        data: dict[str, Any] = {"verdict": str(self.verdict), **self.facts}
        if self.theorem is not None:
            finding = self.theorem.finding
            if headline := self.theorem.headline():
                data["headline"] = headline
            data["conclusion"] = self.theorem.spelt(lines(And(finding.conclusion)))
            data["corollaries"] = self.theorem.spelt(lines(And(finding.corollaries)))
        return data | ({"notes": self.notes} if self.notes else {})

    def __str__(self) -> str:
        head = self.verdict.upper() if self.theorem is None else self.theorem.text(self.verdict)
        return "\n".join([head, *([""] if self.notes else []), *self.notes])

    def _repr_markdown_(self) -> str:
        from certify.report.notebook import render

        return render(self.verdict, self.theorem, self.notes)

    def __repr__(self) -> str:
        return f"<certify.Result: {self.verdict}>"
