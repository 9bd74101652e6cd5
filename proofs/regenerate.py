"""Rewrites every certificate in this folder: python proofs/regenerate.py

Each problem file gives its command on its first line, to be run from the folder above this one.
"""

import json
import shlex
import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).resolve().parent


def regenerate(problem: Path) -> bool:
    """Runs the file's command, and says whether it wrote a certificate."""
    _, *arguments = shlex.split(problem.read_text(encoding="utf-8").partition("\n")[0].removeprefix("#"))
    certificate = problem.with_suffix(".cert.json")
    command = [sys.executable, "-m", "certify", *arguments, "-o", str(certificate), "--json"]
    run = subprocess.run(command, cwd=FOLDER.parent, stdout=subprocess.PIPE, check=False)
    verdict = json.loads(run.stdout or "{}").get("verdict", "failed")
    print(f"{verdict:10} {problem.name}", flush=True)
    return verdict in ("proved", "refuted")


if __name__ == "__main__":
    written = [regenerate(problem) for problem in sorted(FOLDER.glob("*.toml"))]
    sys.exit(0 if all(written) else 1)
