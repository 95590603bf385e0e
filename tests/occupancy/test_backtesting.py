import polars as pl
import pytest

from railcast import occupancy


def test_a_backtest_forecasts_what_fit_and_predict_would(days, model, plan, open_report):
    report = occupancy.backtest(days, test_from="2025-01-01", holidays="CN")
    assert report["scores"]["model"].to_list() == ["default", "knn", "median"]
    assert (
        report["forecasts"].filter(model="default")["p50"].to_list() == model.predict(plan)["load_factor_p50"].to_list()
    )
    assert report.simulated
    assert "G101" in open_report(report).inner_text("body")


def test_the_study_counts_each_kind_of_record(days, history, plan, open_report):
    report = occupancy.study(days, test_from="2025-01-01")
    records = dict(report["scores"].select("training_set", "records").rows())
    assert records["raw"] == history.height
    assert records["resampled"] < records["versions"] > records["preset"]
    accuracy = 1 - pl.col("mae") / plan["load_factor"].mean()
    assert report["scores"]["accuracy"].to_list() == pytest.approx(
        report["scores"].select(accuracy).to_series().to_list()
    )
    assert open_report(report).locator(".chart").count() == 2


def test_on_real_trains_it_meets_its_targets(real):
    scores = occupancy.backtest(real, models=["default"], test_from="2015-10-01", holidays="CN")["scores"].row(
        0, named=True
    )
    assert scores["gain"] >= 0.10
    assert 0.7 <= scores["coverage_80"] <= 0.9
