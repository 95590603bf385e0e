from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from railcast import Input, InputError, freight
from railcast.tables.trips import START, TRANSIT, minutes

QUANTILES = ["transit_p10_min", "transit_p50_min", "transit_p90_min"]


def held(forecast, actual):
    return actual.is_between(forecast["transit_p10_min"], forecast["transit_p90_min"]).mean()


@pytest.mark.parametrize(("count", "allowed_min"), [(120, 6), (2000, 2.5)])
def test_the_default_recovers_a_known_truth_from_few_trips_and_from_many(make_trips, later, count, allowed_min):
    trips, median = later
    forecast = freight.fit(make_trips(count)[0]).predict(trips.drop("actual_arrival"))
    assert np.abs(forecast["transit_p50_min"].to_numpy() - median).mean() < allowed_min
    assert 0.73 < held(forecast, trips.select(TRANSIT).to_series()) < 0.9


@pytest.mark.parametrize("departed", [True, False])
def test_promises_and_chances_hold_before_and_after_departure(model, later, departed):
    trips = later[0].with_columns(actual_departure=pl.when(departed).then("actual_departure"))
    forecast = model.predict(trips.drop("actual_arrival"), promise=0.95)
    assert forecast["status"].unique().to_list() == ["departed" if departed else "planned"]
    assert held(forecast, trips.select(minutes("actual_arrival", START)).to_series()) == pytest.approx(0.8, abs=0.06)
    assert (trips["actual_arrival"] <= forecast["promised_arrival"]).mean() == pytest.approx(0.95, abs=0.03)
    on_time = trips["actual_arrival"] <= trips["planned_arrival"]
    assert forecast["on_time_chance"].mean() == pytest.approx(on_time.mean(), abs=0.04)
    assert forecast["on_time_chance"].filter(on_time).mean() > forecast["on_time_chance"].filter(~on_time).mean() + 0.2


def test_nothing_later_changes_a_forecast(model, later):
    trips = later[0].head(200)
    early = pl.col("actual_departure") <= trips["actual_departure"][100]
    expected = model.predict(trips).filter(trips.select(early).to_series())
    assert_frame_equal(model.predict(trips.filter(early).drop("actual_arrival")), expected)
    blanked = trips.with_columns(pl.when(early).then("actual_departure"))
    assert_frame_equal(model.predict(blanked).filter(status="departed"), expected)


def test_the_order_of_rows_changes_nothing(past, model, later):
    shuffled = freight.fit(past.sample(fraction=1, shuffle=True, seed=1))
    assert_frame_equal(shuffled.predict(later[0].reverse()).reverse(), model.predict(later[0]))


def test_without_planned_arrivals_the_baseline_is_the_routes_median(past, later):
    forecast = freight.fit(past.drop("planned_arrival"), model="timetable").predict(later[0].drop("planned_arrival"))
    median = past.filter(origin="Birch").select(TRANSIT.median()).item()
    assert forecast.filter(origin="Birch")["transit_p50_min"].unique().to_list() == [median]
    assert forecast["on_time_chance"].count() == 0


@pytest.mark.parametrize(("fit_without", "predict_without"), [(1, 1), (1, 0), (0, 1)])
def test_a_trains_loss_is_counted_once_whichever_file_lacks_the_plan(past, later, fit_without, predict_without):
    model = freight.fit(past.drop(["planned_arrival"] * fit_without))
    forecast = model.predict(later[0].drop(["planned_arrival"] * predict_without))
    assert np.abs(forecast["transit_p50_min"].to_numpy() - later[1]).mean() < 4


def test_a_new_route_is_marked_and_with_no_plan_gets_the_range_of_all_trips(model, later):
    trips = later[0].head(2).with_columns(origin=pl.Series(["Aspen", "Birch"]), train=pl.lit("new"))
    forecast = model.predict(trips.drop("planned_arrival"))
    assert forecast["history"].to_list() == ["none", "route"]
    assert forecast["transit_p10_min"][0] < 200 < 330 < forecast["transit_p90_min"][0]


def test_the_default_keeps_to_a_timetable_that_it_cannot_beat(past, caplog):
    wait = pl.Series(np.random.default_rng(0).choice([-9, 0, 0, 0, 0, 30], past.height))
    arrival = pl.col("actual_departure") + (pl.col("planned_arrival") - pl.col("planned_departure"))
    trips = past.with_columns(actual_arrival=arrival + pl.duration(minutes=wait))
    forecast = freight.fit(trips).predict(trips)
    assert forecast["transit_p50_min"].equals(forecast["baseline_min"])
    assert "keeps to it" in caplog.text


