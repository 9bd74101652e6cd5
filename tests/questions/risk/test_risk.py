import json
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
from scipy.stats import norm

import certify
from certify.cli import main
from certify.questions.plot.status import status
from tests.soundness.campaign import Wrong
from tests.soundness.questions import noise as random_testing

LINEAR = {
    "dynamics": {"x": "-x + w"},
    "region": {"x": (-0.5, 0.5)},
    "noise": {"w": "normal(0, 1)"},
    "start": {"x": 0},
    "rate": 0.02,
    "steps": 1000,
}


def problem(**changes):
    return certify.Problem(**(LINEAR | changes))


def risk(**changes):
    return Fraction(certify.risk(problem(**changes), jobs=1).risk)


def true_risk(sizes):
    """Of LINEAR with these step sizes, by dynamic programming."""
    edges = np.linspace(-0.5, 0.5, 402)
    x, mass, lost = (edges[1:] + edges[:-1]) / 2, np.eye(401)[200], 0
    for size, count in sizes:
        below = norm.cdf((edges - x[:, None] * (1 - size)) / size)
        moves = np.diff(below)
        for _ in range(count):
            lost, mass = lost + 2 * mass @ below[:, 0], mass @ moves
    return lost


def test_the_bound_is_above_the_true_risk_and_near_it():
    true = true_risk([(0.02, 1000)])
    assert true < risk() < 10 * true


def test_a_schedule_is_bounded_for_ever():
    true = true_risk([(0.5 / (t + 50) ** 0.7, 1) for t in range(120)])
    assert true < risk(rate=None, steps=None, schedule="0.5/(t + 50)**0.7") < 300 * true


def test_few_steps_gain_from_a_barrier_that_changes():
    true = true_risk([(0.1, 3)])
    assert true < risk(rate=0.1, steps=3) < 30 * true


def test_a_risk_beyond_the_range_of_floats_is_capped():
    assert 0 < risk(rate=0.0001) < Fraction(1, 10**300)


def test_bounded_noise_that_cannot_leave_has_no_risk():
    assert risk(noise={"w": "uniform(-0.4, 0.4)"}, steps=None) == 0


def test_a_wall_that_is_never_crossed_needs_no_barrier():
    result = certify.risk(problem(noise={"w": "bernoulli(0.1)"}, region={"x": (0, 0.5)}), jobs=1)
    assert [barrier["covers"] for barrier in json.loads(result.certificate)["proof"]["barriers"]] == [["x high"]]


def test_rotation_is_bounded_in_the_plane():
    turning = {"x": "-x + 3*y + w", "y": "-y - 3*x + v"}
    laws = {"w": "normal(0, 1)", "v": "normal(0, 1)"}
    sets = {"region": dict.fromkeys("xy", (-0.5, 0.5)), "start": dict.fromkeys("xy", 0)}
    assert risk(dynamics=turning, noise=laws, **sets) < 0.1


def test_a_fence_stands_before_a_saddle():
    assert risk(dynamics={"x": "x - x**3 + w"}, region={"x": (-0.5, 2)}, start={"x": 1}) < 1e-5


@pytest.mark.parametrize(
    "changes",
    [
        pytest.param(
            {
                "dynamics": {"x": "tanh(2*y) - x + w", "y": "tanh(2*x) - y + v"},
                "region": dict.fromkeys("xy", (-2, 2)),
                "start": dict.fromkeys("xy", 1),
                "avoid": {"constraints": ["x + y <= 0"]},
            },
            id="two basins",
        ),
        pytest.param(
            {
                "dynamics": {"x": "y + v/10", "y": "-x - y + w"},
                "region": {"x": (-0.8, 0.8), "y": (-5, 5)},
                "start": dict.fromkeys("xy", 0),
            },
            id="a long region",
        ),
        pytest.param(
            {
                "dynamics": {"x": "x - y - x*(x**2 + y**2) + w", "y": "x + y - y*(x**2 + y**2) + v"},
                "region": dict.fromkeys("xy", (-1.8, 1.8)),
                "start": dict.fromkeys("xy", 0),
            },
            id="a limit cycle",
        ),
        pytest.param(
            {
                "dynamics": {"x": "-2*x - y - z + w", "y": "-x - 2*y - z + v", "z": "-x - y - 2*z + w - v"},
                "region": dict.fromkeys("xyz", (-1.5, 1.5)),
                "start": dict.fromkeys("xyz", 0),
            },
            id="three variables",
        ),
    ],
)
def test_strongly_coupled_variables_are_bounded(changes):
    laws = dict.fromkeys("wv", "normal(0, 1)")
    assert certify.prove(problem(noise=laws, probability=0.9999, **changes), jobs=1).verdict == "proved"


