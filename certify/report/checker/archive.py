"""The kernel as one file that Python runs."""

from importlib.resources import files
from io import BytesIO
from zipfile import ZipFile, ZipInfo

from certify.kernel.shares import sources


def checker() -> bytes:
    """The same sources give the same bytes: nothing is compressed, and no time or platform is recorded."""
    main = files("certify.report.checker") / "main.py"
    members = {"__main__.py": main.read_bytes(), "certify/__init__.py": b"", **sources()}
    buffer = BytesIO()
    with ZipFile(buffer, "w") as archive:
        for name in sorted(members):
            entry = ZipInfo(name)
            entry.create_system, entry.external_attr = 3, 0o100644 << 16  # a plain readable file, in Unix terms
            archive.writestr(entry, members[name])
    return buffer.getvalue()