def test_times_are_right_across_a_clock_change(past):
    model = freight.fit(Input(past, timezone="Europe/Berlin"), model="timetable")
    times = {"planned_departure": "2025-03-30 01:00", "actual_departure": "2025-03-30 01:10"}
    trip = past.head(1).drop("actual_arrival").with_columns(**{k: pl.lit(v) for k, v in times.items()})
    forecast = model.predict(trip.with_columns(planned_arrival=pl.lit("2025-03-30 05:00"))).row(0, named=True)
    assert forecast["transit_p50_min"] == 180
    assert forecast["forecast_arrival"].isoformat() == "2025-03-30T05:10:00+02:00"
    autumn = {"planned_departure": "00:00+02:00", "actual_departure": "01:10+02:00", "planned_arrival": "02:00+02:00"}
    trip = trip.with_columns(**{name: pl.lit(f"2025-10-26 {time}") for name, time in autumn.items()})
    assert model.predict(trip, promise=0.5)["forecast_arrival"][0].isoformat() == "2025-10-26T02:10:00+01:00"


@pytest.fixture(scope="module")
def from_runs(railway):
    runs = railway[2]
    is_later = pl.col("date") >= runs["date"].max() - timedelta(2)
    return freight.fit(runs.filter(~is_later), settings={"rounds": 0}), runs.filter(is_later)


def test_a_report_on_the_way_sharpens_the_forecast(from_runs):
    model, runs = from_runs
    passed = pl.col("seq") <= pl.col("seq").max().over("date", "train") - 2
    so_far = runs.with_columns(pl.when(passed).then(name) for name in ("actual_arrival", "actual_departure"))
    trips = freight.trips(runs)
    actual, running = trips.select(TRANSIT).to_series(), model.predict(so_far)
    assert running["status"].unique().to_list() == ["under way"]
    error, at_departure = ((f["transit_p50_min"] - actual).abs().mean() for f in (running, model.predict(runs)))
    assert error < at_departure / 2
    assert held(running, actual) > 0.7

    last = so_far.drop_nulls("actual_departure").unique(["date", "train"], keep="last", maintain_order=True)
    table = trips.drop("actual_arrival").with_columns(last_station=last["station"], last_time=last["actual_departure"])
    assert (model.predict(table)["transit_p50_min"] - actual).abs().mean() < at_departure / 2


def test_a_train_is_placed_by_other_routes_or_else_held_to_its_last_report(model, later, caplog):
    # Alder to Cedar is some 195 of the 350 minutes from Alder to Birch.
    trip = later[0].head(1).drop("actual_arrival").with_columns(actual_departure="planned_departure", tonnes=1000.0)
    last_time = pl.col("actual_departure") + timedelta(minutes=600)
    placed, lost = (
        model.predict(trip.with_columns(last_station=pl.lit(station), last_time=last_time)).row(0, named=True)
        for station in ("Cedar", "Nowhere")
    )
    assert placed["remaining_p50_min"] == pytest.approx(150, abs=12)
    assert placed["transit_p50_min"] == pytest.approx(600 + placed["remaining_p50_min"])
    assert 600 <= lost["transit_p10_min"] < lost["transit_p90_min"]
    assert lost["on_time_chance"] < 0.001
    assert "knows no way on" in caplog.text


@pytest.mark.parametrize("promise", [95, 1, 0.2, float("nan")])
def test_a_promise_is_a_share(model, later, promise):
    with pytest.raises(InputError, match="is a share"):
        model.predict(later[0], promise=promise)


@pytest.mark.parametrize("change", [lambda t: t.head(1), lambda t: t.drop("actual_arrival")])
def test_too_few_finished_trips_are_refused(past, change):
    with pytest.raises(InputError, match="at least 10 trips"):
        freight.fit(change(past))


def test_ten_identical_trips_on_one_day_still_give_a_forecast():
    times = {"planned_departure": 8, "actual_departure": 8, "planned_arrival": 10, "actual_arrival": 11}
    trips = pl.DataFrame({"trip": range(10), "origin": "A", "destination": "B"})
    trips = trips.with_columns(**{name: datetime(2024, 1, 1, hour) for name, hour in times.items()})
    assert freight.fit(trips).predict(trips).select(QUANTILES).row(0) == pytest.approx([180] * 3, abs=0.5)


def test_a_missing_input_is_named(model, later):
    with pytest.raises(InputError, match="tonnes"):
        model.predict(later[0].drop("tonnes"))


def test_on_the_swedish_trips_the_default_beats_the_timetable(shared):
    report = freight.backtest(shared / "trips/se_freight.csv.gz", models=["default"], test_from="2024-05-01")
    assert report["scores"]["gain"][0] > 0.1