@pytest.mark.parametrize(
    ("extra", "region"), [({"z": "0*x"}, {"z": (-1, 1)}), ({}, {"y": (0, 0)}), ({}, {"y": (-1e12, 1e12)})]
)
def test_a_degenerate_grid_gives_no_error(extra, region):
    dynamics = {"x": "-x/10 - y + w", "y": "x - y/10"} | extra
    sets = {"region": dict.fromkeys("xy", (-0.3, 0.3)) | region, "start": dict.fromkeys(dynamics, 0)}
    assert certify.prove(problem(dynamics=dynamics, probability=0.99, **sets), jobs=1).verdict == "undecided"


def test_sampled_actions_may_be_worst_inside_the_region():
    stag_hunt = certify.Game.from_arrays([[4, 0], [3, 2]], [[4, 3], [0, 2]])
    claim = {"start": {"Q_x1": 2, "Q_x2": 2.5, "Q_y1": 2, "Q_y2": 2.5}, "avoid": {"constraints": ["x1 <= 0.3"]}}
    sampled = stag_hunt.problem("sampled_q_learning", temperature=3, rate=0.01, steps=5000, probability=0.999, **claim)
    assert certify.prove(sampled, jobs=1).verdict == "proved"


def test_shares_may_move_towards_a_categorical_draw():
    urn = {"dynamics": {"x": "a - x", "y": "b - y"}, "region": {"simplex": ["x, y"]}, "start": {"x": 0.5}}
    laws = {"a, b": "categorical(0.5, 0.5)"}
    assert 0 < risk(noise=laws, avoid={"x": (0.8, 1)}, **urn) < 1e-3
    with pytest.raises(certify.InputError, match="keep their sum"):
        risk(noise={"a": "bernoulli(0.5)", "b": "bernoulli(0.5)"}, **urn)


def test_a_parameter_is_chosen_before_the_draw():
    result = certify.risk(problem(dynamics={"x": "-x + p*w"}, parameters={"p": (-1, 1)}), jobs=1)
    assert "before its noise is drawn" in str(result)
    assert true_risk([(0.02, 1000)]) < Fraction(result.risk) < 0.01


def test_a_claim_is_proved_or_left_undecided():
    assert certify.prove(problem(probability=0.99), jobs=1)
    result = certify.prove(problem(probability="1 - 1e-6"), jobs=1)
    assert result.verdict == "undecided" and Fraction(result.best_risk) > 1e-6


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"steps": None}, "At a fixed rate"),
        ({"dynamics": {"x": "-x + sin(w)"}}, "not an affine function"),
        ({"dynamics": {"x": "-x + w + 0*log(2 + w)"}}, "every value of the noise"),
        ({"start": {"x": 0.7}}, "start does not lie in the region"),
        ({"rate": 0.5}, "No barrier"),
    ],
)
def test_undecided_says_why(changes, reason):
    result = certify.risk(problem(**changes), jobs=1)
    assert result.verdict == "undecided" and reason in str(result)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"probability": 90}, "between 0 and 1"),
        ({"probability": "exp(1)"}, "between 0 and 1"),
        ({"probability": None}, "certify risk"),
        ({"noise": {"w": "normal(0, -1)"}}, "at least 0"),
        ({"noise": {"w": "normal(0, x)"}}, "at least 0, which fails near x"),
        ({"noise": {"w": "normal(0)"}}, r"normal\(mean, deviation\)"),
        ({"noise": {"w": "gauss(0, 1)"}}, "write one law alone"),
        ({"noise": {"w": 0.1}}, "write one law alone"),
        ({"noise": {"w": "bernoulli(x)"}}, "between 0 and 1"),
        ({"noise": {"w, v": "categorical(0.3, 0.3)"}}, "add up to 1"),
        ({"noise": {"w": "normal(0, v)", "v": "bernoulli(0.5)"}}, "cannot depend on v"),
        ({"rate": None}, "not for a flow"),
        ({"schedule": "1/(t + 1)"}, "either a rate or a schedule"),
        ({"rate": None, "schedule": "1/t"}, "from t = 0"),
        ({"rate": None, "schedule": "0.01 - t/10000"}, "from t = 0"),
        ({"goal": {"x": (-0.1, 0.1)}}, r"leave out \[goal\]"),
        ({"converges": True}, "converges"),
        ({"holds": "w <= 1"}, "cannot depend on w"),
        ({"noise": None, "dynamics": {"x": "-x"}}, r"needs a table \[noise\]"),
    ],
)
def test_an_ill_posed_claim_says_what_to_write(changes, message):
    with pytest.raises(certify.InputError, match=message):
        certify.prove(problem(**({"probability": 0.9} | changes)), jobs=1)


