"""Results and problems as Markdown with mathematics, for Jupyter."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING

from certify.kernel.claims.finding import setting
from certify.kernel.claims.statement import Statement
from certify.kernel.claims.trapping import Trapping
from certify.kernel.errors import InputError

from .latex import MAX_TITLE
from .mathematics import Typesetter, outline, sentences

if TYPE_CHECKING:
    from certify.model.problem import Problem
    from certify.questions.result import Result

# A browser needs minutes for the formulas of a large system, so the rest is left to print().
MAX_ITEMS, MAX_CHARACTERS = 24, 1500


def render(result: "Result") -> str:
    blocks = [f"**{result.verdict.upper()}**"]
    if (theorem := result.theorem) is not None:
        blocks += _describe(theorem.statement, theorem.title, sentences(theorem.finding))
        blocks.append(f"Statement SHA-256: `{theorem.statement.sha256}`")
    return "\n\n".join([*blocks, *_blocks(result.notes, _escape)])


def render_problem(problem: "Problem") -> str:
    try:
        claim = ["The claim, not yet decided:", *(f"    {line}" for line in Trapping(problem.statement).assertion())]
    except InputError:
        claim = []  # a quality-of-service game, or a fault that the command will report
    return "\n\n".join(["**Problem**", *_describe(problem.statement, problem.name, claim)])


def _describe(statement: Statement, title: str, conclusion: list[str]) -> Iterator[str]:
    typesetter = Typesetter(statement, _escape, lambda tex: "$" + tex.replace(r"\allowbreak ", "") + "$")
    if title:
        yield f"Title (not checked): {_escape(title[:MAX_TITLE])}"
    yield from _blocks(setting(statement), partial(typesetter.line, displayed=True), abridge=True)
    yield from _blocks(conclusion, typesetter.line)


def _blocks(lines: list[str], write: Callable[[str], str], abridge: bool = False) -> Iterator[str]:
    for indented, group in groupby(outline(lines), lambda row: row[0] > 0):
        rows = list(group)
        shown = [row for row in rows[:MAX_ITEMS] if len(row[1]) <= MAX_CHARACTERS] if abridge else rows
        items = ["    " * (depth - 1) + "- " * indented + write(text) for depth, text in shown]
        if len(shown) < len(rows):
            items.append(f"- *{len(rows) - len(shown)} of {len(rows)} lines are left out; `print` shows them.*")
        yield ("\n" if indented else "\n\n").join(items)


def _escape(text: str) -> str:
    """Markdown and HTML see character references. MathJax reads the page afterwards, so its delimiters are fenced."""
    printable = "".join(c if c.isprintable() else " " for c in text).strip()
    escaped = re.sub(r"[\\`*_\[\]<>&#|~$]|:(?=//)|^[-+=]$|^[-+](?= )", lambda match: f"&#{ord(match[0])};", printable)
    return re.sub(r"&#(?:36|92);", r"<span>\g<0></span>", escaped)
