from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from railcast import delay
from railcast.errors import InputError, ModelError
from railcast.live import memory, stored_runs
from railcast.live.replay import Replay
from railcast.live.snapshot import EVENT
from railcast.tables import RUNS, read


def report(service, train, station, event, clock):
    row = {"date": "2025-03-03", "train": train, "station": station, "event": event, "time": f"2025-03-03 {clock}"}
    return service.add_events(pl.DataFrame([row]))


def assert_as_predicted(service, model_file, runs):
    served = service.settle().forecasts
    expected = delay.load(model_file).predict(runs, at=service.clock.now()).drop("simulated")
    assert served.height > 20
    assert_frame_equal(served.sort(EVENT), expected.sort(EVENT))


@pytest.mark.parametrize("zone", [None, "Asia/Shanghai"])
def test_a_replay_gives_the_forecasts_of_predict_across_days(line, model_file, open_service, zone, monkeypatch):
    monkeypatch.setattr(memory, "BLOCK_ROWS", 4000)
    runs = line.with_columns(pl.col(pl.Datetime).dt.replace_time_zone(zone))
    replay = Replay(runs, "2025-03-11 09:00", speed=0)
    service = open_service(model_file, now=replay.clock.now())
    service.clock = replay.clock
    for hours in (0, 0.3, 12, 14):
        replay.clock.set(replay.clock.now() + timedelta(hours=hours))
        replay.step(service)
        assert_as_predicted(service, model_file, runs)


def test_a_correction_to_an_earlier_day_reaches_the_history(line, model_file, open_service):
    service = open_service(model_file, now=datetime(2025, 3, 12, 9))
    service.add_timetable(line)
    before = service.settle().forecasts
    later = pl.col("^actual_.*$") + pl.duration(minutes=7 * pl.col("date").dt.day().is_in([10, 11]))
    service.add_timetable(corrected := line.with_columns(later))
    assert_as_predicted(service, model_file, corrected)
    assert not before.equals(service.snapshot.forecasts)


def test_trains_come_worst_first_with_their_destination(small):
    shown = small.snapshot.trains.select("train", "delay_now_min", "destination", "delay_p50_min", "silent_min")
    assert shown.rows() == [("10", 12, "Damson", 12, 1), ("0700", 1, "Cedar", 1, 4)]


def test_a_station_lists_forecast_and_timetabled_arrivals_in_order(small):
    arrivals = small.snapshot.arrivals("Cedar").select("train", "origin", pl.col("forecast").dt.to_string("%H:%M"))
    assert arrivals.rows() == [("10", "Alder", "10:52"), ("0700", "Alder", "11:06"), ("12", "Alder", None)]


def test_scores_follow_actuals_and_their_corrections_and_outlive_a_restart(small, open_service):
    # The baseline said +12 for train 10 at Cedar, and +1 for train 0700.
    small.clock.set(datetime(2025, 3, 3, 11, 10))
    report(small, "10", "Cedar", "arrival", "10:56")
    report(small, "0700", "Cedar", "arrival", "11:08")
    small.settle()
    assert small.scorer.scores.select("ahead_from_min", "forecasts", "mae_min", "baseline_mae_min").rows() == [
        (None, 2, 3, 3), (15, 1, 4, 4), (30, 1, 2, 2),
    ]  # fmt: skip
    report(small, "10", "Cedar", "arrival", "10:52")
    small.settle()
    again = open_service(now=small.clock.now())
    again.settle()
    assert again.scorer.scores.select("forecasts", "mae_min").row(0) == (2, 1)


def test_reports_that_come_after_a_long_outage_are_still_scored(small):
    small.clock.set(datetime(2025, 3, 3, 15))
    report(small, "0700", "Cedar", "arrival", "11:08")
    small.settle()
    assert small.scorer.scores.select("forecasts", "mae_min").row(0) == (1, 2)


def test_it_says_when_reports_stop(small):
    assert small.staleness() == []
    small.clock.set(datetime(2025, 3, 3, 11, 29))
    assert small.staleness() == ["The forecasts have not been renewed since 10:30."]
    small.settle()
    assert small.staleness() == ["No train has reported for 60 minutes."]


def test_a_time_in_the_future_is_not_taken_for_a_measurement(small):
    with pytest.raises(InputError, match="ahead of the service's clock"):
        report(small, "10", "Cedar", "arrival", "10:52")
    report(small, "10", "Cedar", "arrival", "10:33")
    assert small.settle().forecast_of("10").height == 3
    small.clock.set(datetime(2025, 3, 3, 10, 33))
    assert small.settle().forecast_of("10").height == 2


def test_offsets_need_a_zone_and_are_then_converted(small, open_service, small_table, tmp_path):
    with pytest.raises(InputError, match="--timezone"):
        report(small, "10", "Cedar", "arrival", "02:30Z")
    small.close()
    (tmp_path / "a.db").unlink()
    service = open_service(now=datetime(2025, 3, 3, 11, tzinfo=ZoneInfo("Asia/Shanghai")))
    service.add_timetable(small_table)
    report(service, "10", "Cedar", "arrival", "02:55Z")
    assert service.settle().forecast_of("10")["last_delay_min"][0] == 15


def test_a_new_model_is_taken_up_and_a_spoilt_one_is_not(open_service, model_file, tmp_path):
    service = open_service(tmp_path)
    assert service.memory.model.about.name == "carried"
    (tmp_path / "new.model").write_bytes(model_file.read_bytes())
    service.settle()
    assert service.memory.model.about.name == "default"
    (tmp_path / "new.model").write_bytes(model_file.read_bytes()[:999])
    service.settle()
    assert service.memory.model.about.name == "default"
    assert "damaged" in service.problems()[0]
    with pytest.raises(ModelError, match="damaged"):
        open_service(tmp_path)


def test_the_export_reads_as_the_records_that_went_in(small, small_table, cli, tmp_path):
    given = read(small_table, RUNS).frame
    assert_frame_equal(stored_runs(tmp_path / "a.db").select(given.columns), given)
    cli("export", tmp_path / "a.db", "-o", tmp_path / "runs.csv", "--from", "2025-03-03")
    assert_frame_equal(read(tmp_path / "runs.csv", RUNS).frame.select(given.columns), given)
    assert "no runs on those days" in cli("export", tmp_path / "a.db", "--to", "2025-03-02", code=2).stderr


def test_runs_long_past_leave_memory(small):
    small.clock.set(datetime(2025, 3, 5, 10))
    snapshot = small.settle()
    assert (snapshot.runs.height, snapshot.forecasts.height, snapshot.trains.height) == (0, 0, 0)


def test_a_report_under_an_old_date_does_not_bring_old_days_into_memory(open_service, line):
    service = open_service(now=datetime(2025, 3, 12, 9))
    service.add_timetable(line.filter(pl.col("date").dt.day() < 12))
    held = service.settle().runs["run_id"].n_unique()
    service.add_events(line.head(1).select("date", "train", "seq", event=pl.lit("departure"), time=service.clock.now()))
    assert service.settle().runs["run_id"].n_unique() == held + 1


def test_a_replay_opens_on_the_last_day_and_sends_nothing_early(line, open_service):
    replay = Replay(line, speed=0)
    now = replay.clock.now()
    replay.step(service := open_service(now=now))
    assert now.day == 12
    assert service.store.last_report() <= now
    assert service.simulated
