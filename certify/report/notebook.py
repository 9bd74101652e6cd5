"""Results and problems as Markdown with mathematics, for Jupyter."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from certify.kernel.certificate import Theorem
from certify.kernel.claims.kinds import convergence, goal, probability, runs
from certify.kernel.claims.kinds.inequalities import HOLDS, assertion
from certify.kernel.claims.kinds.trapping import Trapping
from certify.kernel.claims.runs import Runs
from certify.kernel.claims.statement import Statement
from certify.kernel.errors import InputError
from certify.kernel.theorems.english import lines
from certify.kernel.theorems.phrases import symbol
from certify.kernel.theorems.propositions import And, Open, Proposition
from certify.report.prose.theorem import Prose
from certify.report.tex.layout import Passage, display, lines_of

from .latex import short_title

# A browser needs minutes for the formulas of a large system, so a list of more lines is left to print().
MAX_LINES = 24


def render(verdict: str, theorem: Theorem | None, notes: list[str]) -> str:
    blocks = [f"**{verdict.upper()}**"]
    if theorem is not None:
        prose = Prose(theorem.statement, _escape)
        if theorem.finding.headline:
            blocks[0] += ": " + prose.typesetter.phrase(theorem.finding.headline)
        blocks += _describe(theorem.title, prose.hypotheses(), prose.conclusions(theorem.finding))
        blocks.append(f"Statement SHA-256: `{theorem.statement.sha256}`")
    for is_item, group in groupby(filter(str.strip, notes), lambda note: note.startswith(" ")):
        texts = list(map(_escape, group))
        blocks += [_items(texts)] if is_item else texts
    return _document(blocks)


def render_problem(statement: Statement, name: str) -> str:
    try:
        claims = list(map(Open, _stated(statement)))
    except InputError:
        claims = []  # a quality-of-service game, or a fault that the command will report
    if inequalities := statement.get(HOLDS):
        claims.append(Open(assertion(statement, inequalities)))
    prose = Prose(statement, _escape)
    return _document(["**Problem**", *_describe(name, prose.hypotheses(), prose.sentences(lines(And(claims))))])


def _stated(statement: Statement) -> Iterator[Proposition]:
    if statement.kind == "probability":
        yield probability.assertion(statement, statement.get(probability.PROBABILITY) or symbol("p"))
    elif statement.kind == "runs":
        claim = Runs(statement)
        yield runs.assertion(claim)
        if claim.goal:
            yield goal.assertion(claim)
        if claim.converges:
            yield convergence.assertion(claim)
    else:
        yield Trapping(statement).assertion()


def _document(blocks: list[str]) -> str:
    return "\n\n".join(blocks).replace(r"\allowbreak ", "").replace("{@{}", "{").replace("@{}}", "}")


def _describe(title: str, hypotheses: list[Passage], conclusions: list[Passage]) -> Iterator[str]:
    if title:
        yield f"Title (not checked): {_escape(short_title(title))}"
    yield " ".join(map(_passage, hypotheses)).replace("\n\n ", "\n\n").strip()
    yield from (_passage(passage).strip() for passage in conclusions)


def _passage(passage: Passage) -> str:
    if passage.items:
        return f"{passage.lead}\n\n{_items([_passage(item) for item in passage.items])}\n\n"
    if text := passage.in_line():
        return text
    if passage.height() > MAX_LINES:
        return f"{passage.lead} {passage.noun} in the full text (too long to show here; `print` it){passage.stop}"
    if packed := lines_of(passage.rows):
        is_aligned, tex = display(packed, passage.stop)
        environment = "aligned" if is_aligned else "gathered"
        return f"{passage.lead}\n\n$$\\begin{{{environment}}}{' '.join(tex.splitlines())}\\end{{{environment}}}$$\n\n"
    return f"{passage.lead}\n\n{_items(passage.rows)}\n\n"


def _items(texts: Sequence[str]) -> str:
    return "\n".join("- " + re.sub(r"\n(?=.)", "\n  ", text.strip()) for text in texts)


def _escape(text: str) -> str:
    """Markdown and HTML see character references. MathJax reads the page afterwards, so its delimiters are fenced."""
    printable = "".join(c if c.isprintable() else " " for c in text).strip()
    escaped = re.sub(r"[\\`*_\[\]<>&#|~$]|:(?=//)|^[-+=]$|^[-+](?= )", lambda match: f"&#{ord(match[0])};", printable)
    return re.sub(r"&#(?:36|92);", r"<span>\g<0></span>", escaped)
