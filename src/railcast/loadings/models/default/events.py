"""The calendar as the default model sees it: which weekday each day acts as, and terms for the holidays around it."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from railcast.loadings.panel import Panel
from railcast.methods.calendar import calendar, period_calendar

MONDAY, WEDNESDAY, FRIDAY, SATURDAY, SUNDAY = 0, 2, 4, 5, 6
MARGIN_DAYS = 45
# Holidays closer than this are one occasion, left out together when their effect is estimated.
OCCASION_GAP_DAYS = 10


@dataclass(frozen=True)
class Events:
    """A value or row per period, past and future.

    `slot` is the weekday from 0, and `acts_as` the one it resembles: a day before a break is a Friday. Both are 0 for
    weeks and months. `length` is 1, or a month's days over the mean. `terms` are scaled so that each has a prior
    effect of about the same size. `special` periods are not used to learn what is usual.
    """

    slot: np.ndarray
    acts_as: np.ndarray
    length: np.ndarray
    terms: np.ndarray
    special: np.ndarray
    occasion: np.ndarray


def events(panel: Panel) -> Events:
    count = len(panel.dates)
    none, whole = np.zeros(count, int), np.ones(count, np.float32)
    if panel.every == "1mo":
        return _monthly(panel)
    margin = pl.duration(days=MARGIN_DAYS)
    span = pl.select(pl.date_range(panel.dates[0] - margin, panel.dates[-1] + margin)).to_series()
    days = calendar(span, panel.country)
    at = (panel.dates - span[0]).dt.total_days().to_numpy()
    occasion = _occasions(days)[at]
    if panel.every == "1w":
        return Events(none, none, whole, _weekly_terms(days)[at], none > 0, occasion)
    slot, acts_as = days["weekday"].to_numpy().astype(int) - 1, _acts_as(days)
    special = (slot != acts_as) | days.select(_near_holiday()).to_series().to_numpy()
    return Events(slot[at], acts_as[at], whole, _daily_terms(days)[at], special[at], occasion)


def _holiday_break() -> pl.Expr:
    return pl.col("day_off") & pl.col("holiday").any().over(pl.col("day_off").rle_id())


def _near_holiday() -> pl.Expr:
    festival = pl.col("days_from_spring_festival").is_between(-7, 14).fill_null(False)
    beside = _holiday_break().shift(1, fill_value=False) | _holiday_break().shift(-1, fill_value=False)
    return _holiday_break() | beside | pl.col("make_up_day") | festival


def _acts_as(days: pl.DataFrame) -> np.ndarray:
    off, slot = days["day_off"].to_numpy(), days["weekday"].to_numpy().astype(int) - 1
    before, after = np.roll(off, 1), np.roll(off, -1)
    working = np.select([after, before, (slot == MONDAY) | (slot >= FRIDAY)], [FRIDAY, MONDAY, WEDNESDAY], slot)
    acts_as = np.where(off, np.where(after, SATURDAY, SUNDAY), working)
    changed = days.select(_near_holiday() | pl.col("make_up_day").shift(1) | pl.col("make_up_day").shift(-1))
    return np.where(changed.to_series().fill_null(False).to_numpy(), acts_as, slot)


def _daily_terms(days: pl.DataFrame) -> np.ndarray:
    inside, long = _holiday_break(), _holiday_break() & (pl.col("break_days") >= 3)
    working, first = ~pl.col("day_off"), pl.col("break_day") == 1
    last = pl.col("break_day") == pl.col("break_days")
    kinds = [
        inside, long, long & first, long & last, long & ~first & ~last, inside & (pl.col("weekday") <= 5),
        inside & (pl.col("break_days") == 1), pl.col("make_up_day"), pl.col("make_up_day").shift(1),
        pl.col("make_up_day").shift(-1), working & pl.col("day_off").shift(1) & pl.col("day_off").shift(-1),
        *(working & kind.shift(lag) for kind in (inside, long) for lag in (-2, -1, 1, 2)),
    ]  # fmt: skip
    general = days.select(kind.fill_null(False).alias(str(index)) for index, kind in enumerate(kinds)).to_numpy()
    festival = _spring_festival(days)
    return _side_by_side(
        0.7 * general,
        *(0.5 * _bumps(marks, range(-2, 3), 0.5) for marks in _named(days)),
        *(0.5 * _bumps(marks, (-4, 0, 4), 2.5) for marks in _named(days)),
        _bumps(festival, range(-3, 9), 0.7),
        0.7 * _bumps(festival, range(-15, 26, 5), 3.5),
    )


def _weekly_terms(days: pl.DataFrame) -> np.ndarray:
    """A week's date may be its first day, its last or the day it was reported, so the terms reach both ways."""
    lags = range(-9, 19, 2)
    holiday = days["holiday"].to_numpy()
    return _side_by_side(
        0.4 * _bumps(holiday, lags, 1.5),
        *(0.7 * _bumps(marks, lags, 1.5) for marks in _named(days)),
        _bumps(_spring_festival(days), range(-21, 36, 4), 3.5),
    )


def _monthly(panel: Panel) -> Events:
    months = period_calendar(panel.dates.dt.month_start(), "1mo", panel.country)
    days, working, festival = (
        months[name].to_numpy().astype(float) for name in ("days", "working_days", "spring_festival_days")
    )
    month = panel.dates.dt.month().to_numpy()
    terms = np.column_stack([5 * working / days, festival / 10])
    for number in np.unique(month):  # What a month has every year belongs to the season.
        terms[month == number] -= terms[month == number].mean(0)
    none = np.zeros(len(days), int)
    return Events(none, none, (days / 30.44).astype(np.float32), _side_by_side(terms), none > 0, np.arange(len(days)))


def _named(days: pl.DataFrame) -> list[np.ndarray]:
    """The days of each holiday that comes back under the same name."""
    names = days["holiday_name"].fill_null("").str.split("; ")
    own = names.explode(empty_as_null=False).unique().sort()
    own = own.filter((own != "") & ~own.str.contains(r"observed|substituted"))
    return [names.list.contains(name).to_numpy() for name in own]


def _spring_festival(days: pl.DataFrame) -> np.ndarray:
    return (days["days_from_spring_festival"] == 0).fill_null(False).to_numpy()


def _bumps(marks: np.ndarray, lags: range | tuple[int, ...], width_days: float) -> np.ndarray:
    """A column per lag: a bell of height 1, that many days after each marked day."""
    offsets = np.arange(-MARGIN_DAYS, MARGIN_DAYS + 1)
    bells = np.exp(-0.5 * ((offsets - np.array(lags)[:, None]) / width_days) ** 2)
    bells[bells < 0.05] = 0
    return np.column_stack([np.convolve(marks, bell, "same") for bell in bells]).clip(max=1)


def _side_by_side(*parts: np.ndarray) -> np.ndarray:
    terms = np.hstack(parts)
    return terms[:, terms.any(0)]


def _occasions(days: pl.DataFrame) -> np.ndarray:
    """Numbers that change half-way between holidays."""
    to, since = days["days_to_holiday"].to_numpy(), days["days_since_holiday"].to_numpy()
    nearer_next = (to < since) & (to + since > OCCASION_GAP_DAYS)
    return np.cumsum(nearer_next & ~np.roll(nearer_next, 1))
