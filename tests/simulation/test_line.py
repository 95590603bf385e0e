from datetime import date

import polars as pl
import pytest

from railcast.simulation import line
from railcast.simulation.records import run_trains
from railcast.tables import RUNS, read
from railcast.tables.legs import legs


@pytest.fixture(scope="module")
def runs():
    return line.high_speed_line(10, truth=True)


def late_min(event):
    return (pl.col(f"actual_{event}") - pl.col(f"planned_{event}")).dt.total_seconds() / 60


def test_it_reads_as_simulated_running_records(runs):
    table = read(runs, RUNS)
    assert table.simulated
    assert table.frame.height == 10 * 78 * 16
    assert runs.filter(train="G554", station="郴州西")["stop"].all()


def test_the_timetable_has_overtakes_and_no_conflicts():
    calls = legs(line.network(), line.timetable(date(2025, 3, 1)))
    undisturbed = run_trains(line.network(), calls, line.RULES)
    assert undisturbed["arrival_knock_on_min"].sum() + undisturbed["departure_knock_on_min"].sum() == 0
    assert (calls["planned_departure"] - calls["planned_arrival"]).dt.total_minutes().max() >= 9


def test_late_trains_regain_time(runs):
    change = late_min("arrival") - late_min("departure").shift()
    assert runs.select(change.filter(late_min("departure").shift() > 5).median()).item() < -0.5


def test_the_truth_accounts_for_every_loss_and_names_the_train(runs):
    losses = {"arrival": late_min("arrival") - late_min("departure").shift()}
    losses["departure"] = late_min("departure") - late_min("arrival").fill_null(0).clip(0)
    for event, loss in losses.items():
        primary, knock_on = pl.col(f"{event}_primary_min"), pl.col(f"{event}_knock_on_min")
        # Everyday variation, which is neither, stays under a few minutes.
        assert runs.select((loss - primary - knock_on).max()).item() < 5
        hindered = runs.filter(knock_on > 0.01)
        assert hindered.height > 20
        assert (hindered[f"{event}_caused_by"].fill_null(hindered["train"]) != hindered["train"]).all()
    struck = pl.max_horizontal("arrival_primary_min", "departure_primary_min") >= 1
    assert runs.select((struck == pl.col("cause").is_not_null()).all()).item()
