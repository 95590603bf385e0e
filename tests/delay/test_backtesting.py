from datetime import date

import polars as pl
import pytest

from railcast import InputError, delay

QUICK = {"default.cases": 20_000, "passes": 4, "forest.cases": 2_000, "trees": 5}


@pytest.fixture(scope="module")
def report(line):
    """With an operator whose forecast, issued 10 minutes before each arrival, is always 2 minutes too late."""
    arrival = pl.col("actual_arrival")
    runs = line.with_columns(
        forecast_arrival=arrival + pl.duration(minutes=2), forecast_made_at=arrival - pl.duration(minutes=10)
    )
    return delay.backtest(runs, test_from="2025-04-10", settings=QUICK)


def test_every_model_is_scored_on_the_same_later_cases(report):
    scores, forecasts = report["scores"], report["forecasts"]
    assert scores["model"].to_list() == ["default", "forest", "carried", "persistence", "timetable"]
    assert scores["cases"].n_unique() == 1
    assert forecasts["date"].min() == date(2025, 4, 10)
    assert scores["mae"][-1] == pytest.approx(forecasts["actual"].abs().mean())
    assert scores["gain"][0] > 0.2
    assert scores["coverage_80"][0] == pytest.approx(0.8, abs=0.07)


def test_the_breakdowns_hold_every_case_in_order(report):
    for name in ("by_minutes_ahead", "by_current_delay", "by_month"):
        assert report[name]["cases"].sum() == report["forecasts"].height
    ahead = report["by_minutes_ahead"].filter(model="carried")
    assert ahead["minutes_ahead"].to_list() == ["≤ 5", "5–15", "15–30", "30–60", "60–120"]
    assert ahead["mae"][0] < ahead["mae"][-1]


def test_the_operator_is_scored_at_its_own_moments(report):
    operator = report["operator"]
    assert operator.filter(model="operator").select("mae", "me").row(0) == pytest.approx((2, 2), abs=0.01)
    assert set(operator["cases"]) == {10 * 16 * 3}


def test_forecasts_with_no_time_of_issue_stand_alone(line):
    runs = line.head(800).with_columns(forecast_arrival=pl.col("actual_arrival") - pl.duration(minutes=1))
    report = delay.backtest(runs, models=["carried"])
    assert report["operator"].select("model", "me").rows() == [("operator", pytest.approx(-1, abs=0.01))]
    assert "cannot be compared" in report.findings[-1]


def test_a_test_period_with_no_actual_times_is_refused(line, blind):
    with pytest.raises(InputError, match="no actual times from 2025-04-19"):
        delay.backtest(blind(line, date(2025, 4, 19)), test_from="2025-04-19")


def test_the_page_opens_in_chinese(report, open_report):
    assert "按当前晚点" in open_report(report, "zh").inner_text("body")
