"""What `plot` returns."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from certify.kernel.errors import InputError, quote
from certify.questions.common.result import Result
from certify.runtime.storage import PathLike, StandardOutput, write_bytes

if TYPE_CHECKING:
    from matplotlib.figure import Figure


FORMATS = ("pdf", "svg", "png")


class Picture(NamedTuple):
    """`figure` is a matplotlib Figure to adjust further. `checked` is the result of verifying the certificate."""

    figure: "Figure"
    output: str | None
    checked: Result | None

    @property
    def verdict(self) -> str:
        return "plotted"

    def save(self, path: PathLike) -> None:
        write_bytes(path, self._render(image_format(path)))

    def _render(self, extension: str) -> bytes:
        from certify.report.figures import render

        return render(self.figure, extension)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        return self._render("png"), {"width": round(100 * self.figure.get_figwidth())}

    def to_json(self) -> dict[str, Any]:
        verified = {} if self.checked is None else {"certificate_verdict": str(self.checked.verdict)}
        return {"verdict": self.verdict, "output": self.output, **verified}

    def __str__(self) -> str:
        done = "The picture is in `figure`." if self.output is None else f"Wrote {quote(self.output, 200)}."
        if self.checked is None:
            return f"{done} Nothing in it is verified; to show a proof, plot a certificate."
        return f"{done} The certificate's verdict is {self.checked.verdict}."

    def __repr__(self) -> str:
        return "<certify picture>"


def image_format(path: PathLike) -> str:
    if isinstance(path, StandardOutput):
        return "png"
    if (extension := Path(path).suffix.lower()[1:]) not in FORMATS:
        raise InputError(f"{os.fspath(path)}: the name of a picture must end in .pdf, .svg or .png")
    return extension
