"""An ill-posed claim gets exit code 2 and one message that says what to write, and nothing is written."""

import numpy as np
import pytest
import scipy.sparse
import sympy

import certify
from certify import Ellipsoid, Game, InputError, Problem
from certify.cli import main

START, AVOID, RATE, STEPS = "x = [0, 0.5]", 'constraints = ["x <= -0.5"]', "rate = 0.1", "steps = 100"
LAW, CHANCE, HOLDS, PAYOFFS = '"normal(0, 0.1)"', "probability = 0.9", '["x <= 2"]', "[[[3, 0], [5, 1]]]"
REGION = "[region]\nx = [-1, 1]\n"
RUNS = f'[dynamics]\nx = "-x"\n{REGION}[start]\n{START}\n[avoid]\n{AVOID}\n[claim]\n{RATE}\n{STEPS}\n'
NOISY = f'[noise]\nw = {LAW}\n[dynamics]\nx = "w - x"\n{REGION}[start]\nx = 0\n[claim]\n{RATE}\n{STEPS}\n{CHANCE}\n'
ALONE = f"{REGION}[claim]\nholds = {HOLDS}\n"
GAME = f'[game]\npayoffs = {PAYOFFS}\n[learning]\nrule = "logit"\ntemperature = 0.5\n[claim]\n{RATE}\n'
LONE = '[payoffs]\nx = "x"\n[learning]\nrule = "replicator"\n[region]\nx = [0, 1]\n[claim]\nstrict = false\n'

# For a file and a part of it: each thing that takes its place, and what the message must hold.
FAULTS = {
    (RUNS, STEPS): {
        "steps = 0": "from 1 to",
        "steps = 2.5": "a whole number",
        "steps = inf": "leave it out to mean for ever",
        "steps = 10,000": "digits alone",
        "steps = 10.000": "digits alone",
        "step = 5": "did you mean 'steps'",
        "horizon = 5": "the keys are rate,",
        "[parameters]\nsteps = 5": "belongs under [claim]",
        'converges = "true"': "true or false, without quotes",
        "converges = yes": "write true or false",
        "converge = true": "did you mean 'converges'",
        "converges = true\nsteps = 3": "claim.steps: a goal and convergence",
        "until_exit = true\n[goal]\nx = [-0.1, 0.1]": "claim.until_exit: a goal and convergence",
        "strict = true": "leave it out of a claim about runs",
        CHANCE: "needs a table [noise]",
        'goal = "x <= 1"': "write [goal]",
        "[goal]": "give it bounds or constraints",
        "[goal]\nx = [2, 3]": "no point of the region is in this set",
        '[goal]\nconstraints = ["x >= 0.5", "x <= 0.1"]': "is empty",
        "[target]\nx = 0": "did you mean 'goal'",
        "[unsafe]\nx = 0": "did you mean 'avoid'",
        "[init]\nx = 0": "did you mean 'start'",
        "[avoid]\nx = 1": "write [[avoid]] above each part",
        '[hints]\nlyapunow = "x"': "did you mean 'lyapunov'",
    },
    (RUNS, RATE): {"": "a flow takes no steps", 'rate = "1/(t + 1)"': "only a schedule"},
    (RUNS, START): {
        "x = [0.5, 0]": "reversed",
        "x0 = 0.5": "did you mean 'x'",
        'constraints = ["x > 0.5", "x < 0.5"]': "is empty",
        'constraints = ["sin(x) > 2"]': "is empty",
        'within_bounds = "true"': "true or false",
    },
    (RUNS, AVOID): {
        'constraints = ["x >= 0.9", "x <= -0.9"]': "give each a table [[avoid]]",
        "x = [[0.6, 0.7], [0.8, 0.9]]": "give each part a table [[avoid]]",
        'constraints = ["x = -0.5"]': "write ==",
        'constraints = ["-1 <= x <= -0.5"]': "each inequality by itself",
        'constraints = ["x in [-1, -0.5]"]': "write a range as",
        "x <= -0.5": "put an inequality in quotes",
        "x = [-inf, -0.5]": "one-sided bound",
        'x = "[-1, -0.5]"': "without quotes",
        'x = "0.7\u20130.9"': "write a range as [low, high]",
        'constraints = ["Max(x, 0,5) > 2"]': "decimal with a point",
    },
    (NOISY, LAW): {
        '"N(0, 0.1)"': "not the variance",
        '"normal(0, 0.1^2)"': "looks like a variance",
        '"normal(0, -0.1)"': "at least 0",
        '"normal(0, x)"': "at least 0, which fails near x = -1",
        '"normal(0.1)"': "normal(mean, deviation)",
        '"normal(mean=0, std=0.1)"': "normal(mean, deviation)",
        '"0.1*normal(0, 1)"': "one law alone",
        '"uniform(1, -1)"': "at most the second",
        '"bernoulli(1.5)"': "between 0 and 1",
        '"exponential(0)"': "must be positive",
        "[-0.1, 0.1]": "a range goes in [parameters]",
    },
    (NOISY, CHANCE): {
        "": "give a probability",
        "probability = 90": "as 0.9 is for 90%",
        "probability = 0": "above 0",
        "probability = 99.9%": "as in 0.999",
        'probability = "99.9%"': "as in 0.999",
        'probability = "sqrt(2)"': "between 0 and 1",
        f'{CHANCE}\nschedule = "1/(t + 1)"': "either a rate or a schedule",
        f"{CHANCE}\n[goal]\nx = 0": "leave out [goal]",
    },
    (NOISY, RATE): {"": "not for a flow", 'schedule = "1/t"': "from t = 0 on", 'schedule = "1/(n + 1)"': "called t"},
    (NOISY, "w - x"): {"-x": "does not depend on this noise", "normal(0, 1) - x": "under [noise]"},
    (NOISY, "[dynamics]"): {"[payoffs]": "add w*x to the payoff"},
    (NOISY, "w ="): {"w ~": "write a law with ="},
    (ALONE, HOLDS): {"[]": "no inequality", '["x == 1"]': "two inequalities", '["0 <= x <= 2"]': "by itself"},
    (GAME, PAYOFFS): {
        "[[3, 0], [5, 1]]": "payoffs = [A, B]",
        "[[(3, 3), (0, 5)], [(5, 0), (1, 1)]]": "not one pair for each outcome",
    },
    (GAME, "[game]"): {"NFG 1 R": "this is a Gambit file", "[games]": "did you mean 'game'"},
    (GAME, '"logit"'): {'"reinforc"': "did you mean 'reinforce'"},
    (GAME, RATE): {"[start]\nx1 = 0.5\nx2 = 0.6": "is empty"},
    (LONE, "[0, 1]"): {"[-3, 3]": "sigmoid(x)"},
}


