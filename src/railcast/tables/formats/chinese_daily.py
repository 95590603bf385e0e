"""Chinese daily delay files: planned times, and one delay in minutes for each call."""

import polars as pl

from railcast.tables.account import ROW, Account
from railcast.tables.kinds import typed
from railcast.tables.schema import Kind

ZONE = "Asia/Shanghai"
KINDS: dict[str, Kind] = {
    "车次ID": "text",
    "车站名": "text",
    "到达日期": "date",
    "到达时间": "minutes",
    "出发日期": "date",
    "出发时间": "minutes",
    "延误分钟": "number",
}
HEADERS, OTHER_HEADERS = tuple(KINDS), ()
LONGEST_DELAY_MIN = 1e6


def reshape(cells: pl.DataFrame, account: Account) -> pl.DataFrame:
    """The delay is given to the arrival, and at the origin to the departure. A run keeps its first train number."""
    # The empty row that ends a run shows here as a gap in the row numbers.
    after_end = (pl.col(ROW).diff() > 1) | pl.col("出发时间").is_null().shift()
    new_train = (pl.col("车次ID") != pl.col("车次ID").shift()) & (pl.col("到达时间") == pl.col("出发时间"))
    frame = typed(
        cells.with_columns(_run=(after_end | new_train.fill_null(False)).fill_null(True).cum_sum()), KINDS, account
    )
    origin, row = pl.col("_run").ne_missing(pl.col("_run").shift()), pl.int_range(pl.len())
    arrival, departure = (
        pl.col(f"{event}日期").cast(pl.Datetime("us")) + _span(f"{event}时间") for event in ("到达", "出发")
    )

    def of_origin(value: pl.Expr) -> pl.Expr:
        return value.gather(pl.when(origin).then(row).forward_fill())

    return frame.select(
        ROW,
        date=of_origin(pl.coalesce("出发日期", "到达日期")),
        train=of_origin(pl.col("车次ID")),
        seq=row - of_origin(row) + 1,
        station="车站名",
        planned_arrival=pl.when(~origin).then(arrival),
        actual_arrival=pl.when(~origin).then(arrival + _span("延误分钟")),
        planned_departure=departure,
        actual_departure=pl.when(origin).then(departure + _span("延误分钟")),
        train_at_call="车次ID",
    )


def _span(minutes: str) -> pl.Expr:
    return pl.duration(
        seconds=(pl.col(minutes).clip(-LONGEST_DELAY_MIN, LONGEST_DELAY_MIN) * 60).round().cast(pl.Int64)
    )
