"""TeX for names: the user's, as a mathematician would write them, and ours, which give way to the user's."""

import re
from collections import Counter
from collections.abc import Mapping

from certify.kernel.claims.statement import Statement
from certify.kernel.theorems.phrases import Symbol

_LETTERS = """alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho varsigma sigma tau
    upsilon varphi chi psi omega vartheta phi epsilon Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega""".split()
GREEK = {c: "\\" + name for c, name in zip("αβγδεζηθικλμνξπρςστυφχψωϑϕϵΓΔΘΛΞΠΣΦΨΩ", _LETTERS, strict=True)}
SPELLED = {command[1:]: command for command in GREEK.values()} | dict.fromkeys(["eps", "epsilon"], r"\varepsilon")

_PARTS = re.compile(r"([^_0-9]+)([0-9]*)((?:_[^_]+)*)")


class Names:
    """`aliases` gives some names another spelling, which is used only if its letter is free."""

    def __init__(self, statement: Statement, aliases: Mapping[str, str]) -> None:
        self.variables = list(statement.region)
        letters = set(map(_letter, statement.sections))
        spelling = {name: name for name in statement.sections}
        spelling |= {name: alias for name, alias in aliases.items() if _letter(alias) not in letters}
        self.taken = {_letter(part) for text in spelling.values() for part in text.split("_") if part[:1].isalpha()}
        symbols = {name: subscripted(text) for name, text in spelling.items()}
        # Two names never look the same: x1 and x_1, or eps and ε, are then set as they were typed.
        counts = Counter(symbols.values())
        self.symbols = {name: _literal(name) if counts[tex] > 1 else tex for name, tex in symbols.items()}

    def __call__(self, name: str) -> str:
        if not isinstance(name, Symbol):
            return self.symbols.get(name) or self.ours(name)
        stem = name.letter.rstrip("*")
        tex = self.ours(stem) + name.letter.removeprefix(stem).replace("*", r"^{\ast}")
        if name.subscript:
            tex += f"_{{{self(name.subscript.text)}}}"
        return f"{tex}({self(name.argument.text)})" if name.argument else tex

    def ours(self, word: str) -> str:
        """A letter that the user has taken gets a typeface or an accent that no name of theirs can have."""
        if word == "x":
            return self._state()
        if re.fullmatch("d[a-z]", word):
            return r"\mathrm{d}" + self.ours(word[1])
        tex = subscripted(word)
        if _letter(word) not in self.taken:
            return tex
        return rf"\mathcal{{{tex}}}" if re.fullmatch("[A-Z]", tex) else rf"\tilde{{{tex}}}"

    def _state(self) -> str:
        first, *others = self.variables
        if not others and "_" not in self.symbols[first]:
            return self.symbols[first]
        if all(re.fullmatch("x_?[0-9]+", name) for name in self.variables) and "x" not in self.symbols:
            return r"\mathbf{x}"
        letter = next((letter for letter in "xzwvq" if letter not in self.taken), "w")
        return rf"\mathbf{{{letter}}}"

    def vector(self, names: tuple[str, ...]) -> str | None:
        """The letter x for exactly x1, ..., xn, if nothing else has it."""
        stem, _, _ = self.symbols[names[0]].rpartition("_")
        indexed = [f"{stem}_{{{k}}}" for k in range(1, len(names) + 1)]
        is_whole = [self.symbols[name] for name in names] == indexed
        return stem if is_whole and {stem, f"{stem}_{{{len(names) + 1}}}"}.isdisjoint(self.symbols.values()) else None


def _literal(name: str) -> str:
    def letter(match: re.Match[str]) -> str:
        return "{" + GREEK[match[0]] + "}" if match[0] in GREEK else r"\mathtt{" + match[0].replace("_", r"\_") + "}"

    return re.sub(r"[A-Za-z0-9_]+|.", letter, name)


def _word(text: str) -> str:
    if text in ("pi", "π"):
        return r"\boldsymbol{\pi}"  # the plain letter is the number
    if text in GREEK or text in SPELLED:
        return GREEK.get(text) or SPELLED[text]
    if len(text) == 1:
        return text
    if not text.isascii():
        return _literal(text)
    return rf"\mathit{{{text}}}" if len(text) == 2 else rf"\mathrm{{{text}}}"


def _letter(name: str) -> str:
    return _word(re.split("[_0-9]", name)[0])


def subscripted(name: str) -> str:
    """x1 has the subscript 1, move0_1 has 0,1 and q_x1 has x1."""
    match = _PARTS.fullmatch(name)
    if match is None:
        return name if name.isdigit() else _literal(name)
    stem, digits, rest = match.groups()
    indices = "{,}".join(subscripted(part) for part in [digits, *rest.split("_")] if part)
    return f"{_word(stem)}_{{{indices}}}" if indices else _word(stem)
