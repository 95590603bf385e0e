"""British Darwin history as CSV. The plan is the working timetable, the only one that covers passing points."""

import polars as pl

from railcast.language import Text
from railcast.tables.account import ROW, Account
from railcast.tables.kinds import YES

ZONE = "Europe/London"
HEADERS = ("rid", "tpl", "wta", "wtp", "wtd", "arr_at", "pass_at", "dep_at")
OTHER_HEADERS = (
    *("pta", "ptd", "cr_code", "lr_code"),
    *(f"{event}_{part}" for event in ("arr", "pass", "dep") for part in ("et", "wet", "atRemoved")),
)
DATE_DIGITS = 8


def reshape(cells: pl.DataFrame, account: Account) -> pl.DataFrame:
    """A pass has only a departure. The reader gives the clock times their dates."""
    rid = pl.col("rid").cast(pl.String)
    for row, value in cells.filter(rid.str.contains("E+", literal=True)).select(ROW, "rid").head(1).rows():
        raise account.error(
            "a spreadsheet has rounded the rid to {value}. Use the original file.", row=row, value=value
        )
    again = ~pl.struct("rid", "tpl", "wta", "wtp", "wtd").hash().is_last_distinct()
    cells = account.set_aside(cells, again, Text("the same call stands again in a later row"))
    frame = cells.select(
        ROW,
        date=rid.str.head(DATE_DIGITS),
        train=rid.str.slice(DATE_DIGITS),
        seq=pl.int_range(1, pl.len() + 1).over("rid"),
        station="tpl",
        stop=pl.col("wtp").is_null(),
        planned_arrival="wta",
        actual_arrival=_actual("arr"),
        planned_departure=pl.coalesce("wtd", "wtp"),
        actual_departure=pl.coalesce(_actual("dep"), _actual("pass")),
        cancelled=pl.col("cr_code").is_not_null(),
        cause=pl.coalesce("lr_code", "cr_code"),
        forecast_arrival=pl.coalesce("arr_wet", "arr_et"),
        forecast_departure=pl.coalesce("dep_wet", "dep_et", "pass_wet", "pass_et"),
        rid=rid,
        pta="pta",
        ptd="ptd",
    )
    # The code also stands on trains that ran. One that was seen before and after a point has passed it.
    seen = pl.col("actual_arrival").is_not_null() | pl.col("actual_departure").is_not_null()
    seen_on = pl.when(seen).then("rid")
    passed = ~pl.col("stop") & seen_on.forward_fill().eq_missing(rid) & seen_on.backward_fill().eq_missing(rid)
    return frame.with_columns(pl.col("cancelled") & ~seen & ~passed)


def _actual(event: str) -> pl.Expr:
    withdrawn = pl.col(f"{event}_atRemoved").cast(pl.String).str.to_lowercase().is_in(YES).fill_null(False)
    return pl.when(~withdrawn).then(f"{event}_at")
