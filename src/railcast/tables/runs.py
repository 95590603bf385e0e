"""Running records: one row per call of a train at a station, with planned and actual times."""

from datetime import timedelta

import polars as pl

from railcast.language import Text
from railcast.tables.account import ROW, Account
from railcast.tables.run_clocks import RUN, anchor_clocks
from railcast.tables.schema import Column, Schema, optional

EVENTS = ("arrival", "departure")
TIMES = ["planned_arrival", "actual_arrival", "planned_departure", "actual_departure"]
PLANNED = pl.coalesce("planned_arrival", "planned_departure")
# Beyond these, a time is a slip of the date and not a delay. Freight trains do run hours early.
MOST_EARLY = timedelta(hours=20)
MOST_LATE = timedelta(days=7)
LONGEST_RUN = timedelta(days=45)
# Back at its first station after so long a wait, a train number has begun another run.
TURNAROUND = timedelta(hours=6)


def starts_run() -> pl.Expr:
    """True on each run's first row, in a frame ordered by run."""
    return pl.any_horizontal(pl.col(key).ne_missing(pl.col(key).shift()) for key in RUN)


def _feed(account: Account) -> pl.DataFrame | None:
    from railcast.tables.formats import read_feed

    return read_feed(account)


def _reshape(cells: pl.DataFrame, account: Account) -> pl.DataFrame:
    from railcast.tables.formats import reshape_native

    return reshape_native(cells, account)


def _anchor(frame: pl.DataFrame, account: Account) -> pl.DataFrame:
    """Fill in the columns that the file left out, then date the clock times."""
    if not {"planned_arrival", "planned_departure"} & set(frame.columns):
        raise account.error(
            "running records need planned_arrival or planned_departure, and this table has {found}. "
            "If a column goes by another name, add --column planned_arrival=NAME.",
            found=[name for name in frame.columns if name != ROW],
        )
    others = [name for name in frame.columns if name not in {column.name for column in RUNS.columns} | {ROW}]
    if others and not {"actual_arrival", "actual_departure"} & set(frame.columns):
        account.note(
            "No column holds actual times. If one of {found} does, add --column actual_arrival=NAME.", found=others
        )
    absent = {"run": pl.String, "seq": pl.Int64, "stop": pl.Boolean, "cancelled": pl.Boolean}
    types = absent | dict.fromkeys(TIMES, pl.Datetime("us"))
    frame = frame.with_columns(pl.lit(None, dtype).alias(name) for name, dtype in types.items() if name not in frame)
    frame = frame.with_columns(
        pl.col("run").fill_null(""), pl.col("stop").fill_null(True), pl.col("cancelled").fill_null(False)
    )
    return anchor_clocks(frame, account)


def _finish(frame: pl.DataFrame, account: Account) -> pl.DataFrame:
    frame = _without_impossible(frame, account)
    if frame.is_empty():
        return frame
    frame = _ordered_by_plan(frame, account) if frame["seq"].has_nulls() else _ordered_by_seq(frame, account)
    # A cancelled call often carries its planned time as the actual one, which would pass for punctual.
    frame = frame.with_columns(
        pl.when(~pl.col("cancelled") | (pl.col(actual) != pl.col(planned))).then(actual)
        for planned, actual in (TIMES[:2], TIMES[2:])
    )
    own = [column.name for column in RUNS.columns if column.name in frame.columns]
    return frame.select(*own, pl.exclude(own))


def _without_impossible(frame: pl.DataFrame, account: Account) -> pl.DataFrame:
    frame = account.set_aside(frame, PLANNED.is_null(), Text("no planned time"))
    since_service_day = PLANNED.dt.date() - pl.col("date")
    frame = account.set_aside(
        frame,
        ~since_service_day.is_between(timedelta(days=-1), LONGEST_RUN),
        Text("the planned time is far from the service day"),
    )
    delays = [pl.col(f"actual_{event}") - pl.col(f"planned_{event}") for event in EVENTS]
    return account.set_aside(
        frame,
        pl.any_horizontal(~delay.is_between(-MOST_EARLY, MOST_LATE) for delay in delays),
        Text("an actual time is over 20 hours early or 7 days late"),
    )


def _ordered_by_seq(frame: pl.DataFrame, account: Account) -> pl.DataFrame:
    frame = _sorted(frame, pl.col("seq"))
    repeats = ~starts_run() & (pl.col("seq") == pl.col("seq").shift())
    if not frame.select(repeats.any()).item():
        return frame
    frame = _without_repeats(frame, account)
    clashing = frame.select(repeats.any().over(RUN)).to_series()
    if not clashing.any():
        return frame
    # The same number ran twice that day if, in order of time, seq starts again and then rises as before.
    twice = _sorted(frame.filter(clashing), PLANNED, pl.col("seq"))
    restarts = ~starts_run() & (pl.col("seq") <= pl.col("seq").shift())
    doubtful = restarts & ((pl.col("seq") == pl.col("seq").shift()) | (pl.col("seq") > pl.col("seq").min().over(RUN)))
    for row in twice.filter(doubtful).head(1).iter_rows(named=True):
        raise account.error(
            "train {train} on {date} has two different calls with seq {seq}. "
            "If it ran twice, add a `run` column that tells the runs apart.",
            row=row[ROW],
            train=row["train"],
            date=row["date"],
            seq=row["seq"],
        )
    return _sorted(pl.concat([frame.filter(~clashing), _split(twice, restarts, account)]), pl.col("seq"))


