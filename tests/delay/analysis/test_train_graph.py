import json
from datetime import datetime
from functools import partial

import polars as pl
import pytest

from railcast import delay, tables
from railcast.delay.analysis.corridor import corridor_of
from railcast.delay.analysis.graph_spec import graph_spec
from railcast.errors import InputError

DAY = """
G1 A -       10:00+0
G1 B 10:10+2 10:10+2
G1 C 10:40+9 -
G2 C -       11:00+0
G2 B 11:30+0 11:32+0
G2 A 11:42+0 -
"""


def frame(records, text=DAY):
    return tables.read(records(text), tables.RUNS).frame


def test_stations_stand_by_planned_time_or_by_km(records):
    runs = frame(records)
    assert corridor_of(runs).rows() == [("A", 0), ("B", 0.25), ("C", 1)]
    by_km = runs.with_columns(km=pl.col("station").replace_strict({"A": 100.0, "B": 160.0, "C": 200.0}))
    assert corridor_of(by_km, ["C", "A"]).rows() == [("C", 0), ("B", 0.4), ("A", 1)]
    assert corridor_of(by_km, ["C", "B", "A"]).rows() == [("C", 0), ("B", 0.4), ("A", 1)]


def test_nothing_after_the_moment_is_drawn(records):
    points = delay.graph(records(DAY), at="2025-03-03 10:20")["points"]
    assert points["actual"].max() == datetime(2025, 3, 3, 10, 12)
    assert points["planned"].max() == datetime(2025, 3, 3, 11, 42)


def test_an_overnight_train_shows_the_next_morning(records):
    runs = records("N1 A - 23:00+0\nN1 B 23:59+70 -")
    assert delay.graph(runs, at="2025-03-04 01:30")["points"]["delay_min"].to_list() == [0, 70]


def test_the_forecast_is_the_models_own(line):
    model, at = delay.fit(line, model="carried"), "2025-03-08 15:00"
    drawn = delay.graph(line, model=model, at=at, trains=["G554"])["points"].drop_nulls("forecast_p50")
    expected = model.predict(line, at=at, trains=["G554"])
    assert drawn.height == expected.height > 0
    assert (drawn["forecast_p50"] - expected["forecast"]).abs().dt.total_seconds().max() <= 1
    assert (drawn["forecast_p10"] <= drawn["forecast_p90"]).all()


def test_the_boards_specification_is_plain_json(records):
    spec = graph_spec(frame(records), at=datetime(2025, 3, 3, 11), lang="zh")
    assert "图定" in json.dumps(spec, ensure_ascii=False)


def test_pictures_name_stations_and_say_that_they_are_simulated(cli, line, tmp_path):
    tables.labelled(line.frame, True).write_parquet(runs := tmp_path / "runs.parquet")
    for name in ("graph.svg", "graph.png"):
        cli("delay", "graph", runs, "--between", "长沙南", "韶关", "--hours", 9, 11, "-o", tmp_path / name)
    drawing = (tmp_path / "graph.svg").read_text(encoding="utf-8")
    assert all(f">{name}<" in drawing for name in ("长沙南", "株洲西", "衡山西", "衡阳东", "耒阳西", "郴州西", "韶关"))
    assert "Simulated data" in drawing
    assert "武汉" not in drawing
    assert (tmp_path / "graph.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"day": "2025-03-09"}, "no train on 2025-03-09"),
        ({"corridor": ["A", "Z"]}, "no station 'Z'"),
        ({"corridor": "A"}, "two or more"),
        ({"hours": (3, 4)}, "in these hours"),
        ({"hours": (12, 6)}, "must rise"),
        ({"model": object()}, "needs a moment"),
    ],
)
def test_mistakes_are_named(records, options, message):
    with pytest.raises(InputError, match=message):
        delay.graph(records(DAY), **options)


@pytest.mark.parametrize("day", [None, "2025-03-03"])
def test_a_folder_read_in_blocks_gives_the_same_graph(line, tmp_path, monkeypatch, day):
    for number, part in enumerate(line.frame.with_columns(part=pl.col("train").str.tail(1)).partition_by("part")):
        part.write_parquet(tmp_path / f"{number}.parquet")
    whole = delay.graph(line, day=day)["points"]
    monkeypatch.setattr(tables, "blocks", partial(tables.blocks, rows=10))
    assert delay.graph(tmp_path, day=day)["points"].equals(whole)
