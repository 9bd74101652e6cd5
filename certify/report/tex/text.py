"""Any text, such as a title, as TeX that prints it and does nothing else."""

import re
import unicodedata

from .names import GREEK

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
