"""Ready cases for the recovery study: one row per late train, in the paper's five variables."""

import polars as pl

from railcast.language import Text
from railcast.tables.account import Account
from railcast.tables.schema import Column, Schema, optional


def _finish(frame: pl.DataFrame, account: Account) -> pl.DataFrame:
    frame = account.set_aside(frame, pl.col("PD") <= 0, Text("PD is not a delay"))
    return frame.with_columns(pl.col("ZC").cast(pl.Float64))


RECOVERY_CASES = Schema(
    "recovery cases",
    (
        Column("PD", "number", ("初始晚点", "初始晚点时间")),
        Column("TD", "number", ("停站缓冲时间", "总停站缓冲时间")),
        Column("RB", "number", ("区间缓冲时间", "总区间缓冲时间")),
        Column("ZC", "flag"),
        Column("RT", "number", ("恢复时间", "晚点恢复时间")),
        optional("date", "date", "日期"),
        optional("train", "text", "车次"),
        optional("route", "text", "direction", "方向", "线路"),
        optional("grew", "flag", "再次晚点"),
    ),
    further="drop",
    finish=_finish,
)
