from datetime import date

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from railcast import InputError, loadings
from railcast.loadings.models import MODELS

QUANTILES = ["loadings_p10", "loadings_p50", "loadings_p90"]
SMALL = {"default": {"steps": 10}, "pso-svr": {"particles": 2, "moves": 1}}


def medians(table, station):
    return table.filter(station=station)["loadings_p50"].to_list()


def test_baselines_by_hand(series):
    table = series(A=[1, 2, 3, 4, 5, 6, 7, 8, 18])
    assert medians(loadings.forecast(table, 2, model="naive"), "A") == [18, 18]
    assert medians(loadings.forecast(table, 8, model="seasonal-naive"), "A") == [3, 4, 5, 6, 7, 8, 18, 3]
    assert medians(loadings.forecast(table, 1, model="recent-mean"), "A") == [6]


def test_a_missing_day_is_reported_and_is_zero_only_on_request(series, caplog):
    table = series(last=date(2024, 3, 4), A=[10, 20, np.nan, 40])
    assert medians(loadings.forecast(table, 1, model="recent-mean"), "A") == pytest.approx([70 / 3])
    assert "no record: 1, such as A on 2024-03-03" in caplog.text
    assert medians(loadings.forecast(table, 1, model="recent-mean", missing_zero=True), "A") == [17.5]


def test_a_new_station_keeps_its_own_size_and_labels_its_fallback(series, quick):
    table = series(Alder=np.random.default_rng(0).normal(5000, 100, 730), Birch=[10, 20, 30])
    weekly = loadings.forecast(table, 7, model="seasonal-naive").filter(station="Birch")
    assert weekly.select("loadings_p50", "basis").rows() == [
        *[(20, "recent-mean")] * 4,
        *((value, "seasonal-naive") for value in (10, 20, 30)),
    ]
    default = loadings.forecast(table, 7, settings=quick).filter(station="Birch")
    assert default["loadings_p50"].is_between(5, 40).all()
    assert (default["loadings_p90"] - default["loadings_p10"]).is_between(5, 80).all()


def test_a_station_long_silent_is_named_and_left_out(series, caplog):
    table = series(A=[5] * 100, Gone=[5] * 20 + [np.nan] * 80)
    assert loadings.forecast(table, 1, model="naive")["station"].to_list() == ["A"]
    assert "no recent record: 1 series, such as Gone" in caplog.text


@pytest.mark.parametrize(
    ("days", "following"),
    [
        (["2024-01-03", "2024-01-10", "2024-01-17"], ["2024-01-24", "2024-01-31"]),
        (["2023-10-01", "2023-11-01", "2023-12-01"], ["2024-01-01", "2024-02-01"]),
        (["2023-12-31", "2024-01-31", "2024-02-29"], ["2024-03-31", "2024-04-30"]),
    ],
)
def test_dates_go_on_as_they_came(days, following):
    made = loadings.forecast(pl.DataFrame({"date": days, "station": "A", "loadings": 3}), 2)
    assert made["date"].cast(pl.String).to_list() == following


@pytest.mark.filterwarnings("error")
@given(
    st.lists(st.lists(st.sampled_from([0, 0, 1, 7, 1e6, np.nan]), max_size=70), min_size=1, max_size=3),
    st.sampled_from([1, 7, 30]),
    st.integers(1, 20),
)
def test_any_history_gives_ordered_finite_quantiles(series, histories, days_apart, horizon):
    table = series(days_apart=days_apart, **{f"S{n}": [*values, n] for n, values in enumerate(histories)})
    for model in MODELS:
        options = {"total": True, "holidays": "CN", "service_level": 0.95, "settings": SMALL.get(model)}
        made = loadings.forecast(table, horizon, model=model, **options)
        assert (made["wagons_needed"] >= made["loadings_p90"] - 0.01).all()
        quantiles = made.select(QUANTILES).to_numpy()
        assert made.height == (len(histories) + 1) * (horizon + 1)
        assert np.isfinite(quantiles).all()
        assert (np.diff(quantiles, prepend=0) >= 0).all()


def test_row_order_changes_nothing(five_months, quick):
    shuffled = five_months.sample(fraction=1, shuffle=True, seed=0)
    assert loadings.forecast(shuffled, settings=quick).equals(loadings.forecast(five_months, settings=quick))


def test_further_keys_are_series_of_their_own(series):
    table = pl.concat(
        [
            series(A=[5] * 9).with_columns(commodity=pl.lit("coal")),
            series(A=[2] * 9).with_columns(commodity=pl.lit("grain")),
        ]
    )
    made = loadings.forecast(table, 1, keys=["commodity"], group="station", model="naive").filter(span="period")
    assert made.select("station", "commodity", "loadings_p50").rows() == [
        ("A", "coal", 5),
        ("A", "grain", 2),
        ("A", None, 7),
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"horizon": 0}, "from 1 to 366 days"),
        ({"horizon": 10**9}, "from 1 to 366 days"),
        ({"service_level": 95}, "between 0 and 1"),
        ({"holidays": "XX"}, "No public holidays"),
        ({"model": "arima"}, "no model 'arima'"),
        ({"group": "district"}, "district"),
        ({"known": ["bureau"]}, "not a number"),
        ({"day_starts": "18:00"}, "only dates"),
    ],
)
def test_mistakes_are_named(five_months, options, message):
    with pytest.raises(InputError, match=message):
        loadings.forecast(five_months, **options)


def test_command_line_gives_what_python_does(cli, five_months, tmp_path):
    five_months.write_csv(file := tmp_path / "loadings.csv")
    words = ["--horizon", 3, "--model", "grey", "--total", "--group", "bureau", "--service-level", 0.9]
    printed = pl.read_csv(cli("loadings", "forecast", file, *words).stdout_bytes)
    made = loadings.forecast(five_months, 3, model="grey", total=True, group="bureau", service_level=0.9)
    assert printed.columns == made.columns
    assert printed["loadings_p90"].to_list() == pytest.approx(made["loadings_p90"].to_list(), abs=0.01)
    assert printed["simulated"].all()
