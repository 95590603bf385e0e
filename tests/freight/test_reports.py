import io

import polars as pl
import pytest

from railcast import freight
from railcast.freight.models.paper import XdeepfmSettings
from railcast.freight.sensitivity import variants
from railcast.tables.trips import TRANSIT, minutes


def test_the_backtest_scores_later_days_beside_the_timetable(past, open_report):
    report = freight.backtest(past, models=["default"], test_from="2024-03-15")
    tested = past.filter(pl.col("planned_departure").dt.date() >= pl.date(2024, 3, 15))
    timetable = tested.select((TRANSIT - minutes("planned_arrival", "planned_departure")).abs().mean()).item()
    scores = report["scores"]
    assert scores["model"].to_list() == ["default", "timetable", "route-median"]
    assert scores.row(1)[1:3] == (tested.height, pytest.approx(timetable))
    assert scores["gain"][0] > 0.3
    assert report["before_departure"]["mae"][0] > scores["mae"][0]
    assert "承诺能否兑现" in open_report(report, "zh").inner_text("body")


def test_the_published_settings_give_the_papers_five_curves():
    curves = {}
    for name, value, settings in variants(XdeepfmSettings()):
        curves.setdefault(name, {})[value] = settings
    assert list(curves["cin_width"]) == [6, 10, 20, 30, 40]
    assert list(curves["batch_size"]) == [400, 600, 800, 1000]
    assert [s.network for s in curves["network_width"].values()] == [(2 * x, 2 * x, x, x) for x in (200, 300, 400, 500)]
    assert curves["cin_depth"][3] == curves["network_depth"][4] == XdeepfmSettings()


def test_the_study_has_every_model_and_a_floor_that_none_beats_by_much(railway, tiny_networks, monkeypatch):
    # Every further shape of network costs a second to compile.
    monkeypatch.setattr("railcast.freight.sensitivity.variants", lambda base: [("cin_depth", 2, base)])
    network, _, runs = railway
    report = freight.study(runs, network=network, settings=tiny_networks | {"simulations": 12, "epochs": 20})
    errors = dict(report["scores"].select("model", "mae").iter_rows())
    assert list(errors) == ["default", "xdeepfm", "lssvm", "forest", "dnn", "cnn", "lstm", "timetable", "noise_floor"]
    assert errors["noise_floor"] < 1.1 * min(errors.values())
    assert report["sensitivity"]["mae"][0] == pytest.approx(errors["xdeepfm"])
    assert "Simulated data" in report.html()


def test_from_the_command_line_trips_keep_their_names(cli, past, later, tmp_path):
    past.write_csv(tmp_path / "past.csv")
    later[0].head(3).drop("actual_arrival").write_csv(tmp_path / "next.csv")
    cli("freight", "fit", tmp_path / "past.csv", "-o", tmp_path / "model", "--holidays", "SE")
    printed = cli("freight", "predict", tmp_path / "model", tmp_path / "next.csv", "--promise", 0.95).stdout
    forecast = pl.read_csv(io.StringIO(printed), schema_overrides={"trip": pl.String})
    assert forecast["trip"].to_list() == ["00000", "00001", "00002"]
    assert (forecast["promise_min"] > forecast["transit_p90_min"]).all()


def test_the_wrong_table_is_refused(cli, tmp_path):
    (tmp_path / "other.csv").write_text("origin,destination,wagons\nA,B,3\n", encoding="utf-8")
    assert "a trips table needs" in cli("freight", "fit", tmp_path / "other.csv", "-o", tmp_path / "m", code=2).stderr
