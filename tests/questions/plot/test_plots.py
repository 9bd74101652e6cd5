import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest

import certify
from certify.cli import main
from certify.kernel.goals.checker import Checker
from certify.questions.plot.command import NotDrawn
from certify.questions.plot.margins import margins
from certify.questions.plot.partition import cuts
from tests.paths import CASES, EXAMPLES

from .support import QUICK, labels, marks, square, status


def case(name):
    return certify.load(CASES / "literature" / f"{name}.toml")


@pytest.fixture(scope="module")
def proved():
    return certify.prove(square({"x": "y/2 - x", "y": "-y"}, rate=0.5))


@pytest.mark.parametrize("extension, start", [("pdf", b"%PDF"), ("svg", b"<?xml"), ("PNG", b"\x89PNG")])
def test_each_format_is_written_the_same_each_time(tmp_path, extension, start):
    settings, files = dict(matplotlib.rcParams), [tmp_path / f"{name}.{extension}" for name in "ab"]
    for file in files:
        certify.plot(square({"x": "-x"}), file)
    assert files[0].read_bytes().startswith(start) and files[0].read_bytes() == files[1].read_bytes()
    assert dict(matplotlib.rcParams) == settings


def test_only_a_certificate_is_called_verified(proved):
    assert status(certify.plot(proved, **QUICK)) == "Verified: the region is strictly trapping at rate 0.5"
    assert status(certify.plot(square({"x": "-x"}))).startswith("Not verified")


def test_a_forged_certificate_is_not_drawn(proved, tmp_path):
    document = json.loads(proved.certificate)
    document["statement"]["dynamics"]["y"] = "y"
    forged, output = tmp_path / "forged.json", tmp_path / "out.png"
    forged.write_text(json.dumps(document))
    with pytest.raises(NotDrawn, match="rejected"):
        certify.plot(forged, output)
    assert main(["plot", str(forged), "-o", str(output)]) == 5
    assert not output.exists()


def test_a_witness_is_drawn_with_its_image():
    result = certify.prove(square({"x": "-k*x", "y": "-y"}, rate=1, parameters={"k": (1, 3)}))
    x, y, k = (float(Fraction(result.witness[name])) for name in "xyk")
    picture = certify.plot(result, **QUICK)
    assert np.allclose(marks(picture, "witness"), [[x, y]])
    assert np.allclose(marks(picture, "its image"), [[x - k * x, 0]])
    assert "not strictly trapping" in status(picture)
    assert "witness" not in labels(certify.plot(result, at={"k": 1}, **QUICK))


def test_cuts_are_placed_and_sliced():
    problem = certify.Problem({"x": "-x", "y": "-y", "z": "-z"}, [(0, 4), (0, 4), (0, 4)], rate=0.5)
    leaf = ["enclose"]
    goals = {"step x low": [["split", "z"], ["split", "x", "1"], leaf, leaf, ["split", "y"], leaf, leaf]}
    assert cuts(problem.statement, goals, [0, 1], np.full(3, 0.1), Checker()).tolist() == [[[0.25, 0], [0.25, 1]]]
    assert cuts(problem.statement, goals, [0, 1], np.full(3, 0.9), Checker()).tolist() == [[[0, 0.5], [1, 0.5]]]


def test_a_proof_on_a_curved_boundary_shows_its_cuts():
    field = {"x": "-x + 0.62*sin(2*y)", "y": "-y + 0.62*tanh(2*x)"}
    disc = certify.Problem(field, {"x": (-1, 1), "y": (-1, 1)}, constraints=["x**2 + y**2 <= 0.9"])
    assert "cuts of the proof" in labels(certify.plot(certify.prove(disc), **QUICK))


def test_margins_are_those_of_each_face():
    found = margins(square({"x": "y/2 - x + 1/4", "y": "-2*y", "z": "z"}).statement, Checker())
    expected = {("x", "low"): 0.75, ("x", "high"): 0.25, ("y", "low"): 2, ("y", "high"): 2}
    assert found == pytest.approx(expected | {("z", "low"): -1, ("z", "high"): -1})


