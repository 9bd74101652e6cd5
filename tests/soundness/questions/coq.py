"""Exports tight theorems to Coq, which must accept them: a misread operator would make about half of them false."""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import certify

from ..campaign import Wrong, main
from ..writing import ask
from .prove import judge
from .smtlib import tight_operator


def trial(rng):
    case = tight_operator(rng)
    result = ask("prove", case)
    yield from judge(case, result.verdict, result.facts.get("witness"), rng)
    if result.verdict != "proved":
        yield "coq: no theorem"
        return
    with TemporaryDirectory() as folder:
        certify.export(result, "coq", Path(folder, "claim.v"))
        run = subprocess.run(["coqc", "claim.v"], cwd=folder, capture_output=True, text=True, timeout=300)
    if run.returncode:
        raise Wrong(f"Coq does not accept the export ({run.stderr.strip()}): {case}")
    yield "coq: accepted"


if __name__ == "__main__":
    main(trial, __doc__)
