import numpy as np
import pytest

import certify
from certify.cli import main
from tests.paths import CORPUS

from .support import QUICK, labels, marks, square, status


def test_the_margins_and_the_verdict_can_be_left_out():
    result = certify.prove(square({"x": "-x", "y": "-y", "z": "-z"}, rate=0.5), jobs=1)
    full, bare = certify.plot(result, **QUICK), certify.plot(result, margins=False, verdict=False, **QUICK)
    assert (len(full.figure.axes), len(bare.figure.axes)) == (2, 1)
    assert status(full).startswith("Verified") and status(bare) == ""


def test_the_cuts_can_be_left_out():
    certificate = CORPUS / "proved/strogatz-annulus.json"
    assert any("cuts" in label for label in labels(certify.plot(certificate, runs=0)))
    assert not any("cuts" in label for label in labels(certify.plot(certificate, runs=0, cuts=False)))


def test_walls_are_labelled_with_their_inequalities():
    problem = square({"psi": "-psi", "y": "-y", "z": "-z"}, constraints=["psi**2 + 2*y <= 1"], rate=0.5)
    shown = [label.get_text() for label in certify.plot(problem, runs=0).figure.axes[1].get_yticklabels()]
    assert r"$\psi$ ≥ −1" in shown and r"$\psi$² + 2·$y$ ≤ 1" in shown


def test_runs_go_on_until_they_have_settled():
    slow = square({"x": "-x", "y": "-y"}, rate=0.002)
    assert abs(marks(certify.plot(slow, runs=1), "runs")[-1]).max() < 0.01
    assert len(marks(certify.plot(slow, runs=1, steps=50), "runs")) == 51
    assert len(marks(certify.plot(square({"x": "-x", "y": "-y"}, rate=0.5), runs=1), "runs")) == 1001


@pytest.mark.parametrize("form", ["dynamics", "map"])
def test_logarithmic_axes(form):
    problem = certify.Problem(**{form: {"x": "x*(1 - x)", "y": "x - y"}}, region={"x": (0, 2), "y": (-1, 1)})
    picture = certify.plot(problem, log="x", **QUICK)
    axes = picture.figure.axes[0]
    assert (axes.get_xscale(), axes.get_yscale()) == ("log", "linear") and picture._repr_png_()
    assert 0 < axes.get_xlim()[0] < 2e-6 and axes.get_xlim()[1] > 2
    with pytest.raises(certify.InputError, match="y ranges from -1 to 1"):
        certify.plot(problem, log="x,y")
    with pytest.raises(certify.InputError, match="'z' is not on an axis"):
        certify.plot(problem, log="z")


def test_a_logarithmic_line_reaches_down_to_the_avoided_set():
    problem = certify.Problem(map={"x": "x/2"}, region={"x": (0, 1)}, start={"x": (0.4, 0.6)}, avoid={"x": (0, 1e-10)})
    axes = certify.plot(problem, log="x").figure.axes[0]
    (avoided,) = (band for band in axes.collections if band.get_label() == "avoided")
    assert axes.get_xlim()[0] < 1e-10 and np.isclose(avoided.get_paths()[0].vertices[:, 0].max(), 1e-10, 0.1, 0)


def test_the_command_line_has_the_options(tmp_path):
    (tmp_path / "a.toml").write_text('[dynamics]\nx = "1 - x"\ny = "1 - y"\n[region]\nx = [0.1, 2]\ny = [0.1, 2]\n')
    options = ["--no-cuts", "--no-margins", "--no-verdict", "--log", "x,y", "--runs", "0"]
    assert main(["plot", str(tmp_path / "a.toml"), "-o", str(tmp_path / "a.png"), *options]) == 0
    expected = certify.plot(tmp_path / "a.toml", verdict=False, log=["x", "y"], runs=0)
    assert (tmp_path / "a.png").read_bytes() == expected._repr_png_()[0]
