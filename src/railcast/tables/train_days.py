"""Train days: one row for each day that a train ran or is planned to run, with how full it was."""

from dataclasses import replace
from typing import Literal

import polars as pl

from railcast.language import Text
from railcast.tables.account import ROW, Account
from railcast.tables.schema import Column, Schema, optional
from railcast.tables.times import DAY_MIN

Unit = Literal["percent", "fraction"]
FULL: dict[Unit, float] = {"percent": 100.0, "fraction": 1.0}
ALL_CLASSES = "all"
# No train carries five times its seats: below this a load factor is a fraction, and a hundredfold it is a slip.
MOST_FULL = 5
STRAY_GAP_DAYS, STRAY_SHARE = 730, 0.01
OUTCOMES = ("load_factor", "passengers", "revenue")


def unit_of(load_factors: pl.Series) -> Unit:
    return "percent" if (load_factors.quantile(0.9) or 0) > MOST_FULL else "fraction"


def clock_text(minutes: pl.Expr) -> pl.Expr:
    """Minutes as HH:MM, with seconds where there are any."""
    seconds = (minutes * 60).round().cast(pl.Int64)
    hour, minute, second = (p.cast(pl.String).str.zfill(2) for p in (seconds // 3600, seconds // 60 % 60, seconds % 60))
    return (hour + ":" + minute + ":" + second).str.strip_suffix(":00")


def _finish(frame: pl.DataFrame, account: Account) -> pl.DataFrame:
    named = pl.col("class") if "class" in frame.columns else pl.lit(None, pl.String)
    frame = frame.with_columns(named.fill_null(ALL_CLASSES).alias("class"))
    frame = account.set_aside(frame, pl.col("stops") < 0, Text("a negative count"))
    frame = account.set_aside(frame, ~pl.col("departure").is_between(0, 2 * DAY_MIN), Text("no such time of day"))
    if "capacity" in frame.columns:
        frame = account.set_aside(frame, pl.col("capacity") < 0, Text("a negative count"))
        frame = frame.with_columns(pl.when(pl.col("capacity") > 0).then("capacity"))
    if "load_factor" in frame.columns:
        frame = _without_impossible_loads(frame, account)
    frame = _one_row_a_run(_without_stray_dates(frame, account), account)
    own = [column.name for column in TRAIN_DAYS.columns if column.name in frame.columns]
    return frame.select(*own, pl.exclude(own))


def _without_impossible_loads(frame: pl.DataFrame, account: Account) -> pl.DataFrame:
    load, unit = pl.col("load_factor"), unit_of(frame["load_factor"])
    # A week on which no train passes 2%, or on which most pass 500%, is in the other unit.
    other = (load.max() <= 2) & (load.median() > 0.2) if unit == "percent" else load.median() > MOST_FULL
    odd_days = frame.group_by("date").agg(pl.col(ROW).min(), odd=other & (pl.len() > 1)).filter("odd").sort(ROW)
    if odd_days.height >= 7:
        raise account.error(
            "load_factor is in percent on some days and a fraction on others. Use one unit.", row=odd_days[ROW][0]
        )
    impossible = ~load.is_between(0, MOST_FULL * FULL[unit])
    return account.set_aside(frame, impossible, Text("a load factor below 0 or above 500%"))


def _without_stray_dates(frame: pl.DataFrame, account: Account) -> pl.DataFrame:
    """A mistyped year would otherwise pass for the latest news of demand."""
    day = pl.col("date")
    days = frame.group_by("date").len().sort("date")
    days = days.with_columns(spell=(day.diff().dt.total_days() > STRAY_GAP_DAYS).fill_null(False).cum_sum())
    stray = days.filter(pl.col("len").sum().over("spell") < STRAY_SHARE * frame.height)["date"]
    return account.set_aside(frame, day.is_in(stray.implode()), Text("a date years from all the others"))


def _one_row_a_run(frame: pl.DataFrame, account: Account) -> pl.DataFrame:
    run = ["date", "train", "departure", "origin"]
    frame = frame.sort(run, maintain_order=True)
    again = pl.all_horizontal(pl.col(name) == pl.col(name).shift() for name in run)
    if not frame.select(again.any()).item():
        return frame
    repeated = ~pl.struct(pl.exclude(ROW)).is_first_distinct()
    frame = account.set_aside(frame, repeated, Text("the same row stands earlier"))
    for row in frame.filter(again).head(1).iter_rows(named=True):
        raise account.error(
            "train {train} on {date} has two different rows with one departure. Keep one, or total them.",
            row=row[ROW],
            train=row["train"],
            date=row["date"],
        )
    return frame


# The frame always has `class`, and is in order of date, train and departure. Clock times are minutes after midnight.
TRAIN_DAYS = Schema(
    "train days",
    (
        Column("date", "date", ("service_date", "day", "日期", "开行日期", "始发日期", "运行日期")),
        Column("train", "text", ("train_number", "train_no", "train_id", "车次", "车次号", "列车车次")),
        optional("class", "text", "train_class", "train_type", "类型", "类别", "列车类型", "列车等级", "车型"),
        Column("origin", "text", ("from", "origin_station", "始发站", "始发", "起点站")),
        Column("destination", "text", ("to", "destination_station", "终到站", "终到", "终点站")),
        Column("departure", "clock", ("departure_time", "始发时间", "始发时刻", "出发时间", "发车时间", "开点")),
        optional("arrival", "clock", "arrival_time", "终到时间", "终到时刻", "到达时间", "到点"),
        Column("stops", "integer", ("stop_count", "number_of_stops", "停站数", "停站个数", "停站次数")),
        optional("capacity", "number", "seats", "定员", "座位数"),
        Column("load_factor", "number", ("occupancy", "load_factor_percent", "客座率", "上座率")),
        optional("passengers", "number", "旅客发送量", "发送量", "发送人数", "旅客人数"),
        optional("revenue", "number", "客票收入", "票款收入", "收入"),
    ),
    finish=_finish,
)
ANY_DAYS = TRAIN_DAYS.without_needing("load_factor")
# A plan's outcomes are not read at all, so that a slip in one cannot cost its row a forecast.
PLANNED_DAYS = replace(
    TRAIN_DAYS, columns=tuple(c for c in TRAIN_DAYS.columns if c.name not in OUTCOMES), further="drop"
)
