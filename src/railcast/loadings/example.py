"""The demo: a forecast into the Spring Festival, on simulated stations."""

from pathlib import Path

import polars as pl

from railcast.loadings.backtesting import backtest
from railcast.loadings.forecasting import forecast
from railcast.report import Demo
from railcast.simulation.loadings import daily_loadings
from railcast.tables import write

HORIZON = 14
STATIONS_SHOWN = ["Alder"]


def demo(folder: str | Path) -> Demo:
    """Leave a simulated history and its forecast in `folder`, and backtest on it."""
    history, ahead = Path(folder) / "loadings.csv", Path(folder) / "loadings-forecast.csv"
    write(daily_loadings(ahead=HORIZON), history)
    made = forecast(history, HORIZON, holidays="CN", known=["closed"], service_level=0.95)
    write(made, ahead)
    report = backtest(history, HORIZON, models=["default", "grey"], origins=4, holidays="CN", known=["closed"])
    return Demo(made.filter(pl.col("station").is_in(STATIONS_SHOWN)), report, [history, ahead])
