"""Public holidays, days off and make-up working days, as model inputs. The dates come from the `holidays` package."""

from datetime import date
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from railcast.errors import InputError

if TYPE_CHECKING:
    from holidays import HolidayBase

FAR_DAYS = 60  # Distances stop here, so that a model cannot read the day of the year from them.


def check_country(country: str | None) -> str | None:
    """The code in capitals, such as `CN`, or `DE-BY` for a region. An unknown one is an `InputError`."""
    if country is None:
        return None
    code = country.strip().upper()
    _holidays(code, 2000, 2000)
    return code


def calendar(dates: pl.Series, country: str | None) -> pl.DataFrame:
    """One row for each distinct date, in order, to be joined on `date`. With no country only weekends are off.

    - `weekday`: 1 for Monday to 7 for Sunday.
    - `holiday`: a public holiday, or a day given off around one. `holiday_name`: its English name, else null.
    - `make_up_day`: a weekend day that is worked in exchange for a day off, as in China.
    - `day_off`: a holiday, or a weekend day that is not a make-up day.
    - `break_days`: how many days off in a row this one is part of, 0 on a working day. `break_day`: which, from 1.
    - `days_to_holiday`, `days_since_holiday`: 0 on a holiday, and at most 60.
    - `days_from_spring_festival`: negative before the lunar new year. Null more than 60 days from it, and in
      countries that do not keep it.
    """
    wanted = dates.cast(pl.Date).drop_nulls().unique().sort().to_frame("date")
    first, last = (wanted["date"][0], wanted["date"][-1]) if wanted.height else (date(2000, 1, 1), date(2000, 1, 1))
    days = _whole_years(check_country(country), max(first.year - 1, 1), min(last.year + 1, 9999))
    return wanted.join(days, on="date", how="left", maintain_order="left")


def period_calendar(starts: pl.Series, every: str, country: str | None) -> pl.DataFrame:
    """One row for each period of length `every` (`1d`, `1w`, `1mo`), in the order of `starts`, their first days.

    `date` is the start. `days`, `working_days` and `holidays` are counts. `spring_festival_days` counts the days from
    a week before the lunar new year to two weeks after it, when industry slows.
    """
    start = pl.col("start")
    periods = starts.cast(pl.Date).to_frame("start").with_row_index()
    days = periods.with_columns(date=pl.date_ranges(start, start.dt.offset_by(every), closed="left"))
    days = days.explode("date", empty_as_null=False)
    return (
        days.join(calendar(days["date"], country), on="date", maintain_order="left")
        .group_by("index", maintain_order=True)
        .agg(
            date=start.first(),
            days=pl.len(),
            working_days=(~pl.col("day_off")).sum(),
            holidays=pl.col("holiday").sum(),
            spring_festival_days=pl.col("days_from_spring_festival").is_between(-7, 14).sum(),
        )
        .drop("index")
    )


@lru_cache(maxsize=16)
def _whole_years(country: str | None, first_year: int, last_year: int) -> pl.DataFrame:
    names, weekend, worked, festivals = {}, {5, 6}, [], []
    if country is not None:
        known = _holidays(country, first_year, last_year)
        names, weekend, worked = dict(known), known.weekend, list(known.weekend_workdays)
        festivals = _spring_festivals(first_year, last_year)
        if 2 * sum(day in names for day in festivals) <= len(festivals):
            festivals = []
    dates = pl.date_range(date(first_year, 1, 1), date(last_year, 12, 31), eager=True)
    day, holiday, off = pl.col("date"), pl.col("holiday"), pl.col("day_off")
    marked = pl.when(holiday).then(day)
    return (
        dates.to_frame("date")
        .join(
            pl.DataFrame(
                [list(names), list(names.values())], {"date": pl.Date, "holiday_name": pl.String}, orient="col"
            ),
            on="date",
            how="left",
            maintain_order="left",
        )
        .with_columns(
            weekday=day.dt.weekday(),
            holiday=pl.col("holiday_name").is_not_null(),
            make_up_day=day.is_in(pl.Series(worked, dtype=pl.Date).implode()),
        )
        .with_columns(day_off=holiday | ((pl.col("weekday") - 1).is_in(list(weekend)) & ~pl.col("make_up_day")))
        .with_columns(
            break_days=off.sum().over(off.rle_id()).cast(pl.Int64),
            break_day=off.cum_sum().over(off.rle_id()).cast(pl.Int64),
            days_to_holiday=_capped(marked.backward_fill() - day),
            days_since_holiday=_capped(day - marked.forward_fill()),
            days_from_spring_festival=_days_from_nearest(dates, festivals),
        )
    )


def _capped(distance: pl.Expr) -> pl.Expr:
    return distance.dt.total_days().fill_null(FAR_DAYS).clip(upper_bound=FAR_DAYS)


def _days_from_nearest(dates: pl.Series, marks: list[date]) -> pl.Series:
    days = np.full(len(dates), np.nan)
    for mark in marks:
        distance = (dates.to_numpy() - np.datetime64(mark)).astype(int)
        days = np.where(np.abs(distance) <= FAR_DAYS, distance, days)
    return pl.Series(days, nan_to_null=True).cast(pl.Int64)


def _spring_festivals(first_year: int, last_year: int) -> list[date]:
    days = _holidays("CN", first_year, last_year).get_named("Chinese New Year (Spring Festival)", lookup="exact")
    return sorted({day.year: day for day in sorted(days, reverse=True)}.values())


@lru_cache(maxsize=32)
def _holidays(code: str, first_year: int, last_year: int) -> "HolidayBase":
    import holidays

    country, _, region = code.partition("-")
    if country in holidays.registry.EntityLoader.get_country_codes():
        entity = getattr(holidays, country).get_entity()
        if not region or region in entity.subdivisions:
            # Days that are off by custom, such as Sweden's Midsummer Eve, stop work as surely as the official ones.
            kinds = [kind for kind in ("public", "de_facto") if kind in entity.supported_categories]
            years = range(first_year, last_year + 1)
            return entity(years=years, subdiv=region or None, language="en_US", categories=kinds, expand=False)
    raise InputError(
        "No public holidays are known for '{code}'. Give a two-letter country code such as CN, US or DE, "
        "or a country and its region such as DE-BY.",
        code=code,
    )
