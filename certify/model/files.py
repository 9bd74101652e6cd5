"""Problem files: from bytes, as people save and type them, to tables."""

import os
import re
import tomllib
from pathlib import Path
from typing import Any

from certify.kernel.errors import InputError, expect, quote
from certify.kernel.expressions.numbers import MAX_DIGITS
from certify.model.games.game_files import with_payoffs
from certify.model.reading.expressions import normalise
from certify.model.reading.tables import SETS
from certify.runtime.storage import PathLike, read_bytes

from .build import build_statement
from .problem import Problem, errors_in

MAX_FILE_BYTES = 32_000_000

_TOO_DEEP = "lists or tables are nested too deeply; a value is at most a list of lists"
_STRING_OR_COMMENT = re.compile(
    r'''("""(?:\\.|[^\\])*?"{3,5}|\'{3}.*?\'{3,5}|"(?:\\.|[^"\\\n]++)*+"|'[^'\n]*'|#[^\n]*)''', re.S
)
_BARE_KEY = re.compile(r"\b\w+(?=[ \t]*=)")
# tomllib takes quadratic time and memory on a key such as a.a.a...
_DEEP_KEY = re.compile(r"(?:\.[ \t]*+[\w-]*+[ \t]*+){32}")
# The first pattern that matches the faulty line, without its strings and comment, gives the advice.
_ADVICE = {
    r"^```": "remove the Markdown fence",
    "[“”„‘’«»]": 'use straight quotes ("), not typographic ones',
    r"^\s*(?:\w+'|d\w+\s*/\s*dt)\s*=": "the key is the variable's name alone, as in x = ...",
    "[\"']": "close the quotes on the same line",
    r"^[^=]*[<>]": 'put an inequality in quotes and under a key, as in constraints = ["x <= 1"]',
    r"^\s*\w+\s*~": 'write a law with =, as in w = "normal(0, 0.1)"',
    r"[0-9]\s*%": "write a percentage as a decimal, as in 0.999 for 99.9%",
    r"=\s*[1-9][0-9]{0,2}(?:[, ]000)+\s*$": "write a whole number with digits alone, as in 10000",
    r"^\s*payoffs\s*=.*\(": "write one array for each player, in square brackets, and not one pair for each outcome",
    r"^\s*\[[^]=]*$": "close the table's header with ]",
    r"^[^=]*,[^=]*=": 'put a key that holds several names in quotes, as in "a1, a2" = ...',
    r"^\s*\w+\s*:": "write key = value",
    r"^[^[]*[0-9],[0-9]|[0-9],0[0-9]": "write decimals with a point, as in 0.5",
    r"=\s*(?i:true|false|yes|no)\s*$": "write true or false, in lower case",
    r"=\s*\(.*,.*\)\s*$|;": "write a range with square brackets and a comma, as in [0, 1]",
    r"(?<![0-9])\.[0-9]|[0-9]\.(?![0-9])": "write a digit on each side of the point, as in 0.5 or 1.0",
    r"=.*(?:[^\W\d]|[*/^(])": 'put an expression or a fraction in quotes, as in "8/3"',
    r"^[^=[]*$": "write key = value, or start a comment with #",
}


def load(path: PathLike) -> Problem:
    """Reads a problem file. Its decimals are exact."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"expected the path of a problem file, not a value of type {type(path).__name__}")
    data, source = read_bytes(path, MAX_FILE_BYTES), os.fspath(path)
    with errors_in(source):
        tables = _parse(_decode(data))
        name = expect(tables.get("name", ""), str, "name")
        return Problem.from_statement(build_statement(with_payoffs(tables, Path(source).parent)), name, source)


def _decode(data: bytes) -> str:
    if b"\0" in data:
        raise InputError("this is UTF-16 or not text at all; save the file as UTF-8")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line}: the text is not UTF-8; save the file as UTF-8") from None


def _parse(text: str) -> dict[str, Any]:
    text = re.sub("\r+\n?", "\n", text)
    if not text.strip():
        raise InputError("the file is empty")
    if text.lstrip().startswith("{"):
        raise InputError("this is JSON, not a problem file; to verify a certificate, use `certify check`")
    if text.lstrip().startswith("NFG "):
        raise InputError('this is a Gambit file; name it in a problem file, as in file = "game.nfg" under [game]')
    if _DEEP_KEY.search(_STRING_OR_COMMENT.sub("", text)):
        raise InputError(_TOO_DEEP)
    try:
        return tomllib.loads(text if text.isascii() else _repair(text), parse_float=_digits)
    except tomllib.TOMLDecodeError as error:
        raise InputError(_explain(str(error), text)) from None
    except RecursionError:
        raise InputError(_TOO_DEEP) from None
    except ValueError:
        raise InputError(f"an integer is past the limit of {MAX_DIGITS} digits") from None


def _digits(text: str) -> str | float:
    """The digits as written. Only nan and inf become floats, which are then refused under their key."""
    return float(text) if text[-1] in "nf" else text.replace("_", "").removeprefix("+")


def _repair(text: str) -> str:
    """Outside its strings, TOML takes neither pasted characters nor Greek keys."""
    pieces = _STRING_OR_COMMENT.split(text)
    pieces[::2] = [_BARE_KEY.sub(r'"\g<0>"', normalise(piece)) for piece in pieces[::2]]
    return "".join(pieces)


def _explain(message: str, text: str) -> str:
    cause, _, place = message.rpartition(" (at ")
    lines = text.rstrip().split("\n")
    number = min(int(found[1]), len(lines)) if (found := re.match(r"line (\d+)", place)) else len(lines)
    line = lines[number - 1].strip()
    bare = normalise(_STRING_OR_COMMENT.sub("", line[:500]))
    advice = next((advice for pattern, advice in _ADVICE.items() if re.search(pattern, bare)), "")
    if "twice" in cause or "overwrite" in cause:
        cause, advice = "this is given twice", "keep one of the two"
        if (section := bare.strip("[] ")) in SETS:
            advice = f"for a union, write [[{section}]] above each part"
    elif "Unclosed array" in cause and not advice.startswith(("use straight", "write decimals", "write a ")):
        advice = 'separate entries with commas, put expressions in quotes, as in "8/3", and close the list with ]'
    elif "\\" in line:
        advice = "write expressions as plain text, without LaTeX or other backslashes"
    fault = f"line {number}, {quote(line)}: not valid TOML ({cause[:100]})"
    return f"{fault}; {advice}" if advice else fault
