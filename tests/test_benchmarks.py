"""The benchmark harness runs, its generators keep their promises, and each peer is asked the right question."""

import re
import subprocess
import sys
from importlib import import_module
from itertools import product
from math import erf

import pytest

import certify
from benchmarks import aside, claims, risks, rivals, tables, width
from benchmarks.__main__ import main
from benchmarks.cases import Case, generate, select
from benchmarks.peers import PEERS
from benchmarks.peers.budget import Budget
from benchmarks.rivals import Rivals
from benchmarks.runs import Run, run_certify, run_peer
from benchmarks.terms import Unsupported
from tests.paths import ROOT

FAMILIES = "cubic-3 network-3 qlearning-3 softmax-3 oscillators-3 contest-3 cournot-3 power-3 sparse-8 ball-3 simplex-3"


@pytest.mark.parametrize("name", [*FAMILIES.split(), "polygon-5", "power-3-rate", "cubic-3-false", "cubic-3-margin12"])
def test_generated_problems_have_the_expected_verdict(name, tmp_path):
    case = Case.read(generate(name, 1, tmp_path))
    assert [certify.prove(certify.load(case.path), jobs=1).verdict] == case.expected


@pytest.mark.parametrize("family", aside.FAMILIES)
def test_a_peer_confirms_a_small_problem_of_each_set_aside_family(family, tmp_path):
    """certify is not asked, so that nothing in it is fitted to these families."""
    if not PEERS["ibex"].installed():
        pytest.skip("ibex is not installed")
    problem = certify.load(generate(f"{family}-2", 1, tmp_path))
    assert import_module("benchmarks.peers.ibex").solve(problem, "solve", Budget(60, 60)) == "proved"


def test_the_wide_suite_is_a_folder_of_true_claims(tmp_path):
    cases = select("wide", ["deeptanh-*"], 1, tmp_path)
    assert [(case.family, case.expected) for case in cases] == [("deeptanh", ["proved"])] * 3


def test_the_seed_fixes_the_problem(tmp_path):
    texts = [
        generate("cubic-3", seed, tmp_path / folder).read_text() for seed, folder in ((1, "a"), (1, "b"), (2, "a"))
    ]
    assert texts[0] == texts[1] != texts[2]


# Each claim holds at the first value of c and fails at the second.
SQUARE = '[definitions]\nd = "c*y"\n[dynamics]\nx = "d - x**3"\ny = "-y"\n[region]\nx = [-1, 1]\ny = [-1, 1]\n'
CLAIMS = {
    "flow": (SQUARE, 0.9, 1.1),
    "step": (SQUARE + '[claim]\nrate = "2*c"\n', 0.2, 0.9),
    "disc": (SQUARE.replace("x**3", "x") + 'constraints = ["x**2 + y**2 <= 0.25"]\n', 1.9, 2.1),
}


@pytest.mark.parametrize(
    ("peer", "claim"), [("coq", "flow"), ("algorithm1", "flow"), *product(("ibex", "scip", "z3"), CLAIMS)]
)
def test_peers_tell_true_claims_from_false_ones(peer, claim, tmp_path):
    if not PEERS[peer].installed():
        pytest.skip(f"{peer} is not installed")
    solve = import_module(f"benchmarks.peers.{peer}").solve
    text, *values = CLAIMS[claim]
    for value, holds in zip(values, (True, False), strict=True):
        (tmp_path / "p.toml").write_text(f"[parameters]\nc = {value}\n{text}")
        problem = certify.load(tmp_path / "p.toml")
        assert bool(certify.prove(problem, jobs=1)) == holds
        for strategy in PEERS[peer].strategies[: 1 if peer == "coq" else None]:
            verdict = solve(problem, strategy, Budget(60, 60))
            assert verdict in (["proved"] if holds else ["refuted", "undecided"])


def test_z3_declines_transcendental_problems(tmp_path):
    pytest.importorskip("z3")
    with pytest.raises(Unsupported, match="tanh"):
        import_module("benchmarks.peers.z3").solve(certify.load(generate("network-3", 1, tmp_path)), "", Budget(9, 9))


def case(folder, name, verdict="proved"):
    (folder / f"{name}.toml").write_text(f"# expect: {verdict}\n# {name}\n")
    return Case.read(folder / f"{name}.toml")


@pytest.fixture
def attempts(monkeypatch):
    """Stands in for peers whose strategies take known times, and lists the runs that are started."""
    needs = {("ibex", "solve"): 50, ("ibex", "opt"): 9, ("scip", "feasibility"): 4, ("scip", "opt"): 3}
    started = []

    def run_peer(case, limit, peer, strategy):
        started.append((peer, strategy, limit))
        seconds = needs[peer, strategy]
        return Run("proved", seconds) if seconds <= limit else Run("timeout", limit)

    monkeypatch.setattr(rivals, "run_peer", run_peer)
    return started


def test_peers_stop_at_the_best_time_so_far(attempts, tmp_path):
    field = Rivals(["ibex", "scip"])
    assert field.run(case(tmp_path, "a-1"), 20)["scip"] == Run("proved", 3)
    assert [limit for *_, limit in attempts] == [2, 2, 2, 2, 20, 20, 9, 4]
    assert field.run(case(tmp_path, "a-2"), 20) == {"ibex": Run("timeout", 3), "scip": Run("proved", 3)}


def test_peers_that_run_apart_each_reach_their_own_time(attempts, tmp_path):
    best = Rivals(["scip", "ibex"], apart=True).run(case(tmp_path, "a-1"), 20)
    assert best == {"ibex": Run("proved", 9), "scip": Run("proved", 3)}