def prove(folder, text):
    (folder / "p.toml").write_text(text, "utf-8")
    return main(["prove", str(folder / "p.toml"), "-o", str(folder / "p.json"), "--jobs", "1"])


@pytest.mark.parametrize("text", [RUNS, NOISY, ALONE, GAME, LONE], ids=["runs", "noisy", "alone", "game", "lone"])
def test_the_files_are_well_posed_before_they_are_changed(tmp_path, text):
    assert prove(tmp_path, text) == 0


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        pytest.param(text.replace(old, new), advice, id=new or f"no {old}")
        for (text, old), changes in FAULTS.items()
        for new, advice in changes.items()
    ],
)
def test_in_a_file(tmp_path, capsys, text, advice):
    assert prove(tmp_path, text) == 2
    answer, message = capsys.readouterr()
    assert advice in message and message.count("\n") == 1
    assert not answer and not (tmp_path / "p.json").exists()
    with pytest.raises(InputError):
        certify.prove(tmp_path / "p.toml", jobs=1)


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        *((RUNS, "100", steps) for steps in ("1e2", "1_00", "100.0", '"100"', '"10^2"')),
        (RUNS, AVOID, 'constraints = "x \u2264 \u22120.5"'),
        (RUNS, "[avoid]", "[[avoid]]"),
        (NOISY, LAW, '" normal (0,1e-1)"'),
        (ALONE, HOLDS, '"x <= 2"'),
    ],
    ids=lambda value: value[:20],
)
def test_other_ways_to_type_the_same_claim(tmp_path, text, old, new):
    def statement(content):
        (tmp_path / "p.toml").write_text(content, "utf-8")
        return certify.load(tmp_path / "p.toml").statement.data

    assert statement(text.replace(old, new)) == statement(text)


@pytest.mark.parametrize(
    ("keys", "advice"),
    [
        ({"start": {"x": 0}, "strict": True}, "leave it out of a claim about runs"),
        ({"converges": "true"}, "true or false"),
        ({"steps": np.float32(2.5)}, "whole number"),
        ({"steps": True}, "not true"),
        ({"avoid": []}, "expected a table"),
        ({"avoid": "x < 0"}, "give inequalities as"),
        ({"avoid": [sympy.Symbol("x") < 0]}, "give inequalities as"),
        ({"avoid": {"x": (None, 0)}}, "one-sided bound"),
        ({"avoid": {"constraints": [sympy.Symbol("x") == 0]}}, "just False"),
        ({"avoid": {"constraints": (sympy.Symbol("x") < 0) | (sympy.Symbol("x") > 1)}}, "for a union"),
        ({"noise": "normal(0, 1)"}, r"under \[noise\]"),
    ],
    ids=str,
)
def test_in_python(keys, advice):
    with pytest.raises(InputError, match=advice):
        Problem({"x": "-x"}, {"x": (-1, 1)}, rate=0.1, **keys)


def test_an_ellipsoid_takes_names_and_no_formulas():
    with pytest.raises(InputError, match="'x-y' is not a name"):
        Ellipsoid(["x-y", "z"])


def test_a_sparse_matrix_is_an_array():
    assert Game.from_arrays(scipy.sparse.csr_matrix(np.eye(2))).tables == Game.from_arrays(np.eye(2)).tables
