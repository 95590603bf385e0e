import sys

import numpy as np
import pytest
from polars.testing import assert_frame_equal

from railcast import InputError, SetupError, freight
from railcast.freight.models import MODELS
from railcast.freight.route_inputs import TWELVE
from railcast.tables.trips import TRANSIT


@pytest.mark.parametrize("name", MODELS)
def test_every_model_learns_saves_loads_and_gives_intervals(name, past, later, tiny_networks, tmp_path):
    settings = {key: value for key, value in tiny_networks.items() if hasattr(MODELS[name].settings, key)}
    model = freight.fit(past, model=name, settings=settings)
    model.save(tmp_path / "model")
    trips, median = later
    forecast = freight.load(tmp_path / "model").predict(trips)
    assert_frame_equal(forecast, model.predict(trips))
    low, middle, high = forecast.select("^transit_.*$")
    assert ((low <= middle) & (middle <= high)).all()
    assert trips.select(TRANSIT).to_series().is_between(low, high).mean() > 0.68
    if name != "timetable":
        timetable = np.abs(forecast["baseline_min"].to_numpy() - median).mean()
        assert np.abs(middle.to_numpy() - median).mean() < 0.65 * timetable


@pytest.mark.parametrize(("settings", "more"), [({}, []), ({"line_tracks": True}, ["line_tracks"])])
def test_with_a_network_the_papers_models_take_its_inputs_alone(railway, settings, more):
    network, plan, runs = railway
    model = freight.fit(freight.trips(runs), model="lssvm", network=network, plan=plan, settings=settings)
    assert model.forecaster.point.fields.encoding.columns == [f"input:{name}" for name in TWELVE + more]
    assert model.predict(plan).height == plan.n_unique(["date", "train"])


def test_lssvm_says_when_it_samples(past, caplog):
    model = freight.fit(past, model="lssvm", settings={"most_trips": 100})
    assert len(model.forecaster.point.regressor.support) == 100
    assert "a sample of 100 of 400 trips" in caplog.text


def test_without_the_extra_the_message_says_how_to_get_it_and_the_rest_still_runs(past, monkeypatch):
    monkeypatch.setitem(sys.modules, "optax", None)
    with pytest.raises(SetupError, match=r"pip install .*\[deep\]"):
        freight.fit(past, model="xdeepfm")
    models = freight.backtest(past)["scores"]["model"].to_list()
    assert models == ["default", "timetable", "route-median", "lssvm", "forest"]


def test_a_network_needs_a_layer(past):
    with pytest.raises(InputError, match="1 to 12 layers"):
        freight.fit(past, model="xdeepfm", settings={"cin": "[]"})
