import os
import subprocess
import sys

import nashpy
import numpy as np
import pytest
import sympy as sp

import certify

from .evaluation import field_at

DIRAC = """
[parameters]
eps = 0.03
[losses]
psi = "psi**4 + eps*psi*theta"
theta = "theta**4 - eps*psi*theta"
[region]
psi = [-0.1, 0.1]
theta = [-0.1, 0.1]
[claim]
rate = 0.5
"""


def load(tmp_path, text):
    (tmp_path / "game.toml").write_text(text)
    return certify.load(tmp_path / "game.toml")


def test_losses_in_a_file_give_the_papers_system(tmp_path):
    problem = load(tmp_path, DIRAC)
    assert problem.statement.data["dynamics"] == {"psi": "-diff(L1, psi)", "theta": "-diff(L2, theta)"}
    assert problem.statement.data["definitions"]["L1"] == "psi**4 + eps*psi*theta"
    assert certify.prove(problem)


def test_sympy_games_have_the_same_field(tmp_path):
    psi, theta, eps = sp.symbols("psi theta eps")
    losses = {psi: psi**4 + eps * psi * theta, (theta,): theta**4 - eps * psi * theta}
    problem = certify.Game(losses=losses, parameters={eps: 0.03}).problem(region=[(-0.1, 0.1)] * 2, rate=0.5)
    point = {"psi": 0.07, "theta": -0.02}
    assert field_at(problem, point) == pytest.approx(field_at(load(tmp_path, DIRAC), point))


def test_the_rate_is_stated_once(tmp_path):
    data = load(tmp_path, DIRAC + '[learning]\nrule = "Extragradient"').statement.data
    assert data["parameters"]["rate"] == "0.5" and "rate" not in data["claim"]
    assert data["map"]["psi"] == "psi + rate*(-at(diff(L1, psi), psi = psi_ahead, theta = theta_ahead))"


def test_the_users_names_are_never_captured():
    taken = {"rate": 2, "grad_x": 3, "x_ahead": 5}
    game = certify.Game({"x": "rate*grad_x*x - x_ahead*x**2"}, parameters=taken)
    problem = game.problem("extragradient", region={"x": (0, 1)}, rate=0.01)
    assert field_at(problem, {"x": 1})["x"] == pytest.approx(1 + 0.01 * (6 - 10 * 0.96))


def test_the_statement_does_not_depend_on_the_hash_seed():
    script = (
        "import certify; print(certify.Game({'a, b': 'u*v/w + log(w)', 'c': 'v*sqrt(u)*n*m'},"
        "definitions={'u': 'a*b*n', 'v': 'b + c**2', 'w': 'u + v*m'}, parameters={'n': (1, 2), 'm': (1, 2)})"
        ".problem('extragradient', region=[(1, 2)]*3, rate=0.1).to_toml())"
    )
    runs = [
        subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": s}) for s in "123"
    ]
    assert len(set(runs)) == 1 and b"[map]" in runs[0]


def test_nashpy_and_zero_sum_games():
    matrix = np.array([[1, -2, 0.5], [0, 3, -1]])
    games = [
        certify.Game.from_arrays(matrix, -matrix),
        certify.Game.from_arrays(matrix.astype(np.float32)),
        certify.Game.from_arrays(sp.Matrix(matrix)),
        certify.Game.from_nashpy(nashpy.Game(matrix)),
    ]
    assert len({game.problem("replicator").statement.sha256 for game in games}) == 1


def test_a_flat_list_of_shares_is_the_same_simplex_as_the_regions():
    problem = certify.Game({"a, b": "a*b"}, simplex=["a", "b"]).problem(region=certify.Simplex("a, b", floor=0.1))
    assert problem.statement.data["region"] == {"a": ["0.1", "0.9"]}


