"""Simulations, against closed forms and against what the certificates promise."""

import json
from fractions import Fraction

import numpy as np
import pytest

import certify
from certify.cli import main
from tests.paths import EXAMPLES, PROOFS

EXAMPLE = EXAMPLES / "two_equilibria.toml"
GAMES = [
    EXAMPLE,
    *(PROOFS / f"{n}.toml" for n in ("power-control-4", "power-control-50", "sensor-network-10")),
]
DECAY = certify.Problem({"x": "-x"}, {"x": (-1, 1)})


def upper_ends(table):
    return np.array([float(Fraction(high)) for _, high in table.values()])


@pytest.mark.parametrize("path", GAMES, ids=lambda path: path.stem)
def test_runs_stay_in_the_certified_box_and_end_near_the_equilibrium(path):
    problem = certify.load(path)
    result = certify.qos(problem, jobs=1)
    corner, noise, step = upper_ends(result.box), float(result.noise), float(result.step)
    starts = corner * np.random.default_rng(0).choice([0, 0.5, 1], (40, len(corner)))
    starts[0], starts[1] = 0, corner
    hard = certify.simulate(problem, runs=40, steps=200, start=starts, rate=step, decay=0, noise=noise)
    assert (hard.states <= corner).all() and not hard.alarms.any()
    # Nothing was clipped at 0, so the plain step stayed in the box too.
    assert not result.clipped and (hard.states[:, 1:] > 0).all()
    calm = certify.simulate(problem, runs=4, steps=4000, rate=step, offset=2000, noise=noise / 25)
    assert calm.states[:, -1] == pytest.approx(np.tile(upper_ends(result.equilibrium), (4, 1)), rel=0.03)


def test_tug_of_peace_follows_the_published_update():
    run = certify.simulate(certify.load(EXAMPLE), runs=1, steps=300, start=[1.2, 1.3], noise=0, offset=1, delta=0.01)
    x, target, alarms = np.array([1.2, 1.3]), run.targets[0], 0
    assert ((target > 0.2) & (target < 0.21)).all()
    for t in range(300):
        x = np.clip(x + (t + 1) ** -0.6 * (target - x / (1 + 4 * x[::-1] ** 2)), 0, 2)
        if (x == 2).any():
            x, alarms = 0 * x, alarms + 1
        assert run.states[0, t + 1] == pytest.approx(x)
    assert alarms == run.alarms.sum() == 1


def test_without_the_alarm_a_high_start_is_stuck_at_the_wall():
    run = certify.simulate(certify.load(EXAMPLE), start=[1.5, 1.5], rate=0.5, decay=0, alarm=False)
    assert (run.states[:, -1] == 2).all() and not run.alarms.any()


def test_a_seed_fixes_the_runs():
    first, again, other = (certify.simulate(certify.load(EXAMPLE), steps=20, seed=s).states for s in (3, 3, 4))
    assert first.shape == (10, 21, 2) and (first == again).all() and (first != other).any()


def test_steps_maps_and_flows():
    assert certify.simulate(DECAY, steps=3, start=1, rate=0.5).states[0, :, 0].tolist() == [1, 0.5, 0.25, 0.125]
    assert certify.simulate(DECAY, steps=100, start=1, time=2).states[:, -1, 0] == pytest.approx(np.exp(-2))
    flow = certify.simulate(DECAY, steps=50, start={"x": 1})
    assert flow.states[0, :, 0] == pytest.approx(np.exp(-flow.times), rel=1e-4)
    doubling = certify.simulate(certify.Problem(map={"x": "2*x"}, region={"x": (0, 1)}), steps=3, runs=1, start=[0.3])
    assert doubling.inside.tolist() == [[True, True, False, False]]


def test_ranged_parameters_change_at_each_step_and_family_constants_do_not():
    problem = certify.Problem(
        map={"x": "w", "y": "c"},
        region={"x": ("-c", "c"), "y": (0, "sqrt(2)")},
        parameters={"w": ("c", "2*c")},
        family={"c": "positive"},
    )
    run = certify.simulate(problem, steps=50)
    c = run.family["c"][:, None]
    assert len(set(c.flat)) == 10 and (abs(run.states[:, :1, 0]) <= c).all()
    assert run.states[:, 1:, 1] / c == pytest.approx(1)
    ratios = run.states[:, 1:, 0] / c
    assert ratios.min() >= 1 and ratios.max() <= 2 and (ratios.std(axis=1) > 0.1).all()
    assert certify.simulate(problem, steps=1, family={"c": 3}).states[:, 1, 1] == pytest.approx(3)


def test_starts_are_found_in_a_region_that_fills_almost_none_of_its_box():
    names = [f"x{k}" for k in range(20)]
    problem = certify.Problem(
        {n: 0 for n in names}, {n: (0, 1) for n in names}, constraints=[" + ".join(names) + " <= 1"]
    )
    starts = certify.simulate(problem, steps=0, rate=1).states[:, 0]
    assert (starts >= 0).all() and (starts.sum(axis=1) <= 1).all() and len(np.unique(starts, axis=0)) == 10


def test_an_undefined_state_is_nan():
    run = certify.simulate(certify.Problem(map={"x": "sqrt(x) - 2"}, region={"x": (0, 1)}), steps=2)
    assert np.isnan(run.states[:, 2]).all() and "undefined" in str(run)
    assert json.loads(json.dumps(run.to_json(), allow_nan=False))["final"] == {"x": [None] * 10}


