"""Imports run one way."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

import certify

PACKAGE = Path(certify.__file__).parent
KERNEL = "errors expressions goals.goal bounds goals theorems claims claims.principles claims.kinds certificate shares"
MODEL = "reading exact claims games"
# A module may import from its own entry and from earlier ones.
ORDER = [
    *(f"kernel.{part}" for part in KERNEL.split()),
    *("runtime", "numerics", "prover"),
    *(f"model.{part}" for part in MODEL.split()),
    *("model", "invariants", "report", "questions", "cli"),
]
ALLOWED = [
    ("kernel.claims.statement", "kernel.claims.kinds"),  # a statement looks up its kind when it is read
    ("model.problem", "report.notebook"),  # Jupyter asks the object itself how to show it
]


def imports(module, source):
    package = f"certify.{module}".rpartition(".")[0]
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom):
            yield resolve_name("." * node.level + (node.module or ""), package)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def is_under(module, folder):
    return f"{module}.".startswith(f"{folder}.")


def rank(module):
    """The place in ORDER of the innermost folder that holds the module."""
    folders = [folder for folder in ORDER if is_under(module, folder)]
    return ORDER.index(max(folders, key=len)) if folders else 0


def upward(module, source):
    targets = [name.removeprefix("certify.") for name in imports(module, source) if name.startswith("certify.")]
    allowed = [target for folder, target in ALLOWED if is_under(module, folder)]
    return [target for target in targets if rank(target) > rank(module) and target not in allowed]


def modules():
    for path in sorted(PACKAGE.rglob("*.py")):
        yield ".".join(path.relative_to(PACKAGE).with_suffix("").parts), path.read_text(encoding="utf-8")


def test_no_module_imports_from_a_later_layer():
    inner = {module: source for module, source in modules() if module not in ("__init__", "__main__")}
    assert {module.partition(".")[0] for module in inner} == {folder.partition(".")[0] for folder in ORDER}
    assert {module: found for module, source in inner.items() if (found := upward(module, source))} == {}


@pytest.mark.parametrize(
    ("module", "source"),
    [
        ("prover.driver", "from certify.model.problem import Problem"),
        ("model.files", "def f():\n    import certify.report.notebook"),
        ("model.games.play", "from certify.model.build import build_statement"),
        ("kernel.claims.sets", "from .kinds.trapping import Trapping"),
        ("kernel.goals.rules", "from ..claims.scope import Scope"),
    ],
)
def test_an_upward_import_is_noticed(module, source):
    assert upward(module, source)


def test_claims_take_derivatives_only_with_their_obligations():
    takers = {
        module
        for module, source in modules()
        if is_under(module, "kernel.claims")
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Attribute) and node.attr in ("gradient", "partial", "partials", "along")
    }
    assert takers == {"kernel.claims.derivatives"}