def test_matrix_entries_may_be_parameters():
    game = certify.Game.from_arrays([["a", -1], [-1, 1]], names="p, q", parameters={"a": (0.9, 1.1)})
    region = certify.Simplex("p1, p2", floor=0.01) * certify.Simplex("q2, q1", floor=0.01)
    assert certify.prove(game.problem("boltzmann_q", region=region, rate=0.1, temperature=1))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("theta**4", "theta**4 + epz", "losses.theta: unknown name 'epz'; did you mean 'eps'"),
        ("theta**4", "theta***", "losses.theta: at character"),
        ('theta = "', '"theta, psi" = "', r"losses.psi: the name is already declared in \[losses\]"),
        ('theta = "', '"theta psi" = "', "cannot name a variable"),
        ("[claim]", '[definitions]\na = "b"\nb = "a"\n[claim]', "depend on each other"),
        ("[claim]", '[learning]\nrule = "extragradiant"\n[claim]', "did you mean 'extragradient'"),
        ("[claim]", '[learning]\nrule = "annealing"\n[claim]', "the rules are gradient"),
        ("[claim]", '[learning]\nrule = "momentum"\n[claim]', "'momentum' is missing"),
        ("[claim]", '[learning]\nrule = "momentum"\nmomentum = [0, 1]\n[claim]', r"learning.momentum.*\[family\]"),
        ("[claim]", '[learning]\nrule = "momentum"\nmomentum = "b"\n[claim]', "learning.momentum: unknown name"),
        ("[claim]", "[learning]\ntemperature = 1\n[claim]", "learning: unknown key 'temperature'"),
        ("[claim]", '[learning]\nrule = "logit"\ntemperature = -1\n[claim]', "temperature: must be positive"),
        ("[claim]", '[learning]\nrule = "projected_gradient"\n[claim]', "'bounds' is missing"),
        ("[claim]", '[learning]\nrule = "projected_gradient"\nbounds = [1, 0]\n[claim]', "must be positive"),
        ("[claim]", '[learning]\nrule = "projected_gradient"\nbounds = {x = [0, 1]}\n[claim]', "unknown key 'x'"),
        ("[claim]", '[learning]\nrule = "projected_gradient"\nbounds = [[0], 1]\n[claim]', "learning.bounds"),
        ("[claim]", "[learning]", "stated once"),
        ("rate = 0.5", '[learning]\nrule = "optimistic"', "needs a rate"),
        ("rate = 0.5", 'rate = -1\n[learning]\nrule = "optimistic"', "claim.rate: must be positive"),
        ("rate = 0.5", 'rate = "eps - 1"\n[learning]\nrule = "optimistic"', "claim.rate: must be positive"),
        ("rate = 0.5", 'rate = "psi"\n[learning]\nrule = "optimistic"', "cannot depend on psi"),
        ("eps = 0.03", 'eps = 0.03\npsi_prev = 1\n[learning]\nrule = "optimistic"', "needs this name"),
        ("[claim]", 'simplex = ["psi, theta"]\n[claim]', "of one player"),
    ],
)
def test_bad_files(tmp_path, old, new, message):
    with pytest.raises(certify.InputError, match=message):
        load(tmp_path, DIRAC.replace(old, new, 1))


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: certify.Game(), "give one dict"),
        (lambda: certify.Game(np.eye(2)), "from_arrays"),
        (lambda: certify.Game({}).problem(), "no players"),
        (lambda: certify.Game.from_arrays(), "one array for each player"),
        (lambda: certify.Game.from_arrays(np.eye(2), np.eye(3)), "all of one shape"),
        (lambda: certify.Game.from_arrays([[1, 2], [3]]), "different lengths"),
        (lambda: certify.Game.from_arrays([[1, 2], [3, np.nan]]), "finite"),
        (lambda: certify.Game.from_arrays(np.eye(2), names=["a"]), "1 names for 2 players"),
        (lambda: certify.Game.from_arrays(np.eye(9)).problem("projected_gradient", rate=1), "at most 8"),
        (lambda: certify.Game.from_nashpy(np.eye(2)), "nashpy.Game"),
        (lambda: certify.Game({"a, b": "a*b"}).problem("replicator"), "add simplex"),
        (lambda: certify.Game({"a, b": "a*b"}).problem(lambda play: {"a": "0"}), "'b' is missing"),
        (lambda: certify.Game({"a": "a"}).problem(lambda play: None), "one formula for each"),
        (lambda: certify.Game({"a": "a"}).problem(noise=0.1), "Give a parameter a range"),
        (lambda: certify.Game({"a": "a"}).problem(lambda play: play.gradient(at={"b": "0"})), "unknown key 'b'"),
        (lambda: certify.Game({"a": "a"}).problem(lambda play: play.gradient(of=["b"])), "unknown key 'b'"),
        (lambda: certify.Game({"a": "a"}).problem(lambda: {"a": 0}), "takes a Play"),
        (lambda: certify.Game({"a": "a"}).problem(parameters={"b": 1}), r"give this to Game\("),
        (lambda: certify.Game({"a": "a"}).problem("optimistic", rate=[0.1, 0.2]), r"\[family\]"),
        (lambda: certify.Game({"a": "a"}).problem("logit", temp=1), "options: temperature"),
        (lambda: certify.Game.from_arrays(np.eye(2), rate=0.1), r"go to problem\("),
        (
            lambda: certify.prove(certify.Game({"a": f"Max({', '.join('a' * 500)})"}).problem(region=[(0, 1)])),
            "too many",
        ),
        (lambda: certify.Game({"a": "a", "b": "b"}).problem(rates={"a": 1}), "player of b has no value"),
        (lambda: certify.Game({"a, b": "a"}).problem(rates={"a": 1, "b": 1}), "two values"),
        (lambda: certify.Game({"a": "a", "b": "b"}).problem(rates={"a, b": 1}), "of one player"),
        (lambda: certify.Game({"a": "a"}).problem(rates={"a": 0}), "rates: must be positive"),
        (lambda: certify.Game({"a": "a"}).problem(lambda play: {"a": play.rate}, rate=1, rates=2), "rate_of"),
        (lambda: certify.Game({"a": "a"}).problem("q_learning", temperature=1, region=[(0, 1)]), "bounds for q_a"),
        (lambda: certify.Game.from_arrays(np.eye(2)).problem("adam", beta1=0, beta2=0, epsilon=1), "simplex"),
    ],
)
def test_bad_games(build, message):
    with pytest.raises(certify.InputError, match=message):
        build()
