"""A check in several shares. Each derives every obligation, and makes its own part of the numerical tests."""

import hashlib
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import NamedTuple

from .certificate import Theorem, verify
from .errors import Rejected
from .goals.checker import Checker


class Receipt(NamedTuple):
    """What one share confirmed, and with which code."""

    kernel: str
    certificate: str
    share: tuple[int, int]
    tests_seen: int
    tests_taken: int


def sources(name: str = "certify/kernel", entry: Traversable | None = None) -> dict[str, bytes]:
    """The kernel's own source files, by path."""
    entry = entry or files("certify.kernel")
    if entry.is_file():
        return {name: entry.read_bytes()} if name.endswith(".py") else {}
    return {path: data for inner in entry.iterdir() for path, data in sources(f"{name}/{inner.name}", inner).items()}


@cache
def kernel_hash() -> str:
    """It is the same for any line ends."""
    return hashlib.sha256(
        repr(sorted((path, data.splitlines()) for path, data in sources().items())).encode()
    ).hexdigest()


def check_share(data: bytes, checker: Checker) -> tuple[Theorem, Receipt]:
    """The theorem holds only once `require_whole` has accepted the receipts of all shares."""
    theorem, digest = verify(data, checker), hashlib.sha256(data).hexdigest()
    return theorem, Receipt(kernel_hash(), digest, checker.share, checker.tests_seen, checker.tests_taken)


def require_whole(receipts: Sequence[Receipt]) -> None:
    """The shares come in order, from one kernel and one certificate, and together they made every test."""
    first = receipts[0]
    for number, receipt in enumerate(receipts):
        if receipt.kernel != first.kernel:
            raise Rejected("a worker runs another version of the kernel")
        if (receipt.certificate, receipt.share) != (first.certificate, (number, len(receipts))):
            raise Rejected("a worker checked another certificate or another share")
        if receipt.tests_seen != first.tests_seen:
            raise Rejected("a worker derived another number of tests")
    if sum(receipt.tests_taken for receipt in receipts) != first.tests_seen:
        raise Rejected("the workers left some tests unmade")
