from datetime import datetime

import polars as pl
import pytest

from railcast import InputError

NOW = datetime(2025, 4, 19, 8, 47)


def test_an_assumed_delay_reaches_the_train_and_those_behind(line_model, punctual_day):
    # T4 is due out of Birch at 08:54, and T5 eight minutes after it. Neither can overtake.
    forecasts = line_model.predict(punctual_day, NOW, assume="T4,Birch,+15")
    assert forecasts.filter(train="T4", station="Birch", event="departure").select("^delay_p.*$").row(0) == (15, 15, 15)
    dover = dict(forecasts.filter(station="Dover", event="arrival").select("train", "effect_min").rows())
    assert dover["T4"] == pytest.approx(11, abs=2.5)
    assert dover["T5"] > 2
    assert dover["T1"] == dover["T3"] == 0
    # T5 must leave Birch 3 minutes after T4's 09:09, which is 10 late, and T6 3 minutes after that.
    birch = dict(forecasts.filter(station="Birch", event="departure").select("train", "delay_p50_min").rows())
    assert (birch["T5"], birch["T6"]) == pytest.approx((10, 5), abs=0.5)
    assert forecasts.filter(train="T4")["last_station"].unique().to_list() == ["Alder"]


def test_a_train_not_yet_due_can_be_assumed_late(line_model, punctual_day):
    forecasts = line_model.predict(punctual_day, NOW, assume=[("T15", "Alder", 10)]).filter(train="T15")
    assert forecasts["delay_p50_min"].head(2).to_list() == pytest.approx([10, 8.2], abs=1)
    assert forecasts["forecast"].is_sorted()


def test_the_latest_report_can_be_replaced(line_model, punctual_day):
    forecasts = line_model.predict(punctual_day, NOW, assume="T5，Alder，6").filter(pl.col("train") == "T5")
    assert forecasts.select("station", "delay_p50_min").row(0) == ("Birch", pytest.approx(4.2, abs=1))


@pytest.mark.parametrize(
    ("assumption", "message"),
    [
        ("T4,Birch", "TRAIN,STATION,MINUTES"),
        ("T99,Birch,5", "not running"),
        ("T4,Fir,5", "does not call at Fir"),
        ("T0,Alder,5", "already been reported beyond"),
    ],
)
def test_impossible_assumptions_are_named(line_model, punctual_day, assumption, message):
    with pytest.raises(InputError, match=message):
        line_model.predict(punctual_day, NOW, assume=assumption)
