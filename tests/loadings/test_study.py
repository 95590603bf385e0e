import numpy as np
import polars as pl
import pytest

from railcast import InputError, loadings

SMALL = {"particles": 5, "moves": 3}


@pytest.fixture(scope="module")
def report(five_months):
    return loadings.study(five_months, stations=["Alder", "Birch"], settings=SMALL)


def test_the_svr_continues_a_wave_that_the_grey_model_cannot(series):
    wave = 100 + 30 * np.sin(np.arange(157) * 2 * np.pi / 30)
    svr, grey = (loadings.forecast(series(A=wave[:150]), 7, model=name)["loadings_p50"] for name in ("pso-svr", "grey"))
    assert np.abs(svr.to_numpy() - wave[150:]).max() < 3
    assert np.abs(grey.to_numpy() - wave[150:]).max() > 20


def test_the_papers_protocol_flatters_pure_noise(series):
    table = series(A=np.random.default_rng(0).normal(100, 10, 150))
    error = dict(loadings.study(table, settings=SMALL)["scores"].select("model", "mae").rows())
    # Nothing can forecast this noise to better than its mean absolute deviation, 8.
    assert error["pso-svr"] > 6
    assert error["pso-svr-leaking"] < 4


def test_only_the_leaking_protocol_sees_the_last_day(five_months, report):
    changed = five_months.with_columns(
        loadings=pl.when(pl.col("date") == pl.max("date")).then(9999).otherwise("loadings")
    )
    again = loadings.study(changed, stations=["Alder", "Birch"], settings=SMALL)
    for model, same in {"pso-svr": True, "grey": True, "pso-svr-leaking": False}.items():
        assert (
            again["forecasts"].filter(model=model)["p50"].equals(report["forecasts"].filter(model=model)["p50"]) == same
        )


def test_the_page_has_four_charts_a_station(report, open_report):
    assert open_report(report, "zh").locator(".chart").count() == 3 + 2 * 4


def test_unknown_and_short_stations_are_named(series, five_months):
    with pytest.raises(InputError, match="no station 'Aspen'"):
        loadings.study(five_months, stations=["Aspen"])
    with pytest.raises(InputError, match="at least 24 periods"):
        loadings.study(series(A=[1, 2, 3]))