def test_margins_past_the_limit_on_work_are_left_out_and_counted(monkeypatch):
    problem = square({"x": "y/2 - x + 1/4", "y": "-2*y", "z": "z"})
    whole = margins(problem.statement, Checker())
    monkeypatch.setattr("certify.questions.plot.margins.MOST_WORK", 0)
    found = margins(problem.statement, Checker())
    assert list(found) == list(whole)
    assert sum(found[key] == whole[key] for key in whole) == 1
    assert "5 of the 6 walls are left out" in certify.plot(problem, **QUICK).figure.axes[1].get_title()


def test_a_slice_follows_the_options():
    problem = square({"x": "-x", "y": "-y", "z": "-z"}, constraints=["x**2 + y**2 + z**2 <= 1"])
    axes = certify.plot(problem, axes="z, x", at="y=0.8", **QUICK).figure.axes[0]
    assert (axes.get_xlabel(), axes.get_ylabel(), axes.get_title()) == ("$z$", "$x$", "at $y$ = 0.8")
    outline = axes.collections[0].get_paths()[0].vertices
    assert np.allclose(np.hypot(*outline.T), 0.6, atol=1e-3)


def test_a_simplex_is_a_triangle():
    picture = certify.plot(certify.prove(certify.load(EXAMPLES / "simplex.toml")), **QUICK)
    assert [text.get_text() for text in picture.figure.axes[0].texts] == ["rock", "paper", "scissors"]
    x, y = marks(picture, "runs").T
    assert (y > 0).all() and (y < np.sqrt(3) * np.minimum(x, 1 - x)).all()


def test_equilibria_are_marked():
    problem = certify.Problem({"x": "y", "y": "x - x**3 - y"}, [(-2, 2), (-2, 2)])
    picture = certify.plot(certify.equilibria(problem), **QUICK)
    assert np.allclose(sorted(marks(picture, "equilibria").tolist()), [[-1, 0], [0, 0], [1, 0]])


def test_a_rate_bracket_shows_the_refuted_step():
    result = certify.rate(square({"x": "-x"}))
    ((start, image),) = marks(certify.plot(result), "witness")
    assert image == pytest.approx(start * (1 - float(Fraction(result.refuted_rate))))


def test_a_sweep_shows_its_threshold():
    result = certify.sweep(square({"x": "a - x"}, parameters={"a": (0, 3)}))
    axes = certify.plot(result).figure.axes[0]
    spans = {c.get_label(): np.vstack([path.vertices for path in c.get_paths()])[:, 0] for c in axes.collections}
    assert (spans["proved"].max(), spans["refuted"].min()) == pytest.approx((1, 1), abs=1e-3)
    assert [text.get_text() for text in axes.texts] == ["≈ 1"]


def test_tug_of_peace_is_drawn_against_the_equilibrium():
    problem = certify.load(EXAMPLES / "two_equilibria.toml")
    picture = certify.plot(certify.qos(problem), runs=1)
    levels = [line.get_ydata()[0] for line in picture.figure.axes[0].lines if "certified" in line.get_label()]
    assert levels == pytest.approx([0.25, 0.25])
    assert marks(picture, "$x$")[-1, 1] == pytest.approx(0.25, abs=0.02)
    assert "certified equilibrium" not in labels(certify.plot(problem, **QUICK))


def test_a_title_stays_text(tmp_path):
    title = r"50% $\frac{a$ & <b> $x$ 囲"
    picture = certify.plot(square({"x": "-x"}, name=title + "\x1b"), tmp_path / "out.svg")
    assert picture.figure.get_suptitle() == title
    assert ElementTree.parse(tmp_path / "out.svg").getroot().tag.endswith("svg")