def _ordered_by_plan(frame: pl.DataFrame, account: Account) -> pl.DataFrame:
    """For a file with no seq, or with gaps in that column."""
    frame = _sorted(_without_repeats(frame, account), PLANNED, pl.col("planned_arrival").is_not_null(), pl.col(ROW))
    after_terminus = pl.col("planned_departure").shift().is_null() & pl.col("planned_arrival").is_null()
    back_at_origin = pl.col("station") == pl.col("station").first().over(RUN)
    waited = (PLANNED.diff() > TURNAROUND) & (
        pl.col("planned_arrival").is_null() | pl.col("planned_departure").is_not_null()
    )
    frame = _split(frame, ~starts_run() & (after_terminus | (back_at_origin & waited)), account)
    counted = pl.int_range(1, pl.len() + 1).over(RUN)
    if frame["seq"].count():
        usable = (pl.col("seq").is_not_null() & pl.col("seq").is_unique()).all().over(RUN)
        counted = pl.when(usable).then("seq").otherwise(counted)
    return _sorted(frame.with_columns(seq=counted), pl.col("seq"))


def _without_repeats(frame: pl.DataFrame, account: Account) -> pl.DataFrame:
    """One row per call. Of a call's copies the later row's times count, and the earlier ones fill its gaps."""
    call = [*RUN, "seq", "station", "planned_arrival", "planned_departure"]
    if frame.select(pl.struct(call).hash().n_unique()).item() == frame.height:
        return frame
    repeated = ~pl.struct(call).is_last_distinct()
    frame = frame.with_columns(pl.col("actual_arrival", "actual_departure").forward_fill().over(call))
    return account.set_aside(frame, repeated, Text("the same call stands again in a later row"))


def _split(frame: pl.DataFrame, restarts: pl.Expr, account: Account) -> pl.DataFrame:
    """Name a further run of one number on one day 2, 3 and so on. The first keeps its name."""
    frame = frame.with_columns(_restarts=restarts.fill_null(False))
    if frame["_restarts"].any():
        first = frame.filter("_restarts").row(0, named=True)
        account.note(
            "{count:,} runs share their number and day with another, first train {train} on {date}. "
            "The `run` column tells them apart.",
            count=frame["_restarts"].sum(),
            train=first["train"],
            date=first["date"],
        )
        turn = pl.col("_restarts").cum_sum().over(RUN) + 1
        renamed = pl.concat_str(pl.col("run").replace("", None), turn, separator="/", ignore_nulls=True)
        frame = frame.with_columns(run=pl.when(turn > 1).then(renamed).otherwise("run"))
    return frame.drop("_restarts")


def _sorted(frame: pl.DataFrame, *within_run: pl.Expr) -> pl.DataFrame:
    order = frame.select(pl.arg_sort_by(*RUN, *within_run, maintain_order=True)).to_series()
    return frame if order.is_sorted() else frame[order]


def _time(name: str, *aliases: str) -> Column:
    return optional(name, "time", *aliases)


# The frame always has date, train, run ("" if none), seq, station, stop, the four times and cancelled, in order of
# run and seq. cause, km and the forecast columns are there if the source has them.
RUNS = Schema(
    "runs",
    (
        Column(
            "date", "date", ("service_date", "service_day", "operating_day", "日期", "运行日期", "始发日期", "开行日期")
        ),
        Column("train", "text", ("train_number", "train_no", "train_id", "车次", "车次号", "列车车次")),
        optional("run", "text", "run_id", "趟次"),
        optional("seq", "integer", "sequence", "站序", "站次", "顺序"),
        Column("station", "text", ("station_name", "station_code", "车站", "站名", "车站名", "车站名称")),
        optional("stop", "flag", "停站", "是否停站", "停车"),
        _time(
            "planned_arrival", "scheduled_arrival", "图定到达", "图定到达时间", "图定到点", "计划到达", "计划到达时间"
        ),
        _time("actual_arrival", "实际到达", "实际到达时间", "实际到点"),
        _time(
            "planned_departure",
            "scheduled_departure",
            "图定出发",
            "图定出发时间",
            "图定发点",
            "图定发车",
            "计划出发",
            "计划出发时间",
        ),
        _time("actual_departure", "实际出发", "实际出发时间", "实际发点", "实际发车"),
        optional("cancelled", "flag", "canceled", "停运", "取消", "是否停运"),
        optional("cause", "text", "delay_cause", "原因", "晚点原因"),
        optional("km", "number", "里程", "公里"),
        _time("forecast_arrival"),
        _time("forecast_departure"),
        _time("forecast_made_at"),
    ),
    feed=_feed,
    reshape=_reshape,
    anchor=_anchor,
    finish=_finish,
)
