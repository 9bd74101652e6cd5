"""Results and problems as Markdown with mathematics, for Jupyter."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import groupby

from certify.kernel.certificate import Theorem
from certify.kernel.claims.kinds import probability, runs
from certify.kernel.claims.kinds.inequalities import HOLDS, assertion
from certify.kernel.claims.kinds.trapping import Trapping
from certify.kernel.claims.runs import Runs
from certify.kernel.claims.statement import Statement
from certify.kernel.claims.wording import setting
from certify.kernel.errors import InputError
from certify.kernel.theorems.english import Line, lines
from certify.kernel.theorems.phrases import Phrase
from certify.kernel.theorems.propositions import And, Open, Proposition

from .latex import MAX_TITLE
from .mathematics import Typesetter

# A browser needs minutes for the formulas of a large system, so the rest is left to print().
MAX_ITEMS, MAX_CHARACTERS = 24, 1500


def render(verdict: str, theorem: Theorem | None, notes: list[str]) -> str:
    blocks = [f"**{verdict.upper()}**"]
    if theorem is not None:
        if theorem.finding.headline:
            blocks[0] += ": " + _typesetter(theorem.statement).phrase(theorem.finding.headline)
        blocks += _describe(theorem.statement, theorem.title, theorem.finding.lines())
        blocks.append(f"Statement SHA-256: `{theorem.statement.sha256}`")
    advice = [Line(int(note.startswith(" ")), Phrase((note,))) for note in notes if note.strip()]
    return "\n\n".join([*blocks, *_blocks(advice, lambda phrase: _escape(str(phrase)))])


def render_problem(statement: Statement, name: str) -> str:
    try:
        claim = list(lines(Open(_stated(statement))))
    except InputError:
        claim = []  # a quality-of-service game, or a fault that the command will report
    if inequalities := statement.get(HOLDS):
        claim += lines(Open(assertion(statement, inequalities)))
    return "\n\n".join(["**Problem**", *_describe(statement, name, claim)])


def _stated(statement: Statement) -> Proposition:
    if statement.kind == "probability":
        return probability.assertion(statement, probability.stated_probability(statement))
    return runs.assertion(Runs(statement)) if statement.kind == "runs" else Trapping(statement).assertion()


def _typesetter(statement: Statement) -> Typesetter:
    return Typesetter(statement, _escape, lambda tex: "$" + tex.replace(r"\allowbreak ", "") + "$")


def _describe(statement: Statement, title: str, conclusion: list[Line]) -> Iterator[str]:
    typesetter = _typesetter(statement)
    if title:
        yield f"Title (not checked): {_escape(title[:MAX_TITLE])}"
    yield from _blocks(lines(And(setting(statement))), partial(typesetter.phrase, displayed=True), abridge=True)
    yield from _blocks(conclusion, typesetter.phrase)


def _blocks(text: Iterable[Line], write: Callable[[Phrase], str], abridge: bool = False) -> Iterator[str]:
    for indented, group in groupby(text, lambda line: line.depth > 0):
        rows = list(group)
        if not indented:
            yield from (write(line.phrase) for line in rows)
            continue
        shown = [row for row in rows[:MAX_ITEMS] if len(str(row.phrase)) <= MAX_CHARACTERS] if abridge else rows
        items = ["    " * (depth - 1) + "- " + write(phrase) for depth, phrase in shown]
        if len(shown) < len(rows):
            items.append(f"- *{len(rows) - len(shown)} of {len(rows)} lines are left out; `print` shows them.*")
        yield "\n".join(items)


def _escape(text: str) -> str:
    """Markdown and HTML see character references. MathJax reads the page afterwards, so its delimiters are fenced."""
    printable = "".join(c if c.isprintable() else " " for c in text).strip()
    escaped = re.sub(r"[\\`*_\[\]<>&#|~$]|:(?=//)|^[-+=]$|^[-+](?= )", lambda match: f"&#{ord(match[0])};", printable)
    return re.sub(r"&#(?:36|92);", r"<span>\g<0></span>", escaped)
