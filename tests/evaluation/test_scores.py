from datetime import date

import polars as pl
import pytest

from railcast import InputError
from railcast.evaluation import first_test_day, score


def test_zeros_have_no_percentage_error():
    forecasts = pl.DataFrame({"model": "m", "actual": [0, 0, 100], "p50": [30, 30, 90]})
    scores = score(forecasts, names=["mae", "wape", "mape", "mape_left_out", "me"])
    assert scores.drop("model").row(0) == pytest.approx((70 / 3, 0.7, 0.1, 2, 50 / 3))


def test_pinball_coverage_and_gain_by_hand():
    forecasts = pl.DataFrame({"model": ["m", "naive"], "actual": 10, "p10": [4, 0], "p50": [8, 2], "p90": [12, 5]})
    model, naive = score(forecasts, baselines=["naive"]).to_dicts()
    assert model["pinball"] == pytest.approx((0.6 + 1 + 0.2) / 3)
    assert (model["coverage_80"], naive["coverage_80"], model["gain"], naive["gain"]) == (1, 0, 0.75, 0)


def test_the_test_period_is_the_last_quarter_and_must_leave_a_past():
    days = pl.date_range(date(2024, 3, 1), date(2024, 3, 20), eager=True)
    assert first_test_day(days) == date(2024, 3, 16)
    assert first_test_day(days, "2024年3月5日") == date(2024, 3, 5)
    with pytest.raises(InputError, match="from 2024-03-01 to 2024-03-20"):
        first_test_day(days, "2024-03-01")