@pytest.mark.parametrize(
    "problem",
    [
        square({"x": "0", "y": "0"}),
        square({"x": "log(x)", "y": "1/y"}),
        square({"x": "sqrt(-1 - x**2)"}),
        certify.Problem({"x": "0", "y": "-y"}, [(1, 1), (-1, 1)], strict=False),
        certify.Problem(map={"x": "1e9*y", "y": "x**9"}, region=[(-1, 1), (-1, 1)]),
    ],
)
@pytest.mark.filterwarnings("error")
def test_awkward_systems_are_drawn(problem):
    image, _ = certify.plot(certify.prove(problem), **QUICK)._repr_png_()
    assert image.startswith(b"\x89PNG")


@pytest.mark.parametrize(
    "options, message",
    [
        ({"output": "out.jpg"}, "must end in"),
        ({"output": "missing/out.png"}, "cannot write"),
        ({"axes": "x,w"}, "'w' is not one of"),
        ({"axes": "x,x"}, "two different"),
        ({"at": "x=0"}, "an axis"),
        ({"at": "k=7"}, "outside the declared range"),
        ({"at": "z=1/0"}, "at.z"),
        ({"at": "z"}, "at.z"),
        ({"runs": -1}, "runs"),
        ({"steps": 10**9}, "at most"),
    ],
)
def test_bad_options_are_named(options, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(certify.InputError, match=message):
        certify.plot(square({"x": "-k*x", "y": "-y", "z": "-z"}, parameters={"k": (1, 2)}), **QUICK | options)
    assert not list(tmp_path.iterdir())


def test_the_command_works_without_pyplot(tmp_path):
    script = "import sys, certify.cli as c; sys.exit(c.main(sys.argv[1:]) or 'matplotlib.pyplot' in sys.modules)"
    arguments = ["plot", EXAMPLES / "dirac_gan.toml", "-o", tmp_path / "out.png", "--json"]
    done = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, check=True)
    assert json.loads(done.stdout)["verdict"] == "plotted" and (tmp_path / "out.png").exists()


def drifting(shares):
    """Each share moves towards its own weight, 1, 2, ..., as a part of their total."""
    total = len(shares) * (len(shares) + 1) // 2
    field = {name: f"{weight}/{total} - {name}" for weight, name in enumerate(shares, 1)}
    return certify.Problem(field, certify.Simplex(", ".join(shares)), rate=0.5)


def test_the_last_share_may_be_an_axis_of_a_certificate():
    picture = certify.plot(certify.equilibria(drifting("abc")).certificate, axes="c,a", runs=1, steps=60)
    assert [text.get_text() for text in picture.figure.axes[0].texts] == ["$c$", "$a$", "$b$"]
    expected = [1 / 2 + 1 / 12, np.sqrt(3) / 12]
    assert marks(picture, "equilibria")[0] == pytest.approx(expected)
    assert marks(picture, "runs")[-1] == pytest.approx(expected)
    line = certify.plot(certify.equilibria(drifting("ab")), axes="b")
    assert line.figure.axes[0].get_xlabel() == "$b$" and marks(line, "equilibria")[0, 0] == pytest.approx(2 / 3)


def test_the_last_share_may_be_fixed_and_has_a_margin():
    axes, side = certify.plot(drifting("abcd"), at="d=0.4", **QUICK).figure.axes
    assert axes.get_title() == "at $d$ = 0.4"
    assert axes.collections[0].get_paths()[0].vertices.sum(axis=1).max() == pytest.approx(0.6)
    assert any(label.get_text().startswith("$d$ ≥ 0") for label in side.get_yticklabels())
    with pytest.raises(certify.InputError, match="leave out one of the shares"):
        certify.plot(drifting("abc"), at="c=0.4")


def test_the_time_limit_covers_the_runs():
    with pytest.raises(certify.InputError, match="time ran out"):
        certify.plot(square({"x": "y", "y": "-x"}), runs=1, steps=2_000_000, timeout=0.2)


def test_threads_leave_the_settings_as_they_were(tmp_path):
    settings, files = dict(matplotlib.rcParams), [tmp_path / f"{k}.pdf" for k in range(4)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda file: certify.plot(square({"x": "-x"}), file), files))
    assert dict(matplotlib.rcParams) == settings and len({file.read_bytes() for file in files}) == 1
