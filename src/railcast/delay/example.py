"""The demo: a few months of a simulated high-speed line."""

from dataclasses import replace
from datetime import date, datetime, time
from pathlib import Path

import polars as pl

from railcast.delay.answers import brief
from railcast.delay.backtesting import backtest
from railcast.delay.fitting import fit
from railcast.report import Demo
from railcast.simulation.line import high_speed_line
from railcast.tables import RUNS, labelled, read, write

DAYS = 90
# Fewer cases than the default, to be quick.
SETTINGS = {"cases": 80_000}
AFTERNOON = time(13, 30)
CHANGE_MIN = 8
CONNECTIONS = 6


def demo(folder: str | Path) -> Demo:
    """Simulate, fit, backtest and forecast. Leaves runs.csv, today.csv, connections.csv and delay.model in `folder`."""
    table = read(high_speed_line(DAYS), RUNS, quiet=True)
    runs = table.frame.drop("run", "cancelled")
    day = _eventful_day(runs)
    now = datetime.combine(day, AFTERNOON)
    actuals = pl.col("actual_arrival", "actual_departure")
    today = runs.filter(date=day).with_columns(pl.when(actuals <= now).then(actuals)).drop("cause")

    model = fit(replace(table, frame=table.frame.filter(pl.col("date") < day)), settings=SETTINGS)
    forecasts = model.predict(read(labelled(today, True), RUNS, quiet=True), now)
    report = backtest(table, settings={"default.cases": SETTINGS["cases"], "forest.cases": 5_000})

    files = [Path(folder) / name for name in ("runs.csv", "today.csv", "connections.csv", "delay.model")]
    for frame, path in zip((runs, today, _connections(today, forecasts)), files, strict=False):
        write(labelled(frame, True), path)
    model.save(files[-1])
    worst = forecasts.filter(pl.col("last_delay_min").rank("dense", descending=True) <= 2, "stop", event="arrival")
    return Demo(brief(worst), report, files)


def _eventful_day(runs: pl.DataFrame) -> date:
    """Of the last fortnight, the day on which most trains were fairly late just before AFTERNOON."""
    left, delay = pl.col("actual_departure"), pl.col("actual_departure") - pl.col("planned_departure")
    recent = runs.filter(pl.col("date") > pl.col("date").max() - pl.duration(days=14))
    late = left.dt.time().is_between(time(13, 15), AFTERNOON) & delay.dt.total_minutes().is_between(6, 30)
    return recent.group_by("date").agg(late=late.sum()).sort("late", "date")["date"][-1]


def _connections(today: pl.DataFrame, forecasts: pl.DataFrame) -> pl.DataFrame:
    """From the latest trains to the first departure that the timetable lets one catch, and one to a fixed time."""
    arrivals = forecasts.filter("stop", event="arrival").sort("delay_p50_min", descending=True, maintain_order=True)
    arrivals = arrivals.unique("train", keep="first", maintain_order=True).head(CONNECTIONS)
    ready = arrivals.select(
        "train", "station", change_min=CHANGE_MIN, ready=pl.col("planned") + pl.duration(minutes=CHANGE_MIN)
    )
    leaving = today.filter("stop").select("station", "planned_departure", onward_train="train").drop_nulls()
    links = ready.sort("ready").join_asof(
        leaving.sort("planned_departure"),
        left_on="ready",
        right_on="planned_departure",
        by="station",
        strategy="forward",
        check_sortedness=False,
    )
    links = links.filter(pl.col("onward_train").ne_missing(pl.col("train")))
    fixed = pl.int_range(pl.len()) == pl.len() - 1
    return links.select(
        "train",
        "station",
        "change_min",
        pl.when(~fixed).then("onward_train"),
        deadline=pl.when(fixed | pl.col("onward_train").is_null()).then(pl.col("ready") + pl.duration(minutes=4)),
    )
