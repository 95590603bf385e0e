"""Trips: one row per train from its origin to its destination, with any further columns as inputs."""

from datetime import timedelta

import polars as pl

from railcast.language import Text
from railcast.tables.account import ROW, Account
from railcast.tables.runs import RUNS
from railcast.tables.schema import Column, Schema, optional

TIMES = ["planned_departure", "actual_departure", "planned_arrival", "actual_arrival"]
# Beyond these, a time is a slip of the date. Freight does cross continents, and does start days off its plan.
LONGEST_TRIP = timedelta(days=90)
MOST_OFF_PLAN = timedelta(days=20)


def minutes(later: str | pl.Expr, earlier: str | pl.Expr) -> pl.Expr:
    later, earlier = (pl.col(time) if isinstance(time, str) else time for time in (later, earlier))
    return (later - earlier).dt.total_seconds() / 60


def after(time: pl.Expr, length_min: pl.Expr) -> pl.Expr:
    return time + pl.duration(seconds=(length_min * 60).round().cast(pl.Int64))


# A transit time counts from this moment.
START = pl.coalesce("actual_departure", "planned_departure")
TRANSIT = minutes("actual_arrival", "actual_departure")
LATE_START = minutes("actual_departure", "planned_departure")


def _impossible(arrival: str, departure: str) -> pl.Expr:
    return ~(pl.col(arrival) - pl.col(departure)).is_between(timedelta(0), LONGEST_TRIP, closed="right")


FAULTS = {
    Text("the actual arrival is not after the departure, or over 90 days after"): _impossible(
        "actual_arrival", "actual_departure"
    ),
    Text("the planned arrival is not after the departure, or over 90 days after"): _impossible(
        "planned_arrival", "planned_departure"
    ),
    Text("the actual departure is over 20 days from the planned one"): (
        (pl.col("actual_departure") - pl.col("planned_departure")).abs() > MOST_OFF_PLAN
    ),
    Text("the last report is before the departure"): pl.col("last_time") < pl.col("actual_departure"),
}


def _finish(frame: pl.DataFrame, account: Account) -> pl.DataFrame:
    types = {"text": pl.String(), "time": frame.schema["planned_departure"]}
    absent = [column for column in TRIPS.columns if column.name not in frame]
    frame = frame.with_columns(pl.lit(None, types[column.kind]).alias(column.name) for column in absent)
    if frame["trip"].is_duplicated().any():
        copy = ~pl.struct(pl.exclude(ROW)).is_first_distinct()
        frame = account.set_aside(frame, copy, Text("the same trip stands in an earlier row"))
    for reason, bad in FAULTS.items():
        frame = account.set_aside(frame, bad, reason)
    own = [column.name for column in TRIPS.columns]
    return frame.select(*own, pl.exclude(own))


_OF_RUNS = {column.name: column.aliases for column in RUNS.columns}

# The frame always has all these columns, in the file's order of rows.
TRIPS = Schema(
    "trips",
    (
        Column("trip", "text", ("trip_id", "行程", "行程号", "行程编号", "运单号")),
        optional("train", "text", *_OF_RUNS["train"]),
        Column("origin", "text", ("from", "始发站", "发站", "起点站", "起点")),
        Column("destination", "text", ("to", "终到站", "到站", "终点站", "终点")),
        Column("planned_departure", "time", _OF_RUNS["planned_departure"]),
        *(optional(name, "time", *_OF_RUNS[name]) for name in TIMES[1:]),
        optional("last_station", "text", "最新报点站", "当前车站"),
        optional("last_time", "time", "last_report", "最新报点时间", "报点时间"),
    ),
    further="infer",
    finish=_finish,
)
