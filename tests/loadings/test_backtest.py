from datetime import date

import numpy as np
import polars as pl
import pytest

from railcast import InputError, loadings
from railcast.simulation.loadings import daily_loadings

SMALL = {"particles": 3, "moves": 1, "steps": 40}


@pytest.fixture(scope="module")
def report(five_months):
    return loadings.backtest(five_months, 7, origins=2, settings=SMALL)


def test_scores_by_hand(series):
    table = series(A=[30, 30, 30, 0, 0, 100], Flat=[7] * 6)
    stations = loadings.backtest(table, 3, models=["naive"], origins=1)["by_station"].filter(model="naive")
    worst, flat = stations.to_dicts()
    assert worst["station"] == "A"
    assert [worst[name] for name in ("me", "mae", "mape", "mse", "wape")] == pytest.approx(
        [-10 / 3, 130 / 3, 0.7, 6700 / 3, 1.3]
    )
    assert worst["mape_left_out"] == 2
    assert (flat["mae"], flat["mase"]) == (0, None)


def test_every_model_is_scored_on_the_same_cases(report):
    assert report["scores"]["model"].to_list() == [
        "default",
        "pso-svr",
        "grey",
        "naive",
        "seasonal-naive",
        "recent-mean",
    ]
    assert report["scores"]["cases"].unique().to_list() == [4 * 14]


def test_no_model_sees_past_its_origin(five_months, report):
    origin = date(2025, 7, 25)
    changed = five_months.with_columns(loadings=pl.when(pl.col("date") >= origin).then(9999).otherwise("loadings"))
    again = loadings.backtest(changed, 7, origins=2, settings=SMALL)
    assert again["forecasts"].drop("actual").equals(report["forecasts"].drop("actual"))
    alone = loadings.forecast(five_months.filter(pl.col("date") < origin), 7, settings={"steps": 40})
    tested = report["forecasts"].filter(model="default", first_forecast=origin)
    assert tested["p50"].to_list() == pytest.approx(alone["loadings_p50"].to_list(), abs=1e-4)


def test_a_slow_model_runs_on_a_sample_of_many_stations():
    made = loadings.backtest(daily_loadings(10, 60), 3, origins=1, settings=SMALL)
    assert "pso-svr" not in made["scores"]["model"]
    assert dict(made["sample_scores"].select("model", "cases").rows())["pso-svr"] == 8 * 3
    assert made["sample_scores"]["cases"].n_unique() == 1


def test_test_from_covers_every_later_day(five_months):
    days = loadings.backtest(five_months, 7, models=["naive"], test_from="2025-07-15")["forecasts"]["date"]
    assert (days.min(), days.max(), days.n_unique()) == (date(2025, 7, 15), date(2025, 7, 31), 17)


def test_too_short_a_history_is_refused(series):
    with pytest.raises(InputError, match="needs a longer history"):
        loadings.backtest(series(A=np.arange(5)), 7)


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_the_page_draws_every_station_worst_first(report, open_report, lang):
    titles = open_report(report, lang).locator(".chart .role-title-text").all_text_contents()[-4:]
    errors = report["by_station"].filter(model="default").sort("mae", descending=True)
    assert [title.replace("（", " ").split()[0] for title in titles] == errors["station"].to_list()


def test_the_default_beats_the_baselines_on_real_carloads(shared, quick):
    file = shared / "loadings/us_weekly_carloads.csv.gz"
    scores = loadings.backtest(file, 8, models=["default"], origins=2, holidays="US", settings=quick)["scores"]
    assert scores["gain"][0] > 0.05
    assert 0.75 < scores["coverage_80"][0] < 0.86
