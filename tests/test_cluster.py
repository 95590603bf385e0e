"""The work that divides gives the local results on a real scheduler with two worker processes, on loopback."""

import json
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from polars.testing import assert_frame_equal

from railcast import InputError, choice, delay, freight, loadings, occupancy, parallel, tables
from railcast.delay import records
from railcast.simulation import freight_line, simulate
from railcast.simulation.choice import choices
from railcast.simulation.line import high_speed_line
from railcast.simulation.loadings import daily_loadings
from railcast.simulation.occupancy import train_days
from railcast.tables import blocks

distributed = pytest.importorskip("distributed")
LOOPBACK = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    """The scheduler's address, a client to watch it with, and the workers' processes."""
    file, started = tmp_path_factory.mktemp("dask") / "scheduler.json", []

    def start(*words):
        command = [sys.executable, "-m", "dask", *words, *LOOPBACK, "--scheduler-file", file]
        started.append(subprocess.Popen(command, cwd=file.parent, stderr=subprocess.DEVNULL))
        return started[-1]

    try:
        start("scheduler", "--port", "0")
        workers = {name: start("worker", "--no-nanny", "--nthreads", "1", "--name", name) for name in ("a", "b")}
        with distributed.Client(scheduler_file=file, timeout=120, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            yield json.loads(file.read_text(encoding="utf-8"))["address"], client, workers
    finally:
        for process in started:
            process.kill()
            process.wait()


def on_cluster(dask, work):
    """`work` inside the cluster, checking that it really sent tasks there."""
    address, client, _ = dask
    before = client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks)
    with parallel.cluster(address):
        result = work()
    assert client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks) > before
    return result


def what_if(repeats):
    network, plan = freight_line.invented(1)
    closed = network.stations.filter(network.stations["sidings"] > 0)["station"][0]
    return freight.what_if(network, plan, close=closed, repeats=repeats)["routes"]


def simulated_trips():
    return freight.trips(simulate(*freight_line.invented(6)))


WORK = {
    "stations": lambda: loadings.forecast(daily_loadings(40, 60), 3, model="grey"),
    "origins": lambda: loadings.backtest(daily_loadings(4, 90), 3, models=["default"], origins=2)["forecasts"],
    "models": lambda: occupancy.backtest(train_days(trains=6, days=60))["forecasts"],
    "study": lambda: occupancy.study(train_days(trains=6, days=60))["scores"].select("training_set", "mae"),
    "choices": lambda: choice.backtest(choices(200), models=["default", "logit"])["forecasts"],
    "trips": lambda: freight.backtest(simulated_trips(), models=["default"])["forecasts"],
    "simulations": lambda: what_if(4),
}


@pytest.mark.parametrize("name", WORK)
def test_results_equal_the_local_ones(dask, name):
    assert_frame_equal(on_cluster(dask, WORK[name]), WORK[name]())


def test_delay_inputs_by_date_range_equal_the_local_ones(dask, tmp_path, monkeypatch):
    runs = high_speed_line(12)
    for (day,), rows in runs.group_by("date"):
        rows.write_parquet(tmp_path / f"{day}.parquet")
    monkeypatch.setattr(records, "blocks", partial(blocks, rows=3_000))

    def forecast():
        return delay.fit(tmp_path, settings={"cases": 5_000}).predict(runs, "2025-03-12 13:00")

    assert_frame_equal(on_cluster(dask, forecast), forecast())

    monkeypatch.setattr(tables, "blocks", partial(blocks, rows=3_000))
    there, here = on_cluster(dask, partial(delay.report, tmp_path)), delay.report(tmp_path)
    for name, table in here.tables.items():
        assert_frame_equal(there[name], table)


def test_a_worker_killed_part_way_changes_nothing(dask):
    _, client, workers = dask
    with ThreadPoolExecutor(1) as background:
        result = background.submit(on_cluster, dask, partial(what_if, 60))
        address = next(key for key, worker in client.scheduler_info()["workers"].items() if worker["name"] == "a")
        while not client.processing()[address]:
            assert not result.done(), result.result()
            time.sleep(0.005)
        workers["a"].kill()
        assert_frame_equal(result.result(timeout=300), what_if(60))


def test_an_absent_scheduler_gets_a_message(monkeypatch):
    monkeypatch.setattr(parallel, "CONNECT_TIMEOUT_S", 0.2)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(InputError, match="No Dask scheduler"), parallel.cluster(address):
            pass
