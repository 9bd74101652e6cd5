"""A verified theorem as a LaTeX document, from which the theorem can be pasted into a paper."""

import re
import shlex
import unicodedata
from collections.abc import Iterator
from itertools import groupby

from certify import __version__
from certify.kernel.certificate import Theorem
from certify.kernel.claims.wording import setting
from certify.kernel.theorems.english import lines
from certify.kernel.theorems.propositions import And

from .mathematics import GREEK, Typesetter

MAX_TITLE = 200
# A list with more lines than this shares them out several to a row, if none is longer than SHORT characters.
MANY, SHORT = 6, 50

# No brace is left in the text, since BibTeX counts escaped ones too.
CHARACTERS = {
    **{c: "\\" + c for c in "#$%&_"},
    **{
        c: rf"\text{name}{{}}"
        for c, name in zip(
            "\\{}^~<>|–—‘’“”",
            "backslash braceleft braceright asciicircum asciitilde less greater bar endash emdash "
            "quoteleft quoteright quotedblleft quotedblright".split(),
            strict=True,
        )
    },
    **{c: rf"{{\{name}}}" for c, name in zip("ßøØłŁæÆœŒ", "ss o O l L ae AE oe OE".split(), strict=True)},
    **{letter: rf"\ensuremath{{{command}}}" for letter, command in GREEK.items()},
    **{c: f"{{{c}}}" for c in "[]`"},
    '"': r"\texttt{\char34}",
}
ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", "`'^~=u.\"rHvc", strict=True)
)

DOCUMENT = r"""\documentclass{{article}}
\usepackage{{amsmath, amssymb, amsthm}}
\newtheorem{{theorem}}{{Theorem}}
\begin{{document}}

% Paste from here. It needs the packages and the theorem environment above.
\begin{{theorem}}{title}\raggedright\leavevmode\par
{body}
\end{{theorem}}

\begin{{proof}}
The proof is computer-assisted. The checker of \texttt{{certify}}~{version} derives the inequalities from the statement
and verifies them in exact rational arithmetic and in Arb's ball arithmetic, along the steps that a certificate records.
% With the entries from `certify export --to bibtex`: \cite{{{keys}}}
Its verdict is \emph{{{verdict}}}{headline}.
The SHA-256 hash of the statement, and the command that checks it again, are
\begin{{flushleft}}\small\ttfamily
{sha256}\\
{command}
\end{{flushleft}}
\end{{proof}}
% Paste up to here.

\end{{document}}
"""
LIST = (
    r"\par\nopagebreak\begin{list}{}{\leftmargin 3em \itemindent -1.5em "
    r"\itemsep 2pt \parsep 0pt \topsep 2pt}\raggedright"
)


def escape(text: str) -> str:
    """ASCII that pdflatex prints as `text`. A character that its standard fonts lack is shown as its code point."""
    return re.sub(r"-(?=-)", "-{}", "".join(map(_character, unicodedata.normalize("NFC", " ".join(text.split())))))


def _character(c: str) -> str:
    if c in CHARACTERS or " " <= c <= "~":
        return CHARACTERS.get(c, c)
    letter, *marks = list(unicodedata.normalize("NFD", c))
    if letter.isascii() and len(marks) == 1 and marks[0] in ACCENTS:
        return rf"{{\{ACCENTS[marks[0]]}{{{letter}}}}}"
    return f"(U+{ord(c):04X})"


def short_title(theorem: Theorem) -> str:
    title = theorem.title[:MAX_TITLE].strip()
    return f"{title}..." if len(theorem.title) > MAX_TITLE else title


def citation_keys(theorem: Theorem) -> list[str]:
    """The certificate, the software, the method and Arb."""
    return [f"certificate-{theorem.statement.sha256[:12]}", "certify", "czechowski2023trapping", "johansson2017arb"]


def latex(theorem: Theorem, file: str) -> str:
    statement, finding = theorem.statement, theorem.finding
    typesetter = Typesetter(statement, escape, "${}$".format)
    rows: list[tuple[int, str]] = []
    for depth, group in groupby(lines(And(setting(statement))), lambda line: line.depth):
        phrases = [line.phrase for line in group]
        items = [typesetter.phrase(phrase, displayed=True) for phrase in phrases]
        if len(items) > MANY and max(len(str(phrase)) for phrase in phrases) <= SHORT:
            items = [",\\quad\n".join(rf"\mbox{{{item}}}" for item in items)]
        rows += [(depth, item) for item in items]
    rows += [(depth, typesetter.phrase(phrase)) for depth, phrase in finding.lines()]
    return DOCUMENT.format(
        title=f"[{{{escape(title)}}}]" if (title := short_title(theorem)) else "",
        body="\n".join(map(_fold, _nested(rows))).strip(),
        version=__version__,
        keys=",".join(citation_keys(theorem)),
        verdict=finding.verdict,
        headline=f": {typesetter.phrase(finding.headline)}" if finding.headline else "",
        sha256=statement.sha256,
        command=escape(f"certify check {shlex.quote(file)}"),
    )


def _nested(rows: list[tuple[int, str]]) -> Iterator[str]:
    level = 0
    for depth, text in [*rows, (0, "")]:
        yield from [LIST] * (depth - level) + [r"\end{list}"] * (level - depth)
        if depth:
            yield rf"\item {text}"
        elif text:
            yield text if level else rf"\par\noindent {text}"
        level = depth


def _fold(text: str) -> str:
    """TeX refuses very long source lines."""
    return re.sub(r"(.{110,}?) (?=\S)", "\\1\n  ", text)
