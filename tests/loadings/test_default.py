"""The default model on histories whose truth is known."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from railcast import loadings
from railcast.methods.calendar import calendar
from railcast.simulation.loadings import daily_loadings


def noisy(pattern, stations=8, seed=0):
    rng = np.random.default_rng(seed)
    return {f"S{n}": pattern * rng.normal(1, 0.03, len(pattern)) for n in range(stations)}


def mean_forecast(table, horizon, **options):
    made = loadings.forecast(table, horizon, **options)
    return made.group_by("date").agg(pl.mean("loadings_p50")).sort("date")["loadings_p50"].to_numpy()


def test_follows_the_spring_festival_and_make_up_days(series, quick):
    # The festival fell on 22 January 2023 and 10 February 2024. In 2025 it is 29 January; Sunday the 26th is worked.
    days = calendar(pl.date_range(date(2022, 10, 1), date(2025, 2, 6), eager=True), "CN")
    truth = np.where(days["day_off"], 60, 100) * np.where(
        days["days_from_spring_festival"].is_between(0, 5).fill_null(False), 0.4, 1
    )
    table = series(last=date(2025, 1, 23), **noisy(truth[:-14]))
    made = mean_forecast(table, 14, holidays="CN", settings=quick)
    assert np.abs(made - truth[-14:]).mean() < 5
    assert made[2] == pytest.approx(100, rel=0.1)


def test_follows_a_level_shift_and_a_closure(series, quick):
    stations = noisy(np.full(200, 100.0))
    stations["S0"][-21:] *= 2
    stations["S1"][-21:] = 0
    made = loadings.forecast(series(**stations), 7, settings=quick)
    assert made.filter(station="S0")["loadings_p50"].mean() == pytest.approx(200, rel=0.1)
    assert made.filter(station="S1")["loadings_p50"].max() < 5


def test_learns_the_months(quick):
    months = pl.date_range(date(2015, 1, 1), date(2024, 12, 1), "1mo", eager=True)
    truth = np.tile([50, 60, 100, 150, 150, 120, 100, 100, 100, 90, 70, 50.0], 10)
    table = pl.DataFrame({"date": months[:-6], **noisy(truth[:-6])})
    assert mean_forecast(table, 6, settings=quick) == pytest.approx(truth[-6:], rel=0.06)


def test_a_pattern_that_a_baseline_has_exactly_is_kept_exactly(series, quick):
    made = loadings.forecast(series(A=[5, 9, 2, 7, 7, 0, 0] * 20, Flat=[7] * 140, Idle=[0] * 140), 7, settings=quick)
    assert made["loadings_p50"].to_list() == pytest.approx([5, 9, 2, 7, 7, 0, 0] + [7] * 7 + [0] * 7, abs=0.05)


@pytest.fixture(scope="module")
def planned():
    """A history with the next fortnight's orders and closures, and what was then loaded."""
    whole = daily_loadings(120, 314, last=date(2025, 9, 14), seed=3)
    future = pl.col("date") > date(2025, 8, 31)
    return whole.with_columns(loadings=pl.when(~future).then("loadings")), whole.filter(future)


def scored(planned, **options):
    made = loadings.forecast(planned[0], 14, **options).join(planned[1], on=["station", "date"])
    return made.with_columns(
        error=(pl.col("loadings") - pl.col("loadings_p50")).abs(),
        inside=pl.col("loadings").is_between("loadings_p10", "loadings_p90"),
    )


def test_columns_known_ahead_improve_the_forecast(planned, quick):
    plain, told = (scored(planned, known=known, settings=quick) for known in ([], ["ordered", "closed"]))
    assert told["error"].mean() < 0.75 * plain["error"].mean()
    closed = told.filter(closed=1)
    assert closed.height and closed["loadings_p90"].max() < 1
    assert 0.75 < plain["inside"].mean() < 0.86
    assert 0.75 < told["inside"].mean() < 0.86


def test_orders_known_two_days_ahead_help_those_days_and_spare_the_rest(planned, quick):
    short_notice = planned[0].with_columns(ordered=pl.when(pl.col("date") <= date(2025, 9, 2)).then("ordered"))
    plain, told = scored(planned, settings=quick), scored((short_notice, planned[1]), known=["ordered"], settings=quick)
    near = pl.col("date") <= date(2025, 9, 2)
    assert told.filter(near)["error"].mean() < 0.85 * plain.filter(near)["error"].mean()
    assert told.filter(~near)["error"].mean() < 1.05 * plain.filter(~near)["error"].mean()
    assert 0.75 < told.filter(~near)["inside"].mean() < 0.86


def test_the_service_level_is_met(quick):
    # A railway's stations have good and bad fortnights together, so one alone is two points off by chance.
    covered = []
    for seed in range(10):
        last = date(2025, 9, 14) + timedelta(11 * seed)
        whole, future = daily_loadings(60, 314, last=last, seed=seed), pl.col("date") > last - timedelta(14)
        made = loadings.forecast(whole.filter(~future), 14, service_level=0.95, settings=quick)
        days = made.join(whole.filter(future), on=["station", "date"])
        covered.append((days["loadings"] <= days["wagons_needed"]).mean())
    assert np.mean(covered) == pytest.approx(0.95, abs=0.015)


def test_sums_over_the_horizon_hold(planned, quick):
    made = loadings.forecast(planned[0], 14, total=True, settings=quick)
    sums = made.filter(span="horizon").join(planned[1].group_by("station").agg(pl.sum("loadings")), on="station")
    assert 0.7 < sums.select(pl.col("loadings").is_between("loadings_p10", "loadings_p90").mean()).item() < 0.9


@pytest.mark.parametrize(("own", "shared"), [(10, 0), (0, 10), (8, 4)])
def test_a_totals_interval_follows_how_its_members_move_together(series, own, shared):
    rng = np.random.default_rng(0)
    values = 100 + rng.normal(0, own, (25, 400)) + rng.normal(0, shared, 400)
    made = loadings.forecast(
        series(**{f"S{n}": row for n, row in enumerate(values)}), 4, model="recent-mean", total=True
    )
    low, middle, high = made.filter(scope="network", span="period").select("^loadings_p.*$").row(0)
    assert middle == pytest.approx(2500, rel=0.04)
    assert (high - low) / 2.563 == pytest.approx(np.hypot(5 * own, 25 * shared), rel=0.25)


def test_stations_that_seldom_load_still_add_up(series, quick):
    # A train of 50 on one day in 20: each station's p90 is zero, and 100 stations load 1,750 a week, give or take 288.
    trains = 50.0 * (np.random.default_rng(0).random((100, 300)) < 0.05)
    made = loadings.forecast(series(**{f"S{n}": row for n, row in enumerate(trains)}), 7, total=True, settings=quick)
    low, middle, high = made.filter(scope="network", span="horizon").select("^loadings_p.*$").row(0)
    assert middle == pytest.approx(1750, rel=0.12)
    assert (high - low) / 2.563 == pytest.approx(288, rel=0.4)


def test_a_rare_train_is_covered_only_at_a_level_that_asks_for_it(series, quick):
    table = series(**{f"S{n}": 50.0 * (np.random.default_rng(n).random(600) < 0.05) for n in range(20)})
    for level, wagons in {0.8: 0, 0.99: 50}.items():
        needed = loadings.forecast(table, 7, service_level=level, settings=quick)["wagons_needed"]
        assert needed.median() == pytest.approx(wagons, abs=2)
