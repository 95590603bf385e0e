"""Whether a series is daily, weekly or monthly, and the dates that its periods go by."""

from datetime import date
from typing import Literal

import polars as pl

from railcast.tables.account import Account

Every = Literal["1d", "1w", "1mo"]
SHORTEST_MONTH_DAYS = 28
# Fewer dates than this may lie a week apart by chance, unless they do so exactly.
DATES_TO_TELL = 8


def period_of(dates: pl.Series) -> Every:
    """The length of period that the dates are spaced by. A few may be off, as a report delayed by a holiday is."""
    gaps = dates.unique().sort().diff().dt.total_days().drop_nulls()
    if gaps.is_empty():
        return "1d"
    enough = 0.8 if len(gaps) >= DATES_TO_TELL else 1.0
    months = (gaps / 30.44).round()
    monthly = (months > 0) & ((gaps - 30.44 * months).abs() <= 3)
    weekly = gaps % 7 == 0
    if monthly.sum() >= enough * len(gaps) and not (len(gaps) > 1 and weekly.all()):
        return "1mo"
    return "1w" if weekly.sum() >= 0.75 * enough * len(gaps) and (gaps >= 4).sum() >= enough * len(gaps) else "1d"


def on_period_dates(dates: pl.Series, account: Account, sparse: bool = False) -> pl.Series:
    """Each date as its period's: the same weekday for every week, the same day for every month.

    Periods of ten days, four weeks or a quarter are refused, unless the table is `sparse` and leaves its zeros out.
    """
    every, distinct = period_of(dates), dates.unique().sort()
    gaps = distinct.diff().dt.total_days().drop_nulls()
    if not sparse and len(gaps) >= 3 and (gaps > (45 if every == "1mo" else 7)).all():
        raise account.error(
            "the dates are {days} or more days apart. A series is daily, weekly or monthly.", days=gaps.min()
        )
    if every == "1w":
        days_off = (dates.dt.weekday().cast(pl.Int64) - distinct.dt.weekday().mode().min() + 3) % 7 - 3
        return (dates.cast(pl.Int64) - days_off).cast(pl.Date)
    if every == "1mo" and distinct.dt.day().n_unique() > 1:
        return dates.dt.month_end() if (distinct.dt.day() >= SHORTEST_MONTH_DAYS - 3).all() else dates.dt.month_start()
    return dates


def period_dates(recorded: pl.Series, every: Every, first: date, last: date, ahead: int = 0) -> pl.Series:
    """Every period's date from `first` to `ahead` periods after `last`, in the manner of the `recorded` ones."""
    end = pl.select(pl.lit(last).dt.offset_by(f"{ahead}{every[1:]}")).item()
    if every == "1mo" and (recorded == recorded.dt.month_end()).all():
        return pl.date_range(first.replace(day=1), end.replace(day=1), every, eager=True).dt.month_end().alias("date")
    return pl.date_range(first, end, every, eager=True).alias("date")
