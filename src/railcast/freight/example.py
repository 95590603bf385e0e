"""The freight demo: an invented railway, simulated."""

from pathlib import Path

import polars as pl

from railcast.freight.backtesting import backtest
from railcast.freight.fitting import fit
from railcast.freight.sources import trips
from railcast.report import Demo
from railcast.simulation import simulate
from railcast.simulation.freight_line import invented
from railcast.tables import labelled, write

DAYS = 45
SHOWN = [
    "trip",
    "destination",
    "status",
    "transit_p10_min",
    "transit_p50_min",
    "transit_p90_min",
    "on_time_chance",
    "promised_arrival",
]


def demo(folder: Path) -> Demo:
    """Fit on six weeks, and forecast the trains that have not arrived at noon on the day after."""
    network, plan = invented(DAYS)
    runs = simulate(network, plan)
    today = pl.col("date") == pl.col("date").max()
    noon = runs.select(pl.col("date").max().cast(pl.Datetime("us")) + pl.duration(hours=12)).item()
    so_far = runs.filter(today).with_columns(
        pl.when(pl.col(c) <= noon).then(c) for c in ("actual_arrival", "actual_departure")
    )
    history = runs.filter(~today)
    tables = {
        "trips.csv": trips(history),
        "trips-ahead.csv": _ahead(so_far),
        "freight-runs.csv": history,
        "freight-network/stations.csv": labelled(network.stations, True),
        "freight-network/sections.csv": labelled(network.sections, True),
        "freight-network/plan.csv": labelled(plan.filter(today), True),
    }
    for name, table in tables.items():
        write(table, folder / name)
    model = fit(history)
    model.save(folder / "freight.model")
    forecast = model.predict(tables["trips-ahead.csv"], promise=0.95).head(12).select(*SHOWN, "simulated")
    report = backtest(history, models=["default"], network=network)
    return Demo(forecast, report, [folder / name for name in (*tables, "freight.model")])


def _ahead(runs: pl.DataFrame) -> pl.DataFrame:
    """The unfinished trips, with the last station that each has left."""
    last = runs.drop_nulls("actual_departure").filter(pl.col("seq") > 1).unique("train", keep="last")
    ahead = trips(runs).filter(pl.col("actual_arrival").is_null()).drop("actual_arrival")
    reports = last.select("train", last_station="station", last_time="actual_departure")
    return ahead.join(reports, on="train", how="left").sort("planned_departure", "trip")