def test_kept_times_are_reused_until_the_limit_or_the_problem_changes(attempts, tmp_path):
    def started(problem, limit, rerun=()):
        attempts.clear()
        Rivals(["ibex", "scip"], tmp_path / "times.json", rerun).run(problem, limit)
        return {peer for peer, *_ in attempts}

    problem = case(tmp_path, "a-1")
    assert started(problem, 1) == started(problem, 20) == {"ibex", "scip"}
    assert started(problem, 20) == set()
    assert started(problem, 20, rerun=["scip"]) == {"scip"}
    assert started(case(tmp_path, "a-1", "refuted"), 20) == {"ibex", "scip"}


def test_another_file_is_not_taken_for_times(tmp_path):
    (tmp_path / "times.json").write_text('{"limit": 20}')
    with pytest.raises(certify.InputError, match="not a file of peers' times"):
        Rivals(["ibex"], tmp_path / "times.json")


def test_sizes_are_the_first_that_is_hard_for_the_peers_and_the_next(tmp_path, monkeypatch, capsys):
    def run_peer(case, limit, *_):
        return Run("proved", 0.4) if case.name == "market-2" else Run("timeout", limit)

    monkeypatch.setattr(rivals, "run_peer", run_peer)
    assert main(["sizes", "--only", "market", "--peers", "algorithm1", "--cache", str(tmp_path)]) == 0
    assert capsys.readouterr().out == "market-3 market-4\n"


def test_a_run_past_its_limit_is_a_timeout(tmp_path):
    problem = Case.read(generate("power-3", 1, tmp_path))
    assert run_certify(problem, 1e-6, tmp_path) == run_peer(problem, 1e-6, "algorithm1", "") == Run("timeout", 1e-6)


def test_the_headline_counts_hard_true_claims_and_charges_failures_the_limit(tmp_path):
    def row(name, ours, *peers, verdict="proved"):
        return tables.Row(case(tmp_path, name, verdict), ours, dict(zip(PEERS, peers, strict=False)))

    rows = [
        row("a-1", Run("proved", 1), Run("proved", 8), Run("timeout")),
        row("a-2", Run("proved", 5), Run("timeout")),
        row("a-3", Run("undecided", 0.1), Run("proved", 10)),
        row("easy-1", Run("proved", 0.001), Run("proved", 0.4)),
        row("power-9", Run("proved", 0.001), Run("timeout")),
        row("false-1", Run("refuted", 0.001), Run("timeout"), verdict="refuted"),
        row("unasked-1", Run("proved", 0.001), Run("unsupported"), Run("error")),
        row("unbuilt-1", Run("proved", 0.001), Run("set-up"), Run("timeout")),
    ]
    assert f"3 hard problems is **{(8 * 4 * 0.5) ** (1 / 3):.2f}**" in tables.headline(rows, 20)


def test_the_command_prints_tables(tmp_path):
    command = [sys.executable, "-m", "benchmarks", "compare", "power-3", "--peers", "algorithm1", "--cache", tmp_path]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, encoding="utf-8", check=True)
    assert "| Problem | Prove | Check on Arb | Algorithm 1 | Best peer / prove |" in done.stdout
    assert "certify decides 1 of 1" in done.stdout


def test_a_wrong_label_in_a_folder_fails_the_run(tmp_path, capsys):
    (tmp_path / "p.toml").write_text(f"# expect: refuted\n[parameters]\nc = 0.5\n{SQUARE}")
    assert main(["compare", str(tmp_path), "--peers", "--cache", str(tmp_path)]) == 1
    assert "**proved, expected refuted**" in capsys.readouterr().out


def test_one_job_and_two_give_the_same_certificate(tmp_path, capsys):
    assert main(["jobs", "power-3", "--cache", str(tmp_path)]) == 0
    assert "| identical |" in capsys.readouterr().out


def test_the_table_of_commands_has_four_times_in_a_row(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(width, "ROWS", [width.Row("check", "trapping", "agents", 2)])
    assert main(["width", "--limit", "600", "--cache", str(tmp_path)]) == 0
    assert re.search(r"\| check \| trapping \| 2 agents( \| [0-9.]+){4} \|", capsys.readouterr().out)


@pytest.mark.parametrize("family", claims.FAMILIES)
def test_a_small_claim_of_each_family_is_proved(family, tmp_path):
    size = 10 if family == "horizon" else 2
    assert certify.prove(generate(f"{family}-{size}", 1, tmp_path), timeout=600, jobs=1)


def test_the_estimate_of_a_risk_agrees_with_a_closed_form():
    """Each step forgets the state, and leaves with the chance of a normal draw beyond 3 deviations."""
    forgetful = risks.Noisy("", {"x": "-x", "y": "-y"}, 1, 3, "1", 10)
    assert risks.true_risk(forgetful) == pytest.approx(1 - erf(3 / 2**0.5) ** 20, rel=0.01)


def test_a_risk_below_its_estimate_fails_the_run(monkeypatch):
    assert main(["risks", "--only=-x", "--limit", "600"]) == 0
    monkeypatch.setattr(risks, "true_risk", lambda _: 0.5)
    assert main(["risks", "--only=-x", "--limit", "600"]) == 1


def test_an_unknown_problem_is_named(tmp_path, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["generate", "cubik-4", "--cache", str(tmp_path)])
    assert "cubik-4: not a suite" in capsys.readouterr().err
