"""Which problems to run: the generated suites, or files. A name is FAMILY-SIZE[-VARIANT]."""

import hashlib
import json
import re
import zlib
from collections.abc import Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import Any, NamedTuple

from certify import InputError

SUITES = {
    # `python -m benchmarks sizes` chose these, from the peers' times alone.
    "aside": """
        smith-6 smith-7 market-6 market-7 extragradient-5 extragradient-6 gan-4 gan-5
        regulator-3 regulator-4 security-6 security-7 hotelling-4 hotelling-5 quantum-3 quantum-4
    """.split(),
    "tuned": """
        cubic-4 cubic-6 cubic-8 cubic-10 network-7 deeptanh-5x3x16 qlearning-13 oscillators-16 foodweb-24 markov-6
        routing-4x10 ball-8 polygon-100 contest-40 power-200 sparse-2000
    """.split(),
    "speed": """
        cubic-4 cubic-6 cubic-8 cubic-10 cubic-8-false cubic-5-margin6 network-3 network-5 network-7 network-5-false
        qlearning-5 qlearning-9 qlearning-13 qlearning-9-false softmax-3 softmax-6 softmax-10
        oscillators-5 oscillators-8 oscillators-16 oscillators-8-false contest-4 contest-8 contest-20 contest-8-false
        cournot-10 cournot-50 power-10 power-50 power-200 power-50-rate noisy-gan-rate
    """.split(),
    "agents": [
        *(f"sparse-{n}" for n in (125, 500, 2000)),
        *(f"power-{n}" for n in (25, 50, 100, 200)),
        *(f"contest-{n}" for n in (5, 10, 20, 40)),
    ],
    "regions": "ball-4 ball-5 ball-6 ball-8 simplex-4 simplex-5 simplex-6 polygon-25 polygon-100 polygon-400".split(),
    "margins": [f"{problem}-margin{k}" for problem in ("cubic-5", "network-4") for k in (2, 4, 6, 8, 10, 12)],
}
FOLDERS = {"wide": Path(__file__).with_name("wide")}
_GENERATORS = ("aside", "cases", "claims", "families", "fields", "terms", "tuning")
_NAME = re.compile(r"(.*?)(?:-(\d+)(?:x\d+)*(?:-(.*))?)?")


class Case(NamedTuple):
    """`expected` lists the right verdicts, and is empty if the file does not say."""

    path: Path
    family: str
    expected: list[str]

    @classmethod
    def read(cls, path: Path) -> "Case":
        label = re.search(r"^# expect: (.*)", path.read_text("utf-8-sig", "replace"), re.MULTILINE)
        verdicts = re.findall("proved|refuted|undefined", label[1]) if label else []
        return cls(path, _split(path.stem)[0], verdicts)

    @property
    def name(self) -> str:
        return self.path.stem


def _split(name: str) -> tuple[str, int, str]:
    match = _NAME.fullmatch(name)
    return (match[1], int(match[2] or 0), match[3] or "") if match else (name, 0, "")


def select(source: str, patterns: Sequence[str], seed: int, cache: Path) -> list[Case]:
    """`source` is a suite, a folder, a file, or the name of one generated problem. Names must match a pattern."""

    def wanted(name: str) -> bool:
        return any(fnmatch(name, pattern) for pattern in patterns)

    if source in SUITES:
        paths = [generate(name, seed, cache) for name in SUITES[source] if wanted(name)]
    elif (folder := FOLDERS.get(source, Path(source))).is_dir():
        paths = sorted(folder.glob("*.toml"), key=lambda path: _split(path.stem))
        if not paths:
            raise InputError(f"{source}: the folder holds no .toml file")
    else:
        paths = [Path(source) if source.endswith(".toml") else generate(source, seed, cache)]
    return [Case.read(path) for path in paths if wanted(path.stem)]


def generate(name: str, seed: int, cache: Path) -> Path:
    """Writes the problem unless the cache holds one from the same seed and the same generators."""
    if (kept := FOLDERS["wide"] / f"{name}.toml").is_file():
        return kept
    code = b"".join(Path(__file__).with_name(f"{module}.py").read_bytes() for module in _GENERATORS)
    path = cache / f"seed-{seed}-{hashlib.sha256(code).hexdigest()[:8]}" / f"{name}.toml"
    if not path.exists():
        text = _problem_text(name, seed)
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(".part")
        draft.write_text(text, encoding="utf-8")
        draft.replace(path)
    return path


def _problem_text(name: str, seed: int) -> str:
    from numpy.random import default_rng

    from . import aside, claims, families

    family, size, variant = _split(name)
    # Variants share a draw, so that they differ only in the margin or the claim.
    rng = default_rng([seed, zlib.crc32(family.encode()), size])
    if name == "noisy-gan-rate":
        tables = families.noisy_gan(rng)
    elif family in families.TUNED and size >= 3 and re.fullmatch(r"|false|margin([1-9]|1[0-2])", variant):
        pulls = families.TUNED[family](rng, size)
        margin = 10.0 ** -int(variant.removeprefix("margin")) if variant.startswith("margin") else 0.01
        tables = pulls.with_decay(margin, int(rng.integers(size)) if variant == "false" else None)
    elif family == "power" and size >= 3 and variant == "rate":
        tables = families.power(rng, size) | {"claim": {"rate": 0.1}}
    elif family in families.COMPLETE and size >= (5 if family == "sparse" else 3) and not variant:
        tables = families.COMPLETE[family](rng, size)
    elif family in claims.FAMILIES and size >= 2 and not variant:
        tables = claims.FAMILIES[family](rng, size)
    elif family in aside.FAMILIES and size >= 2 and not variant:
        tables = aside.FAMILIES[family](rng, size)
    else:
        suites = ", ".join([*SUITES, *FOLDERS])
        known = ", ".join([*families.TUNED, *families.COMPLETE, *claims.FAMILIES, *aside.FAMILIES])
        raise InputError(f"{name}: not a suite ({suites}), a folder, a .toml file or FAMILY-SIZE ({known})")
    is_false = variant == "false" or family == "coupling"
    lines = [f"# expect: {'refuted' if is_false else 'proved'}", f'name = "{name}"']
    for section, table in tables.items():
        if isinstance(table, list):
            lines += [line for part in table for line in _table_lines(f"[[{section}]]", part)]
        elif table:
            lines += _table_lines(f"[{section}]", table)
    return "\n".join([*lines, ""])


def _table_lines(header: str, table: dict[str, Any]) -> list[str]:
    keys = {key: key if key.isidentifier() else json.dumps(key) for key in table}
    return ["", header, *(f"{keys[key]} = {json.dumps(value)}" for key, value in table.items())]
