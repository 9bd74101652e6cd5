"""The folders that tests read."""

from pathlib import Path

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"
PROOFS = ROOT / "proofs"
CASES = ROOT / "tests" / "cases"
CORPUS = ROOT / "tests" / "corpus"
