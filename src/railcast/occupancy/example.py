"""The demo: two simulated years of train days, and the next quarter's plan."""

from datetime import date
from pathlib import Path

import polars as pl

from railcast.occupancy.fitting import fit
from railcast.report import Demo
from railcast.simulation.occupancy import timetable_records, train_days
from railcast.tables import write

PLAN_FROM = date(2026, 1, 1)


def demo(folder: str | Path) -> Demo:
    """Leave train-days.csv, plan.csv, records.csv and occupancy.model in the folder, and forecast the plan."""
    days = train_days(trains=100, days=731 + 90, start=date(2024, 1, 1), seed=1)
    # The plan has two trains that have never run, and lacks one that has.
    newcomers, withdrawn = pl.col("train").is_in(["G199", "K200"]), pl.col("train") == "K102"
    history = days.filter(pl.col("date") < PLAN_FROM, ~newcomers)
    plan = days.filter(pl.col("date") >= PLAN_FROM, ~withdrawn).drop("load_factor")
    tables = {"train-days.csv": history, "plan.csv": plan, "records.csv": timetable_records()}
    for name, table in tables.items():
        write(table, Path(folder) / name)
    model = fit(history, holidays="CN")
    model.save(Path(folder) / "occupancy.model")
    report = model.report(plan)
    return Demo(report.summary.head(12), report, [Path(folder) / name for name in (*tables, "occupancy.model")])
