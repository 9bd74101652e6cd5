"""Reading and writing files, with errors that name the file and no half-written output."""

import os
import secrets
import sys
from pathlib import Path

from certify.kernel.errors import InputError

PathLike = str | os.PathLike[str]


class StandardOutput(str):
    """Stands for `-o -` in the place of a path."""


def read_bytes(path: PathLike, limit: int) -> bytes:
    try:
        with open(path, "rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"{os.fspath(path)}: {error.strerror}") from None
    if len(data) > limit:
        raise InputError(f"{os.fspath(path)}: the file is past the limit of {limit:,} bytes")
    return data


def write_bytes(path: PathLike, data: bytes) -> None:
    """Replaces `path` in one step, so that it holds either its old content or all of `data`."""
    if isinstance(path, StandardOutput):
        return _print_bytes(data)
    target = Path(path).resolve()
    draft = target.parent / f".{secrets.token_hex(6)}.tmp"
    try:
        if target.exists() and not target.is_file():
            raise InputError(f"{os.fspath(path)}: cannot write: it is not a regular file")
        try:
            with open(draft, "xb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            os.replace(draft, target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{os.fspath(path)}: cannot write: {error.strerror}") from None


def _print_bytes(data: bytes) -> None:
    if sys.stdout is None:
        raise BrokenPipeError
    if sys.stdout.isatty() and b"\0" in data:
        raise InputError("-o -: this is not text, so redirect it or name a file")
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()
