"""References for a certificate, the software, the method and the arithmetic."""

from certify import __version__
from certify.kernel.certificate import Theorem
from certify.report.prose.theorem import Prose
from certify.report.tex.text import escape

from .latex import citation_keys, short_title, verdict

SOFTWARE = {
    "author": "{The certify contributors}",
    "title": "{certify}: certified safety and convergence of multi-agent learning",
    "howpublished": f"Software, version {__version__}",
}
METHOD = {
    "author": "Czechowski, Aleksander and Oliehoek, Frans A.",
    "title": "Safety Guarantees in Multi-agent Learning via Trapping Regions",
    "booktitle": "Proceedings of the International Joint Conference on Autonomous Agents and Multiagent Systems, "
    "{AAMAS}",
    "year": "2023",
    "pages": "2403--2405",
}
ARB = {
    "author": "Johansson, Fredrik",
    "title": "{Arb}: Efficient Arbitrary-Precision Midpoint-Radius Interval Arithmetic",
    "journal": "IEEE Transactions on Computers",
    "year": "2017",
    "volume": "66",
    "number": "8",
    "pages": "1281--1292",
    "doi": "10.1109/TC.2017.2690633",
}


def bibtex(theorem: Theorem) -> str:
    """The certificate's entry has no author, year or address, since a certificate records none."""
    statement, digest = theorem.statement, theorem.statement.sha256
    breakable = r"\allowbreak ".join(digest[at : at + 8] for at in range(0, len(digest), 8))
    found = verdict(theorem.finding, Prose(statement, escape))
    certificate = {
        "key": "Certificate",
        "title": f"{{{escape(short_title(theorem.title)) or 'Certificate ' + digest[:12]}}}",
        "howpublished": rf"Certificate ({escape(statement.kind)}), checked by \texttt{{certify}}~{__version__}",
        "note": rf"Verdict: {found}. Statement SHA-256: \texttt{{{breakable}}}",
        "sha256": digest,
    }
    entries = ("misc", certificate), ("misc", SOFTWARE), ("inproceedings", METHOD), ("article", ARB)
    return "\n".join(
        f"@{kind}{{{key},\n" + "".join(f"  {field} = {{{value}}},\n" for field, value in fields.items()) + "}\n"
        for key, (kind, fields) in zip(citation_keys(theorem), entries, strict=True)
    )
