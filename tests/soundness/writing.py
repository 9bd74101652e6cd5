"""Hands a case to certify as a user would: as a file, as strings or as SymPy. Only the public interface is used."""

import json
import re
from pathlib import Path
from tempfile import TemporaryDirectory

import sympy

import certify

from .campaign import Refused, Wrong
from .oracle import FUNCTIONS

TIMEOUT = 0.25
MOST_BYTES = {"arb": 5000, "mpmath": 900}
NUMBER = re.compile(r"(?<![\w.])\d+\.?\d*(e-?\d+)?")
SYMPY = {name: getattr(sympy, name) for name in [*FUNCTIONS, "pi", "Rational"] if hasattr(sympy, name)} | {
    "sigmoid": lambda x: 1 / (1 + sympy.exp(-x)),
    "softplus": lambda x: sympy.log(1 + sympy.exp(x)),
}
GAME = ["payoffs", "losses", "parameters", "definitions", "family", "simplex"]


def answer(question, *arguments, timeout=None, **options):
    """The search replays on arrays. A short certificate must give the same theorem on the other arithmetics too."""
    result = question(*arguments, timeout=timeout or TIMEOUT, jobs=1, **options)
    for arithmetic, most in MOST_BYTES.items():
        if result.certificate and len(result.certificate) <= most:
            checked = certify.check(result.certificate, jobs=1, arithmetic=arithmetic)
            if not checked.theorem or checked.theorem.finding != result.theorem.finding:
                raise Wrong(f"on {arithmetic}, {checked}: {result.certificate}")
    return result


def ask(question, case, **options):
    try:
        return answer(getattr(certify, question), problem(case), **options)
    except certify.InputError as error:
        if case.may_be_refused:
            raise Refused(f"{question}, {case.kind}: refused") from None
        raise Wrong(f"{question} refuses a valid input ({error}): {case}") from None
    except Exception as error:
        error.add_note(str(case))
        raise


def problem(case):
    if case.spelling == "file":
        with TemporaryDirectory() as folder:
            path = Path(folder, "problem.toml")
            path.write_text(toml(case.data))
            return certify.load(path)
    spell = Symbols(case.assumptions).spell if case.spelling == "sympy" else lambda value: value
    data = {key: value for key, value in case.data.items() if value is not None}
    learning, simplices = data.pop("learning", None), data.pop("simplex", [])
    keywords = spell(data)
    if case.shape:
        name, arguments = case.shape
        keywords |= {"region": getattr(certify, name)(**spell(arguments)), "constraints": []}
    elif simplices:
        keywords["region"] = keywords["region"] | {"simplex": simplices}
    return _game(keywords, learning, spell) if learning else certify.Problem(**keywords)


def _game(keywords, learning, spell):
    given = {key: keywords.pop(key) for key in GAME if key in keywords}
    arrays = keywords.pop("arrays", None)
    game = certify.Game.from_arrays(*arrays, **given) if arrays else certify.Game(**given)

    def own(play):
        formula = learning["formula"]
        rate = play.rate if "{h}" in formula else None
        return {x: spell(formula.format(x=x, g=g, h=rate)) for x, g in play.gradient().items()}

    if learning["rule"] == "own":
        return game.problem(own, **keywords)
    options = {key: spell(value) for key, value in learning.items() if key != "rule"}
    return game.problem(learning["rule"], **options, **keywords)


def toml(data):
    inside = {"region": ["constraints", "simplex"], "claim": ["rate", "strict", "noise"]}
    sections = {name: table for name, table in data.items() if isinstance(table, dict)}
    for name, keys in inside.items():
        sections[name] = sections.get(name, {}) | {key: data[key] for key in keys if data.get(key) is not None}
    lines = []
    for name, table in sections.items():
        lines += [f"[{name}]", *(f'"{key}" = {_toml_value(value)}' for key, value in table.items())]
    return "\n".join(lines)


def _toml_value(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {_toml_value(entry)}" for key, entry in value.items()) + "}"
    return re.sub(r'"(-?\d{1,15}(\.\d+)?)"', r"\1", json.dumps(value))


class Symbols(dict):
    """Types text into SymPy, which simplifies it with the assumptions as it would for a user."""

    def __init__(self, assumptions):
        super().__init__(SYMPY)
        self.assumptions = assumptions

    def __missing__(self, name):
        return sympy.Symbol(name, **{self.assumptions.get(name, "real"): True})

    def spell(self, value):
        if isinstance(value, dict):
            return {key: self.spell(entry) for key, entry in value.items()}
        if isinstance(value, list):
            return [self.spell(entry) for entry in value]
        if isinstance(value, str) and value not in ("positive", "inf"):
            return eval(NUMBER.sub(r'Rational("\g<0>")', value), {}, self)
        return value
