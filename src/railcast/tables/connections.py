"""Connections: one row per change from an arriving train to an onward train or a fixed time."""

import polars as pl

from railcast.language import Text
from railcast.tables.account import Account
from railcast.tables.schema import Column, Schema, optional


def _finish(frame: pl.DataFrame, account: Account) -> pl.DataFrame:
    given = [name for name in ("onward_train", "deadline") if name in frame.columns]
    if not given:
        raise account.error("a connections table needs the column onward_train or deadline.")
    targets = pl.sum_horizontal(pl.col(given).is_not_null())
    frame = account.set_aside(frame, targets != 1, Text("needs either an onward train or a deadline"))
    return account.set_aside(frame, pl.col("change_min") < 0, Text("a negative change time"))


# `date` and `run` name the arriving run, `onward_station` is for a change between two stations, and `as_of` gives a
# row its own moment.
CONNECTIONS = Schema(
    "connections",
    (
        optional("as_of", "time"),
        optional("date", "date", "日期"),
        Column("train", "text", ("arriving_train", "from_train", "车次", "到达车次", "前序车次")),
        optional("run", "text", "趟次"),
        Column("station", "text", ("车站", "换乘站", "换乘车站")),
        Column(
            "change_min", "minutes", ("minimum_change_min", "change_time", "transfer_min", "换乘时间", "最短换乘时间")
        ),
        optional("onward_train", "text", "to_train", "connecting_train", "接续车次", "后续车次"),
        optional("onward_date", "date", "接续日期"),
        optional("onward_run", "text", "接续趟次"),
        optional("onward_station", "text", "接续车站"),
        optional("deadline", "time", "fixed_time", "closing_time", "截止时间", "截载时间"),
    ),
    finish=_finish,
)