@pytest.mark.parametrize(
    "options",
    [
        {"steps": -1},
        {"steps": 10**9},
        {"runs": 0},
        {"seed": 0.5},
        {"rate": 0},
        {"rate": float("nan")},
        {"start": [1, 2]},
        {"start": {"y": 1}},
        {"family": {"c": 1}},
        {"noise": 0.1},
        {"time": 1, "rate": 1},
    ],
)
def test_bad_options_are_named(options):
    with pytest.raises(certify.InputError, match=next(iter(options))):
        certify.simulate(DECAY, **options)


def test_the_command_says_that_it_proves_nothing(tmp_path, capsys):
    table = tmp_path / "runs.csv"
    assert (
        main(["simulate", str(EXAMPLE), "--steps", "5", "--runs", "2", "--start", "y=0.5,x=1", "-o", str(table)]) == 0
    )
    assert "not a proof" in capsys.readouterr().out
    rows = np.loadtxt(table, delimiter=",", skiprows=1)
    assert rows.shape == (12, 7) and rows[0].tolist() == [0, 0, 1, 0.5, 0.5, 0.1, 0]


def replicator(offset=0, **more):
    """The third strategy invades the other two."""
    payoffs = {"u1": f"{offset} + 2*x2 + x3", "u2": f"{offset} + x1 + x3", "u3": f"{offset} + 6*x1 + 6*x2"}
    field = {f"x{k}": f"x{k}*(u{k} - mean)" for k in (1, 2, 3)}
    definitions = payoffs | {"mean": "x1*u1 + x2*u2 + x3*u3"}
    return certify.Problem(field, certify.Simplex("x1, x2, x3"), definitions=definitions, strict=False, **more)


@pytest.mark.parametrize("start", [{"x1": 0.7, "x2": 0.3, "x3": 0}, {"x1": 0.7, "x2": 0.3}, [0.7, 0.3, 0], [0.7, 0.3]])
@pytest.mark.parametrize("offset, options", [(0, {"rate": 0.1}), (900, {"rate": 0.1}), (0, {"time": 40})])
def test_an_extinct_last_share_stays_extinct(start, offset, options):
    run = certify.simulate(replicator(offset), start=start, runs=1, steps=400, **options)
    assert (run["x3"] == 0).all() and run.inside.all()
    assert run.variables == ["x1", "x2"] and run.states[0, -1] == pytest.approx([2 / 3, 1 / 3])


def test_a_tiny_last_share_grows_at_its_own_rate():
    run = certify.simulate(replicator(rate=0.1), start=[2 / 3, 1 / 3, 1e-30], runs=1, steps=140)
    assert run["x3"][0] / (1e-30 * (1 + 0.1 * (6 - 2 / 3)) ** run.times) == pytest.approx(1, rel=1e-3)


def test_a_last_share_with_an_inflow_leaves_zero():
    problem = certify.Problem({"a": "-1e-11*a", "b": "1e-11*a"}, certify.Simplex("a, b"), rate=1)
    assert certify.simulate(problem, start=[1, 0], steps=100)["b"][0, -1] == pytest.approx(1e-9, rel=1e-3)


def test_the_last_share_is_read_and_written(tmp_path, capsys):
    problem, table = tmp_path / "problem.toml", tmp_path / "runs.csv"
    replicator(rate=0.1).save(problem)
    command = ["simulate", str(problem), "--steps", "0", "--runs", "1", "--json", "-o", str(table), "--start"]
    assert main([*command, "x1=0.5,x2=0.3,x3=0.2"]) == 0
    assert json.loads(capsys.readouterr().out)["final"]["x3"] == [0.2]
    assert table.read_text().splitlines() == ["(run),(time),x1,x2,x3", "0,0.0,0.5,0.3,0.2"]
    with pytest.raises(certify.InputError, match="must sum to 1"):
        certify.simulate(problem, start=[0.5, 0.3, 0.3])


def test_a_constant_added_to_the_payoffs_changes_nothing():
    def logit(offset):
        weights = {"p": f"exp({offset} + 2*x)", "q": f"exp({offset} + 1 - x)"}
        problem = certify.Problem({"x": "p/(p + q) - x"}, [(0, 1)], definitions=weights, rate=0.5)
        return certify.simulate(problem, runs=2, steps=150).states

    assert logit(5000) == pytest.approx(logit(0)) and logit(-5000) == pytest.approx(logit(0))


def test_each_run_starts_in_a_cell_and_meets_the_avoided_set_by_its_own_constants():
    problem = certify.Problem(
        map={"x": "x + 1"},
        region={"x": (0, 9000)},
        family={"c": (0, 1)},
        start=[{"x": ("c", "c")}, {"x": ("c + 2", "c + 2")}],
        avoid={"constraints": ["x - c >= 699.5"]},
    )
    run = certify.simulate(problem, runs=20, steps=800)
    firsts = (run["x"][:, 0] - run.family["c"]).round().tolist()
    assert set(firsts) == {0, 2} and list(run.failures) == [700 - first for first in firsts]


def test_runs_times_noises_is_limited():
    noise = {f"w{k}": "normal(0, 1)" for k in range(100)}
    problem = certify.Problem({"x": " + ".join(noise)}, {"x": (0, 1)}, noise=noise, rate=1)
    with pytest.raises(certify.InputError, match="runs x noises is past the limit of 50,000,000"):
        certify.simulate(problem, runs=500_001, steps=1)