@pytest.mark.parametrize("command", [certify.rate, certify.find, certify.equilibria])
def test_other_commands_refuse_noise(command):
    with pytest.raises(certify.InputError, match="takes no random noise"):
        command(problem())


def test_the_claim_is_served_by_files_checks_and_exports(tmp_path, capsys):
    stated = problem(probability=0.99, holds="x**2 <= 1", definitions={"d": "-x + w"}, dynamics={"x": "d"})
    file, certificate, checker = (str(tmp_path / name) for name in ("p.toml", "p.json", "checker.py"))
    stated.save(file)
    assert main(["prove", file, "-o", certificate]) == main(["check", certificate, "--against", file]) == 0
    assert certify.check(certificate, against=problem(probability=0.999)).verdict == "rejected"
    assert "probability at least" in stated._repr_markdown_()
    assert "probability at least" in certify.check(certificate)._repr_markdown_()
    assert "standard deviation" in str(certify.export(certificate, "latex"))
    for form in "coq", "smtlib":
        with pytest.raises(certify.InputError):
            certify.export(certificate, form)
    assert main(["export", "--to", "checker", "-o", checker]) == 0
    assert subprocess.run([sys.executable, checker, certificate], capture_output=True).returncode == 0


def test_simulation_shows_the_frequency_beside_the_bound():
    wide = problem(rate=0.04, steps=200)
    bound = certify.risk(wide, jobs=1)
    runs = certify.simulate(wide, runs=4000, certificate=bound)
    assert runs.states.shape[1] == 201 and (runs.states[:, 0] == 0).all()
    assert runs.to_json()["frequency"] == pytest.approx(true_risk([(0.04, 200)]), rel=0.35)
    assert bound.risk in str(runs)
    with pytest.raises(certify.InputError, match="another problem"):
        certify.simulate(problem(), certificate=bound)
    _, labels = certify.plot(bound, steps=20).figure.axes[0].get_legend_handles_labels()
    assert any(label.startswith("simulated runs (") and label.endswith(" failed)") for label in labels)


def test_the_judge_of_the_random_testing_notices_a_bound_that_is_too_small():
    given = LINEAR | {"dynamics": {"x0": "-x0 + w"}, "start": {"x0": 0}, "rate": 0.3, "steps": 20}
    with pytest.raises(Wrong):
        random_testing.judge(given, 0.01, 0)


RADIO = {"gains": [[0.6, 0.1], [0.05, 0.4]], "targets": [1, 1.5], "schedule": "1/(t + 100)**0.9"}


def test_the_probability_of_an_alarm_is_above_its_frequency():
    radio = certify.power_control(**RADIO, subgaussian=0.3)
    result = certify.qos(radio, jobs=1)
    runs = certify.simulate(radio, runs=200, steps=500, certificate=result)
    assert runs.failed / 200 <= Fraction(result.risk) < 1
    forged = json.loads(result.certificate)
    for key, value in ("subgaussian", "0.6"), ("schedule", "2/(t + 100)**0.9"), ("schedule", "0.01"):
        statement = forged["statement"] | {"claim": forged["statement"]["claim"] | {key: value}}
        assert (
            certify.check(json.dumps(forged | {"statement": statement}).encode(), arithmetic="arrays").verdict
            == "rejected"
        )
    forged["statement"]["claim"]["alarm"]["corner"]["x2"] = "1"
    assert "below the greatest actions" in str(certify.check(json.dumps(forged).encode()))


def test_the_probability_of_an_alarm_needs_both_keys():
    with pytest.raises(certify.InputError, match="needs both keys"):
        certify.qos(certify.power_control(**RADIO))


def test_a_question_about_alarms_is_undecided_without_a_bound():
    radio = certify.power_control([[0.6, 0.1], [0.05, 0.4]], [1, 1.5], schedule="0.1", subgaussian=0.5)
    result = certify.qos(radio, jobs=1)
    assert result.verdict == "undecided" and result.feasible
    assert "not decided whether an alarm is unlikely" in str(certify.check(result, against=radio))


def test_the_verdict_line_of_a_figure_gives_the_horizon():
    bound = certify.risk(problem(rate=0.04, steps=200), jobs=1)
    assert status(bound.theorem).endswith(f"1 - {bound.risk}, a run from the start stays in the region, up to step 200")
