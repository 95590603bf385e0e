from datetime import UTC, date, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from railcast import InputError, delay
from railcast.tables import RUNS, read

QUANTILES = ["delay_p10_min", "delay_p50_min", "delay_p90_min"]
DAY = date(2025, 4, 19)


def at(hour, minute):
    return datetime(2025, 4, 19, hour, minute)


def one(forecasts, train, station, event="arrival"):
    return forecasts.filter(train=train, station=station, event=event).row(0, named=True)


def test_it_recovers_the_lines_rules(line_model, running_late):
    # T15 leaves 10 late, regains 2 minutes on each of four sections, and loses 3 on the last.
    forecasts = line_model.predict(running_late("T15", 10), at(10, 11))
    assert one(forecasts, "T15", "Birch")["delay_p50_min"] == pytest.approx(8.2, abs=1)
    assert one(forecasts, "T15", "Elm")["delay_p50_min"] == pytest.approx(6, abs=1.5)
    assert one(forecasts, "T15", "Birch")["late_chance"] > 0.8
    assert one(forecasts, "T12", "Dover")["late_chance"] < 0.25


def test_the_trains_asked_about_are_those_running_or_due(line_model, punctual_day):
    # T0 ended at 09:24. T11 is due at 09:28 and T12 at 09:36.
    forecasts = line_model.predict(punctual_day, at(9, 25))
    assert set(forecasts["train"]) == {f"T{n}" for n in range(1, 12)}
    assert forecasts.filter(train="T11")["status"].to_list() == ["not started"] * 7
    assert forecasts.filter(train="T1").select("station", "status", "last_station").rows() == [
        ("Elm", "running", "Dover")
    ]
    assert "T12" in line_model.predict(punctual_day, at(9, 25), within=11)["train"]
    assert set(line_model.predict(punctual_day, at(9, 25), trains=["T3"])["train"]) == {"T3"}


@settings(max_examples=8)
@given(minute=st.integers(-600, 220), within=st.sampled_from([5, 2000]))
def test_a_forecast_uses_nothing_after_its_moment(line_model, line, blind, minute, within):
    moment = datetime(2025, 4, 17, 8) + timedelta(minutes=minute, seconds=7)
    together = line_model.predict(line, [moment, at(9, 0)], within=within).filter(as_of=moment)
    assert_frame_equal(together, line_model.predict(blind(line, moment), moment, within=within), abs_tol=0.011)


def test_out_of_order_reports_do_not_leak(line_model, punctual_day, blind):
    slip = pl.duration(minutes=(pl.col("station") == "Birch") * 70)
    day = punctual_day.with_columns(pl.col("actual_departure") + slip)
    assert_frame_equal(line_model.predict(day, at(9, 20)), line_model.predict(blind(day, at(9, 20)), at(9, 20)))


def test_forecasts_can_come_true(line_model, line):
    forecasts = line_model.predict(line, [at(8, 0) + timedelta(minutes=7 * n) for n in range(30)])
    assert (np.diff(forecasts.select(QUANTILES).to_numpy()) >= 0).all()
    for name in QUANTILES:
        clock = pl.col("planned") + pl.duration(seconds=(pl.col(name) * 60).round())
        assert forecasts.select((clock.diff().over("as_of", "train") >= timedelta(0)).all()).item()
        assert forecasts.filter(pl.col("station") != "Cedar").select((clock >= pl.col("as_of")).all()).item()


def test_a_silent_train_is_overdue_then_out_of_contact(line_model, punctual_day, blind):
    # T0 left Alder at 08:00, was due at Birch at 08:20, and was never heard of again.
    day = blind(punctual_day, at(8, 1)).filter(train="T0")
    overdue, lost = (one(line_model.predict(day, moment), "T0", "Birch") for moment in (at(8, 30), at(9, 30)))
    assert (overdue["status"], overdue["carried_min"], overdue["last_delay_min"]) == ("overdue", 10, 0)
    assert overdue["delay_p10_min"] >= 10
    assert (lost["status"], lost["late_chance"]) == ("out of contact", 1)
    assert line_model.predict(day, at(23, 23)).height == 6
    assert line_model.predict(day, at(23, 25)).is_empty()


def test_a_point_that_is_never_measured_makes_no_train_late(line_model, punctual_day):
    # T0 passed Cedar unseen at 08:42 and is not due at Dover until 09:02.
    cedar = one(line_model.predict(punctual_day, at(8, 58)), "T0", "Cedar", "departure")
    assert (cedar["status"], cedar["carried_min"]) == ("running", 0)
    assert abs(cedar["delay_p50_min"]) < 1.5


def test_new_early_and_cancelled_trains(line_model, running_late):
    day = running_late("T5", -9).with_columns(
        pl.col("train").replace("T1", "New"),
        pl.when(pl.col("train") == "T2").then("Far " + pl.col("station")).otherwise("station").alias("station"),
        cancelled=(pl.col("train") == "T3") & (pl.col("seq") > 3),
    )
    forecasts = line_model.predict(day, at(8, 32))
    assert forecasts.select(QUANTILES).null_count().row(0) == (0, 0, 0)
    assert one(forecasts, "New", "Elm")["delay_p50_min"] == pytest.approx(3.3, abs=2)
    assert abs(one(forecasts, "T2", "Far Dover")["delay_p50_min"]) < 3
    assert one(forecasts, "T5", "Birch")["last_delay_min"] == -9
    assert set(forecasts.filter(train="T3")["station"]) == {"Birch", "Cedar"}


