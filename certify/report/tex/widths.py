"""Estimates, in ems, of how wide our own TeX is set. They err on the wide side."""

import re

# The text of `article` is 34.5 em wide at 10 pt, and 32.5 em at 12 pt.
LINE = 31.0
# TeX cannot break a line inside a fraction, a root or a superscript, so none may be wider than this.
UNBROKEN = 24.0

_TOKEN = re.compile(r"\\[A-Za-z]+|\\.|\S")
_WIDTHS = {
    **dict.fromkeys(r"$ _ ^ \mathrm \mathit \mathbf \mathtt \mathcal \boldsymbol \tilde \operatorname".split(), 0.0),
    **dict.fromkeys(r"\allowbreak \left \right \bigl \bigr".split(), 0.0),
    **dict.fromkeys(r"\, \biggl \biggr \Bigl \Bigr \lvert \rvert . i j l t".split(), 0.35),
    **dict.fromkeys("( ) [ ] ,".split(), 0.45),
    **dict.fromkeys("0123456789", 0.5),
    **dict.fromkeys(r"m w M W \cdot \sqrt \quad".split(), 1.0),
    **dict.fromkeys(r"+ - = < > \le \ge \in \mid \times \dots".split(), 1.3),
    **dict.fromkeys(r"\exp \log \sin \cos \tan \min \sum \leftarrow".split(), 1.7),
    **dict.fromkeys(r"\max \tanh \sinh \cosh \qquad".split(), 2.1),
    r"\arctan": 3.0,
}


def width(tex: str) -> float:
    return _group(_TOKEN.findall(tex)[::-1])


def fits(tex: str, room: float) -> bool:
    return len(tex) < 40 * room and width(tex) <= room


def _group(tokens: list[str]) -> float:
    total = 0.0
    while tokens and tokens[-1] != "}":
        total += _item(tokens)
    del tokens[-1:]
    return total


def _item(tokens: list[str]) -> float:
    token = tokens.pop()
    if token == "{":
        return _group(tokens)
    if token in (r"\frac", r"\tfrac"):
        return max(_item(tokens), _item(tokens)) + 0.3
    if token in ("_", "^") and tokens:
        return 0.8 * _item(tokens) + 0.05
    return _WIDTHS.get(token, 0.8 if token.isupper() else 0.6)
