"""Train events: one row per report that a train arrived, departed, or was cancelled or reinstated."""

from typing import Any

import polars as pl

from railcast.language import Text
from railcast.tables import RUN, RUNS, Account, Column, Schema, optional
from railcast.tables.runs import EVENTS as MOVEMENTS
from railcast.tables.times import localise

CANCELLED, REINSTATED = "cancelled", "reinstated"
SPELLINGS = {
    "arrival": ("arrived", "arr", "到达"),
    "departure": ("departed", "dep", "出发", "发车"),
    CANCELLED: ("canceled", "停运", "取消"),
    REINSTATED: ("恢复",),
}
KINDS = {spelled: kind for kind, others in SPELLINGS.items() for spelled in (kind, *others)}
IS_MOVEMENT = pl.col("event").is_in(MOVEMENTS)
OPTIONAL: dict[str, Any] = {
    "run": pl.String,
    "seq": pl.Int64,
    "station": pl.String,
    "reported_at": pl.Datetime("us"),
    "withdrawn": pl.Boolean,
    "cause": pl.String,
}


def completed(frame: pl.DataFrame) -> pl.DataFrame:
    """`frame` with every column that an event can have."""
    types = OPTIONAL | {"other_time": frame["time"].dtype}
    frame = frame.with_columns(pl.lit(None, dtype).alias(name) for name, dtype in types.items() if name not in frame)
    return frame.with_columns(pl.col("run").fill_null(""), pl.col("withdrawn").fill_null(False))


def events_of(runs: pl.DataFrame) -> pl.DataFrame:
    """The actual times of running records, as events."""
    kept = [*RUN, "seq", "station", *(["cause"] if "cause" in runs else [])]
    parts = [runs.select(*kept, event=pl.lit(event), time=f"actual_{event}") for event in MOVEMENTS]
    return completed(pl.concat(parts).drop_nulls("time"))


def _anchor(frame: pl.DataFrame, account: Account) -> pl.DataFrame:
    """When clocks go back, a wall time names two moments. Both are kept until the plan can choose."""
    if account.zone and frame["time"].dtype == pl.Datetime("us", None):
        first, second = localise(pl.col("time"), account.zone), localise(pl.col("time"), account.zone, "latest")
        return frame.with_columns(other_time=pl.when(first != second).then(second))
    return frame


def _finish(frame: pl.DataFrame, account: Account) -> pl.DataFrame:
    frame = completed(frame).with_columns(pl.col("event").str.to_lowercase().replace_strict(KINDS, default=None))
    reason = Text("the event is not one of {kinds}", kinds=list(SPELLINGS))
    frame = account.set_aside(frame, pl.col("event").is_null(), reason)
    nowhere = pl.col("seq").is_null() & pl.col("station").is_null()
    return account.set_aside(frame, IS_MOVEMENT & nowhere, Text("neither seq nor station"))


_OF_RUNS = {column.name: column for column in RUNS.columns}
EVENTS = Schema(
    "events",
    (
        *(_OF_RUNS[name] for name in (*RUN, "seq", "station")),
        Column("event", "text", ("事件",)),
        Column("time", "time", ("actual", "时间", "实际时间")),
        optional("reported_at", "time", "报告时间"),
        optional("withdrawn", "flag", "撤销"),
        _OF_RUNS["cause"],
    ),
    further="drop",
    anchor=_anchor,
    finish=_finish,
).without_needing("station")
