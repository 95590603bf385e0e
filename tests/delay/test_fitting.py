from datetime import date, datetime
from functools import partial

import numpy as np
import polars as pl
import pytest

from railcast import InputError, delay, tables
from railcast.delay import records
from railcast.delay.models.baselines import Carried

QUICK = {"cases": 4_000}
NOW = datetime(2025, 4, 19, 9)


def test_the_same_seed_gives_the_same_model(line, tmp_path):
    for name, seed in (("a", 0), ("b", 0), ("c", 1)):
        delay.fit(line.head(1200), seed=seed, settings=QUICK, holidays="CN").save(tmp_path / name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes() != (tmp_path / "c").read_bytes()


@pytest.mark.parametrize("rows", [1, 5, 80, 160, 560])
def test_small_files_give_a_model(line, rows):
    forecasts = delay.fit(line.head(rows), settings=QUICK).predict(line.tail(80), NOW)
    assert np.isfinite(forecasts.select("^delay_p.*$", "late_chance").to_numpy()).all()
    assert forecasts["train"].n_unique() >= 7


def test_it_falls_back_where_nothing_beats_the_baseline(line, caplog):
    exact = line.head(800).with_columns(actual_arrival="planned_arrival", actual_departure="planned_departure")
    model = delay.fit(exact, settings=QUICK)
    assert isinstance(model.forecaster.method, Carried)
    assert "did not beat" in caplog.text
    assert set(model.predict(exact, datetime(2025, 3, 5, 9))["delay_p50_min"]) == {0}


def test_a_timetable_alone_is_refused(line):
    with pytest.raises(InputError, match="too few actual times"):
        delay.fit(line.drop("actual_arrival", "actual_departure"))


@pytest.fixture
def daily_files(line, tmp_path, monkeypatch):
    """A folder that counts as large: its blocks are of two days."""
    monkeypatch.setattr(records, "blocks", partial(tables.blocks, rows=160))
    monkeypatch.setattr(records, "MOST_HISTORY_BLOCKS", 3)
    for (day,), rows in line.partition_by("date", as_dict=True).items():
        rows.write_parquet(tmp_path / f"{day}.parquet")
    return tmp_path


def test_a_large_folder_is_sampled(daily_files, punctual_day):
    model = delay.fit(daily_files, settings={"cases": 20_000, "passes": 6})
    assert model.about.rows == 20 * 160
    assert model.about.last_day == date(2025, 4, 19)
    # Every train loses 3 minutes on the last section.
    last = model.predict(punctual_day, datetime(2025, 4, 19, 9, 10)).filter(train="T0")
    assert last["delay_p50_min"].to_list() == pytest.approx([3.2], abs=1)


def test_a_large_folder_out_of_order_is_refused(daily_files):
    (daily_files / "2025-03-01.parquet").rename(daily_files / "z.parquet")
    with pytest.raises(InputError, match="sort by date"):
        delay.fit(daily_files, settings=QUICK)


def test_intervals_hold_on_the_chinese_records(shared):
    report = delay.backtest(shared / "runs" / "cn_high_speed.csv.gz", models=["default"], test_from="2026-02-01")
    scores = report["scores"].filter(pl.col("model") == "default").row(0, named=True)
    assert scores["gain"] > 0.1
    assert 0.74 < scores["coverage_80"] < 0.88
