from datetime import date

import numpy as np
import polars as pl
import pytest

from railcast import InputError, occupancy
from railcast.occupancy.model import QUANTILE_COLUMNS
from railcast.occupancy.models import MODELS

LOW, MIDDLE, HIGH = map(pl.col, QUANTILE_COLUMNS)


def with_truth(model, plan):
    return model.predict(plan).join(plan, on=["date", "train"])


def test_it_beats_the_median_and_its_intervals_hold_and_widen(model, history, plan):
    ours, naive = (with_truth(m, plan) for m in (model, occupancy.fit(history, model="median")))
    error = (MIDDLE - pl.col("load_factor")).abs().mean()
    assert ours.select(error).item() < 0.7 * naive.select(error).item()
    assert 0.7 < ours.select(pl.col("load_factor").is_between(LOW, HIGH).mean()).item() < 0.92
    widths = ours.group_by(pl.col("date").dt.month()).agg((HIGH - LOW).mean()).sort("date")["load_factor_p90"]
    assert widths[2] > widths[0]


def test_it_knows_weekdays_and_the_moving_spring_festival(model, plan):
    by_day = dict(model.predict(plan).group_by("date").agg(MIDDLE.mean()).rows())
    assert by_day[date(2025, 3, 21)] - by_day[date(2025, 3, 18)] == pytest.approx(15, abs=4)  # Friday +9, Tuesday -6
    assert min(by_day, key=by_day.get) in (date(2025, 1, 28), date(2025, 1, 29))


def test_it_follows_a_recent_change_of_level(history, plan):
    lately = (pl.col("train") == "G101") & (pl.col("date") >= date(2024, 11, 1))
    lower = history.with_columns(pl.col("load_factor") * pl.when(lately).then(0.6).otherwise(1))
    week = plan.filter(pl.col("date").dt.ordinal_day().is_between(3, 9), train="G101")
    forecast = occupancy.fit(lower, settings={"trials": 0}).predict(week)["load_factor_p50"].mean()
    assert forecast == pytest.approx(0.6 * week["load_factor"].mean(), abs=8)


def test_a_train_that_never_ran_borrows_from_its_like_with_a_wider_interval(model, plan):
    known = plan.filter(train="G101")
    own, twin = model.predict(known), model.predict(known.with_columns(train=pl.lit("G999")))
    assert twin["new_train"].all() and not own["new_train"].any()
    assert (twin["load_factor_p50"] - own["load_factor_p50"]).abs().mean() < 6
    assert twin.select((HIGH - LOW).mean()).item() > own.select((HIGH - LOW).mean()).item()


def test_it_learns_that_twice_the_seats_are_emptier(history, plan):
    doubled = pl.Series((np.random.default_rng(0).random(history.height) < 0.2) + 1)
    varied = history.with_columns(pl.col("capacity") * doubled, pl.col("load_factor") / doubled)
    model = occupancy.fit(varied, settings={"trials": 0})
    single, double = (
        model.predict(plan.with_columns(pl.col("capacity") * n))["load_factor_p50"].mean() for n in (1, 2)
    )
    assert double / single == pytest.approx(0.5, abs=0.12)


def test_fractions_give_fractions(model, history, plan):
    fitted = occupancy.fit(history.with_columns(pl.col("load_factor") / 100), holidays="CN")
    fractions, percents = fitted.predict(plan), model.predict(plan)
    assert np.allclose(fractions[QUANTILE_COLUMNS].to_numpy() * 100, percents[QUANTILE_COLUMNS].to_numpy(), atol=0.02)
    assert np.allclose(fractions["overfull_chance"], percents["overfull_chance"], atol=0.001)


@pytest.mark.parametrize("name", MODELS)
def test_a_forecast_survives_saving_and_depends_on_its_own_row_alone(name, history, plan, tmp_path):
    model = occupancy.fit(history.tail(3000), model=name)
    model.save(tmp_path / "m")
    alone = occupancy.load(tmp_path / "m").predict(plan.filter(train="K104").drop("load_factor").reverse())
    assert alone.equals(model.predict(plan).filter(train="K104"))


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("rows", [1, 2, 30, 300])
def test_a_tiny_history_still_gives_ordered_forecasts(name, rows, history, plan):
    forecast = occupancy.fit(history.tail(rows).drop("class", "capacity"), model=name).predict(plan.head(60))
    assert forecast.select(((LOW >= 0) & (LOW <= MIDDLE) & (MIDDLE <= HIGH) & HIGH.is_finite()).all()).item()
    assert abs(forecast["load_factor_p50"].mean() - history.tail(rows)["load_factor"].mean()) < 12


def test_where_there_is_nothing_to_learn_it_falls_back_to_the_median(history, plan, caplog):
    noise = history.tail(6000).with_columns(load_factor=np.random.default_rng(0).uniform(40, 60, 6000))
    assert occupancy.fit(noise).predict(plan).equals(occupancy.fit(noise, model="median").predict(plan))
    assert "did not beat" in caplog.text


def test_a_flat_history_is_forecast_flat(history, plan):
    forecast = occupancy.fit(history.tail(900).with_columns(load_factor=70.0)).predict(plan)
    assert np.allclose(forecast[QUANTILE_COLUMNS].to_numpy(), 70)


def test_knn_takes_the_nearest_departure_on_the_route_across_midnight():
    header = "date,train,origin,destination,departure,stops,load_factor\n"
    past = header + "2025-01-01,1,A,B,23:50,3,40\n2025-01-01,2,A,B,02:00,3,70\n2025-01-01,3,A,C,00:10,3,90\n"
    model = occupancy.fit(past.encode(), model="knn", settings={"k": 1})
    assert model.predict((header + "2025-02-01,9,A,B,00:10,3,\n").encode())["load_factor_p50"].to_list() == [40]


def test_load_factors_in_a_plan_change_nothing(model, plan):
    assert model.predict(plan.with_columns(load_factor=-1)).equals(model.predict(plan.drop("load_factor")))


def test_silly_questions_are_refused(model, plan):
    with pytest.raises(InputError, match="ten years"):
        model.predict(plan.with_columns(pl.col("date").dt.offset_by("40y")))
    with pytest.raises(InputError, match="--empty is the lower"):
        model.predict(plan, full=20)


def test_the_page_names_the_overfull_and_the_empty(history, plan, open_report):
    extreme = pl.col("train").replace_strict({"G101": 130.0, "K102": 5.0}, default=pl.col("load_factor").clip(45, 85))
    report = occupancy.fit(history.with_columns(load_factor=extreme), settings={"trials": 0}).report(plan.head(600))
    assert (report["overfull"]["train"].to_list(), report["nearly_empty"]["train"].to_list()) == (["G101"], ["K102"])
    assert open_report(report).locator(".chart").count() == 1
