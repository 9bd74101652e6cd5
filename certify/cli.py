"""The `certify` command."""

import argparse
import json
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import NoReturn, TextIO

from certify import __version__
from certify.kernel.errors import InputError
from certify.kernel.theorems.finding import BAD_INPUT, Verdict
from certify.runtime.storage import StandardOutput

COMMANDS = {
    "prove": "decide a problem's claim",
    "check": "re-verify certificates offline",
    "bound": "enclose the least and the greatest value of an expression on the region",
    "risk": "bound the probability that a noisy run fails",
    "rate": "bracket the largest safe rate",
    "find": "find a trapping region inside the problem's region",
    "equilibria": "enclose every equilibrium in the region",
    "qos": "decide whether quality-of-service targets are feasible",
    "sweep": "split parameter ranges into proved, refuted and undecided parts",
    "simulate": "run trajectories in floats; never a proof",
    "plot": "draw a problem or a certificate",
    "export": "write a theorem, a citation, input for other provers, or the checker",
}
INTERNAL_ERROR, INTERRUPTED, READER_LEFT = 70, 130, 141


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see `{self.prog} --help`")


def _parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(prog="certify", description="Prove or refute claims about multi-agent learning.")
    parser.add_argument("--version", action="version", version=f"certify {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary.capitalize() + ".")
        # Only the chosen command is imported, so that `check` loads no search.
        if name in arguments[:1]:
            module = import_module(f".questions.{name}.command", __package__)
            module.arguments(command)
            command.add_argument("--json", action="store_true", help="print one JSON object")
            command.set_defaults(run=module.run)
    return parser.parse_args(arguments)


def main(arguments: Sequence[str] | None = None) -> int:
    """Exits with 0 or 1 only after the whole answer has been printed."""
    arguments = sys.argv[1:] if arguments is None else arguments
    # The search's matrices are small, and idle BLAS threads slow down start-up and worker processes.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    answers = sys.stdout

    def fail(verdict: str, message: str, code: int) -> int:
        message = "".join(c if c.isprintable() else repr(c)[1:-1] for c in message)
        with suppress(OSError):
            _say(f"certify: {message}", sys.stderr)
        with suppress(OSError):
            if "--json" in arguments:
                _say(json.dumps({"verdict": verdict, "error": message}), answers)
        return code

    try:
        options = _parse(arguments)
        if getattr(options, "output", None) == "-":
            options.output, answers = StandardOutput("-"), sys.stderr
        result = options.run(options)
        _say(json.dumps(result.to_json()) if options.json else str(result), answers)
        # A command that decides nothing, such as `plot`, has a verdict that is not one of these.
        return result.verdict.exit_code if isinstance(result.verdict, Verdict) else 0
    except InputError as error:
        return fail("error", str(error), BAD_INPUT)
    except KeyboardInterrupt:
        return fail("undecided", "interrupted", INTERRUPTED)
    except MemoryError:
        return fail("undecided", "out of memory", Verdict.UNDECIDED.exit_code)
    except BrokenPipeError:  # the reader, such as `head`, has seen enough, or there is none
        if sys.stdout is not None:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return READER_LEFT
    except OSError as error:
        return fail("error", str(error), BAD_INPUT)
    except Exception as error:
        if os.environ.get("CERTIFY_DEBUG"):
            sys.excepthook(type(error), error, error.__traceback__)
        return fail("error", f"internal error: {error!r}; set CERTIFY_DEBUG=1 for details", INTERNAL_ERROR)


def _say(text: str, stream: TextIO | None) -> None:
    if stream is None:
        raise BrokenPipeError
    encoding = stream.encoding or "utf-8"
    print(f"{text}\n".encode(encoding, "backslashreplace").decode(encoding), end="", file=stream, flush=True)
