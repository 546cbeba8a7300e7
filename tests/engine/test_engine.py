import logging
import os
import socket
import threading

import numpy as np
import pytest

from bakeoff import InputError
from bakeoff.engine.cache import Cache
from bakeoff.engine.pool import run_tasks
from bakeoff.models.estimator import build
from bakeoff.parameters import Compute, Estimator, Selection
from support import MONEY, small_run

ALL = {
    "candidates": list(Selection().candidates),
    "effort": "standard",
    "repeats": 1,
    "outer_folds": 3,
}


def outcome(run):
    scores = [fold.scores for entry in run.cross_validation.values() for fold in entry.folds]
    return np.concatenate([*scores, run.test_predictions["probability"]])


@pytest.fixture(scope="module")
def serial():
    return outcome(small_run(selection=ALL))


def test_any_number_of_workers_gives_the_same_result(serial):
    np.testing.assert_array_equal(outcome(small_run(selection=ALL, compute={"workers": 3})), serial)


def test_only_what_changed_is_fitted(tmp_path, caplog):
    def fits(**settings):
        caplog.clear()
        with caplog.at_level(logging.INFO, "bakeoff"):
            assert small_run(cache=tmp_path, **settings).decision.policies
        return [record.args[1] for record in caplog.records if "to fit" in record.msg]

    assert fits()[0] == 15
    assert fits(economics=MONEY | {"event_cost": 3000}) == [0, 0]
    assert fits(selection={"candidates": ["logistic_l2", "spline_logistic", "knn"]})[0] == 5
    assert fits(data={"exclude": "noise_1"})[0] == 15
    damaged = list(tmp_path.glob("*.pickle"))
    for path in damaged:
        path.write_bytes(path.read_bytes()[:20])
    assert fits()[0] == 15


def test_the_cache_forgets_what_was_used_longest_ago(tmp_path):
    cache = Cache(tmp_path, megabytes=2.5)
    for age, key in enumerate("abc"):
        cache.put(key, bytes(1_000_000))
        os.utime(tmp_path / f"{key}.pickle", (age, age))
    cache.get("a")
    cache.trim()
    assert sorted(path.stem for path in tmp_path.iterdir()) == ["a", "c"]


def die(_):
    os._exit(9)


def test_a_dead_worker_is_a_clear_error():
    with pytest.raises(InputError, match=r"compute\.workers"):
        list(run_tasks([die, die], None, Compute(workers=2)))


def test_a_cluster_gives_the_same_result_though_a_worker_is_killed(serial, workspace):
    distributed = pytest.importorskip("distributed")
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    address = f"tcp://127.0.0.1:{port}"
    with pytest.raises(InputError, match="No Dask scheduler answers"):
        assert small_run(compute={"scheduler": address}).cross_validation

    local = ("--host", "127.0.0.1", "--no-dashboard")
    processes = [
        workspace.start(
            "dask", "scheduler", "--port", port, *local, "--dashboard-address", "127.0.0.1:0"
        )
    ]
    processes += [
        workspace.start("dask", "worker", address, "--nthreads", 1, "--no-nanny", *local)
        for _ in range(2)
    ]
    try:
        with distributed.Client(address, timeout=60, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
            finished = threading.Event()

            def kill_a_busy_worker():
                while not finished.wait(0.05):
                    if len(set().union(*client.has_what().values())) > 3:
                        return processes[1].kill()
                return None

            killer = threading.Thread(target=kill_a_busy_worker)
            killer.start()
            try:
                found = outcome(small_run(selection=ALL, compute={"scheduler": address}))
            finally:
                finished.set()
                killer.join()
            assert len(client.nthreads()) == 1
        np.testing.assert_array_equal(found, serial)
    finally:
        for process in processes:
            process.kill()
            process.communicate()


@pytest.mark.parametrize(
    "kind", ["sklearn.ensemble.RandomForestClassifier", "lightgbm.LGBMClassifier"]
)
def test_an_estimator_with_threads_does_not_hang_after_this_process_has_used_some(kind):
    params = {"n_jobs": 2, "n_estimators": 40} | ({"verbose": -1} if "LGBM" in kind else {})
    rng = np.random.default_rng(0)
    build(Estimator(type=kind, params=params)).fit(
        rng.random((2000, 5)), rng.integers(2, size=2000)
    )
    selection = {"candidates": [], "estimators": {"mine": {"type": kind, "params": params}}}
    assert small_run(selection=selection, compute={"workers": 2}).board.loc["mine", "mean"] > 0.7
