"""Official minimum times: one row per section or per stop."""

import polars as pl

from railcast.language import Text
from railcast.tables.account import ROW, Account
from railcast.tables.schema import Column, Schema, optional

MINIMUM_KEY = ["station", "to_station", "from_stop", "to_stop"]


def _finish(frame: pl.DataFrame, account: Account) -> pl.DataFrame:
    absent = {"to_station": pl.String, "from_stop": pl.Boolean, "to_stop": pl.Boolean}
    frame = frame.with_columns(pl.lit(None, dtype).alias(name) for name, dtype in absent.items() if name not in frame)
    frame = account.set_aside(frame, pl.col("minimum_min") < 0, Text("a negative minimum time"))
    frame = frame.with_columns(pl.when(pl.col("to_station").is_not_null()).then(pl.col("from_stop", "to_stop")))
    frame = frame.unique([*MINIMUM_KEY, "minimum_min"], keep="first", maintain_order=True)
    for row in frame.filter(~pl.struct(MINIMUM_KEY).is_first_distinct()).head(1).iter_rows(named=True):
        raise account.error(
            "{station} has two different minimum times for the same thing. Keep one.",
            row=row[ROW],
            station=row["station"],
        )
    return frame.select(*MINIMUM_KEY, "minimum_min")


# A row with a to_station is the running time from `station` to there, and one without is the dwell at `station`.
# from_stop and to_stop say whether the train stops at that end; left empty, the row holds either way.
MINIMUM_TIMES = Schema(
    "minimum times",
    (
        Column("station", "text", ("from_station", "from", "车站", "起点站", "区间起点")),
        optional("to_station", "text", "to", "终点站", "区间终点"),
        optional("from_stop", "flag", "起点停站"),
        optional("to_stop", "flag", "终点停站"),
        Column("minimum_min", "number", ("minimum", "minutes", "最小时分", "最小时间", "标准时分")),
    ),
    further="drop",
    finish=_finish,
)
