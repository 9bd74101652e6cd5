"""A verified theorem as a LaTeX document, from which the theorem can be pasted into a paper."""

import re
import shlex
from collections.abc import Iterator, Sequence

from certify import __version__
from certify.kernel.certificate import Theorem
from certify.kernel.theorems.finding import Finding
from certify.report.prose.theorem import Prose
from certify.report.tex.layout import Passage, display, is_formula, lines_of
from certify.report.tex.text import escape

MAX_TITLE = 200
# A list of more lines than the first goes to the appendix, and one of more than the second stays in the certificate.
MAX_IN_THEOREM, MAX_IN_APPENDIX = 8, 200

DOCUMENT = r"""\documentclass{{article}}
\usepackage{{amsmath, amssymb, amsthm}}
\newtheorem{{theorem}}{{Theorem}}
\begin{{document}}

% Paste from here. It needs the packages and the theorem environment above.
\begin{{theorem}}{title}\label{{{label}}}\emergencystretch=\linewidth
{body}
\end{{theorem}}

\begin{{proof}}\emergencystretch=\linewidth
The proof is computer-assisted. The checker of \texttt{{certify}}~{version} derives the inequalities from the statement
and verifies them in exact rational arithmetic and in Arb's ball arithmetic, along the steps that a certificate records.
% With the entries from `certify export --to bibtex`: \cite{{{keys}}}
The command \texttt{{{command}}} repeats this, prints the statement in full, and gives the verdict
\emph{{{verdict}}}. The statement's SHA-256 hash is\\*
{{\small\texttt{{{sha256}}}}}.
\end{{proof}}
% Paste up to here.
{appendix}
\end{{document}}
"""
APPENDIX = r"""
\appendix
% Paste this into your appendix. LaTeX needs a second run for the references.
\section{{Data of Theorem~\ref{{{label}}}}}
\begingroup\allowdisplaybreaks
{lists}
\endgroup
"""
# For rows that have words or need line breaks.
HANGING = r"\begin{list}{}{\leftmargin 4em \itemindent -2em \itemsep 2pt \parsep 0pt \topsep 4pt}\raggedright"
ITEMS = r"\begin{list}{}{\leftmargin 2.6em \labelwidth 2.1em \itemsep 1pt \parsep 0pt \topsep 3pt}"


def short_title(title: str) -> str:
    return title[:MAX_TITLE].strip() + ("..." if len(title) > MAX_TITLE else "")


def verdict(finding: Finding, prose: Prose) -> str:
    """With what it is about: a sweep is proved even if it refutes the claim for most values."""
    about = f" ({prose.typesetter.phrase(finding.headline)})" if finding.headline else ""
    return f"{finding.verdict}{about}"


def citation_keys(theorem: Theorem) -> list[str]:
    """The certificate, the software, the method and Arb."""
    return [f"certificate-{theorem.statement.sha256[:12]}", "certify", "czechowski2023trapping", "johansson2017arb"]


def latex(theorem: Theorem, file: str) -> str:
    statement, finding = theorem.statement, theorem.finding
    prose, page = Prose(statement, escape), _Page(f"thm:{statement.sha256[:12]}")
    body = [*page.write(prose.hypotheses()), *page.write(prose.conclusions(finding))]
    return DOCUMENT.format(
        title=f"[{{{escape(title)}}}]" if (title := short_title(theorem.title)) else "",
        label=page.label,
        body="\n".join(map(_fold, body)),
        version=__version__,
        keys=",".join(citation_keys(theorem)),
        verdict=verdict(finding, prose),
        sha256=statement.sha256,
        command=_breakable(f"certify check {shlex.quote(file)}"),
        appendix=page.appendix(),
    )


def _breakable(text: str) -> str:
    return " ".join(r"\allowbreak{}".join(map(escape, re.findall(".{1,30}", word))) for word in text.split())


class _Page:
    """Writes passages, and keeps the long lists for the appendix."""

    def __init__(self, label: str) -> None:
        self.label = label
        self.lists: list[str] = []

    def write(self, passages: Sequence[Passage]) -> Iterator[str]:
        for passage in passages:
            yield passage.in_line() or self._with_rows(passage)
            if passage.items:
                yield ITEMS
                for k, item in enumerate(passage.items, 1):
                    yield rf"\item[\textup{{({k})}}]" if passage.is_numbered else r"\item[--]"
                    yield from self.write([item])
                yield r"\end{list}"

    def _with_rows(self, passage: Passage) -> str:
        lead, noun, height = passage.lead, passage.noun, passage.height()
        if height <= MAX_IN_THEOREM:
            return f"{lead}\n{_rows(passage.rows, passage.stop)}"
        if height > MAX_IN_APPENDIX:
            return f"{lead} {noun} in the certificate (too long to print here){passage.stop}"
        label = f"{self.label}:{len(self.lists) + 1}"
        heading = rf"\subsection{{{passage.heading}}}\label{{{label}}}"
        self.lists.append(f"{heading}\n{_rows(passage.rows, '.')}")
        return rf"{lead} {noun} in Appendix~\ref{{{label}}}{passage.stop}"

    def appendix(self) -> str:
        return APPENDIX.format(label=self.label, lists="\n".join(map(_fold, self.lists))) if self.lists else ""


def _rows(rows: Sequence[str], stop: str) -> str:
    if lines := lines_of(rows):
        is_aligned, tex = display(lines, stop)
        if len(lines) == 1:
            return rf"\[ {tex} \]"
        environment = "align*" if is_aligned else "gather*"
        return f"\\begin{{{environment}}}\n{tex}\n\\end{{{environment}}}"
    items = [rf"\item $\displaystyle {row[1:]}" if is_formula(row) else rf"\item {row}" for row in rows]
    return "\n".join([HANGING, ";\n".join(items) + stop, r"\end{list}"])


def _fold(text: str) -> str:
    """TeX refuses very long source lines."""
    return re.sub(r"(.{110,}?) (?=\S)", "\\1\n  ", text)
