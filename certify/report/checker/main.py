"""Re-verifies certificates: python check.pyz CERT...

It needs Python 3.11 or later and python-flint. The exit code is 0 for proved, 1 for refuted, 2 for bad input,
3 for undecided, 4 for undefined and 5 for rejected; for several certificates it is the highest of theirs.
"""

import sys
from contextlib import suppress


def check(path: str, heading: str) -> int:
    # Imported here, so that a missing python-flint cannot exit with 1, which means "refuted".
    from certify.kernel.certificate import MAX_BYTES, verify
    from certify.kernel.errors import InputError, Rejected

    try:
        with open(path, "rb") as file:
            theorem = verify(file.read(MAX_BYTES + 1))
    except (InputError, OSError) as error:
        print(f"check: {path!r}: {error}", file=sys.stderr)
        return 2
    except Rejected as error:
        text, code = f"REJECTED\n\n{error}.", 5
    else:
        text, code = str(theorem), theorem.finding.verdict.exit_code
    encoding = sys.stdout.encoding or "utf-8"
    print(f"{heading}{text}\n".encode(encoding, "backslashreplace").decode(encoding), flush=True)
    return code


def main(paths: "list[str]") -> int:
    try:
        if not paths or any(path.startswith("-") for path in paths):
            print(__doc__, file=sys.stderr)
            return 2
        return max(check(path, f"== {path!r}\n" if len(paths) > 1 else "") for path in paths)
    except KeyboardInterrupt:
        return 130
    except BaseException as error:
        advice = "; this needs Python 3.11 or later and python-flint" if isinstance(error, ImportError) else ""
        with suppress(Exception):
            print(f"check: no verdict: {error!r}{advice}", file=sys.stderr)
        return 3 if isinstance(error, MemoryError) else 70


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
