"""More workers change the time and nothing else, and a failed worker never gives a verdict."""

import json
import os
from concurrent.futures import Executor, Future, ThreadPoolExecutor

import numpy as np
import pytest
from loky import ProcessPoolExecutor

import certify
from certify.cli import main


@pytest.fixture(scope="module")
def problem():
    """The kink rules out a grid, so the proof is a partition."""
    random, names = np.random.default_rng(3), ["a", "b", "c", "d"]

    def neuron():
        return f"{random.normal():.2f}*tanh({' + '.join(f'{2 * random.normal():.2f}*{n}' for n in names)})"

    dynamics = {n: " + ".join(neuron() for _ in range(8)) + f" + Abs(a + b - c - d)/100 - 4.4*{n}" for n in names}
    return certify.Problem(dynamics=dynamics, region=dict.fromkeys(names, (-1, 1)))


@pytest.fixture(scope="module")
def serial(problem):
    result = certify.prove(problem, jobs=1)
    assert result.verdict == "proved"
    return result


@pytest.fixture
def eager(monkeypatch):
    monkeypatch.setattr("certify.runtime.workers.SERIAL_SECONDS", 0)
    monkeypatch.setattr("certify.runtime.replay.SECONDS_PER_BYTE", {"arb": 1, "arrays": 1})
    monkeypatch.setattr("certify.prover.driver.FIRST_ALLOWANCE", 1000)
    monkeypatch.setattr("certify.prover.partition.forest.JOB_WORK", 500)
    monkeypatch.setattr("certify.prover.partition.forest.CELLS_PER_JOB", 2)


def test_two_processes_give_the_same_certificate(problem, eager):
    assert certify.prove(problem, jobs=2).certificate == certify.prove(problem, jobs=1).certificate


def test_a_long_partition_is_divided_the_same_way_for_any_executor(problem, eager):
    tasks = []

    class Watching(ThreadPoolExecutor):
        def submit(self, function, *arguments):
            tasks.append(function.__name__)
            return super().submit(function, *arguments)

    alone = certify.prove(problem, jobs=1)
    with Watching(2) as pool:
        assert certify.prove(problem, jobs=pool).certificate == alone.certificate
    assert alone.verdict == "proved"
    assert set(tasks) == {"_run", "_receipt"}


@pytest.mark.parametrize("arithmetic", ["arb", "arrays"])
def test_a_fault_in_any_share_rejects(serial, eager, monkeypatch, arithmetic):
    monkeypatch.setattr("certify.kernel.goals.checker.RUN_OF_TESTS", 1)
    goals = json.loads(serial.certificate)["proof"]["goals"]
    cut = [label for label, steps in goals.items() if steps[0][0] == "partition" and len(steps[0][2]) > 5]
    assert len(cut) > 1
    with ThreadPoolExecutor(3) as pool:
        for label in cut:
            broken = json.loads(serial.certificate)
            broken["proof"]["goals"][label][0][2] = [{}]
            assert certify.check(json.dumps(broken).encode(), jobs=pool, arithmetic=arithmetic).verdict == "rejected"


@pytest.mark.parametrize(
    "change", [{"kernel": "0"}, {"certificate": "0"}, {"share": (0, 2)}, {"tests_seen": 1}, {"tests_taken": 0}]
)
def test_a_worker_that_checked_something_else_confirms_nothing(serial, eager, monkeypatch, change):
    monkeypatch.setattr("certify.kernel.goals.checker.RUN_OF_TESTS", 1)

    class Other(ThreadPoolExecutor):
        def submit(self, function, *arguments):
            return super().submit(lambda: function(*arguments)._replace(**change))

    with Other(2) as pool:
        assert certify.check(serial, jobs=pool).verdict == "rejected"


def test_a_worker_that_dies_gives_undecided(problem, serial, eager):
    class Dying(ProcessPoolExecutor):
        def submit(self, *_):
            return super().submit(os._exit, 0)

    with Dying(2) as pool:
        assert certify.prove(problem, jobs=pool).verdict == "undecided"
    with Dying(2) as pool:
        assert certify.check(serial, jobs=pool).verdict == "undecided"


def test_a_worker_that_returns_nothing_confirms_nothing(serial, eager):
    class Idle(Executor):
        def submit(self, *_):
            future = Future()
            future.set_result(None)
            return future

    assert certify.check(serial, jobs=Idle()).verdict == "rejected"


def test_a_dask_cluster(problem, eager, tmp_path):
    alone = certify.prove(problem, jobs=1)
    distributed = pytest.importorskip("distributed")
    problem.save(tmp_path / "p.toml")
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options, scheduler_kwargs={"dashboard_address": "127.0.0.1:0"}) as cluster:
        scheduler = ["--scheduler", cluster.scheduler_address]
        assert main(["prove", str(tmp_path / "p.toml"), "-o", str(tmp_path / "c.json"), *scheduler]) == 0
        assert main(["check", str(tmp_path / "c.json"), *scheduler]) == 0
        assert cluster.scheduler.n_tasks > 0
    assert json.loads((tmp_path / "c.json").read_bytes())["proof"] == json.loads(alone.certificate)["proof"]