@pytest.mark.parametrize(("name", "expected"), [("timetable", 0), ("persistence", 6), ("carried", 11)])
def test_baselines_by_hand(line, running_late, blind, name, expected):
    # T0 left at 08:06. At 08:31 it is 11 minutes overdue at Birch.
    model = delay.fit(line.head(1600), model=name, settings={})
    forecasts = model.predict(blind(running_late("T0", 6), at(8, 7)), at(8, 31), trains=["T0"])
    assert set(forecasts["delay_p50_min"]) == {expected}


def test_the_forest_learns_recovery(line, running_late):
    model = delay.fit(line, model="forest", settings={"trees": 15, "cases": 8_000})
    assert model.about.inputs == ["PD", "TD", "RB", "ZC"]
    assert 6 < one(model.predict(running_late("T15", 10), at(10, 11)), "T15", "Birch")["delay_p50_min"] < 12


def test_recent_days_in_the_file_move_the_forecast(line, blind):
    # A speed restriction before Birch costs 6 minutes on ten days of the past, and again from 10 April.
    slow = pl.col("date").is_between(date(2025, 3, 12), date(2025, 3, 21)) | (pl.col("date") >= date(2025, 4, 10))
    runs = line.with_columns(pl.col("^actual.*$") + pl.duration(minutes=(slow & (pl.col("seq") > 1)) * 6))
    model = delay.fit(runs.filter(pl.col("date") < date(2025, 4, 10)), settings={"cases": 30_000, "passes": 4})
    alone, informed = (model.predict(source, at(7, 58)) for source in (runs.filter(date=DAY), runs))
    assert one(informed, "T0", "Birch")["delay_p50_min"] > one(alone, "T0", "Birch")["delay_p50_min"] + 2


def test_a_history_rolled_day_by_day_gives_the_same_forecast(line_model, line):
    runs, model = read(line, RUNS).frame, line_model
    for day in (date(2025, 4, n) for n in range(15, 20)):
        events = delay.Events.of(runs.filter(pl.col("date").is_between(day - timedelta(1), day)))
        model = model.remember(events, datetime(day.year, day.month, day.day, 3))
    assert_frame_equal(model.forecast(events, at(9, 0)), line_model.predict(line, at(9, 0)))


def test_saved_models_and_shuffled_rows_change_nothing(line_model, line, tmp_path):
    line_model.save(tmp_path / "model")
    again = delay.load(tmp_path / "model").predict(line.sample(fraction=1, shuffle=True, seed=1), "2025-04-19 09:00")
    assert_frame_equal(again, line_model.predict(line, at(9, 0)))


def test_zoned_records_keep_their_zone(line_model, line):
    zoned = line.with_columns(pl.col(pl.Datetime).dt.replace_time_zone("Asia/Shanghai"))
    forecasts = line_model.predict(zoned, datetime(2025, 4, 19, 1, tzinfo=UTC))
    assert forecasts["forecast"].dtype == pl.Datetime("us", "Asia/Shanghai")
    assert_frame_equal(forecasts.select(QUANTILES), line_model.predict(line, at(9, 0)).select(QUANTILES))


def test_with_no_moment_it_forecasts_from_the_latest_report(line_model, punctual_day, blind):
    assert set(line_model.predict(blind(punctual_day, at(8, 19)))["as_of"]) == {at(8, 16)}


def test_explanations_name_the_causes(line_model, running_late):
    forecasts = line_model.predict(running_late("T15", 10), at(10, 11), explain=True)
    assert one(forecasts, "T15", "Dover")["reasons"].startswith("10 min late at Alder; ")
    assert "slack" in one(forecasts, "T15", "Dover")["reasons"]
    silent = line_model.predict(running_late("T15", 30), at(10, 20), explain=True)
    assert one(silent, "T15", "Birch")["reasons"].startswith("overdue at its next point")


@pytest.mark.parametrize("options", [{"within": -1}, {"within": 1e9}, {"late": float("nan")}, {"at": "soon"}])
def test_silly_options_are_refused(line_model, punctual_day, options):
    with pytest.raises(InputError):
        line_model.predict(punctual_day, **({"at": at(9, 0)} | options))


def test_records_with_every_call_cancelled_give_no_forecast(line_model, punctual_day):
    forecasts = line_model.predict(punctual_day.with_columns(cancelled=True), at(9, 0))
    assert forecasts.is_empty()
    assert forecasts.schema == line_model.predict(punctual_day, at(9, 0)).schema


def test_the_baseline_needs_no_records(running_late):
    forecasts = delay.baseline().predict(running_late("T0", 6), at(8, 10), trains=["T0"])
    assert set(forecasts["delay_p50_min"]) == {6}
    assert (forecasts["delay_p90_min"] > 6).all()
