"""What the kernel's source may contain."""

import ast
import sys
from pathlib import Path

import pytest

import certify.kernel

SOURCES = sorted(Path(certify.kernel.__file__).parent.rglob("*.py"))
# What a check on Arb never loads: the other arithmetics, and the joining of shares, which reads the kernel's source.
FLOATS = {"numpy", "float", "float literal", "isnan", "isfinite"}
OPTIONAL = {"second_opinion.py": {"mpmath"}, "shares.py": {"importlib"}}
OPTIONAL |= dict.fromkeys(["rounded.py", "arrays.py", "batch.py", "cautious.py", "in_arrays.py"], FLOATS)
BANNED_MODULES = {
    "pickle",
    "marshal",
    "shelve",
    "importlib",
    "ctypes",
    "subprocess",
    "os",
    "random",
    "cmath",
    "decimal",
}
BANNED_CALLS = {"eval", "exec", "compile", "__import__", "open", "float", "complex", "round"}
# `inf` stands for no deadline.
INTEGER_MATH = {"inf", "gcd", "lcm", "prod", "comb", "factorial", "isqrt"}


def offences(source):
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Assert():
                yield "assert"
            case ast.Constant(float() | complex()):
                yield "float literal"
            case ast.Call(func, arguments):
                names = {part.id for part in (func, *arguments) if isinstance(part, ast.Name)}
                yield from names & BANNED_CALLS
            case ast.ImportFrom(level=1):
                pass
            case ast.ImportFrom("math", names):
                yield from {alias.name for alias in names} - INTEGER_MATH
            case ast.ImportFrom(module, _, level):
                yield from ["outside the kernel"] if level else _foreign([module])
            case ast.Import(names):
                yield from _foreign(alias.name for alias in names)


def _foreign(modules):
    allowed = (sys.stdlib_module_names - BANNED_MODULES - {"math"}) | {"flint"}
    return [
        module for module in modules if module.split(".")[0] not in allowed and not module.startswith("certify.kernel.")
    ]


@pytest.mark.parametrize("path", SOURCES, ids=lambda path: path.name)
def test_the_kernel_keeps_to_its_boundary(path):
    libraries = OPTIONAL.get(path.name, set())
    assert [found for found in offences(path.read_text(encoding="utf-8")) if found.split(".")[0] not in libraries] == []


@pytest.mark.parametrize(
    "source",
    [
        *("assert x", "x = 0.5", "float(x)", "map(float, x)", "eval(x)", "exec(x)", "import pickle", "import numpy"),
        *("import math", "from math import sqrt", "from sympy import S", "from ..search import x", "from .. import x"),
        *("import certify.search", "def f():\n    import mpmath"),
    ],
)
def test_each_offence_is_noticed(source):
    assert list(offences(source))
