"""Trips, and the reports along their way, from running records."""

from dataclasses import replace

import polars as pl

from railcast.tables import Account
from railcast.tables.network import PLAN
from railcast.tables.runs import EVENTS, RUN, RUNS, starts_run
from railcast.tables.trips import TRIPS

OF_PLAN = [column for column in PLAN.columns if column.name not in {column.name for column in RUNS.columns}]
FLAG_COUNTS = {"crew_change": "crew_changes", "work": "remarshallings"}
COUNTED = ("stops", *FLAG_COUNTS.values())
TRIP = pl.concat_str("date", "train", pl.col("run").replace("", None), separator="/", ignore_nulls=True)


def _anchor(frame: pl.DataFrame, account: Account) -> pl.DataFrame:
    """A plan has no actual times, and the reader need not ask where they are."""
    assert RUNS.anchor
    if "actual_departure" not in frame and any(column.name in frame for column in OF_PLAN):
        frame = frame.with_columns(actual_departure=pl.lit(None, pl.Datetime("us")))
    return RUNS.anchor(frame, account)


# Running records may say what a plan says about each call, and a plan is running records of what is still to come.
RUNS_WITH_PLAN = replace(RUNS.with_columns(*OF_PLAN), anchor=_anchor)


def trip_calls(runs: pl.DataFrame) -> pl.DataFrame:
    """The calls of runs or of a plan that were not cancelled, with their `trip`, and `last` true at its destination."""
    runs = runs if "run" in runs else runs.with_columns(run=pl.lit(""), cancelled=False)
    calls = runs.filter(~pl.col("cancelled")).with_columns(last=starts_run().shift(-1, fill_value=True))
    return calls.filter(~(starts_run() & pl.col("last"))).with_columns(trip=TRIP)


def trips_of(calls: pl.DataFrame) -> pl.DataFrame:
    """One row per run, in the columns of TRIPS, where `trip` is `date/train`.

    Further columns are the number of `stops` on the way, `crew_changes` and `remarshallings` where the
    records tell them, and each of the records' own further columns that never changes within a run.
    """
    onward = ~pl.col("last")
    counts = {total: (pl.col(flag) & onward).sum() for flag, total in FLAG_COUNTS.items() if flag in calls}
    counts["stops"] = pl.col("stop").slice(1, pl.len() - 2).sum()
    taken = {column.name for column in (*RUNS.columns, *TRIPS.columns)} | {"last", *FLAG_COUNTS, *counts}
    return calls.group_by("trip", maintain_order=True).agg(
        *(pl.col(name).drop_nulls().first() for name in _steady(calls, taken)),
        train=pl.col("train").first(),
        origin=pl.col("station").first(),
        destination=pl.col("station").last(),
        planned_departure=pl.coalesce("planned_departure", "planned_arrival").first(),
        actual_departure=pl.col("actual_departure").first(),
        planned_arrival=pl.coalesce("planned_arrival", "planned_departure").last(),
        actual_arrival=pl.col("actual_arrival").last(),
        **counts,
    )


def reports_of(calls: pl.DataFrame) -> pl.DataFrame:
    """Every event between origin and destination, in order: `trip, station, event, planned, actual`."""
    between = calls.with_row_index("_order").filter(~starts_run() & ~pl.col("last"))
    events = (
        between.select("_order", "trip", "station", event=pl.lit(e), planned=f"planned_{e}", actual=f"actual_{e}")
        for e in EVENTS
    )
    return pl.concat(events).drop_nulls("planned").sort("_order", "event").drop("_order")


def _steady(calls: pl.DataFrame, taken: set[str]) -> list[str]:
    others = [name for name, dtype in calls.schema.items() if name not in taken and not dtype.is_nested()]
    if not others:
        return []
    values = calls.group_by(RUN).agg(pl.col(others).drop_nulls().n_unique())
    return [name for name in others if (values[name] <= 1).all()]
