"""A hostile certificate is refused, or runs into the time limit. It neither hangs nor kills the checker."""

import subprocess
import sys

import pytest

from tests.soundness.certificates import certificate, statement, verdict

E = ["enclose"]
needs_limits = pytest.mark.skipif(sys.platform != "linux", reason="needs limits on the memory of a child")
# The child has half a second, and is killed if it takes far more processor time or memory than that can explain.
CHILD = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
from certify.kernel.certificate import verify
from certify.kernel.goals.checker import Checker
from certify.kernel.errors import InputError, OutOfTime, Rejected
try:
    print(verify(sys.stdin.buffer.read(), Checker(seconds=0.5)).finding.verdict)
except (InputError, OutOfTime, Rejected):
    print("no theorem")
"""


def hostile(field, steps=(E,), count=1, **tables):
    """A map that sends 0 to a point that is not above 0, so the first goal is false."""
    names = ["x", *(f"y{k}" for k in range(1, count))]
    data = statement(dict.fromkeys(names, (0, 1)), map=dict.fromkeys(names, field), **tables)
    return certificate(data, {"verdict": "proved", "goals": {"step x low": list(steps)}})


def chain(first, form, length):
    return {"d0": first} | {f"d{k + 1}": form.format(f"d{k}") for k in range(length)}


HOSTILE = {
    "deep JSON": lambda: b"[" * 200_000,
    "long integer": lambda: b'{"version": ' + b"9" * 100_000 + b"}",
    "deep expression": lambda: hostile("(" * 50_000 + "x" + ")" * 50_000),
    "power tower": lambda: hostile("9**9**9**9"),
    "long exponent": lambda: hostile("1e" + "9" * 3000),
    "growing constants": lambda: hostile("-d60", definitions=chain("3", "{0}*{0}", 60)),
    "growing powers": lambda: hostile("-d200", definitions=chain("x + 2", "{0}**1000", 200)),
    "tower of exp": lambda: hostile("-d50", definitions=chain("x", "exp({0})", 50)),
    "high derivative": lambda: hostile("-" + "diff(" * 90 + "tanh(sin(x))" + ", x)" * 90),
    "look-ahead through look-aheads": lambda: hostile(
        "-d60", definitions=chain("tanh(x)", "at({0}, x = sin({0})) + at({0}, x = cos({0}))", 60)
    ),
    "tiny bound": lambda: hostile("-exp(-1e30)"),
    "huge arguments": lambda: hostile("-2 - sin(d9) - erf(d9)**2 - d9**d9", definitions=chain("x + 9", "{0}**1000", 9)),
    "fine root": lambda: hostile("-(x + 2)**(1/(1e3000 + 1))"),
    "endless halving": lambda: hostile("x", [["split", "x"]] * 100_000),
    "many open boxes": lambda: hostile("x", [["split", "x"]] * 50_000, count=5000),
    "many lifts": lambda: hostile("x", [["rewrite", "x", [["0", "0", "0"]] * 150_000]]),
    "wide bit sets": lambda: hostile("-d**2", count=20_000, definitions={"d": "*".join(["y9999", "y19999"] * 250_000)}),
    "long exact sum": lambda: hostile("".join(f"-1/(x + 1e1200 + {k})" for k in range(3000))),
    "many exact powers": lambda: hostile("".join(f"-(x + {k} + 1/(1e600 + 1))**1000" for k in range(2000))),
    "fine grid": lambda: hostile("erf(x) - 1", [["grid", [["x", 900_000]]]]),
    "huge grid": lambda: hostile("x", [["grid", [["x", 10**100]]]]),
    "many atoms of one polynomial": lambda: hostile(
        "-x*(" + "+".join(f"sin(p + {k})" for k in range(3000)) + ")",
        [["rewrite", "x"]],
        definitions={"p": "(x + 1)**900"},
    ),
}


@needs_limits
@pytest.mark.parametrize("name", HOSTILE)
def test_hostile_certificates_end_cleanly(name):
    child = subprocess.run([sys.executable, "-c", CHILD], input=HOSTILE[name](), capture_output=True, timeout=300)
    assert (child.returncode, child.stdout.strip()) == (0, b"no theorem"), child.stderr[-300:]


def test_ordinary_large_statements_are_within_the_limits():
    names = [f"x{k}" for k in range(2000)]
    total = " + ".join(f"{names[k % 2000]}/{10_000 + k}" for k in range(5000))
    field = {name: f"total - {name}" for name in names[:3]} | {name: f"-{name}" for name in names[3:]}
    data = statement(dict.fromkeys(names, (-1, 1)), dynamics=field, definitions={"total": total})
    assert verdict(data, {"verdict": "proved", "goals": {}}) == "proved"


@needs_limits
def test_optimised_python_rejects_the_same():
    child = subprocess.run([sys.executable, "-O", "-c", CHILD], input=hostile("x"), capture_output=True, timeout=300)
    assert child.stdout.strip() == b"no theorem"


@needs_limits
def test_a_tall_tower_of_powers_is_printed_and_read_back():
    script = """
import resource
resource.setrlimit(resource.RLIMIT_CPU, (3, 3))
from certify.kernel.expressions.syntax import parse
tower = parse("x**" * 70 + "x")
print(parse(str(tower)) == tower)
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=300).stdout.strip() == b"True"


@pytest.mark.parametrize(("order", "answer"), [(12, "proved"), (13, "rejected"), (5000, "rejected")])
def test_the_order_of_a_derivative_counts_its_definitions(order, answer):
    definitions = chain("x**2", "diff({0}, x)", order - 1)
    data = statement({"x": (-1, 1)}, dynamics={"x": f"diff(d{order - 1}, x) - x"}, definitions=definitions)
    assert verdict(data, {"verdict": "proved", "goals": {}}) == answer
