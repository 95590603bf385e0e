"""What the default model knows about a day, as columns whose coefficients are all of about one size."""

from dataclasses import dataclass, replace
from datetime import date
from functools import lru_cache

import numpy as np
import polars as pl

from railcast.methods.calendar import calendar
from railcast.storable import storable

# Days from the lunar new year: demand builds for three weeks, collapses on the eve, and the return lasts a month.
FESTIVAL_KNOTS = np.array([-22, -15, -8, -4, -2, -1, 0, 2, 4, 6, 10, 16, 22, 30])
FESTIVAL_BREAK_DAYS = 8
# Days of the year over which the July and August school holidays set in and end.
SUMMER_DAYS = [178, 190, 234, 246]
YEAR_DAYS, YEAR_WAVES, SEASON_LENGTH_DAYS = 365.25, 8, 60


@storable("occupancy-day-inputs")
@dataclass(frozen=True)
class DayInputs:
    """`sizes` is how large each group's effect is expected to be, in units of the daily noise.

    `drifts` gives the days over which each kind of drift fades. Drift is measured at the `knots`, which are days
    before `last_day`.
    """

    country: str | None
    last_day: date
    knots: list[int]
    sizes: dict[str, float]
    drifts: dict[str, float]
    holiday_names: list[str]

    def matrix(self, dates: pl.Series) -> np.ndarray:
        """A row for each date."""
        groups = self._unscaled(dates)
        return np.hstack([groups[name] * size for name, size in self.sizes.items()])

    def groups(self) -> list[str]:
        """The group that each column of `matrix` belongs to."""
        groups = self._unscaled(pl.Series([self.last_day]))
        return [name for name in self.sizes for _ in groups[name].T]

    def scaled(self, factors: dict[str, float]) -> "DayInputs":
        return replace(self, sizes={name: size * factors.get(name, 1.0) for name, size in self.sizes.items()})

    def _unscaled(self, dates: pl.Series) -> dict[str, np.ndarray]:
        days = self._kinds(dates)
        day_of_year = dates.dt.ordinal_day().to_numpy()
        festival = days["days_from_spring_festival"].fill_null(99).to_numpy()
        names = days["holiday_name"].fill_null("").to_numpy()
        return {
            "level": np.ones((len(dates), 1)),
            "week": np.eye(7)[days["acts_as"].to_numpy() - 1] - 1 / 7,
            "holiday": days.select("^break_.*$").cast(pl.Float64).fill_null(0).to_numpy(),
            "named": names[:, None] == np.array(self.holiday_names, dtype=object),
            "festival": np.column_stack(
                [np.interp(festival, FESTIVAL_KNOTS, peak) for peak in np.eye(len(FESTIVAL_KNOTS))[1:-1]]
            ),
            "season": np.column_stack(
                [np.interp(day_of_year, SUMMER_DAYS, [0, 1, 1, 0]), (day_of_year >= 358) | (day_of_year == 1)]
            ),
            "year": _year_waves(day_of_year),
        } | {name: self._drift(dates, name) for name in self.drifts}

    def near_holiday(self, dates: pl.Series) -> np.ndarray:
        return self._kinds(dates)["near_holiday"].to_numpy()

    def unseen_variance(self, dates: pl.Series) -> np.ndarray:
        """The drift that no record can foretell, which grows with the days since `last_day`."""
        ahead = np.maximum(-self._age(dates), 0)
        parts = [self.sizes[name] ** 2 * -np.expm1(-2 * ahead / days) for name, days in self.drifts.items()]
        return np.sum(parts, axis=0)

    def _kinds(self, dates: pl.Series) -> pl.DataFrame:
        years = dates.dt.year().to_numpy()
        known = _kinds_of_day(self.country, int(years.min()), int(years.max()))
        return known[known["date"].search_sorted(dates)]

    def _age(self, dates: pl.Series) -> np.ndarray:
        return (self.last_day - dates).dt.total_days().to_numpy()

    def _drift(self, dates: pl.Series, name: str) -> np.ndarray:
        """Columns whose random sum wanders, and ahead of the last knot fades back to nothing."""
        knots = np.array(self.knots)

        def likeness(ages: np.ndarray) -> np.ndarray:
            return np.exp(-np.abs(knots[:, None] - ages) / self.drifts[name])

        return np.linalg.solve(np.linalg.cholesky(likeness(knots)), likeness(self._age(dates))).T


def _year_waves(day_of_year: np.ndarray) -> np.ndarray:
    """A smooth yearly curve, in which days about SEASON_LENGTH_DAYS apart are alike and December meets January."""
    speeds = 2 * np.pi * np.arange(1, YEAR_WAVES + 1) / YEAR_DAYS
    weights = 1 / (3 + (speeds * SEASON_LENGTH_DAYS) ** 2)
    angles = day_of_year[:, None] * speeds
    return np.hstack([np.sin(angles), np.cos(angles)]) * np.tile(weights / np.linalg.norm(weights), 2)


@lru_cache(maxsize=16)
def _kinds_of_day(country: str | None, first_year: int, last_year: int) -> pl.DataFrame:
    """The calendar, with each day's place in a holiday break and `acts_as`: the weekday that travellers take it for."""
    days = calendar(pl.date_range(date(first_year - 1, 12, 1), date(last_year + 1, 1, 31), eager=True), country)
    off, festival = pl.col("day_off"), pl.col("days_from_spring_festival").abs() <= FESTIVAL_BREAK_DAYS
    in_break = off & pl.col("holiday").any().over(off.rle_id()) & ~festival.fill_null(False)
    first, last = in_break & ~off.shift(1), in_break & ~off.shift(-1)
    acts_as = (
        pl.when(off)
        .then(pl.when(off.shift(-1)).then(6).otherwise(7))
        .when(off.shift(-1))
        .then(5)
        .when(off.shift(1))
        .then(1)
        .otherwise(pl.col("weekday").clip(2, 4))
    )
    return days.select(
        "date",
        "holiday_name",
        "days_from_spring_festival",
        acts_as=acts_as,
        near_holiday=pl.min_horizontal("days_to_holiday", "days_since_holiday") <= 1,
        break_any=in_break,
        break_in_two=first.shift(-2),
        break_eve=first.shift(-1),
        break_first=first,
        break_middle=in_break & ~first & ~last,
        break_last=last,
        break_after=last.shift(1),
    )
